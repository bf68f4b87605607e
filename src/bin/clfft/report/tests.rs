use super::*;
use Contender::*;

fn record(group: &str, case: &str, contender: Contender, time_us: f64) -> Record {
    let entry = Entry { group: group.into(), case: case.parse().unwrap() };
    Record { time_us: Some(time_us), ..Record::new("Card, 2 <GB>".into(), &entry, 1, contender) }
}

/// We are 2 and 8 times as fast as VkFFT. clFFT is quick only where it is wrong.
fn records() -> Vec<Record> {
    let mut wrong = record("b", "c2c:f32:17", Clfft, 1.0);
    wrong.fail(Failure::new(Status::Wrong, "off, by \"a lot\""));
    wrong.error = Some(f64::INFINITY);
    let mut missing = record("a", "c2c:f32:8", Cufft, 1.0);
    missing.fail(Failure::new(Status::Missing, "install it"));
    let a = [(Ours, 20.0), (Copy, 10.0), (Clfft, 30.0), (Vkfft, 40.0)];
    let b = [(Ours, 45.0), (Copy, 10.0), (Vkfft, 360.0)];
    let a = a.map(|(contender, time)| record("a", "c2c:f32:8", contender, time));
    let b = b.map(|(contender, time)| record("b", "c2c:f32:17", contender, time));
    a.into_iter().chain(b).chain([wrong, missing]).collect()
}

fn squeezed(records: &[Record]) -> String {
    tables::render(records).split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

#[test]
fn ratios_are_geometric_means_of_right_results() {
    let text = squeezed(&records());
    for line in [
        "| b | c2c:f32:17 | 45.0 | 10.0 | wrong | 360 | 4.50 | | 8.00 |",
        "| group | / copy | x clFFT | x VkFFT | x best OpenCL |",
        "| all | 3.00 | 1.50 (1 of 2) | 4.00 | 3.46 |",
        "- / copy: c2c:f32:17 4.50, c2c:f32:8 2.00",
        "- x VkFFT: c2c:f32:8 2.00, c2c:f32:17 8.00",
        "- cuFFT missing: install it\n",
    ] {
        assert!(text.contains(line), "{line}\n{text}");
    }
}

#[test]
fn start_up_is_compared_cold_and_warm() {
    let started = |contender, cold, warm_ms| Record {
        time_us: None,
        cold_ms: Some(cold),
        warm_ms,
        ..record("a", "c2c:f32:8", contender, 0.0)
    };
    let text = squeezed(&[started(Ours, 200.0, Some(10.0)), started(Vkfft, 600.0, None)]);
    assert!(text.contains("| a | 200 | 600 | 10.0 | 3.00 | 0.05 |"), "{text}");
}

#[test]
fn a_csv_reads_back_even_as_a_spreadsheet_saves_it() {
    let clean = String::from_utf8(to_csv(&records()).unwrap()).unwrap();
    for text in [clean.clone(), format!("\u{feff}{}\r\n", clean.replace('\n', "\r\n"))] {
        assert_eq!(from_csv(text.as_bytes()).unwrap(), records());
    }
    assert!(from_csv(b"").is_err());
    assert!(from_csv(clean.replacen("Card", "Other", 1).as_bytes()).is_err());
}

#[test]
fn the_chart_shows_shares_of_the_copy() {
    let svg = chart::render(&records()).unwrap();
    for text in
        [">50.0% clfft-rs<", ">8.33% VkFFT<", ">33.3% clFFT (1 of 2)<", ">clFFT: no result<"]
    {
        assert!(svg.contains(text), "{text}\n{svg}");
    }
}

#[test]
fn names_stay_text() {
    let mut records = records();
    records.iter_mut().for_each(|record| record.group = "<b>|&\x1b".into());
    assert!(chart::render(&records).unwrap().contains(">&lt;b&gt;|&amp; <"));
    assert!(tables::render(&records).contains("| \\<b>\\|&  |"));
}

use super::*;
use crate::case::list::GroupedCase;
use crate::contender::Contender::{self, *};
use crate::record::{Failure, Status};

fn record(group: &str, case: &str, contender: Contender, time_us: f64) -> Record {
    let entry = GroupedCase { group: group.into(), case: case.parse().unwrap() };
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
        "| group | cases | / copy | x clFFT | x VkFFT | x best OpenCL |",
        "| all | 2 | 3.00 | | 4.00 | 3.46 |",
        "| all | 1 of 2 | 2.00 | 1.50 | 2.00 | 1.50 |",
        "| group | cases | clfft-rs | clFFT | VkFFT |",
        "| all | 2 | 3.00 | | 12.0 |",
        "| all | 1 of 2 | 2.00 | 3.00 | 4.00 |",
        "- / copy: 2 of 2: c2c:f32:17 4.50, c2c:f32:8 2.00\n",
        "- x VkFFT: none of 2\n",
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
    assert!(text.contains("| a | 1 | 200 | 600 | 10.0 | 3.00 | 0.050 |"), "{text}");
}

#[test]
fn only_losses_are_listed_as_such() {
    let mut records = records();
    records.extend([
        record("a", "c2c:f32:8", Baseline, 260.0),
        record("b", "c2c:f32:17", Baseline, 36.0),
    ]);
    records.push(record("a", "c2c:f32:8", Fftw, 10.0));
    let text = squeezed(&records);
    for line in
        ["- x baseline: 1 of 2: c2c:f32:17 0.80\n", "- x best peer: 1 of 2: c2c:f32:8 0.50\n"]
    {
        assert!(text.contains(line), "{line}\n{text}");
    }
}

#[test]
fn several_runs_give_their_median_unless_one_failed() {
    let mut records = records();
    records.extend([500.0, 30.0].map(|time| record("a", "c2c:f32:8", Ours, time)));
    records.insert(0, record("b", "c2c:f32:17", Clfft, 1.0));
    let text = squeezed(&records);
    for line in ["medians of up to 3 runs", "| a | c2c:f32:8 | 30.0 | 10.0 |", "| 10.0 | wrong |"] {
        assert!(text.contains(line), "{line}\n{text}");
    }
}

#[test]
fn the_chart_shows_shares_of_the_copy() {
    let svg = chart::render(&records()).unwrap();
    for text in [">50.0% clfft-rs<", ">8.33% VkFFT<", ">33.3% clFFT<", ">cases: 1 of 2<"] {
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

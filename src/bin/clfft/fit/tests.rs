use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use clFFT::planner;
use tempfile::TempDir;

use super::*;
use crate::case::workload::Workload;
use crate::case::{Case, Size};
use crate::sample::{Answers, KernelSample};

/// A device that is not an H100, though its hard limits are.
const KNOWN: Rates = Rates {
    clock: 1500.0,
    memory_rate: 7.0,
    cache_rate: 15.0,
    instructions_per_cycle: 50.0,
    double_cost: 12.0,
    host_cycles: 12000.0,
    ..STARTING
};

const ANSWERS: &str = r#"{"facts":{"name":"Card","platform_name":"NVIDIA CUDA","vendor_id":4318,
"extensions":"cl_khr_fp64","kind":4,"compute_units":128,"max_group":1024,"local_bytes":49152,
"max_buffer_bytes":17179869184,"capability":[9,0]},"extras":{},"limits":"","clock_mhz":1500}"#;

/// Samples of the times that `KNOWN` predicts, with noise of up to 2% and a few wild ones.
static MADE_UP: LazyLock<Samples> = LazyLock::new(|| {
    let answers: Answers = serde_json::from_str(ANSWERS).unwrap();
    let (envelope, mut random) = (answers.envelope().unwrap(), fastrand::Rng::with_seed(1));
    let mut samples = Vec::new();
    for (kind, n) in ["c2c:f32", "c2c:f64", "r2c:f32"]
        .into_iter()
        .flat_map(|kind| [60, 128, 343, 1000, 2048, 6561, 65536].map(|n: u64| (kind, n)))
    {
        // These batches stand for their own classes, so the planner's prediction is for them.
        for batch in [1, 4u64.pow(((1 << 21) / n).ilog(4)), 4u64.pow(((1 << 24) / n).ilog(4))] {
            let case: Case = format!("{kind}:{n}:{batch}").parse().unwrap();
            let problem = Workload::new(&case, Size(0)).problem().unwrap();
            let proposals = planner::proposals(&problem, &envelope, 8).unwrap();
            for recipe in proposals.iter().take(8).map(|proposal| &proposal.recipe) {
                let expansion = planner::expand(&problem, &envelope, recipe).unwrap();
                assert!(expansion.schedule.slice >= batch, "{case}");
                for (kernel, prediction) in (1..).zip(&expansion.predictions) {
                    let noise = if random.u8(..30) == 0 { 3.0 } else { 0.98 + 0.04 * random.f64() };
                    samples.push(KernelSample {
                        case: case.clone(),
                        recipe: recipe.to_string(),
                        kernel,
                        us: Some(noise * prediction.cycles(&KNOWN) / KNOWN.clock),
                        device: "Card".into(),
                        answers: String::new(),
                        origin: String::new(),
                    });
                }
            }
        }
    }
    Samples { samples, devices: [("Card".into(), answers)].into() }
});

fn csv(count: usize) -> String {
    let text = String::from_utf8(MADE_UP.compact().unwrap()).unwrap();
    text.split_inclusive('\n').take(1 + count).collect()
}

/// What the command prints for a file of this text.
fn fit(folder: &Path, text: &str, rates: Option<&str>, compact: Option<&str>) -> Result<String> {
    let (files, mut out) = (vec![folder.join("in.csv")], Vec::new());
    fs::write(&files[0], text)?;
    let [rates, compact] = [rates, compact].map(|name| name.map(|name| folder.join(name)));
    run(&FitArgs { files, rates, compact }, &mut out)?;
    Ok(String::from_utf8(out)?)
}

#[test]
fn known_rates_are_found_again_despite_noise_and_outliers() {
    let observations = Observations::new(&MADE_UP, KNOWN.clock).unwrap();
    assert_eq!(observations.left_out, [""; 0]);
    let rates::FittedRates { rates, held } = rates::fit(&observations.seen, start(&MADE_UP));
    let telling = |r: Rates| {
        [r.clock, r.memory_rate, r.host_cycles, r.double_cost / r.instructions_per_cycle]
    };
    for (found, known) in telling(rates).into_iter().zip(telling(KNOWN)) {
        assert!((found / known - 1.0).abs() < 0.08, "{found} for {known} in {rates:#?}");
    }
    // Without extras no kernel is fused.
    assert!(held.contains(&"ticket_cycles") && rates.ticket_cycles == STARTING.ticket_cycles);
    let median = |rates| Accuracy::of(&observations.unseen, rates).unwrap().median;
    assert!(median(&rates) < 0.02 && median(&STARTING) > 0.2, "{}", median(&rates));
}

#[test]
fn the_prediction_is_for_the_batch_that_was_timed() {
    let large = |sample: &&KernelSample| sample.case.to_string() == "c2c:f32:2048:4096";
    let sample = MADE_UP.samples.iter().find(large).unwrap();
    let predicted = |case: &str| {
        let samples = vec![KernelSample { case: case.parse().unwrap(), ..sample.clone() }];
        let samples = Samples { samples, devices: MADE_UP.devices.clone() };
        let Observations { seen, unseen, .. } = Observations::new(&samples, 1.0).unwrap();
        seen.iter().chain(&unseen).next().unwrap()[0].predicted(&KNOWN)
    };
    let ratio = predicted("c2c:f32:2048:3600") / predicted("c2c:f32:2048:4096");
    assert!((0.85..0.92).contains(&ratio), "{ratio}");
}

#[test]
fn the_result_depends_on_neither_the_order_nor_the_form_of_the_file() {
    let (folder, clean) = (TempDir::new().unwrap(), csv(120));
    let expected = fit(folder.path(), &clean, None, None).unwrap();
    assert!(expected.contains("120 samples of Card, with 0 left out"), "{expected}");
    assert!(expected.contains("    clock: 1500.0,\n"), "{expected}");

    let mut rows =
        Vec::from_iter(csv::Reader::from_reader(clean.as_bytes()).into_records().flatten());
    rows.reverse();
    let mut saved = csv::WriterBuilder::new().delimiter(b';').from_writer(b"My card\n\n".to_vec());
    saved.write_record(["Case", "Recipe", "Kernel", "US", "Device", "Answers"]).unwrap();
    for row in &rows {
        let us = row[3].replace('.', ",");
        saved.write_record([&row[0], &row[1], &row[2], &us, &row[4], &row[5]]).unwrap();
    }
    let saved = String::from_utf8(saved.into_inner().unwrap()).unwrap();
    assert_eq!(fit(folder.path(), &saved, None, None).unwrap(), expected);
}

#[test]
fn samples_that_cannot_serve_are_counted_and_named() {
    let recipe = &MADE_UP.samples[0].recipe;
    let stale = format!(
        "c2c:f32:61:1,{recipe},1,5.5,Card,\nc2c:f32:60:1,axis by=magic,1,5.5,Card,\n\
         c2c:f32:60:1,{recipe},2,5.5,Card,\nc2c:f32:60:1,{recipe},1,,Card,\n"
    );
    let printed = fit(TempDir::new().unwrap().path(), &(csv(60) + &stale), None, None).unwrap();
    assert!(printed.contains("64 samples of Card, with 4 left out"), "{printed}");
    for (line, why) in
        [(62, "does not fit"), (63, "not a recipe"), (64, "no such kernel"), (65, "no time")]
    {
        let place = format!("in.csv, line {line}: kernel ");
        assert!(
            printed.lines().any(|text| text.contains(&place) && text.contains(why)),
            "{printed}"
        );
    }
}

#[test]
fn a_file_that_cannot_be_fitted_names_the_cause() {
    let (folder, clean) = (TempDir::new().unwrap(), csv(3));
    let second = clean.lines().nth(1).unwrap();
    for (text, cause) in [
        ("group,case\n".into(), "no line names its columns"),
        (clean.replace(second, ""), "no line has the answers of \"Card\""),
        (clean.replace("clock_mhz", "clock"), "line 2: column answers"),
        (clean.clone() + &second.replace("1500", "900"), "line 5: \"Card\" has other answers"),
        (clean.replace(":60:1,", ":60,"), "line 2: the case c2c:f32:60 names no batch"),
        (clean.replace(r#"limits"":"""#, r#"limits"":""mapping=cpu"#), "Card is a CPU"),
        (clean.replace(":60:1,", ":61:1,"), "no samples are left"),
    ] {
        let message = format!("{:#}", fit(folder.path(), &text, None, None).unwrap_err());
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_files_that_it_writes_serve_again_and_replace_nothing_of_value() {
    let (folder, clean) = (TempDir::new().unwrap(), csv(60));
    let (here, read) =
        (folder.path(), |name| fs::read_to_string(folder.path().join(name)).unwrap());
    fit(here, &clean, Some("card.rs"), Some("compact.csv")).unwrap();
    let first = read("card.rs");
    fit(here, &read("compact.csv"), Some("card.rs"), None).unwrap();
    assert_eq!(read("card.rs"), first);

    fs::write(here.join("main.rs"), "fn main() {}\n").unwrap();
    for (rates, compact, cause) in [
        (Some("main.rs"), None, "it holds something other than rates"),
        (Some("in.csv"), None, "it holds samples"),
        (None, Some("in.csv"), "overwrite the samples that are read"),
    ] {
        let message = format!("{:#}", fit(here, &clean, rates, compact).unwrap_err());
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!((read("in.csv"), read("main.rs")), (clean, "fn main() {}\n".into()));
}

/// The command that `docs/tuning.md` gives, on the samples in the repository.
#[test]
fn the_h100s_rates_are_those_of_its_samples_and_predict_unseen_cases() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("bench/samples-h100.csv");
    let samples = Samples::read(&[file]).unwrap();
    let start = start(&samples);
    let observations = Observations::new(&samples, start.clock).unwrap();
    assert_eq!(observations.left_out, [""; 0]);

    let (mut fitted, mut embedded) = (rates::fit(&observations.seen, start).rates, Rates::H100);
    for ((name, fitted), (_, embedded)) in fitted.named().into_iter().zip(embedded.named()) {
        // Another system's logarithms may round the third digit the other way.
        let agrees = (*fitted / *embedded - 1.0).abs() < 0.011;
        assert!(agrees, "{name} fits as {fitted}, not {embedded}: run `clfft fit` again");
    }
    let Accuracy { median, within_case, regret, .. } =
        Accuracy::of(&observations.unseen, &Rates::H100).unwrap();
    assert!(
        median < 0.06 && within_case < 0.065 && regret < 0.025,
        "{median:.3} {within_case:.3} {regret:.3}"
    );
}

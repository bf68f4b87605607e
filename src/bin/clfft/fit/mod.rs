//! The `fit` command: from the samples of `tune` to the rates of the model of a GPU's time.

mod accuracy;
mod observation;
pub mod rates;
mod squares;
#[cfg(test)]
mod tests;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clFFT::envelope::Rates;

use crate::output::{self, Content};
use crate::report::markdown;
use crate::sample::Samples;
use accuracy::Accuracy;
use observation::Observations;
use rates::STARTING;

#[derive(Debug, clap::Args)]
pub struct FitArgs {
    /// What `clfft tune` wrote, on GPUs of one family
    #[arg(value_name = "CSV", required = true)]
    files: Vec<PathBuf>,
    /// Write the rates here, and not to standard output
    #[arg(long, value_name = "FILE")]
    rates: Option<PathBuf>,
    /// Also write all the samples to one CSV, with only the columns that a fit reads
    #[arg(long, value_name = "FILE")]
    compact: Option<PathBuf>,
}

/// The starting rates, in cycles of the fastest clock among the sampled devices.
fn start(samples: &Samples) -> Rates {
    let fastest = samples.devices.values().map(|answers| answers.clock_mhz).max();
    Rates { clock: fastest.filter(|&mhz| mhz > 0).map_or(STARTING.clock, f64::from), ..STARTING }
}

pub fn run(args: &FitArgs, out: &mut dyn Write) -> Result<()> {
    let (source, compact) = (Content::Rates.to(&args.rates), Content::Samples.to(&args.compact));
    output::vet(source.iter().chain(&compact))?;
    if let Some(path) = &args.compact {
        let is_input = |file| same_file::is_same_file(file, path).unwrap_or(false);
        ensure!(
            !args.files.iter().any(is_input),
            "--compact would overwrite the samples that are read"
        );
    }
    let samples = Samples::read(&args.files)?;
    let start = start(&samples);
    let observations = Observations::new(&samples, start.clock)?;

    let devices = Vec::from_iter(samples.devices.keys().map(String::as_str)).join(", ");
    let (count, left_out) = (samples.samples.len(), &observations.left_out);
    writeln!(
        out,
        "{count} samples of {}, with {} left out.\n",
        markdown::escape(&devices),
        left_out.len()
    )?;
    if !left_out.is_empty() {
        left_out.iter().try_for_each(|line| writeln!(out, "- {}", markdown::escape(line)))?;
        writeln!(out)?;
    }
    ensure!(
        !observations.seen.is_empty(),
        "no samples are left to fit to, since a fifth of all cases are kept to judge the fit by; \
         take more with `clfft tune`"
    );
    let fit = rates::fit(&observations.seen, start);
    let first = samples.devices.values().next().expect("each sample has a device");
    let embedded = first.envelope()?.rates;
    write!(out, "{}", table(&observations, [("embedded", &embedded), ("fitted", &fit.rates)]))?;

    if let Some(file) = compact {
        file.write(|| samples.compact())?;
    }
    match source {
        Some(file) => file.write(|| Ok(fit.source().into_bytes())),
        None => Ok(writeln!(out, "\n```rust\n{}```", fit.source())?),
    }
}

fn table(observations: &Observations, compared: [(&str, &Rates); 2]) -> String {
    let titles =
        ["rates", "cases", "kernels", "median error", "90% within", "within a case", "regret"];
    let mut rows = vec![titles.map(String::from).to_vec()];
    for (name, rates) in compared {
        for (side, cases) in [("seen", &observations.seen), ("unseen", &observations.unseen)] {
            let Some(found) = Accuracy::of(cases, rates) else { continue };
            let kernels = cases.iter().map(Vec::len).sum::<usize>().to_string();
            let figures = [found.median, found.ninth_decile, found.within_case, found.regret];
            let percentages = figures.map(|figure| format!("{:.1}%", 100.0 * figure.exp_m1()));
            let counts = [name.into(), format!("{} {side}", cases.len()), kernels];
            rows.push([&counts[..], &percentages].concat());
        }
    }
    markdown::table(&rows, 1)
}

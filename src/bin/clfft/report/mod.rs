//! A run's results: as CSV, as tables and as a chart.

mod chart;
pub mod markdown;
mod ratios;
mod tables;

use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::bench::contender::Contender;
use crate::case::Case;
use crate::case::list::Entry;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// It was not asked.
    Unsupported,
    /// It could not be loaded.
    Missing,
    /// It returned an error.
    Refused,
    Wrong,
    Crashed,
    Hung,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub status: Status,
    pub why: String,
}

impl Failure {
    pub fn new(status: Status, why: impl fmt::Display) -> Self {
        Self { status, why: why.to_string() }
    }
}

/// One contender on one case: a line of the CSV.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub group: String,
    pub case: Case,
    pub batch: u64,
    pub contender: Contender,
    pub status: Status,
    pub time_us: Option<f64>,
    pub host_us: Option<f64>,
    pub error: Option<f64>,
    pub scratch_bytes: Option<u64>,
    pub cold_ms: Option<f64>,
    pub warm_ms: Option<f64>,
    pub note: String,
    pub library: String,
    pub device: String,
}

impl Record {
    pub fn new(device: String, entry: &Entry, batch: u64, contender: Contender) -> Self {
        Self {
            group: entry.group.clone(),
            case: entry.case.clone(),
            batch,
            contender,
            status: Status::Ok,
            time_us: None,
            host_us: None,
            error: None,
            scratch_bytes: None,
            cold_ms: None,
            warm_ms: None,
            note: String::new(),
            library: String::new(),
            device,
        }
    }

    pub fn fail(&mut self, failure: Failure) {
        (self.status, self.note) = (failure.status, failure.why);
    }

    pub fn is_same_case(&self, other: &Self) -> bool {
        (&self.group, &self.case, self.batch) == (&other.group, &other.case, other.batch)
    }
}

#[derive(Debug, clap::Args)]
pub struct Files {
    /// Save every figure here
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Draw the speeds by group here
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

impl Files {
    /// Finds a mistyped path before the run, not after it.
    pub fn check_folders(&self) -> Result<()> {
        for file in self.csv.iter().chain(&self.svg) {
            let in_folder = std::path::absolute(file)?.parent().is_some_and(Path::is_dir);
            ensure!(in_folder, "cannot write {}: its folder does not exist", file.display());
            ensure!(!file.is_dir(), "cannot write {}: it is a folder", file.display());
        }
        ensure!(self.csv.is_none() || self.csv != self.svg, "--csv and --svg name the same file");
        Ok(())
    }
}

#[derive(Debug, clap::Args)]
pub struct Options {
    /// A file that `clfft bench --csv` wrote
    csv: PathBuf,
    /// Draw the speeds by group here
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

pub fn run(options: Options, out: &mut dyn Write) -> Result<()> {
    let path = &options.csv;
    let read = || from_csv(&std::fs::read(path)?);
    let records =
        read().with_context(|| format!("cannot read {} as a benchmark's CSV", path.display()))?;
    let target = options.svg.as_ref().and_then(|svg| svg.canonicalize().ok());
    ensure!(
        target.is_none() || target != path.canonicalize().ok(),
        "--svg would overwrite the CSV"
    );
    publish(&records, &Files { csv: None, svg: options.svg }, out)
}

/// Each form is tried even if another fails, since the figures may have taken long to get.
pub fn publish(records: &[Record], files: &Files, out: &mut dyn Write) -> Result<()> {
    let save = |path: &Option<PathBuf>, render: fn(&[Record]) -> Result<Vec<u8>>| {
        let Some(path) = path else { return Ok(()) };
        let write = || -> Result<()> { Ok(std::fs::write(path, render(records)?)?) };
        write().with_context(|| format!("cannot write {}", path.display()))
    };
    let csv = save(&files.csv, to_csv);
    let svg = save(&files.svg, |records| chart::render(records).map(String::into_bytes));
    let printed = out.write_all(tables::render(records).as_bytes());
    csv.and(svg).and(Ok(printed?))
}

fn to_csv(records: &[Record]) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    records.iter().try_for_each(|record| writer.serialize(record))?;
    Ok(writer.into_inner()?)
}

fn from_csv(bytes: &[u8]) -> Result<Vec<Record>> {
    let mut reader = csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(bytes);
    let records = reader.deserialize().collect::<Result<Vec<Record>, _>>()?;
    ensure!(!records.is_empty(), "it holds no results");
    let one_device = records.iter().all(|record| record.device == records[0].device);
    ensure!(one_device, "it holds results of several devices, which cannot be compared");
    Ok(records)
}

/// Three significant figures, or all the whole ones.
pub fn figure(value: f64) -> String {
    let decimals = [9.995, 99.95].iter().filter(|&&limit| value < limit).count();
    format!("{value:.decimals$}")
}

#[cfg(test)]
mod tests;

//! A run's results as tables and as a chart, and the `report` command.

mod chart;
pub mod markdown;
mod results;
mod tables;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use crate::output::{self, Content, OutputFile};
use crate::record::{Record, csv};
use crate::text;

#[derive(Debug, clap::Args)]
pub struct ReportArgs {
    /// Files that `clfft bench --csv` wrote. A case that was run several times gets its median
    #[arg(value_name = "CSV", required = true)]
    files: Vec<PathBuf>,
    /// Draw the speeds by group here
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

pub fn run(args: &ReportArgs, out: &mut dyn Write) -> Result<()> {
    let chart = Content::Chart.to(&args.svg);
    output::vet(&chart)?;
    let mut records = Vec::new();
    for path in &args.files {
        let read = text::read(path).and_then(|text| csv::read(&text));
        records.extend(
            read.with_context(|| format!("cannot read {} as a benchmark's CSV", path.display()))?,
        );
    }
    let device = &records[0].device;
    if let Some(other) = records.iter().find(|record| record.device != *device) {
        bail!("results of two devices cannot be compared: {device:?} and {:?}", other.device);
    }
    publish(&records, chart.as_ref(), out)
}

/// The tables are printed even if the chart fails, since the figures may have taken long to get.
pub fn publish(records: &[Record], chart: Option<&OutputFile>, out: &mut dyn Write) -> Result<()> {
    let drawn = chart.map_or(Ok(()), |file| file.write(|| Ok(chart::render(records)?.into())));
    let printed = out.write_all(tables::render(records).as_bytes());
    drawn.and(Ok(printed?))
}

#[cfg(test)]
mod tests;

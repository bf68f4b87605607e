//! The `check` command: the library's accuracy on this device, written up for a bug report.

use std::io::Write;

use anyhow::{Result, ensure};

use crate::bench::contender::Contender;
use crate::bench::{Patience, Slot, speed};
use crate::case::selection::Selection;
use crate::case::{Scalar, Size, suite};
use crate::device::{self, Choice};
use crate::reference::error_bound;
use crate::report::Status;
use crate::report::markdown::{escape, table};

/// The input's size for cases that name no batch.
const FILL: Size = Size(1 << 20);

/// Variables that change what the library does.
const SETTINGS: [&str; 4] =
    ["CLFFT_LIMITS", "CLFFT_NO_EXTRAS", "CLFFT_REQUEST_LIB_NOMEMALLOC", "CLFFT_CACHE_PATH"];

#[derive(Debug, clap::Args)]
pub struct Options {
    #[command(flatten)]
    cases: Selection,
    #[command(flatten)]
    device: Choice,
    #[command(flatten)]
    patience: Patience,
}

pub fn run(options: &Options, out: &mut dyn Write) -> Result<()> {
    let device = options.device.find()?;
    let mut entries = options.cases.entries(&suite::CHECK)?;
    let (version, os, arch) =
        (env!("CARGO_PKG_VERSION"), std::env::consts::OS, std::env::consts::ARCH);
    writeln!(out, "```\nclfft-rs {version} on {os} {arch}\n{}", device.title())?;
    device::describe(&device, out)?;
    for name in SETTINGS {
        if let Some(value) = std::env::var_os(name) {
            writeln!(out, "{name}={value:?}")?;
        }
    }
    writeln!(out, "```\n")?;
    if device.envelope().is_ok_and(|envelope| !envelope.fp64) {
        entries.retain(|entry| entry.case.scalar != Scalar::F64);
        writeln!(out, "The device has no double precision, so those cases are left out.\n")?;
    }

    let mut slots = Slot::all(&entries, &[Contender::Ours], &device, FILL);
    let patience = &options.patience;
    speed::run(&mut slots, &patience.launcher(&device), patience.crews(&device, 1), None)?;

    let mut rows = vec![["case", "result", "batch", "error", "bound"].map(String::from).to_vec()];
    rows.extend(slots.iter().map(|Slot { task, record }| {
        let error = record.error.map(|error| format!("{error:.1e}")).unwrap_or_default();
        let bound = format!("{:.1e}", error_bound(&task.job()));
        vec![
            record.case.to_string(),
            record.status.to_string(),
            record.batch.to_string(),
            error,
            bound,
        ]
    }));
    writeln!(out, "{}", table(&rows, 2))?;
    let failed: Vec<_> =
        slots.iter().map(|slot| &slot.record).filter(|r| r.status != Status::Ok).collect();
    for record in &failed {
        writeln!(out, "- {} {}: {}", record.case, record.status, escape(&record.note))?;
    }
    ensure!(
        failed.is_empty(),
        "{} of {} cases failed. Please report this output, and whether they also fail with \
         CLFFT_NO_EXTRAS=1",
        failed.len(),
        slots.len()
    );
    Ok(writeln!(out, "Passed: {0} of {0} cases.", slots.len())?)
}

//! The `check` command: the library's accuracy on this device, written up for a bug report.

use std::io::Write;

use anyhow::{Result, ensure};

use crate::bench::pairing::Pairing;
use crate::bench::roster::Roster;
use crate::bench::server::Goal;
use crate::bench::speed;
use crate::case::selection::Selection;
use crate::case::{Size, suite};
use crate::contender::Contender;
use crate::device::{self, DeviceChoice};
use crate::pool::{PoolArgs, WorkerPool};
use crate::record::{Record, Status};
use crate::reference::error_bound;
use crate::report::markdown::{escape, table};

/// The input's size for cases that name no batch.
const FILL: Size = Size(1 << 20);

/// Variables that change what the library does.
const SETTINGS: [&str; 4] =
    ["CLFFT_LIMITS", "CLFFT_NO_EXTRAS", "CLFFT_REQUEST_LIB_NOMEMALLOC", "CLFFT_CACHE_PATH"];

#[derive(Debug, clap::Args)]
pub struct CheckArgs {
    #[command(flatten)]
    cases: Selection,
    #[command(flatten)]
    device: DeviceChoice,
    #[command(flatten)]
    pool: PoolArgs,
}

pub fn run(args: &CheckArgs, out: &mut dyn Write) -> Result<()> {
    let device = args.device.find()?;
    let entries = args.cases.entries(&suite::CHECK)?;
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

    let mut pairings = Pairing::all(&entries, &[Contender::Ours], &device, FILL);
    let roster = Roster { pool: WorkerPool::new(&args.pool, &device), peers: None, baseline: None };
    speed::run(&mut pairings, &roster, roster.pool.share(1), Goal::Accuracy)?;

    let mut rows = vec![["case", "result", "batch", "error", "bound"].map(String::from).to_vec()];
    rows.extend(pairings.iter().map(|Pairing { errand, record }| {
        let error = record.error.map(|error| format!("{error:.1e}")).unwrap_or_default();
        let bound = format!("{:.1e}", error_bound(&errand.workload()));
        vec![record.case.to_string(), result(record), record.batch.to_string(), error, bound]
    }));
    writeln!(out, "{}", table(&rows, 2))?;
    let records = || pairings.iter().map(|pairing| &pairing.record);
    for record in records().filter(|record| record.status != Status::Ok) {
        writeln!(out, "- {} {}: {}", record.case, result(record), escape(&record.note))?;
    }
    let failed = records().filter(|record| record.is_our_failure()).count();
    let skipped = records().filter(|record| record.status == Status::Unsupported).count();
    let tried = pairings.len() - skipped;
    ensure!(
        failed == 0,
        "{failed} of {tried} cases failed. Please report this output, and whether they also fail \
         with CLFFT_NO_EXTRAS=1"
    );
    if skipped > 0 {
        writeln!(out, "\nSkipped: {skipped}, which this device cannot run.")?;
    }
    if tried > 0 {
        writeln!(out, "Passed: {tried} of {tried} cases.")?;
    }
    Ok(())
}

fn result(record: &Record) -> String {
    if record.status == Status::Unsupported { "skipped".into() } else { record.status.to_string() }
}

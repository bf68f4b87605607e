//! How each library's worker is started.

use std::io;
use std::path::Path;

use clap::ValueEnum;

use crate::contender::Contender;
use crate::pool::{Worker, WorkerPool};

pub struct Roster<'a> {
    pub pool: WorkerPool,
    pub peers: Option<&'a Path>,
    pub baseline: Option<&'a Path>,
}

impl Roster<'_> {
    pub fn worker(&self, library: Contender) -> io::Result<Worker> {
        let mut worker = self.pool.worker("bench-worker")?;
        let command = &mut worker.command;
        command.arg(library.to_possible_value().expect("no contender is skipped").get_name());
        for (option, path) in [("--peers", self.peers), ("--baseline", self.baseline)] {
            if let Some(path) = path {
                command.arg(option).arg(std::path::absolute(path)?);
            }
        }
        if library == Contender::Portable {
            command.env("CLFFT_NO_EXTRAS", "1");
        }
        if library == Contender::Measured {
            // Plans are made side by side, when nothing could be timed.
            command.env("CLFFT_MEASURE", "1").env("CLFFT_MEASURE_SECONDS", "0");
        }
        let is_ours =
            matches!(library, Contender::Ours | Contender::Portable | Contender::Measured);
        Ok(if is_ours { worker } else { worker.silenced() })
    }
}

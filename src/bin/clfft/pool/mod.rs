//! The worker processes of `bench`, `check` and `tune`.
//!
//! Drivers compile one program at a time in a process, so several processes compile at once. And a
//! crash or a hang in a worker costs one answer, not the run.

mod process;
pub mod protocol;

use std::io;
use std::process::Command;
use std::time::Duration;

use clap::value_parser;

use crate::device::{FIRST_ENVIRONMENT, ListedDevice};
pub use process::Worker;

/// More contexts for one library than this take longer to open than they save in compiling.
const MOST_FOR_A_LIBRARY: usize = 8;

/// Device memory to allow for each worker: its context, its plans' tables and its share of buffers.
const BYTES_PER_WORKER: u64 = 2 << 30;

#[derive(Debug, clap::Args)]
pub struct PoolArgs {
    /// Processes that compile at once [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    /// Give up on a library after this long on one case
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = value_parser!(u32).range(1..))]
    timeout: u32,
}

pub struct WorkerPool {
    device: usize,
    /// For each request.
    timeout: Duration,
    /// The workers that may be busy at once.
    pub size: usize,
    most_for_a_library: usize,
}

impl WorkerPool {
    pub fn new(args: &PoolArgs, device: &ListedDevice) -> Self {
        let room = (device.memory_bytes / BYTES_PER_WORKER).max(1) as usize;
        let asked = args.jobs.map(usize::from);
        Self {
            device: device.index,
            timeout: Duration::from_secs(args.timeout.into()),
            size: asked.unwrap_or(crate::cores().min(room)),
            most_for_a_library: asked.unwrap_or(MOST_FOR_A_LIBRARY),
        }
    }

    /// How many workers each of `libraries` gets.
    pub fn share(&self, libraries: usize) -> usize {
        (self.size / libraries).clamp(1, self.most_for_a_library)
    }

    /// A worker that runs this program's hidden `subcommand` on the pool's device.
    pub fn worker(&self, subcommand: &str) -> io::Result<Worker> {
        let mut command = Command::new(std::env::current_exe()?);
        command.env_clear().envs(FIRST_ENVIRONMENT.iter().cloned());
        command.args([subcommand, "--device", &self.device.to_string()]);
        Ok(Worker::new(command, self.timeout))
    }
}

/// Applies `work` to all `items` at once. Each gets a thread, since it waits for a worker.
pub fn side_by_side<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = items.into_iter().map(|item| scope.spawn(|| work(item))).collect();
        let results = threads.into_iter().map(|thread| thread.join());
        results.map(|result| result.unwrap_or_else(|p| std::panic::resume_unwind(p))).collect()
    })
}

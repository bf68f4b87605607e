//! The `bench` command.

pub mod contender;
pub mod process;
pub mod speed;
mod startup;
pub mod worker;

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use clap::value_parser;

use crate::case::Size;
use crate::case::job::Job;
use crate::case::list::Entry;
use crate::case::selection::Selection;
use crate::device::{Choice, Device};
use crate::report::{self, Failure, Files, Record, Status};
use contender::{Contender, Part};
use process::Launcher;
use startup::Cache;
use worker::Task;

/// More contexts than this take longer to open than they save in compiling.
const MOST_CREWS: usize = 8;

/// Device memory to allow for each worker: its context, its plans' tables and its share of buffers.
const BYTES_PER_WORKER: u64 = 2 << 30;

#[derive(Debug, clap::Args)]
pub struct Options {
    #[command(flatten)]
    cases: Selection,
    #[command(flatten)]
    device: Choice,
    /// The peers to time [default: clfft, vkfft, and cufft or fftw if the device suits]
    #[arg(short, long, value_name = "PEER,...", value_delimiter = ',')]
    against: Vec<Contender>,
    /// Time no peer: only this library, the copy and any baseline
    #[arg(long, conflicts_with = "against")]
    alone: bool,
    /// The folder that bench/get-peers.sh filled
    #[arg(long, value_name = "FOLDER", env = "CLFFT_PEERS")]
    peers: Option<PathBuf>,
    /// Also time this shared library, another build of clfft-rs, as the contender `baseline`
    #[arg(long, value_name = "LIBRARY")]
    baseline: Option<PathBuf>,
    /// What to measure
    #[arg(short, long, value_name = "WHAT,...", value_delimiter = ',', default_value = "speed")]
    measure: Vec<Measure>,
    /// The input's size for cases that name no batch [default: 512MiB, or 16MiB on a CPU]
    #[arg(long, value_name = "SIZE")]
    fill: Option<Size>,
    /// The least length of each of a case's five timings
    #[arg(long, value_name = "MS", default_value_t = 20)]
    millis: u16,
    #[command(flatten)]
    patience: Patience,
    #[command(flatten)]
    files: Files,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Measure {
    /// The time of a transform, with its result checked
    Speed,
    /// The time to a first result, in a fresh process with no caches
    Cold,
    /// The same with this library's disk cache filled
    Warm,
}

#[derive(Debug, clap::Args)]
pub struct Patience {
    /// Processes that compile at once [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    /// Give up on a library after this long on one case
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = value_parser!(u32).range(1..))]
    timeout: u32,
}

impl Patience {
    pub fn launcher(&self, device: &Device) -> Launcher {
        Launcher {
            device: device.index,
            peers: None,
            baseline: None,
            timeout: Duration::from_secs(self.timeout.into()),
        }
    }

    fn processes(&self, device: &Device) -> usize {
        let memory = opencl3::device::Device::new(device.id).global_mem_size().unwrap_or(0);
        let room = (memory / BYTES_PER_WORKER).max(1) as usize;
        self.jobs.map_or(crate::cores().min(room), usize::from)
    }

    /// How many workers each of `libraries` gets.
    pub fn crews(&self, device: &Device, libraries: usize) -> usize {
        let most = if self.jobs.is_some() { usize::MAX } else { MOST_CREWS };
        (self.processes(device) / libraries).clamp(1, most)
    }
}

/// One contender on one case: what it is asked, and what comes of that.
pub struct Slot {
    pub task: Task,
    pub record: Record,
}

impl Slot {
    /// Case by case, and within a case in the order of `contenders`.
    pub fn all(
        entries: &[Entry],
        contenders: &[Contender],
        device: &Device,
        fill: Size,
    ) -> Vec<Self> {
        let mut slots = Vec::new();
        for entry in entries {
            let job = Job::new(&entry.case, fill);
            for &contender in contenders {
                let mut record = Record::new(device.title(), entry, job.batch, contender);
                let task = match contender.part_in(&job) {
                    Part::Absent => continue,
                    Part::Runs(job) => Task::new(contender, &job),
                    Part::Declines(why) => {
                        record.fail(Failure::new(Status::Unsupported, why));
                        Task::new(contender, &job)
                    }
                };
                slots.push(Self { task, record });
            }
        }
        slots
    }

    /// Whether nothing has ruled it out yet.
    fn is_open(&self) -> bool {
        self.record.status == Status::Ok
    }
}

impl Options {
    fn peers(&self, device: &Device) -> Vec<Contender> {
        let by_default = self.against.is_empty() && !self.alone;
        let mut peers =
            if by_default { Contender::peers_for(device) } else { self.against.clone() };
        peers.retain(|peer| !Contender::HOME.contains(peer));
        peers.extend(self.baseline.as_ref().map(|_| Contender::Baseline));
        peers.sort();
        peers.dedup();
        peers
    }
}

pub fn run(options: &Options, out: &mut dyn Write) -> Result<()> {
    options.files.check_folders()?;
    let device = options.device.find()?;
    let (entries, peers) = (options.cases.entries(device.suite())?, options.peers(&device));
    let speed = options.measure.contains(&Measure::Speed);
    let home = if speed { &Contender::HOME[..] } else { &[Contender::Ours] };
    let fill = options.fill.unwrap_or(device.fill());
    let mut slots = Slot::all(&entries, &[home, &peers].concat(), &device, fill);
    eprintln!("Benchmarking on {}", device.title());

    let (patience, least) = (&options.patience, Duration::from_millis(options.millis.into()));
    let launcher = Launcher {
        peers: options.peers.clone(),
        baseline: options.baseline.clone(),
        ..patience.launcher(&device)
    };
    if peers.contains(&Contender::Baseline) {
        // A peer that is missing is a note, but this one is the point of the run.
        let started = launcher.worker(Contender::Baseline, Vec::new())?.start();
        started.map_err(|failure| anyhow!("cannot use the baseline: {}", failure.why))?;
    }
    if speed {
        // cuFFT and FFTW compile little or nothing, so they need no cores of their own.
        let compilers =
            peers.iter().filter(|peer| !matches!(peer, Contender::Cufft | Contender::Fftw));
        speed::run(
            &mut slots,
            &launcher,
            patience.crews(&device, 1 + compilers.count()),
            Some(least),
        )?;
    }
    for (measure, cache) in [(Measure::Cold, Cache::Cold), (Measure::Warm, Cache::Warm)] {
        if options.measure.contains(&measure) {
            startup::run(&mut slots, &launcher, patience.processes(&device), cache)?;
        }
    }

    let records: Vec<Record> = slots.into_iter().map(|slot| slot.record).collect();
    report::publish(&records, &options.files, out)?;
    let failed =
        records.iter().filter(|r| r.contender.host() == Contender::Ours && r.status != Status::Ok);
    ensure!(failed.count() == 0, "this library did not pass every case; the notes above say why");
    Ok(())
}

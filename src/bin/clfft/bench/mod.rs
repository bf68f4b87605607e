//! The `bench` command.

pub mod pairing;
pub mod roster;
pub mod server;
pub mod speed;
mod startup;

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};

use crate::case::Size;
use crate::case::selection::Selection;
use crate::contender::Contender;
use crate::device::{DeviceChoice, ListedDevice};
use crate::output::{self, Content};
use crate::pool::{PoolArgs, WorkerPool};
use crate::record::Record;
use crate::report;
use crate::sheet;
use pairing::Pairing;
use roster::Roster;
use server::Goal;
use startup::CacheState;

#[derive(Debug, clap::Args)]
pub struct BenchArgs {
    #[command(flatten)]
    cases: Selection,
    #[command(flatten)]
    device: DeviceChoice,
    /// The peers to time [default: clfft, vkfft, and cufft or fftw if the device suits]
    #[arg(short, long, value_name = "PEER,...", value_delimiter = ',')]
    against: Vec<Contender>,
    /// Time no peer: only this library, the copy and any baseline
    #[arg(long, conflicts_with = "against")]
    alone: bool,
    /// The folder that `clfft peers` filled
    #[arg(long, value_name = "FOLDER", env = "CLFFT_PEERS")]
    peers: Option<PathBuf>,
    /// Also time this shared library, another build of clfft-rs, as the contender `baseline`
    #[arg(long, value_name = "LIBRARY")]
    baseline: Option<PathBuf>,
    /// What to measure
    #[arg(short, long, value_name = "WHAT,...", value_delimiter = ',', default_value = "speed")]
    measure: Vec<Quantity>,
    /// The input's size for cases that name no batch [default: 512MiB, or 16MiB on a CPU]
    #[arg(long, value_name = "SIZE")]
    fill: Option<Size>,
    /// The least length of each of a case's five timings
    #[arg(long, value_name = "MS", default_value_t = 20)]
    millis: u16,
    #[command(flatten)]
    pool: PoolArgs,
    /// Save every figure here
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Draw the speeds by group here
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Quantity {
    /// The time of a transform, with its result checked
    Speed,
    /// The time to a first result, in a fresh process with no caches
    Cold,
    /// The same with this library's disk cache filled
    Warm,
}

impl BenchArgs {
    fn peers(&self, device: &ListedDevice) -> Vec<Contender> {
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

pub fn run(args: &BenchArgs, out: &mut dyn Write) -> Result<()> {
    let speed = args.measure.contains(&Quantity::Speed);
    let (results, chart) = (Content::Results.to(&args.csv), Content::Chart.to(&args.svg));
    ensure!(speed || chart.is_none(), "--svg draws speeds, so --measure must include speed");
    output::vet(results.iter().chain(&chart))?;
    if args.against.contains(&Contender::Measured) {
        crate::tune::store::ensure_folder("--against measured")?;
    }
    let device = args.device.find()?;
    let (entries, peers) = (args.cases.entries(device.suite())?, args.peers(&device));
    let home = if speed { &Contender::HOME[..] } else { &[Contender::Ours] };
    let fill = args.fill.unwrap_or(device.fill());
    let mut pairings = Pairing::all(&entries, &[home, &peers].concat(), &device, fill);
    eprintln!("Benchmarking on {}", device.title());

    let pool = WorkerPool::new(&args.pool, &device);
    let roster = Roster { pool, peers: args.peers.as_deref(), baseline: args.baseline.as_deref() };
    if peers.contains(&Contender::Baseline) {
        // A peer that is missing is a note, but this one is the point of the run.
        let started = roster.worker(Contender::Baseline)?.start();
        started.map_err(|failure| anyhow!("cannot use the baseline: {}", failure.why))?;
    }
    if speed {
        // cuFFT and FFTW compile little or nothing, so they need no cores of their own.
        let compilers =
            peers.iter().filter(|peer| !matches!(peer, Contender::Cufft | Contender::Fftw));
        let goal = Goal::Speed { least: Duration::from_millis(args.millis.into()) };
        speed::run(&mut pairings, &roster, roster.pool.share(1 + compilers.count()), goal)?;
    }
    for (measure, cache) in [(Quantity::Cold, CacheState::Cold), (Quantity::Warm, CacheState::Warm)]
    {
        if args.measure.contains(&measure) {
            startup::run(&mut pairings, &roster, cache)?;
        }
    }

    let records: Vec<Record> = pairings.into_iter().map(|pairing| pairing.record).collect();
    // Each form is tried even if another fails, since the figures may have taken long to get.
    let saved = results.map_or(Ok(()), |file| file.write(|| sheet::write(&records)));
    saved.and(report::publish(&records, chart.as_ref(), out))?;
    let failed = records.iter().any(Record::is_our_failure);
    ensure!(!failed, "this library did not pass every case; the notes above say why");
    Ok(())
}

//! The worker process that holds one library.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, to_value};

use super::pairing::Errand;
use crate::case::workload::Workload;
use crate::contender::Contender;
use crate::device::DeviceChoice;
use crate::engine::clfft::Clfft;
use crate::engine::cufft::Cufft;
use crate::engine::fftw::Fftw;
use crate::engine::opencl::OpenCl;
use crate::engine::vkfft::Vkfft;
use crate::engine::yardsticks::{PlainCopy, Unfused};
use crate::engine::{Engine, Runnable, TransformDirection, WorkloadBuffers};
use crate::measure::{Readings, Runner, Timing};
use crate::pool::protocol;
use crate::reference::{self, Sample};
use crate::signal::TestSignal;

#[derive(Debug, clap::Args)]
pub struct ServerArgs {
    library: Contender,
    #[command(flatten)]
    device: DeviceChoice,
    #[arg(long)]
    peers: Option<PathBuf>,
    #[arg(long)]
    baseline: Option<PathBuf>,
}

/// What a run is to find out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Goal {
    /// The error, and no time.
    Accuracy,
    /// The time, from timings that each last at least `least`, and whether the result is right.
    Speed { least: Duration },
}

impl Goal {
    /// Both ends work the samples out for themselves.
    pub fn samples(self, workload: &Workload) -> Vec<Sample> {
        // Telling right from wrong takes fewer samples than measuring an error does.
        reference::samples(workload, if self == Self::Accuracy { 1 << 26 } else { 1 << 18 })
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum BenchRequest {
    /// Make the plan now, for a later `Measure`. Gives `()`.
    Prepare(Errand),
    /// Gives a `Measurement`.
    Measure(Errand, Goal),
    /// Gives the milliseconds from nothing to the first result.
    Start(Errand),
    /// Free the buffers. Gives `()`.
    Release,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Measurement {
    pub timing: Option<Timing>,
    pub readings: Readings,
    pub scratch_bytes: Option<u64>,
}

enum HeldLibrary {
    Ours(Box<Clfft>),
    Peer(Box<dyn Engine>),
}

impl HeldLibrary {
    fn open(args: &ServerArgs) -> Result<Self> {
        let peers = args.peers.as_deref();
        let opencl = || OpenCl::open(args.device.find()?);
        Ok(match args.library {
            Contender::Baseline => {
                let file = args.baseline.as_deref().context("--baseline names no library")?;
                Self::Peer(Box::new(Clfft::baseline(opencl()?, file)?))
            }
            Contender::Clfft => Self::Peer(Box::new(Clfft::original(opencl()?, peers)?)),
            Contender::Vkfft => Self::Peer(Box::new(Vkfft::new(opencl()?, peers)?)),
            Contender::Cufft => Self::Peer(Box::new(Cufft::new(&args.device.find()?, peers)?)),
            Contender::Fftw => Self::Peer(Box::new(Fftw::new(peers)?)),
            _ => Self::Ours(Box::new(Clfft::ours(opencl()?)?)),
        })
    }

    fn engine(&self) -> &dyn Engine {
        match self {
            Self::Ours(ours) => ours.as_ref(),
            Self::Peer(peer) => peer.as_ref(),
        }
    }

    fn plan(&self, errand: &Errand) -> Result<Box<dyn Runnable + '_>> {
        let workload = errand.workload();
        match (self, errand.contender) {
            (Self::Ours(ours), Contender::Copy) => {
                Ok(Box::new(PlainCopy::new(&ours.opencl, &workload)?))
            }
            (Self::Ours(ours), Contender::Unfused) => Ok(Box::new(Unfused::new(ours, &workload)?)),
            _ => self.engine().plan(&workload),
        }
    }
}

struct Server<'a> {
    library: &'a HeldLibrary,
    prepared: Vec<(Errand, Box<dyn Runnable + 'a>)>,
}

impl Server<'_> {
    fn answer(&mut self, request: BenchRequest) -> Result<Value> {
        let memory = self.library.engine().memory();
        match request {
            BenchRequest::Prepare(errand) => {
                // The kernel that makes the input is best compiled ahead too.
                let one =
                    TestSignal { scalar: errand.case.scalar, count: 1, seed: 0, silence: None };
                memory.fill(memory.reserve(0, one.scalar.bytes())?, &one)?;
                self.prepared.push((errand.clone(), self.library.plan(&errand)?));
                memory.finish()?;
            }
            BenchRequest::Measure(errand, goal) => {
                return Ok(to_value(self.measure(&errand, goal)?)?);
            }
            BenchRequest::Start(errand) => return Ok(to_value(self.start(&errand)?)?),
            BenchRequest::Release => memory.release(),
        }
        Ok(Value::Null)
    }

    fn measure(&mut self, errand: &Errand, goal: Goal) -> Result<Measurement> {
        let mut transform = match self.prepared.iter().position(|(known, _)| known == errand) {
            Some(index) => self.prepared.swap_remove(index).1,
            None => self.library.plan(errand)?,
        };
        let (workload, scratch_bytes) = (errand.workload(), transform.scratch_bytes());
        let mut run = Runner::new(&workload, self.library.engine().memory(), transform.as_mut())?;
        let timing = match goal {
            Goal::Accuracy => None,
            Goal::Speed { least } => Some(run.time(least)?),
        };
        // After the timing, so that state which goes bad with use shows.
        let readings = match errand.contender {
            Contender::Copy => Readings::default(),
            _ => run.read(&goal.samples(&workload))?,
        };
        Ok(Measurement { timing, readings, scratch_bytes })
    }

    fn start(&self, errand: &Errand) -> Result<f64> {
        // The input is not filled, since that would start the driver's compiler early.
        let memory = self.library.engine().memory();
        let buffers = WorkloadBuffers::reserve(&errand.workload(), memory)?;
        memory.finish()?;
        let start = Instant::now();
        let mut transform = self.library.plan(errand)?;
        transform.enqueue(&buffers, TransformDirection::Forward)?;
        memory.finish()?;
        let milliseconds = start.elapsed().as_secs_f64() * 1e3;
        drop(transform);
        memory.release();
        Ok(milliseconds)
    }
}

pub fn serve(args: &ServerArgs) -> Result<()> {
    let library = match HeldLibrary::open(args) {
        Ok(library) => library,
        Err(error) => return protocol::decline(error),
    };
    let mut server = Server { library: &library, prepared: Vec::new() };
    protocol::serve(&library.engine().title(), |request| server.answer(request))
}

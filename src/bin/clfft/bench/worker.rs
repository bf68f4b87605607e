//! The child process that holds one library. It answers requests until its input ends.

use std::io::{BufRead, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, to_value};

use super::contender::Contender;
use crate::case::Case;
use crate::case::job::Job;
use crate::device::Choice;
use crate::engine::clfft::Clfft;
use crate::engine::cufft::Cufft;
use crate::engine::fftw::Fftw;
use crate::engine::opencl::OpenCl;
use crate::engine::vkfft::Vkfft;
use crate::engine::yardsticks::{PlainCopy, Unfused};
use crate::engine::{Buffers, Direction, Engine, Transform};
use crate::measure::{Readings, Run, Timing};
use crate::reference::{self, Sample};
use crate::signal::Signal;

/// Starts each line that holds a reply, since peers print to the same stream.
pub const REPLY_MARK: &str = "@clfft-reply ";

#[derive(Debug, clap::Args)]
pub struct Options {
    host: Contender,
    #[command(flatten)]
    device: Choice,
    #[arg(long)]
    peers: Option<PathBuf>,
    #[arg(long)]
    baseline: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub contender: Contender,
    pub case: Case,
    pub batch: u64,
}

impl Task {
    pub fn new(contender: Contender, job: &Job) -> Self {
        Self { contender, case: job.case.clone(), batch: job.batch }
    }

    pub fn job(&self) -> Job {
        Job::with_batch(&self.case, self.batch)
    }
}

/// Each is answered by a `Result<T, String>`. Before the first, a worker gives its title so.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Make the plan now, for a later `Measure`. Gives `()`.
    Prepare(Task),
    /// Gives a `Measurement`. With no least duration for a timing, the result is only sampled.
    Measure(Task, Option<Duration>),
    /// Gives the milliseconds from nothing to the first result.
    Start(Task),
    /// Free the buffers. Gives `()`.
    Release,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Measurement {
    pub timing: Option<Timing>,
    pub readings: Readings,
    pub scratch_bytes: Option<u64>,
}

/// Both ends work the samples out for themselves.
pub fn samples(job: &Job, timed: bool) -> Vec<Sample> {
    // Telling right from wrong takes fewer samples than measuring an error does.
    reference::samples(job, if timed { 1 << 18 } else { 1 << 26 })
}

enum Library {
    Ours(Box<Clfft>),
    Peer(Box<dyn Engine>),
}

impl Library {
    fn open(options: &Options) -> Result<Self> {
        let peers = options.peers.as_deref();
        let opencl = || OpenCl::open(options.device.find()?);
        Ok(match options.host {
            Contender::Baseline => {
                let file = options.baseline.as_deref().context("--baseline names no library")?;
                Self::Peer(Box::new(Clfft::baseline(opencl()?, file)?))
            }
            Contender::Clfft => Self::Peer(Box::new(Clfft::original(opencl()?, peers)?)),
            Contender::Vkfft => Self::Peer(Box::new(Vkfft::new(opencl()?, peers)?)),
            Contender::Cufft => Self::Peer(Box::new(Cufft::new(&options.device.find()?, peers)?)),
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

    fn plan(&self, task: &Task) -> Result<Box<dyn Transform + '_>> {
        let job = task.job();
        match (self, task.contender) {
            (Self::Ours(ours), Contender::Copy) => {
                Ok(Box::new(PlainCopy::new(&ours.opencl, &job)?))
            }
            (Self::Ours(ours), Contender::Unfused) => Ok(Box::new(Unfused::new(ours, &job)?)),
            _ => self.engine().plan(&job),
        }
    }
}

struct Server<'a> {
    library: &'a Library,
    prepared: Vec<(Task, Box<dyn Transform + 'a>)>,
}

impl Server<'_> {
    fn answer(&mut self, request: Request) -> Result<Value> {
        let memory = self.library.engine().memory();
        match request {
            Request::Prepare(task) => {
                // The kernel that makes the input is best compiled ahead too.
                let one = Signal { scalar: task.case.scalar, count: 1, seed: 0, silence: None };
                memory.fill(memory.reserve(0, one.scalar.bytes())?, &one)?;
                self.prepared.push((task.clone(), self.library.plan(&task)?));
                memory.finish()?;
            }
            Request::Measure(task, least) => return Ok(to_value(self.measure(&task, least)?)?),
            Request::Start(task) => return Ok(to_value(self.start(&task)?)?),
            Request::Release => memory.release(),
        }
        Ok(Value::Null)
    }

    fn measure(&mut self, task: &Task, least: Option<Duration>) -> Result<Measurement> {
        let mut transform = match self.prepared.iter().position(|(known, _)| known == task) {
            Some(index) => self.prepared.swap_remove(index).1,
            None => self.library.plan(task)?,
        };
        let (job, scratch_bytes) = (task.job(), transform.scratch_bytes());
        let mut run = Run::new(&job, self.library.engine().memory(), transform.as_mut())?;
        let timing = least.map(|least| run.time(least)).transpose()?;
        // After the timing, so that state which goes bad with use shows.
        let readings = match task.contender {
            Contender::Copy => Readings::default(),
            _ => run.read(&samples(&job, least.is_some()))?,
        };
        Ok(Measurement { timing, readings, scratch_bytes })
    }

    fn start(&self, task: &Task) -> Result<f64> {
        // The input is not filled, since that would start the driver's compiler early.
        let memory = self.library.engine().memory();
        let buffers = Buffers::reserve(&task.job(), memory)?;
        memory.finish()?;
        let start = Instant::now();
        let mut transform = self.library.plan(task)?;
        transform.enqueue(&buffers, Direction::Forward)?;
        memory.finish()?;
        let milliseconds = start.elapsed().as_secs_f64() * 1e3;
        drop(transform);
        memory.release();
        Ok(milliseconds)
    }
}

pub fn serve(options: &Options) -> Result<()> {
    let library = match Library::open(options) {
        Ok(library) => library,
        Err(error) => return reply(Err(error)),
    };
    reply(Ok(library.engine().title().into()))?;
    let mut server = Server { library: &library, prepared: Vec::new() };
    for line in std::io::stdin().lock().lines() {
        reply(server.answer(serde_json::from_str(&line?)?))?;
    }
    Ok(())
}

fn reply(answer: Result<Value>) -> Result<()> {
    let answer = serde_json::to_string(&answer.map_err(|error| format!("{error:#}")))?;
    Ok(writeln!(std::io::stdout(), "\n{REPLY_MARK}{answer}")?)
}

//! The `tune` command: times the kernels that the planner could have chosen, beside what its cost
//! model predicts for them. These are the samples that `fit` reads. `store` is its other use.

pub mod store;

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clFFT::envelope::Envelope;
use clFFT::planner::{self, Expansion, Profile, Recipe};
use clFFT::problem::{OperandSize, Problem};
use clFFT::runtime::measuring::DEFAULT_PASSES;
use clFFT::runtime::{Baked, Context, Device, OperandBuffer, QueueInfo, Request};
use clFFT::schedule::Schedule;
use serde::{Deserialize, Serialize};
use serde_json::{Value, to_value};

use crate::case::selection::Selection;
use crate::case::workload::Workload;
use crate::case::{Batch, Case};
use crate::device::DeviceChoice;
use crate::engine::clfft::Clfft;
use crate::engine::opencl::OpenCl;
use crate::engine::{Engine, Memory, Runnable, TransformDirection, WorkloadBuffers};
use crate::measure::Runner;
use crate::output::{self, Content};
use crate::pool::{PoolArgs, Worker, WorkerPool, protocol, side_by_side};
use crate::sample::Answers;
use crate::sheet;

/// Choices of each launch that the sample is drawn from.
const CHOICES: usize = 64;
/// Schedules that are predicted to be slower than the best by more than this are left out.
const WIDEST_GAP: f64 = 1.7;

#[derive(Debug, clap::Args)]
pub struct TuneArgs {
    #[command(flatten)]
    cases: Selection,
    #[command(flatten)]
    device: DeviceChoice,
    /// Measure each case's best plan and store it in CLFFT_CACHE_PATH, in place of writing CSV
    #[arg(long, conflicts_with_all = ["count", "millis", "csv"])]
    store: bool,
    /// With --store, about how many passes to compile for each case
    #[arg(long, value_name = "N", requires = "store", default_value_t = DEFAULT_PASSES)]
    passes: usize,
    /// Schedules to try for each case
    #[arg(short = 'n', long, default_value_t = 12)]
    count: usize,
    /// The least length of each of a kernel's five timings
    #[arg(long, value_name = "MS", default_value_t = 1)]
    millis: u64,
    /// Write the CSV here, and not to standard output
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    #[command(flatten)]
    pool: PoolArgs,
}

/// The kernels of one case that one of several workers takes: every `workers`th, from `first` on.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Portion {
    case: Case,
    schedules: usize,
    first: usize,
    workers: usize,
}

#[derive(Serialize, Deserialize)]
enum TuneRequest {
    /// Compile the kernels now, for a later `Time`. Gives `()`.
    Compile(Portion),
    /// Gives a `KernelTime` for each kernel, from timings of at least this length.
    Time(Portion, Duration),
    /// Free the buffers. Gives `()`.
    Release,
}

/// A line of the CSV: the fields of a `KernelSample`, and then some for people to read.
#[derive(Serialize, Deserialize)]
struct KernelTime {
    case: Case,
    recipe: String,
    kernel: usize,
    us: String,
    device: String,
    answers: String,
    /// Why it has no time.
    note: String,
    ranks: String,
    cycles: String,
    launch: String,
    profiles: String,
}

/// A schedule of one launch, and the ranks of the whole schedules that have it.
struct KernelTrial {
    schedule: Schedule,
    ranks: Vec<usize>,
    /// That of the first of those, and the launch's place in it.
    recipe: Recipe,
    kernel: usize,
    cycles: f64,
    profiles: Vec<Profile>,
}

struct BakedKernel {
    baked: Baked,
    queue: QueueInfo,
    operands: Vec<OperandBuffer>,
}

impl Runnable for BakedKernel {
    fn enqueue(&mut self, buffers: &WorkloadBuffers, _: TransformDirection) -> Result<()> {
        let plain = Request::new(self.queue, buffers.input[0], buffers.output[0]);
        let (input, output, operands) = (buffers.input, buffers.output, &self.operands);
        // SAFETY: the buffers were reserved for the workload, and the operands made for its problem.
        unsafe { self.baked.enqueue(&Request { input, output, operands, ..plain }) }?;
        Ok(())
    }
}

/// The launches of `count` schedules, which lie ever further apart down the ranking.
fn trials(problem: &Problem, envelope: &Envelope, count: usize) -> Result<Vec<KernelTrial>> {
    let mut ranked = planner::proposals(problem, envelope, CHOICES)?;
    let best = ranked[0].cost.score;
    ranked.retain(|proposal| proposal.cost.score <= WIDEST_GAP * best);
    let spare = ranked.len().saturating_sub(count);
    let mut trials: Vec<KernelTrial> = Vec::new();
    for rank in (0..count.min(ranked.len())).map(|i| i + spare * i.pow(3) / count.pow(3)) {
        let recipe = &ranked[rank].recipe;
        let Expansion { schedule, costs, predictions } =
            planner::expand(problem, envelope, recipe)?;
        let mut predictions = predictions.into_iter();
        for (kernel, (launch, cost)) in (1..).zip(schedule.launches.iter().zip(costs)) {
            let profiles = predictions.next().map(|own| own.profiles).unwrap_or_default();
            match trials.iter_mut().find(|trial| trial.schedule.launches[0] == *launch) {
                Some(trial) => trial.ranks.push(rank),
                None => trials.push(KernelTrial {
                    schedule: Schedule { launches: vec![launch.clone()], ..schedule.clone() },
                    ranks: vec![rank],
                    recipe: recipe.clone(),
                    kernel,
                    cycles: cost.cycles,
                    profiles,
                }),
            }
        }
    }
    Ok(trials)
}

/// All workers compile their portions at once, and then take turns on the device.
pub fn run(args: &TuneArgs, out: &mut dyn Write) -> Result<()> {
    let file = Content::KernelTimes.to(&args.csv);
    output::vet(&file)?;
    if args.store {
        store::ensure_folder("--store")?;
    }
    let device = args.device.find()?;
    let mut entries = args.cases.entries(device.suite())?;
    eprintln!("On {}", device.title());
    entries.retain(|entry| {
        let obstacle = device.obstacle_to(&Workload::new(&entry.case, device.fill()));
        obstacle.inspect(|why| eprintln!("{} skipped: {why}", entry.case)).is_none()
    });

    let pool = WorkerPool::new(&args.pool, &device);
    if args.store {
        let cases = entries.into_iter().map(|entry| entry.case).collect();
        return store::run(cases, args.passes, &device, &pool, out);
    }
    let answers = Answers::of(&device)?;
    let hire = |_| pool.worker("tune-worker");
    let mut workers = (0..pool.size).map(hire).collect::<Result<Vec<Worker>, _>>()?;
    let portions = |worker: usize| {
        (worker..).zip(&entries).map(|(turn, entry)| Portion {
            case: entry.case.clone(),
            schedules: args.count,
            first: turn % pool.size,
            workers: pool.size,
        })
    };
    side_by_side(workers.iter_mut().enumerate(), |(index, worker)| {
        // A failure here comes again, and is told, when the portion is timed.
        portions(index).for_each(|portion| drop(worker.ask::<()>(&TuneRequest::Compile(portion))));
    });

    let (mut table, mut failures) = (Vec::new(), 0);
    for (index, worker) in workers.iter_mut().enumerate() {
        for portion in portions(index) {
            let (case, least) = (portion.case.clone(), Duration::from_millis(args.millis));
            match worker.ask::<Vec<KernelTime>>(&TuneRequest::Time(portion, least)) {
                Ok(times) => table.extend(times),
                Err(failure) => {
                    eprintln!("{case} {}: {}", failure.status, failure.why);
                    failures += 1;
                }
            }
        }
        // A worker that dies of this has released its buffers too.
        let _ = worker.ask::<()>(&TuneRequest::Release);
    }
    let label = answers.label();
    table.iter_mut().for_each(|time| time.device.clone_from(&label));
    if let Some(first) = table.first_mut() {
        first.answers = answers.text();
    }
    let table = sheet::write(&table)?;
    match file {
        Some(file) => file.write(|| Ok(table))?,
        None => out.write_all(&table)?,
    }
    ensure!(failures == 0, "some kernels were not timed; the lines above say why");
    Ok(())
}

struct CompiledTrial {
    trial: KernelTrial,
    kernel: Result<BakedKernel>,
}

struct Tuner {
    compiled: Vec<(Portion, Vec<CompiledTrial>)>,
    library: Clfft,
}

impl Tuner {
    fn answer(&mut self, request: TuneRequest) -> Result<Value> {
        match request {
            TuneRequest::Compile(portion) => {
                let trials = self.compile(&portion)?;
                self.compiled.push((portion, trials));
            }
            TuneRequest::Time(portion, least) => return Ok(to_value(self.time(&portion, least)?)?),
            TuneRequest::Release => self.library.opencl.release(),
        }
        Ok(Value::Null)
    }

    fn workload(&self, portion: &Portion) -> Workload {
        Workload::new(&portion.case, self.library.opencl.device.fill())
    }

    fn compile(&self, portion: &Portion) -> Result<Vec<CompiledTrial>> {
        let opencl = &self.library.opencl;
        // SAFETY: all three are live for as long as `library`.
        let (context, device, queue) = unsafe {
            (
                Context::retain(opencl.context.get())?,
                Device::retain(opencl.device.id)?,
                QueueInfo::of(opencl.queue.get())?,
            )
        };
        opencl.helper("FILL", portion.case.scalar, 1)?;
        let problem = self.library.draft(&self.workload(portion))?.problem()?;
        let envelope = clFFT::runtime::probed_envelope(&context, &device)?;
        let all = trials(&problem, &envelope, portion.schedules)?;
        // Zeros take as long as any factors.
        let zeros = |size: &OperandSize| {
            let buffer =
                opencl.upload(&vec![0; (size.entries * size.entry_bytes) as usize])?.into();
            Ok(OperandBuffer { operand: size.operand, buffer, offset: 0 })
        };
        let operands: Vec<_> = problem.operands().iter().map(zeros).collect::<Result<_>>()?;
        let compile = |trial: KernelTrial| {
            let operands = operands.clone();
            let baked = Baked::from_schedule(&context, &device, &problem, trial.schedule.clone());
            let kernel =
                baked.map(|baked| BakedKernel { baked, queue, operands }).map_err(Into::into);
            CompiledTrial { trial, kernel }
        };
        Ok(all.into_iter().skip(portion.first).step_by(portion.workers).map(compile).collect())
    }

    fn time(&mut self, portion: &Portion, least: Duration) -> Result<Vec<KernelTime>> {
        let trials = match self.compiled.iter().position(|(known, _)| known == portion) {
            Some(index) => self.compiled.swap_remove(index).1,
            None => self.compile(portion)?,
        };
        let workload = self.workload(portion);
        let time = |CompiledTrial { trial, kernel }| {
            let timing = kernel.and_then(|mut kernel| {
                Runner::new(&workload, &self.library.opencl, &mut kernel)?.time(least)
            });
            KernelTime {
                case: Case { batch: Batch::Count(workload.batch), ..workload.case.clone() },
                device: String::new(),
                answers: String::new(),
                ranks: format!("{:?}", trial.ranks),
                cycles: format!("{:.0}", trial.cycles),
                us: timing.as_ref().map(|t| format!("{:.2}", t.time_us)).unwrap_or_default(),
                note: timing.err().map(|why| format!("{why:#}")).unwrap_or_default(),
                launch: trial.schedule.to_string().replace('\n', ";"),
                profiles: format!("{:?}", trial.profiles),
                recipe: trial.recipe.to_string(),
                kernel: trial.kernel,
            }
        };
        Ok(trials.into_iter().map(time).collect())
    }
}

pub fn serve(device: &DeviceChoice) -> Result<()> {
    let mut tuner = match device.find().and_then(OpenCl::open).and_then(Clfft::ours) {
        Ok(library) => Tuner { compiled: Vec::new(), library },
        Err(error) => return protocol::decline(error),
    };
    protocol::serve(&tuner.library.title(), |request| tuner.answer(request))
}

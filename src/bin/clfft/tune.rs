//! The `tune` command: times the kernels that the planner could have chosen, beside what its cost
//! model predicts for them. The models' constants are fitted to this output.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use clFFT::planner::{self, Schedule};
use clFFT::runtime::{Baked, Context, Device, QueueInfo, Request};

use crate::case::job::Job;
use crate::case::selection::Selection;
use crate::device::Choice;
use crate::engine::clfft::Clfft;
use crate::engine::opencl::OpenCl;
use crate::engine::{Buffers, Direction, Transform};
use crate::measure::Run;

/// Choices of each launch that the sample is drawn from.
const CHOICES: usize = 64;
/// Schedules that are predicted to be slower than the best by more than this are left out.
const WIDEST_GAP: f64 = 1.7;

#[derive(Debug, clap::Args)]
pub struct Options {
    #[command(flatten)]
    cases: Selection,
    #[command(flatten)]
    device: Choice,
    /// Schedules to try for each case
    #[arg(short = 'n', long, default_value_t = 12)]
    count: usize,
    /// The least length of each of a kernel's five timings
    #[arg(long, value_name = "MS", default_value_t = 1)]
    millis: u64,
    /// Take this core's share of the kernels, and time them when standard input ends
    #[arg(long, hide = true)]
    share: Option<usize>,
}

/// A schedule of one launch, and the ranks of the whole schedules that have it.
struct Trial {
    schedule: Schedule,
    ranks: Vec<usize>,
}

struct Kernel(Baked, QueueInfo);

impl Transform for Kernel {
    fn enqueue(&mut self, buffers: &Buffers, _: Direction) -> Result<()> {
        let plain = Request::new(self.1, buffers.input[0], buffers.output[0]);
        let (input, output, spectrum) = (buffers.input, buffers.output, buffers.input[0]);
        // SAFETY: the buffers were reserved for the job, and a spectrum is no larger than they are.
        unsafe { self.0.enqueue(&Request { input, output, spectrum, ..plain }) }?;
        Ok(())
    }
}

/// The launches of `count` schedules, which lie ever further apart down the ranking.
fn trials(mut ranked: Vec<Schedule>, count: usize) -> Vec<Trial> {
    let best = ranked[0].cycles();
    ranked.retain(|schedule| schedule.cycles() <= WIDEST_GAP * best);
    let spare = ranked.len().saturating_sub(count);
    let mut trials: Vec<Trial> = Vec::new();
    for rank in (0..count.min(ranked.len())).map(|i| i + spare * i.pow(3) / count.pow(3)) {
        for launch in &ranked[rank].launches {
            match trials.iter_mut().find(|trial| trial.schedule.launches[0] == *launch) {
                Some(trial) => trial.ranks.push(rank),
                None => {
                    let schedule =
                        Schedule { launches: vec![launch.clone()], ..ranked[rank].clone() };
                    trials.push(Trial { schedule, ranks: vec![rank] });
                }
            }
        }
    }
    trials
}

/// Some drivers compile only one program at a time in a process. So a process for each core
/// compiles its share, and once all are ready they take turns on the device.
fn share_out(out: &mut dyn Write) -> Result<()> {
    let start = |share: usize| {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(std::env::args_os().skip(1)).arg(format!("--share={share}"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()
    };
    let mut children = (0..crate::cores()).map(start).collect::<io::Result<Vec<_>>>()?;
    for output in children.iter_mut().flat_map(|child| &mut child.stdout) {
        output.read_exact(&mut [0]).context("a compiling process failed")?;
    }
    writeln!(out, "case,ranks,cycles,us,launch,profiles")?;
    for child in children {
        let output = child.wait_with_output()?;
        out.write_all(&output.stdout)?;
        ensure!(output.status.success(), "a timing process failed");
    }
    Ok(())
}

pub fn run(options: &Options, out: &mut dyn Write) -> Result<()> {
    let Some(share) = options.share else { return share_out(out) };
    let device = options.device.find()?;
    let entries = options.cases.entries(device.suite())?;
    let (envelope, fill) = (device.envelope()?, device.fill());
    if share == 0 {
        eprintln!("On {}", device.title());
    }
    let library = Clfft::ours(OpenCl::open(device)?)?;
    let opencl = &library.opencl;
    // SAFETY: all three are live for as long as `library`.
    let (context, device, queue) = unsafe {
        (
            Context::retain(opencl.context.get())?,
            Device::retain(opencl.device.id)?,
            QueueInfo::of(opencl.queue.get())?,
        )
    };
    let mut turns = (0..crate::cores()).cycle();
    let mut ready = Vec::new();
    for entry in entries {
        let job = Job::new(&entry.case, fill);
        opencl.helper("FILL", job.case.scalar, 1)?;
        let problem = library.draft(&job)?.problem()?;
        let all = trials(planner::candidates(&problem, &envelope, CHOICES)?, options.count);
        for trial in all.into_iter().filter(|_| turns.next() == Some(share)) {
            let baked = Baked::from_schedule(&context, &device, &problem, trial.schedule.clone());
            ready.push((job.clone(), trial, baked));
        }
    }
    writeln!(out)?;
    io::copy(&mut io::stdin(), &mut io::sink())?;

    let mut table = csv::Writer::from_writer(out);
    for (job, Trial { schedule, ranks }, baked) in ready {
        let (launch, text) = (&schedule.launches[0], schedule.to_string());
        let least = Duration::from_millis(options.millis);
        let time = || Run::new(&job, opencl, &mut Kernel(baked?, queue))?.time(least);
        table.write_record([
            job.case.to_string(),
            format!("{ranks:?}"),
            format!("{:.0}", launch.cycles),
            time().map_or_else(|why| format!("{why:#}"), |timing| format!("{:.2}", timing.time_us)),
            text.replace('\n', ";"),
            format!("{} {:?}", launch.resident, launch.profiles),
        ])?;
    }
    Ok(table.flush()?)
}

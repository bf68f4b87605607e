//! `tune --store`: measured planning ahead of time, for many cases at once.
//!
//! The cases' contests go through their stages in step. In each, all workers compile at once, and
//! then take turns on the device.

use std::io::Write;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use clFFT::problem::Direction;
use clFFT::runtime::measuring::{Contest, Effort, HostClock};
use clFFT::runtime::{self, Context, Device};
use serde::{Deserialize, Serialize};
use serde_json::{Value, to_value};

use crate::case::Case;
use crate::case::workload::Workload;
use crate::device::{DeviceChoice, ListedDevice};
use crate::engine::opencl::OpenCl;
use crate::pool::{Worker, WorkerPool, protocol, side_by_side};
use crate::progress::ProgressLog;
use crate::record::Failure;
use crate::report::markdown;

/// A worker holds the kernels and tables of all rivals in so many contests at once.
const CONTESTS_AT_ONCE: usize = 4;

/// One of the problems that a case's plan bakes.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Commission {
    case: Case,
    /// A cosine or sine transform's way back may be a problem of its own.
    is_backward: bool,
    passes: usize,
}

impl Commission {
    fn name(&self) -> String {
        format!("{}{}", self.case, if self.is_backward { " backward" } else { "" })
    }
}

#[derive(Serialize, Deserialize)]
enum StoreRequest {
    /// Gives `()`.
    Compile(Commission),
    /// Gives a `Stored` after the last stage, and else nothing.
    Time(Commission),
}

#[derive(Serialize, Deserialize)]
struct Stored {
    rivals: usize,
    speedup: f64,
    summary: String,
}

/// A commission, and how it has ended.
type CommissionState<'a> = (&'a Commission, Option<Result<Stored, Failure>>);

fn hold_contests<'a>(
    commissions: &'a [Commission],
    workers: &mut [Worker],
    log: &ProgressLog,
) -> Vec<CommissionState<'a>> {
    let mut all: Vec<CommissionState> =
        commissions.iter().map(|commission| (commission, None)).collect();
    while all.iter().any(|(_, end)| end.is_none()) {
        let mut shares = Vec::from_iter(workers.iter_mut().map(|worker| (worker, Vec::new())));
        let count = shares.len();
        for (index, state) in all.iter_mut().enumerate().filter(|(_, own)| own.1.is_none()) {
            shares[index % count].1.push(state);
        }
        side_by_side(&mut shares, |(worker, share)| {
            for (commission, end) in share.iter_mut() {
                *end =
                    worker.ask::<()>(&StoreRequest::Compile((*commission).clone())).err().map(Err);
            }
        });
        for (worker, share) in shares {
            for (commission, end) in share {
                if end.is_none() {
                    *end = worker.ask(&StoreRequest::Time((*commission).clone())).transpose();
                }
                match end {
                    Some(Ok(stored)) => {
                        log.step(&format!("{}: {}", commission.name(), stored.summary))
                    }
                    Some(Err(Failure { status, why })) => {
                        log.step(&format!("{} {status}: {why}", commission.name()))
                    }
                    None => {}
                }
            }
        }
    }
    all
}

pub fn run(
    cases: Vec<Case>,
    passes: usize,
    device: &ListedDevice,
    pool: &WorkerPool,
    out: &mut dyn Write,
) -> Result<()> {
    let mut commissions = Vec::new();
    for case in cases {
        let both_ways = Workload::new(&case, device.fill())
            .transform()
            .is_ok_and(|own| own.depends_on_direction());
        let ways = [false, true].into_iter().take(1 + usize::from(both_ways));
        for commission in
            ways.map(|is_backward| Commission { case: case.clone(), is_backward, passes })
        {
            // A case may be in several groups.
            if !commissions.contains(&commission) {
                commissions.push(commission);
            }
        }
    }
    let hire = |_| pool.worker("store-worker");
    let mut workers = (0..pool.size).map(hire).collect::<Result<Vec<Worker>, _>>()?;
    let (log, mut failures) = (ProgressLog::new(commissions.len()), 0);
    let mut rows = vec![["case", "rivals", "x the model's plan"].map(String::from).to_vec()];
    for commissions in commissions.chunks(CONTESTS_AT_ONCE * pool.size) {
        for (commission, end) in hold_contests(commissions, &mut workers, &log) {
            match end {
                Some(Ok(own)) => rows.push(vec![
                    commission.name(),
                    own.rivals.to_string(),
                    format!("{:.3}", own.speedup),
                ]),
                _ => failures += 1,
            }
        }
    }
    // Ending a process with a context takes a while.
    side_by_side(workers, drop);
    write!(out, "{}", markdown::table(&rows, 1))?;
    ensure!(failures == 0, "some plans were not stored; the lines above say why");
    Ok(())
}

struct Organiser {
    contests: Vec<(Commission, Contest)>,
    opencl: OpenCl,
}

impl Organiser {
    fn open(&self, commission: &Commission) -> Result<Contest> {
        let OpenCl { context, device, .. } = &self.opencl;
        let transform = Workload::new(&commission.case, device.fill()).transform()?;
        let direction =
            if commission.is_backward { Direction::Backward } else { Direction::Forward };
        let mut problem = transform.variant(transform.problem.placement, direction);
        problem.avoid_scratch = runtime::avoid_scratch();
        // SAFETY: both are live for as long as `opencl`.
        let (context, device) =
            unsafe { (Context::retain(context.get())?, Device::retain(device.id)?) };
        Ok(Contest::new(
            &context,
            &device,
            &problem,
            Effort { passes: commission.passes, limit: Duration::MAX },
        )?)
    }

    /// A contest that fails is not put back.
    fn answer(&mut self, request: StoreRequest) -> Result<Value> {
        let (StoreRequest::Compile(commission) | StoreRequest::Time(commission)) = &request;
        let held = self.contests.iter().position(|(known, _)| known == commission);
        let held = held.map(|index| self.contests.swap_remove(index).1);
        let contest = if let StoreRequest::Compile(_) = request {
            let mut contest = held.map_or_else(|| self.open(commission), Ok)?;
            contest.compile()?;
            contest
        } else {
            let mut contest = held.context("its worker died of another case")?;
            if let Some(outcome) = contest.time(&HostClock)? {
                contest.store(&outcome)?;
                let (rivals, speedup) = (outcome.rivals, outcome.ratio.recip());
                return Ok(to_value(Stored { rivals, speedup, summary: outcome.to_string() })?);
            }
            contest
        };
        self.contests.push((commission.clone(), contest));
        Ok(Value::Null)
    }
}

pub fn serve(device: &DeviceChoice) -> Result<()> {
    runtime::configure(None);
    let mut organiser = match device.find().and_then(OpenCl::open) {
        Ok(opencl) => Organiser { contests: Vec::new(), opencl },
        Err(error) => return protocol::decline(error),
    };
    protocol::serve("clfft-rs", |request| organiser.answer(request))
}

/// Fails unless there is a folder to store plans in.
pub fn ensure_folder(option: &str) -> Result<()> {
    let is_set = std::env::var_os("CLFFT_CACHE_PATH").is_some_and(|path| !path.is_empty());
    ensure!(is_set, "{option} needs CLFFT_CACHE_PATH, the folder that plans are stored in");
    Ok(())
}

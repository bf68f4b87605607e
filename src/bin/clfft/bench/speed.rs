//! Runs every record's task and checks its result.
//!
//! Compiling takes longer than timing, and drivers compile one program at a time in a process. So
//! the cases are dealt to a few crews, each with a worker for every library. All workers make their
//! plans at once; after that only one of them runs at any time.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::Result;

use super::Slot;
use super::contender::Contender;
use super::process::{Launcher, Worker, side_by_side};
use super::worker::{self, Measurement, Request, Task};
use crate::measure::Expected;
use crate::progress::Progress;
use crate::reference::error_bound;
use crate::report::{Failure, Record, Status, figure};

/// Peers promise less accuracy than we do, so a timed result is wrong only if it misses our bound
/// by this factor. For halves it is still far below what any mistake gives.
const TOLERANCE: f64 = 50.0;

/// Copies that differ in size by less than this share one timing.
const SAME_SIZE: f64 = 0.02;

/// The slots of one case, for each of several cases.
type Share<'a> = Vec<&'a mut [Slot]>;

struct Crew<'a> {
    workers: Vec<Worker>,
    cases: Share<'a>,
}

/// With no `least` duration for a timing, nothing is timed, and the error must be within bounds.
pub fn run(
    slots: &mut [Slot],
    launcher: &Launcher,
    crews: usize,
    least: Option<Duration>,
) -> Result<()> {
    let mut crews = deal(slots, launcher, crews)?;
    let expected = prepare(&mut crews, least.is_some());
    let progress = Progress::new(crews.iter().map(|crew| crew.cases.len()).sum());
    let mut referee = Referee { least, expected, copies: Vec::new() };
    for Crew { workers, cases } in &mut crews {
        for case in cases {
            for Slot { record, task } in case.iter_mut().filter(|slot| slot.is_open()) {
                let worker =
                    workers.iter_mut().find(|worker| worker.host == record.contender.host());
                let worker = worker.expect("the crew has a worker for every library");
                if let Err(failure) = referee.measure(worker, task, record) {
                    record.fail(failure);
                }
                record.library.clone_from(&worker.title);
            }
            progress.step(&summary(case));
        }
        workers.iter_mut().for_each(Worker::release_buffers);
    }
    // Ending a process with a context takes a while, and would disturb a timing.
    side_by_side(crews.into_iter().flat_map(|crew| crew.workers), drop);
    Ok(())
}

fn deal<'a>(slots: &'a mut [Slot], launcher: &Launcher, count: usize) -> Result<Vec<Crew<'a>>> {
    let mut crews: Vec<Crew> =
        (0..count).map(|_| Crew { workers: Vec::new(), cases: Vec::new() }).collect();
    for (index, case) in slots.chunk_by_mut(|a, b| a.record.is_same_case(&b.record)).enumerate() {
        let crew = &mut crews[index % count];
        for host in case.iter().filter(|slot| slot.is_open()).map(|slot| slot.task.contender.host())
        {
            if crew.workers.iter().all(|worker| worker.host != host) {
                crew.workers.push(launcher.worker(host, Vec::new())?);
            }
        }
        crew.cases.push(case);
    }
    Ok(crews)
}

/// Has all plans made, and meanwhile works out what their results should be.
fn prepare(crews: &mut [Crew], timed: bool) -> Vec<(Task, Expected)> {
    let mut to_check: Vec<Task> = Vec::new();
    let mut shares: Vec<(&mut Worker, Vec<&mut Slot>)> = Vec::new();
    for Crew { workers, cases } in crews {
        let mut open: Vec<&mut Slot> = cases.iter_mut().flat_map(|case| case.iter_mut()).collect();
        open.retain(|slot| slot.is_open());
        let own_results = [Contender::Ours, Contender::Twin];
        to_check.extend(
            open.iter()
                .map(|slot| slot.task.clone())
                .filter(|t| own_results.contains(&t.contender)),
        );
        for worker in workers {
            let own =
                open.extract_if(.., |slot| slot.task.contender.host() == worker.host).collect();
            shares.push((worker, own));
        }
    }
    let total = shares.iter().map(|(_, slots)| slots.len()).sum();
    eprintln!("Making plans: {total} in all, {} at a time", shares.len());
    let made = AtomicUsize::new(0);
    let make_plans = |(worker, slots): (&mut Worker, Vec<&mut Slot>)| {
        for Slot { record, task } in slots {
            let ahead = task.contender.plans_ahead();
            let outcome =
                if ahead { worker.ask(&Request::Prepare(task.clone())) } else { worker.start() };
            outcome.unwrap_or_else(|failure| record.fail(failure));
            record.library.clone_from(&worker.title);
            Progress::tick(made.fetch_add(1, Ordering::Relaxed) + 1, total);
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(|| side_by_side(shares, make_plans));
        let expect = |task: Task| {
            let job = task.job();
            (task, Expected::new(&job, &worker::samples(&job, timed)))
        };
        to_check.into_iter().map(expect).collect()
    })
}

struct Referee {
    least: Option<Duration>,
    expected: Vec<(Task, Expected)>,
    /// Placement, bytes and microseconds of each copy timed so far.
    copies: Vec<(bool, f64, f64)>,
}

impl Referee {
    fn measure(
        &mut self,
        worker: &mut Worker,
        task: &Task,
        record: &mut Record,
    ) -> Result<(), Failure> {
        let job = task.job();
        let (is_copy, bytes) = (task.contender == Contender::Copy, job.moved_bytes() as f64);
        let alike = |&&(in_place, timed_bytes, _): &&(bool, f64, f64)| {
            is_copy && in_place == job.in_place && (bytes / timed_bytes - 1.0).abs() < SAME_SIZE
        };
        if let Some((_, timed_bytes, time_us)) = self.copies.iter().find(alike) {
            record.time_us = Some(time_us * bytes / timed_bytes);
            return Ok(());
        }

        let Measurement { timing, readings, scratch_bytes } =
            worker.ask(&Request::Measure(task.clone(), self.least))?;
        record.time_us = timing.map(|timing| timing.time_us);
        if is_copy {
            self.copies.extend(record.time_us.map(|time_us| (job.in_place, bytes, time_us)));
            return Ok(());
        }
        let same_job =
            |(known, _): &&(Task, Expected)| known.case == task.case && known.batch == task.batch;
        let (_, expected) =
            self.expected.iter().find(same_job).expect("our library runs every job");
        let error = expected.error(&readings);
        record.host_us = timing.map(|timing| timing.host_us);
        (record.error, record.scratch_bytes) = (Some(error), scratch_bytes);
        let allowed = error_bound(&job) * if self.least.is_some() { TOLERANCE } else { 1.0 };
        if error > allowed {
            return Err(Failure::new(Status::Wrong, format!("the error is above {allowed:.1e}")));
        }
        Ok(())
    }
}

fn summary(case: &[Slot]) -> String {
    let result = |Slot { record, .. }: &Slot| match (record.status, record.time_us) {
        (Status::Ok, Some(time_us)) => {
            format!("  {} {} us", record.contender.label(), figure(time_us))
        }
        (Status::Missing | Status::Unsupported, _) => String::new(),
        (status, _) => format!("  {} {status}", record.contender.label()),
    };
    format!("{}{}", case[0].record.case, String::from_iter(case.iter().map(result)))
}

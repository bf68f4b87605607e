//! Runs every record's errand and checks its result.
//!
//! Compiling takes longer than timing, and drivers compile one program at a time in a process. So
//! the cases are dealt to a few crews, each with a worker for every library. All workers make their
//! plans at once; after that only one of them runs at any time.

use std::collections::BTreeMap;
use std::collections::btree_map;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;

use super::pairing::{Errand, Pairing};
use super::roster::Roster;
use super::server::{BenchRequest, Goal, Measurement};
use crate::contender::Contender;
use crate::measure::Expected;
use crate::pool::{Worker, side_by_side};
use crate::progress::ProgressLog;
use crate::record::{Failure, Record, Status};
use crate::reference::error_bound;
use crate::report::markdown::rounded;

/// Peers promise less accuracy than we do, so a timed result is wrong only if it misses our bound
/// by this factor. For halves it is still far below what any mistake gives.
const TOLERANCE: f64 = 50.0;

/// Copies that differ in size by less than this share one timing.
const SAME_SIZE: f64 = 0.02;

struct Crew<'a> {
    /// One for each library.
    workers: BTreeMap<Contender, Worker>,
    /// The pairings of each of its cases.
    cases: Vec<&'a mut [Pairing]>,
}

pub fn run(pairings: &mut [Pairing], roster: &Roster, crews: usize, goal: Goal) -> Result<()> {
    let mut crews = deal(pairings, roster, crews)?;
    let expected = prepare(&mut crews, goal);
    let progress = ProgressLog::new(crews.iter().map(|crew| crew.cases.len()).sum());
    let mut referee = Referee { goal, expected, copies: Vec::new() };
    for Crew { workers, cases } in &mut crews {
        for case in cases {
            for Pairing { record, errand } in case.iter_mut().filter(|pairing| pairing.is_open()) {
                let worker = workers.get_mut(&record.contender.library());
                let worker = worker.expect("the crew has a worker for every library");
                if let Err(failure) = referee.measure(worker, errand, record) {
                    record.fail(failure);
                }
                record.library.clone_from(&worker.title);
            }
            put_among_separate_calls(case);
            progress.step(&summary(case));
        }
        for worker in workers.values_mut().filter(|worker| worker.is_running()) {
            // A worker that dies of this has released its buffers too.
            let _ = worker.ask::<()>(&BenchRequest::Release);
        }
    }
    // Ending a process with a context takes a while, and would disturb a timing.
    side_by_side(crews.into_iter().flat_map(|crew| crew.workers.into_values()), drop);
    Ok(())
}

fn deal<'a>(pairings: &'a mut [Pairing], roster: &Roster, count: usize) -> Result<Vec<Crew<'a>>> {
    let mut crews: Vec<Crew> =
        (0..count).map(|_| Crew { workers: BTreeMap::new(), cases: Vec::new() }).collect();
    for (index, case) in pairings.chunk_by_mut(|a, b| a.record.is_same_case(&b.record)).enumerate()
    {
        let crew = &mut crews[index % count];
        for pairing in case.iter().filter(|pairing| pairing.is_open()) {
            let library = pairing.errand.contender.library();
            if let btree_map::Entry::Vacant(vacancy) = crew.workers.entry(library) {
                vacancy.insert(roster.worker(library)?);
            }
        }
        crew.cases.push(case);
    }
    Ok(crews)
}

/// Has all plans made, and meanwhile works out what their results should be.
fn prepare(crews: &mut [Crew], goal: Goal) -> Vec<Expectation> {
    let mut to_check: Vec<Errand> = Vec::new();
    let mut shares: Vec<(&mut Worker, Vec<&mut Pairing>)> = Vec::new();
    for Crew { workers, cases } in crews {
        let mut open: Vec<&mut Pairing> =
            cases.iter_mut().flat_map(|case| case.iter_mut()).collect();
        open.retain(|pairing| pairing.is_open());
        let own_results = [Contender::Ours, Contender::Twin];
        to_check.extend(
            open.iter()
                .map(|pairing| pairing.errand.clone())
                .filter(|t| own_results.contains(&t.contender)),
        );
        for (&library, worker) in workers {
            let own = open
                .extract_if(.., |pairing| pairing.errand.contender.library() == library)
                .collect();
            shares.push((worker, own));
        }
    }
    let total = shares.iter().map(|(_, pairings)| pairings.len()).sum();
    eprintln!("Making plans: {total} in all, {} at a time", shares.len());
    let made = AtomicUsize::new(0);
    let make_plans = |(worker, pairings): (&mut Worker, Vec<&mut Pairing>)| {
        for Pairing { record, errand } in pairings {
            let ahead = errand.contender.plans_ahead();
            let outcome = if ahead {
                worker.ask(&BenchRequest::Prepare(errand.clone()))
            } else {
                worker.start()
            };
            outcome.unwrap_or_else(|failure| record.fail(failure));
            record.library.clone_from(&worker.title);
            ProgressLog::tick(made.fetch_add(1, Ordering::Relaxed) + 1, total);
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(|| side_by_side(shares, make_plans));
        let expect = |errand: Errand| {
            let workload = errand.workload();
            Expectation { expected: Expected::new(&workload, &goal.samples(&workload)), errand }
        };
        to_check.into_iter().map(expect).collect()
    })
}

struct Expectation {
    errand: Errand,
    expected: Expected,
}

struct TimedCopy {
    in_place: bool,
    bytes: f64,
    time_us: f64,
}

struct Referee {
    goal: Goal,
    expected: Vec<Expectation>,
    copies: Vec<TimedCopy>,
}

impl Referee {
    fn measure(
        &mut self,
        worker: &mut Worker,
        errand: &Errand,
        record: &mut Record,
    ) -> Result<(), Failure> {
        let workload = errand.workload();
        let (is_copy, bytes) = (errand.contender == Contender::Copy, workload.moved_bytes() as f64);
        let alike = |copy: &&TimedCopy| {
            is_copy
                && copy.in_place == workload.in_place
                && (bytes / copy.bytes - 1.0).abs() < SAME_SIZE
        };
        if let Some(copy) = self.copies.iter().find(alike) {
            record.time_us = Some(copy.time_us * bytes / copy.bytes);
            return Ok(());
        }

        let Measurement { timing, readings, scratch_bytes } =
            worker.ask(&BenchRequest::Measure(errand.clone(), self.goal))?;
        record.time_us = timing.map(|timing| timing.time_us);
        if is_copy {
            self.copies.extend(record.time_us.map(|time_us| TimedCopy {
                in_place: workload.in_place,
                bytes,
                time_us,
            }));
            return Ok(());
        }
        let same = |known: &&Expectation| {
            known.errand.case == errand.case && known.errand.batch == errand.batch
        };
        let known = self.expected.iter().find(same).expect("our library runs every workload");
        let error = known.expected.error(&readings);
        record.host_us = timing.map(|timing| timing.host_us);
        (record.error, record.scratch_bytes) = (Some(error), scratch_bytes);
        let allowed =
            error_bound(&workload) * if self.goal == Goal::Accuracy { 1.0 } else { TOLERANCE };
        if error > allowed {
            return Err(Failure::new(Status::Wrong, format!("the error is above {allowed:.1e}")));
        }
        Ok(())
    }
}

/// On a job, a peer has made only the plain transform. Its time becomes that of the separate calls,
/// with each of our transforms among them replaced by the peer's.
fn put_among_separate_calls(case: &mut [Pairing]) {
    let Some(transforms) = case[0].record.case.kind.separate_transforms() else { return };
    let time_of = |contender| {
        let mut records = case.iter().map(|pairing| &pairing.record);
        records.find(|record| record.contender == contender && record.status == Status::Ok)?.time_us
    };
    let ours = time_of(Contender::Unfused).zip(time_of(Contender::Twin));
    for Pairing { record, .. } in case.iter_mut().filter(|own| own.record.contender.is_peer()) {
        let replaced = |((separate, plain), own)| separate + f64::from(transforms) * (own - plain);
        record.time_us = ours.zip(record.time_us).map(replaced);
    }
}

fn summary(case: &[Pairing]) -> String {
    let result = |Pairing { record, .. }: &Pairing| match (record.status, record.time_us) {
        (Status::Ok, Some(time_us)) => {
            format!("  {} {} us", record.contender.label(), rounded(time_us))
        }
        (Status::Unsupported, _) if record.contender == Contender::Ours => "  skipped".into(),
        (Status::Missing | Status::Unsupported, _) => String::new(),
        (status, _) => format!("  {} {status}", record.contender.label()),
    };
    format!("{}{}", case[0].record.case, String::from_iter(case.iter().map(result)))
}

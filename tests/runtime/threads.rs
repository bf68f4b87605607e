//! Many threads, queues and devices at once, with every result checked.

use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Barrier, Condvar, Mutex};
use std::time::{Duration, Instant};

use clFFT::capi::*;
use opencl3::context::Context;

use crate::job::{Call, Job, Plan, SMALL_DEVICE, status};
use crate::rig::{self, Rig};
use crate::spy;

const THREADS: usize = 16;
const LEAST_ROUNDS: usize = 500;

struct Stage<'a> {
    context: &'a Context,
    jobs: &'a [Job],
    /// A plan's handle for each job.
    shared: Vec<AtomicUsize>,
}

/// Another thread may destroy the plan at any moment, but only after it has put up a new one.
fn on_shared<T>(shared: &AtomicUsize, call: impl Fn(&Plan) -> Result<T, clfftStatus>) -> T {
    loop {
        let plan = ManuallyDrop::new(Plan(shared.load(SeqCst)));
        match call(&plan) {
            Err(CLFFT_INVALID_PLAN) if shared.load(SeqCst) != plan.0 => {}
            outcome => return outcome.unwrap(),
        }
    }
}

impl Stage<'_> {
    fn act(&self, thread: usize, deadline: Instant) -> usize {
        let mut numbers = fastrand::Rng::with_seed(thread as u64);
        let mut random = |bound: usize| numbers.usize(..bound);
        let mut queue = rig::queue(self.context, thread, thread % 4 < 2);
        let mut rounds = 0;
        while rounds < LEAST_ROUNDS || Instant::now() < deadline {
            let which = random(self.jobs.len());
            let (job, shared) = (&self.jobs[which], &self.shared[which]);
            let gain = (1 + thread + THREADS * random(64)) as f32;
            match random(10) {
                0 => queue = rig::queue(self.context, random(2), random(2) == 0),
                1 => drop(Plan(
                    shared.swap(ManuallyDrop::new(job.plan(self.context, true)).0, SeqCst),
                )),
                // The same value, so that others' results stay known. It still unbakes the plan.
                2 => on_shared(shared, |plan| status(clfftSetPlanBatchSize(plan.0, job.batch))),
                3 => {
                    let (plan, data) = (job.plan(self.context, true), job.data(self.context, 1.0));
                    plan.bake(&queue).unwrap();
                    status(clfftSetPlanScale(plan.0, CLFFT_FORWARD, gain)).unwrap();
                    let done = plan.start(&Call::new(&queue, &data)).unwrap();
                    drop(plan);
                    job.check(&queue, &data, &[done.get()], gain);
                }
                4 => on_shared(shared, |plan| plan.bake(&queue)),
                5 => {
                    rig::setup();
                    rig::teardown();
                }
                _ => {
                    let runs = [gain, -gain, 0.5 * gain].map(|gain| {
                        let data = job.data(self.context, gain);
                        let done = on_shared(shared, |plan| plan.start(&Call::new(&queue, &data)));
                        (data, done, gain)
                    });
                    runs.iter().for_each(|(data, done, gain)| {
                        job.check(&queue, data, &[done.get()], *gain)
                    });
                }
            }
            rounds += 1;
        }
        rounds
    }
}

/// `CLFFT_TEST_SECONDS=600` makes this the long form.
#[test]
fn sixteen_threads_share_plans_queues_and_devices() {
    let rig = Rig::new();
    if rig.is_pocl {
        rig.set("CLFFT_LIMITS", SMALL_DEVICE);
    }
    let seconds = std::env::var("CLFFT_TEST_SECONDS").map_or(0, |text| text.parse().unwrap());
    let deadline = Instant::now() + Duration::from_secs(seconds);
    let mut jobs = vec![Job::short(), Job::long()];
    if seconds > 0 {
        // The last takes a GPU several passes too, with enough data to be worth fusing them.
        let batch = if rig.is_pocl { 2 } else { 64 };
        jobs.extend([Job::new(60, 33), Job::new(67, 5), Job::new(1 << 16, batch)]);
    }
    rig::setup();
    let handle = |job: &Job| ManuallyDrop::new(job.plan(&rig.context, true)).0.into();
    let shared = jobs.iter().map(handle).collect();
    let stage = &Stage { context: &rig.context, jobs: &jobs, shared };
    let rounds: usize = std::thread::scope(|scope| {
        let threads = (0..THREADS).map(|thread| scope.spawn(move || stage.act(thread, deadline)));
        threads.collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    println!("{rounds} rounds");
}

#[test]
fn a_teardown_amid_other_threads_calls_only_takes_their_plans_away() {
    let rig = Rig::new();
    let (job, context) = (Job::short(), &rig.context);
    let work = || {
        let queue = rig::queue(context, 0, true);
        let results = (0..).filter(|_| {
            let data = job.data(context, 1.0);
            let plan = job.try_plan(context, true);
            match plan.and_then(|plan| plan.enqueue(&Call::new(&queue, &data))) {
                Ok(()) => job.check(&queue, &data, &[], 1.0),
                Err(CLFFT_INVALID_PLAN) => return false,
                Err(other) => panic!("status {other}"),
            }
            rig::teardown();
            true
        });
        results.take(10).count()
    };
    std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(work)));
}

#[test]
fn simultaneous_bakes_of_one_size_compile_once() {
    let rig = Rig::new();
    let (job, context, together) = (Job::short(), &rig.context, Barrier::new(THREADS));
    let run = || {
        let (plan, queue) = (job.plan(context, true), rig::queue(context, 0, true));
        together.wait();
        job.run(&plan, context, &queue, 1.0);
    };
    let all = || std::thread::scope(|scope| (0..THREADS).for_each(|_| _ = scope.spawn(run)));
    let builds_by_all = spy::count("clBuildProgram", all);
    rig::teardown();
    let one = || job.plan(context, true).bake(&rig.queue(true)).unwrap();
    assert_eq!(builds_by_all, spy::count("clBuildProgram", one));
}

#[test]
fn a_bake_in_the_compiler_holds_up_no_other_plan() {
    #[derive(PartialEq)]
    enum Compiler {
        Idle,
        Stalled,
        Released,
    }
    static COMPILER: (Mutex<Compiler>, Condvar) = (Mutex::new(Compiler::Idle), Condvar::new());
    /// Whether `next` came in time. The limit only turns a hang into a failure.
    fn advance(from: Compiler, to: Compiler, next: Compiler) -> bool {
        let mut state = COMPILER.0.lock().unwrap();
        if *state == from {
            *state = to;
            COMPILER.1.notify_all();
        }
        let limit = Duration::from_secs(120);
        !COMPILER.1.wait_timeout_while(state, limit, |state| *state != next).unwrap().1.timed_out()
    }
    let rig = Rig::new();
    let (context, queue, job) = (&rig.context, rig.queue(true), Job::short());
    let plan = job.plan(context, true);
    job.run(&plan, context, &queue, 1.0);
    spy::state().before_build =
        Some(|| _ = advance(Compiler::Idle, Compiler::Stalled, Compiler::Released));
    std::thread::scope(|scope| {
        let slow =
            scope.spawn(|| Job::new(3, 1).plan(context, true).bake(&rig::queue(context, 0, true)));
        assert!(advance(Compiler::Idle, Compiler::Idle, Compiler::Stalled));
        job.run(&plan, context, &queue, 2.0);
        job.run(&job.plan(context, true), context, &queue, 3.0);
        assert!(!slow.is_finished());
        advance(Compiler::Stalled, Compiler::Released, Compiler::Released);
        slow.join().unwrap().unwrap();
    });
}

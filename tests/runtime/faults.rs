//! Each OpenCL call fails in turn. The caller gets that error or a right result, may repeat the
//! call, and loses no reference.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::ptr::null_mut;

use clFFT::capi::*;
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::memory::ClMem;

use crate::guest::{Guest, library};
use crate::job::{Call, Job, Plan, SMALL_DEVICE, status};
use crate::limits::NVIDIA;
use crate::rig::{Rig, setup, teardown};
use crate::spy::{self, Calls, Fault, INJECTED};

/// Repeats a failed call once, with the faults gone, as ArrayFire does.
fn with_retry<T>(mut call: impl FnMut() -> Result<T, clfftStatus>) -> T {
    call().unwrap_or_else(|status| {
        let faults = std::mem::take(&mut spy::state().faults);
        assert_eq!(status, INJECTED, "under {faults:?}");
        call().unwrap_or_else(|status| panic!("the call after {faults:?} gave {status}"))
    })
}

/// Runs `work` between a setup and a teardown, and returns the calls made.
fn under(faults: &[Fault], work: impl FnOnce()) -> Calls {
    spy::calls_of(|| {
        spy::state().faults = faults.into();
        setup();
        work();
        teardown();
        spy::state().faults.clear();
    })
}

/// Fails each call of `run` that `chosen` accepts.
fn sweep(rig: &Rig, lasting: bool, chosen: impl Fn(&str) -> bool, run: impl Fn(&[Fault]) -> Calls) {
    // The first run fills the disk cache, and so makes other calls than the rest.
    run(&[]);
    let calls: Vec<_> = run(&[]).into_iter().filter(|(call, _)| chosen(call)).collect();
    assert!(!calls.is_empty());
    for (call, count) in calls {
        for fault in (1..=count).map(|nth| Fault { call, nth, lasting }) {
            run(&[fault]);
            assert_eq!(rig.references(), 0, "references are left after {fault:?}");
        }
    }
}

fn any_of(parts: &[&str]) -> impl Fn(&str) -> bool {
    |call| parts.iter().any(|part| call.contains(part))
}

const OF_AN_ENQUEUE: &[&str] = &["Enqueue", "KernelArg", "Event", "MemObject", "Buffer"];

/// The whole life of a plan, with two transforms.
#[derive(Clone, Copy)]
struct Life<'a> {
    rig: &'a Rig,
    job: &'a Job,
    in_order: bool,
    in_place: bool,
    with_tmp: bool,
}

impl Life<'_> {
    fn run(self, faults: &[Fault]) -> Calls {
        let Self { rig: Rig { context, .. }, job, .. } = self;
        let (queue, tmp) = (self.rig.queue(self.in_order), job.data(context, 0.0));
        let buffers = [1.0, 2.0].map(|gain| (job.data(context, gain), job.data(context, 0.0)));
        let transforms = buffers.each_ref().map(|(input, output)| Call {
            output: if self.in_place { input } else { output },
            tmp: self.with_tmp.then_some(&tmp),
            ..Call::new(&queue, input)
        });
        let mut events = Vec::new();
        let calls = under(faults, || {
            let plan = with_retry(|| job.try_plan(context, self.in_place));
            with_retry(|| plan.bake(&queue));
            events.extend(transforms.iter().map(|call| with_retry(|| plan.start(call))));
        });
        for ((call, event), gain) in transforms.iter().zip(events).zip([1.0, 2.0]) {
            job.check(&queue, call.output, &[event.get()], gain);
        }
        queue.finish().unwrap();
        calls
    }

    fn sweep(self, lasting: bool, chosen: impl Fn(&str) -> bool) {
        sweep(self.rig, lasting, chosen, |faults| self.run(faults));
    }
}

fn in_place(life: Life) {
    life.sweep(false, |_| true);
    Life { in_order: false, ..life }.sweep(false, any_of(OF_AN_ENQUEUE));
    Life { with_tmp: true, ..life }.sweep(false, any_of(&["clGetMemObjectInfo"]));
    // Its last kernel comes after one that has overwritten the input.
    let longer = Life { job: &Job::new(16384, 1), in_order: false, ..life };
    assert!(longer.run(&[])["clEnqueueNDRangeKernel"] >= 6);
    longer.sweep(false, any_of(OF_AN_ENQUEUE));
}

fn lasting(life: Life) {
    let life = Life { in_order: false, ..life };
    Life { in_place: false, ..life }.sweep(true, any_of(OF_AN_ENQUEUE));
    // These two calls are made only after another has failed.
    let from = |call, nth| Fault { call, nth, lasting: true };
    life.run(&[from("clEnqueueNDRangeKernel", 2), from("clEnqueueBarrierWithWaitList", 1)]);
    life.run(&[from("clBuildProgram", 1), from("clGetProgramBuildInfo", 1)]);
}

fn compiling_and_storing(life: Life, cache: &Path) {
    let chosen = any_of(&["Program", "CommandQueue", "Finish", "NDRange", "CreateKernel"]);
    let life = Life { job: &Job::short(), ..life };
    sweep(life.rig, false, chosen, |faults| {
        std::fs::remove_dir_all(cache).unwrap();
        std::fs::create_dir(cache).unwrap();
        life.run(faults)
    });
}

/// The entry points that `Life` leaves out.
fn extensions(rig: &Rig, faults: &[Fault]) -> Calls {
    let (job, context) = (Job::short(), &rig.context);
    let queue = CommandQueue::create_default(context, CL_QUEUE_PROFILING_ENABLE).unwrap();
    let (data, user_data) = (job.data(context, 1.0), job.data(context, 0.0));
    let source = c"float2 twice(global float2 *in, uint i, global void *_) { return 2 * in[i]; }";
    let (mut plan, mut events) = (Plan(0), None);
    let call = |call: &mut dyn FnMut() -> clfftStatus| with_retry(|| status(call()));
    // SAFETY: each pointer is null or leads to one entry, and the objects are live.
    let calls = under(faults, || unsafe {
        let original = with_retry(|| job.try_plan(context, true));
        call(&mut || clfftCopyPlan(&mut plan.0, context.get(), original.0));
        call(&mut || clfftLocalMemSize(plan.0, &mut 0));
        call(&mut || clfftExtGetFastLength(queue.get(), 100, &mut 0));
        let (name, source) = (c"twice".as_ptr(), source.as_ptr());
        call(&mut || {
            clfftSetPlanCallback(plan.0, name, source, 0, PRECALLBACK, &mut user_data.get(), 1)
        });
        call(&mut || clfftBakePlan(plan.0, 0, null_mut(), None, null_mut()));
        let [first, last] =
            events.insert(with_retry(|| plan.start_at(&Call::new(&queue, &data), 0)));
        while last.wait().is_err_and(|error| error.0 == INJECTED) {}
        call(&mut || clfftExtGetElapsedTime(first.get(), last.get(), &mut 0));
    });
    job.check(&queue, &data, &[], 2.0);
    calls
}

/// So long a prime has its filter uploaded in pieces, and transformed on the device.
fn large_tables(rig: &Rig) {
    rig.set("CLFFT_LIMITS", "mapping=cpu,vector=16");
    let (job, queue) = (Job::new((1 << 21) + 17, 1), rig.queue(true));
    setup();
    let plan = job.plan(&rig.context, true);
    for (call, nth) in [("clEnqueueWriteBuffer", 2), ("clWaitForEvents", 1)] {
        spy::state().faults = vec![Fault { call, nth, lasting: false }];
        spy::calls_of(|| assert_eq!(plan.bake(&queue), Err(INJECTED)));
    }
    spy::state().faults.clear();
    job.run(&plan, &rig.context, &queue, 1.0);
    teardown();
}

fn probing(life: Life) {
    spy::state().lie = Some(NVIDIA);
    life.rig.set("CLFFT_LIMITS", "");
    let fault = Fault { call: "clEnqueueReadBuffer", nth: 1, lasting: false };
    Life { job: &Job::new(4096, 64), ..life }.run(&[fault]);
}

fn calls_in_the_library() -> BTreeSet<String> {
    let symbols = Command::new("nm").args(["-D", "-u", "-j"]).arg(library()).output().unwrap();
    let symbols = String::from_utf8(symbols.stdout).unwrap();
    let is_opencl =
        |name: &&str| name.starts_with("cl") && name[2..].starts_with(char::is_uppercase);
    symbols.split(['\n', '@']).filter(is_opencl).map(str::to_owned).collect()
}

#[test]
fn every_call_that_the_library_makes_may_fail() {
    let (rig, job, cache) = (Rig::new(), Job::long(), tempfile::tempdir().unwrap());
    rig.set("CLFFT_LIMITS", SMALL_DEVICE);
    // With a disk cache, hundreds of bakes take little time.
    rig.set("CLFFT_CACHE_PATH", cache.path());
    let life = Life { rig: &rig, job: &job, in_order: true, in_place: true, with_tmp: false };
    in_place(life);
    lasting(life);
    sweep(&rig, false, |_| true, |faults| extensions(&rig, faults));
    compiling_and_storing(life, cache.path());
    rig.set("CLFFT_CACHE_PATH", "");
    large_tables(&rig);
    probing(life);

    let struck = std::mem::take(&mut spy::state().struck);
    println!("{} calls failed", struck.values().sum::<u32>());
    // Only host arrays need these, and `tests/host/failures.rs` makes them fail.
    let of_host = ["clEnqueueMapBuffer", "clEnqueueUnmapMemObject", "clFlush"];
    assert_eq!(
        calls_in_the_library(),
        struck.into_keys().chain(of_host).map(str::to_owned).collect()
    );
}

#[test]
fn a_real_lack_of_memory_is_an_error_and_the_call_can_be_repeated() {
    let _turn = Rig::new();
    assert_eq!(Guest::new().run("scarce-memory", &[("CLFFT_LIMITS", "vector=16")]), "");
}

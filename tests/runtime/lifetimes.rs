//! Nothing grows, and the library can be left in any way.

use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_PARTITION_EQUALLY, Device};
use opencl3::program::Program;

use crate::guest::Guest;
use crate::job::{Call, Job, SMALL_DEVICE};
use crate::rig::{self, Rig, eventually, setup, teardown};
use crate::{heap, spy};

/// The test harness allocates meanwhile. This is less than one byte for each cycle.
const HARNESS_BYTES: isize = 8192;

#[test]
fn ten_thousand_plans_leave_nothing_behind() {
    let rig = Rig::new();
    rig.set("CLFFT_LIMITS", SMALL_DEVICE);
    let context_references = rig.context.reference_count().unwrap();
    let (job, queues) = (Job::long(), [rig.queue(true), rig.queue(false)]);
    let data = job.data(&rig.context, 0.0);
    let cycle = |index: usize| {
        let (plan, queue) = (job.plan(&rig.context, true), &queues[index % 2]);
        plan.enqueue(&Call::new(queue, &data)).unwrap();
        drop(plan);
        queue.finish().unwrap();
    };
    (0..10).for_each(cycle);
    let (heap, references) = (heap::live_bytes(), rig.references());
    assert_eq!(spy::count("clBuildProgram", || (0..10_000).for_each(cycle)), 0);
    assert_eq!(rig.references(), references);
    let growth = heap::live_bytes() - heap;
    assert!(growth < HARNESS_BYTES, "the heap grew by {growth} bytes");
    job.run(&job.plan(&rig.context, true), &rig.context, &queues[0], 1.0);
    drop((data, queues));
    teardown();
    let is_settled = || rig.context.reference_count().unwrap() == context_references;
    assert!(eventually(is_settled), "the context has more references than at the start");
}

/// Bakes a plan in a new context, and destroys it.
fn context_of_one_job(device: Device) -> Context {
    let context = Context::from_device(&device).unwrap();
    Job::short().plan(&context, true).bake(&rig::queue(&context, 0, true)).unwrap();
    context
}

/// Which of the contexts anything but the test holds on to.
fn held(contexts: &[Context]) -> Vec<usize> {
    (0..contexts.len()).filter(|&i| contexts[i].reference_count().unwrap() > 1).collect()
}

#[test]
fn only_the_two_latest_idle_contexts_of_a_device_are_held() {
    let rig = Rig::new();
    let devices: Vec<_> = rig.context.devices().iter().map(|&id| Device::new(id)).collect();
    let (job, queue) = (Job::short(), rig.queue(true));
    let live = job.plan(&rig.context, true);
    live.bake(&queue).unwrap();
    let others: Vec<_> = devices[1..].iter().map(|&other| context_of_one_job(other)).collect();
    let contexts = [(); 6].map(|()| context_of_one_job(devices[0]));
    assert_eq!(held(&contexts), [4, 5]);
    assert_eq!(held(&others).len(), others.len());

    let bake_in = |context: &Context| {
        let bake = || job.plan(context, true).bake(&rig::queue(context, 0, true)).unwrap();
        spy::count("clBuildProgram", bake)
    };
    assert_eq!([&rig.context, &contexts[4], &contexts[0]].map(bake_in), [0, 0, 1]);
    assert_eq!(held(&contexts), [0, 4]);
}

#[test]
fn sub_devices_count_as_their_parent() {
    let rig = Rig::new();
    let device = Device::new(rig.context.default_device());
    let one_unit_each = [CL_DEVICE_PARTITION_EQUALLY, 1, 0];
    let parts = [(); 4].map(|()| device.create_sub_devices(&one_unit_each).unwrap());
    let contexts = parts.each_ref().map(|parts| context_of_one_job(parts[0].id().into()));
    assert_eq!(held(&contexts), [2, 3]);
    // The spy has not seen the sub-devices being made.
    spy::state().references += parts.iter().flatten().count() as i64;
}

#[test]
fn every_teardown_lets_go_of_what_no_plan_uses() {
    let rig = Rig::new();
    let (job, queue) = (Job::short(), rig.queue(true));
    (0..3).for_each(|_| setup());
    let live = job.plan(&rig.context, true);
    live.bake(&queue).unwrap();
    let in_use = rig.references();
    Job::new(3, 1).plan(&rig.context, true).bake(&queue).unwrap();
    let contexts = [context_of_one_job(rig.context.default_device().into())];
    assert_eq!(held(&contexts), [0]);

    teardown();
    assert_eq!(held(&contexts), []);
    drop(contexts);
    assert_eq!(rig.references(), in_use);
    let both = || {
        job.run(&live, &rig.context, &queue, 1.0);
        job.run(&job.plan(&rig.context, true), &rig.context, &queue, 1.0);
    };
    assert_eq!(spy::count("clBuildProgram", both), 0);
    teardown();
    drop((live, queue));
    assert_eq!(rig.references(), 0);
}

#[test]
fn the_caches_stop_growing_over_thousands_of_sizes() {
    let rig = Rig::new();
    let queue = rig.queue(true);
    // The plans are never run, so the driver is spared their sources.
    let empty = "kernel void clfft_pass(void) {}";
    let empty = Program::create_and_build_from_source(&rig.context, empty, "").unwrap();
    spy::state().stand_in_program = Some(empty.get() as usize);
    let bake = |length: usize| Job::new(length, 1).plan(&rig.context, true).bake(&queue).unwrap();
    let before = rig.references();
    let calls = spy::calls_of(|| (2..2050).for_each(bake));
    assert_eq!(calls["clCreateProgramWithSource"] - calls["clReleaseProgram"], 128);
    assert!(calls["clCreateBuffer"] > 1024);
    assert!(calls["clCreateBuffer"] - calls["clReleaseMemObject"] <= 512);
    // Each program and table may hold a reference to the context and to the device.
    assert!(rig.references() - before <= 3 * (128 + 512));
    let held = heap::live_bytes();
    teardown();
    let cached = held - heap::live_bytes();
    assert!(cached < 48 << 20, "the caches held {cached} bytes");
}

#[test]
fn every_way_out_is_quiet() {
    let _turn = Rig::new();
    let guest = Guest::new();
    for ending in ["teardown", "exit", "exit-handler", "thread-destructor", "dlclose"] {
        assert_eq!(guest.run(ending, &[]), "", "{ending} printed something");
    }
    assert_eq!(guest.files(), Vec::<std::path::PathBuf>::new());
}

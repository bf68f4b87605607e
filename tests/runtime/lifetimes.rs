//! Nothing grows, and the library can be left in any way.

use opencl3::program::Program;

use crate::guest::Guest;
use crate::job::{Call, Job, SMALL_DEVICE};
use crate::rig::{Rig, teardown};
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
    // A driver may let go of its finished commands on a thread of its own.
    let settled = (0..1000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        rig.context.reference_count().unwrap() == context_references
    });
    assert!(settled, "the context has more references than at the start");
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

//! What plans have in common is made once.

use clFFT::capi::*;

use crate::job::{Call, Job, SMALL_DEVICE, status};
use crate::rig::{Rig, teardown};
use crate::spy;

#[test]
fn a_new_scale_offset_or_batch_of_the_class_needs_no_program_and_no_table() {
    let rig = Rig::new();
    rig.set("CLFFT_LIMITS", SMALL_DEVICE);
    let (context, queue) = (&rig.context, rig.queue(true));
    let made_by_bake = |batch: usize, scale: f32| {
        let job = Job::new(Job::long().length, batch);
        let (plan, data) = (job.plan(context, true), job.data(context, 1.0));
        status(clfftSetPlanScale(plan.0, CLFFT_FORWARD, scale)).unwrap();
        let calls = spy::calls_of(|| plan.bake(&queue).unwrap());
        plan.enqueue(&Call::new(&queue, &data)).unwrap();
        job.check(&queue, &data, &[], scale);

        let larger = Job::new(job.length, batch + 1).data(context, 1.0);
        let at_an_offset = || drop(plan.start_at(&Call::new(&queue, &larger), 3).unwrap());
        assert_eq!(spy::count("clBuildProgram", at_an_offset), 0);
        queue.finish().unwrap();
        ["clBuildProgram", "clCreateBuffer"].map(|call| calls.contains_key(call))
    };
    assert_eq!(made_by_bake(20, 1.0), [true, true]);
    for (batch, scale) in [(20, 0.25), (17, 1.0), (64, -3.0)] {
        assert_eq!(made_by_bake(batch, scale), [false, false]);
    }
    teardown();
    assert_eq!(made_by_bake(20, 1.0), [true, true]);
}

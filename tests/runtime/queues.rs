//! What an enqueue allocates, makes and waits for.

use opencl3::event::{CL_COMPLETE, Event, create_user_event, set_user_event_status};
use opencl3::memory::{Buffer, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY};

use crate::job::{Call, Data, Job, Plan, SMALL_DEVICE};
use crate::rig::Rig;
use crate::{heap, spy};

pub fn plan_with_scratch(rig: &Rig) -> (Job, Plan) {
    rig.set("CLFFT_LIMITS", SMALL_DEVICE);
    let job = Job::long();
    let plan = job.plan(&rig.context, true);
    plan.bake(&rig.queue(true)).unwrap();
    assert!(plan.scratch_bytes() > 0);
    (job, plan)
}

fn buffer(rig: &Rig, flags: u64, bytes: usize) -> Data {
    // SAFETY: no host memory is named.
    unsafe { Buffer::create(&rig.context, flags, bytes / 8, std::ptr::null_mut()) }.unwrap()
}

#[test]
fn an_in_order_queue_reuses_its_scratch_and_needs_no_events_or_heap() {
    let rig = Rig::new();
    let ((job, plan), queue) = (plan_with_scratch(&rig), rig.queue(true));
    let data: Vec<_> = (1..=20).map(|gain| job.data(&rig.context, gain as f32)).collect();
    let enqueue = |data| plan.enqueue(&Call::new(&queue, data)).unwrap();
    let events = spy::state().events_made;
    let first = spy::calls_of(|| enqueue(&data[0]));
    let second = spy::calls_of(|| enqueue(&data[1]));
    assert_eq!(first["clCreateBuffer"], 1);
    assert!(2 * second["clSetKernelArg"] < first["clSetKernelArg"]);
    assert!(!second.contains_key("clCreateBuffer"));
    assert_eq!(heap::allocated_by(|| data[2..].iter().for_each(enqueue)), 0);
    assert_eq!(spy::state().events_made, events);
    (1..).zip(&data).for_each(|(gain, data)| job.check(&queue, data, &[], gain as f32));
}

#[test]
fn a_stalled_queue_holds_up_no_other_and_the_pool_is_bounded() {
    let rig = Rig::new();
    let (job, plan) = plan_with_scratch(&rig);
    let gate = Event::new(create_user_event(rig.context.get()).unwrap());
    let before = rig.references();
    let start = |index: usize| {
        let (queue, gain) = (rig.queue(index.is_multiple_of(2)), index as f32);
        let data = job.data(&rig.context, gain);
        let call = Call { wait: &[gate.get()], ..Call::new(&queue, &data) };
        let mut done = None;
        assert_eq!(spy::count("clCreateBuffer", || done = plan.start(&call).ok()), 1);
        (queue, data, done.unwrap(), gain)
    };
    let stalled: Vec<_> = (1..=100).map(start).collect();
    job.run(&plan, &rig.context, &rig.queue(true), 0.5);
    set_user_event_status(gate.get(), CL_COMPLETE).unwrap();
    for (queue, data, done, gain) in stalled {
        job.check(&queue, &data, &[done.get()], gain);
    }
    job.run(&plan, &rig.context, &rig.queue(true), 0.5);
    // What is left is tied to in-order queues, or is the last workspace with its event.
    assert!(rig.references() - before <= 32 + 2);
}

#[test]
fn the_callers_scratch_is_used_only_if_it_serves() {
    let rig = Rig::new();
    let (job, plan) = plan_with_scratch(&rig);
    let bytes = plan.scratch_bytes();
    // The queues stay alive, so that each is new to the plan.
    let queues = [(); 5].map(|()| rig.queue(true));
    let offers = [
        (Some(buffer(&rig, CL_MEM_READ_WRITE, bytes)), 0),
        (Some(buffer(&rig, CL_MEM_READ_WRITE, bytes - 8)), 1),
        (Some(buffer(&rig, CL_MEM_READ_ONLY, bytes)), 1),
        (Some(buffer(&rig, CL_MEM_WRITE_ONLY, bytes)), 1),
        (None, 1),
    ];
    for ((tmp, allocations), queue) in offers.iter().zip(&queues) {
        let data = job.data(&rig.context, 1.0);
        let call = Call { tmp: tmp.as_ref().or(Some(&data)), ..Call::new(queue, &data) };
        assert_eq!(spy::count("clCreateBuffer", || plan.enqueue(&call).unwrap()), *allocations);
        job.check(queue, &data, &[], 1.0);
    }
}

#[test]
fn a_buffer_and_its_sub_buffer_never_meet_in_one_kernel() {
    let rig = Rig::new();
    let (job, queue) = (Job::short(), rig.queue(true));
    let plan = job.plan(&rig.context, false);
    let launches = |input: &Data, output: &Data| {
        let call = Call { output, ..Call::new(&queue, input) };
        let launches = spy::count("clEnqueueNDRangeKernel", || plan.enqueue(&call).unwrap());
        job.check(&queue, output, &[], 1.0);
        launches
    };
    let [one, parent] = [(); 2].map(|()| job.data(&rig.context, 1.0));
    assert_eq!(launches(&one, &one), 1);
    // SAFETY: the region is the whole parent.
    let part = unsafe { parent.create_sub_buffer(CL_MEM_READ_WRITE, 0, job.length * job.batch) };
    assert_eq!(launches(&parent, &part.unwrap()), 2);
}

#[test]
fn a_write_only_output_is_not_used_as_working_space() {
    let rig = Rig::new();
    rig.set("CLFFT_LIMITS", SMALL_DEVICE);
    let (job, queue) = (Job::long(), rig.queue(true));
    let (plan, input) = (job.plan(&rig.context, false), job.data(&rig.context, 1.0));
    plan.bake(&queue).unwrap();
    assert_eq!(plan.scratch_bytes(), 0, "the plan should work in its output");
    for (flags, needs_scratch) in [(CL_MEM_READ_WRITE, false), (CL_MEM_WRITE_ONLY, true)] {
        let output = buffer(&rig, flags, 8 * job.length * job.batch);
        let call = Call { output: &output, ..Call::new(&queue, &input) };
        let allocations = spy::count("clCreateBuffer", || plan.enqueue(&call).unwrap());
        assert_eq!(allocations > 0, needs_scratch);
        job.check(&queue, &output, &[], 1.0);
    }
}

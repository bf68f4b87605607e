//! The scratch that a plan holds in flight is bounded by its queues, and the bound hangs nothing.

use opencl3::command_queue::CommandQueue;
use opencl3::event::{CL_COMPLETE, Event, create_user_event, set_user_event_status};
use opencl3::types::cl_event;

use crate::job::{Call, Data, Job, Plan};
use crate::queues::plan_with_scratch;
use crate::rig::{Rig, eventually};
use crate::spy;

/// As the manual states it.
const OUT_OF_ORDER_WORKSPACES: u32 = 4;

/// Transforms of one plan, each on data of its own.
struct Flight<'a> {
    rig: &'a Rig,
    job: Job,
    plan: Plan,
    gate: Event,
    started: Vec<(Data, Event)>,
    allocations: u32,
}

impl<'a> Flight<'a> {
    fn new(rig: &'a Rig) -> Self {
        let (job, plan) = plan_with_scratch(rig);
        let gate = Event::new(create_user_event(rig.context.get()).unwrap());
        Self { rig, job, plan, gate, started: Vec::new(), allocations: 0 }
    }

    /// A queue in which nothing runs before `land`, for a reason that the library cannot see.
    fn stalled_queue(&self, in_order: bool) -> CommandQueue {
        let queue = self.rig.queue(in_order);
        // SAFETY: the event is live.
        unsafe { queue.enqueue_barrier_with_wait_list(&[self.gate.get()]) }.unwrap();
        queue
    }

    fn start(&mut self, queue: &CommandQueue, wait: &[cl_event]) -> cl_event {
        self.start_with(queue, wait, None)
    }

    fn start_with(
        &mut self,
        queue: &CommandQueue,
        wait: &[cl_event],
        tmp: Option<&Data>,
    ) -> cl_event {
        let data = self.job.data(&self.rig.context, 1.0 + self.started.len() as f32);
        let (call, mut done) = (Call { wait, tmp, ..Call::new(queue, &data) }, None);
        self.allocations += spy::count("clCreateBuffer", || done = self.plan.start(&call).ok());
        self.started.push((data, done.unwrap()));
        self.started.last().unwrap().1.get()
    }

    /// Whether the latest transform finishes while the gate is shut.
    fn latest_finishes(&self, queue: &CommandQueue) -> bool {
        queue.flush().unwrap();
        let done = &self.started.last().unwrap().1;
        eventually(|| done.command_execution_status().unwrap().0 == CL_COMPLETE)
    }

    /// Opens the gate, checks every result, and gives the buffers that the library made.
    fn land(self) -> u32 {
        set_user_event_status(self.gate.get(), CL_COMPLETE).unwrap();
        let queue = self.rig.queue(true);
        for (gain, (data, done)) in (1..).zip(&self.started) {
            done.wait().unwrap();
            self.job.check(&queue, data, &[done.get()], gain as f32);
        }
        self.allocations
    }
}

fn marker(queue: &CommandQueue, wait: &[cl_event]) -> Event {
    // SAFETY: the events are live.
    unsafe { queue.enqueue_marker_with_wait_list(wait) }.unwrap()
}

#[test]
fn an_out_of_order_queue_gets_its_stated_number() {
    let rig = Rig::new();
    for with_barriers in [false, true] {
        let mut flight = Flight::new(&rig);
        let queue = flight.stalled_queue(false);
        for _ in 0..50 {
            flight.start(&queue, &[]);
            if with_barriers {
                // SAFETY: there are no events.
                unsafe { queue.enqueue_barrier_with_wait_list(&[]) }.unwrap();
            }
        }
        assert_eq!(flight.land(), OUT_OF_ORDER_WORKSPACES);
    }
}

#[test]
fn so_does_one_whose_steps_are_chained_through_the_callers_commands() {
    let rig = Rig::new();
    let (mut flight, queue) = (Flight::new(&rig), rig.queue(false));
    let mut last = flight.gate.get();
    for _ in 0..50 {
        last = flight.start(&queue, &[marker(&queue, &[last]).get()]);
    }
    assert_eq!(flight.land(), OUT_OF_ORDER_WORKSPACES);
}

#[test]
fn in_order_queues_get_one_each_however_many_they_are() {
    let rig = Rig::new();
    let mut flight = Flight::new(&rig);
    let queues = [(); 40].map(|()| flight.stalled_queue(true));
    queues.iter().cycle().take(120).for_each(|queue| _ = flight.start(queue, &[]));
    assert_eq!(flight.land(), 40);
}

#[test]
fn a_queue_that_waits_for_another_does_not_drain_it() {
    let rig = Rig::new();
    for (in_order, share) in [(true, 1), (false, OUT_OF_ORDER_WORKSPACES)] {
        let mut flight = Flight::new(&rig);
        let [producer, consumer] = [(); 2].map(|()| flight.stalled_queue(in_order));
        for _ in 0..30 {
            let produced = flight.start(&producer, &[]);
            flight.start(&consumer, &[produced]);
        }
        assert_eq!(flight.land(), 2 * share);
    }
}

#[test]
fn no_transform_follows_one_that_waits_for_a_user_event() {
    type Gating = fn(&Flight, &Plan, &CommandQueue, &Data) -> Option<Event>;
    // What the held transforms wait for: the gate, or another plan's transform that is behind it.
    let gatings: [Gating; 3] = [
        |_, _, _, _| None,
        |flight, other, queue, data| {
            other.start(&Call { wait: &[flight.gate.get()], ..Call::new(queue, data) }).ok()
        },
        |flight, other, queue, data| {
            other.enqueue(&Call { wait: &[flight.gate.get()], ..Call::new(queue, data) }).unwrap();
            other.start(&Call::new(queue, data)).ok()
        },
    ];
    let rig = Rig::new();
    for gating in gatings {
        let (mut flight, queue, other_queue) =
            (Flight::new(&rig), rig.queue(false), rig.queue(true));
        let (other, data) =
            (Job::short().plan(&rig.context, true), Job::short().data(&rig.context, 1.0));
        let between = gating(&flight, &other, &other_queue, &data);
        let cause = between.as_ref().unwrap_or(&flight.gate).get();
        for _ in 0..6 {
            let held = flight.start(&queue, &[cause]);
            // This one has the same workspace, and is behind the gate at one remove.
            flight.start(&queue, &[held]);
        }
        flight.start(&queue, &[]);
        let overtakes = flight.latest_finishes(&queue);
        assert_eq!((overtakes, flight.land()), (true, 7));
    }
}

#[test]
fn a_user_event_that_has_finished_is_no_reason_to_allocate() {
    let rig = Rig::new();
    let mut flight = Flight::new(&rig);
    let queue = flight.stalled_queue(false);
    for _ in 0..50 {
        let ready = Event::new(create_user_event(rig.context.get()).unwrap());
        flight.start(&queue, &[ready.get()]);
        set_user_event_status(ready.get(), CL_COMPLETE).unwrap();
    }
    assert_eq!(flight.land(), OUT_OF_ORDER_WORKSPACES);
}

#[test]
fn a_transform_follows_none_of_another_queue_and_none_if_it_brings_scratch() {
    let rig = Rig::new();
    let (mut flight, queue) = (Flight::new(&rig), rig.queue(false));
    let hidden = marker(&queue, &[flight.gate.get()]);
    (0..10).for_each(|_| _ = flight.start(&queue, &[hidden.get()]));
    let other_queue = rig.queue(false);
    flight.start(&other_queue, &[]);
    let elsewhere = flight.latest_finishes(&other_queue);
    let own_scratch = flight.job.data(&rig.context, 0.0);
    flight.start_with(&queue, &[], Some(&own_scratch));
    let with_scratch = flight.latest_finishes(&queue);
    assert_eq!((elsewhere, with_scratch, flight.land()), (true, true, OUT_OF_ORDER_WORKSPACES + 1));
}

//! Calls that bake and enqueue.

use std::ffi::c_void;
use std::ptr::null_mut;

use clFFT::capi::*;
use opencl3::event::{Event, create_user_event, set_user_event_status};
use opencl3::memory::ClMem;

use super::{Sequence, dry};

unsafe extern "system" fn notify(_: clfftPlanHandle, _: *mut c_void) {
    unreachable!("notification is refused");
}

/// Callbacks and padding let small buffers stand for any amount of work, all of it legal.
fn would_take_long(plan: clfftPlanHandle) -> bool {
    problem_of(plan).is_ok_and(|problem| {
        let repeats = problem.repeats.iter().chain([&problem.batch]).map(|repeat| repeat.n);
        let points: u64 = problem.axes.iter().map(|axis| axis.n).chain(repeats).product();
        let unbounded = problem.output.callback.is_some()
            || problem.axes.iter().any(|axis| axis.out_len <= axis.n / 2);
        unbounded && points > if dry::is_on() { 1 << 26 } else { 1 << 18 }
    })
}

impl Sequence<'_> {
    pub fn queue(&mut self) -> cl_command_queue {
        let [ordered, unordered, foreign] = self.world.queues.each_ref().map(|queue| queue.get());
        let options = if self.choose.wild() { [null_mut(), foreign] } else { [ordered, unordered] };
        self.choose.pick(&options)
    }

    /// Mostly the large buffer of that index.
    pub fn buffer(&mut self, usual: usize) -> cl_mem {
        let byte = self.choose.byte();
        match byte {
            ..216 => self.world.large[usual].get(),
            216..232 => self.world.large[byte % 4].get(),
            _ => self.world.odd.get(byte % 8).map_or(null_mut(), ClMem::get),
        }
    }

    pub fn bake(&mut self, plan: clfftPlanHandle) -> clfftStatus {
        let (mut queue, c) = (self.queue(), &mut self.choose);
        let notify = c.wild().then_some(notify as _);
        let data = if c.wild() { std::ptr::dangling_mut() } else { null_mut() };
        // SAFETY: a count above 1 is refused before the array is read, and so is the data.
        unsafe { clfftBakePlan(plan, c.value(0..=1) as u32, c.to(&mut queue), notify, data) }
    }

    pub fn enqueue(&mut self, plan: clfftPlanHandle) -> clfftStatus {
        if would_take_long(plan) {
            return self.bake(plan);
        }
        let mut queue = self.queue();
        let [mut inputs, mut outputs] = [[0, 1], [2, 1]].map(|usual| usual.map(|i| self.buffer(i)));
        let scratch = if self.choose.flip() { self.buffer(3) } else { null_mut() };
        let gate = Event::new(create_user_event(self.world.contexts[0].get()).unwrap());
        set_user_event_status(gate.get(), 0).unwrap();
        let before = (!dry::is_on()).then(|| self.world.watched_bytes());

        let c = &mut self.choose;
        let direction = if c.wild() { c.value(-2..=2) } else { c.pick(&[-1, 1]) };
        let (waits, mut wait) = (c.pick(&[0, 1]), [c.or_null(gate.get())]);
        let (wait, inputs, outputs) =
            (c.list(&mut wait), c.list(&mut inputs), c.list(&mut outputs));
        let mut events = [null_mut(); 2];
        let [first, last] = events.each_mut().map(|event| c.to(event));
        // SAFETY: each pointer is null or has enough entries.
        let status = unsafe {
            if c.flip() {
                let (count, queues) = (c.value(0..=1) as u32, c.to(&mut queue));
                clfftEnqueueTransform(
                    plan, direction, count, queues, waits, wait, last, inputs, outputs, scratch,
                )
            } else {
                let from = c.step();
                let to = if c.flip() { c.step() } else { from };
                clfftExtEnqueueTransform(
                    plan, direction, queue, waits, wait, first, last, inputs, from, outputs, to,
                    scratch,
                )
            }
        };

        if status == CLFFT_SUCCESS {
            assert_eq!(events[1].is_null(), last.is_null());
        } else {
            assert_eq!(events, [null_mut(); 2]);
            assert!(before.is_none_or(|before| before == self.world.watched_bytes()));
        }
        for event in events.into_iter().filter(|event| !event.is_null()) {
            Event::new(event).wait().unwrap();
        }
        status
    }
}

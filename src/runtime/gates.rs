//! Which transforms wait for the host.
//!
//! A gate is an unfinished user event in a transform's wait list. The caller may open it only after
//! some later transform has finished, so making that one follow the gated one would hang both.
//! A transform is behind a gate if its wait list holds the gate or the event of a transform behind
//! it, of any plan, or if it comes after such a transform in an in-order queue. OpenCL cannot say
//! what the caller's own commands wait for, so a gate behind those is not seen.

use std::collections::BTreeSet;
use std::sync::Mutex;

use opencl3::error_codes::CL_INVALID_EVENT;
use opencl3::event::{CL_COMMAND_USER, CL_COMPLETE, CL_EVENT_COMMAND_TYPE};
use opencl3::types::cl_event;

use super::borrowed::event_info;
use super::request::{Events, Request};
use crate::error::{ErrorKind, Result, lock};
use crate::opencl::Event;

struct Gate {
    event: Event,
    /// The addresses of the events and in-order queues behind it, its own included. None is
    /// retained: OpenCL deletes neither while its commands are unfinished.
    behind: BTreeSet<usize>,
}

/// The gates of one context.
#[derive(Default)]
pub(super) struct Gates(Mutex<Vec<Gate>>);

impl Gates {
    /// Takes note of the gates in a wait list, before the transform is enqueued.
    ///
    /// # Safety
    /// The events are live.
    pub unsafe fn find_in(&self, wait: &[cl_event]) -> Result<()> {
        for &raw in wait {
            // SAFETY: by this function's contract.
            let is_users = match unsafe { event_info(raw, CL_EVENT_COMMAND_TYPE) } {
                // The launch gives the proper status for that.
                Err(error) if error.kind == ErrorKind::OpenCl(CL_INVALID_EVENT) => false,
                command => command? == CL_COMMAND_USER,
            };
            if is_users {
                let mut gates = lock(&self.0);
                if gates.iter().all(|gate| gate.event.raw() != raw) {
                    // SAFETY: by this function's contract.
                    let event = unsafe { Event::retain(raw) }?;
                    gates.push(Gate { event, behind: [raw as usize].into() });
                }
                gates.retain(Gate::is_shut);
            }
        }
        Ok(())
    }

    /// Takes note of a transform that has been enqueued.
    pub fn record(&self, request: &Request, events: &Events) {
        let mut gates = lock(&self.0);
        if gates.is_empty() {
            return;
        }
        gates.retain(Gate::is_shut);
        let queue = request.queue.in_order.then_some(request.queue.raw as usize);
        for Gate { behind, .. } in gates.iter_mut() {
            let mut before = request.wait.iter().map(|&event| event as usize).chain(queue);
            if before.any(|address| behind.contains(&address)) {
                let own = events.first.iter().chain(&events.last);
                behind.extend(own.map(|event| event.raw() as usize).chain(queue));
            }
        }
    }

    /// Whether the transform that `event` ends is behind a gate that is still shut.
    pub fn hold_back(&self, event: &Event) -> bool {
        let address = event.raw() as usize;
        lock(&self.0).iter().any(|gate| gate.behind.contains(&address) && gate.is_shut())
    }

    pub fn forget_opened(&self) {
        lock(&self.0).retain(Gate::is_shut);
    }
}

impl Gate {
    /// In doubt it is, since that costs only memory.
    fn is_shut(&self) -> bool {
        self.event.status().ok().is_none_or(|status| status > CL_COMPLETE)
    }
}

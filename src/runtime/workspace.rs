//! Scratch and counters, kept apart between transforms that may overlap, and bounded by the number
//! of queues.
//!
//! An in-order queue needs one workspace. An out-of-order queue gets a few, and past those a
//! transform follows an earlier one of the same queue: OpenCL allows such a queue to overlap its
//! commands, but does not promise that it will. No transform is made to follow one of another
//! queue, or one that is behind a [gate](super::gates).

use opencl3::event::CL_COMPLETE;
use opencl3::memory::{CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY};
use opencl3::types::cl_mem;

use super::arguments::{Stamp, Stamped};
use super::borrowed::{BufferRef, QueueInfo};
use super::gates::Gates;
use super::request::Request;
use crate::error::Result;
use crate::opencl::{Buffer, Event};

/// The workspaces of an out-of-order queue, apart from those that gates make necessary.
const OUT_OF_ORDER_WORKSPACES: usize = 4;
/// A queue keeps no more than these, and a plan no more unless they are busy.
const MOST_WORKSPACES: usize = 32;
/// Beyond two workspaces, a plan ties only this much scratch to queues that may be gone.
const UNTRACKED_BYTES: u64 = 256 << 20;
/// The alignment of any buffer that a driver allocates: that of `double16`.
const ALIGNMENT: usize = 128;

pub(super) struct Workspace {
    pub stamp: Stamp,
    /// Absent for as long as the caller has brought scratch.
    pub scratch: Option<Stamped<Buffer>>,
    /// One for each `Arg::Counters` of the program, in order.
    pub counters: Vec<Buffer>,
}

/// A workspace for one transform.
pub(super) struct Loan {
    pub workspace: Workspace,
    /// The end of its last use, if that belongs in the wait list. Even a complete event does:
    /// OpenCL does not make a command's writes visible merely because its status was seen.
    pub after: Option<Event>,
}

/// A workspace between loans.
struct Parked {
    workspace: Workspace,
    /// The address of the queue that used it last, which is not retained. A queue lives until its
    /// commands are done, so if the address comes back as another's, the workspace is free anyway.
    queue: usize,
    /// The end of that use. Without one, only the same in-order queue can have the workspace.
    event: Option<Event>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    /// The request is ordered after its last use.
    Precedes,
    Finished,
    Busy,
    /// Its commands failed, so nothing can be ordered after them.
    Spoilt,
}

impl Parked {
    fn is_of(&self, queue: QueueInfo) -> bool {
        self.queue == queue.raw as usize
    }

    fn standing(&self, request: &Request) -> Standing {
        let is_next_in_order = request.queue.in_order && self.is_of(request.queue);
        let Some(event) = &self.event else {
            return if is_next_in_order { Standing::Precedes } else { Standing::Busy };
        };
        match event.status() {
            Ok(..0) | Err(_) => Standing::Spoilt,
            _ if is_next_in_order || request.wait.contains(&event.raw()) => Standing::Precedes,
            Ok(CL_COMPLETE) => Standing::Finished,
            Ok(_) => Standing::Busy,
        }
    }
}

pub(super) struct Pool {
    /// The most recently used is last.
    parked: Vec<Parked>,
    most_untracked: usize,
}

impl Pool {
    pub fn new(scratch_bytes: u64) -> Self {
        let fitting = (UNTRACKED_BYTES / scratch_bytes.max(1)).clamp(2, MOST_WORKSPACES as u64);
        Self { parked: Vec::new(), most_untracked: fitting as usize }
    }

    /// A workspace that the request can have without waiting for anything, if there is one.
    pub fn take_free(&mut self, request: &Request) -> Option<Loan> {
        let queue = request.queue;
        if let Some(own) = self.first_free(request, |parked| parked.is_of(queue)) {
            return Some(own);
        }
        // A queue that has its share takes no more, or the others would allocate without end.
        if self.has_its_share(queue) { None } else { self.first_free(request, |p| !p.is_of(queue)) }
    }

    /// If the queue has its share, the workspace of its earliest transform that can be followed.
    pub fn take_busy(&mut self, queue: QueueInfo, gates: &Gates) -> Option<Loan> {
        if !self.has_its_share(queue) {
            return None;
        }
        let index = self.parked.iter().position(|parked| {
            parked.is_of(queue) && parked.event.as_ref().is_some_and(|e| !gates.hold_back(e))
        })?;
        let Parked { workspace, event, .. } = self.parked.remove(index);
        Some(Loan { workspace, after: event })
    }

    /// Whether the loan that is out must come back with an event. An in-order queue needs none to
    /// use its workspace again, but without one no other queue can, even once that queue is gone.
    pub fn needs_event(&self, queue: QueueInfo) -> bool {
        !queue.in_order || self.parked.len() >= self.most_untracked
    }

    /// `event` ends the commands that use the workspace.
    pub fn put(&mut self, workspace: Workspace, queue: QueueInfo, event: Option<Event>) {
        if self.has_its_share(queue) || self.parked.len() >= MOST_WORKSPACES {
            let is_busy = |event: &Event| event.status().is_ok_and(|status| status > CL_COMPLETE);
            self.parked.retain(|parked| parked.event.as_ref().is_none_or(is_busy));
            if self.count_of(queue) >= MOST_WORKSPACES {
                // OpenCL frees a buffer only when the commands that use it are done.
                return;
            }
        }
        self.parked.push(Parked { workspace, queue: queue.raw as usize, event });
    }

    pub fn clear(&mut self) {
        self.parked.clear();
    }

    fn first_free(&mut self, request: &Request, among: impl Fn(&Parked) -> bool) -> Option<Loan> {
        for index in (0..self.parked.len()).rev() {
            if !among(&self.parked[index]) {
                continue;
            }
            match self.parked[index].standing(request) {
                Standing::Busy => {}
                Standing::Spoilt => drop(self.parked.remove(index)),
                standing @ (Standing::Precedes | Standing::Finished) => {
                    let Parked { workspace, event, .. } = self.parked.remove(index);
                    let after = event.filter(|_| standing == Standing::Finished);
                    return Some(Loan { workspace, after });
                }
            }
        }
        None
    }

    fn count_of(&self, queue: QueueInfo) -> usize {
        self.parked.iter().filter(|parked| parked.is_of(queue)).count()
    }

    /// An in-order queue that has a workspace always finds it free, and so never asks for more.
    fn has_its_share(&self, queue: QueueInfo) -> bool {
        !queue.in_order && self.count_of(queue) >= OUT_OF_ORDER_WORKSPACES
    }
}

/// Whether the caller's scratch is large enough, open to kernels, and apart from the data.
///
/// # Safety
/// The request's buffers are null or live.
pub(super) unsafe fn callers_scratch_serves(request: &Request, bytes: u64) -> Result<bool> {
    // SAFETY: by this function's contract.
    let buffer = |raw: cl_mem| unsafe { BufferRef::new(raw) };
    let examine = |scratch: BufferRef| -> Result<bool> {
        let usable = scratch.bytes()? >= bytes
            && scratch.flags()? & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY) == 0
            && scratch.context()? == request.queue.context
            && scratch.host_address()? % ALIGNMENT == 0;
        let (allocation, start) = scratch.origin()?;
        let callers = [request.input, request.output, [request.pre_data, request.post_data]];
        let operands = request.operands.iter().map(|operand| operand.buffer.raw());
        for other in callers.into_iter().flatten().chain(operands) {
            if other.is_null() {
                continue;
            }
            let (its_allocation, its_start) = buffer(other).origin()?;
            if its_allocation == allocation
                && its_start < start + bytes
                && start < its_start + buffer(other).bytes()?
            {
                return Ok(false);
            }
        }
        Ok(usable)
    };
    if request.scratch.is_null() {
        return Ok(false);
    }
    buffer(request.scratch).refuse_image("scratch")?;
    Ok(examine(buffer(request.scratch)).unwrap_or(false))
}

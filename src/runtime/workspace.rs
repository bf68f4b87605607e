//! Scratch and counters, kept apart between enqueues that may overlap.
//!
//! No enqueue is made to wait for a workspace. If none is known to be free in time, it gets a
//! new one.

use opencl_sys::{CL_COMPLETE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY, cl_mem};

use super::arguments::Stamp;
use super::{Buffer, BufferRef, Event, Request};
use crate::error::Result;

const MOST_WORKSPACES: u64 = 32;
/// Beyond two workspaces, a plan keeps only this much scratch.
const SPARE_BYTES: u64 = 256 << 20;
/// The alignment of any buffer that a driver allocates: that of `double16`.
const ALIGNMENT: usize = 128;

pub(super) struct Workspace {
    pub stamp: Stamp,
    /// Absent for as long as the caller has brought scratch.
    pub scratch: Option<(Buffer, Stamp)>,
    /// One for each `Arg::Counters` of the program, in order.
    pub counters: Vec<Buffer>,
}

/// Where a workspace was last used.
struct LastUse {
    /// Not retained. A queue lives until its commands are done, so if its address comes back as
    /// that of another, the workspace is free anyway.
    in_order_queue: Option<usize>,
    event: Option<Event>,
}

enum Standing {
    /// The request is ordered after its commands.
    Free,
    Finished,
    Busy,
    /// Its commands failed, so nothing can be ordered after them.
    Spoilt,
}

impl LastUse {
    fn standing(&self, request: &Request) -> Standing {
        let queue = request.queue;
        let follows = queue.in_order && self.in_order_queue == Some(queue.raw as usize)
            || self.event.as_ref().is_some_and(|event| request.wait.contains(&event.raw()));
        match self.event.as_ref().map(Event::status) {
            Some(Ok(..0) | Err(_)) => Standing::Spoilt,
            _ if follows => Standing::Free,
            Some(Ok(CL_COMPLETE)) => Standing::Finished,
            _ => Standing::Busy,
        }
    }
}

pub(super) struct Pool {
    /// The most recently used is last.
    idle: Vec<(Workspace, LastUse)>,
    capacity: usize,
}

impl Pool {
    pub fn new(scratch_bytes: u64) -> Self {
        let capacity = (SPARE_BYTES / scratch_bytes.max(1)).clamp(2, MOST_WORKSPACES);
        Self { idle: Vec::new(), capacity: capacity as usize }
    }

    /// A workspace whose earlier commands all end before those of `request` begin.
    ///
    /// Any event that comes with it is complete, yet belongs in the wait list: OpenCL does not
    /// make a command's writes visible to others merely because its status was seen.
    pub fn take(&mut self, request: &Request) -> Option<(Workspace, Option<Event>)> {
        for index in (0..self.idle.len()).rev() {
            match self.idle[index].1.standing(request) {
                Standing::Free => return Some((self.idle.remove(index).0, None)),
                Standing::Finished => {
                    let (workspace, last_use) = self.idle.remove(index);
                    return Some((workspace, last_use.event));
                }
                Standing::Spoilt => drop(self.idle.remove(index)),
                Standing::Busy => {}
            }
        }
        None
    }

    /// `event` ends the commands that use it. Without one, only the same in-order queue can have
    /// it again.
    pub fn put(&mut self, workspace: Workspace, request: &Request, event: Option<Event>) {
        if self.idle.len() == self.capacity {
            // OpenCL frees a buffer only when the commands that use it are done.
            self.idle.remove(0);
        }
        let in_order_queue = request.queue.in_order.then_some(request.queue.raw as usize);
        self.idle.push((workspace, LastUse { in_order_queue, event }));
    }

    pub fn clear(&mut self) {
        self.idle.clear();
    }
}

/// Whether the caller's scratch is large enough, open to kernels, and apart from the data.
///
/// # Safety
/// The request's buffers are null or live.
pub(super) unsafe fn tmp_serves(request: &Request, bytes: u64) -> bool {
    // SAFETY: by this function's contract.
    let buffer = |raw: cl_mem| unsafe { BufferRef::new(raw) };
    let examine = |tmp: BufferRef| -> Result<bool> {
        let usable = tmp.bytes()? >= bytes
            && tmp.flags()? & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY) == 0
            && tmp.is_buffer()?
            && tmp.context()? == request.queue.context
            && tmp.host_address()? % ALIGNMENT == 0;
        let (allocation, start) = tmp.origin()?;
        let further = [request.spectrum, request.pre_data, request.post_data];
        for &other in request.input.iter().chain(&request.output).chain(&further) {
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
    !request.tmp.is_null() && examine(buffer(request.tmp)).unwrap_or(false)
}

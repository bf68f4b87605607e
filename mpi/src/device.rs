//! A plan's queues and memory, and checks of the caller's buffers.

use std::ops::Range;
use std::ptr::null;

use opencl3::command_queue::{CommandQueue, enqueue_fill_buffer, retain_command_queue};
use opencl3::error_codes::{
    CL_INVALID_BUFFER_SIZE, CL_INVALID_COMMAND_QUEUE, CL_INVALID_CONTEXT, CL_INVALID_MEM_OBJECT,
};
use opencl3::memory::{
    CL_MEM_OBJECT_BUFFER, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY, ClMem,
};
use opencl3::types::{cl_command_queue, cl_mem, cl_mem_flags};

use crate::error::{Error, Result};
use crate::opencl::{Buffer, Context, Device, Owned, failed};
use crate::queue::{self, Queue, enqueued, wait_for};

pub struct Queues {
    pub context: Context,
    callers: Owned<CommandQueue>,
    /// In order, which the caller's need not be.
    pub own: Queue,
}

impl Queues {
    /// # Safety
    /// `queue` is null or live.
    pub unsafe fn new(queue: cl_command_queue) -> Result<Self> {
        if queue.is_null() {
            return Err(Error::opencl(CL_INVALID_COMMAND_QUEUE, "no queue was given"));
        }
        // SAFETY: the queue is live, and so are its context and device.
        unsafe {
            retain_command_queue(queue).map_err(failed("clRetainCommandQueue"))?;
            let callers = Owned::new(CommandQueue::new(queue, 3));
            let asking = failed("clGetCommandQueueInfo");
            let context = Context::retain(callers.context().map_err(&asking)?)?;
            let own = Queue::new(&context, &Device::retain(callers.device().map_err(&asking)?)?)?;
            Ok(Self { context, callers, own })
        }
    }

    pub fn wait_for_caller(&self) -> Result<()> {
        self.callers.finish().map_err(failed("clFinish"))
    }

    /// Zeros, or no buffer if `bytes` is 0. Drivers may find the memory only when it is written.
    pub fn allocate(&self, bytes: u64) -> Result<Option<Buffer>> {
        if bytes == 0 {
            return Ok(None);
        }
        let buffer = queue::allocate(&self.context, CL_MEM_READ_WRITE, bytes)?;
        let (queue, zero, size) = (self.own.raw(), [0u8].as_ptr().cast(), bytes as usize);
        // SAFETY: the buffer has that size, and the pattern is one constant byte.
        let fill = unsafe { enqueue_fill_buffer(queue, buffer.raw(), zero, 1, 0, size, 0, null()) };
        wait_for(&enqueued("clEnqueueFillBuffer", fill)?).map(|()| Some(buffer))
    }

    /// Checks that the caller's buffers hold these many bytes, apart from each other.
    ///
    /// # Safety
    /// Both buffers are null or live.
    pub unsafe fn check_buffers(&self, input: Side, output: Side) -> Result<()> {
        // SAFETY: by this function's contract.
        let (input, output) = unsafe {
            (
                self.locate(input, "input", CL_MEM_WRITE_ONLY)?,
                self.locate(output, "output", CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)?,
            )
        };
        match input.zip(output) {
            Some((a, b)) if a.meets(&b) => Err(unusable("the input and output overlap".into())),
            _ => Ok(()),
        }
    }

    unsafe fn locate(
        &self,
        side: Side,
        name: &str,
        banned: cl_mem_flags,
    ) -> Result<Option<Extent>> {
        if side.bytes == 0 {
            return Ok(None);
        }
        if side.buffer.is_null() {
            return Err(unusable(format!("the {name} buffer is NULL, and its box is not empty")));
        }
        // SAFETY: by the contract of `check_buffers`.
        let buffer = unsafe { Buffer::retain(side.buffer) }?;
        let (buffer, asking) = (buffer.object(), failed("clGetMemObjectInfo"));
        if buffer.context().map_err(&asking)? != self.context.raw() {
            let message = format!("the {name} buffer is not of the queue's context");
            return Err(Error::opencl(CL_INVALID_CONTEXT, message));
        }
        if buffer.mem_type().map_err(&asking)? != CL_MEM_OBJECT_BUFFER
            || buffer.flags().map_err(&asking)? & banned != 0
        {
            return Err(unusable(format!("the {name} is an image, or has flags that bar its use")));
        }
        let size = buffer.size().map_err(&asking)? as u64;
        if size < side.bytes {
            let message = format!("the {name} buffer has {size} bytes, and needs {}", side.bytes);
            return Err(Error::opencl(CL_INVALID_BUFFER_SIZE, message));
        }
        let parent = buffer.associated_memobject().map_err(&asking)?;
        let start = buffer.offset().map_err(&asking)? as u64;
        let allocation = if parent.is_null() { side.buffer } else { parent };
        Ok(Some(Extent { allocation, bytes: start..start + side.bytes }))
    }
}

/// One of the caller's buffers, and the bytes of its box.
#[derive(Clone, Copy)]
pub struct Side {
    pub buffer: cl_mem,
    pub bytes: u64,
}

struct Extent {
    allocation: cl_mem,
    bytes: Range<u64>,
}

impl Extent {
    fn meets(&self, other: &Self) -> bool {
        self.allocation == other.allocation
            && self.bytes.start < other.bytes.end
            && other.bytes.start < self.bytes.end
    }
}

fn unusable(message: String) -> Error {
    Error::opencl(CL_INVALID_MEM_OBJECT, message)
}

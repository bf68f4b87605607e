//! A queue of our own, and buffers that are mapped through it. The MPI library compiles this too.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use opencl3::command_queue::{self as commands, CommandQueue};
use opencl3::memory::{self, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR};
use opencl3::types::{CL_BLOCKING, cl_command_queue, cl_event, cl_map_flags, cl_mem_flags};

use crate::error::{Error, Result};
use crate::opencl::{Buffer, Context, Device, Event, Owned, failed};

/// It runs its commands in order. Clones share it.
#[derive(Clone)]
pub struct Queue(Arc<Owned<CommandQueue>>);

impl Queue {
    pub fn new(context: &Context, device: &Device) -> Result<Self> {
        // SAFETY: the context and the device are live.
        let raw = unsafe { commands::create_command_queue(context.raw(), device.raw(), 0) };
        let queue = CommandQueue::new(raw.map_err(failed("clCreateCommandQueue"))?, 3);
        Ok(Self(Owned::new(queue).into()))
    }

    pub fn raw(&self) -> cl_command_queue {
        self.0.get()
    }

    pub fn flush(&self) -> Result<()> {
        self.0.flush().map_err(failed("clFlush"))
    }

    pub fn finish(&self) -> Result<()> {
        self.0.finish().map_err(failed("clFinish"))
    }
}

/// Takes over the event that `call` gave.
pub fn enqueued(call: &'static str, outcome: std::result::Result<cl_event, i32>) -> Result<Event> {
    outcome.map(|event| Event::new(event.into())).map_err(failed(call))
}

pub fn wait_for(event: &Event) -> Result<()> {
    event.wait().map_err(failed("clWaitForEvents"))
}

/// # Safety
/// `host` is null, or is memory of that size that the flags name, and lasts as long as they need.
pub unsafe fn create_buffer(
    context: &Context,
    flags: cl_mem_flags,
    bytes: u64,
    host: *mut c_void,
) -> Result<Buffer> {
    let size = usize::try_from(bytes).unwrap_or(usize::MAX);
    // SAFETY: by this function's contract.
    unsafe { memory::Buffer::create(context.object(), flags, size, host) }
        .map(Buffer::from)
        .map_err(failed("clCreateBuffer"))
        .map_err(|error| Error::new(error.kind, format!("{error} for {bytes} bytes")))
}

pub fn allocate(context: &Context, flags: cl_mem_flags, bytes: u64) -> Result<Buffer> {
    // SAFETY: no host memory is named.
    unsafe { create_buffer(context, flags, bytes, null_mut()) }
}

/// Part of a buffer that the host may use until this is dropped.
pub struct MappedMemory {
    queue: Queue,
    buffer: Buffer,
    /// `None` once it is unmapped.
    address: Option<*mut u8>,
}

// SAFETY: the memory belongs to no thread, and OpenCL's calls may come from any.
unsafe impl Send for MappedMemory {}
// SAFETY: a shared reference gives only the address.
unsafe impl Sync for MappedMemory {}

impl MappedMemory {
    /// Waits for the queue's earlier commands.
    pub fn new(
        queue: &Queue,
        buffer: &Buffer,
        access: cl_map_flags,
        bytes: Range<u64>,
    ) -> Result<Self> {
        let (offset, size) = (bytes.start as usize, (bytes.end - bytes.start) as usize);
        let (raw, mem, mut address) = (queue.raw(), buffer.raw(), null_mut());
        // SAFETY: both objects are live, and the driver checks the range.
        enqueued("clEnqueueMapBuffer", unsafe {
            let to = &mut address;
            commands::enqueue_map_buffer(raw, mem, CL_BLOCKING, access, offset, size, to, 0, null())
        })?;
        Ok(Self { queue: queue.clone(), buffer: buffer.clone(), address: Some(address.cast()) })
    }

    /// Host memory that a device can copy to and from at full speed, while it computes.
    pub fn pinned(context: &Context, queue: &Queue, bytes: u64) -> Result<Self> {
        let buffer = allocate(context, CL_MEM_ALLOC_HOST_PTR, bytes)?;
        Self::new(queue, &buffer, CL_MAP_READ | CL_MAP_WRITE, 0..bytes)
    }

    pub fn address(&self) -> *mut u8 {
        self.address.expect("it is mapped until it is consumed")
    }

    /// Does what a drop does, but reports a failure.
    pub fn unmap(mut self) -> Result<()> {
        self.enqueue_unmap()
    }

    fn enqueue_unmap(&mut self) -> Result<()> {
        let Some(address) = self.address else { return Ok(()) };
        let (queue, buffer) = (self.queue.raw(), self.buffer.raw());
        // SAFETY: the address is from mapping this buffer, and is not used again.
        enqueued("clEnqueueUnmapMemObject", unsafe {
            commands::enqueue_unmap_mem_object(queue, buffer, address.cast(), 0, null())
        })?;
        self.address = None;
        Ok(())
    }
}

impl Drop for MappedMemory {
    fn drop(&mut self) {
        if self.address.is_some() {
            let _ = self.enqueue_unmap().and_then(|()| self.queue.finish());
        }
    }
}

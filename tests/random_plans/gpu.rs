//! The OpenCL device, and buffers with guard zones.

use std::mem::ManuallyDrop;

use clFFT::envelope::{self, Envelope};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, Device, get_all_devices};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::{CL_BLOCKING, cl_mem};

use crate::storage::junk;

pub struct Gpu {
    pub device: Device,
    pub context: Context,
    pub queue: CommandQueue,
}

impl Gpu {
    /// The first GPU, or else the first device.
    pub fn open() -> Self {
        let first = |kind| get_all_devices(kind).ok()?.first().copied();
        let id = first(CL_DEVICE_TYPE_GPU).or_else(|| first(CL_DEVICE_TYPE_ALL));
        let device = Device::new(id.expect("no OpenCL device was found"));
        let context = Context::from_device(&device).unwrap();
        Self { queue: CommandQueue::create_default(&context, 0).unwrap(), device, context }
    }

    pub fn name(&self) -> String {
        self.device.name().unwrap()
    }

    pub fn envelope(&self) -> Envelope {
        // SAFETY: `self` keeps the device alive.
        unsafe { envelope::Device::retain(self.device.id()) }.unwrap().envelope().unwrap()
    }

    pub fn buffer(&self, bytes: usize) -> Buffer<u8> {
        // SAFETY: no host pointer is given.
        unsafe { Buffer::create(&self.context, CL_MEM_READ_WRITE, bytes, std::ptr::null_mut()) }
            .unwrap()
    }

    pub fn write(&self, buffer: &Buffer<u8>, at: usize, bytes: &[u8]) {
        let mut same = ManuallyDrop::new(Buffer::new(buffer.get()));
        // SAFETY: the call blocks, so `bytes` outlives it.
        unsafe { self.queue.enqueue_write_buffer(&mut same, CL_BLOCKING, at, bytes, &[]) }.unwrap();
    }

    pub fn read(&self, buffer: &Buffer<u8>, at: usize, len: usize) -> Vec<u8> {
        let mut bytes = vec![0; len];
        // SAFETY: the call blocks, so `bytes` outlives it.
        unsafe { self.queue.enqueue_read_buffer(buffer, CL_BLOCKING, at, &mut bytes, &[]) }
            .unwrap();
        bytes
    }
}

/// A buffer of exactly the size of its contents, which may be cut out of a larger one.
pub struct Guarded {
    pub name: String,
    inner: Option<Buffer<u8>>,
    whole: Buffer<u8>,
    guard: Vec<u8>,
    len: usize,
}

impl Guarded {
    pub fn new(gpu: &Gpu, name: String, contents: &[u8], guarded: bool) -> Self {
        let guard = junk(if guarded { 1 << 14 } else { 0 }, 4, 200);
        let len = contents.len();
        let whole = gpu.buffer(len + 2 * guard.len());
        gpu.write(&whole, guard.len(), contents);
        let inner = guarded.then(|| {
            gpu.write(&whole, 0, &guard);
            gpu.write(&whole, guard.len() + len, &guard);
            // SAFETY: the region lies inside the buffer.
            unsafe { whole.create_sub_buffer(CL_MEM_READ_WRITE, guard.len(), len) }.unwrap()
        });
        Self { name, inner, whole, guard, len }
    }

    pub fn raw(&self) -> cl_mem {
        self.inner.as_ref().unwrap_or(&self.whole).get()
    }

    pub fn replace(&self, gpu: &Gpu, contents: &[u8]) {
        gpu.write(self.inner.as_ref().unwrap_or(&self.whole), 0, contents);
    }

    pub fn contents(&self, gpu: &Gpu) -> Result<Vec<u8>, String> {
        let margin = self.guard.len();
        for (at, place) in [(0, "before"), (margin + self.len, "after")] {
            if margin > 0 && gpu.read(&self.whole, at, margin) != self.guard {
                return Err(format!("memory {place} the {} was written", self.name));
            }
        }
        Ok(gpu.read(&self.whole, margin, self.len))
    }
}

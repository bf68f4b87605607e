//! A queue and the buffers that hold one piece at a time.

use std::collections::HashMap;
use std::ptr::null;

use opencl3::command_queue::enqueue_write_buffer;
use opencl3::types::{CL_BLOCKING, cl_mem_flags};

use super::queue::{Queue, allocate, enqueued};
use super::trip::{BufferNeed, BufferRole};
use crate::error::Result;
use crate::opencl::{Buffer, Context, Device};
use crate::runtime::QueueInfo;

pub struct Lane {
    pub context: Context,
    device: Device,
    pub queue: Queue,
    /// With their sizes.
    buffers: HashMap<BufferRole, (Buffer, u64)>,
}

impl Lane {
    pub fn new(context: &Context, device: &Device) -> Result<Self> {
        let (queue, buffers) = (Queue::new(context, device)?, HashMap::new());
        Ok(Self { context: context.clone(), device: device.clone(), queue, buffers })
    }

    /// What it would hold once it had met these needs, windows included.
    pub fn bytes_with(&self, needs: &[BufferNeed]) -> u64 {
        let lacking = |need: &BufferNeed| match self.buffers.get(&need.role) {
            Some((_, held)) if !need.is_window => need.bytes.saturating_sub(*held),
            _ => need.bytes,
        };
        self.buffers.values().map(|held| held.1).chain(needs.iter().map(lacking)).sum()
    }

    pub fn free_buffers(&mut self) {
        self.buffers.clear();
    }

    pub fn provide(&mut self, needs: &[BufferNeed], flags: cl_mem_flags) -> Result<()> {
        for &BufferNeed { role, bytes, is_window } in needs {
            if !is_window && self.buffers.get(&role).is_none_or(|held| held.1 < bytes) {
                self.buffers.remove(&role);
                self.buffers.insert(role, (allocate(&self.context, flags, bytes)?, bytes));
                // A driver may look for the memory only now, and no result has been stored yet.
                self.write(role, 0, &[0])?;
            }
        }
        Ok(())
    }

    pub fn queue_info(&self) -> QueueInfo {
        let (context, device) = (self.context.raw(), self.device.raw());
        QueueInfo { raw: self.queue.raw(), context, device, in_order: true }
    }

    pub fn buffer(&self, role: BufferRole) -> &Buffer {
        &self.buffers[&role].0
    }

    pub fn write(&self, role: BufferRole, offset: u64, bytes: &[u8]) -> Result<()> {
        let (queue, buffer, data) = (self.queue.raw(), self.buffer(role).raw(), bytes.as_ptr());
        // SAFETY: the write blocks, so the slice outlives it. The driver checks the range.
        let write = unsafe {
            let (offset, size) = (offset as usize, bytes.len());
            enqueue_write_buffer(queue, buffer, CL_BLOCKING, offset, size, data.cast(), 0, null())
        };
        enqueued("clEnqueueWriteBuffer", write).map(drop)
    }
}

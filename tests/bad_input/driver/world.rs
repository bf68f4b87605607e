//! The OpenCL objects that the sequences choose from.

use std::ptr::null_mut;

use opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::memory::{Buffer, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY};
use opencl3::types::CL_BLOCKING;

use super::dry;

const LARGE: usize = 1 << 20;
/// Bytes of the large buffers' start that are watched for writes by calls that fail.
const WATCHED: usize = 4096;

pub struct World {
    /// Plans belong in the first.
    pub contexts: [Context; 2],
    /// In order, out of order, and of the second context.
    pub queues: [CommandQueue; 3],
    /// Four that suit most plans.
    pub large: [Buffer<u8>; 4],
    /// Short, restricted, overlapping and foreign ones.
    pub odd: Vec<Buffer<u8>>,
}

impl World {
    pub fn new() -> Self {
        // Set before the driver starts threads, so that later changes only swap one pointer.
        // SAFETY: no other thread is reading the environment yet.
        unsafe { std::env::set_var("CLFFT_LIMITS", "") };
        let devices = get_all_devices(CL_DEVICE_TYPE_ALL).unwrap();
        let device = Device::new(*devices.first().expect("an OpenCL device"));
        let contexts = [(); 2].map(|()| Context::from_device(&device).unwrap());
        contexts.iter().for_each(dry::prepare);
        let [own, other] = &contexts;
        let unordered =
            device.queue_on_host_properties().unwrap() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        let queues = [(own, 0), (own, unordered), (other, 0)].map(|(context, properties)| {
            CommandQueue::create_default(context, properties).unwrap()
        });
        let buffer = |context, flags, bytes| {
            // SAFETY: no host memory is named.
            unsafe { Buffer::create(context, flags, bytes, null_mut()) }.unwrap()
        };
        let large = [(); 4].map(|()| buffer(own, CL_MEM_READ_WRITE, LARGE));
        let mut odd = vec![
            buffer(own, CL_MEM_READ_WRITE, 1),
            buffer(own, CL_MEM_READ_WRITE, 127 * 8),
            buffer(own, CL_MEM_READ_ONLY, LARGE),
            buffer(own, CL_MEM_WRITE_ONLY, LARGE),
            buffer(other, CL_MEM_READ_WRITE, LARGE),
        ];
        for (start, bytes) in [(0, 128), (1024, LARGE / 2)] {
            // SAFETY: the region lies in its parent.
            odd.push(
                unsafe { large[0].create_sub_buffer(CL_MEM_READ_WRITE, start, bytes) }.unwrap(),
            );
        }
        Self { contexts, queues, large, odd }
    }

    pub fn finish(&self) {
        self.queues.iter().for_each(|queue| queue.finish().unwrap());
    }

    pub fn watched_bytes(&self) -> Vec<u8> {
        self.finish();
        let mut bytes = vec![0; WATCHED * self.large.len()];
        for (buffer, part) in self.large.iter().zip(bytes.chunks_mut(WATCHED)) {
            // SAFETY: the read blocks, and lies in the buffer.
            unsafe { self.queues[0].enqueue_read_buffer(buffer, CL_BLOCKING, 0, part, &[]) }
                .unwrap();
        }
        bytes
    }
}

//! A context, a queue and buffers on an OpenCL device, and the benchmark's own kernels there.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ptr::{null, null_mut};
use std::rc::Rc;

use anyhow::{Context as _, Result, anyhow, ensure};
use opencl_sys::clEnqueueNDRangeKernel;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::error_codes::{CL_SUCCESS, ClError};
use opencl3::kernel::Kernel;
use opencl3::memory::{CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use super::{Memory, RawBuffer, SLOTS};
use crate::case::Scalar;
use crate::device::ListedDevice;
use crate::signal::TestSignal;

const HELPERS: &str = include_str!("helpers.cl");
const WORK_GROUP: u64 = 256;

pub type OwnedBuffer = opencl3::memory::Buffer<u8>;

pub struct OpenCl {
    slots: RefCell<[Option<OwnedBuffer>; SLOTS]>,
    helpers: RefCell<HashMap<String, Rc<Helper>>>,
    pub queue: CommandQueue,
    pub context: Context,
    pub device: ListedDevice,
}

/// One of the kernels in `helpers.cl`.
pub struct Helper {
    kernel: Kernel,
    work_group: u64,
}

impl OpenCl {
    pub fn open(device: ListedDevice) -> Result<Self> {
        let cannot = || format!("cannot open {}", device.title());
        let context = Context::from_device(&device.id.into()).with_context(cannot)?;
        let queue = CommandQueue::create_default(&context, 0).with_context(cannot)?;
        Ok(Self { slots: RefCell::default(), helpers: RefCell::default(), queue, context, device })
    }

    pub fn upload(&self, bytes: &[u8]) -> Result<OwnedBuffer> {
        let (flags, data) = (CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes.as_ptr().cast_mut());
        // SAFETY: the driver copies `bytes` during the call.
        Ok(unsafe { OwnedBuffer::create(&self.context, flags, bytes.len(), data.cast()) }?)
    }

    /// The kernel of `helpers.cl` that `name` selects, on elements of `lanes` scalars.
    pub fn helper(&self, name: &str, scalar: Scalar, lanes: u64) -> Result<Rc<Helper>> {
        let lanes = if lanes > 1 { lanes.to_string() } else { String::new() };
        let (type_name, bytes, bits) =
            (scalar.opencl_name(), scalar.bytes(), scalar.fraction_bits());
        let options =
            format!("-D{name} -DSCALAR={type_name}{lanes} -DSCALAR_BYTES={bytes} -DBITS={bits}");
        if let Some(helper) = self.helpers.borrow().get(&options) {
            return Ok(helper.clone());
        }
        let program = Program::create_and_build_from_source(&self.context, HELPERS, &options)
            .map_err(|log| anyhow!("the benchmark's own kernel does not build: {log}"))?;
        let kernel = Kernel::create(&program, "helper")?;
        let largest = kernel.get_work_group_size(self.device.id)? as u64;
        let work_group = WORK_GROUP.min(largest).min(self.device.facts.max_group);
        let helper = Rc::new(Helper { kernel, work_group });
        self.helpers.borrow_mut().insert(options, helper.clone());
        Ok(helper)
    }

    /// Runs `helper` on at least `items[0]` by `items[1]` work-items.
    ///
    /// # Safety
    /// The arguments are the kernel's, and the buffers hold all that it addresses.
    pub unsafe fn launch(
        &self,
        helper: &Helper,
        buffers: &[RawBuffer],
        numbers: &[u64],
        items: [u64; 2],
    ) -> Result<()> {
        let global =
            [items[0].max(1).next_multiple_of(helper.work_group) as usize, items[1] as usize];
        let local = [helper.work_group as usize, 1];
        let (queue, kernel) = (self.queue.get(), helper.kernel.get());
        let (global, local) = (global.as_ptr(), local.as_ptr());
        // SAFETY: by this function's contract. The call is raw because opencl3 would make an event,
        // which the transforms that this is timed against do not.
        let status = unsafe {
            for (index, buffer) in (0..).zip(buffers) {
                helper.kernel.set_arg(index, buffer)?;
            }
            for (index, number) in (buffers.len() as u32..).zip(numbers) {
                helper.kernel.set_arg(index, number)?;
            }
            clEnqueueNDRangeKernel(queue, kernel, 2, null(), global, local, 0, null(), null_mut())
        };
        ensure!(status == CL_SUCCESS, ClError(status));
        Ok(())
    }

    fn allocate(&self, bytes: u64) -> Result<OwnedBuffer> {
        let bytes = bytes as usize;
        // SAFETY: no host memory is given, and the pattern is copied during the call.
        unsafe {
            let mut buffer =
                OwnedBuffer::create(&self.context, CL_MEM_READ_WRITE, bytes, null_mut())?;
            // Drivers allocate on first use, which must not fall into a timing.
            let pattern = &[0; 16][..1 << bytes.trailing_zeros().min(4)];
            self.queue.enqueue_fill_buffer(&mut buffer, pattern, 0, bytes, &[])?;
            Ok(buffer)
        }
    }
}

impl Memory for OpenCl {
    fn reserve(&self, slot: usize, bytes: u64) -> Result<RawBuffer> {
        let slot = &mut self.slots.borrow_mut()[slot];
        // A smaller buffer goes before its successor comes.
        let kept =
            slot.take().filter(|buffer| buffer.size().is_ok_and(|size| size as u64 >= bytes));
        Ok(slot.insert(kept.map_or_else(|| self.allocate(bytes), Ok)?).get())
    }

    fn fill(&self, buffer: RawBuffer, signal: &TestSignal) -> Result<()> {
        let helper = self.helper("FILL", signal.scalar, 1)?;
        let [pitch, width, nyquist] =
            signal.silence.map_or([0; 3], |s| [s.pitch, s.width, s.nyquist]);
        let numbers = [signal.count, signal.seed, pitch, width, nyquist];
        // SAFETY: the buffer was reserved for the side that the signal describes.
        unsafe { self.launch(&helper, &[buffer], &numbers, [signal.count, 1]) }
    }

    fn read(&self, buffer: RawBuffer, offset: u64, to: &mut [u8]) -> Result<()> {
        let slots = self.slots.borrow();
        let owned = slots.iter().flatten().find(|owned| owned.get() == buffer);
        let owned = owned.expect("the buffer was reserved here");
        // SAFETY: the read blocks, so `to` outlives it.
        unsafe { self.queue.enqueue_read_buffer(owned, CL_BLOCKING, offset as usize, to, &[]) }?;
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        Ok(self.queue.finish()?)
    }

    fn release(&self) {
        self.slots.take();
    }
}

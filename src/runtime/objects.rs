//! The OpenCL objects that the runtime makes for itself.

use std::ptr::{null, null_mut};

use opencl_sys::clEnqueueNDRangeKernel;
use opencl3::command_queue::{CommandQueue, create_command_queue, enqueue_write_buffer};
use opencl3::error_codes::{CL_INVALID_BUFFER_SIZE, CL_SUCCESS};
use opencl3::kernel::Kernel;
use opencl3::memory::{self, CL_MEM_COPY_HOST_PTR};
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, cl_command_queue, cl_event, cl_mem, cl_mem_flags};

use super::borrowed::QueueInfo;
use crate::envelope::Facts;
use crate::error::{Error, Result};
use crate::opencl::{Buffer, Context, Device, Event, Owned, failed};

pub(super) fn host_size(size: u64) -> Result<usize> {
    size.try_into().map_err(|_| {
        let message = format!("{size} is more than this host can address");
        Error::opencl(CL_INVALID_BUFFER_SIZE, message)
    })
}

impl Buffer {
    pub(super) fn new(context: &Context, facts: &Facts, bytes: u64) -> Result<Self> {
        // SAFETY: no host memory is named.
        unsafe { Self::create(context, facts.allocation_flags(), host_size(bytes)?, null()) }
    }

    /// Needs no queue.
    pub(super) fn holding(context: &Context, access: cl_mem_flags, bytes: &[u8]) -> Result<Self> {
        // SAFETY: the driver only reads the slice, and only during the call.
        unsafe { Self::create(context, access | CL_MEM_COPY_HOST_PTR, bytes.len(), bytes.as_ptr()) }
    }

    unsafe fn create(context: &Context, flags: u64, size: usize, data: *const u8) -> Result<Self> {
        // SAFETY: the callers vouch for `data`.
        unsafe { memory::Buffer::create(context.object(), flags, size, data.cast_mut().cast()) }
            .map(Self::from)
            .map_err(failed("clCreateBuffer"))
            .map_err(|error| Error::new(error.kind, format!("{error} for {size} bytes")))
    }
}

/// An in-order queue of our own, so that baking never waits behind the caller's commands.
pub(super) struct PrivateQueue {
    queue: Owned<CommandQueue>,
    context: Context,
    device: Device,
}

impl PrivateQueue {
    pub fn new(context: &Context, device: &Device) -> Result<Self> {
        // `CommandQueue::create` would leak the queue if its question to the device failed.
        // SAFETY: the context and the device are live.
        let raw = unsafe { create_command_queue(context.raw(), device.raw(), 0) };
        let queue = Owned::new(CommandQueue::new(raw.map_err(failed("clCreateCommandQueue"))?, 3));
        Ok(Self { queue, context: context.clone(), device: device.clone() })
    }

    pub fn info(&self) -> QueueInfo {
        let (context, device) = (self.context.raw(), self.device.raw());
        QueueInfo { raw: self.queue.get(), context, device, in_order: true }
    }

    /// Several threads may fill one buffer, which `CommandQueue`'s method would have to own.
    pub fn write(&self, buffer: &Buffer, offset: u64, bytes: &[u8]) -> Result<()> {
        let (queue, mem, offset) = (self.queue.get(), buffer.raw(), host_size(offset)?);
        let (size, data) = (bytes.len(), bytes.as_ptr().cast());
        // SAFETY: the write blocks, so the slice outlives it. The driver checks the range.
        unsafe { enqueue_write_buffer(queue, mem, CL_BLOCKING, offset, size, data, 0, null()) }
            .map(|done| drop(Event::new(done.into())))
            .map_err(failed("clEnqueueWriteBuffer"))
    }

    /// The buffer's first `count` bytes.
    pub fn read(&self, buffer: &Buffer, count: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; count];
        // SAFETY: the read blocks, so the vector outlives it. The driver checks the range.
        unsafe { self.queue.enqueue_read_buffer(buffer.object(), CL_BLOCKING, 0, &mut bytes, &[]) }
            .map(Event::new)
            .map_err(failed("clEnqueueReadBuffer"))?;
        Ok(bytes)
    }

    pub fn finish(&self) -> Result<()> {
        self.queue.finish().map_err(failed("clFinish"))
    }
}

/// A program that has been built for one device. The options are ours, and hold no NUL.
pub(super) struct Executable {
    program: Owned<Program>,
    device: Device,
}

impl Executable {
    /// The message of a failed build ends with the compiler's log.
    pub fn compile(
        context: &Context,
        device: &Device,
        source: &str,
        options: &str,
    ) -> Result<Self> {
        let program = Program::create_from_source(context.object(), source);
        Self::build(program.map_err(failed("clCreateProgramWithSource"))?, device, options)
    }

    pub fn load(context: &Context, device: &Device, binary: &[u8], options: &str) -> Result<Self> {
        // SAFETY: the device is one of the context's.
        let program =
            unsafe { Program::create_from_binary(context.object(), &[device.raw()], &[binary]) };
        Self::build(program.map_err(failed("clCreateProgramWithBinary"))?, device, options)
    }

    fn build(program: Program, device: &Device, options: &str) -> Result<Self> {
        let mut this = Self { program: Owned::new(program), device: device.clone() };
        match this.program.build(&[device.raw()], options).map_err(failed("clBuildProgram")) {
            Ok(()) => Ok(this),
            Err(error) => Err(Error::new(error.kind, format!("{error}:\n{}", this.log()))),
        }
    }

    pub fn log(&self) -> String {
        let log = self.program.get_build_log(self.device.raw());
        log.map_or_else(|error| format!("(no log: {error})"), |log| log.trim().to_owned())
    }

    /// `None` unless the driver offers exactly one, as it should for a program that was built for
    /// one of its devices.
    pub fn binary(&self) -> Result<Option<Vec<u8>>> {
        let mut binaries = self.program.get_binaries().map_err(failed("clGetProgramInfo"))?;
        binaries.retain(|binary| !binary.is_empty());
        Ok(binaries.pop().filter(|_| binaries.is_empty()))
    }

    pub fn kernel(&self, name: &str) -> Result<KernelObject> {
        let kernel = Kernel::create(&self.program, name).map_err(failed("clCreateKernel"))?;
        Ok(KernelObject(Owned::new(kernel)))
    }
}

/// What a kernel's argument is set to.
#[derive(Clone, Copy, Debug)]
pub(super) enum ArgValue {
    Buffer(cl_mem),
    Words([u64; 4]),
    Word(u64),
}

/// The sizes of a launch, which are 1 in all dimensions but the first.
#[derive(Clone, Copy, Debug)]
pub(super) struct NdRange {
    pub items: usize,
    pub group: usize,
    pub dimensions: u32,
}

/// Whether a launch makes an event, which costs some drivers microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tracking {
    Untracked,
    WithEvent,
}

/// Never shared, since a kernel's arguments are the one thing that OpenCL does not lock.
pub(super) struct KernelObject(Owned<Kernel>);

impl KernelObject {
    /// # Safety
    /// A buffer is null or live.
    #[inline(always)]
    pub unsafe fn set(&mut self, index: usize, value: ArgValue) -> Result<()> {
        // SAFETY: by this function's contract, and the kernel is ours alone.
        unsafe {
            match &value {
                ArgValue::Buffer(buffer) => self.0.set_arg(index as u32, buffer),
                ArgValue::Word(word) => self.0.set_arg(index as u32, word),
                ArgValue::Words(words) => self.0.set_arg(index as u32, words),
            }
        }
        .map_err(failed("clSetKernelArg"))
    }

    /// A raw call, since `opencl3` makes an event for every command.
    ///
    /// # Safety
    /// The queue, the events and the arguments are live, and the kernel stays within its buffers.
    pub unsafe fn launch(
        &mut self,
        queue: cl_command_queue,
        range: NdRange,
        wait: &[cl_event],
        tracking: Tracking,
    ) -> Result<Option<Event>> {
        let (mut event, wants_event) = (null_mut(), tracking == Tracking::WithEvent);
        // SAFETY: by this function's contract. An empty list is passed as null, as it must be.
        let status = unsafe {
            clEnqueueNDRangeKernel(
                queue,
                self.0.get(),
                range.dimensions,
                null(),
                [range.items, 1, 1].as_ptr(),
                [range.group, 1, 1].as_ptr(),
                wait.len() as u32,
                if wait.is_empty() { null() } else { wait.as_ptr() },
                if wants_event { &mut event } else { null_mut() },
            )
        };
        match status {
            CL_SUCCESS => Ok(wants_event.then(|| Event::new(event.into()))),
            _ => Err(failed("clEnqueueNDRangeKernel")(status)),
        }
    }

    /// The answer to one of `opencl3`'s questions about the kernel's work-groups.
    pub fn ask<T>(&self, question: impl FnOnce(&Kernel) -> opencl3::Result<T>) -> Result<T> {
        question(&self.0).map_err(failed("clGetKernelWorkGroupInfo"))
    }
}

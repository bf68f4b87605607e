//! The OpenCL objects that the runtime makes for itself.

use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};

use opencl_sys::*;

use super::{Buffer, Context, Device, Event, QueueInfo, Target};
use crate::envelope::driver::{Plain, Reference, Release, check, query, query_list, text};
use crate::error::{Error, ErrorKind, Result};

/// Owns what `create` makes. `release` must be the call that takes such an object.
unsafe fn created(
    call: &str,
    release: Release,
    create: impl FnOnce(*mut cl_int) -> *mut c_void,
) -> Result<Reference> {
    let mut status = CL_SUCCESS;
    let raw = create(&mut status);
    check(call, status)?;
    // SAFETY: a new object comes with one reference, which is ours.
    Ok(unsafe { Reference::new(raw, release) })
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::new(ErrorKind::Bug, format!("{text:?} holds a NUL")))
}

pub(super) fn host_size(size: u64) -> Result<usize> {
    size.try_into().map_err(|_| {
        let message = format!("{size} is more than this host can address");
        Error::opencl(CL_INVALID_BUFFER_SIZE, message)
    })
}

impl Buffer {
    pub(super) fn new(target: &Target, bytes: u64) -> Result<Self> {
        let Target { context, facts, .. } = target;
        // SAFETY: no host memory is named.
        unsafe { Self::create(context, facts.allocation_flags(), host_size(bytes)?, null_mut()) }
    }

    /// Needs no queue.
    pub(super) fn holding(context: &Context, access: cl_mem_flags, bytes: &[u8]) -> Result<Self> {
        let (flags, data) = (access | CL_MEM_COPY_HOST_PTR, bytes.as_ptr().cast_mut().cast());
        // SAFETY: the driver only reads the slice, and only during the call.
        unsafe { Self::create(context, flags, bytes.len(), data) }
    }

    unsafe fn create(
        context: &Context,
        flags: u64,
        size: usize,
        data: *mut c_void,
    ) -> Result<Self> {
        let mut status = CL_SUCCESS;
        // SAFETY: the context is live, and the callers vouch for `data`.
        let raw = unsafe { clCreateBuffer(context.raw(), flags, size, data, &mut status) };
        check("clCreateBuffer", status)
            .map_err(|error| Error::new(error.kind, format!("{error} for {size} bytes")))?;
        // SAFETY: a new buffer comes with one reference, which is ours.
        Ok(unsafe { Self::adopt(raw) })
    }
}

/// An in-order queue of our own, so that baking never waits behind the caller's commands.
pub(super) struct PrivateQueue {
    queue: Reference,
    context: Context,
    device: Device,
}

impl PrivateQueue {
    pub fn new(context: &Context, device: &Device) -> Result<Self> {
        // SAFETY: the context and the device are live.
        let queue = unsafe {
            created("clCreateCommandQueue", clReleaseCommandQueue, |status| {
                clCreateCommandQueue(context.raw(), device.raw(), 0, status)
            })
        }?;
        Ok(Self { queue, context: context.clone(), device: device.clone() })
    }

    pub fn info(&self) -> QueueInfo {
        let (context, device) = (self.context.raw(), self.device.raw());
        QueueInfo { raw: self.queue.raw(), context, device, in_order: true }
    }

    pub fn write(&self, buffer: &Buffer, offset: u64, bytes: &[u8]) -> Result<()> {
        let (queue, mem, offset) = (self.queue.raw(), buffer.raw(), host_size(offset)?);
        let (size, data) = (bytes.len(), bytes.as_ptr().cast());
        // SAFETY: the write blocks, so the slice outlives it. The driver checks the range.
        check("clEnqueueWriteBuffer", unsafe {
            clEnqueueWriteBuffer(queue, mem, CL_TRUE, offset, size, data, 0, null(), null_mut())
        })
    }

    pub fn read<T: Plain>(&self, buffer: &Buffer, values: &mut [T]) -> Result<()> {
        let (queue, mem) = (self.queue.raw(), buffer.raw());
        let (size, data) = (size_of_val(values), values.as_mut_ptr().cast());
        // SAFETY: the read blocks, so the slice outlives it. The driver checks the range.
        check("clEnqueueReadBuffer", unsafe {
            clEnqueueReadBuffer(queue, mem, CL_TRUE, 0, size, data, 0, null(), null_mut())
        })
    }

    pub fn finish(&self) -> Result<()> {
        // SAFETY: the queue is live.
        check("clFinish", unsafe { clFinish(self.queue.raw()) })
    }
}

/// A program that has been built for one device.
pub(super) struct Executable {
    program: Reference,
    // Caches know these two by address, so they must live as long as the program.
    _context: Context,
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
        let (start, length) = (source.as_ptr().cast(), source.len());
        // SAFETY: the context is live, and the one string has the length given.
        let program = unsafe {
            created("clCreateProgramWithSource", clReleaseProgram, |status| {
                clCreateProgramWithSource(context.raw(), 1, &start, &length, status)
            })
        }?;
        Self { program, _context: context.clone(), device: device.clone() }.build(options)
    }

    pub fn load(context: &Context, device: &Device, binary: &[u8], options: &str) -> Result<Self> {
        let (id, start, length) = (device.raw(), binary.as_ptr(), binary.len());
        // SAFETY: the context and the device are live, and the one binary has the length given.
        let program = unsafe {
            created("clCreateProgramWithBinary", clReleaseProgram, |status| {
                clCreateProgramWithBinary(
                    context.raw(),
                    1,
                    &id,
                    &length,
                    &start,
                    null_mut(),
                    status,
                )
            })
        }?;
        Self { program, _context: context.clone(), device: device.clone() }.build(options)
    }

    fn build(self, options: &str) -> Result<Self> {
        let (program, device, options) =
            (self.program.raw(), self.device.raw(), c_string(options)?);
        // SAFETY: the objects are live, and with no callback the call returns when it is done.
        let status =
            unsafe { clBuildProgram(program, 1, &device, options.as_ptr(), None, null_mut()) };
        match check("clBuildProgram", status) {
            Ok(()) => Ok(self),
            Err(error) => Err(Error::new(error.kind, format!("{error}:\n{}", self.log()))),
        }
    }

    pub fn log(&self) -> String {
        let (program, device) = (self.program.raw(), self.device.raw());
        let log = query_list("clGetProgramBuildInfo", |size, out, needed| {
            // SAFETY: the objects are live, and `out` holds `size` bytes.
            unsafe {
                clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, out, needed)
            }
        });
        log.map_or_else(|error| format!("(no log: {error})"), text)
    }

    /// `None` unless the driver offers exactly one, as it should for a program that was built for
    /// one of its devices.
    pub fn binary(&self) -> Result<Option<Vec<u8>>> {
        let get = |name, size, out, needed| {
            // SAFETY: the program is live, and `out` holds `size` bytes. For the binaries, each
            // of its pointers leads to as many bytes as the driver asked for.
            unsafe { clGetProgramInfo(self.program.raw(), name, size, out, needed) }
        };
        let sizes: Vec<usize> = query_list("clGetProgramInfo", |size, out, needed| {
            get(CL_PROGRAM_BINARY_SIZES, size, out, needed)
        })?;
        let mut binaries: Vec<Vec<u8>> = sizes.iter().map(|&size| vec![0; size]).collect();
        let mut starts: Vec<*mut u8> = binaries
            .iter_mut()
            .map(|binary| if binary.is_empty() { null_mut() } else { binary.as_mut_ptr() })
            .collect();
        let (size, out) = (size_of_val(&starts[..]), starts.as_mut_ptr().cast());
        check("clGetProgramInfo", get(CL_PROGRAM_BINARIES, size, out, null_mut()))?;
        binaries.retain(|binary| !binary.is_empty());
        Ok(binaries.pop().filter(|_| binaries.is_empty()))
    }

    pub fn kernel(&self, name: &str) -> Result<KernelObject> {
        let name = c_string(name)?;
        // SAFETY: the program is live, and the name ends in a NUL.
        let kernel = unsafe {
            created("clCreateKernel", clReleaseKernel, |status| {
                clCreateKernel(self.program.raw(), name.as_ptr(), status)
            })
        }?;
        Ok(KernelObject(kernel))
    }
}

/// A kernel argument.
#[derive(Clone, Copy, Debug)]
pub(super) enum Value {
    Buffer(cl_mem),
    Words([u64; 4]),
}

/// The sizes of a launch, which are 1 in all dimensions but the first.
#[derive(Clone, Copy, Debug)]
pub(super) struct Range {
    pub items: usize,
    pub group: usize,
    pub dimensions: u32,
}

impl Range {
    pub fn line(items: usize, group: usize) -> Self {
        Self { items, group, dimensions: 1 }
    }
}

/// Never shared, since a kernel's arguments are the one thing that OpenCL does not lock.
pub(super) struct KernelObject(Reference);

impl KernelObject {
    /// # Safety
    /// A buffer is null or live.
    pub unsafe fn set(&mut self, index: usize, value: Value) -> Result<()> {
        fn parts<T>(value: &T) -> (usize, *const c_void) {
            (size_of::<T>(), std::ptr::from_ref(value).cast())
        }
        let (size, data) = match &value {
            Value::Buffer(buffer) => parts(buffer),
            Value::Words(words) => parts(words),
        };
        // SAFETY: the kernel is live and ours alone, and `data` holds `size` bytes.
        check("clSetKernelArg", unsafe { clSetKernelArg(self.0.raw(), index as u32, size, data) })
    }

    /// # Safety
    /// The queue, the events and the arguments are live, and the kernel stays within its buffers.
    pub unsafe fn launch(
        &mut self,
        queue: cl_command_queue,
        range: Range,
        wait: &[cl_event],
        wants_event: bool,
    ) -> Result<Option<Event>> {
        let mut event = null_mut();
        // SAFETY: by this function's contract. An empty list is passed as null, as it must be.
        let status = unsafe {
            clEnqueueNDRangeKernel(
                queue,
                self.0.raw(),
                range.dimensions,
                null(),
                [range.items, 1, 1].as_ptr(),
                [range.group, 1, 1].as_ptr(),
                wait.len() as u32,
                if wait.is_empty() { null() } else { wait.as_ptr() },
                if wants_event { &mut event } else { null_mut() },
            )
        };
        check("clEnqueueNDRangeKernel", status)?;
        // SAFETY: the call gave us a reference to a new event.
        Ok(wants_event.then(|| unsafe { Event::adopt(event) }))
    }

    pub fn max_group(&self, device: &Device) -> Result<u64> {
        self.value::<usize>(device, CL_KERNEL_WORK_GROUP_SIZE).map(|items| items as u64)
    }

    pub fn local_bytes(&self, device: &Device) -> Result<u64> {
        self.value(device, CL_KERNEL_LOCAL_MEM_SIZE)
    }

    pub fn private_bytes(&self, device: &Device) -> Result<u64> {
        self.value(device, CL_KERNEL_PRIVATE_MEM_SIZE)
    }

    fn value<T: Plain>(&self, device: &Device, name: cl_uint) -> Result<T> {
        query("clGetKernelWorkGroupInfo", |size, out, needed| {
            // SAFETY: the objects are live, and `out` holds `size` bytes.
            unsafe { clGetKernelWorkGroupInfo(self.0.raw(), device.raw(), name, size, out, needed) }
        })
    }
}

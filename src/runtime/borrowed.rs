//! Questions to the caller's objects, which each enqueue borrows and asks anew.
//!
//! These are raw calls. They make up much of an enqueue's host time, to which `opencl3` would add
//! its dispatch on each question's type, and its objects would release what we only borrow.

use std::ffi::c_void;
use std::ptr::null_mut;

use opencl_sys::*;

use crate::error::{Error, Result};
use crate::opencl::failed;

/// A type for which every bit pattern is a value, so that a driver may write it.
trait Plain: Copy + Default {}
impl Plain for u32 {}
impl Plain for u64 {}
impl Plain for usize {}
impl Plain for *mut c_void {}

type GetInfo = unsafe extern "system" fn(*mut c_void, u32, usize, *mut c_void, *mut usize) -> i32;

/// # Safety
/// `object` is null, which is an error, or a live object of the type that `get` takes.
unsafe fn ask<T: Plain>(
    call: &'static str,
    get: GetInfo,
    object: *mut c_void,
    name: cl_uint,
) -> Result<T> {
    let mut value = T::default();
    // SAFETY: by this function's contract, and `value` has the size given.
    match unsafe { get(object, name, size_of::<T>(), (&raw mut value).cast(), null_mut()) } {
        CL_SUCCESS => Ok(value),
        status => Err(failed(call)(status)),
    }
}

/// # Safety
/// `event` is live.
pub(super) unsafe fn event_info(event: cl_event, name: cl_event_info) -> Result<cl_uint> {
    // SAFETY: by this function's contract.
    unsafe { ask("clGetEventInfo", clGetEventInfo, event, name) }
}

/// A queue that is borrowed for one call. Nothing in it is retained.
#[derive(Clone, Copy, Debug)]
pub struct QueueInfo {
    pub raw: cl_command_queue,
    pub context: cl_context,
    pub device: cl_device_id,
    pub in_order: bool,
}

impl QueueInfo {
    /// # Safety
    /// `raw` is null, which is an error, or a live queue.
    #[inline(always)]
    pub unsafe fn of(raw: cl_command_queue) -> Result<Self> {
        unsafe fn value<T: Plain>(raw: cl_command_queue, name: cl_uint) -> Result<T> {
            // SAFETY: by the contract of `of`.
            unsafe { ask("clGetCommandQueueInfo", clGetCommandQueueInfo, raw, name) }
        }
        // SAFETY: by this function's contract.
        unsafe {
            let properties: u64 = value(raw, CL_QUEUE_PROPERTIES)?;
            Ok(Self {
                raw,
                context: value(raw, CL_QUEUE_CONTEXT)?,
                device: value(raw, CL_QUEUE_DEVICE)?,
                in_order: properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0,
            })
        }
    }
}

/// A buffer that is borrowed for one call. Each question is one OpenCL call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferRef(cl_mem);

impl BufferRef {
    /// # Safety
    /// `raw` is null, which makes every question an error, or live while the result is used.
    pub unsafe fn new(raw: cl_mem) -> Self {
        Self(raw)
    }

    pub fn bytes(self) -> Result<u64> {
        self.value::<usize>(CL_MEM_SIZE).map(|bytes| bytes as u64)
    }

    pub fn flags(self) -> Result<cl_mem_flags> {
        self.value(CL_MEM_FLAGS)
    }

    pub fn context(self) -> Result<cl_context> {
        self.value(CL_MEM_CONTEXT)
    }

    /// 0 unless it lies in the caller's own memory.
    pub fn host_address(self) -> Result<usize> {
        self.value(CL_MEM_HOST_PTR)
    }

    /// A driver may take an image or a pipe for a kernel's buffer, and give garbage.
    #[inline]
    pub fn refuse_image(self, name: &str) -> Result<()> {
        if self.value::<u32>(CL_MEM_TYPE)? == CL_MEM_OBJECT_BUFFER {
            return Ok(());
        }
        Err(Error::opencl(
            CL_INVALID_MEM_OBJECT,
            format!("the {name} is an image or a pipe, not a buffer"),
        ))
    }

    /// The allocation that it lies in, which is itself unless it is a sub-buffer, and its byte
    /// offset there.
    #[inline(always)]
    pub fn origin(self) -> Result<(cl_mem, u64)> {
        let parent: cl_mem = self.value(CL_MEM_ASSOCIATED_MEMOBJECT)?;
        if parent.is_null() {
            return Ok((self.0, 0));
        }
        Ok((parent, self.value::<usize>(CL_MEM_OFFSET)? as u64))
    }

    fn value<T: Plain>(self, name: cl_mem_info) -> Result<T> {
        // SAFETY: by the contract of `new`.
        unsafe { ask("clGetMemObjectInfo", clGetMemObjectInfo, self.0, name) }
    }
}

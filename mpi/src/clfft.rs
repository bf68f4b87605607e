//! The part of libclFFT's C API that this library calls, and a local transform made with it.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};

use opencl3::types::{cl_command_queue, cl_context, cl_event, cl_mem};

use crate::error::{Error, Result};

pub const BUGCHECK: i32 = 4096;
pub const NOT_IMPLEMENTED: i32 = 4097;
pub const INVALID_PLAN: i32 = 4102;
pub const FORWARD: i32 = -1;
pub const BACKWARD: i32 = 1;
pub const COMPLEX_INTERLEAVED: i32 = 1;
pub const HERMITIAN_INTERLEAVED: i32 = 3;
pub const REAL: i32 = 5;
pub const SINGLE: i32 = 1;
pub const DOUBLE: i32 = 2;
pub const SINGLE_FAST: i32 = 3;
pub const DOUBLE_FAST: i32 = 4;
const IN_PLACE: i32 = 1;
const OUT_OF_PLACE: i32 = 2;

#[repr(C)]
pub struct Axis {
    pub length: usize,
    pub in_stride: usize,
    pub out_stride: usize,
}

unsafe extern "C" {
    fn clfftCreateDefaultPlan(
        plan: *mut usize,
        context: cl_context,
        dim: i32,
        lengths: *const usize,
    ) -> i32;
    fn clfftDestroyPlan(plan: *mut usize) -> i32;
    safe fn clfftSetPlanPrecision(plan: usize, precision: i32) -> i32;
    safe fn clfftSetLayout(plan: usize, input: i32, output: i32) -> i32;
    safe fn clfftSetResultLocation(plan: usize, location: i32) -> i32;
    safe fn clfftExtSetPlanScale(plan: usize, direction: i32, scale: f64) -> i32;
    fn clfftExtSetPlanGeometry(
        plan: usize,
        axis_count: u32,
        axes: *const Axis,
        batch_axis_count: u32,
        batch_axes: *const Axis,
    ) -> i32;
    fn clfftBakePlan(
        plan: usize,
        queue_count: u32,
        queues: *const cl_command_queue,
        notify: *const c_void,
        data: *mut c_void,
    ) -> i32;
    fn clfftGetTmpBufSize(plan: usize, bytes: *mut usize) -> i32;
    fn clfftEnqueueTransform(
        plan: usize,
        direction: i32,
        queue_count: u32,
        queues: *const cl_command_queue,
        wait_count: u32,
        wait: *const cl_event,
        event: *mut cl_event,
        inputs: *const cl_mem,
        outputs: *const cl_mem,
        scratch: cl_mem,
    ) -> i32;
    fn clfftExtGetLastError(size: usize, text: *mut c_char, full_size: *mut usize) -> i32;
}

fn checked(status: i32) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    let mut text = [0u8; 2048];
    // SAFETY: the array has that size.
    unsafe { clfftExtGetLastError(text.len(), text.as_mut_ptr().cast(), null_mut()) };
    let text = CStr::from_bytes_until_nul(&text).unwrap_or_default();
    Err(Error::opencl(status, text.to_string_lossy()))
}

/// What a local transform is to do. The numbers are libclFFT's constants.
pub struct Settings {
    pub precision: i32,
    pub direction: i32,
    pub in_layout: i32,
    pub out_layout: i32,
    pub in_place: bool,
    pub axes: Vec<Axis>,
    pub batch_axes: Vec<Axis>,
}

/// A baked plan that runs in one direction, unscaled unless told otherwise.
pub struct LocalTransform {
    handle: usize,
    direction: i32,
}

impl LocalTransform {
    /// # Safety
    /// `queue` is a live queue of `context`.
    pub unsafe fn new(
        context: cl_context,
        queue: cl_command_queue,
        settings: &Settings,
    ) -> Result<Self> {
        let Settings { precision, direction, in_layout, out_layout, axes, batch_axes, .. } =
            settings;
        let mut handle = 0;
        // SAFETY: the context is live, and one axis needs one length.
        checked(unsafe { clfftCreateDefaultPlan(&mut handle, context, 1, &1) })?;
        let local = Self { handle, direction: *direction };
        checked(clfftSetPlanPrecision(handle, *precision))?;
        checked(clfftSetLayout(handle, *in_layout, *out_layout))?;
        let location = if settings.in_place { IN_PLACE } else { OUT_OF_PLACE };
        checked(clfftSetResultLocation(handle, location))?;
        let (count, batch_count) = (axes.len() as u32, batch_axes.len() as u32);
        // SAFETY: each list has its count of entries.
        checked(unsafe {
            clfftExtSetPlanGeometry(handle, count, axes.as_ptr(), batch_count, batch_axes.as_ptr())
        })?;
        local.set_scale(1.0)?;
        // SAFETY: the queue is live.
        checked(unsafe { clfftBakePlan(handle, 1, &queue, null(), null_mut()) })?;
        Ok(local)
    }

    /// The next enqueue bakes the plan again, but finds its kernels unchanged.
    pub fn set_scale(&self, scale: f64) -> Result<()> {
        checked(clfftExtSetPlanScale(self.handle, self.direction, scale))
    }

    pub fn scratch_bytes(&self) -> Result<u64> {
        let mut bytes = 0;
        // SAFETY: the pointer is to a live size.
        checked(unsafe { clfftGetTmpBufSize(self.handle, &mut bytes) }).map(|()| bytes as u64)
    }

    /// # Safety
    /// The queue is live, and each buffer is null or live.
    pub unsafe fn enqueue(
        &self,
        queue: cl_command_queue,
        input: cl_mem,
        output: cl_mem,
        scratch: cl_mem,
    ) -> Result<()> {
        let Self { handle, direction } = *self;
        let (wait, event) = (null(), null_mut());
        // SAFETY: by this function's contract. libclFFT checks the sizes of the buffers.
        checked(unsafe {
            clfftEnqueueTransform(
                handle, direction, 1, &queue, 0, wait, event, &input, &output, scratch,
            )
        })
    }
}

impl Drop for LocalTransform {
    fn drop(&mut self) {
        // SAFETY: the pointer is to a live handle. A teardown may have destroyed its plan already.
        unsafe { clfftDestroyPlan(&mut self.handle) };
    }
}

//! The caller's OpenCL objects: holding on to them, and asking about them.

use opencl_sys::*;

use crate::envelope::driver::{Plain, check, counted, query, query_list};
use crate::envelope::{Device, Facts};
use crate::error::Result;

counted! {
    Context, clRetainContext, clReleaseContext
}

counted! {
    Buffer, clRetainMemObject, clReleaseMemObject
}

impl Context {
    pub fn devices(&self) -> Result<Vec<Device>> {
        let devices = query_list("clGetContextInfo", |size, out, needed| {
            // SAFETY: the context is live, and `out` holds `size` bytes.
            unsafe { clGetContextInfo(self.raw(), CL_CONTEXT_DEVICES, size, out, needed) }
        })?;
        // SAFETY: a live context's devices are live.
        devices.into_iter().map(|device| unsafe { Device::retain(device) }).collect()
    }
}

/// Where a plan is baked.
#[derive(Clone)]
pub(super) struct Target {
    pub context: Context,
    pub device: Device,
    pub facts: Facts,
}

impl Target {
    pub fn new(context: &Context, device: &Device) -> Result<Self> {
        Ok(Self { context: context.clone(), device: device.clone(), facts: device.facts()? })
    }

    /// These name the target for as long as something holds on to the context and the device.
    pub fn addresses(&self) -> [usize; 2] {
        [self.context.raw() as usize, self.device.raw() as usize]
    }

    /// A new context on the first device.
    #[cfg(test)]
    pub fn first() -> Self {
        // PoCL shows no device to a thread that asks while another is starting it.
        static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _turn = super::lock(&TURN);
        let ids = opencl3::device::get_all_devices(CL_DEVICE_TYPE_ALL).unwrap();
        let device = opencl3::device::Device::new(*ids.first().expect("an OpenCL device"));
        let context = opencl3::context::Context::from_device(&device).unwrap();
        // SAFETY: the context was just made.
        let context = unsafe { Context::retain(context.get()) }.unwrap();
        Self::new(&context, &context.devices().unwrap()[0]).unwrap()
    }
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
    pub unsafe fn of(raw: cl_command_queue) -> Result<Self> {
        unsafe fn value<T: Plain>(raw: cl_command_queue, name: cl_uint) -> Result<T> {
            query("clGetCommandQueueInfo", |size, out, needed| {
                // SAFETY: by the contract of `of`; `out` holds `size` bytes.
                unsafe { clGetCommandQueueInfo(raw, name, size, out, needed) }
            })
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

    /// False for an image or a pipe.
    pub fn is_buffer(self) -> Result<bool> {
        Ok(self.value::<u32>(CL_MEM_TYPE)? == CL_MEM_OBJECT_BUFFER)
    }

    /// The allocation that it lies in, which is itself unless it is a sub-buffer, and its byte
    /// offset there.
    pub fn origin(self) -> Result<(cl_mem, u64)> {
        let parent: cl_mem = self.value(CL_MEM_ASSOCIATED_MEMOBJECT)?;
        if parent.is_null() {
            return Ok((self.0, 0));
        }
        Ok((parent, self.value::<usize>(CL_MEM_OFFSET)? as u64))
    }

    fn value<T: Plain>(self, name: cl_mem_info) -> Result<T> {
        query("clGetMemObjectInfo", |size, out, needed| {
            // SAFETY: by the contract of `new`; `out` holds `size` bytes.
            unsafe { clGetMemObjectInfo(self.0, name, size, out, needed) }
        })
    }
}

/// One reference to an event.
#[derive(Debug)]
pub struct Event(cl_event);

// SAFETY: OpenCL's calls on events are thread-safe.
unsafe impl Send for Event {}

impl Event {
    /// # Safety
    /// The caller gives up one reference to the event `raw`.
    pub(super) unsafe fn adopt(raw: cl_event) -> Self {
        Self(raw)
    }

    pub fn raw(&self) -> cl_event {
        self.0
    }

    /// A further reference to the same event.
    pub(super) fn share(&self) -> Result<Self> {
        // SAFETY: the event is live.
        check("clRetainEvent", unsafe { clRetainEvent(self.0) }).map(|()| Self(self.0))
    }

    /// `CL_COMPLETE`, something larger if it is still to come, or something negative if it failed.
    pub(super) fn status(&self) -> Result<cl_int> {
        query("clGetEventInfo", |size, out, needed| {
            // SAFETY: the event is live, and `out` holds `size` bytes.
            unsafe { clGetEventInfo(self.0, CL_EVENT_COMMAND_EXECUTION_STATUS, size, out, needed) }
        })
    }

    /// Fails if the command did.
    pub(super) fn wait(&self) -> Result<()> {
        // SAFETY: the event is live.
        check("clWaitForEvents", unsafe { clWaitForEvents(1, &self.0) })
    }

    /// Makes later commands of `queue` wait for this event, if the driver lets us.
    ///
    /// # Safety
    /// `queue` is live.
    pub(super) unsafe fn hold_back(&self, queue: cl_command_queue) {
        // SAFETY: the event is live, and so is the queue by this function's contract.
        unsafe { clEnqueueBarrierWithWaitList(queue, 1, &self.0, std::ptr::null_mut()) };
    }

    /// Hands the reference over to the caller.
    pub fn into_raw(self) -> cl_event {
        std::mem::ManuallyDrop::new(self).0
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: we own this reference.
        unsafe { clReleaseEvent(self.0) };
    }
}

//! `opencl3`'s objects, made fit for a guest in the caller's process.
//!
//! `opencl3` never retains, and panics if a release is refused. The types here take references of
//! their own to the caller's objects, and let go of any object quietly.

use std::hash::{Hash, Hasher};
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use opencl3::context::context::{CL_CONTEXT_DEVICES, get_context_info, retain_context};
use opencl3::device::{SubDevice, retain_device};
use opencl3::error_codes::{ClError, error_text};
use opencl3::event::retain_event;
use opencl3::memory::{ClMem, retain_mem_object};
use opencl3::types::{cl_context, cl_device_id, cl_event, cl_mem};

use crate::error::{Error, Result};

/// For `map_err`: the error that says which OpenCL call gave a status.
pub fn failed<Status: Into<ClError>>(call: &'static str) -> impl Fn(Status) -> Error {
    #[cold]
    fn describe(call: &str, ClError(status): ClError) -> Error {
        Error::opencl(status, format!("{call} gave {} ({status})", error_text(status)))
    }
    move |status| describe(call, status.into())
}

/// An `opencl3` object whose drop does not panic. A driver that has lost its device may refuse
/// every release, and a second panic during the first would abort the process.
#[derive(Debug)]
pub struct Owned<T>(ManuallyDrop<T>);

impl<T> Owned<T> {
    pub fn new(object: T) -> Self {
        Self(ManuallyDrop::new(object))
    }
}

impl<T> Deref for Owned<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Owned<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the object is not used again.
        let _refusal =
            catch_unwind(AssertUnwindSafe(|| unsafe { ManuallyDrop::drop(&mut self.0) }));
    }
}

/// Clones share one reference, so cloning cannot fail. The same holds for `Device` and `Buffer`.
#[derive(Clone, Debug)]
pub struct Context(Arc<Owned<opencl3::context::Context>>);

impl Context {
    /// # Safety
    /// `raw` is null, which is an error, or a live context.
    pub unsafe fn retain(raw: cl_context) -> Result<Self> {
        // SAFETY: by this function's contract.
        unsafe { retain_context(raw) }.map_err(failed("clRetainContext"))?;
        Ok(Self(Owned::new(opencl3::context::Context::new(raw, &[])).into()))
    }

    pub fn raw(&self) -> cl_context {
        self.0.get()
    }

    /// Its list of devices is empty.
    pub fn object(&self) -> &opencl3::context::Context {
        &self.0
    }

    pub fn devices(&self) -> Result<Vec<Device>> {
        let ids = get_context_info(self.raw(), CL_CONTEXT_DEVICES);
        let ids = Vec::<isize>::from(ids.map_err(failed("clGetContextInfo"))?);
        // SAFETY: a live context's devices are live.
        ids.into_iter().map(|id| unsafe { Device::retain(id as cl_device_id) }).collect()
    }
}

/// A device or a sub-device. It is retained apart from its context, since PoCL's contexts hold
/// only the parent of a sub-device.
#[derive(Clone, Debug)]
pub struct Device(Arc<Owned<SubDevice>>);

impl Device {
    /// # Safety
    /// `raw` is null, which is an error, or a live device.
    pub unsafe fn retain(raw: cl_device_id) -> Result<Self> {
        // SAFETY: by this function's contract.
        unsafe { retain_device(raw) }.map_err(failed("clRetainDevice"))?;
        Ok(Self(Owned::new(SubDevice::new(raw)).into()))
    }

    pub fn raw(&self) -> cl_device_id {
        self.0.id()
    }

    /// The answer to one of `opencl3`'s questions, such as `|device| device.name()`.
    pub fn ask<T>(
        &self,
        question: impl FnOnce(opencl3::device::Device) -> opencl3::Result<T>,
    ) -> Result<T> {
        question(self.raw().into()).map_err(failed("clGetDeviceInfo"))
    }

    /// The device that it was partitioned from, or else itself. That lives as long as its platform.
    pub fn root(&self) -> Result<cl_device_id> {
        self.ask(|mut device| {
            loop {
                match device.parent_device()? {
                    parent if parent.is_null() => return Ok(device.id()),
                    parent => device = parent.into(),
                }
            }
        })
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.raw() == other.raw()
    }
}

impl Eq for Device {}

impl Hash for Device {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.raw().hash(state);
    }
}

#[derive(Clone, Debug)]
pub struct Buffer(Arc<Owned<opencl3::memory::Buffer<u8>>>);

impl From<opencl3::memory::Buffer<u8>> for Buffer {
    fn from(buffer: opencl3::memory::Buffer<u8>) -> Self {
        Self(Owned::new(buffer).into())
    }
}

impl Buffer {
    /// # Safety
    /// `raw` is null, which is an error, or a live buffer.
    pub unsafe fn retain(raw: cl_mem) -> Result<Self> {
        // SAFETY: by this function's contract.
        unsafe { retain_mem_object(raw) }.map_err(failed("clRetainMemObject"))?;
        Ok(opencl3::memory::Buffer::new(raw).into())
    }

    pub fn raw(&self) -> cl_mem {
        self.0.get()
    }

    pub fn object(&self) -> &opencl3::memory::Buffer<u8> {
        &self.0
    }
}

pub type Event = Owned<opencl3::event::Event>;

impl Event {
    /// # Safety
    /// `raw` is a live event.
    pub unsafe fn retain(raw: cl_event) -> Result<Self> {
        // SAFETY: by this function's contract.
        unsafe { retain_event(raw) }.map_err(failed("clRetainEvent"))?;
        Ok(Self::new(raw.into()))
    }

    pub fn raw(&self) -> cl_event {
        self.get()
    }

    /// A further reference to the same event.
    pub fn share(&self) -> Result<Self> {
        // SAFETY: we hold a reference.
        unsafe { Self::retain(self.raw()) }
    }

    /// `CL_COMPLETE`, something larger if it is still to come, or something negative if it failed.
    pub fn status(&self) -> Result<i32> {
        Ok(self.command_execution_status().map_err(failed("clGetEventInfo"))?.0)
    }

    /// Hands the reference over to the caller. `opencl3`'s own conversion would release it.
    pub fn into_raw(self) -> cl_event {
        ManuallyDrop::new(self).raw()
    }
}

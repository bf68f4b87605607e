//! Where a plan is baked.

use std::sync::Arc;

use super::contexts::Lease;
use crate::envelope::Facts;
use crate::error::Result;
use crate::opencl::{Context, Device};

#[derive(Clone)]
pub(super) struct Target {
    pub context: Context,
    pub device: Device,
    pub facts: Facts,
    /// What all plans of the context share.
    pub shared: Arc<Lease>,
}

impl Target {
    pub fn new(context: &Context, device: &Device) -> Result<Self> {
        let (facts, shared) = (device.facts()?, Lease::new(context)?.into());
        Ok(Self { context: context.clone(), device: device.clone(), facts, shared })
    }

    /// A new context on the first device.
    #[cfg(test)]
    pub fn first() -> Self {
        // PoCL shows no device to a thread that asks while another is starting it.
        static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _turn = crate::error::lock(&TURN);
        let ids = opencl3::device::get_all_devices(opencl3::device::CL_DEVICE_TYPE_ALL).unwrap();
        let device = opencl3::device::Device::new(*ids.first().expect("an OpenCL device"));
        let context = opencl3::context::Context::from_device(&device).unwrap();
        // SAFETY: the context was just made.
        let context = unsafe { Context::retain(context.get()) }.unwrap();
        Self::new(&context, &context.devices().unwrap()[0]).unwrap()
    }
}

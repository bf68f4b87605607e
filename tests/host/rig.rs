//! A context with its queues, for one test at a time.

use std::ffi::CStr;
use std::ptr::{null, null_mut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use clFFT::capi::*;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, SubDevice, get_all_devices};

use crate::spy;

/// What the device is made to say of its memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceMemory {
    Shared,
    Own,
}

pub struct Rig {
    pub queues: Vec<CommandQueue>,
    pub context: Context,
    _parts: Vec<SubDevice>,
    /// The spy sees the whole process.
    _turn: MutexGuard<'static, ()>,
}

impl Rig {
    pub fn new(memory: DeviceMemory) -> Self {
        Self::with_devices(memory, 1)
    }

    /// More than one are parts of the first device.
    pub fn with_devices(memory: DeviceMemory, count: usize) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let has_own_memory = memory == DeviceMemory::Own;
        *spy::state() = spy::State { has_own_memory, ..Default::default() };
        let all = get_all_devices(CL_DEVICE_TYPE_ALL).unwrap();
        let device = Device::new(*all.first().expect("an OpenCL device"));
        let (mut ids, mut parts) = (vec![device.id()], Vec::new());
        if count > 1 {
            let units = device.max_compute_units().unwrap() as usize / count;
            let equally = [opencl_sys::CL_DEVICE_PARTITION_EQUALLY, units as _, 0];
            parts = device.create_sub_devices(&equally).expect("a device with enough units");
            ids = parts[..count].iter().map(SubDevice::id).collect();
        }
        let context = Context::from_devices(&ids, &[], None, null_mut()).unwrap();
        // SAFETY: each device is of the context.
        let queues =
            ids.iter().map(|&id| unsafe { CommandQueue::create(&context, id, 0) }.unwrap());
        assert_eq!(set_up(), CLFFT_SUCCESS);
        Self { queues: queues.collect(), context, _parts: parts, _turn: turn }
    }

    /// # Safety
    /// The arrays hold all that the plan addresses.
    pub unsafe fn transform(
        &self,
        plan: clfftPlanHandle,
        direction: clfftDirection,
        arrays: &clfftExtHostArrays,
        cap: usize,
    ) -> clfftStatus {
        let queues: Vec<_> = self.queues.iter().map(CommandQueue::get).collect();
        // SAFETY: by this function's contract.
        unsafe {
            clfftExtTransformHost(
                plan,
                direction,
                queues.len() as u32,
                queues.as_ptr(),
                arrays,
                cap,
            )
        }
    }

    /// Checks that the library holds no memory and no queue, once its caches are emptied.
    pub fn assert_nothing_is_held(&self) {
        assert_eq!((clfftTeardown(), set_up()), (CLFFT_SUCCESS, CLFFT_SUCCESS));
        let state = spy::state();
        assert_eq!((state.buffers.len(), state.queues), (0, self.queues.len() as i32));
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        clfftTeardown();
    }
}

fn set_up() -> clfftStatus {
    // SAFETY: the data is optional.
    unsafe { clfftSetup(null()) }
}

pub fn last_error() -> String {
    let mut text = [0u8; 1024];
    // SAFETY: the array has that size.
    unsafe { clfftExtGetLastError(text.len(), text.as_mut_ptr().cast(), null_mut()) };
    CStr::from_bytes_until_nul(&text).unwrap().to_string_lossy().into_owned()
}

#[track_caller]
pub fn ok(status: clfftStatus) {
    assert_eq!(status, CLFFT_SUCCESS, "{}", last_error());
}

//! A context, and the sole use of the library and the environment, for one test.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use clFFT::capi::*;
use opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::platform::get_platforms;

use crate::spy;

pub struct Rig {
    pub context: Context,
    pub is_pocl: bool,
    variables: RefCell<Vec<(&'static str, Option<std::ffi::OsString>)>>,
    references: i64,
    _turn: MutexGuard<'static, ()>,
}

impl Rig {
    /// The context has the first platform's first two devices, or its only one.
    pub fn new() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        set_variable("POCL_DEVICES", Some("pthread pthread".as_ref()));
        let platform = *get_platforms().unwrap().first().expect("an OpenCL platform");
        let mut devices = platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap();
        devices.truncate(2);
        let is_pocl = platform.name().unwrap() == "Portable Computing Language";
        assert!(devices.len() > usize::from(is_pocl));
        let context = Context::from_devices(&devices, &[], None, std::ptr::null_mut()).unwrap();
        let references = spy::state().references;
        Self { context, is_pocl, variables: RefCell::default(), references, _turn: turn }
    }

    /// Sets an environment variable until the test ends.
    pub fn set(&self, name: &'static str, value: impl AsRef<OsStr>) {
        self.variables.borrow_mut().push((name, std::env::var_os(name)));
        set_variable(name, Some(value.as_ref()));
    }

    /// References to OpenCL objects that were taken since the context was made.
    pub fn references(&self) -> i64 {
        spy::state().references - self.references
    }

    pub fn queue(&self, in_order: bool) -> CommandQueue {
        queue(&self.context, 0, in_order)
    }
}

/// In order whatever is asked, if the device has no other kind.
pub fn queue(context: &Context, device: usize, in_order: bool) -> CommandQueue {
    let device = context.devices()[device % context.devices().len()];
    let wanted = if in_order { 0 } else { CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE };
    let properties = wanted & Device::new(device).queue_on_host_properties().unwrap();
    // SAFETY: the device is one of the context's.
    unsafe { CommandQueue::create(context, device, properties) }.unwrap()
}

pub fn setup() {
    // SAFETY: null is allowed.
    assert_eq!(unsafe { clfftSetup(std::ptr::null()) }, CLFFT_SUCCESS);
}

pub fn teardown() {
    assert_eq!(clfftTeardown(), CLFFT_SUCCESS);
}

/// Whether something that a driver does on a thread of its own comes about. The limit only turns a
/// hang into a failure.
pub fn eventually(holds: impl Fn() -> bool) -> bool {
    (0..6000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        holds()
    })
}

fn set_variable(name: &str, value: Option<&OsStr>) {
    // SAFETY: only the test whose turn it is gets here, and only while no command is running.
    unsafe {
        match value {
            Some(value) => std::env::set_var(name, value),
            None => std::env::remove_var(name),
        }
    }
}

impl Drop for Rig {
    /// Every test is also a test for leaks.
    fn drop(&mut self) {
        let references = spy::state().references;
        *spy::state() = spy::State { references, ..spy::State::default() };
        teardown();
        for (name, value) in self.variables.take().into_iter().rev() {
            set_variable(name, value.as_deref());
        }
        if !std::thread::panicking() {
            assert_eq!(self.references(), 0, "references are left after the teardown");
        }
    }
}

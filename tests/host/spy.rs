//! Stands between the library and OpenCL, to see memory and traffic, fail calls, and make the
//! device seem to have memory of its own. These definitions come before the loader's.

#![allow(non_snake_case)]

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_void;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use opencl_sys::{
    CL_DEVICE_HOST_UNIFIED_MEMORY, CL_MEM_ALLOC_HOST_PTR, CL_MEM_OBJECT_ALLOCATION_FAILURE,
    CL_MEM_USE_HOST_PTR, CL_OUT_OF_HOST_MEMORY,
};

pub const INJECTED: i32 = CL_OUT_OF_HOST_MEMORY;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Device,
    Window,
    Pinned,
}

pub struct Held {
    memory: Memory,
    bytes: u64,
    references: u32,
}

#[derive(Default)]
pub struct State {
    pub has_own_memory: bool,
    /// Device buffers past this many bytes in all are refused.
    pub free_bytes: Option<u64>,
    /// The watched call that fails, counted from 1.
    pub failing_call: u32,
    /// The functions that have been made to fail.
    pub struck: Vec<&'static str>,
    pub calls: u32,
    pub buffers: BTreeMap<usize, Held>,
    pub queues: i32,
    /// Windows count too.
    pub most_device_bytes: u64,
    /// What was held then.
    pub peak: Vec<(Memory, u64)>,
    pub most_pinned_bytes: u64,
    pub uploaded_bytes: u64,
    /// Of buffers that are not windows, so that the host can copy to or from them.
    pub mapped_bytes: u64,
    pub launching_queues: BTreeSet<usize>,
}

impl State {
    pub fn bytes(&self, memory: Memory) -> u64 {
        self.buffers.values().filter(|held| held.memory == memory).map(|held| held.bytes).sum()
    }
}

pub fn state() -> MutexGuard<'static, State> {
    static STATE: LazyLock<Mutex<State>> = LazyLock::new(Mutex::default);
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn fails(call: &'static str) -> bool {
    let mut state = state();
    state.calls += 1;
    let fails = state.calls == state.failing_call;
    state.struck.extend(fails.then_some(call));
    fails
}

type P = *mut c_void;

/// Defines each function. In its body, the name before the arrow is a closure that calls the loader.
macro_rules! interpose {
    ($(fn $name:ident($($arg:ident: $type:ty),*) -> $result:ty, $real:ident => $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($arg: $type),*) -> $result {
            // SAFETY: the name ends in a NUL, and the signature is that of the OpenCL headers.
            let $real = || unsafe {
                let found = libc::dlsym(libc::RTLD_NEXT, concat!(stringify!($name), "\0").as_ptr().cast());
                std::mem::transmute::<P, unsafe extern "C" fn($($type),*) -> $result>(found)($($arg),*)
            };
            $body
        }
    )*};
}

/// # Safety
/// `to` is null or valid.
unsafe fn refuse(to: *mut i32, status: i32) -> P {
    // SAFETY: by this function's contract.
    unsafe { to.as_mut() }.into_iter().for_each(|to| *to = status);
    std::ptr::null_mut()
}

interpose! {
    fn clGetDeviceInfo(device: P, name: u32, size: usize, value: *mut u32, full: P) -> i32, real => {
        let status = real();
        if name == CL_DEVICE_HOST_UNIFIED_MEMORY && !value.is_null() && state().has_own_memory {
            // SAFETY: the answer is a `cl_bool`.
            unsafe { *value = 0 };
        }
        status
    }

    fn clCreateBuffer(context: P, flags: u64, size: usize, host: P, status: *mut i32) -> P, real => {
        let memory = match flags {
            CL_MEM_ALLOC_HOST_PTR => Memory::Pinned,
            _ if flags & CL_MEM_USE_HOST_PTR != 0 => Memory::Window,
            _ => Memory::Device,
        };
        let is_failing = fails("clCreateBuffer");
        let (mut state, bytes) = (state(), size as u64);
        let wanted = state.bytes(Memory::Device) + bytes;
        if is_failing || memory == Memory::Device && state.free_bytes.is_some_and(|free| wanted > free) {
            let why = if is_failing { INJECTED } else { CL_MEM_OBJECT_ALLOCATION_FAILURE };
            // SAFETY: the caller's pointer.
            return unsafe { refuse(status, why) };
        }
        let buffer = real();
        if !buffer.is_null() {
            state.buffers.insert(buffer as usize, Held { memory, bytes, references: 1 });
        }
        let on_device = state.bytes(Memory::Device) + state.bytes(Memory::Window);
        if on_device > state.most_device_bytes {
            state.most_device_bytes = on_device;
            state.peak = state.buffers.values().map(|held| (held.memory, held.bytes)).collect();
        }
        state.most_pinned_bytes = state.most_pinned_bytes.max(state.bytes(Memory::Pinned));
        buffer
    }

    fn clRetainMemObject(buffer: P) -> i32, real => {
        state().buffers.get_mut(&(buffer as usize)).expect("it is live").references += 1;
        real()
    }

    fn clReleaseMemObject(buffer: P) -> i32, real => {
        let mut state = state();
        state.buffers.get_mut(&(buffer as usize)).expect("it is live").references -= 1;
        state.buffers.retain(|_, held| held.references > 0);
        drop(state);
        real()
    }

    fn clCreateCommandQueue(context: P, device: P, properties: u64, status: *mut i32) -> P, real => {
        if fails("clCreateCommandQueue") {
            // SAFETY: the caller's pointer.
            return unsafe { refuse(status, INJECTED) };
        }
        state().queues += 1;
        real()
    }

    fn clReleaseCommandQueue(queue: P) -> i32, real => {
        state().queues -= 1;
        real()
    }

    fn clEnqueueWriteBuffer(
        queue: P, buffer: P, blocks: u32, offset: usize, size: usize, data: P, waits: u32, list: P, event: P
    ) -> i32, real => {
        state().uploaded_bytes += size as u64;
        if fails("clEnqueueWriteBuffer") { INJECTED } else { real() }
    }

    fn clEnqueueReadBuffer(
        queue: P, buffer: P, blocks: u32, offset: usize, size: usize, data: P, waits: u32, list: P, event: P
    ) -> i32, real => {
        if fails("clEnqueueReadBuffer") { INJECTED } else { real() }
    }

    fn clEnqueueMapBuffer(
        queue: P, buffer: P, blocks: u32, flags: u64, offset: usize, size: usize, waits: u32, list: P,
        event: P, status: *mut i32
    ) -> P, real => {
        if state().buffers[&(buffer as usize)].memory == Memory::Device {
            state().mapped_bytes += size as u64;
        }
        // SAFETY: the caller's pointer.
        if fails("clEnqueueMapBuffer") { unsafe { refuse(status, INJECTED) } } else { real() }
    }

    fn clEnqueueUnmapMemObject(queue: P, buffer: P, at: P, waits: u32, list: P, event: P) -> i32, real => {
        if fails("clEnqueueUnmapMemObject") { INJECTED } else { real() }
    }

    fn clFlush(queue: P) -> i32, real => {
        if fails("clFlush") { INJECTED } else { real() }
    }

    fn clEnqueueNDRangeKernel(
        queue: P, kernel: P, dims: u32, offset: P, items: P, group: P, waits: u32, list: P, event: P
    ) -> i32, real => {
        state().launching_queues.insert(queue as usize);
        if fails("clEnqueueNDRangeKernel") { INJECTED } else { real() }
    }
}

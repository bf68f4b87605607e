//! Stands between the library and OpenCL, to count calls and references, fail calls and lie.
//!
//! The library is linked into this program, so these definitions come before the loader's.

#![allow(non_snake_case)]

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use opencl_sys::{CL_OUT_OF_HOST_MEMORY, CL_SUCCESS};

pub const INJECTED: i32 = CL_OUT_OF_HOST_MEMORY;

/// Fails the `nth` call of a name, counted from 1, and with `lasting` all later ones too.
#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub call: &'static str,
    pub nth: u32,
    pub lasting: bool,
}

/// The answer to give to a `clGet*Info` parameter instead of the driver's.
pub type Lie = fn(u32) -> Option<Vec<u8>>;

pub type Calls = BTreeMap<&'static str, u32>;

#[derive(Default)]
pub struct State {
    pub calls: Calls,
    pub events_made: u32,
    /// References that the whole process holds, to objects of any kind.
    pub references: i64,
    pub faults: Vec<Fault>,
    /// The calls that were made to fail.
    pub struck: Calls,
    /// What an enqueue that is made to fail gives, if not `INJECTED`.
    pub enqueue_status: Option<i32>,
    /// The same for a call that creates an object.
    pub create_status: Option<i32>,
    pub lie: Option<Lie>,
    /// A built program that is handed out for every source.
    pub stand_in_program: Option<usize>,
    /// What becomes of each source before the driver sees it.
    pub rewrite: Option<fn(&str) -> String>,
    pub before_build: Option<fn()>,
}

pub fn state() -> MutexGuard<'static, State> {
    static STATE: LazyLock<Mutex<State>> = LazyLock::new(Mutex::default);
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The calls that `work` makes.
pub fn calls_of(work: impl FnOnce()) -> Calls {
    state().calls.clear();
    work();
    state().calls.clone()
}

pub fn count(call: &str, work: impl FnOnce()) -> u32 {
    calls_of(work).get(call).copied().unwrap_or(0)
}

fn fails(call: &'static str) -> bool {
    let mut state = state();
    let count = state.calls.entry(call).or_default();
    *count += 1;
    let count = *count;
    let due = |fault: &Fault| count == fault.nth || fault.lasting && count > fault.nth;
    let struck = state.faults.iter().any(|fault| fault.call == call && due(fault));
    if struck {
        *state.struck.entry(call).or_default() += 1;
    }
    struck
}

type P = *mut c_void;

/// Calls the loader's function of this name.
macro_rules! forward {
    ($name:ident($($arg:ident: $type:ty),*) -> $result:ty) => {{
        static REAL: LazyLock<unsafe extern "C" fn($($type),*) -> $result> = LazyLock::new(|| {
            let name = concat!(stringify!($name), "\0");
            // SAFETY: the name ends in a NUL, and the signature is that of the OpenCL headers.
            unsafe { std::mem::transmute::<P, Option<_>>(libc::dlsym(libc::RTLD_NEXT, name.as_ptr().cast())) }
                .expect("the OpenCL loader is linked")
        });
        // SAFETY: the arguments are the caller's own.
        unsafe { REAL($($arg),*) }
    }};
}

macro_rules! interpose {
    (source $name:ident()) => {
        interpose!(create $name(context: P, count: u32, strings: P, sizes: P) {
            let rewrite = state().rewrite;
            let rewritten = rewrite.map(|rewrite| {
                // SAFETY: the library gives one string, with its size.
                rewrite(unsafe { str::from_utf8_unchecked(std::slice::from_raw_parts(*strings.cast(), *sizes.cast())) })
            });
            let rewritten = rewritten.map(|source| {
                let (text, size) = (source.as_ptr(), source.len());
                let (strings, sizes, status) = (&raw const text as P, &raw const size as P, std::ptr::null_mut());
                state().references += 1;
                forward!($name(context: P, count: u32, strings: P, sizes: P, status: P) -> P)
            });
            let stand_in = state().stand_in_program;
            stand_in.map(|address| {
                let program = address as P;
                state().references += 1;
                // SAFETY: the test keeps the program alive.
                unsafe { opencl_sys::clRetainProgram(program) };
                program
            }).or(rewritten)
        });
    };
    (create $name:ident($($arg:ident: $type:ty),*) $($instead:block)?) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name($($arg: $type,)* status: Option<&mut i32>) -> P {
            if fails(stringify!($name)) {
                status.into_iter().for_each(|status| *status = state().create_status.unwrap_or(INJECTED));
                return std::ptr::null_mut();
            }
            $(if let Some(made) = $instead {
                status.into_iter().for_each(|status| *status = CL_SUCCESS);
                return made;
            })?
            let made = forward!($name($($arg: $type,)* status: Option<&mut i32>) -> P);
            state().references += i64::from(!made.is_null());
            made
        }
    };
    (retain $name:ident()) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name(object: P) -> i32 {
            let status = if fails(stringify!($name)) { INJECTED } else { forward!($name(object: P) -> i32) };
            state().references += i64::from(status == CL_SUCCESS);
            status
        }
    };
    // Nobody can make up for a refused release, so this one only claims to have failed.
    (release $name:ident()) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name(object: P) -> i32 {
            let status = forward!($name(object: P) -> i32);
            state().references -= 1;
            if fails(stringify!($name)) { INJECTED } else { status }
        }
    };
    (enqueue $name:ident($($arg:ident: $type:ty),*)) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name($($arg: $type,)* waits: u32, list: P, event: P) -> i32 {
            if fails(stringify!($name)) {
                return state().enqueue_status.unwrap_or(INJECTED);
            }
            let status = forward!($name($($arg: $type,)* waits: u32, list: P, event: P) -> i32);
            if status == CL_SUCCESS && !event.is_null() {
                let mut state = state();
                state.references += 1;
                state.events_made += 1;
            }
            status
        }
    };
    (query $name:ident($($arg:ident: $type:ty),*)) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name($($arg: $type,)* name: u32, size: usize, out: P, needed: Option<&mut usize>) -> i32 {
            if fails(stringify!($name)) {
                return INJECTED;
            }
            let lie = state().lie;
            match lie.and_then(|lie| lie(name)) {
                Some(answer) => tell(&answer, size, out, needed),
                None => forward!($name($($arg: $type,)* name: u32, size: usize, out: P, needed: Option<&mut usize>) -> i32),
            }
        }
    };
    (build $name:ident($($arg:ident: $type:ty),*)) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name($($arg: $type),*) -> i32 {
            let before = state().before_build;
            before.inspect(|before| before());
            let is_built = state().stand_in_program.is_some();
            match fails(stringify!($name)) {
                true => INJECTED,
                false if is_built => CL_SUCCESS,
                false => forward!($name($($arg: $type),*) -> i32),
            }
        }
    };
    (plain $name:ident($($arg:ident: $type:ty),*)) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name($($arg: $type),*) -> i32 {
            if fails(stringify!($name)) { INJECTED } else { forward!($name($($arg: $type),*) -> i32) }
        }
    };
    ($($kind:ident $name:ident $args:tt;)*) => {
        $(interpose!($kind $name $args);)*
    };
}

fn tell(answer: &[u8], size: usize, out: P, needed: Option<&mut usize>) -> i32 {
    needed.into_iter().for_each(|needed| *needed = answer.len());
    if !out.is_null() {
        // SAFETY: `out` holds `size` bytes.
        unsafe { out.cast::<u8>().copy_from(answer.as_ptr(), answer.len().min(size)) };
    }
    CL_SUCCESS
}

interpose! {
    create clCreateBuffer(context: P, flags: u64, size: usize, data: P);
    create clCreateCommandQueue(context: P, device: P, properties: u64);
    create clCreateContext(properties: P, count: u32, devices: P, notify: P, data: P);
    create clCreateKernel(program: P, name: P);
    create clCreateProgramWithBinary(context: P, count: u32, devices: P, sizes: P, data: P, each: P);
    source clCreateProgramWithSource();
    create clCreateSubBuffer(buffer: P, flags: u64, kind: u32, region: P);
    create clCreateUserEvent(context: P);
    retain clRetainContext();
    retain clRetainDevice();
    retain clRetainEvent();
    retain clRetainMemObject();
    release clReleaseCommandQueue();
    release clReleaseContext();
    release clReleaseDevice();
    release clReleaseEvent();
    release clReleaseKernel();
    release clReleaseMemObject();
    release clReleaseProgram();
    enqueue clEnqueueBarrierWithWaitList(queue: P);
    enqueue clEnqueueMarkerWithWaitList(queue: P);
    enqueue clEnqueueNDRangeKernel(queue: P, kernel: P, dims: u32, offset: P, items: P, group: P);
    enqueue clEnqueueReadBuffer(queue: P, buffer: P, wait: u32, at: usize, size: usize, data: P);
    enqueue clEnqueueWriteBuffer(queue: P, buffer: P, wait: u32, at: usize, size: usize, data: P);
    query clGetCommandQueueInfo(queue: P);
    query clGetContextInfo(context: P);
    query clGetDeviceInfo(device: P);
    query clGetEventInfo(event: P);
    query clGetEventProfilingInfo(event: P);
    query clGetKernelWorkGroupInfo(kernel: P, device: P);
    query clGetMemObjectInfo(buffer: P);
    query clGetPlatformInfo(platform: P);
    query clGetProgramBuildInfo(program: P, device: P);
    query clGetProgramInfo(program: P);
    build clBuildProgram(program: P, count: u32, devices: P, options: P, notify: P, data: P);
    plain clFinish(queue: P);
    plain clSetKernelArg(kernel: P, index: u32, size: usize, value: P);
    plain clWaitForEvents(count: u32, events: P);
}

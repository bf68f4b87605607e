//! Takes the place of the OpenCL calls that compile and launch. A dry run goes through all of our
//! own code, planner and generator included, thousands of times faster than a real one.
//!
//! The linker prefers these definitions to the OpenCL loader's.

use std::ffi::{c_char, c_void};
use std::ptr::null;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use opencl_sys::{
    cl_command_queue, cl_context, cl_event, cl_program, clEnqueueMarkerWithWaitList,
    clRetainProgram,
};

static DRY: AtomicBool = AtomicBool::new(false);

/// For each context, a built program whose kernel does nothing. They are never released.
static EMPTY_PROGRAMS: Mutex<Vec<(usize, usize)>> = Mutex::new(Vec::new());

pub fn set(dry: bool) {
    DRY.store(dry, Ordering::Relaxed);
}

pub fn is_on() -> bool {
    DRY.load(Ordering::Relaxed)
}

/// Must come before the first dry run.
pub fn prepare(context: &opencl3::context::Context) {
    let source = format!("kernel void {}(void) {{}}", clFFT::codegen::ENTRY);
    let program = opencl3::program::Program::create_and_build_from_source(context, &source, "");
    let program = std::mem::ManuallyDrop::new(program.unwrap());
    EMPTY_PROGRAMS.lock().unwrap().push((context.get() as usize, program.get() as usize));
}

macro_rules! intercept {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty $instead:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            // SAFETY: the arguments are the caller's, and the loader's function has this type.
            unsafe {
                if is_on() {
                    return $instead;
                }
                let name = concat!(stringify!($name), "\0");
                let real: unsafe extern "C" fn($($type),*) -> $result =
                    std::mem::transmute(libc::dlsym(libc::RTLD_NEXT, name.as_ptr().cast()));
                real($($argument),*)
            }
        }
    )*};
}

intercept! {
    fn clCreateProgramWithSource(
        context: cl_context, count: u32, texts: *const *const c_char, sizes: *const usize,
        status: *mut i32
    ) -> cl_program {
        let programs = EMPTY_PROGRAMS.lock().unwrap();
        let program = programs.iter().find(|entry| entry.0 == context as usize).unwrap().1;
        *status = clRetainProgram(program as cl_program);
        program as cl_program
    }

    fn clBuildProgram(
        program: cl_program, count: u32, devices: *const c_void, options: *const c_char,
        notify: *const c_void, data: *mut c_void
    ) -> i32 { 0 }

    fn clSetKernelArg(kernel: *mut c_void, index: u32, size: usize, value: *const c_void) -> i32 { 0 }

    fn clEnqueueNDRangeKernel(
        queue: cl_command_queue, kernel: *mut c_void, dimensions: u32, offset: *const usize,
        items: *const usize, group: *const usize, count: u32, wait: *const cl_event,
        event: *mut cl_event
    ) -> i32 {
        assert!(*items > 0 && (*items).is_multiple_of(*group), "{} in groups of {}", *items, *group);
        if event.is_null() { 0 } else { clEnqueueMarkerWithWaitList(queue, 0, null(), event) }
    }
}

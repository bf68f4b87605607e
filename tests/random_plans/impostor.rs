//! Makes the device pose as an NVIDIA GPU on NVIDIA's driver, so that it runs fused kernels.
//!
//! The library is linked into this program, so these definitions come before the loader's.

#![allow(non_snake_case)]

use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::LazyLock;

use clFFT::codegen::fused_helpers;
use clFFT::problem::Precision;
use opencl_sys as cl;

use crate::options::Profile;

static POSES: LazyLock<bool> = LazyLock::new(|| Profile::from_environment().impostor.is_some());

type P = *mut c_void;

/// Defines an entry point, in which `$real` is the loader's. `$body` runs only in an impostor.
macro_rules! interpose {
    ($name:ident($($arg:ident: $type:ty),*) -> $result:ty, |$real:ident| $body:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($arg: $type),*) -> $result {
            let name = concat!(stringify!($name), "\0");
            let real: Option<unsafe extern "C" fn($($type),*) -> $result> =
                // SAFETY: the name ends in a NUL, and the signature is that of the OpenCL headers.
                unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_NEXT, name.as_ptr().cast())) };
            let $real = real.expect("the OpenCL loader is linked");
            // SAFETY: the arguments are the caller's own.
            if *POSES { $body } else { unsafe { $real($($arg),*) } }
        }
    };
}

fn lie(name: u32) -> Option<Vec<u8>> {
    Some(match name {
        // Oclgrind's own name tells the library that it is not thread-safe.
        cl::CL_PLATFORM_NAME => b"NVIDIA, or Oclgrind\0".into(),
        cl::CL_DEVICE_EXTENSIONS => b"cl_khr_fp64 cl_nv_device_attribute_query\0".into(),
        cl::CL_DEVICE_TYPE => cl::CL_DEVICE_TYPE_GPU.to_ne_bytes().into(),
        cl::CL_DEVICE_MAX_COMPUTE_UNITS => 132u32.to_ne_bytes().into(),
        cl::CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV => 9u32.to_ne_bytes().into(),
        cl::CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV => 0u32.to_ne_bytes().into(),
        _ => return None,
    })
}

macro_rules! query {
    ($name:ident) => {
        interpose!($name(of: P, name: u32, size: usize, out: P, needed: Option<&mut usize>) -> i32, |real| {
            // SAFETY: the arguments are the caller's own.
            let Some(answer) = lie(name) else { return unsafe { real(of, name, size, out, needed) } };
            needed.into_iter().for_each(|needed| *needed = answer.len());
            if !out.is_null() {
                // SAFETY: `out` holds `size` bytes.
                unsafe { out.cast::<u8>().copy_from(answer.as_ptr(), answer.len().min(size)) };
            }
            cl::CL_SUCCESS
        });
    };
}

query!(clGetPlatformInfo);
query!(clGetDeviceInfo);

fn without_ptx(source: &str) -> String {
    let mut source = source.to_string();
    for helpers in [Precision::Single, Precision::Double].map(fused_helpers) {
        let blanked = format!("#define asm(...)\n{}", helpers.replace("asm volatile", "asm"));
        source = source.replace(&helpers, &(blanked + include_str!("impostor.cl")));
    }
    source
}

interpose!(
    clCreateProgramWithSource(context: P, count: u32, texts: &*const u8, sizes: &usize, status: P) -> P,
    |real| {
        assert_eq!(count, 1, "the library gives one text and its size");
        // SAFETY: the text has that size.
        let text = unsafe { std::slice::from_raw_parts(*texts, *sizes) };
        let source = without_ptx(str::from_utf8(text).unwrap());
        // SAFETY: so has ours, and the rest is the caller's own.
        unsafe { real(context, 1, &source.as_ptr(), &source.len(), status) }
    }
);

interpose!(
    clBuildProgram(program: P, count: u32, devices: P, options: *const c_char, notify: P, data: P) -> i32,
    |real| {
        // SAFETY: the library always gives options, which end in a NUL.
        let words = unsafe { CStr::from_ptr(options) }.to_str().unwrap().split(' ');
        let kept: Vec<_> = words.filter(|word| !word.starts_with("-cl-nv-")).collect();
        let options = CString::new(kept.join(" ")).unwrap();
        // SAFETY: so do ours, and the rest is the caller's own.
        unsafe { real(program, count, devices, options.as_ptr(), notify, data) }
    }
);

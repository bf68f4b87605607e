//! clFFT's C functions as a table: ours, or those of the original.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::null_mut;

use anyhow::{Result, bail, ensure};
use clFFT::capi::{self, cl_command_queue, cl_context, cl_event, cl_mem};

use super::loader::{self, functions};

type Notify = Option<unsafe extern "system" fn(usize, *mut c_void)>;

macro_rules! both_libraries {
    ($($name:ident($($argument:ty),*);)*) => {
        functions!(Api { $($name($($argument),*) -> c_int;)* });

        /// These are the very functions that `libclFFT.so.2` exports, linked into the tool.
        pub(super) const OURS: Api = Api { $($name: capi::$name,)* };
    };
}

both_libraries! {
    clfftSetup(*const capi::clfftSetupData);
    clfftGetVersion(*mut u32, *mut u32, *mut u32);
    clfftCreateDefaultPlan(*mut usize, cl_context, c_int, *const usize);
    clfftDestroyPlan(*mut usize);
    clfftSetPlanPrecision(usize, c_int);
    clfftSetLayout(usize, c_int, c_int);
    clfftSetResultLocation(usize, c_int);
    clfftSetPlanInStride(usize, c_int, *mut usize);
    clfftSetPlanOutStride(usize, c_int, *mut usize);
    clfftSetPlanDistance(usize, usize, usize);
    clfftSetPlanBatchSize(usize, usize);
    clfftSetPlanScale(usize, c_int, f32);
    clfftSetPlanCallback(usize, *const c_char, *const c_char, c_int, c_int, *mut cl_mem, c_int);
    clfftBakePlan(usize, u32, *mut cl_command_queue, Notify, *mut c_void);
    clfftGetTmpBufSize(usize, *mut usize);
    clfftEnqueueTransform(
        usize, c_int, u32, *mut cl_command_queue, u32, *const cl_event, *mut cl_event,
        *mut cl_mem, *mut cl_mem, cl_mem
    );
}

pub(super) fn original(peers: Option<&Path>) -> Result<Api> {
    const REMEDY: &str = "Run bench/get-peers.sh FOLDER, and give --peers FOLDER";
    let library = loader::open(peers.as_slice(), &["libclFFT.so.2"], REMEDY)?;
    // SAFETY: the symbol is only looked for.
    let is_ours = unsafe { library.get::<*const c_void>(b"clfftExtGetStatusName") }.is_ok();
    ensure!(!is_ours, "the libclFFT.so.2 that was found is ours, not the original. {REMEDY}");
    Api::load(library, "")
}

/// Turns a status into an error. Only our library says why a call failed.
pub(super) fn check(status: c_int, ours: bool) -> Result<()> {
    if status == capi::CLFFT_SUCCESS {
        return Ok(());
    }
    // SAFETY: the name is a static string.
    let name = unsafe { CStr::from_ptr(capi::clfftExtGetStatusName(status)) }.to_string_lossy();
    if !ours {
        bail!("{name}");
    }
    let mut why = vec![0u8; 1 << 14];
    // SAFETY: `why` holds that many bytes.
    unsafe { capi::clfftExtGetLastError(why.len(), why.as_mut_ptr().cast(), null_mut()) };
    bail!("{name}: {}", CStr::from_bytes_until_nul(&why)?.to_string_lossy())
}

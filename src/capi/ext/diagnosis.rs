//! Finding out what went wrong, what a plan does, and how long it took.

use std::ffi::c_char;

use opencl3::event::{
    CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_START, get_event_profiling_info,
};

use crate::capi::arguments::Out;
use crate::capi::boundary::{boundary, last_error, status_name};
use crate::capi::registry::with_plan;
use crate::capi::types::*;
use crate::error::Error;

/// Returns the name of a status, such as "CLFFT_INVALID_PLAN", or "CLFFT_UNKNOWN_STATUS". The
/// string is static.
#[unsafe(no_mangle)]
pub extern "C" fn clfftExtGetStatusName(status: clfftStatus) -> *const c_char {
    status_name(status).as_ptr()
}

/// Says why the calling thread's latest failed call failed, with the compiler's log if there is
/// one. The text is empty if no call has failed.
///
/// At most `size` bytes go to `text`, always ending in NUL. `*fullSize` receives the size that
/// holds all of it. Either pointer may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftExtGetLastError(
    size: usize,
    text: *mut c_char,
    fullSize: *mut usize,
) -> clfftStatus {
    boundary("clfftExtGetLastError", || {
        // SAFETY: the C contract.
        unsafe { give_text(&last_error(), size, text, fullSize) };
        Ok(())
    })
}

/// Describes the passes of a baked plan, for people to read. The text is delivered as by
/// `clfftExtGetLastError`. An unbaked plan gives `CLFFT_INVALID_OPERATION`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftExtGetPlanDescription(
    plan: clfftPlanHandle,
    size: usize,
    text: *mut c_char,
    fullSize: *mut usize,
) -> clfftStatus {
    boundary("clfftExtGetPlanDescription", || {
        let description = with_plan(plan, |plan| plan.description())?;
        // SAFETY: the C contract.
        unsafe { give_text(&description, size, text, fullSize) };
        Ok(())
    })
}

/// Gives the device's time from the start of `firstEvent` to the end of `lastEvent`. Both must be
/// complete, and come from a queue with `CL_QUEUE_PROFILING_ENABLE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftExtGetElapsedTime(
    firstEvent: cl_event,
    lastEvent: cl_event,
    nanoseconds: *mut cl_ulong,
) -> clfftStatus {
    boundary("clfftExtGetElapsedTime", || {
        // SAFETY: the C contract.
        let out = unsafe { Out::new(nanoseconds, "nanoseconds") }?;
        let time = |event: cl_event, moment| {
            if event.is_null() {
                return Err(Error::opencl(CLFFT_INVALID_EVENT, "an event is NULL"));
            }
            get_event_profiling_info(event, moment).map(cl_ulong::from).map_err(|status| {
                Error::opencl(status, "the events must be complete, and their queue must profile")
            })
        };
        let start = time(firstEvent, CL_PROFILING_COMMAND_START)?;
        let elapsed = time(lastEvent, CL_PROFILING_COMMAND_END)?.checked_sub(start);
        out.set(
            elapsed.ok_or_else(|| Error::bad_value("lastEvent ended before firstEvent began"))?,
        );
        Ok(())
    })
}

/// # Safety
/// `text` is null or valid for `size` bytes, and `full_size` is null or valid.
unsafe fn give_text(whole: &str, size: usize, text: *mut c_char, full_size: *mut usize) {
    // SAFETY: the caller's promise; at most `size` bytes are written.
    unsafe {
        if let (Ok(out), Some(room)) = (Out::new(text.cast::<u8>(), "text"), size.checked_sub(1)) {
            out.fill(whole.bytes().take(room).chain([0]));
        }
        if let Ok(out) = Out::new(full_size, "fullSize") {
            out.set(whole.len() + 1);
        }
    }
}

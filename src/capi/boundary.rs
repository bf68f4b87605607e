//! Where errors and panics become status codes, and each thread's last error is kept.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ffi::CStr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use once_cell::sync::Lazy;

use super::types::*;
use crate::error::{Error, ErrorKind, Result, contain, lock};
use crate::log;

/// How many threads' last errors are kept.
const REMEMBERED_THREADS: usize = 256;

/// Oldest first. A thread-local string would be gone by the time that a C++ destructor of the
/// same thread calls us, and would keep the library from being unloaded.
static LAST_ERRORS: Lazy<Mutex<VecDeque<(u64, String)>>> = Lazy::new(Mutex::default);

/// Runs the body of the exported function called `function`.
pub fn boundary(function: &str, body: impl FnOnce() -> Result<()>) -> clfftStatus {
    match contain(body) {
        Ok(()) => CLFFT_SUCCESS,
        Err(error) => report(function, &error),
    }
}

#[cold]
fn report(function: &str, error: &Error) -> clfftStatus {
    let status = match error.kind {
        ErrorKind::OpenCl(status) => status,
        ErrorKind::NotImplemented => CLFFT_NOTIMPLEMENTED,
        ErrorKind::TransposedNotImplemented => CLFFT_TRANSPOSED_NOTIMPLEMENTED,
        ErrorKind::InvalidPlan => CLFFT_INVALID_PLAN,
        ErrorKind::NoDouble => CLFFT_DEVICE_NO_DOUBLE,
        ErrorKind::Bug => CLFFT_BUGCHECK,
    };
    let name = status_name(status).to_string_lossy();
    let text = format!("{function} failed with {name} ({status}): {error}");
    if status == CLFFT_BUILD_PROGRAM_FAILURE || log::enabled() {
        log::print(format_args!("{text}"));
    }
    let thread = this_thread();
    let mut errors = lock(&LAST_ERRORS);
    errors.retain(|entry| entry.0 != thread);
    if errors.len() == REMEMBERED_THREADS {
        errors.pop_front();
    }
    errors.push_back((thread, text));
    status
}

pub fn status_name(status: clfftStatus) -> &'static CStr {
    let entry = clfftStatus_::NAMES.iter().find(|entry| entry.0 == status);
    let name = entry.and_then(|entry| CStr::from_bytes_with_nul(entry.1.as_bytes()).ok());
    name.unwrap_or(c"CLFFT_UNKNOWN_STATUS")
}

pub fn last_error() -> String {
    let thread = this_thread();
    let errors = lock(&LAST_ERRORS);
    errors.iter().find(|entry| entry.0 == thread).map(|entry| entry.1.clone()).unwrap_or_default()
}

pub fn forget_errors() {
    *lock(&LAST_ERRORS) = VecDeque::new();
}

/// Unlike `std::thread::current`, this allocates nothing and registers no destructor.
fn this_thread() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    thread_local!(static NUMBER: Cell<u64> = const { Cell::new(0) });
    if NUMBER.get() == 0 {
        NUMBER.set(NEXT.fetch_add(1, Ordering::Relaxed));
    }
    NUMBER.get()
}

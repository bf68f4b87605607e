//! Why a call failed: a kind, which becomes the status code, and a text for people.

use std::cell::Cell;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, MutexGuard, PoisonError};

use once_cell::sync::OnceCell;
use opencl3::error_codes::CL_INVALID_ARG_VALUE;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A status that OpenCL defines, whether the driver or we raised it.
    OpenCl(i32),
    NotImplemented,
    TransposedNotImplemented,
    InvalidPlan,
    NoDouble,
    /// A panic, or a broken invariant of ours.
    Bug,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub fn opencl(status: i32, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::OpenCl(status), message)
    }

    pub fn bad_value(message: impl Into<String>) -> Self {
        Self::opencl(CL_INVALID_ARG_VALUE, message)
    }

    pub fn not_implemented(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotImplemented, message)
    }

    pub fn invalid_plan(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidPlan, message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

thread_local! {
    /// It has no destructor, so it outlives every other destructor of its thread.
    static CONTAINED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, and turns a panic into `ErrorKind::Bug` without printing it.
pub fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    silence_contained_panics();
    let outer = CONTAINED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    CONTAINED.set(outer);
    outcome.unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(Error::new(ErrorKind::Bug, format!("a fault in the library: {text}")))
    })
}

/// Our locks guard nothing that a panic can leave half changed, so a poisoned one is as good as any.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A Rust host that links us statically shares the panic hook, so its own panics pass through.
fn silence_contained_panics() {
    type Hook = Box<dyn Fn(&panic::PanicHookInfo) + Send + Sync>;
    // Kept outside the closure, which then needs no allocation that `dlclose` would strand.
    static HOSTS: OnceCell<Hook> = OnceCell::new();
    if HOSTS.get().is_some() || std::thread::panicking() {
        return;
    }
    HOSTS.get_or_init(|| {
        let hosts = panic::take_hook();
        panic::set_hook(Box::new(|info| match HOSTS.get() {
            Some(hosts) if !CONTAINED.get() => hosts(info),
            _ => crate::log::note(format_args!("{info}")),
        }));
        hosts
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_bug_with_its_text() {
        let error = contain::<()>(|| panic!("radix {}", 7)).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Bug);
        assert!(error.message.ends_with("radix 7"));
        assert!(!CONTAINED.get());
    }
}

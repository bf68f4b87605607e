//! The shapes that all OpenCL calls share: statuses, queries and counted references.

use std::ffi::c_void;
use std::ptr::null_mut;

use opencl_sys::{CL_SUCCESS, cl_int};
use opencl3::error_codes::error_text;

use crate::error::{Error, Result};

pub(crate) fn check(call: &str, status: cl_int) -> Result<()> {
    if status == CL_SUCCESS { Ok(()) } else { Err(failure(call, status)) }
}

#[cold]
fn failure(call: &str, status: cl_int) -> Error {
    Error::opencl(status, format!("{call} gave {} ({status})", error_text(status)))
}

/// A type for which every bit pattern is a value, so that a driver may write it.
pub(crate) trait Plain: Copy + Default {}
impl Plain for u8 {}
impl Plain for i32 {}
impl Plain for u32 {}
impl Plain for u64 {}
impl Plain for usize {}
impl Plain for *mut c_void {}

/// One value from a `clGet*Info`. `get` is given that call's last three arguments.
pub(crate) fn query<T: Plain>(
    call: &str,
    get: impl FnOnce(usize, *mut c_void, *mut usize) -> cl_int,
) -> Result<T> {
    let mut value = T::default();
    check(call, get(size_of::<T>(), (&raw mut value).cast(), null_mut()))?;
    Ok(value)
}

/// Like `query`, for an array.
pub(crate) fn query_list<T: Plain>(
    call: &str,
    get: impl Fn(usize, *mut c_void, *mut usize) -> cl_int,
) -> Result<Vec<T>> {
    let mut bytes = 0;
    check(call, get(0, null_mut(), &mut bytes))?;
    let mut values = vec![T::default(); bytes / size_of::<T>()];
    if !values.is_empty() {
        check(call, get(size_of_val(&values[..]), values.as_mut_ptr().cast(), null_mut()))?;
    }
    Ok(values)
}

pub(crate) fn text(bytes: Vec<u8>) -> String {
    String::from_utf8_lossy(&bytes).trim_end_matches('\0').trim().to_owned()
}

/// Defines an owner of one reference to an OpenCL object. Clones share that reference, so
/// cloning cannot fail.
macro_rules! counted {
    ($(#[$doc:meta])* $name:ident, $retain:ident, $release:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub struct $name(std::sync::Arc<$crate::envelope::driver::Reference>);

        impl $name {
            /// Takes a reference of its own.
            ///
            /// # Safety
            /// `raw` is null, which is an error, or a live object of this type.
            pub unsafe fn retain(raw: *mut std::ffi::c_void) -> $crate::error::Result<Self> {
                // SAFETY: by this function's contract.
                let status = unsafe { opencl_sys::$retain(raw) };
                $crate::envelope::driver::check(stringify!($retain), status)?;
                // SAFETY: the reference was just taken.
                Ok(unsafe { Self::adopt(raw) })
            }

            /// # Safety
            /// `raw` is an object of this type, and the caller gives up one reference to it.
            pub unsafe fn adopt(raw: *mut std::ffi::c_void) -> Self {
                // SAFETY: by this function's contract.
                Self(unsafe { $crate::envelope::driver::Reference::new(raw, opencl_sys::$release) }.into())
            }

            pub fn raw(&self) -> *mut std::ffi::c_void {
                self.0.raw()
            }
        }
    };
}
pub(crate) use counted;

pub(crate) type Release = unsafe extern "system" fn(*mut c_void) -> cl_int;

/// One counted reference, given back on drop.
#[derive(Debug)]
pub(crate) struct Reference {
    raw: *mut c_void,
    release: Release,
}

// SAFETY: OpenCL calls are thread-safe on any object, but for `clSetKernelArg`, which the runtime
// calls only on kernels that it borrows mutably.
unsafe impl Send for Reference {}
// SAFETY: as above.
unsafe impl Sync for Reference {}

impl Reference {
    /// # Safety
    /// The caller gives up a reference to `raw`, which `release` takes.
    pub(crate) unsafe fn new(raw: *mut c_void, release: Release) -> Self {
        Self { raw, release }
    }

    pub(crate) fn raw(&self) -> *mut c_void {
        self.raw
    }
}

impl PartialEq for Reference {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl Eq for Reference {}

impl std::hash::Hash for Reference {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.raw.hash(state);
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        // SAFETY: we own this reference. Nothing can be done about a refusal.
        unsafe { (self.release)(self.raw) };
    }
}

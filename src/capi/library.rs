//! Starting and stopping the library.

use std::sync::Mutex;

use once_cell::sync::Lazy;

use super::arguments::Out;
use super::boundary::{boundary, forget_errors};
use super::registry;
use super::types::*;
use crate::error::lock;
use crate::runtime;

/// The version of clFFT whose interface this is. Bindings decide from it what they may ask for.
const VERSION: [cl_uint; 3] = [2, 14, 0];

/// `clfftSetup` calls that no `clfftTeardown` has matched yet. Held throughout either call.
static USERS: Lazy<Mutex<u64>> = Lazy::new(Mutex::default);

/// A bit of `debugFlags`: write each program that is compiled to `clfft.kernel.*.cl` in the working
/// directory.
pub const CLFFT_DUMP_PROGRAMS: cl_ulong = 1;

/// Options for `clfftSetup`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct clfftSetupData_ {
    /// The version numbers are filled in by `clfftInitSetupData`, and never checked.
    pub major: cl_uint,
    pub minor: cl_uint,
    pub patch: cl_uint,
    /// 0, or `CLFFT_DUMP_PROGRAMS`.
    pub debugFlags: cl_ulong,
}
pub type clfftSetupData = clfftSetupData_;

/// For programs that import it. `clFFT.h` has a definition of its own, as clFFT's does.
///
/// cbindgen:ignore
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftInitSetupData(setupData: *mut clfftSetupData) -> clfftStatus {
    boundary("clfftInitSetupData", || {
        let [major, minor, patch] = VERSION;
        // SAFETY: the C contract.
        let out = unsafe { Out::new(setupData, "setupData") }?;
        out.set(clfftSetupData { major, minor, patch, debugFlags: 0 });
        Ok(())
    })
}

/// Registers one user of the library, and reads `CLFFT_CACHE_PATH` and
/// `CLFFT_REQUEST_LIB_NOMEMALLOC`. Plans also work without this call.
///
/// `setupData` replaces the debug flags; NULL keeps them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftSetup(setupData: *const clfftSetupData) -> clfftStatus {
    boundary("clfftSetup", || {
        let mut users = lock(&USERS);
        *users += 1;
        // SAFETY: the C contract. The other fields may be uninitialised, and are not read.
        let flags = (!setupData.is_null()).then(|| unsafe { (*setupData).debugFlags });
        runtime::configure(flags.map(|flags| flags & CLFFT_DUMP_PROGRAMS != 0));
        Ok(())
    })
}

/// Undoes one `clfftSetup`, and releases all that no plan uses. When no other is outstanding, it
/// first destroys all plans. Transforms that are already enqueued still finish, and the library can
/// be used again afterwards.
#[unsafe(no_mangle)]
pub extern "C" fn clfftTeardown() -> clfftStatus {
    boundary("clfftTeardown", || {
        let mut users = lock(&USERS);
        *users = users.saturating_sub(1);
        if *users == 0 {
            registry::destroy_all();
            runtime::forget_cache_path();
            forget_errors();
        }
        runtime::release_idle();
        Ok(())
    })
}

/// Gives the version of the clFFT interface that the library implements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftGetVersion(
    major: *mut cl_uint,
    minor: *mut cl_uint,
    patch: *mut cl_uint,
) -> clfftStatus {
    boundary("clfftGetVersion", || {
        // SAFETY: the C contract.
        let outs = unsafe {
            [Out::new(major, "major")?, Out::new(minor, "minor")?, Out::new(patch, "patch")?]
        };
        outs.into_iter().zip(VERSION).for_each(|(out, number)| out.set(number));
        Ok(())
    })
}

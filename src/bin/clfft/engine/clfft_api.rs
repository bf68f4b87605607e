//! clFFT's C functions as a table: ours, another build's, or the original's.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::null_mut;

use anyhow::{Context, Result, bail, ensure};
use clFFT::capi::{self, cl_command_queue, cl_context, cl_event, cl_mem};

use super::loader::{self, Binding, GET_PEERS, functions};

type Notify = Option<unsafe extern "system" fn(usize, *mut c_void)>;

/// Declares a table of functions, and `$linked`, the same table for the library in the tool.
macro_rules! linked_or_loaded {
    ($table:ident, $linked:ident: $($name:ident($($argument:ty),*);)*) => {
        functions!($table { $($name($($argument),*) -> c_int;)* });

        /// These are the very functions that `libclFFT.so.2` exports.
        const $linked: $table = $table { $($name: capi::$name,)* };
    };
}

linked_or_loaded! {
    BaseApi, LINKED_BASE:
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

linked_or_loaded! {
    ExtensionApi, LINKED_EXTENSIONS:
    clfftExtGetLastError(usize, *mut c_char, *mut usize);
    clfftExtSetPlanConvolution(usize, c_int, c_int, cl_mem);
    clfftExtSetPlanTrig(usize, u32, *const c_int);
    clfftExtSetPlanPadding(usize, u32, *const usize, *const usize);
    clfftExtSetPlanStorage(usize, c_int, c_int);
    clfftExtEnqueueTransform(
        usize, c_int, cl_command_queue, u32, *const cl_event, *mut cl_event, *mut cl_event,
        *const cl_mem, usize, *const cl_mem, usize, cl_mem
    );
}

linked_or_loaded! {
    JobApi, LINKED_JOBS:
    clfftExtSetPlanGeometry(usize, u32, *const capi::clfftExtAxis, u32, *const capi::clfftExtAxis);
    clfftExtSetPlanKinds(usize, u32, *const c_int, c_int, c_int);
    clfftExtSetPlanOrigin(usize, c_int, u32, isize, c_int);
    clfftExtSetPlanWeights(usize, c_int, u32, cl_mem, usize);
    clfftExtSetPlanDetector(usize, c_int);
    clfftExtSetPlanSpectrumLayout(usize, c_int, usize, u32, *const usize);
}

/// One library's functions.
pub(super) struct ClfftApi {
    pub title: String,
    pub base: BaseApi,
    /// The original has none.
    extensions: Option<ExtensionApi>,
    jobs: Option<JobApi>,
}

impl ClfftApi {
    pub fn linked() -> Self {
        let title = format!("clfft-rs {}", env!("CARGO_PKG_VERSION"));
        Self {
            title,
            base: LINKED_BASE,
            extensions: Some(LINKED_EXTENSIONS),
            jobs: Some(LINKED_JOBS),
        }
    }

    /// Another build of this library.
    pub fn baseline(file: &Path) -> Result<Self> {
        // Given a bare name, the system would search for it, or take a loaded library for it.
        let file = std::path::absolute(file)?;
        let library = loader::open_file(&file, Binding::OwnSymbolsFirst)?;
        let extensions = ExtensionApi::load(library, "")
            .context("it is no build of clfft-rs; `--against clfft` times the original")?;
        let title = format!("baseline {}", file.display());
        let (base, jobs) = (BaseApi::load(library, "")?, JobApi::load(library, "").ok());
        Ok(Self { title, base, extensions: Some(extensions), jobs })
    }

    pub fn original(peers: Option<&Path>) -> Result<Self> {
        let (names, binding) =
            (["libclFFT.so.2", "libclFFT.2.dylib", "clFFT.dll"], Binding::OwnSymbolsFirst);
        let library = loader::find(peers.as_slice(), &names, binding, GET_PEERS)?;
        // SAFETY: the symbol is only looked for.
        let is_ours = unsafe { library.get::<*const c_void>(b"clfftExtGetStatusName") }.is_ok();
        ensure!(!is_ours, "the clFFT that was found is ours, not the original. {GET_PEERS}");
        let (base, [mut major, mut minor, mut patch]) = (BaseApi::load(library, "")?, [0; 3]);
        // SAFETY: three live integers.
        unsafe { (base.clfftGetVersion)(&mut major, &mut minor, &mut patch) };
        Ok(Self {
            title: format!("clFFT {major}.{minor}.{patch}"),
            base,
            extensions: None,
            jobs: None,
        })
    }

    pub fn extensions(&self) -> Result<&ExtensionApi> {
        self.extensions.as_ref().context("the original clFFT has no such feature")
    }

    pub fn jobs(&self) -> Result<&JobApi> {
        self.jobs.as_ref().context("this build has no settings for whole jobs")
    }

    /// Turns a status into an error. The original does not say why a call failed.
    pub fn check(&self, status: c_int) -> Result<()> {
        if status == capi::CLFFT_SUCCESS {
            return Ok(());
        }
        // SAFETY: the name is a static string.
        let name = unsafe { CStr::from_ptr(capi::clfftExtGetStatusName(status)) }.to_string_lossy();
        let Some(extensions) = &self.extensions else { bail!("{name}") };
        let mut why = vec![0u8; 1 << 14];
        // SAFETY: `why` holds that many bytes.
        unsafe {
            (extensions.clfftExtGetLastError)(why.len(), why.as_mut_ptr().cast(), null_mut())
        };
        bail!("{name}: {}", CStr::from_bytes_until_nul(&why)?.to_string_lossy())
    }
}

//! What `clfftSetup` and the environment decide for the whole process.

use std::env;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use once_cell::sync::Lazy;
use opencl3::error_codes::CL_INVALID_VALUE;

use crate::error::{Error, Result, lock};

const DEFAULT_MEASURING_LIMIT: Duration = Duration::from_secs(10);

/// How a bake chooses its schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Planning {
    Estimate,
    Measure { limit: Duration },
}

impl Planning {
    /// `None` unless `seconds` is from 0 up.
    pub fn measure(seconds: f64) -> Option<Self> {
        let limit = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
        (seconds >= 0.0).then_some(Self::Measure { limit })
    }

    /// By `CLFFT_MEASURE` and `CLFFT_MEASURE_SECONDS`.
    pub fn from_environment() -> Result<Self> {
        let read = |name| {
            let text = env::var_os(name)?.to_string_lossy().trim().to_owned();
            (!text.is_empty()).then_some(text)
        };
        if read("CLFFT_MEASURE").is_none_or(|value| value == "0") {
            return Ok(Self::Estimate);
        }
        let Some(text) = read("CLFFT_MEASURE_SECONDS") else {
            return Ok(Self::Measure { limit: DEFAULT_MEASURING_LIMIT });
        };
        text.parse().ok().and_then(Self::measure).ok_or_else(|| {
            let message =
                format!("CLFFT_MEASURE_SECONDS is {text:?}, not a number from 0 up like 2.5");
            Error::opencl(CL_INVALID_VALUE, message)
        })
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Settings {
    pub cache_path: Option<PathBuf>,
    pub dump_programs: bool,
    pub avoid_scratch: bool,
}

static SETTINGS: Lazy<Mutex<Settings>> = Lazy::new(Mutex::default);

/// Reads `CLFFT_CACHE_PATH` and `CLFFT_REQUEST_LIB_NOMEMALLOC`. `None` keeps the dump flag.
pub fn configure(dump_programs: Option<bool>) {
    // Made absolute now, so that the cache stays where it is when the program changes directory.
    let cache_path = env::var_os("CLFFT_CACHE_PATH").and_then(|p| std::path::absolute(p).ok());
    let mut settings = lock(&SETTINGS);
    settings.cache_path = cache_path;
    settings.avoid_scratch |= env::var_os("CLFFT_REQUEST_LIB_NOMEMALLOC").is_some();
    settings.dump_programs = dump_programs.unwrap_or(settings.dump_programs);
}

/// The value for `Problem::avoid_scratch`.
pub fn avoid_scratch() -> bool {
    lock(&SETTINGS).avoid_scratch
}

pub(super) fn current() -> Settings {
    lock(&SETTINGS).clone()
}

/// So that nothing of ours is left on the heap. The next setup reads it again.
pub fn forget_cache_path() {
    lock(&SETTINGS).cache_path = None;
}

//! What `clfftSetup` decides for the whole process.

use std::env;
use std::path::PathBuf;
use std::sync::Mutex;

use once_cell::sync::Lazy;

use crate::error::lock;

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

//! `CLFFT_LOG`: explanations on stderr, so that an unmodified program can be diagnosed.

use std::fmt::Arguments;
use std::io::Write;

use once_cell::sync::Lazy;

pub fn enabled() -> bool {
    static ENABLED: Lazy<bool> = Lazy::new(|| {
        std::env::var_os("CLFFT_LOG").is_some_and(|value| !value.is_empty() && value != "0")
    });
    *ENABLED
}

/// Prints only if logging was asked for.
pub fn note(text: Arguments) {
    if enabled() {
        print(text);
    }
}

/// Prints in one write, so that threads do not mix their lines. A closed stderr is no error.
pub fn print(text: Arguments) {
    let _ = std::io::stderr().write_all(format!("clFFT: {text}\n").as_bytes());
}

//! Why a call failed: a kind, which becomes the status code, and a text for people.

use std::fmt;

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
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

//! A C-ABI drop-in for clFFT.
//!
//! The C API is the only public interface. The modules are visible so that this package's own
//! tool and tests can reach them; `docs/architecture.md` says how they fit together.

// The library must be called clFFT, and the C API keeps clFFT's names.
#![allow(non_snake_case)]

pub mod capi;
#[forbid(unsafe_code)]
pub mod codegen;
pub mod envelope;
pub mod error;
pub mod host;
pub mod log;
#[forbid(unsafe_code)]
pub mod numbers;
pub mod opencl;
#[forbid(unsafe_code)]
pub mod planner;
#[forbid(unsafe_code)]
pub mod problem;
#[forbid(unsafe_code)]
pub mod rounds;
pub mod runtime;
#[forbid(unsafe_code)]
pub mod schedule;
#[forbid(unsafe_code)]
pub mod tables;
#[forbid(unsafe_code)]
pub mod threads;

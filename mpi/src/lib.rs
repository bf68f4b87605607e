//! libclFFT_mpi, which carries out the rounds of a transform over MPI ranks.
//!
//! `include/clFFT_mpi.h` describes the interface. The local transforms are ordinary plans of
//! libclFFT, made through its C API, so that a process has one copy of that library and its caches.

#![allow(non_snake_case)]

// Shared with libclFFT as source. A dependency on its crate would export all of its C API again.
#[path = "../../src/error.rs"]
pub mod error;
#[path = "../../src/log.rs"]
pub mod log;
#[path = "../../src/opencl.rs"]
pub mod opencl;
#[path = "../../src/host/queue.rs"]
pub mod queue;
#[forbid(unsafe_code)]
#[path = "../../src/rounds/mod.rs"]
pub mod rounds;

mod arguments;
mod capi;
mod clfft;
mod device;
mod exchange;
#[forbid(unsafe_code)]
mod itinerary;
mod plan;
mod team;

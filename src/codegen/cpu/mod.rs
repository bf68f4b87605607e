//! Kernels for a CPU.

mod pass;
mod prefetch;

pub use pass::kernel;

//! The libraries that can run a workload, behind one interface.

pub mod clfft;
mod clfft_api;
mod cuda;
pub mod cufft;
pub mod fftw;
pub mod host;
mod loader;
pub mod opencl;
pub mod vkfft;
pub mod yardsticks;

use std::ffi::c_void;

use anyhow::Result;

use crate::case::workload::{Values, Workload};
use crate::signal::TestSignal;

/// A `cl_mem`, a CUDA device pointer or a host pointer, by the `Memory` that gave it out.
pub type RawBuffer = *mut c_void;

/// The buffers that a `Memory` keeps from workload to workload: two for each side.
const SLOTS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransformDirection {
    Forward,
    Backward,
}

/// Where a library's data lives. Commands run in the order given, and may run later.
pub trait Memory {
    /// At least `bytes` in `slot`. A later call for the slot with more bytes ends the buffer.
    fn reserve(&self, slot: usize, bytes: u64) -> Result<RawBuffer>;
    fn fill(&self, buffer: RawBuffer, signal: &TestSignal) -> Result<()>;
    /// Waits for earlier commands.
    fn read(&self, buffer: RawBuffer, offset: u64, to: &mut [u8]) -> Result<()>;
    fn finish(&self) -> Result<()>;
    /// Ends all the buffers.
    fn release(&self);
}

/// A workload's buffers; the second of a side is the imaginary part of planar data, or else null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkloadBuffers {
    pub input: [RawBuffer; 2],
    /// In place, the same as `input`.
    pub output: [RawBuffer; 2],
}

impl WorkloadBuffers {
    pub fn reserve(workload: &Workload, memory: &dyn Memory) -> Result<Self> {
        // One size for all, so that the copy fits and few workloads have to allocate.
        let bytes = workload.largest_buffer_bytes();
        let side = |first: usize, values: Values| -> Result<[RawBuffer; 2]> {
            let second = if values.planes() == 2 {
                memory.reserve(first + 1, bytes)?
            } else {
                std::ptr::null_mut()
            };
            Ok([memory.reserve(first, bytes)?, second])
        };
        let input = side(0, workload.input.values)?;
        Ok(Self {
            input,
            output: if workload.in_place { input } else { side(2, workload.output.values)? },
        })
    }
}

/// One library's plan for one workload.
pub trait Runnable {
    /// `buffers` are the workload's, from the library's `Memory`. Only `c2c` has a `direction`.
    fn enqueue(&mut self, buffers: &WorkloadBuffers, direction: TransformDirection) -> Result<()>;

    fn scratch_bytes(&self) -> Option<u64> {
        None
    }

    /// Whether a complex transform backward divides by the number of points.
    fn scales_backward(&self) -> bool {
        true
    }

    /// Whether the input survives a transform out of place.
    fn keeps_input(&self) -> bool {
        true
    }
}

pub trait Engine {
    /// The library and its version.
    fn title(&self) -> String;
    fn memory(&self) -> &dyn Memory;
    fn plan(&self, workload: &Workload) -> Result<Box<dyn Runnable + '_>>;
}

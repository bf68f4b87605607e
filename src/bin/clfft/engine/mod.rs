//! The libraries that can run a job, behind one interface.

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

use crate::case::job::Job;
use crate::signal::Signal;

/// A `cl_mem`, a CUDA device pointer or a host pointer, by the `Memory` that gave it out.
pub type Buffer = *mut c_void;

/// The buffers that a `Memory` keeps from job to job: two for each side.
const SLOTS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

/// Where a library's data lives. Commands run in the order given, and may run later.
pub trait Memory {
    /// At least `bytes` in `slot`. A later call for the slot with more bytes ends the buffer.
    fn reserve(&self, slot: usize, bytes: u64) -> Result<Buffer>;
    fn fill(&self, buffer: Buffer, signal: &Signal) -> Result<()>;
    /// Waits for earlier commands.
    fn read(&self, buffer: Buffer, offset: u64, to: &mut [u8]) -> Result<()>;
    fn finish(&self) -> Result<()>;
    /// Ends all the buffers.
    fn release(&self);
}

/// A job's buffers; the second of a side is the imaginary part of planar data, or else null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Buffers {
    pub input: [Buffer; 2],
    /// In place, the same as `input`.
    pub output: [Buffer; 2],
}

impl Buffers {
    pub fn reserve(job: &Job, memory: &dyn Memory) -> Result<Self> {
        // One size for all, so that the copy fits and few jobs have to allocate.
        let bytes = job.buffer_bytes(&job.input).max(job.buffer_bytes(&job.output));
        let side = |first: usize, planar: bool| -> Result<[Buffer; 2]> {
            let second =
                if planar { memory.reserve(first + 1, bytes)? } else { std::ptr::null_mut() };
            Ok([memory.reserve(first, bytes)?, second])
        };
        let input = side(0, job.input.planar)?;
        Ok(Self { input, output: if job.in_place { input } else { side(2, job.output.planar)? } })
    }
}

/// One library's plan for one job.
pub trait Transform {
    /// `buffers` are the job's, from the library's `Memory`. Only complex jobs have a `direction`.
    fn enqueue(&mut self, buffers: &Buffers, direction: Direction) -> Result<()>;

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
    fn plan(&self, job: &Job) -> Result<Box<dyn Transform + '_>>;
}

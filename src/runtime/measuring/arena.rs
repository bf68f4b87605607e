//! The queue and the buffers that a contest runs on. None of them is the caller's.

use std::ptr::null_mut;

use opencl3::error_codes::CL_MEM_OBJECT_ALLOCATION_FAILURE;

use super::synthetic::{Noise, Synthesiser};
use crate::error::{Error, Result};
use crate::opencl::Buffer;
use crate::problem::{
    Kind, Layout, Placement, Precision, Problem, Run, Side, Sides, Storage, reach,
};
use crate::runtime::baked::Baked;
use crate::runtime::objects::PrivateQueue;
use crate::runtime::request::Request;
use crate::runtime::target::Target;

/// The caller's own data is as large as ours, and is probably on the device already.
const SHARE_OF_MEMORY: u64 = 3;
/// Transforms in place before the data is renewed. It would slowly fade or grow, and devices are
/// slower on subnormal numbers and draw less power on zeros.
pub(super) const MOST_STEPS: u64 = 64;

/// The sizes of an arena's buffers.
pub(super) struct Sizes {
    /// Of each plane.
    planes: Sides<u64>,
    spectrum: u64,
    /// What is left for scratch.
    pub spare: u64,
}

fn plane_count(side: &Side) -> usize {
    if side.layout == Layout::Planar { 2 } else { 1 }
}

/// The entries in a row of a real convolution's spectrum.
fn hermitian_row(problem: &Problem) -> Option<u64> {
    (problem.input.layout == Layout::Real).then(|| problem.axes[0].n / 2 + 1)
}

impl Sizes {
    /// Fails if they are more than the device can spare.
    pub fn of(target: &Target, problem: &Problem) -> Result<Self> {
        let Problem { precision, kind, axes, input, output, placement, .. } = problem;
        let bytes = |side: &Side, runs| {
            let elements = reach(runs).expect("the problem has been checked") + 1;
            elements * side.bytes_per_element(*precision)
        };
        let (input, output) =
            (bytes(input, problem.input_runs()), bytes(output, problem.output_runs()));
        let counts = [&problem.input, &problem.output].map(|side| plane_count(side) as u64);
        let (planes, data) = if *placement == Placement::Apart {
            (Sides { input, output }, counts[0] * input + counts[1] * output)
        } else {
            let both = input.max(output);
            (Sides { input: both, output: both }, counts[0].max(counts[1]) * both)
        };
        let mut spectrum = 0;
        if matches!(kind, Kind::Convolution { .. }) {
            let mut lengths: Vec<u64> = axes.iter().map(|axis| axis.n).collect();
            hermitian_row(problem).inspect(|&row| lengths[0] = row);
            spectrum = lengths.iter().product::<u64>() * precision.complex_bytes();
        }
        let spare = (target.facts.memory_bytes / SHARE_OF_MEMORY).checked_sub(data + spectrum);
        let fits = input.max(output).max(spectrum) <= target.facts.max_buffer_bytes;
        Ok(Self { planes, spectrum, spare: spare.filter(|_| fits).ok_or_else(short_of_memory)? })
    }
}

pub(super) fn short_of_memory() -> Error {
    Error::opencl(
        CL_MEM_OBJECT_ALLOCATION_FAILURE,
        "the device has too little memory to measure in",
    )
}

/// One side's buffers.
struct Planes {
    buffers: Vec<Buffer>,
    bytes: u64,
    synthesiser: Synthesiser,
}

impl Planes {
    fn fill(&self, queue: &PrivateQueue, first_seed: u64) -> Result<()> {
        self.buffers.iter().zip(first_seed..).try_for_each(|(buffer, seed)| {
            // SAFETY: the buffers were made with this size.
            unsafe {
                self.synthesiser.fill(
                    queue,
                    buffer,
                    self.bytes,
                    Noise { seed, hermitian_row: None },
                )
            }
        })
    }
}

pub(super) struct Arena<'a> {
    problem: &'a Problem,
    queue: PrivateQueue,
    sides: Sides<Planes>,
    spectrum: Option<Buffer>,
    scratch: Option<Buffer>,
    /// Transforms since the input was filled.
    steps: u64,
}

impl<'a> Arena<'a> {
    pub fn new(target: &Target, problem: &'a Problem, scratch_bytes: u64) -> Result<Self> {
        let (Target { context, device, facts, .. }, precision) = (target, problem.precision);
        let (sizes, queue) = (Sizes::of(target, problem)?, PrivateQueue::new(context, device)?);
        let planes = |side: &Side, bytes, shared: &[Buffer]| -> Result<Planes> {
            let buffer = |plane| {
                shared.get(plane).cloned().map_or_else(|| Buffer::new(context, facts, bytes), Ok)
            };
            let buffers = (0..plane_count(side)).map(buffer).collect::<Result<_>>()?;
            Ok(Planes {
                buffers,
                bytes,
                synthesiser: Synthesiser::new(target, precision, side.storage)?,
            })
        };
        let input = planes(&problem.input, sizes.planes.input, &[])?;
        let shared = if problem.placement == Placement::Apart { &[][..] } else { &input.buffers };
        let output = planes(&problem.output, sizes.planes.output, shared)?;
        let optional = |bytes| (bytes > 0).then(|| Buffer::new(context, facts, bytes)).transpose();
        let (spectrum, scratch) = (optional(sizes.spectrum)?, optional(scratch_bytes)?);
        let mut arena =
            Self { problem, queue, sides: Sides { input, output }, spectrum, scratch, steps: 0 };
        if let Some(spectrum) = &arena.spectrum {
            let noise = Noise { seed: 4, hermitian_row: hermitian_row(problem) };
            let native = Synthesiser::new(target, precision, Storage::Native)?;
            // SAFETY: it was made with this size.
            unsafe { native.fill(&arena.queue, spectrum, sizes.spectrum, noise) }?;
        }
        arena.renew()?;
        Ok(arena)
    }

    /// The output gets noise too, so that no earlier result can pass for a later one.
    fn renew(&mut self) -> Result<()> {
        self.sides.output.fill(&self.queue, 2)?;
        self.sides.input.fill(&self.queue, 0)?;
        self.steps = 0;
        Ok(())
    }

    /// Sees to it that the data lasts for so many more transforms.
    pub fn provide_for(&mut self, steps: u64) -> Result<()> {
        if self.problem.placement != Placement::Apart && self.steps + steps > MOST_STEPS {
            self.renew()?;
        }
        self.steps += steps;
        Ok(())
    }

    /// The scale that about keeps the data's size.
    fn scale(&self) -> f64 {
        let lengths = self.problem.axes.iter().map(|axis| axis.n as f64);
        let gain: f64 = match self.problem.kind {
            Kind::Trig(_) => lengths.map(|n| (2.0 * n).sqrt()).product(),
            Kind::Convolution { .. } => lengths.product(),
            _ => lengths.map(f64::sqrt).product(),
        };
        gain.recip()
    }

    /// Transforms so many times in a row, and waits.
    ///
    /// # Safety
    /// `baked` is of this arena's problem, context and device.
    pub unsafe fn run(&self, baked: &Baked, steps: u64) -> Result<()> {
        let raw = |buffer: Option<&Buffer>| buffer.map_or(null_mut(), Buffer::raw);
        let pair = |side: &Planes| [0, 1].map(|plane| raw(side.buffers.get(plane)));
        let request = Request {
            input: pair(&self.sides.input),
            output: pair(&self.sides.output),
            scratch: raw(self.scratch.as_ref()),
            spectrum: raw(self.spectrum.as_ref()),
            scale: self.scale(),
            ..Request::new(self.queue.info(), null_mut(), null_mut())
        };
        // SAFETY: the buffers were sized for the problem, and its callbacks use no data.
        (0..steps).try_for_each(|_| unsafe { baked.enqueue(&request) }.map(drop))?;
        self.queue.finish()
    }

    /// Of what `baked` makes of fresh input.
    ///
    /// # Safety
    /// As for `run`.
    pub unsafe fn fingerprint(&mut self, baked: &Baked) -> Result<Fingerprint> {
        self.renew()?;
        // SAFETY: by this function's contract.
        unsafe { self.run(baked, 1) }?;
        let Problem { output, precision, .. } = self.problem;
        let width = if output.layout == Layout::Interleaved { 2 } else { 1 };
        let elements = self
            .problem
            .output_runs()
            .into_iter()
            .map(|run| Run { pitch: width * run.pitch, ..run });
        let mut runs: Vec<Run> = [Run { n: width, pitch: 1 }].into_iter().chain(elements).collect();
        runs.sort_by_key(|run| run.pitch);
        let (Planes { buffers, synthesiser, .. }, mut sums) = (&self.sides.output, Vec::new());
        for buffer in buffers {
            // SAFETY: the buffers were sized for these runs.
            sums.extend(unsafe { synthesiser.fingerprint(&self.queue, buffer, &runs) }?);
        }
        let tolerance = match (output.storage, precision) {
            (Storage::Half, _) => 2e-3,
            (Storage::Native, Precision::Single) => 3e-6,
            (Storage::Native, Precision::Double) => 8e-15,
        };
        Ok(Fingerprint { sums, tolerance })
    }
}

impl Drop for Arena<'_> {
    /// Nothing may be left running after a failure. A device that refuses has nothing running.
    fn drop(&mut self) {
        let _ = self.queue.finish();
    }
}

pub(super) struct Fingerprint {
    sums: Vec<f64>,
    /// The relative difference that rounding explains: two transforms' errors, and the sums' own.
    tolerance: f64,
}

impl Fingerprint {
    /// A NaN agrees with nothing.
    pub fn agrees_with(&self, trusted: &Self) -> bool {
        let pairs = self.sums.iter().zip(&trusted.sums);
        let difference: f64 = pairs.map(|(own, other)| (own - other).powi(2)).sum();
        let size: f64 = trusted.sums.iter().map(|sum| sum * sum).sum();
        difference < self.tolerance.powi(2) * size
    }
}

//! The queue and the buffers that a contest runs on. None of them is the caller's.

use std::ptr::null_mut;

use opencl3::error_codes::CL_MEM_OBJECT_ALLOCATION_FAILURE;

use super::synthetic::{HalvedAxis, Noise, Synthesiser};
use crate::error::{Error, Result};
use crate::opencl::Buffer;
use crate::problem::{
    Detector, Footprint, Kind, Layout, Operand, Placement, Precision, Problem, Run, Side, Sides,
    Storage,
};
use crate::runtime::baked::Baked;
use crate::runtime::objects::PrivateQueue;
use crate::runtime::request::{OperandBuffer, Request};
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
    footprints: Sides<Footprint>,
    /// The byte at which both sides start, which leaves room below for negative strides.
    start: u64,
    /// What is left for scratch.
    pub spare: u64,
}

fn scalars_per_element(layout: Layout) -> u64 {
    if layout == Layout::Interleaved { 2 } else { 1 }
}

/// Of a real convolution's spectrum.
fn halved_axis(problem: &Problem) -> Option<HalvedAxis> {
    let (axis, entry_scalars) =
        (problem.halved_axis()?, scalars_per_element(problem.spectrum()?.layout));
    let pitch = entry_scalars * problem.axes[..axis].iter().map(|axis| axis.n).product::<u64>();
    Some(HalvedAxis { run: Run { n: problem.axes[axis].n / 2 + 1, pitch }, entry_scalars })
}

impl Sizes {
    /// Fails if they are more than the device can spare.
    pub fn of(target: &Target, problem: &Problem) -> Result<Self> {
        let input =
            Footprint::new(&problem.input, problem.precision, &problem.input_runs(), "input")?;
        let output =
            Footprint::new(&problem.output, problem.precision, &problem.output_runs(), "output")?;
        let footprints = Sides { input, output };
        let [from, to] = [input, output].map(|own| own.before * own.element_bytes);
        let start = from.max(to).next_multiple_of(Precision::Double.complex_bytes());
        let counts = [input, output].map(|own| own.buffers as u64);
        let [input, output] = [input, output].map(|own| start + own.elements * own.element_bytes);
        let (planes, data) = if problem.placement == Placement::Apart {
            (Sides { input, output }, counts[0] * input + counts[1] * output)
        } else {
            let both = input.max(output);
            (Sides { input: both, output: both }, counts[0].max(counts[1]) * both)
        };
        let operands: u64 =
            problem.operands().iter().map(|own| own.entries * own.entry_bytes).sum();
        let spare = (target.facts.memory_bytes / SHARE_OF_MEMORY).checked_sub(data + operands);
        let fits = input.max(output).max(operands) <= target.facts.max_buffer_bytes;
        Ok(Self {
            planes,
            footprints,
            start,
            spare: spare.filter(|_| fits).ok_or_else(short_of_memory)?,
        })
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
    /// In elements: where the side starts, and the lowest that it reaches.
    offset: u64,
    lowest: u64,
    synthesiser: Synthesiser,
}

impl Planes {
    fn fill(&self, queue: &PrivateQueue, first_seed: u64) -> Result<()> {
        self.buffers.iter().zip(first_seed..).try_for_each(|(buffer, seed)| {
            // SAFETY: the buffers were made with this size.
            unsafe {
                self.synthesiser.fill(queue, buffer, self.bytes, Noise { seed, halved: None })
            }
        })
    }
}

pub(super) struct Arena<'a> {
    problem: &'a Problem,
    queue: PrivateQueue,
    sides: Sides<Planes>,
    operands: Vec<OperandBuffer>,
    scratch: Option<Buffer>,
    /// Transforms since the input was filled.
    steps: u64,
}

impl<'a> Arena<'a> {
    pub fn new(target: &Target, problem: &'a Problem, scratch_bytes: u64) -> Result<Self> {
        let (Target { context, device, facts, .. }, precision) = (target, problem.precision);
        let (sizes, queue) = (Sizes::of(target, problem)?, PrivateQueue::new(context, device)?);
        let planes = |side: &Side,
                      footprint: Footprint,
                      bytes,
                      shared: &[Buffer]|
         -> Result<Planes> {
            let buffer = |plane| {
                shared.get(plane).cloned().map_or_else(|| Buffer::new(context, facts, bytes), Ok)
            };
            let buffers = (0..footprint.buffers).map(buffer).collect::<Result<_>>()?;
            let (offset, synthesiser) = (
                sizes.start / footprint.element_bytes,
                Synthesiser::new(target, precision, side.storage)?,
            );
            Ok(Planes { buffers, bytes, offset, lowest: offset - footprint.before, synthesiser })
        };
        let input = planes(&problem.input, sizes.footprints.input, sizes.planes.input, &[])?;
        let shared = if problem.placement == Placement::Apart { &[][..] } else { &input.buffers };
        let output = planes(&problem.output, sizes.footprints.output, sizes.planes.output, shared)?;
        let scratch =
            (scratch_bytes > 0).then(|| Buffer::new(context, facts, scratch_bytes)).transpose()?;
        let (sides, operands) = (Sides { input, output }, Vec::new());
        let mut arena = Self { problem, queue, sides, operands, scratch, steps: 0 };
        for (size, seed) in problem.operands().into_iter().zip(4..) {
            let (operand, bytes) = (size.operand, size.entries * size.entry_bytes);
            let noise = Noise {
                seed,
                halved: halved_axis(problem).filter(|_| operand == Operand::Spectrum),
            };
            let (buffer, native) = (
                Buffer::new(context, facts, bytes)?,
                Synthesiser::new(target, precision, Storage::Native)?,
            );
            // SAFETY: it was made with this size.
            unsafe { native.fill(&arena.queue, &buffer, bytes, noise) }?;
            arena.operands.push(OperandBuffer { operand, buffer, offset: 0 });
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
        let periods =
            self.problem.axes.iter().map(|own| own.trig.map_or(own.n, |kind| kind.period(own.n)));
        let power = if matches!(self.problem.kind, Kind::Convolution { .. }) { -1.0 } else { -0.5 };
        periods.map(|period| (period as f64).powf(power)).product()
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
            operands: &self.operands,
            input_offset: self.sides.input.offset,
            output_offset: self.sides.output.offset,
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
        let width = scalars_per_element(output.layout);
        let elements = self
            .problem
            .output_runs()
            .into_iter()
            .map(|run| Run { pitch: width * run.pitch, ..run });
        let mut runs: Vec<Run> = [Run { n: width, pitch: 1 }].into_iter().chain(elements).collect();
        runs.sort_by_key(|run| run.pitch);
        let (Planes { buffers, synthesiser, lowest, .. }, mut sums) =
            (&self.sides.output, Vec::new());
        for buffer in buffers {
            // SAFETY: the buffers were sized for these runs.
            sums.extend(unsafe {
                synthesiser.fingerprint(&self.queue, buffer, width * lowest, &runs)
            }?);
        }
        let rounding: f64 = match (output.storage, precision) {
            (Storage::Half, _) => 2e-3,
            (_, Precision::Single) => 3e-6,
            (_, Precision::Double) => 8e-15,
        };
        let tolerance = match output.detector {
            None | Some(Detector::Magnitude) => rounding,
            Some(Detector::Power) => 2.0 * rounding,
            // A logarithm magnifies the errors of the few results that are near zero.
            Some(Detector::Decibels) => (1000.0 * rounding).min(3e-3),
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

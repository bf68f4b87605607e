//! What a transform is measured against on its own queue: a plain copy, and for a convolution or
//! a job the separate calls that it replaces.

use std::ptr::null_mut;
use std::rc::Rc;

use anyhow::Result;
use opencl3::memory::ClMem;

use super::clfft::{Clfft, ClfftPlan};
use super::opencl::{Helper, OpenCl, OwnedBuffer};
use super::{Memory, RawBuffer, Runnable, TransformDirection, WorkloadBuffers};
use crate::case::job::Job;
use crate::case::workload::Workload;
use crate::case::{CaseVariant, Scalar};
use crate::reference;

/// Reads and writes as many bytes as the workload must, once, in the workload's placement.
pub struct PlainCopy<'a> {
    opencl: &'a OpenCl,
    helper: Rc<Helper>,
    vectors: u64,
}

impl<'a> PlainCopy<'a> {
    /// `workload` is not planar, so that its first buffers hold that many bytes.
    pub fn new(opencl: &'a OpenCl, workload: &Workload) -> Result<Self> {
        assert!(!workload.case.has(CaseVariant::Planar));
        let lanes = if opencl.device.is_cpu() { 16 } else { 4 };
        let helper = opencl.helper("COPY", Scalar::F32, lanes)?;
        Ok(Self { opencl, helper, vectors: workload.moved_bytes() / (4 * lanes) })
    }
}

impl Runnable for PlainCopy<'_> {
    fn enqueue(&mut self, buffers: &WorkloadBuffers, _: TransformDirection) -> Result<()> {
        let ends = [buffers.input[0], buffers.output[0]];
        // SAFETY: each buffer holds the workload's larger side, which is no less than is copied.
        unsafe { self.opencl.launch(&self.helper, &ends, &[self.vectors], [self.vectors, 1]) }
    }
}

/// One of the kernels that `helpers.cl` has for the separate calls of a job.
struct Sweep {
    helper: Rc<Helper>,
    factors: Option<OwnedBuffer>,
    /// Its arguments after the buffers, of which the first two are the points and the frames.
    numbers: [u64; 5],
}

impl Sweep {
    /// As `FRAMES` in `helpers.cl`.
    const FRAMES_OF_ITEM: u64 = 4;

    /// # Safety
    /// The buffers hold the frames that it was made for.
    unsafe fn run(&self, opencl: &OpenCl, from: RawBuffer, to: RawBuffer) -> Result<()> {
        let buffers = [from, to, self.factors.as_ref().map_or(null_mut(), ClMem::get)];
        let items = [self.numbers[0], self.numbers[1].div_ceil(Self::FRAMES_OF_ITEM)];
        // SAFETY: by this function's contract.
        unsafe { opencl.launch(&self.helper, &buffers, &self.numbers, items) }
    }
}

enum SeparateCall<'a> {
    /// From the input to the frames.
    Window(Sweep),
    Forward(ClfftPlan<'a>),
    /// On the frames, in place.
    Transform(ClfftPlan<'a>, TransformDirection),
    Multiply(Sweep),
    /// From the frames to the output.
    Store(Sweep),
}

/// A complex convolution or a job, as plain transforms with kernels round them.
pub struct Unfused<'a> {
    opencl: &'a OpenCl,
    calls: Vec<SeparateCall<'a>>,
    /// Of the packed complex frames, unless the output can hold them.
    frame_bytes: Option<u64>,
}

impl<'a> Unfused<'a> {
    pub fn new(library: &'a Clfft, workload: &Workload) -> Result<Self> {
        use {SeparateCall::*, TransformDirection::Backward};
        let Workload { case, batch, input, output, .. } = workload;
        let (opencl, job, points) = (&library.opencl, case.kind.job(), case.points());
        let sweep = |name, factors: Option<Vec<u8>>, [points, distance, first]: [u64; 3]| {
            anyhow::Ok(Sweep {
                helper: opencl.helper(name, case.scalar, 2)?,
                factors: factors.map(|bytes| opencl.upload(&bytes)).transpose()?,
                numbers: [points, *batch, distance, first, reference::sharing(workload)],
            })
        };
        let frames = Workload::with_batch(&case.plain(), *batch);
        let stored = [output.held[0], points, job.map_or(0, |job| job.origin(points))];
        let mut calls = if job == Some(Job::Spectrogram) {
            let window = Some(reference::window_bytes(workload));
            vec![
                Window(sweep("WINDOW", window, [points, input.distance, 0])?),
                Transform(library.bake(&frames)?, TransformDirection::Forward),
                Store(sweep("LEVEL", None, stored)?),
            ]
        } else {
            let apart = Workload { in_place: false, input: input.clone(), ..frames.clone() };
            let spectrum = Some(reference::spectrum_bytes(workload));
            vec![
                Forward(library.bake(&apart)?),
                Multiply(sweep("MULTIPLY", spectrum, [points, points, 0])?),
                Transform(library.bake(&frames)?, Backward),
            ]
        };
        if let Some(Job::OverlapSave(_)) = job {
            calls.push(Store(sweep("CROP", None, stored)?));
        }
        let stores = matches!(calls.last(), Some(Store(_)));
        Ok(Self { opencl, calls, frame_bytes: stores.then(|| frames.largest_buffer_bytes()) })
    }
}

impl Runnable for Unfused<'_> {
    fn enqueue(&mut self, buffers: &WorkloadBuffers, _: TransformDirection) -> Result<()> {
        // Interleaved data leaves the slot of the input's second plane free.
        let (opencl, input, output) = (self.opencl, buffers.input[0], buffers.output[0]);
        let frames = self.frame_bytes.map_or(Ok(output), |bytes| opencl.reserve(1, bytes))?;
        let to_frames =
            |from| WorkloadBuffers { input: [from, null_mut()], output: [frames, null_mut()] };
        // SAFETY: the input and the output are the workload's, and `frames` holds all of its frames.
        self.calls.iter_mut().try_for_each(|call| unsafe {
            match call {
                SeparateCall::Window(sweep) => sweep.run(opencl, input, frames),
                SeparateCall::Forward(plan) => {
                    plan.enqueue(&to_frames(input), TransformDirection::Forward)
                }
                SeparateCall::Transform(plan, direction) => {
                    plan.enqueue(&to_frames(frames), *direction)
                }
                SeparateCall::Multiply(sweep) => sweep.run(opencl, frames, frames),
                SeparateCall::Store(sweep) => sweep.run(opencl, frames, output),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::ListedDevice;
    use crate::signal::{TestSignal, decode};

    #[test]
    fn the_copy_moves_the_signal_that_the_host_works_out() {
        let opencl = OpenCl::open(ListedDevice::all().unwrap().remove(0)).unwrap();
        for case in ["c2c:f16:64+apart", "c2r:f32:62"] {
            let workload = Workload::with_batch(&case.parse().unwrap(), 32);
            let (buffers, signal) = (
                WorkloadBuffers::reserve(&workload, &opencl).unwrap(),
                TestSignal::input(&workload, 0),
            );
            opencl.fill(buffers.input[0], &signal).unwrap();
            PlainCopy::new(&opencl, &workload)
                .unwrap()
                .enqueue(&buffers, TransformDirection::Forward)
                .unwrap();

            let mut bytes = vec![0; workload.moved_bytes() as usize];
            opencl.read(buffers.output[0], 0, &mut bytes).unwrap();
            for (index, scalar) in (0..).zip(bytes.chunks(workload.case.scalar.bytes() as usize)) {
                assert_eq!(decode(scalar), signal.at(index), "{case} at {index}");
            }
        }
    }
}

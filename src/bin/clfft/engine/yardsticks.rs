//! What a transform is measured against on its own queue: a plain copy, and for a convolution the
//! three calls that it replaces.

use std::rc::Rc;

use anyhow::Result;
use opencl3::memory::ClMem;

use super::clfft::{Clfft, Plan};
use super::opencl::{Helper, OpenCl, OwnedBuffer};
use super::{Buffers, Direction, Transform};
use crate::case::job::Job;
use crate::case::{Case, Kind, Scalar, Variant};
use crate::reference;

/// Reads and writes as many bytes as the job must, once, in the job's placement.
pub struct PlainCopy<'a> {
    opencl: &'a OpenCl,
    helper: Rc<Helper>,
    vectors: u64,
}

impl<'a> PlainCopy<'a> {
    /// `job` is not planar, so that its first buffers hold that many bytes.
    pub fn new(opencl: &'a OpenCl, job: &Job) -> Result<Self> {
        assert!(!job.case.has(Variant::Planar));
        let lanes = if opencl.device.is_cpu() { 16 } else { 4 };
        let helper = opencl.helper("COPY", Scalar::F32, lanes)?;
        Ok(Self { opencl, helper, vectors: job.moved_bytes() / (4 * lanes) })
    }
}

impl Transform for PlainCopy<'_> {
    fn enqueue(&mut self, buffers: &Buffers, _: Direction) -> Result<()> {
        let ends = [buffers.input[0], buffers.output[0]];
        // SAFETY: each buffer holds the job's larger side, which is no less than is copied.
        unsafe { self.opencl.launch(&self.helper, &ends, &[self.vectors], [self.vectors, 1]) }
    }
}

/// A packed complex convolution as forward transform, product and backward transform.
pub struct Unfused<'a> {
    opencl: &'a OpenCl,
    forward: Plan<'a>,
    multiply: Rc<Helper>,
    backward: Plan<'a>,
    spectrum: OwnedBuffer,
    items: [u64; 2],
}

impl<'a> Unfused<'a> {
    pub fn new(library: &'a Clfft, job: &Job) -> Result<Self> {
        let bake = |variants| {
            let case = Case { kind: Kind::C2c, variants, ..job.case.clone() };
            library.bake(&Job::with_batch(&case, job.batch))
        };
        let opencl = &library.opencl;
        Ok(Self {
            opencl,
            forward: bake(vec![Variant::Apart])?,
            multiply: opencl.helper("MULTIPLY", job.case.scalar, 2)?,
            backward: bake(Vec::new())?,
            spectrum: opencl.upload(&reference::spectrum_bytes(job))?,
            items: [job.case.points(), job.batch],
        })
    }
}

impl Transform for Unfused<'_> {
    fn enqueue(&mut self, buffers: &Buffers, _: Direction) -> Result<()> {
        self.forward.enqueue(buffers, Direction::Forward)?;
        let operands = [buffers.output[0], self.spectrum.get()];
        // SAFETY: the output holds the packed batch, and the spectrum one transform.
        unsafe { self.opencl.launch(&self.multiply, &operands, &self.items[..1], self.items) }?;
        self.backward.enqueue(&Buffers { input: buffers.output, ..*buffers }, Direction::Backward)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Device;
    use crate::engine::Memory;
    use crate::signal::{Signal, decode};

    #[test]
    fn the_copy_moves_the_signal_that_the_host_works_out() {
        let opencl = OpenCl::open(Device::all().unwrap().remove(0)).unwrap();
        for case in ["c2c:f16:64+apart", "c2r:f32:62"] {
            let job = Job::with_batch(&case.parse().unwrap(), 32);
            let (buffers, signal) =
                (Buffers::reserve(&job, &opencl).unwrap(), Signal::input(&job, 0));
            opencl.fill(buffers.input[0], &signal).unwrap();
            PlainCopy::new(&opencl, &job).unwrap().enqueue(&buffers, Direction::Forward).unwrap();

            let mut bytes = vec![0; job.moved_bytes() as usize];
            opencl.read(buffers.output[0], 0, &mut bytes).unwrap();
            for (index, scalar) in (0..).zip(bytes.chunks(job.case.scalar.bytes() as usize)) {
                assert_eq!(decode(scalar), signal.at(index), "{case} at {index}");
            }
        }
    }
}

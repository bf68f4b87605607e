//! What a transform is measured against on its own queue: a plain copy, and for a convolution the
//! three calls that it replaces.

use std::rc::Rc;

use anyhow::Result;
use opencl3::memory::ClMem;

use super::clfft::{Clfft, ClfftPlan};
use super::opencl::{Helper, OpenCl, OwnedBuffer};
use super::{Runnable, TransformDirection, WorkloadBuffers};
use crate::case::workload::Workload;
use crate::case::{Case, CaseKind, CaseVariant, Scalar};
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

/// A packed complex convolution as forward transform, product and backward transform.
pub struct Unfused<'a> {
    opencl: &'a OpenCl,
    forward: ClfftPlan<'a>,
    multiply: Rc<Helper>,
    backward: ClfftPlan<'a>,
    spectrum: OwnedBuffer,
    items: [u64; 2],
}

impl<'a> Unfused<'a> {
    pub fn new(library: &'a Clfft, workload: &Workload) -> Result<Self> {
        let bake = |variants| {
            let case = Case { kind: CaseKind::C2c, variants, ..workload.case.clone() };
            library.bake(&Workload::with_batch(&case, workload.batch))
        };
        let opencl = &library.opencl;
        Ok(Self {
            opencl,
            forward: bake(vec![CaseVariant::Apart])?,
            multiply: opencl.helper("MULTIPLY", workload.case.scalar, 2)?,
            backward: bake(Vec::new())?,
            spectrum: opencl.upload(&reference::spectrum_bytes(workload))?,
            items: [workload.case.points(), workload.batch],
        })
    }
}

impl Runnable for Unfused<'_> {
    fn enqueue(&mut self, buffers: &WorkloadBuffers, _: TransformDirection) -> Result<()> {
        self.forward.enqueue(buffers, TransformDirection::Forward)?;
        let operands = [buffers.output[0], self.spectrum.get()];
        // SAFETY: the output holds the packed batch, and the spectrum one transform.
        unsafe { self.opencl.launch(&self.multiply, &operands, &self.items[..1], self.items) }?;
        self.backward.enqueue(
            &WorkloadBuffers { input: buffers.output, ..*buffers },
            TransformDirection::Backward,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::ListedDevice;
    use crate::engine::Memory;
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

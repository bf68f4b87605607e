//! What the planner is given for a workload, worked out with no device.

use anyhow::Result;
use clFFT::problem::{
    AxisName, Callback, Detector, Draft, DraftSide, Format, Layout, Operation, Order, Origin,
    Precision, Problem, Repeat, Storage, Transform, Trig,
};

use super::job::{Job, blocks_of_channel};
use super::trig::{TrigKind, TrigType, Wave};
use super::workload::{Planarity, SideLayout, Values, Workload};
use super::{CaseKind, CaseVariant, Scalar};

impl Workload {
    /// The problem of the plan that `engine::clfft` sets up, but that callbacks have no source.
    pub fn problem(&self) -> Result<Problem> {
        Ok(self.transform()?.problem)
    }

    pub fn transform(&self) -> Result<Transform> {
        let Self { case, input, output, .. } = self;
        let mut draft = Draft::new(case.lengths.clone());
        draft.operation = match case.kind {
            CaseKind::C2c | CaseKind::R2c | CaseKind::C2r | CaseKind::Job(Job::Spectrogram) => {
                Operation::Fourier
            }
            CaseKind::Convolution | CaseKind::RealConvolution | CaseKind::Job(_) => {
                Operation::Convolution { correlate: false }
            }
            CaseKind::Trig(kind) => Operation::Trig(vec![trig(kind); case.lengths.len()]),
        };
        if case.scalar == Scalar::F64 {
            draft.precision = Precision::Double;
        }
        draft.in_place = self.in_place;
        draft.batch =
            Repeat { n: self.batch, in_stride: input.distance, out_stride: output.distance };
        self.describe(input, &mut draft.input);
        self.describe(output, &mut draft.output);
        case.kind.job().into_iter().for_each(|job| self.describe_job(job, &mut draft));
        draft.check_features()?;
        Ok(draft.check(false)?)
    }

    fn describe_job(&self, job: Job, draft: &mut Draft) {
        let (n, rank) = (self.case.lengths[0], self.case.lengths.len());
        draft
            .output
            .origins
            .insert(0, Origin { position: job.origin(n) as i64, order: Order::Shifted });
        match job {
            Job::Spectrogram => {
                (draft.input.storage, draft.output.format) = (Storage::Int16, draft.input.format);
                draft.input.weighted.insert(AxisName::Transformed(0));
                draft.detector = Some(Detector::Decibels);
            }
            Job::Bank => {
                let blocks = blocks_of_channel(self.batch);
                let (channels, stride) = (self.batch / blocks, blocks * n);
                draft.batch.n = blocks;
                draft.more_batches =
                    vec![Repeat { n: channels, in_stride: stride, out_stride: stride }];
                draft.spectrum.strides = vec![0, n];
            }
            Job::OverlapSave(_) => draft.output.stored = Some(self.output.held.clone()),
            Job::Poisson => {
                draft.kinds = vec![None; rank];
                draft.kinds[rank - 1] = self.case.has(CaseVariant::Walls).then_some(Trig::Dct2);
                draft.spectrum.layout = Layout::Real;
            }
        }
    }

    fn describe(&self, layout: &SideLayout, side: &mut DraftSide) {
        side.format = match layout.values {
            Values::Real => Format::Real,
            Values::Complex(parts) => Format::Complex { planar: parts == Planarity::Planar },
            Values::Hermitian(parts) => Format::Hermitian { planar: parts == Planarity::Planar },
        };
        side.strides.set(layout.strides.iter().copied());
        side.stored = self.case.has(CaseVariant::ZeroPad).then(|| layout.held.clone());
        if self.case.scalar == Scalar::F16 {
            side.storage = Storage::Half;
        }
        let callback = || Callback { name: "".into(), source: "".into(), local_bytes: 0 };
        side.callback = self.case.has(CaseVariant::Callbacks).then(callback);
    }
}

fn trig(TrigKind { wave, number }: TrigKind) -> Trig {
    let kinds = match wave {
        Wave::Cosine => [Trig::Dct1, Trig::Dct2, Trig::Dct3, Trig::Dct4],
        Wave::Sine => [Trig::Dst1, Trig::Dst2, Trig::Dst3, Trig::Dst4],
    };
    kinds[number as usize - TrigType::I as usize]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::Size;
    use crate::case::suite::SUITES;
    use crate::device::ListedDevice;
    use crate::engine::clfft::Clfft;
    use crate::engine::opencl::OpenCl;

    #[test]
    fn it_is_the_problem_of_the_plan_that_is_timed() {
        let device = ListedDevice::all().unwrap().swap_remove(0);
        let library = Clfft::ours(OpenCl::open(device).unwrap()).unwrap();
        for entry in SUITES.iter().flat_map(|suite| suite.entries()) {
            let workload = Workload::new(&entry.case, Size(1 << 20));
            let mut timed = library.draft(&workload).unwrap().problem().unwrap();
            for callback in timed.input.callback.iter_mut().chain(&mut timed.output.callback) {
                (callback.name, callback.source) = ("".into(), "".into());
            }
            assert_eq!(workload.problem().unwrap(), timed, "{}", entry.case);
        }
    }
}

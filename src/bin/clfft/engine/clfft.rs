//! Runs workloads through clFFT's C API, on this library, another build of it or the original.

use std::ffi::{CStr, c_int};
use std::path::Path;
use std::ptr::{null, null_mut};

use anyhow::Result;
use clFFT::capi::*;
use clFFT::problem::Problem;
use opencl3::memory::ClMem;

use super::clfft_api::ClfftApi;
use super::opencl::{OpenCl, OwnedBuffer};
use super::{Engine, Memory, Runnable, TransformDirection, WorkloadBuffers};
use crate::case::job::Job;
use crate::case::trig::{TrigType, Wave};
use crate::case::workload::{Planarity, SideLayout, Values, Workload};
use crate::case::{CaseKind, CaseVariant, Scalar};
use crate::reference;

/// Pass-through callbacks for real, interleaved and planar data. They are static because the
/// original keeps the pointers.
const LOADS: [&CStr; 3] = [
    c"fptype fetch(global void *in, uint at, global void *data) {
        return ((global fptype *)in)[at]; }",
    c"fvect2 fetch(global void *in, uint at, global void *data) {
        return ((global fvect2 *)in)[at]; }",
    c"fvect2 fetch(global void *re, global void *im, uint at, global void *data) {
        return (fvect2)(((global fptype *)re)[at], ((global fptype *)im)[at]); }",
];
const STORES: [&CStr; 3] = [
    c"void put(global void *out, uint at, global void *data, fptype x) {
        ((global fptype *)out)[at] = x; }",
    c"void put(global void *out, uint at, global void *data, fvect2 z) {
        ((global fvect2 *)out)[at] = z; }",
    c"void put(global void *re, global void *im, uint at, global void *data, fptype x, fptype y) {
        ((global fptype *)re)[at] = x; ((global fptype *)im)[at] = y; }",
];

pub struct Clfft {
    api: ClfftApi,
    pub opencl: OpenCl,
}

pub struct ClfftPlan<'a> {
    library: &'a Clfft,
    handle: clfftPlanHandle,
    input_offset: usize,
    output_offset: usize,
    spectrum: Option<OwnedBuffer>,
}

impl Clfft {
    pub fn ours(opencl: OpenCl) -> Result<Self> {
        Self::set_up(ClfftApi::linked(), opencl)
    }

    pub fn baseline(opencl: OpenCl, file: &Path) -> Result<Self> {
        Self::set_up(ClfftApi::baseline(file)?, opencl)
    }

    pub fn original(opencl: OpenCl, peers: Option<&Path>) -> Result<Self> {
        Self::set_up(ClfftApi::original(peers)?, opencl)
    }

    fn set_up(api: ClfftApi, opencl: OpenCl) -> Result<Self> {
        // SAFETY: no setup data is a valid argument.
        api.check(unsafe { (api.base.clfftSetup)(null()) })?;
        Ok(Self { api, opencl })
    }

    fn check(&self, status: c_int) -> Result<()> {
        self.api.check(status)
    }

    /// A plan that is set up for `workload`, but not baked.
    pub fn draft(&self, workload: &Workload) -> Result<ClfftPlan<'_>> {
        let (lengths, mut handle) = (sizes(&workload.case.lengths), 0);
        let (context, rank) = (self.opencl.context.get(), lengths.len() as c_int);
        // SAFETY: the context is live, and there are `rank` lengths.
        self.check(unsafe {
            (self.api.base.clfftCreateDefaultPlan)(&mut handle, context, rank, lengths.as_ptr())
        })?;
        let (input_offset, output_offset) =
            (workload.input.offset as usize, workload.output.offset as usize);
        let mut plan =
            ClfftPlan { library: self, handle, input_offset, output_offset, spectrum: None };
        plan.set_basics(workload)?;
        if workload.case.needs_extensions() {
            plan.set_extensions(workload)?;
        }
        Ok(plan)
    }

    pub fn bake(&self, workload: &Workload) -> Result<ClfftPlan<'_>> {
        let (mut plan, mut queue) = (self.draft(workload)?, self.opencl.queue.get());
        if workload.case.kind.convolves() {
            plan.set_spectrum(workload, &reference::spectrum_bytes(workload))?;
        }
        // SAFETY: the queue is live.
        self.check(unsafe {
            (self.api.base.clfftBakePlan)(plan.handle, 1, &mut queue, None, null_mut())
        })?;
        Ok(plan)
    }
}

impl Engine for Clfft {
    fn title(&self) -> String {
        self.api.title.clone()
    }

    fn memory(&self) -> &dyn Memory {
        &self.opencl
    }

    fn plan(&self, workload: &Workload) -> Result<Box<dyn Runnable + '_>> {
        Ok(Box::new(self.bake(workload)?))
    }
}

fn sizes(values: &[u64]) -> Vec<usize> {
    values.iter().map(|&value| value as usize).collect()
}

fn layout(side: &SideLayout) -> clfftLayout {
    match side.values {
        Values::Real => CLFFT_REAL,
        Values::Complex(Planarity::Interleaved) => CLFFT_COMPLEX_INTERLEAVED,
        Values::Complex(Planarity::Planar) => CLFFT_COMPLEX_PLANAR,
        Values::Hermitian(Planarity::Interleaved) => CLFFT_HERMITIAN_INTERLEAVED,
        Values::Hermitian(Planarity::Planar) => CLFFT_HERMITIAN_PLANAR,
    }
}

impl ClfftPlan<'_> {
    /// What the planner is given when this plan of our library is baked.
    pub fn problem(&self) -> Result<Problem> {
        Ok(problem_of(self.handle)?)
    }

    fn set_basics(&self, workload: &Workload) -> Result<()> {
        let (api, plan, Workload { case, input, output, .. }) =
            (&self.library.api.base, self.handle, workload);
        let check = |status| self.library.check(status);
        let rank = case.lengths.len() as c_int;
        let precision = if case.scalar == Scalar::F64 { CLFFT_DOUBLE } else { CLFFT_SINGLE };
        let location = if workload.in_place { CLFFT_INPLACE } else { CLFFT_OUTOFPLACE };
        // SAFETY: each list has `rank` entries, and each string is static.
        unsafe {
            check((api.clfftSetPlanPrecision)(plan, precision))?;
            check((api.clfftSetResultLocation)(plan, location))?;
            check((api.clfftSetPlanInStride)(plan, rank, sizes(&input.strides).as_mut_ptr()))?;
            check((api.clfftSetPlanOutStride)(plan, rank, sizes(&output.strides).as_mut_ptr()))?;
            check((api.clfftSetPlanDistance)(
                plan,
                input.distance as usize,
                output.distance as usize,
            ))?;
            check((api.clfftSetPlanBatchSize)(plan, workload.batch as usize))?;
            // A job's layouts, and real data on both sides, come with the extension that needs them.
            if case.kind.job().is_none() && !(input.values.is_real() && output.values.is_real()) {
                check((api.clfftSetLayout)(plan, layout(input), layout(output)))?;
            }
            if case.kind == CaseKind::C2r {
                check((api.clfftSetPlanScale)(plan, CLFFT_BACKWARD, 1.0))?;
            }
            if case.has(CaseVariant::Callbacks) {
                let form = |side: &SideLayout| match side.values.parts() {
                    None => 0,
                    Some(Planarity::Interleaved) => 1,
                    Some(Planarity::Planar) => 2,
                };
                let load = (c"fetch", LOADS[form(input)], PRECALLBACK);
                for (name, source, end) in [load, (c"put", STORES[form(output)], POSTCALLBACK)] {
                    let (name, source) = (name.as_ptr(), source.as_ptr());
                    check((api.clfftSetPlanCallback)(plan, name, source, 0, end, null_mut(), 0))?;
                }
            }
        }
        Ok(())
    }

    fn set_spectrum(&mut self, workload: &Workload, bytes: &[u8]) -> Result<()> {
        let (spectrum, layout) = (self.library.opencl.upload(bytes)?, layout(&workload.input));
        let set = self.library.api.extensions()?.clfftExtSetPlanConvolution;
        // SAFETY: the buffer is live.
        let status = unsafe { set(self.handle, CLFFT_EXT_CONVOLVE, layout, spectrum.get()) };
        self.library.check(status)?;
        self.spectrum = Some(spectrum);
        Ok(())
    }

    fn set_extensions(&mut self, workload: &Workload) -> Result<()> {
        let (library, plan, case) = (self.library, self.handle, &workload.case);
        let (api, rank) = (library.api.extensions()?, case.lengths.len() as u32);
        if case.scalar == Scalar::F16 {
            // SAFETY: it takes no pointer.
            library.check(unsafe {
                (api.clfftExtSetPlanStorage)(plan, CLFFT_EXT_HALF, CLFFT_EXT_HALF)
            })?;
        }
        if let CaseKind::Trig(trig) = case.kind {
            let kind = match (trig.wave, trig.number) {
                (Wave::Cosine, TrigType::I) => CLFFT_EXT_DCT1,
                (Wave::Cosine, TrigType::II) => CLFFT_EXT_DCT2,
                (Wave::Cosine, TrigType::III) => CLFFT_EXT_DCT3,
                (Wave::Cosine, TrigType::IV) => CLFFT_EXT_DCT4,
                (Wave::Sine, TrigType::I) => CLFFT_EXT_DST1,
                (Wave::Sine, TrigType::II) => CLFFT_EXT_DST2,
                (Wave::Sine, TrigType::III) => CLFFT_EXT_DST3,
                (Wave::Sine, TrigType::IV) => CLFFT_EXT_DST4,
            };
            let kinds = vec![kind; rank as usize];
            // SAFETY: there are `rank` kinds.
            library.check(unsafe { (api.clfftExtSetPlanTrig)(plan, rank, kinds.as_ptr()) })?;
        }
        if case.kind.convolves() {
            // Planning does not look at the spectrum, which can take long to make.
            self.set_spectrum(workload, &[0; 16])?;
        }
        if case.has(CaseVariant::ZeroPad) {
            let (input, output) = (sizes(&workload.input.held), sizes(&workload.output.held));
            // SAFETY: both lists have `rank` entries.
            library.check(unsafe {
                (api.clfftExtSetPlanPadding)(plan, rank, input.as_ptr(), output.as_ptr())
            })?;
        }
        case.kind.job().map_or(Ok(()), |job| self.set_job(job, workload))
    }

    fn set_job(&self, job: Job, workload: &Workload) -> Result<()> {
        let (library, plan, case) = (self.library, self.handle, &workload.case);
        let (extensions, api) = (library.api.extensions()?, library.api.jobs()?);
        let (check, n) = (|status| library.check(status), case.lengths[0] as usize);
        // SAFETY: each list is as long as its count, and the plan retains the window.
        unsafe {
            let origin = job.origin(n as u64) as isize;
            check((api.clfftExtSetPlanOrigin)(
                plan,
                CLFFT_EXT_OUTPUT,
                0,
                origin,
                CLFFT_EXT_SHIFTED,
            ))?;
            match job {
                Job::Spectrogram => {
                    let window = library.opencl.upload(&reference::window_bytes(workload))?;
                    check((extensions.clfftExtSetPlanStorage)(
                        plan,
                        CLFFT_EXT_INT16,
                        CLFFT_EXT_NATIVE,
                    ))?;
                    check((api.clfftExtSetPlanWeights)(plan, CLFFT_EXT_INPUT, 0, window.get(), 0))?;
                    check((api.clfftExtSetPlanDetector)(plan, CLFFT_EXT_DECIBELS))
                }
                Job::Bank => {
                    let axis = |length, stride| clfftExtAxis {
                        length,
                        inStride: stride,
                        outStride: stride,
                    };
                    let blocks = reference::sharing(workload) as usize;
                    let batch =
                        [axis(blocks, n), axis(workload.batch as usize / blocks, blocks * n)];
                    check((api.clfftExtSetPlanGeometry)(plan, 1, &axis(n, 1), 2, batch.as_ptr()))?;
                    let (complex, strides) = (CLFFT_COMPLEX_INTERLEAVED, [0, n]);
                    check((api.clfftExtSetPlanSpectrumLayout)(
                        plan,
                        complex,
                        0,
                        2,
                        strides.as_ptr(),
                    ))
                }
                Job::OverlapSave(_) => {
                    let held = workload.output.held[0] as usize;
                    check((extensions.clfftExtSetPlanPadding)(plan, 1, null(), &held))
                }
                Job::Poisson => {
                    let (rank, real) = (case.lengths.len(), CLFFT_REAL);
                    let mut kinds = vec![CLFFT_EXT_FOURIER; rank];
                    if case.has(CaseVariant::Walls) {
                        kinds[rank - 1] = CLFFT_EXT_DCT2;
                    }
                    check((api.clfftExtSetPlanKinds)(
                        plan,
                        rank as u32,
                        kinds.as_ptr(),
                        real,
                        real,
                    ))?;
                    check((api.clfftExtSetPlanSpectrumLayout)(plan, real, 0, 0, null()))
                }
            }
        }
    }
}

impl Runnable for ClfftPlan<'_> {
    fn enqueue(&mut self, buffers: &WorkloadBuffers, direction: TransformDirection) -> Result<()> {
        let (plan, mut queue, mut buffers) =
            (self.handle, self.library.opencl.queue.get(), *buffers);
        let sign =
            if direction == TransformDirection::Forward { CLFFT_FORWARD } else { CLFFT_BACKWARD };
        let (inputs, outputs) = (buffers.input.as_mut_ptr(), buffers.output.as_mut_ptr());
        let (no_event, no_scratch) = (null_mut(), null_mut());
        // SAFETY: the queue is live, and the buffers were reserved for this plan's workload.
        self.library.check(unsafe {
            match (self.input_offset, self.output_offset) {
                (0, 0) => (self.library.api.base.clfftEnqueueTransform)(
                    plan,
                    sign,
                    1,
                    &mut queue,
                    0,
                    null(),
                    no_event,
                    inputs,
                    outputs,
                    no_scratch,
                ),
                (from, to) => (self.library.api.extensions()?.clfftExtEnqueueTransform)(
                    plan,
                    sign,
                    queue,
                    0,
                    null(),
                    no_event,
                    no_event,
                    inputs,
                    from,
                    outputs,
                    to,
                    no_scratch,
                ),
            }
        })
    }

    fn scratch_bytes(&self) -> Option<u64> {
        let mut bytes = 0;
        // SAFETY: a live integer.
        let status = unsafe { (self.library.api.base.clfftGetTmpBufSize)(self.handle, &mut bytes) };
        (status == CLFFT_SUCCESS).then_some(bytes as u64)
    }
}

impl Drop for ClfftPlan<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is this plan's.
        unsafe { (self.library.api.base.clfftDestroyPlan)(&mut self.handle) };
    }
}

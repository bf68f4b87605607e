//! FFTW on all cores, with measured plans.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::host::Host;
use super::loader::{self, Binding, functions};
use super::{Engine, Memory, RawBuffer, Runnable, TransformDirection, WorkloadBuffers};
use crate::case::trig::{TrigKind, TrigType, Wave};
use crate::case::workload::Workload;
use crate::case::{CaseKind, Scalar};

const FFTW_MEASURE: c_uint = 0;

type FftwHandle = *mut c_void;

/// `fftw_iodim64`.
#[repr(C)]
pub(super) struct IoDim {
    length: isize,
    input_stride: isize,
    output_stride: isize,
}

impl IoDim {
    fn new(length: u64, input_stride: u64, output_stride: u64) -> Self {
        Self {
            length: length as isize,
            input_stride: input_stride as isize,
            output_stride: output_stride as isize,
        }
    }
}

functions!(FftwApi {
    init_threads() -> c_int;
    plan_with_nthreads(c_int);
    plan_guru64_dft(
        c_int, *const IoDim, c_int, *const IoDim, RawBuffer, RawBuffer, c_int, c_uint
    ) -> FftwHandle;
    plan_guru64_dft_r2c(
        c_int, *const IoDim, c_int, *const IoDim, RawBuffer, RawBuffer, c_uint
    ) -> FftwHandle;
    plan_guru64_dft_c2r(
        c_int, *const IoDim, c_int, *const IoDim, RawBuffer, RawBuffer, c_uint
    ) -> FftwHandle;
    plan_guru64_r2r(
        c_int, *const IoDim, c_int, *const IoDim, RawBuffer, RawBuffer, *const c_int, c_uint
    ) -> FftwHandle;
    execute(FftwHandle);
    destroy_plan(FftwHandle);
});

pub struct Fftw {
    single: FftwApi,
    double: FftwApi,
    version: String,
    memory: Host,
}

struct FftwPlan<'a> {
    api: &'a FftwApi,
    /// Forward, and for a workload that alternates also backward.
    handles: Vec<FftwHandle>,
    buffers: WorkloadBuffers,
    keeps_input: bool,
}

impl Fftw {
    pub fn new(peers: Option<&Path>) -> Result<Self> {
        let open = |suffix: &str| -> Result<(FftwApi, String)> {
            // The threads library brings the main one with it.
            let names = ["so.3", "3.dylib"].map(|end| format!("libfftw3{suffix}_threads.{end}"));
            let remedy = "Install FFTW 3 (Debian and Ubuntu: apt install libfftw3-dev)";
            let library =
                loader::find(peers.as_slice(), &[&names[0], &names[1]], Binding::Usual, remedy)?;
            let api = FftwApi::load(library, &format!("fftw{suffix}_"))?;
            // SAFETY: no FFTW call came before these, and its version is an array of characters.
            unsafe {
                ensure!((api.init_threads)() != 0, "FFTW cannot start its threads");
                (api.plan_with_nthreads)(crate::cores() as c_int);
                let version =
                    library.get::<*const c_char>(format!("fftw{suffix}_version").as_bytes())?;
                Ok((api, CStr::from_ptr(*version).to_string_lossy().into_owned()))
            }
        };
        let ((single, version), (double, _)) = (open("f")?, open("")?);
        Ok(Self { single, double, version, memory: Host::default() })
    }
}

/// `fftw_r2r_kind`: `FFTW_REDFT00`, `01`, `10` and `11`, and then the same four of `FFTW_RODFT`.
fn r2r_kind(trig: TrigKind) -> c_int {
    let first = if trig.wave == Wave::Cosine { 3 } else { 7 };
    match trig.number {
        TrigType::I => first,
        TrigType::III => first + 1,
        TrigType::II => first + 2,
        TrigType::IV => first + 3,
    }
}

impl Engine for Fftw {
    fn title(&self) -> String {
        format!("{} on {} threads", self.version, crate::cores())
    }

    fn memory(&self) -> &dyn Memory {
        &self.memory
    }

    /// The plan is tied to the workload's present buffers, and making it overwrites them.
    fn plan(&self, workload: &Workload) -> Result<Box<dyn Runnable + '_>> {
        let Workload { case, input, output, .. } = workload;
        let api = if case.scalar == Scalar::F64 { &self.double } else { &self.single };
        let axis = |i: usize| IoDim::new(case.lengths[i], input.strides[i], output.strides[i]);
        let slowest_first: Vec<IoDim> = (0..case.lengths.len()).rev().map(axis).collect();
        let (rank, axes) = (slowest_first.len() as c_int, slowest_first.as_ptr());
        let batch = &IoDim::new(workload.batch, input.distance, output.distance);
        let buffers = WorkloadBuffers::reserve(workload, &self.memory)?;
        let (from, to, flags) = (buffers.input[0], buffers.output[0], FFTW_MEASURE);

        let mut plan =
            FftwPlan { api, handles: Vec::new(), buffers, keeps_input: case.kind != CaseKind::C2r };
        for &sign in if workload.alternates() { &[-1, 1][..] } else { &[-1] } {
            // SAFETY: there are `rank` axes, at most three, and the buffers hold the workload.
            let handle = unsafe {
                match case.kind {
                    CaseKind::C2c => {
                        (api.plan_guru64_dft)(rank, axes, 1, batch, from, to, sign, flags)
                    }
                    CaseKind::R2c => {
                        (api.plan_guru64_dft_r2c)(rank, axes, 1, batch, from, to, flags)
                    }
                    CaseKind::C2r => {
                        (api.plan_guru64_dft_c2r)(rank, axes, 1, batch, from, to, flags)
                    }
                    CaseKind::Trig(trig) => {
                        let kinds = [r2r_kind(trig); 3];
                        (api.plan_guru64_r2r)(rank, axes, 1, batch, from, to, kinds.as_ptr(), flags)
                    }
                    CaseKind::Convolution | CaseKind::RealConvolution | CaseKind::Job(_) => {
                        bail!("FFTW only transforms")
                    }
                }
            };
            ensure!(!handle.is_null(), "FFTW found no plan");
            plan.handles.push(handle);
        }
        Ok(Box::new(plan))
    }
}

impl Runnable for FftwPlan<'_> {
    fn enqueue(&mut self, buffers: &WorkloadBuffers, direction: TransformDirection) -> Result<()> {
        assert_eq!(*buffers, self.buffers);
        // SAFETY: the buffers that it was planned on are still there.
        unsafe {
            (self.api.execute)(self.handles[usize::from(direction == TransformDirection::Backward)])
        };
        Ok(())
    }

    fn scales_backward(&self) -> bool {
        false
    }

    fn keeps_input(&self) -> bool {
        self.keeps_input
    }
}

impl Drop for FftwPlan<'_> {
    fn drop(&mut self) {
        // SAFETY: the handles are this plan's.
        self.handles.iter().for_each(|&handle| unsafe { (self.api.destroy_plan)(handle) });
    }
}

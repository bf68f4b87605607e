//! NVIDIA's cuFFT.

use std::ffi::c_int;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use anyhow::{Result, bail, ensure};

use super::cuda::Cuda;
use super::loader::{self, Binding, functions};
use super::{Engine, Memory, RawBuffer, Runnable, SLOTS, TransformDirection, WorkloadBuffers};
use crate::case::workload::Workload;
use crate::case::{CaseKind, Scalar};
use crate::device::ListedDevice;

const NAMES: [&str; 5] =
    ["libcufft.so", "libcufft.so.12", "libcufft.so.11", "libcufft.so.10", "cufft64_12.dll"];

/// Plans share one work area, beside the data, so that many can be made ahead.
const WORK_SLOT: usize = SLOTS;

functions!(CufftApi {
    GetVersion(*mut c_int) -> c_int;
    Create(*mut c_int) -> c_int;
    Destroy(c_int) -> c_int;
    SetAutoAllocation(c_int, c_int) -> c_int;
    SetWorkArea(c_int, RawBuffer) -> c_int;
    MakePlanMany64(
        c_int, c_int, *mut i64, *mut i64, i64, i64, *mut i64, i64, i64, c_int, i64, *mut usize
    ) -> c_int;
    ExecC2C(c_int, RawBuffer, RawBuffer, c_int) -> c_int;
    ExecZ2Z(c_int, RawBuffer, RawBuffer, c_int) -> c_int;
    ExecR2C(c_int, RawBuffer, RawBuffer) -> c_int;
    ExecD2Z(c_int, RawBuffer, RawBuffer) -> c_int;
    ExecC2R(c_int, RawBuffer, RawBuffer) -> c_int;
    ExecZ2D(c_int, RawBuffer, RawBuffer) -> c_int;
});

/// `cufftType`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum CufftType {
    C2c = 0x29,
    R2c = 0x2a,
    C2r = 0x2c,
    Z2z = 0x69,
    D2z = 0x6a,
    Z2d = 0x6c,
}

pub struct Cufft {
    api: CufftApi,
    cuda: Cuda,
}

struct CufftPlan<'a> {
    library: &'a Cufft,
    handle: c_int,
    kind: CufftType,
    work_bytes: usize,
    has_work_area: bool,
}

impl Cufft {
    pub fn new(device: &ListedDevice, peers: Option<&Path>) -> Result<Self> {
        let toolkit = std::env::var_os("CUDA_PATH").map_or("/usr/local/cuda".into(), PathBuf::from);
        let installed = toolkit.join("lib64");
        let folders: Vec<&Path> = peers.into_iter().chain([installed.as_path()]).collect();
        let remedy = "Install the CUDA toolkit, and set CUDA_PATH unless it is /usr/local/cuda";
        let api = CufftApi::load(loader::find(&folders, &NAMES, Binding::Usual, remedy)?, "cufft")?;
        Ok(Self { api, cuda: Cuda::open(device)? })
    }
}

fn check(status: c_int, call: &str) -> Result<()> {
    ensure!(status == 0, "{call} gave cufftResult {status}");
    Ok(())
}

impl Engine for Cufft {
    fn title(&self) -> String {
        let mut version = 0;
        // SAFETY: a live integer.
        unsafe { (self.api.GetVersion)(&mut version) };
        format!("cuFFT {}.{}", version / 1000, version / 100 % 10)
    }

    fn memory(&self) -> &dyn Memory {
        &self.cuda
    }

    /// `workload` has cuFFT's basic layout: packed, with the usual padding for real data in place.
    fn plan(&self, workload: &Workload) -> Result<Box<dyn Runnable + '_>> {
        let kind = match (workload.case.kind, workload.case.scalar) {
            (CaseKind::C2c, Scalar::F32) => CufftType::C2c,
            (CaseKind::R2c, Scalar::F32) => CufftType::R2c,
            (CaseKind::C2r, Scalar::F32) => CufftType::C2r,
            (CaseKind::C2c, Scalar::F64) => CufftType::Z2z,
            (CaseKind::R2c, Scalar::F64) => CufftType::D2z,
            (CaseKind::C2r, Scalar::F64) => CufftType::Z2d,
            _ => bail!("cuFFT has no such transform"),
        };
        let mut slowest_first: Vec<i64> =
            workload.case.lengths.iter().rev().map(|&n| n as i64).collect();
        let (rank, lengths) = (slowest_first.len() as c_int, slowest_first.as_mut_ptr());
        let (from, to) = (workload.input.distance as i64, workload.output.distance as i64);
        let (basic, batch, mut handle) = (null_mut(), workload.batch as i64, 0);
        // SAFETY: there are `rank` lengths, and each result goes to a live variable.
        unsafe {
            check((self.api.Create)(&mut handle), "cufftCreate")?;
            let mut plan =
                CufftPlan { library: self, handle, kind, work_bytes: 0, has_work_area: false };
            check((self.api.SetAutoAllocation)(handle, 0), "cufftSetAutoAllocation")?;
            let status = (self.api.MakePlanMany64)(
                handle,
                rank,
                lengths,
                basic,
                1,
                from,
                basic,
                1,
                to,
                kind as c_int,
                batch,
                &mut plan.work_bytes,
            );
            check(status, "cufftMakePlanMany64")?;
            Ok(Box::new(plan))
        }
    }
}

impl Runnable for CufftPlan<'_> {
    fn enqueue(&mut self, buffers: &WorkloadBuffers, direction: TransformDirection) -> Result<()> {
        let (Cufft { api, cuda }, plan) = (self.library, self.handle);
        let (from, to) = (buffers.input[0], buffers.output[0]);
        let sign = if direction == TransformDirection::Forward { -1 } else { 1 };
        // SAFETY: the buffers were reserved for this plan's workload. The work area stays, because
        // no other plan runs between a plan's first enqueue and its end.
        unsafe {
            if !self.has_work_area {
                let area = cuda.reserve(WORK_SLOT, self.work_bytes as u64)?;
                check((api.SetWorkArea)(plan, area), "cufftSetWorkArea")?;
                self.has_work_area = true;
            }
            let status = match self.kind {
                CufftType::C2c => (api.ExecC2C)(plan, from, to, sign),
                CufftType::Z2z => (api.ExecZ2Z)(plan, from, to, sign),
                CufftType::R2c => (api.ExecR2C)(plan, from, to),
                CufftType::D2z => (api.ExecD2Z)(plan, from, to),
                CufftType::C2r => (api.ExecC2R)(plan, from, to),
                CufftType::Z2d => (api.ExecZ2D)(plan, from, to),
            };
            check(status, "cufftExec")
        }
    }

    fn scratch_bytes(&self) -> Option<u64> {
        Some(self.work_bytes as u64)
    }

    fn scales_backward(&self) -> bool {
        false
    }

    fn keeps_input(&self) -> bool {
        !matches!(self.kind, CufftType::C2r | CufftType::Z2d)
    }
}

impl Drop for CufftPlan<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is this plan's.
        unsafe { (self.library.api.Destroy)(self.handle) };
    }
}

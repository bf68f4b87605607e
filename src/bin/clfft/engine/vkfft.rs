//! VkFFT on OpenCL, through `bench/vkfft-shim.c`.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::null_mut;

use anyhow::{Context as _, Result, bail};

use super::loader::{self, Binding, GET_PEERS, functions};
use super::opencl::OpenCl;
use super::{Engine, Memory, RawBuffer, Runnable, TransformDirection, WorkloadBuffers};
use crate::case::CaseKind;
use crate::case::trig::Wave;
use crate::case::workload::Workload;
use crate::reference;

type ShimHandle = *mut c_void;

#[repr(C)]
pub(super) struct ShimWorkload {
    kind: u64,
    scalar_bytes: u64,
    rank: u64,
    lengths: [u64; 3],
    batch: u64,
    in_place: u64,
    held: [u64; 3],
    input_bytes: u64,
    output_bytes: u64,
    filter: *const u8,
    trig_type: u64,
}

functions!(Shim {
    create(
        *const ShimWorkload, ShimHandle, ShimHandle, ShimHandle, *mut ShimHandle
    ) -> *const c_char;
    enqueue(ShimHandle, RawBuffer, RawBuffer, c_int) -> *const c_char;
    scratch_bytes(ShimHandle) -> u64;
    destroy(ShimHandle);
    version() -> c_int;
    workload_bytes() -> usize;
});

pub struct Vkfft {
    shim: Shim,
    opencl: OpenCl,
}

struct VkfftPlan<'a> {
    shim: &'a Shim,
    handle: ShimHandle,
    keeps_input: bool,
}

impl Vkfft {
    pub fn new(opencl: OpenCl, peers: Option<&Path>) -> Result<Self> {
        let library =
            loader::find(peers.as_slice(), &["libvkfft-shim.so"], Binding::Usual, GET_PEERS)?;
        // SAFETY: it returns a constant.
        let fits = |shim: &Shim| unsafe { (shim.workload_bytes)() } == size_of::<ShimWorkload>();
        let shim = Shim::load(library, "shim_").ok().filter(fits);
        let shim = shim.with_context(|| format!("its shim is another release's. {GET_PEERS}"))?;
        Ok(Self { shim, opencl })
    }
}

/// # Safety
/// `error` is null or a string.
unsafe fn check(error: *const c_char) -> Result<()> {
    if !error.is_null() {
        // SAFETY: by this function's contract.
        bail!("{}", unsafe { CStr::from_ptr(error) }.to_string_lossy());
    }
    Ok(())
}

impl Engine for Vkfft {
    fn title(&self) -> String {
        // SAFETY: it returns a constant.
        let version = unsafe { (self.shim.version)() };
        format!("VkFFT {}.{}.{} on OpenCL", version / 10000, version / 100 % 100, version % 100)
    }

    fn memory(&self) -> &dyn Memory {
        &self.opencl
    }

    fn plan(&self, workload: &Workload) -> Result<Box<dyn Runnable + '_>> {
        let case = &workload.case;
        let three = |list: &[u64]| std::array::from_fn(|axis| list.get(axis).copied().unwrap_or(1));
        let filter =
            if case.kind.convolves() { reference::filter_bytes(workload) } else { Vec::new() };
        let shim_workload = ShimWorkload {
            kind: match case.kind {
                CaseKind::C2c => 0,
                CaseKind::R2c => 1,
                CaseKind::C2r => 2,
                CaseKind::Convolution => 3,
                CaseKind::Trig(trig) if trig.wave == Wave::Cosine => 4,
                CaseKind::Trig(_) => 5,
                CaseKind::RealConvolution | CaseKind::Job(_) => {
                    bail!("the shim has no such transform")
                }
            },
            scalar_bytes: case.scalar.bytes(),
            rank: case.lengths.len() as u64,
            lengths: three(&case.lengths),
            batch: workload.batch,
            in_place: workload.in_place.into(),
            held: three(if workload.input.values.is_hermitian() {
                &case.lengths
            } else {
                &workload.input.held
            }),
            input_bytes: workload.buffer_bytes(&workload.input),
            output_bytes: workload.buffer_bytes(&workload.output),
            filter: filter.as_ptr(),
            trig_type: if let CaseKind::Trig(trig) = case.kind { trig.number as u64 } else { 0 },
        };
        let (OpenCl { context, device, queue, .. }, mut handle) = (&self.opencl, null_mut());
        // SAFETY: the OpenCL objects outlive the plan, and the filter is read during the call.
        unsafe {
            check((self.shim.create)(
                &shim_workload,
                context.get(),
                device.id,
                queue.get(),
                &mut handle,
            ))
        }?;
        Ok(Box::new(VkfftPlan {
            shim: &self.shim,
            handle,
            keeps_input: case.kind != CaseKind::C2r,
        }))
    }
}

impl Runnable for VkfftPlan<'_> {
    fn enqueue(&mut self, buffers: &WorkloadBuffers, direction: TransformDirection) -> Result<()> {
        let backward = (direction == TransformDirection::Backward).into();
        // SAFETY: the buffers were reserved for this plan's workload.
        unsafe {
            check((self.shim.enqueue)(self.handle, buffers.input[0], buffers.output[0], backward))
        }
    }

    fn scratch_bytes(&self) -> Option<u64> {
        // SAFETY: the plan is live.
        Some(unsafe { (self.shim.scratch_bytes)(self.handle) })
    }

    fn keeps_input(&self) -> bool {
        self.keeps_input
    }
}

impl Drop for VkfftPlan<'_> {
    fn drop(&mut self) {
        // SAFETY: the plan is live, and is not used again.
        unsafe { (self.shim.destroy)(self.handle) };
    }
}

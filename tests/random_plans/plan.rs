//! A case turned into C API calls. Only a case that needs `clFFT_ext.h` uses it.

use std::ffi::{CStr, CString, c_char};
use std::ptr::{null, null_mut};

use clFFT::capi::*;
use clFFT::problem::{Detector, Layout, Order, Problem, Storage, Trig};
use opencl3::command_queue::CommandQueue;

use crate::callbacks;
use crate::case::{Case, Kind, Placement, Side, SpectrumLayout, TRIG_KINDS, packed_strides};
use crate::gpu::{Gpu, Guarded};

/// Makes a C call, and turns a failure into a message.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {{
        // SAFETY: in this file every pointer is to live data of the length that goes with it.
        #[allow(unused_unsafe)]
        let status = unsafe { $function($($argument),*) };
        explained(stringify!($function), status)
    }};
}

fn explained(function: &str, status: clfftStatus) -> Result<(), String> {
    if status == CLFFT_SUCCESS {
        return Ok(());
    }
    // SAFETY: `text` passes the size of its buffer.
    let why = text(|size, out| unsafe { clfftExtGetLastError(size, out, null_mut()) });
    Err(format!("{function} gave {status}: {why}"))
}

fn text(get: impl FnOnce(usize, *mut c_char) -> clfftStatus) -> String {
    let mut bytes = [0; 1 << 16];
    get(bytes.len(), bytes.as_mut_ptr().cast());
    CStr::from_bytes_until_nul(&bytes).unwrap().to_string_lossy().into_owned()
}

pub fn set_up() {
    let dumps = std::env::var_os("PLANS_DUMP").is_some();
    let debug_flags = if dumps { CLFFT_DUMP_PROGRAMS as _ } else { 0 };
    let data = clfftSetupData { major: 0, minor: 0, patch: 0, debugFlags: debug_flags };
    call!(clfftSetup(&data)).unwrap();
}

pub struct Buffers {
    pub input: [cl_mem; 2],
    pub output: [cl_mem; 2],
    pub scratch: cl_mem,
}

/// The buffers that a plan is given before it is baked.
#[derive(Default)]
pub struct Attached<'a> {
    pub user_data: [Option<&'a Guarded>; 2],
    pub spectrum: Option<&'a Guarded>,
    pub weights: [Option<&'a Guarded>; 2],
}

pub struct Plan(clfftPlanHandle);

impl Plan {
    pub fn new(gpu: &Gpu, case: &Case, attached: &Attached) -> Result<Self, String> {
        let mut plan = Self(0);
        let (context, dim) = (gpu.context.get(), case.lengths.len().min(3) as clfftDim);
        call!(clfftCreateDefaultPlan(&mut plan.0, context, dim, case.lengths.as_ptr()))?;
        plan.set_geometry(case)?;
        plan.set_kind(case, attached.spectrum.map_or(null_mut(), Guarded::raw))?;
        plan.set_options(case)?;
        plan.set_along(case, CLFFT_EXT_INPUT, &case.input, attached.weights[0])?;
        plan.set_along(case, CLFFT_EXT_OUTPUT, &case.output, attached.weights[1])?;
        plan.set_callback(&case.input, PRECALLBACK, attached.user_data[0])?;
        plan.set_callback(&case.output, POSTCALLBACK, attached.user_data[1])?;
        Ok(plan)
    }

    fn set_geometry(&self, case: &Case) -> Result<(), String> {
        let (input, output, rank) = (&case.input, &case.output, case.lengths.len());
        if !input.reversed.is_empty() || !output.reversed.is_empty() {
            let strides = input.signed_strides().into_iter().zip(output.signed_strides());
            let axis = |(&length, (from, to))| clfftExtSignedAxis {
                length,
                inStride: from,
                outStride: to,
            };
            let all: Vec<_> =
                case.lengths.iter().chain(&case.batches).zip(strides).map(axis).collect();
            let (axes, batches, count) = (all.as_ptr(), all[rank..].as_ptr(), case.batches.len());
            call!(clfftExtSetPlanSignedGeometry(self.0, rank as _, axes, count as _, batches))?;
        } else if rank > 3 || case.batches.len() > 1 {
            let axes = axes(&case.lengths, &input.strides, &output.strides);
            let batches = self::axes(&case.batches, &input.distances, &output.distances);
            let (rank, count) = (rank as cl_uint, batches.len() as cl_uint);
            call!(clfftExtSetPlanGeometry(self.0, rank, axes.as_ptr(), count, batches.as_ptr()))?;
        } else {
            let mut strides = input.strides.clone();
            call!(clfftSetPlanInStride(self.0, rank as clfftDim, strides.as_mut_ptr()))?;
            strides = if case.transposed {
                packed_strides(&case.lengths)
            } else {
                output.strides.clone()
            };
            call!(clfftSetPlanOutStride(self.0, rank as clfftDim, strides.as_mut_ptr()))?;
            call!(clfftSetPlanDistance(self.0, input.distances[0], output.distances[0]))?;
            call!(clfftSetPlanBatchSize(self.0, case.batches[0]))?;
        }
        let [whole_in, whole_out] = case.whole_shapes();
        if input.shape != whole_in || output.shape != whole_out {
            let short =
                |shape: &[usize], whole| if shape == whole { null() } else { shape.as_ptr() };
            let lengths = (short(&input.shape, &whole_in), short(&output.shape, &whole_out));
            call!(clfftExtSetPlanPadding(self.0, rank as cl_uint, lengths.0, lengths.1))?;
        }
        Ok(())
    }

    fn set_kind(&self, case: &Case, spectrum: cl_mem) -> Result<(), String> {
        let layout = |layout| match (layout, case.has_hermitian_side()) {
            (Layout::Real, _) => CLFFT_REAL,
            (Layout::Interleaved, false) => CLFFT_COMPLEX_INTERLEAVED,
            (Layout::Planar, false) => CLFFT_COMPLEX_PLANAR,
            (Layout::Interleaved, true) => CLFFT_HERMITIAN_INTERLEAVED,
            (Layout::Planar, true) => CLFFT_HERMITIAN_PLANAR,
        };
        let results = match case.detector {
            Some(_) => Case::plain(case.kind.clone(), &[1], 1).output.layout,
            None => case.output.layout,
        };
        let (from, to) = (layout(case.input.layout), layout(results));
        let code = |kind: Option<Trig>| {
            let mut known = TRIG_KINDS.into_iter().zip(CLFFT_EXT_DCT1..);
            known.find(|pair| Some(pair.0) == kind).map_or(CLFFT_EXT_FOURIER, |pair| pair.1)
        };
        let codes: Vec<_> = case.trig_kinds(false).into_iter().map(code).collect();
        let (rank, codes) = (codes.len() as cl_uint, codes.as_ptr());
        match case.kind {
            Kind::Trig(_) => call!(clfftExtSetPlanTrig(self.0, rank, codes))?,
            Kind::Convolution { correlate, .. } => {
                let mode = if correlate { CLFFT_EXT_CORRELATE } else { CLFFT_EXT_CONVOLVE };
                call!(clfftExtSetPlanConvolution(self.0, mode, from, spectrum))?;
            }
            _ => call!(clfftSetLayout(self.0, from, to))?,
        }
        if !case.kinds.is_empty() {
            call!(clfftExtSetPlanKinds(self.0, rank, codes, from, to))?;
        }
        if let Some(SpectrumLayout { real, offset, strides }) = &case.spectrum {
            let layout = if *real { CLFFT_REAL } else { CLFFT_COMPLEX_INTERLEAVED };
            let (count, strides) = (strides.len() as cl_uint, strides.as_ptr());
            call!(clfftExtSetPlanSpectrumLayout(self.0, layout, *offset, count, strides))?;
        }
        let detector = match case.detector {
            None => return Ok(()),
            Some(Detector::Magnitude) => CLFFT_EXT_MAGNITUDE,
            Some(Detector::Power) => CLFFT_EXT_POWER,
            Some(Detector::Decibels) => CLFFT_EXT_DECIBELS,
        };
        call!(clfftExtSetPlanDetector(self.0, detector))
    }

    fn set_along(
        &self,
        case: &Case,
        which: clfftExtSide,
        side: &Side,
        weights: Option<&Guarded>,
    ) -> Result<(), String> {
        for &(axis, origin) in &side.origins {
            let order =
                if origin.order == Order::Natural { CLFFT_EXT_NATURAL } else { CLFFT_EXT_SHIFTED };
            call!(clfftExtSetPlanOrigin(
                self.0,
                which,
                axis as _,
                origin.position as isize,
                order
            ))?;
        }
        for (&axis, start) in side.weighted.iter().zip(side.weight_starts(&case.batches)) {
            let batch_axis = axis.checked_sub(case.lengths.len());
            let axis =
                batch_axis.map_or(axis as cl_uint, |own| CLFFT_EXT_BATCH_AXIS + own as cl_uint);
            call!(clfftExtSetPlanWeights(self.0, which, axis, weights.unwrap().raw(), start))?;
        }
        Ok(())
    }

    fn set_options(&self, case: &Case) -> Result<(), String> {
        let precisions = [[CLFFT_SINGLE, CLFFT_SINGLE_FAST], [CLFFT_DOUBLE, CLFFT_DOUBLE_FAST]];
        let precision = precisions[usize::from(case.double)][usize::from(case.fast)];
        call!(clfftSetPlanPrecision(self.0, precision))?;
        if case.placement != Placement::InPlace {
            call!(clfftSetResultLocation(self.0, CLFFT_OUTOFPLACE))?;
        }
        if case.transposed {
            call!(clfftSetPlanTransposeResult(self.0, CLFFT_TRANSPOSED))?;
        }
        if let Some(scale) = case.scale {
            // The two differ, so that a call that takes the wrong one shows.
            for (direction, scale) in [(CLFFT_FORWARD, scale), (CLFFT_BACKWARD, -scale)] {
                if case.has_wide_scale() {
                    call!(clfftExtSetPlanScale(self.0, direction, scale))?;
                } else {
                    call!(clfftSetPlanScale(self.0, direction, scale as f32))?;
                }
            }
        }
        if let Some(cap) = case.scratch_cap {
            call!(clfftExtSetPlanScratchLimit(self.0, cap))?;
        }
        let storage = [&case.input, &case.output].map(|side| match side.storage {
            Storage::Half if side.callback.is_none() => CLFFT_EXT_HALF,
            Storage::Native | Storage::Half => CLFFT_EXT_NATIVE,
            Storage::Int8 => CLFFT_EXT_INT8,
            Storage::Uint8 => CLFFT_EXT_UINT8,
            Storage::Int16 => CLFFT_EXT_INT16,
            Storage::Uint16 => CLFFT_EXT_UINT16,
        });
        if storage != [CLFFT_EXT_NATIVE; 2] {
            call!(clfftExtSetPlanStorage(self.0, storage[0], storage[1]))?;
        }
        Ok(())
    }

    fn set_callback(
        &self,
        side: &Side,
        kind: clfftCallbackType,
        data: Option<&Guarded>,
    ) -> Result<(), String> {
        let Some(callback) = side.callback else { return Ok(()) };
        let name = if kind == POSTCALLBACK { c"store" } else { c"load" };
        let source =
            callbacks::source(name.to_str().unwrap(), side, callback, kind == POSTCALLBACK);
        let source = CString::new(source).unwrap();
        let local = if callback.local { callbacks::LOCAL_BYTES as i32 } else { 0 };
        let mut data = data.map(Guarded::raw);
        let count = i32::from(data.is_some());
        let data = data.as_mut().map_or(null_mut(), std::ptr::from_mut);
        call!(clfftSetPlanCallback(
            self.0,
            name.as_ptr(),
            source.as_ptr(),
            local,
            kind,
            data,
            count
        ))
    }

    pub fn problem(&self) -> Result<Problem, String> {
        problem_of(self.0).map_err(|error| error.to_string())
    }

    pub fn bake(&self, queue: &CommandQueue) -> Result<(), (clfftStatus, String)> {
        // SAFETY: the array holds one live queue.
        let status = unsafe { clfftBakePlan(self.0, 1, &mut queue.get(), None, null_mut()) };
        explained("clfftBakePlan", status).map_err(|why| (status, why))
    }

    pub fn scratch_bytes(&self) -> Result<usize, String> {
        let mut bytes = 0;
        call!(clfftGetTmpBufSize(self.0, &mut bytes)).map(|()| bytes)
    }

    pub fn description(&self) -> String {
        // SAFETY: `text` passes the size of its buffer.
        text(|size, out| unsafe { clfftExtGetPlanDescription(self.0, size, out, null_mut()) })
    }

    pub fn enqueue(
        &self,
        queue: &CommandQueue,
        case: &Case,
        buffers: &Buffers,
    ) -> Result<(), String> {
        let direction = if case.backward { CLFFT_BACKWARD } else { CLFFT_FORWARD };
        let Buffers { mut input, mut output, scratch } = *buffers;
        let input = input.as_mut_ptr();
        let output =
            if case.placement == Placement::InPlace { null_mut() } else { output.as_mut_ptr() };
        let (plan, mut queue, none) = (self.0, queue.get(), null_mut());
        match (case.input.offset, case.output.offset) {
            (0, 0) => call!(clfftEnqueueTransform(
                plan, direction, 1, &mut queue, 0, none, none, input, output, scratch
            )),
            (from, to) => call!(clfftExtEnqueueTransform(
                plan, direction, queue, 0, none, none, none, input, from, output, to, scratch
            )),
        }
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        // SAFETY: the pointer is to our handle.
        unsafe { clfftDestroyPlan(&mut self.0) };
    }
}

fn axes(lengths: &[usize], from: &[usize], to: &[usize]) -> Vec<clfftExtAxis> {
    let axis = |i: usize| clfftExtAxis { length: lengths[i], inStride: from[i], outStride: to[i] };
    (0..lengths.len()).map(axis).collect()
}

//! The settings that clFFT lacks.

use std::ops::RangeInclusive;

use super::types::*;
use crate::capi::arguments::{Out, array, formats, nonzero, scale_direction, unknown, widen};
use crate::capi::boundary::boundary;
use crate::capi::registry::{getter, setter, with_plan};
use crate::capi::types::*;
use crate::error::{Error, Result};
use crate::problem::{Format, MAX_AXES, Operation, Repeat, Storage, Trig};
use crate::runtime::Planning;

/// Most transformed axes of a plan, and most batch axes.
pub const CLFFT_EXT_MAX_AXES: cl_uint = 8;
const _: () = assert!(CLFFT_EXT_MAX_AXES as usize == MAX_AXES);

/// One axis of the data. Each stride counts elements of its own side.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct clfftExtAxis_ {
    pub length: usize,
    pub inStride: usize,
    pub outStride: usize,
}
pub type clfftExtAxis = clfftExtAxis_;

/// Replaces the plan's lengths, strides, batch size and distances: it transforms along 1 to 8
/// `axes`, and repeats that along 0 to 8 `batchAxes`. The axes may lie in memory in any order.
/// `axes[0]` is the one that a real transform halves, and `batchAxes[0]` is what
/// `clfftSetPlanBatchSize` and `clfftSetPlanDistance` change.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftExtSetPlanGeometry(
    plan: clfftPlanHandle,
    numAxes: cl_uint,
    axes: *const clfftExtAxis,
    numBatchAxes: cl_uint,
    batchAxes: *const clfftExtAxis,
) -> clfftStatus {
    setter("clfftExtSetPlanGeometry", plan, |draft| {
        let count = axis_count(numAxes, 1..=MAX_AXES, "axes")?;
        let batch_count = axis_count(numBatchAxes, 0..=MAX_AXES, "batch axes")?;
        // SAFETY: the C contract.
        let (axes, batches) =
            unsafe { (array(axes, count, "axes")?, array(batchAxes, batch_count, "batchAxes")?) };
        draft.set_geometry(
            &repeats(axes, "length of axis")?,
            &repeats(batches, "length of batch axis")?,
        );
        Ok(())
    })
}

/// `clfftSetPlanScale` without the rounding to `float`.
#[unsafe(no_mangle)]
pub extern "C" fn clfftExtSetPlanScale(
    plan: clfftPlanHandle,
    direction: clfftDirection,
    scale: cl_double,
) -> clfftStatus {
    setter("clfftExtSetPlanScale", plan, |draft| {
        scale_direction(direction).map(|direction| draft.set_scale(direction, scale))
    })
}

/// `clfftGetPlanScale` without the rounding to `float`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftExtGetPlanScale(
    plan: clfftPlanHandle,
    direction: clfftDirection,
    scale: *mut cl_double,
) -> clfftStatus {
    getter("clfftExtGetPlanScale", plan, |draft| {
        let value = draft.scale(scale_direction(direction)?);
        // SAFETY: the C contract.
        unsafe { Out::new(scale, "scale") }.map(|out| out.set(value))
    })
}

/// Keeps the plan's scratch memory within `bytes`, at some cost in speed. The bake fails if no
/// schedule manages that. `(size_t)-1`, the default, is no limit.
#[unsafe(no_mangle)]
pub extern "C" fn clfftExtSetPlanScratchLimit(plan: clfftPlanHandle, bytes: usize) -> clfftStatus {
    setter("clfftExtSetPlanScratchLimit", plan, |draft| {
        draft.scratch_cap = (bytes != usize::MAX).then_some(bytes as u64);
        Ok(())
    })
}

/// Sets how the plan's bakes choose their kernels, whatever `CLFFT_MEASURE` says.
///
/// With `CLFFT_EXT_MEASURE`, a bake that finds no stored choice takes up to about `seconds` longer,
/// to time kernels on a queue and buffers of its own. It never runs the plan's callbacks, and it
/// stores its choice under `CLFFT_CACHE_PATH`. With 0 seconds it only looks for a stored choice.
/// `CLFFT_EXT_ESTIMATE` ignores `seconds`.
#[unsafe(no_mangle)]
pub extern "C" fn clfftExtSetPlanPlanning(
    plan: clfftPlanHandle,
    planning: clfftExtPlanning,
    seconds: cl_double,
) -> clfftStatus {
    boundary("clfftExtSetPlanPlanning", || {
        with_plan(plan, |plan| {
            plan.set_planning(match planning {
                CLFFT_EXT_ESTIMATE => Planning::Estimate,
                CLFFT_EXT_MEASURE => Planning::measure(seconds).ok_or_else(|| {
                    Error::bad_value(format!("the time limit is {seconds}, not from 0 up"))
                })?,
                _ => return Err(unknown(planning, "clfftExtPlanning")),
            });
            Ok(())
        })
    })
}

/// Makes the plan a circular convolution or correlation: a forward transform, a product with
/// `spectrum`, a backward transform and the backward scale. The enqueue's direction is ignored.
/// `layout` becomes that of both sides, and is complex or `CLFFT_REAL`.
///
/// `spectrum` is the unscaled forward transform of the filter at the plan's lengths and precision:
/// interleaved, packed with axis 0 fastest, and Hermitian if the data is real. It serves the whole
/// batch, and the plan retains it. Changing only `spectrum` leaves the plan baked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftExtSetPlanConvolution(
    plan: clfftPlanHandle,
    mode: clfftExtConvolution,
    layout: clfftLayout,
    spectrum: cl_mem,
) -> clfftStatus {
    // SAFETY: the C contract.
    boundary("clfftExtSetPlanConvolution", || unsafe {
        set_convolution(plan, mode, layout, Some(spectrum))
    })
}

/// `clfftExtSetPlanConvolution` with no buffer, for a plan that is given its spectrum by each
/// `clfftExtTransformHost`.
#[unsafe(no_mangle)]
pub extern "C" fn clfftExtSetPlanHostConvolution(
    plan: clfftPlanHandle,
    mode: clfftExtConvolution,
    layout: clfftLayout,
) -> clfftStatus {
    // SAFETY: no buffer is given.
    boundary("clfftExtSetPlanHostConvolution", || unsafe {
        set_convolution(plan, mode, layout, None)
    })
}

unsafe fn set_convolution(
    plan: clfftPlanHandle,
    mode: clfftExtConvolution,
    layout: clfftLayout,
    spectrum: Option<cl_mem>,
) -> Result<()> {
    with_plan(plan, |plan| {
        let convolution = match mode {
            CLFFT_EXT_CONVOLVE => Operation::Convolution { correlate: false },
            CLFFT_EXT_CORRELATE => Operation::Convolution { correlate: true },
            _ => return Err(unknown(mode, "clfftExtConvolution")),
        };
        // SAFETY: the C contract.
        unsafe { plan.set_convolution(convolution, formats(layout, layout)?.0, spectrum) }
    })
}

/// Makes the plan a cosine or sine transform, with one of `kinds` for each of its axes, and makes
/// both layouts `CLFFT_REAL`. `CLFFT_FORWARD` runs those kinds and `CLFFT_BACKWARD` their inverses.
/// Unless the backward scale has been set, it is the one that makes a round trip exact.
///
/// Such a plan takes neither callbacks nor padding.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftExtSetPlanTrig(
    plan: clfftPlanHandle,
    numAxes: cl_uint,
    kinds: *const clfftExtTrig,
) -> clfftStatus {
    setter("clfftExtSetPlanTrig", plan, |draft| {
        // SAFETY: the C contract.
        let kinds = unsafe { array(kinds, axis_count(numAxes, 1..=MAX_AXES, "axes")?, "kinds") }?;
        draft.operation = Operation::Trig(kinds.iter().copied().map(trig).collect::<Result<_>>()?);
        (draft.input.format, draft.output.format) = (Format::Real, Format::Real);
        Ok(())
    })
}

/// Makes a convolution, cosine or sine plan a Fourier transform again, with these layouts.
#[unsafe(no_mangle)]
pub extern "C" fn clfftExtSetPlanFourier(
    plan: clfftPlanHandle,
    inLayout: clfftLayout,
    outLayout: clfftLayout,
) -> clfftStatus {
    setter("clfftExtSetPlanFourier", plan, |draft| {
        draft.operation = Operation::Fourier;
        (draft.input.format, draft.output.format) = formats(inLayout, outLayout)?;
        Ok(())
    })
}

/// Pads the input with zeros that are never read, and crops the output. Along axis `i` the input
/// holds only its first `inLengths[i]` entries, and only the first `outLengths[i]` entries of the
/// result are stored. NULL leaves that side whole; otherwise `numAxes` is the plan's number of axes.
///
/// Each length is from 1 to the plan's, which along axis 0 of a Hermitian side is N / 2 + 1.
/// Strides and distances stay as they are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftExtSetPlanPadding(
    plan: clfftPlanHandle,
    numAxes: cl_uint,
    inLengths: *const usize,
    outLengths: *const usize,
) -> clfftStatus {
    setter("clfftExtSetPlanPadding", plan, |draft| {
        for (side, lengths, what) in [
            (&mut draft.input, inLengths, "input length of axis"),
            (&mut draft.output, outLengths, "output length of axis"),
        ] {
            side.stored = None;
            if !lengths.is_null() {
                // SAFETY: the C contract.
                let lengths =
                    unsafe { array(lengths, axis_count(numAxes, 1..=MAX_AXES, "axes")?, "") }?;
                side.stored = Some(nonzero(widen(lengths), what)?);
            }
        }
        Ok(())
    })
}

/// Sets the type of the scalars in each side's buffers. `CLFFT_EXT_HALF` needs a single-precision
/// plan with no callback on that side. Arithmetic and intermediate results stay in single
/// precision, and a result past the range of a half becomes infinity.
#[unsafe(no_mangle)]
pub extern "C" fn clfftExtSetPlanStorage(
    plan: clfftPlanHandle,
    inStorage: clfftExtStorage,
    outStorage: clfftExtStorage,
) -> clfftStatus {
    setter("clfftExtSetPlanStorage", plan, |draft| {
        for (side, storage) in [(&mut draft.input, inStorage), (&mut draft.output, outStorage)] {
            side.storage = match storage {
                CLFFT_EXT_NATIVE => Storage::Native,
                CLFFT_EXT_HALF => Storage::Half,
                _ => return Err(unknown(storage, "clfftExtStorage")),
            };
        }
        Ok(())
    })
}

fn axis_count(count: cl_uint, allowed: RangeInclusive<usize>, what: &str) -> Result<usize> {
    if allowed.contains(&(count as usize)) {
        return Ok(count as usize);
    }
    let (least, most) = allowed.into_inner();
    Err(Error::not_implemented(format!("the number of {what} is {count}, not {least} to {most}")))
}

fn repeats(axes: &[clfftExtAxis], what: &str) -> Result<Vec<Repeat>> {
    nonzero(axes.iter().map(|axis| axis.length as u64).collect(), what)?;
    let repeat = |axis: &clfftExtAxis| Repeat {
        n: axis.length as u64,
        in_stride: axis.inStride as u64,
        out_stride: axis.outStride as u64,
    };
    Ok(axes.iter().map(repeat).collect())
}

fn trig(kind: clfftExtTrig) -> Result<Trig> {
    Ok(match kind {
        CLFFT_EXT_DCT1 => Trig::Dct1,
        CLFFT_EXT_DCT2 => Trig::Dct2,
        CLFFT_EXT_DCT3 => Trig::Dct3,
        CLFFT_EXT_DCT4 => Trig::Dct4,
        CLFFT_EXT_DST1 => Trig::Dst1,
        CLFFT_EXT_DST2 => Trig::Dst2,
        CLFFT_EXT_DST3 => Trig::Dst3,
        CLFFT_EXT_DST4 => Trig::Dst4,
        _ => return Err(unknown(kind, "clfftExtTrig")),
    })
}

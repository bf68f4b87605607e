//! What a plan computes: its kind of transform along each axis, and a product in the middle.

use super::types::*;
use crate::capi::arguments::{array, axis_count, formats, unknown, widen};
use crate::capi::boundary::boundary;
use crate::capi::registry::{setter, with_plan};
use crate::capi::types::*;
use crate::error::{Error, Result};
use crate::problem::{Format, Layout, MAX_AXES, Operation, SpectrumLayout, Trig};

/// Makes the plan a circular convolution or correlation: a forward transform, a product with
/// `spectrum`, a backward transform and the backward scale. The enqueue's direction is ignored.
/// `layout` becomes that of both sides, and is complex or `CLFFT_REAL`.
///
/// `spectrum` is the unscaled forward transform of the filter at the plan's lengths and precision:
/// interleaved, packed with axis 0 fastest, and Hermitian if the data is real. It serves the whole
/// batch, unless `clfftExtSetPlanSpectrumLayout` says otherwise, and the plan retains it. Changing
/// only `spectrum` leaves the plan baked.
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

/// Says where each transform of a convolution finds its spectrum: `offset` entries into the buffer,
/// plus its index along each batch axis times that axis's stride. Transforms share a spectrum along
/// an axis whose stride is 0. `numBatchAxes` is the plan's number, or 0 if all share one.
///
/// `layout` is `CLFFT_REAL` if the entries are real, and otherwise either interleaved layout. With
/// real data and no Fourier axis, they are always real.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftExtSetPlanSpectrumLayout(
    plan: clfftPlanHandle,
    layout: clfftLayout,
    offset: usize,
    numBatchAxes: cl_uint,
    batchStrides: *const usize,
) -> clfftStatus {
    setter("clfftExtSetPlanSpectrumLayout", plan, |draft| {
        let layout = formats(layout, layout)?.0.layout();
        if layout == Layout::Planar {
            return Err(Error::bad_value("a spectrum is one buffer, and so cannot be planar"));
        }
        let count = axis_count(numBatchAxes, 0..=MAX_AXES, "batch axes")?;
        // SAFETY: the C contract.
        let strides = widen(unsafe { array(batchStrides, count, "batchStrides") }?);
        draft.spectrum = SpectrumLayout { layout, offset: offset as u64, strides };
        Ok(())
    })
}

/// Gives each axis its own kind of transform, which may be `CLFFT_EXT_FOURIER`, and sets the
/// layouts. A real transform halves its first Fourier axis. Both sides can be real if no axis is a
/// Fourier one, or if the plan is a convolution.
///
/// Backward, and so from Hermitian to real, each axis has the inverse of its kind. A convolution,
/// whether it is set before this or after, has the kinds, the product and then their inverses.
/// Unless the backward scale has been set, it is the one that makes a round trip exact.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftExtSetPlanKinds(
    plan: clfftPlanHandle,
    numAxes: cl_uint,
    kinds: *const clfftExtTrig,
    inLayout: clfftLayout,
    outLayout: clfftLayout,
) -> clfftStatus {
    setter("clfftExtSetPlanKinds", plan, |draft| {
        // SAFETY: the C contract.
        let kinds = unsafe { array(kinds, axis_count(numAxes, 1..=MAX_AXES, "axes")?, "kinds") }?;
        let kind = |&kind| (kind != CLFFT_EXT_FOURIER).then(|| trig(kind)).transpose();
        draft.kinds = kinds.iter().map(kind).collect::<Result<_>>()?;
        if let Operation::Trig(_) = draft.operation {
            draft.operation = Operation::Fourier;
        }
        (draft.input.format, draft.output.format) = formats(inLayout, outLayout)?;
        Ok(())
    })
}

/// Makes the plan a cosine or sine transform, with one of `kinds` for each of its axes, and makes
/// both layouts `CLFFT_REAL`. `CLFFT_FORWARD` runs those kinds and `CLFFT_BACKWARD` their inverses.
/// Unless the backward scale has been set, it is the one that makes a round trip exact.
///
/// `clfftSetLayout` can then make both sides complex.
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
        draft.kinds.clear();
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
        draft.kinds.clear();
        (draft.input.format, draft.output.format) = formats(inLayout, outLayout)?;
        Ok(())
    })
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
        _ => return Err(unknown(kind, "cosine or sine kind of clfftExtTrig")),
    })
}

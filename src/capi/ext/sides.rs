//! What happens to each side as it is loaded or stored.

use super::types::*;
use crate::capi::arguments::{array, axis_count, nonzero, unknown, widen};
use crate::capi::boundary::boundary;
use crate::capi::registry::{setter, with_plan};
use crate::capi::types::*;
use crate::error::{Error, Result};
use crate::problem::{AxisName, Detector, MAX_AXES, Order, Origin, Storage, WhichSide};

/// Where a function takes any axis, batch axis `i` is this plus `i`.
pub const CLFFT_EXT_BATCH_AXIS: cl_uint = 8;
const _: () = assert!(CLFFT_EXT_BATCH_AXIS as usize == MAX_AXES);

/// Pads the input with zeros that are never read, and crops the output. Along axis `i` the input
/// holds only its first `inLengths[i]` entries, and only the first `outLengths[i]` entries of the
/// result are stored. NULL leaves that side whole; otherwise `numAxes` is the plan's number of axes.
///
/// Each length is from 1 to the plan's, which along the halved axis of a Hermitian side is N / 2 + 1.
/// Strides and distances stay as they are. `clfftExtSetPlanOrigin` chooses others than the first.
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

/// Sets the type of the scalars in each side's buffers. A side with a callback must be native.
/// Arithmetic and intermediate results stay in the plan's precision. An integer is loaded as its own
/// value, and a result past the range of a half becomes infinity.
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
                CLFFT_EXT_INT8 => Storage::Int8,
                CLFFT_EXT_UINT8 => Storage::Uint8,
                CLFFT_EXT_INT16 => Storage::Int16,
                CLFFT_EXT_UINT16 => Storage::Uint16,
                _ => return Err(unknown(storage, "clfftExtStorage")),
            };
        }
        Ok(())
    })
}

/// Sets where a side starts along a transformed axis of N positions. It holds its entries, which
/// are as many as `clfftExtSetPlanPadding` says, for the positions from `origin` on, modulo N. The
/// halved axis of a Hermitian side has N / 2 + 1 positions. The default origin is 0.
///
/// An origin of -(N / 2) is `fftshift` on the output, and `ifftshift` on the input.
#[unsafe(no_mangle)]
pub extern "C" fn clfftExtSetPlanOrigin(
    plan: clfftPlanHandle,
    side: clfftExtSide,
    axis: cl_uint,
    origin: isize,
    order: clfftExtOrder,
) -> clfftStatus {
    setter("clfftExtSetPlanOrigin", plan, |draft| {
        let origins = &mut draft.side_mut(which_side(side)?).origins;
        let AxisName::Transformed(axis) = axis_name(axis)? else {
            return Err(Error::bad_value("a batch axis has no origin; give the enqueue an offset"));
        };
        let order = match order {
            CLFFT_EXT_SHIFTED => Order::Shifted,
            CLFFT_EXT_NATURAL => Order::Natural,
            _ => return Err(unknown(order, "clfftExtOrder")),
        };
        match origin as i64 {
            0 => origins.remove(&axis),
            position => origins.insert(axis, Origin { position, order }),
        };
        Ok(())
    })
}

/// Multiplies a side by a weight for each entry that it holds along `axis`, which may be a batch
/// axis. The weights are packed reals of the plan's precision, and start `offset` of those into the
/// buffer. Each axis of each side can have its own, and NULL removes them.
///
/// The plan retains the buffer. Changing only the buffer or the offset leaves the plan baked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftExtSetPlanWeights(
    plan: clfftPlanHandle,
    side: clfftExtSide,
    axis: cl_uint,
    weights: cl_mem,
    offset: usize,
) -> clfftStatus {
    boundary("clfftExtSetPlanWeights", || {
        // SAFETY: the C contract.
        with_plan(plan, |plan| unsafe {
            plan.set_weights(which_side(side)?, axis_name(axis)?, weights, offset as u64)
        })
    })
}

/// `clfftExtSetPlanWeights` with no buffer, for a plan that is given these weights by each
/// `clfftExtTransformHost`.
#[unsafe(no_mangle)]
pub extern "C" fn clfftExtSetPlanHostWeights(
    plan: clfftPlanHandle,
    side: clfftExtSide,
    axis: cl_uint,
) -> clfftStatus {
    boundary("clfftExtSetPlanHostWeights", || {
        with_plan(plan, |plan| plan.set_host_weights(which_side(side)?, axis_name(axis)?))
    })
}

/// Stores a real number in the place of each result, after the scale and the weights. The output is
/// then one buffer of reals, which its strides and offset count and a post callback is given. Its
/// layout still says which results there are.
#[unsafe(no_mangle)]
pub extern "C" fn clfftExtSetPlanDetector(
    plan: clfftPlanHandle,
    detector: clfftExtDetector,
) -> clfftStatus {
    setter("clfftExtSetPlanDetector", plan, |draft| {
        draft.detector = match detector {
            CLFFT_EXT_NO_DETECTOR => None,
            CLFFT_EXT_MAGNITUDE => Some(Detector::Magnitude),
            CLFFT_EXT_POWER => Some(Detector::Power),
            CLFFT_EXT_DECIBELS => Some(Detector::Decibels),
            _ => return Err(unknown(detector, "clfftExtDetector")),
        };
        Ok(())
    })
}

fn which_side(side: clfftExtSide) -> Result<WhichSide> {
    match side {
        CLFFT_EXT_INPUT => Ok(WhichSide::Input),
        CLFFT_EXT_OUTPUT => Ok(WhichSide::Output),
        _ => Err(unknown(side, "clfftExtSide")),
    }
}

fn axis_name(axis: cl_uint) -> Result<AxisName> {
    match (axis as usize / MAX_AXES, axis as usize % MAX_AXES) {
        (0, axis) => Ok(AxisName::Transformed(axis)),
        (1, axis) => Ok(AxisName::Batch(axis)),
        _ => Err(Error::bad_value(format!("{axis} is not the number of an axis or a batch axis"))),
    }
}

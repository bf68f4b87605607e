//! Setters and getters of everything but geometry.

use std::ffi::{c_char, c_int};

use super::arguments::{Out, formats, layout_of, scale_direction, text, unknown};
use super::boundary::boundary;
use super::plan::CallbackKind;
use super::registry::{getter, setter, with_plan};
use super::types::*;
use crate::error::Error;
use crate::problem::{Callback, Precision};

/// Sets the precision. Whether the device supports it is found out when the plan is baked.
#[unsafe(no_mangle)]
pub extern "C" fn clfftSetPlanPrecision(
    plan: clfftPlanHandle,
    precision: clfftPrecision,
) -> clfftStatus {
    setter("clfftSetPlanPrecision", plan, |draft| {
        draft.precision = match precision {
            CLFFT_SINGLE | CLFFT_SINGLE_FAST => Precision::Single,
            CLFFT_DOUBLE | CLFFT_DOUBLE_FAST => Precision::Double,
            _ => return Err(unknown(precision, "clfftPrecision")),
        };
        draft.fast = matches!(precision, CLFFT_SINGLE_FAST | CLFFT_DOUBLE_FAST);
        Ok(())
    })
}

/// Gives the precision as it was set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftGetPlanPrecision(
    plan: clfftPlanHandle,
    precision: *mut clfftPrecision,
) -> clfftStatus {
    getter("clfftGetPlanPrecision", plan, |draft| {
        let value = match (draft.precision, draft.fast) {
            (Precision::Single, false) => CLFFT_SINGLE,
            (Precision::Double, false) => CLFFT_DOUBLE,
            (Precision::Single, true) => CLFFT_SINGLE_FAST,
            (Precision::Double, true) => CLFFT_DOUBLE_FAST,
        };
        // SAFETY: the C contract.
        unsafe { Out::new(precision, "precision") }.map(|out| out.set(value))
    })
}

/// Sets the factor by which results in that direction are multiplied.
#[unsafe(no_mangle)]
pub extern "C" fn clfftSetPlanScale(
    plan: clfftPlanHandle,
    direction: clfftDirection,
    scale: cl_float,
) -> clfftStatus {
    setter("clfftSetPlanScale", plan, |draft| {
        scale_direction(direction).map(|direction| draft.set_scale(direction, scale.into()))
    })
}

/// Gives the scale of that direction, rounded to `float`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftGetPlanScale(
    plan: clfftPlanHandle,
    direction: clfftDirection,
    scale: *mut cl_float,
) -> clfftStatus {
    getter("clfftGetPlanScale", plan, |draft| {
        let value = draft.scale(scale_direction(direction)?) as cl_float;
        // SAFETY: the C contract.
        unsafe { Out::new(scale, "scale") }.map(|out| out.set(value))
    })
}

/// Sets what the two sides hold: complex and complex, real and Hermitian (a forward transform), or
/// Hermitian and real (a backward one). Strides and distances stay as they are.
#[unsafe(no_mangle)]
pub extern "C" fn clfftSetLayout(
    plan: clfftPlanHandle,
    inLayout: clfftLayout,
    outLayout: clfftLayout,
) -> clfftStatus {
    setter("clfftSetLayout", plan, |draft| {
        (draft.input.format, draft.output.format) = formats(inLayout, outLayout)?;
        Ok(())
    })
}

/// Gives both layouts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftGetLayout(
    plan: clfftPlanHandle,
    inLayout: *mut clfftLayout,
    outLayout: *mut clfftLayout,
) -> clfftStatus {
    getter("clfftGetLayout", plan, |draft| {
        // SAFETY: the C contract.
        let (input, output) =
            unsafe { (Out::new(inLayout, "inLayout")?, Out::new(outLayout, "outLayout")?) };
        input.set(layout_of(draft.input.format));
        output.set(layout_of(draft.output.format));
        Ok(())
    })
}

/// Sets whether the result replaces the input.
#[unsafe(no_mangle)]
pub extern "C" fn clfftSetResultLocation(
    plan: clfftPlanHandle,
    location: clfftResultLocation,
) -> clfftStatus {
    setter("clfftSetResultLocation", plan, |draft| {
        draft.in_place = match location {
            CLFFT_INPLACE => true,
            CLFFT_OUTOFPLACE => false,
            _ => return Err(unknown(location, "clfftResultLocation")),
        };
        Ok(())
    })
}

/// Gives where the result goes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftGetResultLocation(
    plan: clfftPlanHandle,
    location: *mut clfftResultLocation,
) -> clfftStatus {
    getter("clfftGetResultLocation", plan, |draft| {
        let value = if draft.in_place { CLFFT_INPLACE } else { CLFFT_OUTOFPLACE };
        // SAFETY: the C contract.
        unsafe { Out::new(location, "location") }.map(|out| out.set(value))
    })
}

/// Sets whether the result is transposed. That needs a complex 2D plan whose output strides are
/// the packed ones, (1, N0).
#[unsafe(no_mangle)]
pub extern "C" fn clfftSetPlanTransposeResult(
    plan: clfftPlanHandle,
    transposed: clfftResultTransposed,
) -> clfftStatus {
    setter("clfftSetPlanTransposeResult", plan, |draft| {
        draft.transposed = match transposed {
            CLFFT_NOTRANSPOSE => false,
            CLFFT_TRANSPOSED => true,
            _ => return Err(unknown(transposed, "clfftResultTransposed")),
        };
        Ok(())
    })
}

/// Gives whether the result is transposed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftGetPlanTransposeResult(
    plan: clfftPlanHandle,
    transposed: *mut clfftResultTransposed,
) -> clfftStatus {
    getter("clfftGetPlanTransposeResult", plan, |draft| {
        let value = if draft.transposed { CLFFT_TRANSPOSED } else { CLFFT_NOTRANSPOSE };
        // SAFETY: the C contract.
        unsafe { Out::new(transposed, "transposed") }.map(|out| out.set(value))
    })
}

/// Replaces each load of the input, or each store of the output, by a call to the OpenCL C function
/// `name`, which `source` defines. Both strings are copied. The function is called once for each
/// element, in no set order. With T for the plan's scalar type and G for `__global void *`:
///
///     pre,  interleaved:  T2   f(G input, uint offset, G userData)
///     pre,  planar:       T2   f(G real, G imaginary, uint offset, G userData)
///     pre,  real:         T    f(G input, uint offset, G userData)
///     post, interleaved:  void f(G output, uint offset, G userData, T2 value)
///     post, planar:       void f(G real, G imaginary, uint offset, G userData, T re, T im)
///     post, real:         void f(G output, uint offset, G userData, T value)
///
/// `offset` is the element's index from the start of the buffer. If `localBytes` is above 0, the
/// function takes a last argument `__local void *`, which points to that much memory.
///
/// `userData` is NULL, or points to the one buffer that the function is given; the plan retains
/// that buffer. `numUserData` is 0 or 1. Changing only the buffer leaves the plan baked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftSetPlanCallback(
    plan: clfftPlanHandle,
    name: *const c_char,
    source: *const c_char,
    localBytes: c_int,
    callbackType: clfftCallbackType,
    userData: *mut cl_mem,
    numUserData: c_int,
) -> clfftStatus {
    boundary("clfftSetPlanCallback", || {
        with_plan(plan, |plan| {
            // SAFETY: the C contract.
            let (name, source) = unsafe { (text(name, "name")?, text(source, "source")?) };
            let kind = match callbackType {
                PRECALLBACK => CallbackKind::Pre,
                POSTCALLBACK => CallbackKind::Post,
                _ => return Err(unknown(callbackType, "clfftCallbackType")),
            };
            match numUserData {
                ..0 => return Err(Error::bad_value("numUserData is negative")),
                2.. => return Err(Error::not_implemented("a callback takes one user buffer")),
                _ => {}
            }
            let local_bytes = localBytes.max(0) as u64;
            let callback = Callback { name: name.into(), source: source.into(), local_bytes };
            // SAFETY: the C contract. Programs pass a buffer with a count of 0, and it is used.
            unsafe {
                let data = userData.as_ref().copied().unwrap_or_default();
                plan.set_callback(kind, callback, data)
            }
        })
    })
}

//! The scale in double precision, and what guides the planner.

use super::types::*;
use crate::capi::arguments::{Out, scale_direction, unknown};
use crate::capi::boundary::boundary;
use crate::capi::registry::{getter, setter, with_plan};
use crate::capi::types::*;
use crate::error::Error;
use crate::runtime::Planning;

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

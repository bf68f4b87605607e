//! Baking and running plans.

use std::ffi::c_void;

use super::arguments::Out;
use super::boundary::boundary;
use super::call::EnqueueCall;
use super::registry::with_plan;
use super::types::*;
use crate::error::{Error, Result};

/// Compiles the plan for the device of `queues[0]`, which an enqueue would otherwise do. It neither
/// uses nor waits for that queue. A setter undoes it.
///
/// `numQueues` is 1; with 0 and no array, the context's first device is used. `notify` and
/// `userData` must be NULL. If a callback does not compile, the result is
/// `CLFFT_BUILD_PROGRAM_FAILURE` and the compiler's log goes to stderr.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftBakePlan(
    plan: clfftPlanHandle,
    numQueues: cl_uint,
    queues: *mut cl_command_queue,
    notify: Option<unsafe extern "system" fn(plan: clfftPlanHandle, userData: *mut c_void)>,
    userData: *mut c_void,
) -> clfftStatus {
    boundary("clfftBakePlan", || {
        one_queue(numQueues)?;
        if notify.is_some() || !userData.is_null() {
            return Err(Error::not_implemented("notify and userData must be NULL"));
        }
        // SAFETY: the C contract.
        with_plan(plan, |plan| unsafe { plan.bake(numQueues, queues) })
    })
}

/// Gives the bytes of scratch memory that a baked plan needs, which are often 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftGetTmpBufSize(
    plan: clfftPlanHandle,
    bytes: *mut usize,
) -> clfftStatus {
    boundary("clfftGetTmpBufSize", || {
        with_plan(plan, |plan| {
            // SAFETY: the C contract.
            let out = unsafe { Out::new(bytes, "bytes") }?;
            out.set(usize::try_from(plan.scratch_bytes()?).unwrap_or(usize::MAX));
            Ok(())
        })
    })
}

/// Enqueues the plan's transforms on `queues[0]`, baking it first if need be. It does not wait for
/// them, and does not flush the queue. `numQueues` is 1.
///
/// A real plan ignores `direction`. The transforms start after all `waitEvents`. If `outEvent` is
/// not NULL, it receives an event that completes when they have, which the caller releases.
///
/// `inputs` and `outputs` each point to one buffer, or to two for a planar layout. An in-place plan
/// ignores `outputs`. `scratch` is NULL, or a buffer of `clfftGetTmpBufSize` bytes that is used in
/// place of the library's own. Without it, a transform that needs scratch may have to follow an
/// earlier one of the same out-of-order queue.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftEnqueueTransform(
    plan: clfftPlanHandle,
    direction: clfftDirection,
    numQueues: cl_uint,
    queues: *mut cl_command_queue,
    numWaitEvents: cl_uint,
    waitEvents: *const cl_event,
    outEvent: *mut cl_event,
    inputs: *mut cl_mem,
    outputs: *mut cl_mem,
    scratch: cl_mem,
) -> clfftStatus {
    boundary("clfftEnqueueTransform", || {
        one_queue(numQueues)?;
        with_plan(plan, |plan| {
            let call = EnqueueCall {
                direction,
                // SAFETY: the C contract.
                queue: unsafe { queues.as_ref() }.copied().unwrap_or_default(),
                wait_count: numWaitEvents,
                wait_events: waitEvents,
                first_event: std::ptr::null_mut(),
                last_event: outEvent,
                inputs,
                outputs,
                input_offset: 0,
                output_offset: 0,
                scratch,
            };
            // SAFETY: the C contract.
            unsafe { call.enqueue(plan) }
        })
    })
}

/// Gives the least local memory among the devices of the plan's context, or 32768 if that is less.
/// clFFT exports it without declaring it.
///
/// cbindgen:ignore
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftLocalMemSize(
    plan: clfftPlanHandle,
    bytes: *mut cl_ulong,
) -> clfftStatus {
    boundary("clfftLocalMemSize", || {
        with_plan(plan, |plan| {
            // SAFETY: the C contract.
            let out = unsafe { Out::new(bytes, "bytes") }?;
            out.set(plan.least_local_bytes()?.min(32768));
            Ok(())
        })
    })
}

fn one_queue(count: cl_uint) -> Result<()> {
    match count {
        0 | 1 => Ok(()),
        _ => Err(Error::not_implemented(format!("a call takes one queue, not {count}"))),
    }
}

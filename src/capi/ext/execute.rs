//! Running a plan at offsets, and choosing a length for a device.

use crate::capi::arguments::{self, Out};
use crate::capi::boundary::boundary;
use crate::capi::call::EnqueueCall;
use crate::capi::registry::with_plan;
use crate::capi::types::*;
use crate::error::Error;
use crate::planner;
use crate::problem::SIZE_LIMIT;
use crate::runtime::Device;

/// `clfftEnqueueTransform` with offsets, and with an event for the start of the work.
///
/// Each side starts that many of its own elements into its buffers; there is no alignment rule.
/// A callback's `offset` includes it. An in-place plan ignores `outputs` but not `outOffset`: the
/// two offsets must name the same place, to within one element.
///
/// `firstEvent` and `lastEvent` are each NULL, or receive an event that the caller releases: that
/// of the first kernel, and that of the last, which completes when the whole transform has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftExtEnqueueTransform(
    plan: clfftPlanHandle,
    direction: clfftDirection,
    queue: cl_command_queue,
    numWaitEvents: cl_uint,
    waitEvents: *const cl_event,
    firstEvent: *mut cl_event,
    lastEvent: *mut cl_event,
    inputs: *const cl_mem,
    inOffset: usize,
    outputs: *const cl_mem,
    outOffset: usize,
    scratch: cl_mem,
) -> clfftStatus {
    let call = EnqueueCall {
        direction,
        queue,
        wait_count: numWaitEvents,
        wait_events: waitEvents,
        first_event: firstEvent,
        last_event: lastEvent,
        inputs,
        outputs,
        input_offset: inOffset as u64,
        output_offset: outOffset as u64,
        scratch,
    };
    // SAFETY: the C contract.
    boundary("clfftExtEnqueueTransform", || with_plan(plan, |plan| unsafe { call.enqueue(plan) }))
}

/// Gives the least length from `length` up that the device of `queue` transforms at close to its
/// best speed: a good length to pad to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftExtGetFastLength(
    queue: cl_command_queue,
    length: usize,
    fastLength: *mut usize,
) -> clfftStatus {
    boundary("clfftExtGetFastLength", || {
        // SAFETY: the C contract.
        let (out, device) = unsafe {
            (Out::new(fastLength, "fastLength")?, Device::retain(arguments::queue(queue)?.device)?)
        };
        let too_long = || Error::not_implemented("lengths must be less than 2^40");
        if length as u64 >= SIZE_LIMIT {
            return Err(too_long());
        }
        let fast = planner::next_fast_length(length.max(1) as u64, &device.envelope()?);
        out.set(usize::try_from(fast).map_err(|_| too_long())?);
        Ok(())
    })
}

//! One enqueue: checks all that the caller passed, and hands it to the runtime.
//!
//! For a baked plan and buffers that lie apart, nothing here allocates.

use std::ptr::null_mut;

use super::arguments::{Out, array, unknown};
use super::buffers::{SideBuffers, SideOfCall, unusable};
use super::plan::Plan;
use super::types::*;
use crate::error::{Error, Result};
use crate::problem::{Direction, Kind, Placement, Transform};
use crate::runtime::{Buffer, QueueInfo, Request};

/// The arguments of `clfftExtEnqueueTransform`.
pub struct EnqueueCall {
    pub direction: clfftDirection,
    pub queue: cl_command_queue,
    pub wait_count: cl_uint,
    pub wait_events: *const cl_event,
    pub first_event: *mut cl_event,
    pub last_event: *mut cl_event,
    pub inputs: *const cl_mem,
    pub outputs: *const cl_mem,
    pub input_offset: u64,
    pub output_offset: u64,
    pub scratch: cl_mem,
}

impl EnqueueCall {
    /// Buffers are checked before any baking, so that an impossible size fails at once.
    ///
    /// # Safety
    /// The C contract holds for every field.
    pub unsafe fn enqueue(&self, plan: &mut Plan) -> Result<()> {
        // SAFETY: the C contract.
        let (queue, wait) = unsafe { (plan.own_queue(self.queue)?, self.wait_list()?) };
        // SAFETY: the device of a live queue is live.
        unsafe { plan.check(queue.device) }?;
        let direction = direction_of(plan, self.direction)?;
        // SAFETY: the C contract.
        let (input, output) = unsafe { self.buffers(plan) }?;
        let placement = arrange(plan, &input, &output)?;
        let raw = |data: &Option<Buffer>| data.as_ref().map_or(null_mut(), Buffer::raw);
        let request = Request {
            wait,
            wants_first_event: !self.first_event.is_null(),
            wants_last_event: !self.last_event.is_null(),
            input: input.raw,
            output: output.raw,
            scratch: self.scratch,
            pre_data: raw(&plan.pre_data),
            post_data: raw(&plan.post_data),
            input_offset: self.input_offset,
            output_offset: self.output_offset,
            ..plain_request(plan, queue, direction)
        };
        // SAFETY: the device of a live queue is live.
        let (baked, operands) = unsafe { plan.variant(queue.device, placement, direction) }?;
        // SAFETY: the queue is of this context and device, and the buffers have been measured.
        let events = unsafe { baked.enqueue(&Request { operands, ..request }) }?;
        plan.mark_baked();
        for (pointer, event) in [(self.first_event, events.first), (self.last_event, events.last)] {
            if let Some(event) = event {
                // SAFETY: the C contract.
                unsafe { Out::new(pointer, "an event") }?.set(event.into_raw());
            }
        }
        Ok(())
    }

    unsafe fn wait_list(&self) -> Result<&[cl_event]> {
        let broken = |why: &str| Error::opencl(CLFFT_INVALID_EVENT_WAIT_LIST, why);
        // SAFETY: the C contract.
        let list = unsafe { array(self.wait_events, self.wait_count as usize, "waitEvents") };
        let list = list.map_err(|error| broken(&error.message))?;
        if list.contains(&null_mut()) {
            return Err(broken("an event in waitEvents is NULL"));
        }
        Ok(list)
    }

    unsafe fn buffers<'a>(&self, plan: &'a Plan) -> Result<(SideBuffers<'a>, SideBuffers<'a>)> {
        let Transform { input, output, .. } = plan.transform();
        let outputs = if plan.draft().in_place { self.inputs } else { self.outputs };
        let input = SideOfCall { footprint: input, offset: self.input_offset, name: "input" };
        let output = SideOfCall { footprint: output, offset: self.output_offset, name: "output" };
        // SAFETY: the C contract.
        let input = unsafe { SideBuffers::new(plan.context(), self.inputs, input, None) }?;
        // SAFETY: the C contract.
        let output = unsafe { SideBuffers::new(plan.context(), outputs, output, Some(&input)) }?;
        output.check_writable()?;
        check_results_apart(plan.transform())?;
        Ok((input, output))
    }
}

#[inline]
pub fn direction_of(plan: &Plan, asked: clfftDirection) -> Result<Direction> {
    match (plan.draft().fixed_direction(), asked) {
        (Some(fixed), _) => Ok(fixed),
        (None, CLFFT_FORWARD) => Ok(Direction::Forward),
        (None, CLFFT_BACKWARD) => Ok(Direction::Backward),
        (None, other) => Err(unknown(other, "clfftDirection")),
    }
}

/// What a checked plan brings to a request, wherever its data is.
#[inline(always)]
pub fn plain_request(plan: &Plan, queue: QueueInfo, direction: Direction) -> Request<'static> {
    Request {
        scale: plan.draft().scale(direction),
        // These have their direction in the problem itself.
        direction: match plan.transform().problem.kind {
            Kind::RealToReal | Kind::Convolution { .. } => Direction::Forward,
            Kind::Complex | Kind::RealToHermitian | Kind::HermitianToReal => direction,
        },
        ..Request::new(queue, null_mut(), null_mut())
    }
}

/// The bake does not refuse this, since clFFT lets programs bake before they set the distances.
#[inline]
pub fn check_results_apart(transform: &Transform) -> Result<()> {
    if transform.output_collides {
        return Err(Error::invalid_plan(
            "the output strides and distance would store several results in one place",
        ));
    }
    Ok(())
}

/// How the sides share memory. Refuses an operand that is too short, and an output that would
/// overwrite an operand or its own other plane.
fn arrange(plan: &Plan, input: &SideBuffers, output: &SideBuffers) -> Result<Placement> {
    let (transform, in_place) = (plan.transform(), plan.draft().in_place);
    let has_planes = transform.output.buffers == 2 && !transform.output.has_callback;
    // Finding where a buffer lies takes a question to the driver, which most calls can do without.
    if in_place && !has_planes && transform.operands.is_empty() {
        return placement_in_place(transform, input, output);
    }
    let written = output.regions()?;
    if has_planes && transform.planes_collide(&written) {
        return Err(unusable("the real and imaginary outputs share memory".into()));
    }
    let placement = if in_place {
        placement_in_place(transform, input, output)?
    } else {
        match transform.placement_on(&input.regions()?, &written) {
            // OpenCL does not define one kernel's use of the same bytes through two handles.
            Placement::InPlace if input.raw != output.raw => Placement::Overlapping,
            placement => placement,
        }
    };
    transform.operands.iter().try_for_each(|size| plan.operands.check(size, &written))?;
    Ok(placement)
}

fn placement_in_place(
    transform: &Transform,
    input: &SideBuffers,
    output: &SideBuffers,
) -> Result<Placement> {
    let element = transform.input.element_bytes.max(transform.output.element_bytes);
    match input.start().abs_diff(output.start()) {
        0 => Ok(transform.coinciding),
        // Such as real data at an odd offset, where no complex element starts.
        apart if apart < element => Ok(Placement::Overlapping),
        _ => Err(Error::bad_value(format!(
            "in place, both offsets must name the same place, not bytes {} and {}",
            input.start(),
            output.start()
        ))),
    }
}

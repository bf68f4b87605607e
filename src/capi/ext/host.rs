//! Running a plan on host arrays.

use std::ffi::c_void;
use std::ptr::null_mut;

use opencl3::command_queue::finish;

use crate::capi::arguments::{array, null};
use crate::capi::boundary::boundary;
use crate::capi::buffers::unusable;
use crate::capi::call::{check_results_apart, direction_of, plain_request};
use crate::capi::plan::Plan;
use crate::capi::registry::with_plan;
use crate::capi::types::*;
use crate::error::{Error, Result};
use crate::host::{Call, HostOperand, PlaneAddresses};
use crate::opencl::{Device, failed};
use crate::problem::{AxisName, Footprint, MAX_AXES, Operand, OperandSize, Region, Regions};
use crate::runtime::{OperandBuffer, QueueInfo, Request};

/// The arrays of `clfftExtTransformHost`. Each pointer is to the array's element 0.
#[repr(C)]
pub struct clfftExtHostArrays_ {
    /// The second is used only for the imaginary parts of a planar layout.
    pub input: [*const c_void; 2],
    /// For an in-place plan, these are NULL or the same as `input`.
    pub output: [*mut c_void; 2],
    /// Of a convolution, laid out as the plan says. If it is NULL, the plan's buffer is used.
    pub spectrum: *const c_void,
    /// By the numbers of the axes, for those that have weights. For NULL, the plan's buffer is used.
    pub inWeights: [*const c_void; 16],
    pub outWeights: [*const c_void; 16],
}

pub type clfftExtHostArrays = clfftExtHostArrays_;

/// Runs the plan on arrays of any size in ordinary host memory, and returns when the output is
/// complete. It first waits for the commands in `queues`, and shares the work among their devices.
/// The plan needs no bake, and must have no callbacks.
///
/// The call uses at most `memoryLimit` bytes of each device. With 0 it uses up to half of the
/// device's memory, and less if that cannot be had. A transform that does not fit makes several
/// trips through the device. If one line of it does not fit, and its length has no two factors that
/// do, the result is `CLFFT_MEM_OBJECT_ALLOCATION_FAILURE`.
///
/// An input that is apart from the output keeps its contents, even after a failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftExtTransformHost(
    plan: clfftPlanHandle,
    direction: clfftDirection,
    numQueues: cl_uint,
    queues: *const cl_command_queue,
    arrays: *const clfftExtHostArrays,
    memoryLimit: usize,
) -> clfftStatus {
    let cap = (memoryLimit > 0).then_some(memoryLimit as u64);
    boundary("clfftExtTransformHost", || {
        // SAFETY: the C contract.
        with_plan(plan, |plan| unsafe {
            let queues = own_queues(plan, array(queues, numQueues as usize, "queues")?)?;
            transform_host(
                plan,
                direction,
                &queues,
                arrays.as_ref().ok_or_else(|| null("arrays"))?,
                cap,
            )
        })
    })
}

/// There is at least one.
unsafe fn own_queues(plan: &Plan, queues: &[cl_command_queue]) -> Result<Vec<QueueInfo>> {
    let queues = if queues.is_empty() { &[null_mut()] } else { queues };
    // SAFETY: the C contract.
    queues.iter().map(|&queue| unsafe { plan.own_queue(queue) }).collect()
}

unsafe fn transform_host(
    plan: &mut Plan,
    direction: clfftDirection,
    queues: &[QueueInfo],
    arrays: &clfftExtHostArrays,
    cap: Option<u64>,
) -> Result<()> {
    // SAFETY: the device of a live queue is live.
    let transform = unsafe { plan.check(queues[0].device) }?;
    if transform.input.has_callback || transform.output.has_callback {
        return Err(Error::not_implemented(
            "a plan with callbacks cannot run on host arrays, since they may address anything",
        ));
    }
    let (transform, direction) = (plan.transform(), direction_of(plan, direction)?);
    check_results_apart(transform)?;
    let input = planes(&transform.input, arrays.input.map(|plane| plane.cast_mut()), "input")?;
    let output = match plan.draft().in_place {
        false => planes(&transform.output, arrays.output, "output")?,
        true if arrays.output[0].is_null() || arrays.output[0].cast() == input[0] => {
            planes(&transform.output, arrays.input.map(|plane| plane.cast_mut()), "input")?
        }
        true => return Err(Error::bad_value("the plan is in place, but the output is elsewhere")),
    };
    let written = regions(&transform.output, output);
    if transform.planes_collide(&written) {
        return Err(unusable("the real and imaginary outputs share memory".into()));
    }
    let placement = transform.placement_on(&regions(&transform.input, input), &written);
    let (operands, buffers) = find_operands(plan, arrays, &written)?;
    let request = Request { operands: &buffers, ..plain_request(plan, queues[0], direction) };

    let mut devices: Vec<Device> = Vec::new();
    for queue in queues {
        finish(queue.raw).map_err(failed("clFinish"))?;
        if devices.iter().all(|device| device.raw() != queue.device) {
            // SAFETY: the device of a live queue is live.
            devices.push(unsafe { Device::retain(queue.device) }?);
        }
    }
    let (context, transform, routes) = plan.for_host();
    let call =
        Call { transform, placement, direction, devices, cap, input, output, operands, request };
    // SAFETY: the C contract, and the queues and the plan's buffers are of its context.
    unsafe { call.run(context, routes) }
}

fn planes(footprint: &Footprint, given: [*mut c_void; 2], name: &str) -> Result<PlaneAddresses> {
    let mut planes = [null_mut(); 2];
    for index in 0..footprint.buffers {
        if given[index].is_null() {
            return Err(null(&format!("{name}[{index}]")));
        }
        planes[index] = given[index].cast();
    }
    Ok(planes)
}

/// All host memory counts as allocation 0, which no buffer is.
fn regions(footprint: &Footprint, planes: PlaneAddresses) -> Regions {
    planes.map(|plane| (!plane.is_null()).then(|| footprint.region(0, plane as u64..u64::MAX, 0)))
}

/// The spectrum and weights that the call brings, and the plan's buffers for the others.
fn find_operands(
    plan: &Plan,
    arrays: &clfftExtHostArrays,
    written: &Regions,
) -> Result<(Vec<HostOperand>, Vec<OperandBuffer>)> {
    let number = |axis| match axis {
        AxisName::Transformed(axis) => axis,
        AxisName::Batch(axis) => MAX_AXES + axis,
    };
    let (mut on_host, mut buffers) = (Vec::new(), Vec::new());
    for size @ &OperandSize { operand, entries, entry_bytes } in &plan.transform().operands {
        let (given, offset) = match operand {
            Operand::Spectrum => (arrays.spectrum, plan.draft().spectrum.offset),
            Operand::InputWeights(axis) => (arrays.inWeights[number(axis)], 0),
            Operand::OutputWeights(axis) => (arrays.outWeights[number(axis)], 0),
        };
        if given.is_null() {
            let own = plan.operands.buffers().iter().find(|own| own.operand == operand);
            buffers.push(own.ok_or_else(|| null(&format!("the array of {operand}")))?.clone());
            plan.operands.check(size, written)?;
            continue;
        }
        let address = given.cast::<u8>().wrapping_add(offset.wrapping_mul(entry_bytes) as usize);
        let start = address as u64;
        let read = Region { allocation: 0, start, bytes: start..start + entries * entry_bytes };
        if written.iter().flatten().any(|region| region.meets(&read)) {
            return Err(unusable(format!("the output would overwrite {operand}")));
        }
        on_host.push(HostOperand { operand, address });
    }
    Ok((on_host, buffers))
}

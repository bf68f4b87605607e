//! What one enqueue is given, and what it gives back.

use std::ptr::null_mut;

use opencl3::types::{cl_event, cl_mem};

use super::borrowed::QueueInfo;
use crate::opencl::{Buffer, Event};
use crate::problem::{Direction, Operand};

/// Where a spectrum or some weights lie.
#[derive(Clone, Debug)]
pub struct OperandBuffer {
    pub operand: Operand,
    pub buffer: Buffer,
    /// In entries. It is 0 for a spectrum that has no strides.
    pub offset: u64,
}

/// A buffer that the problem does not use may be null.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub queue: QueueInfo,
    pub wait: &'a [cl_event],
    pub wants_first_event: bool,
    pub wants_last_event: bool,
    /// The second is the imaginary part of planar data.
    pub input: [cl_mem; 2],
    /// In place, the same as `input`.
    pub output: [cl_mem; 2],
    /// The caller's scratch, which is passed over if it is null or does not serve.
    pub scratch: cl_mem,
    /// One for each of `Problem::operands`, in any order.
    pub operands: &'a [OperandBuffer],
    pub pre_data: cl_mem,
    pub post_data: cl_mem,
    /// In elements.
    pub input_offset: u64,
    pub output_offset: u64,
    pub scale: f64,
    pub direction: Direction,
}

impl Request<'_> {
    /// Forward and unscaled, with no events and no further buffers.
    pub fn new(queue: QueueInfo, input: cl_mem, output: cl_mem) -> Self {
        Self {
            queue,
            wait: &[],
            wants_first_event: false,
            wants_last_event: false,
            input: [input, null_mut()],
            output: [output, null_mut()],
            scratch: null_mut(),
            operands: &[],
            pre_data: null_mut(),
            post_data: null_mut(),
            input_offset: 0,
            output_offset: 0,
            scale: 1.0,
            direction: Direction::Forward,
        }
    }

    pub fn operand(&self, operand: Operand) -> &OperandBuffer {
        self.operands.iter().find(|own| own.operand == operand).expect("each operand has a buffer")
    }
}

/// The events of a transform's first and last kernels, each if it was asked for.
#[derive(Debug, Default)]
pub struct Events {
    pub first: Option<Event>,
    pub last: Option<Event>,
}

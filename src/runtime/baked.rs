//! A problem made ready to run on one device.

use super::{Context, Device, Events, Request};
use crate::codegen::{self, Program};
use crate::envelope;
use crate::error::{Error, ErrorKind, Result};
use crate::planner::{self, Schedule};
use crate::problem::Problem;

/// Any number of threads may enqueue it at once.
pub struct Baked {
    schedule: Schedule,
    program: Program,
}

impl Baked {
    /// `problem.callback_scope` is only the first to be tried.
    pub fn new(context: &Context, device: &Device, problem: &Problem) -> Result<Self> {
        let schedule = planner::plan(problem, &envelope::probe(device)?)?;
        Self::from_schedule(context, device, problem, schedule)
    }

    pub fn from_schedule(
        _context: &Context,
        _device: &Device,
        problem: &Problem,
        schedule: Schedule,
    ) -> Result<Self> {
        Ok(Self { program: codegen::generate(&schedule, problem), schedule })
    }

    pub fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.program.scratch_bytes
    }

    /// # Safety
    /// The request's objects are live, its queue is of this context and device, and its buffers
    /// hold every element that the problem addresses.
    pub unsafe fn enqueue(&self, _request: &Request) -> Result<Events> {
        Err(Error::new(ErrorKind::NotImplemented, "the runtime cannot launch kernels"))
    }
}

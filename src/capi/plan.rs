//! A plan: its settings and its context. The runtime is not connected yet.
#![allow(dead_code)]

use super::*;
use crate::error::{Error, Result};
use crate::problem::{Callback, Draft, Format};

pub struct Call {
    pub direction: clfftDirection,
    pub queue: cl_command_queue,
    pub wait_count: cl_uint,
    pub wait_events: *const cl_event,
    pub first_event: *mut cl_event,
    pub last_event: *mut cl_event,
    pub inputs: *const cl_mem,
    pub outputs: *const cl_mem,
    pub offsets: [u64; 2],
    pub scratch: cl_mem,
}

pub struct Plan {
    draft: Draft,
    context: usize,
}

fn unconnected<T>() -> Result<T> {
    Err(Error::not_implemented("the runtime is not connected"))
}

impl Plan {
    pub unsafe fn new(context: cl_context, draft: Draft) -> Result<Self> {
        Ok(Self { draft, context: context as usize })
    }
    pub unsafe fn copy_to(&self, _: cl_context) -> Result<Self> {
        unconnected()
    }
    pub fn draft(&self) -> &Draft {
        &self.draft
    }
    pub fn context(&self) -> cl_context {
        self.context as cl_context
    }
    pub fn edit(&mut self, change: impl FnOnce(&mut Draft) -> Result<()>) -> Result<()> {
        let mut draft = self.draft.clone();
        change(&mut draft)?;
        draft.check_features()?;
        self.draft = draft;
        Ok(())
    }
    pub unsafe fn set_callback(&mut self, _: bool, _: Callback, _: cl_mem) -> Result<()> {
        unconnected()
    }
    pub unsafe fn set_convolution(&mut self, _: bool, _: Format, _: cl_mem) -> Result<()> {
        unconnected()
    }
    pub unsafe fn bake(&mut self, _: cl_uint, _: *const cl_command_queue) -> Result<()> {
        unconnected()
    }
    pub unsafe fn enqueue(&mut self, _: &Call) -> Result<()> {
        unconnected()
    }
    pub fn scratch_bytes(&self) -> Result<u64> {
        unconnected()
    }
    pub fn least_local_bytes(&self) -> Result<u64> {
        unconnected()
    }
    pub fn description(&self) -> Result<String> {
        unconnected()
    }
}

//! A plan: its settings, the OpenCL objects that it holds, and what it has been baked into.

use opencl3::types::cl_device_id;

use super::arguments;
use super::buffers::retain_in;
use super::operands::{Offered, Operands};
use super::types::*;
use crate::error::{Error, ErrorKind, Result};
use crate::host::Routes;
use crate::log;
use crate::problem::{
    AxisName, Callback, Direction, Draft, Format, Operand, Operation, Placement, Precision,
    Transform, WhichSide,
};
use crate::runtime::{
    self, Baked, Buffer, Context, Device, OperandBuffer, Planning, QueueInfo, measuring,
};

pub struct Plan {
    context: Context,
    draft: Draft,
    pub pre_data: Option<Buffer>,
    pub post_data: Option<Buffer>,
    pub operands: Operands,
    /// `None` leaves it to the environment.
    planning: Option<Planning>,
    /// The caller sees the plan as baked, and so `compiled` agrees with `draft`.
    is_baked: bool,
    /// It outlasts a setter, since many programs set the same values before every enqueue.
    compiled: Option<Compiled>,
}

/// What a callback replaces.
#[derive(Clone, Copy)]
pub enum CallbackKind {
    Pre,
    Post,
}

struct Compiled {
    transform: Transform,
    variants: Vec<Variant>,
    /// For calls on host arrays.
    routes: Routes,
}

/// A plan is baked again for each device, and for each call that needs a problem of its own.
struct Variant {
    device: Device,
    placement: Placement,
    direction: Direction,
    baked: Baked,
}

impl Plan {
    /// # Safety
    /// `context` is null or live.
    pub unsafe fn new(context: cl_context, draft: Draft) -> Result<Self> {
        if context.is_null() {
            return Err(Error::opencl(CLFFT_INVALID_CONTEXT, "the context is NULL"));
        }
        // SAFETY: the caller's promise.
        let context = unsafe { Context::retain(context) }?;
        Ok(Self {
            context,
            draft,
            pre_data: None,
            post_data: None,
            operands: Operands::default(),
            planning: None,
            is_baked: false,
            compiled: None,
        })
    }

    /// # Safety
    /// `context` is null or live.
    pub unsafe fn copy_to(&self, context: cl_context) -> Result<Self> {
        let mut draft = self.draft.clone();
        (draft.input.callback, draft.output.callback) = (None, None);
        let operands =
            if context == self.context() { self.operands.clone() } else { Operands::default() };
        // SAFETY: the caller's promise.
        Ok(Self { operands, planning: self.planning, ..unsafe { Self::new(context, draft) }? })
    }

    pub fn draft(&self) -> &Draft {
        &self.draft
    }

    pub fn context(&self) -> cl_context {
        self.context.raw()
    }

    /// Applies all of `change` and unbakes the plan, or fails and changes nothing.
    pub fn edit(&mut self, change: impl FnOnce(&mut Draft) -> Result<()>) -> Result<()> {
        let mut draft = self.draft.clone();
        change(&mut draft)?;
        draft.check_features()?;
        if !matches!(draft.operation, Operation::Convolution { .. }) {
            self.operands.replace(Operand::Spectrum, None);
        }
        self.operands.set_offset(Operand::Spectrum, draft.spectrum.offset);
        self.draft = draft;
        self.is_baked = false;
        Ok(())
    }

    pub fn set_planning(&mut self, planning: Planning) {
        if self.planning.replace(planning) != Some(planning) {
            self.compiled = None;
        }
        self.is_baked = false;
    }

    /// For a setter whose real purpose may be to swap a buffer: no change leaves the plan baked.
    fn amend(&mut self, change: impl FnOnce(&mut Draft)) -> Result<()> {
        let mut draft = self.draft.clone();
        change(&mut draft);
        if draft == self.draft {
            return Ok(());
        }
        self.edit(|own| {
            *own = draft;
            Ok(())
        })
    }

    /// # Safety
    /// `raw`, the user buffer, is null or live.
    pub unsafe fn set_callback(
        &mut self,
        kind: CallbackKind,
        callback: Callback,
        raw: cl_mem,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        let data = (!raw.is_null()).then(|| unsafe { retain_in(self.context(), raw, "user data") });
        let data = data.transpose()?;
        self.amend(|draft| match kind {
            CallbackKind::Pre => draft.input.callback = Some(callback),
            CallbackKind::Post => draft.output.callback = Some(callback),
        })?;
        let old = match kind {
            CallbackKind::Pre => std::mem::replace(&mut self.pre_data, data),
            CallbackKind::Post => std::mem::replace(&mut self.post_data, data),
        };
        // A call that swaps no buffer can only mean that the source is to be read again.
        if old.as_ref().map_or(std::ptr::null_mut(), Buffer::raw) == raw
            && self.has_outside_inputs()
        {
            self.is_baked = false;
        }
        Ok(())
    }

    /// With no `spectrum`, each call brings one in host memory.
    ///
    /// # Safety
    /// `spectrum` is null or live.
    pub unsafe fn set_convolution(
        &mut self,
        convolution: Operation,
        format: Format,
        spectrum: Option<cl_mem>,
    ) -> Result<()> {
        let (context, offset) = (self.context(), self.draft.spectrum.offset);
        // SAFETY: the caller's promise.
        let offered = |raw| unsafe { Offered::new(context, Operand::Spectrum, raw, offset) };
        let spectrum = spectrum.map(offered).transpose()?;
        self.amend(|draft| {
            draft.operation = convolution;
            (draft.input.format, draft.output.format) = (format, format);
        })?;
        self.operands.replace(Operand::Spectrum, spectrum);
        Ok(())
    }

    /// A null buffer removes the weights.
    ///
    /// # Safety
    /// `raw` is null or live.
    pub unsafe fn set_weights(
        &mut self,
        side: WhichSide,
        axis: AxisName,
        raw: cl_mem,
        offset: u64,
    ) -> Result<()> {
        let operand = side.weights(axis);
        // SAFETY: the caller's promise.
        let offered = || unsafe { Offered::new(self.context(), operand, raw, offset) };
        let weights = (!raw.is_null()).then(offered).transpose()?;
        self.amend(|draft| {
            let weighted = &mut draft.side_mut(side).weighted;
            _ = if weights.is_some() { weighted.insert(axis) } else { weighted.remove(&axis) };
        })?;
        self.operands.replace(operand, weights);
        Ok(())
    }

    /// Weights with no buffer, which each call brings in host memory.
    pub fn set_host_weights(&mut self, side: WhichSide, axis: AxisName) -> Result<()> {
        self.amend(|draft| _ = draft.side_mut(side).weighted.insert(axis))?;
        self.operands.replace(side.weights(axis), None);
        Ok(())
    }

    /// # Safety
    /// `queue` is null or live.
    #[inline(always)]
    pub unsafe fn own_queue(&self, queue: cl_command_queue) -> Result<QueueInfo> {
        // SAFETY: the caller's promise.
        let queue = unsafe { arguments::queue(queue) }?;
        if queue.context != self.context() {
            return Err(Error::opencl(
                CLFFT_INVALID_CONTEXT,
                "the queue is not of the plan's context",
            ));
        }
        Ok(queue)
    }

    /// # Safety
    /// Unless the plan is baked, `queues` is null or points to a queue that is null or live.
    pub unsafe fn bake(&mut self, count: cl_uint, queues: *const cl_command_queue) -> Result<()> {
        if self.is_baked {
            return Ok(());
        }
        let devices;
        let device = if count == 0 && queues.is_null() {
            devices = self.context.devices()?;
            let none = || Error::opencl(CLFFT_INVALID_CONTEXT, "the context has no device");
            devices.first().ok_or_else(none)?.raw()
        } else {
            // SAFETY: the caller's promise.
            unsafe { self.own_queue(queues.as_ref().copied().unwrap_or_default()) }?.device
        };
        // SAFETY: the device of a live queue or context is live.
        unsafe {
            let placement = self.check(device)?.problem.placement;
            self.variant(device, placement, Direction::Forward)?;
            self.variant(device, placement, Direction::Backward)?;
        }
        self.is_baked = true;
        Ok(())
    }

    /// Checks the settings, unless the plan is baked, and forgets what no longer fits them.
    ///
    /// # Safety
    /// `device` is live.
    pub unsafe fn check(&mut self, device: cl_device_id) -> Result<&Transform> {
        if !self.is_baked {
            let transform = match self.draft.check(runtime::avoid_scratch()) {
                // clFFT reports a lack of double precision first.
                Err(error)
                    if error.kind == ErrorKind::TransposedNotImplemented
                        && self.draft.precision == Precision::Double
                        // SAFETY: the caller's promise.
                        && !unsafe { Device::retain(device) }?.envelope()?.fp64 =>
                {
                    Err(Error::new(ErrorKind::NoDouble, "the device has no double precision"))
                }
                outcome => outcome,
            }?;
            let is_same = self.compiled.as_ref().is_some_and(|old| old.transform == transform);
            if !is_same || self.has_outside_inputs() {
                self.compiled =
                    Some(Compiled { transform, variants: Vec::new(), routes: Routes::default() });
            }
        }
        Ok(self.transform())
    }

    /// Whether the same settings may compile to something else, as with a callback's `#include`.
    fn has_outside_inputs(&self) -> bool {
        let mut callbacks = self.draft.input.callback.iter().chain(&self.draft.output.callback);
        callbacks.any(|callback| runtime::has_outside_inputs(&callback.source))
    }

    /// Follows a `check`.
    pub fn transform(&self) -> &Transform {
        &self.compiled.as_ref().expect("the plan has been checked").transform
    }

    /// Follows a `check`.
    pub fn for_host(&mut self) -> (&Context, &Transform, &mut Routes) {
        let compiled = self.compiled.as_mut().expect("the plan has been checked");
        (&self.context, &compiled.transform, &mut compiled.routes)
    }

    /// Follows a `check`, and bakes on demand. The operands come with it, for its enqueue.
    ///
    /// # Safety
    /// `device` is a live device of the plan's context.
    #[inline(always)]
    pub unsafe fn variant(
        &mut self,
        device: cl_device_id,
        placement: Placement,
        direction: Direction,
    ) -> Result<(&Baked, &[OperandBuffer])> {
        let Compiled { transform, variants, .. } =
            self.compiled.as_mut().expect("the plan has been checked");
        let direction =
            if transform.depends_on_direction() { direction } else { Direction::Forward };
        let serves = |v: &Variant| {
            (v.device.raw(), v.placement, v.direction) == (device, placement, direction)
        };
        if let Some(index) = variants.iter().position(serves) {
            return Ok((&variants[index].baked, self.operands.buffers()));
        }
        // SAFETY: the caller's promise.
        let device = unsafe { Device::retain(device) }?;
        check_fits_memory(transform, &device)?;
        let planning = self.planning.map_or_else(Planning::from_environment, Ok)?;
        let problem = transform.variant(placement, direction);
        let baked = measuring::bake(&self.context, &device, &problem, planning)?;
        let variant = Variant { device, placement, direction, baked };
        if log::enabled() {
            log::note(format_args!("baked {}", variant.describe(transform)));
        }
        variants.push(variant);
        Ok((&variants[variants.len() - 1].baked, self.operands.buffers()))
    }

    /// Follows a `variant`.
    pub fn mark_baked(&mut self) {
        self.is_baked = true;
    }

    fn baked(&self) -> Result<&Compiled> {
        let unbaked = || Error::opencl(CLFFT_INVALID_OPERATION, "the plan is not baked");
        self.compiled.as_ref().filter(|_| self.is_baked).ok_or_else(unbaked)
    }

    /// What an ordinary call needs, or else what the odd ones so far did.
    pub fn scratch_bytes(&self) -> Result<u64> {
        let Compiled { transform, variants, .. } = self.baked()?;
        let need =
            |v: &Variant| (v.placement == transform.problem.placement, v.baked.scratch_bytes());
        Ok(variants.iter().map(need).max().unwrap_or_default().1)
    }

    pub fn description(&self) -> Result<String> {
        let Compiled { transform, variants, .. } = self.baked()?;
        Ok(variants.iter().map(|variant| variant.describe(transform) + "\n").collect())
    }

    pub fn least_local_bytes(&self) -> Result<u64> {
        let least =
            |least: u64, device: &Device| Ok(least.min(device.ask(|d| d.local_mem_size())?));
        self.context.devices()?.iter().try_fold(u64::MAX, least)
    }
}

impl Variant {
    fn describe(&self, transform: &Transform) -> String {
        let problem = transform.variant(self.placement, self.direction);
        let device = self.device.facts().map_or("the device".into(), |facts| facts.name);
        let schedule = self.baked.schedule().to_string();
        format!("{}, on {device}:\n{}", problem.summary(), schedule.trim_end())
    }
}

/// Spares the planner, and the host's memory, a transform that could never run.
fn check_fits_memory(transform: &Transform, device: &Device) -> Result<()> {
    let memory = device.ask(|device| device.global_mem_size())?;
    let least = transform.points() * transform.problem.precision.scalar_bytes();
    if least > memory {
        return Err(Error::not_implemented(format!(
            "one transform needs at least {least} bytes, and the device has {memory}"
        )));
    }
    Ok(())
}

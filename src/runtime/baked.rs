//! A problem made ready to run on one device.

use std::sync::{Arc, Mutex};

use opencl3::memory::CL_MEM_WRITE_ONLY;

use super::assembly::{Assembly, Setback, Spills};
use super::borrowed::BufferRef;
use super::designs::{self, Design};
use super::extras;
use super::fallback::{Attempt, callback_local_bytes};
use super::launcher::Launcher;
use super::request::{Events, Request};
use super::target::Target;
use crate::codegen::Program;
use crate::envelope::Envelope;
use crate::error::{Error, ErrorKind, Result, lock};
use crate::log;
use crate::opencl::{Context, Device};
use crate::problem::{CallbackScope, Placement, Precision, Problem};
use crate::schedule::Schedule;

/// Any number of threads may enqueue it at once.
pub struct Baked {
    context: Context,
    device: Device,
    problem: Problem,
    design: Arc<Design>,
    launcher: Mutex<Launcher>,
    /// Baked at the first enqueue whose output cannot be read, if the program would read it.
    for_write_only: Mutex<Option<Arc<Baked>>>,
}

impl Baked {
    /// Plans and builds, and plans again for as long as the result does not build or fit.
    /// `problem.callback_scope` is only the first to be tried.
    pub fn new(context: &Context, device: &Device, problem: &Problem) -> Result<Self> {
        let target = Target::new(context, device)?;
        let probed = target.facts.envelope()?;
        let mut attempt = Attempt::new(admit(problem, &probed)?, probed.clone());
        attempt.envelope.extras = extras::known(&target, probed.extras).unwrap_or(probed.extras);
        let mut last_failure: Option<Error> = None;
        loop {
            let design = match designs::get(&attempt.problem, &attempt.envelope) {
                Ok(design) => design,
                // What narrowed the envelope says more than that nothing fits in it.
                Err(error) => return Err(last_failure.unwrap_or(error)),
            };
            let relied_on = design.schedule.extras;
            // One try with more registers is enough.
            let is_second_try = attempt.envelope.spare_registers > 0;
            let spills = if is_second_try { Spills::Tolerated } else { Spills::Refused };
            let built = Self::assemble(&target, &probed, &attempt.problem, design, spills);
            let setback = match built {
                Ok(baked) => return Ok(baked),
                Err(setback) => setback,
            };
            let failure = attempt.error(setback.clone());
            attempt.retreat(setback, relied_on)?;
            let (scope, envelope) = (attempt.problem.callback_scope, &attempt.envelope);
            log::note(format_args!("{failure}\nplanning again: {scope:?} callbacks, {envelope:?}"));
            last_failure = Some(failure);
        }
    }

    /// Builds exactly this schedule, or fails.
    pub fn from_schedule(
        context: &Context,
        device: &Device,
        problem: &Problem,
        schedule: Schedule,
    ) -> Result<Self> {
        let target = Target::new(context, device)?;
        let probed = target.facts.envelope()?;
        Self::assemble(
            &target,
            &probed,
            problem,
            Design::new(schedule, problem).into(),
            Spills::Tolerated,
        )
        .map_err(|setback| Attempt::new(problem.clone(), probed).error(setback))
    }

    fn assemble(
        target: &Target,
        envelope: &Envelope,
        problem: &Problem,
        design: Arc<Design>,
        spills: Spills,
    ) -> std::result::Result<Self, Setback> {
        let Design { schedule, program } = &*design;
        if program.kernels.is_empty() || program.slice == 0 {
            return Err(Error::new(ErrorKind::Bug, "the generated program does nothing").into());
        }
        let transforms = program.slices(problem).next().map_or(1, |slice| slice.count);
        let (precision, relies_on) = (problem.precision, schedule.extras);
        let kernels = Assembly {
            target,
            envelope,
            precision,
            transforms,
            program,
            relies_on,
            spills,
            run_once,
        }
        .load()?;
        Ok(Self {
            context: target.context.clone(),
            device: target.device.clone(),
            problem: problem.clone(),
            launcher: Mutex::new(Launcher::new(target, program, kernels)),
            design,
            for_write_only: Mutex::new(None),
        })
    }

    /// With the scope that its callbacks turned out to need.
    pub(super) fn problem(&self) -> &Problem {
        &self.problem
    }

    pub fn schedule(&self) -> &Schedule {
        &self.design.schedule
    }

    pub fn program(&self) -> &Program {
        &self.design.program
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.program().scratch_bytes
    }

    /// Neither waits nor flushes.
    ///
    /// # Safety
    /// The request's objects are live, its queue is of this context and device, and its buffers
    /// hold every element that the problem addresses.
    pub unsafe fn enqueue(&self, request: &Request) -> Result<Events> {
        // SAFETY: by this function's contract. The second plan addresses the same elements.
        unsafe {
            if self.would_read_write_only(request)? {
                return self.for_write_only()?.enqueue(request);
            }
            lock(&self.launcher).enqueue(&self.problem, self.program(), request)
        }
    }

    unsafe fn would_read_write_only(&self, request: &Request) -> Result<bool> {
        if self.program().reads_output && self.problem.placement == Placement::Apart {
            for &output in request.output.iter().filter(|output| !output.is_null()) {
                // SAFETY: by the contract of `enqueue`.
                if unsafe { BufferRef::new(output) }.flags()? & CL_MEM_WRITE_ONLY != 0 {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn for_write_only(&self) -> Result<Arc<Self>> {
        let mut slot = lock(&self.for_write_only);
        if let Some(baked) = &*slot {
            return Ok(baked.clone());
        }
        // Sides that may overlap leave no room for working in the output.
        let problem = Problem { placement: Placement::Overlapping, ..self.problem.clone() };
        let baked = Self::new(&self.context, &self.device, &problem)?;
        log::note(format_args!(
            "the output is write-only, so this runs instead:\n{}",
            baked.schedule()
        ));
        Ok(slot.insert(baked.into()).clone())
    }
}

/// # Safety
/// As for `Baked::enqueue`.
pub(super) unsafe fn run_once(
    target: &Target,
    problem: &Problem,
    request: &Request,
) -> Result<Events> {
    // SAFETY: by this function's contract.
    unsafe { Baked::new(&target.context, &target.device, problem)?.enqueue(request) }
}

/// The problem to try first, unless the device rules it out.
fn admit(problem: &Problem, envelope: &Envelope) -> Result<Problem> {
    if problem.precision == Precision::Double && !envelope.fp64 {
        return Err(Error::new(ErrorKind::NoDouble, "the device has no double precision"));
    }
    let most = envelope.local_bytes;
    if let Some(bytes) = callback_local_bytes(problem).find(|&bytes| bytes > most) {
        let message =
            format!("a callback asks for {bytes} bytes of local memory, of {most} in all");
        return Err(Error::bad_value(message));
    }
    let mut problem = problem.clone();
    if callback_local_bytes(&problem).sum::<u64>() > most {
        // They cannot both be in one kernel.
        problem.callback_scope = CallbackScope::Separate;
    }
    Ok(problem)
}

//! What to plan next when a schedule turns out not to work.

use opencl3::error_codes::{
    CL_BUILD_PROGRAM_FAILURE, CL_INVALID_ARG_VALUE, CL_INVALID_WORK_GROUP_SIZE, CL_OUT_OF_RESOURCES,
};

use super::assembly::Setback;
use crate::envelope::{Envelope, Extras};
use crate::error::{Error, ErrorKind};
use crate::problem::{CallbackScope, Problem};

const MOST_ATTEMPTS: u32 = 16;
/// Some compilers refuse a kernel that is too large. One that still fails at a quarter of the
/// limits has some other fault.
const MOST_BLIND_ATTEMPTS: u32 = 2;
/// The least that an item gets on top of its estimate, once a kernel has spilled.
const SPARE_REGISTERS: u64 = 24;

/// A problem and an envelope, changed after each setback.
pub(super) struct Attempt {
    pub problem: Problem,
    pub envelope: Envelope,
    count: u32,
    blind_count: u32,
    other_scope_tried: bool,
    /// Why builds failed, without repeats.
    logs: Vec<String>,
}

impl Attempt {
    pub fn new(problem: Problem, envelope: Envelope) -> Self {
        Self { problem, envelope, count: 0, blind_count: 0, other_scope_tried: false, logs: vec![] }
    }

    /// Prepares the next attempt, or gives the error to report if none could do better.
    pub fn retreat(&mut self, setback: Setback, relied_on: Extras) -> Result<(), Error> {
        self.count += 1;
        let before = (self.problem.callback_scope, self.envelope.clone());
        let envelope = &mut self.envelope;
        match &setback {
            Setback::Extras(working) => envelope.extras = envelope.extras.common(*working),
            Setback::Spill(bytes) => {
                // Spilled words are not all wanted at once: a quarter of them, we guess.
                let most = envelope.unit.registers.most_each / 2;
                envelope.spare_registers = (bytes / 16).min(most).max(SPARE_REGISTERS);
            }
            Setback::Group { most, .. } => envelope.narrow_groups(*most),
            Setback::Unfit(_) => self.after_failed_build(false, relied_on),
            Setback::Local { wanted, most } => {
                let lower =
                    |bytes: u64| bytes.min(*wanted).saturating_sub((wanted - most).max(bytes / 8));
                match relied_on.large_local_bytes.and(envelope.extras.large_local_bytes) {
                    Some(large) => {
                        let large =
                            Some(lower(large)).filter(|&bytes| bytes > envelope.local_bytes);
                        envelope.extras.large_local_bytes = large;
                    }
                    None => envelope.local_bytes = lower(envelope.local_bytes),
                }
            }
            Setback::Build { error, has_callback }
                if error.kind == ErrorKind::OpenCl(CL_BUILD_PROGRAM_FAILURE) =>
            {
                if self.logs.len() < 2 && !self.logs.contains(&error.message) {
                    self.logs.push(error.message.clone());
                }
                self.after_failed_build(*has_callback, relied_on);
            }
            Setback::Build { .. } | Setback::Other(_) => return Err(self.error(setback)),
        }
        let changed = before != (self.problem.callback_scope, self.envelope.clone());
        if changed && self.count < MOST_ATTEMPTS { Ok(()) } else { Err(self.error(setback)) }
    }

    fn after_failed_build(&mut self, has_callback: bool, relied_on: Extras) {
        let (problem, envelope) = (&mut self.problem, &mut self.envelope);
        let has_both = problem.input.callback.is_some() && problem.output.callback.is_some();
        if has_callback && has_both {
            // The second change brings back the first scope, for whatever is tried after it.
            self.other_scope_tried ^= true;
            let other = match problem.callback_scope {
                CallbackScope::Shared => CallbackScope::Separate,
                CallbackScope::Separate => CallbackScope::Shared,
            };
            if !self.other_scope_tried && relied_on == Extras::default() {
                return;
            }
            problem.callback_scope = other;
            if self.other_scope_tried {
                return;
            }
        }
        if relied_on.fused_passes && !has_callback {
            envelope.extras.fused_passes = false;
        } else if relied_on != Extras::default() {
            envelope.extras = Extras::default();
        } else if !has_callback && self.blind_count < MOST_BLIND_ATTEMPTS {
            self.blind_count += 1;
            envelope.local_bytes /= 2;
            envelope.private_bytes /= 2;
            envelope.narrow_groups(envelope.max_group / 2);
        }
    }

    /// The error to report if `setback` is final.
    pub fn error(&self, setback: Setback) -> Error {
        match setback {
            Setback::Build { error, .. } if self.logs.is_empty() => error,
            Setback::Build { error, .. }
                if error.kind == ErrorKind::OpenCl(CL_BUILD_PROGRAM_FAILURE) =>
            {
                Error::new(error.kind, self.logs.join("\nA second arrangement failed too. "))
            }
            Setback::Build { error, .. } | Setback::Unfit(error) | Setback::Other(error) => error,
            Setback::Extras(working) => Error::not_implemented(format!(
                "the schedule relies on more than this device's {working:?}"
            )),
            Setback::Spill(bytes) => {
                Error::opencl(CL_OUT_OF_RESOURCES, format!("a kernel spills {bytes} bytes"))
            }
            Setback::Group { wanted, most } => Error::opencl(
                CL_INVALID_WORK_GROUP_SIZE,
                format!("a kernel needs groups of {wanted} items, but can have only {most}"),
            ),
            Setback::Local { wanted, most } => Error::opencl(
                if callback_local_bytes(&self.problem).sum::<u64>() > 0 {
                    CL_INVALID_ARG_VALUE
                } else {
                    CL_OUT_OF_RESOURCES
                },
                format!("a kernel needs {wanted} bytes of local memory, but there are only {most}"),
            ),
        }
    }
}

pub(super) fn callback_local_bytes(problem: &Problem) -> impl Iterator<Item = u64> {
    [&problem.input, &problem.output]
        .into_iter()
        .flat_map(|side| &side.callback)
        .map(|c| c.local_bytes)
}

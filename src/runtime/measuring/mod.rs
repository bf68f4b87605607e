//! Measured planning: a bake that times some recipes on the device, and takes the fastest.
//!
//! A `contest` is held for a `stand_in` of the problem, in an `arena` of buffers of its own, among
//! recipes that come from several `outlook`s on the device. The `store` keeps its verdict.

mod arena;
mod contest;
mod outlook;
mod stand_in;
mod store;
mod synthetic;
mod timing;

use std::sync::Mutex;
use std::time::Duration;

pub use contest::{Contest, DEFAULT_PASSES, Effort, Outcome};
pub(super) use store::release_idle;
pub use timing::{HostClock, Stopwatch};

use super::baked::Baked;
use super::settings::Planning;
use crate::error::{Error, Result, contain, lock};
use crate::log;
use crate::opencl::{Context, Device};
use crate::problem::Problem;
use outlook::Subject;

/// Bakes as `planning` says. Whatever goes wrong in measuring, the model's choice is left.
pub fn bake(
    context: &Context,
    device: &Device,
    problem: &Problem,
    planning: Planning,
) -> Result<Baked> {
    let Planning::Measure { limit } = planning else { return Baked::new(context, device, problem) };
    // Building the callbacks shows their faults at once, and whether they can share a kernel.
    let has_callback = problem.input.callback.is_some() || problem.output.callback.is_some();
    let modelled = has_callback.then(|| Baked::new(context, device, problem)).transpose()?;
    let settled = modelled.as_ref().map_or(problem, Baked::problem);
    match contain(|| winner(context, device, settled, limit)) {
        Ok(Some(baked)) => return Ok(baked),
        Ok(None) => {}
        Err(error) => log::note(format_args!("the model's plan stays, since {error}")),
    }
    modelled.map_or_else(|| Baked::new(context, device, problem), Ok)
}

/// `None` if it is the model's choice.
fn winner(
    context: &Context,
    device: &Device,
    problem: &Problem,
    limit: Duration,
) -> Result<Option<Baked>> {
    let subject = Subject::new(context, device, problem)?;
    let verdict = store::get(&subject, limit, || {
        if limit.is_zero() {
            return Err(Error::bad_value("none is stored, and there is no time to measure"));
        }
        // Two contests at once would spoil each other's timings.
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = lock(&TURN);
        let effort = Effort { passes: DEFAULT_PASSES, limit };
        Ok(Contest::new(context, device, problem, effort)?.hold(&HostClock)?.verdict)
    })?;
    let build =
        |rival| Baked::from_schedule(context, device, problem, subject.schedule(rival, problem)?);
    verdict.winner.as_ref().map(build).transpose()
}

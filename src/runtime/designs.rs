//! A problem's schedule and sources, remembered for programs that make a new plan for each call.

use std::sync::Arc;

use once_cell::sync::Lazy;

use super::cache::Cache;
use crate::codegen::{self, Program};
use crate::envelope::Envelope;
use crate::error::Result;
use crate::planner;
use crate::problem::Problem;
use crate::schedule::Schedule;

/// Designs that are kept although no plan uses them.
const IDLE_DESIGNS: u64 = 32;

static DESIGNS: Lazy<Cache<(Problem, Envelope), Design>> = Lazy::new(|| Cache::new(IDLE_DESIGNS));

pub(super) struct Design {
    pub schedule: Schedule,
    pub program: Program,
}

impl Design {
    pub fn new(schedule: Schedule, problem: &Problem) -> Self {
        Self { program: codegen::generate(&schedule, problem), schedule }
    }
}

pub(super) fn get(problem: &Problem, envelope: &Envelope) -> Result<Arc<Design>> {
    let make = || Ok(Design::new(planner::plan(problem, envelope)?, problem));
    DESIGNS.get(&(problem.clone(), envelope.clone()), 1, make)
}

pub(super) fn release_idle() {
    DESIGNS.release_idle();
}

/// The program that a bake would try first, with nothing compiled.
pub fn foresee(problem: &Problem, envelope: &Envelope) -> Result<Program> {
    Ok(get(problem, envelope)?.program.clone())
}

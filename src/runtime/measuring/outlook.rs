//! What a contest is about: a problem, a device, and some sets of beliefs about that device.
//!
//! Most of what the planner believes of a GPU was never measured, and a wrong belief keeps whole
//! kinds of recipe out of its sight. So rivals are also planned under other beliefs, within the
//! same hard limits. Each such envelope is an *outlook*.

use super::stand_in;
use crate::envelope::{Envelope, Facts, Mapping, parts};
use crate::error::{Error, Result};
use crate::opencl::{Context, Device};
use crate::planner::{self, Recipe};
use crate::problem::Problem;
use crate::runtime::extras::probed_envelope;
use crate::runtime::target::Target;
use crate::schedule::Schedule;

/// A recipe, and the outlook that it is expanded in.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Rival {
    pub outlook: usize,
    pub recipe: Recipe,
}

pub(super) struct Subject {
    pub target: Target,
    /// With stand-ins for any callbacks.
    pub problem: Problem,
    /// The first is the device's own envelope.
    pub outlooks: Vec<Envelope>,
}

fn outlooks(own: &Envelope, facts: &Facts) -> Vec<Envelope> {
    let like = |part: &Envelope| Envelope {
        compute_units: facts.compute_units.max(1),
        unit: part.unit,
        line: part.line,
        cache_bytes: part.cache_bytes,
        rates: part.rates,
        ..own.clone()
    };
    let others = match own.mapping {
        // The largest GPU that we know, which is also the one whose rates are fitted, and a small one.
        Mapping::Gpu => vec![like(&parts::SM_90), like(&parts::CAUTIOUS)],
        // Many CPUs run their widest vectors in two halves, or at a lower clock.
        Mapping::Cpu => {
            vec![Envelope { vector_bytes: (own.vector_bytes / 2).max(16), ..own.clone() }]
        }
    };
    [own.clone()].into_iter().chain(others.into_iter().filter(|other| other != own)).collect()
}

impl Subject {
    pub fn new(context: &Context, device: &Device, problem: &Problem) -> Result<Self> {
        let target = Target::new(context, device)?;
        let outlooks = outlooks(&probed_envelope(context, device)?, &target.facts);
        Ok(Self { target, problem: stand_in::of(problem), outlooks })
    }

    /// `problem` is the stand-in, or one that it stands for.
    pub fn schedule(&self, rival: &Rival, problem: &Problem) -> Result<Schedule> {
        let unknown = || Error::bad_value(format!("there is no outlook {}", rival.outlook));
        let envelope = self.outlooks.get(rival.outlook).ok_or_else(unknown)?;
        Ok(planner::expand(problem, envelope, &rival.recipe)?.schedule)
    }
}

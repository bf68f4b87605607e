//! A pure function from a problem and an envelope to a schedule.
//!
//! `search` looks for the best [`Recipe`], and [`expand`] makes the schedule of it. Both go the
//! same way: a `decomposition` says which factors each pass takes, `algorithm` spells out the
//! mathematics, `memory` places the data, and `gpu` or `cpu` gives each pass its tile and stages.

mod algorithm;
mod axis;
mod choice;
mod cpu;
mod data_axes;
mod decomposition;
mod expand;
mod factoring;
mod gpu;
mod logical;
mod memory;
mod recipe;
mod rivals;
mod search;
mod staging;
mod task;

pub use choice::Cost;
pub use expand::{Expansion, expand};
pub use gpu::{Prediction, Profile, preferences};
pub use recipe::Recipe;
pub use rivals::{skeletons, variations};
pub use search::{Proposal, proposals};
pub use staging::next_fast_length;

use crate::envelope::Envelope;
use crate::error::Result;
use crate::problem::Problem;
use crate::schedule::Schedule;

/// The recipe that the models expect most of.
pub fn recipe(problem: &Problem, envelope: &Envelope) -> Result<Recipe> {
    Ok(proposals(problem, envelope, 1)?.swap_remove(0).recipe)
}

pub fn plan(problem: &Problem, envelope: &Envelope) -> Result<Schedule> {
    Ok(expand(problem, envelope, &recipe(problem, envelope)?)?.schedule)
}

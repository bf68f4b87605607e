//! A pure function from a problem and an envelope to a schedule.
//!
//! Axes become [`line`]s; a [`route`] says which factors each pass takes; [`sweep`] spells out the
//! mathematics; [`buffers`] places the data; [`gpu`] or [`cpu`] shapes each pass, and the cost
//! models pick among all that.

pub mod access;
pub mod alignment;
mod buffers;
mod cpu;
mod cpu_model;
mod describe;
mod digits;
pub mod fusion;
mod gpu;
mod gpu_model;
mod gpu_profile;
mod gpu_time;
mod line;
mod merge;
pub mod numbers;
pub mod pass;
mod radices;
pub mod rounds;
mod route;
mod schedule;
mod search;
pub mod stages;
mod straighten;
mod sweep;
pub mod tickets;
mod tiles;

pub use cpu_model::CACHE_LINE_BYTES;
pub use describe::TRAITS;
pub use radices::{LARGEST_PRIME_RADIX, next_fast_length};
pub use schedule::{Launch, Schedule};
pub use search::candidates;

use crate::envelope::Envelope;
use crate::error::Result;
use crate::problem::Problem;

pub fn plan(problem: &Problem, envelope: &Envelope) -> Result<Schedule> {
    Ok(candidates(problem, envelope, 1)?.swap_remove(0))
}

//! A pure function from a problem and an envelope to a schedule.

use crate::envelope::{Envelope, Extras};
use crate::error::{Error, ErrorKind, Result};
use crate::problem::Problem;

#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    /// The vendor extras that its kernels rely on.
    pub extras: Extras,
    pub scratch_bytes: u64,
}

impl Schedule {
    /// Names for the techniques that it uses, each one of `TRAITS`.
    pub fn traits(&self) -> Vec<&'static str> {
        Vec::new()
    }
}

/// Every name that `Schedule::traits` can give without vendor extras.
pub const TRAITS: &[&str] = &[];

impl std::fmt::Display for Schedule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self:?}")
    }
}

pub fn plan(_problem: &Problem, _envelope: &Envelope) -> Result<Schedule> {
    Err(Error::new(ErrorKind::NotImplemented, "no schedule fits this device"))
}

pub mod numbers;

/// The least length from `n` up that this device transforms at close to its best speed.
pub fn next_fast_length(n: u64, _envelope: &Envelope) -> u64 {
    numbers::smooth_numbers(n, &[2, 3, 5, 7])[0]
}

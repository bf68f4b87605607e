//! How plans are compared.
//!
//! A timing is of one plan's transforms back to back, after one more that leaves the caches as they
//! will then be. Plans take turns in rounds, so that a change of clock or load falls on all alike.

use std::time::Instant;

use super::arena::{Arena, MOST_STEPS};
use crate::error::Result;
use crate::runtime::baked::Baked;
use crate::schedule::Schedule;

/// Tests put in a clock of their own.
pub trait Stopwatch {
    /// The seconds that `run` takes, which runs `schedule` so many times.
    fn seconds(&self, schedule: &Schedule, steps: u64, run: &dyn Fn() -> Result<()>)
    -> Result<f64>;
}

pub struct HostClock;

impl Stopwatch for HostClock {
    fn seconds(&self, _: &Schedule, _: u64, run: &dyn Fn() -> Result<()>) -> Result<f64> {
        let start = Instant::now();
        run().map(|()| start.elapsed().as_secs_f64())
    }
}

/// Timings that are all of as many transforms, and so have the same overhead.
pub(super) struct Timer<'a, 'b> {
    arena: &'a mut Arena<'b>,
    stopwatch: &'a dyn Stopwatch,
    steps: u64,
}

impl<'a, 'b> Timer<'a, 'b> {
    /// For timings that last about so many `seconds` with `model`.
    ///
    /// # Safety
    /// `model`, and every plan that the timer is given, is as `Arena::run` wants it.
    pub unsafe fn new(
        arena: &'a mut Arena<'b>,
        stopwatch: &'a dyn Stopwatch,
        model: &Baked,
        seconds: f64,
    ) -> Result<Self> {
        let mut timer = Self { arena, stopwatch, steps: 1 };
        // The first estimate is mostly overhead if the transform is short.
        for _ in 0..2 {
            timer.steps = ((seconds / timer.time(model)?).ceil() as u64).clamp(1, MOST_STEPS - 1);
        }
        Ok(timer)
    }

    /// Seconds for one transform.
    pub fn time(&mut self, baked: &Baked) -> Result<f64> {
        self.arena.provide_for(1 + self.steps)?;
        // SAFETY: by the contract of `new`.
        let run = |steps| unsafe { self.arena.run(baked, steps) };
        run(1)?;
        let seconds = self.stopwatch.seconds(baked.schedule(), self.steps, &|| run(self.steps))?;
        Ok(seconds / self.steps as f64)
    }
}

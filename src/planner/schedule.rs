//! What the planner decides: passes, gathered into launches.

use super::fusion::Fusion;
use super::gpu_profile::Profile;
use super::pass::Pass;
use crate::envelope::Extras;

/// One kernel.
#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    /// More than one only with `fusion`.
    pub passes: Vec<Pass>,
    pub fusion: Option<Fusion>,
    pub group_size: u64,
    /// The cap on an item's registers, where the compiler takes one.
    pub registers: Option<u64>,
    /// What the exchanges may take, padding included.
    pub exchange_bytes: u64,
    /// It has no table of roots, since each buffer adds to the time that a host takes to launch.
    pub computes_roots: bool,
    /// Predicted clock cycles, for the batch that stands for its class.
    pub cycles: f64,
    /// On a GPU, what the prediction rests on: a profile for each pass, and the groups that a
    /// compute unit runs at once.
    pub profiles: Vec<Profile>,
    pub resident: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    pub launches: Vec<Launch>,
    /// Most transforms of the batch that go through the launches together.
    pub slice: u64,
    /// Which of `Problem::batch_axes` is that batch. Those before it go one entry at a time.
    pub sliced_axis: usize,
    pub scratch_bytes: u64,
    /// The vendor extras that its kernels rely on.
    pub extras: Extras,
}

impl Schedule {
    pub fn passes(&self) -> impl Iterator<Item = &Pass> {
        self.launches.iter().flat_map(|launch| &launch.passes)
    }

    pub fn cycles(&self) -> f64 {
        self.launches.iter().map(|launch| launch.cycles).sum()
    }
}

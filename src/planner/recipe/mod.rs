//! A recipe: the few choices from which `expand` makes a whole schedule. It prints as one line,
//! which `text` describes, and parses back.

mod text;

use std::ops::Range;
use std::sync::Arc;

use super::factoring::{Factoring, Sorting};
use crate::schedule::{Ends, Parts};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Recipe {
    /// One for each axis, in the order in which they are transformed forward.
    pub factorings: Vec<Factoring>,
    pub arrangement: Arrangement,
    /// As `Schedule::sliced_axis`.
    pub sliced_axis: usize,
    pub kernels: Vec<KernelRecipe>,
}

impl Recipe {
    /// The passes that one of its kernels makes.
    pub fn passes_of(&self, kernel: usize) -> Range<usize> {
        let first = self.kernels[..kernel].iter().map(KernelRecipe::pass_count).sum();
        first..first + self.kernels[kernel].pass_count()
    }
}

/// How the data rests between passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Arrangement {
    pub sorting: Sorting,
    pub pitch: Pitch,
}

/// Of the rows of scratch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pitch {
    Packed,
    /// Each starts on a cache line.
    Padded,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum KernelRecipe {
    /// Several passes are fused.
    Gpu {
        occupancy: Occupancy,
        passes: Vec<GpuPassRecipe>,
    },
    Cpu {
        lanes: u64,
        pass: PassRecipe,
    },
}

impl KernelRecipe {
    pub fn pass_count(&self) -> usize {
        match self {
            Self::Gpu { passes, .. } => passes.len(),
            Self::Cpu { .. } => 1,
        }
    }
}

/// How a launch fills a GPU's compute unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Occupancy {
    pub group_size: u64,
    /// Groups at once.
    pub resident: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PassRecipe {
    /// The ends that are reordered in an exchange.
    pub reordered: Ends<bool>,
    pub tile_points: u64,
    pub staging: Arc<Staging>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GpuPassRecipe {
    pub pass: PassRecipe,
    /// The ends that have a stage which only copies.
    pub copies: Ends<bool>,
    pub items: u64,
    pub parts: Parts,
}

/// How a pass's DFTs are cut into stages.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Staging {
    /// For each DFT, from its time side.
    pub radices: Vec<Vec<u64>>,
    /// Steps along different dims share a stage while a butterfly has no more legs than this.
    pub most_legs: u64,
    /// The last DFT's first step comes before all others, which leaves the first DFT's dim free to
    /// run across items or lanes.
    pub last_dft_opens: bool,
}

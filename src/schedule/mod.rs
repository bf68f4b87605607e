//! What the planner decides and the generator reads: plain data, with no choosing in it.
//!
//! A [`Schedule`] is a list of [`Launch`]es, each of which is one kernel. A launch makes one
//! [`Pass`] over global memory, or several if they are fused. A pass loads a tile through an
//! [`Access`], transforms it in [`Stage`]s that are made of [`Step`]s, and stores it.

mod access;
mod alignment;
mod deal;
mod describe;
mod dim;
mod ends;
mod fusion;
mod launch;
mod pass;
mod stage;
mod step;
mod term;
mod tickets;
mod traits;

pub use access::{Access, Place};
pub use alignment::{Alignment, CyclicShift, EarlyStart, Misalignment};
pub use deal::{Block, Deal, Rows};
pub use describe::LEGEND;
pub use dim::{Coord, Coordinates, Dim, Extent, Level, Linear, Role};
pub use dim::{tile_count, tile_extents, tile_points};
pub use ends::{Ends, Way};
pub use fusion::{Blocking, Cut, Fusion, held_by_piece};
pub use launch::{Banks, CPU_CACHE_LINE_BYTES, GPU_CACHE_LINE_BYTES, Spreading};
pub use launch::{CpuLaunch, GpuLaunch, GpuPass, Launch, Parts, RootSource};
pub use pass::Pass;
pub use stage::{ExchangeSize, Loop, Stage, leg_steps};
pub use step::{
    Dft, ExchangeForm, Permutation, Properties, RadixStep, RealLine, Step, StepKind, Unpack,
};
pub use term::{Encoding, HalfForm, HalfSpectrum, Part, RealMap, Term};
pub use tickets::Tickets;
pub use traits::TRAITS;

use crate::envelope::Extras;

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
    /// For each dim, the entry of `Problem::axes` that it is part of, if any.
    pub axes: Vec<Option<usize>>,
}

impl Schedule {
    pub fn passes(&self) -> impl Iterator<Item = &Pass> {
        self.launches.iter().flat_map(Launch::passes)
    }

    pub fn gpu_launches(&self) -> impl Iterator<Item = &GpuLaunch> {
        self.launches.iter().filter_map(Launch::gpu)
    }
}

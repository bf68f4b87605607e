//! A pass: one sweep over global memory that loads a tile, transforms it in stages and stores it.

use std::sync::Arc;

use super::access::{Access, Linear, Tap, Term};
use super::alignment::Alignment;
use super::buffers::Placed;
use crate::problem::Precision;

/// One index of the data: a whole axis, one digit of a factored axis, or a repeat.
/// All passes of a schedule number their dims alike; one that a pass does not use has extent 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dim {
    /// As the pass loads it.
    pub extent: u64,
    /// How much of it one tile holds.
    pub tile: u64,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// Every tile holds all of it.
    Owned,
    /// Independent lines, which tiles share out.
    Lines,
    /// Lines whose real count is a kernel argument; `extent` stands for its class.
    Batch,
    /// Lines `0..=lines/2`. Where the dim `side` is 1, a tile holds their mirror images
    /// `lines - i` instead, also in ascending order.
    Mirrored { lines: u64, side: usize },
}

impl Dim {
    pub const UNUSED: Self = Self::lines(1);

    pub const fn lines(extent: u64) -> Self {
        Self { extent, tile: 1, role: Role::Lines }
    }

    pub const fn owned(extent: u64) -> Self {
        Self { extent, tile: extent, role: Role::Owned }
    }

    pub fn tiles(&self) -> u64 {
        self.extent.div_ceil(self.tile)
    }
}

/// The sizes of a dim's two coordinates inside a tile. Between the steps of a transform they are
/// the frequencies made so far and the time digits still to come; otherwise the second is 1.
pub type Extent = [u64; 2];

/// One Stockham step, decimating in time. Backward is its adjoint, and runs from the frequency
/// side to the time side.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Radix {
    pub dim: usize,
    pub radix: u64,
    /// The products of the radices on the time side of this one, and on its frequency side.
    pub done: u64,
    pub todo: u64,
    /// Entries that matter at either end of the dim's whole transform. The rest are zero if read
    /// and dropped if written.
    pub time_len: u64,
    pub frequency_len: u64,
    /// The frequency that other dims of the same axis have made already, and its range. This is
    /// all there is of the four-step rotation.
    pub outer: Linear,
    pub outer_len: u64,
    /// The time side is an odd number of reals, so only the lower half of the frequencies made so
    /// far is kept. A butterfly's upper legs are the conjugates of frequencies in that half.
    pub halved: bool,
    pub backward: bool,
}

/// Turns the transform of reals packed in pairs into their half spectrum, or back.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unpack {
    pub dim: usize,
    /// The packed extent of `dim`.
    pub n: u64,
    /// The `Role::Mirrored` dim of the lower frequency digits, if the line took several passes.
    pub mirrored: Option<usize>,
    pub backward: bool,
}

/// Rader's reordering of a dim of prime extent. Entry 0 waits beside the exchange.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Permutation {
    pub dim: usize,
    pub prime: u64,
    pub inverse: bool,
}

/// One end of a real line, where it lies in an exchange and not in global memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Reals {
    pub dim: usize,
    /// The extent of `dim` on the complex side.
    pub points: u64,
    pub term: Term,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Radix(Radix),
    Unpack(Unpack),
    /// Point by point; where `by` has no entry the product is zero.
    Multiply {
        by: Access,
        conjugate: bool,
    },
    /// Makes the half spectrum of an unpaired real line stand for the whole: doubles all of it but
    /// the real terms. Nothing to do forward.
    Weigh {
        frequency: Linear,
        /// The second real term, which an even line has.
        nyquist: Option<u64>,
        backward: bool,
    },
    /// The factor of two in the definitions of the cosine and sine transforms.
    Double,
    /// Permutes the stage's writes.
    Scatter(Permutation),
    /// The product with the filter's spectrum, and the part that entry 0 plays.
    RaderProduct {
        dim: usize,
        by: Access,
        conjugate: bool,
    },
    /// Permutes the stage's reads.
    Gather(Permutation),
    /// The stage writes its points as real elements.
    Spread(Reals),
    /// The stage makes its points of real elements.
    Collect(Reals),
}

impl Reals {
    /// `term` is that of a whole line in one dim.
    pub fn new(term: &Term, dims: &[Dim]) -> Self {
        let dim = term.index.0[0].0;
        Self { dim, points: dims[dim].extent.max(term.len), term: term.clone() }
    }
}

impl Step {
    pub fn adjoint(mut self) -> Self {
        match &mut self {
            Self::Radix(Radix { backward: flag, .. })
            | Self::Unpack(Unpack { backward: flag, .. })
            | Self::Weigh { backward: flag, .. }
            | Self::Multiply { conjugate: flag, .. }
            | Self::RaderProduct { conjugate: flag, .. } => *flag = !*flag,
            Self::Scatter(permutation) => return Self::Gather(permutation.clone()),
            Self::Gather(permutation) => return Self::Scatter(permutation.clone()),
            Self::Spread(reals) => return Self::Collect(reals.clone()),
            Self::Collect(reals) => return Self::Spread(reals.clone()),
            Self::Double => {}
        }
        self
    }

    /// The dim whose extent this step changes, and its extent afterwards.
    pub fn leaves(&self) -> Option<(usize, Extent)> {
        match self {
            Self::Radix(r) => Some((r.dim, r.extent(r.backward))),
            Self::Unpack(u) => {
                Some((u.dim, [u.n + u64::from(!u.backward && u.mirrored.is_none()), 1]))
            }
            Self::Scatter(p) => Some((p.dim, [p.prime - 1, 1])),
            Self::Gather(p) => Some((p.dim, [p.prime, 1])),
            Self::Spread(reals) => Some((reals.dim, [reals.term.elements, 1])),
            Self::Collect(reals) => Some((reals.dim, [reals.points, 1])),
            _ => None,
        }
    }

    /// The dim along which it takes or leaves only some of the neighbouring elements.
    pub fn skipped_dim(&self) -> Option<usize> {
        let (Self::Spread(reals) | Self::Collect(reals)) = self else { return None };
        (reals.term.tap_step() > 1 && reals.term.taps != Tap::PAIRS).then_some(reals.dim)
    }

    pub fn permutes(&self) -> bool {
        matches!(self, Self::Scatter(_) | Self::Gather(_))
    }

    pub fn radix(&self) -> Option<&Radix> {
        if let Self::Radix(radix) = self { Some(radix) } else { None }
    }

    pub fn unpack(&self) -> Option<&Unpack> {
        if let Self::Unpack(unpack) = self { Some(unpack) } else { None }
    }
}

impl Radix {
    /// How many of so many frequencies exist.
    pub fn kept(&self, frequencies: u64) -> u64 {
        if self.halved { frequencies / 2 + 1 } else { frequencies }
    }

    /// Whether this leg stands for its mirror image on the frequency side.
    pub fn mirrors(&self, leg: u64) -> bool {
        leg >= self.kept(self.radix)
    }

    fn extent(&self, time_side: bool) -> Extent {
        match time_side {
            true if self.done == 1 => [self.time_len, 1],
            true => [self.kept(self.done), self.radix * self.todo],
            false if self.todo == 1 => [self.frequency_len, 1],
            false => [self.kept(self.done * self.radix), self.todo],
        }
    }
}

/// One of the two coordinates of a dim.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Coord {
    pub dim: usize,
    pub part: usize,
}

impl Coord {
    /// The coordinate that a loop over this one moves in a tile of these extents.
    pub fn within(self, extents: &[Extent]) -> Self {
        if extents[self.dim][1] == 1 { Self { part: 0, ..self } } else { self }
    }
}

/// One index of a stage's butterflies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loop {
    pub coord: Coord,
    pub extent: u64,
    /// Neighbours handled at once, so that a CPU can transpose them in registers.
    pub block: u64,
}

/// What happens in registers between two exchanges.
#[derive(Clone, Debug, PartialEq)]
pub struct Stage {
    pub steps: Arc<[Step]>,
    /// Fastest first: across a GPU's neighbouring items, or across a CPU's lanes.
    pub loops: Vec<Loop>,
    /// Values in one butterfly.
    pub legs: u64,
    /// The tile as this stage leaves it.
    pub extents: Vec<Extent>,
    /// On a CPU, the coordinate that is contiguous in the exchange after this stage.
    pub contiguous: Coord,
}

impl Stage {
    pub fn butterflies(&self) -> u64 {
        self.loops.iter().map(|l| l.extent).product()
    }

    /// Of a CPU's innermost loop.
    pub fn turns(&self, lanes: u64) -> u64 {
        let turns =
            |(i, l): (usize, &Loop)| l.extent.div_ceil(if i == 0 { lanes } else { l.block });
        self.loops.iter().enumerate().map(turns).product()
    }

    pub fn points(&self) -> u64 {
        self.extents.iter().flatten().product()
    }

    /// Whether the exchange after it holds reals, and not complex points.
    pub fn spreads(&self) -> bool {
        matches!(self.steps.last(), Some(Step::Spread(_)))
    }

    /// If it ends in a `Step::Scatter`, what waits beside the exchange: each line's entry 0,
    /// before and after the transform.
    pub fn beside_extents(&self) -> Option<Vec<Extent>> {
        let Some(Step::Scatter(permutation)) = self.steps.last() else { return None };
        let mut extents = self.extents.clone();
        extents[permutation.dim] = [2, 1];
        Some(extents)
    }
}

/// How the butterflies of a tile are shared out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workers {
    /// With `split`, real and imaginary parts take turns in local memory.
    Items {
        count: u64,
        split: bool,
    },
    Lanes(u64),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    pub dims: Vec<Dim>,
    pub load: Access,
    pub stages: Vec<Stage>,
    pub store: Access,
    pub workers: Workers,
    pub alignment: Alignment,
}

impl Pass {
    pub fn new(dims: Vec<Dim>, sweep: &Placed, stages: Vec<Stage>, workers: Workers) -> Self {
        let (load, store) = (sweep.load.clone(), sweep.store.clone());
        Self { dims, load, stages, store, workers, alignment: Alignment::default() }
    }

    pub fn batch_dim(&self) -> usize {
        self.dims.iter().position(|dim| dim.role == Role::Batch).expect("every pass has a batch")
    }

    /// Transforms of the batch that share tiles, and the tiles that they make.
    pub fn batch_block(&self) -> (u64, u64) {
        let others = self.dims.iter().filter(|dim| dim.role != Role::Batch);
        (self.dims[self.batch_dim()].tile, others.map(Dim::tiles).product())
    }

    /// The tables that its points are multiplied by.
    pub fn factors(&self) -> impl Iterator<Item = &Access> {
        self.steps().filter_map(|step| match step {
            Step::Multiply { by, .. } | Step::RaderProduct { by, .. } => Some(by),
            _ => None,
        })
    }

    /// Whether tiles that run at the same time should be neighbours in the batch: because they
    /// are in memory, or because they then share their part of a large table.
    pub fn batch_first(&self, precision: Precision) -> bool {
        const LARGE_TABLE_BYTES: u64 = 2 << 20;
        let split = (0..self.dims.len()).filter(|&dim| self.dims[dim].tiles() > 1);
        let nearest = split.min_by_key(|&dim| self.load.byte_stride(dim, precision));
        nearest.is_some_and(|dim| self.dims[dim].role == Role::Batch)
            || self.factors().any(|by| by.span_bytes(precision) >= LARGE_TABLE_BYTES)
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.stages.iter().flat_map(|stage| stage.steps.iter())
    }
}

/// A tile as it is loaded.
pub fn tile_extents(dims: &[Dim]) -> Vec<Extent> {
    dims.iter().map(|dim| [dim.tile, 1]).collect()
}

pub fn tile_points(dims: &[Dim]) -> u64 {
    dims.iter().map(|dim| dim.tile).product()
}

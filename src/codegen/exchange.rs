//! Where a tile lies between two stages, in local or private memory.

use super::index::{Guard, Index};
use super::tile::Position;
use super::transfer::{Array, Transfer};
use super::value::Complex;
use crate::planner::CACHE_LINE_BYTES;
use crate::planner::pass::{Coord, Extent, Stage};

/// Local memory serves this many bytes at once, if they lie in different banks.
const BANK_BYTES: u64 = 128;

/// All in scalars.
#[derive(Clone, Debug)]
pub struct Exchange {
    pub start: u64,
    pub size: u64,
    extents: Vec<Extent>,
    strides: Vec<[u64; 2]>,
    /// From a real part to its imaginary part.
    part_stride: u64,
}

/// `guard`, and that `position` lies in a tile of `extents`.
pub fn inside(guard: Guard, position: &Position, extents: &[Extent]) -> Guard {
    let pairs = position.iter().flatten().zip(extents.iter().flatten());
    pairs.fold(guard, |guard, (index, &extent)| guard.below(index, extent))
}

/// The coordinates that `extents` has, with `first` in front.
fn ordered(extents: &[Extent], first: impl Iterator<Item = Coord>) -> Vec<Coord> {
    let all = (0..extents.len()).flat_map(|dim| [0, 1].map(|part| Coord { dim, part }));
    let mut order: Vec<Coord> = Vec::new();
    for coord in first.map(|coord| coord.within(extents)).chain(all) {
        if extents[coord.dim][coord.part] > 1 && !order.contains(&coord) {
            order.push(coord);
        }
    }
    order
}

impl Exchange {
    fn empty(extents: &[Extent], size: u64, part_stride: u64) -> Self {
        let strides = vec![[0; 2]; extents.len()];
        Self { start: 0, size, extents: extents.to_vec(), strides, part_stride }
    }

    /// With one more coordinate outside those it has.
    fn nested(mut self, coord: Coord, padding: u64) -> Self {
        self.strides[coord.dim][coord.part] = self.size + padding;
        self.size = (self.size + padding) * self.extents[coord.dim][coord.part];
        self
    }

    /// Interleaved, with no padding.
    pub fn dense(extents: &[Extent]) -> Self {
        let order = ordered(extents, std::iter::empty());
        order.into_iter().fold(Self::empty(extents, 2, 1), |dense, coord| dense.nested(coord, 0))
    }

    /// After `stage`, for vectors along its contiguous coordinate, and padded so that a
    /// butterfly's legs share no cache set.
    pub fn for_lanes(stage: &Stage, scalar_bytes: u64) -> Self {
        let (extents, contiguous) = (&stage.extents, stage.contiguous);
        let line = CACHE_LINE_BYTES / scalar_bytes;
        let mut exchange = Self::empty(extents, 1, 0).nested(contiguous, 0);
        let row = exchange.size.next_multiple_of(if exchange.size > 4 * line { line } else { 1 });
        (exchange.part_stride, exchange.size) = (row, if stage.spreads() { row } else { 2 * row });
        for coord in ordered(extents, std::iter::empty()).into_iter().filter(|&c| c != contiguous) {
            let aliases = exchange.size.is_multiple_of(8 * line);
            exchange = exchange.nested(coord, if aliases { line } else { 0 });
        }
        exchange
    }

    /// The layout within `most` scalars in which the items of two stages meet the fewest bank
    /// conflicts. A point is one scalar if its parts take turns, and otherwise two.
    pub fn for_items(stages: [&Stage; 2], point: u64, scalar_bytes: u64, most: u64) -> Self {
        let extents = &stages[0].extents;
        let banks = BANK_BYTES / (point * scalar_bytes);
        let rank = |exchange: &Self| {
            (
                stages.iter().map(|stage| exchange.conflicts(stage, point, banks)).sum::<u64>(),
                exchange.size,
            )
        };
        let padded = |stage: &Stage| {
            let mut left = stages[0].points();
            let order = ordered(extents, stage.loops.iter().map(|l| l.coord));
            order.into_iter().fold(Self::empty(extents, point, point - 1), |inner, coord| {
                left /= extents[coord.dim][coord.part];
                let choices =
                    (1..banks).map(|padding| inner.clone().nested(coord, padding * point));
                let fitting =
                    choices.take_while(|choice| choice.size * left <= most && inner.size > point);
                fitting.chain([inner.clone().nested(coord, 0)]).min_by_key(rank).unwrap_or(inner)
            })
        };
        let [writing, reading] = stages.map(padded);
        std::cmp::min_by_key(writing, reading, rank)
    }

    /// The turns that the first few accesses by `banks` neighbouring items take.
    fn conflicts(&self, stage: &Stage, point: u64, banks: u64) -> u64 {
        let address = |item: u64| {
            let add = |(rest, sum), l: &crate::planner::pass::Loop| {
                let coord = l.coord.within(&self.extents);
                (rest / l.extent, sum + rest % l.extent * self.strides[coord.dim][coord.part])
            };
            stage.loops.iter().fold((item, 0), add).1 / point
        };
        let turns = |first: u64| {
            let mut addresses: Vec<u64> =
                (first..stage.butterflies().min(first + banks)).map(address).collect();
            addresses.sort_unstable_by_key(|&address| (address % banks, address));
            addresses.dedup();
            addresses.chunk_by(|a, b| a % banks == b % banks).map(<[_]>::len).fold(0, usize::max)
                as u64
        };
        (0..8).map(|access| turns(access * banks)).sum()
    }

    pub fn transfers(
        &self,
        array: &Array,
        position: &Position,
        guard: Guard,
        z: &Complex,
    ) -> Vec<Transfer> {
        let guard = inside(guard, position, &self.extents);
        let pairs = position.iter().flatten().zip(self.strides.iter().flatten());
        let offset =
            pairs.fold(Index::from(self.start), |sum, (index, &stride)| sum + index * stride);
        array.point(&offset, self.part_stride, &guard, z)
    }
}

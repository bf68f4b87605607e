//! The cache lines that one end of a tile touches, in the order of their addresses.

use super::tile::Position;
use crate::codegen::emit::{Code, Index};
use crate::problem::Precision;
use crate::schedule::{Access, Extent};

/// What to do with the cache line in which a row ends, if the next row does not go on there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PartLines {
    Include,
    Omit,
}

pub struct CacheLines {
    dim_count: usize,
    /// Each dim and its points, nearest in memory first.
    nest: Vec<(usize, u64)>,
    /// Along the nearest dim.
    points_each: u64,
}

impl CacheLines {
    pub fn new(
        access: &Access,
        extents: &[Extent],
        bytes: u64,
        part_lines: PartLines,
        precision: Precision,
    ) -> Self {
        let stride = |dim| access.byte_stride(dim, precision).max(1);
        let mut nest: Vec<_> = extents.iter().map(|extent| extent.main).enumerate().collect();
        nest.retain(|&(_, points)| points > 1);
        nest.sort_by_key(|&(dim, _)| stride(dim));
        let points_each = nest.first().map_or(1, |&(dim, _)| (bytes / stride(dim)).max(1));
        if let [(along, row), outer @ ..] = &mut nest[..]
            && outer
                .first()
                .is_none_or(|&(next, _)| stride(next) != row.saturating_mul(stride(*along)))
        {
            *row = match part_lines {
                PartLines::Include => row.next_multiple_of(points_each),
                PartLines::Omit => *row - *row % points_each,
            };
        }
        Self { dim_count: extents.len(), nest, points_each }
    }

    pub fn count(&self) -> u64 {
        self.nest.iter().map(|&(_, points)| points).product::<u64>() / self.points_each
    }

    /// The dim that runs along a cache line.
    pub fn along(&self) -> Option<usize> {
        self.nest.first().map(|&(dim, _)| dim)
    }

    /// The first point of one of them. Past the last, the outermost dim runs on.
    pub fn position(&self, code: &mut Code, number: &Index) -> Position {
        let inner =
            self.nest.iter().map(|&(_, points)| points).take(self.nest.len().saturating_sub(1));
        let mut position: Position = vec![Default::default(); self.dim_count];
        for (digit, &(dim, _)) in
            code.digits(&(number * self.points_each), inner).into_iter().zip(&self.nest)
        {
            position[dim].main = digit;
        }
        position
    }
}

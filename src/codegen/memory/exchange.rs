//! Where a tile lies between two stages, in local or private memory.

use super::array::Array;
use super::swizzle::Swizzle;
use super::tile::Position;
use super::transfer::Transfer;
use crate::codegen::emit::{Code, Complex, Guard, Index};
use crate::schedule::{Coord, Coordinates, Extent};

/// All in scalars.
#[derive(Clone, Debug)]
pub struct Exchange {
    pub start: u64,
    pub size: u64,
    pub extents: Vec<Extent>,
    pub strides: Vec<Coordinates<u64>>,
    /// From a real part to its imaginary part.
    pub part_stride: u64,
    /// It holds no imaginary parts.
    pub real: bool,
    pub swizzle: Option<Swizzle>,
}

/// `guard`, and that `position` lies in a tile of `extents`.
pub fn inside(guard: Guard, position: &Position, extents: &[Extent]) -> Guard {
    let below = |guard: Guard, Coord { dim, level }| {
        guard.below(&position[dim][level], extents[dim][level])
    };
    Coord::all(extents.len()).fold(guard, below)
}

impl Exchange {
    /// The coordinates that `extents` has, with `first` in front.
    pub fn order(extents: &[Extent], first: impl IntoIterator<Item = Coord>) -> Vec<Coord> {
        let mut order: Vec<Coord> = Vec::new();
        let first = first.into_iter().map(|coord| coord.within(extents));
        for coord in first.chain(Coord::all(extents.len())) {
            if extents[coord.dim][coord.level] > 1 && !order.contains(&coord) {
                order.push(coord);
            }
        }
        order
    }

    /// Room for one point.
    pub fn empty(extents: &[Extent], size: u64, part_stride: u64) -> Self {
        let strides = vec![Coordinates::default(); extents.len()];
        Self {
            start: 0,
            size,
            extents: extents.to_vec(),
            strides,
            part_stride,
            real: false,
            swizzle: None,
        }
    }

    /// With one more coordinate outside those it has.
    pub fn nested(mut self, coord: Coord, padding: u64) -> Self {
        self.strides[coord.dim][coord.level] = self.size + padding;
        self.size = (self.size + padding) * self.extents[coord.dim][coord.level];
        self
    }

    /// Interleaved, with no padding.
    pub fn dense(extents: &[Extent]) -> Self {
        let order = Self::order(extents, []);
        order.into_iter().fold(Self::empty(extents, 2, 1), |dense, coord| dense.nested(coord, 0))
    }

    pub fn transfers(
        &self,
        code: &mut Code,
        array: &Array,
        position: &Position,
        guard: Guard,
        z: &Complex,
    ) -> Vec<Transfer> {
        let guard = inside(guard, position, &self.extents);
        let add =
            |sum, Coord { dim, level }| sum + &position[dim][level] * self.strides[dim][level];
        let offset = Coord::all(position.len()).fold(Index::default(), add);
        let offset = self.swizzle.map(|it| it.offset(code, &offset)).unwrap_or(offset) + self.start;
        let mut transfers = array.point(&offset, self.part_stride, &guard, z);
        transfers.truncate(if self.real { 1 } else { 2 });
        transfers
    }
}

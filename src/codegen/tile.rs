//! Which part of the data a work-group's tile is.

use super::code::Code;
use super::index::{Guard, Index};
use super::program::Number;
use crate::planner::access::Linear;
use crate::planner::alignment::Shift;
use crate::planner::fusion::share;
use crate::planner::pass::{Dim, Pass, Role};
use crate::problem::SIZE_LIMIT;

/// A place inside a tile: the two coordinates of each dim.
pub type Position = Vec<[Index; 2]>;

#[derive(Clone)]
pub struct Tile<'a> {
    pub dims: &'a [Dim],
    /// As `Alignment::pairs`.
    pub pairs: Option<u64>,
    origins: Vec<Index>,
    /// How much of each dim exists in this tile.
    pub rooms: Vec<Index>,
    /// The dim and the lines of `Alignment::tiles`.
    shift: Option<(usize, Index)>,
}

pub fn batch_count(code: &mut Code) -> Index {
    let count = code.number(Number::Count);
    code.integer(&count, [0, SIZE_LIMIT as i64], true)
}

impl<'a> Tile<'a> {
    /// Tile `number` of a piece, where pieces are cut as in `Fusion::cuts` with the batch last.
    pub fn new(
        code: &mut Code,
        pass: &'a Pass,
        cuts: &[(usize, u64)],
        piece: &Index,
        number: &Index,
    ) -> Self {
        let dims = &pass.dims[..];
        let mut origins = vec![Index::default(); dims.len()];
        let (batch, fixed): (Vec<_>, Vec<_>) =
            cuts.iter().partition(|cut| dims[cut.0].role == Role::Batch);
        let counts = fixed.iter().map(|&&(dim, share)| dims[dim].extent.div_ceil(share));
        for (digit, &&(dim, share)) in
            code.digits(piece, counts).into_iter().zip(fixed.iter().chain(&batch))
        {
            origins[dim] = digit * share;
        }
        // Tiles that run at the same time should be neighbours in memory.
        let precision = code.problem.precision;
        let mut order: Vec<usize> = (0..dims.len()).collect();
        order.sort_by_key(|&dim| {
            pass.load.byte_stride(dim, precision).min(pass.store.byte_stride(dim, precision))
        });
        let counts = order.iter().map(|&dim| share(cuts, dims, dim).div_ceil(dims[dim].tile));
        for (digit, &dim) in code.digits(number, counts).into_iter().zip(&order) {
            origins[dim] = &origins[dim] + digit * dims[dim].tile;
        }
        let room = |dim: usize| {
            let Dim { extent, tile, role } = dims[dim];
            let end = match role {
                Role::Batch if share(cuts, dims, dim) > 1 => batch_count(code),
                Role::Lines if origins[dim].max() as u64 + tile > extent => extent.into(),
                _ => return tile.into(),
            };
            let left = end - &origins[dim];
            let expression = format!("clamp((long)({left}), 0L, {tile}L)");
            code.integer(&expression, [left.min().clamp(0, tile as i64), tile as i64], true)
        };
        let rooms = (0..dims.len()).map(room).collect();
        let shift = pass.alignment.tiles.map(|Shift { dim, phase }| {
            let lines = code.phase(phase);
            // The batch may be shorter than its class.
            (
                dim,
                if dims[dim].role == Role::Batch {
                    let fewer = format!("{lines} < {} ? {lines} : 0", batch_count(code));
                    code.integer(&fewer, [0, lines.max()], true)
                } else {
                    lines
                },
            )
        });
        Self { dims, pairs: pass.alignment.pairs, rooms, origins, shift }
    }

    /// The same tile, had the piece that holds it been another along the batch.
    pub fn moved(&self, transforms: &Index) -> Self {
        let mut moved = self.clone();
        let origins = moved.origins.iter_mut().zip(self.dims);
        origins.filter(|(_, dim)| dim.role == Role::Batch).for_each(|(o, _)| *o = &*o + transforms);
        moved
    }

    /// The lines by which tiles along `dim` start early.
    pub fn shift(&self, dim: usize) -> Option<&Index> {
        self.shift.as_ref().filter(|shift| shift.0 == dim).map(|shift| &shift.1)
    }

    /// Counted over all the data.
    pub fn coordinate(&self, code: &mut Code, dim: usize, position: &Position) -> Index {
        let (origin, within) = (&self.origins[dim], &position[dim][0]);
        if let Some(shift) = self.shift(dim) {
            let Dim { extent, role, .. } = self.dims[dim];
            let end = if role == Role::Batch { batch_count(code) } else { extent.into() };
            return code.wrapped(origin + within - shift, &end);
        }
        let Role::Mirrored { lines, side } = self.dims[dim].role else { return origin + within };
        let (side, image) = (&position[side][0], origin * -1 + (lines + 1 - self.dims[dim].tile));
        let first = match side.is_constant() {
            true if side.constant == 0 => origin.clone(),
            true => image,
            false => {
                let range = [0, origin.max().max(image.max())];
                code.integer(&format!("({side}) ? {image} : {origin}"), range, false)
            }
        };
        first + within
    }

    pub fn index(&self, code: &mut Code, linear: &Linear, position: &Position) -> Index {
        let add = |sum, &(dim, weight)| sum + self.coordinate(code, dim, position) * weight;
        linear.0.iter().fold(Index::default(), add)
    }

    /// `guard`, and that the line at `position` exists.
    pub fn holds(&self, guard: Guard, position: &Position) -> Guard {
        let shared = (0..self.dims.len()).filter(|&dim| self.dims[dim].role != Role::Owned);
        shared.fold(guard, |guard, dim| guard.below(&position[dim][0], &self.rooms[dim]))
    }

    /// `guard`, and that a mirrored line belongs to the side that has it at `position`.
    pub fn owns(&self, code: &mut Code, mut guard: Guard, position: &Position) -> Guard {
        for (dim, Dim { role, .. }) in self.dims.iter().enumerate() {
            if let &Role::Mirrored { lines, side } = role {
                let (line, side, lower) =
                    (self.coordinate(code, dim, position), &position[side][0], lines / 2 + 1);
                guard =
                    guard.and(&line - side * lower).below(&line, side * (lines - lower) + lower);
            }
        }
        guard
    }
}

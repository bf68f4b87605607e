//! Which part of the data a work-group's tile is.

use crate::codegen::emit::{Code, GROUP, GROUPS, Guard, Index};
use crate::codegen::program::Number;
use crate::problem::SIZE_LIMIT;
use crate::schedule::{
    Alignment, Blocking, Coordinates, Cut, Dim, EarlyStart, Linear, Pass, Role, held_by_piece,
};

/// A place inside a tile: the two coordinates of each dim.
pub type Position = Vec<Coordinates<Index>>;

#[derive(Clone)]
pub struct Tile<'a> {
    pub dims: &'a [Dim],
    /// As `Alignment::pairs`.
    pub pairs: Option<u64>,
    origins: Vec<Index>,
    /// How much of each dim exists in this tile.
    pub rooms: Vec<Index>,
    /// The dim and the count of `Alignment::tiles`.
    early: Option<(usize, Index)>,
}

pub fn batch_count(code: &mut Code) -> Index {
    let count = code.number(Number::Count);
    code.uniform(&count, 0..=SIZE_LIMIT as i64)
}

impl<'a> Tile<'a> {
    /// Tile `number` of a piece, where pieces are cut as in `Fusion::cuts` with the batch last.
    pub fn new(
        code: &mut Code,
        pass: &'a Pass,
        alignment: Alignment,
        cuts: &[Cut],
        piece: &Index,
        number: &Index,
    ) -> Self {
        let dims = &pass.dims[..];
        let mut origins = vec![Index::default(); dims.len()];
        let (batch, fixed): (Vec<Cut>, Vec<Cut>) =
            cuts.iter().partition(|cut| dims[cut.dim].role == Role::Batch);
        let counts = fixed.iter().map(|cut| dims[cut.dim].extent.div_ceil(cut.held));
        for (digit, cut) in code.digits(piece, counts).into_iter().zip(fixed.iter().chain(&batch)) {
            origins[cut.dim] = digit * cut.held;
        }
        // Tiles that run at the same time should be neighbours in memory.
        let precision = code.problem.precision;
        let mut order: Vec<usize> = (0..dims.len()).collect();
        order.sort_by_key(|&dim| {
            pass.ends
                .load
                .byte_stride(dim, precision)
                .min(pass.ends.store.byte_stride(dim, precision))
        });
        let counts =
            order.iter().map(|&dim| held_by_piece(cuts, dims, dim).div_ceil(dims[dim].tile));
        for (digit, &dim) in code.digits(number, counts).into_iter().zip(&order) {
            origins[dim] = &origins[dim] + digit * dims[dim].tile;
        }
        let room = |dim: usize| {
            let Dim { extent, tile, role } = dims[dim];
            let end = match role {
                Role::Batch if held_by_piece(cuts, dims, dim) > 1 => batch_count(code),
                Role::Independent if origins[dim].max() as u64 + tile > extent => extent.into(),
                _ => return tile.into(),
            };
            let left = end - &origins[dim];
            let expression = format!("clamp((long)({left}), 0L, {tile}L)");
            code.uniform(&expression, left.min().clamp(0, tile as i64)..=tile as i64)
        };
        let rooms = (0..dims.len()).map(room).collect();
        let early = alignment.tiles.map(|EarlyStart { dim, by }| {
            let lines = code.misalignment(by);
            // The batch may be shorter than its class.
            (
                dim,
                if dims[dim].role == Role::Batch {
                    let fewer = format!("{lines} < {} ? {lines} : 0", batch_count(code));
                    code.uniform(&fewer, 0..=lines.max())
                } else {
                    lines
                },
            )
        });
        Self { dims, pairs: alignment.pairs, rooms, origins, early }
    }

    /// The tile of this work-group, or of one so many further on, where a launch has only this pass.
    pub fn of_group(code: &mut Code, pass: &'a Pass, alignment: Alignment, ahead: u64) -> Self {
        let Blocking { transforms, parts: tiles } = pass.blocking();
        let group = code.uniform(GROUP, 0..=i32::MAX.into()) + ahead;
        let (block, number) = if pass.batch_first(code.problem.precision) && tiles > 1 {
            let (group, blocks) = (format!("(uint)({group})"), format!("({GROUPS} / {tiles})"));
            let block = code.uniform(&format!("{group} % {blocks}"), 0..=i32::MAX.into());
            (block, code.uniform(&format!("{group} / {blocks}"), 0..=tiles as i64 - 1))
        } else {
            code.div_rem(&group, tiles)
        };
        let cuts = [Cut { dim: pass.batch_dim(), held: transforms }];
        Self::new(code, pass, alignment, &cuts, &block, &number)
    }

    /// The same tile, had the piece that holds it been another along the batch.
    pub fn moved(&self, transforms: &Index) -> Self {
        let mut moved = self.clone();
        let origins = moved.origins.iter_mut().zip(self.dims);
        origins.filter(|(_, dim)| dim.role == Role::Batch).for_each(|(o, _)| *o = &*o + transforms);
        moved
    }

    /// The lines by which tiles along `dim` start early.
    pub fn early(&self, dim: usize) -> Option<&Index> {
        self.early.as_ref().filter(|(own, _)| *own == dim).map(|(_, lines)| lines)
    }

    /// Counted over all the data.
    pub fn coordinate(&self, code: &mut Code, dim: usize, position: &Position) -> Index {
        let (origin, within) = (&self.origins[dim], &position[dim].main);
        if let Some(early) = self.early(dim) {
            let Dim { extent, role, .. } = self.dims[dim];
            let end = if role == Role::Batch { batch_count(code) } else { extent.into() };
            return code.wrapped(origin + within - early, &end);
        }
        let Role::Mirrored { lines, side } = self.dims[dim].role else { return origin + within };
        let (side, image) = (&position[side].main, origin * -1 + (lines + 1 - self.dims[dim].tile));
        let first = match side.is_constant() {
            true if side.constant == 0 => origin.clone(),
            true => image,
            false => {
                let range = 0..=origin.max().max(image.max());
                code.varying(&format!("({side}) ? {image} : {origin}"), range)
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
        shared.fold(guard, |guard, dim| guard.below(&position[dim].main, &self.rooms[dim]))
    }

    /// `guard`, and that a mirrored line belongs to the side that has it at `position`.
    pub fn owns(&self, code: &mut Code, mut guard: Guard, position: &Position) -> Guard {
        for (dim, Dim { role, .. }) in self.dims.iter().enumerate() {
            if let &Role::Mirrored { lines, side } = role {
                let (line, side, lower) =
                    (self.coordinate(code, dim, position), &position[side].main, lines / 2 + 1);
                guard =
                    guard.and(&line - side * lower).below(&line, side * (lines - lower) + lower);
            }
        }
        guard
    }
}

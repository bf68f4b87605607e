//! Asks a CPU for memory well before it is needed, a few cache lines in each turn of the loops.
//!
//! A pass touches global memory only in its first and last stages, and in many streams at once.
//! Left to itself, a core would wait for memory and compute by turns.

use super::code::Code;
use super::global;
use super::index::{Guard, Index};
use super::tile::{Position, Tile};
use super::transfer::Target;
use super::value::Complex;
use crate::planner::CACHE_LINE_BYTES;
use crate::planner::access::Access;
use crate::planner::pass::Extent;

/// The cache lines of one side of a tile, in the order of their addresses.
pub struct Lines<'a> {
    tile: Tile<'a>,
    access: Access,
    /// For each dim, nearest first: how many steps it takes, and the points in a step.
    steps: Vec<(usize, u64, u64)>,
}

impl<'a> Lines<'a> {
    pub fn new(code: &Code, tile: Tile<'a>, access: &Access, extents: &[Extent]) -> Self {
        let stride = |dim| access.byte_stride(dim, code.problem.precision).max(1);
        let mut order: Vec<usize> = (0..extents.len()).collect();
        order.sort_by_key(|&dim| stride(dim));
        let steps = order.into_iter().map(|dim| {
            let step = (CACHE_LINE_BYTES / stride(dim)).max(1);
            (dim, extents[dim][0].div_ceil(step), step)
        });
        // A callback probably uses the element that it is asked for, and a wrong guess is harmless.
        let access = Access { edge: false, ..access.clone() };
        Self { tile, access, steps: steps.filter(|step| step.1 > 1).collect() }
    }

    pub fn count(&self) -> u64 {
        self.steps.iter().map(|step| step.1).product()
    }

    pub fn fetch(&self, code: &mut Code, line: &Index) {
        let mut position: Position = vec![Default::default(); self.tile.dims.len()];
        let inner = self.steps.iter().map(|step| step.1).take(self.steps.len().saturating_sub(1));
        for (digit, &(dim, _, step)) in code.digits(line, inner).into_iter().zip(&self.steps) {
            position[dim][0] = digit * step;
        }
        let (guard, nothing) = (Guard::default(), Complex::default());
        let mut transfers =
            global::transfers(code, &self.tile, &self.access, &position, guard, &nothing);
        transfers.dedup_by(|a, b| a.target == b.target);
        for transfer in transfers {
            if let Target::Array(array) = &transfer.target {
                let pointer = array.pointer(code, &transfer.offset);
                code.line(format_args!("CF_PREFETCH({pointer});"));
            }
        }
    }
}

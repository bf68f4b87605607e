//! Asks a CPU for memory well before it is needed, a few cache lines in each iteration of the loops.
//!
//! A pass touches global memory only in its first and last stages, and in many streams at once.
//! Left to itself, a core would wait for memory and compute by turns.

use crate::codegen::emit::{Code, Complex, Guard, Index};
use crate::codegen::memory::{Medium, Position, Tile, global};
use crate::schedule::{Access, CPU_CACHE_LINE_BYTES, Extent};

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
            let step = (CPU_CACHE_LINE_BYTES / stride(dim)).max(1);
            (dim, extents[dim].main.div_ceil(step), step)
        });
        // A callback probably uses the element that it is asked for, and a wrong guess is harmless.
        let access = Access { outermost: false, ..access.clone() };
        Self { tile, access, steps: steps.filter(|step| step.1 > 1).collect() }
    }

    pub fn count(&self) -> u64 {
        self.steps.iter().map(|step| step.1).product()
    }

    pub fn fetch(&self, code: &mut Code, line: &Index) {
        let mut position: Position = vec![Default::default(); self.tile.dims.len()];
        let inner = self.steps.iter().map(|step| step.1).take(self.steps.len().saturating_sub(1));
        for (digit, &(dim, _, step)) in code.digits(line, inner).into_iter().zip(&self.steps) {
            position[dim].main = digit * step;
        }
        let (guard, nothing) = (Guard::default(), Complex::default());
        let mut transfers =
            global::transfers(code, &self.tile, &self.access, &position, guard, &nothing);
        transfers.dedup_by(|a, b| a.medium == b.medium);
        for transfer in transfers {
            if let Medium::Array(array) = &transfer.medium {
                let pointer = array.pointer(code, &transfer.offset);
                code.statement(format_args!("CF_PREFETCH({pointer});"));
            }
        }
    }
}

//! Asks a CPU for memory well before it is needed, a few cache lines in each iteration of the loops.
//!
//! A pass touches global memory only in its first and last stages, and in many streams at once.
//! Left to itself, a core would wait for memory and compute by turns.

use crate::codegen::emit::{Code, Complex, Guard, Index};
use crate::codegen::memory::{CacheLines, Medium, PartLines, Tile, global};
use crate::schedule::{Access, CPU_CACHE_LINE_BYTES, Pass, Way};

/// One end of a tile that is yet to come.
pub struct Prefetch<'a> {
    tile: Tile<'a>,
    access: Access,
    pub cache_lines: CacheLines,
}

impl<'a> Prefetch<'a> {
    pub fn new(code: &Code, tile: Tile<'a>, pass: &Pass, way: Way) -> Self {
        // A callback probably uses the element that it is asked for, and a wrong guess is harmless.
        let access = Access { outermost: false, detector: None, ..pass.ends[way].clone() };
        let (extents, precision) = (pass.end_extents(way), code.problem.precision);
        let cache_lines =
            CacheLines::new(&access, &extents, CPU_CACHE_LINE_BYTES, PartLines::Include, precision);
        Self { tile, access, cache_lines }
    }

    pub fn fetch(&self, code: &mut Code, number: &Index) {
        let position = self.cache_lines.position(code, number);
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

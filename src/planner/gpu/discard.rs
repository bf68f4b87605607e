//! When a tile may *discard* what it has loaded: drop it from the cache without writing it back.
//!
//! These are conditions of correctness. A discarded cache line loses all of its contents, so it
//! must hold nothing that another tile has yet to load.

use crate::planner::memory::ByteStrides;
use crate::problem::Precision;
use crate::schedule::{Dim, Encoding, GPU_CACHE_LINE_BYTES, Pass, Place, Role};

/// Whether a tile is the last to read some scratch, in whole cache lines that no other tile shares.
/// It discards them once its items have met at a barrier.
pub fn is_safe(pass: &Pass, strides: &ByteStrides, precision: Precision) -> bool {
    let (load, dims) = (&pass.ends.load, &pass.dims);
    let Place::Scratch(start) = load.place else { return false };
    load.terms.iter().all(|term| term.encoding == Encoding::Points)
        && dims.iter().all(|dim| !matches!(dim.role, Role::Mirrored { .. }))
        // Padding may begin in the middle of a cache line.
        && load.held_share(|dim| dims[dim].extent) == 1.0
        && pass.stages.len() > 1
        && load.place != pass.ends.store.place
        && (start * precision.scalar_bytes()).is_multiple_of(GPU_CACHE_LINE_BYTES)
        && (strides.owns_blocks(dims, GPU_CACHE_LINE_BYTES)
            || strides.has_aligned_rows(dims, GPU_CACHE_LINE_BYTES))
}

impl ByteStrides {
    /// Whether each aligned block of `bytes` that a tile touches is wholly its own.
    fn owns_blocks(&self, dims: &[Dim], bytes: u64) -> bool {
        let mut run = self.unit;
        self.order.iter().all(|&dim| {
            if run.is_multiple_of(bytes) {
                return self.of[dim].is_multiple_of(bytes);
            }
            let (Dim { extent, tile, role }, dense) = (dims[dim], self.of[dim] == run);
            let whole = [tile, extent].iter().all(|count| (count * run).is_multiple_of(bytes));
            run *= tile;
            dense && role != Role::Batch && (whole || tile == extent)
        }) && run.is_multiple_of(bytes)
    }

    /// Whether a tile holds whole long rows that start on multiples of `bytes`.
    fn has_aligned_rows(&self, dims: &[Dim], bytes: u64) -> bool {
        self.order.split_first().is_some_and(|(&along, across)| {
            let Dim { extent, role, .. } = dims[along];
            (role, self.of[along]) == (Role::Owned, self.unit)
                && extent * self.unit >= 4 * bytes
                && across.iter().all(|&dim| self.of[dim].is_multiple_of(bytes))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tile_owns_only_blocks_that_no_neighbour_reaches_into() {
        let owns = |columns, tile, pitch: u64| {
            let rows = ByteStrides {
                of: vec![8, 8 * pitch],
                order: vec![0, 1],
                unit: 8,
                point: 8,
                shuffle: None,
            };
            rows.owns_blocks(&[Dim { tile, ..Dim::independent(columns) }, Dim::owned(64)], 128)
        };
        assert!(owns(512, 16, 512) && owns(512, 32, 528) && owns(4, 4, 4));
        assert!(!owns(512, 8, 512), "half a block");
        assert!(!owns(513, 16, 513), "rows that start anywhere");
        assert!(!owns(520, 16, 528), "a last tile that ends inside a block");
        assert!(!owns(4, 4, 5), "gaps that may be another region's");
    }
}

//! How many neighbouring lines a tile takes, and how wide that makes its accesses.

use super::access::{Access, Term};
use super::pass::{Dim, Role, tile_points};
use crate::problem::Precision;

/// An access in bytes.
#[derive(Clone, Debug)]
pub struct Strides {
    /// For each dim.
    pub of: Vec<u64>,
    /// The dims in use, nearest in memory first.
    pub order: Vec<usize>,
    /// Of one point: what lies together, and all of it.
    pub unit: u64,
    pub point: u64,
    /// If the points are shuffled along memory, as `Term::tap_step`.
    pub shuffle: Option<u64>,
}

impl Strides {
    pub fn new(access: &Access, dims: &[Dim], precision: Precision) -> Self {
        let of: Vec<u64> = (0..dims.len()).map(|dim| access.byte_stride(dim, precision)).collect();
        let used = |&dim: &usize| dims[dim].extent > 1 || dims[dim].role == Role::Owned;
        let mut order: Vec<usize> = (0..dims.len()).filter(used).collect();
        order.sort_by_key(|&dim| of[dim]);
        let shuffle = access.terms.iter().find(|term| term.is_shuffled()).map(Term::tap_step);
        let (unit, point) = (access.unit_bytes(precision), access.point_bytes(precision));
        Self { of, order, unit, point, shuffle }
    }

    /// The bytes that lie together when `count(dim)` neighbours are taken along each dim.
    pub fn run(&self, count: impl Fn(usize) -> u64) -> u64 {
        // A strided or slightly padded axis still shares its cache lines.
        let near = |run: u64, dim: usize| self.of[dim] <= run + run / 8 + self.unit;
        let grow = |run, &dim: &usize| if near(run, dim) { run * count(dim) } else { run };
        self.order.iter().fold(self.unit, grow)
    }

    /// Whether each aligned block of `bytes` that a tile touches is wholly its own.
    pub fn owns_blocks(&self, dims: &[Dim], bytes: u64) -> bool {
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
    pub fn has_aligned_rows(&self, dims: &[Dim], bytes: u64) -> bool {
        self.order.split_first().is_some_and(|(&along, across)| {
            let Dim { extent, role, .. } = dims[along];
            (role, self.of[along]) == (Role::Owned, self.unit)
                && extent * self.unit >= 4 * bytes
                && across.iter().all(|&dim| self.of[dim].is_multiple_of(bytes))
        })
    }

    /// Whether every run starts on a multiple of `bytes`, given that the buffer does.
    pub fn aligned(&self, dims: &[Dim], run: u64, bytes: u64) -> bool {
        self.order.iter().all(|&dim| {
            let step =
                self.of[dim].saturating_mul(if self.of[dim] < run { dims[dim].tile } else { 1 });
            let inside = self.of[dim] < run && dims[dim].tiles() == 1;
            inside || self.of[dim] == u64::MAX || step.is_multiple_of(bytes)
        })
    }
}

/// Ever larger tiles of up to `most_points`, each doubling the narrower of the two accesses.
pub fn growing(dims: &[Dim], sides: [&Strides; 2], most_points: u64) -> Vec<Vec<Dim>> {
    let grown = |dims: &Vec<Dim>| {
        let narrower = sides.into_iter().min_by_key(|side| side.run(|dim| dims[dim].tile))?;
        let open = *narrower.order.iter().find(|&&dim| dims[dim].tile < dims[dim].extent)?;
        let mut dims = dims.clone();
        dims[open].tile = dims[open].extent.min(2 * dims[open].tile);
        (tile_points(&dims) <= most_points).then_some(dims)
    };
    std::iter::successors(Some(dims.to_vec()), grown).collect()
}

pub fn tile_count(dims: &[Dim]) -> u64 {
    dims.iter().map(Dim::tiles).product()
}

/// The share of the tiles' points that exist.
pub fn filled(dims: &[Dim]) -> f64 {
    dims.iter().map(|dim| dim.extent as f64 / (dim.tiles() * dim.tile) as f64).product()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tile_owns_only_blocks_that_no_neighbour_reaches_into() {
        let owns = |columns, tile, pitch: u64| {
            let rows = Strides {
                of: vec![8, 8 * pitch],
                order: vec![0, 1],
                unit: 8,
                point: 8,
                shuffle: None,
            };
            rows.owns_blocks(&[Dim { tile, ..Dim::lines(columns) }, Dim::owned(64)], 128)
        };
        assert!(owns(512, 16, 512) && owns(512, 32, 528) && owns(4, 4, 4));
        assert!(!owns(512, 8, 512), "half a block");
        assert!(!owns(513, 16, 513), "rows that start anywhere");
        assert!(!owns(520, 16, 528), "a last tile that ends inside a block");
        assert!(!owns(4, 4, 5), "gaps that may be another region's");
    }
}

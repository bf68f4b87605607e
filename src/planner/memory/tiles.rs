//! How many neighbouring lines a tile takes, and how wide that makes its accesses.

use super::buffers::BufferedPass;
use crate::problem::Precision;
use crate::schedule::{Access, Dim, Ends, Role, tile_points};

/// An access in bytes.
#[derive(Clone, Debug)]
pub struct ByteStrides {
    /// For each dim.
    pub of: Vec<u64>,
    /// The dims in use, nearest in memory first.
    pub order: Vec<usize>,
    /// Of one point: what lies together, and all of it.
    pub unit: u64,
    pub point: u64,
    /// If the points are shuffled along memory, as `Encoding::step`.
    pub shuffle: Option<u64>,
}

impl ByteStrides {
    pub fn of_ends(pass: &BufferedPass, precision: Precision) -> Ends<Self> {
        pass.ends.map(|access| Self::new(access, &pass.dims, precision))
    }

    fn new(access: &Access, dims: &[Dim], precision: Precision) -> Self {
        let of: Vec<u64> = (0..dims.len()).map(|dim| access.byte_stride(dim, precision)).collect();
        let used = |&dim: &usize| dims[dim].extent > 1 || dims[dim].role == Role::Owned;
        let mut order: Vec<usize> = (0..dims.len()).filter(used).collect();
        order.sort_by_key(|&dim| of[dim]);
        let shuffle =
            access.terms.iter().find(|term| term.is_shuffled()).map(|term| term.encoding.step());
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
pub fn growing(dims: &[Dim], strides: &Ends<ByteStrides>, most_points: u64) -> Vec<Vec<Dim>> {
    let grown = |dims: &Vec<Dim>| {
        let narrower =
            strides.both().into_iter().min_by_key(|end| end.run(|dim| dims[dim].tile))?;
        let open = *narrower.order.iter().find(|&&dim| dims[dim].tile < dims[dim].extent)?;
        let mut dims = dims.clone();
        dims[open].tile = dims[open].extent.min(2 * dims[open].tile);
        (tile_points(&dims) <= most_points).then_some(dims)
    };
    std::iter::successors(Some(dims.to_vec()), grown).collect()
}

/// The share of the tiles' points that exist.
pub fn filled(dims: &[Dim]) -> f64 {
    dims.iter().map(|dim| dim.extent as f64 / (dim.tiles() * dim.tile) as f64).product()
}

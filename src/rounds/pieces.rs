//! Cuts an array into boxes of one shape, which are handled one after another.

use super::boxes::IndexBox;

/// At most one dim has a shorter last piece, so there are at most two shapes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BoxPieces {
    extents: Vec<u64>,
    shape: Vec<u64>,
    /// The dims that may be cut, from the narrowest stride to the widest.
    cut: Vec<usize>,
}

impl BoxPieces {
    /// Pieces that have at most `most` combinations of indices along the dims in `cut`, and hold
    /// the other dims whole. The earlier a dim comes in `cut`, the longer it is kept whole.
    pub fn new(extents: &[u64], cut: &[usize], most: u64) -> Self {
        let mut shape = extents.to_vec();
        let mut left = most.max(1);
        for &dim in cut {
            let extent = extents[dim];
            let fewest = extent.div_ceil(left);
            // One shape means one set of kernels, which is worth a few more pieces.
            let even = (fewest..fewest + fewest.div_ceil(2)).find(|&n| extent.is_multiple_of(n));
            shape[dim] = extent.div_ceil(even.unwrap_or(fewest));
            left = (left / extent).max(1);
        }
        Self { extents: extents.to_vec(), shape, cut: cut.to_vec() }
    }

    pub fn count(&self) -> u64 {
        self.cut.iter().map(|&dim| self.count_along(dim)).product()
    }

    pub fn count_along(&self, dim: usize) -> u64 {
        self.extents[dim].div_ceil(self.shape[dim])
    }

    /// Piece 0 has the largest shape, and the last piece has the smallest.
    pub fn get(&self, mut index: u64) -> IndexBox {
        let mut piece = IndexBox::whole(&self.extents);
        for &dim in &self.cut {
            let count = self.count_along(dim);
            let start = index % count * self.shape[dim];
            piece.0[dim] = start..self.extents[dim].min(start + self.shape[dim]);
            index /= count;
        }
        piece
    }
}

//! How a kernel of several passes cuts the data into pieces, each of which goes through all the
//! passes while it is still in the last-level cache.

use super::dim::{Dim, Role};
use super::tickets::Tickets;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fusion {
    pub cuts: Vec<Cut>,
    pub tickets: Tickets,
    /// The groups that the device runs at once.
    pub groups: u64,
    /// Pieces of scratch that are reused in turn, if the scratch serves this launch alone.
    pub ring: Option<u64>,
    /// The last pass drops the scratch that it has read from the cache.
    pub discards: bool,
}

/// A dim that no pass transforms, and how much of it a piece holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cut {
    pub dim: usize,
    pub held: u64,
}

/// Every block of so many `transforms` of the batch makes so many `parts`: tiles, or pieces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blocking {
    pub transforms: u64,
    pub parts: u64,
}

impl Fusion {
    /// How the batch falls into pieces.
    pub fn blocking(&self, dims: &[Dim]) -> Blocking {
        let is_batch = |cut: &&Cut| dims[cut.dim].role == Role::Batch;
        let fixed = self.cuts.iter().filter(|cut| !is_batch(cut));
        Blocking {
            transforms: self.cuts.iter().find(is_batch).map_or(1, |cut| cut.held),
            parts: fixed.map(|cut| dims[cut.dim].extent.div_ceil(cut.held)).product(),
        }
    }
}

/// How much of a dim a piece with these cuts holds.
pub fn held_by_piece(cuts: &[Cut], dims: &[Dim], dim: usize) -> u64 {
    cuts.iter().find(|cut| cut.dim == dim).map_or(dims[dim].extent, |cut| cut.held)
}

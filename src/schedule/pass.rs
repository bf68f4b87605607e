//! A pass: one trip through global memory that loads a tile, transforms it in stages and stores it.

use super::access::Access;
use super::dim::{Dim, Extent, Role, tile_extents};
use super::ends::{Ends, Way};
use super::fusion::Blocking;
use super::stage::Stage;
use super::step::Step;
use super::term::Part;
use crate::problem::{Layout, Precision};

#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    pub dims: Vec<Dim>,
    pub ends: Ends<Access>,
    /// At least one.
    pub stages: Vec<Stage>,
}

impl Pass {
    /// Where an end's points are real, so is the exchange beside a stage that only moves them. The
    /// generator then knows that they are, and leaves out the arithmetic of their imaginary parts.
    pub fn new(dims: Vec<Dim>, ends: Ends<Access>, mut stages: Vec<Stage>) -> Self {
        if let [first, _, ..] = &mut stages[..] {
            first.writes_reals |= first.only_moves() && ends.load.has_real_points();
        }
        if let [.., before, last] = &mut stages[..] {
            before.writes_reals |= last.only_moves() && ends.store.has_real_points();
        }
        Self { dims, ends, stages }
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.stages.iter().flat_map(|stage| stage.steps.iter())
    }

    /// The stage that loads from global memory, or that stores there.
    pub fn end_stage(&self, way: Way) -> &Stage {
        &self.stages[if way == Way::Load { 0 } else { self.stages.len() - 1 }]
    }

    /// A tile as it is loaded, or as it is stored.
    pub fn end_extents(&self, way: Way) -> Vec<Extent> {
        if way == Way::Load {
            tile_extents(&self.dims)
        } else {
            self.end_stage(way).extents.clone()
        }
    }

    pub fn batch_dim(&self) -> usize {
        self.dims.iter().position(|dim| dim.role == Role::Batch).expect("every pass has a batch")
    }

    /// How the batch falls into tiles.
    pub fn blocking(&self) -> Blocking {
        let others = self.dims.iter().filter(|dim| dim.role != Role::Batch);
        let parts = others.map(Dim::tiles).product();
        Blocking { transforms: self.dims[self.batch_dim()].tile, parts }
    }

    /// The tables that its points are multiplied by.
    pub fn multipliers(&self) -> impl Iterator<Item = &Access> {
        self.steps().filter_map(|step| step.properties().multiplier)
    }

    /// Whether tiles that run at the same time should be neighbours in the batch: because they
    /// are in memory, or because they then share their part of a large table.
    pub fn batch_first(&self, precision: Precision) -> bool {
        const LARGE_TABLE_BYTES: u64 = 2 << 20;
        let shared_out = (0..self.dims.len()).filter(|&dim| self.dims[dim].tiles() > 1);
        let nearest = shared_out.min_by_key(|&dim| self.ends.load.byte_stride(dim, precision));
        let is_shared = |by: &Access| by.byte_stride(self.batch_dim(), precision) == u64::MAX;
        nearest.is_some_and(|dim| self.dims[dim].role == Role::Batch)
            || self
                .multipliers()
                .any(|by| is_shared(by) && by.span_bytes(precision) >= LARGE_TABLE_BYTES)
    }
}

impl Access {
    /// Whether its points have no imaginary parts.
    fn has_real_points(&self) -> bool {
        let mut maps = self.terms.iter().flat_map(|term| term.encoding.maps());
        self.layout == Layout::Real
            && self.detector.is_none()
            && maps.all(|map| map.part == Part::Real)
            && !self.terms.iter().any(|term| term.is_half_spectrum())
    }
}

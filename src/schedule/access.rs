//! Where the points of a pass lie in global memory.

use super::alignment::CyclicShift;
use super::dim::Linear;
use super::term::{Encoding, Term};
use crate::problem::{Along, Detector, Layout, Operand, Placement, Precision, Storage};
use crate::tables::Table;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Input,
    Output,
    /// From this many scalars into the scratch buffer.
    Scratch(u64),
    Operand(Operand),
    Table(Table),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub place: Place,
    pub layout: Layout,
    pub storage: Storage,
    /// The transform's first load or last store, to which callbacks, direction and scale attach.
    pub outermost: bool,
    /// Of the last store. Its layout is then real, whatever its points are.
    pub detector: Option<Detector>,
    /// An element's index is the sum of these.
    pub terms: Vec<Term>,
    pub cyclic_shift: Option<CyclicShift>,
}

impl Access {
    pub fn interleaved(place: Place, terms: Vec<Term>) -> Self {
        let (layout, storage) = (Layout::Interleaved, Storage::Native);
        Self { place, layout, storage, outermost: false, detector: None, terms, cyclic_shift: None }
    }

    pub fn table(table: Table, index: Linear) -> Self {
        let term = Term::plain(index, table.entries());
        Self::interleaved(Place::Table(table), vec![term])
    }

    /// A caller's array of reals, whose terms may be those of data that has signs in its maps.
    pub fn reals(operand: Operand, mut terms: Vec<Term>) -> Self {
        for term in &mut terms {
            if let Encoding::Reals(maps) = &mut term.encoding {
                maps.iter_mut().for_each(|map| map.negate = false);
            }
        }
        Self { layout: Layout::Real, ..Self::interleaved(Place::Operand(operand), terms) }
    }

    /// For each axis that has weights, where those of its elements lie.
    pub fn weights(&self) -> impl Iterator<Item = Self> {
        self.terms.iter().filter_map(|term| {
            let along = Along { band: term.along.band, ..Along::default() };
            Some(Self::reals(term.along.weights?, vec![Term { stride: 1, along, ..term.clone() }]))
        })
    }

    pub fn is_callers(&self) -> bool {
        matches!(self.place, Place::Input | Place::Output)
    }

    pub fn is_scratch(&self) -> bool {
        matches!(self.place, Place::Scratch(_))
    }

    pub fn is_phase_factors(&self) -> bool {
        matches!(self.place, Place::Table(Table::PhaseFactors { .. }))
    }

    pub fn shares_memory(&self, other: &Self, placement: Placement) -> bool {
        self.place == other.place
            || placement == Placement::InPlace && self.is_callers() && other.is_callers()
    }

    /// Bytes from one element to the next in one of its buffers.
    pub fn element_bytes(&self, precision: Precision) -> u64 {
        self.layout.element_bytes(self.storage, precision)
    }

    /// Bytes that one point takes up, wherever its parts lie.
    pub fn point_bytes(&self, precision: Precision) -> u64 {
        let apart = self.layout == Layout::Planar
            || self.terms.iter().any(|term| term.encoding.is_halfcomplex());
        let elements: u64 = self.terms.iter().map(|term| term.encoding.width()).product();
        (1 + u64::from(apart)) * elements * self.element_bytes(precision)
    }

    /// Bytes of one point that lie together.
    pub fn unit_bytes(&self, precision: Precision) -> u64 {
        let together = self.terms.iter().filter(|term| term.stride == 1);
        together.map(|term| term.encoding.width()).product::<u64>() * self.element_bytes(precision)
    }

    /// The share of the points of dims with these extents that are not padding.
    pub fn held_share(&self, extent: impl Fn(usize) -> u64) -> f64 {
        let share = |term: &Term| {
            let points: f64 = term.index.dims().map(|dim| extent(dim) as f64).product();
            match term.along.band {
                Some(band) => term.elements as f64 / band.whole as f64,
                None if term.is_half_spectrum() => 1.0,
                None => (term.len as f64 / points).min(1.0),
            }
        };
        self.terms.iter().map(share).product()
    }

    /// Of a table or spectrum.
    pub fn span_bytes(&self, precision: Precision) -> u64 {
        let last: u64 = self.terms.iter().map(|term| (term.elements - 1) * term.stride).sum();
        (last + 1) * self.element_bytes(precision)
    }

    /// Bytes from one point to the next along a dim; the most there is if it plays no part.
    pub fn byte_stride(&self, dim: usize, precision: Precision) -> u64 {
        let along =
            |term: &Term| Some(term.index.weight(dim)? * term.stride * term.encoding.width());
        let elements = self.terms.iter().find_map(along);
        elements.map_or(u64::MAX, |elements| elements * self.element_bytes(precision))
    }
}

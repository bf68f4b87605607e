//! Where the points of a pass lie in global memory.

use super::alignment::Rotation;
use crate::problem::{Layout, Placement, Precision};
use crate::tables::Table;

/// A weighted sum of the coordinates of some dims, as `(dim, weight)`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Linear(pub Vec<(usize, u64)>);

impl Linear {
    pub fn of(dim: usize) -> Self {
        Self(vec![(dim, 1)])
    }

    pub fn weight(&self, dim: usize) -> Option<u64> {
        self.0.iter().find(|term| term.0 == dim).map(|term| term.1)
    }
}

/// One part of complex point `i` is the real element `first + step * i`, if that exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tap {
    /// 0 for the real part, 1 for the imaginary.
    pub part: usize,
    pub first: i64,
    pub step: i64,
    pub negate: bool,
}

impl Tap {
    /// Neighbouring elements make a point.
    pub const PAIRS: [Self; 2] = [Self::real(0, 2), Self::imaginary(1, 2)];

    pub const fn real(first: i64, step: i64) -> Self {
        Self { part: 0, first, step, negate: false }
    }

    pub const fn imaginary(first: i64, step: i64) -> Self {
        Self { part: 1, ..Self::real(first, step) }
    }

    pub const fn sign(&self) -> f64 {
        if self.negate { -1.0 } else { 1.0 }
    }

    pub const fn negated(self, negate: bool) -> Self {
        Self { negate: self.negate != negate, ..self }
    }
}

/// Of the frequencies that some digits of an odd real line make, only those are kept whose lowest
/// digit other than 0 is in its lower half. The others are their conjugates.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fold {
    /// Their dims and radices, lowest first.
    pub digits: Vec<(usize, u64)>,
    pub form: Folded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Folded {
    /// Point `i` of a line of this length is element `i`, or the conjugate of element `n - i`.
    Hermitian(u64),
    /// As many reals as the line has: an imaginary part lies where that lowest digit is negated.
    Reals,
}

/// What one axis adds to an address.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    pub index: Linear,
    /// Points from this index on load as zero and are not stored.
    pub len: u64,
    pub stride: u64,
    /// How points are made of real elements; empty if points are the elements.
    pub taps: Vec<Tap>,
    /// Elements that exist along the axis.
    pub elements: u64,
    pub fold: Option<Fold>,
}

impl Term {
    pub fn plain(index: Linear, len: u64) -> Self {
        Self { index, len, stride: 1, taps: Vec::new(), elements: len, fold: None }
    }

    /// The range of its lowest digit, if it has several and ends with a whole row of that one.
    pub fn row(&self) -> Option<u64> {
        let weights = self.index.0.iter().map(|part| part.1).filter(|&weight| weight > 1);
        let row = weights.clone().min().filter(|_| self.fold.is_none())?;
        weights.chain([self.len]).all(|count| count.is_multiple_of(row)).then_some(row)
    }

    /// Puts its rows `pitch` apart.
    pub fn pitch_rows(&mut self, row: u64, pitch: u64) {
        let weights = self.index.0.iter_mut().map(|part| &mut part.1).filter(|w| **w > 1);
        weights.chain([&mut self.len, &mut self.elements]).for_each(|n| *n = *n / row * pitch);
    }

    fn is_folded_to_reals(&self) -> bool {
        self.fold.as_ref().is_some_and(|fold| fold.form == Folded::Reals)
    }

    pub fn has_real_elements(&self) -> bool {
        !self.taps.is_empty() || self.is_folded_to_reals()
    }

    /// Elements from one point's to the next's.
    pub fn tap_step(&self) -> u64 {
        self.taps.iter().map(|tap| tap.step.unsigned_abs()).fold(1, u64::max)
    }

    /// Whether it runs along memory, but its points do not follow the order of the elements.
    pub fn is_shuffled(&self) -> bool {
        self.stride == 1 && self.taps.iter().any(|tap| tap.step < 0)
    }

    /// Neighbouring elements that one point takes up.
    fn width(&self) -> u64 {
        1 + u64::from([0, 1].iter().all(|&part| self.taps.iter().any(|tap| tap.part == part)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Input,
    Output,
    /// From this many scalars into the scratch buffer.
    Scratch(u64),
    Spectrum,
    Table(Table),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub place: Place,
    pub layout: Layout,
    pub half: bool,
    /// The transform's first load or last store, to which callbacks, direction and scale attach.
    pub edge: bool,
    pub terms: Vec<Term>,
    pub rotation: Option<Rotation>,
}

impl Access {
    pub fn interleaved(place: Place, terms: Vec<Term>) -> Self {
        Self { place, layout: Layout::Interleaved, half: false, edge: false, terms, rotation: None }
    }

    pub fn table(table: Table, index: Linear) -> Self {
        let term = Term::plain(index, table.entries());
        Self::interleaved(Place::Table(table), vec![term])
    }

    pub fn is_callers(&self) -> bool {
        matches!(self.place, Place::Input | Place::Output)
    }

    pub fn is_ramp(&self) -> bool {
        matches!(self.place, Place::Table(Table::Ramp { .. }))
    }

    pub fn shares_memory(&self, other: &Self, placement: Placement) -> bool {
        self.place == other.place
            || placement == Placement::InPlace && self.is_callers() && other.is_callers()
    }

    /// Bytes from one element to the next in one of its buffers.
    pub fn element_bytes(&self, precision: Precision) -> u64 {
        self.layout.element_bytes(self.half, precision)
    }

    /// Bytes that one point takes up, wherever its parts lie.
    pub fn point_bytes(&self, precision: Precision) -> u64 {
        let apart =
            self.layout == Layout::Planar || self.terms.iter().any(Term::is_folded_to_reals);
        let elements: u64 = self.terms.iter().map(Term::width).product();
        (1 + u64::from(apart)) * elements * self.element_bytes(precision)
    }

    /// The share of the points of dims with these extents that are not padding.
    pub fn held_share(&self, extent: impl Fn(usize) -> u64) -> f64 {
        let share = |term: &Term| {
            let points: f64 = term.index.0.iter().map(|part| extent(part.0) as f64).product();
            if term.fold.is_some() { 1.0 } else { (term.len as f64 / points).min(1.0) }
        };
        self.terms.iter().map(share).product()
    }

    /// Of a table or spectrum.
    pub fn span_bytes(&self, precision: Precision) -> u64 {
        let last: u64 = self.terms.iter().map(|term| (term.elements - 1) * term.stride).sum();
        (last + 1) * self.element_bytes(precision)
    }

    /// Bytes of one point that lie together.
    pub fn unit_bytes(&self, precision: Precision) -> u64 {
        let together = self.terms.iter().filter(|term| term.stride == 1).map(Term::width);
        together.product::<u64>() * self.element_bytes(precision)
    }

    /// Bytes from one point to the next along a dim; the most there is if it plays no part.
    pub fn byte_stride(&self, dim: usize, precision: Precision) -> u64 {
        let along = |term: &Term| Some(term.index.weight(dim)? * term.stride * term.width());
        let elements = self.terms.iter().find_map(along);
        elements.map_or(u64::MAX, |elements| elements * self.element_bytes(precision))
    }
}

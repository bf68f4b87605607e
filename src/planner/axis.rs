//! One axis of a problem, reduced to a forward complex DFT with something to do at either end.
//!
//! Backward transforms are never planned: they are the adjoints of forward ones.

use crate::problem::{Band, Direction};
use crate::schedule::{Ends, RealMap};
use crate::tables::Table;

/// What the points of the complex DFT are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Complex,
    /// An even number of reals, packed in pairs. See `algorithm::real_even`.
    Paired,
    /// Each real is a point of its own. See `algorithm::real_odd`.
    Unpaired,
}

/// The part of an axis that is in memory.
#[derive(Clone, Copy)]
pub struct Held {
    pub elements: u64,
    pub band: Option<Band>,
}

impl Held {
    /// No position from this one on is held.
    pub fn end(self) -> u64 {
        self.band.map_or(self.elements, |band| band.whole)
    }
}

/// The data in the time domain, or in the frequency domain.
#[derive(Clone, Debug, PartialEq)]
pub struct Domain {
    /// Points that are loaded or stored.
    pub len: u64,
    /// How those are made of real elements; empty if they are the elements.
    pub maps: Vec<RealMap>,
    pub elements: u64,
    /// Which elements those are, if not the first ones.
    pub band: Option<Band>,
    /// Multiplies the points.
    pub phase_factors: Option<Table>,
}

impl Domain {
    pub fn complex(len: u64) -> Self {
        Self::real(len, Vec::new(), len)
    }

    pub fn real(len: u64, maps: Vec<RealMap>, elements: u64) -> Self {
        Self { len, maps, elements, band: None, phase_factors: None }
    }

    pub fn is_real(&self) -> bool {
        !self.maps.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct AxisTransform {
    /// Its place in `Problem::axes`.
    pub axis: usize,
    /// The length of the complex DFT.
    pub n: u64,
    pub signal: Signal,
    pub time: Domain,
    pub frequency: Domain,
    /// The result is multiplied by 2.
    pub doubled: bool,
    /// Backward if the adjoint is wanted of this axis alone.
    pub direction: Direction,
}

impl AxisTransform {
    pub fn new(n: u64, signal: Signal, time: Domain, frequency: Domain) -> Self {
        Self { axis: 0, n, signal, time, frequency, doubled: false, direction: Direction::Forward }
    }

    /// The domain that it loads.
    pub fn start(&self) -> &Domain {
        if self.direction == Direction::Forward { &self.time } else { &self.frequency }
    }

    /// The domain that it stores.
    pub fn end(&self) -> &Domain {
        if self.direction == Direction::Forward { &self.frequency } else { &self.time }
    }

    /// With only these elements in memory at its start and at its end.
    pub fn holding(mut self, held: Ends<Held>) -> Self {
        let held = if self.direction == Direction::Forward { held } else { held.swapped() };
        for (domain, held) in [(&mut self.time, held.load), (&mut self.frequency, held.store)] {
            (domain.elements, domain.band) = (held.elements, held.band);
        }
        self
    }

    /// Whether it is a cosine or sine transform.
    pub fn is_trig(&self) -> bool {
        self.frequency.is_real()
    }
}

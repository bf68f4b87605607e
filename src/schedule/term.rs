//! What one axis adds to an address.
//!
//! A *point* is a complex number that a pass computes with, and an *element* is what a buffer
//! holds at one index. For complex data they are the same. An [`Encoding`] covers the other cases.

use super::dim::Linear;
use crate::problem::Along;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Real,
    Imaginary,
}

impl Part {
    pub const BOTH: [Self; 2] = [Self::Real, Self::Imaginary];
}

/// One part of point `i` is the real element `first + step * i`, if that exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RealMap {
    pub part: Part,
    pub first: i64,
    pub step: i64,
    pub negate: bool,
}

impl RealMap {
    /// Each element is a point.
    pub const EACH: Self = Self::real(0, 1);
    /// Neighbouring elements make a point.
    pub const PAIRS: [Self; 2] = [Self::real(0, 2), Self::imaginary(1, 2)];

    pub const fn real(first: i64, step: i64) -> Self {
        Self { part: Part::Real, first, step, negate: false }
    }

    pub const fn imaginary(first: i64, step: i64) -> Self {
        Self { part: Part::Imaginary, ..Self::real(first, step) }
    }

    pub const fn sign(&self) -> f64 {
        if self.negate { -1.0 } else { 1.0 }
    }

    pub const fn negated_if(self, negate: bool) -> Self {
        Self { negate: self.negate != negate, ..self }
    }
}

/// Of the frequencies that some digits of an odd real line make, only those are kept whose lowest
/// digit other than 0 is in its lower half. The others are their conjugates. With the digits 3 and
/// 5, frequency `a + 3b` is kept if `a` is 1, or if `a` is 0 and `b` is at most 2.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HalfSpectrum {
    /// Their dims and radices, lowest first.
    pub digits: Vec<(usize, u64)>,
    pub form: HalfForm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HalfForm {
    /// Point `i` of a line of this length is element `i`, or the conjugate of element `n - i`.
    Hermitian(u64),
    /// As many reals as the line has, like FFTW's halfcomplex format: a point's imaginary part
    /// lies where its conjugate would.
    Halfcomplex,
}

/// How the points along an axis are made of elements.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Encoding {
    #[default]
    Points,
    Reals(Vec<RealMap>),
    HalfSpectrum(HalfSpectrum),
}

impl Encoding {
    /// Empty unless it is `Reals`.
    pub fn maps(&self) -> &[RealMap] {
        if let Self::Reals(maps) = self { maps } else { &[] }
    }

    pub fn half_spectrum(&self) -> Option<&HalfSpectrum> {
        if let Self::HalfSpectrum(half) = self { Some(half) } else { None }
    }

    pub fn is_halfcomplex(&self) -> bool {
        self.half_spectrum().is_some_and(|half| half.form == HalfForm::Halfcomplex)
    }

    pub fn is_pairs(&self) -> bool {
        self.maps() == RealMap::PAIRS
    }

    pub fn has_real_elements(&self) -> bool {
        matches!(self, Self::Reals(_)) || self.is_halfcomplex()
    }

    /// Elements from one point's to the next's.
    pub fn step(&self) -> u64 {
        self.maps().iter().map(|map| map.step.unsigned_abs()).fold(1, u64::max)
    }

    /// Neighbouring elements that one point takes up.
    pub fn width(&self) -> u64 {
        let has = |&part: &Part| self.maps().iter().any(|map| map.part == part);
        1 + u64::from(Part::BOTH.iter().all(has))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    pub index: Linear,
    /// Points from this index on load as zero and are not stored.
    pub len: u64,
    /// Its sign is in `along`.
    pub stride: u64,
    pub encoding: Encoding,
    /// Elements that exist along the axis.
    pub elements: u64,
    /// Its band comes between the encoding and the stride.
    pub along: Along,
}

impl Term {
    pub fn plain(index: Linear, len: u64) -> Self {
        Self {
            index,
            len,
            stride: 1,
            encoding: Encoding::Points,
            elements: len,
            along: Along::default(),
        }
    }

    pub fn is_half_spectrum(&self) -> bool {
        self.encoding.half_spectrum().is_some()
    }

    /// Whether it runs along memory, but its points do not follow the order of the elements.
    pub fn is_shuffled(&self) -> bool {
        self.stride == 1 && self.encoding.maps().iter().any(|map| map.step < 0)
    }
}

//! Integer expressions with known ranges, so that most bounds checks and divisions fold away.

use std::fmt::{self, Display, Formatter};
use std::ops::{Add, Mul, Sub};

use num_integer::Integer;

/// An integer variable of the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Atom {
    pub id: usize,
    pub min: i64,
    pub max: i64,
    /// The same throughout a tile.
    pub uniform: bool,
}

/// The id of the atom that counts a vector's lanes.
pub const LANE: usize = 0;

/// A constant plus multiples of atoms.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Index {
    pub constant: i64,
    /// Sorted, and with no factor of 0.
    terms: Vec<(Atom, i64)>,
}

impl Index {
    pub fn lane(lanes: u64) -> Self {
        Atom { id: LANE, min: 0, max: lanes as i64 - 1, uniform: false }.into()
    }

    pub fn min(&self) -> i64 {
        -(self * -1).max()
    }

    pub fn max(&self) -> i64 {
        let most = |&(atom, by): &(Atom, i64)| {
            i128::from(by) * i128::from(if by > 0 { atom.max } else { atom.min })
        };
        let sum = self.terms.iter().map(most).sum::<i128>() + i128::from(self.constant);
        sum.clamp((-i64::MAX).into(), i64::MAX.into()) as i64
    }

    pub fn is_constant(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn is_uniform(&self) -> bool {
        self.terms.iter().all(|term| term.0.uniform)
    }

    /// Whether a sum of some of its terms might not fit an `int`.
    pub fn is_wide(&self) -> bool {
        let size = |&(atom, by): &(Atom, i64)| by.abs().saturating_mul(atom.max.max(-atom.min));
        self.terms.iter().map(size).fold(self.constant.abs(), i64::saturating_add) > i32::MAX.into()
    }

    /// The terms that are `wanted`, without the constant.
    pub fn terms(&self, wanted: impl Fn(&Atom, i64) -> bool) -> Self {
        let terms = self.terms.iter().copied().filter(|(atom, by)| wanted(atom, *by));
        Self { constant: 0, terms: terms.collect() }
    }

    pub fn variable(&self) -> Self {
        self.terms(|_, _| true)
    }

    pub fn same_variable(&self, other: &Self) -> bool {
        self.terms == other.terms
    }

    /// The greatest common divisor of the atoms' factors; 0 if there are none.
    pub fn step(&self) -> i64 {
        self.terms.iter().fold(0, |divisor, term| divisor.gcd(&term.1))
    }

    /// Rounds down. `divisor` divides `step`.
    pub fn divided(&self, divisor: i64) -> Self {
        let terms = self.terms.iter().map(|&(atom, by)| (atom, by / divisor)).collect();
        Self { constant: self.constant.div_euclid(divisor), terms }
    }

    pub fn lane_stride(&self) -> i64 {
        self.terms.iter().find(|term| term.0.id == LANE).map_or(0, |term| term.1)
    }

    pub fn at_lane(&self, lane: i64) -> Self {
        self.terms(|atom, _| atom.id != LANE) + (self.constant + lane * self.lane_stride())
    }

    /// A lone atom, for code that runs only where it is at most `max`.
    pub fn up_to(&self, max: u64) -> Self {
        let narrowed =
            |&(atom, _): &(Atom, i64)| Atom { max: atom.max.min(max as i64), ..atom }.into();
        self.terms.first().map_or(self.clone(), narrowed)
    }
}

impl From<Atom> for Index {
    fn from(atom: Atom) -> Self {
        if atom.min == atom.max {
            atom.min.into()
        } else {
            Self { constant: 0, terms: vec![(atom, 1)] }
        }
    }
}

impl From<&Index> for Index {
    fn from(index: &Index) -> Self {
        index.clone()
    }
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Index {
            fn from(constant: $integer) -> Self {
                Self { constant: constant as i64, terms: Vec::new() }
            }
        }
    )*};
}
from_integers!(i32, i64, u64);

macro_rules! operators {
    ($($index:ty),*) => {$(
        impl<T: Into<Index>> Add<T> for $index {
            type Output = Index;
            fn add(self, other: T) -> Index {
                sum(self.into(), other.into())
            }
        }

        impl<T: Into<Index>> Sub<T> for $index {
            type Output = Index;
            fn sub(self, other: T) -> Index {
                sum(self.into(), multiple(other.into(), -1))
            }
        }

        impl<T: Into<i128>> Mul<T> for $index {
            type Output = Index;
            fn mul(self, factor: T) -> Index {
                multiple(self.into(), factor.into() as i64)
            }
        }
    )*};
}
operators!(Index, &Index);

fn sum(mut index: Index, other: Index) -> Index {
    index.constant += other.constant;
    for (atom, by) in other.terms {
        match index.terms.binary_search_by_key(&atom, |term| term.0) {
            Ok(at) => index.terms[at].1 += by,
            Err(at) => index.terms.insert(at, (atom, by)),
        }
    }
    index.terms.retain(|term| term.1 != 0);
    index
}

fn multiple(mut index: Index, factor: i64) -> Index {
    index.constant *= factor;
    index.terms.iter_mut().for_each(|term| term.1 *= factor);
    index.terms.retain(|term| term.1 != 0);
    index
}

impl Display for Index {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let cast = if self.is_wide() { "(long)" } else { "" };
        let term = |&(atom, by): &(Atom, i64)| match by.abs() {
            1 => (by, format!("{cast}cf_{}", atom.id)),
            size => (by, format!("{cast}cf_{} * {size}", atom.id)),
        };
        let constant = Some(self.constant).filter(|&c| c != 0 || self.is_constant());
        let parts = self.terms.iter().map(term).chain(constant.map(|c| (c, c.abs().to_string())));
        parts.enumerate().try_for_each(|(place, (by, text))| {
            let signs = if place == 0 { ["", "-"] } else { [" + ", " - "] };
            write!(f, "{}{text}", signs[usize::from(by < 0)])
        })
    }
}

/// Holds where none of its indices is negative. The default always holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Guard(Vec<Index>);

impl Guard {
    pub fn always(&self) -> bool {
        self.0.is_empty()
    }

    pub fn never(&self) -> bool {
        self.0.iter().any(|index| index.max() < 0)
    }

    pub fn indices(&self) -> &[Index] {
        &self.0
    }

    /// This, and `index >= 0`.
    pub fn and(mut self, index: Index) -> Self {
        if index.min() < 0 {
            let index = index.divided(index.step().max(1));
            match self.0.iter_mut().find(|known| known.same_variable(&index)) {
                Some(known) => known.constant = known.constant.min(index.constant),
                None => self.0.push(index),
            }
        }
        self
    }

    /// This, and `index < end`.
    pub fn below(self, index: &Index, end: impl Into<Index>) -> Self {
        self.and(end.into() - index - 1)
    }

    /// This, and `0 <= index < end`.
    pub fn within(self, index: &Index, end: u64) -> Self {
        self.and(index.clone()).below(index, end)
    }

    /// The guards under which this one holds for some lanes at best, and for all.
    pub fn across(&self, lanes: u64) -> [Self; 2] {
        [true, false].map(|best| {
            let lane =
                |index: &Index| if (index.lane_stride() > 0) == best { lanes - 1 } else { 0 };
            self.0.iter().fold(Self::default(), |all, i| all.and(i.at_lane(lane(i) as i64)))
        })
    }
}

impl Display for Guard {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let test = |index: &Index| match index.terms.first() {
            Some(term) if term.1 < 0 => format!("{} <= {}", index.variable() * -1, index.constant),
            _ => format!("{} >= {}", index.variable(), -index.constant),
        };
        write!(f, "{}", self.0.iter().map(test).collect::<Vec<_>>().join(" && "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn atom(id: usize, max: i64) -> Index {
        Atom { id, min: 0, max, uniform: false }.into()
    }

    #[test]
    fn guards_fold_by_range_and_keep_the_tightest_bound() {
        let index = atom(1, 15) * 2 + 1;
        assert!(Guard::default().within(&index, 32).always());
        assert!(Guard::default().within(&(&index + 40), 32).never());
        assert_eq!(
            Guard::default().below(&index, 20).below(&atom(1, 15), 12).to_string(),
            "cf_1 <= 9"
        );
    }

    #[test]
    fn sums_that_may_overflow_an_int_are_long() {
        assert_eq!((atom(1, 15) * 4 - atom(2, 3) - 7).to_string(), "cf_1 * 4 - cf_2 - 7");
        assert_eq!(
            (atom(1, 1 << 20) * 4096 + atom(2, 3)).to_string(),
            "(long)cf_1 * 4096 + (long)cf_2"
        );
    }
}

//! What the algorithms build their passes of: the digits of a factored axis, and its share of a pass.
//!
//! With the factors 4 and 8, an index into 32 points has two digits, `a < 4` and `b < 8`. As a time
//! it is `8a + b`, and as a frequency `a + 4b`.

use crate::planner::logical::LogicalStep;
use crate::schedule::{Dft, Dim, Ends, Linear, Term};

/// One axis's share of a pass.
pub struct AxisPass {
    /// Those from `Digits::base` on.
    pub dims: Vec<Dim>,
    pub steps: Vec<LogicalStep>,
    pub ends: Ends<Term>,
    /// As `LogicalPass::moves`.
    pub moves: bool,
}

/// Digit `i` is dim `base + i`.
#[derive(Clone, Copy)]
pub struct Digits<'a> {
    pub factors: &'a [u64],
    pub base: usize,
}

impl Digits<'_> {
    /// Dims that follow an axis's digits, in case `real_even` needs them.
    pub const SPARE_DIMS: usize = 2;

    pub fn count(&self) -> usize {
        self.factors.len()
    }

    /// The index along the axis, where digit `i` weighs as in a frequency if `as_frequency(i)`, and
    /// otherwise as in a time.
    pub fn index(&self, as_frequency: impl Fn(usize) -> bool) -> Linear {
        let factors = self.factors;
        let below = |i: usize| if as_frequency(i) { &factors[..i] } else { &factors[i + 1..] };
        Linear((0..self.count()).map(|i| (self.base + i, below(i).iter().product())).collect())
    }

    pub fn time(&self) -> Linear {
        self.index(|_| false)
    }

    /// The frequency that the first `done` digits make.
    pub fn frequency(&self, done: usize) -> Linear {
        Self { factors: &self.factors[..done], ..*self }.index(|_| true)
    }

    /// The DFT along one digit, with the twiddles for the digits before it.
    pub fn dft(&self, digit: usize) -> Dft {
        let outer_len = self.factors[..digit].iter().product();
        let plain = Dft::new(self.base + digit, self.factors[digit]);
        Dft { outer: self.frequency(digit), outer_len, ..plain }
    }

    /// A pass whose tiles hold all of the digits that are `owned`.
    pub fn pass(
        &self,
        owned: impl Fn(usize) -> bool,
        steps: Vec<LogicalStep>,
        indices: Ends<Linear>,
    ) -> AxisPass {
        let dim = |(i, &n)| if owned(i) { Dim::owned(n) } else { Dim::independent(n) };
        let dims = self.factors.iter().enumerate().map(dim).collect();
        let ends = indices.map(|index| Term::plain(index.clone(), self.factors.iter().product()));
        AxisPass { dims, steps, ends, moves: false }
    }
}

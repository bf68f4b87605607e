//! One line's share of each sweep: its digits as dims, their steps, and where the points lie.

use std::ops::Range;

use super::access::{Access, Fold, Folded, Linear, Term};
use super::line::{End, Line, Signal};
use super::pass::{Dim, Permutation, Radix, Role, Step, Unpack};
use super::route::{First, Scheme, Split};
use super::sweep::Sweep;
use crate::tables::Table;

fn transform(dim: usize, n: u64, time_len: u64) -> Radix {
    Radix {
        dim,
        radix: n,
        done: 1,
        todo: 1,
        time_len,
        frequency_len: n,
        outer: Linear::default(),
        outer_len: 1,
        halved: false,
        backward: false,
    }
}

fn multiply(table: Table, index: Linear) -> Step {
    Step::Multiply { by: Access::table(table, index), conjugate: false }
}

fn backward(radix: Radix) -> Step {
    Step::Radix(radix).adjoint()
}

fn rader(dim: usize, prime: u64) -> Vec<Step> {
    let inner = transform(dim, prime - 1, prime - 1);
    let by = Access::table(Table::RaderSpectrum { prime }, Linear::of(dim));
    vec![
        Step::Scatter(Permutation { dim, prime, inverse: false }),
        Step::Radix(inner.clone()),
        Step::RaderProduct { dim, by, conjugate: false },
        backward(inner),
        Step::Gather(Permutation { dim, prime, inverse: true }),
    ]
}

fn bluestein(dim: usize, n: u64, length: u64, wanted: u64) -> Vec<Step> {
    let chirp = multiply(Table::Chirp { n }, Linear::of(dim));
    vec![
        chirp.clone(),
        Step::Radix(transform(dim, length, n)),
        multiply(Table::FilterSpectrum { n, factors: vec![length] }, Linear::of(dim)),
        backward(transform(dim, length, wanted)),
        chirp,
    ]
}

/// One line, with dims for its factors from `base` on, then two for mirroring.
pub struct Digits<'a> {
    pub line: &'a Line,
    pub split: &'a Split,
    pub base: usize,
    /// The points stay in the order of time until the schedule's last sweep, which changes
    /// buffers anyway. Reordering any earlier would take a second scratch buffer.
    pub defers: bool,
}

impl Digits<'_> {
    fn factors(&self) -> &[u64] {
        &self.split.factors
    }

    /// The factors once `done` of them are transformed.
    fn kept(&self, done: usize) -> Vec<u64> {
        let mut kept = self.factors().to_vec();
        if done > 0 && self.split.halves(self.line) {
            kept[0] = kept[0] / 2 + 1;
        }
        kept
    }

    /// The index along the line. A digit `i` weighs as in a frequency if `as_frequency(i)`, and
    /// otherwise as in a time, where the first factor is the highest digit.
    fn index(&self, digits: Range<usize>, as_frequency: impl Fn(usize) -> bool) -> Linear {
        let factors = self.factors();
        let below = |i: usize| if as_frequency(i) { &factors[..i] } else { &factors[i + 1..] };
        Linear(digits.map(|i| (self.base + i, below(i).iter().product())).collect())
    }

    /// Whether it is an odd real line of several factors, which keeps half of what it has made.
    fn folds(&self) -> bool {
        self.split.halves(self.line) && self.factors().len() > 1
    }

    fn fold(&self, done: usize, form: Folded) -> Option<Fold> {
        let digits = (self.base..).zip(self.factors()[..done].iter().copied());
        self.folds().then(|| Fold { digits: digits.collect(), form })
    }

    /// Whether its first pass puts the digits in the order of frequency.
    fn reorders(&self) -> bool {
        matches!(self.split.scheme, Scheme::Factors { .. }) && !self.defers && !self.folds()
    }

    /// Where the points lie once `done` factors are transformed.
    fn position(&self, done: usize) -> Linear {
        let count = self.factors().len();
        self.index(0..count, |i| match self.split.scheme {
            Scheme::Factors { .. } => done > 0 && self.reorders(),
            Scheme::Palindrome => i.min(count - 1 - i) < done,
            Scheme::Bluestein => false,
        })
    }

    /// The frequency that the first `done` factors make.
    fn frequency(&self, done: usize) -> Linear {
        self.index(0..done, |_| true)
    }

    fn butterflies(&self, digit: usize) -> Radix {
        let n = self.factors()[digit];
        let outer_len = self.factors()[..digit].iter().product();
        Radix { outer: self.frequency(digit), outer_len, ..transform(self.base + digit, n, n) }
    }

    fn factor_steps(&self, digit: usize) -> Vec<Step> {
        let (dim, n) = (self.base + digit, self.factors()[digit]);
        let wanted = self.kept(digit + 1)[digit];
        match self.split.scheme {
            Scheme::Factors { first: First::Rader, .. } if digit == 0 => rader(dim, n),
            Scheme::Factors { first: First::Bluestein(length), .. } if digit == 0 => {
                bluestein(dim, n, length, wanted)
            }
            _ if n == 1 => Vec::new(),
            _ => {
                let halved = wanted < n && n % 2 == 1;
                vec![Step::Radix(Radix {
                    frequency_len: wanted,
                    halved,
                    ..self.butterflies(digit)
                })]
            }
        }
    }

    /// Pass `number` of a convolution that runs through the factors and back.
    fn convolution_steps(&self, number: usize, digit: usize) -> Vec<Step> {
        let (n, middle) = (self.line.n, self.factors().len() - 1);
        let chirp = || multiply(Table::Chirp { n }, self.position(0));
        let filter = || Table::FilterSpectrum { n, factors: self.factors().to_vec() };
        let steps = [
            (number == 0).then(chirp),
            (number <= middle).then(|| Step::Radix(self.butterflies(digit))),
            (number == middle).then(|| multiply(filter(), self.position(0))),
            (number >= middle).then(|| backward(self.butterflies(digit))),
            (number == 2 * middle).then(chirp),
        ];
        steps.into_iter().flatten().collect()
    }

    pub fn pass_count(&self) -> usize {
        let unpacks_apart = self.split.scheme == Scheme::Bluestein && self.split.mirrors(self.line);
        self.split.passes().len() + usize::from(unpacks_apart)
    }

    /// Adds the line's share of its pass `number` to `sweep`.
    pub fn add_pass(&self, number: usize, sweep: &mut Sweep) {
        let (line, count) = (self.line, self.factors().len());
        let passes = self.split.passes();
        let last = number + 1 == self.pass_count();
        sweep.dims[line.axis] = Dim::UNUSED;
        let Some(digits) = passes.get(number).cloned() else {
            let index = self.mirror(line.n, self.base, sweep);
            sweep.dims[self.base] = Dim::owned(1);
            sweep.load[line.axis] = Term::plain(index.clone(), line.n);
            return self.finish(index, self.base, sweep);
        };
        for (i, factor) in self.kept(digits.start).into_iter().enumerate() {
            let swapped = self.split.scheme == Scheme::Palindrome && i + 1 + digits.start == count;
            let owned = digits.contains(&i) || swapped && i > digits.start;
            sweep.dims[self.base + i] = if owned { Dim::owned(factor) } else { Dim::lines(factor) };
        }
        let (mut from, mut to) = (self.position(digits.start), self.position(digits.end));
        if number == 0 {
            sweep.steps.extend(line.time.ramp.clone().map(|ramp| multiply(ramp, from.clone())));
        }
        match self.split.scheme {
            Scheme::Bluestein => sweep.steps.extend(self.convolution_steps(number, digits.start)),
            _ => sweep.steps.extend(digits.clone().flat_map(|digit| self.factor_steps(digit))),
        }
        let top = self.base + count - 1;
        if last && self.split.mirrors(line) {
            sweep.dims[self.base..top].fill(Dim::UNUSED);
            from = self.mirror(line.n / self.factors()[count - 1], top, sweep);
            to = from.clone();
        }
        let between = |index, len, done| Term {
            fold: self.fold(done, Folded::Reals),
            ..Term::plain(index, len)
        };
        let length = self.factors().iter().product();
        sweep.load[line.axis] = match number {
            0 => end_term(&line.time, from),
            _ => between(from, length, digits.start),
        };
        let stored = if number + 1 == passes.len() { line.n } else { length };
        sweep.store[line.axis] = between(to.clone(), stored, digits.end);
        let opens = self.reorders() || !line.time.taps.is_empty() && !self.folds();
        let closes = line.is_trig() || self.folds();
        sweep.moves |= passes.len() > 1 && (number == 0 && opens || last && closes);
        if last {
            self.finish(if self.folds() { self.frequency(count) } else { to }, top, sweep);
            sweep.store[line.axis].fold = self.fold(count - 1, Folded::Hermitian(line.n));
        }
    }

    /// Makes `sweep` put the frequencies of a line that `defers` in order.
    pub fn reorder(&self, sweep: &mut Sweep) {
        let (axis, count) = (self.line.axis, self.factors().len());
        if sweep.dims[axis] != Dim::UNUSED {
            sweep.dims[axis] = Dim::UNUSED;
            (self.base..).zip(self.factors()).for_each(|(dim, &n)| sweep.dims[dim] = Dim::lines(n));
            sweep.load[axis].index = self.position(count);
        }
        sweep.store[axis].index = self.frequency(count);
        sweep.moves = true;
    }

    /// Puts the `lines` lower frequencies in one mirrored dim, and gives the whole frequency.
    fn mirror(&self, lines: u64, top: usize, sweep: &mut Sweep) -> Linear {
        let mirrored = self.base + self.factors().len();
        let role = Role::Mirrored { lines, side: mirrored + 1 };
        sweep.dims[mirrored] = Dim { role, ..Dim::lines(lines / 2 + 1) };
        sweep.dims[mirrored + 1] = Dim::owned(2);
        for step in &mut sweep.steps {
            if let Step::Radix(radix) = step
                && radix.dim == top
            {
                radix.outer = Linear::of(mirrored);
            }
        }
        Linear(vec![(mirrored, 1), (top, lines)])
    }

    /// Adds what follows the complex transform, whose highest frequency digit is in `top`.
    fn finish(&self, frequency: Linear, top: usize, sweep: &mut Sweep) {
        let line = self.line;
        let mirrored = self.split.mirrors(line).then(|| self.base + self.factors().len());
        let n = sweep.dims[top].extent;
        sweep.steps.extend(match line.signal {
            Signal::Complex => None,
            Signal::Paired => Some(Step::Unpack(Unpack { dim: top, n, mirrored, backward: false })),
            Signal::Unpaired => {
                let nyquist = line.n.is_multiple_of(2).then_some(line.n / 2);
                Some(Step::Weigh { frequency: frequency.clone(), nyquist, backward: false })
            }
        });
        let ramp = line.frequency.ramp.clone();
        sweep.steps.extend(ramp.map(|ramp| multiply(ramp, frequency.clone())));
        sweep.steps.extend(line.doubled.then_some(Step::Double));
        sweep.store[line.axis] = end_term(&line.frequency, frequency);
    }
}

fn end_term(end: &End, index: Linear) -> Term {
    Term { taps: end.taps.clone(), elements: end.elements, ..Term::plain(index, end.len) }
}

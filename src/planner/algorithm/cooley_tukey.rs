//! The Cooley-Tukey algorithm: a DFT of length n1 * n2 as DFTs of lengths n1 and n2.
//!
//! With w(n) = exp(-2 pi i / n), the time j = n2 * j1 + j2 and the frequency k = k1 + n1 * k2,
//!
//!     X[k] = sum over j2 of w(n2)^(j2 k2) * w(n)^(j2 k1) * (sum over j1 of w(n1)^(j1 k1) * x[j])
//!
//! The inner sums are the first pass, and the outer sums the second. The factor between them is the
//! twiddle, which the second pass applies with those of its own butterflies. Applied to passes
//! like this, it is also called the four-step algorithm. More factors give more passes.
//!
//! For 6 = 2 * 3, the first pass transforms (x0, x3), (x1, x4) and (x2, x5). The second transforms
//! the three sums into X0, X2 and X4, and the three differences, times 1, w(6) and w(6)^2, into X1,
//! X3 and X5. Left where they were made, these lie in the order 0, 2, 4, 1, 3, 5, so one of the
//! passes must store its results somewhere else.
//!
//! It applies to any length, and with a single factor is just a DFT within a tile. The first factor
//! holds all primes that are too large for a butterfly, and goes to Rader's or Bluestein's algorithm.

use std::ops::Range;

use super::digits::{AxisPass, Digits};
use super::{bluestein, rader};
use crate::planner::axis::{AxisTransform, Signal};
use crate::planner::factoring::{
    Algorithm, Factoring, Method, Outline, Room, Sorting, short_factorisations,
};
use crate::planner::logical::{LogicalPass, LogicalStep};
use crate::planner::staging::work_per_point;
use crate::schedule::{Dft, Dim, Ends};

/// Unpacking needs the frequencies of the last pass in one dim.
fn may_join(axis: &AxisTransform, factors: &[u64]) -> bool {
    factors.len() > 1 + usize::from(axis.signal == Signal::Paired)
}

pub fn applies(axis: &AxisTransform, factoring: &Factoring, first: Method, joined: bool) -> bool {
    let first_applies = match first {
        Method::Butterflies => true,
        Method::Rader => rader::applies(factoring.factors[0]),
        Method::Bluestein(length) => bluestein::applies(factoring.factors[0], length),
    };
    first_applies
        && factoring.product() == axis.n
        && (!joined || may_join(axis, &factoring.factors))
}

pub fn factorings(axis: &AxisTransform, room: &Room) -> Vec<Factoring> {
    let (n, most, rough) = (axis.n, room.tile_points, room.rough_part(axis.n));
    let new =
        |first, joined, factors| Factoring::new(Algorithm::CooleyTukey { first, joined }, factors);
    if rough == 1 {
        let all = short_factorisations(n, 1, most).into_iter();
        return all.map(|factors| new(Method::Butterflies, false, factors)).collect();
    }
    let firsts = bluestein::lengths(rough, most).into_iter().map(Method::Bluestein);
    let firsts = firsts.chain(rader::pays(rough, room).then_some(Method::Rader));
    let rests = if rough == n { vec![vec![]] } else { short_factorisations(n / rough, 1, most) };
    let mut found = Vec::new();
    for (first, rest) in firsts.flat_map(|first| rests.iter().map(move |rest| (first, rest))) {
        let factors = [&[rough], &rest[..]].concat();
        found.extend(may_join(axis, &factors).then(|| new(first, true, factors.clone())));
        found.push(new(first, false, factors));
    }
    found
}

/// The digits that each pass transforms.
fn digits_of_passes(count: usize, joined: bool) -> impl Iterator<Item = Range<usize>> {
    let in_first = 1 + usize::from(joined);
    std::iter::once(0..in_first).chain((in_first..count).map(|digit| digit..digit + 1))
}

pub fn outlines(factors: &[u64], first: Method, joined: bool) -> Vec<Outline> {
    let outline = |digits: Range<usize>| {
        Outline::plain(factors[digits.clone()].iter().product(), digits.len() < factors.len())
    };
    let mut outlines: Vec<Outline> = digits_of_passes(factors.len(), joined).map(outline).collect();
    let rough = factors[0];
    let length = match first {
        Method::Butterflies => return outlines,
        Method::Rader => rough - 1,
        Method::Bluestein(length) => length,
    };
    outlines[0].points = outlines[0].points / rough * length.max(rough);
    outlines[0].work = 2.0 * work_per_point(length) * length as f64 / rough as f64;
    outlines
}

/// Only the lowest `wanted` frequencies of the first factor are made and carried on.
pub fn passes(
    digits: Digits,
    first: Method,
    joined: bool,
    sorting: Sorting,
    wanted: u64,
) -> Vec<AxisPass> {
    let steps = |digit: usize| -> Vec<LogicalStep> {
        match (digit, first, digits.factors[digit]) {
            (1.., ..) => vec![digits.dft(digit).into()],
            (_, Method::Rader, prime) => rader::steps(digits.base, prime),
            (_, Method::Bluestein(length), n) => bluestein::steps(digits.base, n, length, wanted),
            (_, Method::Butterflies, 1) => Vec::new(),
            (_, Method::Butterflies, _) => {
                vec![Dft { frequency_len: wanted, ..digits.dft(0) }.into()]
            }
        }
    };
    let position = |done: usize| digits.index(|_| done > 0 && sorting == Sorting::Early);
    let pass = |own: Range<usize>| {
        let indices = Ends { load: position(own.start), store: position(own.end) };
        let mut pass =
            digits.pass(|i| own.contains(&i), own.clone().flat_map(steps).collect(), indices);
        if own.start > 0 {
            pass.dims[0] = Dim::independent(wanted);
        }
        pass.moves = own.start == 0 && own.end < digits.count() && sorting == Sorting::Early;
        pass
    };
    digits_of_passes(digits.count(), joined).map(pass).collect()
}

/// Makes `last` put the frequencies of an axis in order, as `Sorting::Late` asks.
pub fn sort(digits: Digits, axis: usize, last: &mut LogicalPass) {
    if last.dims[axis] != Dim::UNUSED {
        last.dims[axis] = Dim::UNUSED;
        for (dim, &n) in (digits.base..).zip(digits.factors) {
            last.dims[dim] = Dim::independent(n);
        }
        last.ends.load[axis].index = digits.time();
    }
    last.ends.store[axis].index = digits.frequency(digits.count());
    last.moves = true;
}

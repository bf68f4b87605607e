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
//! It applies to any length, and with a single factor is just a DFT within a tile. A factor with a
//! large prime in it goes to Rader's or Bluestein's algorithm. Those have no butterflies to share
//! the twiddles with, so unless such a factor comes first, it has a table of them.

use std::iter::once;
use std::ops::Range;

use super::digits::{AxisPass, Digits};
use super::{bluestein, rader, real_odd};
use crate::numbers::{largest_prime_factor, prime_factors};
use crate::planner::axis::{AxisTransform, Signal};
use crate::planner::factoring::{
    Algorithm, Factoring, LARGEST_PRIME_RADIX, Method, Outline, Room, Sorting, short_factorisations,
};
use crate::planner::logical::{LogicalPass, LogicalStep};
use crate::planner::staging::{operations_per_point, work_per_point};
use crate::schedule::{Dft, Dim, Ends};
use crate::tables::Table;

/// Unpacking needs the frequencies of the last pass in one dim.
fn may_join(axis: &AxisTransform, factors: &[u64]) -> bool {
    factors.len() > 1 + usize::from(axis.signal == Signal::Paired)
}

/// Only the lowest `wanted` frequencies of the first factor are needed.
pub fn applies(axis: &AxisTransform, factoring: &Factoring, joined: bool, wanted: u64) -> bool {
    let method_applies = |(digit, (&n, method)): (usize, (&u64, &Method))| match *method {
        Method::Butterflies => true,
        Method::Rader => rader::applies(n),
        Method::Bluestein(length) => {
            bluestein::applies(n, if digit == 0 { wanted } else { n }, length)
        }
    };
    factoring.factors.iter().zip(&factoring.methods).enumerate().all(method_applies)
        && factoring.product() == axis.n
        && (!joined || may_join(axis, &factoring.factors))
}

fn factoring(joined: bool, factors: impl IntoIterator<Item = (u64, Method)>) -> Factoring {
    let (factors, methods) = factors.into_iter().unzip();
    Factoring { algorithm: Algorithm::CooleyTukey { joined }, factors, methods, shares_pass: false }
}

/// The likeliest ways to transform a factor, of whose frequencies `wanted` are needed.
fn methods(n: u64, wanted: u64, room: &Room) -> Vec<Method> {
    if room.rough_part(n) == 1 {
        return vec![Method::Butterflies];
    }
    let convolutions =
        bluestein::lengths(n, wanted, room.tile_points).into_iter().map(Method::Bluestein);
    rader::pays(n, room).then_some(Method::Rader).into_iter().chain(convolutions).collect()
}

/// All large primes are in the first factor.
fn rough_first(axis: &AxisTransform, rough: u64, room: &Room) -> Vec<Factoring> {
    let rests = match axis.n / rough {
        1 => vec![Vec::new()],
        smooth => short_factorisations(smooth, 1, room.tile_points),
    };
    let mut found = Vec::new();
    for first in methods(rough, real_odd::wanted(axis, rough, rough == axis.n), room) {
        for rest in &rests {
            let factors =
                once((rough, first)).chain(rest.iter().map(|&n| (n, Method::Butterflies)));
            let joined = factoring(true, factors.clone());
            found.extend(may_join(axis, &joined.factors).then_some(joined));
            found.push(factoring(false, factors));
        }
    }
    found
}

/// The large primes are shared among two passes, where together they would crowd a tile. Small
/// factors go into the convolutions, or are joined to the first.
fn rough_apart(axis: &AxisTransform, rough: u64, room: &Room) -> Vec<Factoring> {
    const SPLITS: usize = 4;
    const METHODS: usize = 2;
    let both_rough = |two: &Vec<u64>| two.len() == 2 && two.iter().all(|&n| room.rough_part(n) > 1);
    let splits = |n| short_factorisations(n, 2, room.tile_points).into_iter().filter(both_rough);
    let smooth = axis.n / rough;
    let joined = splits(rough).take(SPLITS).filter(|_| smooth > 1).map(|two| (two, Some(smooth)));
    let mut found = Vec::new();
    for (two, between) in splits(axis.n).take(SPLITS).map(|two| (two, None)).chain(joined) {
        let lasts = methods(two[1], two[1], room);
        for first in
            methods(two[0], real_odd::wanted(axis, two[0], false), room).into_iter().take(METHODS)
        {
            found.extend(lasts.iter().take(METHODS).map(|&last| {
                let between = between.map(|n| (n, Method::Butterflies));
                factoring(
                    between.is_some(),
                    once((two[0], first)).chain(between).chain([(two[1], last)]),
                )
            }));
        }
    }
    found
}

pub fn factorings(axis: &AxisTransform, room: &Room) -> Vec<Factoring> {
    let (mut found, rough) = (Vec::new(), room.rough_part(axis.n));
    if room.has_butterflies_for(axis.n) {
        let plain = |factors| Factoring::new(Algorithm::CooleyTukey { joined: false }, factors);
        found.extend(short_factorisations(axis.n, 1, room.tile_points).into_iter().map(plain));
    }
    if rough > 1 {
        found.extend(rough_first(axis, rough, room));
    }
    if 8 * rough > room.tile_points && largest_prime_factor(rough) < rough {
        found.extend(rough_apart(axis, rough, room));
    }
    found
}

/// The digits that each pass transforms.
fn digits_of_passes(count: usize, joined: bool) -> impl Iterator<Item = Range<usize>> {
    let in_first = 1 + usize::from(joined);
    once(0..in_first).chain((in_first..count).map(|digit| digit..digit + 1))
}

pub fn outlines(Factoring { factors, methods, .. }: &Factoring, joined: bool) -> Vec<Outline> {
    let outline = |digits: Range<usize>| {
        let mut outline = Outline::plain(1, digits.len() < factors.len());
        for (&n, method) in factors[digits.clone()].iter().zip(&methods[digits]) {
            let (length, work) = match *method {
                Method::Butterflies => (n, large_butterflies_work(n)),
                Method::Rader => (n - 1, 2.0 * work_per_point(n - 1)),
                Method::Bluestein(length) => (length, 2.0 * work_per_point(length)),
            };
            outline.points = outline.points.saturating_mul(length.max(n));
            outline.work += work * length as f64 / n as f64;
        }
        outline
    };
    digits_of_passes(factors.len(), joined).map(outline).collect()
}

/// As `Outline::work`.
fn large_butterflies_work(n: u64) -> f64 {
    let large = prime_factors(n).into_iter().filter(|&prime| prime > LARGEST_PRIME_RADIX);
    large.map(operations_per_point).sum()
}

/// The product with a digit's twiddles, and with its chirp if it is `chirped`. The table lies as
/// the points do, so that it is read in order.
fn twiddles(digits: Digits, digit: usize, sorting: Sorting, chirped: bool) -> LogicalStep {
    let Dft { dim, length, mut outer, outer_len, .. } = digits.dft(digit);
    let outer_fastest = sorting == Sorting::Early;
    outer.0.iter_mut().for_each(|(_, weight)| *weight *= if outer_fastest { 1 } else { length });
    outer.0.push((dim, if outer_fastest { outer_len } else { 1 }));
    LogicalStep::multiply(Table::Twiddles { outer_len, length, outer_fastest, chirped }, outer)
}

/// Only the lowest `wanted` frequencies of the first factor are made and carried on.
pub fn passes(
    digits: Digits,
    methods: &[Method],
    joined: bool,
    sorting: Sorting,
    wanted: u64,
) -> Vec<AxisPass> {
    let steps = |digit: usize| -> Vec<LogicalStep> {
        let (dim, n) = (digits.base + digit, digits.factors[digit]);
        let wanted = if digit == 0 { wanted } else { n };
        let twiddles = |chirped| (digit > 0).then(|| twiddles(digits, digit, sorting, chirped));
        match methods[digit] {
            Method::Butterflies if n == 1 => Vec::new(),
            Method::Butterflies => vec![Dft { frequency_len: wanted, ..digits.dft(digit) }.into()],
            Method::Rader => twiddles(false).into_iter().chain(rader::steps(dim, n)).collect(),
            Method::Bluestein(length) => bluestein::steps(dim, n, length, wanted, twiddles(true)),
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

//! Johnson and Burrus's in-place, in-order FFT, as Temperton extended it to mixed radices.
//!
//! It is the Cooley-Tukey algorithm for factors that read the same both ways. Sorting the
//! frequencies then only swaps digits of equal size: for the factors (a, b, a),
//!
//!     the time (j1 * b + j2) * a + j3 becomes the frequency (k3 * b + k2) * a + k1.
//!
//! A tile that holds both outer digits can transform the first and swap it with the last, and then
//! stores just where it loaded. For 4 = 2 * 2, the first pass transforms (x0, x2) and (x1, x3), and
//! stores the two sums at 0 and 2 and the two differences at 1 and 3. The second transforms those
//! pairs in place into (X0, X2) and (X1, X3).
//!
//! It needs no scratch, but its tiles hold the square of a factor, so it takes more passes. It is
//! offered only for complex data, and only when scratch is short.

use super::digits::{AxisPass, Digits};
use crate::numbers::divisors;
use crate::planner::axis::{AxisTransform, Signal};
use crate::planner::factoring::{Algorithm, Factoring, Outline, Room, short_factorisations};
use crate::schedule::Ends;

pub fn applies(axis: &AxisTransform, factoring: &Factoring) -> bool {
    let factors = factoring.factors.iter();
    axis.signal == Signal::Complex
        && factoring.product() == axis.n
        && factors.clone().eq(factors.rev())
}

pub fn factorings(axis: &AxisTransform, room: &Room) -> Vec<Factoring> {
    let (n, most) = (axis.n, room.tile_points);
    if !room.scarce_scratch || axis.signal != Signal::Complex || room.rough_part(n) > 1 {
        return Vec::new();
    }
    let around = |root: u64| {
        let halves = short_factorisations(root, 1, most.isqrt()).into_iter().take(2);
        halves.map(move |half| {
            let middle = Some(n / root / root).filter(|&middle| middle > 1);
            let factors = half.iter().copied().chain(middle).chain(half.iter().rev().copied());
            Factoring::new(Algorithm::JohnsonBurrus, factors.collect())
        })
    };
    let fits = |&root: &u64| root > 1 && n.is_multiple_of(root.saturating_mul(root));
    let roots = divisors(n).into_iter().filter(fits).filter(|root| n / root / root <= most);
    roots.take(6).flat_map(around).collect()
}

pub fn outlines(factors: &[u64]) -> Vec<Outline> {
    let outline = |(digit, &n): (usize, &u64)| {
        Outline::plain(if digit < factors.len() / 2 { n * n } else { n }, true)
    };
    factors.iter().enumerate().map(outline).collect()
}

pub fn passes(digits: Digits) -> Vec<AxisPass> {
    let opposite = |digit: usize| digits.count() - 1 - digit;
    let position = |done: usize| digits.index(|i| i.min(opposite(i)) < done);
    let pass = |digit: usize| {
        let owned = |i: usize| i == digit || i > digit && i == opposite(digit);
        let indices = Ends { load: position(digit), store: position(digit + 1) };
        digits.pass(owned, vec![digits.dft(digit).into()], indices)
    };
    (0..digits.count()).map(pass).collect()
}

//! Bluestein's algorithm, or the chirp z-transform: a DFT of any length n as a convolution.
//!
//! Since 2jk = j^2 + k^2 - (k - j)^2, the chirp c[j] = exp(-pi i j^2 / n) gives
//!
//!     X[k] = c[k] * sum over j of (x[j] * c[j]) * conj(c[k - j])
//!
//! The difference k - j runs from 1 - n to n - 1, and the chirp is even, so its two ends may share
//! an entry. A cyclic convolution of any length from 2n - 2 on will therefore do, and we choose one
//! with small factors. For n = 3 and a length of 4, the signal is (x0 c0, x1 c1, x2 c2, 0), the
//! filter is the conjugate of (c0, c1, c2, c1), and the first three results are kept.
//!
//! If only the lowest m frequencies are wanted, k - j stops at m - 1, and n + m - 1 points will do.
//! So the half spectrum of an odd real line takes a convolution of one and a half times its length.
//!
//! It is for lengths with a prime factor that is too large for a butterfly. A convolution that fits
//! in a tile is a list of steps for one factor of `cooley_tukey`. A longer one is factored itself:
//! it runs through its factors and back, and its spectrum is never put in order.

use super::digits::{AxisPass, Digits};
use super::real_odd;
use crate::numbers::smooth_numbers;
use crate::planner::axis::AxisTransform;
use crate::planner::factoring::{
    Algorithm, Factoring, Method, Outline, Room, short_factorisations,
};
use crate::planner::logical::LogicalStep;
use crate::planner::staging::work_per_point;
use crate::schedule::{Dft, Ends, Linear};
use crate::tables::{LONGEST_HOST_FILTER, Table};

/// Convolution lengths tried for each use of the algorithm.
const LENGTHS: usize = 4;

fn has_even_filter(n: u64, length: u64) -> bool {
    length >= 2 * n - 2
}

/// Only the lowest `wanted` of `n` frequencies are needed. The device makes only even filters.
pub fn applies(n: u64, wanted: u64, length: u64) -> bool {
    n > 1
        && (has_even_filter(n, length) || (n + wanted - 1..=LONGEST_HOST_FILTER).contains(&length))
}

fn filter_spectrum(n: u64, wanted: u64, factors: &[u64]) -> Table {
    let wanted = if has_even_filter(n, factors.iter().product()) { n } else { wanted };
    Table::FilterSpectrum { n, wanted, factors: factors.to_vec() }
}

/// The frequencies that are needed of a convolution over a whole axis.
pub fn wanted_of_axis(axis: &AxisTransform) -> u64 {
    real_odd::wanted(axis, axis.n, true)
}

/// The most promising lengths for the convolution that transforms `n` points.
pub fn lengths(n: u64, wanted: u64, most: u64) -> Vec<u64> {
    let primes = [2, 3, 5, 7, 11, 13];
    let shortest = (n + wanted - 1).min(2 * n - 2);
    let least = if shortest <= LONGEST_HOST_FILTER { shortest } else { 2 * n - 2 };
    let mut lengths = smooth_numbers(least, &primes[..if n < 1 << 14 { 6 } else { 3 }]);
    let power_of_two = lengths.last().copied().filter(|&m| m <= most);
    lengths.retain(|&m| m <= most);
    lengths.sort_by_cached_key(|&m| (m as f64 * work_per_point(m)) as u64);
    lengths.truncate(LENGTHS - 1);
    lengths.extend(power_of_two.filter(|m| !lengths.contains(m)));
    lengths
}

/// Those that convolve the whole axis, small factors and all.
pub fn factorings(axis: &AxisTransform, room: &Room) -> Vec<Factoring> {
    let (n, rough) = (axis.n, room.rough_part(axis.n));
    let of_length = |length| {
        let in_tile = (rough < n).then(|| Factoring {
            methods: vec![Method::Bluestein(length)],
            ..Factoring::new(Algorithm::CooleyTukey { joined: false }, vec![n])
        });
        let longer = short_factorisations(length, 2, room.tile_points).into_iter();
        in_tile
            .into_iter()
            .chain(longer.map(|factors| Factoring::new(Algorithm::Bluestein, factors)))
    };
    if rough == 1 {
        return Vec::new();
    }
    lengths(n, wanted_of_axis(axis), u64::MAX).into_iter().flat_map(of_length).collect()
}

/// Within a tile. Only the lowest `wanted` frequencies are made. `opening` may stand in for the
/// first product with the chirp.
pub fn steps(
    dim: usize,
    n: u64,
    length: u64,
    wanted: u64,
    opening: Option<LogicalStep>,
) -> Vec<LogicalStep> {
    let chirp = LogicalStep::multiply(Table::Chirp { n }, Linear::of(dim));
    vec![
        opening.unwrap_or_else(|| chirp.clone()),
        Dft { time_len: n, ..Dft::new(dim, length) }.into(),
        LogicalStep::multiply(filter_spectrum(n, wanted, &[length]), Linear::of(dim)),
        Dft { time_len: wanted, ..Dft::new(dim, length) }.adjoint().into(),
        chirp,
    ]
}

/// The digit that each pass transforms.
fn there_and_back(count: usize) -> impl Iterator<Item = usize> {
    (0..count).chain((0..count - 1).rev())
}

pub fn outlines(n: u64, factors: &[u64]) -> Vec<Outline> {
    let traffic = factors.iter().product::<u64>() as f64 / n as f64;
    let outline = |digit: usize| {
        let (points, strided) = (factors[digit], digit + 1 < factors.len());
        Outline { points, strided, traffic, work: traffic * work_per_point(points) }
    };
    there_and_back(factors.len()).map(outline).collect()
}

pub fn passes(axis: &AxisTransform, digits: Digits) -> Vec<AxisPass> {
    let (n, middle) = (axis.n, digits.count() - 1);
    let multiply = |table| LogicalStep::multiply(table, digits.time());
    let filter = || filter_spectrum(n, wanted_of_axis(axis), digits.factors);
    let pass = |(number, digit): (usize, usize)| {
        let steps = [
            (number == 0).then(|| multiply(Table::Chirp { n })),
            (number <= middle).then(|| digits.dft(digit).into()),
            (number == middle).then(|| multiply(filter())),
            (number >= middle).then(|| digits.dft(digit).adjoint().into()),
            (number == 2 * middle).then(|| multiply(Table::Chirp { n })),
        ];
        let steps = steps.into_iter().flatten().collect();
        let mut pass = digits.pass(|i| i == digit, steps, Ends::from_fn(|_| digits.time()));
        if number == 2 * middle {
            (pass.ends.store.len, pass.ends.store.elements) = (n, n);
        }
        pass
    };
    there_and_back(digits.count()).enumerate().map(pass).collect()
}

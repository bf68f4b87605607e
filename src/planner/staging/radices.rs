//! The choice of radices for one transform, and what their butterflies cost.

use crate::envelope::{Envelope, Mapping};
use crate::numbers::{divisors, largest_prime_factor, prime_factors, smooth_numbers};
use crate::planner::factoring::LARGEST_RADIX;

/// A pass on a GPU moves a point in the time of about so many operations.
pub const OPERATIONS_PER_MOVE: f64 = 150.0;

/// Floating-point instructions for each point of a butterfly.
pub fn operations_per_point(radix: u64) -> f64 {
    let of_prime = |prime| match prime {
        2 => 2.3,
        3 => 4.4,
        5 => 6.8,
        _ => prime as f64 + 2.0,
    };
    prime_factors(radix).into_iter().map(of_prime).sum()
}

/// The ways to make `n` of the fewest radices up to `most`, each in descending order. A prime
/// above `most` is a radix all the same.
fn shortest(n: u64, most: u64) -> Vec<Vec<u64>> {
    fn descend(n: u64, count: u32, allowed: &[u64]) -> Vec<Vec<u64>> {
        if count == 0 || n == 1 {
            return if n == 1 { vec![Vec::new()] } else { Vec::new() };
        }
        let usable = |&(_, &r): &(usize, &u64)| n.is_multiple_of(r) && r.saturating_pow(count) >= n;
        let starting_with = |(i, &radix): (usize, &u64)| {
            let rests = descend(n / radix, count - 1, &allowed[..=i]);
            rests.into_iter().map(move |rest| [vec![radix], rest].concat())
        };
        allowed.iter().enumerate().filter(usable).flat_map(starting_with).collect()
    }
    let mut allowed = divisors(n);
    allowed.retain(|&r| r > 1 && (r <= most || largest_prime_factor(r) == r));
    (0..).map(|count| descend(n, count, &allowed)).find(|ways| !ways.is_empty()).unwrap_or_default()
}

/// Radices as alike as can be, which keeps every work-item busy in every stage.
pub fn balanced(n: u64, most: u64) -> Vec<u64> {
    shortest(n, most).into_iter().min_by_key(|way| way.iter().sum::<u64>()).unwrap_or_default()
}

/// Radices as large as can be, which leaves a small last one to share a stage with another axis.
pub fn greedy(n: u64, most: u64) -> Vec<u64> {
    shortest(n, most).into_iter().max().unwrap_or_default()
}

/// A rough count of all instructions for each point of a transform of smooth length `n`.
pub fn work_per_point(n: u64) -> f64 {
    const TWIDDLE_AND_EXCHANGE: f64 = 12.0;
    if n > 1 << 15 {
        return operations_per_point(n) + TWIDDLE_AND_EXCHANGE * (n as f64).log(16.0);
    }
    let radices = balanced(n, LARGEST_RADIX);
    let (Some(&largest), Some(&smallest)) = (radices.first(), radices.last()) else { return 0.0 };
    let idle =
        if largest.is_multiple_of(smallest) { 1.0 } else { largest as f64 / smallest as f64 };
    (operations_per_point(n) + TWIDDLE_AND_EXCHANGE * radices.len() as f64) * idle.sqrt()
}

/// The least length from `n` up that transforms at close to the best speed. It is even, since odd
/// real lines take twice the work.
pub fn next_fast_length(n: u64, envelope: &Envelope) -> u64 {
    const CANDIDATES: usize = 32;
    if n <= 1 {
        return 1;
    }
    // A CPU has less arithmetic to spare.
    let moving = OPERATIONS_PER_MOVE / if envelope.mapping == Mapping::Cpu { 4.0 } else { 1.0 };
    let halves = smooth_numbers(n.div_ceil(2), &[2, 3, 5, 7]).into_iter().take(CANDIDATES);
    let costed: Vec<(u64, f64)> =
        halves.map(|half| (2 * half, half as f64 * (moving + work_per_point(2 * half)))).collect();
    let best = costed.iter().map(|length| length.1).fold(f64::INFINITY, f64::min);
    costed.iter().find(|length| length.1 <= 1.02 * best).map_or(1, |length| length.0)
}

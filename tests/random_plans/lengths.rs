//! Random lengths of each arithmetical kind, and the names of those kinds.

use fastrand::Rng;

fn largest_factor(mut n: usize) -> usize {
    let mut factor = 2;
    while factor * factor <= n {
        if n.is_multiple_of(factor) {
            n /= factor;
        } else {
            factor += 1;
        }
    }
    n
}

pub fn prime_up_to(n: usize) -> usize {
    (2..=n).rev().find(|&n| largest_factor(n) == n).unwrap_or(1)
}

/// From 1 to `most`, each order of magnitude being as likely as another.
pub fn magnitude(rng: &mut Rng, most: usize) -> usize {
    ((most as f64 + 1.0).powf(rng.f64()) as usize).clamp(1, most.max(1))
}

fn product_up_to(rng: &mut Rng, most: usize, factors: &[usize]) -> usize {
    let mut n = 1;
    loop {
        let fitting: Vec<_> = factors.iter().filter(|&factor| n * factor <= most).collect();
        let Some(factor) = rng.choice(fitting) else { return n };
        n *= factor;
    }
}

/// A length of at most `most`, and mostly near it.
pub fn length(rng: &mut Rng, most: usize, primes: bool) -> usize {
    const SMOOTH: &[usize] = &[2, 2, 2, 2, 3, 3, 5, 5, 7, 11, 13];
    match rng.u8(..if primes { 22 } else { 12 }) {
        0 => 1,
        1..=4 => product_up_to(rng, most, &[2]),
        5..=6 => product_up_to(rng, most, &[2, 2, 3, 5]),
        7 => product_up_to(rng, most, &[3, 5, 7, 11, 13]),
        8..=11 => product_up_to(rng, most, SMOOTH),
        12..=14 => prime_up_to(most),
        // A prime after a smooth number suits Rader's algorithm.
        15 => (0..64)
            .map(|_| product_up_to(rng, most - 1, SMOOTH) + 1)
            .find(|&n| n <= most && largest_factor(n) == n)
            .unwrap_or(most),
        16..=17 => {
            let prime = prime_up_to((16 + magnitude(rng, most / 4)).min(most));
            prime * product_up_to(rng, most / prime, SMOOTH)
        }
        18..=19 if most >= 37 * 37 => {
            let first = prime_up_to(36 + magnitude(rng, most.isqrt() - 36));
            let second = prime_up_to((most / first / rng.usize(1..=6)).max(37));
            first * second * (most / first / second)
        }
        _ => most,
    }
}

pub const KINDS: [&str; 6] =
    ["length 1", "power of two", "smooth", "small prime", "large prime", "multiple of a prime"];

pub fn kind(n: usize) -> &'static str {
    match largest_factor(n) {
        1 => KINDS[0],
        2 => KINDS[1],
        ..=13 => KINDS[2],
        ..=127 if largest_factor(n) == n => KINDS[3],
        factor if factor == n => KINDS[4],
        _ => KINDS[5],
    }
}

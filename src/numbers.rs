//! Primes, divisors and primitive roots.

/// With repeats, in ascending order.
pub fn prime_factors(mut n: u64) -> Vec<u64> {
    let mut factors = Vec::new();
    let mut candidate = 2;
    while candidate * candidate <= n {
        if n.is_multiple_of(candidate) {
            factors.push(candidate);
            n /= candidate;
        } else {
            candidate += 1 + candidate % 2;
        }
    }
    factors.extend((n > 1).then_some(n));
    factors
}

pub fn largest_prime_factor(n: u64) -> u64 {
    prime_factors(n).pop().unwrap_or(1)
}

/// In ascending order, with 1 and `n`.
pub fn divisors(n: u64) -> Vec<u64> {
    let mut found = vec![1];
    for same in prime_factors(n).chunk_by(|a, b| a == b) {
        let powers = (0..=same.len() as u32).map(|exponent| same[0].pow(exponent));
        found = powers.flat_map(|power| found.iter().map(move |d| d * power)).collect();
    }
    found.sort_unstable();
    found
}

pub fn power_mod(base: u64, exponent: u64, modulus: u64) -> u64 {
    let times = |a: u64, b: u64| (a as u128 * b as u128 % modulus as u128) as u64;
    (0..u64::BITS - exponent.leading_zeros()).rev().fold(1, |power, bit| {
        times(times(power, power), if exponent >> bit & 1 == 1 { base } else { 1 })
    })
}

/// The least generator of the nonzero residues of `prime`.
pub fn primitive_root(prime: u64) -> u64 {
    let factors = prime_factors(prime - 1);
    let generates = |g: &u64| factors.iter().all(|f| power_mod(*g, (prime - 1) / f, prime) != 1);
    (1..prime).find(generates).expect("every prime has a primitive root")
}

/// The products of `primes` from `least` up to the first power of two that is no less, ascending.
pub fn smooth_numbers(least: u64, primes: &[u64]) -> Vec<u64> {
    let most = least.next_power_of_two();
    let mut found = vec![1];
    for &prime in primes {
        let multiples = |start| {
            std::iter::successors(Some(start), move |n: &u64| n.checked_mul(prime))
                .take_while(move |&n| n <= most)
        };
        found = found.into_iter().flat_map(multiples).collect();
    }
    found.retain(|&n| n >= least);
    found.sort_unstable();
    found
}

//! The forward transform of a few values, as straight-line code for any radix.
//!
//! Coprime factors are joined by the Good-Thomas algorithm, and the factors of a prime power by
//! Cooley and Tukey's. An odd prime is its defining sum, halved by symmetry.

use crate::codegen::emit::{Code, Complex};
use crate::numbers::prime_factors;
use crate::tables::root;

pub fn transform(code: &mut Code, x: &[Complex]) -> Vec<Complex> {
    let n = x.len();
    let primes = prime_factors(n as u64);
    match primes[..] {
        [] => x.to_vec(),
        [2] => code.add_sub(&x[0], &x[1]).into(),
        [_] => odd_prime(code, x),
        [least, ..] => {
            let power = primes.iter().filter(|&&prime| prime == least).product::<u64>() as usize;
            match (power < n, least) {
                (true, _) => two_factors(code, x, power, Join::GoodThomas),
                (false, 2) if n > 8 => two_factors(code, x, 4, Join::CooleyTukey),
                (false, _) => two_factors(code, x, least as usize, Join::CooleyTukey),
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Join {
    /// With twiddles between the two factors.
    CooleyTukey,
    /// Coprime factors n1 and n2 need none if input `(n2 * a + n1 * b) mod n` is read as entry
    /// (a, b) of a matrix, and output k is taken from entry `(k mod n1, k mod n2)` of its 2D DFT.
    GoodThomas,
}

fn two_factors(code: &mut Code, x: &[Complex], first: usize, join: Join) -> Vec<Complex> {
    let (n, second, coprime) = (x.len(), x.len() / first, join == Join::GoodThomas);
    let column = |b: usize| {
        let start = if coprime { first * b } else { b };
        let inputs: Vec<Complex> =
            (0..first).map(|a| x[(start + second * a) % n].clone()).collect();
        transform(code, &inputs)
    };
    let columns: Vec<Vec<Complex>> = (0..second).map(column).collect();
    let row = |k: usize| {
        let twiddle = |b: usize| root(if coprime { 0 } else { (b * k) as u128 }, n as u64);
        let inputs: Vec<Complex> =
            (0..second).map(|b| code.times_constant(&columns[b][k], twiddle(b))).collect();
        transform(code, &inputs)
    };
    let rows: Vec<Vec<Complex>> = (0..first).map(row).collect();
    (0..n).map(|k| rows[k % first][if coprime { k % second } else { k / first }].clone()).collect()
}

/// Inputs `j` and `n - j` share their cosines and sines, as do outputs `k` and `n - k`.
fn odd_prime(code: &mut Code, x: &[Complex]) -> Vec<Complex> {
    let (n, half) = (x.len(), x.len() / 2);
    let pairs: Vec<[Complex; 2]> = (1..=half).map(|j| code.add_sub(&x[j], &x[n - j])).collect();
    let total = pairs.iter().fold(Complex::default(), |total, pair| code.add(&total, &pair[0]));
    let mut output = vec![code.add(&x[0], &total); n];
    for k in 1..=half {
        let mut weighted = |start: Complex, part: usize| {
            pairs.iter().zip(1..).fold(start, |sum, (pair, j)| {
                let w = root((j * k) as u128, n as u64);
                code.add(&sum, &pair[part].times([w.re, w.im][part]))
            })
        };
        let sines = weighted(Complex::default(), 1);
        let cosines = if n == 5 {
            // In this form constant input gives exact zeros, as it does for 3.
            let mean = code.add(&x[0], &total.times(-0.25));
            let difference = code.add(&pairs[0][0], &pairs[1][0].times(-1.0));
            code.add(&mean, &difference.times(5f64.sqrt() / if k == 1 { 4.0 } else { -4.0 }))
        } else {
            weighted(x[0].clone(), 0)
        };
        [output[k], output[n - k]] = code.add_sub(&cosines, &sines.times_i());
    }
    output
}

//! The four-step algorithm: a line too long for one round, as a transform along two digits.
//!
//! Let n = p q and w = exp(-2 pi i / n). Write a time index as a q + b, and a frequency index as
//! c + p d, where a and c are below p, and b and d are below q. Then
//!
//! ```text
//! X[c + p d] = sum over b of w^(p b d) * w^(b c) * (sum over a of w^(q a c) * x[a q + b])
//! ```
//!
//! The inner sum is a transform of length p along the *first digit*, which turns a into c. The
//! outer one has length q, and turns the *second digit* from b into d. Between them each point is
//! multiplied by its *twiddle* w^(b c). For n = 6 and p = 2, the first round transforms the pairs
//! (x0, x3), (x1, x4) and (x2, x5), and the second gives (X0, X2, X4) and (X1, X3, X5).
//!
//! A backward transform may also take the same steps in reverse, with conjugate twiddles. If x is
//! real, the first round keeps only the c up to p / 2.

/// An axis whose length is `first * second`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FactoredAxis {
    /// Also the dim of the first digit.
    pub axis: usize,
    pub second_dim: usize,
    pub first: u64,
    pub second: u64,
}

impl FactoredAxis {
    pub fn length(&self) -> u64 {
        self.first * self.second
    }
}

/// The divisors of `n` other than 1 and `n`, those nearest to its square root first.
pub(super) fn proper_divisors(n: u64) -> Vec<u64> {
    let small = (2..=n.isqrt()).rev().filter(|&divisor| n.is_multiple_of(divisor));
    let mut divisors: Vec<_> = small.flat_map(|divisor| [divisor, n / divisor]).collect();
    divisors.dedup();
    divisors
}

//! Rader's algorithm: a DFT of prime length p as a cyclic convolution of length p - 1.
//!
//! With a primitive root g modulo p, and w = exp(-2 pi i / p),
//!
//!     X[g^-k] = x[0] + sum over j of x[g^j] * w^(g^(j - k)),    X[0] = sum over j of x[j]
//!
//! The convolution is a DFT, a product with the filter's spectrum, and a backward DFT. The first
//! DFT's entry 0 is the sum that X[0] needs, and adding x[0] to entry 0 of the product adds it to
//! every other output.
//!
//! For p = 5 and g = 2, the inputs are read in the order 1, 2, 4, 3, and the outputs are stored in
//! the order 1, 3, 4, 2.
//!
//! It can beat Bluestein's algorithm when p - 1 has only small factors, since nothing is padded.
//! The permutations happen in exchanges, so the prime must fit in a tile.

use crate::numbers::largest_prime_factor;
use crate::planner::factoring::Room;
use crate::planner::logical::LogicalStep;
use crate::schedule::{Access, Dft, Linear, Permutation, Step};
use crate::tables::Table;

/// The tables of the permutations have 16-bit entries.
pub fn applies(n: u64) -> bool {
    (3..=u16::MAX.into()).contains(&n) && largest_prime_factor(n) == n
}

pub fn pays(n: u64, room: &Room) -> bool {
    applies(n) && room.has_butterflies_for(n - 1)
}

pub fn steps(dim: usize, prime: u64) -> Vec<LogicalStep> {
    let inner = Dft::new(dim, prime - 1);
    let by = Access::table(Table::RaderSpectrum { prime }, Linear::of(dim));
    vec![
        Step::RaderPermute(Permutation { dim, prime, inverse: false }).into(),
        inner.clone().into(),
        Step::RaderProduct { dim, by, conjugate: false }.into(),
        inner.adjoint().into(),
        Step::RaderUnpermute(Permutation { dim, prime, inverse: true }).into(),
    ]
}

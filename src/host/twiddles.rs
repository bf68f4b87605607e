//! The twiddles between the two rounds of a factored line.
//!
//! A piece's problem asks for them as a post callback, so they are part of its last pass.

use crate::problem::{Callback, Direction, Precision};
use crate::rounds::{FactoredAxis, IndexBox};
use crate::tables::root;

const SOURCE: &str = include_str!("../../kernels/four_step.cl");

/// A twiddle is the product of two roots, so that the tables have about the square root of the
/// line's length.
#[derive(Clone, Copy)]
pub struct FourStepTwiddles {
    pub digits: FactoredAxis,
    pub direction: Direction,
    pub precision: Precision,
}

impl FourStepTwiddles {
    /// The corner of the piece comes before the tables.
    pub const CORNER_BYTES: u64 = 16;

    fn low_bits(&self) -> u32 {
        self.digits.length().ilog2().div_ceil(2)
    }

    fn powers(&self) -> impl Iterator<Item = u64> {
        let low = 1 << self.low_bits();
        (0..low).chain((0..self.digits.length()).step_by(low as usize))
    }

    /// Of the callback's buffer.
    pub fn bytes(&self) -> u64 {
        Self::CORNER_BYTES + self.powers().count() as u64 * self.precision.complex_bytes()
    }

    pub fn corner(&self, piece: &IndexBox) -> Vec<u8> {
        let FactoredAxis { axis, second_dim, .. } = self.digits;
        [axis, second_dim].iter().flat_map(|&dim| piece.0[dim].start.to_ne_bytes()).collect()
    }

    pub fn tables(&self) -> Vec<u8> {
        let roots = self.powers().map(|power| root(power.into(), self.digits.length()));
        let scalars = roots.flat_map(|root| match self.direction {
            Direction::Forward => [root.re, root.im],
            Direction::Backward => [root.re, -root.im],
        });
        match self.precision {
            Precision::Single => scalars.flat_map(|scalar| (scalar as f32).to_ne_bytes()).collect(),
            Precision::Double => scalars.flat_map(f64::to_ne_bytes).collect(),
        }
    }

    /// For results that are packed with these extents and strides.
    pub fn callback(&self, extents: &[u64], strides: &[i64]) -> Callback {
        let digit = |name: &str, dim: usize| {
            let (stride, extent) = (strides[dim], extents[dim]);
            format!("#define {name}_STRIDE {stride}u\n#define {name}_EXTENT {extent}u\n")
        };
        let first = digit("FIRST", self.digits.axis);
        let second = digit("SECOND", self.digits.second_dim);
        let source = format!("{first}{second}#define LOW_BITS {}\n{SOURCE}", self.low_bits());
        Callback { name: "times_twiddle".into(), source: source.into(), local_bytes: 0 }
    }
}

//! Random input as a function of its place in a buffer. The device makes it for itself, and the
//! reference works it out again, so that it never has to be stored or read back.

use num_complex::Complex64;
use rayon::prelude::*;

use crate::case::workload::{ScalarPlace, SideLayout, Workload};
use crate::case::{CaseVariant, Scalar};

/// The SplitMix64 generator's output for step `index`. `engine/helpers.cl` has the same.
fn mix(index: u64) -> u64 {
    let z = index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// The scalars of each row that are zero: the real-valued frequencies of a Hermitian input.
/// Random values there would belong to no real signal, and libraries differ on what that gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Silence {
    pub pitch: u64,
    pub width: u64,
    /// Where the second run of `width` zeros starts; the first starts the row.
    pub nyquist: u64,
}

/// The contents of one buffer: uniform in [-1, 1), and exact in its scalar type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TestSignal {
    pub scalar: Scalar,
    pub count: u64,
    pub seed: u64,
    pub silence: Option<Silence>,
}

impl TestSignal {
    pub fn input(workload: &Workload, plane: usize) -> Self {
        let (side, n) = (&workload.input, workload.case.lengths[0]);
        let rows_are_plain = !workload.case.has(CaseVariant::Columns) && side.offset == 0;
        let silence = (side.values.is_hermitian() && rows_are_plain && n > 2).then(|| {
            let width = side.values.width();
            let pitch = side.strides.get(1).unwrap_or(&side.distance) * width;
            Silence { pitch, width, nyquist: if n % 2 == 0 { n / 2 * width } else { 0 } }
        });
        Self { silence, ..Self::noise(side, plane) }
    }

    pub fn noise(side: &SideLayout, plane: usize) -> Self {
        let seed = (plane as u64) << 56;
        Self { scalar: side.scalar, count: side.scalars, seed, silence: None }
    }

    pub fn at(&self, index: u64) -> f64 {
        if let Some(Silence { pitch, width, nyquist }) = self.silence {
            let column = index % pitch;
            if column < width || column.wrapping_sub(nyquist) < width {
                return 0.0;
            }
        }
        let bits = self.scalar.fraction_bits();
        let steps = mix(self.seed + index) as i64 >> (63 - bits);
        steps as f64 * (1.0 / (1u64 << bits) as f64)
    }

    /// The scalars from `first` on, as they lie in memory, made on all cores.
    pub fn write(&self, first: u64, bytes: &mut [u8]) {
        let size = self.scalar.bytes() as usize;
        let scalars = bytes.par_chunks_exact_mut(size).enumerate().with_min_len(1 << 16);
        scalars.for_each(|(index, to)| encode(self.at(first + index as u64), to));
    }
}

/// A workload's whole input.
pub struct WholeInput<'a> {
    side: &'a SideLayout,
    planes: [TestSignal; 2],
}

impl<'a> WholeInput<'a> {
    pub fn of(workload: &'a Workload) -> Self {
        Self {
            side: &workload.input,
            planes: [0, 1].map(|plane| TestSignal::input(workload, plane)),
        }
    }

    pub fn element(&self, element: u64) -> Complex64 {
        let value = |place: ScalarPlace| self.planes[place.plane].at(place.index);
        let imaginary = self.side.imaginary_part(element).map_or(0.0, value);
        Complex64::new(value(self.side.real_part(element)), imaginary)
    }
}

/// Stores `value` as the float or double that `to` has room for.
pub fn encode(value: f64, to: &mut [u8]) {
    match to.len() {
        4 => to.copy_from_slice(&(value as f32).to_ne_bytes()),
        _ => to.copy_from_slice(&value.to_ne_bytes()),
    }
}

/// Reads the half, float or double that fills `bytes`.
pub fn decode(bytes: &[u8]) -> f64 {
    match *bytes {
        [a, b] => half::f16::from_ne_bytes([a, b]).into(),
        [a, b, c, d] => f32::from_ne_bytes([a, b, c, d]).into(),
        _ => f64::from_ne_bytes(bytes.try_into().expect("a scalar has 2, 4 or 8 bytes")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_uniform_and_exact_in_their_type() {
        let signal = TestSignal { scalar: Scalar::F32, count: 0, seed: 0, silence: None };
        let values: Vec<f64> = (0..100_000).map(|index| signal.at(index)).collect();
        assert!(values.iter().all(|&x| (-1.0..1.0).contains(&x) && f64::from(x as f32) == x));
        let moment = |power| values.iter().map(|x| x.powi(power)).sum::<f64>() / 1e5;
        assert!(moment(1).abs() < 0.01 && (moment(2) - 1.0 / 3.0).abs() < 0.01);
    }
}

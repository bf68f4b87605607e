//! Packed arrays in double precision, with axis 0 fastest, and their transforms.

use std::f64::consts::PI;

use num_complex::Complex64;
use rustfft::{FftDirection, FftPlanner};

#[derive(Clone)]
pub struct Packed {
    pub extents: Vec<usize>,
    pub values: Vec<Complex64>,
}

impl Packed {
    /// Whole numbers, which every storage holds exactly.
    pub fn noise(extents: &[usize], real: bool, random: &mut fastrand::Rng) -> Self {
        let mut part = || f64::from(random.i32(-100..=100));
        let value = |_| Complex64::new(part(), if real { 0.0 } else { part() });
        Self {
            extents: extents.to_vec(),
            values: (0..extents.iter().product()).map(value).collect(),
        }
    }

    /// Replaces each line along `axis` with the first `kept` entries of what `change` makes of it.
    fn along(&self, axis: usize, kept: usize, change: impl Fn(&mut Vec<Complex64>)) -> Self {
        let (inner, held) = (self.extents[..axis].iter().product::<usize>(), self.extents[axis]);
        let mut values = vec![Complex64::ZERO; self.values.len() / held * kept];
        for (from, to) in self.values.chunks(inner * held).zip(values.chunks_mut(inner * kept)) {
            for first in 0..inner {
                let mut line = from[first..].iter().step_by(inner).copied().collect();
                change(&mut line);
                to[first..].iter_mut().step_by(inner).zip(line).for_each(|(to, value)| *to = value);
            }
        }
        let mut extents = self.extents.clone();
        extents[axis] = kept;
        Self { extents, values }
    }

    pub fn weighed(&self, axis: usize, weights: &[Complex64]) -> Self {
        self.along(axis, weights.len(), |line| {
            line.iter_mut().zip(weights).for_each(|(value, weight)| *value *= weight)
        })
    }

    /// Each entry goes to its position, of `whole`.
    pub fn spread(&self, axis: usize, positions: &[usize], whole: usize) -> Self {
        self.along(axis, whole, |line| {
            let entries = std::mem::replace(line, vec![Complex64::ZERO; whole]);
            positions.iter().zip(entries).for_each(|(&position, value)| line[position] = value);
        })
    }

    pub fn picked(&self, axis: usize, positions: &[usize]) -> Self {
        self.along(axis, positions.len(), |line| {
            *line = positions.iter().map(|&p| line[p]).collect()
        })
    }

    pub fn fourier(&self, axis: usize, kept: usize, direction: FftDirection) -> Self {
        let fft = FftPlanner::new().plan_fft(self.extents[axis], direction);
        self.along(axis, kept, |line| fft.process(line))
    }

    /// The backward transform of half a spectrum.
    pub fn real_signal(&self, axis: usize, n: usize) -> Self {
        let fft = FftPlanner::new().plan_fft_inverse(n);
        self.along(axis, n, |line| {
            line.resize(n, Complex64::ZERO);
            line[1..n.div_ceil(2)].iter_mut().for_each(|value| *value *= 2.0);
            fft.process(line);
            line.iter_mut().for_each(|value| value.im = 0.0);
        })
    }

    /// The DCT-II, or its inverse, the DCT-III.
    pub fn cosine(&self, axis: usize, direction: FftDirection) -> Self {
        let n = self.extents[axis];
        let cosine = |j, k| 2.0 * (PI * ((2 * j + 1) * k % (4 * n)) as f64 / (2 * n) as f64).cos();
        let factor = |from, to| match direction {
            FftDirection::Forward => cosine(from, to),
            FftDirection::Inverse if from == 0 => 1.0,
            FftDirection::Inverse => cosine(to, from),
        };
        self.along(axis, n, |line| {
            *line = (0..n).map(|k| (0..n).map(|j| line[j] * factor(j, k)).sum()).collect();
        })
    }
}

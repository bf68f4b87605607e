//! What every kind of transform should give, sharing no code with the library.

mod line;
mod number;
mod tests;

use clFFT::problem::Trig;
pub use line::Roots;
use line::{Line, product};
pub use number::{Complex, Real, Wide};

/// One transform's data, packed with axis 0 fastest.
pub struct Array<T> {
    pub shape: Vec<usize>,
    pub values: Vec<Complex<T>>,
}

impl<T: Real> Array<T> {
    /// Replaces each line along `axis` by `len` values: its image, cut or followed by zeros.
    fn map_lines(
        mut self,
        axis: usize,
        len: usize,
        image: impl Fn(Vec<Complex<T>>) -> Vec<Complex<T>>,
    ) -> Self {
        let inner: usize = self.shape[..axis].iter().product();
        let old_len = std::mem::replace(&mut self.shape[axis], len);
        let mut values = vec![Complex::zero(); self.shape.iter().product()];
        for (from, to) in self.values.chunks(inner * old_len).zip(values.chunks_mut(inner * len)) {
            for first in 0..inner {
                let line = image(from[first..].iter().step_by(inner).copied().collect());
                let slots = to[first..].iter_mut().step_by(inner);
                slots.zip(line).for_each(|(slot, value)| *slot = value);
            }
        }
        Self { shape: self.shape, values }
    }

    /// Pads with zeros, or crops.
    pub fn resized(mut self, shape: &[usize]) -> Self {
        for (axis, &len) in shape.iter().enumerate() {
            if self.shape[axis] != len {
                self = self.map_lines(axis, len, |line| line);
            }
        }
        self
    }

    fn complex_from(self, first_axis: usize, backward: bool) -> Self {
        (first_axis..self.shape.len()).fold(self, |array, axis| {
            let n = array.shape[axis];
            let line = Line::new(n);
            array.map_lines(axis, n, |x| if backward { line.backward(x) } else { line.forward(x) })
        })
    }

    pub fn complex(self, backward: bool) -> Self {
        self.complex_from(0, backward)
    }

    pub fn real_to_hermitian(self) -> Self {
        let n = self.shape[0];
        let line = Line::new(n);
        self.map_lines(0, n / 2 + 1, |x| line.forward(x)).complex_from(1, false)
    }

    /// Axis 0 comes last, and ignores the imaginary parts of its DC and Nyquist terms.
    pub fn hermitian_to_real(self, n: usize) -> Self {
        let line = Line::new(n);
        self.complex_from(1, true).map_lines(0, n, |half| {
            let mirrored = |k: usize| match k {
                _ if k == 0 || 2 * k == n => Complex::real(half[k].re),
                _ if 2 * k < n => half[k],
                _ => half[n - k].conj(),
            };
            let signal = line.backward((0..n).map(mirrored).collect());
            signal.into_iter().map(|value| Complex::real(value.re)).collect()
        })
    }

    pub fn times(self, spectrum: &[Complex<T>]) -> Self {
        Self { values: product(&self.values, spectrum), shape: self.shape }
    }

    pub fn trig(self, kinds: &[Trig]) -> Self {
        kinds.iter().enumerate().fold(self, |array, (axis, &kind)| array.trig_along(axis, kind))
    }

    /// All eight are `2 Σ w[j] x[j] cos(π (2j + a)(2k + b) / 4m)`, or the same with a sine.
    fn trig_along(self, axis: usize, kind: Trig) -> Self {
        let n = self.shape[axis];
        let (sine, a, b, m, halved) = match kind {
            Trig::Dct1 => (false, 0, 0, n - 1, vec![0, n - 1]),
            Trig::Dct2 => (false, 1, 0, n, vec![]),
            Trig::Dct3 => (false, 0, 1, n, vec![0]),
            Trig::Dct4 => (false, 1, 1, n, vec![]),
            Trig::Dst1 => (true, 2, 2, n + 1, vec![]),
            Trig::Dst2 => (true, 1, 2, n, vec![]),
            Trig::Dst3 => (true, 2, 1, n, vec![n - 1]),
            Trig::Dst4 => (true, 1, 1, n, vec![]),
        };
        let (roots, line) = (Roots::new(8 * m), Line::new(2 * m));
        let weight = |j| T::of(if halved.contains(&j) { 1.0 } else { 2.0 });
        let before: Vec<_> = (0..n).map(|j| roots.at(2 * j * b).scaled(weight(j))).collect();
        let after: Vec<_> = (0..n).map(|k| roots.at((2 * k + b) * a)).collect();
        self.map_lines(axis, n, |x| {
            let sums = product(&line.forward(product(&x, &before)), &after);
            sums.into_iter().map(|sum| Complex::real(if sine { -sum.im } else { sum.re })).collect()
        })
    }
}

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

    /// Puts entry `e` along `axis` at `positions[e]` of `len`, and zeros elsewhere.
    pub fn placed(self, axis: usize, positions: &[usize], len: usize) -> Self {
        self.map_lines(axis, len, |entries| {
            let mut line = vec![Complex::zero(); len];
            positions.iter().zip(entries).for_each(|(&position, value)| line[position] = value);
            line
        })
    }

    /// Keeps only these positions along `axis`.
    pub fn picked(self, axis: usize, positions: &[usize]) -> Self {
        self.map_lines(axis, positions.len(), |line| positions.iter().map(|&at| line[at]).collect())
    }

    pub fn weighted(self, axis: usize, weights: &[f64]) -> Self {
        let weigh = |(value, &weight): (Complex<T>, &f64)| value.scaled(T::of(weight));
        self.map_lines(axis, weights.len(), |line| {
            line.into_iter().zip(weights).map(weigh).collect()
        })
    }

    pub fn fourier(self, axis: usize, backward: bool) -> Self {
        let (n, line) = (self.shape[axis], Line::new(self.shape[axis]));
        self.map_lines(axis, n, |x| if backward { line.backward(x) } else { line.forward(x) })
    }

    pub fn real_to_hermitian(self, axis: usize) -> Self {
        let (n, line) = (self.shape[axis], Line::new(self.shape[axis]));
        self.map_lines(axis, n / 2 + 1, |x| line.forward(x))
    }

    /// It ignores the imaginary parts of the DC and Nyquist terms.
    pub fn hermitian_to_real(self, axis: usize, n: usize) -> Self {
        let line = Line::new(n);
        self.map_lines(axis, n, |half| {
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

    /// All eight are `2 Σ w[j] x[j] cos(π (2j + a)(2k + b) / 4m)`, or the same with a sine.
    pub fn trig(self, axis: usize, kind: Trig) -> Self {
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
        let of_reals = |x: Vec<T>| -> Vec<T> {
            if x.iter().all(|x| x.rounded() == 0.0) {
                return x;
            }
            let x: Vec<_> = x.into_iter().map(Complex::real).collect();
            let sums = product(&line.forward(product(&x, &before)), &after);
            sums.into_iter().map(|sum| if sine { -sum.im } else { sum.re }).collect()
        };
        self.map_lines(axis, n, |x| {
            let (re, im) = x.into_iter().map(|z| (z.re, z.im)).unzip();
            of_reals(re).into_iter().zip(of_reals(im)).map(|(re, im)| Complex { re, im }).collect()
        })
    }
}

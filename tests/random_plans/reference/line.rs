//! The forward transform of one line of any length, in O(n log n).

use super::number::{Complex, Real, Wide};

/// Powers of exp(-2πi / order), each the product of two entries of short tables.
pub struct Roots {
    order: usize,
    fine: Vec<Complex<Wide>>,
    coarse: Vec<Complex<Wide>>,
}

impl Roots {
    pub fn new(order: usize) -> Self {
        let step = order.isqrt();
        let fine = (0..step).map(|power| taylor_root(power, order)).collect();
        let coarse = (0..order).step_by(step).map(|power| taylor_root(power, order)).collect();
        Self { order, fine, coarse }
    }

    pub fn at<T: Real>(&self, power: usize) -> Complex<T> {
        let (power, step) = (power % self.order, self.fine.len());
        let root = self.coarse[power / step] * self.fine[power % step];
        Complex { re: T::of_wide(root.re), im: T::of_wide(root.im) }
    }
}

fn taylor_root(power: usize, order: usize) -> Complex<Wide> {
    let nearest = if 2 * power > order { power as f64 - order as f64 } else { power as f64 };
    let angle = -(Wide::TAU * Wide::of(nearest)).over(order as f64);
    let mut term = Complex::<Wide>::of([1.0, 0.0]);
    let mut sum = term;
    for degree in 1..48 {
        term = Complex { re: -term.im, im: term.re }.scaled(angle.over(f64::from(degree)));
        sum = sum + term;
    }
    sum
}

const LARGEST_RADIX: usize = 23;

/// Decimation in time over the small factors, and a chirp convolution for what is left.
pub struct Line<T> {
    radices: Vec<usize>,
    roots: Vec<Complex<T>>,
    rest: Option<Box<Chirp<T>>>,
}

impl<T: Real> Line<T> {
    pub fn new(n: usize) -> Self {
        let (mut radices, mut rest) = (Vec::new(), n);
        for radix in 2..=LARGEST_RADIX {
            while rest.is_multiple_of(radix) {
                radices.push(radix);
                rest /= radix;
            }
        }
        let table = Roots::new(n);
        let roots = (0..n).map(|power| table.at(power)).collect();
        Self { radices, roots, rest: (rest > 1).then(|| Box::new(Chirp::new(rest))) }
    }

    /// A short input is followed by zeros.
    pub fn forward(&self, mut input: Vec<Complex<T>>) -> Vec<Complex<T>> {
        input.resize(self.roots.len(), Complex::zero());
        let mut output = input.clone();
        self.split(&input, 1, &mut output, &self.radices);
        output
    }

    pub fn backward(&self, input: Vec<Complex<T>>) -> Vec<Complex<T>> {
        let conj = |line: Vec<Complex<T>>| line.into_iter().map(Complex::conj).collect();
        conj(self.forward(conj(input)))
    }

    fn split(&self, input: &[Complex<T>], step: usize, out: &mut [Complex<T>], radices: &[usize]) {
        let Some((&radix, later)) = radices.split_first() else {
            match &self.rest {
                Some(chirp) => chirp.forward(input.iter().step_by(step), out),
                None => out[0] = input[0],
            }
            return;
        };
        let part = out.len() / radix;
        for (leg, chunk) in out.chunks_mut(part).enumerate() {
            self.split(&input[leg * step..], step * radix, chunk, later);
        }
        if radix == 2 {
            let (low, high) = out.split_at_mut(part);
            for k in 0..part {
                let turned = high[k] * self.roots[k * step];
                (low[k], high[k]) = (low[k] + turned, low[k] - turned);
            }
            return;
        }
        let mut legs = [Complex::zero(); LARGEST_RADIX];
        for k in 0..part {
            for leg in 0..radix {
                legs[leg] = out[leg * part + k] * self.roots[leg * k * step];
            }
            for bin in 0..radix {
                let term = |leg: usize| legs[leg] * self.roots[leg * bin % radix * part * step];
                out[bin * part + k] = (1..radix).fold(legs[0], |sum, leg| sum + term(leg));
            }
        }
    }
}

/// Uses 2jk = j² + k² - (k - j)² to turn the transform into a power-of-two convolution.
struct Chirp<T> {
    chirp: Vec<Complex<T>>,
    filter: Vec<Complex<T>>,
    line: Line<T>,
}

impl<T: Real> Chirp<T> {
    fn new(n: usize) -> Self {
        let roots = Roots::new(2 * n);
        let chirp: Vec<Complex<T>> = (0..n).map(|j| roots.at(j * j)).collect();
        let size = (2 * n).next_power_of_two();
        let mut taps = vec![Complex::zero(); size];
        for (j, value) in chirp.iter().enumerate() {
            taps[j] = value.conj().scaled(T::of(1.0 / size as f64));
            taps[(size - j) % size] = taps[j];
        }
        let line = Line::new(size);
        Self { chirp, filter: line.forward(taps), line }
    }

    fn forward<'a>(&'a self, input: impl Iterator<Item = &'a Complex<T>>, out: &mut [Complex<T>]) {
        let spectrum = self.line.forward(product(input, &self.chirp));
        let convolved = self.line.backward(product(&spectrum, &self.filter));
        out.copy_from_slice(&product(&convolved, &self.chirp));
    }
}

/// As long as the shorter of the two.
pub fn product<'a, T: Real + 'a>(
    left: impl IntoIterator<Item = &'a Complex<T>>,
    right: &[Complex<T>],
) -> Vec<Complex<T>> {
    left.into_iter().zip(right).map(|(&a, &b)| a * b).collect()
}

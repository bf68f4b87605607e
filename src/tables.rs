//! The constant tables that kernels read: roots of unity, chirps, filter spectra, permutations.

use std::f64::consts::FRAC_PI_4;
use std::ops::Range;

use num_complex::Complex64;

use crate::numbers::{power_mod, prime_factors, primitive_root};
use crate::problem::{Precision, Repeat};

/// Longer Bluestein filters are transformed on the device, to bound host memory and time.
pub const LONGEST_HOST_FILTER: u64 = 1 << 22;

/// Below, `w(n)` is `exp(-2πi/n)`. Entries are interleaved complex unless said otherwise.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Table {
    /// Entry `row * count + i` is `w(order)` to the power `powers[row] * i`.
    Roots { order: u64, count: u64, powers: Vec<u64> },
    /// The same, but each row is all its real parts, then all its imaginary parts.
    PlanarRoots { order: u64, count: u64, powers: Vec<u64> },
    /// Entry `i < count` is `w(order)` to the power `first + step * i`.
    PhaseFactors { order: u64, count: u64, first: u64, step: u64 },
    /// Entry `i < n` is `w(2n)` to the power `i²`.
    Chirp { n: u64 },
    /// For `k < outer_len` and `j < length`, `w(outer_len * length)` to the power `k * j`; if it is
    /// `chirped`, times entry `j` of the chirp of that length.
    Twiddles { outer_len: u64, length: u64, outer_fastest: bool, chirped: bool },
    /// The conjugate chirp, wrapped around to `length`: the filter of Bluestein's convolution.
    Filter { n: u64, length: u64 },
    /// The transform of `Filter` over its length, the product of `factors`. The first factor is
    /// the frequency's lowest digit, but the position's highest. The filter's lower end
    /// has only `wanted` entries, which is `n` if it is to be even.
    FilterSpectrum { n: u64, wanted: u64, factors: Vec<u64> },
    /// The transform of the filter of Rader's convolution, over its length `prime - 1`.
    RaderSpectrum { prime: u64 },
    /// `ushort` entry `i` in `1..prime` is the power of the primitive root, or of its inverse,
    /// that gives `i`.
    RaderLog { prime: u64, inverse: bool },
    /// Tables of complex entries, each padded to its `packed_entries`.
    Pack(Vec<Table>),
}

/// How to make a table on the device: transform `seed` forward as one packed line, times
/// `scale`, then copy the result along the axes `reorder`.
pub struct DeviceRecipe {
    pub seed: Table,
    pub scale: f64,
    pub reorder: Vec<Repeat>,
}

impl Table {
    pub fn entries(&self) -> u64 {
        match self {
            Self::Roots { count, powers, .. } | Self::PlanarRoots { count, powers, .. } => {
                count * powers.len() as u64
            }
            Self::PhaseFactors { count, .. } => *count,
            Self::Chirp { n } => *n,
            Self::Twiddles { outer_len, length, .. } => outer_len * length,
            Self::Filter { length, .. } => *length,
            Self::FilterSpectrum { factors, .. } => factors.iter().product(),
            Self::RaderSpectrum { prime } => prime - 1,
            Self::RaderLog { prime, .. } => *prime,
            Self::Pack(tables) => tables.iter().map(Self::packed_entries).sum(),
        }
    }

    /// Keeps the next table in a pack on a cache line.
    pub fn packed_entries(&self) -> u64 {
        self.entries().next_multiple_of(16)
    }

    pub fn entry_bytes(&self, precision: Precision) -> u64 {
        match self {
            Self::RaderLog { .. } => 2,
            _ => precision.complex_bytes(),
        }
    }

    /// `Some` for a table that is too large for `bytes`.
    pub fn device_recipe(&self) -> Option<DeviceRecipe> {
        let length = self.entries();
        match self {
            Self::FilterSpectrum { n, factors, .. } if length > LONGEST_HOST_FILTER => {
                Some(DeviceRecipe {
                    seed: Self::Filter { n: *n, length },
                    scale: 1.0 / length as f64,
                    reorder: digit_reversal(factors),
                })
            }
            _ => None,
        }
    }

    /// The entries in `range`, as the device reads them. A table of over 2^22 entries costs only
    /// what the range does, so it can be made in pieces and in parallel.
    pub fn bytes(&self, range: Range<u64>, precision: Precision) -> Vec<u8> {
        let part = range.start as usize..range.end as usize;
        let values: Vec<Complex64> = match self {
            Self::Roots { order, count, powers } => range
                .map(|i| root(powers[(i / count) as usize] as u128 * (i % count) as u128, *order))
                .collect(),
            Self::PlanarRoots { order, count, powers } => {
                let rows =
                    &powers[(range.start / count) as usize..range.end.div_ceil(*count) as usize];
                let row = |&power: &u64| {
                    let roots = (0..*count).map(|i| root(power as u128 * i as u128, *order));
                    let (re, im): (Vec<f64>, Vec<f64>) = roots.map(|w| (w.re, w.im)).unzip();
                    [re, im].concat()
                };
                let scalars: Vec<f64> = rows.iter().flat_map(row).collect();
                let entries = scalars.chunks(2).map(|two| Complex64::new(two[0], two[1]));
                entries.skip((range.start % count) as usize).take(part.len()).collect()
            }
            Self::PhaseFactors { order, first, step, .. } => {
                range.map(|i| root((first + step * i) as u128, *order)).collect()
            }
            Self::Chirp { n } => range.map(|i| chirp(i, *n)).collect(),
            &Self::Twiddles { outer_len, length, outer_fastest, chirped } => {
                let entry = |i: u64| {
                    let (k, j) = if outer_fastest {
                        (i % outer_len, i / outer_len)
                    } else {
                        (i / length, i % length)
                    };
                    let of_chirp = if chirped { outer_len * j } else { 0 };
                    root(u128::from(j) * u128::from(2 * k + of_chirp), 2 * outer_len * length)
                };
                range.map(entry).collect()
            }
            Self::Filter { n, length } => range.map(|i| filter(i, *n, *n, *length)).collect(),
            Self::FilterSpectrum { n, wanted, factors } => {
                let length = self.entries();
                let spectrum =
                    spectrum((0..length).map(|i| filter(i, *n, *wanted, length)).collect());
                let digits = digit_reversal(factors);
                let frequency = |position: u64| -> u64 {
                    digits.iter().map(|d| position / d.out_stride % d.n * d.in_stride).sum()
                };
                range.map(|position| spectrum[frequency(position) as usize]).collect()
            }
            Self::RaderSpectrum { prime } => {
                let filter = generator_powers(*prime, true).map(|i| root(i as u128, *prime));
                let sums = spectrum(filter.collect());
                part.map(|k| gauss_sum(&sums, k)).collect()
            }
            Self::Pack(tables) => {
                let size = precision.complex_bytes() as usize;
                let padded = |table: &Self| {
                    let mut bytes = table.bytes(0..table.entries(), precision);
                    bytes.resize(table.packed_entries() as usize * size, 0);
                    bytes
                };
                return tables.iter().map(padded).collect::<Vec<_>>().concat()
                    [part.start * size..part.end * size]
                    .to_vec();
            }
            Self::RaderLog { prime, inverse } => {
                let mut logs = vec![0u16; *prime as usize];
                for (log, i) in generator_powers(*prime, *inverse).enumerate() {
                    logs[i as usize] = log as u16;
                }
                return logs[part].iter().flat_map(|log| log.to_ne_bytes()).collect();
            }
        };
        let scalars = values.iter().flat_map(|z| [z.re, z.im]);
        match precision {
            Precision::Single => scalars.flat_map(|x| (x as f32).to_ne_bytes()).collect(),
            Precision::Double => scalars.flat_map(f64::to_ne_bytes).collect(),
        }
    }
}

/// `exp(-2πi · power / order)`, good to about the last bit of a double.
pub fn root(power: u128, order: u64) -> Complex64 {
    // Reducing to one octant in integers keeps the symmetries, and so the zeros and ones, exact.
    let eighths = (power % order as u128) as u64 * 8;
    let (octant, rest) = (eighths / order, eighths % order);
    let steps = if octant % 2 == 0 { rest } else { order - rest };
    let (sin, cos) = octant_sin_cos(steps as f64, order as f64);
    let (re, im) = if matches!(octant, 1 | 2 | 5 | 6) { (sin, cos) } else { (cos, sin) };
    Complex64::new(
        if (2..6).contains(&octant) { -re } else { re },
        if octant < 4 { -im } else { im },
    )
}

/// Sine and cosine of `π/4 · steps / order`, with the angle held in two doubles.
fn octant_sin_cos(steps: f64, order: f64) -> (f64, f64) {
    const FRAC_PI_4_LOW: f64 = 3.061_616_997_868_383e-17;
    if steps == order {
        return (std::f64::consts::FRAC_1_SQRT_2, std::f64::consts::FRAC_1_SQRT_2);
    }
    let fraction = steps / order;
    let fraction_low = (-fraction).mul_add(order, steps) / order;
    let angle = fraction * FRAC_PI_4;
    let angle_low =
        fraction.mul_add(FRAC_PI_4, -angle) + fraction * FRAC_PI_4_LOW + fraction_low * FRAC_PI_4;
    let (sin, cos) = angle.sin_cos();
    (sin + cos * angle_low, cos - sin * angle_low)
}

fn chirp(i: u64, n: u64) -> Complex64 {
    root(i as u128 * i as u128, 2 * n)
}

fn filter(i: u64, n: u64, wanted: u64, length: u64) -> Complex64 {
    let distance = if i < wanted { i } else { length - i };
    if distance < n { chirp(distance, n).conj() } else { Complex64::ZERO }
}

/// The forward transform, divided by the length so that a convolution with it needs no scale.
/// Libraries round their roots less carefully than `root`, which doubles a convolution's error.
fn spectrum(signal: Vec<Complex64>) -> Vec<Complex64> {
    let length = signal.len() as u64;
    let roots: Vec<Complex64> = (0..length).map(|i| root(i.into(), length)).collect();
    let mut spectrum = vec![Complex64::ZERO; signal.len()];
    // A radix of 4 has half the twiddles of two of 2, and so half their rounding errors.
    let fours = length.trailing_zeros() / 2;
    let radices = [vec![4; fours as usize], prime_factors(length >> (2 * fours))].concat();
    let legs = &mut vec![Complex64::ZERO; radices.iter().copied().fold(0, u64::max) as usize];
    transform(&signal, &roots, &radices, &mut spectrum, legs);
    spectrum.iter().map(|z| z / length as f64).collect()
}

/// Of as many evenly spaced entries of `signal` as `output` holds, the product of `radices`.
/// `legs` is room for one butterfly.
fn transform(
    signal: &[Complex64],
    roots: &[Complex64],
    radices: &[u64],
    output: &mut [Complex64],
    legs: &mut [Complex64],
) {
    let Some((&radix, rest)) = radices.split_first() else { return output[0] = signal[0] };
    let (radix, stride) = (radix as usize, roots.len() / output.len());
    let part = output.len() / radix;
    for (j, chunk) in output.chunks_mut(part).enumerate() {
        transform(&signal[j * stride..], roots, rest, chunk, legs);
    }
    let legs = &mut legs[..radix];
    for k in 0..part {
        (0..radix).for_each(|j| legs[j] = output[j * part + k]);
        // One root stands for both the twiddle and the butterfly's own, which spares a rounding.
        for frequency in (k..output.len()).step_by(part) {
            let step = frequency * stride;
            let powers = std::iter::successors(Some(step), |power| {
                Some(power + step - if power + step < roots.len() { 0 } else { roots.len() })
            });
            let terms = legs[1..].iter().zip(powers).map(|(leg, power)| leg * roots[power]);
            output[frequency] = terms.fold(legs[0], |sum, term| sum + term);
        }
    }
}

/// Entry `k` of the spectrum of Rader's filter, with less rounding error than `estimates` has:
/// such sums have a known size, and equal their opposites but for conjugation and sign.
fn gauss_sum(estimates: &[Complex64], k: usize) -> Complex64 {
    let count = estimates.len() as f64;
    if k == 0 {
        return (-1.0 / count).into();
    }
    let opposite = estimates[estimates.len() - k].conj();
    let twice = if k.is_multiple_of(2) { estimates[k] + opposite } else { estimates[k] - opposite };
    twice * ((count + 1.0).sqrt() / count / twice.norm())
}

/// The copy that makes the first factor the highest digit, where it was the lowest.
fn digit_reversal(factors: &[u64]) -> Vec<Repeat> {
    let digit = |(i, &n): (usize, &u64)| Repeat {
        n,
        in_stride: factors[..i].iter().product(),
        out_stride: factors[i + 1..].iter().product(),
    };
    factors.iter().enumerate().map(digit).collect()
}

fn generator_powers(prime: u64, inverse: bool) -> impl Iterator<Item = u64> {
    let generator = power_mod(primitive_root(prime), if inverse { prime - 2 } else { 1 }, prime);
    std::iter::successors(Some(1), move |power| Some(power * generator % prime))
        .take(prime as usize - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The error of a table in double precision against direct sums, which are compensated.
    fn error(table: &Table, filter: &[Complex64]) -> f64 {
        let (length, bytes) = (table.entries(), table.bytes(0..table.entries(), Precision::Double));
        let scalars: Vec<f64> =
            bytes.as_chunks().0.iter().map(|b| f64::from_ne_bytes(*b)).collect();
        let (mut missed, mut size) = (0.0, 0.0);
        for (k, entry) in (0..).zip(scalars.chunks(2)).step_by(7) {
            let add = |(sum, lost): (Complex64, Complex64), (i, z): (u128, &Complex64)| {
                let term = z * root(i * k, length) - lost;
                (sum + term, sum + term - sum - term)
            };
            let sum = (0..).zip(filter).fold(Default::default(), add).0 / length as f64;
            missed += (Complex64::new(entry[0], entry[1]) - sum).norm_sqr();
            size += sum.norm_sqr();
        }
        (missed / size).sqrt()
    }

    #[test]
    fn filter_spectra_are_good_to_about_the_last_bit() {
        let (n, length, prime) = (1499, 3000, 2053);
        let chirp: Vec<_> = (0..length).map(|i| filter(i, n, n, length)).collect();
        let roots: Vec<_> = generator_powers(prime, true).map(|i| root(i.into(), prime)).collect();
        let errors = [
            error(&Table::FilterSpectrum { n, wanted: n, factors: vec![length] }, &chirp),
            error(&Table::RaderSpectrum { prime }, &roots),
        ];
        assert!(errors.iter().all(|&error| error < 3e-16), "{errors:?}");
    }
}

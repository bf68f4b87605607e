//! What a job should give at sampled outputs, by direct sums that share nothing with the library.

use std::f64::consts::FRAC_PI_2;
use std::ops::Range;

use num_complex::Complex64;
use rayon::prelude::*;

use crate::case::job::{Job, Side};
use crate::case::trig::Wave;
use crate::case::{Kind, Scalar, seeded};
use crate::signal::{Input, encode};

/// Points of a row that share one table of roots. Their sum is split over `LANES` partial sums,
/// which vectorises and keeps its rounding error near that of a single term.
const BLOCK: usize = 256;
const LANES: usize = 8;

/// The parts that a sum is shared out in. They are fixed, so that its rounding is too.
const SHARES: u64 = 32;

/// One element of one transform of the batch.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub transform: u64,
    pub position: Vec<u64>,
}

/// The outputs to look at: as many of the last and of some random transforms as cost about
/// `effort` multiplications each. The first and last outputs of the last transform are among them.
pub fn samples(job: &Job, effort: u64) -> Vec<Sample> {
    let mut random = seeded(&job.case.to_string());
    let points = job.case.points();
    let transforms = job.batch.min(if points > 1 << 20 { 2 } else { 4 });
    let outputs = (effort / points).clamp(8, 256 / transforms);
    let mut samples = Vec::new();
    for index in 0..transforms {
        let transform = if index == 0 { job.batch - 1 } else { random.u64(..job.batch - 1) };
        for output in 0..outputs {
            let coordinate = |&held: &u64| match (index, output) {
                (0, 0) => 0,
                (0, 1) => held - 1,
                _ => random.u64(..held),
            };
            let position = job.output.held.iter().map(coordinate).collect();
            samples.push(Sample { transform, position });
        }
    }
    samples
}

/// The forward transform (for `c2r`, the unscaled backward one) at `samples`.
pub fn expected(job: &Job, samples: &[Sample]) -> Vec<Complex64> {
    if job.case.kind.convolves() {
        return samples.iter().map(|sample| convolved(job, sample)).collect();
    }
    let transforms = samples.chunk_by(|a, b| a.transform == b.transform);
    let sums = transforms.flat_map(|samples| sum_on_all_cores(job, samples));
    sums.map(|sum| if job.output.complex { sum } else { sum.re.into() }).collect()
}

/// The input at `samples`, which a transform there and back should restore.
pub fn input_at(job: &Job, samples: &[Sample]) -> Vec<Complex64> {
    samples.iter().map(|sample| held_input(job, sample.transform, &sample.position)).collect()
}

/// Relative L2 error; infinite if `found` holds a NaN.
pub fn relative_error(found: &[Complex64], expected: &[Complex64]) -> f64 {
    let misses: f64 = found.iter().zip(expected).map(|(a, b)| (a - b).norm_sqr()).sum();
    let error = (misses / expected.iter().map(Complex64::norm_sqr).sum::<f64>()).sqrt();
    if error.is_nan() || found.len() != expected.len() { f64::INFINITY } else { error }
}

/// The relative error that the library promises to stay within.
pub fn error_bound(job: &Job) -> f64 {
    let transforms = if job.case.kind.convolves() { 2.0 } else { 1.0 };
    match job.case.scalar {
        Scalar::F16 => 1e-3,
        Scalar::F32 => 5e-7 * transforms,
        Scalar::F64 => 1.5e-15 * transforms,
    }
}

/// `exp(-2πi · power / order)`, from an angle of at most an eighth of a turn.
fn root(power: u128, order: u64) -> Complex64 {
    let (quarters, order) = ((power % u128::from(order)) as i64 * 4, order as i64);
    let nearest = (2 * quarters + order) / (2 * order);
    let angle = (quarters - nearest * order) as f64 / order as f64 * FRAC_PI_2;
    Complex64::cis(-angle) * (-Complex64::I).powi(nearest as i32)
}

/// The complex weight of input `x` in output `k` along an axis of `n` points.
fn weight(kind: Kind, n: u64, k: u64, x: u64) -> Complex64 {
    match kind {
        Kind::Trig(trig) => {
            let power = u128::from(trig.output_place(k)) * u128::from(trig.input_place(x));
            root(power, 4 * trig.period(n))
        }
        _ => advance(kind, n, k, x),
    }
}

/// What the weight in output `k` is multiplied by when the input moves `steps` places on.
fn advance(kind: Kind, n: u64, k: u64, steps: u64) -> Complex64 {
    let steps = u128::from(steps);
    match kind {
        Kind::Trig(trig) => root(u128::from(trig.output_place(k)) * steps, 2 * trig.period(n)),
        Kind::C2r => root(u128::from(k) * steps, n).conj(),
        _ => root(u128::from(k) * steps, n),
    }
}

/// Adds to a weighted input of a DCT or DST its mirror image, whose weight is the conjugate. The
/// image has the same sign under a cosine, and the opposite one under a sine.
fn with_mirror_image(kind: Kind, term: Complex64) -> Complex64 {
    match kind {
        Kind::Trig(trig) if trig.wave == Wave::Cosine => (2.0 * term.re).into(),
        Kind::Trig(_) => (-2.0 * term.im).into(),
        _ => term,
    }
}

/// How often input `x` counts along `axis`.
fn multiplicity(job: &Job, axis: usize, x: u64) -> f64 {
    let n = job.case.lengths[axis];
    match job.case.kind {
        // A stored Hermitian entry also stands for its mirror image.
        Kind::C2r if axis == 0 && x != 0 && 2 * x != n => 2.0,
        // An entry that lies on a mirror is its own image.
        Kind::Trig(trig) if [0, trig.period(n)].contains(&trig.input_place(x)) => 0.5,
        _ => 1.0,
    }
}

fn sum_on_all_cores(job: &Job, samples: &[Sample]) -> Vec<Complex64> {
    let held = &job.input.held;
    let blocks = held[0].div_ceil(BLOCK as u64) * held[1..].iter().product::<u64>();
    let share = blocks.div_ceil(SHARES).max(64);
    let sum = |part: u64| sum_blocks(job, samples, part * share..blocks.min((part + 1) * share));
    let parts: Vec<_> = (0..blocks.div_ceil(share)).into_par_iter().map(sum).collect();
    let total = |index: usize| {
        parts.iter().fold(KahanSum::default(), |sum, part| sum.plus(part[index])).total
    };
    (0..samples.len()).map(total).collect()
}

/// A sum whose rounding error does not grow with the number of terms.
#[derive(Clone, Copy, Default)]
struct KahanSum {
    total: Complex64,
    /// What rounding has added to the total.
    excess: Complex64,
}

impl KahanSum {
    fn plus(self, term: Complex64) -> Self {
        let term = term - self.excess;
        let total = self.total + term;
        Self { total, excess: (total - self.total) - term }
    }
}

/// Real parts, then imaginary parts.
type Block = [[f64; BLOCK]; 2];

/// What `blocks` of one transform's input add to each of `samples`.
fn sum_blocks(job: &Job, samples: &[Sample], blocks: Range<u64>) -> Vec<Complex64> {
    let (kind, lengths, side) = (job.case.kind, &job.case.lengths, &job.input);
    let steps_of = |sample: &Sample| -> Block {
        let (n, k) = (lengths[0], sample.position[0]);
        let steps: [Complex64; BLOCK] = std::array::from_fn(|x| advance(kind, n, k, x as u64));
        [steps.map(|z| z.re), steps.map(|z| z.im)]
    };
    let tables: Vec<Block> = samples.iter().map(steps_of).collect();
    let mirrored = |term| with_mirror_image(kind, term);

    let input = Input::of(job);
    let mut sums = vec![KahanSum::default(); samples.len()];
    for block in blocks {
        let start = block_start(side, block);
        let count = (side.held[0] - start[0]).min(BLOCK as u64) as usize;
        let first = side.element(samples[0].transform, &start);
        let mut values: Block = [[0.0; BLOCK]; 2];
        let row_times: f64 = (1..lengths.len()).map(|a| multiplicity(job, a, start[a])).product();
        for (i, x) in (start[0]..).take(count).enumerate() {
            let times = row_times * multiplicity(job, 0, x);
            let [re, im] = input.element(first + i as u64 * side.strides[0]);
            (values[0][i], values[1][i]) = (re * times, im * times);
        }
        for ((sample, table), sum) in samples.iter().zip(&tables).zip(&mut sums) {
            let along =
                |axis: usize| weight(kind, lengths[axis], sample.position[axis], start[axis]);
            let row = mirrored(dot(&values, table, count) * along(0));
            *sum =
                sum.plus((1..lengths.len()).fold(row, |term, axis| term * mirrored(along(axis))));
        }
    }
    sums.into_iter().map(|sum| sum.total).collect()
}

fn block_start(side: &Side, block: u64) -> Vec<u64> {
    let per_row = side.held[0].div_ceil(BLOCK as u64);
    let mut start = vec![block % per_row * BLOCK as u64];
    start.extend(digits(block / per_row, &side.held[1..]));
    start
}

fn digits(mut index: u64, lengths: &[u64]) -> impl Iterator<Item = u64> {
    lengths.iter().map(move |n| {
        let digit = index % n;
        index /= n;
        digit
    })
}

fn dot(a: &Block, b: &Block, count: usize) -> Complex64 {
    let (mut re, mut im) = ([0.0; LANES], [0.0; LANES]);
    for first in (0..count.min(BLOCK)).step_by(LANES) {
        for (lane, i) in (first..first + LANES).enumerate() {
            re[lane] += a[0][i] * b[0][i] - a[1][i] * b[1][i];
            im[lane] += a[0][i] * b[1][i] + a[1][i] * b[0][i];
        }
    }
    Complex64::new(re.iter().sum(), im.iter().sum())
}

/// The filter of every convolution case: a few taps, each a delay along every axis and a gain.
/// Its spectrum differs from one frequency to the next, yet its direct sum costs nothing.
fn taps(lengths: &[u64]) -> [(Vec<u64>, f64); 3] {
    let delays = |delay: fn(u64, u64) -> u64| -> Vec<u64> {
        lengths.iter().zip(1..).map(|(&n, axis)| delay(n, axis) % n).collect()
    };
    [(delays(|_, _| 0), 0.75), (delays(|_, axis| axis), -0.5), (delays(|n, _| n / 3), 0.25)]
}

fn held_input(job: &Job, transform: u64, position: &[u64]) -> Complex64 {
    if position.iter().zip(&job.input.held).any(|(x, held)| x >= held) {
        return Complex64::ZERO;
    }
    let [re, im] = Input::of(job).element(job.input.element(transform, position));
    Complex64::new(re, im)
}

fn convolved(job: &Job, sample: &Sample) -> Complex64 {
    let lengths = &job.case.lengths;
    let term = |(delays, gain): (Vec<u64>, f64)| {
        let axes = sample.position.iter().zip(delays).zip(lengths);
        let source: Vec<u64> = axes.map(|((x, delay), n)| (x + n - delay) % n).collect();
        held_input(job, sample.transform, &source) * gain
    };
    taps(lengths).into_iter().map(term).sum()
}

/// The filter as one packed, interleaved complex transform.
pub fn filter_bytes(job: &Job) -> Vec<u8> {
    let (lengths, taps) = (&job.case.lengths, taps(&job.case.lengths));
    complex_bytes(job, job.case.points(), |index| {
        let here =
            taps.iter().filter(|(delays, _)| digits(index, lengths).eq(delays.iter().copied()));
        here.map(|(_, gain)| gain).sum::<f64>().into()
    })
}

/// The filter's spectrum, packed and interleaved; halved along the first axis for real data.
pub fn spectrum_bytes(job: &Job) -> Vec<u8> {
    let (lengths, taps) = (&job.case.lengths, taps(&job.case.lengths));
    let mut stored = lengths.clone();
    if !job.input.complex {
        stored[0] = stored[0] / 2 + 1;
    }
    complex_bytes(job, stored.iter().product(), |index| {
        let term = |(delays, gain): &(Vec<u64>, f64)| {
            let axes = digits(index, &stored).zip(delays).zip(lengths);
            axes.map(|((k, &x), &n)| weight(Kind::C2c, n, k, x)).product::<Complex64>() * gain
        };
        taps.iter().map(term).sum()
    })
}

fn complex_bytes(job: &Job, count: u64, value: impl Fn(u64) -> Complex64) -> Vec<u8> {
    // Half storage still computes, and takes its spectrum, in single precision.
    let size = job.case.scalar.bytes().max(4) as usize;
    let mut bytes = vec![0; count as usize * 2 * size];
    for (to, z) in bytes.chunks_exact_mut(2 * size).zip((0..).map(value)) {
        encode(z.re, &mut to[..size]);
        encode(z.im, &mut to[size..]);
    }
    bytes
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    fn job(text: &str) -> Job {
        Job::with_batch(&text.parse().unwrap(), 3)
    }

    /// Transforms one line of `job`'s input, made `n` long by `extend`, with another library.
    fn spectrum(job: &Job, n: u64, extend: impl Fn(u64) -> Option<u64>) -> Vec<Complex64> {
        let value = |x| extend(x).map_or(Complex64::ZERO, |x| held_input(job, 2, &[x]));
        let mut line: Vec<Complex64> = (0..n).map(value).collect();
        rustfft::FftPlanner::new().plan_fft_forward(line.len()).process(&mut line);
        line
    }

    fn assert_last_transform(job: &Job, spectrum: &[Complex64]) {
        let mut samples = samples(job, 1 << 22);
        samples.retain(|sample| sample.transform == 2);
        let wanted: Vec<_> = samples.iter().map(|s| spectrum[s.position[0] as usize]).collect();
        let error = relative_error(&expected(job, &samples), &wanted);
        assert!(error < 7e-16, "{}: {error:e}", job.case);
    }

    #[test]
    fn direct_sums_agree_with_another_fft_to_rounding() {
        for text in ["c2c:f64:65536", "c2c:f64:1000+planar+columns", "r2c:f64:300+offset"] {
            let job = job(text);
            assert_last_transform(&job, &spectrum(&job, job.case.points(), Some));
        }
    }

    #[test]
    fn the_dct_is_the_transform_of_the_mirrored_signal() {
        let job = job("dct2:f64:512");
        let mirrored = |x: u64| (x % 2 == 1).then(|| x.min(2048 - x) / 2);
        assert_last_transform(&job, &spectrum(&job, 2048, mirrored));
    }

    /// The weight of input `j` in output `k`, as `docs/extensions.md` writes it.
    fn by_definition(kind: &str, n: f64, k: f64, j: f64) -> f64 {
        let (cos, sin) = (|x: f64| (PI * x).cos(), |x: f64| (PI * x).sin());
        match kind {
            "dct1" | "dct3" if j == 0.0 => 1.0,
            "dct1" | "dst3" if j == n - 1.0 => (-1.0f64).powf(k),
            "dct1" => 2.0 * cos(j * k / (n - 1.0)),
            "dct2" => 2.0 * cos((j + 0.5) * k / n),
            "dct3" => 2.0 * cos(j * (k + 0.5) / n),
            "dct4" => 2.0 * cos((j + 0.5) * (k + 0.5) / n),
            "dst1" => 2.0 * sin((j + 1.0) * (k + 1.0) / (n + 1.0)),
            "dst2" => 2.0 * sin((j + 0.5) * (k + 1.0) / n),
            "dst3" => 2.0 * sin((j + 1.0) * (k + 0.5) / n),
            _ => 2.0 * sin((j + 0.5) * (k + 0.5) / n),
        }
    }

    #[test]
    fn every_dct_and_dst_follows_its_definition() {
        for kind in ["dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4"] {
            let job = job(&format!("{kind}:f64:259x3"));
            let sum = |Sample { transform, position }: &Sample| -> Complex64 {
                let term = |index| {
                    let source: Vec<u64> = digits(index, &job.case.lengths).collect();
                    let along = |axis: usize| {
                        let [n, k, j] = [&job.case.lengths, position, &source].map(|v| v[axis]);
                        by_definition(kind, n as f64, k as f64, j as f64)
                    };
                    held_input(&job, *transform, &source) * along(0) * along(1)
                };
                (0..job.case.points()).map(term).sum()
            };
            let samples = samples(&job, 1 << 22);
            let wanted: Vec<_> = samples.iter().map(sum).collect();
            let error = relative_error(&expected(&job, &samples), &wanted);
            assert!(error < 1e-12, "{kind}: {error:e}");
        }
    }

    #[test]
    fn a_nan_or_a_missing_value_is_an_infinite_error() {
        let one = [Complex64::ONE];
        assert_eq!(relative_error(&[Complex64::new(f64::NAN, 0.0)], &one), f64::INFINITY);
        assert_eq!(relative_error(&[], &one), f64::INFINITY);
    }
}

//! What a workload gives at sampled outputs, by direct sums that share nothing with the library.

use std::f64::consts::FRAC_PI_2;
use std::ops::Range;

use num_complex::Complex64;
use rayon::prelude::*;

use crate::case::job::{Job, blocks_of_channel, hann};
use crate::case::trig::Wave;
use crate::case::workload::{SideLayout, Workload};
use crate::case::{CaseKind, CaseVariant, Scalar, seeded};
use crate::signal::{WholeInput, encode};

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
pub fn samples(workload: &Workload, effort: u64) -> Vec<Sample> {
    let mut random = seeded(&workload.case.to_string());
    let points = workload.case.points();
    let transforms = workload.batch.min(if points > 1 << 20 { 2 } else { 4 });
    let outputs = (effort / points).clamp(8, 256 / transforms);
    let mut samples = Vec::new();
    for index in 0..transforms {
        let transform =
            if index == 0 { workload.batch - 1 } else { random.u64(..workload.batch - 1) };
        for output in 0..outputs {
            let coordinate = |&held: &u64| match (index, output) {
                (0, 0) => 0,
                (0, 1) => held - 1,
                _ => random.u64(..held),
            };
            let position = workload.output.held.iter().map(coordinate).collect();
            samples.push(Sample { transform, position });
        }
    }
    samples
}

/// The forward transform (for `c2r`, the unscaled backward one) at `samples`. For a spectrogram it
/// is the magnitude that its decibels stand for.
pub fn expected(workload: &Workload, samples: &[Sample]) -> Vec<Complex64> {
    let (job, n) = (workload.case.kind.job(), workload.case.lengths[0]);
    let mut samples = samples.to_vec();
    for Sample { position, .. } in &mut samples {
        position[0] = (position[0] + job.map_or(0, |job| job.origin(n))) % n;
    }
    if workload.case.kind.convolves() {
        return samples.iter().map(|sample| convolved(workload, sample)).collect();
    }
    let transforms = samples.chunk_by(|a, b| a.transform == b.transform);
    let sums = transforms.flat_map(|samples| sum_on_all_cores(workload, samples));
    let stored = |sum: Complex64| match job {
        Some(Job::Spectrogram) => sum.norm().into(),
        _ if workload.output.values.is_real() => sum.re.into(),
        _ => sum,
    };
    sums.map(stored).collect()
}

/// The input at `samples`, which a transform there and back should restore.
pub fn input_at(workload: &Workload, samples: &[Sample]) -> Vec<Complex64> {
    samples.iter().map(|sample| held_input(workload, sample.transform, &sample.position)).collect()
}

/// Relative L2 error; infinite if `found` holds a NaN.
pub fn relative_error(found: &[Complex64], expected: &[Complex64]) -> f64 {
    let misses: f64 = found.iter().zip(expected).map(|(a, b)| (a - b).norm_sqr()).sum();
    let error = (misses / expected.iter().map(Complex64::norm_sqr).sum::<f64>()).sqrt();
    if error.is_nan() || found.len() != expected.len() { f64::INFINITY } else { error }
}

/// The relative error that the library promises to stay within.
pub fn error_bound(workload: &Workload) -> f64 {
    // Rounding a level in decibels costs about as much as a transform does.
    let kind = workload.case.kind;
    let transforms = if kind.convolves() || kind.job().is_some() { 2.0 } else { 1.0 };
    match workload.case.scalar {
        Scalar::F16 | Scalar::I16 => 1e-3,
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
fn weight(kind: CaseKind, n: u64, k: u64, x: u64) -> Complex64 {
    match kind {
        CaseKind::Trig(trig) => {
            let power = u128::from(trig.output_place(k)) * u128::from(trig.input_place(x));
            root(power, 4 * trig.period(n))
        }
        _ => advance(kind, n, k, x),
    }
}

/// What the weight in output `k` is multiplied by when the input moves `steps` places on.
fn advance(kind: CaseKind, n: u64, k: u64, steps: u64) -> Complex64 {
    let steps = u128::from(steps);
    match kind {
        CaseKind::Trig(trig) => root(u128::from(trig.output_place(k)) * steps, 2 * trig.period(n)),
        CaseKind::C2r => root(u128::from(k) * steps, n).conj(),
        _ => root(u128::from(k) * steps, n),
    }
}

/// Adds to a weighted input of a DCT or DST its mirror image, whose weight is the conjugate. The
/// image has the same sign under a cosine, and the opposite one under a sine.
fn with_mirror_image(kind: CaseKind, term: Complex64) -> Complex64 {
    match kind {
        CaseKind::Trig(trig) if trig.wave == Wave::Cosine => (2.0 * term.re).into(),
        CaseKind::Trig(_) => (-2.0 * term.im).into(),
        _ => term,
    }
}

/// How often input `x` counts along `axis`.
fn multiplicity(workload: &Workload, axis: usize, x: u64) -> f64 {
    let n = workload.case.lengths[axis];
    match workload.case.kind {
        // A stored Hermitian entry also stands for its mirror image.
        CaseKind::C2r if axis == 0 && x != 0 && 2 * x != n => 2.0,
        // An entry that lies on a mirror is its own image.
        CaseKind::Trig(trig) if [0, trig.period(n)].contains(&trig.input_place(x)) => 0.5,
        CaseKind::Job(Job::Spectrogram) => hann(x, n),
        _ => 1.0,
    }
}

fn sum_on_all_cores(workload: &Workload, samples: &[Sample]) -> Vec<Complex64> {
    let held = &workload.input.held;
    let blocks = held[0].div_ceil(BLOCK as u64) * held[1..].iter().product::<u64>();
    let share = blocks.div_ceil(SHARES).max(64);
    let sum =
        |part: u64| sum_blocks(workload, samples, part * share..blocks.min((part + 1) * share));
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

/// Complex numbers with their parts apart, so that sums of them vectorise.
struct SplitBlock {
    re: [f64; BLOCK],
    im: [f64; BLOCK],
}

/// What `blocks` of one transform's input add to each of `samples`.
fn sum_blocks(workload: &Workload, samples: &[Sample], blocks: Range<u64>) -> Vec<Complex64> {
    let (kind, lengths, side) = (workload.case.kind, &workload.case.lengths, &workload.input);
    let steps_of = |sample: &Sample| -> SplitBlock {
        let (n, k) = (lengths[0], sample.position[0]);
        let steps: [Complex64; BLOCK] = std::array::from_fn(|x| advance(kind, n, k, x as u64));
        SplitBlock { re: steps.map(|z| z.re), im: steps.map(|z| z.im) }
    };
    let tables: Vec<SplitBlock> = samples.iter().map(steps_of).collect();
    let mirrored = |term| with_mirror_image(kind, term);

    let input = WholeInput::of(workload);
    let mut sums = vec![KahanSum::default(); samples.len()];
    for block in blocks {
        let start = block_start(side, block);
        let count = (side.held[0] - start[0]).min(BLOCK as u64) as usize;
        let first = side.element(samples[0].transform, &start);
        let mut values = SplitBlock { re: [0.0; BLOCK], im: [0.0; BLOCK] };
        let row_times: f64 =
            (1..lengths.len()).map(|a| multiplicity(workload, a, start[a])).product();
        for (i, x) in (start[0]..).take(count).enumerate() {
            let times = row_times * multiplicity(workload, 0, x);
            let value = input.element(first + i as u64 * side.strides[0]) * times;
            (values.re[i], values.im[i]) = (value.re, value.im);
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

fn block_start(side: &SideLayout, block: u64) -> Vec<u64> {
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

fn dot(a: &SplitBlock, b: &SplitBlock, count: usize) -> Complex64 {
    let (mut re, mut im) = ([0.0; LANES], [0.0; LANES]);
    for first in (0..count.min(BLOCK)).step_by(LANES) {
        for (lane, i) in (first..first + LANES).enumerate() {
            re[lane] += a.re[i] * b.re[i] - a.im[i] * b.im[i];
            im[lane] += a.re[i] * b.im[i] + a.im[i] * b.re[i];
        }
    }
    Complex64::new(re.iter().sum(), im.iter().sum())
}

struct FilterTap {
    /// One for each axis.
    delays: Vec<u64>,
    gain: f64,
}

/// The filter of a convolution case, in one channel. Its spectrum differs from one frequency to the
/// next, yet its direct sum costs nothing.
fn taps(workload: &Workload, channel: u64) -> Vec<FilterTap> {
    let lengths = &workload.case.lengths;
    let tap = |delay: &dyn Fn(u64, u64) -> u64, gain| {
        let delays = lengths.iter().zip(1..).map(|(&n, axis)| delay(n, axis) % n).collect();
        FilterTap { delays, gain }
    };
    let first = tap(&|_, _| 0, 0.75);
    let last = match workload.case.kind.job() {
        // A solver would divide by the spectrum of such a stencil, which takes just as long.
        Some(Job::Poisson) => {
            let neighbours = (1..=lengths.len() as u64).flat_map(|own| {
                let step = move |ahead| {
                    move |n, axis| u64::from(axis == own) * if ahead { n - 1 } else { 1 }
                };
                [false, true].map(|ahead| tap(&step(ahead), -0.125 * own as f64))
            });
            return neighbours.chain([first]).collect();
        }
        Some(Job::OverlapSave(taps)) => tap(&|_, _| taps - 1, 0.25),
        _ => tap(&|n, _| n / 3 + channel, 0.25),
    };
    vec![first, tap(&|_, axis| axis, -0.5), last]
}

/// The transforms that share one filter.
pub fn sharing(workload: &Workload) -> u64 {
    let is_bank = workload.case.kind == CaseKind::Job(Job::Bank);
    if is_bank { blocks_of_channel(workload.batch) } else { workload.batch }
}

/// The axis whose ends are mirrors, and do not meet.
fn walled_axis(workload: &Workload) -> Option<usize> {
    workload.case.has(CaseVariant::Walls).then(|| workload.case.lengths.len() - 1)
}

fn held_input(workload: &Workload, transform: u64, position: &[u64]) -> Complex64 {
    if position.iter().zip(&workload.input.held).any(|(x, held)| x >= held) {
        return Complex64::ZERO;
    }
    WholeInput::of(workload).element(workload.input.element(transform, position))
}

fn convolved(workload: &Workload, sample: &Sample) -> Complex64 {
    let lengths = &workload.case.lengths;
    let term = |FilterTap { delays, gain }| {
        let axes = sample.position.iter().zip(delays).zip(lengths);
        let mut source: Vec<u64> = axes.map(|((x, delay), n)| (x + n - delay) % n).collect();
        // The neighbour beyond a wall is the point's own image.
        if let Some(axis) =
            walled_axis(workload).filter(|&axis| source[axis].abs_diff(sample.position[axis]) > 1)
        {
            source[axis] = sample.position[axis];
        }
        held_input(workload, sample.transform, &source) * gain
    };
    taps(workload, sample.transform / sharing(workload)).into_iter().map(term).sum()
}

/// The filter as one packed, interleaved complex transform.
pub fn filter_bytes(workload: &Workload) -> Vec<u8> {
    let (lengths, taps) = (&workload.case.lengths, taps(workload, 0));
    let entry = |index| {
        let here = taps.iter().filter(|tap| digits(index, lengths).eq(tap.delays.iter().copied()));
        [here.map(|tap| tap.gain).sum(), 0.0]
    };
    operand_bytes(workload, (0..workload.case.points()).flat_map(entry))
}

/// Each filter's spectrum, packed; halved along the first Fourier axis for real data. It is
/// interleaved, but for that of a Poisson case, which is real.
pub fn spectrum_bytes(workload: &Workload) -> Vec<u8> {
    let (lengths, walled) = (&workload.case.lengths, walled_axis(workload));
    let mut stored = lengths.clone();
    if workload.input.values.is_real() && walled != Some(0) {
        stored[0] = stored[0] / 2 + 1;
    }
    // Between walls, the cosine of index k makes k half waves.
    let shift = |axis: usize, k, delay: u64| match lengths[axis] {
        n if walled == Some(axis) => root(u128::from(k) * u128::from(delay.min(1)), 2 * n),
        n => weight(CaseKind::C2c, n, k, delay),
    };
    let parts = if workload.case.kind == CaseKind::Job(Job::Poisson) { 1 } else { 2 };
    let stored = &stored;
    let of_channel = |channel| {
        let taps = taps(workload, channel);
        (0..stored.iter().product()).flat_map(move |index| {
            let term = |FilterTap { delays, gain }: &FilterTap| {
                let axes = digits(index, stored).zip(delays).enumerate();
                axes.map(|(axis, (k, &delay))| shift(axis, k, delay)).product::<Complex64>() * gain
            };
            let sum: Complex64 = taps.iter().map(term).sum();
            [sum.re, sum.im].into_iter().take(parts)
        })
    };
    operand_bytes(workload, (0..workload.batch / sharing(workload)).flat_map(of_channel))
}

/// A spectrogram's window, which also turns its integers into values from -1 to 1.
pub fn window_bytes(workload: &Workload) -> Vec<u8> {
    let n = workload.case.lengths[0];
    operand_bytes(workload, (0..n).map(|x| hann(x, n) / 32768.0))
}

fn operand_bytes(workload: &Workload, scalars: impl Iterator<Item = f64>) -> Vec<u8> {
    // Half storage still computes, and takes its spectrum, in single precision.
    let (size, mut bytes) = (workload.case.scalar.bytes().max(4) as usize, Vec::new());
    for scalar in scalars {
        let start = bytes.len();
        bytes.resize(start + size, 0);
        encode(scalar, &mut bytes[start..]);
    }
    bytes
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    fn workload(text: &str) -> Workload {
        Workload::with_batch(&text.parse().unwrap(), 3)
    }

    /// Transforms one line of `workload`'s input, made `n` long by `extend`, with another library.
    fn spectrum(
        workload: &Workload,
        n: u64,
        extend: impl Fn(u64) -> Option<u64>,
    ) -> Vec<Complex64> {
        let value = |x| extend(x).map_or(Complex64::ZERO, |x| held_input(workload, 2, &[x]));
        let mut line: Vec<Complex64> = (0..n).map(value).collect();
        rustfft::FftPlanner::new().plan_fft_forward(line.len()).process(&mut line);
        line
    }

    fn assert_last_transform(workload: &Workload, spectrum: &[Complex64]) {
        let mut samples = samples(workload, 1 << 22);
        samples.retain(|sample| sample.transform == 2);
        let wanted: Vec<_> = samples.iter().map(|s| spectrum[s.position[0] as usize]).collect();
        let error = relative_error(&expected(workload, &samples), &wanted);
        assert!(error < 7e-16, "{}: {error:e}", workload.case);
    }

    #[test]
    fn direct_sums_agree_with_another_fft_to_rounding() {
        for text in ["c2c:f64:65536", "c2c:f64:1000+planar+columns", "r2c:f64:300+offset"] {
            let workload = workload(text);
            assert_last_transform(&workload, &spectrum(&workload, workload.case.points(), Some));
        }
    }

    #[test]
    fn the_dct_is_the_transform_of_the_mirrored_signal() {
        let workload = workload("dct2:f64:512");
        let mirrored = |x: u64| (x % 2 == 1).then(|| x.min(2048 - x) / 2);
        assert_last_transform(&workload, &spectrum(&workload, 2048, mirrored));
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
            let workload = workload(&format!("{kind}:f64:259x3"));
            let sum = |Sample { transform, position }: &Sample| -> Complex64 {
                let term = |index| {
                    let source: Vec<u64> = digits(index, &workload.case.lengths).collect();
                    let along = |axis: usize| {
                        let [n, k, j] =
                            [&workload.case.lengths, position, &source].map(|v| v[axis]);
                        by_definition(kind, n as f64, k as f64, j as f64)
                    };
                    held_input(&workload, *transform, &source) * along(0) * along(1)
                };
                (0..workload.case.points()).map(term).sum()
            };
            let samples = samples(&workload, 1 << 22);
            let wanted: Vec<_> = samples.iter().map(sum).collect();
            let error = relative_error(&expected(&workload, &samples), &wanted);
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

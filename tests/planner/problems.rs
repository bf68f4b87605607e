//! Problems in the usual layouts, and seeded ones of every kind and size.

use std::sync::Arc;

use clFFT::problem::{
    Callback, Draft, DraftSide, Format, Operation, Precision, Problem, Repeat, Storage, Trig,
};
use fastrand::Rng;

pub type Formats = [Format; 2];

const INTERLEAVED: Format = Format::Complex { planar: false };
const HERMITIAN: Format = Format::Hermitian { planar: false };
pub const C2C: Formats = [INTERLEAVED; 2];
pub const PLANAR: Formats = [Format::Complex { planar: true }; 2];
pub const R2C: Formats = [Format::Real, HERMITIAN];
pub const C2R: Formats = [HERMITIAN, Format::Real];

/// Packed and in single precision, with real rows padded in place.
pub fn usual(formats: Formats, lengths: &[u64], batch: u64, in_place: bool) -> Draft {
    let mut draft = Draft::new(lengths.to_vec());
    let halved = lengths[0] / 2 + 1;
    let pack = |side: &mut DraftSide, format| {
        let row = match format {
            Format::Hermitian { .. } => halved,
            Format::Real if in_place && formats.contains(&HERMITIAN) => 2 * halved,
            _ => lengths[0],
        };
        let rows = |axes: usize| row * lengths[1..axes].iter().product::<u64>();
        side.format = format;
        side.strides.set([1].into_iter().chain((1..lengths.len()).map(rows)));
        rows(lengths.len())
    };
    let (in_stride, out_stride) =
        (pack(&mut draft.input, formats[0]), pack(&mut draft.output, formats[1]));
    draft.batch = Repeat { n: batch, in_stride, out_stride };
    draft.in_place = in_place;
    draft
}

pub fn checked(draft: &Draft) -> Problem {
    draft.check(false).unwrap().problem
}

/// From 1 to `most`, with each order of magnitude as likely.
pub fn magnitude(rng: &mut Rng, most: u64) -> u64 {
    ((most as f64 + 1.0).powf(rng.f64()) as u64).clamp(1, most)
}

/// Close to `most`, with no prime factor above 13.
fn smooth(rng: &mut Rng, most: u64) -> u64 {
    let primes = &[2, 2, 2, 2, 3, 5, 7, 11, 13][..rng.usize(1..=9)];
    let mut n = 1;
    while let Some(prime) = rng.choice(primes).filter(|&prime| n * prime <= most) {
        n *= prime;
    }
    n
}

fn lengths(rng: &mut Rng, rank: usize, most: u64, rough: bool) -> Vec<u64> {
    let mut left = magnitude(rng, most);
    let length = |axes_left: usize| {
        let share = if axes_left == 1 { 1.0 } else { (0.3 + 1.4 * rng.f64()) / axes_left as f64 };
        let most = ((left as f64).powf(share) as u64).clamp(1, left);
        let n = if rough && rng.bool() { most } else { smooth(rng, most) };
        left /= n;
        n
    };
    (1..=rank).rev().map(length).collect()
}

/// A smooth Fourier transform in a usual layout, of up to `most` points in all.
pub fn random_usual(rng: &mut Rng, most: u64) -> Draft {
    let rank = rng.usize(1..=3);
    let lengths = lengths(rng, rank, most, false);
    let formats = rng.choice([C2C, PLANAR, R2C, C2R]).unwrap();
    with_random_batch(rng, formats, &lengths, most)
}

fn with_random_batch(rng: &mut Rng, formats: Formats, lengths: &[u64], most: u64) -> Draft {
    let batch = magnitude(rng, most / lengths.iter().product::<u64>());
    let mut draft = usual(formats, lengths, batch, rng.bool());
    draft.precision = rng.choice([Precision::Single, Precision::Double]).unwrap();
    draft
}

/// Anything that a caller may ask for, up to the largest sizes that are not refused outright.
pub fn random(rng: &mut Rng) -> Problem {
    loop {
        let most = 1 << rng.choice([14, 24, 30, 40]).unwrap();
        let rank = if rng.u8(..12) == 0 { rng.usize(4..=8) } else { rng.usize(1..=3) };
        let lengths = lengths(rng, rank, most, true);
        let (operation, formats) = random_operation(rng, rank);
        let mut draft = with_random_batch(rng, formats, &lengths, most);
        draft.operation = operation;
        rearrange(rng, &mut draft);
        for side in [&mut draft.input, &mut draft.output] {
            dress(rng, side, &lengths);
        }
        if let Ok(transform) = draft.check_features().and_then(|()| draft.check(rng.u8(..8) == 0)) {
            return transform.problem;
        }
    }
}

fn random_operation(rng: &mut Rng, rank: usize) -> (Operation, Formats) {
    use Trig::*;
    let real = [Format::Real; 2];
    match rng.u8(..6) {
        0 => {
            let kind = |_| rng.choice([Dct1, Dct2, Dct3, Dct4, Dst1, Dst2, Dst3, Dst4]).unwrap();
            (Operation::Trig((0..rank).map(kind).collect()), real)
        }
        1 => (Operation::Convolution { correlate: rng.bool() }, rng.choice([C2C, real]).unwrap()),
        _ => (Operation::Fourier, rng.choice([C2C, C2C, PLANAR, R2C, C2R]).unwrap()),
    }
}

/// May put the batch, or a second batch axis, between the elements.
fn rearrange(rng: &mut Rng, draft: &mut Draft) {
    let between = match rng.u8(..8) {
        0 => Repeat { n: draft.batch.n, in_stride: 1, out_stride: 1 },
        1 => Repeat { n: magnitude(rng, draft.batch.n), in_stride: 1, out_stride: 1 },
        _ => return,
    };
    for side in [&mut draft.input, &mut draft.output] {
        side.strides.set(side.strides.listed().into_iter().map(|stride| stride * between.n));
    }
    let Repeat { n, in_stride, out_stride } = draft.batch;
    draft.batch = Repeat {
        n: n / between.n,
        in_stride: in_stride * between.n,
        out_stride: out_stride * between.n,
    };
    draft.more_batches.push(between);
}

fn dress(rng: &mut Rng, side: &mut DraftSide, lengths: &[u64]) {
    match rng.u8(..10) {
        0 => side.storage = Storage::Half,
        1 => side.stored = Some(lengths.iter().map(|n| rng.u64(1..=n.div_ceil(2))).collect()),
        2 => {
            let local_bytes = rng.choice([0, 0, 1000, 8192]).unwrap();
            let (name, source) = (Arc::from("callback"), Arc::from(""));
            side.callback = Some(Callback { name, source, local_bytes });
        }
        _ => {}
    }
}

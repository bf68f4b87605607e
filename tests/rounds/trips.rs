//! Rounds for a device of limited size.

use std::collections::BTreeSet;

use clFFT::rounds::patches::{AxisLayout, Stretch, patches};
use clFFT::rounds::trips::{self, SizeLimits, TooLong};
use clFFT::rounds::{
    Action, BoxPieces, IndexBox, OutlineAxis, OutlineKind, Round, Rounds, TransformOutline,
    WhichArray,
};

use crate::sums::*;

/// Each with its halved axis.
const KINDS: [(OutlineKind, Option<usize>); 5] = [
    (OutlineKind::Plain, None),
    (OutlineKind::RealToHermitian, Some(0)),
    (OutlineKind::HermitianToReal, Some(0)),
    (OutlineKind::Convolution, None),
    (OutlineKind::Convolution, Some(0)),
];
/// An element's number has its index along each axis as a digit in this base.
const BASE: i64 = 1000;

fn plan(outline: &TransformOutline, most: u64) -> Result<Rounds, TooLong> {
    let order: Vec<_> = (0..outline.axes.len()).collect();
    trips::plan(outline, &order, SizeLimits { most, ample: most })
}

fn complex(lengths: &[u64]) -> TransformOutline {
    let axes = lengths
        .iter()
        .map(|&n| OutlineAxis { n, in_len: n, out_len: n, may_be_factored: true })
        .collect();
    TransformOutline { kind: OutlineKind::Plain, axes, halved: None }
}

fn random_outline(random: &mut fastrand::Rng) -> TransformOutline {
    let (kind, halved) = KINDS[random.usize(..KINDS.len())];
    let mut outline = TransformOutline { kind, axes: Vec::new(), halved };
    let count = random.usize(1..4);
    for index in 0..count {
        let n = random.u64(1..[0, 64, 17, 10][count]);
        let mut held = |hermitian: bool| {
            let whole = if hermitian && index == 0 { n / 2 + 1 } else { n };
            if random.bool() { whole } else { random.u64(1..=whole) }
        };
        let in_len = held(outline.kind == OutlineKind::HermitianToReal);
        let out_len = held(outline.kind == OutlineKind::RealToHermitian);
        outline.axes.push(OutlineAxis { n, in_len, out_len, may_be_factored: true });
    }
    outline
}

/// Each point of the rounds that `array` holds: its indices there, and whether it is conjugated.
fn places(rounds: &Rounds, array: WhichArray) -> Vec<(Vec<u64>, Vec<u64>, bool)> {
    let strides: Vec<_> =
        (0..rounds.outline.axes.len() as u32).map(|axis| BASE.pow(axis)).collect();
    let layout = |(index, axis): (usize, &OutlineAxis)| {
        let held = match array {
            WhichArray::Input => axis.in_len,
            WhichArray::Output => axis.out_len,
            WhichArray::Spectrum => rounds.outline.frequencies(index, axis.n),
        };
        AxisLayout {
            stride: strides[index],
            stretches: vec![Stretch::new(0..held, 0)],
            is_fourier: true,
        }
    };
    let layouts: Vec<_> = rounds.outline.axes.iter().enumerate().map(layout).collect();
    let mut places = Vec::new();
    for patch in patches(rounds, array, &layouts) {
        for point in indices(&patch.region) {
            let element = patch.start_of(&IndexBox(point.iter().map(|&i| i..i + 1).collect()));
            let entry = strides.iter().map(|stride| (element / stride % BASE) as u64).collect();
            places.push((point, entry, patch.conjugate));
        }
    }
    places
}

fn read(rounds: &Rounds, array: WhichArray, from: &Points) -> Points {
    let value = |(point, entry, conjugate): (_, Vec<u64>, _)| {
        (point, if conjugate { from[&entry].conj() } else { from[&entry] })
    };
    places(rounds, array).into_iter().map(value).collect()
}

fn carry_out(rounds: &Rounds, round: &Round, mut data: Points, spectrum: &Points) -> Points {
    let whole = IndexBox::whole(&round.before);
    assert!(data.keys().all(|at| at.iter().zip(&whole.0).all(|(i, range)| range.contains(i))));
    let convolves = round.action == Action::Convolution;
    let middle = if convolves { rounds.extents(WhichArray::Spectrum) } else { round.after.clone() };
    if round.action != Action::Backward {
        for &dim in &round.dims {
            data = dft(&data, dim, rounds.lengths[dim], middle[dim], -1.0);
        }
    }
    if convolves {
        data.iter_mut().for_each(|(at, value)| *value *= spectrum[at]);
    }
    if round.action != Action::Forward {
        for &dim in round.dims.iter().rev() {
            let (n, kept) = (rounds.lengths[dim], round.after[dim]);
            let halved = round.halves && dim == 0;
            data = if halved { real_dft(&data, n, kept) } else { dft(&data, dim, n, kept, 1.0) };
        }
    }
    if let Some(digits) = round.twiddle {
        let sign = if round.action == Action::Forward { -1.0 } else { 1.0 };
        for (at, value) in &mut data {
            *value *= root(sign, at[digits.axis] * at[digits.second_dim], digits.length());
        }
    }
    data
}

fn defining_sums(outline: &TransformOutline, mut data: Points, spectrum: &Points) -> Points {
    let axes = outline.axes.iter().enumerate();
    if outline.kind != OutlineKind::HermitianToReal {
        for (dim, axis) in axes.clone() {
            let all = outline.frequencies(dim, axis.n);
            let kept = if outline.kind == OutlineKind::Convolution { all } else { axis.out_len };
            data = dft(&data, dim, axis.n, kept, -1.0);
        }
        if outline.kind != OutlineKind::Convolution {
            return data;
        }
        data.iter_mut().for_each(|(at, value)| *value *= spectrum[at]);
    }
    axes.rev().fold(data, |data, (dim, axis)| match dim {
        0 if outline.halved.is_some() => real_dft(&data, axis.n, axis.out_len),
        _ => dft(&data, dim, axis.n, axis.out_len, 1.0),
    })
}

#[test]
fn random_rounds_give_the_defining_sums() {
    let mut random = fastrand::Rng::with_seed(19);
    let mut seen = BTreeSet::new();
    for _ in 0..2500 {
        let (outline, most) = (random_outline(&mut random), random.u64(3..14));
        let Ok(rounds) = plan(&outline, most) else { continue };
        assert!(rounds.rounds.iter().all(|round| rounds.points(round) <= most));
        let held: Vec<_> = outline.axes.iter().map(|axis| axis.in_len).collect();
        let real = outline.halved.is_some() && outline.kind != OutlineKind::HermitianToReal;
        let input = noise(&held, real, &mut random);
        let frequencies = |(dim, axis): (usize, &OutlineAxis)| outline.frequencies(dim, axis.n);
        let frequencies: Vec<_> = outline.axes.iter().enumerate().map(frequencies).collect();
        let spectrum = noise(&frequencies, false, &mut random);

        let factors = read(&rounds, WhichArray::Spectrum, &spectrum);
        let step = |data, round| carry_out(&rounds, round, data, &factors);
        let results = rounds.rounds.iter().fold(read(&rounds, WhichArray::Input, &input), step);
        let mut output = Points::new();
        for (point, entry, conjugate) in places(&rounds, WhichArray::Output) {
            let value = if conjugate { results[&point].conj() } else { results[&point] };
            assert!(output.insert(entry, value).is_none(), "stored twice: {rounds:?}");
        }
        assert_close(&output, &defining_sums(&outline, input, &spectrum), &rounds);
        seen.insert((outline.kind as u8, outline.halved, rounds.factored.len().min(2)));
    }
    assert_eq!(seen.len(), 3 * KINDS.len(), "each kind with no, one and two factored axes");
}

#[test]
fn takes_the_fewest_trips() {
    let groups = |lengths: &[u64], most| -> Vec<_> {
        plan(&complex(lengths), most).unwrap().rounds.into_iter().map(|r| r.dims).collect()
    };
    assert_eq!(groups(&[1024, 1024, 512], 1 << 29), [vec![0, 1, 2]]);
    assert_eq!(groups(&[1024, 1024, 512], 1 << 26), [vec![0, 1], vec![2]]);
    assert_eq!(groups(&[1024, 1024, 512], 1 << 18), [[0], [1], [2]]);
    // In the order of memory, these would take three.
    assert_eq!(groups(&[10, 10, 100, 100], 1000).len(), 2);
    assert_eq!(groups(&[1 << 27, 4], 1 << 24).len(), 2);
    let convolution =
        TransformOutline { kind: OutlineKind::Convolution, ..complex(&[640, 600, 400]) };
    assert_eq!(plan(&convolution, 1 << 24).unwrap().rounds.len(), 3);
}

#[test]
fn a_long_line_gets_two_digits_of_like_length_or_is_refused() {
    assert_eq!(plan(&complex(&[1 << 27]), 1 << 24).unwrap().lengths, [1 << 13, 1 << 14]);
    assert_eq!(plan(&complex(&[4, 1_000_003]), 1 << 16), Err(TooLong { axis: 1 }));
    assert_eq!(plan(&complex(&[2 * 1_000_003]), 1 << 16), Err(TooLong { axis: 0 }));
    let mut cosines = complex(&[1 << 20]);
    cosines.axes[0].may_be_factored = false;
    assert_eq!(plan(&cosines, 1 << 16), Err(TooLong { axis: 0 }));
}

#[test]
fn pieces_hold_each_point_once_in_at_most_two_shapes() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..500 {
        let extents: Vec<_> = (0..3).map(|_| random.u64(1..12)).collect();
        let mut cut = vec![0, 1, 2];
        random.shuffle(&mut cut);
        cut.truncate(random.usize(..=3));
        let most = random.u64(1..200);
        let pieces = BoxPieces::new(&extents, &cut, most);
        let all: Vec<_> = (0..pieces.count()).map(|index| pieces.get(index)).collect();
        let mut points: Vec<_> = all.iter().flat_map(indices).collect();
        points.sort();
        assert_eq!(points, indices(&IndexBox::whole(&extents)));
        let shapes = [all[0].extents(), all[all.len() - 1].extents()];
        assert!(all.iter().all(|piece| shapes.contains(&piece.extents())));
        assert!(cut.iter().map(|&dim| shapes[0][dim]).product::<u64>() <= most);
    }
}

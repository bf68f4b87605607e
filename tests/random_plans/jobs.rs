//! The settings that make a plan a whole job: mixed kinds, integers, origins, weights, detectors,
//! a spectrum for each transform and negative strides.

use clFFT::problem::{Detector, Layout, Order, Origin, Storage};

use crate::case::{Case, Kind, Placement, Side, SpectrumLayout};
use crate::dice::{Dice, trig_kind};
use crate::storage::Format;

/// Plans have these settings from this number on.
pub const FIRST_INDEX: usize = 1_000_000_000;

/// Every transform then needs a reference of its own.
const MOST_DISTINCT_TRANSFORMS: usize = 600;

const INTEGERS: [Storage; 4] = [Storage::Int8, Storage::Uint8, Storage::Int16, Storage::Uint16];
const DETECTORS: [Detector; 3] = [Detector::Magnitude, Detector::Power, Detector::Decibels];

/// For a case whose sides are still packed and whole.
pub fn mix_kinds(dice: &mut Dice, case: &mut Case) {
    if matches!(case.kind, Kind::Trig(_)) || !dice.rolls("kinds", 45) {
        return;
    }
    let fourier = case.has_hermitian_side().then(|| dice.rng.usize(..case.lengths.len()));
    let kind = |(axis, n)| (fourier != Some(axis) && dice.chance(70)).then(|| trig_kind(dice, n));
    case.kinds = case.lengths.iter_mut().enumerate().map(kind).collect();
    let [input, output] = case.whole_shapes();
    case.input = Side::packed(case.input.layout, &input);
    case.output = Side::packed(case.output.layout, &output);
}

fn origin(dice: &mut Dice, held: usize, whole: usize) -> Origin {
    let position = match dice.rng.u8(..4) {
        0 => -(held as i64 / 2),
        1 => dice.rng.i64(0..=(whole - held) as i64),
        _ => dice.rng.i64(-2 * whole as i64..2 * whole as i64),
    };
    Origin { position, order: if dice.chance(35) { Order::Natural } else { Order::Shifted } }
}

fn spectrum_layout(dice: &mut Dice, case: &Case, may_vary: bool) -> SpectrumLayout {
    let mut next = case.spectrum_shape().iter().product::<usize>() + dice.rng.usize(..2);
    let stride = |&n: &usize| {
        let stride = if dice.chance(65) { next } else { 0 };
        next = next.max(stride * n);
        stride
    };
    let strides = case.batches.iter().filter(|_| may_vary).map(stride).collect();
    SpectrumLayout {
        real: dice.chance(40),
        offset: dice.rng.choice([0, 0, 1, 6]).unwrap(),
        strides,
    }
}

/// All that comes before the strides are chosen.
pub fn add_settings(dice: &mut Dice, case: &mut Case) {
    let may_vary = case.transforms() <= MOST_DISTINCT_TRANSFORMS;
    let axes = case.lengths.len() + if may_vary { case.batches.len() } else { 0 };
    let wholes = case.whole_shapes();
    for (side, whole) in [&mut case.input, &mut case.output].into_iter().zip(wholes) {
        if dice.rolls("origins", 40) {
            let own = |axis: usize| {
                dice.chance(75).then(|| (axis, origin(dice, side.shape[axis], whole[axis])))
            };
            side.origins = (0..whole.len()).filter_map(own).collect();
        }
        if dice.rolls("weights", 35) {
            side.weighted = (0..axes).filter(|_| dice.chance(60)).take(3).collect();
        }
    }
    if case.input.callback.is_none() && dice.rolls("integers", 25) {
        case.input.storage = dice.rng.choice(INTEGERS).unwrap();
    }
    if matches!(case.kind, Kind::Convolution { .. }) && dice.rolls("spectra", 70) {
        case.spectrum = Some(spectrum_layout(dice, case, may_vary));
    }
    if dice.rolls("detectors", 25) {
        (case.detector, case.output.layout) = (dice.rng.choice(DETECTORS), Layout::Real);
    }
}

/// Also moves the offsets up to make room, and alike where the sides share their buffers.
pub fn reverse_axes(dice: &mut Dice, case: &mut Case) {
    if case.transposed || !dice.rolls("reversed", 35) {
        return;
    }
    let axes = case.lengths.len() + case.batches.len();
    let [input, output]: [Vec<usize>; 2] =
        [(); 2].map(|()| (0..axes).filter(|_| dice.rng.bool()).collect());
    let alike = case.placement == Placement::InPlace || dice.chance(30);
    case.output.reversed = if alike { input.clone() } else { output };
    case.input.reversed = input;
    let sides = [&case.input, &case.output];
    let sizes = sides.map(|side| Format::of(case, side).element_bytes());
    let mut room = [0, 1].map(|i| sides[i].reach(&case.batches)[0] * sizes[i]);
    if case.placement != Placement::OutOfPlace {
        room = [room[0].max(room[1]).next_multiple_of(sizes[0].max(sizes[1])); 2];
    }
    case.input.offset += room[0] / sizes[0];
    case.output.offset += room[1] / sizes[1];
}

/// Every property that some plan must have, and whether this case has it.
pub fn properties(case: &Case) -> Vec<(String, bool)> {
    let mut all = Vec::new();
    let mut add = |name: &str, holds| all.push((name.to_string(), holds));
    let (rank, kinds) = (case.lengths.len(), case.trig_kinds(false));
    let [has_trig, has_fourier] =
        [true, false].map(|trig| kinds.iter().any(|kind| kind.is_some() == trig));
    let convolves = matches!(case.kind, Kind::Convolution { .. });
    let sides = [("input", &case.input), ("output", &case.output)];
    for ((name, side), whole) in sides.into_iter().zip(case.whole_shapes()) {
        let sizes = [&side.shape[..], &case.batches].concat();
        for (setting, axes) in [("reversed", &side.reversed), ("weighted", &side.weighted)] {
            for (place, batch) in [("axis", false), ("batch axis", true)] {
                let holds = axes.iter().any(|&axis| (axis >= rank) == batch && sizes[axis] > 1);
                add(&format!("{setting} {name} {place}"), holds);
            }
        }
        for (band, wanted) in
            [("inner", None), ("shifted", Some(Order::Shifted)), ("natural", Some(Order::Natural))]
        {
            let holds = side.origins.iter().any(|&(axis, Origin { position, order })| {
                let (first, held) = (position.rem_euclid(whole[axis] as i64) as usize, sizes[axis]);
                let order = (first + held > whole[axis]).then_some(order);
                first > 0
                    && order == wanted
                    && (order != Some(Order::Natural) || held < whole[axis])
            });
            add(&format!("{band} band of the {name}"), holds);
        }
        add(&format!("short {name} of a DCT or DST"), !has_fourier && side.shape != whole);
        let calls = side.callback.is_some_and(|callback| callback.counts);
        add(
            &format!("{name} callback of a DCT or DST"),
            !has_fourier && case.has_real_signal() && calls,
        );
    }
    add(
        "weights on overlapping windows",
        case.windows && case.input.weighted.iter().any(|&axis| axis < rank),
    );
    add(
        "halves in double precision",
        case.double && case.output.is_half() && case.output.callback.is_none(),
    );
    INTEGERS
        .iter()
        .for_each(|&storage| add(&format!("{storage:?}"), case.input.storage == storage));
    DETECTORS
        .iter()
        .for_each(|&detector| add(&format!("{detector:?}"), case.detector == Some(detector)));
    let spectrum = |holds: fn(&SpectrumLayout) -> bool| case.spectrum.as_ref().is_some_and(holds);
    add("real spectrum", spectrum(|layout| layout.real));
    add("spectrum at an offset", spectrum(|layout| layout.offset > 0));
    add(
        "several spectra",
        case.transforms() > 1 && spectrum(|layout| layout.strides.iter().any(|&s| s > 0)),
    );
    for (data, real) in [("real", true), ("complex", false)] {
        let is_such = has_trig && case.has_real_signal() == real;
        add(&format!("mixed kinds on {data} data"), is_such && has_fourier && !convolves);
        add(&format!("mixed {data} convolution"), is_such && has_fourier && convolves);
        add(
            &format!("{data} convolution with no Fourier axis"),
            is_such && !has_fourier && convolves,
        );
    }
    add("mixed kinds to real data", has_trig && case.kind == Kind::HermitianToReal);
    add("complex DCT or DST", !has_fourier && case.kind == Kind::Complex);
    all
}

//! What a case should give, and how far a result is from that.

use clFFT::problem::{Detector, Order, Trig};
use fastrand::Rng;

use crate::case::{Case, Kind, Side, entries};
use crate::reference::{Array, Complex, Real, Wide};

pub fn bound(case: &Case) -> f64 {
    let plain = if case.double { 1.5e-15 } else { 5e-7 };
    let bound = match case.kind {
        _ if case.output.is_half() => 1e-3,
        Kind::Convolution { .. } => 2.0 * plain,
        _ => plain,
    };
    // A level is rounded at its own size, which grows with the logarithm of the result.
    match case.detector {
        Some(Detector::Decibels) => {
            bound * (4.0 + case.scale.unwrap_or(1.0).abs().log10().abs() / 4.0)
        }
        _ => bound,
    }
}

/// The name under which a case's error is reported.
pub fn class(case: &Case) -> String {
    let precision = if case.double { "double" } else { "single" };
    match case.kind {
        _ if case.output.is_half() => "half".into(),
        _ if case.detector == Some(Detector::Decibels) => format!("{precision} decibels"),
        Kind::Convolution { .. } => format!("{precision} convolution"),
        Kind::Trig(_) => format!("{precision} DCT and DST"),
        _ => precision.into(),
    }
}

pub fn uniform(rng: &mut Rng) -> [f64; 2] {
    [(); 2].map(|()| 2.0 * rng.f64() - 1.0)
}

/// What the buffers hold that a plan multiplies by.
#[derive(Default)]
pub struct Operands {
    pub spectrum: Vec<[f64; 2]>,
    /// Of the input, and of the output.
    pub weights: [Vec<f64>; 2],
}

fn spectrum_start(case: &Case, transform: usize) -> usize {
    case.spectrum.as_ref().map_or(0, |layout| {
        let steps = entries(transform, &case.batches).zip(&layout.strides);
        layout.offset + steps.map(|(entry, stride)| entry * stride).sum::<usize>()
    })
}

/// A convolution's spectra. One for real data is that of a real filter, unless there are several.
pub fn spectrum(case: &Case, rng: &mut Rng) -> Vec<[f64; 2]> {
    let Kind::Convolution { real, .. } = case.kind else { return Vec::new() };
    if real && case.spectrum.is_none() && case.kinds.is_empty() {
        let unit = 1.0 / (case.points() as f64).sqrt();
        let values = (0..case.points()).map(|_| Complex::real(Wide::of(uniform(rng)[0] * unit)));
        let filter = Array { shape: case.lengths.clone(), values: values.collect() };
        return transformed(case, filter, false).values.into_iter().map(Complex::rounded).collect();
    }
    let each: usize = case.spectrum_shape().iter().product();
    (0..spectrum_start(case, case.transforms() - 1) + each).map(|_| uniform(rng)).collect()
}

/// Of either sign, and from 0.5 to 1 in size.
pub fn weights(case: &Case, side: &Side, rng: &mut Rng) -> Vec<[f64; 2]> {
    let count = side.weight_starts(&case.batches).pop().unwrap();
    (0..count).map(|_| uniform(rng).map(|x| (x + x.signum()) / 2.0)).collect()
}

/// The right output of one transform.
pub struct Answer<T> {
    pub values: Vec<Complex<T>>,
    /// The sum of squares before cropping: a few kept values may be small by chance, and their
    /// rounding errors are not.
    pub energy: f64,
}

/// Along every axis. Backward, the halved one comes after the other Fourier axes.
fn transformed<T: Real>(case: &Case, mut array: Array<T>, backward: bool) -> Array<T> {
    let (kinds, halved) = (case.trig_kinds(backward), case.halved_axis());
    let mut order: Vec<usize> = (0..kinds.len()).collect();
    order.sort_by_key(|&axis| (halved == Some(axis)) == backward);
    for axis in order {
        array = match kinds[axis] {
            Some(kind) => array.trig(axis, kind),
            None if halved != Some(axis) => array.fourier(axis, backward),
            None if backward => array.hermitian_to_real(axis, case.lengths[axis]),
            None => array.real_to_hermitian(axis),
        };
    }
    array
}

/// Each axis of a side that does not hold all positions in order, with those that it does hold.
fn held_positions(side: &Side, whole: &[usize]) -> Vec<(usize, Vec<usize>)> {
    let of_axis = |axis: usize| {
        let origin = side.origins.iter().find(|own| own.0 == axis).map(|own| own.1);
        let first = origin.map_or(0, |origin| origin.position.rem_euclid(whole[axis] as i64));
        let mut positions: Vec<_> =
            (0..side.shape[axis]).map(|e| (first as usize + e) % whole[axis]).collect();
        if origin.is_some_and(|origin| origin.order == Order::Natural) {
            positions.sort_unstable();
        }
        (!positions.iter().copied().eq(0..whole[axis])).then_some((axis, positions))
    };
    (0..whole.len()).filter_map(of_axis).collect()
}

fn weighed<T: Real>(
    case: &Case,
    side: &Side,
    all: &[f64],
    transform: usize,
    mut array: Array<T>,
) -> Array<T> {
    for (&axis, start) in side.weighted.iter().zip(side.weight_starts(&case.batches)) {
        array = match axis.checked_sub(side.shape.len()) {
            None => array.weighted(axis, &all[start..][..side.shape[axis]]),
            Some(axis) => {
                let entry = entries(transform, &case.batches).nth(axis).unwrap();
                array.weighted(0, &vec![all[start + entry]; side.shape[0]])
            }
        };
    }
    array
}

/// With a detector, the answer is the magnitude, into which `miss` turns what was stored.
pub fn answer<T: Real>(
    case: &Case,
    input: Vec<[f64; 2]>,
    operands: &Operands,
    transform: usize,
) -> Answer<T> {
    let [whole_input, whole_output] = case.whole_shapes();
    let values = input.into_iter().map(Complex::of).collect();
    let mut data = Array::<T> { shape: case.input.shape.clone(), values };
    data = weighed(case, &case.input, &operands.weights[0], transform, data);
    for (axis, positions) in held_positions(&case.input, &whole_input) {
        data = data.placed(axis, &positions, whole_input[axis]);
    }
    data = transformed(case, data, case.backward);
    if let Kind::Convolution { correlate, .. } = case.kind {
        let factor = |&[re, im]: &[f64; 2]| Complex::of([re, if correlate { -im } else { im }]);
        let own = &operands.spectrum[spectrum_start(case, transform)..][..data.values.len()];
        data = transformed(case, data.times(&own.iter().map(factor).collect::<Vec<_>>()), true);
    }
    let scale = T::of_wide(scale(case) * Wide::of(case.input.gain().into()));
    data.values.iter_mut().for_each(|value| *value = value.scaled(scale));
    let energy: f64 = data.values.iter().map(|value| square(value.rounded())).sum();
    for (axis, positions) in held_positions(&case.output, &whole_output) {
        data = data.picked(axis, &positions);
    }
    let mut values = weighed(case, &case.output, &operands.weights[1], transform, data).values;
    if case.detector.is_some() {
        values.iter_mut().for_each(|z| *z = Complex::of([square(z.rounded()).sqrt(), 0.0]));
    }
    Answer { values, energy }
}

fn scale(case: &Case) -> Wide {
    let backward = case.backward || matches!(case.kind, Kind::Convolution { .. });
    let kinds = case.trig_kinds(false);
    let period = |(axis, &n): (usize, &usize)| match kinds[axis] {
        None => n,
        Some(Trig::Dct1) => 2 * (n - 1),
        Some(Trig::Dst1) => 2 * (n + 1),
        Some(_) => 2 * n,
    };
    let round_trip: usize = case.lengths.iter().enumerate().map(period).product();
    match (case.scale, backward) {
        (Some(scale), false) => Wide::of(scale),
        (Some(scale), true) => Wide::of(-scale),
        (None, false) => Wide::of(1.0),
        (None, true) => Wide::of(1.0).over(round_trip as f64),
    }
}

pub fn square([re, im]: [f64; 2]) -> f64 {
    re * re + im * im
}

/// The squared distance between a stored value and the right one. A half must be infinite if the
/// right value is clearly past its range, and may be if it is near the end.
pub fn miss<T: Real>(case: &Case, got: [f64; 2], right: Complex<T>) -> f64 {
    const HALF_OVERFLOWS_AT: f64 = 65520.0;
    let [re, im] = got.map(|part| part / f64::from(case.output.gain()));
    let got = match case.detector {
        None | Some(Detector::Magnitude) => [re, im],
        Some(Detector::Power) => [re.sqrt(), im],
        Some(Detector::Decibels) => [10f64.powf(re / 20.0), im],
    };
    let part = |got: f64, right: T| {
        let excess = right.rounded().abs() / HALF_OVERFLOWS_AT - 1.0;
        if case.output.is_half() && excess > -1e-4 && got == right.rounded() * f64::INFINITY {
            0.0
        } else if case.output.is_half() && excess > 1e-4 {
            f64::INFINITY
        } else {
            (T::of(got) - right).rounded()
        }
    };
    square([part(got[0], right.re), part(got[1], right.im)])
}

//! What a case should give, and how far a result is from that.

use clFFT::problem::Trig;
use fastrand::Rng;

use crate::case::{Case, Kind, halved};
use crate::reference::{Array, Complex, Real, Wide};

pub fn bound(case: &Case) -> f64 {
    let plain = if case.double { 1.5e-15 } else { 5e-7 };
    match case.kind {
        _ if case.output.half => 1e-3,
        Kind::Convolution { .. } => 2.0 * plain,
        _ => plain,
    }
}

/// The name under which a case's error is reported.
pub fn class(case: &Case) -> String {
    let precision = if case.double { "double" } else { "single" };
    match case.kind {
        _ if case.output.half => "half".into(),
        Kind::Convolution { .. } => format!("{precision} convolution"),
        Kind::Trig(_) => format!("{precision} DCT and DST"),
        _ => precision.into(),
    }
}

pub fn uniform(rng: &mut Rng) -> [f64; 2] {
    [(); 2].map(|()| 2.0 * rng.f64() - 1.0)
}

/// A convolution's spectrum. For real data it is that of a real filter.
pub fn spectrum(case: &Case, rng: &mut Rng) -> Vec<[f64; 2]> {
    let noise = (0..case.points()).map(|_| uniform(rng));
    match case.kind {
        Kind::Convolution { real: false, .. } => noise.collect(),
        Kind::Convolution { real: true, .. } => {
            let unit = 1.0 / (case.points() as f64).sqrt();
            let values = noise.map(|[re, _]| Complex::real(Wide::of(re * unit))).collect();
            let filter = Array { shape: case.lengths.clone(), values };
            filter.real_to_hermitian().values.into_iter().map(Complex::rounded).collect()
        }
        _ => Vec::new(),
    }
}

/// The right output of one transform.
pub struct Answer<T> {
    pub values: Vec<Complex<T>>,
    /// The sum of squares before cropping: a few kept values may be small by chance, and their
    /// rounding errors are not.
    pub energy: f64,
}

pub fn answer<T: Real>(case: &Case, input: Vec<[f64; 2]>, spectrum: &[[f64; 2]]) -> Answer<T> {
    let values = input.into_iter().map(Complex::of).collect();
    let n = case.lengths[0];
    let whole =
        if case.kind == Kind::HermitianToReal { &halved(&case.lengths) } else { &case.lengths };
    let input = Array::<T> { shape: case.input.shape.clone(), values }.resized(whole);
    let mut output = match case.kind {
        Kind::Complex => input.complex(case.backward),
        Kind::RealToHermitian => input.real_to_hermitian(),
        Kind::HermitianToReal => input.hermitian_to_real(n),
        Kind::Trig(_) => input.trig(&case.trig_kinds()),
        Kind::Convolution { real, correlate } => {
            let factor = |&[re, im]: &[f64; 2]| Complex::of([re, if correlate { -im } else { im }]);
            let factors: Vec<_> = spectrum.iter().map(factor).collect();
            if real {
                input.real_to_hermitian().times(&factors).hermitian_to_real(n)
            } else {
                input.complex(false).times(&factors).complex(true)
            }
        }
    };
    let scale = T::of_wide(scale(case) * Wide::of((case.input.gain() * case.output.gain()).into()));
    output.values.iter_mut().for_each(|value| *value = value.scaled(scale));
    let energy = output.values.iter().map(|value| square(value.rounded())).sum();
    Answer { values: output.resized(&case.output.shape).values, energy }
}

fn scale(case: &Case) -> Wide {
    let backward = case.backward || matches!(case.kind, Kind::Convolution { .. });
    let kinds = case.trig_kinds();
    let period = |(axis, &n): (usize, &usize)| match kinds.get(axis) {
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
    let part = |got: f64, right: T| {
        let excess = right.rounded().abs() / HALF_OVERFLOWS_AT - 1.0;
        if case.output.half && excess > -1e-4 && got == right.rounded() * f64::INFINITY {
            0.0
        } else if case.output.half && excess > 1e-4 {
            f64::INFINITY
        } else {
            (T::of(got) - right).rounded()
        }
    };
    square([part(got[0], right.re), part(got[1], right.im)])
}

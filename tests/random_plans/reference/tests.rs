//! The reference itself, against the defining sums.

use std::f64::consts::PI;

use super::{Array, Complex, Real, Roots, Trig, Wide};

fn line_of<T: Real>(samples: &[f64]) -> Array<T> {
    let values = samples.iter().map(|&x| Complex::of([x, 0.0])).collect();
    Array { shape: vec![samples.len()], values }
}

fn samples(n: usize) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(n as u64);
    (0..n).map(|_| rng.f64() - 0.5).collect()
}

#[test]
fn roots_are_right_to_thirty_digits() {
    let root: Complex<Wide> = Roots::new(12_000).at(1_000);
    assert!((root.im + Wide::of(0.5)).rounded().abs() < 1e-30);
    assert!((root.re * root.re - Wide::of(0.75)).rounded().abs() < 1e-30);
}

#[test]
fn lines_match_direct_sums_far_beyond_double_precision() {
    for n in (1..40).chain([58, 97, 360, 29 * 31]) {
        let (x, roots) = (samples(n), Roots::new(n));
        for (k, &value) in line_of::<Wide>(&x).fourier(0, false).values.iter().enumerate() {
            let term = |j: usize| roots.at(j * k).scaled(Wide::of(x[j]));
            let [re, im] = (0..n).fold(value, |rest, j| rest - term(j)).rounded();
            assert!(re.hypot(im) < 1e-27, "length {n}, bin {k}");
        }
    }
}

#[test]
fn cosine_and_sine_transforms_match_their_definitions() {
    let x = samples(7);
    let coefficient = |kind, j: f64, k: f64| match kind {
        Trig::Dct1 if j == 0.0 || j == 6.0 => (PI * j * k / 6.0).cos(),
        Trig::Dct1 => 2.0 * (PI * j * k / 6.0).cos(),
        Trig::Dct2 => 2.0 * (PI * (j + 0.5) * k / 7.0).cos(),
        Trig::Dct3 if j == 0.0 => 1.0,
        Trig::Dct3 => 2.0 * (PI * j * (k + 0.5) / 7.0).cos(),
        Trig::Dct4 => 2.0 * (PI * (j + 0.5) * (k + 0.5) / 7.0).cos(),
        Trig::Dst1 => 2.0 * (PI * (j + 1.0) * (k + 1.0) / 8.0).sin(),
        Trig::Dst2 => 2.0 * (PI * (j + 0.5) * (k + 1.0) / 7.0).sin(),
        Trig::Dst3 if j == 6.0 => (PI * k).cos(),
        Trig::Dst3 => 2.0 * (PI * (j + 1.0) * (k + 0.5) / 7.0).sin(),
        Trig::Dst4 => 2.0 * (PI * (j + 0.5) * (k + 0.5) / 7.0).sin(),
    };
    for kind in crate::case::TRIG_KINDS {
        for (k, value) in line_of::<f64>(&x).trig(0, kind).values.iter().enumerate() {
            let sum: f64 = (0..7).map(|j| x[j] * coefficient(kind, j as f64, k as f64)).sum();
            assert!((value.re - sum).abs() < 1e-13, "{kind:?}, bin {k}");
        }
    }
}

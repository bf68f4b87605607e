//! Arrays as maps from indices to values, and the sums that define a transform of them.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use clFFT::rounds::IndexBox;
use num_complex::Complex64;

/// A missing point is zero.
pub type Points = BTreeMap<Vec<u64>, Complex64>;

pub fn indices(region: &IndexBox) -> Vec<Vec<u64>> {
    region.0.iter().fold(vec![vec![]], |heads, range| {
        let longer = |head: &Vec<u64>| range.clone().map(|i| [&head[..], &[i]].concat()).collect();
        heads.iter().flat_map::<Vec<_>, _>(longer).collect()
    })
}

pub fn noise(extents: &[u64], real: bool, random: &mut fastrand::Rng) -> Points {
    let mut value = || Complex64::new(random.f64(), if real { 0.0 } else { random.f64() });
    indices(&IndexBox::whole(extents)).into_iter().map(|index| (index, value())).collect()
}

pub fn root(sign: f64, power: u64, order: u64) -> Complex64 {
    Complex64::cis(sign * TAU * (power % order) as f64 / order as f64)
}

/// The first `kept` results of a transform of length `n` along `dim`.
pub fn dft(points: &Points, dim: usize, n: u64, kept: u64, sign: f64) -> Points {
    let mut sums = Points::new();
    for (index, value) in points {
        for k in 0..kept {
            let mut to = index.clone();
            to[dim] = k;
            *sums.entry(to).or_default() += value * root(sign, k * index[dim], n);
        }
    }
    sums
}

/// The backward transform along dim 0 of half a spectrum.
pub fn real_dft(half: &Points, n: u64, kept: u64) -> Points {
    let weight = |k: u64| if k == 0 || 2 * k == n { 1.0 } else { 2.0 };
    let weighed = half.iter().map(|(at, value)| (at.clone(), value * weight(at[0]))).collect();
    dft(&weighed, 0, n, kept, 1.0).into_iter().map(|(at, value)| (at, value.re.into())).collect()
}

pub fn assert_close(found: &Points, expected: &Points, case: impl std::fmt::Debug) {
    assert!(found.keys().eq(expected.keys()), "other points: {case:?}");
    let largest = expected.values().map(|value| value.norm()).fold(1.0, f64::max);
    for (at, value) in expected {
        assert!((found[at] - value).norm() < 1e-11 * largest, "at {at:?}: {case:?}");
    }
}

//! Where each point of the rounds lies in the caller's arrays.
//!
//! If no axis is factored, a point's address is linear in its indices. With digits that holds only
//! in *patches*, for two reasons. A padded or cropped line can end in the middle of a row of digits.
//! And a real line's first round keeps half of the first digit, where the caller keeps the lower
//! half of the whole index. The points in the upper half are then found at their mirror images, by
//! X[k, j] = conj X[-k, -j], where j stands for the other axes.

use std::ops::Range;

use super::boxes::IndexBox;
use super::job::{Kind, Rounds};

/// A point of `region` is at element `origin + sum of index * stride` of the array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Patch {
    pub region: IndexBox,
    pub origin: i64,
    pub strides: Vec<i64>,
    /// The array holds the complex conjugates.
    pub conjugate: bool,
}

impl Patch {
    pub fn linear(extents: &[u64], strides: Vec<i64>) -> Self {
        Self { region: IndexBox::whole(extents), origin: 0, strides, conjugate: false }
    }

    /// The element at the first corner of `part`.
    pub fn start_of(&self, part: &IndexBox) -> i64 {
        let steps = part.0.iter().zip(&self.strides);
        self.origin + steps.map(|(range, stride)| range.start as i64 * stride).sum::<i64>()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Array {
    Input,
    Output,
    /// Of a convolution.
    Spectrum,
}

/// The patches of an array that has these strides along the job's axes. They do not overlap. A
/// point that is in none of them is padding if it is read, and is dropped if it is written.
pub fn patches(rounds: &Rounds, array: Array, strides: &[i64]) -> Vec<Patch> {
    let Rounds { job, rounds: list, .. } = rounds;
    let (extents, holds_frequencies) = match array {
        Array::Input => (list[0].before.clone(), job.kind == Kind::HermitianToReal),
        Array::Output => (
            list[list.len() - 1].after.clone(),
            job.kind != Kind::HermitianToReal && !job.kind.is_convolution(),
        ),
        Array::Spectrum => (rounds.spectrum_extents(), true),
    };
    let held = |axis: usize| match array {
        Array::Input => job.axes[axis].in_len,
        Array::Output => job.axes[axis].out_len,
        Array::Spectrum => job.frequencies(axis, job.axes[axis].n),
    };
    let layout = Layout { rounds, strides, holds_frequencies };
    let whole = Patch::linear(&extents, vec![0; extents.len()]);
    let mut patches = layout.divide(whole.clone(), |axis| vec![Stretch::upwards(0..held(axis))]);
    if let Some(halved) = rounds.digits_of(0).filter(|_| job.kind.is_halved())
        && holds_frequencies
    {
        let mut mirror = Patch { conjugate: true, ..whole };
        if array == Array::Output {
            // The other first digits are their own images, and must not be stored twice.
            mirror.region.0[0] = 1..halved.first.div_ceil(2);
        }
        patches.extend(layout.divide(mirror, |axis| {
            let n = job.axes[axis].n;
            match axis {
                0 => vec![Stretch::downwards(n, held(0).min(n.div_ceil(2)))],
                _ => vec![Stretch::upwards(0..1), Stretch::downwards(n, held(axis))],
            }
        }));
    }
    patches
}

/// The indices of one axis that are found at entry `first + step * index`.
struct Stretch {
    indices: Range<u64>,
    first: i64,
    step: i64,
}

impl Stretch {
    fn upwards(indices: Range<u64>) -> Self {
        Self { indices, first: 0, step: 1 }
    }

    /// The indices whose images modulo `n` are the entries from 1 to `held - 1`.
    fn downwards(n: u64, held: u64) -> Self {
        Self { indices: n + 1 - held..n, first: n as i64, step: -1 }
    }
}

struct Layout<'a> {
    rounds: &'a Rounds,
    strides: &'a [i64],
    holds_frequencies: bool,
}

impl Layout<'_> {
    /// The parts of `patch` for every choice of one stretch along each axis.
    fn divide(&self, patch: Patch, stretches: impl Fn(usize) -> Vec<Stretch>) -> Vec<Patch> {
        (0..self.strides.len()).fold(vec![patch], |patches, axis| {
            let along = |stretch: Stretch| {
                patches.iter().flat_map(move |patch| self.narrow(patch, axis, &stretch))
            };
            stretches(axis).into_iter().flat_map(along).collect()
        })
    }

    fn narrow(&self, patch: &Patch, axis: usize, stretch: &Stretch) -> Vec<Patch> {
        let mut patch = patch.clone();
        patch.origin += stretch.first * self.strides[axis];
        let stride = stretch.step * self.strides[axis];
        let Range { start, end } = stretch.indices;
        let parts = match self.rounds.digits_of(axis) {
            None => {
                patch.strides[axis] = stride;
                vec![vec![(axis, start..end)]]
            }
            Some(digits) => {
                let (low, high, base) = match self.holds_frequencies {
                    true => (axis, digits.second_dim, digits.first),
                    false => (digits.second_dim, axis, digits.second),
                };
                (patch.strides[low], patch.strides[high]) = (stride, stride * base as i64);
                // The end of one row, whole rows, and the start of another.
                let whole_from = start.next_multiple_of(base).min(end);
                let whole_to = (end / base * base).max(whole_from);
                let ranges = |indices: Range<u64>| {
                    let (first, last) = (indices.start, indices.end - 1);
                    let lows = first % base..last % base + 1;
                    vec![(low, lows), (high, first / base..last / base + 1)]
                };
                let rows = [start..whole_from, whole_from..whole_to, whole_to..end];
                rows.into_iter().filter(|indices| !indices.is_empty()).map(ranges).collect()
            }
        };
        let part = |ranges: Vec<(usize, Range<u64>)>| {
            let mut bounds = patch.region.clone();
            ranges.into_iter().for_each(|(dim, range)| bounds.0[dim] = range);
            Patch { region: patch.region.intersection(&bounds), ..patch.clone() }
        };
        parts.into_iter().map(part).filter(|part| !part.region.is_empty()).collect()
    }
}

//! Where each point of the rounds lies in the caller's arrays.
//!
//! If no axis is factored, a point's address is linear in its indices. With digits that holds only
//! in *patches*, for two reasons. A padded, cropped or shifted line can break in the middle of a row
//! of digits.
//! And a real line's first round keeps half of the first digit, where the caller keeps the lower
//! half of the whole index. The points in the upper half are then found at their mirror images, by
//! X[k, j] = conj X[-k, -j], where j stands for the other Fourier axes.

use std::ops::Range;

use super::boxes::IndexBox;
use super::outline::{Rounds, WhichArray};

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

/// Positions of an axis, each of which is at entry `first + step * position`.
#[derive(Clone, Debug)]
pub struct Stretch {
    positions: Range<u64>,
    first: i64,
    step: i64,
}

impl Stretch {
    /// Positions that are held one after another, from `entry` on.
    pub fn new(positions: Range<u64>, entry: u64) -> Self {
        Self { first: entry as i64 - positions.start as i64, step: 1, positions }
    }

    fn within(&self, bounds: Range<u64>) -> Self {
        let start = self.positions.start.max(bounds.start);
        Self { positions: start..self.positions.end.min(bounds.end).max(start), ..*self }
    }

    /// The same entries, for the positions that are the negatives of its own modulo `n`. It must
    /// not have position 0.
    fn mirrored(&self, n: u64) -> Self {
        let Range { start, end } = self.positions;
        let positions = if start < end { n + 1 - end..n + 1 - start } else { 0..0 };
        Self { positions, first: self.first + n as i64, step: -1 }
    }
}

/// How an array holds one of the transform's axes.
pub struct AxisLayout {
    pub stride: i64,
    pub stretches: Vec<Stretch>,
    /// A cosine or sine axis is its own mirror image.
    pub is_fourier: bool,
}

/// The patches of an array. They do not overlap. A point that is in none of them is padding if it is
/// read, and is dropped if it is written.
pub fn patches(rounds: &Rounds, array: WhichArray, axes: &[AxisLayout]) -> Vec<Patch> {
    let extents = rounds.extents(array);
    let layout = Divider { rounds, axes, holds_frequencies: rounds.holds_frequencies(array) };
    let whole = Patch::linear(&extents, vec![0; extents.len()]);
    let mut patches =
        layout.divide(whole.clone(), |axis| match rounds.sees_positions(array, axis) {
            true => axes[axis].stretches.clone(),
            false => vec![Stretch::new(0..extents[axis], 0)],
        });
    if let Some(halved) = rounds.mirrored(array) {
        let mut mirror = Patch { conjugate: true, ..whole };
        if array == WhichArray::Output {
            // The other first digits are their own images, and must not be stored twice.
            mirror.region.0[halved.axis] = 1..halved.first.div_ceil(2);
        }
        patches.extend(layout.divide(mirror, |axis| {
            let n = rounds.outline.axes[axis].n;
            let images = |stretch: &Stretch| match axes[axis].is_fourier {
                _ if axis == halved.axis => vec![stretch.within(1..n.div_ceil(2)).mirrored(n)],
                true => vec![stretch.within(0..1), stretch.within(1..n).mirrored(n)],
                false => vec![stretch.clone()],
            };
            axes[axis].stretches.iter().flat_map(images).collect()
        }));
    }
    patches
}

struct Divider<'a> {
    rounds: &'a Rounds,
    axes: &'a [AxisLayout],
    holds_frequencies: bool,
}

impl Divider<'_> {
    /// The parts of `patch` for every choice of one stretch along each axis.
    fn divide(&self, patch: Patch, stretches: impl Fn(usize) -> Vec<Stretch>) -> Vec<Patch> {
        (0..self.axes.len()).fold(vec![patch], |patches, axis| {
            let along = |stretch: Stretch| {
                patches.iter().flat_map(move |patch| self.narrow(patch, axis, &stretch))
            };
            stretches(axis).into_iter().flat_map(along).collect()
        })
    }

    fn narrow(&self, patch: &Patch, axis: usize, stretch: &Stretch) -> Vec<Patch> {
        let mut patch = patch.clone();
        patch.origin += stretch.first * self.axes[axis].stride;
        let stride = stretch.step * self.axes[axis].stride;
        let Range { start, end } = stretch.positions;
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

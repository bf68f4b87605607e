//! Gives plans that do the same work the same problem, so that they share kernels.

use super::draft::Format;
use super::{Axis, Kind, Repeat};

pub fn canonical_axes(axes: Vec<Axis>, kind: &Kind, input: Format) -> Vec<Axis> {
    let halved = !matches!(input, Format::Complex { .. });
    let matters = |(index, axis): &(usize, Axis)| {
        axis.n > 1 || matches!(kind, Kind::Trig(_)) || halved && *index == 0
    };
    axes.into_iter().enumerate().filter(matters).map(|(_, axis)| axis).collect()
}

/// Merges repeats that continue each other on both sides. They come back narrowest first, with the
/// widest set apart as the batch.
pub fn canonical_repeats(mut repeats: Vec<Repeat>) -> (Vec<Repeat>, Repeat) {
    repeats.sort_by_key(|repeat| (repeat.out_stride, repeat.in_stride));
    repeats.dedup_by(|outer, inner| {
        let continues = outer.in_stride == inner.n * inner.in_stride
            && outer.out_stride == inner.n * inner.out_stride;
        if continues {
            inner.n *= outer.n;
        }
        continues
    });
    let batch = repeats.pop().unwrap_or(Repeat::ONCE);
    (repeats, batch)
}

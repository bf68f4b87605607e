//! Gives plans that do the same work the same problem, so that they share kernels.

use super::{Along, Axis, Kind, Problem, Repeat, Sides};

/// An axis with the rest of what is set along it, which must follow it when axes are rearranged.
#[derive(Clone, Copy)]
pub struct Marked<T> {
    pub axis: T,
    pub along: Sides<Along>,
    /// 0 but for a batch axis along which the spectrum changes.
    pub spectrum_stride: u64,
}

impl<T> Marked<T> {
    pub fn plain(axis: T) -> Self {
        Self { axis, along: Sides::default(), spectrum_stride: 0 }
    }

    pub fn has_weights(&self) -> bool {
        self.along.input.weights.is_some() || self.along.output.weights.is_some()
    }
}

/// Merges repeats that continue each other in every array. They come back narrowest first, and
/// there is at least one.
pub(super) fn merged(mut repeats: Vec<Marked<Repeat>>) -> Vec<Marked<Repeat>> {
    repeats.sort_by_key(|repeat| (repeat.axis.out_stride, repeat.axis.in_stride));
    repeats.dedup_by(|outer, inner| {
        let n = inner.axis.n;
        // Each axis has weights of its own, so two that have any are never alike.
        let continues = outer.along == inner.along
            && outer.axis.in_stride == n * inner.axis.in_stride
            && outer.axis.out_stride == n * inner.axis.out_stride
            && outer.spectrum_stride == n * inner.spectrum_stride;
        if continues {
            inner.axis.n *= outer.axis.n;
        }
        continues
    });
    if repeats.is_empty() {
        repeats.push(Marked::plain(Repeat::ONCE));
    }
    repeats
}

impl Problem {
    /// Replaces the axes and the repeats, with all that is set along them. A spectrum that has
    /// strides takes those of the repeats.
    pub fn set_axes(&mut self, axes: &[Marked<Axis>], mut repeats: Vec<Marked<Repeat>>) {
        repeats.retain(|repeat| repeat.axis.n > 1 || repeat.has_weights());
        let repeats = merged(repeats);
        let along = axes.iter().map(|own| own.along).chain(repeats.iter().map(|own| own.along));
        (self.input.along, self.output.along) = along.map(|both| (both.input, both.output)).unzip();
        for along in [&mut self.input.along, &mut self.output.along] {
            while along.pop_if(|last| *last == Along::default()).is_some() {}
        }
        if let Kind::Convolution { spectrum, .. } = &mut self.kind
            && let Some(strides) = &mut spectrum.strides
        {
            *strides = repeats.iter().map(|own| own.spectrum_stride).collect();
        }
        self.axes = axes.iter().map(|own| own.axis).collect();
        (self.repeats, self.batch) = without_marks(&repeats);
    }
}

pub(super) fn without_marks(merged: &[Marked<Repeat>]) -> (Vec<Repeat>, Repeat) {
    let (batch, inner) = merged.split_last().expect("merging leaves a repeat");
    (inner.iter().map(|repeat| repeat.axis).collect(), batch.axis)
}

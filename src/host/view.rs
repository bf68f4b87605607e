//! A host array as a trip sees it.

use std::ops::Range;

use crate::problem::{Layout, Operand, Precision, Side};
use crate::rounds::IndexBox;
use crate::rounds::patches::Patch;

/// Which of a call's arrays it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Store {
    Input,
    Output,
    Operand(Operand),
    /// Our own, for data between trips that none of the caller's arrays can hold.
    Intermediate,
}

#[derive(Clone, Debug)]
pub struct View {
    pub store: Store,
    /// With nothing set along any axis.
    pub side: Side,
    /// In each plane.
    pub element_bytes: u64,
    pub patches: Vec<Patch>,
    /// The dims, from the narrowest stride to the widest.
    pub order: Vec<usize>,
}

impl View {
    pub fn new(store: Store, side: &Side, precision: Precision, patches: Vec<Patch>) -> Self {
        let mut order: Vec<_> = (0..patches[0].strides.len()).collect();
        order.sort_by_key(|&dim| patches[0].strides[dim].unsigned_abs());
        let element_bytes = side.bytes_per_element(precision);
        Self {
            store,
            side: Side { along: Vec::new(), ..side.clone() },
            element_bytes,
            patches,
            order,
        }
    }

    pub fn planes(&self) -> usize {
        if self.side.layout == Layout::Planar { 2 } else { 1 }
    }

    pub fn strides(&self) -> &[i64] {
        &self.patches[0].strides
    }

    /// Whether it holds every point within `extents`, each where its strides say.
    pub fn is_linear_within(&self, extents: &[u64]) -> bool {
        let whole = IndexBox::whole(extents);
        matches!(&self.patches[..], [patch] if patch.region.intersection(&whole) == whole)
    }

    /// The elements from the lowest to the highest of a box within which the view is linear.
    pub fn span(&self, region: &IndexBox) -> Range<i64> {
        let start = self.patches[0].start_of(region);
        let mut span = start..start + 1;
        for (range, stride) in region.0.iter().zip(self.strides()) {
            let reach = (range.end - range.start - 1) as i64 * stride;
            *if reach < 0 { &mut span.start } else { &mut span.end } += reach;
        }
        span
    }

    pub fn span_elements(&self, extents: &[u64]) -> u64 {
        let span = self.span(&IndexBox::whole(extents));
        (span.end - span.start) as u64
    }

    /// All the elements that a box spans, as they lie, along one dim.
    pub fn flattened(&self, region: &IndexBox) -> Self {
        let span = self.span(region);
        let line = Patch::linear(&[(span.end - span.start) as u64], vec![1]);
        let patches = vec![Patch { origin: span.start, ..line }];
        Self { patches, order: vec![0], side: self.side.clone(), ..*self }
    }
}

/// The strides of a box with no gaps, whose dims lie in this order.
pub fn packed_strides(order: &[usize], extents: &[u64]) -> Vec<i64> {
    let mut strides = vec![0; extents.len()];
    order.iter().fold(1, |stride, &dim| {
        strides[dim] = stride;
        stride * extents[dim] as i64
    });
    strides
}

//! Where the sides lie in the buffers of one enqueue, and whether they meet there.

use std::ops::Range;

use super::Placement;
use super::overlap::{Run, collides};
use super::transform::{Footprint, Transform};

/// The part of an allocation that a side may touch through one of its buffers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    /// Any number that tells allocations apart.
    pub allocation: usize,
    /// The byte at which the element at the side's offset starts.
    pub start: u64,
    pub bytes: Range<u64>,
}

impl Region {
    pub fn meets(&self, other: &Self) -> bool {
        self.allocation == other.allocation
            && self.bytes.start < other.bytes.end
            && other.bytes.start < self.bytes.end
    }

    pub fn starts_with(&self, other: &Self) -> bool {
        (self.allocation, self.start) == (other.allocation, other.start)
    }
}

/// One for each buffer that a side has.
pub type Regions = [Option<Region>; 2];

impl Footprint {
    /// For a buffer that is the `buffer` bytes of `allocation`, and an `offset` that fits in it.
    pub fn region(&self, allocation: usize, buffer: Range<u64>, offset: u64) -> Region {
        let start = buffer.start + offset * self.element_bytes;
        let addressed =
            start - self.before * self.element_bytes..start + self.elements * self.element_bytes;
        Region { allocation, start, bytes: if self.has_callback { buffer } else { addressed } }
    }
}

impl Transform {
    /// The placement of an out-of-place plan on these buffers.
    pub fn placement_on(&self, input: &Regions, output: &Regions) -> Placement {
        let meets_output = |from: &Region| output.iter().flatten().any(|to| from.meets(to));
        let coincide = |pair: (&Option<Region>, &Option<Region>)| match pair {
            (Some(from), Some(to)) => from.starts_with(to),
            (from, to) => from == to,
        };
        // A callback may put its elements anywhere in its buffer.
        let known = !self.input.has_callback && !self.output.has_callback;
        if !input.iter().flatten().any(meets_output) {
            Placement::Apart
        } else if known && input.iter().zip(output).all(coincide) {
            self.coinciding
        } else {
            Placement::Overlapping
        }
    }

    /// Whether a real part of a planar output would be stored over an imaginary part.
    pub fn planes_collide(&self, output: &Regions) -> bool {
        let [Some(real), Some(imaginary)] = output else { return false };
        real.meets(imaginary) && {
            // The planes may still lie in each other's gaps.
            let bytes = self.output.element_bytes;
            let planes = Run { n: 2, pitch: real.start.abs_diff(imaginary.start) / bytes };
            collides(self.problem.output_runs().into_iter().chain([planes]), 1) == Some(true)
        }
    }
}

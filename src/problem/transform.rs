//! A draft that has passed every check that needs no device.

use super::overlap::{Run, reach};
use super::{Direction, Kind, Layout, OperandSize, Placement, Precision, Problem, Side};
use crate::error::{Error, Result};

/// The points of a whole batch, and each element's index, must be less than this.
pub const SIZE_LIMIT: u64 = 1 << 40;
/// The same for an index that a callback is given, as a `uint`.
pub const CALLBACK_LIMIT: u64 = 1 << 32;

/// What one side addresses in each of its buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Footprint {
    pub buffers: usize,
    pub element_bytes: u64,
    /// How far negative strides reach below the side's offset.
    pub before: u64,
    /// One more than the highest index, counted from the offset.
    pub elements: u64,
    /// If so, the buffers' real contents are unknown, and they may even be missing.
    pub has_callback: bool,
}

impl Footprint {
    pub fn new(side: &Side, precision: Precision, runs: &[Run], name: &str) -> Result<Self> {
        let [upward, before] = [false, true].map(|reversed| {
            let own = (0..runs.len()).filter(|&axis| side.along(axis).reversed == reversed);
            reach(own.map(|axis| runs[axis])).expect("the size has been checked")
        });
        let (elements, has_callback) = (upward + 1, side.callback.is_some());
        if has_callback && before + elements > CALLBACK_LIMIT {
            let message = format!("the {name} has a callback, so its indices must be below 2^32");
            return Err(Error::not_implemented(message));
        }
        let buffers = if side.layout == Layout::Planar { 2 } else { 1 };
        let element_bytes = side.bytes_per_element(precision);
        Ok(Self { buffers, element_bytes, before, elements, has_callback })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transform {
    /// Forward, with the placement that the plan's own result location implies.
    pub problem: Problem,
    pub input: Footprint,
    pub output: Footprint,
    pub operands: Vec<OperandSize>,
    /// The placement when the two sides start at the same byte of the same buffers.
    pub coinciding: Placement,
    /// Several results would be stored in one place.
    pub output_collides: bool,
    /// The enqueue chooses the direction, and some axis is not its own inverse.
    pub(super) depends_on_direction: bool,
}

impl Transform {
    /// The problem for one enqueue. Only cosine and sine axes depend on the direction.
    pub fn variant(&self, placement: Placement, direction: Direction) -> Problem {
        let mut problem = Problem { placement, ..self.problem.clone() };
        if self.depends_on_direction && direction == Direction::Backward {
            let kinds = problem.axes.iter_mut().flat_map(|axis| &mut axis.trig);
            kinds.for_each(|kind| *kind = kind.inverse());
        }
        problem
    }

    pub fn depends_on_direction(&self) -> bool {
        self.depends_on_direction
    }

    /// The points of one transform.
    pub fn points(&self) -> u64 {
        self.problem.axes.iter().map(|axis| axis.n).product()
    }
}

impl Problem {
    pub(super) fn depends_on_direction(&self) -> bool {
        matches!(self.kind, Kind::Complex | Kind::RealToReal)
            && self.axes.iter().flat_map(|axis| axis.trig).any(|kind| kind.inverse() != kind)
    }
}

//! What a side does along one axis, besides stepping through memory.
//!
//! A *position* is an index of the transform, and an *entry* is an index into what a side holds.
//! They are the same unless the side has an origin.

use std::fmt::{self, Display, Formatter};

/// An axis as the caller numbers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum AxisName {
    Transformed(usize),
    Batch(usize),
}

impl Display for AxisName {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Transformed(axis) => write!(f, "axis {axis}"),
            Self::Batch(axis) => write!(f, "batch axis {axis}"),
        }
    }
}

/// An array of the caller's that the data is multiplied by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Spectrum,
    InputWeights(AxisName),
    OutputWeights(AxisName),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WhichSide {
    Input,
    Output,
}

impl WhichSide {
    pub fn weights(self, axis: AxisName) -> Operand {
        if self == Self::Input { Operand::InputWeights(axis) } else { Operand::OutputWeights(axis) }
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Spectrum => write!(f, "the spectrum"),
            Self::InputWeights(axis) => write!(f, "the input weights of {axis}"),
            Self::OutputWeights(axis) => write!(f, "the output weights of {axis}"),
        }
    }
}

/// How a side holds positions that wrap round the end of an axis. Of 8 positions, five from the
/// origin 6 on are (6, 7, 0, 1, 2) when shifted, and (0, 1, 2, 6, 7) in natural order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Shifted,
    Natural,
}

/// As the caller gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    pub position: i64,
    pub order: Order,
}

/// The positions that a side holds, where those are not simply the first ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Band {
    /// All positions of the axis.
    pub whole: u64,
    /// From 1 to `whole - 1`.
    pub origin: u64,
    pub order: Order,
}

impl Origin {
    /// For `held` of `whole` positions. `None` if each is its own entry.
    pub(super) fn band(self, held: u64, whole: u64) -> Option<Band> {
        let origin = i128::from(self.position).rem_euclid(whole.into()) as u64;
        let order = if held > whole - origin { self.order } else { Order::Shifted };
        let moves = origin > 0 && (order == Order::Shifted || held < whole);
        moves.then_some(Band { whole, origin, order })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Along {
    /// The stride is negative.
    pub reversed: bool,
    pub band: Option<Band>,
    /// A real factor for each entry.
    pub weights: Option<Operand>,
}

impl Along {
    pub fn signed(&self, stride: u64) -> i64 {
        if self.reversed { -(stride as i64) } else { stride as i64 }
    }
}

//! Plans a transform that is too large for one device, or is spread over ranks.
//!
//! A transform along several axes is one transform along each axis, in any order. So the axes can
//! be taken a group at a time. A *round* transforms one group: the array is cut into *boxes* that
//! hold those axes whole, and each box is an ordinary transform. Between two rounds the data is
//! redistributed from one set of boxes to the next.
//!
//! [`Rounds::new`] spells out the rounds of a grouping. [`trips`] chooses the grouping for boxes
//! that take turns on a device, and [`ranks`] chooses it for boxes that belong to MPI ranks.
//!
//! A *dim* is one index of the array. Dim `i` is axis `i`. If an axis is [factored](FactoredAxis),
//! that dim is its first digit, and its second digit is a further dim after those of the axes.
//!
//! The MPI library compiles this module too, so it imports nothing from the rest of the crate.

mod boxes;
mod digits;
mod grid;
mod outline;
pub mod patches;
mod pieces;
pub mod ranks;
pub mod trips;

pub use boxes::{Flaw, IndexBox};
pub use digits::FactoredAxis;
pub use outline::{
    Action, Grouping, OutlineAxis, OutlineKind, Round, Rounds, TransformOutline, WhichArray,
};
pub use pieces::BoxPieces;

//! Where a stage's values come from and go to.
//!
//! A `Frame` turns a position in a `tile` into `Transfer`s of scalars, which address `global`
//! memory or an `exchange`. `perform` then prints them, as `pairs` on a GPU and `vectors` on a CPU.

mod array;
mod band;
mod cache_lines;
mod callbacks;
mod detector;
mod exchange;
mod frame;
pub mod global;
mod offsets;
mod pairs;
mod perform;
mod swizzle;
mod tile;
mod transfer;
mod vectors;

pub use array::{Array, Hint};
pub use cache_lines::{CacheLines, PartLines};
pub use callbacks::adapter_name;
pub use exchange::Exchange;
pub use frame::{DcSlot, Frame, Site};
pub use perform::{Loads, perform};
pub use swizzle::Swizzle;
pub use tile::{Position, Tile, batch_count};
pub use transfer::{Medium, Transfer};
pub use vectors::helpers as vector_helpers;

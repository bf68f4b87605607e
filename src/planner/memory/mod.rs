//! Where a pass's data lies in global memory, and how much of it a tile takes.

mod buffers;
mod merge;
mod reorder;
mod tiles;

pub use buffers::{Assignment, BufferedPass, MOST_SLICED_SCRATCH, assign, callbacks_clash};
pub use reorder::{forms, reorder_in_exchange};
pub use tiles::{ByteStrides, filled, growing};

//! From the DFTs of a pass to its stages.

mod radices;
mod stages;

pub use radices::{OPERATIONS_PER_MOVE, next_fast_length, operations_per_point, work_per_point};
pub use stages::{StageSteps, open_ends, stage_steps, stagings};

//! What the planner wants of a GPU's kernel besides speed. Each preference is a factor by which a
//! kernel must be predicted faster to win all the same.

use super::profile::Profile;
use crate::problem::{Kind, Problem};

/// Users also wait for the compiler, so of two kernels that are about as fast, take the shorter.
/// Each further 800 instructions in an item's code must gain a hundredth in speed.
pub fn prefer_shorter_code(passes: &[&Profile]) -> f64 {
    1.0 + Profile::code_length(passes) / 80000.0
}

/// As `Cost::score`.
pub fn score(cycles: f64, passes: &[&Profile]) -> f64 {
    cycles * prefer_shorter_code(passes)
}

/// A half spectrum's misaligned columns are stored quickest where they have just been loaded, which
/// the model does not see. So a real-to-Hermitian transform keeps its rows of scratch packed.
pub fn may_pad_rows(problem: &Problem) -> bool {
    problem.kind != Kind::RealToHermitian
}

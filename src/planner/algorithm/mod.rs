//! The mathematics: each algorithm says when it applies, and gives its passes.
//!
//! From the outside in, `convolution` is two transforms, `row_column` makes a transform of its
//! axes, `dct`, `real_even` and `real_odd` reduce an axis to a complex DFT, `cooley_tukey` and
//! `johnson_burrus` spread that over passes, and `rader` and `bluestein` deal with large primes.
//! `regroup` joins transforms that make their points of different reals.

mod bluestein;
mod convolution;
mod cooley_tukey;
mod dct;
mod digits;
mod johnson_burrus;
pub mod one_axis;
mod rader;
mod real_even;
mod real_odd;
mod regroup;
mod row_column;

pub use row_column::axes_of_dims;

use super::axis::AxisTransform;
use super::factoring::{Factoring, Sorting};
use super::logical::{LogicalPass, adjoint};
use crate::problem::{Kind, Problem};
use crate::schedule::{Ends, Way};

/// The axes that a decomposition of `problem` has a factoring for, in its order.
pub fn axis_transforms(problem: &Problem) -> Vec<AxisTransform> {
    let time = if problem.kind == Kind::HermitianToReal { Way::Store } else { Way::Load };
    row_column::axis_transforms(problem, time)
}

/// All the passes of `batch` transforms.
pub fn passes(
    problem: &Problem,
    factorings: &[Factoring],
    batch: u64,
    sorting: Sorting,
) -> Vec<LogicalPass> {
    let forward = |time| {
        let axes = row_column::axis_transforms(problem, time);
        row_column::passes(problem, &axes, factorings, batch, sorting)
    };
    let mut passes = match &problem.kind {
        Kind::Complex | Kind::RealToHermitian | Kind::RealToReal => forward(Way::Load),
        Kind::HermitianToReal => adjoint(forward(Way::Store)),
        Kind::Convolution { correlate, spectrum } => {
            convolution::passes(problem, Ends::from_fn(forward), spectrum, *correlate)
        }
    };
    if problem.has_trig_axes() && problem.has_real_signal() {
        if problem.input.callback.is_some() && problem.kind != Kind::HermitianToReal {
            regroup::at_start(&mut passes, regroup::store_once);
        }
        if problem.output.callback.is_some() && problem.kind != Kind::RealToHermitian {
            regroup::store_once(&mut passes);
        }
    }
    passes
}

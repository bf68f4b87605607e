//! A problem's arrays in the dims of its rounds, and where the data rests between trips.
//!
//! The problem's repeats are further dims, after those of the rounds.

use super::view::{Store, View};
use crate::problem::{self, Layout, Placement, Problem, Repeat, Side};
use crate::rounds::patches::{Array, Patch, patches};
use crate::rounds::{Axis, Job, Kind, Round, Rounds};

pub fn job(problem: &Problem) -> Job {
    let kind = match problem.kind {
        problem::Kind::Complex => Kind::Complex,
        problem::Kind::RealToHermitian => Kind::RealToHermitian,
        problem::Kind::HermitianToReal => Kind::HermitianToReal,
        problem::Kind::RealToReal => Kind::RealToReal,
        problem::Kind::Convolution { .. } if problem.input.layout == Layout::Real => {
            Kind::RealConvolution
        }
        problem::Kind::Convolution { .. } => Kind::ComplexConvolution,
    };
    let axis =
        |axis: &problem::Axis| Axis { n: axis.n, in_len: axis.in_len, out_len: axis.out_len };
    Job { kind, axes: problem.axes.iter().map(axis).collect() }
}

/// The transformed axes, from the narrowest stride on either side to the widest.
pub fn memory_order(problem: &Problem) -> Vec<usize> {
    let mut order: Vec<_> = (0..problem.axes.len()).collect();
    order.sort_by_key(|&axis| problem.axes[axis].in_stride.min(problem.axes[axis].out_stride));
    order
}

/// Scalars of the problem's precision, with nothing done to them on the way.
pub fn plain_side(layout: Layout) -> Side {
    Side::plain(layout)
}

pub struct Arrays {
    /// The extents of the repeats.
    pub repeats: Vec<u64>,
    /// What each round reads, and then what the last writes.
    pub views: Vec<View>,
    pub spectrum: Option<View>,
    /// Of `Store::Intermediate`, which holds one transform.
    pub intermediate_bytes: u64,
}

impl Arrays {
    pub fn new(problem: &Problem, rounds: &Rounds) -> Self {
        let repeats: Vec<&Repeat> = problem.batch_axes().filter(|repeat| repeat.n > 1).collect();
        let view = |store, side: &Side, mut patches: Vec<Patch>, stride: fn(&Repeat) -> u64| {
            for patch in &mut patches {
                patch.region.0.extend(repeats.iter().map(|repeat| 0..repeat.n));
                patch.strides.extend(repeats.iter().map(|repeat| stride(repeat) as i64));
            }
            View::new(store, side, problem.precision, patches)
        };
        let along_axes = |array, stride: fn(&problem::Axis) -> u64| {
            let strides: Vec<_> = problem.axes.iter().map(|axis| stride(axis) as i64).collect();
            patches(rounds, array, &strides)
        };
        let input = along_axes(Array::Input, |axis| axis.in_stride);
        let input = view(Store::Input, &problem.input, input, |repeat| repeat.in_stride);
        let output = along_axes(Array::Output, |axis| axis.out_stride);
        let output = view(Store::Output, &problem.output, output, |repeat| repeat.out_stride);
        let spectrum = rounds.job.kind.is_convolution().then(|| {
            let patches = patches(rounds, Array::Spectrum, &spectrum_strides(&rounds.job));
            view(Store::Spectrum, &plain_side(Layout::Interleaved), patches, |_| 0)
        });

        let earlier = &rounds.rounds[..rounds.rounds.len() - 1];
        let most = |dim| earlier.iter().map(|round: &Round| round.after[dim]).max().unwrap_or(1);
        let extents: Vec<_> = (0..rounds.lengths.len()).map(most).collect();
        let is_real = rounds.job.kind == Kind::RealToReal;
        let side = plain_side(if is_real { Layout::Real } else { Layout::Interleaved });
        let one_transform = [&extents[..], &vec![1; repeats.len()]].concat();
        let can_hold = |view: &&View| view.side == side && view.is_linear_within(&one_transform);
        let lent = lendable(problem, rounds, &input, &output).into_iter().find(can_hold);
        let resting = lent.cloned().unwrap_or_else(|| {
            let strides = input.packed_strides(&one_transform)[..extents.len()].to_vec();
            view(Store::Intermediate, &side, vec![Patch::linear(&extents, strides)], |_| 0)
        });
        let is_own = resting.store == Store::Intermediate && !earlier.is_empty();
        let bytes = extents.iter().product::<u64>() * resting.element_bytes;
        let between = std::iter::repeat_n(resting, earlier.len());
        Self {
            repeats: repeats.iter().map(|repeat| repeat.n).collect(),
            views: [input].into_iter().chain(between).chain([output]).collect(),
            spectrum,
            intermediate_bytes: if is_own { bytes } else { 0 },
        }
    }
}

fn spectrum_strides(job: &Job) -> Vec<i64> {
    let mut next = 1;
    let stride = |(index, axis): (usize, &Axis)| {
        let wider = next * job.frequencies(index, axis.n) as i64;
        std::mem::replace(&mut next, wider)
    };
    job.axes.iter().enumerate().map(stride).collect()
}

/// The caller's arrays that the earlier trips may overwrite, piece by piece.
fn lendable<'a>(
    problem: &Problem,
    rounds: &Rounds,
    input: &'a View,
    output: &'a View,
) -> Vec<&'a View> {
    match problem.placement {
        Placement::Apart => vec![output],
        Placement::Overlapping => Vec::new(),
        // A Fourier transform has its digits in one order on one side, and in the other order on
        // the other, so a piece would overwrite what others have yet to read.
        Placement::InPlace if !rounds.factored.is_empty() && !rounds.job.kind.is_convolution() => {
            Vec::new()
        }
        // What is cropped must keep its values.
        Placement::InPlace if problem.axes.iter().any(|axis| axis.out_len < axis.n) => vec![output],
        Placement::InPlace => vec![output, input],
    }
}

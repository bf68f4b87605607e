//! The row-column algorithm: a transform over several axes as one along each axis in turn.
//!
//!     X[k, l] = sum over m of w(n2)^(m l) * (sum over j of w(n1)^(j k) * x[j, m])
//!
//! For the rows (1, 2) and (3, 4), transforming the rows gives (3, -1) and (7, -1), and then
//! transforming the columns gives (10, -2) and (-4, 0).
//!
//! It applies to every problem. The last pass of one axis and the first of the next can be one
//! pass, if a tile has room for both. A real transform begins with the axis that it halves.

use super::digits::Digits;
use super::{cooley_tukey, dct, one_axis, real_even, real_odd};
use crate::planner::axis::{AxisTransform, Domain, Signal};
use crate::planner::factoring::{Factoring, Sorting};
use crate::planner::logical::{LogicalPass, adjoint};
use crate::problem::{Axis, Direction, Kind, Layout, Problem};
use crate::schedule::{Dim, RealMap, Way};

/// The axes in the order in which they are transformed forward. Their time domain is the side
/// that is loaded or stored, as `time` says; a convolution has both.
pub fn axis_transforms(problem: &Problem, time: Way) -> Vec<AxisTransform> {
    let time_side = if time == Way::Store { &problem.output } else { &problem.input };
    let halved = time_side.layout == Layout::Real && !matches!(problem.kind, Kind::Trig(_));
    let transform = |(index, &Axis { n, in_len, out_len, .. }): (usize, &Axis)| {
        let real = halved && index == 0;
        let (time_len, other_len) =
            if time == Way::Store { (out_len, in_len) } else { (in_len, out_len) };
        let frequency = Domain::complex(match problem.kind {
            Kind::Convolution { .. } if real => n / 2 + 1,
            Kind::Convolution { .. } => n,
            _ => other_len,
        });
        let reals = || Domain::real(time_len, vec![RealMap::EACH], time_len);
        let transform = match &problem.kind {
            Kind::Trig(kinds) => dct::axis_transform(kinds[index], n),
            _ if real && real_even::applies(n) => real_even::axis_transform(n, reals(), frequency),
            _ if real => real_odd::axis_transform(n, reals(), frequency),
            _ => AxisTransform::new(n, Signal::Complex, Domain::complex(time_len), frequency),
        };
        AxisTransform { axis: index, ..transform }
    };
    let mut axes: Vec<AxisTransform> = problem.axes.iter().enumerate().map(transform).collect();
    let free = usize::from(halved).min(axes.len());
    axes[free..].sort_by_key(|transform| problem.axes[transform.axis].in_stride);
    axes
}

/// As `Schedule::axes`.
pub fn axes_of_dims(
    problem: &Problem,
    axes: &[AxisTransform],
    factorings: &[Factoring],
) -> Vec<Option<usize>> {
    let whole = (0..axes.len()).map(Some).chain(problem.batch_axes().map(|_| None));
    let digits = |(transform, factoring): (&AxisTransform, &Factoring)| {
        vec![Some(transform.axis); factoring.factors.len() + Digits::SPARE_DIMS]
    };
    whole.chain(axes.iter().zip(factorings).flat_map(digits)).collect()
}

/// The forward transform of `batch` transforms.
pub fn passes(
    problem: &Problem,
    axes: &[AxisTransform],
    factorings: &[Factoring],
    batch: u64,
    sorting: Sorting,
) -> Vec<LogicalPass> {
    let mut lens = vec![0; axes.len()];
    axes.iter().for_each(|transform| lens[transform.axis] = transform.time.elements);
    lens.extend(problem.repeats.iter().map(|repeat| repeat.n).chain([batch]));
    let (mut base, dim_count) = (lens.len(), axes_of_dims(problem, axes, factorings).len());
    let (mut passes, mut unsorted) = (Vec::<LogicalPass>::new(), Vec::new());
    for (transform, factoring) in axes.iter().zip(factorings) {
        let (axis, digits) = (transform.axis, Digits { factors: &factoring.factors, base });
        let sorting =
            if one_axis::may_sort_late(transform, factoring) { sorting } else { Sorting::Early };
        let mut shared = passes.pop_if(|_| factoring.shares_pass && !transform.is_trig());
        let mut own = Vec::new();
        for share in one_axis::passes(transform, factoring, digits, sorting) {
            let mut pass = shared.take().unwrap_or_else(|| LogicalPass::copy(&lens, dim_count));
            pass.dims[axis] = Dim::UNUSED;
            pass.dims[base..][..share.dims.len()].copy_from_slice(&share.dims);
            pass.steps.extend(share.steps);
            (pass.ends.load[axis], pass.ends.store[axis]) = (share.ends.load, share.ends.store);
            pass.moves |= share.moves;
            own.push(pass);
        }
        if transform.direction == Direction::Backward {
            own = adjoint(own);
        }
        match passes.last_mut().filter(|_| factoring.shares_pass && transform.is_trig()) {
            Some(last) => dct::append(last, own.remove(0), axis),
            None => passes.extend(own),
        }
        lens[axis] = transform.frequency.elements;
        base += digits.count() + Digits::SPARE_DIMS;
        unsorted.extend((sorting == Sorting::Late).then_some((digits, axis)));
    }
    let Some(last) = passes.last_mut() else { return vec![LogicalPass::copy(&lens, dim_count)] };
    unsorted.into_iter().for_each(|(digits, axis)| cooley_tukey::sort(digits, axis, last));
    passes
}

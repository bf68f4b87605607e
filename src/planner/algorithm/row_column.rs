//! The row-column algorithm: a transform over several axes as one along each axis in turn.
//!
//!     X[k, l] = sum over m of w(n2)^(m l) * (sum over j of w(n1)^(j k) * x[j, m])
//!
//! For the rows (1, 2) and (3, 4), transforming the rows gives (3, -1) and (7, -1), and then
//! transforming the columns gives (10, -2) and (-4, 0).
//!
//! It applies to every problem. The last pass of one axis and the first of the next can be one
//! pass, if a tile has room for both. Cosine and sine axes come first, since they keep real data
//! real, and then the axis that a real transform halves.

use super::digits::Digits;
use super::{cooley_tukey, dct, one_axis, real_even, real_odd, regroup};
use crate::planner::axis::{AxisTransform, Domain, Held, Signal};
use crate::planner::data_axes::{DataAxis, data_axes};
use crate::planner::factoring::{Factoring, Sorting};
use crate::planner::logical::{LogicalPass, adjoint};
use crate::problem::{Axis, Direction, Kind, Problem};
use crate::schedule::{Dim, Ends, RealMap, Way};

fn axis_transform(problem: &Problem, axis: usize, time: Way) -> AxisTransform {
    let Axis { n, in_len, out_len, trig, .. } = problem.axes[axis];
    let halved = problem.halved_axis() == Some(axis);
    let sides = Ends {
        load: Held { elements: in_len, band: problem.input.along(axis).band },
        store: Held { elements: out_len, band: problem.output.along(axis).band },
    };
    let spectrum = match problem.kind {
        Kind::Convolution { .. } => {
            Held { elements: if halved { n / 2 + 1 } else { n }, band: None }
        }
        _ => sides[time.other()],
    };
    let (signal, frequency) = (sides[time], Domain::complex(spectrum.end()));
    let reals = || Domain::real(signal.end(), vec![RealMap::EACH], signal.elements);
    let transform = match (trig, time) {
        (Some(kind), Way::Load) => dct::axis_transform(kind, n),
        // These passes will be turned into their adjoints, and must then make the inverse kind.
        (Some(kind), Way::Store) => {
            let inverse = dct::axis_transform(kind.inverse(), n);
            AxisTransform { direction: inverse.direction.reversed(), ..inverse }
        }
        _ if halved && real_even::applies(n) => real_even::axis_transform(n, reals(), frequency),
        _ if halved => real_odd::axis_transform(n, reals(), frequency),
        _ => AxisTransform::new(n, Signal::Complex, Domain::complex(signal.end()), frequency),
    };
    AxisTransform { axis, ..transform.holding(Ends { load: signal, store: spectrum }) }
}

/// The axes in the order in which they are transformed forward. The signal is on the side that is
/// loaded or stored, as `time` says; a convolution has it on both.
pub fn axis_transforms(problem: &Problem, time: Way) -> Vec<AxisTransform> {
    let mut order: Vec<usize> = (0..problem.axes.len()).collect();
    order.sort_by_key(|&axis| {
        let Axis { trig, in_stride, .. } = problem.axes[axis];
        (trig.is_none(), problem.halved_axis() != Some(axis), in_stride)
    });
    order.into_iter().map(|axis| axis_transform(problem, axis, time)).collect()
}

/// As `Schedule::axes`.
pub fn axes_of_dims(
    problem: &Problem,
    axes: &[AxisTransform],
    factorings: &[Factoring],
) -> Vec<Option<usize>> {
    let whole = (0..data_axes(problem).len()).map(|axis| (axis < axes.len()).then_some(axis));
    let digits = |(transform, factoring): (&AxisTransform, &Factoring)| {
        vec![Some(transform.axis); factoring.factors.len() + Digits::SPARE_DIMS]
    };
    whole.chain(axes.iter().zip(factorings).flat_map(digits)).collect()
}

/// The passes so far, and the data as they leave it.
struct SoFar<'a> {
    passes: Vec<LogicalPass>,
    /// Along each of `data_axes`.
    lens: Vec<u64>,
    /// The first dim of the next axis's digits, and the number of all dims.
    base: usize,
    dim_count: usize,
    /// Axes whose frequencies are not in order yet.
    unsorted: Vec<(Digits<'a>, usize)>,
}

impl<'a> SoFar<'a> {
    fn add(&mut self, transform: &AxisTransform, factoring: &'a Factoring, sorting: Sorting) {
        let (axis, base) = (transform.axis, self.base);
        let digits = Digits { factors: &factoring.factors, base };
        let sorting =
            if one_axis::may_sort_late(transform, factoring) { sorting } else { Sorting::Early };
        let regroups = factoring.shares_pass && transform.start().is_real();
        let mut shared = self.passes.pop_if(|_| factoring.shares_pass && !regroups);
        let mut own = Vec::new();
        for share in one_axis::passes(transform, factoring, digits, sorting) {
            let mut pass =
                shared.take().unwrap_or_else(|| LogicalPass::copy(&self.lens, self.dim_count));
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
        if let Some(last) = self.passes.last_mut().filter(|_| regroups) {
            regroup::append(last, own.remove(0), axis);
        }
        self.passes.extend(own);
        self.lens[axis] = transform.end().elements;
        self.base += digits.count() + Digits::SPARE_DIMS;
        self.unsorted.extend((sorting == Sorting::Late).then_some((digits, axis)));
    }
}

/// The forward transform of `batch` transforms.
pub fn passes(
    problem: &Problem,
    axes: &[AxisTransform],
    factorings: &[Factoring],
    batch: u64,
    sorting: Sorting,
) -> Vec<LogicalPass> {
    let parts = data_axes(problem).iter().position(|&axis| axis == DataAxis::Parts);
    let mut lens = vec![0; axes.len()];
    axes.iter().for_each(|transform| lens[transform.axis] = transform.start().elements);
    lens.extend(
        problem.repeats.iter().map(|repeat| repeat.n).chain(parts.map(|_| 2)).chain([batch]),
    );
    let (base, dim_count) = (lens.len(), axes_of_dims(problem, axes, factorings).len());
    let mut so_far = SoFar { passes: Vec::new(), lens, base, dim_count, unsorted: Vec::new() };
    let trig_axes = axes.iter().filter(|transform| transform.is_trig()).count();
    for (count, (transform, factoring)) in (1..).zip(axes.iter().zip(factorings)) {
        so_far.add(transform, factoring, sorting);
        if let Some(parts) = parts.filter(|_| count == trig_axes) {
            regroup::join_parts(&mut so_far.passes, parts);
            regroup::at_start(&mut so_far.passes, |first| regroup::join_parts(first, parts));
            so_far.lens[parts] = 1;
        }
    }
    let SoFar { mut passes, lens, unsorted, .. } = so_far;
    let Some(last) = passes.last_mut() else { return vec![LogicalPass::copy(&lens, dim_count)] };
    unsorted.into_iter().for_each(|(digits, axis)| cooley_tukey::sort(digits, axis, last));
    passes
}

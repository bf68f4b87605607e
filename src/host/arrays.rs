//! A problem's arrays in the dims of its rounds, and where the data rests between trips.
//!
//! The problem's repeats, and then its batch, are further dims after those of the rounds.

use super::view::{Store, View, packed_strides};
use crate::problem::{self, Band, Layout, Operand, Order, Placement, Problem, Repeat, Side};
use crate::rounds::patches::{AxisLayout, Patch, Stretch, patches};
use crate::rounds::{OutlineAxis, OutlineKind, Round, Rounds, TransformOutline, WhichArray};

pub fn outline(problem: &Problem) -> TransformOutline {
    let Problem { input, output, .. } = problem;
    let (kind, hermitian) = match problem.kind {
        problem::Kind::Complex | problem::Kind::RealToReal => (OutlineKind::Plain, None),
        problem::Kind::RealToHermitian => (OutlineKind::RealToHermitian, Some(output)),
        problem::Kind::HermitianToReal => (OutlineKind::HermitianToReal, Some(input)),
        problem::Kind::Convolution { .. } => (OutlineKind::Convolution, None),
    };
    let halved = problem.halved_axis();
    // The host only moves what it pads, shifts or mirrors, or changes the sign of a float.
    let has_weights = |side: &Side, axis| side.along(axis).weights.is_some();
    let cannot_be_mirrored = |side: &Side| {
        side.storage.is_integer() || (0..problem.axes.len()).any(|axis| has_weights(side, axis))
    };
    let axis = |(index, axis): (usize, &problem::Axis)| {
        let is_barred = axis.trig.is_some()
            || has_weights(input, index)
            || has_weights(output, index)
            || halved == Some(index) && hermitian.is_some_and(cannot_be_mirrored);
        OutlineAxis {
            n: axis.n,
            in_len: axis.in_len,
            out_len: axis.out_len,
            may_be_factored: !is_barred,
        }
    };
    TransformOutline { kind, axes: problem.axes.iter().enumerate().map(axis).collect(), halved }
}

/// The transformed axes, from the narrowest stride on either side to the widest.
pub fn memory_order(problem: &Problem) -> Vec<usize> {
    let mut order: Vec<_> = (0..problem.axes.len()).collect();
    order.sort_by_key(|&axis| problem.axes[axis].in_stride.min(problem.axes[axis].out_stride));
    order
}

/// Whether the data stays real throughout.
pub fn is_all_real(problem: &Problem) -> bool {
    problem.has_real_signal() && problem.halved_axis().is_none()
}

pub struct Arrays {
    /// The extents of the repeats.
    pub repeats: Vec<u64>,
    /// What each round reads, and then what the last writes.
    pub views: Vec<View>,
    operands: Vec<View>,
    /// Of `Store::Intermediate`, which holds one transform.
    pub intermediate_bytes: u64,
}

impl Arrays {
    pub fn new(problem: &Problem, rounds: &Rounds) -> Self {
        let repeats = problem.repeats.iter().chain([&problem.batch]).copied().collect();
        let viewer = Viewer { problem, rounds, repeats };
        let (input, output) = (viewer.side(WhichArray::Input), viewer.side(WhichArray::Output));

        let earlier = &rounds.rounds[..rounds.rounds.len() - 1];
        let most = |dim| earlier.iter().map(|round: &Round| round.after[dim]).max().unwrap_or(1);
        let extents: Vec<_> = (0..rounds.lengths.len()).map(most).collect();
        let side =
            Side::plain(if is_all_real(problem) { Layout::Real } else { Layout::Interleaved });
        let one_transform = [&extents[..], &vec![1; viewer.repeats.len()]].concat();
        let can_hold = |view: &&View| view.side == side && view.is_linear_within(&one_transform);
        let lent = lendable(problem, rounds, &input, &output).into_iter().find(can_hold);
        let resting = lent.cloned().unwrap_or_else(|| {
            let strides = packed_strides(&input.order, &one_transform)[..extents.len()].to_vec();
            viewer.view(Store::Intermediate, &side, vec![Patch::linear(&extents, strides)], |_| 0)
        });
        let is_own = resting.store == Store::Intermediate && !earlier.is_empty();
        let bytes = extents.iter().product::<u64>() * resting.element_bytes;
        let between = std::iter::repeat_n(resting, earlier.len());
        Self {
            repeats: viewer.repeats.iter().map(|repeat| repeat.n).collect(),
            views: [input].into_iter().chain(between).chain([output]).collect(),
            operands: problem.operands().iter().map(|size| viewer.operand(size.operand)).collect(),
            intermediate_bytes: if is_own { bytes } else { 0 },
        }
    }

    pub fn operand(&self, operand: Operand) -> &View {
        let own = self.operands.iter().find(|view| view.store == Store::Operand(operand));
        own.expect("the problem has this operand")
    }
}

struct Viewer<'a> {
    problem: &'a Problem,
    rounds: &'a Rounds,
    repeats: Vec<Repeat>,
}

impl Viewer<'_> {
    /// Adds the repeats to the patches of one transform. `stride` is given a repeat's number.
    fn view(
        &self,
        store: Store,
        side: &Side,
        mut patches: Vec<Patch>,
        stride: impl Fn(usize) -> i64,
    ) -> View {
        for patch in &mut patches {
            patch.region.0.extend(self.repeats.iter().map(|repeat| 0..repeat.n));
            patch.strides.extend((0..self.repeats.len()).map(&stride));
        }
        View::new(store, side, self.problem.precision, patches)
    }

    fn side(&self, array: WhichArray) -> View {
        let Problem { axes, input, output, .. } = self.problem;
        let is_input = array == WhichArray::Input;
        let (store, side) = if is_input { (Store::Input, input) } else { (Store::Output, output) };
        let own = |from: u64, to: u64| if is_input { from } else { to };
        let layout = |(index, axis): (usize, &problem::Axis)| AxisLayout {
            stride: side.along(index).signed(own(axis.in_stride, axis.out_stride)),
            stretches: stretches(side.along(index).band, own(axis.in_len, axis.out_len)),
            is_fourier: axis.trig.is_none(),
        };
        let layouts: Vec<_> = axes.iter().enumerate().map(layout).collect();
        self.view(store, side, patches(self.rounds, array, &layouts), |repeat| {
            let Repeat { in_stride, out_stride, .. } = self.repeats[repeat];
            side.along(axes.len() + repeat).signed(own(in_stride, out_stride))
        })
    }

    fn operand(&self, operand: Operand) -> View {
        let (Self { problem, rounds, .. }, axes) = (self, &self.problem.axes);
        let (layout, patches) = match (operand, problem.spectrum()) {
            (Operand::Spectrum, Some(spectrum)) => {
                let mut next = 1;
                let layout = |(index, axis): (usize, &problem::Axis)| {
                    let held = rounds.outline.frequencies(index, axis.n);
                    let wider = next * held as i64;
                    let (stride, is_fourier) =
                        (std::mem::replace(&mut next, wider), axis.trig.is_none());
                    AxisLayout { stride, stretches: stretches(None, held), is_fourier }
                };
                let layouts: Vec<_> = axes.iter().enumerate().map(layout).collect();
                (spectrum.layout, patches(rounds, WhichArray::Spectrum, &layouts))
            }
            // An axis with weights is not factored, and holds no more entries than its length.
            _ => {
                let weighs = |side: &Side, dim| side.along(dim).weights == Some(operand);
                let stride = |dim| {
                    dim < axes.len()
                        && (weighs(&problem.input, dim) || weighs(&problem.output, dim))
                };
                let strides = (0..rounds.lengths.len()).map(|dim| stride(dim).into()).collect();
                (Layout::Real, vec![Patch::linear(&rounds.lengths, strides)])
            }
        };
        let stride = |repeat| problem.operand_stride(operand, axes.len() + repeat) as i64;
        self.view(Store::Operand(operand), &Side::plain(layout), patches, stride)
    }
}

/// Where a side that holds `held` entries of an axis has each position.
fn stretches(band: Option<Band>, held: u64) -> Vec<Stretch> {
    let Some(Band { whole, origin, order }) = band else { return vec![Stretch::new(0..held, 0)] };
    let upper = held.min(whole - origin);
    let (upper_entry, lower_entry) =
        if order == Order::Shifted { (0, upper) } else { (held - upper, 0) };
    vec![
        Stretch::new(origin..origin + upper, upper_entry),
        Stretch::new(0..held - upper, lower_entry),
    ]
}

/// The caller's arrays that the earlier trips may overwrite, piece by piece.
fn lendable<'a>(
    problem: &Problem,
    rounds: &Rounds,
    input: &'a View,
    output: &'a View,
) -> Vec<&'a View> {
    // A piece of a factored line would overwrite what others have yet to read, unless its points are
    // in the same places on both sides. A Fourier transform swaps the order of the digits.
    let keeps_places = rounds.factored.is_empty()
        || rounds.outline.kind == OutlineKind::Convolution
            && input.patches.iter().all(|patch| patch.origin == 0);
    // What is cropped must keep its values.
    let is_cropped = problem.axes.iter().any(|axis| axis.out_len < axis.n);
    // Along a factored line, the last trip could store its results over what the input still holds.
    let lends_input = !is_cropped && rounds.factored.is_empty();
    match problem.placement {
        Placement::Apart => vec![output],
        Placement::InPlace if lends_input => vec![output, input],
        Placement::InPlace if keeps_places => vec![output],
        Placement::InPlace | Placement::Overlapping => Vec::new(),
    }
}

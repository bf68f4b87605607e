//! The problem of a piece. It is the plan's own, with the round's axes and the piece's strides, so
//! that the plan's other settings carry over.

use super::arrays::is_all_real;
use super::trip::{Carried, Trip};
use super::trip_planner::TripPlanner;
use crate::problem::{Along, Axis, Kind, Marked, Operand, Placement, Problem, Repeat, Sides, Trig};
use crate::rounds::{Action, IndexBox, Round};

pub fn piece_problem(planner: &TripPlanner, trip: &Trip, shape: &IndexBox) -> Problem {
    let (whole, rounds, round) = (planner.task.problem, planner.rounds, planner.round());
    let (in_lens, out_lens) =
        (trip.source.region(shape).extents(), trip.target.region(shape).extents());
    let (from, to) = (trip.source.strides(shape), trip.target.strides(shape));
    let along = |dim: usize| {
        let Sides { input, output } = planner.along(dim);
        let signed = |along, stride: i64| Along { reversed: stride < 0, ..along };
        Sides { input: signed(input, from[dim]), output: signed(output, to[dim]) }
    };
    let axis = |&dim: &usize| {
        // A Hermitian-to-real problem runs the inverses of its kinds in any case.
        let inverts = round.action == Action::Backward && !round.halves;
        let trig = whole.axes.get(dim).and_then(|axis| axis.trig);
        let axis = Axis {
            n: rounds.lengths[dim],
            in_stride: from[dim].unsigned_abs(),
            out_stride: to[dim].unsigned_abs(),
            in_len: in_lens[dim],
            out_len: out_lens[dim],
            trig: if inverts { trig.map(Trig::inverse) } else { trig },
        };
        Marked { along: along(dim), ..Marked::plain(axis) }
    };
    let spectrum = trip.operands.iter().find(|own| own.0 == Operand::Spectrum).map(|own| &own.1);
    let repeat = |dim: usize| {
        let (n, mut along) = (in_lens[dim], along(dim));
        if n == 1 {
            (along.input.reversed, along.output.reversed) = (false, false);
            return Marked { along, ..Marked::plain(Repeat::ONCE) };
        }
        let axis =
            Repeat { n, in_stride: from[dim].unsigned_abs(), out_stride: to[dim].unsigned_abs() };
        let spectrum_stride = spectrum.map_or(0, |spectrum| operand_stride(spectrum, shape, dim));
        Marked { axis, along, spectrum_stride }
    };
    let mut problem = Problem {
        kind: kind(whole, round, planner.is_only()),
        input: trip.source.view.side.clone(),
        output: trip.target.view.side.clone(),
        placement: Placement::Apart,
        ..whole.clone()
    };
    let repeats = (0..in_lens.len()).filter(|dim| !round.dims.contains(dim)).map(repeat);
    problem.set_axes(&round.dims.iter().map(axis).collect::<Vec<_>>(), repeats.collect());
    if trip.in_place {
        problem.placement = problem.coinciding_placement();
    }
    problem.output.callback = trip.twiddles.map(|twiddles| twiddles.callback(&out_lens, &to));
    problem
}

/// On the device. An operand that does not change along a dim is not repeated when it is packed.
fn operand_stride(operand: &Carried, shape: &IndexBox, dim: usize) -> u64 {
    match operand.view.strides()[dim] {
        0 => 0,
        _ => operand.strides(shape)[dim] as u64,
    }
}

fn kind(whole: &Problem, round: &Round, is_only: bool) -> Kind {
    match round.action {
        _ if is_only => whole.kind.clone(),
        Action::Convolution => {
            let mut kind = whole.kind.clone();
            if let Kind::Convolution { spectrum, .. } = &mut kind {
                // Each of the round's transforms has a spectrum of its own.
                spectrum.strides = Some(Vec::new());
            }
            kind
        }
        Action::Forward if round.halves => Kind::RealToHermitian,
        Action::Backward if round.halves => Kind::HermitianToReal,
        _ if is_all_real(whole) => Kind::RealToReal,
        _ => Kind::Complex,
    }
}

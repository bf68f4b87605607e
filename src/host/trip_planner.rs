//! Finds the ways in which a round can make its trip, and the problems of its pieces.

use super::arrays::{Arrays, plain_side};
use super::factors::{Twiddles, times_spectrum};
use super::trip::{Operand, Step, Transport, Trip};
use super::view::{Store, View};
use crate::problem::{
    CALLBACK_LIMIT, Direction, Kind, Layout, Placement, Problem, Repeat, Side, canonical_repeats,
};
use crate::rounds::trips::WIDE;
use crate::rounds::{Action, IndexBox, Pieces, Round, Rounds};

/// A smaller piece is not worth a thread, and a larger one delays the overlap of copies.
const PIECE_BYTES: std::ops::RangeInclusive<u64> = 1 << 20..=16 << 20;

/// What a trip may use of each device.
#[derive(Clone, Debug)]
pub struct Budget {
    pub cap: u64,
    pub max_buffer_bytes: u64,
    pub devices: u64,
    /// The most lanes of one device.
    pub lanes: u64,
    /// The arrays onto which the devices can have a window.
    pub visible: Vec<Store>,
}

/// What a call asks for.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub problem: &'a Problem,
    pub direction: Direction,
    pub spectrum_is_on_device: bool,
}

/// For round `index`.
pub struct TripPlanner<'a> {
    pub task: Task<'a>,
    pub rounds: &'a Rounds,
    pub arrays: &'a Arrays,
    pub index: usize,
}

/// One side of a step's problem.
struct End {
    side: Side,
    extents: Vec<u64>,
    strides: Vec<i64>,
}

impl TripPlanner<'_> {
    pub fn round(&self) -> &Round {
        &self.rounds.rounds[self.index]
    }

    fn is_only(&self) -> bool {
        self.rounds.rounds.len() == 1
    }

    /// A transform of several trips makes them all before the next transform starts.
    fn with_repeats(&self, extents: &[u64]) -> Vec<u64> {
        let repeats = self.arrays.repeats.iter().map(|&n| if self.is_only() { n } else { 1 });
        extents.iter().copied().chain(repeats).collect()
    }

    /// The trips that fit the budget, apart from scratch and tables, from the best to the smallest.
    /// A piece's *size* is the number of the round's transforms in it.
    pub fn trips(&self, budget: &Budget) -> Vec<Trip> {
        let (source, target) = (&self.arrays.views[self.index], &self.arrays.views[self.index + 1]);
        let (dims, extents) = (&self.round().dims, self.with_repeats(&self.round().before));
        let is_free = |dim: &usize| !dims.contains(dim) && extents[*dim] > 1;
        let mut cut: Vec<_> = (0..extents.len()).filter(is_free).collect();
        cut.sort_by_key(|&dim| source.strides()[dim].abs().min(target.strides()[dim].abs()));
        let all: u64 = cut.iter().map(|&dim| extents[dim]).product();
        let cuts_rows = |view: &View| {
            view.order.iter().find(|&&dim| extents[dim] > 1).is_some_and(|dim| cut.contains(dim))
        };
        let is_narrow = !dims.is_empty() && (cuts_rows(source) || cuts_rows(target));
        let bytes = self.rounds.points(self.round()) * self.task.problem.precision.complex_bytes();
        let share = all * bytes / (2 * budget.lanes * budget.devices);
        let size = share.clamp(*PIECE_BYTES.start(), *PIECE_BYTES.end()) / bytes;

        let fitting = |largest: u64, is_wanted: fn(&Trip) -> bool| {
            let sizes = std::iter::successors(Some(largest.clamp(1, all)), |&n| Some(n / 2));
            let of_size = |size| {
                let ways = self.ways(budget, &Pieces::new(&extents, &cut, size)).into_iter();
                let mut ways = ways.filter(|trip| is_wanted(trip) && self.fits(trip, size, budget));
                ways.next().map(|trip| (size, trip))
            };
            sizes.take_while(|&size| size > 0).filter_map(of_size).collect::<Vec<_>>()
        };
        let copying = fitting(if is_narrow { size.max(WIDE) } else { size }, |_| true);
        // Windows cost nothing to fill, so they need only be enough to share among the devices.
        let largest = if budget.devices > 1 { all / (4 * budget.devices) } else { all };
        let mut windows = fitting(largest, Trip::is_all_windows);
        // But copying is better than very many small ones.
        windows.retain(|window| copying.first().is_none_or(|best| 4 * window.0 >= best.0));
        windows.into_iter().chain(copying).map(|(_, trip)| trip).collect()
    }

    fn fits(&self, trip: &Trip, size: u64, budget: &Budget) -> bool {
        // Room is left for scratch, and for a second and third lane.
        let room = if size == 1 { budget.cap } else { budget.cap / (2 * budget.lanes.min(3)) };
        trip.bytes() <= room
            && trip.needs().iter().all(|need| need.bytes <= budget.max_buffer_bytes)
            && (self.is_only() || size * self.rounds.points(self.round()) < CALLBACK_LIMIT)
    }

    /// The ways to carry these pieces, those with the most windows first.
    fn ways(&self, budget: &Budget, pieces: &Pieces) -> Vec<Trip> {
        let (round, piece) = (self.round(), pieces.get(0));
        let transports = |view: &View, extents: &[u64], may_be_window: bool| {
            let (extents, whole) = (self.with_repeats(extents), round.dims.clone());
            let packed =
                Operand { view: view.clone(), transport: Transport::Packed, extents, whole };
            if !view.is_linear_within(&packed.extents) {
                return vec![packed];
            }
            let shape = packed.region(&piece).extents();
            let span = view.span_elements(&shape);
            // OpenCL does not define the use of buffers that lie over each other.
            let keep_apart = (0..shape.len()).all(|dim| {
                pieces.count_along(dim) == 1
                    || view.strides()[dim].unsigned_abs() * shape[dim] >= span
            });
            let is_visible = budget.visible.contains(&view.store);
            let is_window = may_be_window && is_visible && (budget.devices == 1 || keep_apart);
            let window =
                is_window.then(|| Operand { transport: Transport::Window, ..packed.clone() });
            let overlaps = view.store == Store::Input && span < shape.iter().product();
            let transport = if overlaps { Transport::Span } else { Transport::Packed };
            window.into_iter().chain([Operand { transport, ..packed }]).collect()
        };
        let direction = match round.action {
            Action::Forward | Action::Convolution => self.task.direction,
            Action::Backward => Direction::Backward,
        };
        let twiddles = round.twiddle.map(|digits| Twiddles {
            digits,
            direction: if round.action == Action::Forward {
                direction
            } else {
                Direction::Backward
            },
            precision: self.task.problem.precision,
        });
        let convolves = round.action == Action::Convolution;
        let is_split = convolves && !self.is_only();
        let steps: &[Step] =
            if is_split { &[Step::ToProduct, Step::FromProduct] } else { &[Step::Whole] };
        let travels = is_split || convolves && !self.task.spectrum_is_on_device;
        let spectrum = self.arrays.spectrum.as_ref().filter(|_| travels).map(|view| {
            let may_be_window = !is_split && budget.devices == 1;
            transports(view, &self.rounds.spectrum_extents(), may_be_window).swap_remove(0)
        });
        let targets = &self.arrays.views[self.index + 1];
        let targets = transports(targets, &round.after, twiddles.is_none());
        let mut ways = Vec::new();
        for source in transports(&self.arrays.views[self.index], &round.before, true) {
            for target in &targets {
                let Some(in_place) = self.works_in_place(&source, target, &piece) else { continue };
                ways.push(Trip {
                    pieces: pieces.clone(),
                    source: source.clone(),
                    target: target.clone(),
                    spectrum: spectrum.clone(),
                    in_place,
                    twiddles,
                    direction,
                    steps,
                });
            }
        }
        ways
    }

    /// `None` if the two passages cannot go together.
    fn works_in_place(&self, source: &Operand, target: &Operand, piece: &IndexBox) -> Option<bool> {
        let stores = [source.view.store, target.view.store];
        let is_one_array = stores[0] == stores[1];
        let are_the_callers = !stores.contains(&Store::Intermediate);
        match (source.transport, target.transport, self.task.problem.placement) {
            (Transport::Window, Transport::Window, _) if is_one_array => Some(true),
            (Transport::Window, Transport::Window, Placement::InPlace) => Some(are_the_callers),
            (Transport::Window, Transport::Window, Placement::Overlapping) if are_the_callers => {
                None
            }
            (Transport::Packed, Transport::Packed, _) => Some(
                !self.round().halves
                    && source.view.side == target.view.side
                    && source.extents == target.extents
                    && source.strides(piece) == target.strides(piece),
            ),
            _ => Some(false),
        }
    }

    /// The problem of one step of a piece of this shape.
    pub fn problem(&self, trip: &Trip, step: Step, shape: &IndexBox) -> Problem {
        let end = |operand: &Operand| End {
            side: operand.view.side.clone(),
            extents: operand.region(shape).extents(),
            strides: operand.strides(shape),
        };
        let (mut from, mut to) = (end(&trip.source), end(&trip.target));
        if let Some(twiddles) = &trip.twiddles {
            to.side.callback = Some(twiddles.callback(&to.extents, &to.strides));
        }
        let product = || end(trip.spectrum.as_ref().expect("a split convolution carries it"));
        match step {
            Step::Whole => {}
            Step::FromProduct => from = product(),
            Step::ToProduct => {
                let correlates =
                    matches!(self.task.problem.kind, Kind::Convolution { correlate: true, .. });
                let callback = Some(times_spectrum(correlates));
                to =
                    End { side: Side { callback, ..plain_side(Layout::Interleaved) }, ..product() };
            }
        }
        let dims = &self.round().dims;
        let axis = |&dim: &usize| {
            let digit_of = self.rounds.factored.iter().find(|f| f.second_dim == dim);
            let mut axis = self.task.problem.axes[digit_of.map_or(dim, |digits| digits.axis)];
            axis.n = self.rounds.lengths[dim];
            (axis.in_len, axis.in_stride) = (from.extents[dim], from.strides[dim] as u64);
            (axis.out_len, axis.out_stride) = (to.extents[dim], to.strides[dim] as u64);
            axis
        };
        let repeat = |dim: usize| Repeat {
            n: from.extents[dim],
            in_stride: from.strides[dim] as u64,
            out_stride: to.strides[dim] as u64,
        };
        let repeats = (0..from.extents.len()).filter(|dim| !dims.contains(dim)).map(repeat);
        let (repeats, batch) = canonical_repeats(repeats.filter(|repeat| repeat.n > 1).collect());
        let is_in_place = trip.in_place && step == Step::Whole;
        Problem {
            kind: self.kind(),
            axes: dims.iter().map(axis).collect(),
            repeats,
            batch,
            input: from.side,
            output: to.side,
            placement: if is_in_place { Placement::InPlace } else { Placement::Apart },
            ..self.task.problem.clone()
        }
    }

    fn kind(&self) -> Kind {
        let Round { action, halves, .. } = self.round();
        match &self.task.problem.kind {
            Kind::RealToReal => Kind::RealToReal,
            kind if self.is_only() => kind.clone(),
            _ if !halves => Kind::Complex,
            _ if *action == Action::Forward => Kind::RealToHermitian,
            _ => Kind::HermitianToReal,
        }
    }
}

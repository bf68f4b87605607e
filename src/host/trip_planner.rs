//! Finds the ways in which a round can make its trip.

use super::arrays::{Arrays, is_all_real};
use super::trip::{Carried, Transport, Trip};
use super::twiddles::FourStepTwiddles;
use super::view::{Store, View};
use crate::problem::{Along, CALLBACK_LIMIT, Direction, Operand, Placement, Problem, Side, Sides};
use crate::rounds::trips::WIDE;
use crate::rounds::{Action, BoxPieces, IndexBox, Round, Rounds, WhichArray};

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
pub struct HostTask<'a> {
    pub problem: &'a Problem,
    pub direction: Direction,
    /// The operands that are in buffers.
    pub resident: &'a [Operand],
}

/// For round `index`.
pub struct TripPlanner<'a> {
    pub task: HostTask<'a>,
    pub rounds: &'a Rounds,
    pub arrays: &'a Arrays,
    pub index: usize,
}

impl TripPlanner<'_> {
    pub fn round(&self) -> &Round {
        &self.rounds.rounds[self.index]
    }

    pub fn is_only(&self) -> bool {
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
                let ways = self.ways(budget, &BoxPieces::new(&extents, &cut, size)).into_iter();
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
    fn ways(&self, budget: &Budget, pieces: &BoxPieces) -> Vec<Trip> {
        let round = self.round();
        let direction = match round.action {
            // Cosine and sine axes have their direction in their kinds.
            _ if is_all_real(self.task.problem) => Direction::Forward,
            Action::Forward | Action::Convolution => self.task.direction,
            Action::Backward => Direction::Backward,
        };
        let twiddles = round.twiddle.map(|digits| FourStepTwiddles {
            digits,
            direction: if round.action == Action::Forward {
                direction
            } else {
                Direction::Backward
            },
            precision: self.task.problem.precision,
        });
        let operands = self.operands(budget, pieces);
        let [sources, mut targets] = [(self.index, &round.before), (self.index + 1, &round.after)]
            .map(|(stop, extents)| {
                self.transports(&self.arrays.views[stop], extents, budget, pieces)
            });
        // The callback finds a result's digits from its place.
        targets.retain(|target| twiddles.is_none() || target.transport == Transport::Packed);
        let trip = |(source, target): (&Carried, &Carried)| {
            Some(Trip {
                pieces: pieces.clone(),
                source: source.clone(),
                target: target.clone(),
                operands: operands.clone(),
                in_place: self.works_in_place(source, target, &pieces.get(0))?,
                twiddles,
                direction,
            })
        };
        let pairs = sources.iter().flat_map(|source| targets.iter().map(move |to| (source, to)));
        pairs.filter_map(trip).collect()
    }

    /// A window if there can be one, and then a way to copy.
    fn transports(
        &self,
        view: &View,
        extents: &[u64],
        budget: &Budget,
        pieces: &BoxPieces,
    ) -> Vec<Carried> {
        let packed = Carried {
            view: view.clone(),
            transport: Transport::Packed,
            extents: self.with_repeats(extents),
            whole: self.round().dims.clone(),
            order: view.order.clone(),
        };
        if !view.is_linear_within(&packed.extents) {
            return vec![packed];
        }
        let shape = packed.region(&pieces.get(0)).extents();
        let span = view.span_elements(&shape);
        // OpenCL does not define the use of buffers that lie over each other.
        let keep_apart = (0..shape.len()).all(|dim| {
            pieces.count_along(dim) == 1 || view.strides()[dim].unsigned_abs() * shape[dim] >= span
        });
        let is_window = budget.visible.contains(&view.store) && (budget.devices == 1 || keep_apart);
        let window = is_window.then(|| Carried { transport: Transport::Window, ..packed.clone() });
        let overlaps = view.store == Store::Input && span < shape.iter().product();
        let transport = if overlaps { Transport::Span } else { Transport::Packed };
        window.into_iter().chain([Carried { transport, ..packed }]).collect()
    }

    fn operands(&self, budget: &Budget, pieces: &BoxPieces) -> Vec<(Operand, Carried)> {
        let round = self.round();
        let along = (0..self.with_repeats(&round.before).len()).map(|dim| self.along(dim));
        let weights = along.flat_map(|both| [both.input.weights, both.output.weights]).flatten();
        let spectrum = (round.action == Action::Convolution).then_some(Operand::Spectrum);
        let carry = |operand| {
            let extents = match operand {
                Operand::Spectrum => &self.rounds.extents(WhichArray::Spectrum),
                Operand::InputWeights(_) => &round.before,
                Operand::OutputWeights(_) => &round.after,
            };
            let mut ways = self.transports(self.arrays.operand(operand), extents, budget, pieces);
            if operand == Operand::Spectrum {
                // A problem wants each transform's spectrum packed, in the order of its axes.
                ways.retain(|way| self.is_only() || way.transport == Transport::Packed);
                let key = |dim: &usize| round.dims.iter().position(|own| own == dim).ok_or(());
                ways[0].order.sort_by_key(key);
            }
            let mut carried = ways.swap_remove(0);
            if self.task.resident.contains(&operand)
                && (self.is_only() || operand != Operand::Spectrum)
            {
                carried.transport = Transport::Resident;
            }
            (operand, carried)
        };
        spectrum.into_iter().chain(weights).map(carry).collect()
    }

    /// The bands and weights that this round applies along a dim. An axis has those of the input in
    /// the first round that transforms it, and those of the output in the last.
    pub fn along(&self, dim: usize) -> Sides<Along> {
        let (HostTask { problem, .. }, Rounds { rounds, lengths, .. }) = (self.task, self.rounds);
        let is_repeat = dim >= lengths.len();
        let transforms = |round: &Round| is_repeat || round.dims.contains(&dim);
        let side = |side: &Side, array, turn: Option<usize>| match dim {
            _ if turn != Some(self.index) => Along::default(),
            _ if is_repeat => side.along(dim - lengths.len() + problem.axes.len()),
            _ if dim >= problem.axes.len() => Along::default(),
            _ if self.rounds.sees_positions(array, dim) => Along::default(),
            _ => side.along(dim),
        };
        Sides {
            input: side(&problem.input, WhichArray::Input, rounds.iter().position(transforms)),
            output: side(&problem.output, WhichArray::Output, rounds.iter().rposition(transforms)),
        }
    }

    /// `None` if the two passages cannot go together.
    fn works_in_place(&self, source: &Carried, target: &Carried, piece: &IndexBox) -> Option<bool> {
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
}

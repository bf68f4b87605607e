//! Decides where the data rests between passes, with as little scratch as will do.

use std::ops::Range;

use crate::envelope::CacheLine;
use crate::planner::data_axes::{DataAxis, data_axes};
use crate::planner::logical::{LogicalPass, LogicalStep};
use crate::planner::recipe::Pitch;
use crate::problem::{CallbackScope, Kind, Layout, Placement, Problem, Side, Storage};
use crate::schedule::{Access, Dim, Encoding, Ends, Linear, Place, Role, Term, Way};

/// Scratch stops growing with the batch here.
pub const MOST_SLICED_SCRATCH: u64 = 256 << 20;

/// A pass with its buffers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BufferedPass {
    pub dims: Vec<Dim>,
    pub steps: Vec<LogicalStep>,
    pub ends: Ends<Access>,
}

pub struct Assignment {
    pub passes: Vec<BufferedPass>,
    /// Bytes of scratch for each transform of the batch.
    pub scratch_each: u64,
    /// Most transforms that the scratch may hold.
    pub slice: u64,
    /// Each transform's scratch lies in one piece.
    pub batch_outermost: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Spot {
    Input,
    Output,
    Scratch(usize),
}

const SPOTS: [Spot; 4] = [Spot::Output, Spot::Input, Spot::Scratch(0), Spot::Scratch(1)];

/// The data between two passes.
#[derive(Clone)]
struct Resting {
    lens: Vec<u64>,
    real: bool,
}

impl Resting {
    /// For one transform of the batch.
    fn scalars(&self) -> u64 {
        let elements = self.lens[..self.lens.len() - 1].iter();
        elements.fold(if self.real { 1 } else { 2 }, |all: u64, &len| all.saturating_mul(len))
    }
}

/// The parts of `path` in which the data stays in one spot.
fn stays(path: &[Spot]) -> Vec<Range<usize>> {
    let next = |end: &mut usize, stay: &[Spot]| {
        *end += stay.len();
        Some(*end - stay.len()..*end)
    };
    path.chunk_by(|a, b| a == b).scan(0, next).collect()
}

/// The range of a term's lowest digit, if it has several and ends with a whole row of that one.
fn row_of(term: &Term) -> Option<u64> {
    let weights = term.index.0.iter().map(|&(_, weight)| weight).filter(|&weight| weight > 1);
    let row = weights
        .clone()
        .min()
        .filter(|_| term.encoding == Encoding::Points && term.along.band.is_none())?;
    weights.chain([term.len]).all(|count| count.is_multiple_of(row)).then_some(row)
}

/// Puts a term's rows `pitch` apart.
fn pitch_rows(term: &mut Term, row: u64, pitch: u64) {
    let weights = term.index.0.iter_mut().map(|(_, weight)| weight).filter(|w| **w > 1);
    weights.chain([&mut term.len, &mut term.elements]).for_each(|n| *n = *n / row * pitch);
}

struct Assigner<'a> {
    problem: &'a Problem,
    passes: Vec<LogicalPass>,
    /// Before each pass, and after the last.
    resting: Vec<Resting>,
}

impl<'a> Assigner<'a> {
    fn new(problem: &'a Problem, passes: Vec<LogicalPass>) -> Self {
        let lens = passes[0].ends.load.iter().map(|term| term.elements).collect();
        let mut resting = vec![Resting { lens, real: problem.input.layout == Layout::Real }];
        for pass in &passes {
            let encoded =
                pass.ends.map(|end| end.iter().any(|term| term.encoding.has_real_elements()));
            let copies = pass.steps.is_empty() && !encoded.load;
            let real = encoded.store || copies && resting[resting.len() - 1].real;
            resting.push(Resting { lens: pass.stored_lens(), real });
        }
        Self { problem, passes, resting }
    }

    fn side(&self, spot: Spot) -> &Side {
        if spot == Spot::Input { &self.problem.input } else { &self.problem.output }
    }

    fn side_strides(&self, spot: Spot) -> Vec<u64> {
        let problem = self.problem;
        let axes = problem.axes.iter().map(|axis| (axis.in_stride, axis.out_stride));
        let repeats = problem.repeats.iter().chain([&problem.batch]);
        let strides = axes.chain(repeats.map(|repeat| (repeat.in_stride, repeat.out_stride)));
        let mut own =
            strides.map(|(input, output)| if spot == Spot::Input { input } else { output });
        let stride = |axis| if axis == DataAxis::Parts { Some(0) } else { own.next() };
        data_axes(problem).into_iter().filter_map(stride).collect()
    }

    /// The access to one of the caller's sides.
    fn callers(&self, spot: Spot, mut terms: Vec<Term>, outermost: bool) -> Access {
        let (side, axes) = (self.side(spot), data_axes(self.problem));
        for ((term, stride), &axis) in terms.iter_mut().zip(self.side_strides(spot)).zip(&axes) {
            term.stride = stride;
            if let DataAxis::Callers(axis) = axis {
                let along = side.along(axis);
                term.along.reversed = along.reversed;
                term.along.weights = along.weights.filter(|_| outermost);
            }
        }
        // Slices go along some axes one entry at a time. An offset picks each entry's weight.
        let sliced = (0..side.along.len()).filter(|&axis| !axes.contains(&DataAxis::Callers(axis)));
        for along in sliced.map(|axis| side.along(axis)).filter(|along| along.weights.is_some()) {
            terms.extend(outermost.then(|| Term { along, ..Term::plain(Linear::default(), 1) }));
        }
        let place = if spot == Spot::Input { Place::Input } else { Place::Output };
        let (layout, storage) = (side.layout, side.storage);
        let detector = side.detector.filter(|_| outermost);
        Access { layout, storage, outermost, detector, ..Access::interleaved(place, terms) }
    }

    fn can_hold(&self, spot: Spot, data: &Resting) -> bool {
        let problem = self.problem;
        let own = match (spot, problem.placement) {
            (Spot::Scratch(_), _) => return true,
            (_, Placement::Overlapping) | (Spot::Input, Placement::Apart) => return false,
            // What lies outside a cropped output keeps its values, in place too.
            (Spot::Input, _) if crops(problem) => return false,
            (Spot::Input, _) => &self.resting[0],
            (Spot::Output, _) => &self.resting[self.passes.len()],
        };
        let shared_callback = problem.placement == Placement::InPlace
            && (problem.input.callback.is_some() || problem.output.callback.is_some());
        let side = self.side(spot);
        let plain = side.storage == Storage::Native
            && side.callback.is_none()
            && side.detector.is_none()
            && !shared_callback;
        plain && data.real == own.real && data.lens.iter().zip(&own.lens).all(|(a, b)| a <= b)
    }

    /// Whether no tile of pass `index` overwrites what another has yet to load.
    fn can_run(&self, index: usize, from: Spot, to: Spot) -> bool {
        let (problem, pass) = (self.problem, &self.passes[index]);
        match (from, to) {
            _ if from == to => {
                !pass.moves && self.resting[index].real == self.resting[index + 1].real
            }
            (Spot::Scratch(_), _) | (_, Spot::Scratch(_)) => true,
            _ if problem.placement != Placement::InPlace => problem.placement == Placement::Apart,
            _ => {
                let alike = problem.input.layout == problem.output.layout
                    && problem.input.storage == problem.output.storage
                    && self.side_strides(from) == self.side_strides(to);
                let owned = |dim: usize| pass.dims[dim].role == Role::Owned;
                let whole_lines = problem
                    .halved_axis()
                    .is_some_and(|axis| pass.ends.load[axis].index.dims().all(owned));
                !pass.moves && (alike || whole_lines)
            }
        }
    }

    /// A spot for each of `resting`, out of `spots`, with the least data in scratch.
    fn path(&self, spots: &[Spot]) -> Option<Vec<Spot>> {
        let mut paths = vec![(0u64, vec![Spot::Input])];
        for (index, data) in self.resting[1..].iter().enumerate() {
            let last = index + 1 == self.passes.len();
            let reach = |&to: &Spot| {
                let open = paths.iter().filter(|(_, path)| self.can_run(index, path[index], to));
                let (cost, path) = open.min_by_key(|(cost, _)| *cost)?;
                let added = if matches!(to, Spot::Scratch(_)) { data.scalars() } else { 0 };
                Some((cost.saturating_add(added), [&path[..], &[to]].concat()))
            };
            let usable = |&&spot: &&Spot| {
                if last { spot == Spot::Output } else { self.can_hold(spot, data) }
            };
            paths = spots.iter().filter(usable).filter_map(reach).collect();
        }
        paths.pop().map(|(_, path)| path)
    }

    /// The room that each of `resting` takes: data that stays in one spot keeps its layout.
    fn rooms(&self, path: &[Spot]) -> Vec<Resting> {
        let widest = |stay: Range<usize>| {
            let mut room = self.resting[stay.start].clone();
            for (axis, len) in room.lens.iter_mut().enumerate() {
                *len = stay.clone().map(|i| self.resting[i].lens[axis]).fold(0, u64::max);
            }
            vec![room; stay.len()]
        };
        stays(path).into_iter().flat_map(widest).collect()
    }

    /// Scratch orders its axes as the caller's complex side does. Also gives `batch_outermost`.
    fn axis_order(&self) -> (Vec<usize>, bool) {
        let backward = self.problem.kind == Kind::HermitianToReal;
        let model = self.side_strides(if backward { Spot::Input } else { Spot::Output });
        let batch = model.len() - 1;
        let batch_outermost = model[batch] != 1 || self.problem.batch.n == 1;
        let mut order: Vec<usize> = (0..model.len()).collect();
        let axes = data_axes(self.problem);
        order.sort_by_key(|&axis| {
            (axis == batch && batch_outermost, axes[axis] == DataAxis::Parts, model[axis])
        });
        (order, batch_outermost)
    }

    /// Lets each row of complex scratch start on a cache line, where that takes little room. A row
    /// is the lowest digit of `axis` if all passes agree on that, and otherwise all of it.
    fn pad_rows(&mut self, path: &[Spot], rooms: &mut [Resting], axis: usize, line: CacheLine) {
        let in_cache_line = line.bytes / self.problem.precision.complex_bytes();
        for stay in
            stays(path).into_iter().filter(|stay| matches!(path[stay.start], Spot::Scratch(_)))
        {
            let Resting { lens, real: false } = &rooms[stay.start] else { continue };
            let (len, passes) = (lens[axis], &mut self.passes[stay.start - 1..stay.end]);
            let ends = passes
                .iter_mut()
                .flat_map(|pass| pass.ends.both_mut().map(|terms| &mut terms[axis]));
            let terms: Vec<&mut Term> = ends.skip(1).take(2 * stay.len()).collect();
            let row =
                row_of(terms[0]).filter(|&row| terms.iter().all(|term| row_of(term) == Some(row)));
            let width = row.unwrap_or(len);
            let pitch = width.next_multiple_of(in_cache_line);
            if pitch - width > pitch / 8 {
                continue;
            }
            if let Some(row) = row {
                terms.into_iter().for_each(|term| pitch_rows(term, row, pitch));
            }
            let padded = len / width * pitch;
            rooms[stay].iter_mut().for_each(|room| room.lens[axis] = padded);
        }
    }

    fn place(
        mut self,
        path: &[Spot],
        most_bytes: u64,
        pitch: Pitch,
        line: CacheLine,
    ) -> Assignment {
        let problem = self.problem;
        let (mut rooms, (order, batch_outermost)) = (self.rooms(path), self.axis_order());
        let batch = order.len() - 1;
        if pitch == Pitch::Padded && order[0] != batch {
            self.pad_rows(path, &mut rooms, order[0], line);
        }
        let region_scalars = |region| {
            let inside =
                path.iter().zip(&rooms).filter(|(spot, _)| **spot == Spot::Scratch(region));
            inside.map(|(_, room)| room.scalars().next_multiple_of(2)).fold(0, u64::max)
        };
        let (first_region, scalars) = (region_scalars(0), region_scalars(0) + region_scalars(1));
        let scratch_each = scalars.saturating_mul(problem.precision.scalar_bytes());
        let slice = match problem.placement {
            _ if scalars == 0 => u64::MAX,
            Placement::Overlapping => problem.batch.n,
            _ => (most_bytes.min(MOST_SLICED_SCRATCH) / scratch_each).max(1),
        };
        let held = slice.min(problem.batch.n);

        let access = |at: usize, terms: &[Term]| {
            let mut terms = terms.to_vec();
            let Spot::Scratch(region) = path[at] else {
                return self.callers(path[at], terms, at == 0 || at + 1 == path.len());
            };
            let room = &rooms[at];
            order.iter().fold(1u64, |stride, &axis| {
                terms[axis].stride = stride;
                stride.saturating_mul(if axis == batch { held } else { room.lens[axis] })
            });
            if batch_outermost {
                terms[batch].stride = if room.real { scalars } else { scalars / 2 };
            }
            let start = region as u64 * first_region * if batch_outermost { 1 } else { held };
            let layout = if room.real { Layout::Real } else { Layout::Interleaved };
            Access { layout, ..Access::interleaved(Place::Scratch(start), terms) }
        };
        let buffered = |(index, pass): (usize, &LogicalPass)| BufferedPass {
            dims: pass.dims.clone(),
            steps: pass.steps.clone(),
            ends: Ends::from_fn(|way| {
                access(index + usize::from(way == Way::Store), &pass.ends[way])
            }),
        };
        let passes = self.passes.iter().enumerate().map(buffered).collect();
        Assignment { passes, scratch_each, slice, batch_outermost }
    }
}

fn crops(problem: &Problem) -> bool {
    let halved =
        |index| problem.halved_axis() == Some(index) && problem.kind == Kind::RealToHermitian;
    let mut axes = problem.axes.iter().enumerate();
    axes.any(|(index, axis)| axis.out_len < if halved(index) { axis.n / 2 + 1 } else { axis.n })
}

/// Whether the two callbacks must not meet in one kernel.
pub fn callbacks_clash(problem: &Problem) -> bool {
    problem.callback_scope == CallbackScope::Separate
        && problem.input.callback.is_some()
        && problem.output.callback.is_some()
}

/// Slices the batch so that scratch stays within `most_bytes` if it can.
pub fn assign(
    problem: &Problem,
    mut passes: Vec<LogicalPass>,
    most_bytes: u64,
    pitch: Pitch,
    line: CacheLine,
) -> Assignment {
    loop {
        let assigner = Assigner::new(problem, passes);
        let too_few = callbacks_clash(problem) && assigner.passes.len() == 1;
        match (2..=SPOTS.len()).find_map(|count| assigner.path(&SPOTS[..count])) {
            Some(path) if !too_few => return assigner.place(&path, most_bytes, pitch, line),
            // Only a lone pass can lack a path, and going through scratch gives it one.
            _ => passes = assigner.passes,
        }
        passes.push(LogicalPass::copy(&passes[0].stored_lens(), passes[0].dims.len()));
    }
}

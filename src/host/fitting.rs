//! Fits a problem's trips into the memory of its devices, before anything is compiled.
//!
//! Only a piece's program tells how much scratch and how many tables it needs. So the planner of
//! rounds is first given unlimited room, and is asked again with less while a round does not fit.

use opencl3::error_codes::CL_MEM_OBJECT_ALLOCATION_FAILURE;

use super::arrays::{Arrays, memory_order, outline};
use super::piece_problem::piece_problem;
use super::trip::Trip;
use super::trip_planner::{Budget, HostTask, TripPlanner};
use crate::codegen::{Arg, Program};
use crate::envelope::Envelope;
use crate::error::{Error, ErrorKind, Result};
use crate::problem::Problem;
use crate::rounds::trips::{self, SizeLimits, TooLong};
use crate::rounds::{BoxPieces, OutlineAxis, Rounds};
use crate::runtime::foresee;
use crate::tables::Table;

pub struct FittedTrip {
    pub trip: Trip,
    /// For each of its shapes.
    pub problems: Vec<Problem>,
    scratch_bytes: u64,
}

pub struct FittedRoute {
    pub trips: Vec<FittedTrip>,
    /// The parts of the batch that make all their trips together.
    pub parts: BoxPieces,
    pub intermediate_bytes: u64,
    /// What the tables leave of the cap. Those of all trips stay on the device throughout.
    pub room: u64,
}

pub fn fit(task: HostTask, budget: &Budget, envelopes: &[Envelope]) -> Result<FittedRoute> {
    let (problem, outline) = (task.problem, outline(task.problem));
    let ample = budget.max_buffer_bytes.min(budget.cap / 4) / problem.precision.complex_bytes();
    let mut sizes = SizeLimits { most: u64::MAX, ample };
    loop {
        let rounds = trips::plan(&outline, &memory_order(problem), sizes)
            .map_err(|TooLong { axis }| too_long(problem, Some(&outline.axes[axis]), budget))?;
        let arrays = Arrays::new(problem, &rounds);
        let mut fitter = Fitter { budget, envelopes, tables: Vec::new(), room: budget.cap };
        let mut trips = Vec::new();
        for index in 0..rounds.rounds.len() {
            let planner = TripPlanner { task, rounds: &rounds, arrays: &arrays, index };
            let mut choices = planner.trips(budget).into_iter();
            let fitted = choices.find_map(|trip| fitter.add(&planner, trip).transpose());
            let Some(fitted) = fitted else { break };
            trips.push(fitted?);
        }
        let is_crowded =
            |fitted: &FittedTrip| fitted.trip.bytes() + fitted.scratch_bytes > fitter.room;
        let misfit = trips.iter().position(is_crowded).unwrap_or(trips.len());
        match rounds.rounds.get(misfit).map(|round| rounds.points(round)) {
            Some(1) => return Err(too_long(problem, None, budget)),
            Some(points) => sizes.most = points - 1,
            None => {
                let (parts, room) = (parts(&rounds, &arrays), fitter.room);
                return Ok(FittedRoute {
                    trips,
                    parts,
                    intermediate_bytes: arrays.intermediate_bytes,
                    room,
                });
            }
        }
    }
}

fn parts(rounds: &Rounds, arrays: &Arrays) -> BoxPieces {
    let extents = [&vec![1; rounds.lengths.len()], &arrays.repeats[..]].concat();
    let cut: Vec<_> = (rounds.lengths.len()..extents.len()).collect();
    BoxPieces::new(&extents, if rounds.rounds.len() > 1 { &cut } else { &[] }, 1)
}

fn too_long(problem: &Problem, axis: Option<&OutlineAxis>, budget: &Budget) -> Error {
    let Budget { cap, max_buffer_bytes, .. } = budget;
    let scratch = problem.scratch_cap.map(|bytes| format!(" and {bytes} bytes of scratch"));
    let n = axis.map_or(1, |axis| axis.n);
    let remedy = match axis.is_none_or(|axis| axis.may_be_factored) {
        true => "its length is not the product of two factors that do",
        false => "it cannot be factored, for its cosine or sine kind, weights or integer spectrum",
    };
    Error::opencl(
        CL_MEM_OBJECT_ALLOCATION_FAILURE,
        format!(
            "a line of {n} points does not fit {cap} bytes of device memory with buffers of at \
             most {max_buffer_bytes}{}, and {remedy}",
            scratch.unwrap_or_default()
        ),
    )
}

struct Fitter<'a> {
    budget: &'a Budget,
    envelopes: &'a [Envelope],
    /// Of the trips so far.
    tables: Vec<Table>,
    /// What they leave of the cap.
    room: u64,
}

impl Fitter<'_> {
    /// `None` if there is no room for the trip's scratch and tables.
    fn add(&mut self, planner: &TripPlanner, trip: Trip) -> Result<Option<FittedTrip>> {
        let Some(spare) = self.room.checked_sub(trip.bytes()) else { return Ok(None) };
        let Problem { precision, scratch_cap, .. } = *planner.task.problem;
        let most = spare.min(self.budget.max_buffer_bytes);
        let scratch_cap = Some(scratch_cap.map_or(most, |own| own.min(most)));
        let of_shape = |shape| Problem { scratch_cap, ..piece_problem(planner, &trip, &shape) };
        let problems: Vec<_> = trip.shapes().into_iter().map(of_shape).collect();
        let on_each =
            |problem| self.envelopes.iter().map(move |envelope| foresee(problem, envelope));
        let programs: Vec<Program> = match problems.iter().flat_map(on_each).collect() {
            Err(Error { kind: ErrorKind::OpenCl(CL_MEM_OBJECT_ALLOCATION_FAILURE), .. }) => {
                return Ok(None);
            }
            outcome => outcome?,
        };
        let scratch_bytes = programs.iter().map(|program| program.scratch_bytes).max().unwrap_or(0);
        let mut new = Vec::new();
        for arg in programs.iter().flat_map(|program| &program.kernels).flat_map(|k| &k.args) {
            match arg {
                Arg::Table(table) if !self.tables.contains(table) && !new.contains(table) => {
                    new.push(table.clone())
                }
                _ => {}
            }
        }
        let table_bytes: u64 = new.iter().map(|t| t.entries() * t.entry_bytes(precision)).sum();
        if scratch_bytes + table_bytes > spare {
            return Ok(None);
        }
        self.tables.extend(new);
        self.room -= table_bytes;
        Ok(Some(FittedTrip { trip, problems, scratch_bytes }))
    }
}

//! One rank's steps in each direction, the buffers between them, and what all that costs.

use crate::error::{Error, Result};
use crate::rounds::ranks::{BadBoxes, Domains, Holding, Parcel, RankStep, RankWork, Shape};
use crate::rounds::{Flaw, IndexBox};

/// MPI counts in an `int`, so a larger parcel goes as several messages.
pub const MOST_MESSAGE_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Single,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

/// What all ranks do together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Task {
    pub shape: Shape,
    pub precision: Precision,
    pub batch: u64,
}

impl Task {
    pub fn element_bytes(&self, holding: &Holding) -> u64 {
        let scalar = match self.precision {
            Precision::Single => 4,
            Precision::Double => 8,
        };
        if holding.real { scalar } else { 2 * scalar }
    }

    /// Of the whole batch.
    pub fn bytes(&self, holding: &Holding) -> u64 {
        self.bytes_within(holding, &holding.region)
    }

    pub fn bytes_within(&self, holding: &Holding, part: &IndexBox) -> u64 {
        part.points() * self.batch * self.element_bytes(holding)
    }
}

/// Where the data rests between two steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Input,
    Output,
    /// One of the plan's two buffers.
    Work(usize),
}

pub struct Leg {
    pub step: RankStep,
    pub source: Place,
    pub target: Place,
}

pub struct Itinerary {
    pub task: Task,
    pub forward: Vec<Leg>,
    pub backward: Vec<Leg>,
}

/// `clfftMpiCost`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Cost {
    pub exchanges: usize,
    pub messages: usize,
    pub message_bytes: usize,
    pub device_bytes: usize,
    pub host_bytes: usize,
}

impl Itinerary {
    pub fn new(task: Task, boxes: &Domains<Vec<IndexBox>>, rank: usize) -> Result<Self> {
        let steps = task.shape.steps(boxes, rank).map_err(|bad| match bad {
            BadBoxes::Signal(flaw) => explain("signal", flaw),
            BadBoxes::Spectrum(flaw) => explain("spectrum", flaw),
        })?;
        let backward = legs(steps.iter().rev().map(RankStep::reversed).collect());
        Ok(Self { task, forward: legs(steps), backward })
    }

    pub fn legs(&self, direction: Direction) -> &[Leg] {
        match direction {
            Direction::Forward => &self.forward,
            Direction::Backward => &self.backward,
        }
    }

    pub fn work_bytes(&self, buffer: usize) -> u64 {
        let legs = self.forward.iter().chain(&self.backward);
        let resting = legs.filter(|leg| leg.target == Place::Work(buffer));
        resting.map(|leg| self.task.bytes(&leg.step.to)).max().unwrap_or(0)
    }

    /// The host memory in which one exchange's parcels wait to be sent, and as much for receiving.
    pub fn staging_bytes(&self) -> u64 {
        let legs = self.forward.iter().chain(&self.backward);
        legs.map(|leg| self.parcel_bytes(leg).sum()).max().unwrap_or(0)
    }

    pub fn cost(&self) -> Cost {
        let parcels = || self.forward.iter().flat_map(|leg| self.parcel_bytes(leg));
        let is_exchange = |leg: &&Leg| matches!(leg.step.work, RankWork::Exchange { .. });
        Cost {
            exchanges: self.forward.iter().filter(is_exchange).count(),
            messages: parcels().map(|bytes| bytes.div_ceil(MOST_MESSAGE_BYTES) as usize).sum(),
            message_bytes: parcels().sum::<u64>() as usize,
            device_bytes: (self.work_bytes(0) + self.work_bytes(1)) as usize,
            host_bytes: 2 * self.staging_bytes() as usize,
        }
    }

    /// The size of each parcel that a leg sends.
    fn parcel_bytes(&self, leg: &Leg) -> impl Iterator<Item = u64> {
        let sends: &[Parcel] = match &leg.step.work {
            RankWork::Exchange { sends, .. } => sends,
            RankWork::Transform { .. } => &[],
        };
        sends.iter().map(|parcel| self.task.bytes_within(&leg.step.from, &parcel.region))
    }
}

/// Works back from the output. A complex transform stays in place, unless that place is the input.
fn legs(steps: Vec<RankStep>) -> Vec<Leg> {
    let mut target = Place::Output;
    let leg = |(index, step): (usize, RankStep)| {
        let is_complex = !step.from.real && !step.to.real;
        let source = match step.work {
            _ if index == 0 => Place::Input,
            RankWork::Transform { .. } if is_complex => target,
            _ if target == Place::Work(0) => Place::Work(1),
            _ => Place::Work(0),
        };
        Leg { step, source, target: std::mem::replace(&mut target, source) }
    };
    let mut legs: Vec<_> = steps.into_iter().enumerate().rev().map(leg).collect();
    legs.reverse();
    legs
}

fn explain(end: &str, flaw: Flaw) -> Error {
    Error::invalid_plan(match flaw {
        Flaw::Outside { holder } => format!("the box of rank {holder} reaches outside the {end}"),
        Flaw::Hole { point } => format!("no rank holds point {point:?} of the {end}"),
        Flaw::Overlap { point, holders: [first, second] } => {
            format!("ranks {first} and {second} both hold point {point:?} of the {end}")
        }
    })
}

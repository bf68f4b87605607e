//! A rank's plan: its local transforms, exchanges and memory.

use std::ptr::null_mut;

use opencl3::types::{cl_command_queue, cl_mem};

use crate::clfft::{self, Axis, LocalTransform, Settings};
use crate::device::{Queues, Side};
use crate::error::{Error, Result, contain};
use crate::exchange::{Exchange, Progress, Staging};
use crate::itinerary::{Cost, Direction, Itinerary, Leg, Place, Precision, Task};
use crate::opencl::Buffer;
use crate::queue::MappedMemory;
use crate::rounds::ranks::{Holding, RankWork};
use crate::team::Team;

/// What carries out a leg.
enum Action {
    Exchange(Exchange),
    Transform(LocalTransform),
    /// The transform of an empty box.
    Nothing,
}

/// The fields are dropped in this order, so the exchanges go before the memory that they name.
pub struct Plan {
    forward: Vec<Action>,
    backward: Vec<Action>,
    _staging: Option<Staging>,
    buffers: Buffers,
    queues: Queues,
    itinerary: Itinerary,
}

/// A buffer is absent if it would be empty.
struct Buffers {
    work: [Option<Buffer>; 2],
    scratch: Option<Buffer>,
    scratch_bytes: u64,
}

fn raw(buffer: &Option<Buffer>) -> cl_mem {
    buffer.as_ref().map_or(null_mut(), Buffer::raw)
}

impl Buffers {
    fn at(&self, place: Place, input: cl_mem, output: cl_mem) -> cl_mem {
        match place {
            Place::Input => input,
            Place::Output => output,
            Place::Work(index) => raw(&self.work[index]),
        }
    }
}

impl Plan {
    /// Makes no collective call.
    ///
    /// # Safety
    /// `queue` is null or live, and `team` outlives the result.
    pub unsafe fn new(team: &Team, queue: cl_command_queue, itinerary: Itinerary) -> Result<Self> {
        // SAFETY: by this function's contract.
        let queues = unsafe { Queues::new(queue) }?;
        let pinned = |bytes| MappedMemory::pinned(&queues.context, &queues.own, bytes);
        let staging = match itinerary.staging_bytes() {
            0 => None,
            bytes => Some(Staging { outgoing: pinned(bytes)?, incoming: pinned(bytes)? }),
        };
        let task = &itinerary.task;
        let actions = |direction| {
            let action = |leg: &Leg| match &leg.step.work {
                RankWork::Exchange { sends, receives } => {
                    let (step, staging) = (&leg.step, staging.as_ref());
                    Ok(Action::Exchange(Exchange::new(team, task, step, sends, receives, staging)))
                }
                RankWork::Transform { .. } if leg.step.from.region.is_empty() => {
                    Ok(Action::Nothing)
                }
                RankWork::Transform { axes } => {
                    let settings = settings(task, leg, axes, direction);
                    // SAFETY: our queue is of that context.
                    unsafe {
                        LocalTransform::new(queues.context.raw(), queues.own.raw(), &settings)
                    }
                    .map(Action::Transform)
                }
            };
            itinerary.legs(direction).iter().map(action).collect::<Result<Vec<_>>>()
        };
        let (forward, backward) = (actions(Direction::Forward)?, actions(Direction::Backward)?);
        let mut scratch_bytes = 0;
        for action in forward.iter().chain(&backward) {
            if let Action::Transform(local) = action {
                scratch_bytes = local.scratch_bytes()?.max(scratch_bytes);
            }
        }
        let work = |index| queues.allocate(itinerary.work_bytes(index));
        let (work, scratch) = ([work(0)?, work(1)?], queues.allocate(scratch_bytes)?);
        let buffers = Buffers { work, scratch, scratch_bytes };
        let plan = Self { forward, backward, _staging: staging, buffers, queues, itinerary };
        let points: u64 = plan.itinerary.task.shape.lengths.iter().product();
        plan.set_scale(Direction::Backward, 1.0 / points as f64)?;
        plan.rehearse(Direction::Forward)?;
        plan.rehearse(Direction::Backward)?;
        Ok(plan)
    }

    fn legs(&self, direction: Direction) -> impl DoubleEndedIterator<Item = (&Leg, &Action)> {
        let actions = match direction {
            Direction::Forward => &self.forward,
            Direction::Backward => &self.backward,
        };
        self.itinerary.legs(direction).iter().zip(actions)
    }

    /// Runs each local transform once, since a first launch may compile and allocate too.
    fn rehearse(&self, direction: Direction) -> Result<()> {
        for (leg, action) in self.legs(direction) {
            let Action::Transform(local) = action else { continue };
            let stand_in = |needed: bool, holding| {
                self.queues.allocate(if needed { self.itinerary.task.bytes(holding) } else { 0 })
            };
            let input = stand_in(leg.source == Place::Input, &leg.step.from)?;
            let output = stand_in(leg.target == Place::Output, &leg.step.to)?;
            let at = |place| self.buffers.at(place, raw(&input), raw(&output));
            let (queue, scratch) = (&self.queues.own, raw(&self.buffers.scratch));
            // SAFETY: all these are live.
            unsafe { local.enqueue(queue.raw(), at(leg.source), at(leg.target), scratch) }?;
            queue.finish()?;
        }
        Ok(())
    }

    /// The last local transform applies it.
    pub fn set_scale(&self, direction: Direction, scale: f64) -> Result<()> {
        match self.legs(direction).rfind(|(_, action)| !matches!(action, Action::Exchange(_))) {
            Some((_, Action::Transform(local))) => local.set_scale(scale),
            _ => Ok(()),
        }
    }

    pub fn cost(&self) -> Cost {
        let cost = self.itinerary.cost();
        Cost { device_bytes: cost.device_bytes + self.buffers.scratch_bytes as usize, ..cost }
    }

    /// Collective.
    ///
    /// # Safety
    /// Both buffers are null or live, and `team` is the one that the plan was made with.
    pub unsafe fn transform(
        &mut self,
        team: &Team,
        direction: Result<Direction>,
        input: cl_mem,
        output: cl_mem,
    ) -> Result<()> {
        let choice = direction.as_ref().map_or(0, |&direction| direction as i32);
        // SAFETY: by this function's contract.
        let ready = contain(|| unsafe { self.prepare(direction?, input, output) });
        let (direction, is_unanimous) = team.agree_on(choice, ready)?;
        if !is_unanimous {
            return Err(Error::bad_value("the ranks ask for different directions"));
        }
        let Self { forward, backward, buffers, queues, itinerary, .. } = self;
        let actions = if direction == Direction::Forward { forward } else { backward };
        let mut progress = Progress(Ok(()));
        for (leg, action) in itinerary.legs(direction).iter().zip(actions) {
            let at = |place| buffers.at(place, input, output);
            let (queue, source, target) = (&queues.own, at(leg.source), at(leg.target));
            // SAFETY: the caller's buffers have been checked, and ours were made for these boxes.
            unsafe {
                match action {
                    Action::Exchange(exchange) => {
                        exchange.run(queue, source, target, &mut progress)
                    }
                    Action::Transform(local) => progress.attempt(|| {
                        local.enqueue(queue.raw(), source, target, raw(&buffers.scratch))
                    }),
                    Action::Nothing => {}
                }
            }
        }
        // Even after a failure, no command may be left that touches the caller's buffers.
        team.agree(progress.0.and(queues.own.finish()))
    }

    unsafe fn prepare(
        &self,
        direction: Direction,
        input: cl_mem,
        output: cl_mem,
    ) -> Result<Direction> {
        let (legs, task) = (self.itinerary.legs(direction), &self.itinerary.task);
        let input = Side { buffer: input, bytes: task.bytes(&legs[0].step.from) };
        let output = Side { buffer: output, bytes: task.bytes(&legs[legs.len() - 1].step.to) };
        // SAFETY: by the contract of `transform`.
        unsafe { self.queues.check_buffers(input, output) }?;
        self.queues.wait_for_caller().map(|()| direction)
    }
}

/// The transform of a leg's box along `axes`, repeated along the other axes and the batch.
fn settings(task: &Task, leg: &Leg, axes: &[usize], direction: Direction) -> Settings {
    let (from, to) = (&leg.step.from, &leg.step.to);
    let stride = |holding: &Holding, axis: usize| {
        holding.region.extents()[..axis].iter().product::<u64>() as usize
    };
    let along = |axis: usize, length: u64| Axis {
        length: length as usize,
        in_stride: stride(from, axis),
        out_stride: stride(to, axis),
    };
    let extents = from.region.extents().into_iter().chain([task.batch]).enumerate();
    let others = extents.filter(|(axis, _)| !axes.contains(axis));
    let layout = |side: &Holding| match side.real {
        true => clfft::REAL,
        false if from.real || to.real => clfft::HERMITIAN_INTERLEAVED,
        false => clfft::COMPLEX_INTERLEAVED,
    };
    Settings {
        precision: match task.precision {
            Precision::Single => clfft::SINGLE,
            Precision::Double => clfft::DOUBLE,
        },
        direction: match direction {
            Direction::Forward => clfft::FORWARD,
            Direction::Backward => clfft::BACKWARD,
        },
        in_layout: layout(from),
        out_layout: layout(to),
        in_place: leg.source == leg.target,
        axes: axes.iter().map(|&axis| along(axis, task.shape.lengths[axis])).collect(),
        batch_axes: others.map(|(axis, extent)| along(axis, extent)).collect(),
    }
}

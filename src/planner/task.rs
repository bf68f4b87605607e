//! A problem on a device, with what every schedule for it has in common.

use super::algorithm;
use super::cpu::Cpu;
use super::factoring::Factoring;
use super::gpu::{self, Gpu};
use super::memory::{self, Assignment};
use super::recipe::Arrangement;
use crate::envelope::{Envelope, Extras, Mapping};
use crate::problem::{Layout, Placement, Problem};
use crate::schedule::{GpuLaunch, Launch, Schedule};

/// Items in one launch, so that a device with 32-bit sizes can count them.
const MOST_ITEMS: u64 = 1 << 31;
/// Pieces in one fused launch, each of which needs counters.
const MOST_PIECES: u64 = 1 << 16;
/// Bytes for each compute unit past which a larger batch changes nothing in a schedule.
const SATURATING_BYTES: u64 = 2 << 20;

#[allow(clippy::large_enum_variant, reason = "there is one for each task")]
pub enum Model {
    Gpu(Box<Gpu>),
    Cpu(Cpu),
}

pub struct Task<'a> {
    pub problem: &'a Problem,
    pub envelope: &'a Envelope,
    pub model: Model,
    /// The batch that stands for the class of the problem's, and the largest in that class.
    pub batch: u64,
    batch_limit: u64,
    pub most_scratch: u64,
}

/// How a schedule goes through the batch.
#[derive(Clone, Copy)]
pub struct Slicing {
    /// As `Schedule::slice`.
    slice: u64,
    /// The most transforms that scratch holds, for any batch of the class.
    pub held: u64,
    pub scratch_bytes: u64,
}

fn transform_bytes(problem: &Problem) -> u64 {
    let lens = problem.axes.iter().map(|axis| axis.n).chain(problem.repeats.iter().map(|r| r.n));
    let real = [&problem.input, &problem.output].iter().any(|side| side.layout == Layout::Real);
    lens.fold(problem.precision.complex_bytes() >> u32::from(real), u64::saturating_mul)
}

/// The most transforms that one launch can take.
fn launch_limit(launch: &Launch) -> u64 {
    let (first, group_size) = (launch.passes()[0], launch.group_size());
    let (blocking, blocks) = match launch.fusion() {
        Some(fusion) => {
            let blocking = fusion.blocking(&first.dims);
            let items = blocking.parts * fusion.tickets.lap() * group_size;
            (blocking, (MOST_PIECES / blocking.parts).min(MOST_ITEMS / items))
        }
        None => (first.blocking(), MOST_ITEMS / (first.blocking().parts * group_size)),
    };
    blocking.transforms * blocks.max(1)
}

/// The problem of one entry of the batch, with the next repeated axis as its batch. `None` if it
/// has none, or if no entry can be done before all are read.
pub fn one_entry(problem: &Problem) -> Option<Problem> {
    let mut inner = problem.clone();
    inner.batch = inner.repeats.pop().filter(|_| problem.placement != Placement::Overlapping)?;
    Some(inner)
}

impl<'a> Task<'a> {
    pub fn new(problem: &'a Problem, envelope: &'a Envelope) -> Self {
        let model = match envelope.mapping {
            Mapping::Gpu => Model::Gpu(Gpu::new(problem, envelope).into()),
            Mapping::Cpu => Model::Cpu(Cpu::new(problem, envelope)),
        };
        // Classes end at the powers of four, until the device is saturated.
        let power_of_four = |n: u64| 1 << n.next_power_of_two().ilog2().next_multiple_of(2);
        let filling = SATURATING_BYTES * envelope.compute_units / transform_bytes(problem);
        let (class, saturating) = (power_of_four(problem.batch.n), power_of_four(filling.max(2)));
        let (batch, batch_limit) =
            if class < saturating { (class, class) } else { (saturating, u64::MAX) };
        let most_scratch = envelope.max_buffer_bytes.min(problem.scratch_cap.unwrap_or(u64::MAX));
        Self { problem, envelope, model, batch, batch_limit, most_scratch }
    }

    /// The passes of a decomposition, with their buffers.
    pub fn assignment(&self, factorings: &[Factoring], arrangement: Arrangement) -> Assignment {
        let passes = algorithm::passes(self.problem, factorings, self.batch, arrangement.sorting);
        memory::assign(
            self.problem,
            passes,
            self.most_scratch,
            arrangement.pitch,
            self.envelope.line,
        )
    }

    /// Also closes the ring of a fused launch, if it can have one.
    pub fn slicing(&self, launches: &mut [Launch], buffers: &Assignment) -> Slicing {
        let (problem, envelope) = (self.problem, self.envelope);
        let ring = match launches {
            [Launch::Gpu(only)] => gpu::close_ring(only, buffers, self.batch),
            _ => None,
        };
        let by_scratch = if ring.is_some() { u64::MAX } else { buffers.slice };
        // A CPU's launches are cheap enough to take a cache's worth of the batch at a time.
        let cached = matches!(launches, [Launch::Cpu(_), _, ..]) && buffers.batch_outermost;
        let room = (envelope.cache_bytes / 8).max(SATURATING_BYTES * envelope.compute_units);
        let by_cache = cached.then(|| (room / transform_bytes(problem)).max(1));
        let limits = launches.iter().map(launch_limit).chain(by_cache);
        let slice = match problem.placement {
            Placement::Overlapping => problem.batch.n,
            _ => limits.fold(by_scratch.min(self.batch_limit), u64::min),
        };
        let held = if buffers.batch_outermost { ring.unwrap_or(slice) } else { buffers.slice };
        let scratch_bytes = buffers.scratch_each.saturating_mul(held.min(problem.batch.n));
        Slicing { slice, held, scratch_bytes }
    }

    fn extras(&self, launches: &[&mut GpuLaunch]) -> Extras {
        let Model::Gpu(gpu) = &self.model else { return Extras::default() };
        let large = launches.iter().any(|launch| gpu.needs_large_local(launch.exchange_bytes));
        let wide = launches.iter().any(|launch| launch.group_size > self.envelope.max_group);
        let mut fusions = launches.iter().flat_map(|launch| &launch.fusion).peekable();
        Extras {
            large_local_bytes: self.envelope.extras.large_local_bytes.filter(|_| large),
            large_group_items: self.envelope.extras.large_group_items.filter(|_| wide),
            fused_passes: fusions.peek().is_some(),
            discards: fusions.any(|fusion| fusion.discards),
            register_cap: launches.iter().any(|launch| launch.registers.is_some()),
        }
    }

    pub fn schedule(
        &self,
        factorings: &[Factoring],
        buffers: &Assignment,
        mut launches: Vec<Launch>,
    ) -> Schedule {
        let Slicing { slice, scratch_bytes, .. } = self.slicing(&mut launches, buffers);
        let on_gpu = launches.iter_mut().filter_map(|launch| match launch {
            Launch::Gpu(launch) => Some(launch),
            Launch::Cpu(_) => None,
        });
        let mut on_gpu: Vec<&mut GpuLaunch> = on_gpu.collect();
        let scratch_each = buffers.batch_outermost.then_some(buffers.scratch_each);
        gpu::align(&mut on_gpu, scratch_each, self.problem, self.envelope.line);
        let (extras, axes) = (self.extras(&on_gpu), algorithm::axis_transforms(self.problem));
        let axes = algorithm::axes_of_dims(self.problem, &axes, factorings);
        Schedule { launches, slice, sliced_axis: 0, scratch_bytes, extras, axes }
    }
}

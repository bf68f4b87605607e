//! Takes each route through to whole schedules, and ranks them.

use std::collections::HashMap;
use std::rc::Rc;

use opencl3::error_codes::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES};

use super::access::Access;
use super::buffers::{self, Buffers, MOST_SLICED_SCRATCH, Placed, callbacks_clash};
use super::cpu_model::Cpu;
use super::gpu::Shape;
use super::gpu_model::Gpu;
use super::line::lines;
use super::route::{Room, Route, routes};
use super::schedule::{Launch, Schedule};
use super::{alignment, cpu, fusion, gpu, sweep};
use crate::envelope::{Envelope, Extras, Mapping};
use crate::error::{Error, ErrorKind, Result};
use crate::problem::{Kind, Layout, Placement, Problem};

const MOST_FUSED_PASSES: usize = 3;
const LEAST_TILE_POINTS: u64 = 16;
/// Items in one launch, so that a device with 32-bit sizes can count them.
const MOST_ITEMS: u64 = 1 << 31;
/// Pieces in one fused launch, each of which needs counters.
const MOST_PIECES: u64 = 1 << 16;
/// Bytes for each compute unit past which a larger batch changes nothing in a schedule.
const SATURATING_BYTES: u64 = 2 << 20;

enum Device {
    Gpu(Gpu),
    Cpu(Cpu),
}

struct Search<'a> {
    problem: &'a Problem,
    envelope: &'a Envelope,
    device: Device,
    /// Launches to keep for each choice: 1, or more for tuning.
    count: usize,
    /// The batch that stands for the class of the problem's, and the largest in that class.
    batch: u64,
    batch_limit: u64,
    shapes: HashMap<Placed, Rc<[Shape]>>,
    launches: HashMap<Placed, Vec<Launch>>,
}

fn transform_bytes(problem: &Problem) -> u64 {
    let lens = problem.axes.iter().map(|axis| axis.n).chain(problem.repeats.iter().map(|r| r.n));
    let real = [&problem.input, &problem.output].iter().any(|side| side.layout == Layout::Real);
    lens.fold(problem.precision.complex_bytes() >> u32::from(real), u64::saturating_mul)
}

/// Classes end at the powers of four, until the device is saturated.
fn batch_class(problem: &Problem, envelope: &Envelope) -> (u64, u64) {
    let bytes = transform_bytes(problem);
    let power_of_four = |n: u64| 1 << n.next_power_of_two().ilog2().next_multiple_of(2);
    let saturating = power_of_four((SATURATING_BYTES * envelope.compute_units / bytes).max(2));
    match power_of_four(problem.batch.n) {
        class if class < saturating => (class, class),
        _ => (saturating, u64::MAX),
    }
}

impl Search<'_> {
    fn room(&self, first_axis: Option<usize>) -> Room {
        let problem = self.problem;
        let (tile_points, wide_bytes) = match &self.device {
            Device::Gpu(gpu) => (gpu.tile_points(), 128),
            Device::Cpu(cpu) => (cpu.tile_points(), 256),
        };
        let repeats = problem.repeats.iter().chain([&problem.batch]).filter(|repeat| repeat.n > 1);
        let strides = repeats.map(|r| r.in_stride).chain(problem.axes.iter().map(|a| a.in_stride));
        Room {
            tile_points,
            wide: wide_bytes / problem.precision.complex_bytes(),
            contiguous: first_axis.map(|axis| problem.axes[axis].in_stride) == strides.min(),
            palindromes: problem.avoid_scratch || problem.scratch_cap.is_some(),
        }
    }

    /// The second, if there is one, has padded rows of scratch.
    fn buffers(&self, route: &Route, most_scratch: u64) -> (Buffers, Option<Buffers>) {
        let problem = self.problem;
        let assign = |defers, padded| {
            let sweeps = sweep::sweeps(problem, route, self.batch, defers);
            buffers::assign(problem, sweeps, most_scratch, padded)
        };
        let backward = problem.kind == Kind::HermitianToReal;
        let plain = assign(backward, false);
        // The second pass then loads whole rows of scratch, which it can discard.
        let by_rows = self.envelope.extras.discards
            && problem.kind == Kind::Complex
            && (route.len(), plain.sweeps.len()) == (1, 2)
            && plain.scratch_each > 0;
        let packed = if by_rows { assign(true, false) } else { plain };
        // A half spectrum's misaligned columns are stored quickest where they have just been loaded.
        let pads = self.envelope.mapping == Mapping::Gpu
            && packed.scratch_each > 0
            && self.batch > 4
            && problem.kind != Kind::RealToHermitian;
        let padded = pads.then(|| assign(backward || by_rows, true));
        let padded = padded.filter(|padded| padded.scratch_each > packed.scratch_each);
        (packed, padded)
    }

    /// A bound that spares shaping hopeless routes.
    fn least_cycles(&self, sweeps: &[Placed]) -> f64 {
        let Device::Gpu(gpu) = &self.device else { return 0.0 };
        let bytes = |access: &Access| {
            let points: f64 = access
                .terms
                .iter()
                .map(|term| if term.fold.is_some() { term.len / 2 } else { term.len } as f64)
                .product();
            points * access.point_bytes(gpu.precision) as f64
        };
        gpu.least_cycles(sweeps.iter().map(|sweep| bytes(&sweep.load) + bytes(&sweep.store)).sum())
    }

    fn shapes(&mut self, sweep: Placed) -> Rc<[Shape]> {
        let Device::Gpu(gpu) = &self.device else { return Rc::from([]) };
        self.shapes.entry(sweep).or_insert_with_key(|sweep| gpu::shapes(sweep, gpu).into()).clone()
    }

    fn lone_launches(&mut self, sweep: &Placed) -> Vec<Launch> {
        let sweep = sweep.clone().merged(&[]);
        let shapes = self.shapes(sweep.clone());
        let launches = |sweep: &Placed| match &self.device {
            Device::Gpu(gpu) => gpu::launches(&shapes, gpu, self.count),
            Device::Cpu(cpu) => cpu::launches(sweep, cpu, self.count),
        };
        self.launches.entry(sweep).or_insert_with_key(launches).clone()
    }

    fn fused_launches(&mut self, sweeps: &[Placed]) -> Vec<Launch> {
        let allowed = self.envelope.extras.fused_passes && !callbacks_clash(self.problem);
        let Some(dims) = fusion::cut_dims(sweeps, self.problem).filter(|_| allowed) else {
            return Vec::new();
        };
        let shapes: Vec<_> = sweeps.iter().map(|s| self.shapes(s.clone().merged(&dims))).collect();
        let shapes: Vec<&[Shape]> = shapes.iter().map(|shapes| &shapes[..]).collect();
        match &self.device {
            Device::Gpu(gpu) => fusion::launches(&shapes, &dims, gpu, self.count),
            Device::Cpu(_) => Vec::new(),
        }
    }

    /// The best `count` ways to launch `sweeps`.
    fn sequences(&mut self, sweeps: &[Placed]) -> Vec<Vec<Launch>> {
        let mut reaching: Vec<Vec<Vec<Launch>>> = vec![vec![Vec::new()]];
        for end in 1..=sweeps.len() {
            let mut found: Vec<Vec<Launch>> = Vec::new();
            for start in end.saturating_sub(MOST_FUSED_PASSES)..end {
                let launches = match &sweeps[start..end] {
                    [sweep] => self.lone_launches(sweep),
                    several => self.fused_launches(several),
                };
                // Runners-up are paired off in order, which shows each of them once.
                let before = reaching[start].iter().cycle();
                let pairs = launches.into_iter().zip(before);
                found.extend(pairs.map(|(launch, before)| [&before[..], &[launch]].concat()));
            }
            let cycles = |launches: &[Launch]| launches.iter().map(|l| l.cycles).sum::<f64>();
            found.sort_by(|a, b| cycles(a).total_cmp(&cycles(b)));
            found.truncate(if end == sweeps.len() { usize::MAX } else { self.count });
            reaching.push(found);
        }
        reaching.pop().unwrap_or_default()
    }

    /// The most transforms that one launch can take.
    fn launch_limit(launch: &Launch) -> u64 {
        let first = &launch.passes[0];
        let (transforms, blocks) = match &launch.fusion {
            Some(fusion) => {
                let (transforms, pieces) = fusion.batch_block(&first.dims);
                let items = pieces * fusion.tickets.round() * launch.group_size;
                (transforms, (MOST_PIECES / pieces).min(MOST_ITEMS / items))
            }
            None => {
                let (transforms, tiles) = first.batch_block();
                (transforms, MOST_ITEMS / (tiles * launch.group_size))
            }
        };
        transforms * blocks.max(1)
    }

    /// Lets a launch that is the whole schedule reuse a few pieces of scratch, which then stay in
    /// the cache. Gives the transforms that the scratch must hold.
    fn close_ring(&self, launches: &mut [Launch], buffers: &Buffers) -> Option<u64> {
        let [Launch { fusion: Some(fusion), passes, .. }] = launches else { return None };
        let (transforms, pieces) = fusion.batch_block(&passes[0].dims);
        // Spare pieces let the first pass run on. They take room in the cache unless discarded.
        let spare = fusion.tickets.extra_rounds().div_ceil(if fusion.discards { 1 } else { 2 });
        let ring = fusion.tickets.least_ring() + spare;
        let helps = buffers.scratch_each > 0 && ring * transforms < self.batch;
        (helps && pieces == 1 && buffers.batch_outermost && ring * transforms <= buffers.slice)
            .then(|| {
                fusion.ring = Some(ring);
                ring * transforms
            })
    }

    fn schedules(&mut self, buffers: &Buffers) -> Vec<(Schedule, u64)> {
        let sequences = self.sequences(&buffers.sweeps).into_iter();
        sequences.map(|launches| self.schedule(launches, buffers)).collect()
    }

    /// Also gives the most transforms that its scratch holds, for any batch of the class.
    fn schedule(&self, mut launches: Vec<Launch>, buffers: &Buffers) -> (Schedule, u64) {
        let ring = self.close_ring(&mut launches, buffers);
        if self.envelope.mapping == Mapping::Gpu {
            let scratch_each = buffers.batch_outermost.then_some(buffers.scratch_each);
            alignment::align(&mut launches, scratch_each, self.problem);
        }
        let by_scratch = if ring.is_some() { u64::MAX } else { buffers.slice };
        // A CPU's launches are cheap enough to take a cache's worth of the batch at a time.
        let cached =
            self.envelope.mapping == Mapping::Cpu && launches.len() > 1 && buffers.batch_outermost;
        let room =
            (self.envelope.cache_bytes / 8).max(SATURATING_BYTES * self.envelope.compute_units);
        let by_cache = cached.then(|| (room / transform_bytes(self.problem)).max(1));
        let limits = launches.iter().map(Self::launch_limit).chain(by_cache);
        let slice = match self.problem.placement {
            Placement::Overlapping => self.problem.batch.n,
            _ => limits.fold(by_scratch.min(self.batch_limit), u64::min),
        };
        let large = |launch: &Launch| matches!(&self.device, Device::Gpu(gpu) if gpu.needs_large_local(launch.exchange_bytes));
        let extras = Extras {
            large_local_bytes: self
                .envelope
                .extras
                .large_local_bytes
                .filter(|_| launches.iter().any(large)),
            fused_passes: launches.iter().any(|launch| launch.fusion.is_some()),
            discards: launches
                .iter()
                .any(|launch| launch.fusion.as_ref().is_some_and(|fusion| fusion.discards)),
            register_cap: launches.iter().any(|launch| launch.registers.is_some()),
        };
        let held = if buffers.batch_outermost { ring.unwrap_or(slice) } else { buffers.slice };
        let scratch_bytes = buffers.scratch_each.saturating_mul(held.min(self.problem.batch.n));
        (Schedule { launches, slice, sliced_axis: 0, scratch_bytes, extras }, held)
    }
}

/// Schedules for `problem`, the best first, with up to `count` choices of each launch.
pub fn candidates(problem: &Problem, envelope: &Envelope, count: usize) -> Result<Vec<Schedule>> {
    let whole = sliced_along_batch(problem, envelope, count);
    let fits = whole.as_ref().is_ok_and(|found| found[0].scratch_bytes <= MOST_SLICED_SCRATCH);
    match problem.repeats.last() {
        // One entry of the batch is too much, so slices are cut from the next repeated axis.
        Some(&next) if !fits && problem.placement != Placement::Overlapping => {
            let mut inner = Problem { batch: next, ..problem.clone() };
            inner.repeats.pop();
            let mut found = candidates(&inner, envelope, count)?;
            found.iter_mut().for_each(|schedule| schedule.sliced_axis += 1);
            Ok(found)
        }
        _ => whole,
    }
}

fn sliced_along_batch(
    problem: &Problem,
    envelope: &Envelope,
    count: usize,
) -> Result<Vec<Schedule>> {
    let device = match envelope.mapping {
        Mapping::Gpu => Device::Gpu(Gpu::new(problem, envelope)),
        Mapping::Cpu => Device::Cpu(Cpu::new(problem, envelope)),
    };
    let (batch, batch_limit) = batch_class(problem, envelope);
    let (shapes, launches) = (HashMap::new(), HashMap::new());
    let mut search =
        Search { problem, envelope, device, count, batch, batch_limit, shapes, launches };
    let lines = lines(problem, problem.kind == Kind::HermitianToReal);
    let most_scratch = envelope.max_buffer_bytes.min(problem.scratch_cap.unwrap_or(u64::MAX));
    let wanted_scratch = if problem.avoid_scratch { 0 } else { most_scratch };
    let mut found: Vec<Schedule> = Vec::new();
    let mut room = search.room(lines.first().map(|line| line.axis));
    // Routes are chosen by a rough size, so all of them may turn out too large.
    while found.is_empty() && room.tile_points >= LEAST_TILE_POINTS {
        for route in routes(&lines, &room) {
            let (packed, padded) = search.buffers(&route, most_scratch);
            if count == 1 {
                let admitted = found.iter().filter(|found| found.scratch_bytes <= wanted_scratch);
                let least = search.least_cycles(&packed.sweeps);
                if admitted.map(Schedule::cycles).any(|cycles| cycles < least) {
                    continue;
                }
            }
            found.extend(search.schedules(&packed).into_iter().map(|(schedule, _)| schedule));
            // Padding must not take more scratch than any batch of the class would without it.
            let unpadded = packed.scratch_each.saturating_mul(batch / 4 + 1);
            if let Some(padded) = &padded {
                let mut schedules = search.schedules(padded);
                schedules.retain(|(_, held)| held.saturating_mul(padded.scratch_each) <= unpadded);
                found.extend(schedules.into_iter().map(|(schedule, _)| schedule));
            }
        }
        room.tile_points /= 2;
    }
    let Some(least_scratch) = found.iter().map(|schedule| schedule.scratch_bytes).min() else {
        let text = "no schedule fits this device's work-groups and local memory";
        return Err(Error::new(ErrorKind::OpenCl(CL_OUT_OF_RESOURCES), text));
    };
    if least_scratch > most_scratch {
        let text = format!(
            "the transform needs {least_scratch} bytes of scratch, but may have only {most_scratch}"
        );
        return Err(Error::new(ErrorKind::OpenCl(CL_MEM_OBJECT_ALLOCATION_FAILURE), text));
    }
    let allowed = if least_scratch <= wanted_scratch { wanted_scratch } else { most_scratch };
    found.retain(|schedule| schedule.scratch_bytes <= allowed);
    found.sort_by(|a, b| a.cycles().total_cmp(&b.cycles()));
    Ok(found)
}

//! What a tile asks of a GPU's compute unit: bytes, instructions, registers and local memory.

use super::device::{Gpu, Need};
use super::registers::{self, Pressure};
use crate::envelope::CacheLine;
use crate::planner::memory::{ByteStrides, filled};
use crate::planner::staging::operations_per_point;
use crate::problem::Precision;
use crate::schedule::{
    Block, Deal, Ends, ExchangeSize, Parts, Pass, RadixStep, Role, Rows, Stage, Step, Way,
    tile_count, tile_points,
};

/// Words of four bytes that items move.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Words {
    pub tables: f64,
    /// A narrow access counts as a whole cache line.
    pub global: f64,
    pub permuted: f64,
    pub exchanged: f64,
}

/// A tile's load, or its store.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Traffic {
    pub bytes: f64,
    /// Bytes that lie together in the tile, and across neighbouring items.
    pub tile_run: u64,
    pub item_run: u64,
    /// Whether the tile's runs start on a sector.
    pub aligned: bool,
    pub line: CacheLine,
}

/// Bytes of the tables that multiply a pass's points.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Multipliers {
    pub for_tile: u64,
    pub whole: u64,
}

/// What a tile asks of a compute unit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Profile {
    pub tiles: u64,
    pub items: u64,
    /// Points in an item's registers at once, and the registers that takes in all.
    pub held: u64,
    pub registers: u64,
    pub local_bytes: u64,
    /// Of all its items, and how many of those are floating-point operations.
    pub instructions: f64,
    pub operations: f64,
    /// The same as `operations` in double precision, and otherwise 0.
    pub double_operations: f64,
    /// The share of the items' iterations that have no butterfly, on average over the stages.
    pub idle: f64,
    pub words: Words,
    pub multipliers: Multipliers,
    pub barriers: u64,
    /// An item's loads that each wait for the one before.
    pub serial_loads: u64,
    pub traffic: Ends<Traffic>,
    pub in_place: bool,
    pub to_scratch: bool,
}

impl Profile {
    pub fn need(&self) -> Need {
        let Self { tiles, items, registers, local_bytes, .. } = *self;
        Need { tiles, items, registers, local_bytes }
    }

    /// The instructions of one item in a kernel of these passes.
    pub fn code_length(passes: &[&Self]) -> f64 {
        passes.iter().map(|pass| pass.instructions / pass.items as f64).sum()
    }
}

impl ByteStrides {
    /// The bytes that lie together in one access by a stage's neighbouring items.
    pub fn across_items(&self, stage: &Stage) -> u64 {
        self.run(|dim| {
            stage.loops.iter().filter(|l| l.coord.dim == dim).map(|l| l.extent).product()
        })
    }
}

/// What a step takes for each point.
#[derive(Clone, Copy, Default)]
struct Work {
    arithmetic: f64,
    table_loads: f64,
    indexing: f64,
    permutations: f64,
}

impl Work {
    /// A twiddle is loaded for each power of two among the legs and each digit of the frequency.
    /// The others are products of those.
    fn of_radix(step: &RadixStep) -> Self {
        let r = step.radix as f64;
        let digits = f64::from(u8::from(step.done > 1) + u8::from(step.dft.outer_len > 1));
        let loaded = r.log2().ceil();
        let products = if digits == 0.0 { 0.0 } else { 2.0 * (r - 1.0) + (digits - 2.0) * loaded };
        let arithmetic = operations_per_point(step.radix) + 4.0 * products / r;
        Self { arithmetic, table_loads: digits * loaded / r, ..Self::default() }
    }

    fn of(step: &Step, legs: f64) -> Self {
        let nothing = Self::default();
        let product = Self { arithmetic: 4.0, table_loads: 1.0, ..nothing };
        match step {
            Step::Radix(step) => Self::of_radix(step),
            Step::Unpack(_) => Self { arithmetic: 6.0, table_loads: 0.5, indexing: 4.0, ..nothing },
            Step::Multiply { .. } => product,
            // Each butterfly also looks whether it holds entry 0.
            Step::RaderProduct { .. } => Self { indexing: 40.0 / legs, ..product },
            Step::RaderPermute(_) | Step::RaderUnpermute(_) => {
                Self { table_loads: 0.5, indexing: 4.0, permutations: 1.0, ..nothing }
            }
            Step::HermitianWeights { .. } | Step::Double => Self { arithmetic: 1.0, ..nothing },
            Step::WriteReals(_) | Step::ReadReals(_) => Self { indexing: 1.0, ..nothing },
        }
    }

    fn plus(self, more: Self) -> Self {
        Self {
            arithmetic: self.arithmetic + more.arithmetic,
            table_loads: self.table_loads + more.table_loads,
            indexing: self.indexing + more.indexing,
            permutations: self.permutations + more.permutations,
        }
    }
}

/// What a stage asks for each of its butterflies.
struct StageDemand {
    rows: Rows,
    legs: u64,
    instructions: f64,
    operations: f64,
    /// But for the exchanges, which are in points.
    words: Words,
    exchanged_points: f64,
    maps_reals: bool,
    /// It loads several transforms' cosine or sine spectra, from both ends at once.
    loads_spectra: bool,
}

impl StageDemand {
    /// `global` has the words for each point at those ends of the pass that this stage is.
    fn new(stage: &Stage, global: &[f64], precision: Precision) -> Self {
        let (words, legs) = ((precision.complex_bytes() / 4) as f64, stage.legs as f64);
        let moving = Work { indexing: 2.0, ..Work::default() };
        let work = stage.steps.iter().map(|step| Work::of(step, legs)).fold(moving, Work::plus);
        let looping = 4.0 * stage.loops.len() as f64 / legs;
        // A butterfly of reals takes a little over half.
        let mut radices = stage.steps.iter().filter_map(Step::radix);
        let share = if radices.any(|r| r.dft.conjugate_pruned && r.done == 1) { 0.6 } else { 1.0 };
        let each = work.arithmetic + work.table_loads + work.indexing + looping;
        Self {
            rows: stage.rows(),
            legs: (share * legs).ceil() as u64,
            instructions: share * legs * each,
            operations: share * legs * work.arithmetic,
            words: Words {
                tables: legs * (work.table_loads * words),
                global: legs * global.iter().sum::<f64>(),
                permuted: legs * (work.permutations * words),
                exchanged: 0.0,
            },
            exchanged_points: share * legs * (2 - global.len()) as f64,
            maps_reals: stage.maps_reals(),
            loads_spectra: false,
        }
    }
}

fn multipliers(pass: &Pass, precision: Precision) -> Multipliers {
    let widest =
        |dim: usize| pass.stages.iter().map(|stage| stage.extents[dim].points()).fold(1, u64::max);
    pass.multipliers().fold(Multipliers::default(), |all, by| {
        let spanned = |&dim: &usize| by.byte_stride(dim, precision) < u64::MAX;
        let points: u64 = (0..pass.dims.len()).filter(spanned).map(widest).product();
        let span = by.span_bytes(precision);
        let for_tile = all.for_tile + span.min(points * precision.complex_bytes());
        Multipliers { for_tile, whole: all.whole + span }
    })
}

/// On average over the tiles.
fn traffic(pass: &Pass, way: Way, strides: &ByteStrides, line: CacheLine) -> Traffic {
    let (dims, stage) = (&pass.dims, pass.end_stage(way));
    let points = if way == Way::Load { tile_points(dims) } else { stage.points() };
    let extent = |dim: usize| match (way, dims[dim].role) {
        (Way::Store, Role::Owned) => stage.extents[dim].main,
        _ => dims[dim].extent,
    };
    let (tile_run, run) = (strides.run(|dim| dims[dim].tile), strides.across_items(stage));
    // A load that skips elements uses a share of each cache line, and a store of each sector.
    let block = Ends { load: line.bytes, store: line.sector_bytes }[way];
    Traffic {
        bytes: (points * strides.point) as f64 * filled(dims) * pass.ends[way].held_share(extent),
        tile_run,
        item_run: match strides.shuffle {
            None => run,
            Some(1) => run / 2,
            Some(step) => (run.min(block) / step).max(4),
        },
        aligned: strides.aligned(dims, tile_run, line.sector_bytes),
        line,
    }
}

/// What a tile asks, however many items share it.
pub struct Demand {
    stages: Vec<StageDemand>,
    exchange: ExchangeSize,
    convolves: bool,
    base: Profile,
}

impl Demand {
    pub fn new(pass: &Pass, strides: &Ends<ByteStrides>, gpu: &Gpu) -> Self {
        let base = Profile {
            tiles: tile_count(&pass.dims),
            traffic: Ends::from_fn(|way| traffic(pass, way, &strides[way], gpu.line)),
            multipliers: multipliers(pass, gpu.precision),
            in_place: pass.ends.load.shares_memory(&pass.ends.store, gpu.placement),
            to_scratch: pass.ends.store.is_scratch(),
            ..Profile::default()
        };
        let words = |way: Way| {
            let run = base.traffic[way].item_run.min(gpu.line.bytes);
            (gpu.line.bytes / 4 * strides[way].point) as f64 / run as f64
        };
        let ends = Ends { load: 0, store: pass.stages.len() - 1 };
        let of_stage = |(index, stage): (usize, &Stage)| {
            let own = Way::BOTH.into_iter().filter(|&way| ends[way] == index);
            let global: Vec<f64> = own.map(words).collect();
            let loads_spectra =
                index == 0 && strides.load.shuffle == Some(1) && pass.blocking().transforms > 1;
            StageDemand { loads_spectra, ..StageDemand::new(stage, &global, gpu.precision) }
        };
        Self {
            stages: pass.stages.iter().enumerate().map(of_stage).collect(),
            exchange: ExchangeSize::of(&pass.stages),
            convolves: pass.multipliers().next().is_some(),
            base,
        }
    }

    pub fn profile(&self, items: u64, parts: Parts, gpu: &Gpu) -> Profile {
        let (complex, trips) = (gpu.precision.complex_bytes(), parts.trips());
        let (mut profile, mut addresses) = (Profile { items, ..self.base }, 0);
        for stage in &self.stages {
            let (deal, permuted) = (Deal::new(stage.rows, items), stage.words.permuted);
            let iterations = deal.iterations();
            let whole = |items: u64| items.next_multiple_of(gpu.lockstep);
            let slots = |block: &Block| {
                block.butterflies / block.items * whole(block.items)
                    + whole(block.butterflies % block.items)
            };
            let slots = deal.blocks.iter().map(slots).sum::<u64>() as f64;
            addresses = addresses.max(match deal.regular {
                true => iterations.min(3) - 1,
                false if permuted > 0.0 => 3 * iterations,
                false => iterations.div_ceil(2),
            });
            let maps = if stage.maps_reals { 30.0 } else { 0.0 };
            let indexing = if deal.regular { 0.0 } else { 6.0 + 6.0 * permuted + maps };
            // In uneven iterations these loads become branches, and each waits for its own.
            if stage.loads_spectra && !(stage.rows.row - 1).is_power_of_two() {
                profile.serial_loads += iterations;
            }
            let busy = stage.rows.butterflies as f64 / (iterations * items) as f64;
            profile.idle += (1.0 - busy) / self.stages.len() as f64;
            profile.held = profile.held.max(iterations * stage.legs);
            profile.instructions += slots
                * (stage.instructions + indexing + stage.exchanged_points * (trips - 1) as f64);
            // Short lines are permuted with more index arithmetic and more branches.
            let permuted = permuted * (1.0 + (items as f64 / stage.rows.row as f64).min(1.0));
            profile.operations += slots * stage.operations;
            profile.words.tables += slots * stage.words.tables;
            profile.words.global += slots * stage.words.global;
            profile.words.permuted += slots * permuted;
            profile.words.exchanged += slots * (stage.exchanged_points * (complex / 4) as f64);
        }
        let full = |stage: &StageDemand| stage.rows.butterflies.is_multiple_of(items);
        let pressure = Pressure {
            held: profile.held,
            legs: self.stages.iter().map(|stage| stage.legs).fold(1, u64::max),
            addresses,
            convolves: self.convolves,
            regular: items.is_power_of_two() && self.stages.iter().all(full),
        };
        profile.registers = registers::estimate(&pressure, gpu);
        if gpu.precision == Precision::Double {
            profile.double_operations = profile.operations;
        }
        let ExchangeSize { largest, largest_real, dc_slots } = self.exchange;
        let bytes = |points| gpu.least_padded(points) * complex;
        profile.local_bytes =
            (bytes(largest) / trips).max(bytes(largest_real)) + dc_slots * complex;
        profile.barriers = (2 * trips * (self.stages.len() as u64 - 1)).saturating_sub(1);
        profile
    }
}

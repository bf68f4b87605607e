//! What a tile asks of a GPU's compute unit: bytes, instructions, registers and local memory.

use super::access::Place;
use super::alignment::{LINE_BYTES, SECTOR_BYTES};
use super::gpu_model::{Gpu, MOST_REGISTERS};
use super::pass::{Pass, Radix, Role, Stage, Step, tile_points};
use super::radices::operations_per_point;
use super::rounds::{Block, Rounds, Rows};
use super::stages::exchange_points;
use super::tiles::{Strides, filled, tile_count};
use crate::problem::Precision;

/// What a stage asks for each of its butterflies.
struct StageDemand {
    rows: Rows,
    legs: u64,
    instructions: f64,
    /// As `Profile::accesses`, but for the exchanges.
    accesses: [f64; 3],
    exchanges: f64,
    /// As `Stage::is_tapped`.
    tapped: bool,
    /// It loads several transforms' cosine or sine spectra, from both ends at once.
    loads_spectra: bool,
}

/// What a tile asks, however many items share it.
pub struct Demand {
    stages: Vec<StageDemand>,
    exchange: (u64, u64),
    convolves: bool,
    base: Profile,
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
    pub instructions: f64,
    /// The share of the items' turns that have no butterfly, on average over the stages.
    pub idle: f64,
    /// Words that items read from tables, move through global memory, permute, and exchange.
    /// A narrow global access counts as a whole cache line.
    pub accesses: [f64; 4],
    /// Of the tables that multiply its points: the tile's share, and the whole.
    pub factor_bytes: [u64; 2],
    /// And other points at which an item waits as long.
    pub barriers: u64,
    /// Of the load and of the store: bytes moved, bytes that lie together in the tile and across
    /// neighbouring items, and whether those start on a cache sector.
    pub bytes: [f64; 2],
    pub tile_run: [u64; 2],
    pub item_run: [u64; 2],
    pub aligned: [bool; 2],
    pub in_place: bool,
    pub to_scratch: bool,
    /// It is the last to read some scratch, in whole cache lines that no other tile shares.
    pub frees_lines: bool,
}

impl Strides {
    /// The bytes that lie together in one access by a stage's neighbouring items.
    pub fn across_items(&self, stage: &Stage) -> u64 {
        self.run(|dim| {
            stage.loops.iter().filter(|l| l.coord.dim == dim).map(|l| l.extent).product()
        })
    }
}

/// Whether a tile may drop the cache lines that it has loaded, once its items have met.
fn frees_lines(tile: &Pass, load: &Strides, precision: Precision) -> bool {
    let Place::Scratch(start) = tile.load.place else { return false };
    let plain = tile.load.terms.iter().all(|term| term.taps.is_empty() && term.fold.is_none())
        && tile.dims.iter().all(|dim| !matches!(dim.role, Role::Mirrored { .. }));
    // Padding may begin in the middle of a line.
    plain
        && tile.load.held_share(|dim| tile.dims[dim].extent) == 1.0
        && tile.stages.len() > 1
        && tile.load.place != tile.store.place
        && (start * precision.scalar_bytes()).is_multiple_of(LINE_BYTES)
        && (load.owns_blocks(&tile.dims, LINE_BYTES)
            || load.has_aligned_rows(&tile.dims, LINE_BYTES))
}

/// Arithmetic instructions and table loads for each point of a radix step.
fn radix_work(radix: &Radix) -> (f64, f64) {
    let r = radix.radix as f64;
    let lookups = f64::from(u8::from(radix.done > 1) + u8::from(radix.outer_len > 1));
    let loaded = r.log2().ceil();
    let products = if lookups == 0.0 { 0.0 } else { 2.0 * (r - 1.0) + (lookups - 2.0) * loaded };
    (operations_per_point(radix.radix) + 4.0 * products / r, lookups * loaded / r)
}

/// As `Profile::factor_bytes`.
fn factor_bytes(tile: &Pass, precision: Precision) -> [u64; 2] {
    let widest = |dim: usize| {
        tile.stages.iter().map(|stage| stage.extents[dim].iter().product()).fold(1, u64::max)
    };
    tile.factors().fold([0; 2], |[share, whole], by| {
        let spanned = |&dim: &usize| by.byte_stride(dim, precision) < u64::MAX;
        let points: u64 = (0..tile.dims.len()).filter(spanned).map(widest).product();
        let span = by.span_bytes(precision);
        [share + span.min(points * precision.complex_bytes()), whole + span]
    })
}

/// The bytes that a tile loads and stores, on average.
fn moved_bytes(tile: &Pass, [load, store]: [&Strides; 2]) -> [f64; 2] {
    let (dims, last) = (&tile.dims, &tile.stages[tile.stages.len() - 1]);
    let loaded = tile_points(dims) * load.point;
    let stored = |dim: usize| {
        if dims[dim].role == Role::Owned { last.extents[dim][0] } else { dims[dim].extent }
    };
    [
        loaded as f64 * filled(dims) * tile.load.held_share(|dim| dims[dim].extent),
        (last.points() * store.point) as f64 * filled(dims) * tile.store.held_share(stored),
    ]
}

impl StageDemand {
    /// `globals` are the words for each point at the ends of the pass that this stage is.
    fn new(stage: &Stage, globals: &[f64], precision: Precision) -> Self {
        let (mut arithmetic, mut loads, mut others, mut permuted) = (0.0, 0.0, 2.0, 0.0);
        for step in stage.steps.iter() {
            let ((operations, lookups), indexing, permutations) = match step {
                Step::Radix(radix) => (radix_work(radix), 0.0, 0.0),
                Step::Unpack(_) => ((6.0, 0.5), 4.0, 0.0),
                Step::Multiply { .. } => ((4.0, 1.0), 0.0, 0.0),
                // Each butterfly also looks whether it holds entry 0.
                Step::RaderProduct { .. } => ((4.0, 1.0), 40.0 / stage.legs as f64, 0.0),
                Step::Scatter(_) | Step::Gather(_) => ((0.0, 0.5), 4.0, 1.0),
                Step::Weigh { .. } | Step::Double => ((1.0, 0.0), 0.0, 0.0),
                Step::Spread(_) | Step::Collect(_) => ((0.0, 0.0), 1.0, 0.0),
            };
            arithmetic += operations;
            loads += lookups;
            others += indexing;
            permuted += permutations;
        }
        let (words, legs) = ((precision.complex_bytes() / 4) as f64, stage.legs as f64);
        let indexing = 4.0 * stage.loops.len() as f64 / legs;
        // A butterfly of reals takes a little over half.
        let is_real = stage.steps.iter().filter_map(Step::radix).any(|r| r.halved && r.done == 1);
        let share = if is_real { 0.6 } else { 1.0 };
        Self {
            rows: stage.rows(),
            legs: (share * legs).ceil() as u64,
            instructions: share * legs * (arithmetic * words / 2.0 + loads + others + indexing),
            accesses: [loads * words, globals.iter().sum(), permuted * words]
                .map(|each| legs * each),
            tapped: stage.is_tapped(),
            loads_spectra: false,
            exchanges: share * legs * (2 - globals.len()) as f64,
        }
    }
}

impl Gpu {
    pub fn demand(&self, tile: &Pass, sides: [&Strides; 2]) -> Demand {
        let ends = [0, tile.stages.len() - 1];
        let tile_run = sides.map(|side| side.run(|dim| tile.dims[dim].tile));
        let base = Profile {
            tiles: tile_count(&tile.dims),
            bytes: moved_bytes(tile, sides),
            item_run: [0, 1].map(|end| {
                let run = sides[end].across_items(&tile.stages[ends[end]]);
                match sides[end].shuffle {
                    None => run,
                    Some(1) => run / 2,
                    // A load uses that share of each cache line, and a store of each sector.
                    Some(step) => (run.min([LINE_BYTES, SECTOR_BYTES][end]) / step).max(4),
                }
            }),
            aligned: [0, 1].map(|end| sides[end].aligned(&tile.dims, tile_run[end], SECTOR_BYTES)),
            factor_bytes: factor_bytes(tile, self.precision),
            tile_run,
            frees_lines: frees_lines(tile, sides[0], self.precision),
            in_place: tile.load.shares_memory(&tile.store, self.placement),
            to_scratch: matches!(tile.store.place, Place::Scratch(_)),
            ..Profile::default()
        };
        let words =
            |end: usize| (32 * sides[end].point) as f64 / base.item_run[end].min(128) as f64;
        let stage_demand = |(index, stage): (usize, &Stage)| {
            let globals: Vec<f64> = (0..2).filter(|&end| ends[end] == index).map(words).collect();
            let loads_spectra =
                index == 0 && sides[0].shuffle == Some(1) && tile.batch_block().0 > 1;
            StageDemand { loads_spectra, ..StageDemand::new(stage, &globals, self.precision) }
        };
        Demand {
            stages: tile.stages.iter().enumerate().map(stage_demand).collect(),
            exchange: exchange_points(&tile.stages),
            convolves: tile.factors().next().is_some(),
            base,
        }
    }

    fn registers(&self, demand: &Demand, profile: &Profile, addresses: u64) -> u64 {
        let words = self.precision.complex_bytes() / 4;
        let (data, items) = (profile.held * words, profile.items);
        if self.caps_registers {
            return (data * 11).div_ceil(8) + addresses + if demand.convolves { 28 } else { 16 };
        }
        // Left to itself, a compiler takes a second copy of the points. In a plain pass whose
        // rounds are all full, one of the largest butterfly is enough.
        let full = |stage: &StageDemand| stage.rows.butterflies.is_multiple_of(items);
        let plain = !demand.convolves && items.is_power_of_two() && demand.stages.iter().all(full);
        let legs = demand.stages.iter().map(|stage| stage.legs).fold(1, u64::max);
        let copy = if plain { legs * words } else { data };
        (data + copy + 24).min(MOST_REGISTERS.max(data + data / 4))
    }

    pub fn profile(&self, demand: &Demand, items: u64, split: bool) -> Profile {
        let complex = self.precision.complex_bytes();
        let turns = 1 + u64::from(split);
        let (mut profile, mut addresses) = (Profile { items, ..demand.base }, 0);
        for stage in &demand.stages {
            let [tables, globals, permuted] = stage.accesses;
            let dealt = Rounds::new(stage.rows, items);
            let (rounds, regular) = (dealt.count(), dealt.regular);
            let whole = |items: u64| items.next_multiple_of(self.lockstep);
            let slots = |block: &Block| {
                block.butterflies / block.items * whole(block.items)
                    + whole(block.butterflies % block.items)
            };
            let slots = dealt.blocks.iter().map(slots).sum::<u64>() as f64;
            addresses = addresses.max(match regular {
                true => rounds.min(3) - 1,
                false if permuted > 0.0 => 3 * rounds,
                false => rounds.div_ceil(2),
            });
            let taps = if stage.tapped { 30.0 } else { 0.0 };
            let indexing = if regular { 0.0 } else { 6.0 + 6.0 * permuted + taps };
            // In uneven rounds these loads become branches, and each waits for its own.
            if stage.loads_spectra && !(stage.rows.row - 1).is_power_of_two() {
                profile.barriers += 2 * rounds;
            }
            let busy = stage.rows.butterflies as f64 / (rounds * items) as f64;
            profile.idle += (1.0 - busy) / demand.stages.len() as f64;
            profile.held = profile.held.max(rounds * stage.legs);
            profile.instructions +=
                slots * (stage.instructions + indexing + stage.exchanges * (turns - 1) as f64);
            // Short lines are permuted with more index arithmetic and more branches.
            let permuted = permuted * (1.0 + (items as f64 / stage.rows.row as f64).min(1.0));
            let each = [tables, globals, permuted, stage.exchanges * (complex / 4) as f64];
            profile.accesses.iter_mut().zip(each).for_each(|(sum, words)| *sum += slots * words);
        }
        profile.registers = self.spare_registers + self.registers(demand, &profile, addresses);
        let (exchange, beside) = demand.exchange;
        // Room for some padding against bank conflicts.
        profile.local_bytes = (exchange + exchange / 32) * complex / turns + beside * complex;
        profile.barriers += (2 * turns * (demand.stages.len() as u64 - 1)).saturating_sub(1);
        profile
    }
}

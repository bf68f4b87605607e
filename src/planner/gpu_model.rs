//! What a tile asks of a GPU's compute unit, and how many tiles the unit then holds at once.

use super::access::Place;
use super::gpu_time::Occupancy;
use super::pass::{Pass, Radix, Role, Stage, Step};
use super::radices::operations_per_point;
use super::stages::exchange_points;
use super::tiles::{Strides, filled, tile_count};
use crate::envelope::Envelope;
use crate::problem::{Placement, Precision, Problem};

const MOST_RESIDENT_ITEMS: u64 = 2048;
const MOST_RESIDENT_GROUPS: u64 = 32;
const MOST_REGISTERS: u64 = 255;
/// Callers size a callback's local memory for groups of this many.
const CALLBACK_GROUP: u64 = 64;

/// A device, as one problem may use it.
pub struct Gpu {
    pub precision: Precision,
    pub units: u64,
    pub most_items: u64,
    pub group_local_bytes: u64,
    pub caps_registers: bool,
    pub can_discard: bool,
    pub cache_bytes: u64,
    placement: Placement,
    lockstep: u64,
    unit_registers: u64,
    unit_local_bytes: u64,
    /// What OpenCL promises of `group_local_bytes`.
    plain_local_bytes: u64,
}

/// What a stage asks for each of its butterflies.
struct StageDemand {
    butterflies: u64,
    legs: u64,
    /// The butterflies in its fastest loop.
    row: u64,
    instructions: f64,
    /// As `Profile::accesses`, but for the exchanges.
    accesses: [f64; 3],
    exchanges: f64,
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
    /// Words that items read from tables, move through global memory, permute, and exchange.
    /// A narrow global access counts as a whole cache line.
    pub accesses: [f64; 4],
    /// Of the tables that multiply its points: the tile's share, and the whole.
    pub factor_bytes: [u64; 2],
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
    const LINE_BYTES: u64 = 128;
    let Place::Scratch(start) = tile.load.place else { return false };
    let plain = tile.load.terms.iter().all(|term| term.taps.is_empty() && term.fold.is_none())
        && tile.dims.iter().all(|dim| !matches!(dim.role, Role::Mirrored { .. }));
    plain
        && tile.stages.len() > 1
        && tile.load.place != tile.store.place
        && (start * precision.scalar_bytes()).is_multiple_of(LINE_BYTES)
        && load.owns_blocks(&tile.dims, LINE_BYTES)
}

/// Arithmetic instructions and table loads for each point of a radix step.
fn radix_work(radix: &Radix) -> (f64, f64) {
    let r = radix.radix as f64;
    let lookups = f64::from(u8::from(radix.done > 1) + u8::from(radix.outer_len > 1));
    let loaded = r.log2().ceil();
    let products = if lookups == 0.0 { 0.0 } else { 2.0 * (r - 1.0) + (lookups - 2.0) * loaded };
    (operations_per_point(radix.radix) + 4.0 * products / r, lookups * loaded / r)
}

impl Gpu {
    pub fn new(problem: &Problem, envelope: &Envelope) -> Self {
        let callbacks = [&problem.input.callback, &problem.output.callback].into_iter().flatten();
        let reserved: u64 =
            callbacks.map(|callback| callback.local_bytes.next_multiple_of(16)).sum();
        let large = envelope.extras.large_local_bytes;
        let usable = |bytes: u64| bytes.saturating_sub(reserved + 64);
        Self {
            precision: problem.precision,
            units: envelope.compute_units,
            most_items: envelope.max_group.min(if reserved > 0 { CALLBACK_GROUP } else { 1024 }),
            group_local_bytes: usable(large.unwrap_or(envelope.local_bytes)),
            plain_local_bytes: usable(envelope.local_bytes),
            caps_registers: envelope.extras.register_cap,
            can_discard: envelope.extras.discards,
            cache_bytes: envelope.cache_bytes,
            placement: problem.placement,
            lockstep: envelope.lockstep_items,
            unit_registers: envelope.register_bytes / 4,
            unit_local_bytes: large
                .map_or(envelope.local_bytes.max(envelope.register_bytes / 2), |b| b + 2048),
        }
    }

    /// The most points in a tile: half the register file, or local memory one part at a time.
    pub fn tile_points(&self) -> u64 {
        let registers = (2 * self.unit_registers).min(256 * self.most_items);
        let bytes = registers.min(2 * self.group_local_bytes);
        (bytes / self.precision.complex_bytes()).max(32)
    }

    pub fn demand(&self, tile: &Pass, sides: [&Strides; 2]) -> Demand {
        let last = tile.stages.len() - 1;
        let ends = [&tile.stages[0], &tile.stages[last]];
        let points = [tile.dims.iter().map(|dim| dim.tile).product(), ends[1].points()];
        let whole = |dim: usize| {
            if tile.dims[dim].role == Role::Owned {
                ends[1].extents[dim][0]
            } else {
                tile.dims[dim].extent
            }
        };
        let end_extents: [&dyn Fn(usize) -> u64; 2] = [&|dim| tile.dims[dim].extent, &whole];
        let tile_run = sides.map(|side| side.run(|dim| tile.dims[dim].tile));
        let base = Profile {
            tiles: tile_count(&tile.dims),
            bytes: [0, 1].map(|end| {
                (points[end] * sides[end].point) as f64
                    * filled(&tile.dims)
                    * [&tile.load, &tile.store][end].held_share(end_extents[end])
            }),
            item_run: [0, 1].map(|end| sides[end].across_items(ends[end])),
            aligned: [0, 1].map(|end| sides[end].aligned(&tile.dims, tile_run[end], 32)),
            factor_bytes: tile.factors().fold([0; 2], |[share, whole], by| {
                let spanned = |&dim: &usize| by.byte_stride(dim, self.precision) < u64::MAX;
                let widest = |dim: usize| {
                    tile.stages
                        .iter()
                        .map(|s| s.extents[dim][0] * s.extents[dim][1])
                        .fold(1, u64::max)
                };
                let points: u64 = (0..tile.dims.len()).filter(spanned).map(widest).product();
                let span = by.span_bytes(self.precision);
                [share + span.min(points * self.precision.complex_bytes()), whole + span]
            }),
            tile_run,
            frees_lines: frees_lines(tile, sides[0], self.precision),
            in_place: tile.load.shares_memory(&tile.store, self.placement),
            to_scratch: matches!(tile.store.place, Place::Scratch(_)),
            ..Profile::default()
        };
        let stage_demand = |(index, stage): (usize, &Stage)| {
            let (mut arithmetic, mut loads, mut others, mut permuted) = (0.0, 0.0, 2.0, 0.0);
            for step in stage.steps.iter() {
                let (operations, lookups, indexing) = match step {
                    Step::Radix(radix) => {
                        let (operations, lookups) = radix_work(radix);
                        (operations, lookups, 0.0)
                    }
                    Step::Unpack(_) => (6.0, 0.5, 4.0),
                    Step::Multiply { .. } | Step::RaderProduct { .. } => (4.0, 1.0, 0.0),
                    Step::Scatter(_) | Step::Gather(_) => {
                        permuted += 1.0;
                        (0.0, 0.5, 4.0)
                    }
                    Step::Weigh { .. } | Step::Double => (1.0, 0.0, 0.0),
                };
                arithmetic += operations;
                loads += lookups;
                others += indexing;
            }
            let width = (self.precision.complex_bytes() / 4) as f64;
            let global = |end: usize| {
                let side = sides[end];
                (32 * side.point) as f64 / base.item_run[end].min(128) as f64
            };
            let outside = [index == 0, index == last];
            let globals: f64 = (0..2).filter(|&end| outside[end]).map(global).sum();
            let legs = stage.legs as f64;
            let indexing = 4.0 * stage.loops.len() as f64 / legs;
            StageDemand {
                butterflies: stage.butterflies(),
                legs: stage.legs,
                row: stage.loops.first().map_or(1, |l| l.extent),
                instructions: legs * (arithmetic * width / 2.0 + loads + others + indexing),
                accesses: [loads * width, globals, permuted * width].map(|words| legs * words),
                exchanges: legs * outside.iter().filter(|&&outside| !outside).count() as f64,
            }
        };
        Demand {
            stages: tile.stages.iter().enumerate().map(stage_demand).collect(),
            exchange: exchange_points(&tile.stages),
            convolves: tile.steps().any(|step| matches!(step, Step::Multiply { .. })),
            base,
        }
    }

    pub fn profile(&self, demand: &Demand, items: u64, split: bool) -> Profile {
        let complex = self.precision.complex_bytes();
        let turns = 1 + u64::from(split);
        let (mut profile, mut addresses) = (Profile { items, ..demand.base }, 0);
        for stage in &demand.stages {
            let rounds = stage.butterflies.div_ceil(items);
            let last = stage.butterflies - (rounds - 1) * items;
            let whole = |items: u64| items.next_multiple_of(self.lockstep);
            let slots = ((rounds - 1) * whole(items) + whole(last)) as f64;
            // Each round has addresses of its own.
            addresses = addresses.max(rounds.min(3) - 1);
            profile.held = profile.held.max(rounds * stage.legs);
            profile.instructions +=
                slots * (stage.instructions + stage.exchanges * (turns - 1) as f64);
            // Short lines are permuted with more index arithmetic and more branches.
            let [tables, globals, permuted] = stage.accesses;
            let permuted = permuted * (1.0 + items as f64 / stage.row as f64);
            let each = [tables, globals, permuted, stage.exchanges * (complex / 4) as f64];
            profile.accesses.iter_mut().zip(each).for_each(|(sum, words)| *sum += slots * words);
        }
        let data = profile.held * complex / 4;
        profile.registers = match self.caps_registers {
            true => (data * 11).div_ceil(8) + addresses + if demand.convolves { 28 } else { 16 },
            false => (2 * data + 24).min(MOST_REGISTERS.max(data + data / 4)),
        };
        let (exchange, beside) = demand.exchange;
        // Room for some padding against bank conflicts.
        profile.local_bytes = (exchange + exchange / 32) * complex / turns + beside * complex;
        profile.barriers = (2 * turns * (demand.stages.len() as u64 - 1)).saturating_sub(1);
        profile
    }

    /// The registers that each item can have.
    pub fn registers_each(&self, Occupancy { group_size, resident }: Occupancy) -> u64 {
        // The register file is in four parts, and a warp lies in one of them.
        let warps = (group_size.div_ceil(self.lockstep) * resident).next_multiple_of(4);
        (self.unit_registers / (warps * self.lockstep) / 8 * 8).min(MOST_REGISTERS)
    }

    /// How many groups a compute unit can run at once, registers aside.
    pub fn most_resident(&self, profile: &Profile, group_size: u64) -> u64 {
        let by_items = MOST_RESIDENT_ITEMS / group_size.next_multiple_of(self.lockstep);
        // Some of the same memory must be left to cache the tables and the loads in flight.
        let by_local = self.unit_local_bytes * 7 / 8 / (profile.local_bytes + 1024);
        let wanted = profile.tiles.div_ceil(self.units);
        by_items.min(by_local).min(MOST_RESIDENT_GROUPS).min(wanted).max(1)
    }

    /// `resident`, and one more if the compiler can be made to squeeze the registers.
    pub fn occupancies(&self, profile: &Profile) -> impl Iterator<Item = Occupancy> {
        let (group_size, least) = (profile.items, self.resident(profile, profile.items));
        let most =
            self.most_resident(profile, group_size).min(least + u64::from(self.caps_registers));
        (least..=most).map(move |resident| Occupancy { group_size, resident })
    }

    /// How many groups a compute unit can run at once.
    pub fn resident(&self, profile: &Profile, group_size: u64) -> u64 {
        let most = self.most_resident(profile, group_size);
        let fits = |&resident: &u64| {
            self.registers_each(Occupancy { group_size, resident }) >= profile.registers
        };
        (1..=most).rev().find(fits).unwrap_or(1)
    }

    /// The local memory that a kernel may take once padded.
    pub fn exchange_budget(&self, needed: u64, resident: u64) -> u64 {
        let plain = needed <= self.plain_local_bytes;
        let limit = if plain { self.plain_local_bytes } else { self.group_local_bytes };
        let share = (self.unit_local_bytes / resident).saturating_sub(1088);
        (needed + needed / 8).min(share).min(limit).max(needed)
    }

    pub fn needs_large_local(&self, exchange_bytes: u64) -> bool {
        exchange_bytes > self.plain_local_bytes
    }
}

//! The time that a GPU takes over a launch, in clock cycles.
//!
//! Tiles keep several things busy at once: device memory, the last-level cache, the arithmetic
//! units and the load-store units. A compute unit hides one group's waiting behind other groups'
//! work, as far as its registers and local memory hold several. Whichever of these is slowest sets
//! the pace. The constants are a least-squares fit to `clfft tune` on an H100, and on an H200
//! with its own memory and cache rates.

use super::device::Gpu;
use super::profile::{Profile, Traffic, Words};
use crate::planner::recipe::Occupancy;
use crate::schedule::{Ends, GPU_CACHE_LINE_BYTES, SECTOR_BYTES, Way};

/// Bytes that a compute unit moves in a cycle: its share of the memory's rate, its share of the
/// cache's, and from memory by itself.
const MEMORY_RATE: f64 = 13.4;
const CACHE_RATE: f64 = 21.2;
const SOLO_RATE: f64 = 44.7;
/// Not fitted: the same from the cache by itself, which a small job in few tiles feels.
const SOLO_CACHE_RATE: f64 = 32.0;
/// What each run of neighbouring bytes costs on top, as bytes, when it is loaded and stored.
const MEMORY_RUN_BYTES: Ends<f64> = Ends { load: 3.17, store: 0.52 };
const CACHE_RUN_BYTES: Ends<f64> = Ends { load: 29.4, store: 21.3 };
const UNALIGNED_BYTES: Ends<f64> = Ends { load: 9.45, store: 36.9 };
/// What the cache loses, as bytes, on each leg of a row of butterflies that starts in mid-sector.
const RAGGED_BYTES: f64 = 22.0;
/// Tables that are larger do not stay in the first-level cache.
const NEAR_TABLE_BYTES: u64 = 96 << 10;
/// The share of accesses that miss the cache, as a line in the share of it that is in use.
const MISS_SLOPE: f64 = 1.0;
const MISS_START: f64 = 0.09;
/// The same slope for what lies between the passes of a fused launch.
const PIECE_MISS_SLOPE: f64 = 2.17;
/// How much of the cache a piece takes, for each `Between`.
const CROWDING: [f64; 4] = [0.77, 0.88, 0.69, 1.81];
/// How much more if all accesses use only slivers of cache lines, or if none is aligned.
const NARROW_CROWDING: f64 = 1.31;
const UNALIGNED_CROWDING: f64 = 0.73;
/// Fused passes in place find their lines allocated.
const IN_PLACE_CACHE: f64 = 0.93;
/// The share of a fused launch's scratch that is written back to memory although it is dead.
const WRITTEN_BACK: f64 = 0.19;
const INSTRUCTIONS_PER_CYCLE: f64 = 132.0;
/// For 32 words of each kind. Permuting is set well above its fit,
/// which keeps Rader's algorithm from lengths where Bluestein's measures faster.
const ACCESS_CYCLES: Words = Words { tables: 0.12, global: 0.75, permuted: 2.8, exchanged: 0.98 };
/// Not fitted, since few candidates spill: the slowdown for the square of the share of its
/// registers that an item lacks.
const SPILL_COST: f64 = 150.0;
/// What the loop over tickets takes.
const TICKET_REGISTERS: f64 = 3.0;
/// An item's instructions that halve the speed, once four groups in different passes
/// compete for their cache; and the share of that loss if all are in the same pass.
const CACHED_CODE: f64 = 5520.0;
const LONE_FETCHING: f64 = 0.1;
const MEMORY_LATENCY: f64 = 1390.0;
/// For each word that an item reads from a table.
const TABLE_LATENCY: f64 = 5.47;
const BARRIER_CYCLES: f64 = 107.0;
/// Groups hide each other's waiting by this power of their number.
const HIDING: f64 = 0.78;
/// Taking a ticket, seeing that the work before it is done, and reporting.
const TICKET_CYCLES: f64 = 1630.0;
/// The part of that which other groups cannot hide.
const TICKET_CYCLES_BUSY: f64 = 167.0;
/// The share of one tile's time in each pass that passes before the device is full, and after.
const TAIL: f64 = 0.54;
/// The least time in which a host enqueues a kernel.
const HOST_CYCLES: f64 = 8540.0;

/// A maximum that grows a little as its terms come close, since they never overlap perfectly.
fn blend(terms: &[f64]) -> f64 {
    terms.iter().map(|term| term.powi(4)).sum::<f64>().sqrt().sqrt()
}

/// Whether a launch of so many cycles leaves the device time to spare.
pub fn waits_for_host(cycles: f64) -> bool {
    cycles < 1.2 * HOST_CYCLES
}

/// Where a fused launch keeps the data between its passes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Between {
    InPlace,
    Output,
    DiscardedScratch,
    Scratch,
}

/// What a fused launch has in hand at a time.
#[derive(Clone, Copy)]
pub struct Pieces {
    pub between: Between,
    /// Of one.
    pub bytes: f64,
}

impl Traffic {
    /// Its bytes, with what narrow runs waste.
    fn moved(&self, way: Way, run_bytes: Ends<f64>, ragged: f64) -> f64 {
        let (run, sector) = (self.tile_run as f64, SECTOR_BYTES as f64);
        let extra = run_bytes[way] + if self.aligned { 0.0 } else { UNALIGNED_BYTES[way] };
        // Only a load finds its neighbours' bytes in the first-level cache.
        let sectors = sector / if way == Way::Load { run } else { self.item_run as f64 };
        let is_ragged = self.item_run > SECTOR_BYTES && !self.item_run.is_multiple_of(SECTOR_BYTES);
        let ragged = ragged * f64::from(is_ragged) / self.item_run.clamp(64, 256) as f64;
        self.bytes * sectors.max(1.0) * (1.0 + extra / run.max(sector) + ragged)
    }
}

impl Words {
    fn cycles(&self) -> f64 {
        (self.tables * ACCESS_CYCLES.tables
            + self.global * ACCESS_CYCLES.global
            + self.permuted * ACCESS_CYCLES.permuted
            + self.exchanged * ACCESS_CYCLES.exchanged)
            / 32.0
    }
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
    sum / count
}

/// The shares of accesses that miss the last-level cache.
struct Misses {
    /// At the two ends of a launch.
    outer: f64,
    /// Between its passes.
    inner: f64,
}

impl Gpu {
    /// The share of accesses that miss the last-level cache when `bytes` are in use.
    fn miss_rate(&self, bytes: f64, slope: f64) -> f64 {
        ((bytes / self.cache_bytes as f64 - MISS_START) * slope).clamp(0.0, 1.0)
    }

    fn misses(&self, passes: &[&Profile], pieces: Option<Pieces>) -> Misses {
        let total = |pass: &Profile, way| pass.traffic[way].bytes * pass.tiles as f64;
        let last = passes[passes.len() - 1];
        let stored = if passes[0].in_place { 0.0 } else { total(last, Way::Store) };
        let outer = self.miss_rate(total(passes[0], Way::Load) + stored, MISS_SLOPE);
        let in_hand = pieces.map_or(0.0, |Pieces { between, bytes }| {
            let ends = || passes.iter().flat_map(|pass| pass.traffic.both());
            let sliver = |run: u64| 1.0 - (run as f64 / GPU_CACHE_LINE_BYTES as f64).min(1.0);
            let narrow = mean(ends().map(|end| sliver(end.tile_run)));
            let unaligned = mean(ends().map(|end| f64::from(!end.aligned)));
            bytes
                * (CROWDING[between as usize]
                    * (1.0 + NARROW_CROWDING * narrow + UNALIGNED_CROWDING * unaligned))
        });
        let tables: u64 = passes.iter().map(|pass| pass.multipliers.whole).sum();
        Misses { outer, inner: outer * self.miss_rate(in_hand + tables as f64, PIECE_MISS_SLOPE) }
    }

    /// Fewer cycles than any launches take to load and store `bytes`.
    pub fn least_cycles(&self, bytes: f64) -> f64 {
        bytes / CACHE_RATE / self.units as f64
    }

    /// Of one launch, which has `pieces` if it is fused.
    pub fn cycles(&self, passes: &[&Profile], occupancy: Occupancy, pieces: Option<Pieces>) -> f64 {
        let (last, between) = (passes.len() - 1, pieces.map(|pieces| pieces.between));
        let (available, resident) =
            (self.registers_each(occupancy) as f64, occupancy.resident as f64);
        let Misses { outer, inner } = self.misses(passes, pieces);
        let discards = between == Some(Between::DiscardedScratch);
        let dead = if discards { 0.0 } else { WRITTEN_BACK * (outer - inner) };
        let fused = f64::from(last > 0);
        let allocating = if between == Some(Between::InPlace) { IN_PLACE_CACHE } else { 1.0 };
        let code = Profile::code_length(passes);
        let apart = if last > 0 { 1.0 } else { LONE_FETCHING };
        let fetching = 1.0 + apart * (code / CACHED_CODE).powi(4) * (resident / 4.0).min(1.0);
        let (mut busy, mut chain) = ([0.0; 4], 0.0);
        for (number, pass) in passes.iter().enumerate() {
            let misses = Ends {
                load: if number == 0 { outer } else { inner },
                store: if number == last {
                    outer
                } else {
                    inner + dead * f64::from(pass.to_scratch)
                },
            };
            let far = pass.multipliers.whole > NEAR_TABLE_BYTES;
            let tables = if far { inner * pass.multipliers.for_tile as f64 } else { 0.0 };
            let missed = |way| misses[way] * pass.traffic[way].moved(way, MEMORY_RUN_BYTES, 0.0);
            let memory = missed(Way::Load) + missed(Way::Store) + tables;
            let cached = |way| pass.traffic[way].moved(way, CACHE_RUN_BYTES, RAGGED_BYTES);
            let cache = allocating * (cached(Way::Load) + cached(Way::Store));
            let lacking = (pass.registers as f64 + fused * TICKET_REGISTERS - available).max(0.0);
            // A stage lasts as long as its busiest item, so an idle iteration costs as much as any.
            let core = fetching
                * (1.0 + pass.idle)
                * (1.0 + SPILL_COST * (lacking / available).powi(2))
                * blend(&[pass.instructions / INSTRUCTIONS_PER_CYCLE, pass.words.cycles()]);
            let latency = MEMORY_LATENCY
                + fused * TICKET_CYCLES
                + memory / SOLO_RATE
                + core
                + TABLE_LATENCY * pass.words.tables / pass.items as f64
                + BARRIER_CYCLES * pass.barriers as f64;
            let each = [
                memory / MEMORY_RATE,
                cache / CACHE_RATE + fused * TICKET_CYCLES_BUSY,
                core,
                latency / resident.powf(HIDING),
            ];
            let tiles = pass.tiles as f64 / self.units as f64;
            busy.iter_mut().zip(each).for_each(|(sum, cycles)| *sum += tiles * cycles);
            chain += latency + cache / SOLO_CACHE_RATE;
        }
        blend(&[HOST_CYCLES, blend(&busy) + TAIL * chain])
    }
}

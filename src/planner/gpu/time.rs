//! The time that a GPU takes over a launch, in clock cycles. It predicts, and prefers nothing.
//!
//! Tiles keep several things busy at once: device memory, the last-level cache, the arithmetic
//! units and the load-store units. A compute unit hides one group's waiting behind other groups'
//! work, as far as its registers and local memory hold several. Whichever of these is slowest sets
//! the pace. All constants are in `Rates`.

use super::profile::{Profile, Traffic};
use crate::envelope::Rates;
use crate::schedule::{Ends, Way};

/// Tables that are larger do not stay in the first-level cache.
const NEAR_TABLE_BYTES: u64 = 96 << 10;
/// What the loop over tickets takes.
const TICKET_REGISTERS: f64 = 3.0;

/// Where a fused launch keeps the data between its passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Between {
    InPlace,
    Output,
    DiscardedScratch,
    Scratch,
}

/// What a fused launch has in hand at a time.
#[derive(Clone, Copy, Debug)]
pub struct Pieces {
    pub between: Between,
    /// Of one.
    pub bytes: f64,
}

/// What a launch's time depends on, besides its passes.
#[derive(Clone, Copy, Debug)]
pub struct Conditions {
    pub units: u64,
    pub cache_bytes: u64,
    /// Groups at once on a compute unit, and the registers that each of their items can have.
    pub resident: u64,
    pub registers: u64,
    /// If it is fused.
    pub pieces: Option<Pieces>,
}

/// All that the model knows of one launch.
#[derive(Clone, Debug)]
pub struct Prediction {
    pub profiles: Vec<Profile>,
    pub conditions: Conditions,
}

impl Prediction {
    pub fn cycles(&self, rates: &Rates) -> f64 {
        cycles(&self.profiles.iter().collect::<Vec<_>>(), &self.conditions, rates)
    }
}

/// A maximum that grows a little as its terms come close, since they never overlap perfectly.
fn blend(terms: &[f64]) -> f64 {
    terms.iter().map(|term| term.powi(4)).sum::<f64>().sqrt().sqrt()
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
    sum / count
}

/// Whether a launch of so many cycles leaves the device time to spare.
pub fn waits_for_host(cycles: f64, rates: &Rates) -> bool {
    cycles < 1.2 * rates.host_cycles
}

/// Fewer cycles than any launches take to load and store so many bytes on each compute unit.
pub fn least_cycles(bytes: f64, rates: &Rates) -> f64 {
    bytes / rates.cache_rate
}

impl Traffic {
    /// Its bytes, with what narrow runs waste.
    fn moved(&self, way: Way, each_run: Ends<f64>, ragged: f64, rates: &Rates) -> f64 {
        let (run, sector) = (self.tile_run as f64, self.line.sector_bytes as f64);
        let unaligned = Ends { load: rates.unaligned_load_run, store: rates.unaligned_store_run };
        let extra = each_run[way] + if self.aligned { 0.0 } else { unaligned[way] };
        // Only a load finds its neighbours' bytes in the first-level cache.
        let sectors = sector / if way == Way::Load { run } else { self.item_run as f64 };
        let is_ragged = self.item_run > self.line.sector_bytes
            && self.item_run & (self.line.sector_bytes - 1) != 0;
        let ragged = ragged * f64::from(is_ragged) / self.item_run.clamp(64, 256) as f64;
        self.bytes * sectors.max(1.0) * (1.0 + extra / run.max(sector) + ragged)
    }
}

impl Profile {
    /// Bytes to and from memory, if these shares of its load and store miss the cache.
    fn memory_bytes(&self, misses: Ends<f64>, rates: &Rates) -> f64 {
        let each_run = Ends { load: rates.memory_load_run, store: rates.memory_store_run };
        let missed = |way| misses[way] * self.traffic[way].moved(way, each_run, 0.0, rates);
        missed(Way::Load) + missed(Way::Store)
    }

    fn cache_bytes(&self, rates: &Rates) -> f64 {
        let each_run = Ends { load: rates.cache_load_run, store: rates.cache_store_run };
        let moved = |way| self.traffic[way].moved(way, each_run, rates.ragged_run, rates);
        moved(Way::Load) + moved(Way::Store) + rates.multiplier_traffic * self.far_table_bytes()
    }

    fn far_table_bytes(&self) -> f64 {
        if self.multipliers.whole > NEAR_TABLE_BYTES {
            self.multipliers.for_tile as f64
        } else {
            0.0
        }
    }

    /// Of the arithmetic units or the load-store units, whichever are busier.
    fn core_cycles(&self, rates: &Rates) -> f64 {
        let issued = self.instructions + (rates.double_cost - 1.0) * self.double_operations;
        let moving = self.words.tables * rates.table_cycles
            + self.words.global * rates.global_cycles
            + self.words.permuted * rates.permute_cycles
            + self.words.exchanged * rates.exchange_cycles;
        // A stage lasts as long as its busiest item.
        (1.0 + rates.idle_cost * self.idle)
            * blend(&[issued / rates.instructions_per_cycle, moving / 32.0])
    }

    /// That a tile waits, whatever else its compute unit is doing.
    fn waiting_cycles(&self, rates: &Rates) -> f64 {
        let for_item =
            rates.table_latency * self.words.tables + rates.instruction_latency * self.instructions;
        rates.memory_latency
            + for_item / self.items as f64
            + rates.barrier_cycles * self.barriers as f64
            + rates.serial_load_cycles * self.serial_loads as f64
    }
}

/// The shares of accesses that miss the last-level cache.
struct Misses {
    /// At the two ends of a launch.
    outer: f64,
    /// Between its passes.
    inner: f64,
}

impl Misses {
    fn new(passes: &[&Profile], conditions: &Conditions, rates: &Rates) -> Self {
        let share = |in_use: f64, slope: f64| {
            ((in_use / conditions.cache_bytes as f64 - rates.miss_start) * slope).clamp(0.0, 1.0)
        };
        let total = |pass: &Profile, way| pass.traffic[way].bytes * pass.tiles as f64;
        let last = passes[passes.len() - 1];
        let stored = if passes[0].in_place { 0.0 } else { total(last, Way::Store) };
        let outer = share(total(passes[0], Way::Load) + stored, rates.miss_slope);
        let in_hand = conditions.pieces.map_or(0.0, |Pieces { between, bytes }| {
            let ends = || passes.iter().flat_map(|pass| pass.traffic.both());
            let sliver =
                |end: &Traffic| 1.0 - (end.tile_run as f64 / end.line.bytes as f64).min(1.0);
            let narrow = rates.narrow_crowding * mean(ends().map(sliver));
            let unaligned =
                rates.unaligned_crowding * mean(ends().map(|end| f64::from(!end.aligned)));
            let crowding = match between {
                Between::InPlace => rates.crowding_in_place,
                Between::Output => rates.crowding_output,
                Between::DiscardedScratch => rates.crowding_discarded,
                Between::Scratch => rates.crowding_scratch,
            };
            bytes * crowding * (1.0 + narrow + unaligned)
        });
        let tables: u64 = passes.iter().map(|pass| pass.multipliers.whole).sum();
        Self { outer, inner: outer * share(in_hand + tables as f64, rates.piece_miss_slope) }
    }
}

pub fn cycles(passes: &[&Profile], conditions: &Conditions, rates: &Rates) -> f64 {
    let (last, between) = (passes.len() - 1, conditions.pieces.map(|pieces| pieces.between));
    let (available, resident) = (conditions.registers as f64, conditions.resident as f64);
    let Misses { outer, inner } = Misses::new(passes, conditions, rates);
    let discards = between == Some(Between::DiscardedScratch);
    let dead = if discards { 0.0 } else { rates.written_back * (outer - inner) };
    let fused = f64::from(last > 0);
    let allocating = if between == Some(Between::InPlace) { rates.in_place_cache } else { 1.0 };
    let apart = if last > 0 { 1.0 } else { rates.lone_fetching };
    let code = Profile::code_length(passes) / rates.cached_code;
    let fetching = 1.0 + apart * code.powi(4) * (resident / 4.0).min(1.0);
    let hidden = resident.powf(rates.hiding);
    let (mut busy, mut chain, mut tiles) = ([0.0; 4], 0.0, 0.0);
    for (number, pass) in passes.iter().enumerate() {
        let misses = Ends {
            load: if number == 0 { outer } else { inner },
            store: if number == last { outer } else { inner + dead * f64::from(pass.to_scratch) },
        };
        let memory = pass.memory_bytes(misses, rates) + inner * pass.far_table_bytes();
        let cache = allocating * pass.cache_bytes(rates);
        let lacking = (pass.registers as f64 + fused * TICKET_REGISTERS - available).max(0.0);
        let spilling = 1.0 + rates.spill_cost * (lacking / available).powi(2);
        let core = fetching * spilling * pass.core_cycles(rates);
        let latency = pass.waiting_cycles(rates)
            + fused * rates.ticket_cycles
            + memory / rates.solo_memory_rate
            + core;
        let each = [
            memory / rates.memory_rate,
            cache / rates.cache_rate + fused * rates.ticket_busy_cycles,
            core,
            latency / hidden,
        ];
        let own = pass.tiles as f64 / conditions.units as f64;
        busy.iter_mut().zip(each).for_each(|(sum, cycles)| *sum += own * cycles);
        chain += latency + cache / rates.solo_cache_rate;
        tiles += own;
    }
    let unfilled = 1.0 + rates.last_wave * (tiles.ceil() / tiles - 1.0).min(1.0);
    blend(&[rates.host_cycles, rates.start_cycles + blend(&busy) * unfilled + rates.tail * chain])
}

//! The time that a GPU takes over a launch, in clock cycles.
//!
//! Tiles keep several things busy at once: device memory, the last-level cache, the arithmetic
//! units and the load-store units. A compute unit hides one group's waiting behind other groups'
//! work, as far as its registers and local memory hold several. Whichever of these is slowest sets
//! the pace. The constants are a least-squares fit to `clfft tune` on an H100.

use super::gpu_model::Gpu;
use super::gpu_profile::Profile;

/// Bytes that a compute unit moves in a cycle: its share of the memory's rate, its share of the
/// cache's, and by itself.
const MEMORY_RATE: f64 = 13.0;
const CACHE_RATE: f64 = 24.3;
const SOLO_RATE: f64 = 87.6;
/// What each run of neighbouring bytes costs on top, as bytes, when it is loaded and stored.
const MEMORY_RUN_BYTES: [f64; 2] = [3.49, 2.41];
const CACHE_RUN_BYTES: [f64; 2] = [38.8, 35.6];
const UNALIGNED_BYTES: [f64; 2] = [5.69, 37.5];
/// Tables that are larger come from the last-level cache for every tile.
const NEAR_TABLE_BYTES: u64 = 96 << 10;
/// The share of accesses that miss the cache, as a line in the share of it that is in use.
const MISS_SLOPE: f64 = 1.07;
const MISS_START: f64 = 0.0193;
/// The cache that a fused launch uses, in pieces.
const PIECE_CROWDING: f64 = 1.75;
/// How much more of the cache a piece takes if it moves to scratch.
const SCRATCH_CROWDING: f64 = 2.03;
/// The share of a fused launch's scratch that is written back to memory although it is dead.
const WRITTEN_BACK: f64 = 0.463;
const INSTRUCTIONS_PER_CYCLE: f64 = 108.0;
/// For 32 words of each kind in `Profile::accesses`.
const ACCESS_CYCLES: [f64; 4] = [0.16, 1.05, 5.54, 0.865];
/// The slowdown for each share of its registers that an item lacks.
const SPILL_COST: f64 = 13.5;
/// Fewer items than this cannot keep the pipelines full.
const BUSY_ITEMS: f64 = 227.0;
const MEMORY_LATENCY: f64 = 817.0;
const BARRIER_CYCLES: f64 = 99.8;
/// Starting a group, however small.
const GROUP_CYCLES: f64 = 14.9;
/// Taking a ticket, seeing that the work before it is done, and reporting.
const TICKET_CYCLES: f64 = 6150.0;
/// The gap between two kernels, and the least time in which a host enqueues one.
const LAUNCH_CYCLES: f64 = 1110.0;
const HOST_CYCLES: f64 = 9700.0;

/// A maximum that grows a little as its terms come close, since they never overlap perfectly.
fn blend(terms: &[f64]) -> f64 {
    terms.iter().map(|term| term.powi(4)).sum::<f64>().sqrt().sqrt()
}

/// How a launch runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Occupancy {
    pub group_size: u64,
    /// Groups at once on a compute unit.
    pub resident: u64,
}

impl Profile {
    /// Bytes of the load or of the store, with what narrow runs waste.
    fn moved(&self, end: usize, run_bytes: [f64; 2]) -> f64 {
        let run = self.tile_run[end] as f64;
        let extra = run_bytes[end] + if self.aligned[end] { 0.0 } else { UNALIGNED_BYTES[end] };
        // Only a load finds its neighbours' bytes in the first-level cache.
        let sector = 32.0 / if end == 0 { run } else { self.item_run[end] as f64 };
        self.bytes[end] * sector.max(1.0) * (1.0 + extra / run.max(32.0))
    }
}

impl Gpu {
    /// The share of accesses that miss the last-level cache when `bytes` are in use.
    fn miss_rate(&self, bytes: f64) -> f64 {
        ((bytes / self.cache_bytes as f64 - MISS_START) * MISS_SLOPE).clamp(0.0, 1.0)
    }

    /// Whether a fused launch drops its scratch from the cache, which spares writing it back.
    pub fn discards(&self, passes: &[&Profile]) -> bool {
        self.can_discard
            && matches!(passes, [first, .., last] if !first.in_place && last.frees_lines)
    }

    /// Of a launch whose passes, if several, have `piece_bytes` each in hand at a time.
    pub fn cycles(&self, passes: &[&Profile], occupancy: Occupancy, piece_bytes: f64) -> f64 {
        let (last, available) = (passes.len() - 1, self.registers_each(occupancy));
        let total = |pass: &Profile, end: usize| pass.bytes[end] * pass.tiles as f64;
        let outer = self.miss_rate(
            total(passes[0], 0) + if passes[0].in_place { 0.0 } else { total(passes[last], 1) },
        );
        let crowding =
            if passes[0].to_scratch && !passes[0].in_place { SCRATCH_CROWDING } else { 1.0 };
        let inner = outer * self.miss_rate(piece_bytes * crowding * PIECE_CROWDING);
        let (mut busy, mut chain) = ([0.0; 4], 0.0);
        for (number, pass) in passes.iter().enumerate() {
            let dead = if pass.to_scratch && !self.discards(passes) {
                WRITTEN_BACK * (outer - inner)
            } else {
                0.0
            };
            let misses = [
                if number == 0 { outer } else { inner },
                if number == last { outer } else { inner + dead },
            ];
            let memory =
                (0..2).map(|end| misses[end] * pass.moved(end, MEMORY_RUN_BYTES)).sum::<f64>();
            let [share, whole] = pass.factor_bytes;
            let tables = if whole > NEAR_TABLE_BYTES { share as f64 } else { 0.0 };
            let cache = (0..2).map(|end| pass.moved(end, CACHE_RUN_BYTES)).sum::<f64>() + tables;
            let spill =
                1.0 + SPILL_COST * (pass.registers as f64 / available as f64 - 1.0).max(0.0);
            let accesses =
                pass.accesses.iter().zip(ACCESS_CYCLES).map(|(words, cycles)| words * cycles);
            let core = spill
                * blend(&[
                    pass.instructions / INSTRUCTIONS_PER_CYCLE,
                    accesses.sum::<f64>() / 32.0,
                ]);
            let latency = MEMORY_LATENCY
                + if last > 0 { TICKET_CYCLES } else { 0.0 }
                + cache / SOLO_RATE
                + core * (BUSY_ITEMS / pass.items.max(32) as f64).max(1.0)
                + BARRIER_CYCLES * pass.barriers as f64;
            let each = [
                memory / MEMORY_RATE,
                cache / CACHE_RATE,
                core + GROUP_CYCLES,
                latency / occupancy.resident as f64,
            ];
            let tiles = pass.tiles as f64 / self.units as f64;
            busy.iter_mut().zip(each).for_each(|(sum, cycles)| *sum += tiles * cycles);
            chain += latency;
        }
        blend(&[HOST_CYCLES, LAUNCH_CYCLES + blend(&[blend(&busy), chain])])
    }
}

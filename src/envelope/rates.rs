//! The constants of the planner's model of a GPU's time, which `clfft fit` finds from timings.
//! `planner::gpu::time` shows how each is used. Times are in clock cycles of one compute unit.

use std::hash::{Hash, Hasher};

macro_rules! rates {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct Rates {
            $($(#[$doc])* pub $name: f64,)*
        }

        impl Rates {
            /// Each with its name. All are positive.
            pub fn named(&mut self) -> Vec<(&'static str, &mut f64)> {
                vec![$((stringify!($name), &mut self.$name)),*]
            }
        }

        impl Hash for Rates {
            fn hash<H: Hasher>(&self, state: &mut H) {
                [$(self.$name.to_bits()),*].hash(state);
            }
        }
    };
}

rates! {
    /// Cycles in a microsecond. It only sets the unit, and is not fitted.
    clock,
    /// The least time in which a host enqueues a kernel.
    host_cycles,
    /// What a kernel takes on the device, however little it does.
    start_cycles,

    /// Bytes that a compute unit moves in a cycle, as its share of the memory's rate.
    memory_rate,
    /// The same of the last-level cache's rate.
    cache_rate,
    /// The most that one compute unit moves by itself from memory, and from that cache.
    solo_memory_rate,
    solo_cache_rate,
    /// What each run of neighbouring bytes costs on top, as bytes: in memory, and in the cache.
    memory_load_run,
    memory_store_run,
    cache_load_run,
    cache_store_run,
    /// The same if a run starts in the middle of a sector.
    unaligned_load_run,
    unaligned_store_run,
    /// The same in the cache, for each leg of a row of butterflies that ends in mid-sector.
    ragged_run,
    /// The share of a multiplier's bytes that count as traffic, if it outgrows the nearest cache.
    multiplier_traffic,

    /// Misses begin when this share of the cache is in use, and then rise with these slopes: at the
    /// ends of a launch, and between the passes of a fused one.
    miss_start,
    miss_slope,
    piece_miss_slope,
    /// How much of the cache a fused launch's piece takes, by where it rests between passes.
    crowding_in_place,
    crowding_output,
    crowding_discarded,
    crowding_scratch,
    /// How much more if all accesses use only slivers of cache lines, or if none is aligned.
    narrow_crowding,
    unaligned_crowding,
    /// The share of the cache's time that fused passes take in place, where nothing is allocated.
    in_place_cache,
    /// The share of a fused launch's scratch that is written back to memory although it is dead.
    written_back,

    /// Of single items, on one compute unit.
    instructions_per_cycle,
    /// What an operation in double precision takes, in those of single precision.
    double_cost,
    /// For 32 words that are read from tables, moved through global memory, permuted or exchanged.
    table_cycles,
    global_cycles,
    permute_cycles,
    exchange_cycles,
    /// What an idle item's iteration costs, in those of a busy one.
    idle_cost,
    /// The slowdown for the square of the share of its registers that an item lacks.
    spill_cost,
    /// An item's instructions that halve the speed, once four groups in different passes compete
    /// for the instruction cache.
    cached_code,
    /// The share of that loss if all are in the same pass.
    lone_fetching,

    memory_latency,
    /// For each word that an item reads from a table.
    table_latency,
    /// For each instruction of an item.
    instruction_latency,
    barrier_cycles,
    /// For each load that waits for the one before.
    serial_load_cycles,
    /// Groups hide each other's waiting by this power of their number.
    hiding,
    /// Taking a ticket, seeing that the work before it is done, and reporting.
    ticket_cycles,
    /// The part of that which other groups cannot hide.
    ticket_busy_cycles,
    /// The share of one tile's time in each pass that goes by before the device is full, and after.
    tail,
    /// The share of its time that a launch loses where its last tiles do not fill the device.
    last_wave,
}

// None is a NaN.
impl Eq for Rates {}

impl Rates {
    pub const H100: Self = include!("rates/h100.rs");
}

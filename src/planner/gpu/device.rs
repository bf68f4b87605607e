//! What a GPU offers to one problem, and how many groups a compute unit then holds at once.

use crate::envelope::{Envelope, Rates};
use crate::planner::recipe::Occupancy;
use crate::problem::{Placement, Precision, Problem};

const MOST_RESIDENT_ITEMS: u64 = 2048;
const MOST_RESIDENT_GROUPS: u64 = 32;
pub const MOST_REGISTERS: u64 = 255;
/// Callers size a callback's local memory for groups of this many.
const CALLBACK_GROUP: u64 = 64;

/// What a pass needs to run at all.
#[derive(Clone, Copy)]
pub struct Need {
    pub tiles: u64,
    pub items: u64,
    /// For each item.
    pub registers: u64,
    pub local_bytes: u64,
}

/// A device, as one problem may use it.
pub struct Gpu {
    pub precision: Precision,
    pub units: u64,
    pub most_items: u64,
    pub group_local_bytes: u64,
    pub caps_registers: bool,
    pub spare_registers: u64,
    pub can_fuse: bool,
    pub can_discard: bool,
    pub cache_bytes: u64,
    pub placement: Placement,
    pub lockstep: u64,
    pub rates: Rates,
    unit_registers: u64,
    unit_local_bytes: u64,
    /// What OpenCL promises of `group_local_bytes`.
    plain_local_bytes: u64,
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
            spare_registers: envelope.spare_registers,
            can_fuse: envelope.extras.fused_passes,
            can_discard: envelope.extras.discards,
            cache_bytes: envelope.cache_bytes,
            placement: problem.placement,
            rates: envelope.rates,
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

    /// The registers that each item can have.
    pub fn registers_each(&self, Occupancy { group_size, resident }: Occupancy) -> u64 {
        // The register file is in four parts, and a warp lies in one of them.
        let warps = (group_size.div_ceil(self.lockstep) * resident).next_multiple_of(4);
        (self.unit_registers / (warps * self.lockstep) / 8 * 8).min(MOST_REGISTERS)
    }

    /// How many groups a compute unit can run at once, registers aside.
    pub fn most_resident(&self, need: Need, group_size: u64) -> u64 {
        let by_items = MOST_RESIDENT_ITEMS / group_size.next_multiple_of(self.lockstep);
        // Some of the same memory must be left to cache the tables and the loads in flight.
        let by_local = self.unit_local_bytes * 7 / 8 / (need.local_bytes + 1024);
        let wanted = need.tiles.div_ceil(self.units);
        by_items.min(by_local).min(MOST_RESIDENT_GROUPS).min(wanted).max(1)
    }

    pub fn can_run(&self, need: Need, Occupancy { group_size, resident }: Occupancy) -> bool {
        (need.items..=self.most_items).contains(&group_size)
            && resident <= self.most_resident(need, group_size)
    }

    /// As many groups as have the registers that they want, and one more if the compiler can be
    /// made to squeeze them.
    pub fn occupancies(&self, need: Need) -> impl Iterator<Item = Occupancy> {
        let (group_size, most) = (need.items, self.most_resident(need, need.items));
        let occupancy = move |resident| Occupancy { group_size, resident };
        let fits = |&resident: &u64| self.registers_each(occupancy(resident)) >= need.registers;
        let least = (1..=most).rev().find(fits).unwrap_or(1);
        (least..=most.min(least + u64::from(self.caps_registers))).map(occupancy)
    }

    /// Whether more groups could run, or any, if each took less local memory.
    pub fn lacks_local_memory(&self, need: Need) -> bool {
        let most = |need| self.occupancies(need).last();
        need.local_bytes > self.group_local_bytes
            || most(need) < most(Need { local_bytes: 0, ..need })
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

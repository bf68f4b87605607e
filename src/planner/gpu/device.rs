//! What a GPU offers to one problem, and how many groups a compute unit then holds at once.

use crate::envelope::{CacheLine, ComputeUnit, Envelope, Rates, Registers, Sharing, Steps};
use crate::planner::recipe::Occupancy;
use crate::problem::{Placement, Precision, Problem};
use crate::schedule::{Banks, GPU_CACHE_LINE_BYTES, Spreading};

/// Callers size a callback's local memory for groups of this many.
const CALLBACK_GROUP: u64 = 64;
const LARGEST_GROUP: u64 = 1024;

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
    pub line: CacheLine,
    pub rates: Rates,
    /// Its local memory is as much as groups can have with the extras at hand.
    pub unit: ComputeUnit,
    /// What a kernel has in local memory besides its exchanges.
    other_local_bytes: u64,
    /// What OpenCL promises of `group_local_bytes`.
    plain_local_bytes: u64,
}

impl Gpu {
    pub fn new(problem: &Problem, envelope: &Envelope) -> Self {
        let Envelope { mut unit, extras, line, .. } = *envelope;
        let callbacks = [&problem.input.callback, &problem.output.callback].into_iter().flatten();
        let reserved: u64 =
            callbacks.map(|callback| callback.local_bytes.next_multiple_of(16)).sum();
        let other_local_bytes = reserved + unit.local.driver_bytes;
        let (large, local) = (extras.large_local_bytes, &mut unit.local);
        if let Sharing::WithCache { plain_bytes } = local.sharing {
            local.unit_bytes = local.unit_bytes.min(large.map_or(plain_bytes, |b| b + 2048));
        }
        let group_bytes = large.unwrap_or(envelope.local_bytes);
        local.unit_bytes = local.unit_bytes.max(group_bytes);
        let most_items = if reserved > 0 { CALLBACK_GROUP } else { LARGEST_GROUP };
        Self {
            precision: problem.precision,
            units: envelope.compute_units,
            most_items: most_items.min(extras.large_group_items.unwrap_or(envelope.max_group)),
            group_local_bytes: group_bytes.saturating_sub(other_local_bytes),
            plain_local_bytes: envelope.local_bytes.saturating_sub(other_local_bytes),
            caps_registers: extras.register_cap,
            spare_registers: envelope.spare_registers,
            can_fuse: extras.fused_passes,
            can_discard: extras.discards && line.bytes == GPU_CACHE_LINE_BYTES,
            cache_bytes: envelope.cache_bytes,
            placement: problem.placement,
            rates: envelope.rates,
            lockstep: unit.lockstep_items,
            line,
            unit,
            other_local_bytes,
        }
    }

    /// The most points in a tile: half the register file, or local memory one part at a time.
    pub fn tile_points(&self) -> u64 {
        let Registers { unit_bytes, most_each, .. } = self.unit.registers;
        let registers = (unit_bytes / 2).min((2 * most_each).min(256) * self.most_items);
        let bytes = registers.min(2 * self.group_local_bytes);
        (bytes / self.precision.complex_bytes()).max(32)
    }

    /// The registers that each item can have.
    pub fn registers_each(&self, Occupancy { group_size, resident }: Occupancy) -> u64 {
        let Registers { unit_bytes, files, step, most_each, .. } = self.unit.registers;
        let warps = (group_size.div_ceil(self.lockstep) * resident).next_multiple_of(files);
        (unit_bytes / (4 * warps * self.lockstep * step) * step).clamp(step, most_each)
    }

    /// How many groups have the registers that they want.
    fn resident_by_registers(&self, need: Need) -> u64 {
        let Registers { unit_bytes, files, step, most_each, .. } = self.unit.registers;
        let warp_bytes = 4 * self.lockstep * need.registers.next_multiple_of(step);
        let warps = unit_bytes / (files * warp_bytes) * files;
        if need.registers > most_each { 0 } else { warps / need.items.div_ceil(self.lockstep) }
    }

    /// How many groups a compute unit has places for, whatever they need.
    fn resident_by_items(&self, group_size: u64) -> u64 {
        let by_items = self.unit.resident_items / group_size.next_multiple_of(self.lockstep);
        by_items.min(self.unit.resident_groups)
    }

    fn resident_by_local(&self, exchange_bytes: u64) -> u64 {
        let local = &self.unit.local;
        let (room, each) = match local.sharing {
            Sharing::Dedicated => {
                (local.unit_bytes, local.steps.up(exchange_bytes + self.other_local_bytes))
            }
            // An eighth is left to cache the tables and the loads in flight.
            Sharing::WithCache { .. } => (local.unit_bytes * 7 / 8, exchange_bytes),
        };
        room / (each + local.overhead_bytes).max(1)
    }

    /// How many groups a compute unit can run at once, registers aside.
    pub fn most_resident(&self, need: Need, group_size: u64) -> u64 {
        let wanted = need.tiles.div_ceil(self.units);
        let by_local = self.resident_by_local(need.local_bytes);
        self.resident_by_items(group_size).min(by_local).min(wanted).max(1)
    }

    pub fn can_run(&self, need: Need, Occupancy { group_size, resident }: Occupancy) -> bool {
        (need.items..=self.most_items).contains(&group_size)
            && resident <= self.most_resident(need, group_size)
    }

    /// As many groups as have the registers that they want, and one more if the compiler can be
    /// made to squeeze them.
    pub fn occupancies(&self, need: Need) -> impl Iterator<Item = Occupancy> {
        let (group_size, most) = (need.items, self.most_resident(need, need.items));
        let least = self.resident_by_registers(need).clamp(1, most);
        let residents = least..=most.min(least + u64::from(self.caps_registers));
        residents.map(move |resident| Occupancy { group_size, resident })
    }

    /// Whether more groups could run, or any, if each took less local memory.
    pub fn lacks_local_memory(&self, need: Need) -> bool {
        let most = |need| self.occupancies(need).last();
        need.local_bytes > self.group_local_bytes
            || most(need) < most(Need { local_bytes: 0, ..need })
    }

    /// Beside a cache there is always room for some padding. Elsewhere a tile may leave none.
    pub fn banks(&self) -> Banks {
        let spreading = match self.unit.local.sharing {
            Sharing::WithCache { .. } => Spreading::Padding,
            Sharing::Dedicated => Spreading::PaddingOrSwizzle,
        };
        Banks { bytes: self.unit.local.bank_bytes, spreading }
    }

    /// The points of an exchange, with the padding that it cannot do without.
    pub fn least_padded(&self, points: u64) -> u64 {
        if self.banks().spreading == Spreading::Padding { points + points / 32 } else { points }
    }

    /// The local memory that a kernel's exchanges may take once padded.
    pub fn exchange_budget(&self, needed: u64, occupancy: Occupancy) -> u64 {
        let local = &self.unit.local;
        let share = |groups: u64| (local.unit_bytes / groups).saturating_sub(local.overhead_bytes);
        let free = match (local.sharing, local.steps) {
            (Sharing::WithCache { .. }, _) => {
                share(occupancy.resident).saturating_sub(local.driver_bytes)
            }
            (Sharing::Dedicated, Steps::Listed(_)) => {
                local.steps.up(needed + self.other_local_bytes) - self.other_local_bytes
            }
            // More groups than planned may be resident, if they need fewer registers than we think.
            (Sharing::Dedicated, Steps::MultiplesOf(step)) => {
                let by_items = self.resident_by_items(occupancy.group_size);
                let groups = by_items.min(self.resident_by_local(needed)).max(1);
                (share(groups) / step * step).saturating_sub(self.other_local_bytes)
            }
        };
        let plain = needed <= self.plain_local_bytes;
        let limit = if plain { self.plain_local_bytes } else { self.group_local_bytes };
        (needed + needed / 8).min(free).min(limit).max(needed)
    }

    pub fn needs_large_local(&self, exchange_bytes: u64) -> bool {
        exchange_bytes > self.plain_local_bytes
    }
}

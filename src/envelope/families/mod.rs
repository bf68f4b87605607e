//! The table of GPU families: all that the planner believes and OpenCL has no query for.
//!
//! A row is the whole envelope of one named part. A real device takes the first row that matches
//! it, and replaces what it can answer itself. Each figure has its source beside it or at the top
//! of its file, or is marked as a guess. No rates but the H100's come from timings.

mod amd;
mod intel;
mod mobile;
mod nvidia;

use super::data::{Envelope, Extras, Mapping};
use super::facts::Facts;
use super::rates::Rates;
use super::unit::{CacheLine, Compiler, ComputeUnit, LocalMemory, Registers, Sharing, Steps};

/// Some parts as constants, from which tests invent others.
pub mod parts {
    pub use super::CAUTIOUS;
    pub use super::amd::CDNA2 as GFX90A;
    pub use super::intel::GEN9 as SKL;
    pub use super::mobile::MALI;
    pub use super::nvidia::SM_90;
}

pub(super) const KIB: u64 = 1 << 10;
pub(super) const MIB: u64 = 1 << 20;

#[derive(Debug)]
pub struct Family {
    /// Of its part, for `CLFFT_LIMITS=as=NAME`.
    pub name: &'static str,
    /// The part, and what else is planned like it.
    pub title: &'static str,
    pub part: Envelope,
    matches: fn(&Facts) -> bool,
    /// Mends an envelope in which a device's answers were taken at their word.
    mend: fn(&mut Envelope, &Facts),
}

/// In the order in which they are matched.
pub fn families() -> impl Iterator<Item = &'static Family> {
    [nvidia::ROWS, amd::ROWS, intel::ROWS, mobile::ROWS, &[OTHER]].into_iter().flatten()
}

impl Family {
    pub(super) fn of(facts: &Facts) -> &'static Self {
        families().find(|family| (family.matches)(facts)).unwrap_or(&OTHER)
    }

    pub(super) fn envelope(&self, facts: &Facts) -> Envelope {
        let mut envelope = answered(&self.part, facts);
        (self.mend)(&mut envelope, facts);
        envelope
    }
}

/// `part` with a device's own answers, and no extras.
pub(super) fn answered(part: &Envelope, facts: &Facts) -> Envelope {
    Envelope {
        compute_units: facts.compute_units.max(1),
        max_group: facts.max_group.max(1),
        local_bytes: facts.local_bytes,
        vector_bytes: (4 * facts.native_floats).clamp(16, 64).next_power_of_two(),
        max_buffer_bytes: facts.max_buffer_bytes,
        fp64: facts.has_extension("cl_khr_fp64") || facts.has_extension("cl_amd_fp64"),
        extras: Extras::NONE,
        ..part.clone()
    }
}

/// For drivers that report their last-level cache, or 0.
pub(super) fn believe_cache(envelope: &mut Envelope, facts: &Facts) {
    envelope.cache_bytes = facts.cache_bytes.max(256 * KIB);
}

/// How one compute unit's speed is guessed, from makers' headline figures as we remember them.
struct Speed {
    /// Its share of the memory's bytes in a cycle.
    memory_rate: f64,
    /// Single-precision operations in a cycle, and how many times fewer in double precision.
    lanes: f64,
    fp64_ratio: f64,
}

impl Speed {
    /// The H100's rates, scaled. It has 128 lanes, and half as many in double precision.
    const fn rates(self) -> Rates {
        let h100 = Rates::H100;
        Rates {
            memory_rate: self.memory_rate,
            instructions_per_cycle: h100.instructions_per_cycle * self.lanes / 128.0,
            double_cost: h100.double_cost * self.fp64_ratio / 2.0,
            ..h100
        }
    }
}

/// Local memory of its own, in 32 banks, with nothing taken by the driver.
const fn dedicated(unit_bytes: u64, steps: Steps) -> LocalMemory {
    let sharing = Sharing::Dedicated;
    LocalMemory { unit_bytes, sharing, steps, driver_bytes: 0, overhead_bytes: 0, bank_bytes: 128 }
}

/// All guesses, near the least that the other families have.
pub const CAUTIOUS: Envelope = Envelope {
    mapping: Mapping::Gpu,
    compute_units: 8,
    max_group: 256,
    local_bytes: 32 * KIB,
    unit: ComputeUnit {
        lockstep_items: 32,
        resident_items: 1024,
        resident_groups: 16,
        registers: Registers {
            unit_bytes: 128 * KIB,
            files: 1,
            step: 8,
            most_each: 96,
            compiler: Compiler::Unknown,
        },
        local: LocalMemory { driver_bytes: 64, ..dedicated(32 * KIB, Steps::MultiplesOf(KIB)) },
    },
    line: CacheLine { bytes: 64, sector_bytes: 64 },
    spare_registers: 0,
    vector_bytes: 16,
    private_bytes: 256 * KIB,
    cache_bytes: 512 * KIB,
    max_buffer_bytes: 4096 * MIB,
    fp64: true,
    rates: Speed { memory_rate: 5.0, lanes: 64.0, fp64_ratio: 16.0 }.rates(),
    extras: Extras::NONE,
};

const OTHER: Family = Family {
    name: "other",
    title: "a GPU that we do not know",
    part: CAUTIOUS,
    matches: |_| true,
    mend: believe_cache,
};

#[cfg(test)]
mod tests;

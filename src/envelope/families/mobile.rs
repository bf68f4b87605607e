//! Apple's, Arm's and Qualcomm's GPUs. What a row leaves to the cautious default is a guess.

use super::{CAUTIOUS, Family, KIB, MIB, Speed, believe_cache, dedicated};
use crate::envelope::data::Envelope;
use crate::envelope::rates::Rates;
use crate::envelope::unit::{CacheLine, ComputeUnit, LocalMemory, Registers, Steps};

/// An item's 128 registers are from Mesa's `agx_performance.c`. The file's size, resident items,
/// local memory, the line and the memory's rate are from philipturner/metal-benchmarks.
const APPLE: Envelope = Envelope {
    unit: ComputeUnit {
        resident_items: 3072,
        registers: Registers { unit_bytes: 208 * KIB, most_each: 128, ..CAUTIOUS.unit.registers },
        local: dedicated(60 * KIB, Steps::MultiplesOf(256)),
        ..CAUTIOUS.unit
    },
    line: CacheLine { bytes: 128, sector_bytes: 64 },
    cache_bytes: 8 * MIB,
    fp64: false,
    rates: Speed { memory_rate: 7.7, lanes: 128.0, fp64_ratio: 32.0 }.rates(),
    ..CAUTIOUS
};

/// Arm's Bifrost and Valhall OpenCL guide gives 64 registers, 16 items in lockstep and lines of 64
/// bytes, and says that local memory is main memory. So it has no banks and never runs out. That an
/// exchange takes four times as long as an H100's is a guess, as is the step.
pub const MALI: Envelope = Envelope {
    compute_units: 20,
    max_group: 512,
    unit: ComputeUnit {
        lockstep_items: 16,
        registers: Registers { step: 32, most_each: 64, ..CAUTIOUS.unit.registers },
        local: LocalMemory { bank_bytes: 4, ..dedicated(MIB, Steps::MultiplesOf(64)) },
        ..CAUTIOUS.unit
    },
    cache_bytes: 2 * MIB,
    fp64: false,
    rates: Rates {
        exchange_cycles: 4.0 * Rates::H100.exchange_cycles,
        ..Speed { memory_rate: 3.0, lanes: 32.0, fp64_ratio: 32.0 }.rates()
    },
    ..CAUTIOUS
};

/// Mesa's `freedreno_devices.py` has 4096 resident items. The rest are guesses.
const ADRENO: Envelope = Envelope {
    compute_units: 3,
    max_group: 1024,
    unit: ComputeUnit {
        lockstep_items: 64,
        resident_items: 4096,
        registers: Registers { unit_bytes: 256 * KIB, most_each: 64, ..CAUTIOUS.unit.registers },
        ..CAUTIOUS.unit
    },
    fp64: false,
    rates: Speed { memory_rate: 20.0, lanes: 256.0, fp64_ratio: 32.0 }.rates(),
    ..CAUTIOUS
};

pub const ROWS: &[Family] = &[
    Family {
        name: "apple-m1",
        title: "Apple M1, and later",
        part: APPLE,
        matches: |d| d.name.starts_with("Apple"),
        mend: |_, _| (),
    },
    Family {
        name: "mali-g78",
        title: "Arm Mali-G78, and all of Mali and Immortalis",
        part: MALI,
        matches: |d| d.name.contains("Mali") || d.name.contains("Immortalis"),
        mend: believe_cache,
    },
    Family {
        name: "adreno-650",
        title: "Qualcomm Adreno 650, and all of Adreno",
        part: ADRENO,
        matches: |d| d.name.contains("Adreno"),
        mend: believe_cache,
    },
];

//! Intel's GPUs. The compute unit is a subslice, though the driver counts its execution units.
//!
//! An execution unit has a few *threads*, each with 128 vector registers. The compiler lays 8, 16 or
//! 32 items over a thread, so an item has 128, 64 or 32 words. From Xe-HPC on, vectors and the least
//! count of items are both twice as large. We model that as one file in steps of 64 words.
//!
//! | Figures | Source in intel/compute-runtime |
//! |---|---|
//! | Execution units, threads, registers, a group's local memory, lines | `hw_cmds_*.h`, `hw_info_*.cpp` |
//! | Steps of local memory | `alignSlmSize` and `alignSlmSizePerThreadGroup` |
//! | Largest groups | `device_caps.cpp` |
//!
//! Gen9's 16 banks are from the tables of philipturner/metal-benchmarks. Later banks, resident
//! groups, the local memory of a whole subslice, and the named parts' sizes and caches are guesses.

use super::{CAUTIOUS, Family, KIB, MIB, Speed, believe_cache, dedicated};
use crate::envelope::data::Envelope;
use crate::envelope::facts::Facts;
use crate::envelope::unit::{CacheLine, Compiler, ComputeUnit, LocalMemory, Registers, Steps};

const POWERS_OF_TWO: Steps = Steps::Listed(&[1, 2, 4, 8, 16, 32, 64]);

/// With so many threads in all, each of at least `narrowest` items.
const fn subslice(threads: u64, narrowest: u64, local: LocalMemory) -> ComputeUnit {
    ComputeUnit {
        lockstep_items: 16,
        resident_items: threads * 2 * narrowest,
        resident_groups: if threads * narrowest > 512 { 32 } else { 16 },
        registers: Registers {
            unit_bytes: threads * narrowest * 128 * 4,
            files: 1,
            step: 64,
            most_each: 128,
            compiler: Compiler::Intel,
        },
        local: LocalMemory { bank_bytes: 64, ..local },
    }
}

pub const GEN9: Envelope = Envelope {
    compute_units: 3,
    max_group: 256,
    local_bytes: 64 * KIB,
    unit: subslice(8 * 7, 8, dedicated(64 * KIB, POWERS_OF_TWO)),
    line: CacheLine { bytes: 64, sector_bytes: 64 },
    cache_bytes: 768 * KIB,
    rates: Speed { memory_rate: 9.9, lanes: 64.0, fp64_ratio: 4.0 }.rates(),
    ..CAUTIOUS
};

const XE_HPC: Envelope = Envelope {
    compute_units: 56,
    max_group: 1024,
    local_bytes: 128 * KIB,
    unit: subslice(
        8 * 8,
        16,
        dedicated(128 * KIB, Steps::Listed(&[1, 2, 4, 8, 16, 24, 32, 48, 64, 96, 128])),
    ),
    cache_bytes: 108 * MIB,
    rates: Speed { memory_rate: 14.0, lanes: 128.0, fp64_ratio: 1.0 }.rates(),
    ..GEN9
};

/// The driver's code for an architecture has changed its form, so they are told by their limits.
pub const ROWS: &[Family] = &[
    Family {
        name: "pvc",
        title: "Intel Data Center GPU Max 1100",
        part: XE_HPC,
        matches: |d| is_intel(d) && d.name.contains("GPU Max"),
        mend: mend::<8>,
    },
    Family {
        name: "bmg",
        title: "Intel Arc B580, and all from Xe2",
        part: Envelope {
            compute_units: 20,
            cache_bytes: 18 * MIB,
            rates: Speed { memory_rate: 8.5, lanes: 128.0, fp64_ratio: 16.0 }.rates(),
            ..XE_HPC
        },
        matches: |d| is_intel(d) && d.local_bytes > 64 * KIB,
        mend: mend::<8>,
    },
    Family {
        name: "dg2",
        title: "Intel Arc A770, and Meteor Lake",
        part: Envelope {
            compute_units: 32,
            max_group: 1024,
            unit: subslice(16 * 8, 8, dedicated(128 * KIB, POWERS_OF_TWO)),
            cache_bytes: 16 * MIB,
            fp64: false,
            rates: Speed { memory_rate: 7.3, lanes: 128.0, fp64_ratio: 32.0 }.rates(),
            ..GEN9
        },
        matches: |d| is_intel(d) && d.max_group > 512,
        mend: mend::<16>,
    },
    Family {
        name: "tgllp",
        title: "Intel Iris Xe, and all of Gen12",
        part: Envelope {
            compute_units: 6,
            max_group: 512,
            unit: subslice(16 * 7, 8, dedicated(64 * KIB, POWERS_OF_TWO)),
            cache_bytes: 3840 * KIB,
            fp64: false,
            rates: Speed { memory_rate: 8.0, lanes: 128.0, fp64_ratio: 32.0 }.rates(),
            ..GEN9
        },
        matches: |d| is_intel(d) && d.max_group > 256,
        mend: mend::<16>,
    },
    Family {
        name: "skl",
        title: "Intel HD Graphics 530, and all up to Gen11",
        part: GEN9,
        matches: is_intel,
        mend: mend::<8>,
    },
];

/// Apple's driver gives another vendor's number.
fn is_intel(facts: &Facts) -> bool {
    facts.vendor_id == 0x8086 || facts.name.contains("Intel")
}

fn mend<const EXECUTION_UNITS: u64>(envelope: &mut Envelope, facts: &Facts) {
    believe_cache(envelope, facts);
    envelope.compute_units = envelope.compute_units.div_ceil(EXECUTION_UNITS);
}

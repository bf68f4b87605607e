//! AMD's GPUs, by the name of their instruction set.
//!
//! | Figures | Source |
//! |---|---|
//! | Registers, their steps and files, resident wavefronts and groups | LLVM's `AMDGPUBaseInfo.cpp` |
//! | Compute units, local memory, caches | ROCm's `gpu-arch-specs.rst` |
//! | Banks; groups of 256, and of 1024 on request | ROCm's CLR: `device.cpp`, `rocsettings.cpp` |
//! | Steps of local memory | Mesa's `ac_gpu_info.c` |
//! | Lines of GCN and RDNA | The tables of philipturner/metal-benchmarks |
//!
//! Sectors, and the lines of CDNA, are guesses.

use super::{CAUTIOUS, Family, KIB, MIB, Speed, dedicated};
use crate::envelope::data::{Envelope, Extras};
use crate::envelope::facts::Facts;
use crate::envelope::unit::{CacheLine, Compiler, ComputeUnit, Registers, Steps};

const GCN_UNIT: ComputeUnit = ComputeUnit {
    lockstep_items: 64,
    resident_items: 4 * 10 * 64,
    resident_groups: 16,
    registers: Registers {
        unit_bytes: 256 * KIB,
        files: 4,
        step: 4,
        most_each: 256,
        compiler: Compiler::Amd,
    },
    local: dedicated(64 * KIB, Steps::MultiplesOf(512)),
};

const GCN: Envelope = Envelope {
    compute_units: 36,
    max_group: 256,
    local_bytes: 64 * KIB,
    unit: GCN_UNIT,
    line: CacheLine { bytes: 64, sector_bytes: 64 },
    cache_bytes: 2 * MIB,
    rates: Speed { memory_rate: 5.3, lanes: 64.0, fp64_ratio: 16.0 }.rates(),
    extras: Extras { large_group_items: Some(1024), ..Extras::NONE },
    ..CAUTIOUS
};

pub const CDNA2: Envelope = Envelope {
    compute_units: 104,
    unit: ComputeUnit {
        resident_items: 4 * 8 * 64,
        // An item can have 512, but only 256 of them serve for arithmetic.
        registers: Registers { unit_bytes: 512 * KIB, step: 8, ..GCN_UNIT.registers },
        ..GCN_UNIT
    },
    line: CacheLine { bytes: 128, sector_bytes: 64 },
    cache_bytes: 8 * MIB,
    rates: Speed { memory_rate: 9.2, lanes: 64.0, fp64_ratio: 1.0 }.rates(),
    ..GCN
};

/// A work-group processor, which is two of what AMD calls compute units.
const RDNA_UNIT: ComputeUnit = ComputeUnit {
    lockstep_items: 32,
    resident_items: 4 * 16 * 32,
    resident_groups: 32,
    registers: Registers { unit_bytes: 512 * KIB, step: 16, ..GCN_UNIT.registers },
    local: dedicated(128 * KIB, Steps::MultiplesOf(KIB)),
};

const RDNA2: Envelope = Envelope {
    compute_units: 36,
    unit: RDNA_UNIT,
    line: CacheLine { bytes: 128, sector_bytes: 64 },
    cache_bytes: 128 * MIB,
    rates: Speed { memory_rate: 6.3, lanes: 128.0, fp64_ratio: 16.0 }.rates(),
    ..GCN
};

pub const ROWS: &[Family] = &[
    Family {
        name: "gfx1100",
        title: "AMD Radeon RX 7900 XTX, and the larger RDNA 3",
        part: Envelope {
            compute_units: 48,
            unit: ComputeUnit {
                registers: Registers { unit_bytes: 768 * KIB, step: 24, ..RDNA_UNIT.registers },
                ..RDNA_UNIT
            },
            cache_bytes: 64 * MIB,
            rates: Speed { memory_rate: 8.0, lanes: 128.0, fp64_ratio: 32.0 }.rates(),
            ..RDNA2
        },
        matches: |d| is_amd(d) && is_named(d, &["gfx1100", "gfx1101", "navi31", "navi32"]),
        mend: mend_rdna,
    },
    Family {
        name: "gfx1030",
        title: "AMD Radeon RX 6800 XT, and the rest of RDNA",
        part: RDNA2,
        matches: |d| is_amd(d) && (d.wavefront == Some(32) || is_named(d, &["gfx1", "navi"])),
        mend: mend_rdna,
    },
    Family {
        name: "gfx942",
        title: "AMD Instinct MI300X, and later CDNA",
        part: Envelope {
            compute_units: 304,
            cache_bytes: 256 * MIB,
            rates: Speed { memory_rate: 8.3, lanes: 64.0, fp64_ratio: 1.0 }.rates(),
            ..CDNA2
        },
        matches: |d| is_amd(d) && is_named(d, &["gfx94", "gfx95"]),
        mend,
    },
    Family {
        name: "gfx90a",
        title: "AMD Instinct MI210 and MI250",
        part: CDNA2,
        matches: |d| is_amd(d) && is_named(d, &["gfx90a", "mi200", "aldebaran"]),
        mend,
    },
    Family {
        name: "gfx906",
        title: "AMD Instinct MI50, and MI100 and Radeon VII",
        part: Envelope {
            compute_units: 60,
            cache_bytes: 4 * MIB,
            rates: Speed { memory_rate: 9.9, lanes: 64.0, fp64_ratio: 2.0 }.rates(),
            ..GCN
        },
        matches: |d| is_amd(d) && is_named(d, &["gfx906", "gfx908", "vega20"]),
        mend,
    },
    Family {
        name: "gfx803",
        title: "AMD Radeon RX 580, and the rest of GCN",
        part: GCN,
        matches: is_amd,
        mend,
    },
];

/// The least last-level cache of each chip, in MiB. ROCm reports the first level, and rusticl 0.
const CACHES: &[(&[&str], u64)] = &[
    (&["gfx94", "gfx95"], 256),
    (&["gfx1030", "navi21"], 128),
    (&["gfx1031", "navi22"], 80),
    (&["gfx1100", "navi31"], 64),
    (&["gfx1101", "navi32"], 48),
    // That RDNA 4 has as much is a guess.
    (&["gfx1032", "navi23", "gfx1102", "navi33", "gfx120"], 32),
    (&["gfx908", "gfx90a", "mi200", "aldebaran"], 8),
    (&["gfx900", "gfx906", "vega10", "vega20", "gfx101", "navi1"], 4),
];

fn is_amd(facts: &Facts) -> bool {
    facts.vendor_id == 0x1002 || facts.name.contains("Radeon")
}

/// AMD's drivers give the instruction set as the name. Mesa has the chip's name in brackets.
fn is_named(facts: &Facts, starts: &[&str]) -> bool {
    let name = facts.name.to_lowercase();
    let mut words = name.split(|c: char| !c.is_alphanumeric());
    words.any(|word| starts.iter().any(|start| word.starts_with(start)))
}

fn mend(envelope: &mut Envelope, facts: &Facts) {
    let cache = CACHES.iter().find(|(names, _)| is_named(facts, names));
    envelope.cache_bytes = cache.map_or(GCN.cache_bytes, |(_, mib)| mib * MIB);
    let unit = &mut envelope.unit;
    unit.lockstep_items = facts.wavefront.filter(|&n| n > 0).unwrap_or(unit.lockstep_items);
    envelope.extras.large_group_items = facts.amd_max_group.filter(|&n| n > envelope.max_group);
}

/// AMD's own drivers count work-group processors. That the others count halves is a guess.
fn mend_rdna(envelope: &mut Envelope, facts: &Facts) {
    mend(envelope, facts);
    if facts.wavefront.is_none() {
        envelope.compute_units = envelope.compute_units.div_ceil(2);
    }
}

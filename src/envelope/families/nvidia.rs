//! NVIDIA's GPUs, by compute capability.
//!
//! Registers, shared memory, its overhead and what is resident are from `arch_traits.h` in NVIDIA's
//! CCCL, and the fp64 ratios from the CUDA programming guide's table of capabilities. Counts of
//! multiprocessors and caches are guesses: the least L2 among common parts, since the driver
//! reports the sum of the L1s. Register files and steps, banks and lines agree with an H100's
//! timings, and are assumed of the others.

use super::{CAUTIOUS, Family, KIB, MIB, Speed};
use crate::envelope::data::{Envelope, Extras};
use crate::envelope::facts::Facts;
use crate::envelope::rates::Rates;
use crate::envelope::unit::{
    CacheLine, Compiler, ComputeUnit, LocalMemory, Registers, Sharing, Steps,
};

struct Multiprocessor {
    major: u32,
    local_kib: u64,
    items: u64,
    groups: u64,
}

impl Multiprocessor {
    const fn times(self, compute_units: u64, cache_mib: u64, rates: Rates) -> Envelope {
        let unit_bytes = self.local_kib * KIB;
        let overhead_bytes = if self.major >= 8 { KIB } else { 0 };
        // The smaller kinds keep a cache beside all of their local memory.
        let sharing = match self.local_kib > 128 {
            true => Sharing::WithCache { plain_bytes: 128 * KIB },
            false => Sharing::Dedicated,
        };
        let registers = Registers {
            unit_bytes: 256 * KIB,
            files: 4,
            step: 8,
            most_each: 255,
            compiler: Compiler::Nvidia,
        };
        let (steps, driver_bytes, bank_bytes) = (Steps::MultiplesOf(256), 64, 128);
        let large = unit_bytes - overhead_bytes - KIB;
        Envelope {
            compute_units,
            max_group: 1024,
            local_bytes: 48 * KIB,
            unit: ComputeUnit {
                lockstep_items: 32,
                resident_items: self.items,
                resident_groups: self.groups,
                registers,
                local: LocalMemory {
                    unit_bytes,
                    sharing,
                    steps,
                    driver_bytes,
                    overhead_bytes,
                    bank_bytes,
                },
            },
            line: CacheLine { bytes: 128, sector_bytes: 32 },
            cache_bytes: cache_mib * MIB,
            rates,
            extras: Extras {
                // The driver's leniency has been seen only on Hopper. The probe decides.
                large_local_bytes: if self.major >= 7 { Some(large) } else { None },
                large_group_items: None,
                fused_passes: self.major >= 7,
                discards: self.major >= 8,
                register_cap: true,
            },
            ..CAUTIOUS
        }
    }
}

const fn speed(memory_rate: f64, lanes: f64, fp64_ratio: f64) -> Rates {
    Speed { memory_rate, lanes, fp64_ratio }.rates()
}

const HOPPER: Multiprocessor = Multiprocessor { major: 9, local_kib: 228, items: 2048, groups: 32 };
const AMPERE: Multiprocessor = Multiprocessor { major: 8, local_kib: 100, items: 1536, groups: 16 };
const VOLTA: Multiprocessor = Multiprocessor { major: 7, local_kib: 96, items: 2048, groups: 32 };

pub const SM_90: Envelope =
    Envelope { max_buffer_bytes: 20 << 30, ..HOPPER.times(132, 50, Rates::H100) };

const fn row(
    name: &'static str,
    title: &'static str,
    matches: fn(&Facts) -> bool,
    part: Envelope,
) -> Family {
    Family { name, title, part, matches, mend }
}

/// A capability that has no row takes the one below it.
pub const ROWS: &[Family] = &[
    row(
        "sm_120",
        "NVIDIA RTX 5070, and all from capability 12.0",
        |d| d.capability >= Some((12, 0)),
        Multiprocessor { major: 12, groups: 24, ..AMPERE }.times(48, 24, speed(5.6, 128.0, 64.0)),
    ),
    // Its ratio is a guess.
    row(
        "sm_110",
        "NVIDIA Jetson Thor",
        |d| d.capability >= Some((11, 0)),
        Multiprocessor { items: 1536, groups: 24, ..HOPPER }.times(20, 16, speed(8.7, 128.0, 64.0)),
    ),
    row(
        "sm_103",
        "NVIDIA B300",
        |d| d.capability == Some((10, 3)),
        HOPPER.times(148, 50, speed(26.0, 128.0, 64.0)),
    ),
    // That 10.7 is like these is a guess.
    row("sm_90", "NVIDIA H100, and H200 and B200", |d| d.capability >= Some((9, 0)), SM_90),
    row(
        "sm_89",
        "NVIDIA RTX 4060, and all of Ada",
        |d| d.capability >= Some((8, 9)),
        Multiprocessor { groups: 24, ..AMPERE }.times(24, 12, speed(4.6, 128.0, 64.0)),
    ),
    // Its ratio is a guess.
    row(
        "sm_87",
        "NVIDIA Jetson Orin",
        |d| d.capability == Some((8, 7)),
        Multiprocessor { local_kib: 164, ..AMPERE }.times(16, 2, speed(9.8, 128.0, 64.0)),
    ),
    row(
        "sm_86",
        "NVIDIA RTX 3060, and the smaller Ampere",
        |d| d.capability >= Some((8, 6)),
        AMPERE.times(28, 2, speed(7.2, 128.0, 64.0)),
    ),
    row(
        "sm_80",
        "NVIDIA A100",
        |d| d.capability >= Some((8, 0)),
        Multiprocessor { major: 8, local_kib: 164, ..HOPPER }.times(
            108,
            24,
            speed(10.2, 64.0, 2.0),
        ),
    ),
    row(
        "sm_75",
        "NVIDIA T4, and all of Turing",
        |d| d.capability >= Some((7, 5)),
        Multiprocessor { major: 7, local_kib: 64, items: 1024, groups: 16 }.times(
            40,
            1,
            speed(5.0, 64.0, 32.0),
        ),
    ),
    row(
        "sm_70",
        "NVIDIA V100",
        |d| d.capability >= Some((7, 0)),
        VOLTA.times(80, 4, speed(7.4, 64.0, 2.0)),
    ),
    // The least local memory of Pascal's kinds. The ratio, a guess, is wrong for the P100.
    row(
        "sm_61",
        "NVIDIA GTX 1080, and all before Volta",
        |d| d.capability.is_some(),
        Multiprocessor { major: 6, local_kib: 64, ..VOLTA }.times(20, 1, speed(9.2, 128.0, 32.0)),
    ),
];

fn mend(envelope: &mut Envelope, facts: &Facts) {
    // Fewer multiprocessors than the smallest whole part mean a partition, with its share of the L2.
    let whole = match facts.capability {
        Some((8, 0)) => 56,
        Some((9 | 10, _)) => 114,
        _ => 1,
    };
    envelope.cache_bytes = envelope.cache_bytes * envelope.compute_units.min(whole) / whole;
    if facts.platform_name.contains("NVIDIA") {
        envelope.extras = Family::of(facts).part.extras;
    }
}

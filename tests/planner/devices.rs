//! Devices to plan for: named parts, and invented ones.

use clFFT::envelope::{ComputeUnit, Envelope, Extras, Mapping, Registers, parts};

pub const KIB: u64 = 1 << 10;
pub const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

pub const H100: Envelope = parts::SM_90;
pub const PLAIN_H100: Envelope = Envelope { extras: Extras::NONE, ..H100 };

const SMALL_GPU: Envelope = Envelope {
    compute_units: 4,
    max_group: 64,
    local_bytes: 16 * KIB,
    unit: ComputeUnit {
        lockstep_items: 16,
        registers: Registers { unit_bytes: 128 * KIB, ..H100.unit.registers },
        ..H100.unit
    },
    cache_bytes: 256 * KIB,
    max_buffer_bytes: GIB,
    ..PLAIN_H100
};

const SERVER_CPU: Envelope = Envelope {
    mapping: Mapping::Cpu,
    compute_units: 64,
    max_group: 4096,
    local_bytes: MIB,
    vector_bytes: 64,
    private_bytes: MIB,
    cache_bytes: 32 * MIB,
    ..PLAIN_H100
};

const SMALL_CPU: Envelope = Envelope {
    compute_units: 2,
    max_group: 1,
    local_bytes: 16 * KIB,
    vector_bytes: 16,
    private_bytes: 64 * KIB,
    cache_bytes: MIB,
    max_buffer_bytes: GIB,
    ..SERVER_CPU
};

pub const ALL: [(&str, Envelope); 11] = [
    ("H100", H100),
    ("H100 without extras", PLAIN_H100),
    ("MI210", parts::GFX90A),
    ("HD Graphics 530", parts::SKL),
    ("Mali", parts::MALI),
    ("small GPU", SMALL_GPU),
    ("small GPU with large groups", Envelope { max_group: 512, ..SMALL_GPU }),
    ("GPU with groups of one", Envelope { max_group: 1, ..SMALL_GPU }),
    ("server CPU", SERVER_CPU),
    ("laptop CPU", Envelope { compute_units: 8, vector_bytes: 32, ..SERVER_CPU }),
    ("small CPU", SMALL_CPU),
];

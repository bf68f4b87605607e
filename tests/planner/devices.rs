//! Invented devices.

use clFFT::envelope::{Envelope, Extras, Mapping, Rates};

pub const KIB: u64 = 1 << 10;
pub const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

pub const PLAIN_H100: Envelope = Envelope {
    mapping: Mapping::Gpu,
    compute_units: 132,
    max_group: 1024,
    local_bytes: 48 * KIB,
    lockstep_items: 32,
    register_bytes: 256 * KIB,
    spare_registers: 0,
    vector_bytes: 16,
    private_bytes: 256 * KIB,
    cache_bytes: 50 * MIB,
    max_buffer_bytes: 20 * GIB,
    fp64: true,
    rates: Rates::H100,
    extras: Extras {
        large_local_bytes: None,
        fused_passes: false,
        discards: false,
        register_cap: false,
    },
};

pub const H100: Envelope = Envelope {
    extras: Extras {
        large_local_bytes: Some(226 * KIB),
        fused_passes: true,
        discards: true,
        register_cap: true,
    },
    ..PLAIN_H100
};

const WIDE_GPU: Envelope = Envelope {
    compute_units: 60,
    max_group: 256,
    local_bytes: 64 * KIB,
    lockstep_items: 64,
    cache_bytes: 4 * MIB,
    max_buffer_bytes: 4 * GIB,
    ..PLAIN_H100
};

const SMALL_GPU: Envelope = Envelope {
    compute_units: 4,
    max_group: 64,
    local_bytes: 16 * KIB,
    lockstep_items: 16,
    register_bytes: 128 * KIB,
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

pub const ALL: [(&str, Envelope); 9] = [
    ("H100", H100),
    ("H100 without extras", PLAIN_H100),
    ("GPU with wide wavefronts", WIDE_GPU),
    ("small GPU", SMALL_GPU),
    ("small GPU with large groups", Envelope { max_group: 512, ..SMALL_GPU }),
    ("GPU with groups of one", Envelope { max_group: 1, ..SMALL_GPU }),
    ("server CPU", SERVER_CPU),
    ("laptop CPU", Envelope { compute_units: 8, vector_bytes: 32, ..SERVER_CPU }),
    ("small CPU", SMALL_CPU),
];

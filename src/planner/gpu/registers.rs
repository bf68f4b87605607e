//! The registers that a compiler will want for each item.

use super::device::Gpu;
use crate::envelope::Compiler;

/// What an item keeps alive at once.
pub struct Pressure {
    /// Points, and how many of them the largest butterfly has.
    pub held: u64,
    pub legs: u64,
    /// Beyond the one that all its accesses share.
    pub addresses: u64,
    /// It multiplies by tables between butterflies.
    pub convolves: bool,
    /// The group's size is a power of two, and no item is ever idle.
    pub regular: bool,
}

pub fn estimate(
    &Pressure { held, legs, addresses, convolves, regular }: &Pressure,
    gpu: &Gpu,
) -> u64 {
    let words = gpu.precision.complex_bytes() / 4;
    let data = held * words;
    if gpu.caps_registers {
        return gpu.spare_registers
            + (data * 11).div_ceil(8)
            + addresses
            + if convolves { 28 } else { 16 };
    }
    // Left to itself, a compiler takes a second copy of the points. In a plain and regular pass,
    // one of the largest butterfly is enough.
    let copy = if regular && !convolves { legs * words } else { data };
    let most = if gpu.unit.registers.compiler == Compiler::Nvidia { 255 } else { u64::MAX };
    gpu.spare_registers + (data + copy + 24).min(most.max(data + data / 4))
}

/// The largest prime that is worth a butterfly of its own. Those up to 13 always are, since
/// lengths that clFFT takes must need no more scratch than a copy of the data.
pub fn most_legs(gpu: &Gpu) -> u64 {
    let words = gpu.precision.complex_bytes() / 4;
    (gpu.unit.registers.most_each.saturating_sub(24) * 4 / (7 * words)).max(13)
}

/// A factor by which a kernel must be predicted faster to win all the same, if its items want more
/// registers than are `available`. What a spill costs has been timed only on NVIDIA's GPUs.
pub fn prefer_no_spills(wanted: u64, available: u64, gpu: &Gpu) -> f64 {
    match gpu.unit.registers.compiler {
        Compiler::Nvidia => 1.0,
        _ => 1.0 + wanted.saturating_sub(available) as f64 / 4.0,
    }
}

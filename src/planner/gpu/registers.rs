//! The registers that a compiler will want for each item. `make test-offline` holds these
//! estimates against AMD's, Intel's and NVIDIA's compilers.

use super::device::Gpu;
use crate::envelope::{Compiler, Registers};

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
    // Left to itself, a compiler takes a second copy of the points. In a plain and regular pass,
    // one of the largest butterfly is enough.
    let copy = if regular && !convolves { legs * words } else { data };
    let wanted = match gpu.unit.registers.compiler {
        _ if gpu.caps_registers => {
            (data * 11).div_ceil(8) + addresses + if convolves { 28 } else { 16 }
        }
        Compiler::Nvidia => (data + copy + 24).min(255.max(data + data / 4)),
        // Tables are loaded early, and wait beside the points.
        _ if convolves => data + copy + 40,
        // It makes less of a copy of doubles, until a butterfly is very large.
        Compiler::Amd if words == 4 && legs <= 20 => data + copy * 5 / 8 + 16,
        Compiler::Amd => data + copy + 16,
        // Regular passes are often swizzled, which takes addresses.
        Compiler::Intel | Compiler::Unknown => {
            data + copy + 24 + if regular && held > legs { data * 5 / 8 } else { 0 }
        }
    };
    wanted + gpu.spare_registers
}

/// The largest prime that is worth a butterfly of its own. Those up to 13 always are, since
/// lengths that clFFT takes must need no more scratch than a copy of the data.
pub fn most_legs(gpu: &Gpu) -> u64 {
    let Registers { most_each, compiler, .. } = gpu.unit.registers;
    let fitting = most_each.saturating_sub(32) / (gpu.precision.complex_bytes() / 2);
    if compiler == Compiler::Nvidia { u64::MAX } else { fitting.max(13) }
}

/// A factor by which a kernel must be predicted faster to win all the same, if its items want more
/// registers than are `available`. What a spill costs has been timed only on NVIDIA's GPUs.
pub fn prefer_no_spills(wanted: u64, available: u64, gpu: &Gpu) -> f64 {
    match gpu.unit.registers.compiler {
        Compiler::Nvidia => 1.0,
        _ => 1.0 + wanted.saturating_sub(available) as f64 / 4.0,
    }
}

//! The registers that a compiler will want for each item.

use super::device::{Gpu, MOST_REGISTERS};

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
    gpu.spare_registers + (data + copy + 24).min(MOST_REGISTERS.max(data + data / 4))
}

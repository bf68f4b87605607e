//! What the planner believes of one compute unit of a GPU. A wrong belief costs only speed.
//!
//! A *compute unit* is whatever a group's items must share: NVIDIA's multiprocessor, AMD's compute
//! unit or work-group processor, Intel's subslice, Apple's or Arm's core.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ComputeUnit {
    /// Items that run in lockstep: a warp or wavefront.
    pub lockstep_items: u64,
    /// The most that it holds at once.
    pub resident_items: u64,
    pub resident_groups: u64,
    pub registers: Registers,
    pub local: LocalMemory,
}

/// Registers are counted in words of four bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Registers {
    pub unit_bytes: u64,
    /// Equal parts of those bytes. Items in lockstep lie in one of them.
    pub files: u64,
    /// An item gets a multiple of `step`, and at most `most_each`.
    pub step: u64,
    pub most_each: u64,
    pub compiler: Compiler,
}

/// Whose compiler hands out the registers. Each needs a different number for the same kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compiler {
    Nvidia,
    Amd,
    Intel,
    /// One that we have never run.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocalMemory {
    pub unit_bytes: u64,
    pub sharing: Sharing,
    pub steps: Steps,
    /// What the driver may add to a kernel's arrays, which counts against a group's limit.
    pub driver_bytes: u64,
    /// What each resident group takes on top of that.
    pub overhead_bytes: u64,
    /// It serves this many bytes at once, if they lie in different banks.
    pub bank_bytes: u64,
}

/// What else has a claim on local memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sharing {
    /// Nothing, so tiles may fill it to the last byte.
    Dedicated,
    /// The first-level cache has what groups leave. Groups that keep to the reported limit are
    /// given `plain_bytes` in all.
    WithCache { plain_bytes: u64 },
}

/// The sizes in which a group gets local memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Steps {
    MultiplesOf(u64),
    /// In KiB, ascending.
    Listed(&'static [u64]),
}

impl Steps {
    /// What a group gets that asks for `bytes`.
    pub fn up(self, bytes: u64) -> u64 {
        match self {
            Self::MultiplesOf(step) => bytes.next_multiple_of(step),
            Self::Listed(_) if bytes == 0 => 0,
            Self::Listed(sizes) => {
                sizes.iter().map(|kib| kib << 10).find(|&size| size >= bytes).unwrap_or(bytes)
            }
        }
    }
}

/// How global memory is cached. Both are powers of two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CacheLine {
    pub bytes: u64,
    /// The least that the cache moves.
    pub sector_bytes: u64,
}

//! A launch: one kernel, and how its passes are laid over a GPU's items or a CPU's lanes.

use super::alignment::Alignment;
use super::dim::Coord;
use super::fusion::Fusion;
use super::pass::Pass;

pub const CPU_CACHE_LINE_BYTES: u64 = 64;
/// The line of NVIDIA's caches, which is what PTX's `discard` drops. Only fused kernels go by it.
pub const GPU_CACHE_LINE_BYTES: u64 = 128;

#[derive(Clone, Debug, PartialEq)]
pub enum Launch {
    Gpu(GpuLaunch),
    Cpu(CpuLaunch),
}

/// A work-group has a tile. Its items share the butterflies, and exchange through local memory.
#[derive(Clone, Debug, PartialEq)]
pub struct GpuLaunch {
    /// More than one only with `fusion`.
    pub passes: Vec<GpuPass>,
    pub fusion: Option<Fusion>,
    pub group_size: u64,
    /// The cap on an item's registers, where the compiler takes one.
    pub registers: Option<u64>,
    /// What the exchanges may take, padding included.
    pub exchange_bytes: u64,
    pub banks: Banks,
    pub roots: RootSource,
}

/// Local memory serves `bytes` at once, if they lie in different banks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Banks {
    pub bytes: u64,
    pub spreading: Spreading,
}

/// What may keep neighbouring items in different banks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spreading {
    Padding,
    PaddingOrSwizzle,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GpuPass {
    pub pass: Pass,
    /// The items of the group that work on it.
    pub items: u64,
    pub parts: Parts,
    pub alignment: Alignment,
}

/// How real and imaginary parts go through local memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Parts {
    Together,
    /// One after the other, which takes half the memory and twice the barriers.
    InTurn,
}

impl Parts {
    /// How often local memory is written and read in one exchange.
    pub fn trips(self) -> u64 {
        if self == Self::InTurn { 2 } else { 1 }
    }
}

/// Where a kernel gets its roots of unity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RootSource {
    Tables,
    /// From a series. That spares a buffer, each of which adds to the time of a launch.
    Computed,
}

/// One work-item has a tile. It loops over the butterflies, a vector of them at a time.
#[derive(Clone, Debug, PartialEq)]
pub struct CpuLaunch {
    pub pass: Pass,
    pub lanes: u64,
    /// For each exchange, the coordinate that is contiguous in it.
    pub contiguous: Vec<Coord>,
}

impl Launch {
    pub fn gpu(&self) -> Option<&GpuLaunch> {
        if let Self::Gpu(launch) = self { Some(launch) } else { None }
    }

    pub fn passes(&self) -> Vec<&Pass> {
        match self {
            Self::Gpu(launch) => launch.passes.iter().map(|mapped| &mapped.pass).collect(),
            Self::Cpu(launch) => vec![&launch.pass],
        }
    }

    pub fn group_size(&self) -> u64 {
        self.gpu().map_or(1, |launch| launch.group_size)
    }

    pub fn fusion(&self) -> Option<&Fusion> {
        self.gpu()?.fusion.as_ref()
    }
}

//! The envelope itself: plain data, which the planner reads and tests can invent.

use super::rates::Rates;
use super::unit::{CacheLine, ComputeUnit};

/// How a tile is laid over work-items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mapping {
    /// Many items to a group, data in registers, exchanges through local memory.
    Gpu,
    /// One item to a group, vector lanes across lines, exchanges through private memory.
    Cpu,
}

/// What a vendor offers beyond OpenCL 1.2. The default is none of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cli", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct Extras {
    /// A statically sized local array may be this large, though the device reports less.
    pub large_local_bytes: Option<u64>,
    /// A group may have this many items, though the device reports fewer.
    pub large_group_items: Option<u64>,
    /// Inline PTX with acquire and release works, so one kernel can hold several passes.
    pub fused_passes: bool,
    /// Such a kernel may also drop lines from the cache without writing them back.
    pub discards: bool,
    /// `-cl-nv-maxrregcount` bounds an item's registers, and a group whose registers then fit in
    /// a compute unit launches.
    pub register_cap: bool,
}

impl Extras {
    pub const NONE: Self = Self {
        large_local_bytes: None,
        large_group_items: None,
        fused_passes: false,
        discards: false,
        register_cap: false,
    };

    /// What both have.
    pub fn common(self, other: Self) -> Self {
        Self {
            large_local_bytes: self.large_local_bytes.min(other.large_local_bytes),
            large_group_items: self.large_group_items.min(other.large_group_items),
            fused_passes: self.fused_passes && other.fused_passes,
            discards: self.discards && other.discards,
            register_cap: self.register_cap && other.register_cap,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Envelope {
    pub mapping: Mapping,
    pub compute_units: u64,
    /// Most items in a one-dimensional work-group.
    pub max_group: u64,
    pub local_bytes: u64,
    /// Of a GPU.
    pub unit: ComputeUnit,
    pub line: CacheLine,
    /// What an item needs beyond the planner's estimate. It is 0 until a kernel has spilled.
    pub spare_registers: u64,
    /// The native vector of a CPU: 16, 32 or 64.
    pub vector_bytes: u64,
    /// Private memory that one work-item of a CPU may use.
    pub private_bytes: u64,
    /// The last-level cache, which all compute units share.
    pub cache_bytes: u64,
    pub max_buffer_bytes: u64,
    pub fp64: bool,
    /// For the model of a GPU's time.
    pub rates: Rates,
    pub extras: Extras,
}

impl Envelope {
    /// Allows at most `items` in a group, with extras or without.
    pub fn narrow_groups(&mut self, items: u64) {
        self.max_group = self.max_group.min(items).max(1);
        let large = self.extras.large_group_items.min(Some(items));
        self.extras.large_group_items = large.filter(|&large| large > self.max_group);
    }
}

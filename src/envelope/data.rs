//! The envelope itself: plain data, which the planner reads and tests can invent.

use super::rates::Rates;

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
    /// Inline PTX with acquire and release works, so one kernel can hold several passes.
    pub fused_passes: bool,
    /// Such a kernel may also drop lines from the cache without writing them back.
    pub discards: bool,
    /// `-cl-nv-maxrregcount` bounds an item's registers, and a group whose registers then fit in
    /// `Envelope::register_bytes` launches.
    pub register_cap: bool,
}

impl Extras {
    /// What both have.
    pub fn common(self, other: Self) -> Self {
        Self {
            large_local_bytes: self.large_local_bytes.min(other.large_local_bytes),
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
    /// Items that run in lockstep: a warp or wavefront.
    pub lockstep_items: u64,
    /// The register file of one compute unit of a GPU.
    pub register_bytes: u64,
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

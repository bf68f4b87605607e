//! What a device says about itself.

use opencl3::platform::Platform;

use crate::error::Result;
use crate::opencl::{Device, failed};

/// A device's answers, before anything is made of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct Facts {
    pub name: String,
    pub vendor_id: u32,
    pub version: String,
    pub driver_version: String,
    pub platform_name: String,
    pub platform_version: String,
    pub extensions: String,
    /// A `cl_device_type`.
    pub kind: u64,
    pub compute_units: u64,
    pub max_group: u64,
    pub local_bytes: u64,
    pub cache_bytes: u64,
    pub memory_bytes: u64,
    pub max_buffer_bytes: u64,
    pub native_floats: u64,
    /// NVIDIA's compute capability.
    pub capability: Option<(u32, u32)>,
    /// The width of AMD's wavefront.
    pub wavefront: Option<u64>,
    /// The largest group that AMD's driver launches. `max_group` is the one that it prefers.
    pub amd_max_group: Option<u64>,
    /// It has no 64-bit integers, which only the embedded profile allows.
    pub lacks_long: bool,
}

impl Facts {
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.split_whitespace().any(|extension| extension == name)
    }

    /// All that decides whether a compiled program fits this device and driver.
    pub fn identity(&self) -> String {
        let Self { name, version, driver_version, platform_name, platform_version, .. } = self;
        [name, version, driver_version, platform_name, platform_version, &self.extensions]
            .map(String::as_str)
            .join("\n")
    }
}

impl Device {
    pub fn facts(&self) -> Result<Facts> {
        // The size that a driver reports may reach past the NUL, as Wine's does.
        let trimmed = |text: String| text.split('\0').next().unwrap_or_default().trim().to_owned();
        let platform = Platform::new(self.ask(|device| device.platform())?);
        let platform_name = trimmed(platform.name().map_err(failed("clGetPlatformInfo"))?);
        let platform_version = trimmed(platform.version().map_err(failed("clGetPlatformInfo"))?);
        self.ask(|device| {
            let widest = device.max_work_item_sizes()?.first().copied().unwrap_or(1);
            let mut facts = Facts {
                name: trimmed(device.name()?),
                vendor_id: device.vendor_id()?,
                version: trimmed(device.version()?),
                driver_version: trimmed(device.driver_version()?),
                platform_name,
                platform_version,
                extensions: trimmed(device.extensions()?),
                kind: device.dev_type()?,
                compute_units: device.max_compute_units()?.into(),
                max_group: device.max_work_group_size()?.min(widest) as u64,
                local_bytes: device.local_mem_size()?,
                cache_bytes: device.global_mem_cache_size()?,
                memory_bytes: device.global_mem_size()?,
                max_buffer_bytes: device.max_mem_alloc_size()?,
                native_floats: device.native_vector_width_float()?.into(),
                ..Facts::default()
            };
            facts.lacks_long =
                device.profile()?.contains("EMBEDDED") && !facts.has_extension("cles_khr_int64");
            if facts.has_extension("cl_nv_device_attribute_query") {
                let major = device.compute_capability_major_nv()?;
                facts.capability = Some((major, device.compute_capability_minor_nv()?));
            }
            if facts.has_extension("cl_amd_device_attribute_query") {
                // AMD's CPU device names the extension, but refuses these queries.
                facts.wavefront = device.wavefront_width_amd().ok().map(u64::from);
                facts.amd_max_group = device.max_work_group_size_amd().ok().map(|n| n as u64);
            }
            Ok(facts)
        })
    }
}

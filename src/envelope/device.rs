//! What a device says about itself.

use opencl_sys::*;

use super::driver::{Plain, counted, query, query_list, text};
use crate::error::Result;

counted! {
    /// A device or sub-device.
    Device, clRetainDevice, clReleaseDevice
}

/// A device's answers, before anything is made of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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
    pub max_buffer_bytes: u64,
    pub native_floats: u64,
    /// NVIDIA's compute capability.
    pub capability: Option<(u32, u32)>,
    /// The width of AMD's wavefront.
    pub wavefront: Option<u64>,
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
        let platform = self.value(CL_DEVICE_PLATFORM)?;
        let platform_text = |name| {
            query_list("clGetPlatformInfo", |size, out, needed| {
                // SAFETY: a live device's platform is live, and `out` holds `size` bytes.
                unsafe { clGetPlatformInfo(platform, name, size, out, needed) }
            })
            .map(text)
        };
        let widest = self.list::<usize>(CL_DEVICE_MAX_WORK_ITEM_SIZES)?.first().copied();
        let largest = self.value::<usize>(CL_DEVICE_MAX_WORK_GROUP_SIZE)?;
        let mut facts = Facts {
            name: text(self.list(CL_DEVICE_NAME)?),
            vendor_id: self.value(CL_DEVICE_VENDOR_ID)?,
            version: text(self.list(CL_DEVICE_VERSION)?),
            driver_version: text(self.list(CL_DRIVER_VERSION)?),
            platform_name: platform_text(CL_PLATFORM_NAME)?,
            platform_version: platform_text(CL_PLATFORM_VERSION)?,
            extensions: text(self.list(CL_DEVICE_EXTENSIONS)?),
            kind: self.value(CL_DEVICE_TYPE)?,
            compute_units: self.value::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS)?.into(),
            max_group: largest.min(widest.unwrap_or(1)) as u64,
            local_bytes: self.local_bytes()?,
            cache_bytes: self.value(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE)?,
            max_buffer_bytes: self.value(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?,
            native_floats: self.value::<u32>(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT)?.into(),
            capability: None,
            wavefront: None,
        };
        if facts.has_extension("cl_nv_device_attribute_query") {
            facts.capability = Some((
                self.value(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV)?,
                self.value(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV)?,
            ));
        }
        if facts.has_extension("cl_amd_device_attribute_query") {
            // AMD's CPU device names the extension, but refuses this query.
            facts.wavefront = self.value::<u32>(CL_DEVICE_WAVEFRONT_WIDTH_AMD).ok().map(u64::from);
        }
        Ok(facts)
    }

    /// The local memory that the device reports.
    pub fn local_bytes(&self) -> Result<u64> {
        self.value(CL_DEVICE_LOCAL_MEM_SIZE)
    }

    fn value<T: Plain>(&self, name: cl_device_info) -> Result<T> {
        query("clGetDeviceInfo", |size, out, needed| {
            // SAFETY: the device is live, and `out` holds `size` bytes.
            unsafe { clGetDeviceInfo(self.raw(), name, size, out, needed) }
        })
    }

    fn list<T: Plain>(&self, name: cl_device_info) -> Result<Vec<T>> {
        query_list("clGetDeviceInfo", |size, out, needed| {
            // SAFETY: the device is live, and `out` holds `size` bytes.
            unsafe { clGetDeviceInfo(self.raw(), name, size, out, needed) }
        })
    }
}

//! Finding the OpenCL devices, choosing one, and the `devices` command.

use std::ffi::OsString;
use std::io::Write;
use std::sync::LazyLock;

use anyhow::{Context as _, Result, ensure};
use clFFT::envelope::{self, Envelope, Facts, Mapping};
use clFFT::runtime;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU};
use opencl3::types::cl_device_id;

use crate::case::suite::{self, Suite};
use crate::case::workload::Workload;
use crate::case::{Scalar, Size};

const NVIDIA: u32 = 0x10de;
pub const GPU_FILL: Size = Size(512 << 20);

/// The variables before the first OpenCL call, for workers to inherit. Khronos's loader cuts
/// `OCL_ICD_FILENAMES` short in place, and a worker would then find fewer devices.
pub static FIRST_ENVIRONMENT: LazyLock<Vec<(OsString, OsString)>> =
    LazyLock::new(|| std::env::vars_os().collect());

#[derive(Clone, Debug, clap::Args)]
pub struct DeviceChoice {
    /// The device: its number in `clfft devices`, or part of its name [default: the first GPU, or
    /// else the first device]
    #[arg(short, long, env = "CLFFT_DEVICE")]
    device: Option<String>,
}

pub struct ListedDevice {
    /// Its place in `all`, which is the same in every process.
    pub index: usize,
    pub id: cl_device_id,
    pub facts: Facts,
    pub memory_bytes: u64,
}

impl ListedDevice {
    pub fn all() -> Result<Vec<Self>> {
        LazyLock::force(&FIRST_ENVIRONMENT);
        // A loader with no driver, and a platform with no device, answer with errors.
        let platforms = opencl3::platform::get_platforms().unwrap_or_default();
        let ids =
            platforms.iter().flat_map(|p| p.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
        let describe = |(index, id)| -> Result<Self> {
            // SAFETY: the driver just listed the device.
            let facts = unsafe { envelope::Device::retain(id) }?.facts()?;
            let memory_bytes = opencl3::device::Device::new(id).global_mem_size()?;
            Ok(Self { index, id, facts, memory_bytes })
        };
        let devices = ids.enumerate().map(describe).collect::<Result<Vec<_>>>()?;
        ensure!(
            !devices.is_empty(),
            "there is no OpenCL device. Install your GPU's OpenCL driver, or PoCL to run on the \
             CPU (Debian and Ubuntu: apt install pocl-opencl-icd); `clinfo -l` then lists it"
        );
        Ok(devices)
    }

    pub fn is_cpu(&self) -> bool {
        self.facts.kind & CL_DEVICE_TYPE_CPU != 0
    }

    pub fn is_nvidia(&self) -> bool {
        self.facts.vendor_id == NVIDIA
    }

    /// The suite that the benchmark runs by default.
    pub fn suite(&self) -> &'static Suite {
        if self.is_cpu() { &suite::CPU } else { &suite::GPU }
    }

    /// The input's size for a case that names no batch: far beyond a GPU's caches.
    pub fn fill(&self) -> Size {
        let wanted = if self.is_cpu() { 16 << 20 } else { GPU_FILL.0 };
        Size(wanted.min(1 << (self.facts.max_buffer_bytes / 2).max(1).ilog2()))
    }

    /// Why the device cannot run `workload`, whatever the library.
    pub fn obstacle_to(&self, workload: &Workload) -> Option<String> {
        if workload.case.scalar == Scalar::F64
            && self.facts.envelope().is_ok_and(|found| !found.fp64)
        {
            return Some("the device has no double precision".into());
        }
        let (bytes, largest) = (workload.largest_buffer_bytes(), self.facts.max_buffer_bytes);
        if bytes > largest {
            return Some(format!(
                "the data does not fit the device's largest buffer, of {}",
                Size(largest)
            ));
        }
        (bytes * workload.buffer_count() > self.memory_bytes).then(|| {
            format!("the data does not fit the device's memory, of {}", Size(self.memory_bytes))
        })
    }

    pub fn title(&self) -> String {
        let Facts { name, platform_name, driver_version, .. } = &self.facts;
        format!("{} ({platform_name}, driver {driver_version})", name.trim())
    }

    /// What the library will plan for, with the vendor extras tried out.
    pub fn envelope(&self) -> Result<Envelope> {
        let context = opencl3::context::Context::from_device(&self.id.into())
            .with_context(|| format!("cannot open {}", self.title()))?;
        // SAFETY: both are live.
        let (context, device) = unsafe {
            (runtime::Context::retain(context.get())?, envelope::Device::retain(self.id)?)
        };

        Ok(runtime::probed_envelope(&context, &device)?)
    }
}

impl DeviceChoice {
    pub fn find(&self) -> Result<ListedDevice> {
        let mut devices = ListedDevice::all()?;
        let Some(wanted) = &self.device else {
            let gpu = devices.iter().position(|device| device.facts.kind & CL_DEVICE_TYPE_GPU != 0);
            return Ok(devices.swap_remove(gpu.unwrap_or(0)));
        };
        let numbered = wanted.parse().ok().filter(|&index: &usize| index < devices.len());
        // A single digit is a wrong number, not a part of a name.
        let named = |device: &ListedDevice| {
            wanted.len() > 1 && device.title().to_lowercase().contains(&wanted.to_lowercase())
        };
        let index = numbered.or_else(|| devices.iter().position(named)).with_context(|| {
            let lines =
                devices.iter().map(|device| format!("\n  {}: {}", device.index, device.title()));
            format!("no device is {wanted:?}. The devices are:{}", String::from_iter(lines))
        })?;
        Ok(devices.swap_remove(index))
    }
}

pub fn list(out: &mut dyn Write) -> Result<()> {
    for device in ListedDevice::all()? {
        writeln!(out, "{}: {}", device.index, device.title())?;
        describe(&device, out)?;
    }
    Ok(())
}

/// What the prober found, a line for each fact.
pub fn describe(device: &ListedDevice, out: &mut dyn Write) -> Result<()> {
    let facts =
        device.envelope().map_or_else(|e| vec![("unusable", format!("{e:#}"))], |e| facts(&e));
    let memory = Size(device.memory_bytes).to_string();
    let answers = [("version", device.facts.version.clone()), ("memory", memory)];
    let family = device.facts.family().map(|it| ("family", format!("{}: {}", it.name, it.title)));
    for (name, value) in answers.into_iter().chain(family).chain(facts) {
        writeln!(out, "   {name:<17} {value}")?;
    }
    Ok(())
}

fn facts(envelope: &Envelope) -> Vec<(&'static str, String)> {
    let size = |bytes| Size(bytes).to_string();
    let mut facts = match envelope.mapping {
        Mapping::Gpu => vec![
            ("kernels for", "a GPU".into()),
            ("largest group", format!("{} items", envelope.max_group)),
            ("lockstep", format!("{} items", envelope.unit.lockstep_items)),
            ("local memory", size(envelope.local_bytes)),
            ("registers a unit", size(envelope.unit.registers.unit_bytes)),
            ("registers an item", envelope.unit.registers.most_each.to_string()),
        ],
        Mapping::Cpu => vec![
            ("kernels for", "a CPU".into()),
            ("vectors", format!("{} bytes", envelope.vector_bytes)),
            ("private memory", size(envelope.private_bytes)),
        ],
    };
    let found = envelope.extras;
    let extras = [
        found.large_local_bytes.map(|bytes| format!("{} of local memory", size(bytes))),
        found.large_group_items.map(|items| format!("groups of {items} items")),
        found.fused_passes.then(|| "fused passes".into()),
        found.discards.then(|| "cache discards".into()),
        found.register_cap.then(|| "register cap".into()),
    ];
    let extras = extras.into_iter().flatten().reduce(|all, next| format!("{all}, {next}"));
    facts.extend([
        ("compute units", envelope.compute_units.to_string()),
        ("last-level cache", size(envelope.cache_bytes)),
        ("largest buffer", size(envelope.max_buffer_bytes)),
        ("double precision", if envelope.fp64 { "yes" } else { "no" }.into()),
        ("vendor extras", extras.unwrap_or("none".into())),
    ]);
    facts
}

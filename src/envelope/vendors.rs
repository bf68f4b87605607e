//! From a device's answers to its envelope. All that we know of particular vendors is here.

use opencl3::device::{CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU};
use opencl3::memory::{CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, cl_mem_flags};

use super::data::{Envelope, Extras, Mapping};
use super::facts::Facts;
use super::rates::Rates;

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;

/// What OpenCL has no query for.
struct Family {
    matches: fn(&Facts) -> bool,
    mapping: Mapping,
    lockstep_items: u64,
    register_bytes: u64,
    /// The least stack that the runtime's worker threads have.
    stack_bytes: fn() -> u64,
}

const OTHER: Family = Family {
    matches: |_| true,
    mapping: Mapping::Gpu,
    lockstep_items: 32,
    register_bytes: 128 * KIB,
    stack_bytes: || default_thread_stack().min(512 * KIB),
};

/// The first match holds.
const FAMILIES: &[Family] = &[
    // These call themselves CPUs, but run GPU kernels on a model of a GPU.
    Family {
        matches: |d| is_oclgrind(d) || d.name.contains("llvmpipe"),
        lockstep_items: 8,
        register_bytes: 256 * KIB,
        ..OTHER
    },
    // PoCL's workers are pthreads with default attributes.
    Family { matches: is_pocl_cpu, stack_bytes: default_thread_stack, ..CPU },
    // Intel's workers have 4 MiB, but it also runs groups on the thread that waits for them.
    Family {
        matches: |d| is_cpu(d) && d.platform_name.contains("Intel"),
        stack_bytes: default_thread_stack,
        ..CPU
    },
    CPU,
    // NVIDIA
    Family { matches: |d| d.capability.is_some(), register_bytes: 256 * KIB, ..OTHER },
    // AMD
    Family {
        matches: |d| d.vendor_id == 0x1002 || d.name.contains("Radeon"),
        lockstep_items: 64,
        register_bytes: 256 * KIB,
        ..OTHER
    },
    // Intel counts each execution unit, of 7 threads with 4 KiB, as a compute unit. A group
    // spreads over at least 8 of them.
    Family {
        matches: |d| d.vendor_id == 0x8086,
        lockstep_items: 16,
        register_bytes: 224 * KIB,
        ..OTHER
    },
    Family { matches: |d| d.name.starts_with("Apple"), register_bytes: 192 * KIB, ..OTHER },
];

/// The GPU figures serve when `CLFFT_LIMITS` forces that mapping, and are those of common GPUs.
const CPU: Family =
    Family { matches: is_cpu, mapping: Mapping::Cpu, register_bytes: 256 * KIB, ..OTHER };

struct NvidiaPart {
    capability: (u32, u32),
    /// The most that a block can opt in to. The driver reports 48 KiB.
    local_bytes: u64,
    /// The least L2 among the common parts. The driver reports the sum of the L1s.
    cache_bytes: u64,
}

const NVIDIA_PARTS: &[NvidiaPart] = &[
    NvidiaPart { capability: (7, 0), local_bytes: 96 * KIB, cache_bytes: 4 * MIB },
    NvidiaPart { capability: (7, 5), local_bytes: 64 * KIB, cache_bytes: MIB },
    NvidiaPart { capability: (8, 0), local_bytes: 163 * KIB, cache_bytes: 24 * MIB },
    NvidiaPart { capability: (8, 6), local_bytes: 99 * KIB, cache_bytes: 2 * MIB },
    NvidiaPart { capability: (8, 7), local_bytes: 163 * KIB, cache_bytes: 2 * MIB },
    NvidiaPart { capability: (8, 9), local_bytes: 99 * KIB, cache_bytes: 12 * MIB },
    NvidiaPart { capability: (9, 0), local_bytes: 227 * KIB, cache_bytes: 50 * MIB },
    NvidiaPart { capability: (10, 0), local_bytes: 227 * KIB, cache_bytes: 50 * MIB },
    NvidiaPart { capability: (12, 0), local_bytes: 99 * KIB, cache_bytes: 24 * MIB },
];

/// The multiprocessors of the smallest whole part with capability 8.0, 9.0 or 10.0. One with
/// fewer is a partition, and has only its share of the L2.
fn whole_part_units(capability: (u32, u32)) -> u64 {
    match capability {
        (8, 0) => 56,
        (9 | 10, 0) => 114,
        _ => 1,
    }
}

pub(super) fn envelope(facts: &Facts) -> Envelope {
    let family = FAMILIES.iter().find(|family| (family.matches)(facts)).unwrap_or(&OTHER);
    let portable = Envelope {
        mapping: family.mapping,
        compute_units: facts.compute_units.max(1),
        max_group: facts.max_group.max(1),
        local_bytes: facts.local_bytes,
        lockstep_items: facts.wavefront.filter(|&n| n > 0).unwrap_or(family.lockstep_items),
        register_bytes: family.register_bytes,
        spare_registers: 0,
        vector_bytes: (4 * facts.native_floats).clamp(16, 64).next_power_of_two(),
        // The other half is for spills, the runtime's frames and thread-local data.
        private_bytes: (family.stack_bytes)().min(2 * MIB) / 2,
        cache_bytes: facts.cache_bytes.max(256 * KIB),
        max_buffer_bytes: facts.max_buffer_bytes,
        fp64: facts.has_extension("cl_khr_fp64") || facts.has_extension("cl_amd_fp64"),
        rates: Rates::H100,
        extras: Extras::default(),
    };
    match facts.capability {
        Some(capability) => nvidia(portable, capability, facts),
        None => portable,
    }
}

fn nvidia(portable: Envelope, capability: (u32, u32), facts: &Facts) -> Envelope {
    let part = NVIDIA_PARTS.iter().find(|part| part.capability == capability);
    let whole = whole_part_units(capability);
    let share = |l2: u64| l2 * portable.compute_units.min(whole) / whole;
    let extras = Extras {
        // The driver adds a few bytes of its own to each kernel.
        large_local_bytes: part.map(|part| part.local_bytes - KIB),
        fused_passes: capability >= (7, 0),
        discards: capability >= (8, 0),
        register_cap: true,
    };
    let own_driver = facts.platform_name.contains("NVIDIA");
    Envelope {
        cache_bytes: part.map_or(MIB, |part| share(part.cache_bytes)),
        extras: if own_driver { extras } else { Extras::default() },
        ..portable
    }
}

impl Facts {
    /// Whether the driver survives calls from several threads at once, as OpenCL demands.
    pub fn is_thread_safe(&self) -> bool {
        !is_oclgrind(self)
    }

    /// The flags for a large buffer of ours. PoCL would allocate it at its first use, and abort
    /// the process if it cannot; host memory it allocates at once, or reports that it cannot.
    pub fn allocation_flags(&self) -> cl_mem_flags {
        CL_MEM_READ_WRITE | if is_pocl_cpu(self) { CL_MEM_ALLOC_HOST_PTR } else { 0 }
    }

    /// Whether the driver makes a kernel's machine code only when it is first launched.
    pub fn compiles_at_launch(&self) -> bool {
        is_pocl_cpu(self)
    }
}

fn is_oclgrind(facts: &Facts) -> bool {
    facts.platform_name.contains("Oclgrind")
}

fn is_pocl_cpu(facts: &Facts) -> bool {
    is_cpu(facts) && facts.platform_name == "Portable Computing Language"
}

fn is_cpu(facts: &Facts) -> bool {
    facts.kind & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU) == CL_DEVICE_TYPE_CPU
}

/// The stack of a thread that asks for no particular size.
#[cfg(unix)]
fn default_thread_stack() -> u64 {
    let mut attributes = std::mem::MaybeUninit::uninit();
    let mut bytes = 128 << 10;
    // SAFETY: the attributes are used only between their initialisation and their destruction.
    unsafe {
        if libc::pthread_attr_init(attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstacksize(attributes.as_ptr(), &mut bytes);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    bytes as u64
}

/// The linker's default.
#[cfg(not(unix))]
fn default_thread_stack() -> u64 {
    MIB
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gpu(platform: &str, name: &str, vendor_id: u32) -> Facts {
        Facts {
            name: name.into(),
            platform_name: platform.into(),
            vendor_id,
            kind: CL_DEVICE_TYPE_GPU,
            compute_units: 132,
            cache_bytes: 4224 * KIB,
            ..Facts::default()
        }
    }

    #[test]
    fn nvidia_limits_follow_the_compute_capability() {
        let part = |capability, compute_units| {
            let capability = Some(capability);
            envelope(&Facts { capability, compute_units, ..gpu("NVIDIA CUDA", "", 0x10de) })
        };
        let h100 = part((9, 0), 132);
        assert_eq!((h100.cache_bytes, h100.extras.large_local_bytes), (50 * MIB, Some(226 * KIB)));
        assert!(h100.extras.fused_passes);
        assert!(part((9, 0), 16).cache_bytes < 8 * MIB);
        assert_eq!(part((6, 1), 20).extras, Extras { register_cap: true, ..Extras::default() });
    }

    #[test]
    fn only_true_cpus_get_the_cpu_mapping() {
        let mapping =
            |platform, name, kind| envelope(&Facts { kind, ..gpu(platform, name, 0x8086) }).mapping;
        assert_eq!(mapping("Portable Computing Language", "", CL_DEVICE_TYPE_CPU), Mapping::Cpu);
        assert_eq!(mapping("Apple", "Intel(R) Core(TM)", CL_DEVICE_TYPE_CPU), Mapping::Cpu);
        assert_eq!(mapping("rusticl", "llvmpipe (LLVM 15)", CL_DEVICE_TYPE_CPU), Mapping::Gpu);
        assert_eq!(mapping("Oclgrind", "Oclgrind Simulator", 0xf), Mapping::Gpu);
        assert_eq!(mapping("Intel(R) OpenCL Graphics", "Arc", CL_DEVICE_TYPE_GPU), Mapping::Gpu);
    }

    #[test]
    fn other_vendors_get_no_extras() {
        let amd = envelope(&Facts { wavefront: Some(32), ..gpu("AMD", "gfx1100", 0x1002) });
        assert_eq!((amd.lockstep_items, amd.extras), (32, Extras::default()));
        let pocl_cuda = gpu("Portable Computing Language", "NVIDIA H100", 0x10de);
        let pocl_cuda = envelope(&Facts { capability: Some((9, 0)), ..pocl_cuda });
        assert_eq!(pocl_cuda.extras, Extras::default());
    }
}

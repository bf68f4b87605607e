//! What we know of drivers: which devices are CPUs, and how each driver behaves.

use opencl3::device::{CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU};
use opencl3::memory::{CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, cl_mem_flags};

use super::data::{Envelope, Mapping};
use super::facts::Facts;
use super::families::{Family, KIB, MIB, answered, believe_cache, parts};

/// How a driver tells what a kernel keeps in memory for want of registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpillReport {
    /// As `CL_KERNEL_PRIVATE_MEM_SIZE`, for an item.
    Private,
    /// As `CL_KERNEL_SPILL_MEM_SIZE_INTEL`, for a thread of eight items or more.
    IntelThread,
}

impl Facts {
    /// `None` for a CPU.
    pub fn family(&self) -> Option<&'static Family> {
        (!is_cpu(self) && !is_simulator(self) || self.capability.is_some())
            .then(|| Family::of(self))
    }

    /// Before any variable narrows it.
    pub(super) fn own_envelope(&self) -> Envelope {
        // The other half of the stack is for spills, the runtime's frames and thread-local data.
        let private_bytes = self.stack_bytes().min(2 * MIB) / 2;
        let envelope = self.family().map_or_else(|| self.on_cpu(), |family| family.envelope(self));
        Envelope { private_bytes, ..envelope }
    }

    /// Where a CPU runs a GPU's kernels it is to test them, so they are planned as an H100's are.
    fn on_cpu(&self) -> Envelope {
        let mut envelope = answered(&parts::SM_90, self);
        believe_cache(&mut envelope, self);
        if is_simulator(self) {
            envelope.unit.lockstep_items = 8;
        } else {
            envelope.mapping = Mapping::Cpu;
        }
        envelope
    }

    /// The least that the runtime's worker threads have.
    fn stack_bytes(&self) -> u64 {
        // PoCL's workers are pthreads with default attributes. Intel's have 4 MiB, but it also runs
        // groups on the thread that waits for them.
        let is_known = is_pocl(self) || self.platform_name.contains("Intel");
        default_thread_stack().min(if is_cpu(self) && is_known { u64::MAX } else { 512 * KIB })
    }

    /// A CPU's private memory is no sign of a spill, and PoCL measures none.
    pub fn spill_report(&self) -> Option<SpillReport> {
        let is_intels = self.has_extension("cl_intel_required_subgroup_size");
        let report = if is_intels { SpillReport::IntelThread } else { SpillReport::Private };
        (self.family().is_some() && !is_pocl(self)).then_some(report)
    }

    /// Why this driver's compiler may refuse kernels that are plain OpenCL C.
    pub fn compiler_remark(&self) -> Option<&'static str> {
        (self.platform_name == "clvk").then_some(
            "clvk is not supported: the kernels need 64-bit integers and casts from pointers to \
             integers, which its compiler may lack",
        )
    }

    /// Whether the driver survives calls from several threads at once, as OpenCL demands.
    pub fn is_thread_safe(&self) -> bool {
        !is_oclgrind(self)
    }

    /// The flags for a large buffer of ours. PoCL would allocate it at its first use, and abort
    /// the process if it cannot; host memory it allocates at once, or reports that it cannot.
    pub fn allocation_flags(&self) -> cl_mem_flags {
        CL_MEM_READ_WRITE | if is_cpu(self) && is_pocl(self) { CL_MEM_ALLOC_HOST_PTR } else { 0 }
    }

    /// Whether the driver makes a kernel's machine code only when it is first launched.
    pub fn compiles_at_launch(&self) -> bool {
        is_cpu(self) && is_pocl(self)
    }
}

fn is_oclgrind(facts: &Facts) -> bool {
    facts.platform_name.contains("Oclgrind")
}

/// These call themselves CPUs, but run GPU kernels on a model of a GPU.
fn is_simulator(facts: &Facts) -> bool {
    is_oclgrind(facts) || facts.name.contains("llvmpipe")
}

fn is_pocl(facts: &Facts) -> bool {
    facts.platform_name == "Portable Computing Language"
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

    #[test]
    fn only_true_cpus_get_the_cpu_mapping() {
        let mapping = |platform: &str, name: &str, kind| {
            let (name, platform_name) = (name.into(), platform.into());
            Facts { name, platform_name, kind, ..Facts::default() }.own_envelope().mapping
        };
        assert_eq!(mapping("Portable Computing Language", "", CL_DEVICE_TYPE_CPU), Mapping::Cpu);
        assert_eq!(mapping("Apple", "Intel(R) Core(TM)", CL_DEVICE_TYPE_CPU), Mapping::Cpu);
        assert_eq!(mapping("rusticl", "llvmpipe (LLVM 15)", CL_DEVICE_TYPE_CPU), Mapping::Gpu);
        assert_eq!(mapping("Oclgrind", "Oclgrind Simulator", 0xf), Mapping::Gpu);
        assert_eq!(mapping("Intel(R) OpenCL Graphics", "Arc", CL_DEVICE_TYPE_GPU), Mapping::Gpu);
    }
}

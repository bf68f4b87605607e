//! Gets all that a program needs onto the device, and checks that it fits there.

use std::sync::{Arc, OnceLock};

use opencl_sys::{CL_INVALID_KERNEL, CL_KERNEL_SPILL_MEM_SIZE_INTEL};

use super::launcher::LoadedKernel;
use super::objects::{Executable, KernelObject};
use super::target::Target;
use super::uploads::{self, RunOnce};
use super::{extras, parallel, programs};
use crate::codegen::{Arg, ENTRY, Kernel, Program};
use crate::envelope::{Envelope, Extras, SpillReport};
use crate::error::{Error, ErrorKind, Result};
use crate::problem::Precision;
use crate::tables::Table;

/// An item that spills more than this costs a tenth of the speed or more.
const HARMLESS_SPILL_BYTES: u64 = 64;

/// Why a schedule cannot be used, as far as another might do better.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Setback {
    /// It relies on extras other than these, which are the ones that work.
    Extras(Extras),
    Build {
        error: Error,
        has_callback: bool,
    },
    /// It was built, but the driver will make no kernel of it. Apple's says so of one too large.
    Unfit(Error),
    Group {
        wanted: u64,
        most: u64,
    },
    Local {
        wanted: u64,
        most: u64,
    },
    /// An item keeps so many bytes in memory, for want of registers.
    Spill(u64),
    Other(Error),
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

/// What becomes of a kernel that keeps too much in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Spills {
    Refused,
    Tolerated,
}

pub(super) struct Assembly<'a> {
    pub target: &'a Target,
    /// As probed, however far the schedule's own was narrowed.
    pub envelope: &'a Envelope,
    pub precision: Precision,
    /// In one slice.
    pub transforms: u64,
    pub program: &'a Program,
    pub relies_on: Extras,
    pub spills: Spills,
    pub run_once: RunOnce,
}

fn tables(kernel: &Kernel) -> impl Iterator<Item = &Table> {
    kernel
        .args
        .iter()
        .filter_map(|arg| if let Arg::Table(table) = arg { Some(table) } else { None })
}

impl Assembly<'_> {
    pub fn load(&self) -> std::result::Result<Vec<LoadedKernel>, Setback> {
        let Self { target, precision, transforms, program: Program { kernels, .. }, .. } = *self;
        let tables_used: Vec<_> = kernels.iter().flat_map(tables).collect();
        // The register cap is a documented option. It is probed only if something is amiss, or for
        // a larger group than the driver admits.
        let needed = Extras { register_cap: false, ..self.relies_on };
        let probes = needed != Extras::default();
        let slow = kernels.iter().filter(|kernel| !programs::is_ready(target, kernel)).count()
            + tables_used.iter().filter(|table| uploads::is_slow(target, table, precision)).count()
            + usize::from(probes && extras::known(target, self.envelope.extras).is_none());

        let working = OnceLock::new();
        let executables: Vec<_> = kernels.iter().map(|_| OnceLock::new()).collect();
        let uploaded: Vec<_> = tables_used.iter().map(|_| OnceLock::new()).collect();
        type Chore<'a> = Box<dyn FnOnce() -> Result<()> + Send + 'a>;
        fn chore<'a, T: Send + Sync>(
            slot: &'a OnceLock<Result<T>>,
            make: impl FnOnce() -> Result<T> + Send + 'a,
        ) -> Chore<'a> {
            Box::new(|| slot.get_or_init(make).as_ref().map(drop).map_err(Error::clone))
        }
        let probe =
            probes.then(|| chore(&working, || extras::confirm(target, self.envelope.extras)));
        let builds = kernels.iter().zip(&executables);
        let builds =
            builds.map(|(k, slot)| chore(slot, move || programs::get(target, k, transforms)));
        let uploads = tables_used.iter().zip(&uploaded);
        let uploads = uploads.map(|(t, slot)| {
            chore(slot, move || uploads::get(target, t, precision, self.run_once))
        });
        let chores = probe.into_iter().chain(builds).chain(uploads);
        let outcome = parallel::for_each(&target.facts, chores, slow, |chore| chore());

        let working = working.into_inner().transpose()?.unwrap_or_default();
        if working.common(needed) != needed {
            return Err(Setback::Extras(working));
        }
        for (kernel, executable) in kernels.iter().zip(&executables) {
            if let Some(Err(error)) = executable.get() {
                if self.relies_on.register_cap {
                    let working = extras::confirm(target, self.envelope.extras)?;
                    if !working.register_cap {
                        return Err(Setback::Extras(working));
                    }
                }
                let mut error = error.clone();
                if let Some(remark) = target.facts.compiler_remark() {
                    error.message = format!("{remark}. {error}");
                }
                return Err(Setback::Build { error, has_callback: kernel.has_callback });
            }
        }
        outcome?;
        let mut uploaded = finished(uploaded);
        let load = |(kernel, executable): (&Kernel, Arc<Executable>)| {
            let own_tables = uploaded.by_ref().take(tables(kernel).count()).collect();
            let object = executable.kernel(ENTRY).map_err(|error| match error.kind {
                ErrorKind::OpenCl(CL_INVALID_KERNEL) => Setback::Unfit(error),
                _ => Setback::Other(error),
            })?;
            let loaded = LoadedKernel::new(kernel, object, executable, own_tables);
            self.check_fit(kernel, &loaded, working).map(|()| loaded)
        };
        kernels.iter().zip(finished(executables)).map(load).collect()
    }

    fn check_fit(
        &self,
        kernel: &Kernel,
        loaded: &LoadedKernel,
        working: Extras,
    ) -> std::result::Result<(), Setback> {
        let Self { target, envelope, .. } = *self;
        let (object, device) = (loaded.object(), target.device.raw());
        let most = object.ask(|kernel| kernel.get_work_group_size(device))? as u64;
        let wanted = kernel.group_size;
        // NVIDIA reports 256 for any kernel. Where the probe has launched more, we go by that.
        if wanted > most && !extras::confirm(target, target.facts.extras())?.register_cap {
            return Err(Setback::Group { wanted, most });
        }
        let large = self.relies_on.large_local_bytes.and(working.large_local_bytes);
        // The probe's kernel had the driver's own few bytes on top of its array, too.
        let most = large.map_or(envelope.local_bytes, |bytes| bytes + 16);
        let wanted = object.ask(|kernel| kernel.get_local_mem_size(device))?;
        if wanted > most {
            return Err(Setback::Local { wanted, most });
        }
        // A callback's private memory is not ours to judge.
        let judged = self.spills == Spills::Refused && !kernel.has_callback;
        let spilled = if judged { self.spilled_bytes(object)? } else { 0 };
        if spilled > HARMLESS_SPILL_BYTES { Err(Setback::Spill(spilled)) } else { Ok(()) }
    }

    /// For each item, or 0 if the driver does not tell.
    fn spilled_bytes(&self, object: &KernelObject) -> Result<u64> {
        let device = self.target.device.raw();
        object.ask(|kernel| match self.target.facts.spill_report() {
            None => Ok(0),
            Some(SpillReport::Private) => kernel.get_private_mem_size(device),
            Some(SpillReport::IntelThread) => {
                let answer = kernel.get_work_group_data(device, CL_KERNEL_SPILL_MEM_SIZE_INTEL)?;
                Ok(answer.try_into().map_or(0, u64::from_ne_bytes) / 8)
            }
        })
    }
}

fn finished<T>(slots: Vec<OnceLock<Result<T>>>) -> impl Iterator<Item = T> {
    slots.into_iter().filter_map(OnceLock::into_inner).flatten()
}

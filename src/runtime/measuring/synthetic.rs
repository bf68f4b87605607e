//! Made-up data on the device: noise to transform, and a fingerprint of the result.

use std::sync::Arc;

use opencl3::memory::CL_MEM_READ_ONLY;

use crate::error::Result;
use crate::opencl::Buffer;
use crate::problem::{Precision, Run, Storage};
use crate::runtime::contexts::ProgramKey;
use crate::runtime::objects::{
    ArgValue, Executable, KernelObject, NdRange, PrivateQueue, Tracking, host_size,
};
use crate::runtime::target::Target;

const SOURCE: &str = include_str!("../../../kernels/measure.cl");
const GROUP: u64 = 64;
/// Few enough that the rounding of a sum hides no wrong result.
const SCALARS_PER_ITEM: u64 = 128;

/// What a buffer is filled with.
#[derive(Clone, Copy)]
pub(super) struct Noise {
    pub seed: u64,
    /// If it is to be the spectrum of something real.
    pub halved: Option<HalvedAxis>,
}

#[derive(Clone, Copy)]
pub(super) struct HalvedAxis {
    /// In scalars.
    pub run: Run,
    pub entry_scalars: u64,
}

/// The kernels for buffers of one type.
pub(super) struct Synthesiser {
    program: Arc<Executable>,
    precision: Precision,
    storage: Storage,
    target: Target,
}

impl Synthesiser {
    pub fn new(target: &Target, precision: Precision, storage: Storage) -> Result<Self> {
        let (real, stored) = (precision.scalar_name(), storage.scalar_name(precision));
        let double = if precision == Precision::Double { " -DDOUBLE" } else { "" };
        let conversion = match storage {
            Storage::Native => "",
            Storage::Half => " -DHALF",
            Storage::Int8 | Storage::Uint8 | Storage::Int16 | Storage::Uint16 => " -DINTEGER",
        };
        let options = format!("-w -DREAL={real} -DSTORED={stored}{double}{conversion}");
        let key = ProgramKey { device: target.device.clone(), options, source: SOURCE.into() };
        let compile = || Executable::compile(&target.context, &target.device, SOURCE, &key.options);
        let program = target.shared.programs.get(&key, 1, compile)?;
        Ok(Self { program, precision, storage, target: target.clone() })
    }

    /// The kernel, and a range with an item for every `SCALARS_PER_ITEM` of `scalars`.
    fn kernel(&self, name: &str, scalars: u64) -> Result<(KernelObject, NdRange)> {
        let kernel = self.program.kernel(name)?;
        let most = kernel.ask(|kernel| kernel.get_work_group_size(self.target.device.raw()))?;
        let group = GROUP.min(self.target.facts.max_group).min(most as u64).max(1);
        let items = host_size(scalars.div_ceil(SCALARS_PER_ITEM).next_multiple_of(group))?;
        Ok((kernel, NdRange { items, group: group as usize, dimensions: 1 }))
    }

    /// # Safety
    /// `buffer` has at least so many `bytes`.
    pub unsafe fn fill(
        &self,
        queue: &PrivateQueue,
        buffer: &Buffer,
        bytes: u64,
        noise: Noise,
    ) -> Result<()> {
        let scalars = bytes / self.storage.scalar_bytes(self.precision);
        let (mut kernel, range) = self.kernel("fill", scalars)?;
        let halved =
            noise.halved.map_or([0; 4], |own| [own.run.n, own.run.pitch, own.entry_scalars, 0]);
        // SAFETY: the buffer is live, and by this function's contract holds all that is written.
        unsafe {
            kernel.set(0, ArgValue::Buffer(buffer.raw()))?;
            kernel.set(1, ArgValue::Words([scalars, noise.seed << 44, SCALARS_PER_ITEM, 0]))?;
            kernel.set(2, ArgValue::Words(halved))?;
            kernel.launch(queue.info().raw, range, &[], Tracking::Untracked).map(drop)
        }
    }

    /// Sums in which each scalar of `runs` from `first` on occurs once, and no other. Two arrays'
    /// sums differ by about the same share as the arrays do.
    ///
    /// # Safety
    /// `buffer` holds those scalars.
    pub unsafe fn fingerprint(
        &self,
        queue: &PrivateQueue,
        buffer: &Buffer,
        first: u64,
        runs: &[Run],
    ) -> Result<Vec<f64>> {
        let Target { context, facts, .. } = &self.target;
        let scalars = runs.iter().map(|run| run.n).product();
        let (mut kernel, range) = self.kernel("fingerprint", scalars)?;
        let words = runs.iter().flat_map(|run| [run.n, run.pitch]).flat_map(u64::to_ne_bytes);
        let axes = Buffer::holding(context, CL_MEM_READ_ONLY, &Vec::from_iter(words))?;
        let bytes = range.items as u64 * self.precision.scalar_bytes();
        let sums = Buffer::new(context, facts, bytes)?;
        // SAFETY: the buffers are live, each item has a sum, and this function's contract has the rest.
        unsafe {
            kernel.set(0, ArgValue::Buffer(buffer.raw()))?;
            kernel.set(1, ArgValue::Words([scalars, runs.len() as u64, first, 0]))?;
            kernel.set(2, ArgValue::Buffer(axes.raw()))?;
            kernel.set(3, ArgValue::Buffer(sums.raw()))?;
            kernel.launch(queue.info().raw, range, &[], Tracking::Untracked)?;
        }
        let sums = queue.read(&sums, host_size(bytes)?)?;
        Ok(match self.precision {
            Precision::Single => {
                sums.as_chunks().0.iter().map(|&b| f32::from_ne_bytes(b).into()).collect()
            }
            Precision::Double => {
                sums.as_chunks().0.iter().map(|&b| f64::from_ne_bytes(b)).collect()
            }
        })
    }
}

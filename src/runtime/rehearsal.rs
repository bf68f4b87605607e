//! A launch that does nothing, so that PoCL's binary of a program holds its machine code.
//!
//! PoCL makes that code when a kernel is first launched, for that size of group and of grid, and
//! a binary holds only what has been made.

use super::arguments;
use super::objects::{Executable, NdRange, PrivateQueue, Tracking};
use super::target::Target;
use crate::codegen::{ENTRY, Kernel};
use crate::error::Result;

/// PoCL has one form of a kernel for narrower grids than this, and one for all others.
const WIDE_GRID: u64 = 1 << 16;

pub(super) struct Rehearsal<'a> {
    kernel: &'a Kernel,
    /// The kernel's source, made to return at once from a two-dimensional launch.
    pub source: String,
}

impl<'a> Rehearsal<'a> {
    /// `None` where none is needed. Larger groups are for GPUs, and run on PoCL only in tests.
    pub fn new(target: &Target, kernel: &'a Kernel) -> Option<Self> {
        if !target.facts.compiles_at_launch() || kernel.group_size > 1 {
            return None;
        }
        let mut source = kernel.source.clone();
        let signature = source.rfind(&format!("void {ENTRY}("))?;
        let body = signature + source[signature..].find('{')? + 1;
        source.insert_str(body, " if (get_work_dim() > 1) return;");
        Some(Self { kernel, source })
    }

    /// For launches of so many transforms.
    ///
    /// # Safety
    /// `program` was compiled from `self.source`.
    pub unsafe fn run(&self, target: &Target, program: &Executable, transforms: u64) -> Result<()> {
        let queue = PrivateQueue::new(&target.context, &target.device)?;
        let mut object = program.kernel(ENTRY)?;
        let items = self.kernel.grid.groups(transforms).min(WIDE_GRID) as usize;
        // SAFETY: the only buffers are null, and the kernel returns before it uses them.
        unsafe {
            for (index, arg) in self.kernel.args.iter().enumerate() {
                object.set(index, arguments::zero(arg))?;
            }
            let range = NdRange { items, group: 1, dimensions: 2 };
            object.launch(queue.info().raw, range, &[], Tracking::Untracked)?;
        }
        queue.finish()
    }
}

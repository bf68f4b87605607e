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

/// For launches of so many transforms. It does nothing where there is no need.
///
/// # Safety
/// `program` was compiled from `kernel`.
pub(super) unsafe fn rehearse(
    target: &Target,
    kernel: &Kernel,
    program: &Executable,
    transforms: u64,
) -> Result<()> {
    if !(kernel.rehearses && target.facts.compiles_at_launch()) {
        return Ok(());
    }
    let queue = PrivateQueue::new(&target.context, &target.device)?;
    let mut object = program.kernel(ENTRY)?;
    let items = kernel.grid.groups(transforms).min(WIDE_GRID) as usize;
    // SAFETY: the only buffers are null, and the kernel returns before it uses them.
    unsafe {
        for (index, arg) in kernel.args.iter().enumerate() {
            object.set(index, arguments::zero(arg))?;
        }
        let range = NdRange { items, group: 1, dimensions: 2 };
        object.launch(queue.info().raw, range, &[], Tracking::Untracked)?;
    }
    queue.finish()
}

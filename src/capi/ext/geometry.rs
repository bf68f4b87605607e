//! Any number of axes, with strides of either sign.

use crate::capi::arguments::{array, axis_count, nonzero};
use crate::capi::registry::setter;
use crate::capi::types::*;
use crate::error::Result;
use crate::problem::{AxisName, Draft, MAX_AXES, Repeat};

/// Most transformed axes of a plan, and most batch axes.
pub const CLFFT_EXT_MAX_AXES: cl_uint = 8;
const _: () = assert!(CLFFT_EXT_MAX_AXES as usize == MAX_AXES);

/// One axis of the data. Each stride counts elements of its own side.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct clfftExtAxis_ {
    pub length: usize,
    pub inStride: usize,
    pub outStride: usize,
}
pub type clfftExtAxis = clfftExtAxis_;

/// The same with strides that may be negative.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct clfftExtSignedAxis_ {
    pub length: usize,
    pub inStride: isize,
    pub outStride: isize,
}
pub type clfftExtSignedAxis = clfftExtSignedAxis_;

/// Replaces the plan's lengths, strides, batch size and distances: it transforms along 1 to 8
/// `axes`, and repeats that along 0 to 8 `batchAxes`. The axes may lie in memory in any order.
/// `axes[0]` is the one that a real transform halves, and `batchAxes[0]` is what
/// `clfftSetPlanBatchSize` and `clfftSetPlanDistance` change.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftExtSetPlanGeometry(
    plan: clfftPlanHandle,
    numAxes: cl_uint,
    axes: *const clfftExtAxis,
    numBatchAxes: cl_uint,
    batchAxes: *const clfftExtAxis,
) -> clfftStatus {
    setter("clfftExtSetPlanGeometry", plan, |draft| {
        // SAFETY: the C contract.
        let lists = unsafe { lists(numAxes, axes, numBatchAxes, batchAxes) }?;
        set_sizes(draft, lists, |axis| [axis.length, axis.inStride, axis.outStride])
    })
}

/// `clfftExtSetPlanGeometry` for data that may be reversed along some axes. The offset of an
/// enqueue names the element whose indices are all 0, and must leave room for those below it.
/// clFFT's getters give the sizes of the strides, and its setters make them positive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftExtSetPlanSignedGeometry(
    plan: clfftPlanHandle,
    numAxes: cl_uint,
    axes: *const clfftExtSignedAxis,
    numBatchAxes: cl_uint,
    batchAxes: *const clfftExtSignedAxis,
) -> clfftStatus {
    setter("clfftExtSetPlanSignedGeometry", plan, |draft| {
        // SAFETY: the C contract.
        let lists @ (axes, batches) = unsafe { lists(numAxes, axes, numBatchAxes, batchAxes) }?;
        set_sizes(draft, lists, |axis| {
            [axis.length, axis.inStride.unsigned_abs(), axis.outStride.unsigned_abs()]
        })?;
        let transformed = (0..).map(AxisName::Transformed).zip(axes);
        for (name, axis) in transformed.chain((0..).map(AxisName::Batch).zip(batches)) {
            draft.input.reversed.extend((axis.inStride < 0).then_some(name));
            draft.output.reversed.extend((axis.outStride < 0).then_some(name));
        }
        Ok(())
    })
}

/// # Safety
/// Each pointer is null, or valid for its count.
unsafe fn lists<'a, T>(
    count: cl_uint,
    axes: *const T,
    batch_count: cl_uint,
    batches: *const T,
) -> Result<(&'a [T], &'a [T])> {
    let count = axis_count(count, 1..=MAX_AXES, "axes")?;
    let batch_count = axis_count(batch_count, 0..=MAX_AXES, "batch axes")?;
    // SAFETY: the caller's promise.
    unsafe { Ok((array(axes, count, "axes")?, array(batches, batch_count, "batchAxes")?)) }
}

/// `sizes` gives an axis's length, and those of its input and output strides.
fn set_sizes<T>(
    draft: &mut Draft,
    (axes, batches): (&[T], &[T]),
    sizes: fn(&T) -> [usize; 3],
) -> Result<()> {
    let repeats = |list: &[T], what| -> Result<Vec<Repeat>> {
        let all = list.iter().map(|axis| sizes(axis).map(|size| size as u64));
        nonzero(all.clone().map(|[n, ..]| n).collect(), what)?;
        Ok(all.map(|[n, in_stride, out_stride]| Repeat { n, in_stride, out_stride }).collect())
    };
    draft.set_geometry(
        &repeats(axes, "length of axis")?,
        &repeats(batches, "length of batch axis")?,
    );
    Ok(())
}

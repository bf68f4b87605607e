//! Setters and getters of lengths, strides and batches.

use super::arguments::{Out, dimensions, nonzero, sizes};
use super::registry::{getter, setter};
use super::types::*;
use crate::error::{Error, Result};

/// Sets the number of axes, cutting or extending the lengths and both lists of strides. New
/// entries must be set before the plan is baked.
#[unsafe(no_mangle)]
pub extern "C" fn clfftSetPlanDim(plan: clfftPlanHandle, dim: clfftDim) -> clfftStatus {
    setter("clfftSetPlanDim", plan, |draft| dimensions(dim).map(|n| draft.set_dimensions(n)))
}

/// Gives the number of axes, both as `*dim` and as `*size`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftGetPlanDim(
    plan: clfftPlanHandle,
    dim: *mut clfftDim,
    size: *mut cl_uint,
) -> clfftStatus {
    getter("clfftGetPlanDim", plan, |draft| {
        // SAFETY: the C contract.
        let (dim, size) = unsafe { (Out::new(dim, "dim")?, Out::new(size, "size")?) };
        dim.set(ENDDIMENSION.min(draft.lengths.len() as clfftDim));
        size.set(draft.lengths.len() as cl_uint);
        Ok(())
    })
}

/// Sets the number of axes and their lengths; for a real transform, those of the real side.
/// Strides and distances stay as they are. So does the backward scale, unless it has never been set
/// and the plan is more than clFFT offers: see `clFFT_ext.h`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftSetPlanLength(
    plan: clfftPlanHandle,
    dim: clfftDim,
    lengths: *const usize,
) -> clfftStatus {
    setter("clfftSetPlanLength", plan, |draft| {
        // SAFETY: the C contract.
        draft.lengths = nonzero(unsafe { sizes(lengths, dim, "lengths") }?, "length of axis")?;
        Ok(())
    })
}

/// Gives the lengths of the first `dim` axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftGetPlanLength(
    plan: clfftPlanHandle,
    dim: clfftDim,
    lengths: *mut usize,
) -> clfftStatus {
    // SAFETY: the C contract.
    getter("clfftGetPlanLength", plan, |draft| unsafe {
        give_first(dim, &draft.lengths, Out::new(lengths, "lengths")?)
    })
}

/// Sets the step between neighbours along each of the first `dim` axes of the input. Strides count
/// elements: complex numbers if the layout is interleaved, and scalars otherwise.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftSetPlanInStride(
    plan: clfftPlanHandle,
    dim: clfftDim,
    strides: *mut usize,
) -> clfftStatus {
    setter("clfftSetPlanInStride", plan, |draft| {
        // SAFETY: the C contract.
        unsafe { sizes(strides, dim, "strides") }.map(|list| draft.input.set_strides(list))
    })
}

/// Gives the input strides of the first `dim` axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftGetPlanInStride(
    plan: clfftPlanHandle,
    dim: clfftDim,
    strides: *mut usize,
) -> clfftStatus {
    // SAFETY: the C contract.
    getter("clfftGetPlanInStride", plan, |draft| unsafe {
        give_first(dim, &draft.input.strides.listed(), Out::new(strides, "strides")?)
    })
}

/// Sets the output strides, counted in the output's own elements. They apply in place too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftSetPlanOutStride(
    plan: clfftPlanHandle,
    dim: clfftDim,
    strides: *mut usize,
) -> clfftStatus {
    setter("clfftSetPlanOutStride", plan, |draft| {
        // SAFETY: the C contract.
        unsafe { sizes(strides, dim, "strides") }.map(|list| draft.output.set_strides(list))
    })
}

/// Gives the output strides of the first `dim` axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftGetPlanOutStride(
    plan: clfftPlanHandle,
    dim: clfftDim,
    strides: *mut usize,
) -> clfftStatus {
    // SAFETY: the C contract.
    getter("clfftGetPlanOutStride", plan, |draft| unsafe {
        give_first(dim, &draft.output.strides.listed(), Out::new(strides, "strides")?)
    })
}

/// Sets how many transforms one enqueue does. 0 acts as 1.
#[unsafe(no_mangle)]
pub extern "C" fn clfftSetPlanBatchSize(plan: clfftPlanHandle, batchSize: usize) -> clfftStatus {
    setter("clfftSetPlanBatchSize", plan, |draft| {
        draft.batch.n = batchSize as u64;
        Ok(())
    })
}

/// Gives the batch size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftGetPlanBatchSize(
    plan: clfftPlanHandle,
    batchSize: *mut usize,
) -> clfftStatus {
    getter("clfftGetPlanBatchSize", plan, |draft| {
        // SAFETY: the C contract.
        unsafe { Out::new(batchSize, "batchSize") }.map(|out| out.set(draft.batch.n as usize))
    })
}

/// Sets the step from one transform of a batch to the next, in each side's own elements.
#[unsafe(no_mangle)]
pub extern "C" fn clfftSetPlanDistance(
    plan: clfftPlanHandle,
    inDistance: usize,
    outDistance: usize,
) -> clfftStatus {
    setter("clfftSetPlanDistance", plan, |draft| {
        draft.set_distances(inDistance as u64, outDistance as u64);
        Ok(())
    })
}

/// Gives both distances.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftGetPlanDistance(
    plan: clfftPlanHandle,
    inDistance: *mut usize,
    outDistance: *mut usize,
) -> clfftStatus {
    getter("clfftGetPlanDistance", plan, |draft| {
        // SAFETY: the C contract.
        let (input, output) =
            unsafe { (Out::new(inDistance, "inDistance")?, Out::new(outDistance, "outDistance")?) };
        input.set(draft.batch.in_stride as usize);
        output.set(draft.batch.out_stride as usize);
        Ok(())
    })
}

fn give_first(dim: clfftDim, list: &[u64], out: Out<usize>) -> Result<()> {
    let first = list.get(..dimensions(dim)?).ok_or_else(|| {
        let message = format!("{dim} entries were asked for, and the plan has {}", list.len());
        Error::opencl(CLFFT_INVALID_ARG_INDEX, message)
    })?;
    out.fill(first.iter().map(|&size| size as usize));
    Ok(())
}

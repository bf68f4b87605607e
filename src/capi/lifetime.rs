//! Creating, copying and destroying plans.

use super::arguments::{Out, array, nonzero, sizes};
use super::boundary::boundary;
use super::plan::Plan;
use super::registry::{self, with_plan};
use super::types::*;
use crate::problem::Draft;

/// Creates a plan with `dim` axes of the given lengths, which may be any from 1 up.
///
/// The plan is a single-precision, complex, interleaved, in-place transform with a batch size of 1.
/// Its data is packed with axis 0 fastest. Its forward scale is 1, and its backward scale is one
/// over the product of the lengths. It keeps a reference to `context`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftCreateDefaultPlan(
    plan: *mut clfftPlanHandle,
    context: cl_context,
    dim: clfftDim,
    lengths: *const usize,
) -> clfftStatus {
    boundary("clfftCreateDefaultPlan", || {
        // SAFETY: the C contract.
        let (lengths, out) = unsafe {
            (nonzero(sizes(lengths, dim, "lengths")?, "length of axis")?, Out::new(plan, "plan")?)
        };
        // SAFETY: the C contract.
        let created = unsafe { Plan::new(context, Draft::new(lengths)) }?;
        out.set(registry::insert(created)?);
        Ok(())
    })
}

/// Creates an unbaked plan on `context`, which may differ from that of `source`, with all the
/// settings of `source` except its callbacks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftCopyPlan(
    copy: *mut clfftPlanHandle,
    context: cl_context,
    source: clfftPlanHandle,
) -> clfftStatus {
    boundary("clfftCopyPlan", || {
        // SAFETY: the C contract.
        let (out, copied) = with_plan(source, |source| unsafe {
            Ok((Out::new(copy, "copy")?, source.copy_to(context)?))
        })?;
        out.set(registry::insert(copied)?);
        Ok(())
    })
}

/// Destroys a plan and sets `*plan` to 0. Transforms that are already enqueued still finish.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftDestroyPlan(plan: *mut clfftPlanHandle) -> clfftStatus {
    boundary("clfftDestroyPlan", || {
        // SAFETY: the C contract.
        let (handle, out) = unsafe { (array(plan, 1, "plan")?[0], Out::new(plan, "plan")?) };
        registry::destroy(handle)?;
        out.set(0);
        Ok(())
    })
}

/// Gives the plan's context, without retaining it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clfftGetPlanContext(
    plan: clfftPlanHandle,
    context: *mut cl_context,
) -> clfftStatus {
    boundary("clfftGetPlanContext", || {
        with_plan(plan, |plan| {
            // SAFETY: the C contract.
            unsafe { Out::new(context, "context") }?.set(plan.context());
            Ok(())
        })
    })
}

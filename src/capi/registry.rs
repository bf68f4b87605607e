//! The table from handles to plans. Its own lock is never held while a plan is in use.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use once_cell::sync::Lazy;

use super::boundary::boundary;
use super::plan::Plan;
use super::types::*;
use crate::error::{Error, Result, lock};
use crate::problem::{Draft, Problem};
use crate::runtime;

/// Emptied on destruction, for the sake of a thread that has just looked it up.
type PlanSlot = Arc<Mutex<Option<Plan>>>;

#[derive(Default)]
struct Registry {
    last_handle: clfftPlanHandle,
    plans: BTreeMap<clfftPlanHandle, PlanSlot>,
}

static REGISTRY: Lazy<Mutex<Registry>> = Lazy::new(Mutex::default);

fn no_such_plan(handle: clfftPlanHandle) -> Error {
    Error::invalid_plan(format!("{handle} is not a plan: it was never created, or is destroyed"))
}

pub fn insert(plan: Plan) -> Result<clfftPlanHandle> {
    let slot = Arc::new(Mutex::new(Some(plan)));
    let mut registry = lock(&REGISTRY);
    let used_up = || Error::opencl(CLFFT_OUT_OF_HOST_MEMORY, "every handle has been used");
    let handle = registry.last_handle.checked_add(1).ok_or_else(used_up)?;
    registry.last_handle = handle;
    registry.plans.insert(handle, slot);
    Ok(handle)
}

pub fn destroy(handle: clfftPlanHandle) -> Result<()> {
    let slot = lock(&REGISTRY).plans.remove(&handle).ok_or_else(|| no_such_plan(handle))?;
    *lock(&slot) = None;
    Ok(())
}

pub fn destroy_all() {
    let plans = std::mem::take(&mut lock(&REGISTRY).plans);
    for slot in plans.values() {
        *lock(slot) = None;
    }
}

/// Calls on one plan take turns.
pub fn with_plan<T>(
    handle: clfftPlanHandle,
    work: impl FnOnce(&mut Plan) -> Result<T>,
) -> Result<T> {
    let slot = lock(&REGISTRY).plans.get(&handle).cloned().ok_or_else(|| no_such_plan(handle))?;
    let mut plan = lock(&slot);
    work(plan.as_mut().ok_or_else(|| no_such_plan(handle))?)
}

/// The whole of an exported getter.
pub fn getter(
    function: &str,
    handle: clfftPlanHandle,
    read: impl FnOnce(&Draft) -> Result<()>,
) -> clfftStatus {
    boundary(function, || with_plan(handle, |plan| read(plan.draft())))
}

/// The whole of an exported setter.
pub fn setter(
    function: &str,
    handle: clfftPlanHandle,
    change: impl FnOnce(&mut Draft) -> Result<()>,
) -> clfftStatus {
    boundary(function, || with_plan(handle, |plan| plan.edit(change)))
}

/// For this package's tests and tool: the forward problem that a bake of the plan would use.
pub fn problem_of(plan: clfftPlanHandle) -> Result<Problem> {
    with_plan(plan, |plan| Ok(plan.draft().check(runtime::avoid_scratch())?.problem))
}

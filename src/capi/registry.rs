//! The table from handles to plans. Its own lock is never held while a plan is in use.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::boundary::{boundary, lock};
use super::plan::Plan;
use super::*;
use crate::error::{Error, Result};
use crate::problem::Draft;

/// Emptied on destruction, for the sake of a thread that has just looked it up.
type Slot = Arc<Mutex<Option<Plan>>>;

struct Table {
    last_handle: clfftPlanHandle,
    plans: BTreeMap<clfftPlanHandle, Slot>,
}

static TABLE: Mutex<Table> = Mutex::new(Table { last_handle: 0, plans: BTreeMap::new() });

fn no_such_plan(handle: clfftPlanHandle) -> Error {
    Error::invalid_plan(format!("{handle} is not a plan: it was never created, or is destroyed"))
}

pub fn insert(plan: Plan) -> Result<clfftPlanHandle> {
    let slot = Arc::new(Mutex::new(Some(plan)));
    let mut table = lock(&TABLE);
    let used_up = || Error::opencl(CLFFT_OUT_OF_HOST_MEMORY, "every handle has been used");
    let handle = table.last_handle.checked_add(1).ok_or_else(used_up)?;
    table.last_handle = handle;
    table.plans.insert(handle, slot);
    Ok(handle)
}

pub fn destroy(handle: clfftPlanHandle) -> Result<()> {
    let slot = lock(&TABLE).plans.remove(&handle).ok_or_else(|| no_such_plan(handle))?;
    *lock(&slot) = None;
    Ok(())
}

pub fn destroy_all() {
    let plans = std::mem::take(&mut lock(&TABLE).plans);
    for slot in plans.values() {
        *lock(slot) = None;
    }
}

/// Calls on one plan take turns.
pub fn with_plan<T>(
    handle: clfftPlanHandle,
    work: impl FnOnce(&mut Plan) -> Result<T>,
) -> Result<T> {
    let slot = lock(&TABLE).plans.get(&handle).cloned().ok_or_else(|| no_such_plan(handle))?;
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

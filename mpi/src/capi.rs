//! The exported functions, which `include/clFFT_mpi.h` describes.
//!
//! # Safety
//!
//! They share one contract, called "the C contract" below: each pointer is null or valid as the
//! header says, each MPI or OpenCL handle is null or alive, and a plan has one user at a time.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};
use std::ptr::null_mut;

use mpi::ffi::MPI_Comm;
use opencl3::types::{cl_command_queue, cl_mem};

use crate::arguments::{self, CBoxes, CShape, null};
use crate::error::{Error, Result, contain};
use crate::itinerary::{Cost, Itinerary, Task};
use crate::log;
use crate::plan::Plan;
use crate::team::{Team, check_mpi_runs, status_of};

/// What a `clfftMpiPlan` points to. The plan is dropped before its team.
pub struct Handle {
    plan: Plan,
    team: Team,
}

thread_local!(static LAST_ERROR: RefCell<CString> = RefCell::default());

fn boundary(function: &str, body: impl FnOnce() -> Result<()>) -> c_int {
    let Err(error) = contain(body) else { return 0 };
    let status = status_of(&error);
    let text = format!("{function} failed with status {status}: {error}");
    log::note(format_args!("{text}"));
    // A thread that is ending has nowhere to keep it.
    let _ = LAST_ERROR.try_with(|last| last.replace(CString::new(text).unwrap_or_default()));
    status
}

fn no_plan() -> Error {
    Error::invalid_plan("the plan is NULL")
}

unsafe fn task(shape: *const CShape) -> Result<Task> {
    // SAFETY: the C contract.
    unsafe { shape.as_ref() }.ok_or_else(|| null("shape"))?.checked()
}

unsafe fn give<T>(to: *mut T, name: &str, value: T) -> Result<()> {
    if to.is_null() {
        return Err(null(name));
    }
    // SAFETY: the C contract.
    unsafe { to.write(value) };
    Ok(())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clfftMpiSuggestBoxes(
    shape: *const CShape,
    decomposition: c_int,
    ranks: c_int,
    rank: c_int,
    boxes: *mut CBoxes,
) -> c_int {
    boundary("clfftMpiSuggestBoxes", || {
        // SAFETY: the C contract.
        let shape = unsafe { task(shape) }?.shape;
        let (decomposition, rank) =
            (arguments::decomposition(decomposition)?, arguments::rank(rank, ranks)?);
        let suggested = shape.suggest(decomposition, ranks as u64, rank as u64);
        // SAFETY: the C contract.
        unsafe { give(boxes, "boxes", CBoxes::new(&suggested)) }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clfftMpiCreatePlan(
    handle: *mut *mut Handle,
    comm: MPI_Comm,
    queue: cl_command_queue,
    shape: *const CShape,
    boxes: *const CBoxes,
) -> c_int {
    boundary("clfftMpiCreatePlan", || {
        // SAFETY: the C contract.
        let (cleared, team, shape, boxes) = unsafe {
            (give(handle, "plan", null_mut()), Team::new(comm)?, shape.as_ref(), boxes.as_ref())
        };
        let (task, shape, boxes) = team.agree(contain(|| {
            cleared?;
            let shape = shape.ok_or_else(|| null("shape"))?;
            Ok((shape.checked()?, shape, boxes.ok_or_else(|| null("boxes"))?))
        }))?;
        // Every rank finds the same fault in what all of them said.
        let is_alike = |words| CShape::from_words(words).checked().is_ok_and(|other| other == task);
        if !team.gather(shape.words()).iter().all(is_alike) {
            return Err(Error::invalid_plan("the ranks give different shapes"));
        }
        let all: Vec<_> = team.gather(boxes.words()).iter().map(CBoxes::from_words).collect();
        let all = CBoxes::of_all(&all, &task);
        let itinerary = Itinerary::new(task, &all, team.rank())?;
        // SAFETY: the C contract, and the handle keeps the team.
        let plan = team.agree(contain(|| unsafe { Plan::new(&team, queue, itinerary) }))?;
        // SAFETY: the C contract.
        unsafe { give(handle, "plan", Box::into_raw(Box::new(Handle { plan, team }))) }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clfftMpiSetPlanScale(
    handle: *mut Handle,
    direction: c_int,
    scale: f64,
) -> c_int {
    boundary("clfftMpiSetPlanScale", || {
        // SAFETY: the C contract.
        let handle = unsafe { handle.as_ref() }.ok_or_else(no_plan)?;
        handle.plan.set_scale(arguments::direction(direction)?, scale)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clfftMpiTransform(
    handle: *mut Handle,
    direction: c_int,
    input: cl_mem,
    output: cl_mem,
) -> c_int {
    boundary("clfftMpiTransform", || {
        // SAFETY: the C contract.
        let Handle { plan, team } = unsafe { handle.as_mut() }.ok_or_else(no_plan)?;
        check_mpi_runs()?;
        // SAFETY: the C contract.
        unsafe { plan.transform(team, arguments::direction(direction), input, output) }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clfftMpiDestroyPlan(handle: *mut *mut Handle) -> c_int {
    boundary("clfftMpiDestroyPlan", || {
        // SAFETY: the C contract.
        let handle = unsafe { handle.as_mut() }.ok_or_else(|| null("plan"))?;
        if handle.is_null() {
            return Err(no_plan());
        }
        check_mpi_runs()?;
        // SAFETY: a plan is from `Box::into_raw`, and the caller's copy of it is cleared.
        drop(unsafe { Box::from_raw(std::mem::replace(handle, null_mut())) });
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clfftMpiGetPlanCost(handle: *mut Handle, cost: *mut Cost) -> c_int {
    // SAFETY: the C contract.
    boundary("clfftMpiGetPlanCost", || unsafe {
        give(cost, "cost", handle.as_ref().ok_or_else(no_plan)?.plan.cost())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clfftMpiPredictCost(
    shape: *const CShape,
    ranks: c_int,
    all_boxes: *const CBoxes,
    rank: c_int,
    cost: *mut Cost,
) -> c_int {
    boundary("clfftMpiPredictCost", || {
        // SAFETY: the C contract.
        let (task, rank) = (unsafe { task(shape) }?, arguments::rank(rank, ranks)?);
        if all_boxes.is_null() {
            return Err(null("allBoxes"));
        }
        // SAFETY: the C contract.
        let all = unsafe { std::slice::from_raw_parts(all_boxes, ranks as usize) };
        let all = CBoxes::of_all(all, &task);
        // SAFETY: the C contract.
        unsafe { give(cost, "cost", Itinerary::new(task, &all, rank)?.cost()) }
    })
}

#[unsafe(no_mangle)]
extern "C" fn clfftMpiGetLastError() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

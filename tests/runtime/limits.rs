//! Sizes past the limits, and devices that turn out to allow less than they said.

use clFFT::capi::*;
use opencl_sys as cl;

use crate::heap;
use crate::job::{Call, Job, Plan, status};
use crate::rig::Rig;
use crate::spy::{self, Fault, Lie};

/// Poses as a device whose extras it does not have.
pub const NVIDIA: Lie = |name| match name {
    cl::CL_PLATFORM_NAME => Some(b"NVIDIA CUDA\0".into()),
    cl::CL_DEVICE_EXTENSIONS => Some(b"cl_nv_device_attribute_query\0".into()),
    cl::CL_DEVICE_TYPE => Some(cl::CL_DEVICE_TYPE_GPU.to_ne_bytes().into()),
    cl::CL_DEVICE_LOCAL_MEM_SIZE => Some(16384u64.to_ne_bytes().into()),
    cl::CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV => Some(7u32.to_ne_bytes().into()),
    cl::CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV => Some(5u32.to_ne_bytes().into()),
    _ => None,
};

/// Runs the job on a device that answers as `lie` does, and returns the programs compiled.
fn run_under(rig: &Rig, job: &Job, lie: Lie) -> u32 {
    let queue = rig.queue(true);
    spy::state().lie = Some(lie);
    let plan = job.plan(&rig.context, true);
    spy::count("clBuildProgram", || job.run(&plan, &rig.context, &queue, 1.0))
}

#[test]
fn a_kernel_with_too_large_a_group_is_planned_again() {
    let rig = Rig::new();
    rig.set("CLFFT_LIMITS", "mapping=gpu");
    rig.set("CLFFT_NO_EXTRAS", "1");
    let lie: Lie =
        |name| (name == cl::CL_KERNEL_WORK_GROUP_SIZE).then(|| 4usize.to_ne_bytes().into());
    assert!(run_under(&rig, &Job::new(64, 64), lie) >= 2);
}

#[test]
fn a_kernel_with_too_much_local_memory_is_planned_again() {
    use std::sync::atomic::{AtomicBool, Ordering};
    static TOLD: AtomicBool = AtomicBool::new(false);
    let rig = Rig::new();
    rig.set("CLFFT_LIMITS", "mapping=gpu,local=16384");
    let lie: Lie = |name| {
        let is_due = name == cl::CL_KERNEL_LOCAL_MEM_SIZE && !TOLD.swap(true, Ordering::Relaxed);
        is_due.then(|| 30_000u64.to_ne_bytes().into())
    };
    assert!(run_under(&rig, &Job::new(1024, 4), lie) >= 2);
}

#[test]
fn extras_that_do_not_work_are_found_out_once() {
    let rig = Rig::new();
    let (job, cache) = (Job::new(4096, 64), tempfile::tempdir().unwrap());
    rig.set("CLFFT_CACHE_PATH", cache.path());
    crate::rig::setup();
    assert!(run_under(&rig, &job, NVIDIA) >= 2, "a probe and a kernel should be compiled");
    assert_eq!(run_under(&rig, &job, NVIDIA), 0);
    crate::rig::teardown();
    crate::rig::setup();
    let from_source = || _ = run_under(&rig, &job, NVIDIA);
    assert_eq!(spy::count("clCreateProgramWithSource", from_source), 0);
}

#[test]
fn a_passing_shortage_in_a_probe_is_not_remembered() {
    let rig = Rig::new();
    let cache = tempfile::tempdir().unwrap();
    rig.set("CLFFT_CACHE_PATH", cache.path());
    crate::rig::setup();
    spy::state().lie = Some(NVIDIA);
    // SAFETY: the context is live.
    let context = unsafe { clFFT::runtime::Context::retain(rig.context.get()) }.unwrap();
    let device = &context.devices().unwrap()[0];
    let probe = || clFFT::runtime::probed_envelope(&context, device).unwrap().extras;
    for status in [cl::CL_OUT_OF_RESOURCES, cl::CL_DEVICE_NOT_AVAILABLE] {
        spy::state().enqueue_status = Some(status);
        spy::state().faults = vec![Fault { call: "clEnqueueNDRangeKernel", nth: 1, lasting: true }];
        assert_eq!(probe().large_local_bytes, None);
        assert_eq!(cache.path().read_dir().unwrap().count(), 0);
    }
    spy::state().faults.clear();
    assert!(probe().large_local_bytes.is_some());
    assert_eq!(cache.path().read_dir().unwrap().count(), 1);
}

#[test]
fn bad_limits_fail_the_bake_and_leave_the_plan_usable() {
    let rig = Rig::new();
    let (job, queue) = (Job::short(), rig.queue(true));
    let plan = job.plan(&rig.context, true);
    rig.set("CLFFT_LIMITS", "group=many");
    assert_eq!(plan.bake(&queue), Err(CLFFT_INVALID_VALUE));
    rig.set("CLFFT_LIMITS", "fp64=0");
    assert_eq!(clfftSetPlanPrecision(plan.0, CLFFT_DOUBLE), CLFFT_SUCCESS);
    assert_eq!(plan.bake(&queue), Err(CLFFT_DEVICE_NO_DOUBLE));
    assert_eq!(clfftSetPlanPrecision(plan.0, CLFFT_SINGLE), CLFFT_SUCCESS);
    job.run(&plan, &rig.context, &queue, 1.0);
}

#[test]
fn a_size_past_the_limits_is_refused_before_any_work() {
    let rig = Rig::new();
    let (queue, data) = (rig.queue(true), Job::short().data(&rig.context, 1.0));
    const PRIME_BELOW_LIMIT: usize = (1 << 40) - 87;
    let sizes: [(&[usize], usize); 7] = [
        (&[16], 1 << 36),
        (&[16], 1 << 61),
        (&[1 << 40], 1),
        (&[1 << 63], 1),
        (&[1 << 22; 3], 1),
        (&[usize::MAX; 3], usize::MAX),
        (&[PRIME_BELOW_LIMIT], 1),
    ];
    for (lengths, batch) in sizes {
        let (mut plan, dim) = (Plan(0), lengths.len() as clfftDim);
        let refusals = || {
            // SAFETY: there are `dim` lengths.
            let created = unsafe {
                clfftCreateDefaultPlan(&mut plan.0, rig.context.get(), dim, lengths.as_ptr())
            };
            status(created).and(status(clfftSetPlanBatchSize(plan.0, batch))).unwrap();
            assert_eq!(plan.bake(&queue), Err(CLFFT_NOTIMPLEMENTED), "{lengths:?}");
            assert!(plan.enqueue(&Call::new(&queue, &data)).is_err());
        };
        let mut calls = spy::Calls::new();
        assert!(heap::allocated_by(|| calls = spy::calls_of(refusals)) < 65536);
        assert!(calls.keys().all(|call| !call.starts_with("clCreate")), "{calls:?}");
    }
}

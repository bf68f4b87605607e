//! Other vendors' GPUs: the driver answers as theirs would, or the device poses as one.

use std::sync::atomic::{AtomicBool, Ordering};

use clFFT::capi::*;
use opencl_sys as cl;

use crate::job::{Job, Plan};
use crate::rig::Rig;
use crate::spy::{self, Fault, Lie};

fn answer(bytes: impl AsRef<[u8]>) -> Option<Vec<u8>> {
    Some(bytes.as_ref().into())
}

fn gpu(question: u32, name: &str, vendor: u32, extensions: &str) -> Option<Vec<u8>> {
    match question {
        cl::CL_PLATFORM_NAME => answer("The vendor's\0"),
        cl::CL_DEVICE_NAME => answer(format!("{name}\0")),
        cl::CL_DEVICE_VENDOR_ID => answer(vendor.to_ne_bytes()),
        cl::CL_DEVICE_EXTENSIONS => answer(format!("{extensions}\0")),
        cl::CL_DEVICE_TYPE => answer(cl::CL_DEVICE_TYPE_GPU.to_ne_bytes()),
        cl::CL_DEVICE_MAX_WORK_GROUP_SIZE => answer(256usize.to_ne_bytes()),
        cl::CL_DEVICE_LOCAL_MEM_SIZE => answer(65536u64.to_ne_bytes()),
        cl::CL_KERNEL_PRIVATE_MEM_SIZE | cl::CL_KERNEL_SPILL_MEM_SIZE_INTEL => {
            answer(0u64.to_ne_bytes())
        }
        _ => None,
    }
}

fn amd(question: u32) -> Option<Vec<u8>> {
    match question {
        cl::CL_DEVICE_WAVEFRONT_WIDTH_AMD => answer(64u32.to_ne_bytes()),
        cl::CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD => answer(1024usize.to_ne_bytes()),
        _ => gpu(question, "gfx906:xnack-", 0x1002, "cl_amd_device_attribute_query"),
    }
}

fn intel(question: u32) -> Option<Vec<u8>> {
    gpu(question, "Intel(R) HD Graphics 530", 0x8086, "cl_intel_required_subgroup_size")
}

fn mali(question: u32) -> Option<Vec<u8>> {
    gpu(question, "Mali-G78 r1p1", 0x92020010, "")
}

fn apple(question: u32) -> Option<Vec<u8>> {
    gpu(question, "Apple M1", 0x1027f00, "")
}

/// Gives `$bytes` for `$question`, and otherwise what `$device` does.
macro_rules! spilling {
    ($device:ident, $question:ident, $bytes:literal) => {
        |question| match question {
            cl::$question => answer(u64::to_ne_bytes($bytes)),
            _ => $device(question),
        }
    };
}

/// Runs the job, checks its result, and gives the plan's description.
fn run(rig: &Rig, job: &Job) -> String {
    let plan = job.plan(&rig.context, true);
    job.run(&plan, &rig.context, &rig.queue(true), 1.0);
    description(&plan)
}

fn description(plan: &Plan) -> String {
    let mut text = vec![0u8; 1 << 14];
    // SAFETY: the vector has as many bytes as are named.
    let status = unsafe {
        clfftExtGetPlanDescription(
            plan.0,
            text.len(),
            text.as_mut_ptr().cast(),
            std::ptr::null_mut(),
        )
    };
    assert_eq!(status, CLFFT_SUCCESS);
    String::from_utf8_lossy(&text).trim_end_matches('\0').into()
}

/// The same under `lie`, with the number of schedules that were tried.
fn run_under(rig: &Rig, job: &Job, lie: Lie) -> (u32, String) {
    spy::state().lie = Some(lie);
    let mut text = String::new();
    (spy::count("clCreateKernel", || text = run(rig, job)), text)
}

#[test]
fn a_kernel_that_spills_is_planned_again_once_whoever_tells() {
    let (rig, job) = (Rig::new(), Job::new(512, 64));
    rig.set("CLFFT_NO_EXTRAS", "1");
    let devices: [(&str, Lie, Lie); 3] = [
        (
            "AMD",
            spilling!(amd, CL_KERNEL_PRIVATE_MEM_SIZE, 64),
            spilling!(amd, CL_KERNEL_PRIVATE_MEM_SIZE, 4000),
        ),
        (
            "Intel",
            spilling!(intel, CL_KERNEL_SPILL_MEM_SIZE_INTEL, 512),
            spilling!(intel, CL_KERNEL_SPILL_MEM_SIZE_INTEL, 8192),
        ),
        (
            "Mali",
            spilling!(mali, CL_KERNEL_PRIVATE_MEM_SIZE, 0),
            spilling!(mali, CL_KERNEL_PRIVATE_MEM_SIZE, 65),
        ),
    ];
    for (name, harmless, harmful) in devices {
        let (first, second) = (run_under(&rig, &job, harmless), run_under(&rig, &job, harmful));
        assert_eq!((first.0, second.0), (1, 2), "{name}");
        assert_ne!(first.1, second.1, "{name}");
    }
}

#[test]
fn a_cpus_private_memory_is_no_spill() {
    let rig = Rig::new();
    rig.set("CLFFT_LIMITS", "as=gfx906,group=256");
    let lie: Lie = |question| match question {
        cl::CL_DEVICE_TYPE => answer(cl::CL_DEVICE_TYPE_CPU.to_ne_bytes()),
        cl::CL_DEVICE_EXTENSIONS => answer("\0"),
        cl::CL_KERNEL_PRIVATE_MEM_SIZE => answer(4000u64.to_ne_bytes()),
        _ => None,
    };
    assert_eq!(run_under(&rig, &Job::new(16, 4), lie).0, 1);
}

#[test]
fn a_kernel_that_cannot_be_created_is_planned_smaller() {
    let (rig, job) = (Rig::new(), Job::new(8192, 16));
    let (_, large) = run_under(&rig, &job, apple);
    spy::state().create_status = Some(cl::CL_INVALID_KERNEL);
    spy::state().faults = vec![Fault { call: "clCreateKernel", nth: 1, lasting: false }];
    assert_ne!(run_under(&rig, &job, apple).1, large);

    spy::state().faults = vec![Fault { call: "clCreateKernel", nth: 1, lasting: true }];
    let plan = Job::short().plan(&rig.context, true);
    assert_eq!(plan.bake(&rig.queue(true)), Err(cl::CL_INVALID_KERNEL));
}

#[test]
fn amds_large_groups_are_used_only_where_they_launch() {
    static REFUSES: AtomicBool = AtomicBool::new(false);
    let (rig, job) = (Rig::new(), Job::new(16384, 16));
    let lie: Lie = |question| match question {
        cl::CL_KERNEL_WORK_GROUP_SIZE if REFUSES.load(Ordering::Relaxed) => {
            answer(256usize.to_ne_bytes())
        }
        _ => amd(question),
    };
    let items = |text: String| {
        let before = text.split(" items").filter_map(|part| part.rsplit(' ').next()?.parse().ok());
        before.fold(0, u64::max)
    };
    spy::state().enqueue_status = Some(cl::CL_INVALID_WORK_GROUP_SIZE);
    spy::state().faults = vec![Fault { call: "clEnqueueNDRangeKernel", nth: 1, lasting: true }];
    spy::state().lie = Some(lie);
    let unprobed = job.plan(&rig.context, true);
    unprobed.bake(&rig.queue(true)).unwrap();
    assert!((1..=256).contains(&items(description(&unprobed))), "the probe has failed");
    drop(unprobed);
    spy::state().faults.clear();
    crate::rig::teardown();
    crate::rig::setup();

    assert!(items(run_under(&rig, &job, lie).1) > 256);
    REFUSES.store(true, Ordering::Relaxed);
    assert!(items(run_under(&rig, &job, lie).1) <= 256, "the kernel's own limit is lower");
}

#[test]
fn a_tile_that_fills_its_local_memory_is_swizzled() {
    let rig = Rig::new();
    for (part, length) in [("as=skl", 1024), ("as=gfx90a", 4096)] {
        rig.set("CLFFT_LIMITS", part);
        // SAFETY: the context is live.
        let context = unsafe { clFFT::runtime::Context::retain(rig.context.get()) }.unwrap();
        let job = Job::new(length, 512);
        let problem = problem_of(job.plan(&rig.context, true).0).unwrap();
        let baked = clFFT::runtime::Baked::new(&context, &context.devices().unwrap()[0], &problem);
        assert!(baked.unwrap().program().kernels[0].source.contains(") ^ (("), "{part}");
        run(&rig, &job);
    }
}

#[test]
fn a_device_without_long_integers_is_refused_before_any_build() {
    let rig = Rig::new();
    let (job, queue) = (Job::short(), rig.queue(true));
    spy::state().lie = Some(|question| match question {
        cl::CL_DEVICE_PROFILE => answer("EMBEDDED_PROFILE\0"),
        _ => mali(question),
    });
    let refused =
        || assert_eq!(job.plan(&rig.context, true).bake(&queue), Err(CLFFT_NOTIMPLEMENTED));
    assert_eq!(spy::count("clBuildProgram", refused), 0);
    run_under(&rig, &job, |question| match question {
        cl::CL_DEVICE_PROFILE => answer("EMBEDDED_PROFILE\0"),
        _ => gpu(question, "Mali-G78", 0, "cles_khr_int64"),
    });
}

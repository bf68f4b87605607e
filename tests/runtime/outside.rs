//! No cache hides a change in what a callback reads from outside its own text.

use std::ffi::CString;
use std::ptr::null_mut;

use clFFT::capi::*;

use crate::job::{Call, Job, Plan, status};
use crate::rig::{Rig, setup, teardown};
use crate::spy;

fn set_gain_callback(plan: &Plan, preamble: &str) {
    let load = "float2 load(global float2 *in, uint i, global void *_) { return GAIN * in[i]; }";
    let source = CString::new(format!("{preamble}\n{load}")).unwrap();
    let (name, source) = (c"load".as_ptr(), source.as_ptr());
    // SAFETY: both strings end in NUL.
    status(unsafe { clfftSetPlanCallback(plan.0, name, source, 0, PRECALLBACK, null_mut(), 0) })
        .unwrap();
}

#[test]
fn each_bake_reads_an_included_file_again() {
    let rig = Rig::new();
    let (job, queue, folder) = (Job::short(), rig.queue(true), tempfile::tempdir().unwrap());
    let header = folder.path().join("gain.h");
    let include = format!("#include {header:?}");
    rig.set("CLFFT_CACHE_PATH", folder.path());
    let new_plan = || {
        let plan = job.plan(&rig.context, true);
        set_gain_callback(&plan, &include);
        plan
    };
    let run_with_gain = |gain: f32, plan: &Plan| {
        std::fs::write(&header, format!("#define GAIN {gain:?}f\n")).unwrap();
        let data = job.data(&rig.context, 1.0);
        plan.enqueue(&Call::new(&queue, &data)).unwrap();
        job.check(&queue, &data, &[], gain);
    };
    setup();
    run_with_gain(2.0, &new_plan());
    teardown();
    setup();
    let plan = new_plan();
    run_with_gain(5.0, &plan);
    // While that plan still uses the old program.
    run_with_gain(2.0, &new_plan());
    status(clfftSetPlanBatchSize(plan.0, job.batch)).unwrap();
    run_with_gain(2.0, &plan);
    set_gain_callback(&plan, &include);
    run_with_gain(5.0, &plan);
    assert_eq!(spy::count("clBuildProgram", || run_with_gain(5.0, &plan)), 0);
}

#[test]
fn names_in_an_included_file_do_not_clash_with_ours() {
    let rig = Rig::new();
    let (job, queue, folder) = (Job::short(), rig.queue(true), tempfile::tempdir().unwrap());
    let header = folder.path().join("complex.h");
    let text = "float cf_real(float2 z) { return z.x; }\n#define cf_index )\n\
                #define GAIN cf_real((float2)(2, 5))\n";
    std::fs::write(&header, text).unwrap();
    let (plan, data) = (job.plan(&rig.context, true), job.data(&rig.context, 1.0));
    set_gain_callback(&plan, &format!("#include {header:?}"));
    plan.enqueue(&Call::new(&queue, &data)).unwrap();
    job.check(&queue, &data, &[], 2.0);
}

#[test]
fn the_disk_cache_is_keyed_on_options_from_the_environment() {
    let rig = Rig::new();
    let (queue, cache) = (rig.queue(true), tempfile::tempdir().unwrap());
    rig.set("CLFFT_CACHE_PATH", cache.path());
    // No driver reads this variable, so the programs stay as they are.
    let compiles_with = |options: &str| {
        rig.set("SOME_DRIVERS_BUILD_OPTIONS", options);
        setup();
        let plan = Job::short().plan(&rig.context, true);
        set_gain_callback(&plan, "#define GAIN 1.0f");
        let compiles = spy::count("clCreateProgramWithSource", || plan.bake(&queue).unwrap());
        teardown();
        compiles
    };
    let options = ["-DA=2", "-DA=5", "-DA=2", "-include a.h", "-include a.h"];
    assert_eq!(options.map(compiles_with), [1, 1, 0, 1, 1]);
}

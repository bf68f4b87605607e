//! Calls that are refused, and calls that the driver fails.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use clFFT::capi::*;

use crate::case::{Case, Kind};
use crate::rig::{DeviceMemory, Rig, last_error, ok};
use crate::spy;

#[test]
fn a_failed_call_keeps_the_input_and_leaks_nothing() {
    let case = Case { cap: 12 << 10, ..Case::new(Kind::RealCorrelation, &[64, 32], 1) };
    let mut struck = Vec::new();
    for memory in [DeviceMemory::Shared, DeviceMemory::Own] {
        let rig = Rig::new(memory);
        let mut trial = case.prepare(&rig);
        ok(trial.run());
        let mut failures = 0;
        // Each failure makes the next call start afresh. The early calls make queues and buffers.
        for failing_call in (1..30).chain((30..200).step_by(7)) {
            spy::state().calls = 0;
            spy::state().failing_call = failing_call;
            match trial.run() {
                spy::INJECTED => failures += 1,
                status => ok(status),
            }
        }
        assert!(failures > 15);
        spy::state().failing_call = 0;
        ok(trial.run());
        struck.append(&mut spy::state().struck);
        drop(trial);
        rig.assert_nothing_is_held();
    }
    for call in ["clEnqueueMapBuffer", "clEnqueueUnmapMemObject", "clFlush"] {
        assert!(struck.contains(&call), "{call} never failed");
    }
}

#[track_caller]
fn assert_refused(found: clfftStatus, status: clfftStatus, words: &str) {
    assert_eq!(found, status, "{}", last_error());
    assert!(last_error().contains(words), "{}", last_error());
}

#[test]
fn a_line_that_cannot_be_made_to_fit_is_refused() {
    let rig = Rig::new(DeviceMemory::Shared);
    let refusal = |kind, n, cap| Case { cap, ..Case::new(kind, &[n], 1) }.prepare(&rig).run();
    let status = CLFFT_MEM_OBJECT_ALLOCATION_FAILURE;
    assert_refused(refusal(Kind::Forward, 10_007, 40_000), status, "10007 points does not fit");
    assert_refused(refusal(Kind::Forward, 2 * 10_007, 40_000), status, "two factors");
    let cosine = Case { cap: 2000, cosines: vec![0], ..Case::new(Kind::Forward, &[1024], 1) };
    assert_refused(cosine.prepare(&rig).run(), status, "cosine");
    assert_refused(refusal(Kind::Forward, 1, 1), status, "does not fit");
}

#[test]
fn bad_arguments_are_refused() {
    let rig = Rig::new(DeviceMemory::Shared);
    let case = Case::new(Kind::Forward, &[8], 2);
    let trial = case.prepare(&rig);
    let (plan, mut data) = (trial.plan, [0.0f32; 96]);
    let [a, b, c] = [0, 32, 64].map(|at| data.as_mut_ptr().wrapping_add(at).cast::<c_void>());
    let none = null_mut();
    let call = |direction, input: [*mut c_void; 2], output, spectrum: *mut c_void| {
        let arrays = clfftExtHostArrays {
            input: input.map(|p| p.cast_const()),
            output,
            spectrum,
            inWeights: [null(); 16],
            outWeights: [null(); 16],
        };
        // SAFETY: each array has room for the 16 points of the plan.
        unsafe { rig.transform(plan, direction, &arrays, 0) }
    };
    let forward = |input, output| call(CLFFT_FORWARD, input, output, none);
    assert_refused(forward([none; 2], [b, none]), CLFFT_INVALID_HOST_PTR, "input[0]");
    assert_refused(forward([a, none], [none; 2]), CLFFT_INVALID_HOST_PTR, "output[0]");
    assert_refused(call(7, [a, none], [b, none], none), CLFFT_INVALID_ARG_VALUE, "clfftDirection");
    let queue = rig.queues[0].get();
    for (count, status) in [(0, CLFFT_INVALID_COMMAND_QUEUE), (1, CLFFT_INVALID_HOST_PTR)] {
        // SAFETY: the queue is live.
        assert_eq!(unsafe { clfftExtTransformHost(plan, 1, count, &queue, null(), 0) }, status);
    }

    ok(clfftSetLayout(plan, CLFFT_COMPLEX_PLANAR, CLFFT_COMPLEX_PLANAR));
    assert_refused(forward([a, none], [b, c]), CLFFT_INVALID_HOST_PTR, "input[1]");
    assert_refused(forward([a, a], [b, b]), CLFFT_INVALID_MEM_OBJECT, "share memory");

    ok(clfftExtSetPlanHostConvolution(plan, CLFFT_EXT_CONVOLVE, CLFFT_COMPLEX_INTERLEAVED));
    assert_refused(forward([a, none], [b, none]), CLFFT_INVALID_HOST_PTR, "spectrum");
    assert_refused(call(1, [a, none], [b, none], b), CLFFT_INVALID_MEM_OBJECT, "the spectrum");
    ok(clfftSetResultLocation(plan, CLFFT_INPLACE));
    assert_refused(call(1, [a, none], [b, none], c), CLFFT_INVALID_ARG_VALUE, "in place");
    ok(call(1, [a, none], [none; 2], c));

    ok(clfftExtSetPlanHostWeights(plan, CLFFT_EXT_OUTPUT, CLFFT_EXT_BATCH_AXIS));
    assert_refused(call(1, [a, none], [none; 2], c), CLFFT_INVALID_HOST_PTR, "of batch axis 0");

    ok(clfftSetPlanDistance(plan, 4, 4));
    assert_refused(call(1, [a, none], [none; 2], c), CLFFT_INVALID_PLAN, "one place");
    // SAFETY: both strings end in NUL.
    ok(unsafe {
        clfftSetPlanCallback(plan, c"f".as_ptr(), c"f".as_ptr(), 0, PRECALLBACK, null_mut(), 0)
    });
    assert_refused(call(1, [a, none], [none; 2], c), CLFFT_NOTIMPLEMENTED, "callbacks");
}

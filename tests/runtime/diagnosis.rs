//! The last error's text, and the events that time a whole transform.

use std::ffi::CStr;
use std::ptr::null_mut;

use clFFT::capi::*;
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::event::Event;

use crate::job::{Call, Job, SMALL_DEVICE, status};
use crate::rig::Rig;

fn last_error() -> String {
    let mut size = 0;
    // SAFETY: the pointers are null, or have room for what is asked.
    unsafe {
        status(clfftExtGetLastError(0, null_mut(), &mut size)).unwrap();
        let mut text = vec![1u8; size];
        status(clfftExtGetLastError(size, text.as_mut_ptr().cast(), null_mut())).unwrap();
        CStr::from_bytes_with_nul(&text).unwrap().to_string_lossy().into()
    }
}

#[test]
fn the_last_error_is_the_threads_own_and_holds_the_build_log() {
    let rig = Rig::new();
    let (plan, queue) = (Job::short().plan(&rig.context, true), rig.queue(true));
    let source =
        c"float2 f(global void *in, uint i, global void *data) { return left_undeclared; }";
    let (name, source) = (c"f".as_ptr(), source.as_ptr());
    // SAFETY: both strings end in NUL.
    status(unsafe { clfftSetPlanCallback(plan.0, name, source, 0, PRECALLBACK, null_mut(), 0) })
        .unwrap();
    assert_eq!(plan.bake(&queue), Err(CLFFT_BUILD_PROGRAM_FAILURE));
    let another_thread = std::thread::spawn(|| {
        assert_eq!(last_error(), "");
        assert_eq!(clfftSetPlanBatchSize(0, 1), CLFFT_INVALID_PLAN);
        last_error()
    });
    assert!(another_thread.join().unwrap().starts_with("clfftSetPlanBatchSize failed"));
    status(clfftSetPlanBatchSize(plan.0, 1)).unwrap();
    let text = last_error();
    assert!(text.starts_with("clfftBakePlan failed") && text.contains("left_undeclared"), "{text}");
}

#[test]
fn the_two_events_span_every_pass() {
    let rig = Rig::new();
    rig.set("CLFFT_LIMITS", SMALL_DEVICE);
    let (job, context) = (Job::long(), &rig.context);
    let queue = CommandQueue::create_default(context, CL_QUEUE_PROFILING_ENABLE).unwrap();
    let (plan, data) = (job.plan(context, true), job.data(context, 1.0));
    let [first, last] = plan.start_at(&Call::new(&queue, &data), 0).unwrap();
    job.check(&queue, &data, &[last.get()], 1.0);
    let elapsed = |from: &Event, to: &Event| {
        let mut nanoseconds = 0;
        // SAFETY: the events are live.
        status(unsafe { clfftExtGetElapsedTime(from.get(), to.get(), &mut nanoseconds) })
            .map(|()| nanoseconds)
    };
    let start = first.profiling_command_start().unwrap();
    assert!(first.get() != last.get() && start <= last.profiling_command_start().unwrap());
    assert_eq!(elapsed(&first, &last), Ok(last.profiling_command_end().unwrap() - start));

    let [first, last] = plan.start_at(&Call::new(&rig.queue(true), &data), 0).unwrap();
    last.wait().unwrap();
    assert_eq!(elapsed(&first, &last), Err(CLFFT_PROFILING_INFO_NOT_AVAILABLE));
    assert!(last_error().contains("must profile"));
}

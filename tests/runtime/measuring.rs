//! Measured planning. No test depends on a real time: where the winner matters, a made-up clock
//! decides it.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::time::Duration;

use clFFT::capi::*;
use clFFT::error::Result;
use clFFT::problem::{
    self, AxisName, Detector, Draft, Format, Operation, Precision, Problem, Storage, Trig,
};
use clFFT::runtime::measuring::{Contest, Effort, Outcome, Stopwatch};
use clFFT::runtime::{Context, Device};
use clFFT::schedule::{Launch, Schedule};
use opencl3::device::CL_DEVICE_GLOBAL_MEM_SIZE;
use opencl3::event::{CL_COMPLETE, Event, create_user_event, set_user_event_status};
use opencl3::memory::ClMem;
use tempfile::TempDir;

use crate::job::{Job, Plan, SMALL_DEVICE, status};
use crate::rig::{Rig, setup, teardown};
use crate::spy::{self, Fault};

const LAUNCH: &str = "clEnqueueNDRangeKernel";
const AMPLE_SECONDS: f64 = 1e6;

/// Gives a schedule the mean of its launches' prices. The model's choice is timed first, and each of
/// its launches costs 1.
struct Prices<F> {
    of_other: F,
    timed: RefCell<Vec<Schedule>>,
}

fn prices<F: Fn(&Launch) -> f64>(of_other: F) -> Prices<F> {
    Prices { of_other, timed: RefCell::default() }
}

impl<F: Fn(&Launch) -> f64> Stopwatch for Prices<F> {
    fn seconds(
        &self,
        schedule: &Schedule,
        steps: u64,
        run: &dyn Fn() -> Result<()>,
    ) -> Result<f64> {
        run()?;
        self.timed.borrow_mut().push(schedule.clone());
        let model = &self.timed.borrow()[0].launches;
        let price = |launch| if model.contains(launch) { 1.0 } else { (self.of_other)(launch) };
        let mean =
            schedule.launches.iter().map(price).sum::<f64>() / schedule.launches.len() as f64;
        Ok(steps as f64 * mean)
    }
}

fn contest(rig: &Rig, problem: &Problem, passes: usize) -> Contest {
    // SAFETY: both are live.
    let (context, device) = unsafe {
        (
            Context::retain(rig.context.get()).unwrap(),
            Device::retain(rig.context.devices()[0]).unwrap(),
        )
    };
    Contest::new(&context, &device, problem, Effort { passes, limit: Duration::MAX }).unwrap()
}

fn small_rig() -> (Rig, TempDir) {
    let (rig, folder) = (Rig::new(), TempDir::new().unwrap());
    rig.set("CLFFT_LIMITS", SMALL_DEVICE);
    rig.set("CLFFT_CACHE_PATH", folder.path());
    setup();
    (rig, folder)
}

fn stored(folder: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|e| e == "plan")).collect()
}

fn measuring(plan: Plan, seconds: f64) -> Plan {
    status(clfftExtSetPlanPlanning(plan.0, CLFFT_EXT_MEASURE, seconds)).unwrap();
    plan
}

/// Whether the baked plan has this schedule.
fn runs(plan: &Plan, schedule: &Schedule) -> bool {
    let mut text = vec![0u8; 1 << 14];
    // SAFETY: the text has that size.
    status(unsafe {
        clfftExtGetPlanDescription(plan.0, text.len(), text.as_mut_ptr().cast(), null_mut())
    })
    .unwrap();
    String::from_utf8_lossy(&text).contains(schedule.to_string().trim_end())
}

/// Stores a winner that is not the model's choice, and starts the library afresh.
fn store_rival(rig: &Rig, job: &Job) -> Outcome {
    let problem = problem_of(job.plan(&rig.context, true).0).unwrap();
    let mut contest = contest(rig, &problem, 2);
    let outcome = contest.hold(&prices(|_| 0.5)).unwrap();
    assert!(outcome.ratio < 0.9, "{outcome}");
    contest.store(&outcome).unwrap();
    drop(contest);
    teardown();
    setup();
    outcome
}

#[test]
fn a_stored_winner_serves_measuring_bakes_untimed_and_no_others() {
    let ((rig, _folder), job) = (small_rig(), Job::new(64, 16));
    let (winner, queue) = (store_rival(&rig, &job).schedule, rig.queue(true));
    let is_winner = |plan: &Plan| {
        assert_eq!(spy::count(LAUNCH, || plan.bake(&queue).unwrap()), 0);
        job.run(plan, &rig.context, &queue, 1.0);
        runs(plan, &winner)
    };
    let plan = job.plan(&rig.context, true);
    assert!(!is_winner(&plan));
    let plan = measuring(plan, AMPLE_SECONDS);
    assert!(is_winner(&plan));
    let mut copy = Plan(0);
    // SAFETY: the context is live.
    status(unsafe { clfftCopyPlan(&mut copy.0, rig.context.get(), plan.0) }).unwrap();
    assert!(is_winner(&copy));

    rig.set("CLFFT_MEASURE", "0");
    assert!(!is_winner(&job.plan(&rig.context, true)));
    rig.set("CLFFT_MEASURE", "1");
    assert!(is_winner(&job.plan(&rig.context, true)));
    status(clfftExtSetPlanPlanning(plan.0, CLFFT_EXT_ESTIMATE, 0.0)).unwrap();
    assert!(!is_winner(&plan));
}

#[test]
fn an_entry_that_is_damaged_stale_or_for_other_limits_is_not_used() {
    let ((rig, folder), job) = (small_rig(), Job::new(64, 16));
    let (winner, queue) = (store_rival(&rig, &job).schedule, rig.queue(true));
    let is_used = || {
        teardown();
        setup();
        let plan = measuring(job.plan(&rig.context, true), 0.0);
        job.run(&plan, &rig.context, &queue, 1.0);
        runs(&plan, &winner)
    };
    let [path] = &stored(folder.path())[..] else { panic!("one plan is stored") };
    let intact = fs::read(path).unwrap();
    let key = &intact[32..][..u64::from_le_bytes(intact[24..32].try_into().unwrap()) as usize];
    let mut stale = clFFT::runtime::disk::decode(&intact, key).unwrap().to_vec();
    // The first digit of the kernels' digest.
    stale["whole\n".len()] = b'x';
    let nonsense = clFFT::runtime::disk::encode(key, b"whole\n0 9 axis\n");
    for file in [&intact[..intact.len() - 1], &clFFT::runtime::disk::encode(key, &stale), &nonsense]
    {
        fs::write(path, file).unwrap();
        assert!(!is_used());
    }
    fs::write(path, &intact).unwrap();
    assert!(is_used());
    rig.set("CLFFT_LIMITS", format!("{SMALL_DEVICE},private=4000"));
    assert!(!is_used());
}

#[test]
fn the_models_choice_stays_unless_another_is_clearly_faster() {
    let ((rig, _folder), job) = (small_rig(), Job::new(64, 16));
    let (problem, clock) = (problem_of(job.plan(&rig.context, true).0).unwrap(), prices(|_| 0.99));
    let outcome = contest(&rig, &problem, 2).hold(&clock).unwrap();
    assert!(outcome.rivals > 1 && outcome.schedule == clock.timed.borrow()[0], "{outcome}");
}

#[test]
fn each_kernel_is_chosen_by_itself() {
    let (rig, _folder) = small_rig();
    let problem = problem_of(Job::long().plan(&rig.context, true).0).unwrap();
    let dims = |launch: &Launch| {
        Vec::from_iter(launch.passes()[0].dims.iter().map(|dim| (dim.extent, dim.role)))
    };
    // SAFETY: it is live.
    let envelope = unsafe { Device::retain(rig.context.devices()[0]) }.unwrap().envelope().unwrap();
    let model = clFFT::planner::plan(&problem, &envelope).unwrap().launches;
    // Other skeletons are slow, and every other make of the model's own kernels is fast.
    let is_make = |launch: &Launch| {
        model
            .iter()
            .any(|own| own.passes()[0].ends == launch.passes()[0].ends && dims(own) == dims(launch))
    };
    let clock = prices(|launch| if is_make(launch) { 0.8 } else { 2.0 });
    let outcome = contest(&rig, &problem, 8).hold(&clock).unwrap();
    assert!(model.len() > 1 && (outcome.ratio - 0.8).abs() < 1e-9, "{outcome}");
}

#[test]
fn a_fast_rival_with_a_wrong_result_does_not_win() {
    let (rig, _folder) = small_rig();
    for in_place in [true, false] {
        let problem = problem_of(Job::new(64, 16).plan(&rig.context, in_place).0).unwrap();
        let mut contest = contest(&rig, &problem, 2);
        // The last group of each kernel from now on does nothing.
        spy::state().rewrite = Some(|source| {
            source.replace(") cf_tile(", " && get_group_id(0) + 1 < get_num_groups(0)) cf_tile(")
        });
        let clock = prices(|_| 0.5);
        let outcome = contest.hold(&clock).unwrap();
        assert!(outcome.rivals > 1 && outcome.schedule == clock.timed.borrow()[0], "{outcome}");
        spy::state().rewrite = None;
    }
}

#[test]
fn right_rivals_pass_the_check_in_every_kind_of_problem() {
    let rig = Rig::new();
    rig.set("CLFFT_LIMITS", SMALL_DEVICE);
    fn real(draft: &mut Draft, input: Format, output: Format) {
        (draft.input.format, draft.output.format, draft.in_place) = (input, output, false);
    }
    fn with_callbacks(draft: &mut Draft, local_bytes: u64) {
        let callback = problem::Callback { name: "f".into(), source: "#error".into(), local_bytes };
        (draft.input.callback, draft.output.callback) = (Some(callback.clone()), Some(callback));
    }
    const HERMITIAN: Format = Format::Hermitian { planar: false };
    let changes: [fn(&mut Draft); 7] = [
        |draft| {
            draft.in_place = false;
            (draft.input.storage, draft.detector) = (Storage::Int16, Some(Detector::Decibels));
            draft.input.weighted.insert(AxisName::Transformed(0));
            draft.output.reversed.insert(AxisName::Transformed(1));
        },
        // The two reals after each row are left as the schedule pleases.
        |draft| {
            (draft.input.format, draft.output.format) = (HERMITIAN, Format::Real);
            draft.input.strides.set([1, 31]);
            draft.output.strides.set([1, 62]);
        },
        |draft| {
            real(draft, Format::Real, Format::Real);
            (draft.operation, draft.precision) =
                (Operation::Convolution { correlate: false }, Precision::Double);
        },
        |draft| {
            real(draft, Format::Real, Format::Real);
            draft.operation = Operation::Trig(vec![Trig::Dct2; 2]);
            (draft.input.storage, draft.output.storage) = (Storage::Half, Storage::Half);
        },
        |draft| {
            real(draft, Format::Real, Format::Hermitian { planar: true });
            with_callbacks(draft, 0);
        },
        |draft| {
            real(draft, Format::Hermitian { planar: true }, Format::Real);
            with_callbacks(draft, 16);
        },
        |draft| with_callbacks(draft, 0),
    ];
    for (number, change) in changes.into_iter().enumerate() {
        if number + 1 == changes.len() {
            rig.set("CLFFT_LIMITS", "mapping=gpu,group=32");
        }
        let mut draft = Draft::new(vec![60, 6]);
        change(&mut draft);
        let problem = draft.check(false).unwrap().problem;
        let outcome = contest(&rig, &problem, 1).hold(&prices(|_| 0.5)).unwrap();
        assert!(outcome.ratio < 0.9, "{}: {outcome}", problem.summary());
    }
}

#[test]
fn measuring_leaves_the_callers_queue_callbacks_and_data_alone() {
    let ((rig, folder), job) = (small_rig(), Job::short());
    let (plan, queue) = (measuring(job.plan(&rig.context, true), AMPLE_SECONDS), rig.queue(true));
    // Each call of the callback doubles an element of its buffer.
    let source = c"float2 load(global void *in, uint at, global void *data) {
        ((global float2 *)data)[at] *= 2; return ((global float2 *)in)[at]; }";
    let data = job.data(&rig.context, 1.0);
    // SAFETY: the strings and the buffer are live.
    status(unsafe {
        clfftSetPlanCallback(
            plan.0,
            c"load".as_ptr(),
            source.as_ptr(),
            0,
            PRECALLBACK,
            &mut data.get(),
            1,
        )
    })
    .unwrap();

    // A bake that used this queue would never end.
    let gate = Event::new(create_user_event(rig.context.get()).unwrap());
    // SAFETY: the event is live.
    unsafe { queue.enqueue_barrier_with_wait_list(&[gate.get()]) }.unwrap();
    assert!(spy::count(LAUNCH, || plan.bake(&queue).unwrap()) > 10);
    assert_eq!(stored(folder.path()).len(), 1);
    set_user_event_status(gate.get(), CL_COMPLETE).unwrap();

    job.run(&plan, &rig.context, &queue, 1.0);
    // Its transform shows that the callback's buffer was doubled once, by that run.
    let plain = job.plan(&rig.context, true);
    let done = plain.start(&crate::job::Call::new(&queue, &data)).unwrap();
    job.check(&queue, &data, &[done.get()], 2.0);
}

#[test]
fn the_model_serves_if_memory_is_short_or_measuring_fails() {
    let ((rig, folder), job) = (small_rig(), Job::short());
    let queue = rig.queue(true);
    job.plan(&rig.context, true).bake(&queue).unwrap();
    let bake = || {
        let plan = measuring(job.plan(&rig.context, true), AMPLE_SECONDS);
        let calls = spy::calls_of(|| plan.bake(&queue).unwrap());
        spy::state().lie = None;
        spy::state().faults.clear();
        job.run(&plan, &rig.context, &queue, 1.0);
        assert!(stored(folder.path()).is_empty());
        calls
    };
    // The data takes half of it.
    spy::state().lie =
        Some(|name| (name == CL_DEVICE_GLOBAL_MEM_SIZE).then(|| 256u64.to_ne_bytes().into()));
    assert!(!bake().contains_key("clCreateBuffer"));
    for call in ["clCreateBuffer", "clCreateCommandQueue", LAUNCH, "clFinish"] {
        spy::state().faults = vec![Fault { call, nth: 1, lasting: true }];
        assert!(bake().contains_key(call), "{call}");
    }
}

#[test]
fn nothing_is_tried_past_the_time_limit_and_a_longer_one_tries_again() {
    let ((rig, folder), job) = (small_rig(), Job::short());
    let queue = rig.queue(true);
    job.plan(&rig.context, true).bake(&queue).unwrap();
    let is_timed = |seconds| {
        let plan = measuring(job.plan(&rig.context, true), seconds);
        let calls = spy::calls_of(|| plan.bake(&queue).unwrap());
        calls.contains_key(LAUNCH) || calls.contains_key("clBuildProgram")
    };
    assert!(!is_timed(0.0) && stored(folder.path()).is_empty());
    assert!(!is_timed(1e-9));
    assert!(is_timed(AMPLE_SECONDS));
    assert!(!is_timed(AMPLE_SECONDS) && !is_timed(f64::INFINITY));
}

#[test]
fn a_process_with_no_folder_measures_once() {
    let (rig, job) = (Rig::new(), Job::short());
    rig.set("CLFFT_LIMITS", SMALL_DEVICE);
    rig.set("CLFFT_MEASURE", "1");
    rig.set("CLFFT_MEASURE_SECONDS", " 1e6 ");
    let queue = rig.queue(true);
    let launches = || spy::count(LAUNCH, || job.plan(&rig.context, true).bake(&queue).unwrap());
    assert!(launches() > 10);
    assert_eq!(launches(), 0);
}

#[test]
fn a_bad_setting_is_refused() {
    let rig = Rig::new();
    let plan = Job::short().plan(&rig.context, true);
    for (planning, seconds) in [(CLFFT_EXT_MEASURE, -1.0), (CLFFT_EXT_MEASURE, f64::NAN), (0, 1.0)]
    {
        assert_eq!(clfftExtSetPlanPlanning(plan.0, planning, seconds), CLFFT_INVALID_ARG_VALUE);
    }
    rig.set("CLFFT_MEASURE", "1");
    for seconds in ["2,5", "5s", "-1"] {
        rig.set("CLFFT_MEASURE_SECONDS", seconds);
        assert_eq!(plan.bake(&rig.queue(true)), Err(CLFFT_INVALID_VALUE));
    }
}

//! The parts of the runtime that only some devices' schedules reach, on invented programs.

use opencl3::error_codes::{CL_BUILD_PROGRAM_FAILURE, CL_OUT_OF_HOST_MEMORY};
use opencl3::event::{CL_COMPLETE, create_user_event, set_user_event_status};
use opencl3::memory::CL_MEM_READ_WRITE;

use super::assembly::{Assembly, Setback, Spills};
use super::baked::run_once;
use super::fallback::Attempt;
use super::launcher::Launcher;
use super::objects::PrivateQueue;
use super::target::Target;
use super::uploads::complex_problem;
use super::workspace::{Pool, Workspace};
use super::*;
use crate::codegen::{Arg, Grid, Kernel, Number, Program};
use crate::envelope::{Envelope, Extras, Facts};
use crate::error::{Error, ErrorKind};
use crate::problem::{Callback, CallbackScope, Direction, Precision, Problem, Repeat};
use crate::schedule::Part;
use crate::tables::Table;

fn kernel(parameters: &str, args: &[Arg], body: &str) -> Kernel {
    Kernel {
        source: format!("kernel void clfft_pass({parameters}) {{ {body} }}"),
        options: String::new(),
        args: args.to_vec(),
        group_size: 1,
        grid: Grid {
            batch_per_block: 1,
            groups_per_block: 1,
            extra_groups: 0,
            most_groups: u64::MAX,
        },
        has_callback: false,
        rehearses: false,
    }
}

/// Output `2i` is input `3i` times scale and sign, as long as the counters start at zero and
/// are this kernel's alone.
fn counting_program() -> Program {
    use Number::{Count, InputOffset, OutputOffset, Scale, Sign};
    let [from, to, count, scale, sign] = [InputOffset, OutputOffset, Count, Scale, Sign]
        .map(|number| number.within("numbers", Precision::Single));
    let gather = kernel(
        "global uint *in, long4 numbers, global uint *scratch, global uint *counters",
        &[Arg::Input(Part::Real), Arg::Numbers, Arg::Scratch, Arg::Counters(2)],
        &format!(
            "size_t i = get_global_id(0); scratch[i] = in[{from} + 3 * i];
             if (i == 0) {{ scratch[0] += 2 * counters[0]++ - counters[1]; counters[1] += 2; }}"
        ),
    );
    let scatter = kernel(
        "global int *out, long4 numbers, global uint *scratch",
        &[Arg::Output(Part::Real), Arg::Numbers, Arg::Scratch],
        &format!(
            "size_t i = get_global_id(0);
             if ({count} == get_global_size(0)) out[{to} + 2 * i] = scratch[i] * {scale} * {sign};"
        ),
    );
    Program {
        kernels: vec![gather, scatter],
        slice: 2,
        sliced_axis: 0,
        scratch_bytes: 8,
        reads_output: false,
    }
}

#[test]
fn slices_offsets_and_counters_hold_over_many_enqueues() {
    let (target, program) = (Target::first(), counting_program());
    let (precision, envelope) = (Precision::Single, &target.facts.envelope().unwrap());
    let batch = Repeat { n: 5, in_stride: 3, out_stride: 2 };
    let problem = Problem { batch, ..complex_problem(precision, vec![], vec![]) };
    let (transforms, relies_on) = (2, Extras::default());
    let assembly = Assembly {
        target: &target,
        envelope,
        precision,
        transforms,
        program: &program,
        relies_on,
        spills: Spills::Tolerated,
        run_once,
    };
    let mut launcher = Launcher::new(&target, &program, assembly.load().unwrap());
    let queues = [(); 2].map(|()| PrivateQueue::new(&target.context, &target.device).unwrap());
    let buffer = |words: Vec<i32>| {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_ne_bytes()).collect();
        Buffer::holding(&target.context, CL_MEM_READ_WRITE, &bytes).unwrap()
    };
    for round in 0..12 {
        // New buffers often get the addresses of the last round's.
        let (input, output, scratch) =
            (buffer((0..32).collect()), buffer(vec![0; 32]), buffer(vec![0; 2]));
        let (queue, sign) = (&queues[round / 3 % 2], if round % 2 == 0 { 1 } else { -1 });
        let request = Request {
            input_offset: round as u64,
            output_offset: 1,
            scale: (round / 2 + 1) as f64,
            direction: if sign == 1 { Direction::Forward } else { Direction::Backward },
            scratch: if round % 4 == 0 { scratch.raw() } else { std::ptr::null_mut() },
            wants_first_event: round % 3 == 0,
            wants_last_event: round % 5 == 0,
            ..Request::new(queue.info(), input.raw(), output.raw())
        };
        // SAFETY: the kernels stay within 32 words.
        let events = unsafe { launcher.enqueue(&problem, &program, &request) }.unwrap();
        assert_eq!(events.first.is_some(), request.wants_first_event);
        assert_eq!(events.last.is_some(), request.wants_last_event);
        let (result, mut expected) = (queue.read(&output, 4 * 32).unwrap(), [0; 32]);
        for i in 0..5 {
            expected[1 + 2 * i] = ((round + 3 * i) * (round / 2 + 1)) as i32 * sign;
        }
        assert_eq!(result, expected.map(i32::to_ne_bytes).concat(), "round {round}");
    }
}

#[test]
fn a_workspace_is_free_only_when_that_needs_no_wait() {
    let context = Target::first().context;
    let pending = || Event::new(create_user_event(context.raw()).unwrap().into());
    let on = |queue: usize, in_order| {
        let null = std::ptr::null_mut();
        Request::new(
            QueueInfo { raw: queue as _, context: null, device: null, in_order },
            null,
            null,
        )
    };
    let used = |request: &Request, event: Option<&Event>| {
        let mut pool = Pool::new(1);
        let workspace = Workspace { stamp: 0, scratch: None, counters: vec![] };
        pool.put(workspace, request.queue, event.map(|event| event.share().unwrap()));
        pool
    };
    assert!(used(&on(1, true), None).take_free(&on(1, true)).is_some());
    assert!(used(&on(1, true), None).take_free(&on(2, true)).is_none());

    let event = pending();
    assert!(used(&on(1, true), Some(&event)).take_free(&on(1, true)).is_some());
    let mut pool = used(&on(1, false), Some(&event));
    assert!(pool.take_free(&on(1, false)).is_none());
    let behind = Request { wait: &[event.raw()], ..on(2, false) };
    assert!(used(&on(1, false), Some(&event)).take_free(&behind).is_some());
    set_user_event_status(event.raw(), CL_COMPLETE).unwrap();
    let to_wait_for = pool.take_free(&on(2, true)).unwrap().after;
    assert_eq!(to_wait_for.as_ref().map(Event::raw), Some(event.raw()));

    let failed = pending();
    set_user_event_status(failed.raw(), -1).unwrap();
    assert!(used(&on(1, true), Some(&failed)).take_free(&on(1, true)).is_none());
}

#[test]
fn a_table_made_in_pieces_equals_the_whole() {
    let (target, table) = (Target::first(), Table::Chirp { n: (1 << 22) + 3 });
    let upload = uploads::get(&target, &table, Precision::Single, run_once).unwrap();
    let queue = PrivateQueue::new(&target.context, &target.device).unwrap();
    let bytes = queue.read(&upload, 8 * table.entries() as usize).unwrap();
    assert!(bytes == table.bytes(0..table.entries(), Precision::Single));
}

const ALL: Extras = Extras {
    large_local_bytes: Some(200_000),
    large_group_items: None,
    fused_passes: true,
    discards: true,
    register_cap: true,
};

fn attempt(callbacks: usize) -> Attempt {
    let facts = Facts { max_group: 1024, local_bytes: 49152, ..Facts::default() };
    let envelope = Envelope { max_group: 1024, local_bytes: 49152, ..facts.envelope().unwrap() };
    let mut problem = complex_problem(Precision::Single, vec![], vec![]);
    for side in [&mut problem.input, &mut problem.output].into_iter().take(callbacks) {
        side.callback = Some(Callback { name: "f".into(), source: "".into(), local_bytes: 0 });
    }
    Attempt::new(problem, Envelope { extras: ALL, ..envelope })
}

/// What is tried, in order, if every build fails.
fn attempts_while_builds_fail(callbacks: usize) -> Vec<(CallbackScope, Extras, u64)> {
    let (mut attempt, mut tried) = (attempt(callbacks), Vec::new());
    loop {
        let extras = attempt.envelope.extras;
        tried.push((attempt.problem.callback_scope, extras, attempt.envelope.max_group));
        let log = format!("log {}", tried.len());
        let error = Error::opencl(CL_BUILD_PROGRAM_FAILURE, log);
        let setback = Setback::Build { error, has_callback: callbacks > 0 };
        if let Err(error) = attempt.retreat(setback, extras) {
            assert_eq!(error.kind, ErrorKind::OpenCl(CL_BUILD_PROGRAM_FAILURE));
            assert!(error.message.starts_with("log 1"));
            return tried;
        }
    }
}

#[test]
fn failed_builds_give_up_scopes_then_extras_then_size() {
    use CallbackScope::{Separate, Shared};
    let (none, unfused) = (Extras::default(), Extras { fused_passes: false, ..ALL });
    let portable = |group| (Shared, none, group);
    assert_eq!(
        attempts_while_builds_fail(0),
        [
            (Shared, ALL, 1024),
            (Shared, unfused, 1024),
            portable(1024),
            portable(512),
            portable(256)
        ]
    );
    assert_eq!(attempts_while_builds_fail(1), [(Shared, ALL, 1024), portable(1024)]);
    assert_eq!(
        attempts_while_builds_fail(2),
        [(Shared, ALL, 1024), (Separate, ALL, 1024), portable(1024), (Separate, none, 1024)]
    );
}

#[test]
fn a_misfit_narrows_only_the_limit_that_it_broke() {
    let (mut attempt, none) = (attempt(0), Extras::default());
    attempt.retreat(Setback::Local { wanted: 200_100, most: 200_000 }, ALL).unwrap();
    assert_eq!(attempt.envelope.extras.large_local_bytes, Some(175_000));
    assert_eq!(attempt.envelope.local_bytes, 49152);
    attempt.retreat(Setback::Local { wanted: 65536, most: 49152 }, none).unwrap();
    assert_eq!(attempt.envelope.local_bytes, 32768);
    attempt.retreat(Setback::Group { wanted: 512, most: 256 }, none).unwrap();
    assert_eq!(attempt.envelope.max_group, 256);
    assert!(attempt.retreat(Setback::Group { wanted: 512, most: 256 }, none).is_err());
    let error = Error::opencl(CL_OUT_OF_HOST_MEMORY, "no memory");
    attempt.retreat(Setback::Spill(200), ALL).unwrap();
    assert!(attempt.envelope.spare_registers > 0);
    let shortage = Setback::Build { error: error.clone(), has_callback: false };
    assert_eq!(attempt.retreat(shortage, ALL), Err(error));
}

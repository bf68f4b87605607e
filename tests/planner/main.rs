//! The planner and the generator on invented devices. Only a pinned recipe fixes a radix or a tile.
//!
//! `PLANS_SEED` picks the seeded problems, and `PLANS_COUNT` multiplies their number.

mod devices;
mod limits;
mod model;
mod problems;
mod recipes;
mod rivals;

use std::panic::{AssertUnwindSafe, catch_unwind};

use clFFT::codegen::generate;
use clFFT::envelope::Envelope;
use clFFT::error::ErrorKind;
use clFFT::planner::{expand, next_fast_length, plan, proposals, recipe};
use clFFT::problem::{Format, Kind, Layout, Operation, Placement, Precision, Problem, Side, Trig};
use clFFT::schedule::{GpuLaunch, Schedule};
use devices::{H100, MIB, PLAIN_H100};
use fastrand::Rng;
use limits::at_most;
use opencl3::error_codes::CL_MEM_OBJECT_ALLOCATION_FAILURE;
use problems::{C2C, C2R, Formats, PLANAR, R2C, checked, usual};

fn variable(name: &str) -> u64 {
    std::env::var(name).map_or(1, |text| text.parse().unwrap())
}

/// Checks `count` seeded problems on each device, and reports on all that fail.
fn for_seeded(
    count: u64,
    make: impl Fn(&mut Rng) -> Problem,
    check: impl Fn(&Problem, &Envelope) -> Result<(), String>,
) {
    let mut rng = Rng::with_seed(variable("PLANS_SEED"));
    let mut failures = Vec::new();
    for (name, device) in &devices::ALL {
        for _ in 0..count * variable("PLANS_COUNT") {
            let problem = make(&mut rng);
            let outcome = catch_unwind(AssertUnwindSafe(|| check(&problem, device)));
            if let Err(why) = outcome.unwrap_or(Err("a panic".into())) {
                let (summary, repeats) = (problem.summary(), &problem.repeats);
                failures.push(format!("{why}\n  on the {name}: {summary}, {repeats:?}"));
            }
        }
    }
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n"));
}

/// Scratch that is surely enough: two copies of what must be held at once, padded for Bluestein.
fn ample_scratch(problem: &Problem) -> u64 {
    let held = problem.batch_axes().filter(|_| problem.placement == Placement::Overlapping);
    let points: u64 = problem.axes.iter().map(|axis| axis.n).chain(held.map(|r| r.n)).product();
    12 * points * problem.precision.complex_bytes()
}

/// `None` if there may rightly be too little room for the scratch.
fn planned(problem: &Problem, device: &Envelope) -> Result<Option<Schedule>, String> {
    let room = device.max_buffer_bytes.min(problem.scratch_cap.unwrap_or(u64::MAX));
    let no_room = ErrorKind::OpenCl(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    match plan(problem, device) {
        Ok(schedule) => Ok(Some(schedule)),
        Err(error) if error.kind == no_room && room < ample_scratch(problem) => Ok(None),
        Err(error) => Err(error.message),
    }
}

/// With up to `count` choices of each kernel.
fn schedules(problem: &Problem, device: &Envelope, count: usize) -> Vec<Schedule> {
    let all = proposals(problem, device, count).unwrap().into_iter();
    all.map(|proposal| expand(problem, device, &proposal.recipe).unwrap().schedule).collect()
}

fn gets_kernels_that_fit(problem: &Problem, device: &Envelope) -> Result<(), String> {
    let Some(schedule) = planned(problem, device)? else { return Ok(()) };
    limits::check(problem, device, &schedule, &generate(&schedule, problem))
}

#[test]
fn any_problem_gets_kernels_that_fit_the_device() {
    for_seeded(150, problems::random, gets_kernels_that_fit);
}

#[test]
fn a_cap_on_scratch_is_met_unless_it_is_too_tight() {
    let capped = |rng: &mut Rng| {
        let problem = problems::random(rng);
        let cap = ample_scratch(&problem) / rng.choice([1, 1, 6, 12, u64::MAX]).unwrap();
        Problem { scratch_cap: Some(cap), ..problem }
    };
    for_seeded(50, capped, gets_kernels_that_fit);
}

#[test]
fn a_devices_largest_buffer_is_met_wherever_a_cap_of_that_size_is() {
    let long_line = |rng: &mut Rng| {
        let n =
            [2, 3, 5, 6].map(|base: u64| base.pow(rng.u32(18..=28) / base.ilog2()))[rng.usize(..4)];
        checked(&usual(rng.choice([C2C, PLANAR]).unwrap(), &[n], 1, true))
    };
    for_seeded(4, long_line, |problem, device| {
        let room = larger_side_bytes(problem) / 2;
        let by_cap = plan(&Problem { scratch_cap: Some(room), ..problem.clone() }, device);
        let by_device = plan(problem, &Envelope { max_buffer_bytes: room, ..device.clone() });
        assert_eq!(by_device.is_ok(), by_cap.is_ok());
        by_device.map(drop).map_err(|error| error.message)
    });
}

/// For one transform.
fn larger_side_bytes(problem: &Problem) -> u64 {
    let input: u64 = problem.axes.iter().map(|axis| axis.in_len).product();
    let output: u64 = problem.axes.iter().map(|axis| axis.out_len).product();
    let bytes = |elements: u64, side: &Side| match side.layout {
        Layout::Real => elements * problem.precision.scalar_bytes(),
        _ => elements * problem.precision.complex_bytes(),
    };
    bytes(input, &problem.input).max(bytes(output, &problem.output))
}

#[test]
fn usual_smooth_problems_need_no_more_scratch_than_their_larger_side() {
    let make = |rng: &mut Rng| checked(&problems::random_usual(rng, 1 << 30));
    for_seeded(80, make, |problem, device| {
        let Some(schedule) = planned(problem, device)? else { return Ok(()) };
        let one = larger_side_bytes(problem);
        at_most("scratch, against the larger side", schedule.scratch_bytes, one * problem.batch.n)?;
        at_most("scratch, against one transform", schedule.scratch_bytes, one.max(256 * MIB))
    });
}

#[test]
fn scratch_stops_growing_with_the_batch() {
    let shapes: [(Formats, &[u64]); 5] = [
        (C2C, &[1 << 20]),
        (C2C, &[1_000_003]),
        (C2C, &[20_000_003]),
        (C2R, &[1920, 1080]),
        (R2C, &[3 * 65537]),
    ];
    for (name, device) in &devices::ALL {
        for (formats, lengths) in shapes {
            let scratch = |batch| {
                plan(&checked(&usual(formats, lengths, batch, true)), device).unwrap().scratch_bytes
            };
            let most = scratch(1).max(256 * MIB);
            assert!(scratch(5000) <= most, "{lengths:?} on the {name}: {}", scratch(5000));
        }
    }
}

#[test]
fn long_lines_in_place_can_do_without_scratch() {
    let lengths = [1 << 14, 1 << 17, 1 << 24, 1 << 27, 3u64.pow(13), 5u64.pow(9), 10_000_000];
    for (name, device) in &devices::ALL {
        for (n, formats) in lengths.into_iter().zip([C2C, PLANAR].into_iter().cycle()) {
            let problem =
                Problem { avoid_scratch: true, ..checked(&usual(formats, &[n], 1, true)) };
            assert_eq!(plan(&problem, device).unwrap().scratch_bytes, 0, "{n} on the {name}");
        }
    }
}

/// Of a batch of 512 MiB, complex in place or real out of place.
fn large_batch(formats: Formats, lengths: &[u64], device: &Envelope) -> Schedule {
    let batch = (64 * MIB / lengths.iter().product::<u64>()).max(1);
    plan(&checked(&usual(formats, lengths, batch, formats == C2C)), device).unwrap()
}

fn assert_none_takes_more(count: fn(&Schedule) -> usize, device: &Envelope, rows: &[Row]) {
    let mut failures = String::new();
    for &(most, formats, shapes) in rows {
        for lengths in shapes {
            let schedule = large_batch(formats, lengths, device);
            if count(&schedule) > most {
                failures += &format!("{formats:?} {lengths:?} takes over {most}:\n{schedule}\n");
            }
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

/// The most that these shapes may take.
type Row<'a> = (usize, Formats, &'a [&'a [u64]]);

#[test]
fn an_h100_makes_the_fewest_trips_to_memory() {
    // The passes of one launch meet in the cache.
    let rows: &[Row] = &[
        (1, C2C, &[&[16], &[1001], &[2187], &[4096], &[10000], &[16384], &[32768], &[1 << 18]]),
        (1, C2C, &[&[17], &[127], &[1009], &[4099]]),
        (1, C2C, &[&[32, 32], &[128, 128], &[512, 512], &[16, 16, 16], &[64, 64, 64]]),
        (1, R2C, &[&[1024], &[1001], &[16384], &[1024, 1024]]),
        (1, C2R, &[&[4096]]),
        (2, C2C, &[&[1_000_000], &[1 << 20], &[1 << 24], &[65537]]),
        (2, C2C, &[&[1920, 1080], &[4096, 4096], &[100, 100, 100], &[256, 256, 256]]),
        (2, R2C, &[&[1 << 20], &[128, 128, 128]]),
        (2, C2R, &[&[1920, 1080]]),
        (3, C2C, &[&[1_000_003], &[1 << 28]]),
    ];
    assert_none_takes_more(|schedule| schedule.launches.len(), &H100, rows);
}

#[test]
fn small_cosine_blocks_take_one_pass() {
    for lengths in [&[8, 8][..], &[64, 64], &[128, 128], &[16, 16, 16]] {
        let mut draft = usual([Format::Real; 2], lengths, 4096, false);
        draft.operation = Operation::Trig(vec![Trig::Dct2; lengths.len()]);
        assert_eq!(plan(&checked(&draft), &H100).unwrap().passes().count(), 1, "{lengths:?}");
    }
}

#[test]
fn scratch_is_dropped_from_the_cache_only_by_tiles_that_own_its_lines() {
    let discards = |formats, n| {
        plan(&checked(&usual(formats, &[n], 64, true)), &H100).unwrap().extras.discards
    };
    assert!(discards(C2C, 1 << 20));
    assert!(!discards(R2C, 1 << 21), "a line's mirror image starts in another tile's cache line");
}

#[test]
fn scratch_that_ends_in_the_middle_of_a_cache_line_is_never_dropped() {
    let mut draft = usual(C2C, &[4, 256], 1, false);
    (draft.input.stored, draft.output.stored) = (Some(vec![4, 241]), Some(vec![4, 97]));
    let all = schedules(&checked(&draft), &H100, 64);
    let ragged =
        |launch: &&GpuLaunch| launch.passes.last().unwrap().pass.ends.load.terms[0].len == 241;
    let launches = all.iter().flat_map(Schedule::gpu_launches).filter(ragged);
    assert_eq!(launches.flat_map(|launch| &launch.fusion).map(|f| f.discards).max(), Some(false));
}

#[test]
fn a_fused_launch_keeps_one_pitch_in_each_region_of_scratch() {
    let mut fused_through_scratch = 0;
    for lengths in [[4099, 8192], [10007, 16384], [67, 1 << 17]] {
        let plain = checked(&usual(C2C, &lengths, 1, false));
        let (precision, kind) = (
            Precision::Double,
            Kind::Convolution { correlate: false, spectrum: clFFT::problem::Spectrum::SHARED },
        );
        let all = schedules(&Problem { precision, kind, ..plain }, &H100, 2);
        for launch in all.iter().flat_map(|s| &s.launches).filter(|l| l.fusion().is_some()) {
            let (passes, mut pitches) = (launch.passes(), Vec::new());
            for access in passes.iter().flat_map(|pass| pass.ends.both()) {
                // The second axis is one dim, or digits of which the lowest has the same pitch.
                let strides = (0..passes[0].dims.len()).map(|d| access.byte_stride(d, precision));
                let pitch = strides.filter(|&stride| stride >= 16 * lengths[0]).min();
                pitches.extend(access.is_scratch().then_some((&access.place, pitch)));
            }
            let clash = pitches.iter().any(|a| pitches.iter().any(|b| a.0 == b.0 && a.1 != b.1));
            assert!(!clash, "{lengths:?}: {pitches:?}");
            fused_through_scratch += usize::from(pitches.len() > 2);
        }
    }
    assert!(fused_through_scratch > 0, "no launch could have had two pitches");
}

#[test]
fn plain_opencl_makes_few_sweeps() {
    let rows: &[Row] = &[
        (1, C2C, &[&[16], &[1001], &[4096], &[127], &[1009], &[32, 32], &[16, 16, 16]]),
        (1, R2C, &[&[1024], &[1001]]),
        (1, C2R, &[&[4096]]),
        (2, C2C, &[&[32768], &[1 << 18], &[512, 512], &[64, 64, 64]]),
        (2, R2C, &[&[1 << 17], &[512, 512]]),
        (3, C2C, &[&[65537], &[1 << 24], &[256, 256, 256]]),
    ];
    assert_none_takes_more(|schedule| schedule.passes().count(), &PLAIN_H100, rows);
}

#[test]
fn batches_fall_into_few_classes_that_share_their_kernels() {
    let shapes: [(Formats, &[u64]); 4] =
        [(C2C, &[60]), (C2C, &[1 << 17]), (C2R, &[96, 50]), (R2C, &[20011])];
    // Three from each power of four to the next.
    let batches =
        || (0..9).flat_map(|power| [1 + (1 << (2 * power)), 3 << (2 * power), 4 << (2 * power)]);
    for ((name, device), (formats, lengths)) in
        devices::ALL.iter().flat_map(|d| shapes.map(|s| (d, s)))
    {
        let kernels = |batch| {
            let mut draft = usual(formats, lengths, batch, false);
            draft.precision = Precision::Double;
            let problem = checked(&draft);
            generate(&plan(&problem, device).unwrap(), &problem).kernels
        };
        let all: Vec<_> = batches().map(kernels).collect();
        for (class, first) in all.chunks(3).zip(batches().step_by(3)) {
            let same = class.iter().all(|kernels| *kernels == class[0]);
            assert!(same, "{lengths:?} on the {name}, in batches from {first}");
        }
    }
}

#[test]
fn a_fast_length_is_even_smooth_and_near() {
    let mut rng = Rng::with_seed(variable("PLANS_SEED"));
    for (name, device) in &devices::ALL {
        assert_eq!(
            [1, 2, 3, 1021, 1 << 20].map(|n| next_fast_length(n, device)),
            [1, 2, 4, 1024, 1 << 20]
        );
        for n in (0..100).map(|_| 1 + problems::magnitude(&mut rng, 1 << 38)) {
            let fast = next_fast_length(n, device);
            let near = (n..=n.next_power_of_two().min(n + n / 4 + 2)).contains(&fast);
            let smooth = clFFT::numbers::largest_prime_factor(fast) <= 7;
            assert!(near && smooth && fast.is_multiple_of(2), "{fast} for {n} on the {name}");
        }
    }
}

#[test]
fn spare_registers_are_taken_from_the_points_that_an_item_holds() {
    let unused = |device: &Envelope| {
        let problem = checked(&usual(C2C, &[625_000], 107, true));
        let found = expand(&problem, device, &recipe(&problem, device).unwrap()).unwrap();
        let launch = found.schedule.gpu_launches().next().unwrap();
        let held = found.predictions[0].profiles.iter().map(|p| p.held).max().unwrap();
        launch.registers.unwrap() - 2 * held
    };
    assert!(unused(&Envelope { spare_registers: 48, ..H100 }) >= 64);
}

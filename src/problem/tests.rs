use std::collections::HashMap;

use super::*;
use crate::error::ErrorKind;

const INTERLEAVED: Format = Format::Complex { planar: false };
const HERMITIAN: Format = Format::Hermitian { planar: false };

fn repeats(list: &[[u64; 3]]) -> Vec<Repeat> {
    list.iter().map(|&[n, in_stride, out_stride]| Repeat { n, in_stride, out_stride }).collect()
}

/// Each axis is a length, an input stride and an output stride.
fn draft(formats: [Format; 2], axes: &[[u64; 3]], batches: &[[u64; 3]]) -> Draft {
    let mut draft = Draft::new(vec![1]);
    draft.set_geometry(&repeats(axes), &repeats(batches));
    [draft.input.format, draft.output.format] = formats;
    draft
}

fn complex(axes: &[[u64; 3]], batches: &[[u64; 3]]) -> Draft {
    let mut draft = draft([INTERLEAVED; 2], axes, batches);
    draft.in_place = false;
    draft
}

fn checked(draft: &Draft) -> Transform {
    draft.check(false).unwrap()
}

fn refusal(draft: &Draft) -> ErrorKind {
    draft.check(false).unwrap_err().kind
}

fn callback() -> Option<Callback> {
    Some(Callback { name: "f".into(), source: "".into(), local_bytes: 0 })
}

#[test]
fn axes_of_length_1_go_unless_they_are_halved() {
    let lengths =
        |draft: &Draft| checked(draft).problem.axes.iter().map(|a| a.n).collect::<Vec<_>>();
    let mut draft = Draft::new(vec![1, 8, 1]);
    assert_eq!(lengths(&draft), [8]);
    (draft.input.format, draft.output.format) = (Format::Real, HERMITIAN);
    assert_eq!(lengths(&draft), [1, 8]);
    assert_eq!(lengths(&Draft::new(vec![1, 1])), []);
}

#[test]
fn repeats_merge_where_both_sides_continue_and_the_widest_is_the_batch() {
    let batches = [[5, 24, 24], [1, 99, 7], [2, 200, 120], [3, 8, 8]];
    let problem = checked(&complex(&[[8, 1, 1]], &batches)).problem;
    assert_eq!(problem.repeats, repeats(&[[15, 8, 8]]));
    assert_eq!(problem.batch, repeats(&[[2, 200, 120]])[0]);
}

#[test]
fn strides_that_cannot_matter_are_ignored() {
    let mut sloppy = draft([INTERLEAVED; 2], &[[8, 1, 1], [1, u64::MAX, 0]], &[[1, 3, u64::MAX]]);
    assert_eq!(checked(&sloppy), checked(&Draft::new(vec![8])));
    sloppy.batch.n = 0;
    assert_eq!(checked(&sloppy).problem.batch, Repeat::ONCE);
}

#[test]
fn a_short_stride_list_keeps_the_earlier_strides_but_a_new_axis_needs_its_own() {
    let mut draft = Draft::new(vec![4, 4]);
    draft.input.strides.set([1]);
    assert_eq!(checked(&draft).problem.axes[1].in_stride, 4);
    draft.set_dimensions(3);
    assert_eq!(refusal(&draft), ErrorKind::OpenCl(-50));
    draft.lengths = vec![4, 4, 4];
    assert_eq!(refusal(&draft), ErrorKind::OpenCl(-50));
}

#[test]
fn in_place_needs_equal_strides_unless_the_plan_is_real() {
    let invalid = ErrorKind::InvalidPlan;
    assert_eq!(refusal(&draft([INTERLEAVED; 2], &[[8, 2, 1]], &[])), invalid);
    assert_eq!(refusal(&draft([INTERLEAVED; 2], &[[8, 1, 1]], &[[2, 8, 9]])), invalid);
    let planar = Format::Hermitian { planar: true };
    assert_eq!(refusal(&draft([Format::Real, planar], &[[8, 1, 1]], &[])), invalid);
}

#[test]
fn usual_geometries_are_in_place_and_odd_ones_overlap() {
    use Placement::{InPlace, Overlapping};
    let (r2c, c2r) = ([Format::Real, HERMITIAN], [HERMITIAN, Format::Real]);
    let to_planar = [INTERLEAVED, Format::Complex { planar: true }];
    for (draft, expected) in [
        (Draft::new(vec![4, 5, 6]), InPlace),
        (draft([INTERLEAVED; 2], &[[8, 4, 4]], &[[4, 1, 1]]), InPlace),
        (draft(r2c, &[[8, 1, 1], [4, 10, 5]], &[[3, 40, 20]]), InPlace),
        (draft(c2r, &[[7, 1, 1], [4, 4, 8]], &[]), InPlace),
        (draft(r2c, &[[8, 3, 3]], &[[2, 30, 15]]), InPlace),
        (draft(r2c, &[[8, 8, 4]], &[[4, 2, 1]]), InPlace),
        (draft(r2c, &[[8, 1, 1], [4, 8, 8]], &[]), Overlapping),
        (draft(c2r, &[[8, 1, 1]], &[[2, 4, 8]]), Overlapping),
        (draft(to_planar, &[[8, 1, 1]], &[]), Overlapping),
    ] {
        assert_eq!(checked(&draft).problem.placement, expected, "{draft:?}");
    }
}

/// The line along axis 0 that owns each scalar, for each time that a side addresses it.
fn owners(runs: &[overlap::Run], scalars: u64) -> Vec<(u64, Vec<u64>)> {
    let mut found: Vec<_> = (0..scalars).map(|scalar| (scalar, Vec::new())).collect();
    for (axis, run) in runs.iter().enumerate() {
        let step = |(at, line): &(u64, Vec<u64>), i| {
            (
                at + i * run.pitch * scalars,
                line.iter().copied().chain((axis > 0).then_some(i)).collect(),
            )
        };
        found = found.iter().flat_map(|entry| (0..run.n).map(move |i| step(entry, i))).collect();
    }
    found
}

#[test]
fn in_place_is_never_claimed_where_two_lines_share_a_scalar() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut claims = 0;
    for _ in 0..20_000 {
        let first = [random.u64(1..7), random.u64(0..13), random.u64(0..7)];
        let mut other = || {
            let stride = random.u64(0..40);
            [random.u64(1..4), 2 * stride + u64::from(random.u8(..8) == 0), stride]
        };
        let mut draft = draft([Format::Real, HERMITIAN], &[first, other()], &[other()]);
        if random.bool() {
            draft.input.stored = Some(draft.lengths.iter().map(|&n| random.u64(1..=n)).collect());
        }
        let problem = checked(&draft).problem;
        if problem.placement == Placement::InPlace {
            claims += 1;
            let mut owner = HashMap::new();
            for (scalar, line) in
                [owners(&problem.input_runs(), 1), owners(&problem.output_runs(), 2)].concat()
            {
                assert_eq!(*owner.entry(scalar).or_insert(line.clone()), line, "{problem:?}");
            }
        }
    }
    assert!(claims > 2000);
}

#[test]
fn a_transposed_result_is_a_pair_of_strides() {
    let transposed = |mut draft: Draft| {
        draft.transposed = true;
        draft.check(false).map(|transform| transform.problem).map_err(|error| error.kind)
    };
    let problem = transposed(Draft::new(vec![6, 1, 5])).unwrap();
    assert_eq!(problem.axes.iter().map(|axis| axis.out_stride).collect::<Vec<_>>(), [5, 1]);
    assert_eq!(problem.placement, Placement::Overlapping);
    for refused in [
        Draft::new(vec![8]),
        Draft::new(vec![2, 2, 2]),
        complex(&[[4, 1, 1], [4, 4, 5]], &[]),
        draft([Format::Real, HERMITIAN], &[[4, 1, 1], [4, 4, 4]], &[]),
    ] {
        assert_eq!(transposed(refused), Err(ErrorKind::TransposedNotImplemented));
    }
}

#[test]
fn sizes_past_the_limits_are_refused() {
    let most = SIZE_LIMIT - 1;
    assert_eq!(checked(&Draft::new(vec![most])).input.elements, most);
    for past in [
        Draft::new(vec![SIZE_LIMIT]),
        Draft::new(vec![1 << 63]),
        Draft::new(vec![1 << 22; 3]),
        Draft::new(vec![u64::MAX; 3]),
        complex(&[[16, 1, 1]], &[[1 << 61, 16, 16]]),
        complex(&[[2, SIZE_LIMIT, 1]], &[]),
        complex(&[[3, 1, 1 << 63]], &[]),
    ] {
        assert_eq!(refusal(&past), ErrorKind::NotImplemented);
    }
}

#[test]
fn a_callback_needs_32_bit_indices_on_its_own_side_only() {
    let mut draft = complex(&[[2, CALLBACK_LIMIT - 1, CALLBACK_LIMIT]], &[]);
    draft.input.callback = callback();
    assert_eq!(checked(&draft).input.elements, CALLBACK_LIMIT);
    draft.output.callback = callback();
    assert_eq!(refusal(&draft), ErrorKind::NotImplemented);
}

#[test]
fn footprints_end_at_the_last_addressed_element() {
    let mut draft = draft([Format::Real, HERMITIAN], &[[9, 2, 1], [3, 20, 10]], &[[2, 100, 50]]);
    draft.precision = Precision::Double;
    let sizes = |side: Footprint| (side.elements, side.element_bytes);
    let whole = checked(&draft);
    assert_eq!([sizes(whole.input), sizes(whole.output)], [(157, 8), (75, 16)]);
    (draft.input.stored, draft.output.stored) = (Some(vec![4, 1]), Some(vec![5, 2]));
    let cut = checked(&draft);
    assert_eq!([cut.input.elements, cut.output.elements], [107, 65]);
    draft.output.stored = Some(vec![6, 2]);
    assert_eq!(refusal(&draft), ErrorKind::InvalidPlan);
}

#[test]
fn only_colliding_outputs_without_a_callback_are_marked() {
    assert!(!checked(&complex(&[[64, 1, 1]], &[[7, 16, 64]])).output_collides);
    assert!(!checked(&complex(&[[3, 1, 2]], &[[2, 3, 3]])).output_collides);
    let mut draft = complex(&[[64, 1, 1]], &[[7, 64, 63]]);
    assert!(checked(&draft).output_collides);
    draft.output.callback = callback();
    assert!(!checked(&draft).output_collides);
}

#[test]
fn buffers_decide_the_placement_of_an_out_of_place_plan() {
    use Placement::{Apart, InPlace, Overlapping};
    let transform = checked(&complex(&[[16, 1, 1]], &[]));
    let at = |allocation, start, offset| {
        [Some(transform.input.region(allocation, start..4096, offset)), None]
    };
    for (output, expected) in [
        (at(2, 128, 0), Apart),
        (at(1, 128, 16), Apart),
        (at(1, 0, 0), Apart),
        (at(1, 0, 16), InPlace),
        (at(1, 128, 15), Overlapping),
        (at(1, 0, 1), Overlapping),
    ] {
        assert_eq!(transform.placement_on(&at(1, 128, 0), &output), expected, "{output:?}");
    }
    let spread = checked(&complex(&[[16, 1, 2]], &[]));
    assert_eq!(spread.placement_on(&at(1, 0, 0), &at(1, 0, 0)), Overlapping);
    let mut converting = complex(&[[16, 1, 1]], &[]);
    converting.input.callback = callback();
    assert_eq!(checked(&converting).placement_on(&at(1, 0, 0), &at(1, 0, 0)), Overlapping);
}

#[test]
fn a_backward_trig_plan_runs_the_inverse_kinds_and_normalises() {
    let mut draft = draft([Format::Real; 2], &[[5, 1, 1], [1, 5, 5], [3, 5, 5]], &[]);
    draft.operation = Operation::Trig(vec![Trig::Dct1, Trig::Dct2, Trig::Dst1]);
    let backward = checked(&draft).variant(Placement::Apart, Direction::Backward);
    let kinds: Vec<_> = backward.axes.iter().flat_map(|axis| axis.trig).collect();
    assert_eq!(kinds, [Trig::Dct1, Trig::Dct3, Trig::Dst1]);
    assert_eq!(draft.scale(Direction::Backward), 1.0 / (8.0 * 2.0 * 8.0));
    for senseless in [vec![Trig::Dct1; 3], vec![Trig::Dct2; 2]] {
        draft.operation = Operation::Trig(senseless);
        assert_eq!(refusal(&draft), ErrorKind::InvalidPlan);
    }
}

#[test]
fn planes_may_lie_in_each_others_gaps() {
    let planar = [Format::Complex { planar: true }; 2];
    let rows = checked(&draft(planar, &[[16, 1, 1]], &[[4, 32, 32]]));
    let collide = |apart: u64| {
        let plane = |start| Some(rows.output.region(1, start..4096, 0));
        rows.planes_collide(&[plane(0), plane(4 * apart)])
    };
    assert_eq!([0, 15, 16, 17, 32, 112].map(collide), [true, true, false, true, true, false]);
}

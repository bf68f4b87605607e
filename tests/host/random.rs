//! Seeded random plans, under caps that force pieces, trips and factored lines.

use crate::case::{Case, Kind, Origin, Side};
use crate::rig::{DeviceMemory, Rig};
use crate::spy;
use crate::storage::Scalar;

const KINDS: [Kind; 7] = [
    Kind::Forward,
    Kind::RealToHermitian,
    Kind::HermitianToReal,
    Kind::RealCorrelation,
    Kind::Convolution,
    Kind::Backward,
    Kind::RealToReal,
];

/// What exceeds the cap.
#[derive(Clone, Copy, PartialEq)]
enum Excess {
    Batch,
    Transform,
    Line,
}

/// A length beyond this is factored under the cases' caps.
const LONG: usize = 1000;

fn one_in(odds: u8, random: &mut fastrand::Rng) -> bool {
    random.u8(..odds) == 0
}

/// With gaps between the axes, which lie in any order and direction, apart from the `first`.
fn random_strides(room: &[usize], first: Option<usize>, random: &mut fastrand::Rng) -> Vec<isize> {
    let mut order: Vec<_> = (0..room.len()).collect();
    if random.bool() {
        random.shuffle(&mut order);
    }
    order.sort_by_key(|&axis| Some(axis) != first);
    let mut strides = vec![0; room.len()];
    order.iter().fold(if first.is_some() { 1 } else { random.usize(1..3) }, |stride, &axis| {
        let is_reversed = Some(axis) != first && one_in(5, random);
        strides[axis] = if is_reversed { -(stride as isize) } else { stride as isize };
        stride * room[axis] + random.usize(..2)
    });
    strides
}

fn random_side(
    case: &Case,
    whole: &[usize],
    is_hermitian: bool,
    random: &mut fastrand::Rng,
) -> Side {
    let axes = 0..case.lengths.len();
    let mut held = whole.to_vec();
    if one_in(3, random) {
        axes.clone()
            .for_each(|axis| held[axis] = random.usize(whole[axis].div_ceil(2)..=whole[axis]));
    }
    let origin = |axis| {
        let (position, natural) = (random.usize(..whole[axis]), random.bool());
        one_in(4, random).then_some(Origin { axis, position, natural })
    };
    let origins = axes.filter_map(origin).collect();
    let is_long = |axis| case.lengths.get(axis).is_some_and(|&n| n > LONG);
    let is_mirrored = is_hermitian && case.halved().is_some_and(is_long);
    let may_weigh = |&axis: &usize| axis == case.lengths.len() || !is_long(axis) && !is_mirrored;
    Side {
        held,
        strides: random_strides(whole, case.halved().filter(|_| case.shares_arrays), random),
        planar: one_in(4, random),
        scalar: one_in(5, random).then_some(Scalar::Half),
        shift: random.usize(..4),
        origins,
        weighted: (0..whole.len()).filter(may_weigh).filter(|_| one_in(5, random)).collect(),
    }
}

fn random_case(kind: Kind, excess: Excess, random: &mut fastrand::Rng) -> Case {
    let mut pick = |lengths: &[usize]| *random.choice(lengths).unwrap();
    let mut lengths = match excess {
        Excess::Batch => vec![pick(&[1, 16, 30, 37]), pick(&[1, 1, 3])],
        Excess::Line if kind != Kind::RealToReal => {
            vec![pick(&[6400, 6075, 7200]), pick(&[1, 2, 3])]
        }
        _ => vec![pick(&[20, 25]), pick(&[16, 21]), pick(&[15, 18])],
    };
    let batch =
        if excess == Excess::Batch { 6500 / (lengths[0] * lengths[1]) } else { pick(&[1, 2]) };
    if one_in(4, random) {
        lengths.reverse();
    }
    let fourier = (0..lengths.len()).max_by_key(|&axis| lengths[axis]);
    let is_cosine =
        |&axis: &usize| kind == Kind::RealToReal || Some(axis) != fourier && one_in(4, random);
    let cosines = (0..lengths.len()).filter(is_cosine).collect();
    let mut case = Case {
        double: one_in(3, random),
        shares_arrays: one_in(3, random),
        real_spectrum: one_in(3, random),
        own_spectra: random.bool(),
        operands_are_buffers: random.bool(),
        ..Case::with_cosines(kind, &lengths, batch, cosines)
    };
    case.cap = 20 << 10 << usize::from(case.double);
    case.input = random_side(&case, &case.input.held, kind == Kind::HermitianToReal, random);
    case.output = random_side(&case, &case.output.held, kind == Kind::RealToHermitian, random);
    if case.shares_arrays {
        share_arrays(&mut case, !one_in(4, random));
    } else {
        case.magnitude = one_in(5, random);
        if kind != Kind::HermitianToReal && one_in(5, random) {
            case.input.scalar = Some(Scalar::Int8);
        }
    }
    case
}

/// Unless it is `in_place`, the output lies over the input in some other way.
fn share_arrays(case: &mut Case, in_place: bool) {
    let ((real_in, real_out), halved) = (case.are_real(), case.halved());
    let Case { input, output, .. } = case;
    input.planar &= !real_in && !real_out;
    (output.planar, output.scalar, output.shift) = (input.planar, input.scalar, input.shift);
    if in_place {
        let (from, to) = if real_in { (output, input) } else { (input, output) };
        let factor = |axis| if Some(axis) != halved && real_in != real_out { 2 } else { 1 };
        to.strides = from.strides.iter().enumerate().map(|(axis, s)| s * factor(axis)).collect();
    }
}

#[test]
fn random_plans_are_right_within_their_caps() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let first = setting("HOST_FIRST", 0);
    for number in first..first + setting("HOST_CASES", 42) {
        let mut random = fastrand::Rng::with_seed(number as u64);
        let excess = [Excess::Batch, Excess::Transform, Excess::Line][number % 3];
        let case = random_case(KINDS[number % KINDS.len()], excess, &mut random);
        let memory = [DeviceMemory::Shared, DeviceMemory::Own][number % 2];
        println!("case {number} with {memory:?} memory: {case:?}");
        let rig = Rig::new(memory);
        let mut trial = case.prepare(&rig);
        let callers = spy::state().most_device_bytes;
        crate::rig::ok(trial.run());
        let state = spy::state();
        assert!(state.most_device_bytes - callers <= case.cap as u64, "{:?}", state.peak);
        drop(state);
        drop(trial);
        rig.assert_nothing_is_held();
    }
}

/// A CPU stores these through a stage that only moves them, which must keep both of their parts.
#[test]
fn magnitudes_of_short_lines_are_right() {
    let case = Case { magnitude: true, ..Case::new(Kind::Forward, &[16], 29) };
    case.check(&Rig::new(DeviceMemory::Shared));
}

#[test]
fn a_long_convolution_in_place_can_shift_its_output() {
    let mut case = Case::new(Kind::Convolution, &[6400], 1);
    (case.shares_arrays, case.cap) = (true, 20 << 10);
    case.output.origins.push(Origin { axis: 0, position: 1000, natural: false });
    case.check(&Rig::new(DeviceMemory::Own));
}

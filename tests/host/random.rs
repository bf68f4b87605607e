//! Seeded random plans, under caps that force pieces, trips and factored lines.

use crate::case::{Case, Kind, Side};
use crate::rig::{DeviceMemory, Rig};
use crate::spy;

const KINDS: [Kind; 7] = [
    Kind::Forward,
    Kind::RealToHermitian,
    Kind::HermitianToReal,
    Kind::RealCorrelation,
    Kind::Convolution,
    Kind::Backward,
    Kind::Cosine,
];

/// What exceeds the cap.
#[derive(Clone, Copy, PartialEq)]
enum Excess {
    Batch,
    Transform,
    Line,
}

/// Gaps between the axes, which lie in any order unless axis 0 must be `first`.
fn random_strides(room: &[usize], first: bool, random: &mut fastrand::Rng) -> Vec<usize> {
    let mut order: Vec<_> = (0..room.len()).collect();
    if random.bool() {
        random.shuffle(&mut order[usize::from(first)..]);
    }
    let mut strides = vec![0; room.len()];
    order.iter().fold(if first { 1 } else { random.usize(1..3) }, |stride, &axis| {
        strides[axis] = stride;
        stride * room[axis] + random.usize(..2)
    });
    strides
}

fn random_case(kind: Kind, excess: Excess, random: &mut fastrand::Rng) -> Case {
    let mut pick = |lengths: &[usize]| *random.choice(lengths).unwrap();
    let mut lengths = match excess {
        Excess::Batch => vec![pick(&[1, 16, 30, 37]), pick(&[1, 1, 3])],
        Excess::Line if kind != Kind::Cosine => {
            vec![pick(&[6400, 6075, 7200]), pick(&[1, 1, 2, 3])]
        }
        _ => vec![pick(&[20, 25]), pick(&[16, 21]), pick(&[15, 18])],
    };
    let batch =
        if excess == Excess::Batch { 6500 / (lengths[0] * lengths[1]) } else { pick(&[1, 2]) };
    if random.u8(..4) == 0 {
        lengths.reverse();
    }
    let mut case = Case::new(kind, &lengths, batch);
    case.double = random.u8(..3) == 0;
    case.shares_arrays = random.u8(..3) == 0;
    case.spectrum_is_buffer = random.bool();
    case.cap = 20 << 10 << usize::from(case.double);
    for side in [&mut case.input, &mut case.output] {
        let room = side.held.clone();
        if kind != Kind::Cosine && random.u8(..3) == 0 {
            let held = &mut side.held[..lengths.len()];
            held.iter_mut().for_each(|held| *held = random.usize(held.div_ceil(2)..=*held));
        }
        *side = Side {
            strides: random_strides(&room, case.shares_arrays, random),
            planar: random.u8(..4) == 0,
            half: !case.double && random.u8(..5) == 0,
            shift: random.usize(..4),
            held: side.held.clone(),
        };
    }
    if case.shares_arrays {
        share_arrays(&mut case, random.u8(..4) > 0);
    }
    case
}

/// Unless it is `in_place`, the output lies over the input in some other way.
fn share_arrays(case: &mut Case, in_place: bool) {
    let (real_in, real_out) = case.are_real();
    let Case { input, output, .. } = case;
    input.planar &= !real_in && !real_out;
    (output.planar, output.half, output.shift) = (input.planar, input.half, input.shift);
    if in_place {
        let (from, to) = if real_in { (output, input) } else { (input, output) };
        let factor = |axis| if axis > 0 && real_in != real_out { 2 } else { 1 };
        to.strides = from.strides.iter().enumerate().map(|(axis, s)| s * factor(axis)).collect();
    }
}

#[test]
fn random_plans_are_right_within_their_caps() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(setting("HOST_SEED", 1));
    for number in 0..setting("HOST_CASES", 21) as usize {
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

//! The plan that a seed and an index stand for.

use clFFT::problem::{Layout, Storage};
use fastrand::Rng;

use crate::case::{Callback, Case, Kind, Placement, ROOMY_CAP, Scratch, Side};
use crate::dice::{Dice, trig_kind};
use crate::options::Options;
use crate::storage::Format;
use crate::{geometry, jobs, lengths};

pub fn random_case(options: &Options, index: usize) -> Case {
    let seed = Rng::with_seed(options.seed).u64(..) ^ Rng::with_seed(index as u64).u64(..);
    let (rng, whole_job) = (Rng::with_seed(seed), index >= jobs::FIRST_INDEX);
    let mut dice = Dice {
        rng,
        extended: false,
        whole_job,
        strided: false,
        off_line: false,
        options,
        tags: Vec::new(),
    };
    dice.off_line = dice.rolls("offsets", 15);
    dice.extended = dice.chance(35) || dice.off_line || whole_job;
    dice.strided = dice.rolls("strides", if dice.off_line { 30 } else { 60 });

    let mut case = transform(&mut dice);
    case.double = dice.rolls("double", 35);
    case.fast = dice.chance(10);
    if whole_job {
        jobs::mix_kinds(&mut dice, &mut case);
    }
    let trig = matches!(case.kind, Kind::Trig(_));
    case.backward |= (case.kind == Kind::Complex && dice.rng.bool()) || (trig && dice.chance(25));
    case.guarded = options.allows("guards");
    case.seed = seed >> 1;
    if dice.extended && (whole_job || !trig) && dice.rolls("padding", 35) {
        pad(&mut dice, &mut case);
    }
    choose_storage(&mut dice, &mut case);
    if whole_job {
        jobs::add_settings(&mut dice, &mut case);
    }
    geometry::arrange(&mut dice, &mut case);
    if whole_job {
        jobs::reverse_axes(&mut dice, &mut case);
    }
    case.scale = scale(&mut dice, &case);
    if dice.rolls("tmp", 35) {
        case.scratch = if dice.chance(75) { Scratch::Exact } else { Scratch::TooSmall };
    }
    // The bake cannot know that a call will be aliased, and so what scratch it will need.
    if dice.extended && case.placement != Placement::Aliased && dice.rolls("cap", 30) {
        let transform_bytes = 2 * case.points() * case.scalar_bytes();
        case.scratch_cap =
            Some(transform_bytes * dice.rng.choice([0, 1, 2, 5, ROOMY_CAP]).unwrap());
    }
    case.tags = dice.tags;
    case
}

/// A plain case of a random kind and size.
fn transform(dice: &mut Dice) -> Case {
    let options = dice.options;
    let convolutions = if dice.whole_job { 8 } else { 3 };
    let families = [("complex", 8), ("real", 8), ("convolution", convolutions), ("trig", 3)];
    let allowed = families.into_iter().filter(|(family, _)| options.allows(family));
    let weighted: Vec<_> = allowed.flat_map(|(family, weight)| vec![family; weight]).collect();
    let family = dice.rng.choice(weighted).expect("PLANS_FEATURES allows no kind of transform");
    dice.extended |= matches!(family, "convolution" | "trig");

    let many_axes = dice.extended && family != "convolution" && dice.rolls("axes", 15);
    let rank = if many_axes {
        dice.rng.usize(4..=8)
    } else {
        dice.rng.choice([1, 1, 1, 2, 2, 3]).unwrap()
    };
    // The reference's time grows with one transform, and only the copying with the batch.
    let longest = options.max_points.min(if dice.chance(25) { 1 << 23 } else { 1 << 15 });
    let mut lengths = shape(dice, rank, longest);
    let kind = match family {
        "complex" => Kind::Complex,
        "real" if dice.rng.bool() => Kind::RealToHermitian,
        "real" => Kind::HermitianToReal,
        "convolution" => Kind::Convolution { real: dice.rng.bool(), correlate: dice.rng.bool() },
        _ => Kind::Trig(lengths.iter_mut().map(|n| trig_kind(dice, n)).collect()),
    };
    let mut case = Case::plain(kind, &lengths, 1);
    case.batches = batches(dice, options.max_points / case.points());
    case
}

fn shape(dice: &mut Dice, rank: usize, most: usize) -> Vec<usize> {
    let draws = (0..rank.max(2)).map(|_| lengths::magnitude(&mut dice.rng, most));
    let mut left = draws.max().unwrap();
    let primes = dice.rolls("primes", 65);
    let mut shape = Vec::new();
    for axes_left in (1..=rank).rev() {
        let share =
            if axes_left == 1 { 1.0 } else { (0.4 + 1.2 * dice.rng.f64()) / axes_left as f64 };
        let most = ((left as f64).powf(share).round() as usize).clamp(1, left);
        let n = match dice
            .rng
            .choice([1, 1, 1, 3, 5, 9, 25])
            .filter(|&odd| dice.off_line && odd <= most)
        {
            Some(odd) => odd << (most / odd).ilog2(),
            None => lengths::length(&mut dice.rng, most, primes),
        };
        left /= n;
        shape.push(n);
    }
    dice.rng.shuffle(&mut shape);
    shape
}

fn batches(dice: &mut Dice, room: usize) -> Vec<usize> {
    let room = room.max(1);
    let mut total = match dice.rng.u8(..20) {
        0..=3 => 1,
        4..=10 => dice.rng.usize(2..=9).min(room),
        11..=15 => lengths::magnitude(&mut dice.rng, room.min(300)),
        16..=18 => lengths::magnitude(&mut dice.rng, room),
        _ => dice.rng.usize(room.div_ceil(2)..=room),
    };
    if dice.off_line && total > 4 && dice.rng.bool() {
        total -= total % 4;
    }
    let mut batches = Vec::new();
    while dice.extended && total >= 4 && batches.len() < 2 && dice.rolls("axes", 40) {
        let n = 1 + lengths::magnitude(&mut dice.rng, total / 2 - 1);
        total /= n;
        batches.push(n);
    }
    batches.push(total);
    batches
}

fn pad(dice: &mut Dice, case: &mut Case) {
    let which = dice.rng.choice([[true, false], [false, true], [true, true]]).unwrap();
    for (side, chosen) in [&mut case.input, &mut case.output].into_iter().zip(which) {
        for len in side.shape.iter_mut().filter(|_| chosen) {
            *len = match dice.rng.u8(..4) {
                0 => *len,
                1 => len.div_ceil(2),
                _ => dice.rng.usize(1..=*len),
            };
        }
    }
}

fn choose_storage(dice: &mut Dice, case: &mut Case) {
    let planar = dice.rolls("planar", 30);
    let callbacks =
        (dice.whole_job || !matches!(case.kind, Kind::Trig(_))) && dice.rolls("callbacks", 30);
    let halves = dice.extended && (dice.whole_job || !case.double) && dice.rolls("half", 25);
    for side in [&mut case.input, &mut case.output] {
        if side.layout == Layout::Interleaved && planar && dice.chance(70) {
            side.layout = Layout::Planar;
        }
        if callbacks && dice.chance(70) {
            add_callback(dice, side);
        } else {
            side.storage = half_if(halves && dice.chance(80));
        }
    }
    if matches!(case.kind, Kind::Convolution { .. }) {
        case.output.layout = case.input.layout;
    }
}

fn add_callback(dice: &mut Dice, side: &mut Side) {
    side.callback = Some(Callback { counts: dice.chance(80), local: dice.chance(25) });
    side.storage = half_if(dice.chance(25));
}

fn half_if(half: bool) -> Storage {
    if half { Storage::Half } else { Storage::Native }
}

fn scale(dice: &mut Dice, case: &Case) -> Option<f64> {
    let filled: usize = case.input.shape.iter().product();
    let unit = match case.kind {
        Kind::Convolution { .. } => 1.0 / (case.points() as f64 * filled as f64).sqrt(),
        _ => 1.0 / (filled as f64).sqrt(),
    };
    // Each cosine or sine transform doubles the energy, and a convolution's has two.
    let gain = (case.trig_kinds(false).into_iter().flatten().count() as f64).exp2();
    let gain = if matches!(case.kind, Kind::Convolution { .. }) { gain } else { gain.sqrt() };
    let unit = unit / gain / Format::of(case, &case.input).spread(1.0);
    if case.output.is_half() {
        // Halves have little range: results are kept near 1, or half of them are sent past it.
        let overflows =
            case.output.callback.is_none() && case.detector.is_none() && dice.chance(30);
        if overflows {
            dice.tag("overflowing halves");
        }
        return Some(f64::from((unit * if overflows { 1e5 } else { 1.0 }) as f32));
    }
    let any = 4.0 * dice.rng.f64() - 2.0;
    if dice.extended && dice.rolls("widescale", 30) {
        Some(any)
    } else {
        dice.rolls("scale", 35).then_some(f64::from(any as f32))
    }
}

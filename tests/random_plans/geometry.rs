//! Random strides and placements.

use clFFT::problem::Layout;

use crate::case::{Case, Kind, Placement, Side, packed_strides};
use crate::dice::Dice;

pub const TAGS: [&str; 10] = [
    "packed",
    "padded rows",
    "spread elements",
    "permuted axes",
    "column-wise batch",
    "stride 0 on length 1",
    "overlapping windows",
    "transposed",
    "rows line up",
    "rows do not line up",
];

/// The two sides get their strides, distances and offsets, and the case its placement.
pub fn arrange(dice: &mut Dice, case: &mut Case) {
    case.placement = choose_placement(dice, case);
    let shared = case.placement != Placement::OutOfPlace;
    let may_differ = case.placement == Placement::Aliased || case.has_hermitian_side();
    if can_transpose(case) && dice.rolls("transposed", 30) {
        transpose(dice, case);
    } else if shared && !(may_differ && dice.rolls("overlap", 35)) {
        line_up(dice, case);
    } else {
        for side in [&mut case.input, &mut case.output] {
            let all = strides(dice, &side.shape, &case.batches, false);
            assign(side, &all);
            side.offset = offset(dice);
        }
        if case.placement == Placement::InPlace {
            start_together(dice, case);
        }
        if shared {
            dice.tag("rows do not line up");
        } else if case.batches[0] > 1 && is_small(case) && dice.rolls("overlap", 20) {
            let apart = case.input.extent(&[]) - case.input.offset;
            case.input.distances[0] = dice.rng.usize(..apart) * usize::from(dice.chance(85));
            case.windows = true;
            dice.tag("overlapping windows");
        }
    }
}

/// Every window has a reference of its own, which would be slow for a large batch.
fn is_small(case: &Case) -> bool {
    case.points() * case.transforms() <= 1 << 20
}

fn choose_placement(dice: &mut Dice, case: &Case) -> Placement {
    let (input, output) = (&case.input, &case.output);
    let converts = |side: &Side| side.is_half() && side.callback.is_some();
    let planar = [input.layout, output.layout].contains(&Layout::Planar);
    if converts(input) || converts(output) || input.storage != output.storage {
        Placement::OutOfPlace
    } else if dice.rolls("overlap", 12) {
        Placement::Aliased
    } else if !(planar && case.has_hermitian_side()) && dice.rolls("inplace", 45) {
        Placement::InPlace
    } else {
        Placement::OutOfPlace
    }
}

fn can_transpose(case: &Case) -> bool {
    let whole = [&case.input, &case.output].iter().all(|side| side.shape == case.lengths);
    let plane = matches!(case.lengths[..], [(2..), (2..)]);
    case.kind == Kind::Complex && plane && whole && case.batches.len() == 1
}

fn transpose(dice: &mut Dice, case: &mut Case) {
    let distance = case.points() + if dice.rolls("strides", 30) { dice.rng.usize(1..9) } else { 0 };
    case.input.distances = vec![distance];
    case.output.distances = vec![distance];
    case.input.strides = packed_strides(&case.lengths);
    case.output.strides = vec![case.lengths[1], 1];
    case.transposed = true;
    dice.tag("transposed");
}

/// The usual geometry in place: each output row lies over its own input row.
fn line_up(dice: &mut Dice, case: &mut Case) {
    let hermitian = case.has_hermitian_side();
    let mut room: Vec<_> = if hermitian {
        case.spectrum_shape()
    } else {
        case.input.shape.iter().zip(&case.output.shape).map(|(&a, &b)| a.max(b)).collect()
    };
    let rows = case.halved_axis().filter(|_| hermitian).unwrap_or(0);
    room.swap(0, rows);
    let mut all = strides(dice, &room, &case.batches, hermitian);
    all.swap(0, rows);
    for side in [&mut case.input, &mut case.output] {
        let factor = if hermitian && side.layout == Layout::Real { 2 } else { 1 };
        assign(side, &all.iter().map(|stride| stride * factor).collect::<Vec<_>>());
        side.strides[rows] = all[rows];
    }
    start_together(dice, case);
    if case.input.offset > 0 && case.placement == Placement::Aliased && dice.rolls("overlap", 25) {
        case.output.offset = offset(dice);
    }
    dice.tag("rows line up");
}

/// Offsets that name the same byte.
fn start_together(dice: &mut Dice, case: &mut Case) {
    let interleaved = [case.input.layout, case.output.layout].contains(&Layout::Interleaved);
    let start = offset(dice);
    for side in [&mut case.input, &mut case.output] {
        side.offset = start * if interleaved && side.layout != Layout::Interleaved { 2 } else { 1 };
    }
}

fn assign(side: &mut Side, all: &[usize]) {
    let (strides, distances) = all.split_at(side.shape.len());
    (side.strides, side.distances) = (strides.to_vec(), distances.to_vec());
}

fn offset(dice: &mut Dice) -> usize {
    let wanted = dice.off_line || dice.extended && dice.rolls("offsets", 25);
    if wanted { dice.rng.usize(1..100) } else { 0 }
}

/// Strides for the transformed axes and then the batch axes, under which no two elements meet.
fn strides(dice: &mut Dice, shape: &[usize], batches: &[usize], rows_first: bool) -> Vec<usize> {
    let sizes = [shape, batches].concat();
    if !dice.strided {
        dice.tag("packed");
        return packed_strides(&sizes);
    }
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    let movable = &mut order[usize::from(rows_first)..];
    match dice.rng.u8(..5) {
        0 => movable.rotate_right(1),
        1 => dice.rng.shuffle(movable),
        _ => {}
    }
    let long: Vec<_> = order.iter().copied().filter(|&axis| sizes[axis] > 1).collect();
    if long.len() > 1 && long[0] >= shape.len() && long.iter().any(|&axis| axis < shape.len()) {
        dice.tag("column-wise batch");
    } else if !long.is_sorted() {
        dice.tag("permuted axes");
    }
    let mut next = if dice.chance(25) { dice.rng.usize(2..4) } else { 1 };
    if next > 1 {
        dice.tag("spread elements");
    }
    let mut strides = vec![0; sizes.len()];
    let mut pads_left = if dice.off_line { 0 } else { 3 };
    for axis in order {
        if sizes[axis] == 1 && !(rows_first && axis == 0) && dice.chance(30) {
            dice.tag("stride 0 on length 1");
            continue;
        }
        strides[axis] = next;
        next *= sizes[axis];
        if sizes[axis] > 1 && Some(&axis) != long.last() && pads_left > 0 && dice.chance(50) {
            next += dice.rng.usize(1..=(next / 2).clamp(1, 17));
            pads_left -= 1;
            dice.tag("padded rows");
        }
    }
    strides
}

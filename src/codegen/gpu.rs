//! A pass on a GPU: butterflies are dealt out to work-items, which exchange through local memory.

use std::iter::once;

use super::code::Code;
use super::discard::discard;
use super::exchange::Exchange;
use super::frame::{Frame, Site};
use super::index::{Guard, Index};
use super::stage::Butterfly;
use super::transfer::{Transfer, Way, perform};
use crate::planner::Launch;
use crate::planner::pass::{Pass, Stage, Workers};
use crate::planner::rounds::{Block, Rounds};
use crate::planner::stages::exchange_points;

pub fn item(code: &mut Code, launch: &Launch) -> Index {
    let expression = if launch.fusion.is_some() { "cf_item()" } else { "get_local_id(0)" };
    code.integer(expression, [0, launch.group_size as i64 - 1], false)
}

/// An item's butterflies in one stage, and what fills them.
fn fetch<'a>(
    code: &mut Code,
    frame: &'a Frame,
    number: usize,
    item: &Index,
    items: u64,
) -> (Vec<Butterfly<'a>>, Vec<Transfer>) {
    let stage = &frame.pass.stages[number];
    let shift = frame.pass.alignment.stores.filter(|_| number + 1 == frame.pass.stages.len());
    let round = |(block, first): (&Block, u64)| {
        let busy = block.items.min(block.butterflies - first);
        let outer = stage.loops.iter().skip(1).map(|l| l.extent);
        let extents = once(block.columns.end - block.columns.start).chain(outer);
        let mut indices = code.digits(&(item.up_to(busy - 1) + first), extents);
        indices[0] = &indices[0] + block.columns.start;
        let ahead = shift.map(|shift| &indices[0] - code.phase(shift.phase));
        if let Some(ahead) = &ahead {
            indices[0] = code.wrapped(ahead.clone(), &stage.loops[0].extent.into());
        }
        let active = Guard::default().below(item, busy);
        let (mut butterfly, loads) = Butterfly::fetch(code, frame, number, &indices, active);
        butterfly.ahead = ahead.filter(|ahead| ahead.min() < 0);
        (butterfly, loads)
    };
    let blocks = Rounds::new(stage.rows(), items).blocks;
    let rounds = blocks.iter().flat_map(|b| (0..b.rounds()).map(move |round| (b, round * b.items)));
    let (butterflies, transfers): (Vec<_>, Vec<_>) = rounds.map(round).unzip();
    (butterflies, transfers.concat())
}

/// Idle items skip the work, whose results must then outlive the block.
fn compute(code: &mut Code, butterfly: &mut Butterfly) {
    if butterfly.active.always() {
        return butterfly.compute(code);
    }
    // Starting as the inputs, they can have the inputs' registers.
    let results = code.variables(&butterfly.values);
    code.when(&butterfly.active.clone(), |code| {
        butterfly.compute(code);
        code.assign(&results, &butterfly.values);
    });
    butterfly.values = results;
}

/// Computes `butterflies`, and gives what delivers their results.
fn finish(code: &mut Code, mut butterflies: Vec<Butterfly>) -> Vec<Transfer> {
    for butterfly in &mut butterflies {
        compute(code, butterfly);
        butterfly.shift_legs(code);
    }
    butterflies.iter().flat_map(|butterfly| butterfly.deliver(code)).collect()
}

/// Hands one stage's results to the next. With `split`, the two parts take turns.
fn exchange(
    code: &mut Code,
    [stores, loads]: [&[Transfer]; 2],
    next: &mut Butterfly,
    split: bool,
    first: bool,
) {
    let turns: &[&[usize]] = if split { &[&[0], &[1]] } else { &[&[0, 1]] };
    for (turn, parts) in turns.iter().enumerate() {
        let of_turn = |transfer: &&Transfer| parts.contains(&transfer.part);
        let opening = first && turn == 0;
        if !opening {
            code.line("barrier(CLK_LOCAL_MEM_FENCE);");
        }
        perform(code, stores.iter().filter(of_turn).cloned(), Way::Store);
        if turn + 1 == turns.len() {
            next.load_twiddles(code);
        }
        // In place, an item will store where another has loaded.
        let global = if opening { " | CLK_GLOBAL_MEM_FENCE" } else { "" };
        code.line(format_args!("barrier(CLK_LOCAL_MEM_FENCE{global});"));
        perform(code, loads.iter().filter(of_turn).cloned(), Way::Load);
    }
}

/// Points in a pass at which a fused kernel has something to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// Only tables have been read.
    Opening,
    /// The loads are on their way. A barrier lies between this and the pass's stores.
    Loaded,
    LastStage,
}

pub fn pass(
    code: &mut Code,
    launch: &Launch,
    pass: &Pass,
    site: Site,
    mut at: impl FnMut(&mut Code, Moment),
) {
    let Workers::Items { count: items, split } = pass.workers else {
        unreachable!("lanes are a CPU's")
    };
    let scalar_bytes = code.problem.precision.scalar_bytes();
    let most =
        (launch.exchange_bytes / scalar_bytes).saturating_sub(2 * exchange_points(&pass.stages).1);
    let layout = |two: &[Stage]| {
        let point = 2 - u64::from(split || two[0].spreads());
        Exchange::for_items([&two[0], &two[1]], point, scalar_bytes, most)
    };
    let frame = Frame::new(code, pass, site, "local", pass.stages.windows(2).map(layout).collect());
    let item = item(code, launch);

    code.readers += 1;
    let (mut butterflies, first_loads) = fetch(code, &frame, 0, &item, items);
    butterflies[0].load_twiddles(code);
    at(code, Moment::Opening);
    perform(code, first_loads, Way::Load);
    at(code, Moment::Loaded);
    if pass.stages.len() == 1 {
        at(code, Moment::LastStage);
    }
    let mut stores = finish(code, butterflies);
    for number in 1..pass.stages.len() {
        code.readers += 1;
        let (mut butterflies, loads) = fetch(code, &frame, number, &item, items);
        exchange(code, [&stores, &loads], &mut butterflies[0], split, number == 1);
        if number + 1 == pass.stages.len() {
            at(code, Moment::LastStage);
        }
        if number == 1 && frame.site.discards {
            discard(code, &frame, &item, items);
        }
        stores = finish(code, butterflies);
    }
    if pass.stages.len() == 1 && launch.fusion.is_some() {
        code.line("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
    }
    perform(code, stores, Way::Store);
}

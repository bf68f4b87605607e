//! A pass on a GPU: butterflies are dealt out to work-items, which exchange through local memory.

use super::code::Code;
use super::exchange::Exchange;
use super::frame::{Frame, Site};
use super::index::{Guard, Index};
use super::stage::Butterfly;
use super::transfer::{Target, Transfer, Way, perform};
use crate::planner::Launch;
use crate::planner::pass::{Pass, Workers};
use crate::planner::stages::exchange_points;

pub fn item(code: &mut Code, launch: &Launch) -> Index {
    code.integer("get_local_id(0)", [0, launch.group_size as i64 - 1], false)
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
    let round = |first: u64| {
        let busy = items.min(stage.butterflies() - first);
        let indices =
            code.digits(&(item.up_to(busy - 1) + first), stage.loops.iter().map(|l| l.extent));
        Butterfly::fetch(code, frame, number, &indices, Guard::default().below(item, busy))
    };
    let rounds = (0..stage.butterflies()).step_by(items as usize).map(round);
    let (butterflies, transfers): (Vec<_>, Vec<_>) = rounds.unzip();
    (butterflies, transfers.concat())
}

/// Idle items skip the work, whose results must then outlive the block.
fn compute(code: &mut Code, butterfly: &mut Butterfly) {
    if butterfly.active.always() {
        return butterfly.compute(code);
    }
    let names: Vec<_> = (0..2 * butterfly.values.len()).map(|_| code.fresh_name()).collect();
    // Some compilers go wrong if an undefined value crosses a barrier, used or not.
    code.line(format_args!("{} {} = 0;", code.value_type(), names.join(" = 0, ")));
    code.when(&butterfly.active.clone(), |code| {
        butterfly.compute(code);
        let parts = butterfly.values.iter_mut().flat_map(|z| [&mut z.re, &mut z.im]);
        for (part, name) in parts.zip(names) {
            code.line(format_args!("{name} = {};", code.expression(part)));
            *part = name.into();
        }
    });
}

/// Tells the cache to drop the lines that start where `loads` read.
fn discard(code: &mut Code, loads: &[Transfer]) {
    for Transfer { target, offset, guard, .. } in loads.iter().filter(|load| load.part == 0) {
        let Target::Array(array) = target else { continue };
        code.when(guard, |code| {
            let pointer = array.pointer(code, offset);
            code.line(format_args!("if ((size_t)({pointer}) % 128 == 0) CF_DISCARD({pointer});"));
        });
    }
}

/// In a fused kernel a barrier lies between what `after_loads` writes and the pass's stores.
pub fn pass(
    code: &mut Code,
    launch: &Launch,
    pass: &Pass,
    site: Site,
    after_loads: impl FnOnce(&mut Code),
) {
    let Workers::Items { count: items, split } = pass.workers else {
        unreachable!("lanes are a CPU's")
    };
    let scalar_bytes = code.problem.precision.scalar_bytes();
    let most =
        (launch.exchange_bytes / scalar_bytes).saturating_sub(2 * exchange_points(&pass.stages).1);
    let layout = |two: &[_]| {
        Exchange::for_items([&two[0], &two[1]], 2 - u64::from(split), scalar_bytes, most)
    };
    let frame = Frame::new(code, pass, site, "local", pass.stages.windows(2).map(layout).collect());
    let turns: &[&[usize]] = if split { &[&[0], &[1]] } else { &[&[0, 1]] };
    let item = item(code, launch);

    let mut after_loads = Some(after_loads);
    let (mut loaded, mut stores): (Vec<Transfer>, Vec<Transfer>) = Default::default();
    for number in 0..pass.stages.len() {
        code.readers += 1;
        let (mut butterflies, loads) = fetch(code, &frame, number, &item, items);
        for (turn, parts) in turns.iter().enumerate().filter(|_| number > 0) {
            let of_turn = |all: &[Transfer]| {
                all.iter().filter(|t| parts.contains(&t.part)).cloned().collect::<Vec<_>>()
            };
            let first = number == 1 && turn == 0;
            if !first {
                code.line("barrier(CLK_LOCAL_MEM_FENCE);");
            }
            perform(code, of_turn(&stores), Way::Store);
            // In place, an item will store where another has loaded.
            code.line(format_args!(
                "barrier(CLK_LOCAL_MEM_FENCE{});",
                if first { " | CLK_GLOBAL_MEM_FENCE" } else { "" }
            ));
            perform(code, of_turn(&loads), Way::Load);
        }
        if number == 1 && frame.site.discards {
            discard(code, &loaded);
        }
        if let Some(after_loads) = after_loads.take() {
            loaded.clone_from(&loads);
            perform(code, loads, Way::Load);
            after_loads(code);
        }
        butterflies.iter_mut().for_each(|butterfly| compute(code, butterfly));
        stores = butterflies.iter().flat_map(|butterfly| butterfly.deliver(code)).collect();
    }
    if pass.stages.len() == 1 && launch.fusion.is_some() {
        code.line("barrier(CLK_GLOBAL_MEM_FENCE);");
    }
    perform(code, stores, Way::Store);
}

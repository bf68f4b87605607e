//! A pass on a GPU: butterflies are dealt out to work-items, which exchange through local memory.

use std::iter::once;

use crate::codegen::emit::{Code, Guard, Index, Space};
use crate::codegen::memory::{Exchange, Frame, Site, Transfer, perform};
use crate::codegen::stage::Butterfly;
use crate::schedule::{
    Block, Deal, Ends, ExchangeSize, GpuLaunch, GpuPass, Part, Parts, Stage, Way,
};

pub fn item(code: &mut Code, launch: &GpuLaunch) -> Index {
    let expression = if launch.fusion.is_some() { "cf_item()" } else { "get_local_id(0)" };
    code.varying(expression, 0..=launch.group_size as i64 - 1)
}

/// An item's butterflies in one stage, and what fills them.
fn fetch<'a>(
    code: &mut Code,
    frame: &'a Frame,
    number: usize,
    item: &Index,
    mapped: &GpuPass,
) -> (Vec<Butterfly<'a>>, Vec<Transfer>) {
    let stage = &frame.pass.stages[number];
    let early = mapped.alignment.stores.filter(|_| number + 1 == frame.pass.stages.len());
    let iteration = |(block, first): (&Block, u64)| {
        let busy = block.items.min(block.butterflies - first);
        let outer = stage.loops.iter().skip(1).map(|l| l.extent);
        let extents = once(block.columns.end - block.columns.start).chain(outer);
        let mut indices = code.digits(&(item.up_to(busy - 1) + first), extents);
        indices[0] = &indices[0] + block.columns.start;
        let ahead = early.map(|early| &indices[0] - code.misalignment(early.by));
        if let Some(ahead) = &ahead {
            indices[0] = code.wrapped(ahead.clone(), &stage.loops[0].extent.into());
        }
        let active = Guard::default().below(item, busy);
        let (mut butterfly, loads) = Butterfly::fetch(code, frame, number, &indices, active);
        butterfly.ahead = ahead.filter(|ahead| ahead.min() < 0);
        (butterfly, loads)
    };
    let blocks = Deal::new(stage.rows(), mapped.items).blocks;
    let starts = blocks.iter().flat_map(|b| (0..b.iterations()).map(move |i| (b, i * b.items)));
    let (butterflies, transfers): (Vec<_>, Vec<_>) = starts.map(iteration).unzip();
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

/// Hands one stage's results to the next.
fn exchange(
    code: &mut Code,
    transfers: Ends<&[Transfer]>,
    next: &mut Butterfly,
    parts: Parts,
    first: bool,
) {
    let trips = Part::BOTH.chunks(2 / parts.trips() as usize);
    for (trip, carried) in (1..).zip(trips) {
        let of_trip = |transfer: &&Transfer| carried.contains(&transfer.part);
        let opening = first && trip == 1;
        if !opening {
            code.statement("barrier(CLK_LOCAL_MEM_FENCE);");
        }
        perform(code, transfers.store.iter().filter(of_trip).cloned(), Way::Store);
        if trip == parts.trips() {
            next.load_twiddles(code);
        }
        // In place, an item will store where another has loaded.
        let global = if opening { " | CLK_GLOBAL_MEM_FENCE" } else { "" };
        code.statement(format_args!("barrier(CLK_LOCAL_MEM_FENCE{global});"));
        perform(code, transfers.load.iter().filter(of_trip).cloned(), Way::Load);
    }
}

/// Points in a pass at which a fused kernel has something to do.
#[derive(Clone, Copy)]
pub enum Moment<'a> {
    /// Only tables have been read.
    Opening,
    /// The loads are on their way. A barrier lies between this and the pass's stores.
    Loaded,
    LastStage,
    /// All of the group's loads have arrived. This item has yet to start on its second stage.
    Met {
        frame: &'a Frame<'a>,
        item: &'a Index,
    },
}

pub fn pass(
    code: &mut Code,
    launch: &GpuLaunch,
    mapped: &GpuPass,
    site: Site,
    mut at: impl FnMut(&mut Code, Moment),
) {
    let GpuPass { pass, parts, .. } = mapped;
    let scalar_bytes = code.problem.precision.scalar_bytes();
    let most = (launch.exchange_bytes / scalar_bytes)
        .saturating_sub(2 * ExchangeSize::of(&pass.stages).dc_slots);
    let layout = |two: &[Stage]| {
        let point = 2 - u64::from(*parts == Parts::InTurn || two[0].writes_reals);
        Exchange::for_items([&two[0], &two[1]], point, scalar_bytes, most, launch.banks)
    };
    let frame =
        Frame::new(code, pass, site, Space::Local, pass.stages.windows(2).map(layout).collect());
    let item = item(code, launch);

    code.readers += 1;
    let (mut butterflies, first_loads) = fetch(code, &frame, 0, &item, mapped);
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
        let (mut butterflies, loads) = fetch(code, &frame, number, &item, mapped);
        exchange(
            code,
            Ends { load: &loads, store: &stores },
            &mut butterflies[0],
            *parts,
            number == 1,
        );
        if number + 1 == pass.stages.len() {
            at(code, Moment::LastStage);
        }
        if number == 1 {
            at(code, Moment::Met { frame: &frame, item: &item });
        }
        stores = finish(code, butterflies);
    }
    if pass.stages.len() == 1 && launch.fusion.is_some() {
        code.statement("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
    }
    perform(code, stores, Way::Store);
}

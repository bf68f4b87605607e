//! A pass on a CPU: one work-item loops over a tile's butterflies, a vector of them at a time.

use std::ops::Range;

use super::code::Code;
use super::exchange::Exchange;
use super::frame::{Frame, Site};
use super::index::{Guard, Index};
use super::prefetch::Lines;
use super::stage::Butterfly;
use super::tile::Tile;
use super::transfer::{Way, perform};
use crate::planner::pass::{Pass, Stage, tile_extents};

/// The butterflies of one turn of the loops so far: their indices, and their guards.
type Turn = Vec<(Vec<Index>, Guard)>;

struct Nest<'a> {
    frame: &'a Frame<'a>,
    number: usize,
    /// Doing a butterfly twice does no harm, so a loop's last turn may overlap the one before.
    repeatable: bool,
    /// Which of these lines each turn fetches, counted from its own first.
    fetches: Vec<(&'a Lines<'a>, Range<u64>)>,
}

impl Nest<'_> {
    /// The innermost `depth` loops, where those outside have had `turns` turns.
    fn loops(&self, code: &mut Code, depth: usize, outer: Turn, turns: Index) {
        let Some(depth) = depth.checked_sub(1) else { return self.body(code, outer, &turns) };
        let l = self.frame.pass.stages[self.number].loops[depth];
        let (width, offsets) = match depth {
            0 => (code.lanes, vec![Index::lane(code.lanes)]),
            _ => (l.block, (0..l.block).map(Index::from).collect()),
        };
        let (id, count) = (code.fresh_id(), l.extent.div_ceil(width));
        code.repeat(id, count, |code, turn| {
            let most =
                if self.repeatable && l.extent > width { l.extent - width } else { l.extent };
            let first = code.minimum(&(&turn * width), most);
            let inner = outer.iter().flat_map(|(indices, guard)| {
                offsets.iter().map(|offset| {
                    let index = &first + offset;
                    let guard = guard.clone().below(&index, l.extent);
                    ([&[index], &indices[..]].concat(), guard)
                })
            });
            self.loops(code, depth, inner.collect(), turns * count + turn);
        });
    }

    fn body(&self, code: &mut Code, turn: Turn, turns: &Index) {
        for (lines, own) in &self.fetches {
            own.clone().for_each(|line| lines.fetch(code, &(turns * (own.end - own.start) + line)));
        }
        let fetch = |(indices, guard): (Vec<Index>, Guard)| {
            Butterfly::fetch(code, self.frame, self.number, &indices, guard)
        };
        let (mut butterflies, loads): (Vec<_>, Vec<_>) = turn.into_iter().map(fetch).unzip();
        perform(code, loads.concat(), Way::Load);
        butterflies.iter_mut().for_each(|butterfly| butterfly.compute(code));
        let stores: Vec<_> =
            butterflies.iter().flat_map(|butterfly| butterfly.deliver(code)).collect();
        perform(code, stores, Way::Store);
    }
}

/// Shares `lines` out among stages with these numbers of turns.
fn spread(lines: u64, turns: &[u64]) -> Vec<Range<u64>> {
    let share = |taken: &mut u64, (index, &count): (usize, &u64)| {
        let due = lines * (index as u64 + 1) / turns.len() as u64;
        let each = due.saturating_sub(*taken).div_ceil(count);
        let own = *taken..*taken + each;
        *taken += each * count;
        Some(own)
    };
    turns.iter().enumerate().scan(0, share).collect()
}

/// `next` is the tile that this core will probably have next.
pub fn pass(code: &mut Code, pass: &Pass, tile: Tile, next: Tile) {
    let (problem, last) = (code.problem, pass.stages.len() - 1);
    let layout = |stage: &Stage| Exchange::for_lanes(stage, problem.precision.scalar_bytes());
    let mut exchanges: Vec<Exchange> = pass.stages[..last].iter().map(layout).collect();
    // A stage reads one region and writes the other.
    let second = exchanges.iter().step_by(2).map(|e| e.size).fold(0, u64::max).next_multiple_of(16);
    exchanges.iter_mut().skip(1).step_by(2).for_each(|exchange| exchange.start = second);

    let turns: Vec<u64> = pass.stages.iter().map(|stage| stage.turns(code.lanes)).collect();
    let mut sides = vec![Lines::new(code, next.clone(), &pass.load, &tile_extents(&pass.dims))];
    if !pass.load.shares_memory(&pass.store, problem.placement) {
        sides.push(Lines::new(code, next, &pass.store, &pass.stages[last].extents));
    }
    let shares: Vec<_> = sides.iter().map(|lines| spread(lines.count(), &turns)).collect();

    let frame = Frame::new(code, pass, Site::new(tile), "private", exchanges);
    for (number, stage) in pass.stages.iter().enumerate() {
        let calls = number == 0 && pass.load.edge && problem.input.callback.is_some()
            || number == last && pass.store.edge && problem.output.callback.is_some();
        let fetches = sides.iter().zip(shares.iter().map(|share| share[number].clone())).collect();
        let nest = Nest { frame: &frame, number, repeatable: last > 0 && !calls, fetches };
        nest.loops(code, stage.loops.len(), vec![Default::default()], 0.into());
    }
}

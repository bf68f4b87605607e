//! A pass on a CPU: one work-item loops over a tile's butterflies, a vector of them at a time.

use std::ops::Range;

use super::prefetch::Prefetch;
use crate::codegen::emit::{Code, Guard, Index, Space};
use crate::codegen::memory::{Exchange, Frame, Site, Tile, perform};
use crate::codegen::program::Grid;
use crate::codegen::stage::Butterfly;
use crate::schedule::{Alignment, CPU_CACHE_LINE_BYTES, Coord, CpuLaunch, Stage, Way};

/// The butterflies of one iteration of the loops so far: their indices, and their guards.
type Iteration = Vec<(Vec<Index>, Guard)>;

struct Nest<'a> {
    frame: &'a Frame<'a>,
    number: usize,
    /// Doing a butterfly twice does no harm, so a loop's last iteration may overlap the one before.
    repeatable: bool,
    /// Which of each end's cache lines an iteration fetches, counted from its own first.
    fetches: Vec<(&'a Prefetch<'a>, Range<u64>)>,
}

impl Nest<'_> {
    /// The innermost `depth` loops, where those outside have had `iterations` iterations.
    fn loops(&self, code: &mut Code, depth: usize, outer: Iteration, iterations: Index) {
        let Some(depth) = depth.checked_sub(1) else { return self.body(code, outer, &iterations) };
        let l = self.frame.pass.stages[self.number].loops[depth];
        let (width, offsets) = match depth {
            0 => (code.lanes, vec![Index::lane(code.lanes)]),
            _ => (l.block, (0..l.block).map(Index::from).collect()),
        };
        let (id, count) = (code.fresh_id(), l.extent.div_ceil(width));
        code.repeat(id, count, |code, iteration| {
            let most =
                if self.repeatable && l.extent > width { l.extent - width } else { l.extent };
            let first = code.minimum(&(&iteration * width), most);
            let inner = outer.iter().flat_map(|(indices, guard)| {
                offsets.iter().map(|offset| {
                    let index = &first + offset;
                    let guard = guard.clone().below(&index, l.extent);
                    ([&[index], &indices[..]].concat(), guard)
                })
            });
            self.loops(code, depth, inner.collect(), iterations * count + iteration);
        });
    }

    fn body(&self, code: &mut Code, iteration: Iteration, iterations: &Index) {
        for (end, own) in &self.fetches {
            own.clone()
                .for_each(|number| end.fetch(code, &(iterations * (own.end - own.start) + number)));
        }
        let fetch = |(indices, guard): (Vec<Index>, Guard)| {
            Butterfly::fetch(code, self.frame, self.number, &indices, guard)
        };
        let (mut butterflies, loads): (Vec<_>, Vec<_>) = iteration.into_iter().map(fetch).unzip();
        perform(code, loads.concat(), Way::Load);
        butterflies.iter_mut().for_each(|butterfly| butterfly.compute(code));
        let stores: Vec<_> =
            butterflies.iter().flat_map(|butterfly| butterfly.deliver(code)).collect();
        perform(code, stores, Way::Store);
    }
}

/// Shares some cache lines out among stages with these numbers of iterations.
fn share_out(cache_lines: u64, iterations: &[u64]) -> Vec<Range<u64>> {
    let share = |taken: &mut u64, (index, &count): (usize, &u64)| {
        let due = cache_lines * (index as u64 + 1) / iterations.len() as u64;
        let each = due.saturating_sub(*taken).div_ceil(count);
        let own = *taken..*taken + each;
        *taken += each * count;
        Some(own)
    };
    iterations.iter().enumerate().scan(0, share).collect()
}

/// For vectors along `contiguous`, and padded so that a butterfly's legs share no cache set.
fn exchange_after(stage: &Stage, contiguous: Coord, scalar_bytes: u64) -> Exchange {
    let (extents, cache_line) = (&stage.extents, CPU_CACHE_LINE_BYTES / scalar_bytes);
    let mut exchange = Exchange::empty(extents, 1, 0).nested(contiguous, 0);
    let row =
        exchange.size.next_multiple_of(if exchange.size > 4 * cache_line { cache_line } else { 1 });
    (exchange.part_stride, exchange.size) = (row, if stage.writes_reals { row } else { 2 * row });
    for coord in Exchange::order(extents, []).into_iter().filter(|&coord| coord != contiguous) {
        let aliases = exchange.size.is_multiple_of(8 * cache_line);
        exchange = exchange.nested(coord, if aliases { cache_line } else { 0 });
    }
    exchange
}

pub fn kernel(code: &mut Code, CpuLaunch { pass, contiguous, .. }: &CpuLaunch) -> Grid {
    // This core will probably have the next group too.
    let [tile, next] = [0, 1].map(|ahead| Tile::of_group(code, pass, Alignment::default(), ahead));
    let (problem, last) = (code.problem, pass.stages.len() - 1);
    let layout = |(stage, &along)| exchange_after(stage, along, problem.precision.scalar_bytes());
    let mut exchanges: Vec<Exchange> = pass.stages.iter().zip(contiguous).map(layout).collect();
    // A stage reads one region and writes the other.
    let second = exchanges.iter().step_by(2).map(|e| e.size).fold(0, u64::max).next_multiple_of(16);
    exchanges.iter_mut().skip(1).step_by(2).for_each(|exchange| exchange.start = second);

    let iterations: Vec<u64> =
        pass.stages.iter().map(|stage| stage.iterations(code.lanes)).collect();
    let mut ends = vec![Prefetch::new(code, next.clone(), pass, Way::Load)];
    if !pass.ends.load.shares_memory(&pass.ends.store, problem.placement) {
        ends.push(Prefetch::new(code, next, pass, Way::Store));
    }
    let shares: Vec<_> =
        ends.iter().map(|end| share_out(end.cache_lines.count(), &iterations)).collect();

    let frame = Frame::new(code, pass, Site::new(tile), Space::Private, exchanges);
    for (number, stage) in pass.stages.iter().enumerate() {
        let calls = number == 0 && pass.ends.load.outermost && problem.input.callback.is_some()
            || number == last && pass.ends.store.outermost && problem.output.callback.is_some();
        let fetches = ends.iter().zip(shares.iter().map(|share| share[number].clone())).collect();
        let nest = Nest { frame: &frame, number, repeatable: last > 0 && !calls, fetches };
        nest.loops(code, stage.loops.len(), vec![Default::default()], 0.into());
    }
    Grid::of_tiles(pass.blocking())
}

//! A pass on a CPU: one work-item loops over a tile's butterflies, a vector of them at a time.

use super::code::Code;
use super::exchange::Exchange;
use super::frame::{Frame, Site};
use super::index::{Guard, Index};
use super::stage::Butterfly;
use super::transfer::{Way, perform};
use crate::planner::pass::{Pass, Stage};

/// The butterflies of one turn of the loops so far: their indices, outermost first, and guards.
type Turn = Vec<(Vec<Index>, Guard)>;

struct Nest<'a> {
    frame: &'a Frame<'a>,
    number: usize,
    /// Doing a butterfly twice does no harm, so a loop's last turn may overlap the one before.
    repeatable: bool,
}

impl Nest<'_> {
    /// The innermost `depth` loops.
    fn loops(&self, code: &mut Code, depth: usize, outer: Turn) {
        let Some(depth) = depth.checked_sub(1) else { return self.body(code, outer) };
        let l = self.frame.pass.stages[self.number].loops[depth];
        let (width, offsets) = match depth {
            0 => (code.lanes, vec![Index::lane(code.lanes)]),
            _ => (l.block, (0..l.block).map(Index::from).collect()),
        };
        let id = code.fresh_id();
        code.repeat(id, l.extent.div_ceil(width), |code, turn| {
            let overlaps = self.repeatable && l.extent > width;
            let first = if overlaps {
                code.minimum(&(turn * width), l.extent - width)
            } else {
                turn * width
            };
            let inner = outer.iter().flat_map(|(indices, guard)| {
                offsets.iter().map(|offset| {
                    let index = &first + offset;
                    let guard = guard.clone().below(&index, l.extent);
                    ([&[index], &indices[..]].concat(), guard)
                })
            });
            self.loops(code, depth, inner.collect());
        });
    }

    fn body(&self, code: &mut Code, turn: Turn) {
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

pub fn pass(code: &mut Code, pass: &Pass, site: Site) {
    let (problem, last) = (code.problem, pass.stages.len() - 1);
    let layout = |stage: &Stage| {
        Exchange::for_lanes(&stage.extents, stage.contiguous, problem.precision.scalar_bytes())
    };
    let mut exchanges: Vec<Exchange> = pass.stages[..last].iter().map(layout).collect();
    // A stage reads one region and writes the other.
    let second = exchanges.iter().step_by(2).map(|e| e.size).fold(0, u64::max).next_multiple_of(16);
    exchanges.iter_mut().skip(1).step_by(2).for_each(|exchange| exchange.start = second);
    let frame = Frame::new(code, pass, site, "private", exchanges);
    for (number, stage) in pass.stages.iter().enumerate() {
        let calls = number == 0 && pass.load.edge && problem.input.callback.is_some()
            || number == last && pass.store.edge && problem.output.callback.is_some();
        let nest = Nest { frame: &frame, number, repeatable: last > 0 && !calls };
        nest.loops(code, stage.loops.len(), vec![Default::default()]);
    }
}

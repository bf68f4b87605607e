//! Shapes for a sweep on a CPU: one item to a tile, and for each stage the loop that its vector
//! lanes run along. Where that loop changes, the data is transposed in registers.

use std::sync::Arc;

use super::buffers::Placed;
use super::cpu_model::{Cpu, Crossing};
use super::pass::{Coord, Dim, Extent, Pass, Role, Stage, Step, Workers, tile_extents};
use super::schedule::Launch;
use super::stages::{Staging, exchange_points, open_ends, stage, stages, stagings};
use super::straighten::forms;
use super::tiles::{Strides, growing};

/// Stages so far, and their cycles.
#[derive(Clone, Default)]
struct Chain {
    stages: Vec<Stage>,
    cycles: f64,
}

struct Tile<'a> {
    cpu: &'a Cpu,
    lanes: u64,
    dims: &'a [Dim],
    sides: [&'a Strides; 2],
    /// Whether a copying stage may come first, and last.
    open: [bool; 2],
}

/// How many of a butterfly's values are neighbours along `coord`, as it reads or writes them.
fn leg_run(stage: &Stage, coord: Coord, writing: bool) -> u64 {
    let mut radices = stage.steps.iter().filter_map(Step::radix).filter(|r| r.dim == coord.dim);
    let Some(radix) = (if writing { radices.next_back() } else { radices.next() }) else {
        return 1;
    };
    let neighbours = match writing != radix.backward {
        true => radix.done == 1 && coord.part == 0,
        false => radix.todo == 1 && coord.part == usize::from(radix.done > 1),
    };
    if neighbours && !stage.steps.iter().any(Step::permutes) { radix.radix } else { 1 }
}

impl Tile<'_> {
    /// The coordinate that is contiguous in global memory.
    fn contiguous(&self, end: usize) -> Option<Coord> {
        let side = self.sides[end];
        side.order.iter().find(|&&dim| side.of[dim] == side.unit).map(|&dim| Coord { dim, part: 0 })
    }

    /// `stage` with each loop that lanes may run along put first.
    fn lane_choices(&self, stage: &Stage, end: usize) -> Vec<Stage> {
        let mut stage = stage.clone();
        stage.loops.sort_by_key(|l| self.sides[end].of[l.coord.dim]);
        if self.lanes == 1 {
            return vec![stage];
        }
        let irregular = |dim: usize| {
            let permuted = |step: &Step| match step {
                Step::Scatter(p) | Step::Gather(p) => p.dim == dim,
                Step::RaderProduct { dim: own, .. } => *own == dim,
                _ => false,
            };
            let is_side = |d: &Dim| matches!(d.role, Role::Mirrored { side, .. } if side == dim);
            stage.steps.iter().any(permuted) || self.dims.iter().any(is_side)
        };
        let usable = |&i: &usize| {
            2 * stage.loops[i].extent > self.lanes && !irregular(stage.loops[i].coord.dim)
        };
        let first = |i: usize| {
            let mut stage = stage.clone();
            stage.loops[..=i].rotate_right(1);
            stage
        };
        (0..stage.loops.len()).filter(usable).map(first).collect()
    }

    /// A stage that copies a tile with its lanes along one coordinate, in blocks along another.
    fn transposer(
        &self,
        extents: &[Extent],
        lanes: Coord,
        blocks: Coord,
        end: usize,
    ) -> Option<Stage> {
        let copy = stage(&Arc::from([]), self.dims, extents);
        let mut copy =
            self.lane_choices(&copy, end).into_iter().find(|s| s.loops[0].coord == lanes)?;
        let blocked = copy.loops[1..].iter_mut().find(|l| l.coord == blocks)?;
        blocked.block = (self.lanes / 2).max(4).min(1 << blocked.extent.ilog2());
        copy.legs = blocked.block;
        Some(Stage { contiguous: lanes, ..copy })
    }

    fn lane_coord(&self, stage: &Stage, extents: &[Extent]) -> Coord {
        stage.loops.first().map_or(Coord::default(), |l| l.coord.within(extents))
    }

    /// Whether taps that skip elements along `coord` leave nothing of a vector side by side.
    fn is_scattered(&self, stage: &Stage, coord: Coord) -> bool {
        self.lanes > 1 && stage.loops.iter().any(|l| l.coord.dim == coord.dim)
    }

    /// Cycles for `stage` to read or write memory that is contiguous along `along`.
    fn crossing(
        &self,
        stage: &Stage,
        extents: &[Extent],
        along: Option<Coord>,
        writing: bool,
    ) -> f64 {
        let step = if writing { stage.steps.last() } else { stage.steps.first() };
        let crossing = match along {
            Some(coord)
                if step.and_then(Step::skipped_dim) == Some(coord.dim)
                    && self.is_scattered(stage, coord) =>
            {
                Crossing::Transposed(1)
            }
            _ if self.lanes == 1 || along == Some(self.lane_coord(stage, extents)) => {
                Crossing::Straight
            }
            Some(coord) => {
                let block = stage.loops.iter().find(|l| l.coord == coord).map_or(1, |l| l.block);
                Crossing::Transposed(leg_run(stage, coord, writing).max(block))
            }
            None => Crossing::Transposed(1),
        };
        self.cpu.crossing_cycles(stage, self.lanes, crossing)
    }

    /// Cycles for `stage` to load from global memory, at end 0, or to store there.
    fn end(&self, stage: &Stage, extents: &[Extent], end: usize) -> f64 {
        let along = self.contiguous(end);
        let skips = self.sides[end].shuffle > Some(1);
        let apart = skips && along.is_some_and(|coord| self.is_scattered(stage, coord));
        self.crossing(stage, extents, along.filter(|_| !apart), end == 1)
            + self.cpu.end_cycles(stage, self.dims, self.sides[end], self.lanes)
    }

    /// `chain` followed by `next`, with the exchange between them contiguous for one of the two.
    fn append(&self, chain: &Chain, next: &Stage) -> Chain {
        let mut stages = chain.stages.clone();
        let link = match stages.last_mut() {
            None => self.end(next, &tile_extents(self.dims), 0),
            Some(last) => {
                let cost = |along: Coord| {
                    let write = self.crossing(last, &last.extents, Some(along), true);
                    (write + self.crossing(next, &last.extents, Some(along), false), along)
                };
                let [a, b] =
                    [&*last, next].map(|stage| cost(self.lane_coord(stage, &last.extents)));
                let (cycles, along) = if a.0 <= b.0 { a } else { b };
                last.contiguous = along;
                cycles
            }
        };
        stages.push(next.clone());
        Chain { stages, cycles: chain.cycles + link + self.cpu.stage_cycles(next, self.lanes) }
    }

    /// The cheapest way from `chain` to `next`: straight, or through a transposing stage.
    fn reach(&self, chain: &Chain, next: &Stage) -> Chain {
        let loaded = tile_extents(self.dims);
        let (extents, from) = match chain.stages.last() {
            Some(last) => {
                (&last.extents, (!last.spreads()).then(|| self.lane_coord(last, &last.extents)))
            }
            None => (&loaded, self.contiguous(0).filter(|_| self.open[0])),
        };
        let to = self.lane_coord(next, extents);
        let copy =
            from.filter(|_| self.lanes > 1).and_then(|from| self.transposer(extents, to, from, 0));
        let detour = copy.map(|copy| self.append(&self.append(chain, &copy), next));
        cheapest(detour.into_iter().chain([self.append(chain, next)])).unwrap_or_default()
    }

    /// `chain` with the cost of its store, and a transposing stage if that makes it cheaper.
    fn finish(&self, chain: Chain) -> Option<Chain> {
        let last = chain.stages.last()?;
        let to = self.contiguous(1).filter(|_| self.open[1] && self.lanes > 1);
        let lanes = self.lane_coord(last, &last.extents);
        let copy = to.and_then(|to| self.transposer(&last.extents, lanes, to, 1));
        let detour = copy.map(|copy| self.append(&chain, &copy));
        cheapest(detour.into_iter().chain([chain]).filter_map(|mut chain| {
            let last = chain.stages.last()?;
            chain.cycles += self.end(last, &last.extents, 1);
            Some(chain)
        }))
    }

    fn best_chain(&self, staging: &Staging) -> Option<Chain> {
        let mut chains = vec![Chain::default()];
        for (index, stage) in stages(staging, self.dims).iter().enumerate() {
            let choices = self.lane_choices(stage, usize::from(2 * index >= staging.len()));
            let best = |next: &Stage| cheapest(chains.iter().map(|chain| self.reach(chain, next)));
            chains = choices.iter().filter_map(best).collect();
        }
        cheapest(chains.into_iter().filter_map(|chain| self.finish(chain)))
    }
}

fn cheapest(chains: impl Iterator<Item = Chain>) -> Option<Chain> {
    chains.min_by(|a, b| a.cycles.total_cmp(&b.cycles))
}

/// The best `count` launches of a sweep.
pub fn launches(sweep: &Placed, cpu: &Cpu, count: usize) -> Vec<Launch> {
    let mut found: Vec<Launch> = forms(sweep).iter().flat_map(|form| of_form(form, cpu)).collect();
    found.sort_by(|a, b| a.cycles.total_cmp(&b.cycles));
    found.truncate(count);
    found
}

fn of_form(sweep: &Placed, cpu: &Cpu) -> Vec<Launch> {
    let strides = |access| Strides::new(access, &sweep.dims, cpu.precision);
    let (load, store) = (strides(&sweep.load), strides(&sweep.store));
    let sides = [&load, &store];
    let stagings = stagings(&sweep.steps, &sweep.dims, &[16, 12, 8]);
    let tiles = growing(&sweep.dims, sides, cpu.tile_points());
    let mut found: Vec<Launch> = Vec::new();
    // Narrower vectors are only for tiles that cannot fill wider ones.
    for lanes in (0..=cpu.lanes.ilog2()).rev().map(|bits| 1 << bits) {
        for (dims, staging) in tiles.iter().flat_map(|dims| stagings.iter().map(move |s| (dims, s)))
        {
            let tile = Tile { cpu, lanes, dims, sides, open: open_ends(staging) };
            let Some(Chain { stages, cycles }) = tile.best_chain(staging) else { continue };
            let (exchange, beside) = exchange_points(&stages);
            let exchange_bytes = (exchange * (stages.len() as u64 - 1).min(2) + beside)
                * cpu.precision.complex_bytes();
            if exchange_bytes > cpu.private_bytes {
                continue;
            }
            let pass = Pass::new(dims.clone(), sweep, stages, Workers::Lanes(lanes));
            found.push(Launch {
                cycles: cpu.launch_cycles(&pass, sides, cycles, exchange_bytes),
                passes: vec![pass],
                fusion: None,
                computes_roots: false,
                group_size: 1,
                registers: None,
                exchange_bytes,
                profiles: Vec::new(),
                resident: 1,
            });
        }
        if !found.is_empty() {
            break;
        }
    }
    found
}

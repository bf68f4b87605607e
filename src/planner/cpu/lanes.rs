//! For each stage on a CPU, the loop that its vector lanes run along. Where that loop changes, the
//! data is transposed in registers.

use std::rc::Rc;
use std::sync::Arc;

use super::time::{Cpu, Crossing};
use crate::planner::memory::ByteStrides;
use crate::planner::staging::{StageSteps, open_ends};
use crate::schedule::{Coord, Dim, Ends, Extent, Level, Role, Stage, Step, Way, tile_extents};

/// Stages so far, and their cycles.
#[derive(Clone, Default)]
pub struct Chain {
    pub stages: Vec<Rc<Stage>>,
    /// As `CpuLaunch::contiguous`.
    pub contiguous: Vec<Coord>,
    pub cycles: f64,
}

pub struct Vectoriser<'a> {
    pub cpu: &'a Cpu,
    pub lanes: u64,
    pub dims: &'a [Dim],
    pub strides: &'a Ends<ByteStrides>,
    pub steps: &'a StageSteps,
}

/// How many of a butterfly's values are neighbours along `coord`, as it reads or writes them.
fn leg_run(stage: &Stage, coord: Coord, way: Way) -> u64 {
    let mut radices = stage.steps.iter().filter_map(Step::radix).filter(|r| r.dft.dim == coord.dim);
    let Some(radix) = (if way == Way::Store { radices.next_back() } else { radices.next() }) else {
        return 1;
    };
    let neighbours = match (way == Way::Store) != radix.dft.is_backward() {
        true => radix.done == 1 && coord.level == Level::Main,
        false => radix.todo == 1 && (coord.level == Level::Pending) == (radix.done > 1),
    };
    if neighbours && !stage.steps.iter().any(Step::permutes) { radix.radix } else { 1 }
}

impl Vectoriser<'_> {
    /// The coordinate that is contiguous in global memory.
    fn contiguous(&self, way: Way) -> Option<Coord> {
        let strides = &self.strides[way];
        strides.order.iter().copied().find(|&dim| strides.of[dim] == strides.unit).map(Coord::main)
    }

    /// `stage` with each loop that lanes may run along put first.
    fn lane_choices(&self, stage: &Stage, way: Way) -> Vec<Stage> {
        let mut stage = stage.clone();
        stage.loops.sort_by_key(|l| self.strides[way].of[l.coord.dim]);
        if self.lanes == 1 {
            return vec![stage];
        }
        let irregular = |dim: usize| {
            let permuted = |step: &Step| step.properties().irregular_dim == Some(dim);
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
        way: Way,
    ) -> Option<Rc<Stage>> {
        let copy = Stage::new(&Arc::from([]), self.dims, extents);
        let mut copy =
            self.lane_choices(&copy, way).into_iter().find(|s| s.loops[0].coord == lanes)?;
        let blocked = copy.loops[1..].iter_mut().find(|l| l.coord == blocks)?;
        blocked.block = (self.lanes / 2).max(4).min(1 << blocked.extent.ilog2());
        copy.legs = blocked.block;
        Some(copy.into())
    }

    fn lane_coord(&self, stage: &Stage, extents: &[Extent]) -> Coord {
        stage.loops.first().map_or(Coord::default(), |l| l.coord.within(extents))
    }

    /// Whether maps that skip elements along `coord` leave nothing of a vector side by side.
    fn is_scattered(&self, stage: &Stage, coord: Coord) -> bool {
        self.lanes > 1 && stage.loops.iter().any(|l| l.coord.dim == coord.dim)
    }

    /// Cycles for `stage` to read or write memory that is contiguous along `along`.
    fn crossing(&self, stage: &Stage, extents: &[Extent], along: Option<Coord>, way: Way) -> f64 {
        let step = if way == Way::Store { stage.steps.last() } else { stage.steps.first() };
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
                Crossing::Transposed(leg_run(stage, coord, way).max(block))
            }
            None => Crossing::Transposed(1),
        };
        self.cpu.crossing_cycles(stage, self.lanes, crossing)
    }

    /// Cycles for `stage` to load from global memory, or to store there.
    fn end(&self, stage: &Stage, extents: &[Extent], way: Way) -> f64 {
        let along = self.contiguous(way);
        let skips = self.strides[way].shuffle > Some(1);
        let apart = skips && along.is_some_and(|coord| self.is_scattered(stage, coord));
        self.crossing(stage, extents, along.filter(|_| !apart), way)
            + self.cpu.end_cycles(stage, self.dims, &self.strides[way], self.lanes)
    }

    /// `chain` followed by `next`, with the exchange between them contiguous for one of the two.
    fn append(&self, chain: &Chain, next: &Rc<Stage>) -> Chain {
        let Chain { mut stages, mut contiguous, cycles } = chain.clone();
        let link = match stages.last() {
            None => self.end(next, &tile_extents(self.dims), Way::Load),
            Some(last) => {
                let cost = |along: Coord| {
                    let write = self.crossing(last, &last.extents, Some(along), Way::Store);
                    (write + self.crossing(next, &last.extents, Some(along), Way::Load), along)
                };
                let [a, b] = [last, next].map(|stage| cost(self.lane_coord(stage, &last.extents)));
                let (cycles, along) = if a.0 <= b.0 { a } else { b };
                contiguous.push(along);
                cycles
            }
        };
        stages.push(next.clone());
        Chain {
            stages,
            contiguous,
            cycles: cycles + link + self.cpu.stage_cycles(next, self.lanes),
        }
    }

    /// The cheapest way from `chain` to `next`: straight, or through a transposing stage.
    fn reach(&self, chain: &Chain, next: &Rc<Stage>) -> Chain {
        let loaded = tile_extents(self.dims);
        let (extents, from) = match chain.stages.last() {
            Some(last) => {
                (&last.extents, (!last.writes_reals).then(|| self.lane_coord(last, &last.extents)))
            }
            None => (&loaded, self.contiguous(Way::Load).filter(|_| open_ends(self.steps).load)),
        };
        let to = self.lane_coord(next, extents);
        let copy = from
            .filter(|_| self.lanes > 1)
            .and_then(|from| self.transposer(extents, to, from, Way::Load));
        let detour = copy.map(|copy| self.append(&self.append(chain, &copy), next));
        cheapest(detour.into_iter().chain([self.append(chain, next)])).unwrap_or_default()
    }

    /// `chain` with the cost of its store, and a transposing stage if that makes it cheaper.
    fn finish(&self, chain: Chain) -> Option<Chain> {
        let last = chain.stages.last()?;
        let to =
            self.contiguous(Way::Store).filter(|_| open_ends(self.steps).store && self.lanes > 1);
        let lanes = self.lane_coord(last, &last.extents);
        let copy = to.and_then(|to| self.transposer(&last.extents, lanes, to, Way::Store));
        let detour = copy.map(|copy| self.append(&chain, &copy));
        cheapest(detour.into_iter().chain([chain]).filter_map(|mut chain| {
            let last = chain.stages.last()?;
            chain.cycles += self.end(last, &last.extents, Way::Store);
            Some(chain)
        }))
    }

    /// `None` if some stage has no loop that fills the lanes.
    pub fn best_chain(&self) -> Option<Chain> {
        let mut chains = vec![Chain::default()];
        for (index, stage) in Stage::chain(self.steps, self.dims).iter().enumerate() {
            let nearer = if 2 * index < self.steps.len() { Way::Load } else { Way::Store };
            let choices = self.lane_choices(stage, nearer);
            let best =
                |next: Rc<Stage>| cheapest(chains.iter().map(|chain| self.reach(chain, &next)));
            chains = choices.into_iter().map(Rc::new).filter_map(best).collect();
        }
        cheapest(chains.into_iter().filter_map(|chain| self.finish(chain)))
    }
}

fn cheapest(chains: impl Iterator<Item = Chain>) -> Option<Chain> {
    chains.min_by(|a, b| a.cycles.total_cmp(&b.cycles))
}

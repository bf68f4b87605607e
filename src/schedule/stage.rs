//! A stage: what happens in registers between two exchanges.

use std::sync::Arc;

use super::dim::{Coord, Dim, Extent, Role, tile_extents};
use super::step::{ExchangeForm, RadixStep, Step, StepKind};

/// One index of a stage's butterflies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loop {
    pub coord: Coord,
    pub extent: u64,
    /// Neighbours handled at once, so that a CPU can transpose them in registers.
    pub block: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stage {
    /// With none, the stage copies.
    pub steps: Arc<[Step]>,
    /// Fastest first: across a GPU's neighbouring items, or across a CPU's lanes.
    pub loops: Vec<Loop>,
    /// Values in one butterfly.
    pub legs: u64,
    /// The tile as this stage leaves it.
    pub extents: Vec<Extent>,
    /// The exchange after it holds reals, and not complex points.
    pub writes_reals: bool,
}

/// The radix steps that give a stage's butterflies their legs: the first on each dim.
pub fn leg_steps(steps: &[Step]) -> Vec<&RadixStep> {
    let mut found: Vec<&RadixStep> = Vec::new();
    for step in steps.iter().filter_map(Step::radix) {
        if found.iter().all(|earlier| earlier.dft.dim != step.dft.dim) {
            found.push(step);
        }
    }
    found
}

impl Stage {
    /// The stage that applies `steps` to a tile of `extents`. Its loops are in the order of its dims.
    pub fn new(steps: &Arc<[Step]>, dims: &[Dim], extents: &[Extent]) -> Self {
        let (mut counts, mut legs, mut left) = (extents.to_vec(), 1, extents.to_vec());
        for properties in steps.iter().map(Step::properties) {
            let Some((dim, extent)) = properties.leaves else { continue };
            left[dim] = extent;
            if let StepKind::Reads(_) = properties.kind {
                counts[dim] = extent;
            }
        }
        for step in leg_steps(steps) {
            counts[step.dft.dim] = Extent { main: step.kept(step.done), pending: step.todo };
            legs *= step.radix;
        }
        if let Some(unpack) = steps.iter().find_map(Step::unpack) {
            legs *= 2;
            match unpack.mirrored.map(|mirrored| dims[mirrored].role) {
                Some(Role::Mirrored { side, .. }) => counts[side] = Extent::flat(1),
                _ => counts[unpack.dim] = Extent::flat(unpack.n / 2 + 1),
            }
        }
        let along = |coord: Coord| Loop { coord, extent: counts[coord.dim][coord.level], block: 1 };
        let loops = Coord::all(counts.len()).map(along).filter(|l| l.extent > 1).collect();
        let writes_reals =
            matches!(steps.last().map(Step::kind), Some(StepKind::Writes(ExchangeForm::Reals(_))));
        Self { steps: steps.clone(), loops, legs, extents: left, writes_reals }
    }

    /// Stages with these steps, one after another.
    pub fn chain(steps: &[Arc<[Step]>], dims: &[Dim]) -> Vec<Self> {
        let mut found: Vec<Self> = Vec::with_capacity(steps.len());
        let loaded = tile_extents(dims);
        for steps in steps {
            found.push(Self::new(steps, dims, found.last().map_or(&loaded, |last| &last.extents)));
        }
        found
    }

    pub fn butterflies(&self) -> u64 {
        self.loops.iter().map(|l| l.extent).product()
    }

    /// Of a CPU's innermost loop.
    pub fn iterations(&self, lanes: u64) -> u64 {
        let count =
            |(i, l): (usize, &Loop)| l.extent.div_ceil(if i == 0 { lanes } else { l.block });
        self.loops.iter().enumerate().map(count).product()
    }

    pub fn points(&self) -> u64 {
        Extent::points_of(&self.extents)
    }

    /// How it writes the exchange after it, unless that is plain.
    pub fn written_form(&self) -> Option<ExchangeForm<'_>> {
        if let StepKind::Writes(form) = self.steps.last()?.kind() { Some(form) } else { None }
    }

    /// Whether it does no arithmetic, and leaves each point's parts together.
    pub fn only_moves(&self) -> bool {
        self.steps.iter().all(Step::permutes)
    }

    /// If it ends in Rader's permutation, the extents of the DC slots: each line's entry 0, before
    /// and after the transform.
    pub fn dc_slots(&self) -> Option<Vec<Extent>> {
        let Some(ExchangeForm::Permuted(permutation)) = self.written_form() else { return None };
        let mut extents = self.extents.clone();
        extents[permutation.dim] = Extent::flat(2);
        Some(extents)
    }

    /// Whether it is at one end of a cosine or sine transform.
    pub fn maps_reals(&self) -> bool {
        self.steps.iter().any(|step| {
            let multiplier = step.properties().multiplier;
            step.real_line().is_some() || multiplier.is_some_and(|by| by.is_phase_factors())
        })
    }
}

/// The room that a pass's stages need between them, in complex points and before padding.
#[derive(Clone, Copy, Debug)]
pub struct ExchangeSize {
    pub largest: u64,
    /// Of those that hold reals, which have no parts to go in turn.
    pub largest_real: u64,
    pub dc_slots: u64,
}

impl ExchangeSize {
    pub fn of(stages: &[Stage]) -> Self {
        let points = |stage: &Stage| stage.points().div_ceil(1 + u64::from(stage.writes_reals));
        let slots = stages.iter().filter_map(Stage::dc_slots);
        let writing = stages[..stages.len() - 1].iter();
        Self {
            largest: writing.clone().map(points).fold(0, u64::max),
            largest_real: writing.filter(|stage| stage.writes_reals).map(points).fold(0, u64::max),
            dc_slots: slots.map(|extents| Extent::points_of(&extents)).sum(),
        }
    }
}

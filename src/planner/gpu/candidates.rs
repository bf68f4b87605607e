//! The ways to run one pass on a GPU: its tile, its stages and its number of items.

use std::sync::Arc;

use super::device::Gpu;
use super::discard;
use super::profile::{Demand, Profile};
use crate::planner::factoring::LARGEST_BUTTERFLY;
use crate::planner::memory::{BufferedPass, ByteStrides, forms, growing, reorder_in_exchange};
use crate::planner::recipe::{GpuPassRecipe, Occupancy, PassRecipe};
use crate::planner::staging::{StageSteps, open_ends, stage_steps, stagings};
use crate::schedule::{Dim, Ends, Parts, Pass, Stage, Step, Way, tile_count, tile_points};

const LEG_LIMITS: [u64; 4] = [32, 16, 8, 4];
/// More points than this in an item's registers make code that takes too long to compile.
const MOST_HELD: u64 = 64;

#[derive(Clone)]
pub struct GpuCandidate {
    pub recipe: GpuPassRecipe,
    pub pass: Arc<Pass>,
    pub profile: Profile,
    /// As `discard::is_safe`.
    pub may_discard: bool,
}

/// A pass with its tile and stages, before the number of items is chosen.
struct Staged {
    recipe: PassRecipe,
    copies: Ends<bool>,
    pass: Arc<Pass>,
    demand: Demand,
    may_discard: bool,
}

/// A pass, and how its two ends lie in memory.
struct Form<'a> {
    gpu: &'a Gpu,
    pass: BufferedPass,
    strides: Ends<ByteStrides>,
}

impl<'a> Form<'a> {
    fn new(pass: BufferedPass, gpu: &'a Gpu) -> Self {
        let strides = ByteStrides::of_ends(&pass, gpu.precision);
        Self { gpu, pass, strides }
    }

    fn all_tiles(&self) -> Vec<Vec<Dim>> {
        growing(&self.pass.dims, &self.strides, self.gpu.tile_points())
    }

    /// Leaves out those too small for a group, unless only they give every compute unit some.
    fn likely_tiles(&self) -> Vec<Vec<Dim>> {
        let (gpu, mut tiles) = (self.gpu, self.all_tiles());
        let least = (8 * gpu.lockstep.min(gpu.most_items)).min(gpu.tile_points() / 8);
        let outgrown = |two: &&[Vec<Dim>]| {
            tile_points(&two[1]) <= 2 * least && tile_count(&two[1]) >= 16 * gpu.units
        };
        tiles.drain(..tiles.windows(2).take_while(outgrown).count());
        tiles
    }

    /// The ends at which a detour through local memory would widen the accesses.
    fn useful_copies(&self, steps: &StageSteps, dims: &[Dim]) -> Ends<bool> {
        let (stages, open) = (Stage::chain(steps, dims), open_ends(steps));
        let reorders = stages.len() == 1 && self.strides.load.order != self.strides.store.order;
        Ends::from_fn(|way| {
            let stage = &stages[if way == Way::Load { 0 } else { stages.len() - 1 }];
            let strides = &self.strides[way];
            let widest = self.gpu.line.bytes.min(strides.run(|dim| dims[dim].tile));
            let only_copies = matches!(&stage.steps[..], [step] if step.real_line().is_some());
            open[way] && !only_copies && (reorders || strides.across_items(stage) < widest)
        })
    }

    /// Lets neighbouring items touch neighbouring addresses.
    fn order_loops(&self, stages: &mut [Stage]) {
        let count = stages.len();
        for (index, stage) in stages.iter_mut().enumerate() {
            let nearer = &self.strides[if 2 * index < count { Way::Load } else { Way::Store }];
            // Items that skip elements would crowd into a few banks.
            let skipping = stage.steps.iter().find_map(Step::skipped_dim);
            let last = skipping.filter(|_| index > 0 && index + 1 < count);
            stage.loops.sort_by_key(|l| (Some(l.coord.dim) == last, nearer.of[l.coord.dim]));
        }
    }

    fn staged(
        &self,
        recipe: PassRecipe,
        dims: &[Dim],
        steps: &StageSteps,
        copies: Ends<bool>,
    ) -> Staged {
        let Ends { load, store } = copies.map(|wanted| wanted.then(|| Arc::from([])));
        let steps: StageSteps = load.into_iter().chain(steps.clone()).chain(store).collect();
        let mut stages = Stage::chain(&steps, dims);
        self.order_loops(&mut stages);
        let pass = Arc::new(Pass::new(dims.to_vec(), self.pass.ends.clone(), stages));
        let demand = Demand::new(&pass, &self.strides, self.gpu);
        let may_discard = discard::is_safe(&pass, &self.strides.load, self.gpu.precision);
        Staged { recipe, copies, pass, demand, may_discard }
    }
}

impl Staged {
    /// Group sizes that give some stage a whole number of butterflies for each item.
    fn item_counts(&self, gpu: &Gpu) -> Vec<u64> {
        let stages = &self.pass.stages;
        let widest = stages.iter().map(|stage| stage.legs).fold(1, u64::max);
        let leading = stages.iter().filter(|stage| 2 * stage.legs > widest);
        let shares = |stage: &Stage| {
            let (butterflies, most) = (stage.butterflies(), (32 / stage.legs).max(1));
            let each = [1, 2, 4, 8, 16].into_iter().filter(move |&each| each <= most);
            each.map(move |each| butterflies.div_ceil(each))
        };
        let mut counts: Vec<u64> =
            leading.flat_map(shares).map(|n| n.min(gpu.most_items)).collect();
        counts.sort_unstable();
        counts.dedup();
        counts
    }

    /// Only plain exchanges can take the parts in turn.
    fn may_take_turns(&self) -> bool {
        self.pass.stages.len() > 1 && self.pass.steps().all(|step| step.exchange_form().is_none())
    }

    /// `None` if it does not fit.
    fn candidate(&self, profile: Profile, parts: Parts, gpu: &Gpu) -> Option<GpuCandidate> {
        (profile.held <= MOST_HELD && profile.local_bytes <= gpu.group_local_bytes).then(|| {
            let (pass, items) = (self.recipe.clone(), profile.items);
            let recipe = GpuPassRecipe { pass, copies: self.copies, items, parts };
            GpuCandidate { recipe, pass: self.pass.clone(), profile, may_discard: self.may_discard }
        })
    }

    fn add_candidates(&self, gpu: &Gpu, found: &mut Vec<GpuCandidate>) {
        for items in self.item_counts(gpu) {
            let together = self.demand.profile(items, Parts::Together, gpu);
            found.extend(self.candidate(together, Parts::Together, gpu));
            if self.may_take_turns() && gpu.lacks_local_memory(together.need()) {
                let in_turn = self.demand.profile(items, Parts::InTurn, gpu);
                found.extend(self.candidate(in_turn, Parts::InTurn, gpu));
            }
        }
    }
}

/// As `Room::largest_butterfly`, in a group of one warp that has a compute unit to itself.
pub fn largest_butterfly(gpu: &Gpu) -> u64 {
    let group_size = gpu.lockstep.min(gpu.most_items);
    let available = gpu.registers_each(Occupancy { group_size, resident: 1 });
    // It holds the sums and differences of its inputs, and needs half as many again to work in.
    let fitting = available * 2 / 3 / (gpu.precision.complex_bytes() / 4);
    fitting.min(LARGEST_BUTTERFLY).min(gpu.tile_points() / group_size)
}

pub fn candidates(pass: &BufferedPass, gpu: &Gpu) -> Vec<GpuCandidate> {
    let mut found = Vec::new();
    for (reordered, pass) in forms(pass) {
        let stagings = stagings(&pass.steps, &pass.dims, &LEG_LIMITS);
        let form = Form::new(pass, gpu);
        for dims in form.likely_tiles() {
            for (staging, steps) in &stagings {
                let (tile_points, staging) = (tile_points(&dims), staging.clone());
                let recipe = PassRecipe { reordered, tile_points, staging };
                for copies in form.useful_copies(steps, &dims).subsets() {
                    form.staged(recipe.clone(), &dims, steps, copies)
                        .add_candidates(gpu, &mut found);
                }
            }
        }
    }
    found
}

/// The candidate with this recipe, if there is one and it fits.
pub fn candidate(pass: &BufferedPass, recipe: &GpuPassRecipe, gpu: &Gpu) -> Option<GpuCandidate> {
    let &GpuPassRecipe { pass: ref own, copies, items, parts } = recipe;
    let form = Form::new(reorder_in_exchange(pass, own.reordered)?, gpu);
    let dims = form.all_tiles().into_iter().find(|dims| tile_points(dims) == own.tile_points)?;
    let steps = stage_steps(&form.pass.steps, &form.pass.dims, &own.staging)?;
    open_ends(&steps).subsets().find(|&allowed| allowed == copies)?;
    let staged = form.staged(own.clone(), &dims, &steps, copies);
    let usable = items <= gpu.most_items && (parts == Parts::Together || staged.may_take_turns());
    usable.then(|| staged.candidate(staged.demand.profile(items, parts, gpu), parts, gpu))?
}

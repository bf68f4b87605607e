//! Shapes for a sweep on a GPU: tile, stages and work-items, and the launch that suits them best.

use std::sync::Arc;

use super::access::Place;
use super::buffers::Placed;
use super::gpu_model::Gpu;
use super::gpu_profile::Profile;
use super::gpu_time::{Occupancy, waits_for_host};
use super::pass::{Dim, Pass, Stage, Step, Workers, tile_points};
use super::schedule::Launch;
use super::stages::{Staging, open_ends, stages, stagings};
use super::straighten::forms;
use super::tiles::{Strides, growing, tile_count};
use crate::problem::Precision;

const LEG_LIMITS: [u64; 4] = [32, 16, 8, 4];
/// More points than this in an item's registers make code that takes too long to compile.
const MOST_HELD: u64 = 64;
/// An access this wide gains nothing from a detour through local memory.
const WIDE_BYTES: u64 = 128;

#[derive(Clone)]
pub struct Shape {
    tile: Arc<Pass>,
    split: bool,
    pub profile: Profile,
}

impl Shape {
    pub fn dims(&self) -> &[Dim] {
        &self.tile.dims
    }

    fn pass(&self) -> Pass {
        let workers = Workers::Items { count: self.profile.items, split: self.split };
        Pass { workers, ..Pass::clone(&self.tile) }
    }
}

/// Lets neighbouring items touch neighbouring addresses.
fn order_loops(stages: &mut [Stage], [load, store]: [&Strides; 2]) {
    let count = stages.len();
    for (index, stage) in stages.iter_mut().enumerate() {
        let side = if 2 * index < count { load } else { store };
        // Taps that skip elements would crowd into a few banks.
        let skipping = stage.steps.iter().find_map(Step::skipped_dim);
        let last = skipping.filter(|_| index > 0 && index + 1 < count);
        stage.loops.sort_by_key(|l| (Some(l.coord.dim) == last, side.of[l.coord.dim]));
    }
}

/// `staging`, and its variants with a copying stage where that would widen an access.
fn with_copies(staging: &Staging, sweep: &Pass, sides: [&Strides; 2]) -> Vec<Vec<Stage>> {
    let plain = stages(staging, &sweep.dims);
    let ends = [&plain[0], &plain[plain.len() - 1]];
    let open = open_ends(staging);
    let [before, after] = [0, 1].map(|end| {
        let direct = sides[end].across_items(ends[end]);
        let copies = matches!(ends[end].steps[..], [Step::Spread(_) | Step::Collect(_)]);
        let reorders = plain.len() == 1 && sides[0].order != sides[1].order;
        open[end]
            && !copies
            && (reorders || direct < WIDE_BYTES.min(sides[end].run(|d| sweep.dims[d].tile)))
    });
    let mut found = vec![plain];
    for (first, last) in [(true, false), (false, true), (true, true)] {
        if (before || !first) && (after || !last) {
            let copy = |wanted: bool| wanted.then(|| Arc::<[Step]>::from([]));
            let all: Staging =
                copy(first).into_iter().chain(staging.clone()).chain(copy(last)).collect();
            found.push(stages(&all, &sweep.dims));
        }
    }
    found.iter_mut().for_each(|stages| order_loops(stages, sides));
    found
}

/// Group sizes that give some stage a whole number of butterflies for each item.
fn item_counts(stages: &[Stage], gpu: &Gpu) -> Vec<u64> {
    let widest = stages.iter().map(|stage| stage.legs).fold(1, u64::max);
    let leading = stages.iter().filter(|stage| 2 * stage.legs > widest);
    let shares = |stage: &Stage| {
        let (butterflies, most) = (stage.butterflies(), (32 / stage.legs).max(1));
        [1, 2, 4, 8, 16]
            .into_iter()
            .filter(move |&each| each <= most)
            .map(move |each| butterflies.div_ceil(each))
    };
    let mut counts: Vec<u64> = leading.flat_map(shares).map(|n| n.min(gpu.most_items)).collect();
    counts.sort_unstable();
    counts.dedup();
    counts
}

/// Leaves out those too small for a group, unless only they give every compute unit some.
fn tiles(sweep: &Placed, sides: [&Strides; 2], gpu: &Gpu) -> Vec<Vec<Dim>> {
    let mut tiles = growing(&sweep.dims, sides, gpu.tile_points());
    let least = (8 * gpu.lockstep.min(gpu.most_items)).min(gpu.tile_points() / 8);
    let outgrown = |two: &&[Vec<Dim>]| {
        tile_points(&two[1]) <= 2 * least && tile_count(&two[1]) >= 16 * gpu.units
    };
    tiles.drain(..tiles.windows(2).take_while(outgrown).count());
    tiles
}

pub fn shapes(sweep: &Placed, gpu: &Gpu) -> Vec<Shape> {
    forms(sweep).iter().flat_map(|form| shapes_of_form(form, gpu)).collect()
}

fn shapes_of_form(sweep: &Placed, gpu: &Gpu) -> Vec<Shape> {
    let strides = |access| Strides::new(access, &sweep.dims, gpu.precision);
    let (load, store) = (strides(&sweep.load), strides(&sweep.store));
    let sides = [&load, &store];
    let permutes =
        sweep.steps.iter().any(|step| matches!(step, Step::Scatter(_) | Step::Spread(_)));
    let stagings = stagings(&sweep.steps, &sweep.dims, &LEG_LIMITS);
    let mut found = Vec::new();
    for dims in tiles(sweep, sides, gpu) {
        let workers = Workers::Items { count: 1, split: false };
        let bare = Pass::new(dims, sweep, Vec::new(), workers);
        for stages in stagings.iter().flat_map(|staging| with_copies(staging, &bare, sides)) {
            let counts = item_counts(&stages, gpu);
            let may_split = !permutes && stages.len() > 1;
            let tile = Arc::new(Pass { stages, ..bare.clone() });
            let demand = gpu.demand(&tile, sides);
            for items in counts {
                let whole = gpu.profile(&demand, items, false);
                let split = (may_split && gpu.lacks_local_memory(&whole))
                    .then(|| gpu.profile(&demand, items, true));
                for (profile, split) in [whole].into_iter().chain(split).zip([false, true]) {
                    if profile.held <= MOST_HELD && profile.local_bytes <= gpu.group_local_bytes {
                        found.push(Shape { tile: tile.clone(), split, profile });
                    }
                }
            }
        }
    }
    found
}

pub fn launch(shapes: &[&Shape], occupancy: Occupancy, cycles: f64, gpu: &Gpu) -> Launch {
    let needed = shapes.iter().map(|shape| shape.profile.local_bytes).fold(0, u64::max);
    let mut factors = shapes.iter().flat_map(|shape| shape.tile.factors());
    let only_roots = factors.all(|by| by.place == Place::Spectrum || by.is_ramp());
    Launch {
        // The saving is known only of NVIDIA's driver, and Intel's CPU compiler gets such roots
        // wrong across a barrier. Most GPUs have little arithmetic to spare in double precision.
        computes_roots: gpu.caps_registers
            && gpu.precision == Precision::Single
            && only_roots
            && waits_for_host(cycles),
        passes: shapes.iter().map(|shape| shape.pass()).collect(),
        fusion: None,
        group_size: occupancy.group_size,
        registers: gpu.caps_registers.then(|| gpu.registers_each(occupancy)),
        exchange_bytes: gpu.exchange_budget(needed, occupancy.resident),
        cycles,
        profiles: shapes.iter().map(|shape| shape.profile).collect(),
        resident: occupancy.resident,
    }
}

/// The best `count` ways to run one of `shapes`, by what `cycles` says.
pub fn best<'a>(
    shapes: &'a [Shape],
    gpu: &Gpu,
    count: usize,
    cycles: impl Fn(&Profile, Occupancy) -> f64,
) -> Vec<(f64, Occupancy, &'a Shape)> {
    let ways = shapes
        .iter()
        .flat_map(|shape| gpu.occupancies(&shape.profile).map(move |way| (way, shape)));
    let mut ranked: Vec<_> =
        ways.map(|(way, shape)| (cycles(&shape.profile, way), way, shape)).collect();
    if ranked.len() > count {
        ranked.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0));
        ranked.truncate(count);
    }
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    ranked
}

/// The best `count` launches of a sweep by itself.
pub fn launches(shapes: &[Shape], gpu: &Gpu, count: usize) -> Vec<Launch> {
    let best =
        best(shapes, gpu, count, |profile, occupancy| gpu.cycles(&[profile], occupancy, 0.0));
    best.into_iter()
        .map(|(cycles, occupancy, shape)| launch(&[shape], occupancy, cycles, gpu))
        .collect()
}

//! Cuts a sweep's transforms into radix steps, and packs the steps into stages.

use std::sync::Arc;

use super::pass::{Coord, Dim, Extent, Loop, Radix, Role, Stage, Step, Unpack, tile_extents};
use super::radices::{balanced, greedy};

/// The steps of each stage.
pub type Staging = Vec<Arc<[Step]>>;

fn cut(whole: &Radix, radices: &[u64]) -> Vec<Step> {
    let step = |(i, &radix): (usize, &u64)| {
        let (done, todo) = (radices[..i].iter().product(), radices[i + 1..].iter().product());
        Step::Radix(Radix { radix, done, todo, ..whole.clone() })
    };
    let steps = radices.iter().enumerate().map(step);
    if whole.backward { steps.rev().collect() } else { steps.collect() }
}

/// The radix steps that give a stage's butterflies their legs: the first on each dim.
pub fn leg_steps(steps: &[Step]) -> Vec<&Radix> {
    let mut found: Vec<&Radix> = Vec::new();
    for radix in steps.iter().filter_map(Step::radix) {
        if found.iter().all(|earlier| earlier.dim != radix.dim) {
            found.push(radix);
        }
    }
    found
}

/// Whether `next` can work on the values that `stage` has in registers.
fn joins(stage: &[Step], next: &Step, most_legs: u64) -> bool {
    let radices = leg_steps(stage);
    let unpack = stage.iter().find_map(Step::unpack);
    let legs = radices.iter().map(|r| r.radix).product::<u64>() << u32::from(unpack.is_some());
    // Pairs can also be the legs of butterflies along other dims.
    let apart =
        |unpack: &Unpack, radix: &Radix| unpack.mirrored.is_none() && radix.dim != unpack.dim;
    match (stage.last(), next) {
        (None, _) => true,
        (Some(Step::Scatter(_) | Step::Spread(_)), _) | (_, Step::Gather(_)) => false,
        (_, Step::Scatter(_)) => true,
        (Some(Step::Unpack(unpack)), _) if unpack.backward => false,
        (_, Step::Unpack(next)) if next.backward => {
            radices.is_empty()
                || radices.iter().all(|radix| apart(next, radix))
                    && (unpack.is_some() || 2 * legs <= most_legs)
        }
        (_, Step::Unpack(_)) => matches!(stage, [Step::Gather(_)]),
        (_, Step::Radix(next)) if unpack.is_some_and(|unpack| !apart(unpack, next)) => false,
        (_, Step::Radix(next)) => match radices.iter().find(|radix| radix.dim == next.dim) {
            Some(r) => (r.done, r.radix, r.todo) == (next.done, next.radix, next.todo),
            None => legs == 1 || legs * next.radix <= most_legs,
        },
        _ => true,
    }
}

fn pack(steps: Vec<Step>, most_legs: u64) -> Staging {
    let mut stages: Vec<Vec<Step>> = vec![Vec::new()];
    for step in steps {
        match stages.last_mut() {
            Some(stage) if joins(stage, &step, most_legs) => stage.push(step),
            _ => stages.push(vec![step]),
        }
    }
    stages.into_iter().map(Arc::from).collect()
}

/// Different ways to stage `steps`, for each of the limits on a butterfly's legs.
pub fn stagings(steps: &[Step], dims: &[Dim], leg_limits: &[u64]) -> Vec<Staging> {
    let independent = |step: &Step| {
        step.radix().is_some_and(|r| r.outer.0.iter().all(|term| dims[term.0].role != Role::Owned))
    };
    let several = leg_steps(steps).len() > 1;
    let commute = several && steps.iter().all(independent);
    let ascending = |n, most| balanced(n, most).into_iter().rev().collect();
    let choices: [&dyn Fn(u64, u64) -> Vec<u64>; 3] = [&balanced, &ascending, &greedy];
    let mut found = Vec::new();
    for (&most, choose) in leg_limits.iter().flat_map(|most| choices.map(|choose| (most, choose))) {
        let lowered = |step: &Step| match step {
            Step::Radix(whole) => cut(whole, &choose(whole.radix, most)),
            Step::Weigh { backward: false, .. } => Vec::new(),
            other => vec![other.clone()],
        };
        let mut parts: Vec<Vec<Step>> = steps.iter().map(lowered).collect();
        let mut orders = vec![parts.concat()];
        // Starting on the last axis leaves the first free to run across items or lanes.
        if let Some(last) = parts.last_mut().filter(|_| commute) {
            let opening = last.remove(0);
            orders.push([vec![opening], parts.concat()].concat());
        }
        for mut staging in orders.into_iter().map(|order| pack(order, most)) {
            // In place, a butterfly must not store where another of its line has yet to load.
            if let [only] = &staging[..] {
                let loops = stage(only, dims, &tile_extents(dims)).loops;
                if loops.iter().any(|l| dims[l.coord.dim].role == Role::Owned) {
                    staging.push(Arc::from([]));
                }
            }
            if !found.contains(&staging) {
                found.push(staging);
            }
        }
    }
    found
}

/// A mirrored line's frequency side exists only in global memory, so no copy can stand between.
/// Says whether a copying stage may come before, and after.
pub fn open_ends(staging: &Staging) -> [bool; 2] {
    let mut steps = staging.iter().flat_map(|stage| stage.iter());
    let mirrored: Vec<bool> = steps
        .by_ref()
        .filter_map(Step::unpack)
        .filter(|u| u.mirrored.is_some())
        .map(|u| u.backward)
        .collect();
    [mirrored.first() != Some(&true), mirrored.last() != Some(&false)]
}

/// The stage that applies `steps` to a tile of `extents`, with its loops in the order of its dims.
pub fn stage(steps: &Arc<[Step]>, dims: &[Dim], extents: &[Extent]) -> Stage {
    let (mut counts, mut legs) = (extents.to_vec(), 1);
    let reads = steps.first().filter(|step| matches!(step, Step::Gather(_) | Step::Collect(_)));
    if let Some((dim, extent)) = reads.and_then(Step::leaves) {
        counts[dim] = extent;
    }
    for radix in leg_steps(steps) {
        counts[radix.dim] = [radix.kept(radix.done), radix.todo];
        legs *= radix.radix;
    }
    if let Some(unpack) = steps.iter().find_map(Step::unpack) {
        legs *= 2;
        match unpack.mirrored.map(|mirrored| dims[mirrored].role) {
            Some(Role::Mirrored { side, .. }) => counts[side] = [1, 1],
            _ => counts[unpack.dim] = [unpack.n / 2 + 1, 1],
        }
    }
    let coords = (0..counts.len()).flat_map(|dim| [0, 1].map(|part| Coord { dim, part }));
    let loops = coords.map(|coord| Loop { coord, extent: counts[coord.dim][coord.part], block: 1 });
    let mut extents = extents.to_vec();
    steps.iter().filter_map(Step::leaves).for_each(|(dim, extent)| extents[dim] = extent);
    let loops = loops.filter(|l| l.extent > 1).collect();
    Stage { steps: steps.clone(), loops, legs, extents, contiguous: Coord::default() }
}

pub fn stages(staging: &[Arc<[Step]>], dims: &[Dim]) -> Vec<Stage> {
    let mut found: Vec<Stage> = Vec::with_capacity(staging.len());
    let loaded = tile_extents(dims);
    for steps in staging {
        found.push(stage(steps, dims, found.last().map_or(&loaded, |last| &last.extents)));
    }
    found
}

/// Points of the largest exchange, and points that Rader's algorithm keeps beside the exchanges.
pub fn exchange_points(stages: &[Stage]) -> (u64, u64) {
    let points = |stage: &Stage| stage.points().div_ceil(1 + u64::from(stage.spreads()));
    let largest = stages[..stages.len() - 1].iter().map(points).fold(0, u64::max);
    let beside = stages.iter().filter_map(Stage::beside_extents);
    (largest, beside.map(|extents| extents.iter().flatten().product::<u64>()).sum())
}

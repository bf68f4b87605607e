//! Cuts a pass's DFTs into radix steps, and packs the steps into stages.

use std::sync::Arc;

use super::radices::{balanced, greedy};
use crate::planner::factoring::LARGEST_BUTTERFLY;
use crate::planner::logical::LogicalStep;
use crate::planner::recipe::Staging;
use crate::schedule::{
    Dft, Dim, Ends, ExchangeForm, RadixStep, Role, Stage, Step, StepKind, Unpack, leg_steps,
    tile_extents,
};

/// The steps of each stage.
pub type StageSteps = Vec<Arc<[Step]>>;

fn cut(dft: &Dft, radices: &[u64]) -> Vec<Step> {
    let step = |(i, &radix): (usize, &u64)| {
        let (done, todo) = (radices[..i].iter().product(), radices[i + 1..].iter().product());
        Step::Radix(RadixStep { dft: dft.clone(), radix, done, todo })
    };
    let steps = radices.iter().enumerate().map(step);
    if dft.is_backward() { steps.rev().collect() } else { steps.collect() }
}

/// Whether `next` can work on the values that `stage` has in registers.
fn joins(stage: &[Step], next: &Step, most_legs: u64) -> bool {
    let Some(last) = stage.last().map(Step::kind) else { return true };
    let radices = leg_steps(stage);
    let unpack = stage.iter().find_map(Step::unpack);
    let legs = radices.iter().map(|r| r.radix).product::<u64>() << u32::from(unpack.is_some());
    // Pairs can also be the legs of butterflies along other dims.
    let apart =
        |unpack: &Unpack, step: &RadixStep| unpack.mirrored.is_none() && step.dft.dim != unpack.dim;
    let has_packed = match last {
        StepKind::Writes(_) => return false,
        StepKind::Pairs(unpack) => unpack.is_backward(),
        StepKind::Butterfly(_) | StepKind::Pointwise | StepKind::Reads(_) => false,
    };
    match next.kind() {
        StepKind::Reads(_) => false,
        StepKind::Writes(ExchangeForm::Permuted(_)) => true,
        StepKind::Writes(ExchangeForm::Reals(_)) | StepKind::Pointwise => !has_packed,
        StepKind::Pairs(next) if next.is_backward() => {
            let fits = unpack.is_some() || 2 * legs <= most_legs;
            !has_packed && (radices.is_empty() || fits && radices.iter().all(|r| apart(next, r)))
        }
        StepKind::Pairs(_) => matches!(stage, [only] if only.permutes()),
        StepKind::Butterfly(next) => {
            let fits = match radices.iter().find(|step| step.dft.dim == next.dft.dim) {
                Some(r) => (r.done, r.radix, r.todo) == (next.done, next.radix, next.todo),
                None => legs == 1 || legs * next.radix <= most_legs,
            };
            !has_packed && fits && unpack.is_none_or(|unpack| apart(unpack, next))
        }
    }
}

/// Whether the steps are DFTs along several dims, whose order does not matter.
fn commute(steps: &[LogicalStep], dims: &[Dim]) -> bool {
    let independent = |dft: &Dft| dft.outer.dims().all(|dim| dims[dim].role != Role::Owned);
    let mut along = steps.iter().filter_map(LogicalStep::dft).map(|dft| dft.dim);
    steps.iter().all(|step| step.dft().is_some_and(independent))
        && along.next().is_some_and(|first| along.any(|dim| dim != first))
}

/// `None` if `staging` is not one for these steps.
pub fn stage_steps(steps: &[LogicalStep], dims: &[Dim], staging: &Staging) -> Option<StageSteps> {
    let mut radices = staging.radices.iter();
    let lowered = |step: &LogicalStep| match step {
        LogicalStep::Dft(dft) => {
            let own = radices.next()?;
            let usable = own.iter().all(|radix| (2..=LARGEST_BUTTERFLY).contains(radix));
            let product = own.iter().copied().fold(1, u64::saturating_mul);
            (usable && product == dft.length).then(|| cut(dft, own))
        }
        LogicalStep::Ready(step) if step.properties().idle => Some(Vec::new()),
        LogicalStep::Ready(step) => Some(vec![step.clone()]),
    };
    let mut lists: Vec<Vec<Step>> = steps.iter().map(lowered).collect::<Option<_>>()?;
    if radices.next().is_some() {
        return None;
    }
    if staging.last_dft_opens {
        let opening = lists.last_mut().filter(|_| commute(steps, dims))?.remove(0);
        lists.insert(0, vec![opening]);
    }
    let mut stages: Vec<Vec<Step>> = vec![Vec::new()];
    for step in lists.into_iter().flatten() {
        match stages.last_mut() {
            Some(stage) if joins(stage, &step, staging.most_legs) => stage.push(step),
            _ => stages.push(vec![step]),
        }
    }
    let mut stages: StageSteps = stages.into_iter().map(Arc::from).collect();
    // In place, a butterfly must not store where another of its line has yet to load.
    if let [only] = &stages[..] {
        let loops = Stage::new(only, dims, &tile_extents(dims)).loops;
        if loops.iter().any(|l| dims[l.coord.dim].role == Role::Owned) {
            stages.push(Arc::from([]));
        }
    }
    Some(stages)
}

/// Different ways to stage `steps`, for each of the limits on a butterfly's legs.
pub fn stagings(
    steps: &[LogicalStep],
    dims: &[Dim],
    leg_limits: &[u64],
) -> Vec<(Arc<Staging>, StageSteps)> {
    let ascending = |n, most| balanced(n, most).into_iter().rev().collect();
    let rules: [&dyn Fn(u64, u64) -> Vec<u64>; 3] = [&balanced, &ascending, &greedy];
    let mut found: Vec<(Arc<Staging>, StageSteps)> = Vec::new();
    for (&most_legs, rule) in leg_limits.iter().flat_map(|most| rules.map(|rule| (most, rule))) {
        let dfts = steps.iter().filter_map(LogicalStep::dft);
        let radices: Vec<Vec<u64>> = dfts.map(|dft| rule(dft.length, most_legs)).collect();
        for last_dft_opens in [false, true].into_iter().take(1 + usize::from(commute(steps, dims)))
        {
            let staging = Staging { radices: radices.clone(), most_legs, last_dft_opens };
            let stages = stage_steps(steps, dims, &staging);
            let new = stages.filter(|stages| found.iter().all(|(_, known)| known != stages));
            found.extend(new.map(|stages| (staging.into(), stages)));
        }
    }
    found
}

/// Whether a copying stage may come first, and last. A mirrored line's frequency side exists only
/// in global memory, so no copy can stand between.
pub fn open_ends(stages: &StageSteps) -> Ends<bool> {
    let unpacks = stages.iter().flat_map(|stage| stage.iter()).filter_map(Step::unpack);
    let mut mirrored = unpacks.filter(|unpack| unpack.mirrored.is_some());
    Ends {
        load: !mirrored.clone().next().is_some_and(Unpack::is_backward),
        store: mirrored.next_back().is_none_or(Unpack::is_backward),
    }
}

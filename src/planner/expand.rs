//! From a recipe to its schedule.

use super::choice::{Cost, KernelChoice};
use super::factoring::Sorting;
use super::memory::BufferedPass;
use super::recipe::{KernelRecipe, Recipe};
use super::task::{Model, Task, one_entry};
use super::{algorithm, cpu, decomposition, gpu};
use crate::envelope::Envelope;
use crate::error::{Error, Result};
use crate::problem::{Kind, Problem};
use crate::schedule::Schedule;

/// A schedule, and what the planner expects of each of its launches.
pub struct Expansion {
    pub schedule: Schedule,
    pub costs: Vec<Cost>,
    /// On a GPU, what each of those rests on.
    pub predictions: Vec<gpu::Prediction>,
}

fn kernel(
    task: &Task,
    passes: &[BufferedPass],
    recipe: &KernelRecipe,
    predictions: &mut Vec<gpu::Prediction>,
) -> Option<KernelChoice> {
    let (gpu, occupancy, recipes) = match (&task.model, recipe) {
        (Model::Cpu(cpu), KernelRecipe::Cpu { lanes, pass }) => {
            return cpu::choice(&passes[0].clone().merged(&[]), *lanes, pass, cpu);
        }
        (Model::Gpu(gpu), KernelRecipe::Gpu { occupancy, passes }) => (gpu, *occupancy, passes),
        _ => return None,
    };
    let cuts =
        if passes.len() > 1 { gpu::cut_dims(passes, task.problem, gpu)? } else { Vec::new() };
    let candidate = |(pass, recipe): (&BufferedPass, _)| {
        gpu::candidate(&pass.clone().merged(&cuts), recipe, gpu)
    };
    let candidates: Vec<_> = passes.iter().zip(recipes).map(candidate).collect::<Option<_>>()?;
    if !candidates.iter().all(|own| gpu.can_run(own.profile.need(), occupancy)) {
        return None;
    }
    let all: Vec<_> = candidates.iter().collect();
    let pieces = (all.len() > 1).then(|| gpu::pieces(&all, &cuts, gpu));
    let profiles = all.iter().map(|own| own.profile).collect();
    predictions
        .push(gpu::Prediction { profiles, conditions: gpu::conditions(occupancy, pieces, gpu) });
    Some(match all[..] {
        [only] => gpu::lone(only, occupancy, gpu),
        _ => gpu::fuse(&all, &cuts, occupancy, gpu),
    })
}

fn expansion(problem: &Problem, envelope: &Envelope, recipe: &Recipe) -> Option<Expansion> {
    let inner = (0..recipe.sliced_axis).try_fold(problem.clone(), |outer, _| one_entry(&outer))?;
    let task = Task::new(&inner, envelope);
    let may_sort_late = matches!(problem.kind, Kind::Complex | Kind::HermitianToReal);
    if !decomposition::applies(&algorithm::axis_transforms(problem), &recipe.factorings)
        || recipe.arrangement.sorting == Sorting::Late && !may_sort_late
    {
        return None;
    }
    let buffers = task.assignment(&recipe.factorings, recipe.arrangement);
    let (mut left, mut launches) = (&buffers.passes[..], Vec::new());
    let (mut costs, mut predictions) = (Vec::new(), Vec::new());
    for own in &recipe.kernels {
        let choice = kernel(&task, left.split_off(..own.pass_count())?, own, &mut predictions)?;
        launches.push(choice.launch);
        costs.push(choice.cost);
    }
    left.is_empty().then_some(())?;
    let schedule = task.schedule(&recipe.factorings, &buffers, launches);
    let schedule = Schedule { sliced_axis: recipe.sliced_axis, ..schedule };
    (schedule.scratch_bytes <= task.most_scratch).then_some(Expansion {
        schedule,
        costs,
        predictions,
    })
}

/// Fails if the recipe is not one for this problem, or does not fit this device.
pub fn expand(problem: &Problem, envelope: &Envelope, recipe: &Recipe) -> Result<Expansion> {
    expansion(problem, envelope, recipe).ok_or_else(|| {
        Error::bad_value(format!("the recipe \"{recipe}\" does not fit this problem and device"))
    })
}

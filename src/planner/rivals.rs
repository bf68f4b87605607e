//! Recipes that are worth timing against the planner's own choice.
//!
//! The model's runners-up are mostly near copies of its winner, and share its errors. So the lists
//! here give up some predicted speed for variety.
//!
//! A recipe's *skeleton* is all of it but the make of each kernel: its factorings, its arrangement,
//! and which passes share a kernel. Within a skeleton, each kernel can be exchanged by itself.

use std::collections::{HashMap, HashSet};

use super::recipe::{KernelRecipe, PassRecipe, Recipe};
use super::search::{kernel_choices, proposals};
use crate::envelope::Envelope;
use crate::error::Result;
use crate::problem::Problem;

/// The choices of each kernel that variations are drawn from.
const CHOICES: usize = 128;
/// What is predicted to be slower than the best by more than this is left out.
const WIDEST_GAP: f64 = 1.7;
/// An option loses about this share of its speed for each trait that earlier ones have had, and
/// ever less for each further time.
const REPETITION_COST: f64 = 0.05;

/// An option, and the ways in which it may resemble others.
struct Described<T> {
    option: T,
    score: f64,
    traits: Vec<String>,
}

/// Takes the best option again and again, and each time marks down those that resemble it.
fn in_varied_order<T>(mut left: Vec<Described<T>>) -> Vec<T> {
    let best = left.iter().map(|own| own.score).fold(f64::INFINITY, f64::min);
    left.retain(|own| own.score <= WIDEST_GAP * best);
    let mut seen = HashMap::<String, f64>::new();
    let next = || {
        let marked_down = |own: &Described<T>| {
            let repeats = own.traits.iter().filter_map(|name| seen.get(name));
            own.score.ln() + REPETITION_COST * repeats.map(|count| count.ln_1p()).sum::<f64>()
        };
        let (index, _) =
            left.iter().map(marked_down).enumerate().min_by(|a, b| a.1.total_cmp(&b.1))?;
        let Described { option, traits, .. } = left.remove(index);
        traits.into_iter().for_each(|name| *seen.entry(name).or_default() += 1.0);
        Some(option)
    };
    std::iter::from_fn(next).collect()
}

/// The best recipe of each skeleton, with the planner's own choice first.
pub fn skeletons(problem: &Problem, envelope: &Envelope) -> Result<Vec<Recipe>> {
    let (mut known, mut options) = (HashSet::new(), Vec::new());
    // With one choice of each kernel, the search would skip what it believes to be hopeless.
    for proposal in proposals(problem, envelope, 2)? {
        let Recipe { factorings, arrangement, kernels, .. } = &proposal.recipe;
        let passes: Vec<usize> = kernels.iter().map(KernelRecipe::pass_count).collect();
        if known.insert((factorings.clone(), *arrangement, passes.clone())) {
            let algorithms: Vec<_> = factorings.iter().map(|own| own.algorithm).collect();
            let traits = vec![
                format!("passes {passes:?}"),
                format!("algorithms {algorithms:?}"),
                format!("factorings {factorings:?}"),
            ];
            options.push(Described { score: proposal.cost.score, traits, option: proposal.recipe });
        }
    }
    Ok(in_varied_order(options))
}

fn traits(kernel: &KernelRecipe) -> Vec<String> {
    let (passes, width, filling): (Vec<&PassRecipe>, _, _) = match kernel {
        KernelRecipe::Cpu { lanes, pass } => (vec![pass], *lanes, Vec::new()),
        KernelRecipe::Gpu { occupancy, passes } => {
            let held = Vec::from_iter(passes.iter().map(|own| own.pass.tile_points / own.items));
            let detours = Vec::from_iter(passes.iter().map(|own| (own.copies, own.parts)));
            let filling = vec![
                format!("held {held:?}"),
                format!("detours {detours:?}"),
                format!("resident items {}", occupancy.group_size * occupancy.resident),
            ];
            (passes.iter().map(|own| &own.pass).collect(), occupancy.group_size, filling)
        }
    };
    let tiles = Vec::from_iter(passes.iter().map(|pass| pass.tile_points));
    let stages = Vec::from_iter(passes.iter().map(|pass| (&pass.staging.radices, pass.reordered)));
    let shape =
        [format!("tiles {tiles:?}"), format!("stages {stages:?}"), format!("width {width}")];
    shape.into_iter().chain(filling).collect()
}

/// Recipes that differ from `recipe` in one kernel. Its kernels take turns.
pub fn variations(problem: &Problem, envelope: &Envelope, recipe: &Recipe) -> Vec<Recipe> {
    let mut all: Vec<(usize, Recipe)> = Vec::new();
    let each = kernel_choices(problem, envelope, recipe, CHOICES).unwrap_or_default();
    for (index, choices) in each.into_iter().enumerate() {
        let described = choices.iter().map(|choice| Described {
            option: &choice.recipe,
            score: choice.cost.score,
            traits: traits(&choice.recipe),
        });
        let others = in_varied_order(described.collect()).into_iter();
        for (turn, kernel) in others.filter(|&own| *own != recipe.kernels[index]).enumerate() {
            let mut varied = recipe.clone();
            varied.kernels[index] = kernel.clone();
            all.push((turn, varied));
        }
    }
    all.sort_by_key(|(turn, _)| *turn);
    all.into_iter().map(|(_, recipe)| recipe).collect()
}

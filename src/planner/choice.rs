//! One way to run some passes as one kernel, and what it is expected to cost.

use super::recipe::KernelRecipe;
use crate::schedule::Launch;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    /// The predicted time in clock cycles, for the batch that stands for its class.
    pub cycles: f64,
    /// What the planner minimises: that time, with its preferences weighed in.
    pub score: f64,
}

impl std::iter::Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |all, cost| Self {
            cycles: all.cycles + cost.cycles,
            score: all.score + cost.score,
        })
    }
}

#[derive(Clone, Debug)]
pub struct KernelChoice {
    pub recipe: KernelRecipe,
    pub launch: Launch,
    pub cost: Cost,
}

/// Keeps the `count` with the lowest scores, in order.
pub fn keep_best(choices: &mut Vec<KernelChoice>, count: usize) {
    choices.sort_by(|a, b| a.cost.score.total_cmp(&b.cost.score));
    choices.truncate(count);
}

//! The axes that the terms of every load and store run along.

use crate::problem::Problem;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DataAxis {
    /// Numbered as for `Side::along`.
    Callers(usize),
    /// The real and the imaginary part, where cosine and sine transforms take them apart. Anywhere
    /// else it has one entry.
    Parts,
}

/// `Problem::axes`, the repeats, the parts if they ever come apart, and the batch.
pub fn data_axes(problem: &Problem) -> Vec<DataAxis> {
    let batch = problem.axes.len() + problem.repeats.len();
    let parts = (problem.has_trig_axes() && !problem.has_real_signal()).then_some(DataAxis::Parts);
    (0..batch).map(DataAxis::Callers).chain(parts).chain([DataAxis::Callers(batch)]).collect()
}

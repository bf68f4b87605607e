//! How well some rates predict.

use std::collections::BTreeMap;

use clFFT::envelope::Rates;

use super::observation::{CaseObservations, Observation};
use super::rates::level;

/// Each is the logarithm of a ratio of times.
pub struct Accuracy {
    /// The median error, and the one that nine kernels in ten stay within.
    pub median: f64,
    pub ninth_decile: f64,
    /// The mean departure of a kernel's error from the level of its case.
    pub within_case: f64,
    /// On average, how much slower the kernel that is predicted fastest is than the fastest, among
    /// several that do the same work.
    pub regret: f64,
}

fn mean(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |sum, value| sum + value / values.len() as f64)
}

impl Accuracy {
    /// `None` if there are no cases.
    pub fn of(cases: &[CaseObservations], rates: &Rates) -> Option<Self> {
        let (mut sizes, mut departures, mut regrets) = (Vec::new(), Vec::new(), Vec::new());
        for case in cases {
            let errors: Vec<f64> = case.iter().map(|kernel| kernel.error(rates)).collect();
            let level = level(&errors);
            sizes.extend(errors.iter().map(|error| error.abs()));
            departures.extend(errors.iter().map(|error| (error - level).abs()));
            let mut rivals = BTreeMap::<&str, Vec<&Observation>>::new();
            case.iter().for_each(|kernel| rivals.entry(&kernel.work).or_default().push(kernel));
            for mut rivals in rivals.into_values().filter(|rivals| rivals.len() > 1) {
                rivals.sort_by(|a, b| a.predicted(rates).total_cmp(&b.predicted(rates)));
                let fastest = rivals.iter().map(|rival| rival.cycles).fold(f64::MAX, f64::min);
                regrets.push((rivals[0].cycles / fastest).ln());
            }
        }
        sizes.sort_by(f64::total_cmp);
        Some(Self {
            median: *sizes.get(sizes.len() / 2)?,
            ninth_decile: sizes[sizes.len() * 9 / 10],
            within_case: mean(&departures),
            regret: mean(&regrets),
        })
    }
}

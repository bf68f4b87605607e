//! The rates under which the model best matches some observations.
//!
//! The unknowns are the logarithms of the rates over their starting values, which keeps the rates
//! positive. A kernel's error is the logarithm of its predicted time over its measured one. The
//! planner only ever compares kernels of one case, so an error that they all share, the case's
//! level, does little harm and weighs less than each kernel's departure from that level. Both enter
//! through the pseudo-Huber loss, which is quadratic for small errors and linear for large ones, so
//! that a disturbed timing or an effect that the model lacks does not pull the rates far.

use clFFT::envelope::Rates;

use super::observation::CaseObservations;
use super::squares::minimise;

/// Every fit begins here, and not at the rates that the library embeds, so that its result depends
/// on the samples alone. They are rough figures for a large GPU.
pub const STARTING: Rates = include!("starting.rs");

/// Errors past this count by their size, and no longer by their square.
const ROBUST_FROM: f64 = 0.05;
/// What a case's level counts for, beside a departure from it of the same size.
const LEVEL_WEIGHT: f64 = 0.4;
/// The standard error that is assumed of each kernel. That of each unknown's starting value is 1.
const KERNEL_ERROR: f64 = 0.1;
/// An unknown with a larger standard error is not determined, unless it is two of them from its start.
const LOOSEST: f64 = 0.3;

pub struct FittedRates {
    pub rates: Rates,
    /// Those that keep their starting values.
    pub held: Vec<&'static str>,
}

/// The number whose square is the loss of `error`, with its sign.
fn softened(error: f64) -> f64 {
    error * (2.0 / (1.0 + (1.0 + (error / ROBUST_FROM).powi(2)).sqrt())).sqrt()
}

/// The value from which `errors` depart with the least loss, by reweighted means.
pub fn level(errors: &[f64]) -> f64 {
    let refine = |level: f64, _| {
        let weight = |error: f64| (1.0 + ((error - level) / ROBUST_FROM).powi(2)).sqrt().recip();
        let weighed = errors.iter().map(|&error| (error, weight(error)));
        let (sum, total) = weighed.fold((0.0, 0.0), |(s, t), (error, w)| (s + w * error, t + w));
        sum / total
    };
    (0..4).fold(errors.iter().sum::<f64>() / errors.len() as f64, refine)
}

fn residuals(cases: &[CaseObservations], rates: &Rates) -> Vec<f64> {
    let mut all = Vec::new();
    for case in cases {
        let errors: Vec<f64> = case.iter().map(|kernel| kernel.error(rates)).collect();
        let level = level(&errors);
        all.extend(errors.iter().map(|error| softened(error - level) / KERNEL_ERROR));
        all.push(LEVEL_WEIGHT * (errors.len() as f64).sqrt() * softened(level) / KERNEL_ERROR);
    }
    all
}

/// `start`, with the rates in `free` multiplied by the exponentials of `point`.
fn moved(mut start: Rates, free: &[&str], point: &[f64]) -> Rates {
    let chosen = start.named().into_iter().filter(|(name, _)| free.contains(name));
    chosen.zip(point).for_each(|((_, rate), logarithm)| *rate *= logarithm.exp());
    start
}

/// To three significant digits, which is more than any samples determine.
fn rounded(rate: f64) -> f64 {
    format!("{rate:.2e}").parse().expect("it is a number")
}

/// Fits all rates, then again without those that turn out not to be determined, until none does.
pub fn fit(cases: &[CaseObservations], mut start: Rates) -> FittedRates {
    let mut free: Vec<&str> = start.named().into_iter().map(|(name, _)| name).collect();
    free.retain(|&name| name != "clock");
    let (mut point, mut held) = (vec![0.0; free.len()], Vec::new());
    loop {
        // The unknowns are residuals too, which is what draws them to their starting values.
        let solution = minimise(point, |point| {
            [&residuals(cases, &moved(start, &free, point)), point].concat()
        });
        let (earlier, before) = (std::mem::take(&mut free), held.len());
        point = Vec::new();
        for ((name, value), error) in
            earlier.into_iter().zip(solution.point).zip(solution.standard_errors)
        {
            if error <= LOOSEST || value.abs() >= 2.0 * error {
                free.push(name);
                point.push(value);
            } else {
                held.push(name);
            }
        }
        if held.len() == before {
            let mut rates = moved(start, &free, &point);
            let fitted = rates.named().into_iter().filter(|(name, _)| free.contains(name));
            fitted.for_each(|(_, rate)| *rate = rounded(*rate));
            return FittedRates { rates, held };
        }
    }
}

impl FittedRates {
    /// As the library includes it.
    pub fn source(&self) -> String {
        let mut rates = self.rates;
        let line = |(name, rate): (&str, &mut f64)| {
            let remark = if self.held.contains(&name) { " // Not determined." } else { "" };
            format!("    {name}: {rate:?},{remark}\n")
        };
        let lines = String::from_iter(rates.named().into_iter().map(line));
        format!("// Written by `clfft fit`.\nRates {{\n{lines}}}\n")
    }
}

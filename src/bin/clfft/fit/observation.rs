//! A sample, with its kernel planned again for the device that it was timed on.

use anyhow::{Context, Result, ensure};
use clFFT::envelope::{Envelope, Mapping, Rates};
use clFFT::planner::{self, Expansion, Prediction, Recipe};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::case::workload::Workload;
use crate::case::{Batch, Case, Size};
use crate::sample::{KernelSample, Samples};

/// One case in so many is kept from the fit, to judge it by.
const UNSEEN_EVERY: u64 = 5;

pub struct Observation {
    /// For the first slice of the batch that was timed.
    prediction: Prediction,
    /// Measured, for that slice.
    pub cycles: f64,
    /// The same for kernels that could take each other's place in a schedule.
    pub work: String,
}

impl Observation {
    fn new(sample: &KernelSample, cycles: f64, envelope: &Envelope) -> Result<Self> {
        let recipe: Recipe = sample.recipe.parse()?;
        let problem = Workload::new(&sample.case, Size(0)).problem()?;
        let Expansion { schedule, predictions, .. } = planner::expand(&problem, envelope, &recipe)?;
        let index = sample.kernel.checked_sub(1).filter(|&index| index < predictions.len());
        let index = index.with_context(|| format!("\"{recipe}\" has no such kernel"))?;

        // The planner predicts for a batch that stands for a whole class.
        let batches: Vec<u64> = problem.batch_axes().map(|axis| axis.n).collect();
        let slice = schedule.slice.min(batches[schedule.sliced_axis]);
        let slices = batches[..=schedule.sliced_axis].iter().product::<u64>() as f64 / slice as f64;
        let mut prediction = predictions[index].clone();
        for (profile, pass) in prediction.profiles.iter_mut().zip(schedule.launches[index].passes())
        {
            let blocking = pass.blocking();
            profile.tiles = blocking.parts * slice.div_ceil(blocking.transforms);
        }
        let work =
            format!("{:?}", (&recipe.factorings, recipe.arrangement, recipe.passes_of(index)));
        Ok(Self { prediction, cycles: cycles / slices, work })
    }

    pub fn predicted(&self, rates: &Rates) -> f64 {
        self.prediction.cycles(rates)
    }

    /// The logarithm of the predicted time over the measured one.
    pub fn error(&self, rates: &Rates) -> f64 {
        (self.predicted(rates) / self.cycles).ln()
    }
}

/// The kernels of one case on one device.
pub type CaseObservations = Vec<Observation>;

#[derive(Default)]
pub struct Observations {
    /// The cases to fit to, and the others.
    pub seen: Vec<CaseObservations>,
    pub unseen: Vec<CaseObservations>,
    /// A line for each sample that is left out, which says why.
    pub left_out: Vec<String>,
}

/// It depends on neither the batch nor the variants, so near twins fall on the same side.
fn is_unseen(case: &Case) -> bool {
    let name = Case { batch: Batch::Default, ..case.twin() }.to_string();
    xxh3_64(name.as_bytes()).is_multiple_of(UNSEEN_EVERY)
}

impl Observations {
    /// Times become cycles of a clock of so many MHz.
    pub fn new(Samples { samples, devices }: &Samples, clock: f64) -> Result<Self> {
        // The sums of the fit then do not depend on the order of the lines.
        let mut sorted: Vec<&KernelSample> = samples.iter().collect();
        sorted.sort_by_cached_key(|s| {
            (&s.device, s.case.to_string(), &s.recipe, s.kernel, s.us.map(f64::to_bits))
        });
        let mut all = Self::default();
        for case in sorted.chunk_by(|a, b| (&a.device, &a.case) == (&b.device, &b.case)) {
            let device = &case[0].device;
            let envelope = devices[device].envelope().with_context(|| device.clone())?;
            ensure!(
                envelope.mapping == Mapping::Gpu,
                "{device} is a CPU; only GPUs have rates to fit"
            );
            let observe = |sample: &&KernelSample| {
                let us = sample.us.context("it has no time");
                us.and_then(|us| Observation::new(sample, us * clock, &envelope)).map_err(|why| {
                    format!(
                        "{}: kernel {} of {}: {why:#}",
                        sample.origin, sample.kernel, sample.case
                    )
                })
            };
            let (left_out, usable): (Vec<String>, Vec<Observation>) =
                case.par_iter().map(observe).partition_map(Into::into);
            all.left_out.extend(left_out);
            let side = if is_unseen(&case[0].case) { &mut all.unseen } else { &mut all.seen };
            side.extend((!usable.is_empty()).then_some(usable));
        }
        Ok(all)
    }
}

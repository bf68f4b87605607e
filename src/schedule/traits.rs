//! Names for the techniques that a schedule uses.

use super::Schedule;
use super::access::Place;
use super::launch::Parts;
use super::pass::Pass;
use super::step::Step;
use crate::tables::Table;

/// The names that `Schedule::traits` gives with no vendor extras.
pub const TRAITS: &[&str] = &[
    "one-pass",
    "two-pass",
    "many-pass",
    "several-axes-in-a-pass",
    "split-axis",
    "rader",
    "bluestein",
    "long-bluestein",
    "later-large-prime",
    "large-butterfly",
    "paired-real",
    "mirrored-real",
    "unpaired-real",
    "real-exchange",
    "split-exchange",
    "scratch",
];

fn step_trait(step: &Step) -> Option<&'static str> {
    match step {
        Step::Radix(step) if step.radix > 32 => Some("large-butterfly"),
        Step::Radix(step) if step.dft.conjugate_pruned => Some("unpaired-real"),
        Step::Radix(step) => (step.dft.outer_len > 1).then_some("split-axis"),
        Step::Unpack(unpack) if unpack.mirrored.is_some() => Some("mirrored-real"),
        Step::Unpack(_) => Some("paired-real"),
        Step::HermitianWeights { .. } => Some("unpaired-real"),
        Step::WriteReals(_) | Step::ReadReals(_) => Some("real-exchange"),
        Step::RaderPermute(_) | Step::RaderProduct { .. } | Step::RaderUnpermute(_) => {
            Some("rader")
        }
        Step::Multiply { by, .. } => match &by.place {
            Place::Table(Table::FilterSpectrum { factors, .. }) => {
                Some(if factors.len() == 1 { "bluestein" } else { "long-bluestein" })
            }
            Place::Table(Table::Twiddles { .. }) => Some("later-large-prime"),
            _ => None,
        },
        Step::Double => None,
    }
}

impl Schedule {
    pub fn traits(&self) -> Vec<&'static str> {
        let several_axes = |pass: &Pass| {
            let mut dims = pass.steps().filter_map(Step::radix).map(|step| step.dft.dim);
            dims.next().is_some_and(|first| dims.any(|dim| dim != first))
        };
        let mut on_gpu = self.gpu_launches().flat_map(|launch| &launch.passes);
        let of_whole = [
            self.passes().any(several_axes).then_some("several-axes-in-a-pass"),
            on_gpu.any(|pass| pass.parts == Parts::InTurn).then_some("split-exchange"),
            (self.scratch_bytes > 0).then_some("scratch"),
            self.extras.fused_passes.then_some("fused-passes"),
            self.extras.large_local_bytes.map(|_| "large-local-memory"),
        ];
        let mut found = vec![TRAITS[self.passes().count().min(3) - 1]];
        let of_steps = self.passes().flat_map(Pass::steps).filter_map(step_trait);
        for name in of_steps.chain(of_whole.into_iter().flatten()) {
            if !found.contains(&name) {
                found.push(name);
            }
        }
        found
    }
}

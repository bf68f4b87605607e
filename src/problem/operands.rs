//! Where a problem's transforms find their spectra and weights.

use super::{Kind, Layout, Operand, Problem, Side, Storage};

/// The spectrum of a convolution. That of each transform is in the plan's precision, and packed
/// with `axes[0]` fastest.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Spectrum {
    /// `Interleaved` or `Real`.
    pub layout: Layout,
    /// In entries, along each of the repeats and then the batch. `None` if all transforms have the
    /// spectrum at the start of the buffer, so that a kernel needs no offset for it.
    pub strides: Option<Vec<u64>>,
}

impl Spectrum {
    pub const SHARED: Self = Self { layout: Layout::Interleaved, strides: None };
}

/// How much of an operand is read, from its offset on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandSize {
    pub operand: Operand,
    pub entries: u64,
    pub entry_bytes: u64,
}

impl Problem {
    pub fn spectrum(&self) -> Option<&Spectrum> {
        if let Kind::Convolution { spectrum, .. } = &self.kind { Some(spectrum) } else { None }
    }

    /// Entries of `operand` from one transform to the next along a repeated axis, which is
    /// numbered as for `Side::along`.
    pub fn operand_stride(&self, operand: Operand, axis: usize) -> u64 {
        match (operand, self.spectrum()) {
            (Operand::Spectrum, Some(Spectrum { strides: Some(strides), .. })) => {
                strides[axis - self.axes.len()]
            }
            _ => {
                let weighs = |side: &Side| side.along(axis).weights == Some(operand);
                (weighs(&self.input) || weighs(&self.output)).into()
            }
        }
    }

    pub fn operands(&self) -> Vec<OperandSize> {
        let spectrum = self.spectrum().map(|spectrum| {
            let entries = |axis: usize| match self.axes[axis].n {
                n if self.halved_axis() == Some(axis) => n / 2 + 1,
                n => n,
            };
            let repeats = self.repeats.iter().chain([&self.batch]);
            let steps = repeats.zip(spectrum.strides.iter().flatten());
            let last_start: u64 = steps.map(|(repeat, stride)| (repeat.n - 1) * stride).sum();
            OperandSize {
                operand: Operand::Spectrum,
                entries: last_start + (0..self.axes.len()).map(entries).product::<u64>(),
                entry_bytes: spectrum.layout.element_bytes(Storage::Native, self.precision),
            }
        });
        let sides = [(&self.input, self.input_runs()), (&self.output, self.output_runs())];
        let weights = sides.into_iter().flat_map(|(side, runs)| {
            side.along.iter().zip(runs).filter_map(|(along, run)| {
                let entry_bytes = self.precision.scalar_bytes();
                Some(OperandSize { operand: along.weights?, entries: run.n, entry_bytes })
            })
        });
        spectrum.into_iter().chain(weights).collect()
    }
}

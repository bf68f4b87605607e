//! The real-valued FFT of Bergland, and of Sorensen and others: a complex FFT with the butterflies
//! left out whose results are the conjugates of others.
//!
//! Each step of the Cooley-Tukey algorithm makes DFTs of subsequences. Those of a real line are
//! real sequences too, so each partial DFT Y of length d has
//!
//!     Y[d - k] = conj Y[k]
//!
//! and only k up to d / 2 need be kept. Take 15 points, with the radices 3 and 5. The first step
//! transforms the five sequences (x[j], x[j + 5], x[j + 10]), and keeps k = 0 and k = 1 of each.
//! The second has two butterflies of 5 points where a complex line has three. That for k = 0 gives
//! X0, X3 and X6, and their conjugates, which are dropped. That for k = 1 gives X1, X4, X7, X10 and
//! X13, and the last two are stored conjugated as X5 and X2. The first step's imaginary parts are
//! known zeros, so the generator leaves out their arithmetic. (A line as short as this may also be
//! one butterfly of 15 points, pruned in the same way.)
//!
//! If the line takes several passes, each later one has only the lines for the kept frequencies.
//! Between passes those rest as reals, as many as the line has: see `HalfSpectrum`.
//!
//! It applies to any length, and is used for odd ones, which cannot be packed in pairs. Packing two
//! lines into one would also halve the work, but would let a NaN in one line reach the other.

use super::digits::{AxisPass, Digits};
use crate::planner::axis::{AxisTransform, Domain, Signal};
use crate::planner::factoring::{Algorithm, Factoring, Method};
use crate::problem::Direction;
use crate::schedule::{Encoding, HalfForm, HalfSpectrum, Step};

/// The half spectrum of the reals that `time` describes, padded to `n`.
pub fn axis_transform(n: u64, time: Domain, frequency: Domain) -> AxisTransform {
    AxisTransform::new(n, Signal::Unpaired, time, frequency)
}

/// `whole` says that the first factor is the only one. A store cannot both conjugate the upper half
/// and make cosines of it.
fn may_prune(axis: &AxisTransform, whole: bool) -> bool {
    axis.signal == Signal::Unpaired && (whole || !axis.is_trig())
}

/// How many frequencies are needed of a first factor of `n`.
pub fn wanted(axis: &AxisTransform, n: u64, whole: bool) -> u64 {
    if may_prune(axis, whole) { n / 2 + 1 } else { n }
}

/// Whether only the lower half of the first factor's frequencies is made. If not, the whole
/// spectrum is, and the last store drops its upper half.
pub fn prunes(axis: &AxisTransform, factoring: &Factoring) -> bool {
    let can_crop = match factoring.algorithm {
        Algorithm::CooleyTukey { .. } => factoring.methods[0] != Method::Rader,
        Algorithm::JohnsonBurrus | Algorithm::Bluestein => false,
    };
    can_crop && may_prune(axis, factoring.factors.len() == 1)
}

/// Completes the `passes` of the complex DFT. Where it `prunes`, those leave the points unsorted.
pub fn finish(
    axis: &AxisTransform,
    factoring: &Factoring,
    digits: Digits,
    passes: &mut [AxisPass],
) {
    if prunes(axis, factoring) {
        if factoring.methods[0] == Method::Butterflies
            && let Some(dft) = passes[0].steps.first_mut().and_then(|step| step.dft_mut())
        {
            dft.conjugate_pruned = dft.length % 2 == 1;
        }
        if digits.count() > 1 {
            keep_half_spectra(axis.n, digits, passes);
        }
    }
    let last = passes.last_mut().expect("an axis has a pass");
    let (frequency, nyquist) =
        (last.ends.store.index.clone(), axis.n.is_multiple_of(2).then_some(axis.n / 2));
    let direction = Direction::Forward;
    last.steps.push(Step::HermitianWeights { frequency, nyquist, direction }.into());
}

fn keep_half_spectra(n: u64, digits: Digits, passes: &mut [AxisPass]) {
    let half_spectrum = |done: usize, form| {
        let digits = (digits.base..).zip(digits.factors[..done].iter().copied()).collect();
        Encoding::HalfSpectrum(HalfSpectrum { digits, form })
    };
    // Each pass but the first transforms one digit.
    let count = passes.len();
    for number in 1..count {
        let between = half_spectrum(digits.count() - (count - number), HalfForm::Halfcomplex);
        passes[number - 1].ends.store.encoding = between.clone();
        passes[number].ends.load.encoding = between;
    }
    let last = &mut passes[count - 1];
    last.ends.store.index = digits.frequency(digits.count());
    last.ends.store.encoding = half_spectrum(digits.count() - 1, HalfForm::Hermitian(n));
    last.moves = count > 1;
}

//! What a pass does to the values in its registers, one operation at a time.
//!
//! The rest of the planner asks a step for its [`Properties`], and never which step it is. So the
//! compiler names every place that a new step must be added to: the matches in this file, in the
//! two time models, in `describe`, in `traits` and in `codegen::stage`.

use super::access::Access;
use super::dim::{Dim, Extent, Linear};
use super::term::Term;
use crate::problem::Direction;

/// A discrete Fourier transform along one dim, by butterflies.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Dft {
    pub dim: usize,
    pub length: u64,
    /// Entries that matter at either end. The rest are zero if read and dropped if written.
    pub time_len: u64,
    pub frequency_len: u64,
    /// The frequency that other dims of the same axis have made already, and its range. It enters
    /// the twiddles, and so stands in for the separate product of the four-step algorithm.
    pub outer: Linear,
    pub outer_len: u64,
    /// The time side is an odd number of reals, so only the lower half of the frequencies made so
    /// far is kept. A butterfly's upper legs are the conjugates of frequencies in that half.
    pub conjugate_pruned: bool,
    pub direction: Direction,
}

impl Dft {
    /// Forward, and whole at both ends.
    pub fn new(dim: usize, length: u64) -> Self {
        Self {
            dim,
            length,
            time_len: length,
            frequency_len: length,
            outer: Linear::default(),
            outer_len: 1,
            conjugate_pruned: false,
            direction: Direction::Forward,
        }
    }

    pub fn adjoint(self) -> Self {
        Self { direction: self.direction.reversed(), ..self }
    }

    pub fn is_backward(&self) -> bool {
        self.direction == Direction::Backward
    }

    /// Its entries that matter when it is done.
    pub fn final_len(&self) -> u64 {
        if self.is_backward() { self.time_len } else { self.frequency_len }
    }
}

impl Direction {
    pub fn reversed(self) -> Self {
        if self == Self::Forward { Self::Backward } else { Self::Forward }
    }
}

/// One step of a DFT in Stockham's form, decimating in time: twiddles, then butterflies. Backward
/// is its adjoint, and runs from the frequency side to the time side.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RadixStep {
    pub dft: Dft,
    pub radix: u64,
    /// The products of the radices on the time side of this one, and on its frequency side.
    pub done: u64,
    pub todo: u64,
}

impl RadixStep {
    /// How many of so many frequencies exist.
    pub fn kept(&self, frequencies: u64) -> u64 {
        if self.dft.conjugate_pruned { frequencies / 2 + 1 } else { frequencies }
    }

    /// Whether this leg stands for its mirror image on the frequency side.
    pub fn mirrors(&self, leg: u64) -> bool {
        leg >= self.kept(self.radix)
    }

    fn final_extent(&self) -> Extent {
        let partial = |made, pending| Extent { main: self.kept(made), pending };
        match self.dft.direction {
            Direction::Backward if self.done > 1 => partial(self.done, self.radix * self.todo),
            Direction::Forward if self.todo > 1 => partial(self.done * self.radix, self.todo),
            _ => Extent::flat(self.dft.final_len()),
        }
    }
}

/// Turns the transform of reals packed in pairs into their half spectrum, or back.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unpack {
    pub dim: usize,
    /// The packed extent of `dim`.
    pub n: u64,
    /// The `Role::Mirrored` dim of the lower frequency digits, if the line took several passes.
    pub mirrored: Option<usize>,
    pub direction: Direction,
}

impl Unpack {
    pub fn is_backward(&self) -> bool {
        self.direction == Direction::Backward
    }
}

/// Rader's reordering of a dim of prime extent, by the powers of a primitive root or of its
/// inverse. Entry 0 takes no part, and waits in a *DC slot* beside the exchange.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Permutation {
    pub dim: usize,
    pub prime: u64,
    pub inverse: bool,
}

/// One end of a real line, where it lies in an exchange and not in global memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RealLine {
    pub dim: usize,
    /// The extent of `dim` on the complex side.
    pub points: u64,
    pub term: Term,
}

impl RealLine {
    /// `term` is that of a whole line in one dim.
    pub fn new(term: &Term, dims: &[Dim]) -> Self {
        let dim = term.index.lone_dim().expect("the line lies along one dim");
        Self { dim, points: dims[dim].extent.max(term.len), term: term.clone() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Radix(RadixStep),
    Unpack(Unpack),
    /// Point by point; where `by` has no entry the product is zero.
    Multiply {
        by: Access,
        conjugate: bool,
    },
    /// Makes the half spectrum of an unpaired real line stand for the whole, on the way back:
    /// doubles all of it but the real terms. Forward there is nothing to do.
    HermitianWeights {
        frequency: Linear,
        /// The second real term, which an even line has.
        nyquist: Option<u64>,
        direction: Direction,
    },
    /// The factor of two in the definitions of the cosine and sine transforms.
    Double,
    /// Permutes the stage's writes.
    RaderPermute(Permutation),
    /// The product with the filter's spectrum, and the part that entry 0 plays.
    RaderProduct {
        dim: usize,
        by: Access,
        conjugate: bool,
    },
    /// Permutes the stage's reads.
    RaderUnpermute(Permutation),
    /// The stage writes its points as real elements.
    WriteReals(RealLine),
    /// The stage makes its points of real elements.
    ReadReals(RealLine),
}

/// What a step needs of the stage that it is in.
#[derive(Clone, Copy, Debug)]
pub enum StepKind<'a> {
    /// All legs of a butterfly.
    Butterfly(&'a RadixStep),
    /// Each point together with its mirror image.
    Pairs(&'a Unpack),
    /// Nothing but one point at a time.
    Pointwise,
    /// To be the stage's first step, since it says how the exchange before is read.
    Reads(ExchangeForm<'a>),
    /// To be the last, since it says how the exchange after is written.
    Writes(ExchangeForm<'a>),
}

/// An exchange that does not simply hold each point at its position.
#[derive(Clone, Copy, Debug)]
pub enum ExchangeForm<'a> {
    Permuted(&'a Permutation),
    Reals(&'a RealLine),
}

/// How a step behaves.
#[derive(Clone, Copy, Debug)]
pub struct Properties<'a> {
    pub kind: StepKind<'a>,
    /// The dim whose extent it changes, and that extent afterwards.
    pub leaves: Option<(usize, Extent)>,
    /// The table or spectrum that it multiplies by.
    pub multiplier: Option<&'a Access>,
    /// The dim along which neighbours are treated unlike, so that no vector can run along it.
    pub irregular_dim: Option<usize>,
    /// It does nothing in this direction, and is there only for the sake of its adjoint.
    pub idle: bool,
}

impl Step {
    pub fn properties(&self) -> Properties<'_> {
        use {ExchangeForm::*, StepKind::*};
        let of_kind = |kind| Properties {
            kind,
            leaves: None,
            multiplier: None,
            irregular_dim: None,
            idle: false,
        };
        let leaving =
            |kind, dim, extent| Properties { leaves: Some((dim, extent)), ..of_kind(kind) };
        let permuting = |kind, dim, len| Properties {
            irregular_dim: Some(dim),
            ..leaving(kind, dim, Extent::flat(len))
        };
        match self {
            Self::Radix(step) => leaving(Butterfly(step), step.dft.dim, step.final_extent()),
            Self::Unpack(unpack) => {
                let nyquist = !unpack.is_backward() && unpack.mirrored.is_none();
                leaving(Pairs(unpack), unpack.dim, Extent::flat(unpack.n + u64::from(nyquist)))
            }
            Self::Multiply { by, .. } => Properties { multiplier: Some(by), ..of_kind(Pointwise) },
            Self::HermitianWeights { direction, .. } => {
                Properties { idle: *direction == Direction::Forward, ..of_kind(Pointwise) }
            }
            Self::Double => of_kind(Pointwise),
            Self::RaderPermute(p) => permuting(Writes(Permuted(p)), p.dim, p.prime - 1),
            Self::RaderProduct { dim, by, .. } => {
                Properties { multiplier: Some(by), irregular_dim: Some(*dim), ..of_kind(Pointwise) }
            }
            Self::RaderUnpermute(p) => permuting(Reads(Permuted(p)), p.dim, p.prime),
            Self::WriteReals(line) => {
                leaving(Writes(Reals(line)), line.dim, Extent::flat(line.term.elements))
            }
            Self::ReadReals(line) => {
                leaving(Reads(Reals(line)), line.dim, Extent::flat(line.points))
            }
        }
    }

    /// The conjugate transpose, which is how every backward transform is made.
    pub fn adjoint(mut self) -> Self {
        match &mut self {
            Self::Radix(RadixStep { dft: Dft { direction, .. }, .. })
            | Self::Unpack(Unpack { direction, .. })
            | Self::HermitianWeights { direction, .. } => *direction = direction.reversed(),
            Self::Multiply { conjugate, .. } | Self::RaderProduct { conjugate, .. } => {
                *conjugate = !*conjugate;
            }
            Self::RaderPermute(permutation) => return Self::RaderUnpermute(permutation.clone()),
            Self::RaderUnpermute(permutation) => return Self::RaderPermute(permutation.clone()),
            Self::WriteReals(line) => return Self::ReadReals(line.clone()),
            Self::ReadReals(line) => return Self::WriteReals(line.clone()),
            Self::Double => {}
        }
        self
    }

    /// The indices that it computes with, as far as they may involve independent dims.
    pub fn indices_mut(&mut self) -> Vec<&mut Linear> {
        match self {
            Self::Radix(step) => vec![&mut step.dft.outer],
            Self::HermitianWeights { frequency, .. } => vec![frequency],
            Self::Multiply { by, .. } => by.terms.iter_mut().map(|term| &mut term.index).collect(),
            Self::Unpack(_)
            | Self::Double
            | Self::RaderPermute(_)
            | Self::RaderProduct { .. }
            | Self::RaderUnpermute(_)
            | Self::WriteReals(_)
            | Self::ReadReals(_) => Vec::new(),
        }
    }

    pub fn kind(&self) -> StepKind<'_> {
        self.properties().kind
    }

    pub fn radix(&self) -> Option<&RadixStep> {
        if let Self::Radix(step) = self { Some(step) } else { None }
    }

    pub fn unpack(&self) -> Option<&Unpack> {
        if let Self::Unpack(unpack) = self { Some(unpack) } else { None }
    }

    pub fn exchange_form(&self) -> Option<ExchangeForm<'_>> {
        match self.kind() {
            StepKind::Reads(form) | StepKind::Writes(form) => Some(form),
            StepKind::Butterfly(_) | StepKind::Pairs(_) | StepKind::Pointwise => None,
        }
    }

    pub fn permutes(&self) -> bool {
        matches!(self.exchange_form(), Some(ExchangeForm::Permuted(_)))
    }

    pub fn real_line(&self) -> Option<&RealLine> {
        if let Some(ExchangeForm::Reals(line)) = self.exchange_form() { Some(line) } else { None }
    }

    /// The dim along which it takes or leaves only some of the neighbouring elements.
    pub fn skipped_dim(&self) -> Option<usize> {
        let RealLine { dim, term: Term { encoding, .. }, .. } = self.real_line()?;
        (encoding.step() > 1 && !encoding.is_pairs()).then_some(*dim)
    }
}

//! What is to be transformed, and the rounds that a grouping of its dims gives.

use super::digits::FactoredAxis;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutlineKind {
    /// Complex to complex, or real to real, in either direction.
    Plain,
    RealToHermitian,
    HermitianToReal,
    Convolution,
}

/// A transformed axis of length `n`, and how many entries each side holds along it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutlineAxis {
    pub n: u64,
    pub in_len: u64,
    pub out_len: u64,
    /// Only a Fourier axis may be.
    pub may_be_factored: bool,
}

/// One transform, whatever its layout and precision.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TransformOutline {
    pub kind: OutlineKind,
    pub axes: Vec<OutlineAxis>,
    /// The axis along which a real signal has only half of its spectrum.
    pub halved: Option<usize>,
}

impl TransformOutline {
    /// The frequencies that are kept of `n` along `dim`.
    pub fn frequencies(&self, dim: usize, n: u64) -> u64 {
        if self.halved == Some(dim) { n / 2 + 1 } else { n }
    }
}

/// The dims that each round transforms, in the order of a forward transform. A halved axis is in
/// the first group. A second digit is in the group after its first digit's, and no group has two
/// first digits or two second ones.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Grouping {
    pub groups: Vec<Vec<usize>>,
    pub factored: Vec<FactoredAxis>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// For a transform that can run in either direction, that direction.
    Forward,
    Backward,
    /// Forward, the product with the spectrum, and backward.
    Convolution,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Round {
    /// The dims that it transforms, in ascending order. Each of its boxes holds them whole.
    pub dims: Vec<usize>,
    pub action: Action,
    /// It transforms the halved axis, so one of its sides is real.
    pub halves: bool,
    /// The extents of the array that it reads.
    pub before: Vec<u64>,
    /// The extents of the array that it writes. They differ only along `dims`.
    pub after: Vec<u64>,
    /// Its results are multiplied by these twiddles, in the direction of its last transform.
    pub twiddle: Option<FactoredAxis>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WhichArray {
    Input,
    Output,
    /// The data once every dim has been transformed forward, and what a convolution multiplies it by.
    Spectrum,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rounds {
    pub outline: TransformOutline,
    pub factored: Vec<FactoredAxis>,
    /// The length of the transform along each dim.
    pub lengths: Vec<u64>,
    pub rounds: Vec<Round>,
}

impl Rounds {
    pub fn new(outline: &TransformOutline, grouping: Grouping) -> Self {
        let Grouping { mut groups, factored } = grouping;
        groups.iter_mut().for_each(|group| group.sort());
        let mut lengths: Vec<_> = outline.axes.iter().map(|axis| axis.n).collect();
        for digits in &factored {
            lengths[digits.axis] = digits.first;
            lengths.push(digits.second);
        }
        let mut planned = Self { outline: outline.clone(), factored, lengths, rounds: Vec::new() };
        let (spectrum, output) =
            (planned.extents(WhichArray::Spectrum), planned.extents(WhichArray::Output));
        let sequence = sequence(outline.kind, &groups);
        let mut extents = planned.extents(WhichArray::Input);
        for (index, &(dims, action)) in sequence.iter().enumerate() {
            let before = extents.clone();
            let is_halfway = outline.kind == OutlineKind::Convolution && action == Action::Forward;
            for &dim in dims {
                extents[dim] = if is_halfway { spectrum[dim] } else { output[dim] };
            }
            let next = sequence.get(index + 1).map_or(&[][..], |next| next.0);
            let lies_between = |digits: &&FactoredAxis| {
                let joins = |from, to| dims.contains(&from) && next.contains(&to);
                let (first, second) = (digits.axis, digits.second_dim);
                joins(first, second) || joins(second, first)
            };
            let twiddle = planned.factored.iter().find(lies_between).copied();
            let halves = outline.halved.is_some_and(|axis| dims.contains(&axis));
            let (dims, after) = (dims.to_vec(), extents.clone());
            planned.rounds.push(Round { dims, action, halves, before, after, twiddle });
        }
        planned
    }

    pub fn digits_of(&self, axis: usize) -> Option<&FactoredAxis> {
        self.factored.iter().find(|digits| digits.axis == axis)
    }

    /// The points of one of the round's transforms, by which its size is judged.
    pub fn points(&self, round: &Round) -> u64 {
        round.dims.iter().map(|&dim| self.outline.frequencies(dim, self.lengths[dim])).product()
    }

    /// Whether the rounds see an axis of an array by its *positions* in the transform, so that whoever
    /// copies the array must pad, crop and shift it. Otherwise they see its entries, and the round
    /// that transforms it does that. They see the positions of digits, and of every axis of an array
    /// that is partly mirrored.
    pub fn sees_positions(&self, array: WhichArray, axis: usize) -> bool {
        array == WhichArray::Spectrum
            || self.digits_of(axis).is_some()
            || self.mirrored(array).is_some()
    }

    /// The factored halved axis of a Hermitian array.
    pub fn mirrored(&self, array: WhichArray) -> Option<&FactoredAxis> {
        self.digits_of(self.outline.halved?).filter(|_| self.holds_frequencies(array))
    }

    pub fn holds_frequencies(&self, array: WhichArray) -> bool {
        match array {
            WhichArray::Input => self.outline.kind == OutlineKind::HermitianToReal,
            WhichArray::Output => {
                matches!(self.outline.kind, OutlineKind::Plain | OutlineKind::RealToHermitian)
            }
            WhichArray::Spectrum => true,
        }
    }

    pub fn extents(&self, array: WhichArray) -> Vec<u64> {
        let extent = |(dim, &n): (usize, &u64)| match (self.outline.axes.get(dim), array) {
            (Some(axis), WhichArray::Input) if !self.sees_positions(array, dim) => axis.in_len,
            (Some(axis), WhichArray::Output) if !self.sees_positions(array, dim) => axis.out_len,
            _ if self.holds_frequencies(array) => self.outline.frequencies(dim, n),
            _ => n,
        };
        self.lengths.iter().enumerate().map(extent).collect()
    }
}

/// The groups in the order in which they run.
fn sequence(kind: OutlineKind, groups: &[Vec<usize>]) -> Vec<(&[usize], Action)> {
    let doing = |action| groups.iter().map(move |group| (&group[..], action));
    match kind {
        OutlineKind::Plain | OutlineKind::RealToHermitian => doing(Action::Forward).collect(),
        OutlineKind::HermitianToReal => doing(Action::Backward).rev().collect(),
        OutlineKind::Convolution => {
            let there = doing(Action::Forward).take(groups.len() - 1);
            let back = doing(Action::Backward).rev().skip(1);
            there.chain(doing(Action::Convolution).next_back()).chain(back).collect()
        }
    }
}

//! What is to be transformed, and the rounds that a grouping of its dims gives.

use super::digits::Digits;

/// Where there is a Hermitian side or a real convolution, axis 0 is the halved one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// In either direction.
    Complex,
    /// Cosine and sine transforms. Their axes cannot be factored.
    RealToReal,
    RealToHermitian,
    HermitianToReal,
    ComplexConvolution,
    RealConvolution,
}

impl Kind {
    pub fn is_halved(self) -> bool {
        matches!(self, Self::RealToHermitian | Self::HermitianToReal | Self::RealConvolution)
    }

    pub fn is_convolution(self) -> bool {
        matches!(self, Self::ComplexConvolution | Self::RealConvolution)
    }
}

/// A transformed axis of length `n`, and how many entries each side holds along it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    pub n: u64,
    pub in_len: u64,
    pub out_len: u64,
}

/// One transform, whatever its layout and precision.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    pub kind: Kind,
    pub axes: Vec<Axis>,
}

impl Job {
    /// The frequencies that are kept of `n` along `dim`.
    pub fn frequencies(&self, dim: usize, n: u64) -> u64 {
        if dim == 0 && self.kind.is_halved() { n / 2 + 1 } else { n }
    }
}

/// The dims that each round transforms, in the order of a forward transform. A halved dim 0 opens
/// the first group. A first digit closes its group, and its second digit opens the next.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Grouping {
    pub groups: Vec<Vec<usize>>,
    pub factored: Vec<Digits>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// For a job that can run in either direction, that direction.
    Forward,
    Backward,
    /// Forward, the product with the spectrum, and backward.
    Convolution,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Round {
    /// The dims that it transforms, which each of its boxes holds whole.
    pub dims: Vec<usize>,
    pub action: Action,
    /// Its first dim is real on one side and Hermitian on the other.
    pub halves: bool,
    /// The extents of the array that it reads.
    pub before: Vec<u64>,
    /// The extents of the array that it writes. They differ only along `dims`.
    pub after: Vec<u64>,
    /// Its results are multiplied by these twiddles, in the direction of its last transform.
    pub twiddle: Option<Digits>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rounds {
    pub job: Job,
    pub factored: Vec<Digits>,
    /// The length of the transform along each dim.
    pub lengths: Vec<u64>,
    pub rounds: Vec<Round>,
}

impl Rounds {
    pub fn new(job: &Job, grouping: Grouping) -> Self {
        let Grouping { groups, factored } = grouping;
        let mut lengths: Vec<_> = job.axes.iter().map(|axis| axis.n).collect();
        for digits in &factored {
            lengths[digits.axis] = digits.first;
            lengths.push(digits.second);
        }
        let mut planned = Self { job: job.clone(), factored, lengths, rounds: Vec::new() };
        let (spectrum, output) = (planned.spectrum_extents(), planned.output_extents());
        let sequence = sequence(job.kind, &groups);
        let mut extents = planned.input_extents();
        for (index, &(dims, action)) in sequence.iter().enumerate() {
            let before = extents.clone();
            let is_halfway = job.kind.is_convolution() && action == Action::Forward;
            for &dim in dims {
                extents[dim] = if is_halfway { spectrum[dim] } else { output[dim] };
            }
            let next = sequence.get(index + 1).map_or(&[][..], |next| next.0);
            let lies_between = |digits: &&Digits| {
                let joins = |from, to| dims.contains(&from) && next.contains(&to);
                let (first, second) = (digits.axis, digits.second_dim);
                joins(first, second) || joins(second, first)
            };
            let twiddle = planned.factored.iter().find(lies_between).copied();
            let halves = job.kind.is_halved() && dims.first() == Some(&0);
            let (dims, after) = (dims.to_vec(), extents.clone());
            planned.rounds.push(Round { dims, action, halves, before, after, twiddle });
        }
        planned
    }

    pub fn digits_of(&self, axis: usize) -> Option<&Digits> {
        self.factored.iter().find(|digits| digits.axis == axis)
    }

    /// The extents once every dim has been transformed forward, with nothing cropped.
    pub fn spectrum_extents(&self) -> Vec<u64> {
        let frequencies = |(dim, &n): (usize, &u64)| self.job.frequencies(dim, n);
        self.lengths.iter().enumerate().map(frequencies).collect()
    }

    /// The points of one of the round's transforms, by which its size is judged.
    pub fn points(&self, round: &Round) -> u64 {
        round.dims.iter().map(|&dim| self.job.frequencies(dim, self.lengths[dim])).product()
    }

    fn input_extents(&self) -> Vec<u64> {
        self.side_extents(self.job.kind == Kind::HermitianToReal, |axis| axis.in_len)
    }

    fn output_extents(&self) -> Vec<u64> {
        self.side_extents(self.job.kind == Kind::RealToHermitian, |axis| axis.out_len)
    }

    /// A round pads and crops an axis itself if it can. It cannot do so for digits, nor for any axis
    /// of a Hermitian side whose halved axis is factored, since some of those points are mirrored.
    fn side_extents(&self, hermitian: bool, held: impl Fn(&Axis) -> u64) -> Vec<u64> {
        let mut extents = if hermitian { self.spectrum_extents() } else { self.lengths.clone() };
        let mirrored = hermitian && self.digits_of(0).is_some();
        for (index, axis) in self.job.axes.iter().enumerate() {
            if !mirrored && self.digits_of(index).is_none() {
                extents[index] = held(axis);
            }
        }
        extents
    }
}

/// The groups in the order in which they run.
fn sequence(kind: Kind, groups: &[Vec<usize>]) -> Vec<(&[usize], Action)> {
    let doing = |action| groups.iter().map(move |group| (&group[..], action));
    match kind {
        Kind::Complex | Kind::RealToReal | Kind::RealToHermitian => {
            doing(Action::Forward).collect()
        }
        Kind::HermitianToReal => doing(Action::Backward).rev().collect(),
        Kind::ComplexConvolution | Kind::RealConvolution => {
            let there = doing(Action::Forward).take(groups.len() - 1);
            let back = doing(Action::Backward).rev().skip(1);
            there.chain(doing(Action::Convolution).next_back()).chain(back).collect()
        }
    }
}

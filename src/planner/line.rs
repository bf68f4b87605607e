//! Each axis of a problem as a forward complex transform with trimmings at both ends.
//!
//! Backward transforms are never planned: they are the adjoints of forward ones.

use super::access::Tap;
use super::radices::LARGEST_RADIX;
use crate::problem::{Axis, Kind, Layout, Problem, Trig};
use crate::tables::Table;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Complex,
    /// An even number of reals, packed in pairs.
    Paired,
    /// Each real is a point of its own.
    Unpaired,
}

/// The time end or the frequency end of a line.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct End {
    /// Points that are loaded or stored.
    pub len: u64,
    pub taps: Vec<Tap>,
    pub elements: u64,
    /// Multiplies the points.
    pub ramp: Option<Table>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    /// Its place in `Problem::axes`.
    pub axis: usize,
    /// The length of the complex transform.
    pub n: u64,
    pub signal: Signal,
    pub time: End,
    pub frequency: End,
    pub doubled: bool,
    /// The adjoint is wanted of this line alone.
    pub backward: bool,
}

impl End {
    fn complex(len: u64) -> Self {
        Self { len, elements: len, ..Self::default() }
    }

    fn real(len: u64, taps: Vec<Tap>, elements: u64) -> Self {
        Self { len, taps, elements, ramp: None }
    }

    fn rotated(self, order: u64, first: u64, step: u64) -> Self {
        Self { ramp: Some(Table::Ramp { order, count: self.len, first, step }), ..self }
    }

    fn reversed(mut self, reverse: bool) -> Self {
        for tap in self.taps.iter_mut().filter(|_| reverse) {
            (tap.first, tap.step) = (self.elements as i64 - 1 - tap.first, -tap.step);
        }
        self
    }
}

impl Line {
    /// Whether it is a cosine or sine transform.
    pub fn is_trig(&self) -> bool {
        !self.frequency.taps.is_empty()
    }

    fn complex(n: u64, time: End, frequency: End) -> Self {
        let signal = Signal::Complex;
        Self { axis: 0, n, signal, time, frequency, doubled: false, backward: false }
    }

    /// The half spectrum of the `time.len` reals that `time` describes, padded to `n`.
    fn real(n: u64, time: End, frequency: End) -> Self {
        // A short cosine or sine transform is then one butterfly, with nothing to unpack.
        if n % 2 == 1 || n <= LARGEST_RADIX && !frequency.taps.is_empty() {
            return Self { signal: Signal::Unpaired, ..Self::complex(n, time, frequency) };
        }
        let halves = |tap: &Tap| {
            let (first, step) = (tap.first, tap.step);
            [Tap::real(first, 2 * step), Tap::imaginary(first + step, 2 * step)]
                .map(|half| half.negated(tap.negate))
        };
        let taps = time.taps.iter().flat_map(halves).collect();
        let time = End::real(time.len.div_ceil(2), taps, time.elements);
        Self { signal: Signal::Paired, ..Self::complex(n / 2, time, frequency) }
    }

    /// A sine transform of types II to IV is the cosine one with every other sample negated and
    /// the spectrum reversed.
    fn trig(kind: Trig, n: u64) -> Self {
        let sine = matches!(kind, Trig::Dst2 | Trig::Dst3 | Trig::Dst4);
        let count = n as i64;
        // Even samples ascending, then odd samples descending.
        let folded = |negate| {
            End::real(n, vec![Tap::real(0, 2), Tap::real(2 * count - 1, -2).negated(negate)], n)
        };
        let doubled = |line| Self { doubled: true, ..line };
        match kind {
            Trig::Dct1 => {
                let mirrored = vec![Tap::real(0, 1), Tap::real(2 * count - 2, -1)];
                let cosines = End::real(n, vec![Tap::real(0, 1)], n);
                Self::real(2 * n - 2, End::real(2 * n - 2, mirrored, n), cosines)
            }
            Trig::Dst1 => {
                let mirrored = vec![Tap::real(-1, 1), Tap::real(2 * count + 1, -1).negated(true)];
                let sines = End::real(n + 1, vec![Tap::imaginary(-1, 1).negated(true)], n);
                Self::real(2 * n + 2, End::real(2 * n + 2, mirrored, n), sines)
            }
            Trig::Dct2 | Trig::Dst2 | Trig::Dct3 | Trig::Dst3 => {
                let taps = vec![Tap::real(0, 1), Tap::imaginary(count, -1).negated(true)];
                let frequency = End::real(n / 2 + 1, taps, n).reversed(sine).rotated(4 * n, 0, 1);
                let backward = matches!(kind, Trig::Dct3 | Trig::Dst3);
                Self { doubled: !backward, backward, ..Self::real(n, folded(sine), frequency) }
            }
            Trig::Dct4 | Trig::Dst4 if n.is_multiple_of(2) => {
                let end = |negate| {
                    let odd = Tap::imaginary(count - 1, -2).negated(negate);
                    End::real(n / 2, vec![Tap::real(0, 2), odd], n)
                };
                let frequency = end(true).reversed(sine).rotated(2 * n, 0, 1);
                doubled(Self::complex(n / 2, end(sine).rotated(8 * n, 1, 4), frequency))
            }
            Trig::Dct4 | Trig::Dst4 => {
                let cosines = End::real(n, vec![Tap::real(0, 1)], n).reversed(sine);
                let time = folded(!sine).rotated(2 * n, 0, 1);
                doubled(Self::complex(n, time, cosines.rotated(8 * n, 1, 2)))
            }
        }
    }
}

/// The lines in the order in which they are transformed forward. A convolution has two sets:
/// `to_output` asks for the one whose time end is the output.
pub fn lines(problem: &Problem, to_output: bool) -> Vec<Line> {
    let time_side = if to_output { &problem.output } else { &problem.input };
    let halved = time_side.layout == Layout::Real && !matches!(problem.kind, Kind::Trig(_));
    let line = |(index, axis): (usize, &Axis)| {
        let real = halved && index == 0;
        let (time_len, other_len) =
            if to_output { (axis.out_len, axis.in_len) } else { (axis.in_len, axis.out_len) };
        let frequency = End::complex(match problem.kind {
            Kind::Convolution { .. } if real => axis.n / 2 + 1,
            Kind::Convolution { .. } => axis.n,
            _ => other_len,
        });
        let line = match &problem.kind {
            Kind::Trig(kinds) => Line::trig(kinds[index], axis.n),
            _ if real => {
                Line::real(axis.n, End::real(time_len, vec![Tap::real(0, 1)], time_len), frequency)
            }
            _ => Line::complex(axis.n, End::complex(time_len), frequency),
        };
        Line { axis: index, ..line }
    };
    let mut lines: Vec<Line> = problem.axes.iter().enumerate().map(line).collect();
    let free = usize::from(halved).min(lines.len());
    lines[free..].sort_by_key(|line| problem.axes[line.axis].in_stride);
    lines
}

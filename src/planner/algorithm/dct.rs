//! The cosine and sine transforms as DFTs, chiefly by Makhoul's algorithm.
//!
//! For the DCT-II, let v be the even samples ascending, then the odd ones descending, and let V be
//! its real DFT. Then
//!
//!     Y[k] - i Y[n - k] = 2 * exp(-pi i k / 2n) * V[k]    for k from 0 to n / 2, where Y[n] is 0.
//!
//! For x = (1, 2, 3, 4), v is (1, 3, 4, 2) and V is (10, -3 - i, 0). So Y0 is 20, Y2 is 0, and
//! Y1 - i Y3 is 2 exp(-pi i / 8) (-3 - i), which makes Y1 = -6.31 and Y3 = -0.45.
//!
//! The DCT-III is the adjoint of that. Type I is the real DFT of the symmetric sequence that the
//! samples stand for. Type IV is a complex DFT between two sets of phase factors, of half the length
//! if that is even. A sine transform of types II to IV is the cosine one with every other sample
//! negated and the spectrum reversed.
//!
//! All of the reordering is in the `RealMap`s of a load or store, so it takes no pass of its own.

use super::{real_even, real_odd};
use crate::planner::axis::{AxisTransform, Domain, Signal};
use crate::planner::factoring::LARGEST_RADIX;
use crate::problem::{Direction, Trig};
use crate::schedule::RealMap;
use crate::tables::Table;

impl Domain {
    /// Point `i` is multiplied by `exp(-2πi · (first + step * i) / order)`.
    fn with_phases(self, order: u64, first: u64, step: u64) -> Self {
        let table = Table::PhaseFactors { order, count: self.len, first, step };
        Self { phase_factors: Some(table), ..self }
    }

    fn reversed_if(mut self, reverse: bool) -> Self {
        for map in self.maps.iter_mut().filter(|_| reverse) {
            (map.first, map.step) = (self.elements as i64 - 1 - map.first, -map.step);
        }
        self
    }
}

fn real_dft(n: u64, time: Domain, frequency: Domain) -> AxisTransform {
    // Unpaired, a short transform is one butterfly with nothing to unpack.
    match real_even::applies(n) && n > LARGEST_RADIX {
        true => real_even::axis_transform(n, time, frequency),
        false => real_odd::axis_transform(n, time, frequency),
    }
}

pub fn axis_transform(kind: Trig, n: u64) -> AxisTransform {
    let sine = matches!(kind, Trig::Dst2 | Trig::Dst3 | Trig::Dst4);
    let (count, real, imaginary) = (n as i64, RealMap::real, RealMap::imaginary);
    let reals = |len, maps: &[RealMap]| Domain::real(len, maps.to_vec(), n);
    let evens_then_odds =
        |negate| reals(n, &[real(0, 2), real(2 * count - 1, -2).negated_if(negate)]);
    let doubled = |length, time, frequency| AxisTransform {
        doubled: true,
        ..AxisTransform::new(length, Signal::Complex, time, frequency)
    };
    match kind {
        Trig::Dct1 => {
            let symmetric = reals(2 * n - 2, &[real(0, 1), real(2 * count - 2, -1)]);
            real_dft(2 * n - 2, symmetric, reals(n, &[real(0, 1)]))
        }
        Trig::Dst1 => {
            let image = real(2 * count + 1, -1).negated_if(true);
            let sines = reals(n + 1, &[imaginary(-1, 1).negated_if(true)]);
            real_dft(2 * n + 2, reals(2 * n + 2, &[real(-1, 1), image]), sines)
        }
        Trig::Dct2 | Trig::Dst2 | Trig::Dct3 | Trig::Dst3 => {
            let both_ends = reals(n / 2 + 1, &[real(0, 1), imaginary(count, -1).negated_if(true)]);
            let frequency = both_ends.reversed_if(sine).with_phases(4 * n, 0, 1);
            let second = real_dft(n, evens_then_odds(sine), frequency);
            match kind {
                Trig::Dct2 | Trig::Dst2 => AxisTransform { doubled: true, ..second },
                _ => AxisTransform { direction: Direction::Backward, ..second },
            }
        }
        Trig::Dct4 | Trig::Dst4 if n.is_multiple_of(2) => {
            let pairs =
                |negate| reals(n / 2, &[real(0, 2), imaginary(count - 1, -2).negated_if(negate)]);
            let frequency = pairs(true).reversed_if(sine).with_phases(2 * n, 0, 1);
            doubled(n / 2, pairs(sine).with_phases(8 * n, 1, 4), frequency)
        }
        Trig::Dct4 | Trig::Dst4 => {
            let cosines = reals(n, &[real(0, 1)]).reversed_if(sine).with_phases(8 * n, 1, 2);
            doubled(n, evens_then_odds(!sine).with_phases(2 * n, 0, 1), cosines)
        }
    }
}

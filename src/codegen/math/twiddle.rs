//! Powers of a root of unity whose exponent is known only at run time.

use crate::codegen::emit::{Code, Complex, Guard, Index, Space};
use crate::codegen::memory::{Array, Loads};
use crate::envelope::Mapping;
use crate::schedule::RootSource;
use crate::tables::Table;

/// Entries of a table that is sure to stay in the nearest cache.
const SMALL_TABLE: u64 = 4096;
/// Entries up to which a CPU would rather load a power than multiply it out.
const CPU_TABLE: u64 = 1 << 15;

/// One digit of an exponent.
#[derive(Clone, PartialEq)]
pub struct ExponentDigit {
    pub index: Index,
    pub weight: u64,
    /// It changes from one item or lane to the next, so a table should run along it.
    pub fastest: bool,
}

impl ExponentDigit {
    fn count(&self) -> u64 {
        self.index.max() as u64 + 1
    }

    /// These powers of `w(order)` to the power of this digit.
    fn load(&self, code: &mut Code, order: u64, powers: &[u64], guard: &Guard) -> Vec<Complex> {
        let (count, rows) = (self.count(), 0..powers.len() as u64);
        let powers = powers.iter().map(|power| power * self.weight).collect();
        let (table, entry, part_stride) = match self.index.lane_stride() {
            0 => (Table::Roots { order, count, powers }, &self.index * 2, 1),
            _ => (Table::PlanarRoots { order, count, powers }, self.index.clone(), count),
        };
        let array = Array::new(code.table(&table), Space::Global);
        let mut loads = Loads::default();
        for row in rows {
            loads
                .push(code, |_, z| array.point(&(&entry + 2 * row * count), part_stride, guard, z));
        }
        loads.perform(code)
    }
}

/// `w(order)` to the power of the sum of `digits`, and its powers.
pub struct Twiddles {
    /// Some powers, each as a factor for each digit.
    loaded: Vec<(u64, Vec<Complex>)>,
    /// By power. They are made when first asked for.
    known: Vec<Option<Complex>>,
}

impl Twiddles {
    /// `None` if all are 1. Powers below `count` may be asked for.
    pub fn load(
        code: &mut Code,
        order: u64,
        mut digits: Vec<ExponentDigit>,
        count: u64,
        guard: &Guard,
    ) -> Option<Self> {
        digits.retain(|digit| digit.index.max() > 0);
        let all =
            code.mapping == Mapping::Cpu && digits.iter().all(|d| d.count() * count <= CPU_TABLE);
        let powers: Vec<u64> = (1..count).filter(|power| all || power.is_power_of_two()).collect();

        let index = digits.iter().fold(Index::default(), |sum, d| sum + &d.index * d.weight);
        if code.roots == RootSource::Computed && !digits.is_empty() {
            let mut known = vec![None; count as usize];
            powers.iter().for_each(|&p| known[p as usize] = Some(code.root(&(&index * p), order)));
            return Some(Self { loaded: Vec::new(), known });
        }
        let whole = ExponentDigit { index, weight: 1, fastest: false };
        let in_order = digits.iter().all(|digit| digit.weight == 1 || !digit.fastest);
        if digits.len() > 1 && in_order && whole.count() * powers.len() as u64 <= SMALL_TABLE {
            digits = vec![whole];
        }

        let factors: Vec<Vec<Complex>> =
            digits.iter().map(|digit| digit.load(code, order, &powers, guard)).collect();
        let of_power = |(row, &power)| {
            (power, factors.iter().map(|f: &Vec<Complex>| Complex::clone(&f[row])).collect())
        };
        let loaded = powers.iter().enumerate().map(of_power).collect();
        (!digits.is_empty()).then(|| Self { loaded, known: vec![None; count as usize] })
    }

    pub fn power(&mut self, code: &mut Code, power: usize) -> Complex {
        for (power, factors) in self.loaded.drain(..) {
            self.known[power as usize] = factors.into_iter().reduce(|a, b| code.multiply(&a, &b));
        }
        if let Some(known) = &self.known[power] {
            return known.clone();
        }
        // Splitting off the lowest bit keeps few products alive when powers come in order.
        let low = 1 << power.trailing_zeros();
        let (a, b) = (self.power(code, power - low), self.power(code, low));
        self.known[power].insert(code.multiply(&a, &b)).clone()
    }

    pub fn apply(&mut self, code: &mut Code, values: &mut [Complex]) {
        for (power, z) in values.iter_mut().enumerate().skip(1).filter(|(_, z)| !z.is_zero()) {
            let w = self.power(code, power);
            *z = code.multiply(z, &w);
        }
    }
}

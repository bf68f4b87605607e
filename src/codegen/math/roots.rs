//! Roots of unity that a kernel works out for itself, and so needs no table for.

use std::f64::consts::FRAC_PI_2;

use crate::codegen::emit::{Code, Complex, Guard, Index, Real};
use crate::tables;

impl Code<'_> {
    /// `exp(-2πi · power / order)`, in single precision.
    pub fn root(&mut self, power: &Index, order: u64) -> Complex {
        // The angle is reduced in integers, to at most an eighth of a circle.
        let (quarters, rest) = self.div_rem(&(power * 4 + order / 2), order);
        let (scalar, step) = (self.vector(1), self.literal(FRAC_PI_2 / order as f64));
        let angle = self.value(&format!("({scalar})({}) * {step}", rest - order / 2));
        let square = self.product(&angle, &angle);
        let sine = self.series(&square, 1);
        let sine =
            self.value(&format!("{0} + {0} * ({1} * {2})", angle.name, square.name, sine.name));
        let cosine = self.series(&square, 0);
        let cosine = self.value(&format!("1 + {} * {}", square.name, cosine.name));

        let root = Complex { re: cosine, im: sine.times(-1.0) };
        let (halves, quarter) = self.div_rem(&quarters, 2);
        let half = self.div_rem(&halves, 2).1;
        let is_set = |bit: Index| Guard::default().and(bit - 1);
        let root = self.select(&is_set(quarter), &root.times_i().times(-1.0), &root);
        self.select(&is_set(half), &root.times(-1.0), &root)
    }

    /// `z` times that root.
    pub fn times_root(&mut self, z: &Complex, power: &Index, order: u64) -> Complex {
        if power.is_constant() {
            return self.times_constant(z, tables::root(power.constant as u128, order));
        }
        let root = self.root(power, order);
        self.multiply(z, &root)
    }

    /// Taylor's series for the cosine (`first` is 0) or the sine (1) after its first term, divided
    /// by that term and by the square. What is left out is under a tenth of the last place.
    fn series(&mut self, square: &Real, first: u32) -> Real {
        let coefficient = |power: u32| {
            let factorial: f64 = (1..=power).map(f64::from).product();
            self.literal(if power / 2 % 2 == 1 { -1.0 } else { 1.0 } / factorial)
        };
        let coefficients = (first + 2..=10).step_by(2).map(coefficient);
        let nested = coefficients.collect::<Vec<_>>().into_iter().rev();
        let sum = nested.reduce(|higher, own| format!("{own} + {} * ({higher})", square.name));
        self.value(&sum.unwrap_or_default())
    }
}

//! Arithmetic on a kernel's values.
//!
//! A constant factor is not applied at once. It rides along until an addition can absorb it in a
//! fused multiply-add, so signs, conjugates and products with i are free, and known zeros vanish.

use num_complex::Complex64;

use super::code::{Code, Name};
use super::index::{Guard, Index};
use crate::schedule::Part;

/// A factor times a variable. The default is zero.
#[derive(Clone, Debug, Default)]
pub struct Real {
    pub factor: f64,
    pub name: Name,
}

#[derive(Clone, Debug, Default)]
pub struct Complex {
    pub re: Real,
    pub im: Real,
}

impl From<Name> for Real {
    fn from(name: Name) -> Self {
        Self { factor: 1.0, name }
    }
}

impl Real {
    pub fn is_zero(&self) -> bool {
        self.factor == 0.0
    }

    pub fn times(&self, factor: f64) -> Self {
        Self { factor: self.factor * factor, name: self.name.clone() }
    }
}

impl Complex {
    pub fn is_zero(&self) -> bool {
        self.re.is_zero() && self.im.is_zero()
    }

    pub fn times(&self, factor: f64) -> Self {
        Self { re: self.re.times(factor), im: self.im.times(factor) }
    }

    pub fn conjugate_if(&self, conjugate: bool) -> Self {
        Self { re: self.re.clone(), im: self.im.times(if conjugate { -1.0 } else { 1.0 }) }
    }

    pub fn times_i(&self) -> Self {
        Self { re: self.im.times(-1.0), im: self.re.clone() }
    }

    pub fn part(&self, part: Part) -> &Real {
        if part == Part::Real { &self.re } else { &self.im }
    }

    pub fn parts(&self) -> [&Real; 2] {
        [&self.re, &self.im]
    }
}

fn sign(x: f64) -> char {
    if x < 0.0 { '-' } else { '+' }
}

impl Code<'_> {
    pub fn value(&mut self, expression: &str) -> Real {
        self.define(&self.value_type(), expression).into()
    }

    pub fn expression(&self, x: &Real) -> String {
        match x.factor {
            0.0 => format!("({})0", self.value_type()),
            1.0 => x.name.to_string(),
            -1.0 => format!("-{}", x.name),
            factor => format!("{} * {}", self.literal(factor), x.name),
        }
    }

    /// The same value with a factor of 0, 1 or -1.
    pub fn settled(&mut self, x: &Real) -> Real {
        match x.factor.abs() {
            0.0 | 1.0 => x.clone(),
            size => {
                self.value(&format!("{} * {}", self.literal(size), x.name)).times(x.factor.signum())
            }
        }
    }

    pub fn sum(&mut self, a: &Real, b: &Real) -> Real {
        // The factor that stays should be 1, or else the larger.
        let rank = |x: &Real| (x.factor.abs() == 1.0, x.factor.abs(), x.factor);
        let (a, b) = if rank(a) >= rank(b) { (a, b) } else { (b, a) };
        if b.is_zero() {
            return a.clone();
        }
        let ratio = b.factor / a.factor;
        let added = self.expression(&Real { factor: ratio.abs(), name: b.name.clone() });
        self.value(&format!("{} {} {added}", a.name, sign(ratio))).times(a.factor)
    }

    pub fn product(&mut self, a: &Real, b: &Real) -> Real {
        match a.factor * b.factor {
            0.0 => Real::default(),
            factor => self.value(&format!("{} * {}", a.name, b.name)).times(factor),
        }
    }

    /// `a * b + c * d`
    pub fn dot(&mut self, [a, b]: [&Real; 2], [c, d]: [&Real; 2]) -> Real {
        let (first, second) = (a.factor * b.factor, c.factor * d.factor);
        if first == 0.0 || first.abs() != second.abs() {
            let (first, second) = (self.product(a, b), self.product(c, d));
            return self.sum(&first, &second);
        }
        let text =
            format!("{} * {} {} {} * {}", a.name, b.name, sign(first * second), c.name, d.name);
        self.value(&text).times(first)
    }

    /// Copies of `values` that `assign` may change.
    pub fn variables(&mut self, values: &[Complex]) -> Vec<Complex> {
        let mut copy = |x: &Real| {
            let name = self.fresh_name();
            self.statement(format_args!("{} {name} = {};", self.value_type(), self.expression(x)));
            name.into()
        };
        values.iter().map(|z| Complex { re: copy(&z.re), im: copy(&z.im) }).collect()
    }

    pub fn assign(&mut self, variables: &[Complex], values: &[Complex]) {
        let [to, from] = [variables, values].map(|all| all.iter().flat_map(Complex::parts));
        for (variable, value) in to.zip(from) {
            self.statement(format_args!("{} = {};", variable.name, self.expression(value)));
        }
    }

    pub fn add(&mut self, a: &Complex, b: &Complex) -> Complex {
        Complex { re: self.sum(&a.re, &b.re), im: self.sum(&a.im, &b.im) }
    }

    /// `[a + b, a - b]`
    pub fn add_sub(&mut self, a: &Complex, b: &Complex) -> [Complex; 2] {
        [self.add(a, b), self.add(a, &b.times(-1.0))]
    }

    pub fn multiply(&mut self, a: &Complex, b: &Complex) -> Complex {
        let re = self.dot([&a.re, &b.re], [&a.im.times(-1.0), &b.im]);
        Complex { re, im: self.dot([&a.re, &b.im], [&a.im, &b.re]) }
    }

    pub fn times_constant(&mut self, z: &Complex, by: Complex64) -> Complex {
        self.add(&z.times(by.re), &z.times_i().times(by.im))
    }

    /// `a` where `guard` holds, and `b` elsewhere.
    pub fn select(&mut self, guard: &Guard, a: &Complex, b: &Complex) -> Complex {
        if guard.never() {
            return b.clone();
        }
        let mut choose = |a: &Real, b: &Real| {
            if (a.factor, &a.name) == (b.factor, &b.name) {
                return a.clone();
            }
            guard.indices().iter().fold(a.clone(), |a, index| {
                let (test, a, b) = (self.test(index), self.expression(&a), self.expression(b));
                self.value(&format!("{test} ? {a} : {b}"))
            })
        };
        Complex { re: choose(&a.re, &b.re), im: choose(&a.im, &b.im) }
    }

    /// Whether `index >= 0`, lane by lane.
    fn test(&mut self, index: &Index) -> String {
        if index.lane_stride() == 0 {
            return Guard::default().and(index.clone()).to_string();
        }
        // Comparing reals gives a mask of the width that selecting reals needs.
        let step = |lane| self.literal((lane as i64 * index.lane_stride()) as f64);
        let steps: Vec<String> = (0..self.lanes).map(step).collect();
        let first = index.at_lane(0) * -1;
        format!("({})({}) >= ({})({first})", self.value_type(), steps.join(", "), self.vector(1))
    }
}

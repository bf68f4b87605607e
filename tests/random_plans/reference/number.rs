//! The arithmetic of the reference: `f64` judges single precision, and `Wide` judges double.

use std::ops::{Add, Mul, Neg, Sub};

pub trait Real:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Neg<Output = Self>
{
    fn of(value: f64) -> Self;
    fn of_wide(value: Wide) -> Self;
    fn rounded(self) -> f64;
}

impl Real for f64 {
    fn of(value: f64) -> Self {
        value
    }

    fn of_wide(value: Wide) -> Self {
        value.high
    }

    fn rounded(self) -> f64 {
        self
    }
}

/// An unevaluated sum of two doubles, good for about 31 digits.
#[derive(Clone, Copy, Debug)]
pub struct Wide {
    high: f64,
    low: f64,
}

impl Wide {
    pub const TAU: Self = Self { high: std::f64::consts::TAU, low: 2.449_293_598_294_706_4e-16 };

    #[inline(always)]
    fn normalised(large: f64, small: f64) -> Self {
        let high = large + small;
        Self { high, low: small - (high - large) }
    }

    pub fn over(self, divisor: f64) -> Self {
        let estimate = self.high / divisor;
        let rest = self - Self::of(estimate) * Self::of(divisor);
        Self::normalised(estimate, rest.high / divisor)
    }
}

impl Real for Wide {
    #[inline(always)]
    fn of(value: f64) -> Self {
        Self { high: value, low: 0.0 }
    }

    fn of_wide(value: Wide) -> Self {
        value
    }

    fn rounded(self) -> f64 {
        self.high
    }
}

impl Add for Wide {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let sum = self.high + other.high;
        let from_other = sum - self.high;
        let lost = (self.high - (sum - from_other)) + (other.high - from_other);
        Self::normalised(sum, lost + self.low + other.low)
    }
}

impl Neg for Wide {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { high: -self.high, low: -self.low }
    }
}

impl Sub for Wide {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Wide {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let product = self.high * other.high;
        let lost = self.high.mul_add(other.high, -product);
        Self::normalised(product, lost + (self.high * other.low + self.low * other.high))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Complex<T> {
    pub re: T,
    pub im: T,
}

impl<T: Real> Complex<T> {
    pub fn of([re, im]: [f64; 2]) -> Self {
        Self { re: T::of(re), im: T::of(im) }
    }

    pub fn real(re: T) -> Self {
        Self { re, im: T::of(0.0) }
    }

    pub fn zero() -> Self {
        Self::of([0.0; 2])
    }

    pub fn rounded(self) -> [f64; 2] {
        [self.re.rounded(), self.im.rounded()]
    }

    pub fn conj(self) -> Self {
        Self { re: self.re, im: -self.im }
    }

    pub fn scaled(self, factor: T) -> Self {
        Self { re: self.re * factor, im: self.im * factor }
    }
}

impl<T: Real> Add for Complex<T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl<T: Real> Sub for Complex<T> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

impl<T: Real> Mul for Complex<T> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self {
            re: self.re * other.re - self.im * other.im,
            im: self.re * other.im + self.im * other.re,
        }
    }
}

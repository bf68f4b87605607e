//! The magnitude, power or level in decibels of a result, as it is stored.
//!
//! A result's square may overflow or vanish although its magnitude and its level do not. So for
//! those it is first divided by a power of two of about its own size, which is exact.
//!
//! Drivers for CPUs may take a vector's logarithms one lane at a time, so we make our own. With
//! p = f * 2^k, where f lies between sqrt(1/2) and sqrt(2), and t = (f - 1) / (f + 1),
//!
//!     ln p = k ln 2 + 2 (t + t^3 / 3 + t^5 / 5 + ...)
//!
//! Since t^2 is below 0.03, each term gives five more bits.

use std::f64::consts::{FRAC_1_SQRT_2, LOG10_2, LOG10_E};

use crate::codegen::emit::{Code, Complex, Name, Real};
use crate::problem::{Detector, Precision};

/// The bits of a kernel's values, as signed integers.
struct Bits {
    /// The types of a value, and of its bits.
    real: String,
    integer: String,
    fraction_bits: u32,
    bias: i64,
    root_of_half: i64,
}

impl Bits {
    fn new(code: &Code) -> Self {
        let (integer, fraction_bits, bias, root_of_half) = match code.problem.precision {
            Precision::Single => ("int", 23, 127, (FRAC_1_SQRT_2 as f32).to_bits().into()),
            Precision::Double => ("long", 52, 1023, FRAC_1_SQRT_2.to_bits() as i64),
        };
        let integer =
            if code.lanes == 1 { integer.into() } else { format!("{integer}{}", code.lanes) };
        Self { real: code.value_type(), integer, fraction_bits, bias, root_of_half }
    }

    /// Those of a normal power of two near the size of `z`, and `z`'s power in units of that.
    fn reduced(&self, code: &mut Code, z: &Complex) -> (Name, Name) {
        let Self { real, integer, fraction_bits, bias, .. } = self;
        let [re, im] = z.parts().map(|part| code.expression(part));
        let [least, most, inverse, all] =
            [1, 2 * bias - 1, 2 * bias, 2 * bias + 1].map(|exponent| exponent << fraction_bits);
        let size = code.define(integer, &format!("as_{integer}(fabs({re}) + fabs({im})) & {all}"));
        let size = code.define(integer, &format!("{size} < {least} ? ({integer}){least} : {size}"));
        let size = code.define(integer, &format!("{size} > {most} ? ({integer}){most} : {size}"));
        let unit = code.value(&format!("as_{real}({inverse} - {size})"));
        let scaled = Complex { re: code.product(&z.re, &unit), im: code.product(&z.im, &unit) };
        let power = power(code, &scaled);
        (size, code.value(&code.expression(&power)).name)
    }

    /// Of `power` times the square of the number whose bits are `size`.
    fn decibels(&self, code: &mut Code, size: &str, power: &str) -> Real {
        let Self { real, integer, fraction_bits, bias, root_of_half } = self;
        let above = code.define(integer, &format!("as_{integer}({power}) - {root_of_half}"));
        let fraction = (1i64 << fraction_bits) - 1;
        let f = code.value(&format!("as_{real}(({above} & {fraction}) + {root_of_half})")).name;
        let t = code.value(&format!("({f} - 1) / ({f} + 1)")).name;
        let square = code.value(&format!("{t} * {t}")).name;
        let coefficient = |term: u32| code.literal(20.0 * LOG10_E / f64::from(2 * term + 1));
        let terms = (0..fraction_bits.div_ceil(5)).rev().map(coefficient);
        let series = terms.reduce(|higher, own| format!("{own} + {square} * ({higher})"));
        let level = code.value(&format!(
            "convert_{real}(({above} >> {fraction_bits}) + ({size} >> {}) - {}) * {} + {t} * ({})",
            fraction_bits - 1,
            2 * bias,
            code.literal(10.0 * LOG10_2),
            series.unwrap_or_default()
        ));
        let (level, infinity) = (level.name, format!("({real})INFINITY"));
        code.value(&format!(
            "{power} == 0 ? -{infinity} : {power} < {infinity} ? {level} : {power}"
        ))
    }
}

fn power(code: &mut Code, z: &Complex) -> Real {
    code.dot([&z.re, &z.re], [&z.im, &z.im])
}

pub fn detect(code: &mut Code, detector: Detector, z: &Complex) -> Real {
    let bits = Bits::new(code);
    match detector {
        Detector::Power => power(code, z),
        Detector::Magnitude => {
            let (size, power) = bits.reduced(code, z);
            code.value(&format!("sqrt({power}) * as_{}({size})", bits.real))
        }
        Detector::Decibels => {
            let (size, power) = bits.reduced(code, z);
            bits.decibels(code, &size, &power)
        }
    }
}

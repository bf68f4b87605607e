//! A way to spread an exchange over the banks of local memory that takes no room.
//!
//! Items that are a multiple of the bank count apart all meet in one bank. A *swizzle* moves the
//! point at place p to p xor ((p >> shift) mod banks), so places that differ only in those higher
//! bits fall into different banks. With four banks and a shift of 2, the places 0, 4, 8 and 12 become
//! 0, 5, 10 and 15. Each bit is changed only by a higher one, so no two points share a place, and
//! each stays within its own row of banks.

use crate::codegen::emit::{Code, Index};

#[derive(Clone, Copy, Debug)]
pub struct Swizzle {
    /// Scalars in a point.
    pub point: u64,
    /// In points: a power of two that divides the exchange's size.
    pub banks: u64,
    /// At least 1.
    pub shift: u32,
}

impl Swizzle {
    pub fn of(self, place: u64) -> u64 {
        place ^ ((place >> self.shift) & (self.banks - 1))
    }

    /// The same for an offset in scalars, in a kernel.
    pub fn offset(self, code: &mut Code, offset: &Index) -> Index {
        let (place, shift, mask) = (offset.divided(self.point as i64), self.shift, self.banks - 1);
        // The pattern repeats, so legs that lie whole periods apart share one computation.
        let within = place.constant.rem_euclid((self.banks << shift) as i64);
        let near = place.variable() + within;
        let moved = if near.is_constant() {
            self.of(within as u64).into()
        } else {
            let range = near.min() & !(mask as i64)..=near.max() | mask as i64;
            code.varying(&format!("({near}) ^ (({near}) >> {shift} & {mask})"), range)
        };
        (moved + (place.constant - within)) * self.point
    }
}

//! Turns bytes into arguments: mostly sensible ones, so that sequences get far, and some wild.

use std::ops::RangeInclusive;

/// Every length is either small enough to bake quickly, or refused whatever the other settings.
const LENGTHS: [usize; 16] =
    [1, 2, 17, 60, 64, 127, 256, 360, 1009, 1024, 2187, 4096, 4099, 8192, 30030, 65536];
const WILD_SIZES: [usize; 8] = [0, 0, 1 << 40, (1 << 40) + 1, 1 << 61, 1 << 63, !0 - 1, !0];
const WIDE_STEPS: [usize; 6] = [1 << 20, 1 << 31, (1 << 32) - 1, (1 << 32) + 1, 1 << 35, 1 << 39];

pub struct Choices<'a>(pub &'a [u8]);

impl Choices<'_> {
    /// 0, the tamest choice, once the bytes have run out.
    pub fn byte(&mut self) -> usize {
        self.0.split_off_first().map_or(0, |&byte| byte.into())
    }

    pub fn flip(&mut self) -> bool {
        self.byte() % 2 == 1
    }

    pub fn wild(&mut self) -> bool {
        self.byte() >= 244
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.byte() % options.len()]
    }

    pub fn value(&mut self, valid: RangeInclusive<i32>) -> i32 {
        let (least, most) = valid.into_inner();
        if self.wild() {
            return self.pick(&[least - 1, most + 1, most + 43, -1, i32::MIN, i32::MAX]);
        }
        least + self.byte() as i32 % (most - least + 1)
    }

    pub fn length(&mut self) -> usize {
        match self.byte() {
            small @ ..192 => 1 + small % 24,
            192..216 => 1 + self.byte() + 256 * (self.byte() % 8),
            216..248 => self.pick(&LENGTHS),
            _ => self.pick(&WILD_SIZES),
        }
    }

    /// A stride, distance, offset or batch size.
    pub fn step(&mut self) -> usize {
        match self.byte() {
            small @ ..128 => small % 8,
            128..224 => self.byte(),
            224..240 => self.pick(&WIDE_STEPS),
            _ => self.pick(&WILD_SIZES),
        }
    }

    pub fn signed_step(&mut self) -> isize {
        (self.step() as isize).wrapping_mul(self.pick(&[1, -1]))
    }

    pub fn scale(&mut self) -> f64 {
        self.pick(&[1.0, 0.0, -0.5, 1e300, f64::INFINITY, f64::NAN])
    }

    pub fn or_null<T>(&mut self, pointer: *mut T) -> *mut T {
        if self.wild() { std::ptr::null_mut() } else { pointer }
    }

    pub fn to<T>(&mut self, value: &mut T) -> *mut T {
        self.or_null(value)
    }

    pub fn list<T>(&mut self, values: &mut [T]) -> *mut T {
        self.or_null(values.as_mut_ptr())
    }
}

//! An array's scalars in host memory.

use std::ptr::null_mut;

use half::f16;
use num_complex::Complex64;

/// What the gaps of an array hold. As a float of any size, it is a NaN.
const UNTOUCHED: u8 = 0xff;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Int8,
    Half,
    Single,
    Double,
}

impl Scalar {
    fn bytes(self) -> usize {
        1 << self as usize
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Real,
    Interleaved,
    Planar,
}

#[derive(Clone, PartialEq)]
pub struct Storage {
    pub planes: Vec<Vec<u128>>,
    pub scalar: Scalar,
    form: Form,
    /// The scalar at which element 0 starts.
    pub first: usize,
}

impl Storage {
    /// With room for so many elements below element 0, and from it on. `shift` more scalars come
    /// first, to spoil the alignment.
    pub fn new(scalar: Scalar, form: Form, below: usize, elements: usize, shift: usize) -> Self {
        let width = if form == Form::Interleaved { 2 } else { 1 };
        let blocks = ((shift + width * (below + elements)) * scalar.bytes()).div_ceil(16) + 1;
        let plane = vec![u128::from_ne_bytes([UNTOUCHED; 16]); blocks];
        let planes = vec![plane; if form == Form::Planar { 2 } else { 1 }];
        Self { planes, scalar, form, first: shift + width * below }
    }

    pub fn holding(scalar: Scalar, form: Form, values: &[Complex64]) -> Self {
        let mut storage = Self::new(scalar, form, 0, values.len(), 0);
        (0..).zip(values).for_each(|(element, &value)| storage.set(element, value));
        storage
    }

    pub fn address(&mut self, plane: usize) -> *mut u8 {
        let start = self.planes.get_mut(plane).map(|plane| plane.as_mut_ptr().cast::<u8>());
        start.map_or(null_mut(), |start| start.wrapping_add(self.first * self.scalar.bytes()))
    }

    /// The addresses of an element's real part and any imaginary part.
    fn parts(&mut self, element: isize) -> impl Iterator<Item = *mut u8> + use<> {
        let bytes = self.scalar.bytes() as isize;
        let form = self.form;
        let mut at = |plane, scalar: isize| self.address(plane).wrapping_offset(scalar * bytes);
        let parts = match form {
            Form::Real => [Some(at(0, element)), None],
            Form::Interleaved => [Some(at(0, 2 * element)), Some(at(0, 2 * element + 1))],
            Form::Planar => [Some(at(0, element)), Some(at(1, element))],
        };
        parts.into_iter().flatten()
    }

    pub fn set(&mut self, element: isize, value: Complex64) {
        for (to, part) in self.parts(element).zip([value.re, value.im]) {
            // SAFETY: the planes hold every element of the side, aligned for its scalars.
            unsafe {
                match self.scalar {
                    Scalar::Int8 => *to.cast() = part as i8,
                    Scalar::Half => *to.cast() = f16::from_f64(part),
                    Scalar::Single => *to.cast() = part as f32,
                    Scalar::Double => *to.cast() = part,
                }
            }
        }
    }

    /// Leaves `UNTOUCHED` in the element's place.
    pub fn take(&mut self, element: isize) -> Complex64 {
        let mut value = [0.0; 2];
        for (from, part) in self.parts(element).zip(&mut value) {
            // SAFETY: as for `set`.
            unsafe {
                *part = match self.scalar {
                    Scalar::Int8 => (*from.cast::<i8>()).into(),
                    Scalar::Half => (*from.cast::<f16>()).into(),
                    Scalar::Single => (*from.cast::<f32>()).into(),
                    Scalar::Double => *from.cast(),
                };
                from.write_bytes(UNTOUCHED, self.scalar.bytes());
            }
        }
        Complex64::new(value[0], value[1])
    }
}

//! Host images of a side's buffers.

use clFFT::problem::Layout;
use half::f16;

use crate::case::{Case, Side};

/// How a side's elements are found in its planes.
#[derive(Clone, Copy)]
pub struct Format {
    layout: Layout,
    pub scalar_bytes: usize,
}

pub type Planes = Vec<Vec<u8>>;

impl Format {
    pub fn of(case: &Case, side: &Side) -> Self {
        Self { layout: side.layout, scalar_bytes: if side.half { 2 } else { case.scalar_bytes() } }
    }

    pub fn spectrum(case: &Case) -> Self {
        Self { layout: Layout::Interleaved, scalar_bytes: case.scalar_bytes() }
    }

    pub fn planes(self) -> usize {
        if self.layout == Layout::Planar { 2 } else { 1 }
    }

    pub fn element_bytes(self) -> usize {
        self.scalar_bytes * if self.layout == Layout::Interleaved { 2 } else { 1 }
    }

    /// The plane and byte at which each part of an element starts.
    fn parts(self, element: usize) -> impl Iterator<Item = (usize, usize)> {
        let at = element * self.element_bytes();
        let imaginary = match self.layout {
            Layout::Interleaved => Some((0, at + self.scalar_bytes)),
            Layout::Planar => Some((1, at)),
            Layout::Real => None,
        };
        std::iter::once((0, at)).chain(imaginary)
    }

    pub fn get(self, planes: &Planes, element: usize) -> [f64; 2] {
        let mut value = [0.0; 2];
        for (part, (plane, at)) in value.iter_mut().zip(self.parts(element)) {
            let bytes = &planes[plane][at..];
            *part = match self.scalar_bytes {
                2 => f16::from_ne_bytes(*bytes.first_chunk().unwrap()).into(),
                4 => f32::from_ne_bytes(*bytes.first_chunk().unwrap()).into(),
                _ => f64::from_ne_bytes(*bytes.first_chunk().unwrap()),
            };
        }
        value
    }

    pub fn set(self, planes: &mut Planes, element: usize, value: [f64; 2]) {
        for (part, (plane, at)) in value.into_iter().zip(self.parts(element)) {
            let bytes = &mut planes[plane][at..];
            match self.scalar_bytes {
                2 => *bytes.first_chunk_mut().unwrap() = f16::from_f64(part).to_ne_bytes(),
                4 => *bytes.first_chunk_mut().unwrap() = (part as f32).to_ne_bytes(),
                _ => *bytes.first_chunk_mut().unwrap() = part.to_ne_bytes(),
            }
        }
    }

    pub fn copy(self, from: &Planes, to: &mut Planes, element: usize) {
        let bytes = element * self.element_bytes()..(element + 1) * self.element_bytes();
        for plane in 0..self.planes() {
            to[plane][bytes.clone()].copy_from_slice(&from[plane][bytes.clone()]);
        }
    }
}

/// Filling for all that is not data: signalling NaNs that differ from their neighbours. One that
/// is read spoils the result, and arithmetic on it cannot leave it as it was.
pub fn junk(bytes: usize, scalar_bytes: usize, salt: u8) -> Vec<u8> {
    let scalar = |payload: u16| match scalar_bytes {
        2 => (0x7c00 | payload).to_ne_bytes().to_vec(),
        4 => (0x7f80_0000 | u32::from(payload)).to_ne_bytes().to_vec(),
        _ => (0x7ff0 << 48 | u64::from(payload)).to_ne_bytes().to_vec(),
    };
    let period: Vec<u8> = (1..=251).flat_map(|n| scalar(n + u16::from(salt))).collect();
    let mut filled = period.repeat(bytes.div_ceil(period.len()));
    filled.truncate(bytes);
    filled
}

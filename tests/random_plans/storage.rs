//! Host images of a side's buffers.

use clFFT::problem::{Layout, Storage};
use half::f16;

use crate::case::{Case, Side};

/// How a side's elements are found in its planes.
#[derive(Clone, Copy)]
pub struct Format {
    layout: Layout,
    storage: Storage,
    pub scalar_bytes: usize,
}

pub type Planes = Vec<Vec<u8>>;

impl Format {
    pub fn of(case: &Case, side: &Side) -> Self {
        let scalar_bytes = match side.storage {
            Storage::Native => case.scalar_bytes(),
            Storage::Half | Storage::Int16 | Storage::Uint16 => 2,
            Storage::Int8 | Storage::Uint8 => 1,
        };
        Self { layout: side.layout, storage: side.storage, scalar_bytes }
    }

    pub fn native(case: &Case, layout: Layout) -> Self {
        Self { layout, storage: Storage::Native, scalar_bytes: case.scalar_bytes() }
    }

    /// Spreads a value from -1 to 1 over the whole range of an integer.
    pub fn spread(self, value: f64) -> f64 {
        let half_range = (8.0 * self.scalar_bytes as f64 - 1.0).exp2();
        match self.storage {
            Storage::Native | Storage::Half => value,
            Storage::Int8 | Storage::Int16 => (value * half_range).floor(),
            Storage::Uint8 | Storage::Uint16 => ((value + 1.0) * half_range).floor(),
        }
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
            *part = match (self.storage, self.scalar_bytes) {
                (Storage::Int8, _) => (bytes[0] as i8).into(),
                (Storage::Uint8, _) => bytes[0].into(),
                (Storage::Int16, _) => i16::from_ne_bytes(*bytes.first_chunk().unwrap()).into(),
                (Storage::Uint16, _) => u16::from_ne_bytes(*bytes.first_chunk().unwrap()).into(),
                (Storage::Half, _) => f16::from_ne_bytes(*bytes.first_chunk().unwrap()).into(),
                (_, 4) => f32::from_ne_bytes(*bytes.first_chunk().unwrap()).into(),
                _ => f64::from_ne_bytes(*bytes.first_chunk().unwrap()),
            };
        }
        value
    }

    pub fn set(self, planes: &mut Planes, element: usize, value: [f64; 2]) {
        for (part, (plane, at)) in value.into_iter().zip(self.parts(element)) {
            let bytes = &mut planes[plane][at..];
            match (self.storage, self.scalar_bytes) {
                (Storage::Int8 | Storage::Uint8, _) => bytes[0] = part as i32 as u8,
                (Storage::Int16 | Storage::Uint16, _) => {
                    *bytes.first_chunk_mut().unwrap() = (part as i32 as u16).to_ne_bytes()
                }
                (Storage::Half, _) => {
                    *bytes.first_chunk_mut().unwrap() = f16::from_f64(part).to_ne_bytes()
                }
                (_, 4) => *bytes.first_chunk_mut().unwrap() = (part as f32).to_ne_bytes(),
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

//! A case with its batch settled and its data laid out in buffers.

use super::job::Job;
use super::{Batch, Case, CaseKind, CaseVariant, Scalar, Size};
use clFFT::problem::WhichSide::{self, Input, Output};

/// Elements between the rows of a `+pitched` case.
const ROW_GAP: u64 = 16;

/// Elements before a `+offset` case's data. They are odd, so that the data is not aligned.
const INPUT_OFFSET: u64 = 3;
const OUTPUT_OFFSET: u64 = 5;

/// What one side holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Values {
    Real,
    Complex(Planarity),
    /// Half of the spectrum of real data.
    Hermitian(Planarity),
}

/// Where real and imaginary parts lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Planarity {
    Interleaved,
    Planar,
}

impl Values {
    pub fn parts(self) -> Option<Planarity> {
        match self {
            Self::Real => None,
            Self::Complex(parts) | Self::Hermitian(parts) => Some(parts),
        }
    }

    pub fn is_real(self) -> bool {
        self == Self::Real
    }

    pub fn is_hermitian(self) -> bool {
        matches!(self, Self::Hermitian(_))
    }

    /// The buffers that it takes.
    pub fn planes(self) -> usize {
        if self.parts() == Some(Planarity::Planar) { 2 } else { 1 }
    }

    /// The scalars of an element in each buffer.
    pub fn width(self) -> u64 {
        if self.parts() == Some(Planarity::Interleaved) { 2 } else { 1 }
    }
}

/// Where one side's elements lie. Strides, distance and offset count elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SideLayout {
    pub values: Values,
    pub scalar: Scalar,
    /// Entries held along each axis.
    pub held: Vec<u64>,
    pub strides: Vec<u64>,
    pub distance: u64,
    pub offset: u64,
    /// Scalars in each of its buffers.
    pub scalars: u64,
}

#[derive(Clone, Copy)]
pub struct ScalarPlace {
    /// Which of a side's buffers the scalar is in.
    pub plane: usize,
    pub index: u64,
}

impl SideLayout {
    pub fn element(&self, transform: u64, position: &[u64]) -> u64 {
        let within: u64 = position.iter().zip(&self.strides).map(|(x, stride)| x * stride).sum();
        self.offset + transform * self.distance + within
    }

    pub fn real_part(&self, element: u64) -> ScalarPlace {
        ScalarPlace { plane: 0, index: element * self.values.width() }
    }

    pub fn imaginary_part(&self, element: u64) -> Option<ScalarPlace> {
        Some(match self.values.parts()? {
            Planarity::Planar => ScalarPlace { plane: 1, index: element },
            Planarity::Interleaved => ScalarPlace { plane: 0, index: 2 * element + 1 },
        })
    }

    fn held_scalars(&self) -> u64 {
        self.held.iter().product::<u64>() * if self.values.is_real() { 1 } else { 2 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Workload {
    pub case: Case,
    pub batch: u64,
    pub in_place: bool,
    pub input: SideLayout,
    pub output: SideLayout,
}

impl Workload {
    /// `fill` is the input's size for a case that names no batch.
    pub fn new(case: &Case, fill: Size) -> Self {
        // Counted on the twin, so that a variant has the same batch as its twin.
        let one = Self::with_batch(&case.twin(), 1).input.scalars * case.scalar.bytes();
        let batch = match case.batch {
            Batch::Count(count) => count,
            Batch::Fill(Size(bytes)) => bytes / one,
            Batch::Default => fill.0 / one,
        };
        Self::with_batch(case, batch.max(1))
    }

    pub fn with_batch(case: &Case, batch: u64) -> Self {
        let (input, output) = (lay_out(case, batch, Input), lay_out(case, batch, Output));
        Self { case: case.clone(), batch, in_place: case.is_in_place(), input, output }
    }

    /// Whether it is timed forward and back in turn, on the same data.
    pub fn alternates(&self) -> bool {
        self.in_place && self.case.kind == CaseKind::C2c
    }

    /// The size of each buffer of one side.
    pub fn buffer_bytes(&self, side: &SideLayout) -> u64 {
        side.scalars * side.scalar.bytes()
    }

    pub fn largest_buffer_bytes(&self) -> u64 {
        self.buffer_bytes(&self.input).max(self.buffer_bytes(&self.output))
    }

    pub fn buffer_count(&self) -> u64 {
        let outputs = if self.in_place { 0 } else { self.output.values.planes() };
        (self.input.values.planes() + outputs) as u64
    }

    /// Half of what must be read and written, at the least.
    pub fn moved_bytes(&self) -> u64 {
        // Transforms that overlap read their common part once.
        let bytes = |side: &SideLayout| {
            let all = side.scalars * side.values.planes() as u64;
            all.min(side.held_scalars() * self.batch) * side.scalar.bytes()
        };
        (bytes(&self.input) + bytes(&self.output)) / 2
    }
}

fn lay_out(case: &Case, batch: u64, side: WhichSide) -> SideLayout {
    let parts =
        if case.has(CaseVariant::Planar) { Planarity::Planar } else { Planarity::Interleaved };
    let values = match (case.kind, side) {
        (CaseKind::C2r, Input) | (CaseKind::R2c, Output) => Values::Hermitian(parts),
        (CaseKind::C2c | CaseKind::Convolution, _) => Values::Complex(parts),
        (CaseKind::Job(Job::Spectrogram), Input)
        | (CaseKind::Job(Job::Bank | Job::OverlapSave(_)), _) => Values::Complex(parts),
        _ => Values::Real,
    };
    let in_place = case.is_in_place();

    let mut held = case.lengths.clone();
    let spectrum_row = held[0] / 2 + 1;
    let gap = if case.has(CaseVariant::Pitched) { ROW_GAP } else { 0 };
    if values.is_hermitian() {
        held[0] = spectrum_row;
    }
    let pitch = if in_place && values.is_real() { 2 * (spectrum_row + gap) } else { held[0] + gap };
    if case.has(CaseVariant::ZeroPad) && (side == Input || case.kind.convolves()) {
        held.iter_mut().for_each(|n| *n = n.div_ceil(2));
    }

    let mut strides = vec![1];
    let mut distance = pitch;
    for n in &case.lengths[1..] {
        strides.push(distance);
        distance *= n;
    }
    let mut span = distance * batch;
    if case.has(CaseVariant::Columns) {
        (strides, distance) = (vec![batch], 1);
    }

    let mut scalar = case.scalar;
    match (case.kind.job(), side) {
        (Some(job @ (Job::Spectrogram | Job::OverlapSave(_))), Input) => {
            distance = job.hop(held[0]);
            span = distance * (batch - 1) + held[0];
            scalar = if job == Job::Spectrogram { Scalar::I16 } else { scalar };
        }
        (Some(job @ Job::OverlapSave(_)), Output) => {
            held[0] = job.hop(held[0]);
            (distance, span) = (held[0], held[0] * batch);
        }
        _ => {}
    }

    let offset = match (case.has(CaseVariant::Offset), in_place) {
        (false, _) => 0,
        // Both sides of an in-place transform start at the same byte.
        (true, true) if values.is_real() => 2 * INPUT_OFFSET,
        (true, true) => INPUT_OFFSET,
        (true, false) if side == Input => INPUT_OFFSET,
        (true, false) => OUTPUT_OFFSET,
    };
    let scalars = (offset + span) * values.width();
    SideLayout { values, scalar, held, strides, distance, offset, scalars }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn workload(text: &str) -> Workload {
        Workload::new(&text.parse().unwrap(), Size(1 << 20))
    }

    #[test]
    fn the_batch_fills_the_input() {
        assert_eq!(workload("c2c:f32:1024").batch, 128);
        assert_eq!(workload("c2c:f32:1024+pitched").batch, 128);
        assert_eq!(workload("r2c:f64:1024").batch, 128);
        assert_eq!(workload("c2r:f32:1024").batch, 255);
        assert_eq!(workload("c2c:f32:1024:5GiB").batch, 655_360);
        assert_eq!(workload("c2c:f32:1048576").batch, 1);
    }

    #[test]
    fn in_place_real_rows_line_up() {
        let Workload { input, output, .. } = workload("r2c:f32:9x4:2+inplace");
        assert_eq!((input.strides, input.distance, input.scalars), (vec![1, 10], 40, 80));
        assert_eq!((output.strides, output.distance, output.scalars), (vec![1, 5], 20, 80));
    }

    #[test]
    fn columns_interleave_the_batch() {
        assert_eq!(workload("c2c:f32:8:100+columns").input.element(7, &[2]), 207);
    }
}

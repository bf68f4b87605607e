//! A case with its batch settled and its data laid out in buffers.

use super::{Batch, Case, Kind, Size, Variant};

/// Elements between the rows of a `+pitched` case.
const ROW_GAP: u64 = 16;

/// Elements before a `+offset` case's data. They are odd, so that the data is not aligned.
const INPUT_OFFSET: u64 = 3;
const OUTPUT_OFFSET: u64 = 5;

/// Where one side's elements lie. Strides, distance and offset count elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Side {
    pub complex: bool,
    pub hermitian: bool,
    pub planar: bool,
    /// Entries held along each axis.
    pub held: Vec<u64>,
    pub strides: Vec<u64>,
    pub distance: u64,
    pub offset: u64,
    /// Scalars in each of its buffers.
    pub scalars: u64,
}

/// A scalar's place: which of a side's buffers, and its index there.
pub type Place = (usize, u64);

impl Side {
    pub fn planes(&self) -> usize {
        1 + usize::from(self.planar)
    }

    pub fn element(&self, transform: u64, position: &[u64]) -> u64 {
        let within: u64 = position.iter().zip(&self.strides).map(|(x, stride)| x * stride).sum();
        self.offset + transform * self.distance + within
    }

    /// The places of an element's real part and, if it has one, its imaginary part.
    pub fn places(&self, element: u64) -> (Place, Option<Place>) {
        match (self.complex, self.planar) {
            (false, _) => ((0, element), None),
            (true, true) => ((0, element), Some((1, element))),
            (true, false) => ((0, 2 * element), Some((0, 2 * element + 1))),
        }
    }

    fn held_scalars(&self) -> u64 {
        self.held.iter().product::<u64>() * (1 + u64::from(self.complex))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    pub case: Case,
    pub batch: u64,
    pub in_place: bool,
    pub input: Side,
    pub output: Side,
}

impl Job {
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
        let in_place = match case.kind {
            Kind::C2c => !case.has(Variant::Apart) && !case.has(Variant::ZeroPad),
            _ => case.has(Variant::InPlace),
        };
        let side = |is_input| lay_out(case, batch, in_place, is_input);
        Self { case: case.clone(), batch, in_place, input: side(true), output: side(false) }
    }

    /// Whether it is timed forward and back in turn, on the same data.
    pub fn alternates(&self) -> bool {
        self.in_place && self.case.kind == Kind::C2c
    }

    /// The size of each buffer of one side.
    pub fn buffer_bytes(&self, side: &Side) -> u64 {
        side.scalars * self.case.scalar.bytes()
    }

    /// Half of what must be read and written, at the least.
    pub fn moved_bytes(&self) -> u64 {
        let scalars = self.input.held_scalars() + self.output.held_scalars();
        scalars * self.batch * self.case.scalar.bytes() / 2
    }
}

fn lay_out(case: &Case, batch: u64, in_place: bool, is_input: bool) -> Side {
    let hermitian = case.kind == if is_input { Kind::C2r } else { Kind::R2c };
    let complex = hermitian || matches!(case.kind, Kind::C2c | Kind::Convolution);
    let planar = complex && case.has(Variant::Planar);

    let mut held = case.lengths.clone();
    let spectrum_row = held[0] / 2 + 1;
    let gap = if case.has(Variant::Pitched) { ROW_GAP } else { 0 };
    if hermitian {
        held[0] = spectrum_row;
    }
    let pitch = if in_place && !complex { 2 * (spectrum_row + gap) } else { held[0] + gap };
    if case.has(Variant::ZeroPad) && (is_input || case.kind.convolves()) {
        held.iter_mut().for_each(|n| *n = n.div_ceil(2));
    }

    let mut strides = vec![1];
    let mut distance = pitch;
    for n in &case.lengths[1..] {
        strides.push(distance);
        distance *= n;
    }
    let span = distance * batch;
    if case.has(Variant::Columns) {
        (strides, distance) = (vec![batch], 1);
    }

    let offset = match (case.has(Variant::Offset), in_place) {
        (false, _) => 0,
        // Both sides of an in-place transform start at the same byte.
        (true, true) => INPUT_OFFSET * (2 - u64::from(complex)),
        (true, false) if is_input => INPUT_OFFSET,
        (true, false) => OUTPUT_OFFSET,
    };
    let scalars = (offset + span) * (1 + u64::from(complex && !planar));
    Side { complex, hermitian, planar, held, strides, distance, offset, scalars }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(text: &str) -> Job {
        Job::new(&text.parse().unwrap(), Size(1 << 20))
    }

    #[test]
    fn the_batch_fills_the_input() {
        assert_eq!(job("c2c:f32:1024").batch, 128);
        assert_eq!(job("c2c:f32:1024+pitched").batch, 128);
        assert_eq!(job("r2c:f64:1024").batch, 128);
        assert_eq!(job("c2r:f32:1024").batch, 255);
        assert_eq!(job("c2c:f32:1024:5GiB").batch, 655_360);
        assert_eq!(job("c2c:f32:1048576").batch, 1);
    }

    #[test]
    fn in_place_real_rows_line_up() {
        let Job { input, output, .. } = job("r2c:f32:9x4:2+inplace");
        assert_eq!((input.strides, input.distance, input.scalars), (vec![1, 10], 40, 80));
        assert_eq!((output.strides, output.distance, output.scalars), (vec![1, 5], 20, 80));
    }

    #[test]
    fn columns_interleave_the_batch() {
        assert_eq!(job("c2c:f32:8:100+columns").input.element(7, &[2]), 207);
    }
}

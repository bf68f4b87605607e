//! The structs of the header, and their checked forms.

use opencl3::error_codes::CL_INVALID_HOST_PTR;

use crate::clfft;
use crate::error::{Error, Result};
use crate::itinerary::{Direction, Precision, Task};
use crate::rounds::IndexBox;
use crate::rounds::ranks::{BoxStyle, Domains, Shape};

/// libclFFT's limit on the points of a batch, so that sizes in bytes cannot overflow.
const SIZE_LIMIT: u64 = 1 << 40;
const LENGTH_LIMIT: usize = u32::MAX as usize;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct CShape {
    dim: i32,
    lengths: [usize; 3],
    precision: i32,
    layout: i32,
    batch_size: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct CBox {
    start: [usize; 3],
    lengths: [usize; 3],
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct CBoxes {
    signal: CBox,
    spectrum: CBox,
}

pub fn null(name: &str) -> Error {
    Error::opencl(CL_INVALID_HOST_PTR, format!("{name} is NULL"))
}

fn unknown(value: i32, what: &str) -> Error {
    Error::bad_value(format!("{value} is not {what}"))
}

impl CShape {
    pub fn checked(&self) -> Result<Task> {
        let lengths = match self.dim {
            2 | 3 => &self.lengths[..self.dim as usize],
            dim => {
                return Err(Error::not_implemented(format!("the dimension is {dim}, not 2 or 3")));
            }
        };
        let precision = match self.precision {
            clfft::SINGLE | clfft::SINGLE_FAST => Precision::Single,
            clfft::DOUBLE | clfft::DOUBLE_FAST => Precision::Double,
            other => return Err(unknown(other, "a clfftPrecision")),
        };
        let real = match self.layout {
            clfft::COMPLEX_INTERLEAVED => false,
            clfft::REAL => true,
            other => return Err(unknown(other, "CLFFT_COMPLEX_INTERLEAVED or CLFFT_REAL")),
        };
        let mut sizes = lengths.iter().chain([&self.batch_size]).map(|&size| size as u64);
        if sizes.clone().any(|size| size == 0) {
            return Err(Error::bad_value("a length or the batch size is 0"));
        }
        if sizes.try_fold(1, u64::checked_mul).is_none_or(|points| points >= SIZE_LIMIT)
            || lengths.iter().any(|&length| length >= LENGTH_LIMIT)
        {
            return Err(Error::not_implemented(
                "each length must be less than 2^32 - 1, and all must multiply with the batch size \
                 to less than 2^40",
            ));
        }
        let shape = Shape { lengths: lengths.iter().map(|&n| n as u64).collect(), real };
        Ok(Task { shape, precision, batch: self.batch_size as u64 })
    }

    pub const WORDS: usize = 7;

    pub fn words(&self) -> [u64; Self::WORDS] {
        let [x, y, z] = self.lengths.map(|length| length as u64);
        let [dim, precision, layout] = [self.dim, self.precision, self.layout].map(|v| v as u64);
        [dim, x, y, z, precision, layout, self.batch_size as u64]
    }

    pub fn from_words(&[dim, x, y, z, precision, layout, batch]: &[u64; Self::WORDS]) -> Self {
        let [dim, precision, layout] = [dim, precision, layout].map(|word| word as i32);
        let lengths = [x, y, z].map(|word| word as usize);
        Self { dim, lengths, precision, layout, batch_size: batch as usize }
    }
}

impl CBox {
    fn new(region: &IndexBox) -> Self {
        let mut made = Self { start: [0; 3], lengths: [1; 3] };
        for (axis, range) in region.0.iter().enumerate() {
            made.start[axis] = range.start as usize;
            made.lengths[axis] = (range.end - range.start) as usize;
        }
        made
    }

    /// Whatever else an empty box says is dropped, and a box that overflows is merely too large.
    fn region(&self, axes: usize) -> IndexBox {
        if self.lengths[..axes].contains(&0) {
            return IndexBox(vec![0..0; axes]);
        }
        let bounded = |size: usize| size.min(LENGTH_LIMIT) as u64;
        let range = |axis: usize| {
            let start = bounded(self.start[axis]);
            start..start + bounded(self.lengths[axis])
        };
        IndexBox((0..axes).map(range).collect())
    }
}

impl CBoxes {
    pub fn new(boxes: &Domains<IndexBox>) -> Self {
        Self { signal: CBox::new(&boxes.signal), spectrum: CBox::new(&boxes.spectrum) }
    }

    pub fn of_all(all: &[Self], task: &Task) -> Domains<Vec<IndexBox>> {
        let axes = task.shape.lengths.len();
        Domains {
            signal: all.iter().map(|boxes| boxes.signal.region(axes)).collect(),
            spectrum: all.iter().map(|boxes| boxes.spectrum.region(axes)).collect(),
        }
    }

    pub const WORDS: usize = 12;

    pub fn words(&self) -> [u64; Self::WORDS] {
        let Self { signal, spectrum } = self;
        let lists = [signal.start, signal.lengths, spectrum.start, spectrum.lengths];
        std::array::from_fn(|index| lists[index / 3][index % 3] as u64)
    }

    pub fn from_words(words: &[u64; Self::WORDS]) -> Self {
        let list = |first: usize| std::array::from_fn(|axis| words[first + axis] as usize);
        let from = |first| CBox { start: list(first), lengths: list(first + 3) };
        Self { signal: from(0), spectrum: from(6) }
    }
}

pub fn direction(direction: i32) -> Result<Direction> {
    match direction {
        clfft::FORWARD => Ok(Direction::Forward),
        clfft::BACKWARD => Ok(Direction::Backward),
        other => Err(unknown(other, "a clfftDirection")),
    }
}

pub fn decomposition(decomposition: i32) -> Result<BoxStyle> {
    match decomposition {
        1 => Ok(BoxStyle::Slabs),
        2 => Ok(BoxStyle::Pencils),
        other => Err(unknown(other, "a clfftMpiDecomposition")),
    }
}

pub fn rank(rank: i32, ranks: i32) -> Result<usize> {
    let among = || Error::bad_value(format!("there is no rank {rank} among {ranks}"));
    (0..ranks).contains(&rank).then_some(rank as usize).ok_or_else(among)
}

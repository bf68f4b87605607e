//! A checked transform in canonical form: all that the planner needs to know of a plan.

mod along;
mod canonical;
mod check;
mod draft;
mod operands;
mod overlap;
mod placement;
mod regions;
mod storage;
mod summary;
#[cfg(test)]
mod tests;
mod transform;

use std::sync::Arc;

pub use along::{Along, AxisName, Band, Operand, Order, Origin, WhichSide};
pub use canonical::Marked;
pub use draft::{
    Direction, Draft, DraftSide, Format, MAX_AXES, Operation, SpectrumLayout, Strides,
};
pub use operands::{OperandSize, Spectrum};
pub use overlap::Run;
pub use regions::{Region, Regions};
pub use storage::{Detector, Storage};
pub use transform::{CALLBACK_LIMIT, Footprint, SIZE_LIMIT, Transform};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    Single,
    Double,
}

impl Precision {
    pub fn scalar_bytes(self) -> u64 {
        match self {
            Self::Single => 4,
            Self::Double => 8,
        }
    }

    /// In OpenCL C.
    pub fn scalar_name(self) -> &'static str {
        match self {
            Self::Single => "float",
            Self::Double => "double",
        }
    }

    pub fn complex_bytes(self) -> u64 {
        2 * self.scalar_bytes()
    }
}

/// A transformed axis. Strides count elements of that side's own type, and have their signs in
/// `Side::along`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Axis {
    /// The logical length: for the halved axis of a real transform, the real one.
    pub n: u64,
    pub in_stride: u64,
    pub out_stride: u64,
    /// Entries that the input holds along this axis; the transform sees zeros elsewhere.
    /// Unpadded, that is `n`, or `n / 2 + 1` on the halved axis of a Hermitian side.
    pub in_len: u64,
    /// Entries that are stored along this axis, counted like `in_len`.
    pub out_len: u64,
    /// The forward kind, unless it is a Fourier axis.
    pub trig: Option<Trig>,
}

/// An axis along which the transform is repeated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Repeat {
    pub n: u64,
    pub in_stride: u64,
    pub out_stride: u64,
}

impl Repeat {
    pub const ONCE: Self = Self { n: 1, in_stride: 0, out_stride: 0 };
}

/// A real-to-real transform of one axis, unnormalised as in FFTW.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trig {
    Dct1,
    Dct2,
    Dct3,
    Dct4,
    Dst1,
    Dst2,
    Dst3,
    Dst4,
}

impl Trig {
    /// The kind that undoes this one, but for a factor of `period`.
    pub fn inverse(self) -> Self {
        match self {
            Self::Dct2 => Self::Dct3,
            Self::Dct3 => Self::Dct2,
            Self::Dst2 => Self::Dst3,
            Self::Dst3 => Self::Dst2,
            own_inverse => own_inverse,
        }
    }

    /// The length of the symmetric sequence that `n` points stand for.
    pub fn period(self, n: u64) -> u64 {
        let half = match self {
            Self::Dct1 => n.saturating_sub(1),
            Self::Dst1 => n.saturating_add(1),
            _ => n,
        };
        half.saturating_mul(2)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Along Fourier axes, the enqueue chooses the direction.
    Complex,
    /// Forward.
    RealToHermitian,
    /// Backward, and so by the inverse of each cosine or sine transform.
    HermitianToReal,
    /// There is no Fourier axis.
    RealToReal,
    /// Forward, times a spectrum (conjugated to correlate), backward. The data is real on both
    /// sides or complex on both.
    Convolution { correlate: bool, spectrum: Spectrum },
}

/// How a side's elements lie in its buffers. Hermitian data is `Interleaved` or `Planar`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    Interleaved,
    Planar,
    Real,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Callback {
    pub name: Arc<str>,
    pub source: Arc<str>,
    pub local_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Side {
    pub layout: Layout,
    /// Native if there is a callback.
    pub storage: Storage,
    pub callback: Option<Callback>,
    /// For the output only, whose layout is then `Real` whatever the results are.
    pub detector: Option<Detector>,
    /// For `Problem::axes`, then the repeats, then the batch, as far as any is not the default.
    pub along: Vec<Along>,
}

impl Side {
    pub fn plain(layout: Layout) -> Self {
        Self { layout, storage: Storage::Native, callback: None, detector: None, along: Vec::new() }
    }

    pub fn along(&self, axis: usize) -> Along {
        self.along.get(axis).copied().unwrap_or_default()
    }
}

/// One value for the input, and one for the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sides<T> {
    pub input: T,
    pub output: T,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Placement {
    /// The sides share no memory, and the input must be preserved.
    Apart,
    /// The sides share their buffers, and each element, or each line along a halved axis, is written
    /// over its own input and over no other's.
    InPlace,
    /// The sides share memory in some other way: all input is read before any output is written.
    Overlapping,
}

/// Whether the two callbacks' sources see each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallbackScope {
    /// The post callback's source follows the pre callback's, and may use its helpers.
    Shared,
    /// They are never in one program, and may define the same names.
    Separate,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Problem {
    pub precision: Precision,
    pub kind: Kind,
    /// In the caller's order. Fourier axes of length 1 are dropped, unless they are halved or have
    /// weights; an empty list is a scaled copy.
    pub axes: Vec<Axis>,
    /// Repeated axes other than `batch`; none has length 1, unless it has weights.
    pub repeats: Vec<Repeat>,
    /// The outermost repeated axis. Its strides are 0 if its length is 1.
    pub batch: Repeat,
    pub input: Side,
    pub output: Side,
    pub placement: Placement,
    pub callback_scope: CallbackScope,
    /// Bytes of scratch that the schedule must not exceed.
    pub scratch_cap: Option<u64>,
    /// Use no scratch if any schedule manages without.
    pub avoid_scratch: bool,
}

impl Problem {
    /// Whether the data is real before it is transformed forward.
    pub fn has_real_signal(&self) -> bool {
        self.input.layout == Layout::Real || self.kind == Kind::HermitianToReal
    }

    /// The first Fourier axis of a real signal, along which only half of the spectrum exists.
    pub fn halved_axis(&self) -> Option<usize> {
        self.axes.iter().position(|axis| axis.trig.is_none()).filter(|_| self.has_real_signal())
    }

    pub fn has_trig_axes(&self) -> bool {
        self.axes.iter().any(|axis| axis.trig.is_some())
    }

    /// All repeated axes, the outermost first.
    pub fn batch_axes(&self) -> impl Iterator<Item = &Repeat> {
        std::iter::once(&self.batch).chain(self.repeats.iter().rev())
    }
}

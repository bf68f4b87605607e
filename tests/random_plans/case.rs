//! One plan and one way of calling it, in the caller's terms.

use std::fmt;

use clFFT::problem::{Detector, Layout, Origin, Storage, Trig};

pub const TRIG_KINDS: [Trig; 8] = {
    use Trig::*;
    [Dct1, Dct2, Dct3, Dct4, Dst1, Dst2, Dst3, Dst4]
};

/// In transforms.
pub const ROOMY_CAP: usize = 12;

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Complex,
    RealToHermitian,
    HermitianToReal,
    Trig(Vec<Trig>),
    Convolution { real: bool, correlate: bool },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placement {
    OutOfPlace,
    InPlace,
    /// An out-of-place plan that is given the same buffers twice.
    Aliased,
}

/// What the caller passes as the temporary buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scratch {
    None,
    Exact,
    TooSmall,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Callback {
    /// It counts its calls in its user data, and multiplies by a gain that it finds there.
    pub counts: bool,
    /// It passes each value through local memory.
    pub local: bool,
}

#[derive(Clone, Debug)]
pub struct Side {
    pub layout: Layout,
    /// With a callback it is the callback that converts.
    pub storage: Storage,
    pub callback: Option<Callback>,
    /// Entries held along each transformed axis.
    pub shape: Vec<usize>,
    pub strides: Vec<usize>,
    /// The strides of the batch axes.
    pub distances: Vec<usize>,
    /// Of the element whose entries are all 0.
    pub offset: usize,
    /// Axes whose strides are negative, and those with weights. The batch axes count on from the
    /// transformed ones.
    pub reversed: Vec<usize>,
    pub weighted: Vec<usize>,
    pub origins: Vec<(usize, Origin)>,
}

/// Where a convolution's transforms find their spectra.
#[derive(Clone, Debug)]
pub struct SpectrumLayout {
    pub real: bool,
    pub offset: usize,
    pub strides: Vec<usize>,
}

impl Side {
    pub fn packed(layout: Layout, shape: &[usize]) -> Self {
        Self {
            layout,
            storage: Storage::Native,
            callback: None,
            shape: shape.to_vec(),
            strides: packed_strides(shape),
            distances: vec![shape.iter().product()],
            offset: 0,
            reversed: Vec::new(),
            weighted: Vec::new(),
            origins: Vec::new(),
        }
    }

    pub fn is_half(&self) -> bool {
        self.storage == Storage::Half
    }

    /// Those of the transformed axes, then those of the batch axes.
    pub fn signed_strides(&self) -> Vec<isize> {
        let sign = |axis| if self.reversed.contains(&axis) { -1 } else { 1 };
        let sizes = self.strides.iter().chain(&self.distances).enumerate();
        sizes.map(|(axis, &size)| sign(axis) * size as isize).collect()
    }

    /// How far it reaches from its offset: downward, and upward.
    pub fn reach(&self, batches: &[usize]) -> [usize; 2] {
        let axes = self.shape.iter().chain(batches).zip(self.signed_strides());
        let steps = axes.map(|(&n, stride)| (n as isize - 1) * stride);
        [-1, 1].map(|sign| steps.clone().map(|step| (sign * step).max(0) as usize).sum())
    }

    /// Where the weights of each weighted axis start in their one buffer, and then its size.
    pub fn weight_starts(&self, batches: &[usize]) -> Vec<usize> {
        let (sizes, mut starts) = ([&self.shape, batches].concat(), vec![self.weighted.len() % 2]);
        self.weighted.iter().for_each(|&axis| starts.push(starts[starts.len() - 1] + sizes[axis]));
        starts
    }

    pub fn gain(&self) -> u32 {
        if self.callback.is_some_and(|callback| callback.counts) { 2 } else { 1 }
    }

    /// Where the elements of one transform lie from its start, axis 0 first.
    pub fn elements(&self) -> Vec<isize> {
        let (count, strides) = (self.shape.iter().product(), self.signed_strides());
        (0..count).map(|index| address(index, &self.shape, &strides)).collect()
    }

    pub fn start(&self, transform: usize, batches: &[usize]) -> usize {
        let distances = &self.signed_strides()[self.shape.len()..];
        self.offset.checked_add_signed(address(transform, batches, distances)).unwrap()
    }

    /// One more than the last element addressed.
    pub fn extent(&self, batches: &[usize]) -> usize {
        self.offset + 1 + self.reach(batches)[1]
    }
}

pub fn packed_strides(shape: &[usize]) -> Vec<usize> {
    (0..shape.len()).map(|axis| shape[..axis].iter().product()).collect()
}

/// The entries of element `index` of packed data, axis 0 first.
pub fn entries(mut index: usize, shape: &[usize]) -> impl Iterator<Item = usize> {
    shape.iter().map(move |n| {
        let entry = index % n;
        index /= n;
        entry
    })
}

fn address(index: usize, shape: &[usize], strides: &[isize]) -> isize {
    entries(index, shape).zip(strides).map(|(entry, stride)| entry as isize * stride).sum()
}

#[derive(Clone, Debug)]
pub struct Case {
    pub kind: Kind,
    /// Those of `clfftExtSetPlanKinds`, if it is called.
    pub kinds: Vec<Option<Trig>>,
    pub spectrum: Option<SpectrumLayout>,
    /// With one, the output's layout here is real.
    pub detector: Option<Detector>,
    pub double: bool,
    /// The precision is given by its `_FAST` name.
    pub fast: bool,
    pub backward: bool,
    pub lengths: Vec<usize>,
    pub batches: Vec<usize>,
    pub input: Side,
    pub output: Side,
    pub placement: Placement,
    /// Transforms share elements of the input.
    pub windows: bool,
    /// The output's strides come from `clfftSetPlanTransposeResult`.
    pub transposed: bool,
    /// The forward scale, and minus the backward one.
    pub scale: Option<f64>,
    pub scratch: Scratch,
    pub scratch_cap: Option<usize>,
    /// Buffers are cut out of larger ones, whose ends must stay as they were.
    pub guarded: bool,
    /// Seeds the data.
    pub seed: u64,
    /// What the generator chose that the fields above do not show at a glance.
    pub tags: Vec<String>,
}

impl Case {
    /// Packed, interleaved, out of place and in single precision.
    pub fn plain(kind: Kind, lengths: &[usize], batch: usize) -> Self {
        let side = |layout| Side::packed(layout, lengths);
        let hermitian = || Side::packed(Layout::Interleaved, &halved(lengths));
        let (input, output) = match kind {
            Kind::RealToHermitian => (side(Layout::Real), hermitian()),
            Kind::HermitianToReal => (hermitian(), side(Layout::Real)),
            Kind::Trig(_) | Kind::Convolution { real: true, .. } => {
                (side(Layout::Real), side(Layout::Real))
            }
            _ => (side(Layout::Interleaved), side(Layout::Interleaved)),
        };
        Self {
            backward: kind == Kind::HermitianToReal,
            kind,
            kinds: Vec::new(),
            spectrum: None,
            detector: None,
            double: false,
            fast: false,
            lengths: lengths.to_vec(),
            batches: vec![batch],
            input,
            output,
            placement: Placement::OutOfPlace,
            windows: false,
            transposed: false,
            scale: None,
            scratch: Scratch::None,
            scratch_cap: None,
            guarded: true,
            seed: 0,
            tags: Vec::new(),
        }
    }

    pub fn points(&self) -> usize {
        self.lengths.iter().product()
    }

    pub fn transforms(&self) -> usize {
        self.batches.iter().product()
    }

    pub fn scalar_bytes(&self) -> usize {
        if self.double { 8 } else { 4 }
    }

    pub fn has_hermitian_side(&self) -> bool {
        matches!(self.kind, Kind::RealToHermitian | Kind::HermitianToReal)
    }

    pub fn has_odd_offsets(&self) -> bool {
        self.input.offset % 2 == 1 && self.output.offset % 2 == 1
    }

    pub fn has_wide_scale(&self) -> bool {
        self.scale.is_some_and(|scale| f64::from(scale as f32) != scale)
    }

    /// For each axis its cosine or sine transform, forward or backward.
    pub fn trig_kinds(&self, backward: bool) -> Vec<Option<Trig>> {
        let forward = |axis: usize| match &self.kind {
            Kind::Trig(kinds) => Some(kinds[axis]),
            _ => *self.kinds.get(axis)?,
        };
        let run = |kind: Trig| match (kind, backward) {
            (Trig::Dct2, true) => Trig::Dct3,
            (Trig::Dct3, true) => Trig::Dct2,
            (Trig::Dst2, true) => Trig::Dst3,
            (Trig::Dst3, true) => Trig::Dst2,
            _ => kind,
        };
        (0..self.lengths.len()).map(|axis| forward(axis).map(run)).collect()
    }

    pub fn has_real_signal(&self) -> bool {
        !matches!(self.kind, Kind::Complex | Kind::Convolution { real: false, .. })
    }

    pub fn halved_axis(&self) -> Option<usize> {
        self.trig_kinds(false).iter().position(Option::is_none).filter(|_| self.has_real_signal())
    }

    /// That of the forward transform's result.
    pub fn spectrum_shape(&self) -> Vec<usize> {
        let mut shape = self.lengths.clone();
        self.halved_axis().into_iter().for_each(|axis| shape[axis] = shape[axis] / 2 + 1);
        shape
    }

    /// Whether equal inputs give unequal outputs.
    pub fn varies_along_batch(&self) -> bool {
        let mut weighted = self.input.weighted.iter().chain(&self.output.weighted);
        weighted.any(|&axis| axis >= self.lengths.len())
            || self.spectrum.iter().flat_map(|layout| &layout.strides).any(|&stride| stride > 0)
    }

    /// A cap must be met if it has room for several copies of a transform padded for Bluestein.
    /// Only one batch axis is sliced, and none if the output lands on other transforms' input.
    pub fn cap_may_be_too_tight(&self) -> bool {
        let held = if self.stays_in_its_place() { 1 } else { self.transforms() };
        let roomy = held * ROOMY_CAP * 2 * self.points() * self.scalar_bytes();
        self.scratch_cap.is_some_and(|cap| cap < roomy)
    }

    fn stays_in_its_place(&self) -> bool {
        let converts = self.input.layout != self.output.layout && !self.has_hermitian_side();
        let converts = converts
            || self.detector.is_some()
            || !self.input.reversed.is_empty()
            || !self.output.reversed.is_empty();
        self.placement == Placement::OutOfPlace || self.is_tagged("rows line up") && !converts
    }

    pub fn is_tagged(&self, tag: &str) -> bool {
        self.tags.iter().any(|known| known == tag)
    }

    /// The shapes of the input and the output when neither is padded or cropped.
    pub fn whole_shapes(&self) -> [Vec<usize>; 2] {
        let shape = |hermitian: Kind| {
            if self.kind == hermitian { self.spectrum_shape() } else { self.lengths.clone() }
        };
        [Kind::HermitianToReal, Kind::RealToHermitian].map(shape)
    }

    /// A second call that the same baked plan must serve.
    pub fn called_again(&self) -> Self {
        let mut again = self.clone();
        again.backward ^= self.kind == Kind::Complex;
        again.seed += 1;
        again.input.offset *= 2;
        again.output.offset *= 2;
        again
    }
}

fn halved(lengths: &[usize]) -> Vec<usize> {
    [&[lengths[0] / 2 + 1], &lengths[1..]].concat()
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, lengths, batches, placement, scale, scratch, scratch_cap, .. } = self;
        let precision = if self.double { "double" } else { "single" };
        writeln!(f, "{kind:?} {lengths:?}, batch {batches:?}, {precision}, {placement:?}")?;
        write!(f, "{}, ", if self.backward { "backward" } else { "forward" })?;
        writeln!(f, "scale {scale:?}, caller's scratch {scratch:?}, cap {scratch_cap:?}")?;
        writeln!(f, "kinds {:?}, {:?}, detector {:?}", self.kinds, self.spectrum, self.detector)?;
        writeln!(f, "in:  {:?}\nout: {:?}", self.input, self.output)?;
        write!(f, "{}", self.tags.join(", "))
    }
}

//! What a plan's setters have stored. Sizes and strides may disagree until the plan is baked,
//! because callers set them in any order.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    AxisName, Callback, Detector, Layout, Origin, Precision, Repeat, Storage, Trig, WhichSide,
};
use crate::error::{Error, Result};

/// Most transformed axes, and most batch axes.
pub const MAX_AXES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Forward,
    Backward,
}

/// A layout as the caller names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Complex { planar: bool },
    Hermitian { planar: bool },
    Real,
}

impl Format {
    pub fn layout(self) -> Layout {
        match self {
            Self::Real => Layout::Real,
            Self::Complex { planar: true } | Self::Hermitian { planar: true } => Layout::Planar,
            _ => Layout::Interleaved,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operation {
    Fourier,
    Convolution {
        correlate: bool,
    },
    /// The forward kind of each axis. Unlike `Draft::kinds`, these give way to a convolution.
    Trig(Vec<Trig>),
}

/// A list that can be shortened without forgetting: programs that set fewer strides than their
/// plan has axes rely on the earlier higher ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Strides {
    slots: [Option<u64>; MAX_AXES],
    count: usize,
}

impl Strides {
    pub fn set(&mut self, strides: impl IntoIterator<Item = u64>) {
        self.count = 0;
        for stride in strides {
            self.slots[self.count] = Some(stride);
            self.count += 1;
        }
    }

    fn resize(&mut self, count: usize) {
        self.slots[self.count.min(count)..count].fill(None);
        self.count = count;
    }

    /// What a getter shows, where a stride that was never set reads as 0.
    pub fn listed(&self) -> Vec<u64> {
        self.slots[..self.count].iter().map(|slot| slot.unwrap_or(0)).collect()
    }

    pub fn get(&self, axis: usize) -> Option<u64> {
        self.slots[axis]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DraftSide {
    pub format: Format,
    pub strides: Strides,
    /// Entries held along each axis, if the input is padded or the output cropped.
    pub stored: Option<Vec<u64>>,
    pub storage: Storage,
    pub callback: Option<Callback>,
    /// The axes whose strides are negative.
    pub reversed: BTreeSet<AxisName>,
    pub weighted: BTreeSet<AxisName>,
    /// By transformed axis. None is at position 0.
    pub origins: BTreeMap<usize, Origin>,
}

impl DraftSide {
    /// Positive ones, for the first axes.
    pub fn set_strides(&mut self, strides: Vec<u64>) {
        (0..strides.len()).for_each(|axis| _ = self.reversed.remove(&AxisName::Transformed(axis)));
        self.strides.set(strides);
    }

    /// Whether it has nothing that clFFT lacks.
    fn is_plain(&self) -> bool {
        self.stored.is_none()
            && self.storage == Storage::Native
            && self.weighted.is_empty()
            && self.origins.is_empty()
    }
}

/// Where the transforms of a convolution find their spectra.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpectrumLayout {
    /// `Interleaved` or `Real`.
    pub layout: Layout,
    /// In entries, like the strides.
    pub offset: u64,
    /// One for each batch axis, or none if all transforms share one spectrum.
    pub strides: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Draft {
    pub operation: Operation,
    /// The forward kind of each axis, where `None` is Fourier's. Empty if they have not been set.
    pub kinds: Vec<Option<Trig>>,
    /// It matters only to a convolution.
    pub spectrum: SpectrumLayout,
    pub detector: Option<Detector>,
    pub precision: Precision,
    /// The precision was given by its `_FAST` name, which changes only what the getter says.
    pub fast: bool,
    pub lengths: Vec<u64>,
    pub input: DraftSide,
    pub output: DraftSide,
    /// The batch size and the distances.
    pub batch: Repeat,
    pub more_batches: Vec<Repeat>,
    pub in_place: bool,
    pub transposed: bool,
    pub scratch_cap: Option<u64>,
    forward_scale: f64,
    /// `None` until the caller sets it.
    backward_scale: Option<f64>,
    /// clFFT's default backward scale: one over the points of the plan as it was created, whatever
    /// its lengths are now. `None` once the plan has a geometry that clFFT could not give it.
    created_scale: Option<f64>,
}

impl Draft {
    /// A packed, in-place, single-precision complex transform.
    pub fn new(lengths: Vec<u64>) -> Self {
        // Sizes that overflow are refused at the bake, since the caller may yet change them.
        let points = |axes: usize| lengths[..axes].iter().fold(1, |p, &n| n.saturating_mul(p));
        let mut strides = Strides::default();
        strides.set((0..lengths.len()).map(points));
        let distance = points(lengths.len());
        let format = Format::Complex { planar: false };
        let side = DraftSide {
            format,
            strides,
            stored: None,
            storage: Storage::Native,
            callback: None,
            reversed: BTreeSet::new(),
            weighted: BTreeSet::new(),
            origins: BTreeMap::new(),
        };
        Self {
            operation: Operation::Fourier,
            kinds: Vec::new(),
            spectrum: SpectrumLayout {
                layout: Layout::Interleaved,
                offset: 0,
                strides: Vec::new(),
            },
            detector: None,
            precision: Precision::Single,
            fast: false,
            input: side.clone(),
            output: side,
            batch: Repeat { n: 1, in_stride: distance, out_stride: distance },
            more_batches: Vec::new(),
            in_place: true,
            transposed: false,
            scratch_cap: None,
            forward_scale: 1.0,
            backward_scale: None,
            created_scale: Some(reciprocal_of_product(lengths.iter().copied())),
            lengths,
        }
    }

    pub fn side_mut(&mut self, side: WhichSide) -> &mut DraftSide {
        if side == WhichSide::Input { &mut self.input } else { &mut self.output }
    }

    /// Cuts or extends the lengths and both stride lists.
    pub fn set_dimensions(&mut self, count: usize) {
        self.lengths.resize(count, 0);
        self.input.strides.resize(count);
        self.output.strides.resize(count);
    }

    /// Replaces all lengths, strides and batch axes.
    pub fn set_geometry(&mut self, axes: &[Repeat], batches: &[Repeat]) {
        self.lengths = axes.iter().map(|axis| axis.n).collect();
        self.input.strides = Strides::default();
        self.output.strides = Strides::default();
        self.input.strides.set(axes.iter().map(|axis| axis.in_stride));
        self.output.strides.set(axes.iter().map(|axis| axis.out_stride));
        self.batch = batches.first().copied().unwrap_or(Repeat::ONCE);
        self.more_batches = batches.iter().skip(1).copied().collect();
        self.input.reversed.clear();
        self.output.reversed.clear();
        self.created_scale = None;
    }

    /// Positive ones.
    pub fn set_distances(&mut self, input: u64, output: u64) {
        (self.batch.in_stride, self.batch.out_stride) = (input, output);
        self.input.reversed.remove(&AxisName::Batch(0));
        self.output.reversed.remove(&AxisName::Batch(0));
    }

    /// How many axes have been given a kind.
    pub(super) fn kind_count(&self) -> usize {
        if let Operation::Trig(kinds) = &self.operation { kinds.len() } else { self.kinds.len() }
    }

    /// The forward kind of an axis, unless it is Fourier's.
    pub(super) fn trig(&self, axis: usize) -> Option<Trig> {
        match &self.operation {
            Operation::Trig(kinds) => kinds.get(axis).copied(),
            _ => *self.kinds.get(axis)?,
        }
    }

    /// The one that a real transform halves.
    pub(super) fn first_fourier_axis(&self) -> Option<usize> {
        (0..self.kind_count().max(1)).find(|&axis| self.trig(axis).is_none())
    }

    pub fn scale(&self, direction: Direction) -> f64 {
        match direction {
            Direction::Forward => self.forward_scale,
            Direction::Backward => {
                self.backward_scale.unwrap_or_else(|| self.default_backward_scale())
            }
        }
    }

    /// It undoes the forward transform at the present lengths, unless the plan is one that clFFT
    /// could have made.
    fn default_backward_scale(&self) -> f64 {
        let is_plain = self.operation == Operation::Fourier
            && self.kinds.is_empty()
            && self.detector.is_none()
            && self.input.is_plain()
            && self.output.is_plain();
        self.created_scale.filter(|_| is_plain).unwrap_or_else(|| {
            let period = |(axis, &n)| self.trig(axis).map_or(n, |kind| kind.period(n));
            reciprocal_of_product(self.lengths.iter().enumerate().map(period))
        })
    }

    pub fn set_scale(&mut self, direction: Direction, scale: f64) {
        match direction {
            Direction::Forward => self.forward_scale = scale,
            Direction::Backward => self.backward_scale = Some(scale),
        }
    }

    /// The direction, and so the scale, of a plan that leaves the enqueue no choice.
    pub fn fixed_direction(&self) -> Option<Direction> {
        match (&self.operation, self.input.format, self.output.format) {
            (Operation::Convolution { .. }, ..) | (_, Format::Hermitian { .. }, _) => {
                Some(Direction::Backward)
            }
            (_, _, Format::Hermitian { .. }) => Some(Direction::Forward),
            _ => None,
        }
    }

    /// Refuses features that no choice of sizes could reconcile. Every setter ends with this.
    pub fn check_features(&self) -> Result<()> {
        self.check_formats()?;
        if self.output.storage.is_integer() {
            return Err(Error::invalid_plan("only the input can hold integers"));
        }
        let converts = |side: &DraftSide| side.storage != Storage::Native;
        if [&self.input, &self.output].iter().any(|side| converts(side) && side.callback.is_some())
        {
            return Err(Error::invalid_plan(
                "a side with a callback cannot have half or integer storage: convert in the callback",
            ));
        }
        Ok(())
    }

    fn check_formats(&self) -> Result<()> {
        use Format::{Complex, Hermitian, Real};
        let convolves = matches!(self.operation, Operation::Convolution { .. });
        let has_fourier_axis = self.first_fourier_axis().is_some();
        match (self.input.format, self.output.format) {
            (Complex { .. }, Complex { .. }) => Ok(()),
            (Real, Real) if convolves || !has_fourier_axis => Ok(()),
            _ if convolves => Err(Error::invalid_plan(
                "a convolution is complex on both sides or real on both sides",
            )),
            _ if !has_fourier_axis => Err(Error::invalid_plan(
                "a cosine or sine transform is real on both sides or complex on both sides",
            )),
            (Real, Hermitian { .. }) | (Hermitian { .. }, Real) => Ok(()),
            _ => {
                let why = "with a Fourier axis, the layouts must be complex on both sides, or real \
                           on one and Hermitian on the other";
                // The first is what clFFT answers.
                Err(if self.kinds.is_empty() {
                    Error::not_implemented(why)
                } else {
                    Error::invalid_plan(why)
                })
            }
        }
    }
}

fn reciprocal_of_product(lengths: impl Iterator<Item = u64>) -> f64 {
    1.0 / lengths.map(|n| n as f64).product::<f64>()
}

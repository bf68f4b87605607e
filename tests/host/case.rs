//! The settings of a plan, and the result that they call for.

use clFFT::capi::*;
use num_complex::Complex64;
use rustfft::FftDirection::{self, Forward, Inverse};

use crate::reference::Packed;
use crate::rig::{Rig, ok};
use crate::storage::{Form, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Forward,
    Backward,
    RealToHermitian,
    HermitianToReal,
    Convolution,
    RealCorrelation,
    /// Every axis is a cosine axis.
    RealToReal,
}

#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub axis: usize,
    pub position: usize,
    pub natural: bool,
}

/// Axes are counted with the one batch axis last.
#[derive(Clone, Debug, Default)]
pub struct Side {
    pub held: Vec<usize>,
    pub strides: Vec<isize>,
    pub planar: bool,
    /// If not that of the plan.
    pub scalar: Option<Scalar>,
    /// Scalars between an aligned address and the array.
    pub shift: usize,
    pub origins: Vec<Origin>,
    pub weighted: Vec<usize>,
}

impl Side {
    pub fn elements(&self) -> impl Iterator<Item = isize> {
        (0..self.held.iter().product()).map(|mut rest: usize| {
            let term = |(&held, stride)| {
                let index = rest % held;
                rest /= held;
                index as isize * stride
            };
            self.held.iter().zip(&self.strides).map(term).sum()
        })
    }

    /// How far it reaches upwards for a `sign` of 1, and downwards for -1.
    pub fn reach(&self, sign: isize) -> usize {
        let along =
            |(&held, &stride): (&usize, &isize)| (held - 1) * (sign * stride).max(0) as usize;
        self.held.iter().zip(&self.strides).map(along).sum()
    }

    /// Of each entry along an axis that has `whole` positions.
    fn positions(&self, axis: usize, whole: usize) -> Vec<usize> {
        let origin = self.origins.iter().find(|origin| origin.axis == axis);
        let first = origin.map_or(0, |origin| origin.position);
        let mut positions: Vec<_> = (first..first + self.held[axis]).map(|p| p % whole).collect();
        if origin.is_some_and(|origin| origin.natural) {
            positions.sort_unstable();
        }
        positions
    }

    pub fn weights(&self, axis: usize) -> Vec<Complex64> {
        (0..self.held[axis])
            .map(|entry| (0.5 + (entry * entry % 13) as f64 / 16.0).into())
            .collect()
    }

    fn weighed(&self, data: Packed) -> Packed {
        self.weighted.iter().fold(data, |data, &axis| data.weighed(axis, &self.weights(axis)))
    }
}

#[derive(Clone, Debug)]
pub struct Case {
    pub kind: Kind,
    pub lengths: Vec<usize>,
    /// The axes of a DCT-II.
    pub cosines: Vec<usize>,
    pub double: bool,
    pub input: Side,
    pub output: Side,
    pub magnitude: bool,
    pub real_spectrum: bool,
    /// Each transform has a spectrum of its own, after a few entries of none.
    pub own_spectra: bool,
    /// Of the spectrum and the weights.
    pub operands_are_buffers: bool,
    /// Both sides start at one address.
    pub shares_arrays: bool,
    pub cap: usize,
}

/// Of the first of a case's own spectra.
pub const SPECTRUM_OFFSET: usize = 3;

impl Case {
    /// Single precision, packed, interleaved and out of place.
    pub fn new(kind: Kind, lengths: &[usize], batch: usize) -> Self {
        Self::with_cosines(kind, lengths, batch, Vec::new())
    }

    pub fn with_cosines(kind: Kind, lengths: &[usize], batch: usize, cosines: Vec<usize>) -> Self {
        let mut case = Self {
            kind,
            lengths: lengths.to_vec(),
            cosines,
            double: false,
            input: Side::default(),
            output: Side::default(),
            magnitude: false,
            real_spectrum: false,
            own_spectra: false,
            operands_are_buffers: false,
            shares_arrays: false,
            cap: 0,
        };
        let side = |hermitian: bool| {
            let whole = if hermitian { case.frequencies() } else { lengths.to_vec() };
            let held = [whole, vec![batch]].concat();
            let stride = |axis| held[..axis].iter().product::<usize>() as isize;
            Side { strides: (0..held.len()).map(stride).collect(), held, ..Side::default() }
        };
        (case.input, case.output) =
            (side(kind == Kind::HermitianToReal), side(kind == Kind::RealToHermitian));
        case
    }

    /// Of the input and of the results.
    pub fn are_real(&self) -> (bool, bool) {
        let both = matches!(self.kind, Kind::RealCorrelation | Kind::RealToReal);
        (both || self.kind == Kind::RealToHermitian, both || self.kind == Kind::HermitianToReal)
    }

    pub fn halved(&self) -> Option<usize> {
        let fourier = (0..self.lengths.len()).find(|axis| !self.cosines.contains(axis));
        fourier.filter(|_| self.are_real() != (false, false))
    }

    pub fn frequencies(&self) -> Vec<usize> {
        let kept = |(axis, &n)| if Some(axis) == self.halved() { n / 2 + 1 } else { n };
        self.lengths.iter().enumerate().map(kept).collect()
    }

    pub fn mode(&self) -> Option<clfftExtConvolution> {
        match self.kind {
            Kind::Convolution => Some(CLFFT_EXT_CONVOLVE),
            Kind::RealCorrelation => Some(CLFFT_EXT_CORRELATE),
            _ => None,
        }
    }

    pub fn scalar(&self) -> Scalar {
        if self.double { Scalar::Double } else { Scalar::Single }
    }

    pub fn spectrum_form(&self) -> Form {
        let is_all_real = self.are_real().0 && self.halved().is_none();
        if self.real_spectrum || is_all_real { Form::Real } else { Form::Interleaved }
    }

    /// It keeps results within the range of halves.
    pub fn scale(&self) -> f64 {
        let points = self.lengths.iter().product::<usize>() as f64;
        if self.mode().is_some() { 1e-3 / points } else { 1e-1 / points.sqrt() }
    }

    /// As the library numbers it.
    pub fn axis_number(&self, axis: usize) -> cl_uint {
        if axis < self.lengths.len() { axis as cl_uint } else { CLFFT_EXT_BATCH_AXIS }
    }

    pub fn layouts(&self) -> (clfftLayout, clfftLayout) {
        let (real_in, real_out) = self.are_real();
        let layout = |side: &Side, real| match (real, real_in || real_out, side.planar) {
            (true, ..) => CLFFT_REAL,
            (_, true, true) => CLFFT_HERMITIAN_PLANAR,
            (_, true, false) => CLFFT_HERMITIAN_INTERLEAVED,
            (_, false, true) => CLFFT_COMPLEX_PLANAR,
            (_, false, false) => CLFFT_COMPLEX_INTERLEAVED,
        };
        (layout(&self.input, real_in), layout(&self.output, real_out))
    }

    /// With its operands on the host.
    pub fn plan(&self, rig: &Rig) -> clfftPlanHandle {
        let (Self { input, output, .. }, count, mut plan) = (self, self.lengths.len(), 0);
        let axis = |axis: usize| clfftExtSignedAxis {
            length: *self.lengths.get(axis).unwrap_or(&input.held[axis]),
            inStride: input.strides[axis],
            outStride: output.strides[axis],
        };
        let axes: Vec<_> = (0..=count).map(axis).collect();
        let kind =
            |axis| if self.cosines.contains(&axis) { CLFFT_EXT_DCT2 } else { CLFFT_EXT_FOURIER };
        let kinds: Vec<_> = (0..count).map(kind).collect();
        let storage = |side: &Side| match side.scalar {
            Some(Scalar::Int8) => CLFFT_EXT_INT8,
            Some(Scalar::Half) => CLFFT_EXT_HALF,
            _ => CLFFT_EXT_NATIVE,
        };
        let ((in_layout, out_layout), batch, count) = (self.layouts(), &axes[count], count as u32);
        // SAFETY: each list has the entries that its count says.
        unsafe {
            ok(clfftCreateDefaultPlan(&mut plan, rig.context.get(), CLFFT_1D, &1));
            ok(clfftExtSetPlanSignedGeometry(plan, count, axes.as_ptr(), 1, batch));
            ok(clfftSetPlanPrecision(plan, if self.double { CLFFT_DOUBLE } else { CLFFT_SINGLE }));
            ok(clfftSetResultLocation(plan, CLFFT_OUTOFPLACE));
            ok(clfftExtSetPlanStorage(plan, storage(input), storage(output)));
            ok(clfftExtSetPlanPadding(plan, count, input.held.as_ptr(), output.held.as_ptr()));
            if let Some(mode) = self.mode() {
                ok(clfftExtSetPlanHostConvolution(plan, mode, in_layout));
                let is_real = self.spectrum_form() == Form::Real;
                let layout = if is_real { CLFFT_REAL } else { CLFFT_COMPLEX_INTERLEAVED };
                let (own, stride) =
                    (usize::from(self.own_spectra), self.frequencies().iter().product());
                ok(clfftExtSetPlanSpectrumLayout(
                    plan,
                    layout,
                    own * SPECTRUM_OFFSET,
                    own as u32,
                    &stride,
                ));
            }
            ok(clfftExtSetPlanKinds(plan, count, kinds.as_ptr(), in_layout, out_layout));
        }
        for (side, which) in [(input, CLFFT_EXT_INPUT), (output, CLFFT_EXT_OUTPUT)] {
            for &Origin { axis, position, natural } in &side.origins {
                let order = if natural { CLFFT_EXT_NATURAL } else { CLFFT_EXT_SHIFTED };
                ok(clfftExtSetPlanOrigin(plan, which, axis as u32, position as isize, order));
            }
            for &axis in &side.weighted {
                ok(clfftExtSetPlanHostWeights(plan, which, self.axis_number(axis)));
            }
        }
        if self.magnitude {
            ok(clfftExtSetPlanDetector(plan, CLFFT_EXT_MAGNITUDE));
        }
        for direction in [CLFFT_FORWARD, CLFFT_BACKWARD] {
            ok(clfftExtSetPlanScale(plan, direction, self.scale()));
        }
        plan
    }

    fn transformed(&self, data: Packed, direction: FftDirection) -> Packed {
        let (frequencies, halved) = (self.frequencies(), self.halved());
        let mut axes: Vec<_> = (0..self.lengths.len()).collect();
        axes.sort_by_key(|&axis| (Some(axis) == halved) == (direction == Inverse));
        axes.into_iter().fold(data, |data, axis| match direction {
            _ if self.cosines.contains(&axis) => data.cosine(axis, direction),
            Inverse if Some(axis) == halved => data.real_signal(axis, self.lengths[axis]),
            _ => data.fourier(axis, frequencies[axis], direction),
        })
    }

    /// Before the scale.
    pub fn expected(&self, input: Packed, spectra: &[Complex64]) -> Packed {
        let whole = |hermitian| if hermitian { self.frequencies() } else { self.lengths.clone() };
        let mut data = self.input.weighed(input);
        for (axis, whole) in whole(self.kind == Kind::HermitianToReal).into_iter().enumerate() {
            if self.input.held[axis] < whole || !self.input.origins.is_empty() {
                data = data.spread(axis, &self.input.positions(axis, whole), whole);
            }
        }
        let is_backward = matches!(self.kind, Kind::Backward | Kind::HermitianToReal);
        data = self.transformed(data, if is_backward { Inverse } else { Forward });
        if self.mode().is_some() {
            for (value, factor) in data.values.iter_mut().zip(spectra.iter().cycle()) {
                *value *= if self.kind == Kind::Convolution { *factor } else { factor.conj() };
            }
            data = self.transformed(data, Inverse);
        }
        for (axis, whole) in whole(self.kind == Kind::RealToHermitian).into_iter().enumerate() {
            if self.output.held[axis] < whole || !self.output.origins.is_empty() {
                data = data.picked(axis, &self.output.positions(axis, whole));
            }
        }
        data = self.output.weighed(data);
        if self.magnitude {
            data.values.iter_mut().for_each(|value| *value = value.norm().into());
        }
        data
    }
}

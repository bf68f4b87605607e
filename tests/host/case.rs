//! A plan with its host arrays, and the check of its result.

use std::ptr::{null, null_mut};

use clFFT::capi::*;
use half::f16;
use num_complex::Complex64;
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, ClMem};
use rustfft::FftDirection::{Forward, Inverse};

use crate::reference::Packed;
use crate::rig::{Rig, ok};

/// What the gaps of an array hold. As a scalar of any size, it is a NaN.
const UNTOUCHED: u8 = 0xff;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Forward,
    Backward,
    RealToHermitian,
    HermitianToReal,
    Convolution,
    RealCorrelation,
    Cosine,
}

/// Lists have the transformed axes, then the batch axes.
#[derive(Clone, Debug, Default)]
pub struct Side {
    pub held: Vec<usize>,
    pub strides: Vec<usize>,
    pub planar: bool,
    pub half: bool,
    /// Scalars between an aligned address and the array.
    pub shift: usize,
}

impl Side {
    pub fn packed(held: Vec<usize>) -> Self {
        let strides = (0..held.len()).map(|axis| held[..axis].iter().product()).collect();
        Self { held, strides, ..Self::default() }
    }

    fn elements(&self) -> impl Iterator<Item = usize> {
        (0..self.held.iter().product()).map(|mut rest: usize| {
            let term = |(&held, stride)| {
                let index = rest % held;
                rest /= held;
                index * stride
            };
            self.held.iter().zip(&self.strides).map(term).sum()
        })
    }

    fn span(&self) -> usize {
        1 + self.held.iter().zip(&self.strides).map(|(n, stride)| (n - 1) * stride).sum::<usize>()
    }
}

#[derive(Clone, Debug)]
pub struct Case {
    pub kind: Kind,
    pub lengths: Vec<usize>,
    pub double: bool,
    pub input: Side,
    pub output: Side,
    /// Both sides start at one address.
    pub shares_arrays: bool,
    pub spectrum_is_buffer: bool,
    pub cap: usize,
}

/// One side's scalars.
#[derive(Clone, PartialEq)]
struct Storage {
    planes: Vec<Vec<u128>>,
    scalar_bytes: usize,
    scalars_per_element: usize,
    shift: usize,
}

impl Storage {
    fn address(&mut self, plane: usize) -> *mut u8 {
        let start = self.planes.get_mut(plane).map(|plane| plane.as_mut_ptr().cast::<u8>());
        start.map_or(null_mut(), |start| start.wrapping_add(self.shift * self.scalar_bytes))
    }

    /// The addresses of an element's real part and any imaginary part.
    fn parts(&mut self, element: usize) -> impl Iterator<Item = *mut u8> + use<> {
        let (first, bytes) = (element * self.scalars_per_element, self.scalar_bytes);
        let count = self.planes.len() * self.scalars_per_element;
        let imaginary = match self.planes.len() {
            2 => self.address(1),
            _ => self.address(0).wrapping_add(bytes),
        };
        [self.address(0), imaginary]
            .into_iter()
            .take(count)
            .map(move |p| p.wrapping_add(first * bytes))
    }

    fn set(&mut self, element: usize, value: Complex64) {
        for (to, part) in self.parts(element).zip([value.re, value.im]) {
            // SAFETY: the planes hold every element of the side, aligned for its scalars.
            unsafe {
                match self.scalar_bytes {
                    2 => *to.cast() = f16::from_f64(part),
                    4 => *to.cast() = part as f32,
                    _ => *to.cast() = part,
                }
            }
        }
    }

    /// Leaves `UNTOUCHED` in the element's place.
    fn take(&mut self, element: usize) -> Complex64 {
        let mut value = [0.0; 2];
        for (from, part) in self.parts(element).zip(&mut value) {
            // SAFETY: as for `set`.
            unsafe {
                *part = match self.scalar_bytes {
                    2 => (*from.cast::<f16>()).into(),
                    4 => (*from.cast::<f32>()).into(),
                    _ => *from.cast(),
                };
                from.write_bytes(UNTOUCHED, self.scalar_bytes);
            }
        }
        Complex64::new(value[0], value[1])
    }
}

impl Case {
    /// Single precision, packed, interleaved and out of place.
    pub fn new(kind: Kind, lengths: &[usize], batch: usize) -> Self {
        let side = |hermitian: bool| {
            let mut held = [lengths, &[batch]].concat();
            held[0] = if hermitian { held[0] / 2 + 1 } else { held[0] };
            Side::packed(held)
        };
        Self {
            kind,
            lengths: lengths.to_vec(),
            double: false,
            input: side(kind == Kind::HermitianToReal),
            output: side(kind == Kind::RealToHermitian),
            shares_arrays: false,
            spectrum_is_buffer: false,
            cap: 0,
        }
    }

    /// Of the input and the output.
    pub fn are_real(&self) -> (bool, bool) {
        let both = matches!(self.kind, Kind::RealCorrelation | Kind::Cosine);
        (both || self.kind == Kind::RealToHermitian, both || self.kind == Kind::HermitianToReal)
    }

    fn plan(&self, rig: &Rig) -> clfftPlanHandle {
        let (Self { input, output, .. }, count, mut plan) = (self, self.lengths.len(), 0);
        let (real_in, real_out) = self.are_real();
        let layout = |side: &Side, real| match (real, real_in || real_out, side.planar) {
            (true, ..) => CLFFT_REAL,
            (_, true, true) => CLFFT_HERMITIAN_PLANAR,
            (_, true, false) => CLFFT_HERMITIAN_INTERLEAVED,
            (_, false, true) => CLFFT_COMPLEX_PLANAR,
            (_, false, false) => CLFFT_COMPLEX_INTERLEAVED,
        };
        let (in_layout, out_layout) = (layout(input, real_in), layout(output, real_out));
        let axis = |axis: usize| clfftExtAxis {
            length: *self.lengths.get(axis).unwrap_or(&input.held[axis]),
            inStride: input.strides[axis],
            outStride: output.strides[axis],
        };
        let axes: Vec<_> = (0..input.held.len()).map(axis).collect();
        let storage = |side: &Side| if side.half { CLFFT_EXT_HALF } else { CLFFT_EXT_NATIVE };
        // SAFETY: each list has the entries that its count says.
        unsafe {
            ok(clfftCreateDefaultPlan(&mut plan, rig.context.get(), CLFFT_1D, &1));
            let (batches, count) = (&axes[count..], count as u32);
            ok(clfftExtSetPlanGeometry(
                plan,
                count,
                axes.as_ptr(),
                batches.len() as u32,
                batches.as_ptr(),
            ));
            ok(clfftSetPlanPrecision(plan, if self.double { CLFFT_DOUBLE } else { CLFFT_SINGLE }));
            ok(clfftSetResultLocation(plan, CLFFT_OUTOFPLACE));
            ok(clfftExtSetPlanStorage(plan, storage(input), storage(output)));
            ok(match self.kind {
                Kind::Cosine => clfftExtSetPlanTrig(plan, count, [CLFFT_EXT_DCT2; 8].as_ptr()),
                _ => clfftExtSetPlanPadding(plan, count, input.held.as_ptr(), output.held.as_ptr()),
            });
            if let Some(mode) = self.mode() {
                ok(clfftExtSetPlanHostConvolution(plan, mode, in_layout));
            }
            ok(clfftSetLayout(plan, in_layout, out_layout));
        }
        for direction in [CLFFT_FORWARD, CLFFT_BACKWARD] {
            ok(clfftExtSetPlanScale(plan, direction, self.scale()));
        }
        plan
    }

    fn mode(&self) -> Option<clfftExtConvolution> {
        match self.kind {
            Kind::Convolution => Some(CLFFT_EXT_CONVOLVE),
            Kind::RealCorrelation => Some(CLFFT_EXT_CORRELATE),
            _ => None,
        }
    }

    /// It keeps results within the range of halves.
    fn scale(&self) -> f64 {
        let points = self.lengths.iter().product::<usize>() as f64;
        if self.mode().is_some() { 1.0 / points } else { 1.0 / points.sqrt() }
    }

    fn storage(&self, side: &Side, real: bool) -> Storage {
        let scalar_bytes = if side.half { 2 } else { 4 << usize::from(self.double) };
        let planes = if side.planar && !real { 2 } else { 1 };
        let scalars_per_element = if real { 1 } else { 2 / planes };
        // Sides that share their arrays may differ in span and in the size of their elements.
        let span = self.input.span().max(self.output.span());
        let scalars = if self.shares_arrays { 2 * span } else { scalars_per_element * side.span() };
        let blocks = ((scalars + side.shift) * scalar_bytes).div_ceil(16) + 1;
        let planes = vec![vec![u128::from_ne_bytes([UNTOUCHED; 16]); blocks]; planes];
        Storage { planes, scalar_bytes, scalars_per_element, shift: side.shift }
    }

    fn expected(&self, mut data: Packed, spectrum: &Packed) -> Packed {
        let (axes, held) = (self.lengths.iter().copied().enumerate(), &self.output.held);
        match self.kind {
            Kind::Cosine => return axes.fold(data, |data, (axis, _)| data.dct2(axis)),
            Kind::Forward | Kind::RealToHermitian => {
                return axes
                    .fold(data, |data, (axis, n)| data.fourier(axis, n, held[axis], Forward));
            }
            Kind::Backward | Kind::HermitianToReal => {}
            Kind::Convolution | Kind::RealCorrelation => {
                for (axis, n) in axes.clone() {
                    data = data.fourier(axis, n, spectrum.extents[axis], Forward);
                }
                for (value, factor) in data.values.iter_mut().zip(spectrum.values.iter().cycle()) {
                    *value *= if self.kind == Kind::Convolution { *factor } else { factor.conj() };
                }
            }
        }
        axes.rev().fold(data, |data, (axis, n)| match axis {
            0 if self.are_real().1 => data.real_signal(n, held[0]),
            _ => data.fourier(axis, n, held[axis], Inverse),
        })
    }

    pub fn prepare<'a>(&'a self, rig: &'a Rig) -> Trial<'a> {
        let (real_in, real_out) = self.are_real();
        let mut random = fastrand::Rng::with_seed(7);
        let mut input = self.storage(&self.input, real_in);
        // Where transforms overlap, an element's value must not depend on which of them names it.
        let pool = Packed::noise(&[self.input.span()], real_in, &mut random).values;
        self.input.elements().for_each(|element| input.set(element, pool[element]));
        let values = self.input.elements().map(|element| pool[element]).collect();
        drop(pool);
        let mut extents = if self.mode().is_some() { self.lengths.clone() } else { vec![1] };
        extents[0] = if real_in { extents[0] / 2 + 1 } else { extents[0] };
        let factors = Packed::noise(&extents, false, &mut random);
        let mut spectrum =
            Self { shares_arrays: false, ..self.clone() }.storage(&Side::packed(extents), false);
        factors
            .values
            .iter()
            .enumerate()
            .for_each(|(element, &value)| spectrum.set(element, value));
        let expected = self.expected(Packed { extents: self.input.held.clone(), values }, &factors);
        let (plan, output) = (self.plan(rig), self.storage(&self.output, real_out));
        if let Some(mode) = self.mode().filter(|_| self.spectrum_is_buffer) {
            let (mut layouts, blocks) = ([0; 2], spectrum.planes[0].len());
            // SAFETY: the buffer is as large as the array that it copies.
            unsafe {
                let host = spectrum.address(0).cast();
                let buffer =
                    Buffer::<u128>::create(&rig.context, CL_MEM_COPY_HOST_PTR, blocks, host);
                ok(clfftGetLayout(plan, &mut layouts[0], &mut layouts[1]));
                ok(clfftExtSetPlanConvolution(plan, mode, layouts[0], buffer.unwrap().get()));
                ok(clfftSetLayout(plan, layouts[0], layouts[1]));
            }
        }
        Trial { case: self, rig, plan, input, output, spectrum, expected }
    }

    pub fn check(&self, rig: &Rig) {
        ok(self.prepare(rig).run());
    }
}

pub struct Trial<'a> {
    case: &'a Case,
    rig: &'a Rig,
    pub plan: clfftPlanHandle,
    input: Storage,
    output: Storage,
    spectrum: Storage,
    expected: Packed,
}

impl Trial<'_> {
    /// Checks that an input apart from the output is intact, and on success that the output is right
    /// and that nothing around it has changed.
    pub fn run(&mut self) -> clfftStatus {
        let (case, mut input, mut output) = (self.case, self.input.clone(), self.output.clone());
        let written = if case.shares_arrays { &mut input } else { &mut output };
        let arrays = clfftExtHostArrays {
            output: [0, 1].map(|plane| written.address(plane).cast()),
            input: [0, 1].map(|plane| input.address(plane).cast_const().cast()),
            spectrum: if case.spectrum_is_buffer {
                null()
            } else {
                self.spectrum.address(0).cast()
            },
        };
        let direction = if case.kind == Kind::Backward { CLFFT_BACKWARD } else { CLFFT_FORWARD };
        // SAFETY: the arrays were made for this plan.
        let status = unsafe { self.rig.transform(self.plan, direction, &arrays, case.cap) };
        assert!(case.shares_arrays || input == self.input, "the input has changed: {case:?}");
        if status != CLFFT_SUCCESS {
            return status;
        }
        let mut before = self.output.clone();
        if case.shares_arrays {
            (output.planes, before.planes) = (input.planes, self.input.planes.clone());
        }
        let (mut error, mut norm) = (0.0, 0.0);
        for (element, expected) in case.output.elements().zip(&self.expected.values) {
            error += (output.take(element) - expected * case.scale()).norm_sqr();
            norm += (expected * case.scale()).norm_sqr();
            before.take(element);
        }
        let bound = match output.scalar_bytes {
            2 => 1e-3,
            4 => 5e-7,
            _ => 1.5e-15,
        };
        let error = (error / norm).sqrt();
        assert!(error < bound, "the error is {error:e}: {case:?}");
        // In place, the rest of a Hermitian input serves as working space.
        let may_change = case.shares_arrays && case.kind == Kind::HermitianToReal;
        assert!(may_change || output == before, "more than the output has changed: {case:?}");
        status
    }
}

impl Drop for Trial<'_> {
    fn drop(&mut self) {
        // SAFETY: the pointer is to a live handle.
        unsafe { clfftDestroyPlan(&mut self.plan) };
    }
}

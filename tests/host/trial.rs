//! A case with its plan and arrays, and the check of a call.

use std::ptr::null;

use clFFT::capi::*;
use num_complex::Complex64;
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, ClMem};

use crate::case::{Case, Kind, SPECTRUM_OFFSET, Side};
use crate::reference::Packed;
use crate::rig::{Rig, ok};
use crate::storage::{Form, Scalar, Storage};

struct Weights {
    side: clfftExtSide,
    axis: cl_uint,
    storage: Storage,
}

pub struct Trial<'a> {
    case: &'a Case,
    rig: &'a Rig,
    pub plan: clfftPlanHandle,
    input: Storage,
    output: Storage,
    spectrum: Storage,
    weights: Vec<Weights>,
    expected: Packed,
}

impl Case {
    fn storage(&self, side: &Side, real: bool) -> Storage {
        let complex = if side.planar { Form::Planar } else { Form::Interleaved };
        // Sides that share their arrays may differ in reach and in the size of their elements.
        let reach = |sign| match self.shares_arrays {
            true => 2 * (1 + self.input.reach(sign).max(self.output.reach(sign))),
            false => side.reach(sign),
        };
        let (scalar, form) =
            (side.scalar.unwrap_or(self.scalar()), if real { Form::Real } else { complex });
        Storage::new(scalar, form, reach(-1), reach(1) + 1, side.shift)
    }

    pub fn prepare<'a>(&'a self, rig: &'a Rig) -> Trial<'a> {
        let (real_in, real_out) = self.are_real();
        let mut random = fastrand::Rng::with_seed(7);
        // Where transforms overlap, an element's value must not depend on which of them names it.
        let below = self.input.reach(-1);
        let pool = Packed::noise(&[below + 1 + self.input.reach(1)], real_in, &mut random).values;
        let value = move |element: isize| pool[below.wrapping_add_signed(element)];
        let mut input = self.storage(&self.input, real_in);
        self.input.elements().for_each(|element| input.set(element, value(element)));
        let values = self.input.elements().map(value).collect();

        let mut extents = if self.mode().is_some() { self.frequencies() } else { vec![1] };
        extents.extend(self.input.held.last().filter(|_| self.own_spectra));
        let spectra =
            Packed::noise(&extents, self.spectrum_form() == Form::Real, &mut random).values;
        let skipped = vec![Complex64::ZERO; if self.own_spectra { SPECTRUM_OFFSET } else { 0 }];
        let sides = [(CLFFT_EXT_INPUT, &self.input), (CLFFT_EXT_OUTPUT, &self.output)];
        let weights = sides.into_iter().flat_map(|(which, side)| {
            side.weighted.iter().map(move |&axis| Weights {
                side: which,
                axis: self.axis_number(axis),
                storage: Storage::holding(self.scalar(), Form::Real, &side.weights(axis)),
            })
        });
        let mut trial = Trial {
            case: self,
            rig,
            plan: self.plan(rig),
            expected: self.expected(Packed { extents: self.input.held.clone(), values }, &spectra),
            output: self.storage(&self.output, real_out || self.magnitude),
            spectrum: Storage::holding(
                self.scalar(),
                self.spectrum_form(),
                &[skipped, spectra].concat(),
            ),
            weights: weights.collect(),
            input,
        };
        if self.shares_arrays {
            trial.output.first = trial.input.first;
        }
        if self.operands_are_buffers {
            trial.put_operands_in_buffers();
        }
        trial
    }

    pub fn check(&self, rig: &Rig) {
        ok(self.prepare(rig).run());
    }
}

impl Trial<'_> {
    fn put_operands_in_buffers(&mut self) {
        // SAFETY: each buffer is as large as the array that it copies, and the plan retains it.
        unsafe {
            let buffer = |storage: &mut Storage| {
                let (blocks, host) = (storage.planes[0].len(), storage.address(0).cast());
                Buffer::<u128>::create(&self.rig.context, CL_MEM_COPY_HOST_PTR, blocks, host)
                    .unwrap()
            };
            if let Some(mode) = self.case.mode() {
                let ((input, output), spectrum) = (self.case.layouts(), buffer(&mut self.spectrum));
                ok(clfftExtSetPlanConvolution(self.plan, mode, input, spectrum.get()));
                ok(clfftSetLayout(self.plan, input, output));
            }
            for Weights { side, axis, storage } in &mut self.weights {
                ok(clfftExtSetPlanWeights(self.plan, *side, *axis, buffer(storage).get(), 0));
            }
        }
    }

    /// Checks that an input apart from the output is intact, and on success that the output is right
    /// and that nothing around it has changed.
    pub fn run(&mut self) -> clfftStatus {
        let (case, mut input, mut output) = (self.case, self.input.clone(), self.output.clone());
        let written = if case.shares_arrays { &mut input } else { &mut output };
        let mut arrays = clfftExtHostArrays {
            output: [0, 1].map(|plane| written.address(plane).cast()),
            input: [0, 1].map(|plane| input.address(plane).cast_const().cast()),
            spectrum: null(),
            inWeights: [null(); 16],
            outWeights: [null(); 16],
        };
        if !case.operands_are_buffers {
            arrays.spectrum = self.spectrum.address(0).cast();
            for Weights { side, axis, storage } in &mut self.weights {
                let is_input = *side == CLFFT_EXT_INPUT;
                let list = if is_input { &mut arrays.inWeights } else { &mut arrays.outWeights };
                list[*axis as usize] = storage.address(0).cast();
            }
        }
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
        let bound = match output.scalar {
            Scalar::Double => 1.5e-15,
            Scalar::Single => 5e-7,
            _ => 1e-3,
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

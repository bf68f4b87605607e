//! Calls on host arrays, and their setters.

use std::ffi::c_void;
use std::ptr::null_mut;

use clFFT::capi::*;
use clFFT::problem::Problem;

use super::Sequence;

/// Elements of the largest type on each side of an array's middle.
const REACH: u64 = 1 << 15;

/// The library cannot measure a host array, so only plans that stay within ours are given them.
fn fits_arrays(problem: &Problem) -> bool {
    let axes = problem.axes.iter().map(|axis| (axis.n, axis.in_stride.max(axis.out_stride)));
    let repeats = problem.batch_axes().map(|axis| (axis.n, axis.in_stride.max(axis.out_stride)));
    let runs: Vec<_> = axes.chain(repeats).collect();
    let reach = runs.iter().map(|&(n, stride)| (n - 1).saturating_mul(stride));
    runs.iter().map(|run| run.0).product::<u64>() < REACH
        && reach.fold(0, u64::saturating_add) < REACH
        && problem.spectrum().is_none_or(|spectrum| spectrum.strides.is_none())
}

impl Sequence<'_> {
    pub fn host(&mut self, plan: clfftPlanHandle) -> clfftStatus {
        let (mut queues, c) = ([self.queue(), self.queue()], &mut self.choose);
        match c.byte() % 8 {
            0 => return clfftExtSetPlanHostConvolution(plan, c.value(1..=2), c.value(1..=5)),
            1 => return clfftExtSetPlanHostWeights(plan, c.value(1..=2), c.pick(&[0, 1, 8, 16])),
            _ => {}
        }
        let is_safe = problem_of(plan).ok().is_none_or(|problem| fits_arrays(&problem));
        let mut memory = [(); 5].map(|()| vec![0u128; 2 * REACH as usize + 1]);
        let middles = memory.each_mut().map(|array| array[REACH as usize..].as_mut_ptr());
        let mut array = |usual: usize| -> *mut c_void {
            let middle = if c.wild() { c.pick(&middles) } else { middles[usual] };
            c.or_null(middle.cast::<u8>().wrapping_add(c.0.len() % 3 * 4)).cast()
        };
        let (input, output, operand) = ([array(0), array(1)], [array(2), array(3)], array(4));
        let mut arrays = clfftExtHostArrays {
            input: input.map(|plane| plane.cast_const()),
            output: if c.flip() { input } else { output },
            spectrum: operand,
            inWeights: [operand.cast_const(); 16],
            outWeights: [operand.cast_const(); 16],
        };
        let arrays = if is_safe { c.to(&mut arrays) } else { null_mut() };
        let direction = if c.wild() { c.value(-2..=2) } else { c.pick(&[-1, 1]) };
        let (count, cap) = (c.pick(&[1, 1, 1, 2, 0]), c.pick(&[0, 1 << 16, 4096, 600, 1, !0]));
        // SAFETY: each pointer is null or has enough entries.
        unsafe { clfftExtTransformHost(plan, direction, count, c.list(&mut queues), arrays, cap) }
    }
}

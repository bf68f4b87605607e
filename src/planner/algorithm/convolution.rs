//! Fast convolution, by the convolution theorem: with H the DFT of the filter h,
//!
//!     sum over j of x[j] * h[k - j] = (backward DFT of X * H)[k] / n
//!
//! and the same with conj H is the correlation. For x = (1, 2) and h = (3, 4), X is (3, -1), H is
//! (7, -1), and the backward DFT of (21, 1) is (22, 20), which is twice the result (11, 10).
//!
//! The way back is the adjoint of the way there, so it begins with the tiles that the forward
//! transform ends with. The last forward pass, the product and the first backward pass are
//! therefore one pass, and the spectrum X never reaches memory.
//!
//! Cosine and sine axes take part as Fourier axes do. With no Fourier axis, the spectrum of real
//! data is real, and each part of a point has a factor of its own.

use super::regroup;
use crate::planner::data_axes::{DataAxis, data_axes};
use crate::planner::logical::{LogicalPass, adjoint};
use crate::problem::{Layout, Operand, Problem, Spectrum};
use crate::schedule::{Access, Ends, Place, Step, Term};

/// Where the factors lie for points that would be stored through `stored`.
fn factors(problem: &Problem, spectrum: &Spectrum, stored: &[Term]) -> Access {
    let mut terms = stored[..problem.axes.len()].to_vec();
    terms.iter_mut().fold(1, |stride, term| {
        term.stride = stride;
        stride * term.elements
    });
    for (term, axis) in stored.iter().zip(data_axes(problem)).skip(problem.axes.len()) {
        if let DataAxis::Callers(axis) = axis
            && let stride @ 1.. = problem.operand_stride(Operand::Spectrum, axis)
        {
            terms.push(Term { stride, ..term.clone() });
        }
    }
    match spectrum.layout {
        Layout::Real => Access::reals(Operand::Spectrum, terms),
        _ => Access::interleaved(Place::Operand(Operand::Spectrum), terms),
    }
}

/// `forward` has the forward transforms of the two sides.
pub fn passes(
    problem: &Problem,
    forward: Ends<Vec<LogicalPass>>,
    spectrum: &Spectrum,
    correlate: bool,
) -> Vec<LogicalPass> {
    let (mut passes, mut back) = (forward.load, adjoint(forward.store));
    let middle = passes.last_mut().expect("a transform has a pass");
    let by = factors(problem, spectrum, &middle.ends.store);
    middle.steps.push(Step::Multiply { by, conjugate: correlate }.into());
    // The inverse of a cosine or sine transform may make its points of other reals.
    let stays_real = problem.has_real_signal() && problem.halved_axis().is_none();
    if !stays_real || regroup::hand_over(middle, &back[0]).is_some() {
        let first = back.remove(0);
        middle.steps.extend(first.steps);
        middle.ends.store = first.ends.store;
        middle.moves |= first.moves;
    }
    passes.extend(back);
    passes
}

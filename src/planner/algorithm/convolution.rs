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

use crate::planner::logical::{LogicalPass, adjoint};
use crate::schedule::{Access, Place, Step};

/// `of_input` and `of_output` are the forward transforms of the two sides, over `axes` axes.
pub fn passes(
    mut of_input: Vec<LogicalPass>,
    of_output: Vec<LogicalPass>,
    axes: usize,
    correlate: bool,
) -> Vec<LogicalPass> {
    let mut back = adjoint(of_output).into_iter();
    if let (Some(middle), Some(first)) = (of_input.last_mut(), back.next()) {
        let mut terms = middle.ends.store[..axes].to_vec();
        terms.iter_mut().fold(1, |stride, term| {
            term.stride = stride;
            stride * term.len
        });
        let by = Access::interleaved(Place::Spectrum, terms);
        middle.steps.push(Step::Multiply { by, conjugate: correlate }.into());
        middle.steps.extend(first.steps);
        middle.ends.store = first.ends.store;
    }
    of_input.into_iter().chain(back).collect()
}

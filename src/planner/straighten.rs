//! Forms of a sweep that touch global memory in order, where a cosine or sine transform's taps
//! would not. An exchange of reals does the shuffling instead.

use super::access::{Tap, Term};
use super::buffers::Placed;
use super::pass::{Dim, Reals, Step};

/// Rewrites the two sides of an exchange so that neither skips elements, if `own` takes pairs of
/// the even samples ascending and then of the odd ones descending. It then lies in that order.
fn unfold(own: &mut Term, straight: &mut Term) {
    if let [Tap { first: 0, step: 4, .. }, _, Tap { negate, .. }, _] = own.taps[..] {
        let last = own.elements as i64 - 1;
        straight.taps = vec![Tap::real(0, 1), Tap::imaginary(last, -1).negated(negate)];
        own.taps = Tap::PAIRS.into();
    }
}

fn straightened(sweep: &Placed, store: bool) -> Option<Placed> {
    let mut sweep = sweep.clone();
    let end = if store { &mut sweep.store } else { &mut sweep.load };
    let term = end.terms.iter_mut().find(|term| term.is_shuffled())?;
    let [(dim, 1)] = term.index.0[..] else { return None };
    let mut own = Reals::new(term, &sweep.dims);
    (term.len, term.taps) = match term.elements % 2 {
        0 => (term.elements / 2, Tap::PAIRS.into()),
        _ => (term.elements, vec![Tap::real(0, 1)]),
    };
    let mut straight = Reals { dim, points: term.len, term: term.clone() };
    unfold(&mut own.term, &mut straight.term);
    if store {
        sweep.steps.extend([Step::Spread(own), Step::Collect(straight)]);
    } else {
        sweep.dims[dim] = Dim::owned(straight.points);
        sweep.steps.splice(..0, [Step::Spread(straight), Step::Collect(own)]);
    }
    Some(sweep)
}

/// `sweep` itself, and with its load, its store or both straightened.
pub fn forms(sweep: &Placed) -> Vec<Placed> {
    let mut forms = vec![sweep.clone()];
    for store in [false, true] {
        forms.extend(forms.clone().iter().filter_map(|form| straightened(form, store)));
    }
    forms
}

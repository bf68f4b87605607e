//! Forms of a pass that touch global memory in order, where a cosine or sine transform would not.
//!
//! A DCT-II's points are the even samples ascending and then the odd ones descending, so loading
//! them directly uses half of each cache line at a time. Instead, a pass can load the samples as
//! they lie, and pick its points out of an exchange of reals.

use super::buffers::BufferedPass;
use crate::schedule::{Dim, Encoding, Ends, RealLine, RealMap, Step, Term, Way};

/// Rewrites the two sides of an exchange so that neither skips elements, if `own` takes pairs of
/// the even samples ascending and then of the odd ones descending. It then lies in that order.
fn avoid_skipping(own: &mut Term, in_order: &mut Term) {
    if let &[RealMap { first: 0, step: 4, .. }, _, RealMap { first, negate, .. }, _] = own.encoding.maps()
        // The line must be whole, and its entries its positions.
        && first == 2 * own.elements as i64 - 1
        && own.along.band.is_none()
    {
        let odd = RealMap::imaginary(own.elements as i64 - 1, -1).negated_if(negate);
        in_order.encoding = Encoding::Reals(vec![RealMap::EACH, odd]);
        own.encoding = Encoding::Reals(RealMap::PAIRS.into());
    }
}

fn reorder_end(mut pass: BufferedPass, way: Way) -> Option<BufferedPass> {
    let term = pass.ends[way].terms.iter_mut().find(|term| term.is_shuffled())?;
    let dim = term.index.lone_dim()?;
    let mut own = RealLine::new(term, &pass.dims);
    (term.len, term.encoding) = match term.elements % 2 {
        0 => (term.elements / 2, Encoding::Reals(RealMap::PAIRS.into())),
        _ => (term.elements, Encoding::Reals(vec![RealMap::EACH])),
    };
    term.along.band = None;
    let mut in_order = RealLine { dim, points: term.len, term: term.clone() };
    avoid_skipping(&mut own.term, &mut in_order.term);
    let exchange = |from, to| [Step::WriteReals(from).into(), Step::ReadReals(to).into()];
    if way == Way::Store {
        pass.steps.extend(exchange(own, in_order));
    } else {
        pass.dims[dim] = Dim::owned(in_order.points);
        pass.steps.splice(..0, exchange(in_order, own));
    }
    Some(pass)
}

/// `pass` with these ends reordered in an exchange, if they can be.
pub fn reorder_in_exchange(pass: &BufferedPass, ends: Ends<bool>) -> Option<BufferedPass> {
    Way::BOTH.into_iter().filter(|&way| ends[way]).try_fold(pass.clone(), reorder_end)
}

/// `pass` itself, and with its load, its store or both reordered.
pub fn forms(pass: &BufferedPass) -> impl Iterator<Item = (Ends<bool>, BufferedPass)> {
    let shuffled = pass.ends.map(|access| access.terms.iter().any(Term::is_shuffled));
    shuffled.subsets().filter_map(|ends| Some((ends, reorder_in_exchange(pass, ends)?)))
}

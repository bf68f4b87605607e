//! From a position along an axis to the entry at which a side holds it.

use crate::codegen::emit::{Code, Guard, Index};
use crate::problem::{Band, Order};
use crate::schedule::Term;

/// The entries that may hold `position`, each with the guard under which it does.
///
/// A band has an upper run of positions, from its origin on, and a lower run from 0 if it wraps.
/// The ranges of most indices settle which run a leg of a butterfly is in.
pub fn entries(code: &mut Code, term: &Term, position: Index, guard: Guard) -> Vec<(Index, Guard)> {
    let Some(Band { whole, origin, order }) = term.along.band else {
        return vec![(position, guard)];
    };
    let (held, from_origin) = (term.elements, &position - origin);
    let upper = held.min(whole - origin);
    let lower = held - upper;
    let (in_upper, in_lower) = match order {
        Order::Shifted => (from_origin.clone(), &position + upper),
        Order::Natural => (&from_origin + lower, position.clone()),
    };
    let mut cases = vec![(in_upper, guard.clone().within(&from_origin, upper))];
    cases.extend((lower > 0).then(|| (in_lower, guard.clone().within(&position, lower))));
    cases.retain(|(_, guard)| !guard.never());
    // A vector needs an access for each run, but a scalar can choose its address.
    let ([(in_upper, _), (in_lower, _)], 0) = (&cases[..], position.lane_stride()) else {
        return cases;
    };
    let chosen = format!("{from_origin} < 0 ? {in_lower} : {in_upper}");
    let entry = code.varying(&chosen, 0..=held as i64 - 1);
    let mut guard = guard.within(&position, whole);
    if held < whole {
        guard = guard.below(&code.wrapped(from_origin, &whole.into()), held);
    }
    vec![(entry, guard)]
}

//! Changes which reals make a point, through an exchange of reals.
//!
//! Each transform of real data makes its complex points of other elements: a DCT-II along the rows
//! pairs x[0][0] with x[0][2], and one along the columns pairs it with x[2][0]. So between two such
//! transforms a pass writes its points out as reals, and reads them back in another way.
//!
//! Cosine and sine transforms of complex data come to the same. They are linear over the reals,
//!
//!     DCT(a + i b) = DCT(a) + i DCT(b),
//!
//! so complex data is taken as real data with one more axis, of its two *parts*. A complex element
//! is then a pair of reals along that axis.

use crate::planner::logical::{LogicalPass, adjoint};
use crate::schedule::{Dim, Encoding, Linear, RealLine, RealMap, Step, Term};

/// Makes `pass` end by writing its results to an exchange, and gives the axis whose points they
/// were. `None` if a tile does not hold whole lines along that axis.
fn write_reals(pass: &mut LogicalPass) -> Option<usize> {
    let axis = pass.ends.store.iter().position(|term| term.encoding.has_real_elements())?;
    let term = pass.ends.store[axis].clone();
    let dim = term.index.lone_dim()?;
    pass.ends.store[axis] = Term::plain(Linear::of(dim), term.elements);
    let points = pass.stored_extent(dim).max(term.len);
    pass.steps.push(Step::WriteReals(RealLine { dim, points, term }).into());
    Some(axis)
}

/// Makes `pass` take over `next`, which transforms the whole of another `axis`.
pub fn append(pass: &mut LogicalPass, mut next: LogicalPass, axis: usize) {
    write_reals(pass).expect("only whole lines share a pass");
    let read = RealLine::new(&next.ends.load[axis], &next.dims);
    pass.ends.load[axis] = Term::plain(Linear::of(read.dim), read.term.elements);
    pass.ends.store[axis] = next.ends.store.swap_remove(axis);
    pass.dims[axis] = Dim::UNUSED;
    pass.dims[read.dim] = Dim::owned(read.term.elements);
    pass.steps.push(Step::ReadReals(read).into());
    pass.steps.extend(next.steps);
}

/// Lets the steps of `next` follow those of `pass`, which has the same tiles, if those hold whole
/// lines.
pub fn hand_over(pass: &mut LogicalPass, next: &LogicalPass) -> Option<()> {
    let axis = write_reals(pass)?;
    pass.steps.push(Step::ReadReals(RealLine::new(&next.ends.load[axis], &next.dims)).into());
    Some(())
}

fn push_copy(passes: &mut Vec<LogicalPass>) -> &mut LogicalPass {
    let last = &passes[passes.len() - 1];
    passes.push(LogicalPass::copy(&last.stored_lens(), last.dims.len()));
    passes.last_mut().expect("one was just added")
}

/// Makes the last of `passes` store complex elements, whose two parts it has along the axis
/// `parts`. Lines that are longer than a tile take one more pass for that.
pub fn join_parts(passes: &mut Vec<LogicalPass>, parts: usize) {
    let encoding = Encoding::Reals(RealMap::PAIRS.into());
    let term = Term { encoding, elements: 2, ..Term::plain(Linear::of(parts), 1) };
    let mut last = passes.last_mut().expect("an axis has a pass");
    if write_reals(last).is_some() {
        last.dims[parts] = Dim::owned(2);
        last.steps.push(Step::ReadReals(RealLine { dim: parts, points: 1, term }).into());
    } else {
        last = push_copy(passes);
        (last.dims[parts], last.ends.load[parts]) = (Dim::owned(1), term);
    }
    last.ends.store[parts] = Term::plain(Linear::default(), 1);
}

/// Makes the last of `passes` store each real just once, as a callback expects. The maps of a
/// cosine or sine transform come to some elements twice.
pub fn store_once(passes: &mut Vec<LogicalPass>) {
    let last = passes.last_mut().expect("an axis has a pass");
    let Some(axis) = write_reals(last) else {
        push_copy(passes);
        return;
    };
    let term = &mut last.ends.store[axis];
    term.encoding = Encoding::Reals(vec![RealMap::EACH]);
    let dim = term.index.lone_dim().expect("the line is whole");
    let read = RealLine { dim, points: term.len, term: term.clone() };
    last.steps.push(Step::ReadReals(read).into());
}

/// Does to the start of `passes` what `change` does to an end.
pub fn at_start(passes: &mut Vec<LogicalPass>, change: impl FnOnce(&mut Vec<LogicalPass>)) {
    let mut first = adjoint(vec![passes.remove(0)]);
    change(&mut first);
    passes.splice(..0, adjoint(first));
}

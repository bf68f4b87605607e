//! The packing algorithm of Cooley, Lewis and Welch: a real DFT of length 2m as a complex one of
//! length m.
//!
//! The pairs z[j] = x[2j] + i x[2j + 1] are transformed into Z. The DFTs of the even and of the odd
//! samples are then E[k] = (Z[k] + conj Z[m - k]) / 2 and O[k] = (Z[k] - conj Z[m - k]) / 2i, and
//!
//!     X[k] = E[k] + exp(-pi i k / m) * O[k]    for k from 0 to m, where Z[m] is Z[0].
//!
//! For x = (1, 2, 3, 4), z is (1 + 2i, 3 + 4i) and Z is (4 + 6i, -2 - 2i). So E is (4, -2), O is
//! (6, -2), and X is (10, -2 + 2i, -2).
//!
//! It applies to every even length. This *unpacking* needs k and m - k together. If the complex DFT
//! takes several passes, a tile of the last one holds some of its lines and their mirror images.

use super::digits::{AxisPass, Digits};
use crate::planner::axis::{AxisTransform, Domain, Signal};
use crate::planner::factoring::{Algorithm, Factoring, Outline};
use crate::planner::logical::LogicalStep;
use crate::problem::Direction;
use crate::schedule::{Dim, Ends, Linear, RealMap, Role, Step, Term, Unpack};

pub fn applies(n: u64) -> bool {
    n.is_multiple_of(2)
}

/// The half spectrum of the reals that `time` describes, padded to `n`.
pub fn axis_transform(n: u64, time: Domain, frequency: Domain) -> AxisTransform {
    let even_and_odd = |&RealMap { first, step, negate, .. }: &RealMap| {
        [RealMap::real(first, 2 * step), RealMap::imaginary(first + step, 2 * step)]
            .map(|map| map.negated_if(negate))
    };
    let maps = time.maps.iter().flat_map(even_and_odd).collect();
    let time = Domain::real(time.len.div_ceil(2), maps, time.elements);
    AxisTransform::new(n / 2, Signal::Paired, time, frequency)
}

/// Whether the last pass holds lines with their mirror images.
pub fn mirrors(axis: &AxisTransform, factoring: &Factoring) -> bool {
    axis.signal == Signal::Paired && factoring.factors.len() > 1
}

/// The last pass of a long convolution has columns, whose mirror images are not columns.
fn needs_own_pass(factoring: &Factoring) -> bool {
    factoring.algorithm == Algorithm::Bluestein
}

/// Adapts the outlines of the complex DFT, where it `mirrors`.
pub fn mirror_outlines(factoring: &Factoring, outlines: &mut Vec<Outline>) {
    outlines.extend(needs_own_pass(factoring).then(|| Outline::plain(1, true)));
    outlines.last_mut().expect("an axis has a pass").points *= 2;
}

/// Adds the unpacking to the `passes` of the complex DFT.
pub fn unpack(
    axis: &AxisTransform,
    factoring: &Factoring,
    base: usize,
    passes: &mut Vec<AxisPass>,
) {
    let count = factoring.factors.len();
    // The dim of the highest frequency digit.
    let mut top = count - 1;
    if needs_own_pass(factoring) {
        let mut pass = Digits { factors: &[1], base }.pass(|_| true, Vec::new(), Ends::default());
        pass.ends.load = Term::plain(Linear::default(), axis.n);
        passes.push(pass);
        top = 0;
    }
    let last = passes.last_mut().expect("an axis has a pass");
    let (dim, n) = (base + top, last.dims[top].extent);
    let mirrored = mirrors(axis, factoring).then_some(base + count);
    if let Some(mirrored) = mirrored {
        // All lower digits of the frequency become one dim, which numbers the lines.
        let lines = axis.n / n;
        let role = Role::Mirrored { lines, side: mirrored + 1 };
        last.dims[..top].fill(Dim::UNUSED);
        last.dims.resize(count, Dim::UNUSED);
        last.dims.extend([Dim { role, ..Dim::independent(lines / 2 + 1) }, Dim::owned(2)]);
        for index in last.steps.iter_mut().flat_map(LogicalStep::indices_mut) {
            if index.dims().any(|lower| lower < dim) {
                index.0.retain(|&(own, _)| own >= dim);
                index.0.insert(0, (mirrored, 1));
            }
        }
        for term in last.ends.both_mut() {
            term.index = Linear(vec![(mirrored, 1), (dim, lines)]);
        }
    }
    last.steps
        .push(Step::Unpack(Unpack { dim, n, mirrored, direction: Direction::Forward }).into());
}

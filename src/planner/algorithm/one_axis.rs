//! Puts the algorithms together for one axis. This is the one place that lists them.

use super::digits::{AxisPass, Digits};
use super::{bluestein, cooley_tukey, johnson_burrus, real_even, real_odd};
use crate::planner::axis::{AxisTransform, Domain, Signal};
use crate::planner::factoring::{Algorithm, Factoring, Outline, Room, Sorting};
use crate::planner::logical::LogicalStep;
use crate::schedule::{Encoding, Step, Term};

/// Those that are worth a closer look.
pub fn factorings(axis: &AxisTransform, room: &Room) -> Vec<Factoring> {
    let all = [cooley_tukey::factorings, johnson_burrus::factorings, bluestein::factorings];
    all.iter().flat_map(|offer| offer(axis, room)).collect()
}

/// Whether it would give the right result.
pub fn applies(axis: &AxisTransform, factoring: &Factoring) -> bool {
    let factors = &factoring.factors[..];
    let proper = factors == [1] || !factors.is_empty() && factors.iter().all(|&n| n > 1);
    let plain = factors.len() > 1 && factoring.has_only_butterflies();
    proper
        && factoring.methods.len() == factors.len()
        && match factoring.algorithm {
            Algorithm::CooleyTukey { joined } => {
                cooley_tukey::applies(axis, factoring, joined, wanted_of_first(axis, factoring))
            }
            Algorithm::JohnsonBurrus => plain && johnson_burrus::applies(axis, factoring),
            Algorithm::Bluestein => {
                plain
                    && bluestein::applies(
                        axis.n,
                        bluestein::wanted_of_axis(axis),
                        factoring.product(),
                    )
            }
        }
}

/// The frequencies of its first factor that are made.
fn wanted_of_first(axis: &AxisTransform, factoring: &Factoring) -> u64 {
    let n = factoring.factors[0];
    if real_odd::prunes(axis, factoring) { n / 2 + 1 } else { n }
}

/// One for each of its `passes`.
pub fn outlines(axis: &AxisTransform, factoring: &Factoring) -> Vec<Outline> {
    let factors = &factoring.factors;
    let mut outlines = match factoring.algorithm {
        Algorithm::CooleyTukey { joined } => cooley_tukey::outlines(factoring, joined),
        Algorithm::JohnsonBurrus => johnson_burrus::outlines(factors),
        Algorithm::Bluestein => bluestein::outlines(axis.n, factors),
    };
    if real_even::mirrors(axis, factoring) {
        real_even::mirror_outlines(factoring, &mut outlines);
    }
    outlines
}

/// Whether its passes leave the points where they are along the axis, and so need no scratch.
pub fn stays_in_place(factoring: &Factoring) -> bool {
    match factoring.algorithm {
        Algorithm::CooleyTukey { joined } => factoring.factors.len() == 1 + usize::from(joined),
        Algorithm::JohnsonBurrus => true,
        Algorithm::Bluestein => false,
    }
}

/// Whether the first pass of `next`, which is the following axis's, can be this axis's last.
pub fn admits(axis: &AxisTransform, factoring: &Factoring, next: &Factoring) -> bool {
    let whole = factoring.factors.len() == 1;
    if axis.is_trig() {
        return whole && next.factors.len() == 1;
    }
    // Another axis would spoil the symmetry that these rely on.
    whole || !real_even::mirrors(axis, factoring) && !real_odd::prunes(axis, factoring)
}

/// Whether its frequencies can be left unsorted for some later pass.
pub fn may_sort_late(axis: &AxisTransform, factoring: &Factoring) -> bool {
    axis.signal == Signal::Complex
        && axis.frequency == Domain::complex(axis.n)
        && matches!(factoring.algorithm, Algorithm::CooleyTukey { .. })
        && !stays_in_place(factoring)
}

pub fn passes(
    axis: &AxisTransform,
    factoring: &Factoring,
    digits: Digits,
    sorting: Sorting,
) -> Vec<AxisPass> {
    let mut passes = match factoring.algorithm {
        Algorithm::CooleyTukey { joined } => {
            let sorting = if real_odd::prunes(axis, factoring) { Sorting::Late } else { sorting };
            cooley_tukey::passes(
                digits,
                &factoring.methods,
                joined,
                sorting,
                wanted_of_first(axis, factoring),
            )
        }
        Algorithm::JohnsonBurrus => johnson_burrus::passes(digits),
        Algorithm::Bluestein => bluestein::passes(axis, digits),
    };
    match axis.signal {
        Signal::Complex => {}
        Signal::Paired => real_even::unpack(axis, factoring, digits.base, &mut passes),
        Signal::Unpaired => real_odd::finish(axis, factoring, digits, &mut passes),
    }
    add_domains(axis, &mut passes);
    passes
}

/// Makes the first pass load the time domain, and the last store the frequency domain.
fn add_domains(axis: &AxisTransform, passes: &mut [AxisPass]) {
    let fit = |term: &mut Term, domain: &Domain| {
        (term.len, term.elements, term.along.band) = (domain.len, domain.elements, domain.band);
        if domain.is_real() {
            term.encoding = Encoding::Reals(domain.maps.clone());
        }
        domain.phase_factors.clone().map(|table| LogicalStep::multiply(table, term.index.clone()))
    };
    // Points do not lie where their reals or their band's entries do. That matters once a tile has
    // only part of a line.
    let several = passes.len() > 1;
    let first = &mut passes[0];
    first.steps.splice(..0, fit(&mut first.ends.load, &axis.time));
    first.moves |= several && axis.time.is_real() && !first.ends.store.encoding.is_halfcomplex();
    first.moves |= several && axis.time.band.is_some();
    let last = &mut passes[passes.len() - 1];
    last.steps.extend(fit(&mut last.ends.store, &axis.frequency));
    last.steps.extend(axis.doubled.then(|| Step::Double.into()));
    last.moves |= several && (axis.frequency.is_real() || axis.frequency.band.is_some());
}

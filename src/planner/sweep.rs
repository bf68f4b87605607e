//! Spells a route out as sweeps: passes that have their mathematics, but no buffers or shape yet.

use super::access::{Access, Linear, Place, Term};
use super::digits::Digits;
use super::line::{Line, Signal, lines};
use super::pass::{Dim, Reals, Role, Step};
use super::route::{Route, Scheme, Split};
use crate::problem::{Kind, Problem};

/// Dim `i` is the whole of axis `i`, counting `Problem::axes`, then the repeats, then the batch.
/// The digits of factored axes follow.
#[derive(Clone, Debug, PartialEq)]
pub struct Sweep {
    pub dims: Vec<Dim>,
    /// Here each `Step::Radix` is a whole transform.
    pub steps: Vec<Step>,
    /// A term for each axis, with no stride yet.
    pub load: Vec<Term>,
    pub store: Vec<Term>,
    /// A tile stores where other tiles load, so the sweep cannot run in place.
    pub moves: bool,
}

impl Sweep {
    /// A copy of data with these lengths.
    pub fn copy(lens: &[u64], dim_count: usize) -> Self {
        let mut dims: Vec<Dim> = lens.iter().map(|&len| Dim::lines(len)).collect();
        dims[lens.len() - 1].role = Role::Batch;
        dims.resize(dim_count, Dim::UNUSED);
        let whole = |(axis, &len): (usize, &u64)| Term::plain(Linear::of(axis), len);
        let terms: Vec<Term> = lens.iter().enumerate().map(whole).collect();
        Self { dims, steps: Vec::new(), load: terms.clone(), store: terms, moves: false }
    }

    pub fn stored_lens(&self) -> Vec<u64> {
        self.store.iter().map(|term| term.elements).collect()
    }

    /// Takes over `next`, which transforms the whole of `axis`, through an exchange of reals.
    fn append_real(&mut self, mut next: Self, axis: usize) {
        let tapped = self.store.iter_mut().find(|term| !term.taps.is_empty());
        let leaving = tapped.expect("a cosine or sine transform stores reals");
        let [spread, collect] =
            [&*leaving, &next.load[axis]].map(|term| Reals::new(term, &next.dims));
        let whole = |reals: &Reals| Term::plain(Linear::of(reals.dim), reals.term.elements);
        *leaving = whole(&spread);
        self.load[axis] = whole(&collect);
        self.store[axis] = next.store.swap_remove(axis);
        self.dims[axis] = Dim::UNUSED;
        self.dims[collect.dim] = Dim::owned(collect.term.elements);
        self.steps
            .extend([Step::Spread(spread), Step::Collect(collect)].into_iter().chain(next.steps));
    }

    fn adjoint(mut self) -> Self {
        for (dim, extent) in self.steps.iter().filter_map(Step::leaves) {
            self.dims[dim] = Dim::owned(extent[0]);
        }
        let steps = self.steps.into_iter().rev().map(Step::adjoint).collect();
        Self { steps, load: self.store, store: self.load, ..self }
    }
}

fn adjoint(sweeps: Vec<Sweep>) -> Vec<Sweep> {
    sweeps.into_iter().rev().map(Sweep::adjoint).collect()
}

fn forward(
    problem: &Problem,
    lines: &[Line],
    route: &Route,
    batch: u64,
    defer: bool,
) -> Vec<Sweep> {
    let mut lens = vec![0; lines.len()];
    lines.iter().for_each(|line| lens[line.axis] = line.time.elements);
    lens.extend(problem.repeats.iter().map(|repeat| repeat.n).chain([batch]));
    let dims_of = |split: &Split| split.factors.len() + 2;
    let mut base = lens.len();
    let dim_count = base + route.iter().map(dims_of).sum::<usize>();
    let mut sweeps: Vec<Sweep> = Vec::new();
    let mut deferred = Vec::new();
    for (line, split) in lines.iter().zip(route) {
        let defers = defer
            && line.signal == Signal::Complex
            && line.frequency.len == line.n
            && matches!(split.scheme, Scheme::Factors { .. })
            && split.passes().len() > 1;
        let digits = Digits { line, split, base, defers };
        let start = sweeps.len() - usize::from(split.shares_pass && !line.is_trig());
        for number in 0..digits.pass_count() {
            if start + number == sweeps.len() {
                sweeps.push(Sweep::copy(&lens, dim_count));
            }
            digits.add_pass(number, &mut sweeps[start + number]);
        }
        if line.backward {
            let own = sweeps.split_off(start);
            sweeps.extend(adjoint(own));
        }
        if split.shares_pass
            && line.is_trig()
            && let Some(own) = sweeps.pop()
        {
            sweeps[start - 1].append_real(own, line.axis);
        }
        lens[line.axis] = line.frequency.elements;
        base += dims_of(split);
        deferred.extend(defers.then_some(digits));
    }
    if let Some(last) = sweeps.last_mut() {
        deferred.iter().for_each(|digits| digits.reorder(last));
    }
    if sweeps.is_empty() { vec![Sweep::copy(&lens, dim_count)] } else { sweeps }
}

/// The sweeps of `route`, for `batch` transforms. With `defer`, complex lines are put in order only
/// by the last sweep.
pub fn sweeps(problem: &Problem, route: &Route, batch: u64, defer: bool) -> Vec<Sweep> {
    let half = |to_output| forward(problem, &lines(problem, to_output), route, batch, defer);
    match problem.kind {
        Kind::HermitianToReal => adjoint(half(true)),
        Kind::Convolution { correlate } => {
            let (mut sweeps, mut back) = (half(false), adjoint(half(true)).into_iter());
            if let (Some(middle), Some(first)) = (sweeps.last_mut(), back.next()) {
                let mut terms = middle.store[..problem.axes.len()].to_vec();
                terms.iter_mut().fold(1, |stride, term| {
                    term.stride = stride;
                    stride * term.len
                });
                let by = Access::interleaved(Place::Spectrum, terms);
                middle.steps.push(Step::Multiply { by, conjugate: correlate });
                middle.steps.extend(first.steps);
                middle.store = first.store;
            }
            sweeps.into_iter().chain(back).collect()
        }
        _ => half(false),
    }
}

//! Joins independent dims that follow one another in memory, so that tiles can cross their seams.

use super::buffers::BufferedPass;
use crate::planner::logical::LogicalStep;
use crate::problem::Along;
use crate::schedule::{Access, Dim, Linear, Role, Step, Term};

/// Gathers the axes that the pass only carries along into one term. A load or store is kept in
/// bounds by its dims' extents; a multiplier's term needs a bound of its own.
fn gather_idle_axes(access: &mut Access, dims: &[Dim], bounded: bool) {
    let idle = |term: &Term| {
        let whole = |dim: usize| dims[dim] == Dim::independent(term.len);
        term.index.lone_dim().is_some_and(whole) && term.along == Along::default()
    };
    let (gathered, kept): (Vec<Term>, _) = access.terms.drain(..).partition(idle);
    let index = Linear(gathered.iter().map(|term| (term.index.0[0].0, term.stride)).collect());
    let span = gathered.iter().map(|term| (term.len - 1) * term.stride).sum::<u64>() + 1;
    access.terms = kept;
    access.terms.push(Term::plain(index, if bounded { span } else { u64::MAX }));
}

impl BufferedPass {
    fn indices(&mut self) -> Vec<&mut Linear> {
        let of_steps = self.steps.iter_mut().flat_map(LogicalStep::indices_mut);
        let terms = self.ends.both_mut().into_iter().flat_map(|access| &mut access.terms);
        of_steps.chain(terms.map(|term| &mut term.index)).collect()
    }

    /// Leaves the dims in `apart` as they are.
    pub fn merged(mut self, apart: &[usize]) -> Self {
        for access in self.ends.both_mut() {
            gather_idle_axes(access, &self.dims, false);
        }
        for step in &mut self.steps {
            if let LogicalStep::Ready(Step::Multiply { by, .. }) = step {
                gather_idle_axes(by, &self.dims, true);
            }
        }
        while let Some((inner, outer)) = self.seam(apart) {
            self.dims[inner].extent *= self.dims[outer].extent;
            self.dims[outer] = Dim::UNUSED;
            self.indices().into_iter().for_each(|linear| linear.0.retain(|&(dim, _)| dim != outer));
        }
        self
    }

    /// Two dims that every index in the pass treats as one.
    fn seam(&mut self, apart: &[usize]) -> Option<(usize, usize)> {
        let dims = self.dims.clone();
        let free = |&d: &usize| {
            dims[d].role == Role::Independent && dims[d].extent > 1 && !apart.contains(&d)
        };
        let free: Vec<usize> = (0..dims.len()).filter(free).collect();
        let indices = self.indices();
        let mut pairs =
            free.iter().flat_map(|&inner| free.iter().map(move |&outer| (inner, outer)));
        pairs.find(|&(inner, outer)| {
            let follows = |linear: &&mut Linear| {
                linear.weight(outer) == linear.weight(inner).map(|w| w * dims[inner].extent)
            };
            inner != outer && indices.iter().all(follows)
        })
    }
}

//! Joins dims of lines that follow one another in memory, so that tiles can cross their seams.

use super::access::{Access, Linear, Term};
use super::buffers::Placed;
use super::pass::{Dim, Role, Step};

/// Gathers the axes that the sweep only carries along into one term. A load or store is kept in
/// bounds by its dims' extents; a factor's term needs a bound of its own.
fn gather_idle_axes(access: &mut Access, dims: &[Dim], bounded: bool) {
    let idle = |term: &Term| match term.index.0[..] {
        [(dim, 1)] => dims[dim].role == Role::Lines && dims[dim].extent == term.len,
        _ => false,
    };
    let (gathered, kept): (Vec<Term>, _) = access.terms.drain(..).partition(idle);
    let index = Linear(gathered.iter().map(|term| (term.index.0[0].0, term.stride)).collect());
    let span = gathered.iter().map(|term| (term.len - 1) * term.stride).sum::<u64>() + 1;
    access.terms = kept;
    access.terms.push(Term::plain(index, if bounded { span } else { u64::MAX }));
}

impl Placed {
    fn linears(&mut self) -> Vec<&mut Linear> {
        fn of_access(access: &mut Access) -> Vec<&mut Linear> {
            access.terms.iter_mut().map(|term| &mut term.index).collect()
        }
        let of_steps = self.steps.iter_mut().flat_map(|step| match step {
            Step::Radix(radix) => vec![&mut radix.outer],
            Step::Weigh { frequency, .. } => vec![frequency],
            Step::Multiply { by, .. } => of_access(by),
            _ => Vec::new(),
        });
        of_steps.chain(of_access(&mut self.load)).chain(of_access(&mut self.store)).collect()
    }

    /// Leaves the dims in `apart` as they are.
    pub fn merged(mut self, apart: &[usize]) -> Self {
        gather_idle_axes(&mut self.load, &self.dims, false);
        gather_idle_axes(&mut self.store, &self.dims, false);
        for step in &mut self.steps {
            if let Step::Multiply { by, .. } = step {
                gather_idle_axes(by, &self.dims, true);
            }
        }
        while let Some((inner, outer)) = self.seam(apart) {
            self.dims[inner].extent *= self.dims[outer].extent;
            self.dims[outer] = Dim::UNUSED;
            self.linears().into_iter().for_each(|linear| linear.0.retain(|term| term.0 != outer));
        }
        self
    }

    /// Two dims that every index in the sweep treats as one.
    fn seam(&mut self, apart: &[usize]) -> Option<(usize, usize)> {
        let dims = self.dims.clone();
        let free =
            |&d: &usize| dims[d].role == Role::Lines && dims[d].extent > 1 && !apart.contains(&d);
        let free: Vec<usize> = (0..dims.len()).filter(free).collect();
        let linears = self.linears();
        let mut pairs =
            free.iter().flat_map(|&inner| free.iter().map(move |&outer| (inner, outer)));
        pairs.find(|&(inner, outer)| {
            let follows = |linear: &&mut Linear| {
                linear.weight(outer) == linear.weight(inner).map(|w| w * dims[inner].extent)
            };
            inner != outer && linears.iter().all(follows)
        })
    }
}

//! Passes that have their mathematics, but no buffers, tiles or radices yet.

use crate::schedule::{Access, Dft, Dim, Ends, Linear, Role, Step, Term};
use crate::tables::Table;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LogicalStep {
    /// `staging` will cut it into radix steps.
    Dft(Dft),
    Ready(Step),
}

impl From<Dft> for LogicalStep {
    fn from(dft: Dft) -> Self {
        Self::Dft(dft)
    }
}

impl From<Step> for LogicalStep {
    fn from(step: Step) -> Self {
        Self::Ready(step)
    }
}

impl LogicalStep {
    pub fn multiply(table: Table, index: Linear) -> Self {
        Step::Multiply { by: Access::table(table, index), conjugate: false }.into()
    }

    pub fn dft(&self) -> Option<&Dft> {
        if let Self::Dft(dft) = self { Some(dft) } else { None }
    }

    pub fn dft_mut(&mut self) -> Option<&mut Dft> {
        if let Self::Dft(dft) = self { Some(dft) } else { None }
    }

    /// As `Step::indices_mut`.
    pub fn indices_mut(&mut self) -> Vec<&mut Linear> {
        match self {
            Self::Dft(dft) => vec![&mut dft.outer],
            Self::Ready(step) => step.indices_mut(),
        }
    }

    fn adjoint(self) -> Self {
        match self {
            Self::Dft(dft) => dft.adjoint().into(),
            Self::Ready(step) => step.adjoint().into(),
        }
    }

    /// The dim whose extent it changes, and that extent afterwards.
    fn leaves(&self) -> Option<(usize, u64)> {
        match self {
            Self::Dft(dft) => Some((dft.dim, dft.final_len())),
            Self::Ready(step) => step.properties().leaves.map(|(dim, extent)| (dim, extent.main)),
        }
    }
}

/// Dim `i` is the whole of entry `i` of `data_axes`. The digits of factored axes follow.
#[derive(Clone, Debug, PartialEq)]
pub struct LogicalPass {
    pub dims: Vec<Dim>,
    pub steps: Vec<LogicalStep>,
    /// A term for each axis, with no stride yet.
    pub ends: Ends<Vec<Term>>,
    /// A tile stores where other tiles load, so the pass cannot run in place.
    pub moves: bool,
}

impl LogicalPass {
    /// A copy of data with these lengths.
    pub fn copy(lens: &[u64], dim_count: usize) -> Self {
        let mut dims: Vec<Dim> = lens.iter().map(|&len| Dim::independent(len)).collect();
        dims[lens.len() - 1].role = Role::Batch;
        dims.resize(dim_count, Dim::UNUSED);
        let whole = |(axis, &len): (usize, &u64)| Term::plain(Linear::of(axis), len);
        let ends = Ends::from_fn(|_| lens.iter().enumerate().map(whole).collect());
        Self { dims, steps: Vec::new(), ends, moves: false }
    }

    pub fn stored_lens(&self) -> Vec<u64> {
        self.ends.store.iter().map(|term| term.elements).collect()
    }

    pub fn stored_extent(&self, dim: usize) -> u64 {
        let mut changes = self.steps.iter().filter_map(LogicalStep::leaves);
        changes.rfind(|&(own, _)| own == dim).map_or(self.dims[dim].extent, |(_, extent)| extent)
    }

    fn adjoint(mut self) -> Self {
        for (dim, extent) in self.steps.iter().filter_map(LogicalStep::leaves) {
            self.dims[dim] = Dim::owned(extent);
        }
        let steps = self.steps.into_iter().rev().map(LogicalStep::adjoint).collect();
        Self { steps, ends: self.ends.swapped(), ..self }
    }
}

/// The conjugate transpose of a product is that of each factor, in reverse order. For a DFT it is
/// the backward transform.
pub fn adjoint(passes: Vec<LogicalPass>) -> Vec<LogicalPass> {
    passes.into_iter().rev().map(LogicalPass::adjoint).collect()
}

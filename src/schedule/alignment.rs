//! How a GPU's kernel keeps to whole cache lines at any offset. `planner::gpu::alignment` chooses
//! among these remedies, and explains them.

/// The points by which a caller's data starts past a boundary: `offset / width % period`.
/// The offset is a kernel argument, so the kernel works this out as it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Misalignment {
    pub of_output: bool,
    /// Elements in a point.
    pub width: u64,
    /// Points from one boundary to the next.
    pub period: u64,
}

/// Work along `dim` starts early by the misalignment. What would lie before 0 is taken from the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EarlyStart {
    pub dim: usize,
    pub by: Misalignment,
}

/// Each of a transform's `points` lies later in scratch by the misalignment, and the last ones
/// wrap round to the start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CyclicShift {
    pub points: u64,
    pub by: Misalignment,
}

/// The remedies of one pass. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Alignment {
    /// For tiles of columns.
    pub tiles: Option<EarlyStart>,
    /// For the items that store rows.
    pub stores: Option<EarlyStart>,
    /// The length of real output lines whose even samples, at an odd offset, are each paired with
    /// the sample before.
    pub pairs: Option<u64>,
}

//! Keeps a GPU's accesses on whole cache lines, whatever offsets an enqueue brings.
//!
//! Neighbouring items move about a cache line at a time, so data that starts in mid-line would
//! double the lines that they touch, and leave stored ones partly written. Offsets are kernel
//! arguments, and so each remedy here is one that a kernel can apply at run time.

use num_integer::Integer;

use super::access::{Access, Place, Tap};
use super::pass::{Pass, Role, Step};
use super::schedule::Launch;
use crate::problem::{Kind, Layout, Precision, Problem};

/// A GPU's cache line, which is also what a discard drops.
pub const LINE_BYTES: u64 = 128;
/// The least that a cache moves. Rows that are not a multiple of it apart cannot all be aligned.
pub const SECTOR_BYTES: u64 = 32;

/// The points by which a caller's data starts past a boundary: `offset / width % period`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Phase {
    pub of_output: bool,
    pub width: u64,
    pub period: u64,
}

/// Work along `dim` starts early by the phase. What would lie before 0 is taken from the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shift {
    pub dim: usize,
    pub phase: Phase,
}

/// Each of a transform's `points` lies later in scratch by the phase. The last ones wrap round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rotation {
    pub points: u64,
    pub phase: Phase,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Alignment {
    /// For tiles of columns.
    pub tiles: Option<Shift>,
    /// For the items that store rows.
    pub stores: Option<Shift>,
    /// The length of real output lines whose even samples, at an odd offset, are each paired with
    /// the sample before.
    pub pairs: Option<u64>,
}

fn phase(access: &Access, precision: Precision) -> Option<Phase> {
    if !access.is_callers() {
        return access.rotation.map(|rotation| rotation.phase);
    }
    let unit = access.unit_bytes(precision);
    let width = unit / access.element_bytes(precision);
    Some(Phase { of_output: access.place == Place::Output, width, period: LINE_BYTES / unit })
}

/// The dim that runs along memory, if all of a tile's rows start alike within a sector.
fn along_rows(pass: &Pass, access: &Access, precision: Precision) -> Option<usize> {
    let (dims, stride) = (&pass.dims, |dim| access.byte_stride(dim, precision));
    let used = (0..dims.len()).filter(|&dim| dims[dim].extent > 1);
    let found = used.clone().find(|&dim| stride(dim) == access.unit_bytes(precision))?;
    let mut across = used.filter(|&dim| dim != found && dims[dim].tile > 1);
    let folded = access.terms.iter().any(|term| term.fold.is_some());
    (!folded && across.all(|dim| stride(dim).is_multiple_of(SECTOR_BYTES))).then_some(found)
}

/// The same, if tiles share that dim out.
fn columns(pass: &Pass, access: &Access, precision: Precision) -> Option<usize> {
    along_rows(pass, access, precision).filter(|&dim| {
        matches!(pass.dims[dim].role, Role::Lines | Role::Batch) && pass.dims[dim].tiles() > 1
    })
}

/// A store suffers more than a load, so it has the first say.
fn shift_of_tiles(pass: &Pass, precision: Precision) -> Option<Shift> {
    [(&pass.store, &pass.load), (&pass.load, &pass.store)].into_iter().find_map(|(own, other)| {
        let (dim, phase) = (columns(pass, own, precision)?, phase(own, precision)?);
        // In scratch, other columns may be loaded out of line, but not stored.
        let follows = columns(pass, other, precision) == Some(dim)
            && (own == &pass.store || other.rotation.is_some());
        let spared = other.is_callers()
            || follows
            || other.byte_stride(dim, precision).is_multiple_of(LINE_BYTES);
        (spared && phase.period <= pass.dims[dim].extent).then_some(Shift { dim, phase })
    })
}

fn shift_of_stores(pass: &Pass, precision: Precision) -> Option<Shift> {
    let (store, stage) = (&pass.store, pass.stages.last()?);
    let (dim, phase) = (along_rows(pass, store, precision)?, phase(store, precision)?);
    let row = stage.loops.first().filter(|row| row.coord.dim == dim)?.extent;
    let (period, unit) = (phase.period.gcd(&row), store.unit_bytes(precision));
    let plain = |step: &Step| {
        !matches!(step, Step::Unpack(_) | Step::Gather(_))
            && step.radix().is_none_or(|r| !r.halved || r.backward)
    };
    // Items that store a whole short row at once would only change places.
    let helps = row < stage.extents[dim][0] || row * unit > 2 * LINE_BYTES;
    (pass.dims[dim].role == Role::Owned
        && period * unit >= SECTOR_BYTES
        && helps
        && stage.steps.iter().all(plain)
        && store.terms.iter().all(|term| term.taps.is_empty() || term.taps == Tap::PAIRS))
    .then_some(Shift { dim, phase: Phase { period, ..phase } })
}

/// Scratch follows a caller's buffer if a pass carries columns from one to the other.
fn phase_of_scratch(launches: &[Launch], precision: Precision) -> Option<Phase> {
    launches.iter().flat_map(|launch| &launch.passes).rev().find_map(|pass| {
        let callers = match (pass.load.is_callers(), pass.store.is_callers()) {
            (true, false) => &pass.load,
            (false, true) => &pass.store,
            _ => return None,
        };
        let [load, store] = [&pass.load, &pass.store].map(|end| columns(pass, end, precision));
        phase(callers, precision).filter(|_| load.is_some() && load == store)
    })
}

fn rotate_scratch(launches: &mut [Launch], bytes: u64, precision: Precision) {
    let Some(phase) = phase_of_scratch(launches, precision) else { return };
    let passes = launches.iter_mut().flat_map(|launch| &mut launch.passes);
    let ends = passes.flat_map(|pass| [&mut pass.load, &mut pass.store]);
    let in_scratch: Vec<&mut Access> = ends.filter(|access| !access.is_callers()).collect();
    let points = bytes / precision.complex_bytes();
    // No cache line may span the wrap.
    if bytes.is_multiple_of(LINE_BYTES)
        && points >= phase.period
        && in_scratch.iter().all(|access| access.layout == Layout::Interleaved)
    {
        in_scratch.into_iter().for_each(|end| end.rotation = Some(Rotation { points, phase }));
    }
}

/// As `Alignment::pairs`, where all lines start alike. A cropped line may then need one more pair.
fn pair_by_parity(store: &mut Access, problem: &Problem) -> Option<u64> {
    let (first, others) = problem.axes.split_first()?;
    let batch = problem.batch_axes().map(|axis| (axis.n, axis.out_stride));
    let mut others = batch.chain(others.iter().map(|axis| (axis.n, axis.out_stride)));
    let applies = others.all(|(n, stride)| n == 1 || stride % 2 == 0)
        && problem.output.callback.is_none()
        && !matches!(problem.kind, Kind::Trig(_));
    let mut terms = store.terms.iter_mut();
    let term = terms.find(|term| applies && term.taps == Tap::PAIRS && term.stride == 1)?;
    term.len = (term.elements / 2 + 1).min(first.n / 2);
    Some(first.n)
}

/// `scratch_each` is the bytes of scratch that one transform has, if they lie together.
pub fn align(launches: &mut [Launch], scratch_each: Option<u64>, problem: &Problem) {
    let precision = problem.precision;
    if let Some(bytes) = scratch_each {
        rotate_scratch(launches, bytes, precision);
    }
    let last = launches.last_mut().and_then(|launch| launch.passes.last_mut());
    let pairs = last.and_then(|pass| pair_by_parity(&mut pass.store, problem));
    for Launch { passes, fusion, .. } in launches {
        let shifts: Vec<_> = passes.iter().map(|pass| shift_of_tiles(pass, precision)).collect();
        // A piece must hold the same lines in each of its passes.
        let alike = shifts.iter().all(|shift| *shift == shifts[0]);
        let is_cut = |dim| fusion.iter().flat_map(|fusion| &fusion.cuts).any(|cut| cut.0 == dim);
        for (pass, shift) in passes.iter_mut().zip(shifts) {
            let tiles = shift.filter(|shift| alike || !is_cut(shift.dim));
            pass.alignment = Alignment { tiles, stores: shift_of_stores(pass, precision), pairs };
        }
    }
}

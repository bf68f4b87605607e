//! Keeps a GPU's accesses on whole cache lines, whatever offsets an enqueue brings.
//!
//! Neighbouring items move about a cache line at a time, so data that starts in the middle of one
//! would double the cache lines that they touch, and leave stored ones partly written. Offsets are
//! kernel arguments, and so each remedy here is one that a kernel can apply at run time.
//!
//! Say that a cache line holds four points, and that a row of eight lies at an offset of three.
//! Its *misalignment* is 3: point 0 ends one cache line, points 1 to 4 fill the next, and 5 to 7
//! begin a third.
//!
//! - *Tiles of columns* start early by 3. With four columns each, one has columns 1 to 4, and the
//!   other has 5, 6, 7 and 0, where they would have had 0 to 3 and 4 to 7.
//! - *Items that store a row* start early too. If four items have the points i and i + 4, they take
//!   i = 1, 2, 3, 0. The first three then store their lower point while the fourth stores point 4,
//!   which fills a cache line, and the rest is stored next.
//! - *Scratch* that such columns pass through is shifted by 3 as well, wrapping round within each
//!   transform so that it takes no more room.
//! - *Real output* is stored in pairs. At an odd offset, each even sample is paired with the one
//!   before it, and not the one after.
//!
//! Rows that are loaded need no remedy, since the first-level cache joins their parts.

use num_integer::Integer;

use crate::envelope::CacheLine;
use crate::problem::{Along, Layout, Precision, Problem};
use crate::schedule::{
    Access, Alignment, CyclicShift, EarlyStart, ExchangeForm, GpuLaunch, Misalignment, Pass, Place,
    Role, Step, StepKind, Term, Way,
};

fn misalignment(access: &Access, precision: Precision, line: CacheLine) -> Option<Misalignment> {
    if !access.is_callers() {
        return access.cyclic_shift.map(|shift| shift.by);
    }
    let unit = access.unit_bytes(precision);
    let width = unit / access.element_bytes(precision);
    Some(Misalignment {
        of_output: access.place == Place::Output,
        width,
        period: line.bytes / unit,
    })
}

/// The dim that runs along memory, if all of a tile's rows start alike within a sector.
fn along_rows(
    pass: &Pass,
    access: &Access,
    precision: Precision,
    line: CacheLine,
) -> Option<usize> {
    let (dims, stride) = (&pass.dims, |dim| access.byte_stride(dim, precision));
    let used = (0..dims.len()).filter(|&dim| dims[dim].extent > 1);
    let found = used.clone().find(|&dim| stride(dim) == access.unit_bytes(precision))?;
    let mut across = used.filter(|&dim| dim != found && dims[dim].tile > 1);
    let halved = access.terms.iter().any(Term::is_half_spectrum);
    (!halved && across.all(|dim| stride(dim).is_multiple_of(line.sector_bytes))).then_some(found)
}

/// The same, if tiles share that dim out.
fn columns(pass: &Pass, access: &Access, precision: Precision, line: CacheLine) -> Option<usize> {
    along_rows(pass, access, precision, line).filter(|&dim| {
        matches!(pass.dims[dim].role, Role::Independent | Role::Batch) && pass.dims[dim].tiles() > 1
    })
}

/// A store suffers more than a load, so it has the first say.
fn start_of_tiles(pass: &Pass, precision: Precision, line: CacheLine) -> Option<EarlyStart> {
    [Way::Store, Way::Load].into_iter().find_map(|way| {
        let (own, other) = (&pass.ends[way], &pass.ends[way.other()]);
        let (dim, by) = (columns(pass, own, precision, line)?, misalignment(own, precision, line)?);
        // In scratch, other columns may be loaded misaligned, but not stored.
        let follows = columns(pass, other, precision, line) == Some(dim)
            && (way == Way::Store || other.cyclic_shift.is_some());
        let spared = other.is_callers()
            || follows
            || other.byte_stride(dim, precision).is_multiple_of(line.bytes);
        (spared && by.period <= pass.dims[dim].extent).then_some(EarlyStart { dim, by })
    })
}

fn start_of_stores(pass: &Pass, precision: Precision, line: CacheLine) -> Option<EarlyStart> {
    let (store, stage) = (&pass.ends.store, pass.stages.last()?);
    let (dim, by) =
        (along_rows(pass, store, precision, line)?, misalignment(store, precision, line)?);
    let row = stage.loops.first().filter(|row| row.coord.dim == dim)?.extent;
    let (period, unit) = (by.period.gcd(&row), store.unit_bytes(precision));
    let keeps_rows = |step: &Step| match step.kind() {
        StepKind::Butterfly(step) => !step.dft.conjugate_pruned || step.dft.is_backward(),
        StepKind::Pairs(_) | StepKind::Reads(ExchangeForm::Permuted(_)) => false,
        StepKind::Pointwise | StepKind::Reads(ExchangeForm::Reals(_)) | StepKind::Writes(_) => true,
    };
    // Items that store a whole short row at once would only change places.
    let helps = row < stage.extents[dim].main || row * unit > 2 * line.bytes;
    (pass.dims[dim].role == Role::Owned
        && period * unit >= line.sector_bytes
        && helps
        && stage.steps.iter().all(keeps_rows)
        && store
            .terms
            .iter()
            .all(|term| term.encoding.maps().is_empty() || term.encoding.is_pairs()))
    .then_some(EarlyStart { dim, by: Misalignment { period, ..by } })
}

/// Scratch follows a caller's buffer if a pass carries columns from one to the other.
fn misalignment_of_scratch(
    launches: &[&mut GpuLaunch],
    precision: Precision,
    line: CacheLine,
) -> Option<Misalignment> {
    launches.iter().flat_map(|launch| &launch.passes).rev().find_map(|mapped| {
        let pass = &mapped.pass;
        let callers = match (pass.ends.load.is_callers(), pass.ends.store.is_callers()) {
            (true, false) => &pass.ends.load,
            (false, true) => &pass.ends.store,
            _ => return None,
        };
        let [load, store] = pass.ends.both().map(|end| columns(pass, end, precision, line));
        misalignment(callers, precision, line).filter(|_| load.is_some() && load == store)
    })
}

fn shift_scratch(
    launches: &mut [&mut GpuLaunch],
    bytes: u64,
    precision: Precision,
    line: CacheLine,
) {
    let Some(by) = misalignment_of_scratch(launches, precision, line) else { return };
    let passes = launches.iter_mut().flat_map(|launch| &mut launch.passes);
    let ends = passes.flat_map(|mapped| mapped.pass.ends.both_mut());
    let in_scratch: Vec<&mut Access> = ends.filter(|access| !access.is_callers()).collect();
    let points = bytes / precision.complex_bytes();
    // No cache line may span the wrap.
    if bytes.is_multiple_of(line.bytes)
        && points >= by.period
        && in_scratch.iter().all(|access| access.layout == Layout::Interleaved)
    {
        in_scratch.into_iter().for_each(|end| end.cyclic_shift = Some(CyclicShift { points, by }));
    }
}

/// As `Alignment::pairs`, where all lines start alike. A cropped line may then need one more pair.
fn pair_by_parity(store: &mut Access, problem: &Problem) -> Option<u64> {
    let (first, others) = problem.axes.split_first()?;
    let batch = problem.batch_axes().map(|axis| (axis.n, axis.out_stride));
    let mut others = batch.chain(others.iter().map(|axis| (axis.n, axis.out_stride)));
    let applies = others.all(|(n, stride)| n == 1 || stride % 2 == 0)
        && problem.output.callback.is_none()
        && !problem.has_trig_axes()
        && problem.output.along(0) == Along::default();
    let mut terms = store.terms.iter_mut();
    let term = terms.find(|term| applies && term.encoding.is_pairs() && term.stride == 1)?;
    term.len = (term.elements / 2 + 1).min(first.n / 2);
    Some(first.n)
}

/// `scratch_each` is the bytes of scratch that one transform has, if they lie together.
pub fn align(
    launches: &mut [&mut GpuLaunch],
    scratch_each: Option<u64>,
    problem: &Problem,
    line: CacheLine,
) {
    let precision = problem.precision;
    if let Some(bytes) = scratch_each {
        shift_scratch(launches, bytes, precision, line);
    }
    let last = launches.last_mut().and_then(|launch| launch.passes.last_mut());
    let pairs = last.and_then(|mapped| pair_by_parity(&mut mapped.pass.ends.store, problem));
    for GpuLaunch { passes, fusion, .. } in launches {
        let starts: Vec<_> =
            passes.iter().map(|own| start_of_tiles(&own.pass, precision, line)).collect();
        // A piece must hold the same lines in each of its passes.
        let alike = starts.iter().all(|start| *start == starts[0]);
        let is_cut = |dim| fusion.iter().flat_map(|fusion| &fusion.cuts).any(|cut| cut.dim == dim);
        for (own, start) in passes.iter_mut().zip(starts) {
            let tiles = start.filter(|start| alike || !is_cut(start.dim));
            own.alignment =
                Alignment { tiles, stores: start_of_stores(&own.pass, precision, line), pairs };
        }
    }
}

//! Names what a case exercises, and picks few cases that exercise everything.

use std::collections::{BTreeSet, BinaryHeap, HashMap};

use clFFT::problem::{self, Axis, Layout, Placement::InPlace, Precision, Problem};
use clFFT::schedule::{
    Access, EarlyStart, Fusion, GpuPass, Pass, Place, Role, RootSource, Schedule, Step, TRAITS,
};
use clFFT::tables::Table;

use crate::case::{Case, Kind, Placement, Scratch, TRIG_KINDS};
use crate::{geometry, jobs, lengths};

/// Every property of a call that must be reached, and whether this case has it.
fn properties(case: &Case) -> Vec<(String, bool)> {
    let mut all = Vec::new();
    let mut add = |name: &str, holds| all.push((name.to_string(), holds));
    for tag in geometry::TAGS.into_iter().chain(["overflowing halves"]) {
        add(tag, case.is_tagged(tag));
    }
    for kind in lengths::KINDS {
        add(kind, case.lengths.iter().any(|&n| lengths::kind(n) == kind));
    }
    for rank in 1..=3 {
        add(&format!("{rank}D"), case.lengths.len() == rank);
    }
    add("over 3 axes", case.lengths.len() > 3);
    add("several batch axes", case.batches.len() > 1);
    add("batch 1", case.transforms() == 1);
    add("large batch", case.transforms() > 300);
    add("single", !case.double);
    add("double", case.double);
    add("fast precision", case.fast);
    add("float scale", case.scale.is_some() && !case.has_wide_scale());
    add("double scale", case.has_wide_scale());
    add("scratch cap", case.scratch_cap.is_some());
    add("caller's scratch", case.scratch == Scratch::Exact);
    add("caller's scratch too small", case.scratch == Scratch::TooSmall);
    add("aliased", case.placement == Placement::Aliased);
    kind_properties(case, &mut add);
    side_properties(case, &mut add);
    all
}

fn kind_properties(case: &Case, add: &mut impl FnMut(&str, bool)) {
    use Layout::{Interleaved, Planar, Real};
    for kind in [Kind::RealToHermitian, Kind::HermitianToReal] {
        for (parity, name) in ["even", "odd"].into_iter().enumerate() {
            let n = case.lengths[0];
            add(&format!("{name} {kind:?}"), case.kind == kind && n > 2 && n % 2 == parity);
        }
    }
    for (real, correlate) in [(false, false), (false, true), (true, false), (true, true)] {
        let kind = Kind::Convolution { real, correlate };
        add(&format!("{kind:?}"), case.kind == kind);
    }
    for trig in TRIG_KINDS {
        let mut along = case.trig_kinds(case.backward).into_iter().zip(&case.lengths);
        add(&format!("{trig:?}"), along.any(|(kind, &n)| kind == Some(trig) && n > 2));
    }
    add("inverse DCT or DST", case.backward && matches!(case.kind, Kind::Trig(_)));
    for from in [Interleaved, Planar, Real] {
        for to in [Interleaved, Planar, Real] {
            let pair = (case.input.layout, case.output.layout) == (from, to);
            for placement in [Placement::OutOfPlace, Placement::InPlace] {
                let refused = matches!((from, to), (Real, Planar) | (Planar, Real));
                if !(refused && placement == Placement::InPlace) {
                    add(
                        &format!("{from:?} to {to:?} {placement:?}"),
                        pair && case.placement == placement,
                    );
                }
            }
        }
    }
}

fn side_properties(case: &Case, add: &mut impl FnMut(&str, bool)) {
    let sides = [("input", &case.input), ("output", &case.output)];
    for ((name, side), whole) in sides.into_iter().zip(case.whole_shapes()) {
        add(&format!("short {name}"), side.shape != whole);
        add(&format!("{name} offset"), side.offset > 0);
        add(&format!("half {name}"), side.is_half() && side.callback.is_none());
        add(&format!("converting {name} callback"), side.is_half() && side.callback.is_some());
        add(&format!("{name} callback with local memory"), side.callback.is_some_and(|c| c.local));
        add(&format!("{name} callback without data"), side.callback.is_some_and(|c| !c.counts));
        for layout in [Layout::Interleaved, Layout::Planar, Layout::Real] {
            let counted = side.layout == layout && side.callback.is_some_and(|c| c.counts);
            add(&format!("counted {layout:?} {name} callback"), counted);
        }
    }
}

pub fn properties_of(case: &Case) -> impl Iterator<Item = String> {
    properties(case)
        .into_iter()
        .chain(jobs::properties(case))
        .filter_map(|(name, holds)| holds.then_some(name))
}

type Technique = (&'static str, fn(&Problem, &Schedule) -> bool);

/// Paths through the generator that `Schedule::traits` does not name.
const TECHNIQUES: [Technique; 14] = [
    ("short convolution for a half spectrum", |_, schedule| {
        let mut places = schedule.passes().flat_map(Pass::multipliers).map(|by| &by.place);
        places.any(|place| matches!(place, Place::Table(Table::FilterSpectrum { n, wanted, .. }) if wanted < n))
    }),
    ("pruned stages forward", |_, schedule| has_pruned_stages(schedule, false)),
    ("pruned stages backward", |_, schedule| has_pruned_stages(schedule, true)),
    ("padded rows of scratch", |problem, schedule| {
        schedule.passes().any(|pass| loads_padded_rows(pass, problem.precision))
    }),
    ("cosine or sine axes in one pass", |problem, schedule| {
        problem.kind == problem::Kind::RealToReal && schedule.passes().count() < problem.axes.len()
    }),
    ("even line that is not paired", |_, schedule| {
        let mut steps = schedule.passes().flat_map(Pass::steps);
        steps.any(|step| matches!(step, Step::HermitianWeights { nyquist: Some(_), .. }))
    }),
    ("sliced inner batch axis", |_, schedule| schedule.sliced_axis > 0),
    ("half spectrum of several digits", |_, schedule| {
        let mut halves = schedule
            .passes()
            .flat_map(|pass| &pass.ends.load.terms)
            .flat_map(|term| term.encoding.half_spectrum());
        halves.any(|half| half.digits.len() > 1)
    }),
    ("sliced batch", |problem, schedule| schedule.slice < problem.batch.n),
    ("batch first", |problem, schedule| {
        schedule.passes().any(|pass| pass.batch_first(problem.precision))
    }),
    ("load of a half spectrum", |_, schedule| {
        schedule.passes().any(|pass| has_half_spectrum(&pass.ends.load))
    }),
    ("store of a half spectrum", |_, schedule| {
        schedule.passes().any(|pass| has_half_spectrum(&pass.ends.store))
    }),
    ("split line with no scratch", |problem, schedule| {
        let bare = problem.placement == InPlace && schedule.scratch_bytes == 0;
        bare && problem.kind == problem::Kind::Complex && schedule.traits().contains(&"split-axis")
    }),
    ("deferred reordering", |problem, schedule| {
        let radices = || schedule.passes().flat_map(Pass::steps).filter_map(Step::radix);
        let is_split = |axis: &Axis| {
            let is_its_own =
                |factor| axis.n.is_multiple_of(factor) && !problem.axes[0].n.is_multiple_of(factor);
            axis.in_len == axis.n && radices().any(|radix| is_its_own(radix.dft.outer_len))
        };
        problem.kind == problem::Kind::HermitianToReal && problem.axes.iter().any(is_split)
    }),
];

/// Those that do something only at an offset. They count where both offsets are odd.
const ALIGNMENTS: [Technique; 5] = [
    ("shifted columns", |_, schedule| on_gpu(schedule).any(|pass| shifts(pass, Role::Independent))),
    ("shifted batch", |_, schedule| on_gpu(schedule).any(|pass| shifts(pass, Role::Batch))),
    ("shifted stores", |_, schedule| on_gpu(schedule).any(|pass| pass.alignment.stores.is_some())),
    ("cyclically shifted scratch", |_, schedule| {
        schedule.passes().any(|pass| pass.ends.load.cyclic_shift.is_some())
    }),
    ("pairs by parity", |_, schedule| on_gpu(schedule).any(|pass| pass.alignment.pairs.is_some())),
];

/// The same for fused kernels.
const ALIGNED_FUSIONS: [Technique; 2] = [
    ("discard of shifted columns", |_, schedule| discards(schedule, true)),
    ("discard of cyclically shifted rows", |_, schedule| discards(schedule, false)),
];

fn on_gpu(schedule: &Schedule) -> impl Iterator<Item = &GpuPass> {
    schedule.gpu_launches().flat_map(|launch| &launch.passes)
}

fn shifts(GpuPass { pass, alignment, .. }: &GpuPass, role: Role) -> bool {
    alignment.tiles.is_some_and(|early| pass.dims[early.dim].role == role)
}

/// Whether cyclically shifted scratch is discarded by tiles that are, or are not, shifted along its rows.
fn discards(schedule: &Schedule, along_rows: bool) -> bool {
    any_fused(schedule, |passes, fusion| {
        let GpuPass { pass, alignment, .. } = &passes[passes.len() - 1];
        let load = &pass.ends.load;
        let along = |early: EarlyStart| load.byte_stride(early.dim, Precision::Single) == 8;
        fusion.discards
            && load.cyclic_shift.is_some()
            && alignment.tiles.is_some_and(along) == along_rows
    })
}

/// Those of fused kernels, and of others that only NVIDIA gets.
const FUSIONS: [Technique; 8] = [
    ("computed roots", |_, schedule| {
        schedule.gpu_launches().any(|launch| launch.roots == RootSource::Computed)
    }),
    ("discard of padded rows", |problem, schedule| {
        any_fused(schedule, |passes, fusion| {
            fusion.discards && loads_padded_rows(&passes[passes.len() - 1].pass, problem.precision)
        })
    }),
    ("two fused passes", |_, schedule| any_fused(schedule, |passes, _| passes.len() == 2)),
    ("three fused passes", |_, schedule| any_fused(schedule, |passes, _| passes.len() == 3)),
    // A batch that is too short never comes round.
    ("ring of scratch", |problem, schedule| {
        any_fused(schedule, |passes, fusion| {
            let transforms = fusion.blocking(&passes[0].pass.dims).transforms;
            fusion.ring.is_some_and(|ring| ring * transforms < problem.batch.n)
        })
    }),
    ("discard", |_, schedule| any_fused(schedule, |_, fusion| fusion.discards)),
    // Here tiles are the likeliest to share a cache line.
    ("discard at an uneven length", |problem, schedule| {
        let uneven = problem.axes.iter().all(|axis| !axis.n.is_multiple_of(16));
        uneven && any_fused(schedule, |_, fusion| fusion.discards)
    }),
    ("pieces within a transform", |_, schedule| {
        any_fused(schedule, |passes, fusion| fusion.blocking(&passes[0].pass.dims).parts > 1)
    }),
];

fn any_fused(schedule: &Schedule, holds: impl Fn(&[GpuPass], &Fusion) -> bool) -> bool {
    let mut launches = schedule.gpu_launches();
    launches
        .any(|launch| launch.fusion.as_ref().is_some_and(|fusion| holds(&launch.passes, fusion)))
}

fn loads_padded_rows(pass: &Pass, precision: Precision) -> bool {
    let strides = (0..pass.dims.len())
        .map(|dim| (pass.ends.load.byte_stride(dim, precision), pass.dims[dim]));
    let mut used: Vec<_> = strides.filter(|(_, dim)| dim.extent > 1).collect();
    used.sort_by_key(|&(stride, _)| stride);
    let [(step, row), (pitch, _), ..] = used[..] else { return false };
    let bytes = step * row.extent;
    !pass.ends.load.is_callers() && pitch > bytes && pitch == bytes.next_multiple_of(128)
}

fn has_pruned_stages(schedule: &Schedule, backward: bool) -> bool {
    let mut radices = schedule.passes().flat_map(Pass::steps).filter_map(Step::radix);
    radices.any(|radix| {
        radix.dft.conjugate_pruned && radix.done > 1 && radix.dft.is_backward() == backward
    })
}

fn has_half_spectrum(access: &Access) -> bool {
    access.terms.iter().any(|term| term.is_half_spectrum())
}

pub fn techniques_of(case: &Case, problem: &Problem, schedule: &Schedule) -> Vec<&'static str> {
    let aligning = ALIGNMENTS.iter().chain(&ALIGNED_FUSIONS).filter(|_| case.has_odd_offsets());
    let all = TECHNIQUES.iter().chain(&FUSIONS).chain(aligning);
    let used = all.filter(|(_, is_used)| is_used(problem, schedule));
    used.map(|&(name, _)| name).chain(schedule.traits()).collect()
}

pub const DOUBLE_REFUSED: &str = "double refused";

pub fn required() -> BTreeSet<String> {
    let of_calls =
        properties(&Case::plain(Kind::Complex, &[1], 1)).into_iter().map(|(name, _)| name);
    let of_schedules = TRAITS.iter().copied().chain([DOUBLE_REFUSED]);
    let of_schedules =
        of_schedules.chain(TECHNIQUES.iter().chain(&ALIGNMENTS).map(|&(name, _)| name));
    of_calls.chain(of_schedules.map(String::from)).collect()
}

/// A case that has been planned and not compiled.
#[derive(Clone)]
pub struct Candidate {
    pub profile: String,
    pub mapping: String,
    pub names: Vec<String>,
    /// Roughly, in units of the time that a small case takes.
    pub cost: f64,
}

/// Greedily picks `count` candidates. First comes every name and profile, then every name under
/// each mapping, then as many pairs of names as can be had.
pub fn choose(candidates: &[Candidate], count: usize) -> Vec<usize> {
    let mut ids = HashMap::new();
    let mut worth = Vec::new();
    let mut goal = |key, value: f64| {
        *ids.entry(key).or_insert_with(|| {
            worth.push(value);
            worth.len() - 1
        })
    };
    let mut goals = Vec::new();
    for Candidate { profile, mapping, names, .. } in candidates {
        let mut own = vec![goal([profile, profile], 1e6)];
        for (position, name) in names.iter().enumerate() {
            own.push(goal([name, name], 1e6));
            own.push(goal([mapping, name], 1e3));
            own.push(goal([profile, name], 1.0));
            own.extend(names[..position].iter().map(|other| goal([other, name], 1.0)));
        }
        goals.push(own);
    }
    // A gain never grows, so one that is found unchanged at the top of the heap is the best.
    let mut heap: BinaryHeap<_> = (0..candidates.len()).map(|index| (u64::MAX, index)).collect();
    let mut chosen = Vec::new();
    while let Some((known, index)) = heap.pop().filter(|_| chosen.len() < count) {
        let sum: f64 = goals[index].iter().map(|&id| worth[id]).sum();
        let gain = (sum / candidates[index].cost) as u64;
        if gain < known {
            heap.push((gain, index));
        } else {
            goals[index].iter().for_each(|&id| worth[id] = 0.0);
            chosen.push(index);
        }
    }
    chosen.sort_unstable();
    chosen
}

fn having(candidates: &[Candidate], name: &str) -> Vec<usize> {
    (0..candidates.len()).filter(|&i| candidates[i].names.iter().any(|own| own == name)).collect()
}

fn fusions() -> Vec<&'static str> {
    FUSIONS.iter().chain(&ALIGNED_FUSIONS).map(|&(name, _)| name).collect()
}

/// Whether `choose_fused` has a choice for each kind of fusion.
pub fn has_enough_fused(candidates: &[Candidate], count: usize) -> bool {
    fusions().iter().all(|name| having(candidates, name).len() * fusions().len() >= 2 * count)
}

/// Picks about `count` candidates, an equal share for each kind of fusion. Fails if one has none.
pub fn choose_fused(candidates: &[Candidate], count: usize) -> BTreeSet<usize> {
    let mut chosen = BTreeSet::new();
    for name in fusions() {
        let mut fitting = having(candidates, name);
        assert!(!fitting.is_empty(), "no plan reached {name:?}");
        fitting.retain(|i| !chosen.contains(i));
        let rivals: Vec<_> = fitting.iter().map(|&i| candidates[i].clone()).collect();
        let picked = choose(&rivals, count.div_ceil(fusions().len()));
        chosen.extend(picked.into_iter().map(|i| fitting[i]));
    }
    chosen
}

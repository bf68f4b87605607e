//! Several passes in one kernel, so that what lies between them stays in the last-level cache.
//!
//! The data is cut into pieces along dims that none of the passes transforms. A piece goes through
//! the passes while it is still cached.

use std::rc::Rc;

use super::candidates::GpuCandidate;
use super::device::Gpu;
use super::launch::{choice, cost, ranked};
use super::profile::Profile;
use super::time::{Between, Pieces};
use crate::planner::choice::{KernelChoice, keep_best};
use crate::planner::memory::{Assignment, BufferedPass, callbacks_clash};
use crate::planner::recipe::Occupancy;
use crate::problem::{Placement, Problem};
use crate::schedule::{
    Access, Blocking, Cut, Dim, Fusion, GpuLaunch, Place, Role, Tickets, held_by_piece,
};

/// Group sizes and occupancies are tried from this many of each pass's best candidates.
const LEADING: usize = 12;
/// For each of those, a pass chooses among this many.
const SHORT_LIST: usize = 160;

/// The dims along which `passes` can be cut, or `None` if it would be wrong to fuse them.
pub fn cut_dims(passes: &[BufferedPass], problem: &Problem, gpu: &Gpu) -> Option<Vec<usize>> {
    let accesses: Vec<&Access> = passes.iter().flat_map(|pass| pass.ends.both()).collect();
    let touches = |place| accesses.iter().any(|access| access.place == place);
    let overtakes = problem.placement == Placement::Overlapping
        && touches(Place::Input)
        && touches(Place::Output);
    // Callbacks may have left no local memory for the ticket.
    if !gpu.can_fuse || gpu.group_local_bytes == 0 || overtakes || callbacks_clash(problem) {
        return None;
    }
    let aliased = |a: &Access, b: &Access| a.shares_memory(b, problem.placement);
    // A piece must lie in the same place whenever a buffer holds it, or it would overwrite others.
    let stays = |dim: usize| {
        let stride = |access: &Access| access.byte_stride(dim, problem.precision);
        accesses.iter().all(|a| accesses.iter().all(|b| !aliased(a, b) || stride(a) == stride(b)))
    };
    let first = &passes[0].dims;
    let idle = |&dim: &usize| {
        matches!(first[dim].role, Role::Independent | Role::Batch)
            && first[dim].extent > 1
            && passes.iter().all(|pass| pass.dims[dim] == first[dim])
    };
    let dims: Vec<usize> = (0..first.len()).filter(idle).collect();
    // Scratch that is laid out anew would reach into other pieces. The caller's lines keep apart.
    let alike = |a: &Access, b: &Access| {
        let mut terms = a.terms.iter().zip(&b.terms);
        let pitched = terms
            .all(|(s, t)| s.stride == t.stride && s.is_half_spectrum() == t.is_half_spectrum());
        a.is_callers() || a.layout == b.layout && pitched
    };
    let uniform = accesses.iter().all(|a| accesses.iter().all(|b| !aliased(a, b) || alike(a, b)));
    (uniform && dims.iter().all(|&dim| stays(dim))).then_some(dims)
}

fn tiles_in_piece(cuts: &[Cut], dims: &[Dim]) -> u64 {
    (0..dims.len()).map(|dim| held_by_piece(cuts, dims, dim).div_ceil(dims[dim].tile)).product()
}

/// Tickets between a piece's last tile in one pass and its first in the next. After a few more
/// than there are groups, the first has usually finished. More still spare the stragglers' waits,
/// but what lies between the passes should stay within a third of the cache.
fn slack(tiles: &[u64], piece_bytes: f64, groups: u64, gpu: &Gpu) -> u64 {
    let pieces = gpu.cache_bytes as f64 / 3.0 / piece_bytes / (tiles.len() - 1) as f64;
    let fitting = (pieces - 1.0) * tiles.iter().sum::<u64>() as f64;
    (fitting as u64).clamp(groups * 5 / 4, groups * 7 / 4)
}

/// Scratch is discarded wherever that is safe, since it spares writing it back.
fn between(passes: &[&GpuCandidate], gpu: &Gpu) -> Between {
    match passes {
        [first, ..] if first.profile.in_place => Between::InPlace,
        [.., last] if gpu.can_discard && last.may_discard => Between::DiscardedScratch,
        [earlier @ .., _] if earlier.iter().any(|pass| pass.profile.to_scratch) => Between::Scratch,
        _ => Between::Output,
    }
}

fn cuts(passes: &[&GpuCandidate], dims: &[usize]) -> Vec<Cut> {
    let widest = |dim: usize| passes.iter().map(|own| own.pass.dims[dim].tile).fold(1, u64::max);
    dims.iter().map(|&dim| Cut { dim, held: widest(dim) }).collect()
}

/// Of a kernel of `passes`, cut along `dims`.
pub fn pieces(passes: &[&GpuCandidate], dims: &[usize], gpu: &Gpu) -> Pieces {
    let tiles = tiles_in_piece(&cuts(passes, dims), &passes[0].pass.dims);
    Pieces {
        between: between(passes, gpu),
        bytes: tiles as f64 * passes[0].profile.traffic.store.bytes,
    }
}

/// That kernel.
pub fn fuse(
    passes: &[&GpuCandidate],
    dims: &[usize],
    occupancy: Occupancy,
    gpu: &Gpu,
) -> KernelChoice {
    let (cuts, pieces) = (cuts(passes, dims), pieces(passes, dims, gpu));
    let tiles: Vec<u64> = passes.iter().map(|own| tiles_in_piece(&cuts, &own.pass.dims)).collect();
    let groups = gpu.units * occupancy.resident;
    let slack = slack(&tiles, pieces.bytes, groups, gpu);
    let discards = pieces.between == Between::DiscardedScratch;
    let fusion = Fusion { cuts, tickets: Tickets::new(tiles, slack), groups, ring: None, discards };
    let profiles: Vec<&Profile> = passes.iter().map(|own| &own.profile).collect();
    choice(passes, occupancy, Some(fusion), cost(&profiles, occupancy, Some(pieces), gpu), gpu)
}

/// A candidate is judged as if it were fused with its like.
fn score_with_its_like(own: &GpuCandidate, occupancy: Occupancy, gpu: &Gpu) -> f64 {
    let pieces = Pieces { between: between(&[own; 2], gpu), bytes: 0.0 };
    cost(&[&own.profile; 2], occupancy, Some(pieces), gpu).score
}

/// The candidates of one pass that are likeliest to fuse well, the best first.
pub struct ShortList(Vec<(GpuCandidate, Occupancy)>);

impl ShortList {
    pub fn new(candidates: &[GpuCandidate], gpu: &Gpu, count: usize) -> Self {
        let score = |own: &GpuCandidate, occupancy| score_with_its_like(own, occupancy, gpu);
        let best = ranked(candidates, gpu, SHORT_LIST * count, score).into_iter();
        Self(best.map(|way| (way.candidate.clone(), way.occupancy)).collect())
    }
}

/// The best `count` kernels that fuse passes with these candidates.
pub fn fused_choices(
    lists: &[Rc<ShortList>],
    dims: &[usize],
    gpu: &Gpu,
    count: usize,
) -> Vec<KernelChoice> {
    let leading = lists.iter().flat_map(|list| list.0.iter().take(LEADING.max(2 * count)));
    let mut occupancies: Vec<Occupancy> = leading.map(|&(_, occupancy)| occupancy).collect();
    occupancies.sort_unstable();
    occupancies.dedup();

    let best_at = |&occupancy: &Occupancy| {
        let Occupancy { group_size, resident } = occupancy;
        let fits = |GpuCandidate { profile, .. }: &&GpuCandidate| {
            (group_size / 4..=group_size).contains(&profile.items)
                && gpu.most_resident(profile.need(), group_size) >= resident
        };
        let chosen = lists.iter().map(|list| {
            let fitting = list.0.iter().map(|(candidate, _)| candidate).filter(fits);
            let scored = fitting
                .map(|candidate| (score_with_its_like(candidate, occupancy, gpu), candidate));
            scored.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, best)| best)
        });
        Some(fuse(&chosen.collect::<Option<Vec<_>>>()?, dims, occupancy, gpu))
    };
    let mut found = occupancies.iter().filter_map(best_at).collect();
    keep_best(&mut found, count);
    found
}

/// Lets a launch that is the whole schedule reuse a few pieces of scratch, which then stay in the
/// cache. Gives the transforms that the scratch must hold.
pub fn close_ring(launch: &mut GpuLaunch, buffers: &Assignment, batch: u64) -> Option<u64> {
    let fusion = launch.fusion.as_mut()?;
    let Blocking { transforms, parts } = fusion.blocking(&launch.passes[0].pass.dims);
    // Spare pieces let the first pass run on. They take room in the cache unless discarded.
    let spare = fusion.tickets.extra_laps().div_ceil(if fusion.discards { 1 } else { 2 });
    let ring = fusion.tickets.least_ring() + spare;
    let helps = buffers.scratch_each > 0 && ring * transforms < batch;
    let possible = parts == 1 && buffers.batch_outermost && ring * transforms <= buffers.slice;
    fusion.ring = (helps && possible).then_some(ring);
    fusion.ring.map(|ring| ring * transforms)
}

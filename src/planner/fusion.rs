//! Several passes in one kernel, so that what lies between them stays in the last-level cache.
//!
//! The data is cut into pieces along dims that none of the passes transforms. A piece goes through
//! the passes while it is still cached.

use super::access::{Access, Place};
use super::buffers::Placed;
use super::gpu::{Shape, best, launch};
use super::gpu_model::Gpu;
use super::gpu_profile::Profile;
use super::gpu_time::Occupancy;
use super::pass::{Dim, Role};
use super::schedule::Launch;
use super::tickets::Tickets;
use crate::problem::{Placement, Problem};

/// Group sizes and occupancies are tried from this many of each pass's best shapes.
const LEADING_SHAPES: usize = 12;
/// For each of those, a pass chooses among this many.
const SHORT_LIST: usize = 160;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fusion {
    /// The dims along which pieces are cut, each with how much of it a piece holds.
    pub cuts: Vec<(usize, u64)>,
    pub tickets: Tickets,
    /// The groups that the device runs at once.
    pub groups: u64,
    /// Pieces of scratch that are reused in turn, if the scratch serves this launch alone.
    pub ring: Option<u64>,
    /// The last pass drops the scratch that it has read from the cache.
    pub discards: bool,
}

impl Fusion {
    /// Transforms of the batch in one piece, and the pieces that they make.
    pub fn batch_block(&self, dims: &[Dim]) -> (u64, u64) {
        let fixed = self.cuts.iter().filter(|cut| dims[cut.0].role != Role::Batch);
        let batch = self.cuts.iter().find(|cut| dims[cut.0].role == Role::Batch);
        let pieces = fixed.map(|&(dim, share)| dims[dim].extent.div_ceil(share)).product();
        (batch.map_or(1, |cut| cut.1), pieces)
    }
}

/// How much of a dim a piece with these cuts holds.
pub fn share(cuts: &[(usize, u64)], dims: &[Dim], dim: usize) -> u64 {
    cuts.iter().find(|cut| cut.0 == dim).map_or(dims[dim].extent, |cut| cut.1)
}

/// The dims along which `sweeps` can be cut, or `None` if they cannot be fused.
pub fn cut_dims(sweeps: &[Placed], problem: &Problem) -> Option<Vec<usize>> {
    let accesses: Vec<&Access> =
        sweeps.iter().flat_map(|sweep| [&sweep.load, &sweep.store]).collect();
    let touches = |place| accesses.iter().any(|access| access.place == place);
    if problem.placement == Placement::Overlapping
        && touches(Place::Input)
        && touches(Place::Output)
    {
        return None;
    }
    let aliased = |a: &Access, b: &Access| a.shares_memory(b, problem.placement);
    // A piece must lie in the same place whenever a buffer holds it, or it would overwrite others.
    let stays = |dim: usize| {
        let stride = |access: &Access| access.byte_stride(dim, problem.precision);
        accesses.iter().all(|a| accesses.iter().all(|b| !aliased(a, b) || stride(a) == stride(b)))
    };
    let first = &sweeps[0].dims;
    let idle = |&dim: &usize| {
        matches!(first[dim].role, Role::Lines | Role::Batch)
            && first[dim].extent > 1
            && sweeps.iter().all(|sweep| sweep.dims[dim] == first[dim])
    };
    let dims: Vec<usize> = (0..first.len()).filter(idle).collect();
    // Scratch that is laid out anew would reach into other pieces. The caller's lines keep apart.
    let alike = |a: &Access, b: &Access| {
        let mut terms = a.terms.iter().zip(&b.terms);
        let pitched =
            terms.all(|(s, t)| s.stride == t.stride && s.fold.is_some() == t.fold.is_some());
        a.is_callers() || a.layout == b.layout && pitched
    };
    let uniform = accesses.iter().all(|a| accesses.iter().all(|b| !aliased(a, b) || alike(a, b)));
    (uniform && dims.iter().all(|&dim| stays(dim))).then_some(dims)
}

fn cuts(shapes: &[&Shape], dims: &[usize]) -> Vec<(usize, u64)> {
    let cut = |&dim: &usize| {
        let tiles = shapes.iter().map(|shape| shape.dims()[dim].tile);
        (dim, tiles.fold(1, u64::max))
    };
    dims.iter().map(cut).collect()
}

fn tiles_in_piece(cuts: &[(usize, u64)], dims: &[Dim]) -> u64 {
    (0..dims.len()).map(|dim| share(cuts, dims, dim).div_ceil(dims[dim].tile)).product()
}

/// Tickets between a piece's last tile in one pass and its first in the next. After a few more
/// than there are groups, the first has usually finished. More still spare the stragglers' waits,
/// but what lies between the passes should stay within a third of the cache.
fn slack(tiles: &[u64], piece_bytes: f64, groups: u64, gpu: &Gpu) -> u64 {
    let pieces = gpu.cache_bytes as f64 / 3.0 / piece_bytes / (tiles.len() - 1) as f64;
    let fitting = (pieces - 1.0) * tiles.iter().sum::<u64>() as f64;
    (fitting as u64).clamp(groups * 5 / 4, groups * 7 / 4)
}

/// The best `count` launches that fuse passes with these shapes.
pub fn launches(shapes: &[&[Shape]], dims: &[usize], gpu: &Gpu, count: usize) -> Vec<Launch> {
    if gpu.group_local_bytes == 0 {
        // Callbacks have left no room for the ticket.
        return Vec::new();
    }
    // A shape is judged as if it were fused with its like.
    let cycles = |profile: &Profile, occupancy| gpu.cycles(&[profile; 2], occupancy, 0.0);
    let ranked: Vec<_> =
        shapes.iter().map(|pass| best(pass, gpu, SHORT_LIST * count, cycles)).collect();
    let leading = ranked.iter().flat_map(|pass| pass.iter().take(LEADING_SHAPES.max(2 * count)));
    let mut settings: Vec<Occupancy> = leading.map(|way| way.1).collect();
    settings.sort_unstable();
    settings.dedup();

    let fuse = |&occupancy: &Occupancy| {
        let Occupancy { group_size, resident } = occupancy;
        let fits = |Shape { profile, .. }: &&Shape| {
            (group_size / 4..=group_size).contains(&profile.items)
                && gpu.most_resident(profile, group_size) >= resident
        };
        let chosen = ranked.iter().map(|pass| {
            let timed = pass
                .iter()
                .map(|way| way.2)
                .filter(fits)
                .map(|shape| (cycles(&shape.profile, occupancy), shape));
            timed.min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
        });
        let chosen: Vec<&Shape> = chosen.collect::<Option<_>>()?;
        let cuts = cuts(&chosen, dims);
        let tiles: Vec<u64> =
            chosen.iter().map(|shape| tiles_in_piece(&cuts, shape.dims())).collect();
        let profiles: Vec<&Profile> = chosen.iter().map(|shape| &shape.profile).collect();
        let piece_bytes = tiles[0] as f64 * profiles[0].bytes[1];
        let (total, discards) =
            (gpu.cycles(&profiles, occupancy, piece_bytes), gpu.discards(&profiles));
        let groups = gpu.units * resident;
        let slack = slack(&tiles, piece_bytes, groups, gpu);
        let tickets = Tickets::new(tiles, slack);
        let fusion = Some(Fusion { cuts, tickets, groups, ring: None, discards });
        Some(Launch { fusion, ..launch(&chosen, occupancy, total, gpu) })
    };
    let mut found: Vec<Launch> = settings.iter().filter_map(fuse).collect();
    found.sort_by(|a, b| a.cycles.total_cmp(&b.cycles));
    found.truncate(count);
    found
}

//! From candidates to launches: how many groups run at once, and with what registers and memory.

use super::candidates::GpuCandidate;
use super::device::Gpu;
use super::preferences::score;
use super::profile::Profile;
use super::registers;
use super::time::{self, Conditions, Pieces, waits_for_host};
use crate::planner::choice::{Cost, KernelChoice};
use crate::planner::recipe::{KernelRecipe, Occupancy};
use crate::problem::Precision;
use crate::schedule::{Alignment, Fusion, GpuLaunch, GpuPass, Launch, Place, RootSource};

pub fn conditions(occupancy: Occupancy, pieces: Option<Pieces>, gpu: &Gpu) -> Conditions {
    let (units, cache_bytes, resident) = (gpu.units, gpu.cache_bytes, occupancy.resident);
    Conditions { units, cache_bytes, resident, registers: gpu.registers_each(occupancy), pieces }
}

pub fn cost(passes: &[&Profile], occupancy: Occupancy, pieces: Option<Pieces>, gpu: &Gpu) -> Cost {
    let conditions = conditions(occupancy, pieces, gpu);
    let cycles = time::cycles(passes, &conditions, &gpu.rates);
    let wanted = passes.iter().map(|pass| pass.registers).fold(0, u64::max);
    let caution = registers::prefer_no_spills(wanted, conditions.registers, gpu);
    Cost { cycles, score: score(cycles, passes) * caution }
}

/// Computing roots spares a buffer argument, which pays only if the host is what takes the time.
fn root_source(passes: &[&GpuCandidate], cycles: f64, gpu: &Gpu) -> RootSource {
    let mut multipliers = passes.iter().flat_map(|candidate| candidate.pass.multipliers());
    let only_roots =
        multipliers.all(|by| matches!(by.place, Place::Operand(_)) || by.is_phase_factors());
    // The saving is known only of NVIDIA's driver, and Intel's CPU compiler gets such roots wrong
    // across a barrier. Most GPUs have little arithmetic to spare in double precision.
    let able = gpu.caps_registers && gpu.precision == Precision::Single;
    if able && only_roots && waits_for_host(cycles, &gpu.rates) {
        RootSource::Computed
    } else {
        RootSource::Tables
    }
}

pub fn choice(
    passes: &[&GpuCandidate],
    occupancy: Occupancy,
    fusion: Option<Fusion>,
    cost: Cost,
    gpu: &Gpu,
) -> KernelChoice {
    let needed = passes.iter().map(|candidate| candidate.profile.local_bytes).fold(0, u64::max);
    let mapped = |GpuCandidate { recipe, pass, .. }: &GpuCandidate| GpuPass {
        pass: (**pass).clone(),
        items: recipe.items,
        parts: recipe.parts,
        alignment: Alignment::default(),
    };
    let launch = GpuLaunch {
        passes: passes.iter().copied().map(mapped).collect(),
        fusion,
        group_size: occupancy.group_size,
        registers: gpu.caps_registers.then(|| gpu.registers_each(occupancy)),
        exchange_bytes: gpu.exchange_budget(needed, occupancy),
        banks: gpu.banks(),
        roots: root_source(passes, cost.cycles, gpu),
    };
    let passes = passes.iter().map(|candidate| candidate.recipe.clone()).collect();
    KernelChoice {
        recipe: KernelRecipe::Gpu { occupancy, passes },
        launch: Launch::Gpu(launch),
        cost,
    }
}

/// A candidate, and how it would fill a compute unit.
pub struct Ranked<'a> {
    pub candidate: &'a GpuCandidate,
    pub occupancy: Occupancy,
    score: f64,
}

/// The `count` ways to run one of `candidates` that have the lowest `score`.
pub fn ranked<'a>(
    candidates: &'a [GpuCandidate],
    gpu: &Gpu,
    count: usize,
    score: impl Fn(&GpuCandidate, Occupancy) -> f64,
) -> Vec<Ranked<'a>> {
    let ways = candidates.iter().flat_map(|candidate| {
        gpu.occupancies(candidate.profile.need()).map(move |occupancy| (candidate, occupancy))
    });
    let scored = |(candidate, occupancy)| Ranked {
        candidate,
        occupancy,
        score: score(candidate, occupancy),
    };
    let mut ranked: Vec<Ranked> = ways.map(scored).collect();
    if ranked.len() > count {
        ranked.select_nth_unstable_by(count, |a, b| a.score.total_cmp(&b.score));
        ranked.truncate(count);
    }
    ranked.sort_by(|a, b| a.score.total_cmp(&b.score));
    ranked
}

/// A kernel of one pass.
pub fn lone(candidate: &GpuCandidate, occupancy: Occupancy, gpu: &Gpu) -> KernelChoice {
    choice(&[candidate], occupancy, None, cost(&[&candidate.profile], occupancy, None, gpu), gpu)
}

/// The best `count` of those.
pub fn lone_choices(candidates: &[GpuCandidate], gpu: &Gpu, count: usize) -> Vec<KernelChoice> {
    let score = |own: &GpuCandidate, occupancy| cost(&[&own.profile], occupancy, None, gpu).score;
    let best = ranked(candidates, gpu, count, score).into_iter();
    best.map(|way| lone(way.candidate, way.occupancy, gpu)).collect()
}

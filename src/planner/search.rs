//! Takes each decomposition through to whole recipes, and ranks them.

use std::collections::HashMap;
use std::rc::Rc;

use opencl3::error_codes::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES};

use super::choice::{Cost, KernelChoice};
use super::factoring::{Factoring, Room, Sorting};
use super::gpu::{GpuCandidate, ShortList};
use super::memory::{Assignment, BufferedPass, MOST_SLICED_SCRATCH};
use super::recipe::{Arrangement, Pitch, Recipe};
use super::task::{Model, Task, one_entry};
use super::{algorithm, cpu, decomposition, gpu};
use crate::envelope::Envelope;
use crate::error::{Error, Result};
use crate::problem::{Kind, Problem};
use crate::schedule::{Access, CPU_CACHE_LINE_BYTES, Term};

const MOST_FUSED_PASSES: usize = 3;
const LEAST_TILE_POINTS: u64 = 16;

#[derive(Clone, Debug)]
pub struct Proposal {
    pub recipe: Recipe,
    pub cost: Cost,
    pub scratch_bytes: u64,
}

struct Search<'a> {
    task: Task<'a>,
    /// Kernels to keep for each choice: 1, or more for measuring.
    count: usize,
    candidates: HashMap<BufferedPass, Rc<[GpuCandidate]>>,
    short_lists: HashMap<BufferedPass, Rc<ShortList>>,
    lone: HashMap<BufferedPass, Vec<Rc<KernelChoice>>>,
    found: Vec<Proposal>,
}

fn total(kernels: &[Rc<KernelChoice>]) -> Cost {
    kernels.iter().map(|kernel| kernel.cost).sum()
}

impl<'a> Search<'a> {
    fn new(problem: &'a Problem, envelope: &'a Envelope, count: usize) -> Self {
        let (candidates, short_lists, lone, found) = Default::default();
        Self { task: Task::new(problem, envelope), count, candidates, short_lists, lone, found }
    }

    fn room(&self, first_axis: Option<usize>, scarce_scratch: bool) -> Room {
        let problem = self.task.problem;
        let (tile_points, most_legs, wide_bytes) = match &self.task.model {
            Model::Gpu(gpu) => (gpu.tile_points(), gpu::most_legs(gpu), gpu.line.bytes),
            Model::Cpu(cpu) => (cpu.tile_points(), u64::MAX, 4 * CPU_CACHE_LINE_BYTES),
        };
        let repeats = problem.batch_axes().filter(|repeat| repeat.n > 1);
        let strides = repeats.map(|r| r.in_stride).chain(problem.axes.iter().map(|a| a.in_stride));
        Room {
            tile_points,
            most_legs,
            wide: wide_bytes / problem.precision.complex_bytes(),
            contiguous: first_axis.map(|axis| problem.axes[axis].in_stride) == strides.min(),
            largest_butterfly: match &self.task.model {
                Model::Gpu(gpu) => gpu::largest_butterfly(gpu),
                Model::Cpu(_) => 0,
            },
            scarce_scratch,
        }
    }

    fn wanted_scratch(&self) -> u64 {
        if self.task.problem.avoid_scratch { 0 } else { self.task.most_scratch }
    }

    /// Whether what has been found is faster than these passes could be.
    fn is_hopeless(&self, passes: &[BufferedPass]) -> bool {
        let (Model::Gpu(gpu), 1) = (&self.task.model, self.count) else { return false };
        let bytes = |access: &Access| {
            let len = |term: &Term| if term.is_half_spectrum() { term.len / 2 } else { term.len };
            let points: f64 = access.terms.iter().map(|term| len(term) as f64).product();
            points * access.point_bytes(gpu.precision) as f64
        };
        let moved = passes.iter().map(|pass| bytes(&pass.ends.load) + bytes(&pass.ends.store));
        let least = gpu::least_cycles(moved.sum::<f64>() / gpu.units as f64, &gpu.rates);
        let mut admitted = self.found.iter().filter(|p| p.scratch_bytes <= self.wanted_scratch());
        admitted.any(|proposal| proposal.cost.score < least)
    }

    /// The best `count` kernels that make just these passes.
    fn choices(&mut self, passes: &[BufferedPass]) -> Vec<Rc<KernelChoice>> {
        let Self { task, count, candidates, short_lists, lone, .. } = self;
        let mut candidates = |pass: BufferedPass, gpu| {
            let entry = candidates.entry(pass);
            entry.or_insert_with_key(|pass| gpu::candidates(pass, gpu).into()).clone()
        };
        let shared = |choices: Vec<KernelChoice>| choices.into_iter().map(Rc::new).collect();
        match (passes, &task.model) {
            ([pass], model) => {
                let mut choices = |pass: &BufferedPass| match model {
                    Model::Gpu(gpu) => {
                        gpu::lone_choices(&candidates(pass.clone(), gpu), gpu, *count)
                    }
                    Model::Cpu(cpu) => cpu::choices(pass, cpu, *count),
                };
                let entry = lone.entry(pass.clone().merged(&[]));
                entry.or_insert_with_key(|pass| shared(choices(pass))).clone()
            }
            (_, Model::Cpu(_)) => Vec::new(),
            (_, Model::Gpu(gpu)) => {
                let Some(cuts) = gpu::cut_dims(passes, task.problem, gpu) else {
                    return Vec::new();
                };
                let short_list = |pass: &BufferedPass| {
                    let entry = short_lists.entry(pass.clone().merged(&cuts));
                    let make = |pass: &BufferedPass| {
                        ShortList::new(&candidates(pass.clone(), gpu), gpu, *count).into()
                    };
                    entry.or_insert_with_key(make).clone()
                };
                let lists: Vec<Rc<ShortList>> = passes.iter().map(short_list).collect();
                shared(gpu::fused_choices(&lists, &cuts, gpu, *count))
            }
        }
    }

    /// The best ways to share `passes` out among kernels, by dynamic programming.
    fn sequences(&mut self, passes: &[BufferedPass]) -> Vec<Vec<Rc<KernelChoice>>> {
        let mut reaching = vec![vec![Vec::new()]];
        for end in 1..=passes.len() {
            let mut found: Vec<Vec<Rc<KernelChoice>>> = Vec::new();
            for start in end.saturating_sub(MOST_FUSED_PASSES)..end {
                // Runners-up are paired off in order, which shows each of them once.
                let before = reaching[start].iter().cycle();
                let pairs = self.choices(&passes[start..end]).into_iter().zip(before);
                found.extend(pairs.map(|(kernel, before)| [&before[..], &[kernel]].concat()));
            }
            found.sort_by(|a, b| total(a).score.total_cmp(&total(b).score));
            found.truncate(if end == passes.len() { usize::MAX } else { self.count });
            reaching.push(found);
        }
        reaching.pop().unwrap_or_default()
    }

    /// Adds the recipes for `buffers` whose scratch takes at most `most_bytes` in the whole class.
    fn propose(
        &mut self,
        factorings: &[Factoring],
        arrangement: Arrangement,
        buffers: &Assignment,
        most_bytes: u64,
    ) {
        for kernels in self.sequences(&buffers.passes) {
            let mut launches: Vec<_> = kernels.iter().map(|kernel| kernel.launch.clone()).collect();
            let slicing = self.task.slicing(&mut launches, buffers);
            if slicing.held.saturating_mul(buffers.scratch_each) <= most_bytes {
                let (cost, scratch_bytes) = (total(&kernels), slicing.scratch_bytes);
                let kernels = kernels.iter().map(|kernel| kernel.recipe.clone()).collect();
                let recipe = Recipe {
                    factorings: factorings.to_vec(),
                    arrangement,
                    sliced_axis: 0,
                    kernels,
                };
                self.found.push(Proposal { recipe, cost, scratch_bytes });
            }
        }
    }

    fn try_decomposition(&mut self, factorings: &[Factoring]) {
        let Task { problem, envelope, batch, .. } = self.task;
        // Backward, sorting early would take a second scratch buffer.
        let sorting =
            if problem.kind == Kind::HermitianToReal { Sorting::Late } else { Sorting::Early };
        let mut arrangement = Arrangement { sorting, pitch: Pitch::Packed };
        let mut packed = self.task.assignment(factorings, arrangement);
        let long_line =
            problem.kind == Kind::Complex && (factorings.len(), packed.passes.len()) == (1, 2);
        if envelope.extras.discards && long_line && packed.scratch_each > 0 {
            // The second pass then loads whole rows of scratch, which it can discard.
            arrangement.sorting = Sorting::Late;
            packed = self.task.assignment(factorings, arrangement);
        }
        if self.is_hopeless(&packed.passes) {
            return;
        }
        self.propose(factorings, arrangement, &packed, u64::MAX);
        let on_gpu = matches!(self.task.model, Model::Gpu(_));
        if on_gpu && packed.scratch_each > 0 && batch > 4 && gpu::preferences::may_pad_rows(problem)
        {
            arrangement.pitch = Pitch::Padded;
            let padded = self.task.assignment(factorings, arrangement);
            // Padding must not take more scratch than any batch of the class would without it.
            let unpadded = packed.scratch_each.saturating_mul(batch / 4 + 1);
            if padded.scratch_each > packed.scratch_each {
                self.propose(factorings, arrangement, &padded, unpadded);
            }
        }
    }

    fn run(mut self, scarce_scratch: bool) -> Result<Vec<Proposal>> {
        let axes = algorithm::axis_transforms(self.task.problem);
        let mut room = self.room(axes.first().map(|transform| transform.axis), scarce_scratch);
        // Decompositions are chosen by a rough size, so all of them may turn out too large.
        while self.found.is_empty() && room.tile_points >= LEAST_TILE_POINTS {
            for factorings in decomposition::short_list(&axes, &room) {
                self.try_decomposition(&factorings);
            }
            room.tile_points /= 2;
        }
        let Some(least) = self.found.iter().map(|proposal| proposal.scratch_bytes).min() else {
            let text = "no schedule fits this device's work-groups and local memory";
            return Err(Error::opencl(CL_OUT_OF_RESOURCES, text));
        };
        let (most, wanted) = (self.task.most_scratch, self.wanted_scratch());
        if least > most {
            let text =
                format!("the transform needs {least} bytes of scratch, but may have only {most}");
            return Err(Error::opencl(CL_MEM_OBJECT_ALLOCATION_FAILURE, text));
        }
        let allowed = if least <= wanted { wanted } else { most };
        self.found.retain(|proposal| proposal.scratch_bytes <= allowed);
        self.found.sort_by(|a, b| a.cost.score.total_cmp(&b.cost.score));
        Ok(self.found)
    }
}

fn sliced_along_batch(
    problem: &Problem,
    envelope: &Envelope,
    count: usize,
) -> Result<Vec<Proposal>> {
    let run = |scarce_scratch| Search::new(problem, envelope, count).run(scarce_scratch);
    match problem.avoid_scratch || problem.scratch_cap.is_some() {
        true => run(true),
        // The device's largest buffer is a cap too.
        false => run(false).or_else(|_| run(true)),
    }
}

/// For each kernel of `recipe`, the best `count` that could take its place.
pub fn kernel_choices(
    problem: &Problem,
    envelope: &Envelope,
    recipe: &Recipe,
    count: usize,
) -> Option<Vec<Vec<Rc<KernelChoice>>>> {
    let inner = (0..recipe.sliced_axis).try_fold(problem.clone(), |outer, _| one_entry(&outer))?;
    let mut search = Search::new(&inner, envelope, count);
    let passes = search.task.assignment(&recipe.factorings, recipe.arrangement).passes;
    let choices = |kernel| Some(search.choices(passes.get(recipe.passes_of(kernel))?));
    (0..recipe.kernels.len()).map(choices).collect()
}

/// Recipes for `problem`, the best first, with up to `count` choices of each kernel.
pub fn proposals(problem: &Problem, envelope: &Envelope, count: usize) -> Result<Vec<Proposal>> {
    let whole = sliced_along_batch(problem, envelope, count);
    if whole.as_ref().is_ok_and(|found| found[0].scratch_bytes <= MOST_SLICED_SCRATCH) {
        return whole;
    }
    // One entry of the batch is too much, so slices are cut from the next repeated axis.
    let Some(inner) = one_entry(problem) else { return whole };
    let mut found = proposals(&inner, envelope, count)?;
    found.iter_mut().for_each(|proposal| proposal.recipe.sliced_axis += 1);
    Ok(found)
}

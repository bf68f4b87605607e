//! The search for a faster plan than the model's.
//!
//! Compiling a kernel takes far longer than timing it, so each stage spends its compiles where the
//! stage before found speed. Every time is that of a whole schedule, in which each kernel finds the
//! caches as its neighbours leave them, and is kept as a ratio to the model's time in the same stage.

use std::fmt;
use std::time::{Duration, Instant};

use opencl3::error_codes::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY};

use super::arena::{Arena, Sizes, short_of_memory};
use super::outlook::{Rival, Subject};
use super::store::{self, Verdict};
use super::timing::{Stopwatch, Timer};
use crate::error::{Error, ErrorKind, Result};
use crate::log;
use crate::opencl::{Context, Device};
use crate::planner::{self, Recipe};
use crate::problem::Problem;
use crate::runtime::baked::Baked;
use crate::schedule::Schedule;

pub const DEFAULT_PASSES: usize = 48;
/// The beliefs of another outlook are followed only if its choice has at most this ratio to ours.
const CONVERTING: f64 = 0.97;
/// The second best skeleton is varied too if it is within this factor of the best.
const CLOSE: f64 = 1.08;

const HEAT_SECONDS: f64 = 1e-3;
const HEAT_ROUNDS: usize = 3;
/// A rival that is slower than the fastest by this factor is not timed in a further round.
const HOPELESS: f64 = 1.25;
const FINALISTS: usize = 3;
const FINAL_SECONDS: f64 = 3e-3;
const FINAL_ROUNDS: usize = 8;
const LEAST_FINAL_ROUNDS: usize = 3;
/// A winner has at most this ratio in three rounds of four.
const CLEARLY_FASTER: f64 = 0.985;

#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// The most to compile. A kernel that fuses several counts for each.
    pub passes: usize,
    /// From when the model's choice has been built.
    pub limit: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ContestStage {
    /// What the planner chooses in each outlook.
    Outlooks,
    /// Other skeletons, in the outlook that did best.
    Skeletons,
    /// The leading skeletons, with one kernel exchanged at a time.
    Kernels,
    /// Those with the best of each kernel, and the fastest so far, timed with more care.
    Final,
}

impl ContestStage {
    /// The share of the effort that may be spent when its compiling ends.
    fn share(self) -> f64 {
        match self {
            Self::Outlooks | Self::Skeletons => 0.4,
            Self::Kernels | Self::Final => 1.0,
        }
    }
}

struct Entry {
    rival: Rival,
    baked: Baked,
    /// The entry that it is a variation of.
    parent: Option<usize>,
    /// Its time over the model's. Infinite until it is known, and if it does not run.
    ratio: f64,
    /// Whether the next heat must time it.
    is_due: bool,
}

pub struct Contest {
    subject: Subject,
    model: Baked,
    entries: Vec<Entry>,
    stage: ContestStage,
    effort: Effort,
    most_scratch: u64,
    passes_compiled: usize,
    start: Instant,
    longest_compile: Duration,
    is_cut_short: bool,
}

pub struct Outcome {
    pub(super) verdict: Verdict,
    /// The schedule that won, and its time over that of the model's choice.
    pub schedule: Schedule,
    pub ratio: f64,
    pub rivals: usize,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { verdict, ratio, rivals, .. } = self;
        match &verdict.winner {
            Some(Rival { outlook, recipe }) => write!(
                f,
                "the best of {rivals} is {:.3} times as fast as the model's plan: {recipe} (outlook {outlook})",
                ratio.recip()
            ),
            None => write!(f, "none of {rivals} is clearly faster than the model's plan"),
        }?;
        verdict.cut_short_at.map_or(Ok(()), |limit| write!(f, "; cut short at {limit:.1?}"))
    }
}

/// A rival that the device refuses is out. But a lack of memory may pass, so it ends the contest
/// with no verdict.
fn pass_over(rival: &Rival, error: Error) -> Result<()> {
    if let ErrorKind::OpenCl(CL_OUT_OF_HOST_MEMORY | CL_MEM_OBJECT_ALLOCATION_FAILURE) = error.kind
    {
        return Err(error);
    }
    log::note(format_args!("passing over {}: {error}", rival.recipe));
    Ok(())
}

impl Contest {
    /// Builds the model's choice. Fails if the device cannot spare the memory to measure in.
    pub fn new(
        context: &Context,
        device: &Device,
        problem: &Problem,
        effort: Effort,
    ) -> Result<Self> {
        let subject = Subject::new(context, device, problem)?;
        let spare = Sizes::of(&subject.target, &subject.problem)?.spare;
        let model = Baked::new(context, device, &subject.problem)?;
        if model.scratch_bytes() > spare {
            return Err(short_of_memory());
        }
        Ok(Self {
            most_scratch: if problem.avoid_scratch { model.scratch_bytes() } else { spare },
            subject,
            model,
            entries: Vec::new(),
            stage: ContestStage::Outlooks,
            effort,
            passes_compiled: 0,
            start: Instant::now(),
            longest_compile: Duration::ZERO,
            is_cut_short: false,
        })
    }

    /// Goes through all stages.
    pub fn hold(&mut self, stopwatch: &dyn Stopwatch) -> Result<Outcome> {
        loop {
            self.compile()?;
            if let Some(outcome) = self.time(stopwatch)? {
                return Ok(outcome);
            }
        }
    }

    /// Replaces any stored verdict.
    pub fn store(&self, outcome: &Outcome) -> Result<()> {
        store::write(&self.subject, &outcome.verdict);
        let is_stored = store::read(&self.subject).as_ref() == Some(&outcome.verdict);
        let unwritten = || Error::bad_value("the plan cannot be written to CLFFT_CACHE_PATH");
        is_stored.then_some(()).ok_or_else(unwritten)
    }

    /// Whether work that takes `expected` would end within this share of the time limit.
    fn has_time(&mut self, share: f64, expected: Duration) -> bool {
        let end = (self.start.elapsed() + expected).as_secs_f64();
        let has_time = end <= share * self.effort.limit.as_secs_f64();
        self.is_cut_short |= !has_time;
        has_time
    }

    /// The entries that ran, the fastest first.
    fn ranking(&self) -> Vec<usize> {
        let ratio = |&index: &usize| self.entries[index].ratio;
        let mut ranking: Vec<usize> =
            (0..self.entries.len()).filter(|i| ratio(i).is_finite()).collect();
        ranking.sort_by(|a, b| ratio(a).total_cmp(&ratio(b)));
        ranking
    }

    /// The first half of a stage, which does not mind what else the machine is doing.
    pub fn compile(&mut self) -> Result<()> {
        let share = self.stage.share();
        // The rest of the time is for timing.
        let time_share = share.min(0.75);
        if self.stage != ContestStage::Final && !self.has_time(time_share, self.longest_compile) {
            return Ok(());
        }
        for (rival, parent) in self.nominees() {
            // Kernels that have done well apart are put together for nothing.
            let is_affordable = self.stage == ContestStage::Final
                || (self.passes_compiled as f64) < share * self.effort.passes as f64
                    && self.has_time(time_share, self.longest_compile);
            if !is_affordable {
                break;
            }
            let start = Instant::now();
            self.enter(&rival, parent).or_else(|error| pass_over(&rival, error))?;
            self.longest_compile = self.longest_compile.max(start.elapsed());
        }
        Ok(())
    }

    /// The stage's rivals, the likeliest first, each with its parent.
    fn nominees(&self) -> Vec<(Rival, Option<usize>)> {
        let Subject { problem, outlooks, .. } = &self.subject;
        let root = |outlook, recipe| (Rival { outlook, recipe }, None);
        match self.stage {
            ContestStage::Outlooks => {
                let choice =
                    |(index, envelope)| Some(root(index, planner::recipe(problem, envelope).ok()?));
                outlooks.iter().enumerate().filter_map(choice).collect()
            }
            ContestStage::Skeletons => {
                let best = self.ranking().first().map(|&index| &self.entries[index]);
                let outlook = best
                    .filter(|best| best.ratio <= CONVERTING)
                    .map_or(0, |best| best.rival.outlook);
                let recipes = planner::skeletons(problem, &outlooks[outlook]).unwrap_or_default();
                recipes.into_iter().map(|recipe| root(outlook, recipe)).collect()
            }
            ContestStage::Kernels => self.variations(),
            ContestStage::Final => {
                (0..self.entries.len()).filter_map(|index| self.combination(index)).collect()
            }
        }
    }

    /// The leader gets two for each of the runner-up's.
    fn variations(&self) -> Vec<(Rival, Option<usize>)> {
        let (ranking, mut all) = (self.ranking(), Vec::new());
        let is_close =
            |&&index: &&usize| self.entries[index].ratio <= CLOSE * self.entries[ranking[0]].ratio;
        for (&parent, pace) in ranking.iter().take_while(is_close).zip([1, 2]) {
            let &Rival { outlook, ref recipe } = &self.entries[parent].rival;
            let recipes =
                planner::variations(&self.subject.problem, &self.subject.outlooks[outlook], recipe);
            all.extend(
                (1..)
                    .zip(recipes)
                    .map(|(turn, recipe)| (turn * pace, (Rival { outlook, recipe }, Some(parent)))),
            );
        }
        all.sort_by_key(|(turn, _)| *turn);
        all.into_iter().map(|(_, nominee)| nominee).collect()
    }

    /// An entry with each kernel taken from the fastest variation that has another, if any gained.
    fn combination(&self, parent: usize) -> Option<(Rival, Option<usize>)> {
        let Entry { rival: Rival { outlook, recipe: base }, ratio, .. } = &self.entries[parent];
        let mut recipe: Recipe = base.clone();
        let slowest_first = self.ranking().into_iter().rev().map(|index| &self.entries[index]);
        for child in slowest_first.filter(|own| own.parent == Some(parent) && own.ratio < *ratio) {
            for (index, kernel) in child.rival.recipe.kernels.iter().enumerate() {
                if *kernel != base.kernels[index] {
                    recipe.kernels[index] = kernel.clone();
                }
            }
        }
        (recipe != *base).then_some((Rival { outlook: *outlook, recipe }, None))
    }

    fn enter(&mut self, rival: &Rival, parent: Option<usize>) -> Result<()> {
        let Subject { target, problem, .. } = &self.subject;
        let schedule = self.subject.schedule(rival, problem)?;
        let entered = || self.entries.iter().map(|entry| entry.baked.schedule());
        if schedule.scratch_bytes > self.most_scratch || entered().any(|own| *own == schedule) {
            return Ok(());
        }
        let built = || entered().chain([self.model.schedule()]).flat_map(|own| &own.launches);
        let new = schedule.launches.iter().filter(|&launch| !built().any(|own| own == launch));
        self.passes_compiled += new.map(|launch| launch.passes().len()).sum::<usize>();
        let baked = Baked::from_schedule(&target.context, &target.device, problem, schedule)?;
        if target.facts.compiles_at_launch() {
            // SAFETY: both are of the subject.
            unsafe { Arena::new(target, problem, baked.scratch_bytes())?.run(&baked, 1) }?;
        }
        // Small gains show only against a parent that is timed in the same heat.
        parent.inspect(|&parent| self.entries[parent].is_due = true);
        self.entries.push(Entry {
            rival: rival.clone(),
            baked,
            parent,
            ratio: f64::INFINITY,
            is_due: true,
        });
        Ok(())
    }

    /// The second half of a stage, which wants the device to itself. The last gives the outcome.
    pub fn time(&mut self, stopwatch: &dyn Stopwatch) -> Result<Option<Outcome>> {
        let (target, problem) = (self.subject.target.clone(), self.subject.problem.clone());
        let scratch = self.entries.iter().map(|entry| entry.baked.scratch_bytes());
        let scratch = scratch.fold(self.model.scratch_bytes(), u64::max);
        let arena = || Arena::new(&target, &problem, scratch);
        if self.entries.iter().any(|entry| entry.is_due) && self.has_time(0.9, Duration::ZERO) {
            self.heat(&mut arena()?, stopwatch)?;
        }
        self.stage = match self.stage {
            ContestStage::Outlooks => ContestStage::Skeletons,
            ContestStage::Skeletons => ContestStage::Kernels,
            ContestStage::Kernels => ContestStage::Final,
            ContestStage::Final => {
                let finalists = self.finalists();
                let is_open = !finalists.is_empty() && self.has_time(1.0, Duration::ZERO);
                let winner =
                    if is_open { self.decide(&finalists, &mut arena()?, stopwatch)? } else { None };
                return Ok(Some(self.outcome(winner)));
            }
        };
        Ok(None)
    }

    /// Gives each entry that is due a ratio. Disturbances only add time, so the least is taken.
    fn heat(&mut self, arena: &mut Arena, stopwatch: &dyn Stopwatch) -> Result<()> {
        // SAFETY: the arena and all plans are of the subject.
        let mut timer = unsafe { Timer::new(arena, stopwatch, &self.model, HEAT_SECONDS) }?;
        let due = (0..self.entries.len()).filter(|&index| self.entries[index].is_due);
        let mut times: Vec<(usize, f64)> = due.map(|index| (index, f64::INFINITY)).collect();
        let mut model = f64::INFINITY;
        for round in 0..HEAT_ROUNDS {
            model = model.min(timer.time(&self.model)?);
            let fastest = times.iter().map(|(_, time)| *time).fold(model, f64::min);
            for (index, least) in &mut times {
                // One disturbed timing must not put a rival out, so all get a second.
                let is_hopeful = round < 2 || *least <= HOPELESS * fastest;
                if is_hopeful && self.has_time(0.9, Duration::ZERO) {
                    let Entry { baked, rival, .. } = &self.entries[*index];
                    match timer.time(baked) {
                        Ok(time) => *least = least.min(time),
                        Err(error) => pass_over(rival, error)?,
                    }
                }
            }
            if !self.has_time(0.9, Duration::ZERO) {
                break;
            }
        }
        for (index, least) in times {
            let entry = &mut self.entries[index];
            (entry.ratio, entry.is_due) = (least / model, false);
            let Rival { outlook, recipe } = &entry.rival;
            log::note(format_args!(
                "timed {:.3} of the model's plan: {recipe} (outlook {outlook})",
                entry.ratio
            ));
        }
        Ok(())
    }

    fn finalists(&self) -> Vec<usize> {
        let is_hopeful = |&index: &usize| {
            let Entry { ratio, baked, .. } = &self.entries[index];
            *ratio < 1.0 && baked.schedule() != self.model.schedule()
        };
        self.ranking().into_iter().filter(is_hopeful).take(FINALISTS).collect()
    }

    /// The fastest of those that are clearly faster than the model's choice and give its result.
    fn decide(
        &mut self,
        finalists: &[usize],
        arena: &mut Arena,
        stopwatch: &dyn Stopwatch,
    ) -> Result<Option<usize>> {
        // SAFETY: the arena and all plans are of the subject.
        let mut timer = unsafe { Timer::new(arena, stopwatch, &self.model, FINAL_SECONDS) }?;
        let mut ratios = vec![Vec::new(); finalists.len()];
        let (mut before, mut last_round) = (timer.time(&self.model)?, Duration::ZERO);
        while ratios[0].len() < FINAL_ROUNDS && self.has_time(1.0, last_round) {
            let start = Instant::now();
            let time = |&index: &usize| timer.time(&self.entries[index].baked);
            let times: Vec<f64> = finalists.iter().map(time).collect::<Result<_>>()?;
            let after = timer.time(&self.model)?;
            // The model has the benefit of the doubt.
            ratios.iter_mut().zip(times).for_each(|(own, time)| own.push(time / before.min(after)));
            (before, last_round) = (after, start.elapsed());
        }
        let mut faster = Vec::new();
        for (&index, mut own) in finalists.iter().zip(ratios) {
            own.sort_by(f64::total_cmp);
            let rounds = own.len();
            if rounds >= LEAST_FINAL_ROUNDS && own[rounds - 1 - rounds / 4] <= CLEARLY_FASTER {
                self.entries[index].ratio = own[rounds / 2];
                faster.push(index);
            }
        }
        if faster.is_empty() {
            return Ok(None);
        }
        faster.sort_by(|&a, &b| self.entries[a].ratio.total_cmp(&self.entries[b].ratio));
        // SAFETY: as above.
        let mut fingerprint = |baked| unsafe { arena.fingerprint(baked) };
        let trusted = fingerprint(&self.model)?;
        for index in faster {
            let Entry { baked, rival, .. } = &self.entries[index];
            if fingerprint(baked)?.agrees_with(&trusted) {
                return Ok(Some(index));
            }
            log::note(format_args!("passing over {}: its result is not the model's", rival.recipe));
        }
        Ok(None)
    }

    fn outcome(&self, winner: Option<usize>) -> Outcome {
        let winner = winner.map(|index| &self.entries[index]);
        let outcome = Outcome {
            verdict: Verdict {
                winner: winner.map(|entry| entry.rival.clone()),
                cut_short_at: self.is_cut_short.then_some(self.effort.limit),
            },
            schedule: winner.map_or(&self.model, |entry| &entry.baked).schedule().clone(),
            ratio: winner.map_or(1.0, |entry| entry.ratio),
            rivals: self.entries.len(),
        };
        log::note(format_args!("measured {}: {outcome}", self.subject.problem.summary()));
        outcome
    }
}

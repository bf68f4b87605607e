//! Plans or runs numbered cases in worker processes, and reports on them.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use clFFT::capi::CLFFT_DEVICE_NO_DOUBLE;
use clFFT::envelope::Envelope;
use clFFT::planner;
use clFFT::problem::Problem;
use clFFT::schedule::Schedule;

use crate::case::Case;
use crate::coverage::{self, Candidate};
use crate::fixtures::Fixtures;
use crate::gpu::{Gpu, Guarded};
use crate::options::{Profile, variable};
use crate::plan::{Attached, Plan};
use crate::{expected, trial, workers};

/// Prints past the harness's capture, so that a run that passes also shows its figures.
pub fn say(text: &str) {
    std::io::stderr().write_all(format!("{text}\n").as_bytes()).unwrap();
}

pub type Job<'a> = (&'a Profile, usize);

pub struct Suite<'a> {
    test: &'a str,
    case: &'a (dyn Fn(usize) -> Case + Sync),
    failures: Vec<String>,
}

impl<'a> Suite<'a> {
    /// `test` is the name of the calling test. Gives `None` if this process was only to work for
    /// another, or to run one case, and has done so.
    pub fn open(test: &'a str, case: &'a (dyn Fn(usize) -> Case + Sync)) -> Option<Self> {
        if workers::is_worker() {
            let bench = Bench::open();
            workers::serve(|request| {
                let (verb, index) = request.split_once(' ').unwrap();
                let case = case(index.parse().unwrap());
                let work = || match verb {
                    "plan" => bench.plan(&case),
                    _ => Ok(format!("{}\n{}", bench.gpu.name(), bench.run(&case)?)),
                };
                let outcome = catch_unwind(AssertUnwindSafe(work));
                let outcome = outcome.unwrap_or_else(|_| Err("the test panicked".into()));
                outcome.map_or_else(|why| format!("-{why}"), |reply| format!("+{reply}"))
            });
        } else if let Some(index) = variable("PLANS_ONLY") {
            let (bench, case) = (Bench::open(), case(index));
            say(&format!("{case}\n{}", bench.schedule_text(&case)));
            say(&bench.run(&case).unwrap_or_else(|why| panic!("{why}")));
        } else {
            return Some(Self { test, case, failures: Vec::new() });
        }
        None
    }

    /// The replies of the jobs that succeeded.
    fn distribute(&mut self, verb: &str, jobs: &[Job]) -> BTreeMap<usize, String> {
        let requests: Vec<_> =
            jobs.iter().map(|&(profile, index)| (profile, format!("{verb} {index}"))).collect();
        let mut replies = BTreeMap::new();
        let mut last_word = Instant::now();
        workers::distribute(self.test, &requests, |position, reply| {
            let reply = reply.unwrap_or_else(|why| format!("-{why}"));
            match reply.split_at(1) {
                ("+", text) => drop(replies.insert(position, text.to_string())),
                (_, why) => self.fail(jobs[position], why),
            }
            if last_word.elapsed().as_secs() >= 30 {
                say(&format!("{} of {} passed so far", replies.len(), jobs.len()));
                last_word = Instant::now();
            }
        });
        replies
    }

    fn fail(&mut self, (profile, index): Job, why: &str) {
        const SHOWN_IN_FULL: usize = 50;
        let deciding = [
            "PLANS_SEED",
            "PLANS_MAX_POINTS",
            "PLANS_FEATURES",
            "OCL_ICD_VENDORS",
            "CLFFT_NO_EXTRAS",
        ];
        let inherited = deciding.into_iter().filter_map(|name| Some((name, variable(name)?)));
        let variables =
            inherited.chain(profile.variables()).chain([("PLANS_ONLY", index.to_string())]);
        let settings: String =
            variables.map(|(name, value)| format!("{name}='{value}' ")).collect();
        let program = std::env::current_exe().unwrap();
        let command =
            format!("{settings}{} {}", program.display(), workers::arguments(self.test).join(" "));
        let case = (self.case)(index).to_string();
        if self.failures.len() < SHOWN_IN_FULL {
            say(&format!("\nFAILED plan {index}: {case}\n{why}\nrepeat: {command}"));
        }
        let first_line = |text: &str| text.lines().next().unwrap_or_default().to_string();
        let (case, why) = (first_line(&case), first_line(why));
        self.failures.push(format!("plan {index} [{}] {case}: {why}", profile.limits));
    }

    /// Plans the jobs without compiling them. Those that are refused are left out.
    pub fn survey<'p>(&mut self, jobs: &[Job<'p>]) -> (Vec<Job<'p>>, Vec<Candidate>) {
        let replies = self.distribute("plan", jobs);
        let candidate = |(position, reply): (usize, String)| {
            let (job, case) = (jobs[position], (self.case)(jobs[position].1));
            let (mapping, names) = reply.split_once('\n')?;
            let names = names.lines().map(String::from).collect();
            let cost =
                1.0 + case.points() as f64 / 1e5 + (case.points() * case.transforms()) as f64 / 1e6;
            let profile = format!("{:?}", job.0);
            Some((job, Candidate { profile, mapping: mapping.into(), names, cost }))
        };
        replies.into_iter().filter_map(candidate).unzip()
    }

    /// Runs this shard's part of the jobs, and fails if any job has.
    pub fn run(mut self, jobs: &[Job]) {
        let shard: String = variable("PLANS_SHARD").unwrap_or("0/1".into());
        let numbers = shard.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
        let (first, step) = numbers.filter(|(i, n)| i < n).expect("PLANS_SHARD is like 0/16");
        let jobs: Vec<_> = jobs.iter().copied().skip(first).step_by(step).collect();
        assert!(!jobs.is_empty(), "there is nothing to run");

        let mut tally = BTreeMap::<String, (usize, f64, usize)>::new();
        let mut devices = BTreeSet::new();
        let mut reached = BTreeMap::<String, usize>::new();
        for (position, reply) in self.distribute("run", &jobs) {
            let mut lines = reply.lines();
            devices.extend(lines.next().map(String::from));
            let outcome = lines.next().unwrap();
            lines.for_each(|name| *reached.entry(name.into()).or_default() += 1);
            let (class, error) = outcome.split_once(": ").unwrap_or((outcome, "0"));
            let (count, worst, index) = tally.entry(class.into()).or_default();
            *count += 1;
            if error.parse::<f64>().unwrap() > *worst {
                (*worst, *index) = (error.parse().unwrap(), jobs[position].1);
            }
        }
        say(&format!("\n{}: {} plans on {devices:?}", self.test, jobs.len()));
        for (class, (count, worst, index)) in tally {
            let worst = (worst > 0.0).then(|| format!(", worst error {worst:.2e} (plan {index})"));
            say(&format!("  {count} {class}{}", worst.unwrap_or_default()));
        }
        say(&format!("  schedules: {reached:?}"));
        assert!(
            self.failures.is_empty(),
            "{} failed:\n{}",
            self.failures.len(),
            self.failures.join("\n")
        );
    }
}

/// What a worker plans and runs cases on.
struct Bench {
    gpu: Gpu,
    envelope: Envelope,
    /// The spectrum and the weights of cases that are only planned.
    stand_in: Guarded,
}

impl Bench {
    fn open() -> Self {
        crate::plan::set_up();
        let gpu = Gpu::open();
        let stand_in = Guarded::new(&gpu, String::new(), &[0], false);
        Self { envelope: gpu.envelope(), gpu, stand_in }
    }

    fn schedule(&self, case: &Case) -> Result<(Problem, Schedule), String> {
        let any = Some(&self.stand_in);
        let attached = Attached { spectrum: any, weights: [any; 2], ..Attached::default() };
        let problem = Plan::new(&self.gpu, case, &attached)?.problem()?;
        let schedule = planner::plan(&problem, &self.envelope);
        Ok((problem, schedule.map_err(|error| format!("no schedule: {error}"))?))
    }

    fn schedule_text(&self, case: &Case) -> String {
        self.schedule(case).map_or_else(|why| why, |(_, schedule)| schedule.to_string())
    }

    /// The mapping and the names of what the case exercises, a line each.
    fn plan(&self, case: &Case) -> Result<String, String> {
        let names: Vec<String> = if case.double && !self.envelope.fp64 {
            vec!["double".into(), coverage::DOUBLE_REFUSED.into()]
        } else {
            let traits = match self.schedule(case) {
                Err(_) if case.cap_may_be_too_tight() => return Ok(String::new()),
                Err(why) => return Err(why),
                Ok((problem, schedule)) => coverage::techniques_of(case, &problem, &schedule),
            };
            coverage::properties_of(case).chain(traits.into_iter().map(String::from)).collect()
        };
        Ok(format!("{:?}\n{}", self.envelope.mapping, names.join("\n")))
    }

    /// The kind of outcome and, after a colon, the error. Then the schedule's traits, a line each.
    fn run(&self, case: &Case) -> Result<String, String> {
        let fixtures = Fixtures::new(&self.gpu, case);
        let plan = Plan::new(&self.gpu, case, &fixtures.attached())?;
        match plan.bake(&self.gpu.queue) {
            Err((CLFFT_DEVICE_NO_DOUBLE, _)) if case.double && !self.envelope.fp64 => {
                return Ok("rightly refused for want of fp64".into());
            }
            Ok(()) if case.double && !self.envelope.fp64 => return Err("baked without fp64".into()),
            Err(_) if case.cap_may_be_too_tight() && self.schedule(case).is_err() => {
                return Ok("refused for a tight scratch cap".into());
            }
            baked => baked.map_err(|(_, why)| format!("{why}\n{}", self.schedule_text(case)))?,
        }
        let explained = |why| format!("{why}\n{}", plan.description());
        // A bake that fails falls back on plain kernels, which would leave the fused ones untried.
        let poses = Profile::from_environment().impostor.is_some();
        if poses && !plan.description().contains(&self.schedule_text(case)) {
            return Err(explained("the bake gave up the planned schedule; see CLFFT_LOG".into()));
        }
        let scratch = plan.scratch_bytes()?;
        if case.scratch_cap.is_some_and(|cap| scratch > cap) {
            return Err(explained(format!("{scratch} bytes of scratch exceed the cap")));
        }
        let error = trial::run(&self.gpu, &plan, case, &fixtures).map_err(explained)?;
        let description = plan.description();
        let traits = description.lines().find_map(|line| line.strip_prefix("traits: "));
        let traits = traits.ok_or("the description names no traits")?.replace(", ", "\n");
        Ok(format!("{}: {error:e}\n{traits}", expected::class(case)))
    }
}

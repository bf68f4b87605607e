//! Seeded random plans, made and run through the C API, against a higher-precision reference.
//!
//! Each plan is called twice: the second time in the other direction, at other offsets and with a
//! NaN in one transform. Results must meet the error bounds; gaps, guard zones and out-of-place
//! inputs must stay as they were; callbacks must be called once for each element.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `PLANS_SEED` | Picks the plans (1) |
//! | `PLANS_COUNT` | How many to run |
//! | `PLANS_ONLY` | Runs the plan of this number, in this process, and prints its schedule |
//! | `PLANS_DUMP` | If set, kernels are written to the working directory |
//! | `PLANS_MAX_POINTS` | The most points in a batch (1048576) |
//! | `PLANS_FEATURES` | `complex,primes` allows only those, `-callbacks,-ext` all but those |
//! | `PLANS_JOBS` | Worker processes (one for each core) |
//! | `PLANS_SHARD` | `3/16` runs the fourth of every sixteen plans |
//! | `PLANS_TIMEOUT` | Seconds after which a plan counts as hung (600) |
//! | `PLANS_RUNNER` | The emulator that starts worker processes, as under `make test-arm` |
//! | `PLANS_IMPOSTOR` | Set by `fused_kernels`: pose as NVIDIA's GPU, with this many groups at once |
//!
//! `options::FEATURES` lists the features, and `ext` stands for those of `clFFT_ext.h`. The ignored
//! tests are long or need a large device; they run under the `CLFFT_LIMITS` that they are given. The
//! exception is `fused_kernels`, which `make test-fused` runs on Oclgrind.

mod callbacks;
mod case;
mod corners;
mod coverage;
mod dice;
mod expected;
mod extremes;
mod fixtures;
mod generate;
mod geometry;
mod gpu;
mod impostor;
mod jobs;
mod lengths;
mod options;
mod plan;
mod reference;
mod storage;
mod suite;
mod trial;
mod workers;

use clFFT::schedule::TRAITS;

use case::{Case, Kind, Placement};
use generate::random_case;
use gpu::Gpu;
use options::{Options, Profile, variable};
use suite::{Job, Suite};

/// Compiling is the cost, so thousands of plans are planned and the most telling ones are run.
#[test]
fn every_layout_and_schedule() {
    const CANDIDATES_PER_PROFILE: usize = 300;
    let (options, profiles) = (Options::from_environment(), Profile::all());
    let case = |index| random_case(&options, index);
    let Some(mut suite) = Suite::open("every_layout_and_schedule", &case) else { return };

    let all = 0..profiles.len() * CANDIDATES_PER_PROFILE;
    let jobs: Vec<Job> = all.map(|i| (&profiles[i / CANDIDATES_PER_PROFILE], i)).collect();
    let (jobs, candidates) = suite.survey(&jobs);
    let count = variable("PLANS_COUNT");
    let chosen = coverage::choose(&candidates, count.unwrap_or(80));
    suite.run(&chosen.iter().map(|&i| jobs[i]).collect::<Vec<_>>());

    if count.is_none() && !options.is_narrowed() {
        let mut missed = coverage::required();
        missed.retain(|name| chosen.iter().all(|&i| !candidates[i].names.contains(name)));
        assert!(missed.is_empty(), "no plan reached {missed:?}");
    }
}

/// Each family's part plans a few cases, and runs the one that exercises most.
#[test]
fn every_family() {
    const CANDIDATES_PER_PART: usize = 12;
    let (options, profiles) = (Options::from_environment(), Profile::parts());
    let case = |index| random_case(&options, index);
    let Some(mut suite) = Suite::open("every_family", &case) else { return };

    let all = 0..profiles.len() * CANDIDATES_PER_PART;
    let jobs: Vec<Job> = all.map(|i| (&profiles[i / CANDIDATES_PER_PART], i)).collect();
    let (jobs, candidates) = suite.survey(&jobs);
    let worth = |index: &usize| candidates[*index].names.len() as f64 / candidates[*index].cost;
    let most_telling = |profile: &Profile| {
        let runs = |&i: &usize| !candidates[i].names.contains(&coverage::DOUBLE_REFUSED.into());
        let own = (0..jobs.len()).filter(|&i| jobs[i].0 == profile).filter(runs);
        jobs[own.max_by(|a, b| worth(a).total_cmp(&worth(b))).expect("a plan for each part")]
    };
    let chosen: Vec<Job> = profiles.iter().map(most_telling).collect();
    suite.run(&chosen);
}

/// The same for the settings of whole jobs. They act at a pass's ends, so small plans will do.
#[test]
fn every_setting_of_a_job() {
    const CANDIDATES_PER_PROFILE: usize = 100;
    let mut options = Options::from_environment();
    let is_narrowed = options.is_narrowed();
    options.max_points = options.max_points.min(1 << 15);
    let case = |index| random_case(&options, index);
    let Some(mut suite) = Suite::open("every_setting_of_a_job", &case) else { return };

    let profiles = ["", "mapping=cpu,vector=16,private=16384", "mapping=gpu,group=32,local=4096"]
        .map(|limits| Profile::narrowed(limits, false));
    let all = 0..profiles.len() * CANDIDATES_PER_PROFILE;
    let jobs: Vec<Job> =
        all.map(|i| (&profiles[i / CANDIDATES_PER_PROFILE], jobs::FIRST_INDEX + i)).collect();
    let (jobs, mut candidates) = suite.survey(&jobs);
    let settings = jobs::properties(&Case::plain(Kind::Complex, &[1], 1));
    let mut missed: Vec<String> = settings.into_iter().map(|(name, _)| name).collect();
    for candidate in &mut candidates {
        candidate.names.retain(|name| missed.contains(name) || TRAITS.contains(&name.as_str()));
    }
    let count = variable("PLANS_COUNT");
    let chosen = coverage::choose(&candidates, count.unwrap_or(24));
    suite.run(&chosen.iter().map(|&i| jobs[i]).collect::<Vec<_>>());

    missed.retain(|name| chosen.iter().all(|&i| !candidates[i].names.contains(name)));
    assert!(missed.is_empty() || count.is_some() || is_narrowed, "no plan reached {missed:?}");
}

#[test]
fn corner_cases() {
    let cases = corners::cases();
    let case = |index: usize| cases[index].clone();
    let Some(suite) = Suite::open("corner_cases", &case) else { return };
    let profiles = ["", "mapping=gpu,local=16384", "mapping=gpu,group=1,local=16384"]
        .map(|limits| Profile::narrowed(limits, false));
    let jobs = profiles.iter().flat_map(|profile| (0..cases.len()).map(move |i| (profile, i)));
    suite.run(&jobs.collect::<Vec<_>>());
}

/// Only NVIDIA's driver gets fused kernels, so Oclgrind poses as that. PoCL miscompiles them.
///
/// Each plan runs with one group at a time, where Oclgrind finds races among its items, and with
/// several, which must wait for each other.
#[test]
#[ignore = "needs Oclgrind"]
fn fused_kernels() {
    let (options, count) = (Options::from_environment(), variable("PLANS_COUNT").unwrap_or(20));
    let case = |index| random_case(&options, index);
    let Some(mut suite) = Suite::open("fused_kernels", &case) else { return };
    assert!(Gpu::open().name().contains("Oclgrind"), "this needs Oclgrind: `make test-fused`");
    // Few cases have both the length for several passes and the batch for a ring.
    let promising = |&index: &usize| {
        let case = case(index);
        let (points, batch) = (case.points(), case.transforms());
        let full = batch >= 16 && points * batch >= options.max_points / 4 * 3;
        let odd_offset = case.has_odd_offsets() && points.is_multiple_of(256);
        let in_place = case.placement == Placement::InPlace;
        points >= 256 && (full || index.is_multiple_of(64) || odd_offset && in_place)
    };
    let mut indices = (0..1 << 24).filter(promising);
    let [alone, together] = [1, 8].map(Profile::impostors);
    // How rare each kind of fusion is depends on the cost model.
    let (mut jobs, mut candidates) = (Vec::new(), Vec::new());
    for profile in alone.iter().cycle().take(30 + count) {
        let more: Vec<Job> = indices.by_ref().take(150).map(|index| (profile, index)).collect();
        let (planned, found) = suite.survey(&more);
        jobs.extend(planned);
        candidates.extend(found);
        if coverage::has_enough_fused(&candidates, count) {
            break;
        }
    }
    let chosen = coverage::choose_fused(&candidates, count);
    let mut jobs: Vec<Job> = chosen.into_iter().map(|i| jobs[i]).collect();
    for (profile, index) in jobs.clone() {
        jobs.push((together.iter().find(|twin| twin.limits == profile.limits).unwrap(), index));
    }
    suite.run(&jobs);
}

fn run_in_order(test: &str, first: usize) {
    let (options, profile) = (Options::from_environment(), Profile::from_environment());
    let case = |index| random_case(&options, index);
    let Some(suite) = Suite::open(test, &case) else { return };
    let count = variable("PLANS_COUNT").unwrap_or(1000);
    suite.run(&(first..first + count).map(|index| (&profile, index)).collect::<Vec<_>>());
}

#[test]
#[ignore = "compiles thousands of kernels"]
fn random_plans() {
    run_in_order("random_plans", 0);
}

#[test]
#[ignore = "compiles thousands of kernels"]
fn random_jobs() {
    run_in_order("random_jobs", jobs::FIRST_INDEX);
}

/// Each length is complex, both ways, and real. The real directions take turns among the even
/// lengths and among the odd ones, and the next seed swaps them.
#[test]
#[ignore = "compiles thousands of kernels"]
fn every_length() {
    let (options, profile) = (Options::from_environment(), Profile::from_environment());
    let case = |index: usize| {
        let n = 1 + index / 4;
        let kind = match (index % 2, (n as u64 / 2 + options.seed) % 2) {
            (0, _) => Kind::Complex,
            (_, 0) => Kind::RealToHermitian,
            _ => Kind::HermitianToReal,
        };
        let seed = options.seed + 2 * index as u64;
        Case { double: index % 4 >= 2, seed, ..Case::plain(kind, &[n], 37) }
    };
    let Some(suite) = Suite::open("every_length", &case) else { return };
    let allowed = |&index: &usize| {
        let Case { kind, double, .. } = case(index);
        options.allows(if kind == Kind::Complex { "complex" } else { "real" })
            && (!double || options.allows("double"))
    };
    let indices = 0..4 * variable("PLANS_COUNT").unwrap_or(2048);
    suite.run(&indices.filter(allowed).map(|index| (&profile, index)).collect::<Vec<_>>());
}

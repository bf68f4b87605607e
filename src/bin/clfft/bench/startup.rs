//! The time from nothing to a first result, in a fresh process for each case.

use anyhow::Result;
use tempfile::TempDir;

use super::pairing::Pairing;
use super::roster::Roster;
use super::server::BenchRequest;
use crate::contender::Contender;
use crate::pool::{Worker, side_by_side};
use crate::progress::ProgressLog;
use crate::report::markdown::rounded;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CacheState {
    Cold,
    /// Our library's own cache holds what an earlier process left there.
    Warm,
}

/// Waves of processes open their contexts together, and are then timed one by one.
pub fn run(pairings: &mut [Pairing], roster: &Roster, cache: CacheState) -> Result<()> {
    let takes_part = |pairing: &&mut Pairing| match pairing.errand.contender {
        Contender::Ours | Contender::Baseline | Contender::Portable => true,
        // With a cache folder of its own, it would have no stored plans.
        Contender::Measured => false,
        other => cache == CacheState::Cold && other.library() == other,
    };
    let mut pairings: Vec<&mut Pairing> =
        pairings.iter_mut().filter(|s| s.is_open()).filter(takes_part).collect();
    let progress = ProgressLog::new(pairings.len());
    for wave in pairings.chunks_mut(roster.pool.size) {
        let folders = wave.iter().map(|_| TempDir::new()).collect::<Result<Vec<_>, _>>()?;
        let fresh_workers = |round: &str| -> Result<Vec<Worker>> {
            let hire = |(pairing, folder): (&&mut Pairing, _)| {
                isolated(roster, pairing.errand.contender, folder, round, cache)
            };
            wave.iter().zip(&folders).map(hire).collect()
        };
        if cache == CacheState::Warm {
            let earlier = fresh_workers("earlier")?.into_iter().zip(wave.iter());
            // A failure here comes again, and is recorded, in the timed round.
            side_by_side(earlier, |(mut worker, pairing)| {
                worker.ask::<f64>(&BenchRequest::Start(pairing.errand.clone()))
            });
        }
        let mut workers = fresh_workers("timed")?;
        side_by_side(&mut workers, Worker::start);
        for (worker, Pairing { record, errand }) in
            workers.iter_mut().zip(wave.iter_mut().map(|pairing| &mut **pairing))
        {
            let outcome = worker.ask::<f64>(&BenchRequest::Start(errand.clone()));
            let result =
                outcome.as_ref().map_or_else(|f| f.status.to_string(), |&ms| rounded(ms) + " ms");
            let name = if cache == CacheState::Cold { "cold" } else { "warm" };
            progress.step(&format!(
                "{}  {} {name} {result}",
                record.case,
                record.contender.label()
            ));
            record.library.clone_from(&worker.title);
            match (outcome, cache) {
                (Ok(ms), CacheState::Cold) => record.cold_ms = Some(ms),
                (Ok(ms), CacheState::Warm) => record.warm_ms = Some(ms),
                (Err(failure), _) => record.fail(failure),
            }
        }
        side_by_side(workers, drop);
    }
    Ok(())
}

/// A worker that gets no help from the driver's own cache of compiled programs. NVIDIA's binaries
/// are only PTX, so there a warm cache includes the machine code that the driver made of them.
fn isolated(
    roster: &Roster,
    library: Contender,
    folder: &TempDir,
    round: &str,
    cache: CacheState,
) -> Result<Worker> {
    let mut worker = roster.worker(library)?;
    let (command, within) = (&mut worker.command, |name| folder.path().join(name));
    command.env("MESA_SHADER_CACHE_DISABLE", "true").env("NEO_CACHE_PERSISTENT", "0");
    command.env("POCL_CACHE_DIR", within(round));
    match cache {
        CacheState::Cold => command.env("CUDA_CACHE_DISABLE", "1").env_remove("CLFFT_CACHE_PATH"),
        CacheState::Warm => {
            command.env("CUDA_CACHE_PATH", within("cuda")).env("CLFFT_CACHE_PATH", within("clfft"))
        }
    };
    Ok(worker)
}

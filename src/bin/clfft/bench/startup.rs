//! The time from nothing to a first result, in a fresh process for each case.

use anyhow::Result;
use tempfile::TempDir;

use super::Slot;
use super::contender::Contender;
use super::process::{Launcher, Worker, side_by_side};
use super::worker::Request;
use crate::progress::Progress;
use crate::report::figure;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cache {
    Cold,
    /// Our library's own cache holds what an earlier process left there.
    Warm,
}

/// Waves of `width` processes open their contexts together, and are then timed one by one.
pub fn run(slots: &mut [Slot], launcher: &Launcher, width: usize, cache: Cache) -> Result<()> {
    let takes_part = |slot: &&mut Slot| match slot.task.contender {
        Contender::Ours | Contender::Baseline | Contender::Portable => true,
        other => cache == Cache::Cold && other.host() == other,
    };
    let mut slots: Vec<&mut Slot> =
        slots.iter_mut().filter(|s| s.is_open()).filter(takes_part).collect();
    let progress = Progress::new(slots.len());
    for wave in slots.chunks_mut(width) {
        let folders = wave.iter().map(|_| TempDir::new()).collect::<Result<Vec<_>, _>>()?;
        let fresh_workers = |round: &str| -> Result<Vec<Worker>> {
            let hire = |(slot, folder): (&&mut Slot, _)| {
                isolated(launcher, slot.task.contender, folder, round, cache)
            };
            wave.iter().zip(&folders).map(hire).collect()
        };
        if cache == Cache::Warm {
            let earlier = fresh_workers("earlier")?.into_iter().zip(wave.iter());
            // A failure here comes again, and is recorded, in the timed round.
            side_by_side(earlier, |(mut worker, slot)| {
                worker.ask::<f64>(&Request::Start(slot.task.clone()))
            });
        }
        let mut workers = fresh_workers("timed")?;
        side_by_side(&mut workers, Worker::start);
        for (worker, Slot { record, task }) in
            workers.iter_mut().zip(wave.iter_mut().map(|slot| &mut **slot))
        {
            let outcome = worker.ask::<f64>(&Request::Start(task.clone()));
            let result =
                outcome.as_ref().map_or_else(|f| f.status.to_string(), |&ms| figure(ms) + " ms");
            let name = if cache == Cache::Cold { "cold" } else { "warm" };
            progress.step(&format!(
                "{}  {} {name} {result}",
                record.case,
                record.contender.label()
            ));
            record.library.clone_from(&worker.title);
            match (outcome, cache) {
                (Ok(ms), Cache::Cold) => record.cold_ms = Some(ms),
                (Ok(ms), Cache::Warm) => record.warm_ms = Some(ms),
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
    launcher: &Launcher,
    host: Contender,
    folder: &TempDir,
    round: &str,
    cache: Cache,
) -> Result<Worker> {
    let environment = vec![
        match cache {
            Cache::Cold => ("CUDA_CACHE_DISABLE", Some("1".into())),
            Cache::Warm => ("CUDA_CACHE_PATH", Some(folder.path().join("cuda").into())),
        },
        ("MESA_SHADER_CACHE_DISABLE", Some("true".into())),
        ("NEO_CACHE_PERSISTENT", Some("0".into())),
        ("POCL_CACHE_DIR", Some(folder.path().join(round).into())),
        ("CLFFT_CACHE_PATH", (cache == Cache::Warm).then(|| folder.path().join("clfft").into())),
    ];
    Ok(launcher.worker(host, environment)?)
}

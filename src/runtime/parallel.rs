//! Work spread over threads that are all gone when the call returns.

use std::sync::Mutex;
use std::thread;

use crate::envelope::Facts;
use crate::error::{Result, contain, lock};

/// Compilers recurse deeply, and run on the thread that calls them.
const STACK_BYTES: usize = 16 << 20;
const MOST_THREADS: usize = 16;

/// Runs `work` on each job, of which `slow_jobs` are worth a thread. A failure stops the jobs that
/// have not begun, and the result is the failure of the earliest job.
pub(super) fn for_each<J>(
    facts: &Facts,
    jobs: impl Iterator<Item = J> + Send,
    slow_jobs: usize,
    work: impl Fn(J) -> Result<()> + Sync,
) -> Result<()> {
    let (waiting, failures) = (Mutex::new(jobs.enumerate()), Mutex::new(Vec::new()));
    let next = || if lock(&failures).is_empty() { lock(&waiting).next() } else { None };
    let worker = || {
        while let Some((index, job)) = next() {
            if let Err(error) = contain(|| work(job)) {
                lock(&failures).push((index, error));
            }
        }
    };
    if slow_jobs > 1 && facts.is_thread_safe() {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        with_helpers(slow_jobs.min(cores).min(MOST_THREADS) - 1, worker);
    } else {
        worker();
    }
    let earliest = lock(&failures).drain(..).min_by_key(|(index, _)| *index);
    earliest.map_or(Ok(()), |(_, error)| Err(error))
}

fn with_helpers(count: usize, worker: impl Fn() + Sync) {
    thread::scope(|scope| {
        // If the system has no threads to give, this one does all the work.
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, &worker);
        let helpers: Vec<_> = (0..count).flat_map(spawn).collect();
        worker();
        // The scope alone would not wait for their thread-local destructors.
        for helper in helpers {
            helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
    });
}

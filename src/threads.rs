//! Work spread over threads that are all gone when the call returns.

use std::sync::Mutex;
use std::thread;

use crate::error::{Result, contain, lock};

/// Compilers recurse deeply, and run on the thread that calls them.
const STACK_BYTES: usize = 16 << 20;
/// More add nothing to the speed of a compiler or of host memory.
const MOST_THREADS: usize = 16;

/// How many threads are worth running at once.
pub fn useful_count() -> usize {
    thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS)
}

/// Each worker takes one job after another on a thread of its own, the first on the caller's. A
/// failure stops the jobs that have not begun, and the result is the failure of the earliest job.
pub fn share<W: Send, J>(
    workers: Vec<W>,
    jobs: impl Iterator<Item = J> + Send,
    work: impl Fn(&mut W, J) -> Result<()> + Sync,
) -> Result<()> {
    let (waiting, failures) = (Mutex::new(jobs.enumerate()), Mutex::new(Vec::new()));
    let next = || if lock(&failures).is_empty() { lock(&waiting).next() } else { None };
    let run = |mut worker: W| {
        while let Some((index, job)) = next() {
            if let Err(error) = contain(|| work(&mut worker, job)) {
                lock(&failures).push((index, error));
            }
        }
    };
    let mut workers = workers.into_iter();
    let own = workers.next().expect("there is a worker");
    if workers.len() == 0 {
        run(own);
    } else {
        thread::scope(|scope| {
            // If the system has no threads to give, this one does all the work.
            let builder = || thread::Builder::new().stack_size(STACK_BYTES);
            let spawn = |worker| builder().spawn_scoped(scope, || run(worker));
            let helpers: Vec<_> = workers.flat_map(spawn).collect();
            run(own);
            // The scope alone would not wait for their thread-local destructors.
            for helper in helpers {
                helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            }
        });
    }
    let earliest = lock(&failures).drain(..).min_by_key(|(index, _)| *index);
    earliest.map_or(Ok(()), |(_, error)| Err(error))
}

//! A bake's work, spread over threads where the driver allows that.

use crate::envelope::Facts;
use crate::error::Result;
use crate::threads;

/// Runs `work` on each job, of which `slow_jobs` are worth a thread. A failure stops the jobs that
/// have not begun, and the result is the failure of the earliest job.
pub(super) fn for_each<J>(
    facts: &Facts,
    jobs: impl Iterator<Item = J> + Send,
    slow_jobs: usize,
    work: impl Fn(J) -> Result<()> + Sync,
) -> Result<()> {
    let is_shared = slow_jobs > 1 && facts.is_thread_safe();
    let count = if is_shared { slow_jobs.min(threads::useful_count()) } else { 1 };
    threads::share(vec![(); count], jobs, |(), job| work(job))
}

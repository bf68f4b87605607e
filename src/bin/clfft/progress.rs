//! Progress on standard error, which leaves standard output to the results.

use std::cell::Cell;
use std::io::{IsTerminal, stderr};
use std::time::Instant;

pub struct ProgressLog {
    done: Cell<usize>,
    total: usize,
    start: Instant,
}

impl ProgressLog {
    pub fn new(total: usize) -> Self {
        Self { done: Cell::new(0), total, start: Instant::now() }
    }

    /// A line that stays, so that a run which is cut short still leaves its figures.
    pub fn step(&self, text: &str) {
        self.done.set(self.done.get() + 1);
        eprintln!(
            "[{}/{} {:.0} s] {text}",
            self.done.get(),
            self.total,
            self.start.elapsed().as_secs_f64()
        );
    }

    /// A count that the next line overwrites, on a terminal only.
    pub fn tick(done: usize, total: usize) {
        if stderr().is_terminal() {
            eprint!("[{done}/{total}]\r");
        }
    }
}

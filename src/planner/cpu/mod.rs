//! Passes on a CPU: `candidates` lists ways to run one, `lanes` vectorises each, and `time` predicts.

mod candidates;
mod lanes;
mod time;

pub use candidates::{choice, choices};
pub use time::Cpu;

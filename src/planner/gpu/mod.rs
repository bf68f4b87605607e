//! Passes on a GPU: `candidates` lists ways to run one, `profile` counts what each asks of the
//! `device`, `time` predicts from that, and `preferences` has what matters besides time.

mod alignment;
mod candidates;
mod device;
mod discard;
mod fusion;
mod launch;
pub mod preferences;
mod profile;
mod registers;
mod time;

pub use alignment::align;
pub use candidates::{GpuCandidate, candidate, candidates, largest_butterfly};
pub use device::Gpu;
pub use fusion::{ShortList, close_ring, cut_dims, fuse, fused_choices, pieces};
pub use launch::{conditions, lone, lone_choices};
pub use profile::Profile;
pub use registers::most_legs;
pub use time::{Prediction, least_cycles};

//! Compiles programs, keeps them and their tables, and launches them.

mod arguments;
mod assembly;
mod baked;
mod designs;
pub mod disk;
mod extras;
mod fallback;
mod handles;
mod launcher;
mod objects;
mod parallel;
mod programs;
mod rehearsal;
mod request;
mod settings;
mod shared;
#[cfg(test)]
mod tests;
mod uploads;
mod workspace;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use baked::Baked;
pub use extras::probed_envelope;
use handles::Target;
pub use handles::{Buffer, BufferRef, Context, Event, QueueInfo};
pub use request::{Events, Request};
pub use settings::{avoid_scratch, configure};

pub use crate::envelope::Device;

/// Lets go of all that is cached. What a `Baked` uses lives as long as it does.
pub fn teardown() {
    designs::clear();
    programs::clear();
    uploads::clear();
    extras::clear();
    settings::forget_cache_path();
}

/// Our locks guard nothing that a panic can leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

//! Compiles programs, keeps them and their tables, and launches them.

mod baked;
mod handles;
mod request;
mod settings;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use baked::Baked;
pub use handles::{Buffer, BufferRef, Context, Event, QueueInfo};
pub use request::{Events, Request};
pub use settings::{avoid_scratch, configure};

pub use crate::envelope::Device;

/// Lets go of all that is cached. What a `Baked` uses lives as long as it does.
pub fn teardown() {}

/// Our locks guard nothing that a panic can leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

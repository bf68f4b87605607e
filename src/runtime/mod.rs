//! Compiles programs, keeps them and their tables, and launches them.

mod arguments;
mod assembly;
mod baked;
mod borrowed;
mod cache;
mod contexts;
mod designs;
pub mod disk;
mod extras;
mod fallback;
mod gates;
mod launcher;
pub mod measuring;
mod objects;
mod outside;
mod parallel;
mod programs;
mod rehearsal;
mod request;
mod settings;
mod target;
#[cfg(test)]
mod tests;
mod uploads;
mod workspace;

pub use baked::Baked;
pub use borrowed::{BufferRef, QueueInfo};
pub use designs::foresee;
pub use extras::probed_envelope;
pub use outside::has_outside_inputs;
pub use request::{Events, OperandBuffer, Request};
pub use settings::{Planning, avoid_scratch, configure, forget_cache_path};

pub use crate::opencl::{Buffer, Context, Device, Event};

/// Lets go of all that is cached and that no `Baked` uses.
pub fn release_idle() {
    designs::release_idle();
    measuring::release_idle();
    contexts::release_idle();
    extras::release_idle();
}

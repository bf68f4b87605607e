//! Threads, faults, lifetimes and the disk cache, through the C API.
//!
//! These tests change the whole process, so `Rig::new` lets only one run at a time.

// The interposer and the guest program need a Unix dynamic linker.
#![cfg(target_os = "linux")]

mod cache;
mod diagnosis;
mod families;
mod faults;
mod guest;
mod heap;
mod job;
mod lifetimes;
mod limits;
mod measuring;
mod outside;
mod queues;
mod rig;
mod scratch;
mod sharing;
mod spy;
mod threads;

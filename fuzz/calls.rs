//! Runs each input as a sequence of calls, and reads it as a cache file.
#![no_main]

#[allow(dead_code)]
#[path = "../tests/bad_input/driver/mod.rs"]
mod driver;

use std::mem::ManuallyDrop;

use clFFT::runtime::disk;
use driver::{Tally, World, dry};

thread_local!(static WORLD: ManuallyDrop<World> = ManuallyDrop::new(World::new()));

/// The checksum would stop the fuzzer at the door, so it also gets a good file to damage.
fn read_as_cache_file(bytes: &[u8]) {
    let Some((&[split, at, change], rest)) = bytes.split_first_chunk() else { return };
    let (key, payload) = rest.split_at(rest.len().min(split.into()));
    if let Some(payload) = disk::decode(rest, b"key") {
        assert_eq!(disk::encode(b"key", payload), rest);
    }
    let mut file = disk::encode(key, payload);
    let at = usize::from(at) % file.len();
    assert_eq!(disk::decode(&file[..at], key), None);
    file[at] ^= change;
    assert_eq!(disk::decode(&file, key), (change == 0).then_some(payload));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read_as_cache_file(bytes);
    WORLD.with(|world| {
        dry::set(true);
        driver::run(world, bytes, &mut Tally::default());
    });
});

//! Random call sequences with null pointers, stale handles, wild enums, overflowing sizes and short
//! buffers. `fuzz/` runs the same driver under libFuzzer.
#![cfg(target_os = "linux")]

mod driver;

use clFFT::capi::*;
use driver::{Tally, World, dry};

fn run(world: &World, seeds: std::ops::Range<u64>, enough: impl Fn(&Tally) -> bool) -> Tally {
    let mut tally = Tally::default();
    for seed in seeds {
        let mut bytes = [0; 600];
        fastrand::Rng::with_seed(seed).fill(&mut bytes);
        println!("seed {seed}");
        driver::run(world, &bytes, &mut tally);
        if enough(&tally) {
            break;
        }
    }
    tally
}

/// One test, since the sequences tear the whole library down.
#[test]
fn no_sequence_of_calls_crashes_or_finds_a_bug() {
    let world = World::new();
    let transforms = |tally: &Tally| tally.count(Some("enqueue"), CLFFT_SUCCESS);

    dry::set(true);
    let tally = run(&world, 0..1500, |_| false);
    assert!(transforms(&tally) > 500, "{tally:?}");
    assert!(tally.count(Some("host"), CLFFT_SUCCESS) > 100, "{tally:?}");
    for status in [
        CLFFT_INVALID_CONTEXT,
        CLFFT_INVALID_COMMAND_QUEUE,
        CLFFT_INVALID_HOST_PTR,
        CLFFT_INVALID_MEM_OBJECT,
        CLFFT_INVALID_ARG_INDEX,
        CLFFT_INVALID_ARG_VALUE,
        CLFFT_INVALID_EVENT_WAIT_LIST,
        CLFFT_INVALID_OPERATION,
        CLFFT_INVALID_BUFFER_SIZE,
        CLFFT_NOTIMPLEMENTED,
        CLFFT_TRANSPOSED_NOTIMPLEMENTED,
        CLFFT_INVALID_PLAN,
        CLFFT_DEVICE_NO_DOUBLE,
    ] {
        assert!(tally.count(None, status) > 0, "status {status} was never reached: {tally:?}");
    }

    // Each kernel now costs a compile, so there are few. BAD_INPUT_TRANSFORMS asks for more.
    dry::set(false);
    let wanted = std::env::var("BAD_INPUT_TRANSFORMS").map_or(8, |count| count.parse().unwrap());
    let tally = run(&world, 10_000..20_000, |tally| transforms(tally) >= wanted);
    assert!(transforms(&tally) >= wanted, "{tally:?}");
}

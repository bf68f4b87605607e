//! What a call copies, holds and shares out.

use std::collections::BTreeSet;

use opencl3::command_queue::{CL_QUEUE_DEVICE, get_command_queue_info};

use crate::case::{Case, Kind};
use crate::rig::{DeviceMemory, Rig, ok};
use crate::spy::{self, Memory};

const MIB: usize = 1 << 20;

/// How many times the input's size was uploaded.
fn uploads(case: &Case, input_bytes: usize) -> f64 {
    let rig = Rig::new(DeviceMemory::Own);
    case.check(&rig);
    let state = spy::state();
    assert!(case.cap == 0 || state.most_device_bytes <= case.cap as u64);
    assert!(state.most_pinned_bytes <= 64 * MIB as u64);
    (10.0 * state.uploaded_bytes as f64 / input_bytes as f64).round() / 10.0
}

#[test]
fn a_transform_makes_as_few_trips_as_will_do() {
    let cube = |cap| Case { cap, ..Case::new(Kind::Forward, &[128, 128, 128], 1) };
    assert_eq!(uploads(&cube(17 * MIB), 16 * MIB), 1.0);
    assert_eq!(uploads(&cube(15 * MIB), 16 * MIB), 2.0);
    assert_eq!(uploads(&cube(MIB / 10), 16 * MIB), 3.0);
    let line = Case { cap: 2 * MIB, ..Case::new(Kind::Forward, &[1 << 20], 1) };
    assert_eq!(uploads(&line, 8 * MIB), 2.0);
}

#[test]
fn overlapping_frames_are_uploaded_once() {
    let mut frames = Case::new(Kind::RealToHermitian, &[64], 40_000);
    frames.input.strides[1] = 16;
    assert_eq!(uploads(&frames, 4 * 16 * 40_000), 1.0);
}

#[test]
fn nothing_is_copied_for_a_device_that_shares_the_hosts_memory() {
    let rig = Rig::new(DeviceMemory::Shared);
    let batch = Case::new(Kind::Forward, &[64], 4096);
    let mut shifted = Case { cap: MIB / 4, ..batch.clone() };
    (shifted.input.shift, shifted.output.shift) = (2, 6);
    let mut real = Case { shares_arrays: true, ..Case::new(Kind::RealToHermitian, &[64], 4096) };
    real.input.strides[1] = 66;
    for case in [batch, shifted, real, Case::new(Kind::Convolution, &[64], 4096)] {
        case.check(&rig);
        let state = spy::state();
        assert_eq!((state.uploaded_bytes, state.mapped_bytes), (0, 0), "{case:?}");
        assert_eq!(state.bytes(Memory::Window), 0);
    }
    // Slabs can be windows. The columns of the second trip span too much, so go in and out.
    Case { cap: MIB / 4, ..Case::new(Kind::Forward, &[32, 32, 128], 1) }.check(&rig);
    assert_eq!(spy::state().mapped_bytes, 2 * MIB as u64);
}

#[test]
fn two_devices_share_the_work() {
    for memory in [DeviceMemory::Shared, DeviceMemory::Own] {
        let rig = Rig::with_devices(memory, 2);
        let case = Case { cap: MIB / 16, ..Case::new(Kind::Forward, &[32, 32, 128], 4) };
        let mut trial = case.prepare(&rig);
        ok(trial.run());
        let device = |&queue: &usize| {
            isize::from(get_command_queue_info(queue as _, CL_QUEUE_DEVICE).unwrap())
        };
        let queues = spy::state().launching_queues.clone();
        assert_eq!(queues.iter().map(device).collect::<BTreeSet<_>>().len(), 2);
    }
}

#[test]
fn a_few_large_transforms_get_a_lane_on_each_device() {
    let rig = Rig::with_devices(DeviceMemory::Own, 2);
    let case = Case::new(Kind::Forward, &[512, 256], 2);
    let mut trial = case.prepare(&rig);
    ok(trial.run());
    assert_eq!(spy::state().queues, 4, "ours, and a lane for each of the two pieces");
}

#[test]
fn a_repeated_call_makes_no_queue_and_no_buffer() {
    let rig = Rig::new(DeviceMemory::Own);
    let case = Case::new(Kind::Forward, &[64], 4);
    let (mut first, mut second) = (case.prepare(&rig), case.prepare(&rig));
    ok(first.run());
    for trial in [&mut first, &mut second] {
        spy::state().calls = 0;
        ok(trial.run());
        assert_eq!(spy::state().calls, 4, "an upload, a kernel, a download and a flush");
    }
}

#[test]
fn the_default_cap_yields_to_a_device_that_is_nearly_full() {
    let rig = Rig::new(DeviceMemory::Own);
    spy::state().free_bytes = Some(20 * MIB as u64);
    Case { shares_arrays: true, ..Case::new(Kind::Forward, &[128, 128, 256], 1) }.check(&rig);
}

#[test]
#[ignore = "needs POCL_MEMORY_LIMIT=1, and 10 GiB of host memory for the reference"]
fn transforms_beyond_the_largest_buffer() {
    let rig = Rig::new(DeviceMemory::Shared);
    let device = opencl3::device::Device::new(rig.context.default_device());
    assert!(device.max_mem_alloc_size().unwrap() <= 256 * MIB as u64);
    Case::new(Kind::Forward, &[1 << 27], 1).check(&rig);
    Case::new(Kind::RealCorrelation, &[640, 600, 400], 1).check(&rig);
}

//! What a device would refuse, read off the generated kernels and not the planner's own figures.

use clFFT::codegen::{Kernel, Program};
use clFFT::envelope::Envelope;
use clFFT::problem::{Precision, Problem};
use clFFT::schedule::Schedule;

/// The bytes of the arrays that a kernel declares in an address space.
pub fn declared_bytes(kernel: &Kernel, space: &str) -> u64 {
    let bytes = |line: &str| {
        let (scalar, rest) = line.trim().strip_prefix(space)?.trim().split_once(' ')?;
        if rest.starts_with('*') {
            return None;
        }
        let count = rest.split(['[', ']']).nth(1).map_or(1, |count| count.parse().unwrap());
        Some(count * if scalar == "double" { 8 } else { 4 })
    };
    kernel.source.lines().filter_map(bytes).sum()
}

pub fn at_most(what: &str, value: u64, limit: u64) -> Result<(), String> {
    if value > limit { Err(format!("{what}: {value}, for at most {limit}")) } else { Ok(()) }
}

pub fn check(
    problem: &Problem,
    device: &Envelope,
    schedule: &Schedule,
    program: &Program,
) -> Result<(), String> {
    if schedule.extras.common(device.extras) != schedule.extras {
        return Err(format!("{:?} are more than the device has", schedule.extras));
    }
    at_most("scratch", program.scratch_bytes, device.max_buffer_bytes)?;
    at_most("capped scratch", program.scratch_bytes, problem.scratch_cap.unwrap_or(u64::MAX))?;
    let transforms = program.slices(problem).next().unwrap().count;
    let lens = problem.axes.iter().map(|axis| axis.n).chain(problem.repeats.iter().map(|r| r.n));
    let could_be_run = lens.product::<u64>() <= device.max_buffer_bytes / 2;
    let most_items = schedule.extras.large_group_items.unwrap_or(device.max_group);
    for kernel in &program.kernels {
        check_memory(kernel, device, schedule)?;
        check_language(kernel, problem, schedule)?;
        at_most("items in a group", kernel.group_size, most_items)?;
        if could_be_run {
            at_most("groups", kernel.grid.groups(transforms), 1 << 31)?;
        }
        at_most("arguments", kernel.args.len() as u64, 128)?;
        if kernel.source.contains("(local void *)") {
            at_most("items that share a callback's local memory", kernel.group_size, 64)?;
        }
    }
    Ok(())
}

fn check_memory(kernel: &Kernel, device: &Envelope, schedule: &Schedule) -> Result<(), String> {
    let local = schedule.extras.large_local_bytes.unwrap_or(device.local_bytes);
    let declared = ["local ", "private "].map(|space| declared_bytes(kernel, space));
    if kernel.source.contains("barrier(") && declared[0] == 0 {
        return Err("this test cannot find the kernel's local arrays".into());
    }
    at_most("local memory", declared[0], local)?;
    at_most("private memory", declared[1], device.private_bytes)?;
    let Some((_, cap)) = kernel.options.split_once("-cl-nv-maxrregcount=") else { return Ok(()) };
    let registers: u64 = cap.split(' ').next().unwrap().parse().unwrap();
    let items = kernel.group_size.next_multiple_of(device.unit.lockstep_items);
    at_most("registers of an item", registers, 255)?;
    at_most("bytes of registers", 4 * registers * items, device.unit.registers.unit_bytes)
}

/// Nothing may be used that the schedule has not declared, since only that gets probed.
fn check_language(kernel: &Kernel, problem: &Problem, schedule: &Schedule) -> Result<(), String> {
    let allowed = [
        ("asm", &kernel.source, schedule.extras.fused_passes),
        ("-cl-nv", &kernel.options, schedule.extras.register_cap),
        ("double", &kernel.source, problem.precision == Precision::Double),
    ];
    match allowed.iter().find(|(word, text, allowed)| !allowed && text.contains(word)) {
        Some((word, ..)) => Err(format!("a kernel uses `{word}`")),
        None => Ok(()),
    }
}

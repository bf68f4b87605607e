//! Turns a schedule into OpenCL C.
//!
//! `stage` writes one butterfly for any device, with the arithmetic of `math` and the loads and
//! stores of `memory`. `gpu` and `cpu` share a tile's butterflies out among work-items or vector
//! lanes, and `source` wraps the result in a kernel.

mod callbacks;
mod cpu;
mod emit;
mod gpu;
mod math;
mod memory;
mod program;
mod source;
mod stage;

pub use gpu::nvidia::fused::helpers as fused_helpers;
pub use program::{Arg, ENTRY, Grid, Kernel, Number, Numbers, Program, Slice};

use self::emit::Code;
use crate::problem::Problem;
use crate::schedule::{Launch, Place, Schedule};

pub fn generate(schedule: &Schedule, problem: &Problem) -> Program {
    let kernel = |launch: &Launch| {
        let mut code = Code::new(problem, launch);
        let grid = match launch {
            Launch::Gpu(launch) => gpu::kernel(&mut code, launch, schedule.slice),
            Launch::Cpu(launch) => cpu::kernel(&mut code, launch),
        };
        source::kernel(code, launch, grid)
    };
    Program {
        kernels: schedule.launches.iter().map(kernel).collect(),
        slice: schedule.slice,
        sliced_axis: schedule.sliced_axis,
        scratch_bytes: schedule.scratch_bytes,
        reads_output: schedule.passes().any(|pass| pass.ends.load.place == Place::Output),
    }
}

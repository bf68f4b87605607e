//! Turns a schedule into OpenCL C.

mod program;

pub use program::{Arg, ENTRY, Grid, Kernel, Program};

use crate::planner::Schedule;
use crate::problem::Problem;

pub fn generate(_schedule: &Schedule, problem: &Problem) -> Program {
    Program { kernels: Vec::new(), slice: problem.batch.n, scratch_bytes: 0, reads_output: false }
}

//! Turns a schedule into OpenCL C.
//!
//! [`stage`] writes one butterfly, for any device. [`gpu`] and [`cpu`] share a tile's butterflies
//! out among work-items or vector lanes, and [`fused`] puts several passes in one kernel.

mod alignment;
mod butterfly;
mod code;
mod cpu;
mod discard;
mod exchange;
mod frame;
mod fused;
mod global;
mod gpu;
mod index;
mod lanes;
mod prefetch;
mod program;
mod root;
mod source;
mod stage;
mod tile;
mod transfer;
mod twiddle;
mod unpack;
mod value;

pub use fused::helpers as fused_helpers;
pub use program::{Arg, ENTRY, Grid, Kernel, Number, Numbers, Program, Slice};

use self::code::Code;
use self::frame::Site;
use self::index::Index;
use self::source::{GROUP, GROUPS};
use self::tile::Tile;
use crate::envelope::Mapping;
use crate::planner::access::Place;
use crate::planner::pass::{Pass, Workers};
use crate::planner::{Launch, Schedule};
use crate::problem::Problem;

pub fn generate(schedule: &Schedule, problem: &Problem) -> Program {
    Program {
        kernels: schedule
            .launches
            .iter()
            .map(|launch| kernel(launch, problem, schedule.slice))
            .collect(),
        slice: schedule.slice,
        sliced_axis: schedule.sliced_axis,
        scratch_bytes: schedule.scratch_bytes,
        reads_output: schedule.passes().any(|pass| pass.load.place == Place::Output),
    }
}

fn kernel(launch: &Launch, problem: &Problem, slice: u64) -> Kernel {
    let mut code = match launch.passes[0].workers {
        Workers::Items { .. } => Code::new(problem, Mapping::Gpu, 1),
        Workers::Lanes(lanes) => Code::new(problem, Mapping::Cpu, lanes),
    };
    code.computes_roots = launch.computes_roots;
    let grid = match &launch.fusion {
        Some(fusion) => fused::kernel(&mut code, launch, fusion, slice),
        None => lone_pass(&mut code, launch),
    };
    source::kernel(code, launch, grid)
}

fn lone_pass(code: &mut Code, launch: &Launch) -> Grid {
    let only = &launch.passes[0];
    let (transforms, tiles) = only.batch_block();
    let group = code.integer(GROUP, [0, i32::MAX.into()], true);
    let own = tile_of(code, only, &group);
    match code.mapping {
        Mapping::Gpu => gpu::pass(code, launch, only, Site::new(own), |_, _| ()),
        Mapping::Cpu => {
            let next = tile_of(code, only, &(group + 1));
            cpu::pass(code, only, own, next);
        }
    }
    Grid {
        batch_per_block: transforms,
        groups_per_block: tiles,
        extra_groups: 0,
        most_groups: u64::MAX,
    }
}

/// The tile of a work-group, where a launch has only this pass.
fn tile_of<'a>(code: &mut Code, pass: &'a Pass, group: &Index) -> Tile<'a> {
    let (transforms, tiles) = pass.batch_block();
    let (block, number) = if pass.batch_first(code.problem.precision) && tiles > 1 {
        let (group, blocks) = (format!("(uint)({group})"), format!("({GROUPS} / {tiles})"));
        let block = code.integer(&format!("{group} % {blocks}"), [0, i32::MAX.into()], true);
        (block, code.integer(&format!("{group} / {blocks}"), [0, tiles as i64 - 1], true))
    } else {
        code.div_rem(group, tiles)
    };
    Tile::new(code, pass, &[(pass.batch_dim(), transforms)], &block, &number)
}

//! Turns a schedule into OpenCL C.
//!
//! [`stage`] writes one butterfly, for any device. [`gpu`] and [`cpu`] share a tile's butterflies
//! out among work-items or vector lanes, and [`fused`] puts several passes in one kernel.

mod butterfly;
mod code;
mod cpu;
mod exchange;
mod frame;
mod fused;
mod global;
mod gpu;
mod index;
mod lanes;
mod program;
mod source;
mod stage;
mod tile;
mod transfer;
mod twiddle;
mod unpack;
mod value;

pub use program::{Arg, ENTRY, Grid, Kernel, Program};

use self::code::Code;
use self::frame::Site;
use self::tile::Tile;
use crate::envelope::Mapping;
use crate::planner::access::Place;
use crate::planner::pass::{Pass, Role, Workers};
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
        scratch_bytes: schedule.scratch_bytes,
        reads_output: schedule.passes().any(|pass| pass.load.place == Place::Output),
    }
}

fn kernel(launch: &Launch, problem: &Problem, slice: u64) -> Kernel {
    let mut code = match launch.passes[0].workers {
        Workers::Items { .. } => Code::new(problem, Mapping::Gpu, 1),
        Workers::Lanes(lanes) => Code::new(problem, Mapping::Cpu, lanes),
    };
    let grid = match &launch.fusion {
        Some(fusion) => fused::kernel(&mut code, launch, fusion, slice),
        None => lone_pass(&mut code, launch),
    };
    source::kernel(code, launch, grid)
}

fn lone_pass(code: &mut Code, launch: &Launch) -> Grid {
    let only = &launch.passes[0];
    let batch =
        only.dims.iter().position(|dim| dim.role == Role::Batch).expect("every pass has a batch");
    let transforms = only.dims[batch].tile;
    let tiles =
        only.dims.iter().filter(|dim| dim.role != Role::Batch).map(|dim| dim.tiles()).product();
    let group = code.integer("get_group_id(0)", [0, i32::MAX.into()], true);
    let (block, number) = code.div_rem(&group, tiles);
    let tile = Tile::new(code, only, &[(batch, transforms)], &block, &number);
    pass(code, launch, only, Site { in_scratch: tile.clone(), tile });
    Grid { batch_per_block: transforms, groups_per_block: tiles, extra_groups: 0 }
}

fn pass(code: &mut Code, launch: &Launch, pass: &Pass, site: Site) {
    match pass.workers {
        Workers::Items { count, split } => gpu::pass(code, launch, pass, site, count, split),
        Workers::Lanes(_) => cpu::pass(code, pass, site),
    }
}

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
mod prefetch;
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
use self::index::Index;
use self::source::{GROUP, GROUPS};
use self::tile::Tile;
use crate::envelope::Mapping;
use crate::planner::access::Place;
use crate::planner::pass::{Role, Workers};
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
    let group = code.integer(GROUP, [0, i32::MAX.into()], true);
    let tile = |code: &mut Code, group: &Index| {
        let (block, number) = match only.batch_first(code.problem.precision) && tiles > 1 {
            false => code.div_rem(group, tiles),
            true => {
                let blocks = format!("({GROUPS} / {tiles})");
                let block = code.integer(
                    &format!("(uint)({group}) % {blocks}"),
                    [0, i32::MAX.into()],
                    true,
                );
                (
                    block,
                    code.integer(
                        &format!("(uint)({group}) / {blocks}"),
                        [0, tiles as i64 - 1],
                        true,
                    ),
                )
            }
        };
        Tile::new(code, only, &[(batch, transforms)], &block, &number)
    };
    let own = tile(code, &group);
    match code.mapping {
        Mapping::Gpu => gpu::pass(code, launch, only, Site::new(own), |_| ()),
        Mapping::Cpu => {
            let next = tile(code, &(group + 1));
            cpu::pass(code, only, own, next);
        }
    }
    Grid { batch_per_block: transforms, groups_per_block: tiles, extra_groups: 0 }
}

//! Kernels for a GPU.

mod banks;
pub mod nvidia;
mod pass;

use super::emit::Code;
use super::memory::{Site, Tile};
use super::program::Grid;
use crate::schedule::GpuLaunch;

/// For slices of up to `slice` transforms.
pub fn kernel(code: &mut Code, launch: &GpuLaunch, slice: u64) -> Grid {
    if let Some(fusion) = &launch.fusion {
        return nvidia::fused::kernel(code, launch, fusion, slice);
    }
    let only = &launch.passes[0];
    let tile = Tile::of_group(code, &only.pass, only.alignment, 0);
    pass::pass(code, launch, only, Site::new(tile), |_, _| ());
    Grid::of_tiles(only.pass.blocking())
}

//! The ways to run one pass on a CPU: its tile, its stages and the width of its vectors.

use std::rc::Rc;

use super::lanes::{Chain, Vectoriser};
use super::time::Cpu;
use crate::planner::choice::{Cost, KernelChoice, keep_best};
use crate::planner::memory::{BufferedPass, ByteStrides, forms, growing, reorder_in_exchange};
use crate::planner::recipe::{KernelRecipe, PassRecipe};
use crate::planner::staging::{stage_steps, stagings};
use crate::schedule::{CpuLaunch, ExchangeSize, Launch, Pass, tile_points};

const LEG_LIMITS: [u64; 3] = [16, 12, 8];

/// `None` if it cannot fill its lanes, or does not fit.
fn vectorised(how: Vectoriser, form: &BufferedPass, recipe: PassRecipe) -> Option<KernelChoice> {
    let Vectoriser { cpu, lanes, dims, strides, .. } = how;
    let Chain { stages, contiguous, cycles } = how.best_chain()?;
    let stages = stages.into_iter().map(Rc::unwrap_or_clone).collect();
    let pass = Pass::new(dims.to_vec(), form.ends.clone(), stages);
    // A stage reads one region and writes the other.
    let (regions, size) = ((pass.stages.len() as u64 - 1).min(2), ExchangeSize::of(&pass.stages));
    let exchange_bytes = (size.largest * regions + size.dc_slots) * cpu.precision.complex_bytes();
    (exchange_bytes <= cpu.private_bytes).then(|| {
        let cycles = cpu.launch_cycles(&pass, strides, cycles, exchange_bytes);
        KernelChoice {
            recipe: KernelRecipe::Cpu { lanes, pass: recipe },
            launch: Launch::Cpu(CpuLaunch { pass, lanes, contiguous }),
            cost: Cost { cycles, score: cycles },
        }
    })
}

/// The best `count`.
pub fn choices(pass: &BufferedPass, cpu: &Cpu, count: usize) -> Vec<KernelChoice> {
    let mut found = Vec::new();
    for (reordered, form) in forms(pass) {
        let strides = &ByteStrides::of_ends(&form, cpu.precision);
        let stagings = stagings(&form.steps, &form.dims, &LEG_LIMITS);
        let tiles = growing(&form.dims, strides, cpu.tile_points());
        let with_lanes = |lanes: u64| -> Vec<KernelChoice> {
            let ways = tiles.iter().flat_map(|dims| stagings.iter().map(move |way| (dims, way)));
            ways.filter_map(|(dims, (staging, steps))| {
                let (tile_points, staging) = (tile_points(dims), staging.clone());
                let recipe = PassRecipe { reordered, tile_points, staging };
                vectorised(Vectoriser { cpu, lanes, dims, strides, steps }, &form, recipe)
            })
            .collect()
        };
        // Narrower vectors are only for tiles that cannot fill wider ones.
        let mut widths = (0..=cpu.lanes.ilog2()).rev().map(|bits| with_lanes(1 << bits));
        found.extend(widths.find(|choices| !choices.is_empty()).unwrap_or_default());
    }
    keep_best(&mut found, count);
    found
}

/// The one with this recipe, if there is one and it fits.
pub fn choice(
    pass: &BufferedPass,
    lanes: u64,
    recipe: &PassRecipe,
    cpu: &Cpu,
) -> Option<KernelChoice> {
    let form = reorder_in_exchange(pass, recipe.reordered)?;
    let strides = &ByteStrides::of_ends(&form, cpu.precision);
    let tiles = growing(&form.dims, strides, cpu.tile_points());
    let dims = tiles.iter().find(|dims| tile_points(dims) == recipe.tile_points)?;
    let steps = &stage_steps(&form.steps, &form.dims, &recipe.staging)?;
    let how = Vectoriser { cpu, lanes, dims, strides, steps };
    (lanes.is_power_of_two() && lanes <= cpu.lanes)
        .then(|| vectorised(how, &form, recipe.clone()))?
}

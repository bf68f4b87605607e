//! The cost model of a CPU, in clock cycles of one core. The constants are fitted to a Zen 5 core
//! under PoCL with `clfft tune`.

use super::pass::{Pass, Stage, Step};
use super::radices::operations_per_point;
use super::tiles::{Strides, filled, tile_count};
use crate::envelope::Envelope;
use crate::problem::{Precision, Problem};

pub const CACHE_LINE_BYTES: u64 = 64;
const INSTRUCTIONS_PER_CYCLE: f64 = 2.5;
/// Bytes that a core streams in a cycle from shared cache or memory, and from its second level.
const SHARED_RATE: f64 = 17.0;
const SECOND_LEVEL_RATE: f64 = 50.0;
/// OpenCL does not report a core's own caches; these are typical.
const FIRST_LEVEL_BYTES: f64 = 32768.0;
const SECOND_LEVEL_BYTES: u64 = 512 << 10;
const LAUNCH_CYCLES: f64 = 25000.0;
const TILE_CYCLES: f64 = 120.0;

pub struct Cpu {
    pub precision: Precision,
    /// In a native vector.
    pub lanes: u64,
    /// For the exchanges, before padding.
    pub private_bytes: u64,
    cores: u64,
    registers: u64,
}

/// How a stage's vectors meet memory.
#[derive(Clone, Copy)]
pub enum Crossing {
    Straight,
    /// Lanes lie apart, but each has this many neighbouring points.
    Transposed(u64),
}

/// Vectors of complex points that a stage works on.
fn vectors(stage: &Stage, lanes: u64) -> f64 {
    (stage.turns(lanes) * stage.legs) as f64
}

impl Cpu {
    pub fn new(problem: &Problem, envelope: &Envelope) -> Self {
        Self {
            precision: problem.precision,
            lanes: (envelope.vector_bytes / problem.precision.scalar_bytes()).clamp(1, 16),
            // The rest is for padding and for what the compiler spills.
            private_bytes: (envelope.private_bytes * 2 / 3).min(SECOND_LEVEL_BYTES * 5 / 4),
            cores: envelope.compute_units,
            registers: if envelope.vector_bytes == 32 { 16 } else { 32 },
        }
    }

    pub fn tile_points(&self) -> u64 {
        (self.private_bytes / 2 / self.precision.complex_bytes()).max(32)
    }

    pub fn stage_cycles(&self, stage: &Stage, lanes: u64) -> f64 {
        let along = stage.loops.first().filter(|_| lanes > 1).map(|l| l.coord);
        let instructions = |step: &Step| match step {
            Step::Radix(radix) => {
                let inner = along.is_some_and(|c| c.dim == radix.dim && c.part == 0);
                let twiddle = match (radix.done > 1, radix.outer_len > 1) {
                    (false, false) => 0.0,
                    (true, true) => 9.0,
                    _ if inner || radix.outer_len > 1 => 6.0,
                    _ => 5.0,
                };
                operations_per_point(radix.radix) + twiddle * (1.0 - 1.0 / radix.radix as f64)
            }
            Step::Unpack(_) => 9.0,
            Step::Multiply { by, .. } | Step::RaderProduct { by, .. } => {
                match along.map(|coord| by.byte_stride(coord.dim, self.precision)) {
                    None | Some(u64::MAX) => 5.0,
                    Some(stride) if stride == self.precision.complex_bytes() => 8.0,
                    Some(_) => 5.0 * lanes as f64,
                }
            }
            Step::Scatter(_) | Step::Gather(_) => 3.0,
            Step::Weigh { .. } | Step::Double => 1.0,
        };
        let legs = stage.legs as f64;
        let spilled = (1.0 - self.registers as f64 / (2.0 * legs + 6.0)).max(0.0);
        let each = stage.steps.iter().map(instructions).sum::<f64>() + 12.0 * spilled + 6.0 / legs;
        let ragged = stage.loops.first().is_some_and(|l| l.extent < lanes);
        vectors(stage, lanes) * (each + if ragged { 8.0 * lanes as f64 } else { 0.0 })
            / INSTRUCTIONS_PER_CYCLE
    }

    pub fn crossing_cycles(&self, stage: &Stage, lanes: u64, crossing: Crossing) -> f64 {
        let instructions = match crossing {
            Crossing::Straight => 2.5,
            Crossing::Transposed(run) => {
                let whole = (run / 4 * 4) as f64 / run as f64;
                let rows = 2.0 * lanes as f64 / (1 << run.min(lanes).ilog2()) as f64;
                whole * (6.0 + rows) + (1.0 - whole) * 6.0 * lanes as f64
            }
        };
        vectors(stage, lanes) * instructions / INSTRUCTIONS_PER_CYCLE
    }

    /// `compute` is the sum of the stages' and crossings' cycles.
    pub fn launch_cycles(
        &self,
        pass: &Pass,
        sides: [&Strides; 2],
        compute: f64,
        exchange_bytes: u64,
    ) -> f64 {
        let points = pass.dims.iter().map(|dim| dim.tile).product::<u64>() as f64;
        let traffic = |side: &Strides| {
            // The prefetcher needs a few cache lines to pick up each run.
            let run = side.run(|dim| pass.dims[dim].tile) as f64;
            points * side.point as f64 * (run.max(64.0) + 128.0) / run
        };
        let memory = sides.map(traffic).iter().sum::<f64>() * filled(&pass.dims) / SHARED_RATE;
        let exchanged: u64 = pass.stages[..pass.stages.len() - 1].iter().map(Stage::points).sum();
        let outside = (exchange_bytes as f64 / FIRST_LEVEL_BYTES - 0.75).clamp(0.0, 1.0);
        let crowded = 1.0 + exchange_bytes as f64 / SECOND_LEVEL_BYTES as f64;
        let second_level =
            2.0 * (exchanged * self.precision.complex_bytes()) as f64 / SECOND_LEVEL_RATE;
        let tile = TILE_CYCLES + compute + 0.6 * memory + 0.6 * outside * crowded * second_level;
        LAUNCH_CYCLES + tile_count(&pass.dims).div_ceil(self.cores) as f64 * tile.max(memory)
    }
}

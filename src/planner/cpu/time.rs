//! The cost model of a CPU, in clock cycles of one core. The constants were chosen to match
//! `clfft tune` on a Zen 4 core under PoCL.

use crate::envelope::Envelope;
use crate::planner::memory::{ByteStrides, filled};
use crate::planner::staging::operations_per_point;
use crate::problem::{Placement, Precision, Problem};
use crate::schedule::{
    CPU_CACHE_LINE_BYTES, Dim, Ends, Pass, Role, Stage, Step, tile_count, tile_points,
};

const INSTRUCTIONS_PER_CYCLE: f64 = 1.7;
/// Bytes that a core streams in a cycle from shared cache or memory, and from its second level.
const SHARED_RATE: f64 = 14.0;
const SECOND_LEVEL_RATE: f64 = 50.0;
/// OpenCL does not report a core's own caches; these are typical.
const FIRST_LEVEL_BYTES: f64 = 32768.0;
const FIRST_LEVEL_WAYS: u64 = 8;
const SECOND_LEVEL_BYTES: u64 = 512 << 10;
const LAUNCH_CYCLES: f64 = 40000.0;
const TILE_CYCLES: f64 = 120.0;
/// Instructions for each lane of a vector that is moved one lane at a time.
const LANE_INSTRUCTIONS: f64 = 6.0;

pub struct Cpu {
    pub precision: Precision,
    /// In a native vector.
    pub lanes: u64,
    /// For the exchanges, before padding.
    pub private_bytes: u64,
    placement: Placement,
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
    (stage.iterations(lanes) * stage.legs) as f64
}

impl Cpu {
    pub fn new(problem: &Problem, envelope: &Envelope) -> Self {
        Self {
            precision: problem.precision,
            lanes: (envelope.vector_bytes / problem.precision.scalar_bytes()).clamp(1, 16),
            // The rest is for padding and for what the compiler spills.
            private_bytes: (envelope.private_bytes * 2 / 3).min(SECOND_LEVEL_BYTES * 5 / 4),
            placement: problem.placement,
            cores: envelope.compute_units,
            registers: if envelope.vector_bytes == 32 { 16 } else { 32 },
        }
    }

    pub fn tile_points(&self) -> u64 {
        (self.private_bytes / 2 / self.precision.complex_bytes()).max(32)
    }

    /// The share of a butterfly's values that do not fit in registers.
    fn spilled(&self, stage: &Stage) -> f64 {
        (1.0 - self.registers as f64 / (2 * stage.legs + 12) as f64).max(0.0)
    }

    pub fn stage_cycles(&self, stage: &Stage, lanes: u64) -> f64 {
        let along = stage.loops.first().filter(|_| lanes > 1);
        let lane_by_lane = LANE_INSTRUCTIONS * lanes as f64;
        let instructions = |step: &Step| match step {
            Step::Radix(radix) => {
                let digits = u8::from(radix.done > 1) + u8::from(radix.dft.outer_len > 1);
                let twiddle = [0.0, 5.0, 10.0][usize::from(digits)];
                operations_per_point(radix.radix) + twiddle * (1.0 - 1.0 / radix.radix as f64)
            }
            // Along a spectrum, the first and the last vector are not whole.
            Step::Unpack(unpack) => match along {
                Some(l) if l.coord.dim == unpack.dim => {
                    11.0 + 1.5 * lane_by_lane / l.extent.div_ceil(lanes) as f64
                }
                _ => 9.0,
            },
            Step::Multiply { by, .. } | Step::RaderProduct { by, .. } => {
                match along.map(|l| by.byte_stride(l.coord.dim, self.precision)) {
                    None | Some(u64::MAX) => 5.0,
                    Some(stride) if stride == self.precision.complex_bytes() => 9.0,
                    Some(_) => lane_by_lane,
                }
            }
            Step::RaderPermute(_) | Step::RaderUnpermute(_) => 3.0,
            Step::WriteReals(_) | Step::ReadReals(_) => 2.0,
            Step::HermitianWeights { .. } | Step::Double => 1.0,
        };
        let ragged = if along.is_some_and(|l| l.extent < lanes) { 2.0 * lane_by_lane } else { 0.0 };
        let overhead = 16.0 * self.spilled(stage) + 6.0 / stage.legs as f64 + ragged;
        let each = stage.steps.iter().map(instructions).sum::<f64>() + overhead;
        vectors(stage, lanes) * each / INSTRUCTIONS_PER_CYCLE
    }

    pub fn crossing_cycles(&self, stage: &Stage, lanes: u64, crossing: Crossing) -> f64 {
        let instructions = match crossing {
            Crossing::Straight => 2.5,
            Crossing::Transposed(run) => {
                let whole = (run / 4 * 4) as f64 / run as f64;
                let rows = 2.0 * lanes as f64 / (1 << run.min(lanes).ilog2()) as f64;
                whole * (6.0 + rows + 40.0 * self.spilled(stage))
                    + (1.0 - whole) * LANE_INSTRUCTIONS * lanes as f64
            }
        };
        vectors(stage, lanes) * instructions / INSTRUCTIONS_PER_CYCLE
    }

    /// What a stage at one end of a pass loses to vectors that reach past the last line or across
    /// cache lines, and to legs that crowd into one set of the first-level cache.
    pub fn end_cycles(
        &self,
        stage: &Stage,
        dims: &[Dim],
        strides: &ByteStrides,
        lanes: u64,
    ) -> f64 {
        let partial = stage.loops.first().map_or(0.0, |l| {
            let Dim { extent, role, .. } = dims[l.coord.dim];
            let count = match role {
                Role::Mirrored { .. } => 2.0,
                Role::Independent if l.extent < extent && extent % lanes > 0 => 1.0,
                _ => 0.0,
            };
            count / extent.div_ceil(lanes) as f64
        });
        let mut radices = stage.steps.iter().filter_map(Step::radix);
        let crowded = radices.any(|r| {
            let apart = strides.of[r.dft.dim].saturating_mul(r.done * r.todo);
            r.radix > FIRST_LEVEL_WAYS && apart.is_multiple_of(4096)
        });
        let aligned = strides
            .order
            .iter()
            .skip(1)
            .all(|&dim| strides.of[dim].is_multiple_of(CPU_CACHE_LINE_BYTES));
        let each = partial * LANE_INSTRUCTIONS * lanes as f64
            + 6.0 * f64::from(u8::from(crowded) + u8::from(!aligned));
        vectors(stage, lanes) * each / INSTRUCTIONS_PER_CYCLE
    }

    /// `compute` is the sum of the stages' and crossings' cycles.
    pub fn launch_cycles(
        &self,
        pass: &Pass,
        strides: &Ends<ByteStrides>,
        compute: f64,
        exchange_bytes: u64,
    ) -> f64 {
        let points = tile_points(&pass.dims) as f64;
        let [load, store] = strides.both().map(|end| {
            let run = end.run(|dim| pass.dims[dim].tile) as f64;
            points * end.point as f64 * (run.max(64.0) + 48.0) / run * filled(&pass.dims)
        });
        // A core reads a cache line before it writes it.
        let fetched = if pass.ends.load.shares_memory(&pass.ends.store, self.placement) {
            0.0
        } else {
            store
        };
        let memory = (load + store + 1.5 * fetched) / SHARED_RATE;
        let exchanged: u64 = pass.stages[..pass.stages.len() - 1].iter().map(Stage::points).sum();
        let outside = (exchange_bytes as f64 / FIRST_LEVEL_BYTES - 0.5).clamp(0.0, 1.0);
        let second_level =
            2.0 * (exchanged * self.precision.complex_bytes()) as f64 / SECOND_LEVEL_RATE;
        // The next tile is on its way into the second level too.
        let crowding = (exchange_bytes as f64 + 2.0 * (load + fetched)) / SECOND_LEVEL_BYTES as f64;
        let waiting = (0.35 + 0.25 * crowding.min(3.0)) * memory + outside * second_level;
        let tile = TILE_CYCLES + (compute + waiting).max(memory);
        LAUNCH_CYCLES + tile_count(&pass.dims).div_ceil(self.cores) as f64 * tile
    }
}

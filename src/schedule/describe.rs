//! A schedule in words.

use std::fmt::{self, Display, Formatter};

use super::Schedule;
use super::access::{Access, Place};
use super::dim::{Role, tile_points};
use super::launch::{GpuLaunch, Launch, Parts};
use super::pass::Pass;
use super::step::Step;
use crate::problem::Operand;
use crate::tables::Table;

/// What the words of a description mean.
pub const LEGEND: &str = "\
kernel   One launch on the device. Each of its work-groups takes one tile at a time.
pass     One trip through the device's memory: load a tile, transform it, store it.
tile     The points that are on the chip together: some lines, or the same part of each.
stage    What is done in registers. Between two stages the points change places.
radix N  Butterflies of N points, each a small DFT. An axis's radices multiply to its length, or to
         that of the convolution through which Rader's or Bluestein's algorithm transforms it.
axis     Axes count from 0 in the plan's order, leaving out those of length 1.
fused    The kernel makes all its passes over one piece of the data while that is in the cache.
scratch  Device memory besides the input and the output.";

fn place(access: &Access) -> &'static str {
    match access.place {
        Place::Input => "the input",
        Place::Output => "the output",
        Place::Scratch(_) => "scratch",
        Place::Operand(Operand::Spectrum) => "the spectrum",
        Place::Operand(_) => "weights",
        Place::Table(Table::Chirp { .. }) => "Bluestein's chirp",
        Place::Table(Table::Twiddles { chirped: false, .. }) => "twiddles",
        Place::Table(Table::Twiddles { .. }) => "twiddles and Bluestein's chirp",
        Place::Table(Table::PhaseFactors { .. }) => "phase factors",
        Place::Table(Table::RaderSpectrum { .. }) => "Rader's filter",
        Place::Table(_) => "Bluestein's filter",
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Schedule {
    fn step(&self, step: &Step) -> String {
        let along = |words: &str, dim: usize| match self.axes[dim] {
            Some(axis) => format!("{words} on axis {axis}"),
            None => words.into(),
        };
        match step {
            Step::Radix(step) => {
                let inverse = if step.dft.is_backward() { "inverse " } else { "" };
                along(&format!("{inverse}radix {}", step.radix), step.dft.dim)
            }
            Step::Unpack(u) if u.is_backward() => along("pack the half spectrum", u.dim),
            Step::Unpack(u) => along("unpack the half spectrum", u.dim),
            Step::Multiply { by, .. } | Step::RaderProduct { by, .. } => {
                format!("multiply by {}", place(by))
            }
            Step::HermitianWeights { .. } => "weight the half spectrum".into(),
            Step::Double => "multiply by 2".into(),
            Step::RaderPermute(p) => along(&format!("Rader's order for {}", p.prime), p.dim),
            Step::RaderUnpermute(p) => along("natural order", p.dim),
            Step::WriteReals(line) => along("hand over as reals", line.dim),
            Step::ReadReals(line) => along("take over as reals", line.dim),
        }
    }

    fn write_pass(&self, f: &mut Formatter<'_>, pass: &Pass, workers: &str) -> fmt::Result {
        let owned = pass.dims.iter().filter(|dim| dim.role == Role::Owned);
        let points: u64 = owned.map(|dim| dim.tile).product();
        let lines = counted(tile_points(&pass.dims) / points, "line");
        let (from, to) = (place(&pass.ends.load), place(&pass.ends.store));
        let points = counted(points, "point");
        writeln!(f, "  pass from {from} to {to}: tiles of {lines} of {points}, {workers}")?;
        for (number, stage) in (1..).zip(&pass.stages) {
            let steps: Vec<String> = stage.steps.iter().map(|step| self.step(step)).collect();
            let text = if steps.is_empty() { "copy".into() } else { steps.join(", ") };
            writeln!(f, "    stage {number}: {text}")?;
        }
        Ok(())
    }

    fn write_gpu_launch(&self, f: &mut Formatter<'_>, launch: &GpuLaunch) -> fmt::Result {
        write!(f, "groups of {}", counted(launch.group_size, "item"))?;
        write!(f, ", up to {} bytes of local memory", launch.exchange_bytes)?;
        if let Some(registers) = launch.registers {
            write!(f, ", {registers} registers an item")?;
        }
        if let Some(fusion) = &launch.fusion {
            write!(f, ", fused over pieces of {}", counted(fusion.tickets.tiles[0], "tile"))?;
        }
        writeln!(f)?;
        launch.passes.iter().try_for_each(|mapped| {
            let parts = match mapped.parts {
                Parts::Together => "",
                Parts::InTurn => ", real and imaginary parts in turn",
            };
            self.write_pass(f, &mapped.pass, &(counted(mapped.items, "item") + parts))
        })
    }
}

impl Display for Schedule {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (number, launch) in (1..).zip(&self.launches) {
            write!(f, "kernel {number}: ")?;
            match launch {
                Launch::Gpu(launch) => self.write_gpu_launch(f, launch)?,
                Launch::Cpu(launch) => {
                    writeln!(f, "groups of 1 item")?;
                    self.write_pass(f, &launch.pass, &counted(launch.lanes, "vector lane"))?;
                }
            }
        }
        writeln!(f, "scratch: {} bytes", self.scratch_bytes)?;
        write!(f, "traits: {}", self.traits().join(", "))
    }
}

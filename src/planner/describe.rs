//! A schedule in words.

use std::fmt::{self, Display, Formatter};

use super::access::{Access, Place};
use super::pass::{Pass, Role, Stage, Step, Workers};
use super::schedule::Schedule;
use crate::tables::Table;

/// The names that `Schedule::traits` gives on every device.
pub const TRAITS: &[&str] = &[
    "one-pass",
    "two-pass",
    "many-pass",
    "several-axes-in-a-pass",
    "split-axis",
    "rader",
    "bluestein",
    "long-bluestein",
    "paired-real",
    "mirrored-real",
    "unpaired-real",
    "scratch",
];

fn step_trait(step: &Step) -> Option<&'static str> {
    match step {
        Step::Radix(radix) if radix.outer_len > 1 => Some("split-axis"),
        Step::Unpack(unpack) if unpack.mirrored.is_some() => Some("mirrored-real"),
        Step::Unpack(_) => Some("paired-real"),
        Step::Weigh { .. } => Some("unpaired-real"),
        Step::Spread(_) => Some("real-exchange"),
        Step::RaderProduct { .. } => Some("rader"),
        Step::Multiply { by, .. } => match &by.place {
            Place::Table(Table::FilterSpectrum { factors, .. }) => {
                Some(if factors.len() == 1 { "bluestein" } else { "long-bluestein" })
            }
            _ => None,
        },
        _ => None,
    }
}

impl Schedule {
    /// Names for the techniques that it uses.
    pub fn traits(&self) -> Vec<&'static str> {
        let several_axes = |pass: &Pass| {
            let dims: Vec<usize> = pass.steps().filter_map(Step::radix).map(|r| r.dim).collect();
            dims.iter().any(|&dim| dim != dims[0])
        };
        let split = |pass: &Pass| matches!(pass.workers, Workers::Items { split: true, .. });
        let flags = [
            (self.passes().any(several_axes), "several-axes-in-a-pass"),
            (self.passes().any(split), "split-exchange"),
            (self.scratch_bytes > 0, "scratch"),
            (self.extras.fused_passes, "fused-passes"),
            (self.extras.large_local_bytes.is_some(), "large-local-memory"),
        ];
        let mut found = vec![TRAITS[self.passes().count().min(3) - 1]];
        let steps = self.passes().flat_map(Pass::steps).filter_map(step_trait);
        for name in steps.chain(flags.iter().filter(|flag| flag.0).map(|flag| flag.1)) {
            if !found.contains(&name) {
                found.push(name);
            }
        }
        found
    }
}

fn place(access: &Access) -> &'static str {
    match access.place {
        Place::Input => "input",
        Place::Output => "output",
        Place::Scratch(_) => "scratch",
        Place::Spectrum => "spectrum",
        Place::Table(Table::Chirp { .. }) => "chirp",
        Place::Table(Table::Ramp { .. }) => "rotate",
        Place::Table(_) => "filter",
    }
}

fn stage(stage: &Stage) -> String {
    let word = |step: &Step| match step {
        Step::Radix(radix) => format!("{}{}", radix.radix, if radix.backward { "'" } else { "" }),
        Step::Unpack(unpack) => if unpack.backward { "pack" } else { "unpack" }.into(),
        Step::Multiply { by, .. } | Step::RaderProduct { by, .. } => place(by).into(),
        Step::Weigh { .. } => "weigh".into(),
        Step::Double => "double".into(),
        Step::Scatter(_) => "scatter".into(),
        Step::Gather(_) => "gather".into(),
        Step::Spread(_) => "spread".into(),
        Step::Collect(_) => "collect".into(),
    };
    let words: Vec<String> = stage.steps.iter().map(word).collect();
    if words.is_empty() { "copy".into() } else { words.join(" ") }
}

impl Display for Pass {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let tile = |owned: bool| {
            let dims = self.dims.iter().filter(|d| d.tile > 1 && (d.role == Role::Owned) == owned);
            let sizes: Vec<String> = dims.map(|dim| dim.tile.to_string()).collect();
            if sizes.is_empty() { "1".into() } else { sizes.join("x") }
        };
        let stages: Vec<String> = self.stages.iter().map(stage).collect();
        write!(f, "{} to {}, ", place(&self.load), place(&self.store))?;
        write!(
            f,
            "{} points by {} lines, stages {}, ",
            tile(true),
            tile(false),
            stages.join(" | ")
        )?;
        match self.workers {
            Workers::Items { count, split } => {
                write!(f, "{count} items{}", if split { ", split exchange" } else { "" })
            }
            Workers::Lanes(lanes) => write!(f, "{lanes} lanes"),
        }
    }
}

impl Display for Schedule {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (number, launch) in (1..).zip(&self.launches) {
            write!(f, "kernel {number}: groups of {}", launch.group_size)?;
            write!(f, ", up to {} bytes for exchanges", launch.exchange_bytes)?;
            if let Some(registers) = launch.registers {
                write!(f, ", {registers} registers")?;
            }
            if let Some(fusion) = &launch.fusion {
                write!(f, ", fused over pieces of {:?} tiles", fusion.tickets.tiles)?;
            }
            writeln!(f)?;
            launch.passes.iter().try_for_each(|pass| writeln!(f, "  pass: {pass}"))?;
        }
        writeln!(f, "scratch: {} bytes", self.scratch_bytes)?;
        write!(f, "traits: {}", self.traits().join(", "))
    }
}

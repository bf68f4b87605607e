//! The `explain` command: how the library runs a case on a device, or would on a named part.

use std::io::Write;

use anyhow::{Context, Result};
use clFFT::envelope::{self, Envelope, Family};
use clFFT::planner::{self, Expansion};
use clFFT::problem::Problem;
use clFFT::{codegen, schedule};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::case::selection::Selection;
use crate::case::workload::Workload;
use crate::case::{Scalar, Size, suite};
use crate::device::{DeviceChoice, GPU_FILL};
use crate::engine::clfft::Clfft;
use crate::engine::opencl::OpenCl;

#[derive(Debug, clap::Args)]
pub struct ExplainArgs {
    #[command(flatten)]
    cases: Selection,
    #[command(flatten)]
    device: DeviceChoice,
    /// Plan for this part in place of a device; no OpenCL driver is needed
    #[arg(long = "as", value_name = "PART", value_parser = parts(), ignore_case = true)]
    part: Option<&'static Family>,
    /// Also print each kernel's OpenCL C
    #[arg(short, long)]
    source: bool,
    /// The input's size for cases that name no batch [default: as in `bench`]
    #[arg(long, value_name = "SIZE")]
    fill: Option<Size>,
}

fn parts() -> impl TypedValueParser<Value = &'static Family> {
    let names = envelope::families().map(|it| PossibleValue::new(it.name).help(it.title));
    PossibleValuesParser::new(names).try_map(|name| envelope::part(&name))
}

pub fn run(args: &ExplainArgs, out: &mut dyn Write) -> Result<()> {
    match args.part {
        Some(family) => on_part(args, family, out)?,
        None => on_device(args, out)?,
    }
    Ok(writeln!(out, "\n{}", schedule::LEGEND)?)
}

fn on_device(args: &ExplainArgs, out: &mut dyn Write) -> Result<()> {
    let device = args.device.find()?;
    let entries = args.cases.entries(device.suite())?;
    let (envelope, fill) = (device.envelope()?, args.fill.unwrap_or(device.fill()));
    writeln!(out, "On {}", device.title())?;
    let library = Clfft::ours(OpenCl::open(device)?)?;
    for entry in entries {
        let workload = Workload::new(&entry.case, fill);
        match library.opencl.device.obstacle_to(&workload) {
            Some(why) => writeln!(out, "\n{}: skipped: {why}", workload.case)?,
            None => {
                let problem = library.draft(&workload).and_then(|plan| plan.problem());
                explain(&workload, problem, &envelope, args, out)?;
            }
        }
    }
    Ok(())
}

fn on_part(args: &ExplainArgs, family: &Family, out: &mut dyn Write) -> Result<()> {
    let entries = args.cases.entries(&suite::GPU)?;
    let envelope = family.part.clone().narrowed_by_environment()?;
    writeln!(out, "As {}: {}", family.name, family.title)?;
    let named = |mut problem: Problem| {
        for callback in problem.input.callback.iter_mut().chain(&mut problem.output.callback) {
            (callback.name, callback.source) = ("callback".into(), "// The callbacks.".into());
        }
        problem
    };
    for entry in entries {
        let workload = Workload::new(&entry.case, args.fill.unwrap_or(GPU_FILL));
        if workload.case.scalar == Scalar::F64 && !envelope.fp64 {
            writeln!(out, "\n{}: skipped: the part has no double precision", workload.case)?;
        } else {
            explain(&workload, workload.problem().map(named), &envelope, args, out)?;
        }
    }
    Ok(())
}

fn explain(
    workload: &Workload,
    problem: Result<Problem>,
    envelope: &Envelope,
    args: &ExplainArgs,
    out: &mut dyn Write,
) -> Result<()> {
    let cannot = || format!("cannot plan {}", workload.case);
    let problem = problem.with_context(cannot)?;
    let recipe = planner::recipe(&problem, envelope).with_context(cannot)?;
    let Expansion { schedule, predictions, .. } = planner::expand(&problem, envelope, &recipe)?;
    let placement = if workload.in_place { "in place" } else { "out of place" };
    writeln!(out, "\n{}: batch {}, {placement}", workload.case, workload.batch)?;
    writeln!(out, "{schedule}\nrecipe: {recipe}")?;

    let program = codegen::generate(&schedule, &problem);
    let slice = program.slices(&problem).next().map_or(1, |first| first.count);
    let slices = program.slices(&problem).count();
    if slices > 1 {
        writeln!(out, "slices: {slices} of at most {slice} transforms")?;
    }
    for (number, kernel) in (1..).zip(&program.kernels) {
        let (groups, items) = (kernel.grid.groups(slice), kernel.group_size);
        writeln!(out, "launch {number}: global size {}, local size {items}", groups * items)?;
        if let Some(prediction) = predictions.get(number - 1) {
            let needs = prediction.profiles.iter().map(|pass| (pass.registers, pass.local_bytes));
            let (registers, local) = needs.fold((0, 0), |a, b| (a.0.max(b.0), a.1.max(b.1)));
            writeln!(
                out,
                "  expected: {registers} registers an item, at least {local} bytes of local \
                 memory, {} resident on a compute unit",
                prediction.conditions.resident
            )?;
        }
        if args.source {
            writeln!(out, "\n// Build options: {}\n{}", kernel.options, kernel.source)?;
        }
    }
    Ok(())
}

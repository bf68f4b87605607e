//! The `explain` command: how the library runs a case on a device.

use std::io::Write;

use anyhow::{Context, Result};
use clFFT::problem::Problem;
use clFFT::{codegen, planner, schedule};

use crate::case::Size;
use crate::case::selection::Selection;
use crate::case::workload::Workload;
use crate::device::DeviceChoice;
use crate::engine::clfft::Clfft;
use crate::engine::opencl::OpenCl;

#[derive(Debug, clap::Args)]
pub struct ExplainArgs {
    #[command(flatten)]
    cases: Selection,
    #[command(flatten)]
    device: DeviceChoice,
    /// Also print each kernel's OpenCL C
    #[arg(short, long)]
    source: bool,
    /// The input's size for cases that name no batch [default: as in `bench`]
    #[arg(long, value_name = "SIZE")]
    fill: Option<Size>,
}

pub fn run(args: &ExplainArgs, out: &mut dyn Write) -> Result<()> {
    let device = args.device.find()?;
    let entries = args.cases.entries(device.suite())?;
    let (envelope, fill) = (device.envelope()?, args.fill.unwrap_or(device.fill()));
    writeln!(out, "On {}", device.title())?;
    let library = Clfft::ours(OpenCl::open(device)?)?;
    for entry in entries {
        let workload = Workload::new(&entry.case, fill);
        if let Some(why) = library.opencl.device.obstacle_to(&workload) {
            writeln!(out, "\n{}: skipped: {why}", workload.case)?;
            continue;
        }
        let cannot = || format!("cannot plan {}", workload.case);
        let problem =
            library.draft(&workload).and_then(|plan| plan.problem()).with_context(cannot)?;
        let recipe = planner::recipe(&problem, &envelope).with_context(cannot)?;
        let schedule = planner::expand(&problem, &envelope, &recipe)?.schedule;
        let placement = if workload.in_place { "in place" } else { "out of place" };
        writeln!(out, "\n{}: batch {}, {placement}", workload.case, workload.batch)?;
        writeln!(out, "{}", schedule)?;
        writeln!(out, "recipe: {recipe}")?;
        describe(&codegen::generate(&schedule, &problem), &problem, args.source, out)?;
    }
    Ok(writeln!(out, "\n{}", schedule::LEGEND)?)
}

fn describe(
    program: &codegen::Program,
    problem: &Problem,
    source: bool,
    out: &mut dyn Write,
) -> Result<()> {
    let slice = program.slices(problem).next().map_or(1, |first| first.count);
    let slices = program.slices(problem).count();
    if slices > 1 {
        writeln!(out, "slices: {slices} of at most {slice} transforms")?;
    }
    for (number, kernel) in (1..).zip(&program.kernels) {
        let (groups, items) = (kernel.grid.groups(slice), kernel.group_size);
        writeln!(out, "launch {number}: global size {}, local size {items}", groups * items)?;
        if source {
            writeln!(out, "\n// Build options: {}\n{}", kernel.options, kernel.source)?;
        }
    }
    Ok(())
}

//! The `cases` command: what a selection stands for, as a case file.

use std::io::Write;

use anyhow::Result;

use crate::case::selection::Selection;
use crate::device::DeviceChoice;

#[derive(Debug, clap::Args)]
pub struct CasesArgs {
    #[command(flatten)]
    cases: Selection,
    #[command(flatten)]
    device: DeviceChoice,
}

pub fn run(args: &CasesArgs, out: &mut dyn Write) -> Result<()> {
    for entry in args.cases.entries(args.device.find()?.suite())? {
        writeln!(out, "{} {}", entry.group, entry.case)?;
    }
    Ok(())
}

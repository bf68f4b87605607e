//! The `peers` command: `bench/get-peers.sh`, for those who have the tool but not its source.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

#[derive(Debug, clap::Args)]
pub struct PeersArgs {
    /// Where to put them, for `clfft bench --peers FOLDER`
    folder: PathBuf,
}

pub fn run(args: &PeersArgs) -> Result<()> {
    let sources = tempfile::tempdir()?;
    let script = sources.path().join("get-peers.sh");
    fs::write(&script, include_str!("../../../bench/get-peers.sh"))?;
    fs::write(sources.path().join("vkfft-shim.c"), include_str!("../../../bench/vkfft-shim.c"))?;
    let status = Command::new("sh").arg(script).arg(std::path::absolute(&args.folder)?).status();
    let status = status.context("getting the peers needs a POSIX shell")?;
    ensure!(status.success(), "cannot get the peers into {}", args.folder.display());
    Ok(())
}

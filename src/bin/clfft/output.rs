//! The files that commands write. They are vetted before any work, so that a mistyped path neither
//! wastes a run nor destroys anything.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use same_file::Handle;

use crate::case::list;
use crate::{record, sample, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Results,
    Chart,
    KernelTimes,
    /// The same without the columns that only people read.
    Samples,
    Rates,
}

pub struct OutputFile {
    pub content: Content,
    pub path: PathBuf,
}

impl Content {
    /// The file that the user named for it, if any.
    pub fn to(self, path: &Option<PathBuf>) -> Option<OutputFile> {
        path.clone().map(|path| OutputFile { content: self, path })
    }

    fn option(self) -> &'static str {
        match self {
            Self::Results | Self::KernelTimes => "--csv",
            Self::Chart => "--svg",
            Self::Samples => "--compact",
            Self::Rates => "--rates",
        }
    }
}

/// Refuses files that cannot be written, that hold something else of value, or that are the same
/// file as another output. It leaves every file as it was.
pub fn vet<'a>(files: impl IntoIterator<Item = &'a OutputFile>) -> Result<()> {
    let streams = [("standard output", Handle::stdout()), ("standard error", Handle::stderr())];
    let mut taken: Vec<(&str, Handle)> =
        streams.into_iter().filter_map(|(name, handle)| Some((name, handle.ok()?))).collect();
    // Only files that exist can be compared, whatever links and spellings lead to them.
    let mut made: Vec<PathBuf> = Vec::new();
    let outcome = files.into_iter().try_for_each(|file| {
        let OutputFile { content, path } = file;
        let mut claim = || {
            ensure!(!path.is_dir(), "it is a folder");
            let is_new = !path.exists();
            if !is_new && !path.is_file() {
                // A pipe or a terminal has nothing to lose, and would notice being opened.
                return Ok(());
            }
            let in_folder = std::path::absolute(path)?.parent().is_some_and(Path::is_dir);
            ensure!(in_folder, "its folder does not exist");
            let opened = File::options().read(true).append(true).create(true).open(path)?;
            if is_new {
                made.push(path.canonicalize()?);
            }
            let handle = Handle::from_file(opened)?;
            if let Some((other, _)) = taken.iter().find(|(_, other)| *other == handle) {
                bail!("{other} and {} go to the same file", content.option());
            }
            taken.push((content.option(), handle));
            file.ensure_replaceable()
        };
        claim().with_context(|| file.complaint())
    });
    drop(taken);
    made.iter().try_for_each(fs::remove_file)?;
    outcome
}

/// Whether `text` is what `clfft fit` writes, or was typed in that form.
fn holds_rates(text: &str) -> bool {
    text.lines().find(|line| !line.starts_with("//")).is_none_or(|line| line == "Rates {")
}

impl OutputFile {
    /// Every kind of file that the tool reads is safe by what it holds, under any of its names.
    fn ensure_replaceable(&self) -> Result<()> {
        let gets_samples = matches!(self.content, Content::KernelTimes | Content::Samples);
        let held = match text::read(&self.path) {
            Err(_) => "something other than text",
            Ok(text) if sample::has_header(&text) && gets_samples => return Ok(()),
            Ok(text) if sample::has_header(&text) => "samples",
            Ok(text) if list::has_cases(&text) => "cases",
            Ok(text) if self.content != Content::Results && record::csv::has_header(&text) => {
                "a benchmark's results"
            }
            Ok(text) if self.content == Content::Rates && !holds_rates(&text) => {
                "something other than rates"
            }
            Ok(_) => return Ok(()),
        };
        bail!("it holds {held}, which {} would overwrite", self.content.option())
    }

    fn complaint(&self) -> String {
        format!("cannot write {}", self.path.display())
    }

    pub fn write(&self, render: impl FnOnce() -> Result<Vec<u8>>) -> Result<()> {
        let written = render().and_then(|bytes| Ok(fs::write(&self.path, bytes)?));
        written.with_context(|| self.complaint())
    }
}

//! Reading the text files that users give: case files and CSVs.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};

/// Far more than the CSV of any run.
const MOST_BYTES: u64 = 64 << 20;

pub fn read(path: &Path) -> Result<String> {
    ensure!(!path.is_dir(), "it is a folder");
    let mut bytes = Vec::new();
    File::open(path)?.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MOST_BYTES, "it is larger than {} MiB", MOST_BYTES >> 20);
    decode(&bytes)
}

/// Reads UTF-8, or UTF-16 after a byte order mark. Every line of the result ends in `\n` alone.
/// Bytes that are not text become U+FFFD, for `ensure_legible` to find where they matter.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    ensure!(!text.contains('\0'), "it is not plain text; save it as text or CSV, in UTF-8");
    // Files that were joined have a byte order mark in the middle.
    let text = text.replace('\u{feff}', "").replace("\r\n", "\n");
    Ok(text.replace(['\r', '\u{85}', '\u{2028}', '\u{2029}'], "\n"))
}

pub fn ensure_legible(text: &str) -> Result<()> {
    let legible = !text.contains(char::REPLACEMENT_CHARACTER);
    ensure!(legible, "{text:?} is not UTF-8; save the file in that encoding");
    Ok(())
}

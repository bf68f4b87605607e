//! The cache under `CLFFT_CACHE_PATH`: one file for each entry, replaced whole.
//!
//! A file is `MAGIC`, a checksum of the rest, the key's length, the key and the payload. Holding
//! the whole key means that a file under the wrong name is never mistaken for the right one.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_128;

use super::settings;
use crate::log;

const MAGIC: &[u8; 8] = b"clFFTrs1";
/// A larger file is neither written nor read to its end.
const LARGEST_FILE: u64 = 64 << 20;

/// The contents of the file for `key`.
pub fn encode(key: &[u8], payload: &[u8]) -> Vec<u8> {
    let body = [&(key.len() as u64).to_le_bytes(), key, payload].concat();
    [MAGIC, &xxh3_128(&body).to_le_bytes()[..], &body].concat()
}

/// The payload, if `file` is intact and was written for `key`.
pub fn decode<'a>(file: &'a [u8], key: &[u8]) -> Option<&'a [u8]> {
    let (checksum, body) = file.strip_prefix(MAGIC)?.split_first_chunk()?;
    let payload = body.strip_prefix(&(key.len() as u64).to_le_bytes())?.strip_prefix(key)?;
    (xxh3_128(body) == u128::from_le_bytes(*checksum)).then_some(payload)
}

/// A short name for a long text.
pub(super) fn digest(text: &str) -> String {
    format!("{:032x}", xxh3_128(text.as_bytes()))
}

pub(super) struct CacheFile {
    folder: PathBuf,
    path: PathBuf,
    key: String,
}

impl CacheFile {
    /// `None` if there is no cache. The key is made of `parts`.
    pub fn new(extension: &str, parts: &[&str]) -> Option<Self> {
        let folder = settings::current().cache_path?;
        let key = parts.join("\0");
        Some(Self { path: folder.join(format!("clfft-{}.{extension}", digest(&key))), folder, key })
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        // Opening a pipe would wait for a writer.
        fs::metadata(&self.path).ok().filter(fs::Metadata::is_file)?;
        let mut file = Vec::new();
        File::open(&self.path).ok()?.take(LARGEST_FILE).read_to_end(&mut file).ok()?;
        let payload = decode(&file, self.key.as_bytes());
        if payload.is_none() {
            log::note(format_args!("ignoring the damaged cache file {}", self.path.display()));
        }
        payload.map(<[u8]>::to_vec)
    }

    /// `payload` is not asked for unless the file can be made.
    pub fn write(&self, payload: impl FnOnce() -> io::Result<Vec<u8>>) {
        let contents = || Ok(encode(self.key.as_bytes(), &payload()?));
        if let Err(error) = replace(&self.folder, &self.path, contents) {
            log::note(format_args!("cannot write {}: {error}", self.path.display()));
        }
    }
}

/// Readers see the old file or the new one. The checksum covers a crash before it is on disk.
fn replace(
    folder: &Path,
    path: &Path,
    contents: impl FnOnce() -> io::Result<Vec<u8>>,
) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    // Opened by us, so that the umask decides who may read it, as for any other file.
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    let contents = contents()?;
    if contents.len() as u64 > LARGEST_FILE {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    file.write_all(&contents)?;
    file.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_intact_file_with_the_same_key_is_read() {
        let file = encode(b"the key", b"the payload");
        assert_eq!(decode(&file, b"the key"), Some(&b"the payload"[..]));
        for key in [&b"the ke"[..], b"the keyt", b"the kez", b""] {
            assert_eq!(decode(&file, key), None);
        }
        for length in 0..file.len() {
            assert_eq!(decode(&file[..length], b"the key"), None);
        }
        for bit in 0..8 * file.len() {
            let mut damaged = file.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert_eq!(decode(&damaged, b"the key"), None);
        }
        assert_eq!(decode(&[&file[..], &[0]].concat(), b"the key"), None);
    }
}

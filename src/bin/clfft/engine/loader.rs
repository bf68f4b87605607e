//! Loading peers at run time, so that the tool builds and runs without them.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use libloading::Library;

/// Declares a table of C functions, and `load`, which finds them in a library. The names in the
/// library are the fields' with `prefix` in front.
macro_rules! functions {
    ($table:ident { $($name:ident($($argument:ty),*) $(-> $result:ty)?;)* }) => {
        #[allow(non_snake_case)]
        pub(super) struct $table {
            $(pub $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl $table {
            pub fn load(library: &'static libloading::Library, prefix: &str) -> anyhow::Result<Self> {
                Ok(Self {$($name: {
                    let name = format!("{prefix}{}", stringify!($name));
                    // SAFETY: the type is the one in the library's header, and it stays loaded.
                    *unsafe { library.get(name.as_bytes()) }?
                },)*})
            }
        }
    };
}
pub(super) use functions;

/// Opens the first of `names` that is in one of `folders`, or else on the system's search path.
/// It stays open for good: these libraries leave threads and exit handlers behind.
pub fn open(folders: &[&Path], names: &[&str], remedy: &str) -> Result<&'static Library> {
    let in_folders = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
    let present = in_folders.filter(|path| path.exists());
    let mut first_error = None;
    for path in present.chain(names.iter().map(PathBuf::from)) {
        match open_apart(&path) {
            Ok(library) => return Ok(Box::leak(Box::new(library))),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    bail!("{}. {remedy}", first_error.map_or(String::new(), |error| error.to_string()))
}

/// The original clFFT calls its own exported functions. It must get those, and not the ones of the
/// same names in our library, even if that is preloaded.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn open_apart(path: &Path) -> Result<Library, libloading::Error> {
    let is_clfft = path.file_name().is_some_and(|name| name.to_string_lossy().contains("clFFT"));
    let flags = libc::RTLD_LAZY | libc::RTLD_LOCAL | if is_clfft { libc::RTLD_DEEPBIND } else { 0 };
    // SAFETY: the peers' initialisers ask nothing of the program that loads them.
    unsafe { libloading::os::unix::Library::open(Some(path), flags) }.map(Library::from)
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn open_apart(path: &Path) -> Result<Library, libloading::Error> {
    // SAFETY: the peers' initialisers ask nothing of the program that loads them.
    unsafe { Library::new(path) }
}

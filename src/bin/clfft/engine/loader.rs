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

/// The remedy for a missing clFFT or VkFFT.
pub const GET_PEERS: &str = "Run `clfft peers FOLDER`, and give --peers FOLDER";

/// Where a library's calls of exported functions go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    Usual,
    /// A clFFT calls its own exported functions. It must get those, and not the ones of the same
    /// names in another clFFT, even if that is preloaded.
    OwnSymbolsFirst,
}

/// Opens the first of `names` that is in one of `folders`, or else on the system's search path.
pub fn find(
    folders: &[&Path],
    names: &[&str],
    binding: Binding,
    remedy: &str,
) -> Result<&'static Library> {
    let in_folders = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
    let present = in_folders.filter(|path| path.exists());
    let mut first_error = None;
    for path in present.chain(names.iter().map(PathBuf::from)) {
        match open_file(&path, binding) {
            Ok(library) => return Ok(library),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    bail!("{}. {remedy}", first_error.map_or(String::new(), |error| error.to_string()))
}

/// The library stays open for good: these libraries leave threads and exit handlers behind.
pub fn open_file(path: &Path, binding: Binding) -> Result<&'static Library> {
    Ok(Box::leak(Box::new(load(path, binding)?)))
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn load(path: &Path, binding: Binding) -> Result<Library, libloading::Error> {
    let order = if binding == Binding::OwnSymbolsFirst { libc::RTLD_DEEPBIND } else { 0 };
    let flags = libc::RTLD_LAZY | libc::RTLD_LOCAL | order;
    // SAFETY: the peers' initialisers ask nothing of the program that loads them.
    unsafe { libloading::os::unix::Library::open(Some(path), flags) }.map(Library::from)
}

/// Windows and macOS bind a library's calls of its own functions when it is linked.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn load(path: &Path, _: Binding) -> Result<Library, libloading::Error> {
    // SAFETY: the peers' initialisers ask nothing of the program that loads them.
    unsafe { Library::new(path) }
}

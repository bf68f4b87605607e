//! Runs `guest.c`, a C program that loads the shared library, in a folder of its own.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::job::SMALL_DEVICE;

/// Cargo builds it next to the tests.
pub fn library() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("libclFFT.so")
}

pub struct Guest(TempDir);

pub type Variables<'a> = &'a [(&'a str, &'a str)];

impl Guest {
    pub fn new() -> Self {
        let (root, guest) =
            (Path::new(env!("CARGO_MANIFEST_DIR")), Self(tempfile::tempdir().unwrap()));
        std::fs::create_dir(guest.folder()).unwrap();
        let mut cc = Command::new("cc");
        cc.args(["-Wall", "-Werror", "-DCL_TARGET_OPENCL_VERSION=120", "-I"])
            .arg(root.join("include"));
        cc.arg(root.join("tests/runtime/guest.c")).arg("-o").arg(guest.0.path().join("guest"));
        assert!(cc.args(["-lOpenCL", "-ldl", "-lm", "-pthread"]).status().unwrap().success());
        guest
    }

    /// Its working directory.
    pub fn folder(&self) -> PathBuf {
        self.0.path().join("work")
    }

    /// All files in and under its working directory.
    pub fn files(&self) -> Vec<PathBuf> {
        fn walk(path: PathBuf) -> Vec<PathBuf> {
            match path.read_dir() {
                Ok(entries) => entries.flat_map(|entry| walk(entry.unwrap().path())).collect(),
                Err(_) => vec![path],
            }
        }
        walk(self.folder())
    }

    pub fn start(&self, mode: &str, variables: Variables) -> Child {
        let mut guest = Command::new(self.0.path().join("guest"));
        guest.arg(library()).arg(mode).current_dir(self.folder());
        guest
            .env("CLFFT_LIMITS", SMALL_DEVICE)
            .env_remove("CLFFT_LOG")
            .env_remove("CLFFT_CACHE_PATH")
            .envs(variables.iter().copied());
        guest.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Asserts that its results were right, and returns what it printed.
    #[track_caller]
    pub fn finish(child: Child) -> String {
        let output = child.wait_with_output().unwrap();
        let printed =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success(), "{}:\n{printed}", output.status);
        printed
    }

    #[track_caller]
    pub fn run(&self, mode: &str, variables: Variables) -> String {
        Self::finish(self.start(mode, variables))
    }
}

//! Names the shared library, and links it with libclFFT.

use std::env;

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    println!("cargo:rerun-if-env-changed=CLFFT_LIB_DIR");
    if let Ok(folder) = env::var("CLFFT_LIB_DIR") {
        println!("cargo:rustc-link-search=native={folder}");
    }
    println!("cargo:rustc-link-lib=dylib=clFFT");
    println!("cargo:rustc-link-arg=-Wl,-soname,libclFFT_mpi.so.0");
    // The two are installed side by side, and the original clFFT lacks what this library calls.
    println!("cargo:rustc-link-arg=-Wl,-rpath,$ORIGIN");
    // Each thread's last error has a destructor.
    println!("cargo:rustc-link-arg=-Wl,-z,nodelete");
}

//! Gives the shared library the name that clFFT's users link against.

use std::env;

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    // For a loader that is not where the linker looks. CMake sets it.
    println!("cargo:rerun-if-env-changed=CLFFT_OPENCL_DIR");
    if let Ok(folder) = env::var("CLFFT_OPENCL_DIR") {
        println!("cargo:rustc-link-search=native={folder}");
    }

    // Cargo hands `rustc-cdylib-link-arg` on to every cdylib that depends on this package.
    // `rustc-link-arg` stays here, but reaches our programs too.
    let system = env::var("CARGO_CFG_TARGET_OS").unwrap();
    if system == "linux" {
        println!("cargo:rustc-link-arg=-Wl,-soname,libclFFT.so.2");
        // The last name wins. The tool loads the original clFFT, and must not be taken for it.
        println!("cargo:rustc-link-arg-bins=-Wl,-soname,clfft");
        // Rust leaves a destructor with each thread that has started others, as one that bakes does.
        println!("cargo:rustc-link-arg=-Wl,-z,nodelete");
    }
    // A Mach-O program cannot be linked with these, so they wait to be asked for.
    if system == "macos" && cfg!(feature = "install-name") {
        // Both clang and a bare linker take them in this form.
        let flags = "-install_name @rpath/libclFFT.2.dylib -compatibility_version 2.0.0 \
                     -current_version 2.14.0";
        for word in flags.split(' ') {
            println!("cargo:rustc-cdylib-link-arg={word}");
        }
    }
}

//! Gives the shared library the name that clFFT's users link against.

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo:rustc-cdylib-link-arg=-Wl,-soname,libclFFT.so.2");
        // Rust leaves a destructor with each thread that has started others, as one that bakes does.
        println!("cargo:rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
}

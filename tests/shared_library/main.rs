//! The shared library as C programs see it: its name, its symbols, and the manual's examples.
#![cfg(target_os = "linux")]

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

/// Cargo builds it next to the tests.
fn library() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("libclFFT.so")
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|s| String::from_utf8_lossy(s));
    assert!(output.status.success(), "{command:?}: {}\n{stdout}{stderr}", output.status);
    assert_eq!(stderr, "");
    stdout.into()
}

fn declared_in(header: &str) -> BTreeSet<String> {
    let name = |declaration: &str| {
        let before_parameters = declaration.split_once('(')?.0;
        before_parameters.rsplit([' ', '*']).next().map(str::to_owned)
    };
    fs::read_to_string(header).unwrap().split("\nCLFFTAPI").skip(1).filter_map(name).collect()
}

/// Builds and runs one of this folder's programs, which may include the manual's examples.
fn run_c(name: &str) {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(library(), folder.path().join("libclFFT.so.2")).unwrap();
    let pages = ["docs/guide.md", "docs/extensions.md", "docs/large.md"]
        .map(|page| fs::read_to_string(page).unwrap());
    let blocks = pages.iter().flat_map(|page| page.split("```c\n").skip(1));
    let examples: String = blocks.map(|rest| rest.split_once("```").unwrap().0).collect();
    fs::write(folder.path().join("manual.h"), examples).unwrap();

    let program = folder.path().join(name);
    output_of(
        Command::new("cc")
            .args(["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-Iinclude", "-I"])
            .arg(folder.path())
            .args(["-DCL_TARGET_OPENCL_VERSION=120", &format!("tests/shared_library/{name}.c")])
            .arg(library())
            .args(["-lOpenCL", "-lm", "-o"])
            .arg(&program),
    );
    output_of(Command::new(program).env("LD_LIBRARY_PATH", folder.path()).env_remove("CLFFT_LOG"));
}

#[test]
fn it_has_the_soname_of_clfft() {
    let dynamic = output_of(Command::new("readelf").arg("-d").arg(library()));
    assert!(dynamic.lines().any(|l| l.contains("SONAME") && l.ends_with("[libclFFT.so.2]")));
}

#[test]
fn it_exports_what_the_headers_declare_and_nothing_else() {
    let mut expected = declared_in("include/clFFT.h");
    expected.extend(["clfftInitSetupData".into(), "clfftLocalMemSize".into()]);
    assert_eq!(expected.len(), 35);
    expected.extend(declared_in("include/clFFT_ext.h"));
    let symbols = output_of(Command::new("nm").args(["-D", "--defined-only"]).arg(library()));
    let exported = symbols.lines().map(|line| line.rsplit(' ').next().unwrap().to_owned());
    assert_eq!(exported.collect::<BTreeSet<_>>(), expected);
}

#[test]
fn the_examples_of_the_manual_give_right_results() {
    run_c("examples");
}

#[test]
fn the_recipes_of_the_guide_give_right_results() {
    run_c("recipes");
}

#[test]
fn senseless_extensions_are_refused_with_a_reason() {
    run_c("refusals");
}

#[test]
fn the_default_scale_of_an_extended_plan_follows_its_lengths() {
    run_c("default_scale");
}

//! The headers in `include/` match the Rust source, and compile cleanly.
//!
//! `UPDATE_HEADERS=1 cargo test --test headers` rewrites the generated ones.

use std::fs;
use std::path::Path;
use std::process::Command;

const CLFFT_TITLE: &str = "\
/* clfft-rs: fast Fourier transforms for OpenCL, through the interface of clFFT.
 *
 * Create a plan, adjust it with the setters in any order, and enqueue it. Every function may be
 * called from any thread. One that fails changes nothing; CLFFT_LOG=1 in the environment makes it
 * say why. A NULL pointer that is not described as optional gives an error.
 *
 * SPDX-License-Identifier: Apache-2.0
 */";

const CLFFT_PRELUDE: &str = r#"
#if defined(__APPLE__) || defined(__MACOSX)
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

#include "clFFT.version.h"

#if defined(_WIN32) && !defined(CLFFT_STATIC)
#define CLFFTAPI __declspec(dllimport)
#else
#define CLFFTAPI
#endif"#;

/// Programs such as OpenCV call it without linking the library, and clFFT 2.12 does not export it.
/// `__inline` is the spelling that C89 compilers take too.
const INIT_SETUP_DATA: &str = "
/**
 * Fills in the version of the interface, and no debug flags.
 */
static __inline clfftStatus clfftInitSetupData(clfftSetupData *setupData)
{
    if (!setupData)
        return CLFFT_INVALID_HOST_PTR;
    setupData->major = clfftVersionMajor;
    setupData->minor = clfftVersionMinor;
    setupData->patch = clfftVersionPatch;
    setupData->debugFlags = 0;
    return CLFFT_SUCCESS;
}
";

const EXT_TITLE: &str = "\
/* What clfft-rs offers beyond clFFT, on the same plan handles.
 *
 * A setter that would give a plan features that cannot go together returns CLFFT_INVALID_PLAN, and
 * leaves the plan as it was. Lengths and strides are compared only when the plan is baked.
 *
 * Once a plan has a geometry, or any setting here that says what it loads, computes or stores, a
 * backward scale that has never been set follows its present lengths.
 *
 * SPDX-License-Identifier: Apache-2.0
 */";

const AMD_OPENING: &str = r#"/* The names that clFFT's functions had when it was called clAmdFft. See clFFT.h for their meaning.
 *
 * SPDX-License-Identifier: Apache-2.0
 */

#ifndef CLAMDFFT_DOTH
#define CLAMDFFT_DOTH

/* Generated from clFFT.h by `UPDATE_HEADERS=1 cargo test --test headers`. */

#include "clAmdFft.version.h"
#include "clFFT.h"

"#;

const AMD_TYPES: [&str; 9] = [
    "Status",
    "Dim",
    "Layout",
    "Precision",
    "Direction",
    "ResultLocation",
    "ResultTransposed",
    "SetupData",
    "PlanHandle",
];

fn generate(guard: &str, title: &str, prelude: &str, modules: &[&str]) -> String {
    let read = |module| fs::read_to_string(format!("src/capi/{module}.rs")).unwrap();
    let sources: String = modules.iter().map(read).collect();
    // cbindgen does not look inside a macro call, but it does look inside a module.
    let sources = sources.replace("c_enums! {", "mod enums {").replace("//!", "//");
    let joined = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{guard}.rs"));
    fs::write(&joined, sources).unwrap();

    let mut config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    config.header = Some(title.into());
    config.include_guard = Some(guard.into());
    config.after_includes = Some(prelude.into());
    let bindings = cbindgen::Builder::new().with_config(config).with_src(joined).generate();
    let mut header = Vec::new();
    bindings.unwrap().write(&mut header);
    // cbindgen has no word for OpenCL's calling convention, which matters on 32-bit Windows.
    let header = String::from_utf8(header).unwrap().replace("(*notify)", "(CL_CALLBACK *notify)");
    // C89 and C++98 allow no comma after the last enumerator, and C89 has no line comments.
    let in_c89 = |line: &str| match line.split_once("// ") {
        Some((code, comment)) => format!("{code}/* {comment} */\n"),
        None => format!("{line}\n"),
    };
    header.replace(",\n};", "\n};").lines().map(in_c89).collect()
}

/// A forwarder for the declaration `clfftName(parameters)`.
fn amd_forwarder(declaration: &str) -> String {
    let (name, parameters) = declaration.split_once('(').unwrap();
    let parameters = parameters.strip_suffix(')').unwrap();
    let parameters: Vec<_> = parameters.split(",\n").collect();
    let parameters: Vec<_> = parameters.iter().map(|line| line.trim()).collect();
    let list = parameters.join(", ");
    let without_callback_type = list
        .replace("(CL_CALLBACK *notify)(clfftPlanHandle plan, void *userData)", "notify")
        .replace("(CL_CALLBACK *notify)(clfftPlanHandle plan,void *userData)", "notify");
    let last_word = |parameter: &str| parameter.rsplit([' ', '*']).next().unwrap().to_owned();
    let arguments: Vec<_> =
        without_callback_type.split(", ").filter(|p| *p != "void").map(last_word).collect();
    format!(
        "\nstatic __inline clAmdFftStatus {}(\n    {})\n{{\n    return {name}({});\n}}\n",
        name.replace("clfft", "clAmdFft"),
        parameters.join(",\n    ").replace("clfft", "clAmdFft"),
        arguments.join(", "),
    )
}

fn generate_amd(clfft: &str) -> String {
    let types = AMD_TYPES.map(|name| format!("typedef clfft{name} clAmdFft{name};\n")).concat();
    let declarations = clfft.split("\nCLFFTAPI").skip(1).map(|rest| {
        rest.split_once(';').unwrap().0.trim_start().strip_prefix("clfftStatus ").unwrap()
    });
    let old_enough = |declaration: &&str| !declaration.starts_with("clfftSetPlanCallback");
    let declarations =
        ["clfftInitSetupData(clfftSetupData *setupData)"].into_iter().chain(declarations);
    let forwarders: Vec<_> = declarations.filter(old_enough).map(amd_forwarder).collect();
    assert_eq!(forwarders.len(), 33);
    format!("{AMD_OPENING}{types}{}\n#endif\n", forwarders.concat())
}

fn check_or_update(name: &str, generated: &str) {
    let path = Path::new("include").join(name);
    if std::env::var_os("UPDATE_HEADERS").is_some() {
        fs::write(&path, generated).unwrap();
    }
    assert!(
        fs::read_to_string(&path).unwrap().lines().eq(generated.lines()),
        "{name} has drifted from the source: run UPDATE_HEADERS=1 cargo test --test headers"
    );
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

/// A strict compiler for each language standard.
fn compilers() -> impl Iterator<Item = Command> {
    ["c89", "gnu89", "c99", "c11", "c++98", "c++11", "c++17"].into_iter().map(|standard| {
        let (compiler, language) =
            if standard.contains("++") { ("c++", "c++") } else { ("cc", "c") };
        let mut command = Command::new(compiler);
        command.args(["-x", language, &format!("-std={standard}"), "-Iinclude"]);
        command.args(["-Wall", "-Wextra", "-pedantic-errors", "-Werror"]);
        command.arg("-DCL_TARGET_OPENCL_VERSION=120");
        command
    })
}

fn check_compiles(name: &str) {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("twice.c");
    fs::write(&source, format!("#include <{name}>\n#include <{name}>\nint not_empty;\n")).unwrap();
    compilers().for_each(|mut compiler| succeed(compiler.arg("-fsyntax-only").arg(&source)));
}

/// As OpenCV does, which loads the library by name.
fn check_setup_data_needs_no_library() {
    let folder = tempfile::tempdir().unwrap();
    let (source, program) = (folder.path().join("unlinked.c"), folder.path().join("unlinked"));
    let text = "#include <clAmdFft.h>
        int main(void)
        {
            clfftSetupData data = {9, 9, 9, 9}, old = {9, 9, 9, 9};
            return clfftInitSetupData(&data) || clAmdFftInitSetupData(&old)
                || clfftInitSetupData(0) != CLFFT_INVALID_HOST_PTR
                || data.major != clfftVersionMajor || data.minor != clfftVersionMinor
                || data.patch != clfftVersionPatch || data.debugFlags || old.debugFlags;
        }\n";
    fs::write(&source, text).unwrap();
    for level in ["-O0", "-Os", "-O2"] {
        for mut compiler in compilers() {
            succeed(compiler.arg(level).arg(&source).arg("-o").arg(&program));
            succeed(&mut Command::new(&program));
        }
    }
}

#[test]
fn headers_match_the_source_and_serve_every_standard_of_c_and_cpp() {
    let modules = ["types", "library", "lifetime", "geometry", "settings", "execute"];
    let clfft = generate("CLFFT_H", CLFFT_TITLE, CLFFT_PRELUDE, &modules);
    let functions = "extern \"C\" {\n#endif /* __cplusplus */\n";
    let clfft = clfft.replace(functions, &format!("{functions}{INIT_SETUP_DATA}"));
    let modules = [
        "ext/types",
        "ext/geometry",
        "ext/kinds",
        "ext/sides",
        "ext/settings",
        "ext/execute",
        "ext/host",
        "ext/diagnosis",
    ];
    let ext = generate("CLFFT_EXT_H", EXT_TITLE, "\n#include \"clFFT.h\"", &modules);
    let amd = generate_amd(&clfft);
    for (name, text) in [("clFFT.h", clfft), ("clFFT_ext.h", ext), ("clAmdFft.h", amd)] {
        check_or_update(name, &text);
        check_compiles(name);
    }
    check_compiles("clFFT.version.h");
    check_compiles("clAmdFft.version.h");
    check_setup_data_needs_no_library();
}

#[test]
fn the_version_header_agrees_with_the_library() {
    let mut data = clFFT::capi::clfftSetupData::default();
    // SAFETY: the pointer is to a live struct.
    assert_eq!(unsafe { clFFT::capi::clfftInitSetupData(&mut data) }, 0);
    let header = fs::read_to_string("include/clFFT.version.h").unwrap();
    for (part, number) in [("Major", data.major), ("Minor", data.minor), ("Patch", data.patch)] {
        assert!(header.lines().any(|line| line == format!("#define clfftVersion{part} {number}")));
    }
}

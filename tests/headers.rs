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

const EXT_TITLE: &str = "\
/* What clfft-rs offers beyond clFFT, on the same plan handles.
 *
 * A setter that would give a plan features that cannot go together returns CLFFT_INVALID_PLAN, and
 * leaves the plan as it was. Lengths and strides are compared only when the plan is baked.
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
    String::from_utf8(header).unwrap().replace("(*notify)", "(CL_CALLBACK *notify)")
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
        "\nstatic inline clAmdFftStatus {}(\n    {})\n{{\n    return {name}({});\n}}\n",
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

fn check_compiles(name: &str) {
    for (compiler, language, standard) in [("cc", "c", "-std=c99"), ("c++", "c++", "-std=c++11")] {
        let output = Command::new(compiler)
            .args(["-x", language, standard, "-Wall", "-Wextra", "-pedantic", "-Werror"])
            .args(["-DCL_TARGET_OPENCL_VERSION=120", "-fsyntax-only", "-Iinclude"])
            // Twice, to try the include guard.
            .args(["-include", name, &format!("include/{name}")])
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn headers_match_the_source_and_compile_as_c99_and_cpp11() {
    let modules = ["enums", "library", "lifetime", "geometry", "settings", "execute"];
    let clfft = generate("CLFFT_H", CLFFT_TITLE, CLFFT_PRELUDE, &modules);
    let modules = ["ext/enums", "ext/settings", "ext/execute", "ext/diagnosis"];
    let ext = generate("CLFFT_EXT_H", EXT_TITLE, "\n#include \"clFFT.h\"", &modules);
    let amd = generate_amd(&clfft);
    for (name, text) in [("clFFT.h", clfft), ("clFFT_ext.h", ext), ("clAmdFft.h", amd)] {
        check_or_update(name, &text);
        check_compiles(name);
    }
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

//! The `clfft` tool, run as a user runs it.
#![cfg(feature = "cli")]

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

struct Ran {
    passed: bool,
    out: String,
    err: String,
}

fn clfft(folder: &Path, line: &str, environment: &[(&str, &str)]) -> Ran {
    let mut command = Command::new(env!("CARGO_BIN_EXE_clfft"));
    command.current_dir(folder).args(line.split(' ')).envs(environment.iter().copied());
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { passed: output.status.success(), out: text(output.stdout), err: text(output.stderr) }
}

fn passing(folder: &Path, line: &str) -> String {
    let ran = clfft(folder, line, &[]);
    assert!(ran.passed, "clfft {line}\n{}\n{}", ran.out, ran.err);
    ran.out
}

/// The fields of one contender's lines in `run.csv`.
fn saved(folder: &Path, contender: &str) -> Vec<HashMap<String, String>> {
    let mut reader = csv::Reader::from_path(folder.join("run.csv")).unwrap();
    let lines = reader.deserialize::<HashMap<String, String>>().map(Result::unwrap);
    lines.filter(|line| line["contender"] == contender).collect()
}

#[cfg(target_os = "linux")]
fn build(source: &str, library: &Path) {
    let source = format!("{}/tests/{source}", env!("CARGO_MANIFEST_DIR"));
    let built = Command::new("cc").args(["-shared", "-fPIC", &source, "-o"]).arg(library).status();
    assert!(built.unwrap().success());
}

#[test]
fn devices_and_explain_describe_the_device_and_the_kernels() {
    let here = Path::new(".");
    let devices = passing(here, "devices");
    assert!(devices.starts_with("0: ") && devices.contains("compute units"), "{devices}");

    let brief = passing(here, "explain c2c:f32:64:3");
    assert!(brief.contains("c2c:f32:64:3: batch 3, in place"), "{brief}");
    assert!(brief.contains("scratch: 0 bytes") && brief.contains("launch 1: "), "{brief}");
    assert!(!brief.contains("clfft_pass"), "{brief}");
    assert!(passing(here, "explain c2c:f32:64:3 --source").contains("clfft_pass"));
}

#[test]
fn check_reports_the_device_and_each_error() {
    let report = passing(Path::new("."), "check c2c:f32:60:3+planar c2r:f32:12x5:2");
    for text in ["clfft-rs 0.", "compute units", "| c2r:f32:12x5:2 ", "Passed: 2 of 2 cases."] {
        assert!(report.contains(text), "{text}\n{report}");
    }
}

#[test]
fn a_benchmark_is_saved_and_reported_again() {
    let folder = TempDir::new().unwrap();
    let here = folder.path();
    std::fs::write(here.join("mine.txt"), "\u{feff}tiny c2c:f32:16+apart\r\n").unwrap();
    let options = "--alone --fill 8KiB --millis 1 --measure speed,cold,warm";
    let printed = passing(here, &format!("bench mine.txt {options} --csv run.csv --svg run.svg"));

    let ours = &saved(here, "ours")[0];
    assert_eq!([&ours["group"], &ours["batch"], &ours["status"]], ["tiny", "64", "ok"]);
    for figure in ["time_us", "host_us", "cold_ms", "warm_ms"] {
        assert!(ours[figure].parse::<f64>().unwrap() > 0.0, "{figure}");
    }
    assert!((1e-9..5e-7).contains(&ours["error"].parse::<f64>().unwrap()));
    assert_eq!(saved(here, "twin")[0]["status"], "ok");

    assert_eq!(passing(here, "report run.csv --svg again.svg"), printed);
    let read = |name| std::fs::read_to_string(here.join(name)).unwrap();
    assert_eq!(read("again.svg"), read("run.svg"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_peer_that_crashes_refuses_or_is_wrong_costs_only_its_own_figures() {
    let folder = TempDir::new().unwrap();
    let here = folder.path();
    build("faulty_peer.c", &here.join("libvkfft-shim.so"));
    let cases = "c2c:f32:16:1 c2c:f32:16:2 c2c:f32:16:3 c2c:f32:16:4";
    let printed =
        passing(here, &format!("bench {cases} -a vkfft --peers . --millis 1 --csv run.csv"));
    let statuses = |contender| -> Vec<String> {
        saved(here, contender).iter().map(|line| line["status"].clone()).collect()
    };
    assert_eq!(statuses("vkfft"), ["crashed", "crashed", "refused", "wrong"]);
    assert_eq!(statuses("ours"), ["ok"; 4]);
    assert!(printed.contains("after \"giving up\""), "{printed}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_peer_that_hangs_is_stopped() {
    let folder = TempDir::new().unwrap();
    let here = folder.path();
    build("faulty_peer.c", &here.join("libvkfft-shim.so"));
    // Our own library may miss so short a deadline too, so the run's status says nothing.
    clfft(here, "bench c2c:f32:16:5 -a vkfft --peers . --timeout 5 --millis 1 --csv run.csv", &[]);
    assert_eq!(saved(here, "vkfft")[0]["status"], "hung");
}

#[cfg(target_os = "linux")]
#[test]
fn a_missing_peer_or_our_own_library_in_its_place_is_a_note() {
    let folder = TempDir::new().unwrap();
    build("faulty_peer.c", &folder.path().join("libclFFT.so.2"));
    let printed = passing(folder.path(), "bench c2c:f32:16:1 -a clfft,vkfft --peers . --millis 1");
    assert!(
        printed.contains("clFFT missing: the libclFFT.so.2 that was found is ours"),
        "{printed}"
    );
    assert!(printed.contains("VkFFT missing: ") && printed.contains("get-peers.sh"), "{printed}");
}

#[cfg(target_os = "linux")]
#[test]
fn workers_find_the_device_though_the_loader_spoils_the_environment() {
    let folder = TempDir::new().unwrap();
    let loader = folder.path().join("loader.so");
    build("meddling_loader.c", &loader);
    let ran =
        clfft(folder.path(), "check c2c:f32:16:1", &[("LD_PRELOAD", loader.to_str().unwrap())]);
    assert!(ran.passed, "{}\n{}", ran.out, ran.err);
}

#[test]
fn mistakes_name_their_cause() {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("other.csv"), "a,b\n1,2\n").unwrap();
    for (line, cause) in [
        ("bench c2c:f32:0", "not a whole number from 1 up"),
        ("bench shrot", "is not a case"),
        ("bench --csv nowhere/run.csv", "its folder does not exist"),
        ("explain c2c:f32:8 --device no-such-card", "The devices are:\n  0: "),
        ("report other.csv", "missing field"),
    ] {
        let ran = clfft(folder.path(), line, &[]);
        assert!(!ran.passed && ran.err.contains(cause), "{line}: {}", ran.err);
    }
}

#[test]
fn a_case_that_cannot_run_fails_the_check() {
    let ran = clfft(Path::new("."), "check c2c:f64:16:1", &[("CLFFT_LIMITS", "fp64=0")]);
    assert!(!ran.passed && ran.err.contains("1 of 1 cases failed"), "{}", ran.err);
    assert!(ran.out.contains("CLFFT_LIMITS=") && ran.out.contains("NO_DOUBLE"), "{}", ran.out);
}

#[cfg(target_os = "linux")]
#[test]
fn no_driver_is_an_error_with_a_remedy() {
    let folder = TempDir::new().unwrap();
    let no_drivers =
        [("OCL_ICD_VENDORS", folder.path().to_str().unwrap()), ("OCL_ICD_FILENAMES", "")];
    let ran = clfft(folder.path(), "devices", &no_drivers);
    assert!(!ran.passed && ran.err.contains("apt install pocl-opencl-icd"), "{}", ran.err);
}

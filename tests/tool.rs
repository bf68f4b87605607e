//! The `clfft` tool, run as a user runs it.
#![cfg(feature = "cli")]

use std::collections::HashMap;
use std::fs;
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
    let soname = format!("-Wl,-soname,{}", library.file_name().unwrap().display());
    let built =
        Command::new("cc").args(["-shared", "-fPIC", &soname, &source, "-o"]).arg(library).status();
    assert!(built.unwrap().success());
}

#[test]
fn devices_and_explain_describe_the_device_and_the_kernels() {
    let here = Path::new(".");
    let devices = passing(here, "devices");
    assert!(devices.starts_with("0: ") && devices.contains("compute units"), "{devices}");
    let memory = devices.lines().find(|line| line.trim_start().starts_with("memory "));
    assert!(memory.is_some_and(|line| line.ends_with("iB")), "{devices}");

    let brief = passing(here, "explain c2c:f32:64:3");
    assert!(brief.contains("c2c:f32:64:3: batch 3, in place"), "{brief}");
    assert!(brief.contains("scratch: 0 bytes") && brief.contains("launch 1: "), "{brief}");
    assert!(!brief.contains("clfft_pass"), "{brief}");
    assert!(passing(here, "explain c2c:f32:64:3 --source").contains("clfft_pass"));
    let absent = passing(here, "explain --as TGLLP c2c:f32:64:3 c2c:f64:64:3");
    assert!(absent.starts_with("As tgllp") && absent.contains("registers an item"), "{absent}");
    assert!(absent.contains("c2c:f64:64:3: skipped"), "{absent}");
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
    fs::write(here.join("mine.txt"), "\u{feff}tiny c2c:f32:16+apart\r\n").unwrap();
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
    let read = |name| fs::read_to_string(here.join(name)).unwrap();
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
    assert!(printed.contains("clFFT missing: the clFFT that was found is ours"), "{printed}");
    assert!(printed.contains("VkFFT missing: ") && printed.contains("`clfft peers "), "{printed}");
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
    fs::write(folder.path().join("other.csv"), "a,b\n1,2\n").unwrap();
    fs::write(folder.path().join("typo.txt"), "c2c:f32:8\nc2c-f32-128\n").unwrap();
    fs::write(folder.path().join("small"), "c2c:f32:8\n").unwrap();
    for (line, cause) in [
        ("bench c2c:f32:0", "not a whole number from 1 up"),
        ("bench shrot", "is not a case"),
        ("bench --csv nowhere/run.csv", "its folder does not exist"),
        ("explain c2c:f32:8 --device no-such-card", "The devices are:\n  0: "),
        ("report other.csv", "no line names its columns"),
        ("bench typo.txt", "line 2: \"c2c-f32-128\" is not a case"),
        ("check typo.txt", "line 2: \"c2c-f32-128\" is not a case"),
        ("cases small", "both a file and a name in the suite wide"),
        ("bench c2c:f32:8 --measure cold --svg run.svg", "must include speed"),
        ("bench c2c:f32:8 --baseline none.so", "cannot use the baseline"),
    ] {
        let ran = clfft(folder.path(), line, &[]);
        assert!(!ran.passed && ran.err.contains(cause), "{line}: {}", ran.err);
    }
}

#[test]
fn a_case_that_the_library_refuses_fails_the_check() {
    let ran = clfft(Path::new("."), "check c2c:f32:16:1", &[("CLFFT_LIMITS", "nonsense")]);
    assert!(!ran.passed && ran.err.contains("1 of 1 cases failed"), "{}", ran.err);
    assert!(ran.out.contains("CLFFT_LIMITS=") && ran.out.contains("refused"), "{}", ran.out);
}

#[test]
fn cases_that_the_device_cannot_run_are_skipped_with_a_note() {
    for command in ["check", "bench --alone --millis 1", "tune --count 1 --jobs 1"] {
        let line = format!("{command} c2c:f64:16:1 c2c:f32:16:1 c2c:f32:16:1024GiB");
        let ran = clfft(Path::new("."), &line, &[("CLFFT_LIMITS", "fp64=0")]);
        let printed = ran.out + &ran.err;
        assert!(ran.passed, "{printed}");
        for note in ["the device has no double precision", "does not fit the device's largest"] {
            assert!(printed.contains(note), "{printed}");
        }
        assert_eq!(printed.contains("Passed: 1 of 1 cases."), command == "check", "{printed}");
    }
}

#[test]
fn every_dct_and_dst_passes_the_check() {
    let kinds = ["dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4"];
    let cases = kinds.map(|kind| format!("{kind}:f32:9x4:2")).join(" ");
    assert!(passing(Path::new("."), &format!("check {cases}")).contains("Passed: 8 of 8 cases."));
}

#[test]
fn a_fresh_draw_is_the_same_in_every_command_and_reads_back() {
    let folder = TempDir::new().unwrap();
    let (here, draw) = (folder.path(), "wide/one --fresh seed --per-group 2");
    let listed = passing(here, &format!("cases {draw}"));
    fs::write(here.join("drawn.txt"), &listed).unwrap();
    assert_eq!(passing(here, "cases drawn.txt"), listed);
    let cases: Vec<&str> = listed.lines().map(|line| line.strip_prefix("one ").unwrap()).collect();
    assert_eq!(cases.len(), 2);
    for command in ["explain", "check", "tune --count 1"] {
        let printed = passing(here, &format!("{command} {draw}"));
        assert!(cases.iter().all(|case| printed.contains(case)), "{listed}\n{printed}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_baseline_is_the_library_named_though_another_has_its_soname() {
    let folder = TempDir::new().unwrap();
    let (here, options) = (folder.path(), "--alone --millis 1 --csv run.csv --baseline");
    // Cargo builds it next to the tests.
    let real = std::env::current_exe().unwrap().with_file_name("libclFFT.so");
    std::os::unix::fs::symlink(&real, here.join("real.so")).unwrap();
    let printed = passing(here, &format!("bench dst2:f32:16:2 {options} real.so"));
    assert_eq!(saved(here, "baseline")[0]["status"], "ok");
    assert!(printed.contains(" x baseline |"), "{printed}");

    build("idle_baseline.c", &here.join("libclFFT.so.2"));
    let line = format!("bench dst2:f32:16:2 {options} libclFFT.so.2");
    assert!(clfft(here, &line, &[("LD_PRELOAD", real.to_str().unwrap())]).passed);
    let idle = &saved(here, "baseline")[0];
    assert_eq!([&idle["status"], &idle["scratch_bytes"]], ["wrong", "12345"]);
    assert_eq!(saved(here, "ours")[0]["status"], "ok");
}

#[cfg(unix)]
#[test]
fn nothing_of_value_is_overwritten_under_any_of_its_names() {
    use std::os::unix::fs::symlink;
    let folder = TempDir::new().unwrap();
    let here = folder.path();
    fs::write(here.join("mine.txt"), "c2c:f32:8:1\n").unwrap();
    fs::write(here.join("lib.so"), b"\x7fELF\0").unwrap();
    // An earlier run's files may be replaced.
    for _ in 0..2 {
        passing(here, "bench mine.txt --alone --millis 1 --csv run.csv --svg run.svg");
    }
    fs::hard_link(here.join("mine.txt"), here.join("hard.txt")).unwrap();
    fs::hard_link(here.join("run.svg"), here.join("hard.svg")).unwrap();
    for (target, link) in [("run.csv", "soft.csv"), ("new.csv", "dangling"), (".", "again")] {
        symlink(target, here.join(link)).unwrap();
    }
    let contents = || -> HashMap<_, _> {
        let paths = fs::read_dir(here).unwrap().map(|entry| entry.unwrap().path());
        paths.map(|path| (path.clone(), fs::read(path).ok())).collect()
    };
    let before = contents();
    for (line, cause) in [
        ("bench mine.txt --csv mine.txt", "it holds cases"),
        ("bench mine.txt --svg hard.txt", "it holds cases"),
        ("bench --csv mine.txt", "it holds cases"),
        ("tune mine.txt --csv again/mine.txt", "it holds cases"),
        ("bench mine.txt --baseline lib.so --csv lib.so", "other than text"),
        ("bench mine.txt --csv ./new.csv --svg new.csv", "the same file"),
        ("bench mine.txt --csv again/new.csv --svg dangling", "the same file"),
        ("bench mine.txt --csv hard.svg --svg run.svg", "the same file"),
        ("bench mine.txt --csv again", "it is a folder"),
        ("report run.csv --svg soft.csv", "a benchmark's results"),
        ("tune mine.txt --csv run.csv", "a benchmark's results"),
    ] {
        let ran = clfft(here, line, &[]);
        assert!(
            ran.err.starts_with("clfft: cannot write") && ran.err.contains(cause),
            "{line}: {}",
            ran.err
        );
        assert!(!ran.passed && contents() == before, "{line}");
    }

    let mut redirected = Command::new(env!("CARGO_BIN_EXE_clfft"));
    redirected.current_dir(here).args(["report", "run.csv", "--svg", "out"]);
    let ran = redirected.stdout(fs::File::create(here.join("out")).unwrap()).output().unwrap();
    assert!(String::from_utf8(ran.stderr).unwrap().contains("standard output and --svg"));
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

#[test]
fn what_tune_writes_is_fitted_with_no_device() {
    let folder = TempDir::new().unwrap();
    let (here, as_gpu) = (folder.path(), [("CLFFT_LIMITS", "mapping=gpu,group=32")]);
    let tuned = clfft(here, "tune c2c:f32:8:1KiB c2c:f32:12:5 -n 2 -j 1 --csv run.csv", &as_gpu);
    assert!(tuned.passed, "{}", tuned.err);

    let no_device = [("OCL_ICD_VENDORS", "/nonexistent"), ("OCL_ICD_FILENAMES", "")];
    let fitted = clfft(here, "fit run.csv --rates card.rs", &no_device);
    assert!(fitted.passed, "{}", fitted.err);
    assert!(fitted.out.starts_with("4 samples of ") && fitted.out.contains("with 0 left out"));
    assert!(fs::read_to_string(here.join("card.rs")).unwrap().contains("    memory_rate: "));
}

#[test]
fn stored_plans_are_those_of_the_measured_contender() {
    let folder = TempDir::new().unwrap();
    let (here, cases) = (folder.path(), "c2c:f32:4:2+callbacks dct2:f32:4:2");
    for command in ["tune --store", "bench -a measured"] {
        let refused = clfft(here, &format!("{command} {cases}"), &[("CLFFT_CACHE_PATH", "")]);
        assert!(
            !refused.passed && refused.err.contains("needs CLFFT_CACHE_PATH"),
            "{}",
            refused.err
        );
    }
    let cached = [("CLFFT_CACHE_PATH", "store"), ("CLFFT_LOG", "1")];
    let tuned = clfft(here, &format!("tune --store --passes 1 -j 2 {cases}"), &cached);
    assert!(
        tuned.passed && tuned.out.contains("| dct2:f32:4:2 backward "),
        "{}{}",
        tuned.out,
        tuned.err
    );
    let timed =
        clfft(here, &format!("bench -a measured --millis 1 --csv run.csv {cases}"), &cached);
    assert!(timed.passed, "{}", timed.err);
    assert_eq!(timed.err.matches("using the stored plan").count(), 3, "{}", timed.err);
    assert!(saved(here, "measured").iter().map(|line| &line["status"]).eq(["ok"; 2]));

    let unwritable = [("CLFFT_CACHE_PATH", "run.csv")];
    let failed = clfft(here, "tune --store --passes 1 c2c:f32:4:2+callbacks", &unwritable);
    assert!(!failed.passed && failed.err.contains("cannot be written"), "{}", failed.err);
}

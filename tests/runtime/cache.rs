//! The files that the library writes when asked to.

use std::fs;

use crate::guest::{Guest, Variables};
use crate::rig::Rig;

const CACHED: Variables = &[("CLFFT_CACHE_PATH", "cache/not yet made"), ("CLFFT_LOG", "1")];

fn compiles(log: &str) -> usize {
    log.matches("compiled program").count()
}

#[test]
fn processes_fill_the_cache_together_and_the_next_compiles_nothing() {
    let (_turn, guest) = (Rig::new(), Guest::new());
    let racers = [(); 4].map(|()| guest.start("exit", CACHED));
    assert!(racers.map(Guest::finish).iter().any(|log| compiles(log) > 0));
    let is_entry =
        |file: &std::path::PathBuf| file.extension().is_some_and(|e| e == "bin" || e == "probe");
    assert!(guest.files().iter().all(is_entry));
    assert_eq!(compiles(&guest.run("exit", CACHED)), 0);
}

/// PoCL makes machine code at a kernel's first launch, and has a cache of its own for that.
#[test]
fn the_cache_holds_machine_code_too() {
    let (rig, guest) = (Rig::new(), Guest::new());
    let with_empty_driver_cache = |folder| {
        let driver = [("POCL_CACHE_DIR", folder), ("POCL_DEBUG", "general")];
        let log = guest.run("exit", &[CACHED, &driver].concat());
        (compiles(&log), log.matches("Built a specialized WG function").count())
    };
    let (programs, launch_compiles) = with_empty_driver_cache("first");
    assert!(programs > 0);
    assert_eq!(launch_compiles, if rig.is_pocl { programs } else { 0 });
    assert_eq!(with_empty_driver_cache("second"), (0, 0));
}

#[test]
fn a_damaged_entry_is_ignored_and_replaced() {
    let (_turn, guest) = (Rig::new(), Guest::new());
    let programs = compiles(&guest.run("exit", CACHED));
    assert!(programs > 0);
    let damages: [fn(&mut Vec<u8>); 4] = [
        |file| file.truncate(file.len() / 2),
        |file| file.iter_mut().take(1024).for_each(|byte| *byte = 0),
        |file| file.iter_mut().rev().take(1024).for_each(|byte| *byte ^= 0xff),
        Vec::clear,
    ];
    for damage in damages {
        for path in guest.files() {
            let mut file = fs::read(&path).unwrap();
            damage(&mut file);
            fs::write(path, file).unwrap();
        }
        assert_eq!(compiles(&guest.run("exit", CACHED)), programs);
    }
    assert_eq!(compiles(&guest.run("exit", CACHED)), 0);
}

#[test]
fn a_cache_that_cannot_be_written_is_ignored() {
    let (_turn, guest) = (Rig::new(), Guest::new());
    guest.run("exit", CACHED);
    for path in guest.files() {
        fs::remove_file(&path).unwrap();
        fs::create_dir(path).unwrap();
    }
    let file = guest.folder().join("a file");
    fs::write(&file, "the user's").unwrap();
    for path in [CACHED[0].1, "a file", "a file/below", ""] {
        assert_eq!(guest.run("exit", &[("CLFFT_CACHE_PATH", path)]), "");
    }
    assert_eq!(fs::read_to_string(&file).unwrap(), "the user's");
    assert_eq!(guest.files(), [file]);
}

#[test]
fn each_program_is_dumped_on_request() {
    let (_turn, guest) = (Rig::new(), Guest::new());
    let programs = compiles(&guest.run("dump", &[("CLFFT_LOG", "1")]));
    assert!(programs > 0 && guest.files().len() == programs);
    for path in guest.files() {
        let name = path.file_name().unwrap().to_str().unwrap();
        assert!(name.starts_with("clfft.kernel.") && name.ends_with(".cl"));
        assert!(fs::read_to_string(path).unwrap().contains("clfft_pass"));
    }
}

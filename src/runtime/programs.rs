//! Gets a kernel's program: from memory, else from the disk cache, else from the compiler.

use std::io;
use std::sync::Arc;
use std::time::Instant;

use super::objects::Executable;
use super::rehearsal::Rehearsal;
use super::shared::Shared;
use super::{Target, disk, settings};
use crate::codegen::{ENTRY, Kernel};
use crate::error::Result;
use crate::log;

/// Programs that are kept although no plan uses them.
const IDLE_PROGRAMS: u64 = 128;

/// The target's addresses, the options and the source.
type Key = ([usize; 2], String, String);

static PROGRAMS: Shared<Key, Executable> = Shared::new(IDLE_PROGRAMS);

fn key(target: &Target, kernel: &Kernel) -> Key {
    (target.addresses(), kernel.options.clone(), kernel.source.clone())
}

pub(super) fn is_ready(target: &Target, kernel: &Kernel) -> bool {
    PROGRAMS.peek(&key(target, kernel)).is_some()
}

pub(super) fn get(target: &Target, kernel: &Kernel, transforms: u64) -> Result<Arc<Executable>> {
    PROGRAMS.get(&key(target, kernel), 1, || make(target, kernel, transforms))
}

pub(super) fn clear() {
    PROGRAMS.clear();
}

fn make(target: &Target, kernel: &Kernel, transforms: u64) -> Result<Executable> {
    let (Target { context, device, facts }, Kernel { source, options, .. }) = (target, kernel);
    let (name, start) = (disk::digest(&format!("{options}\0{source}")), Instant::now());
    if settings::current().dump_programs {
        dump(&name, kernel);
    }
    let entry = disk::Entry::new("bin", &[&facts.identity(), options, source]);
    if let Some(binary) = entry.as_ref().and_then(disk::Entry::read) {
        let loaded = Executable::load(context, device, &binary, options);
        match loaded.and_then(|program| program.kernel(ENTRY).map(|_| program)) {
            Ok(program) => {
                log::note(format_args!("loaded program {name} in {:.1?}", start.elapsed()));
                return Ok(program);
            }
            Err(error) => log::note(format_args!("ignoring the cached program {name}: {error}")),
        }
    }
    let rehearsal = entry.as_ref().and_then(|_| Rehearsal::new(target, kernel));
    let source = rehearsal.as_ref().map_or(source, |rehearsal| &rehearsal.source);
    let program = Executable::compile(context, device, source, options)?;
    if log::enabled() {
        let (time, remarks) = (start.elapsed(), program.log());
        let report = format!("compiled program {name} with {options:?} in {time:.1?}\n{remarks}");
        log::note(format_args!("{}", report.trim_end()));
    }
    if let Some(entry) = entry {
        entry.write(|| {
            if let Some(rehearsal) = &rehearsal {
                // SAFETY: the program is of its source.
                unsafe { rehearsal.run(target, &program, transforms) }.map_err(io::Error::other)?;
            }
            let binary = program.binary().map_err(io::Error::other)?;
            binary.ok_or_else(|| io::Error::other("the driver gives no binary"))
        });
    }
    Ok(program)
}

fn dump(name: &str, kernel: &Kernel) {
    let path = format!("clfft.kernel.{name}.cl");
    // The options go last, so that line numbers agree with the compiler's log.
    let text = format!("{}\n// Build options: {}\n", kernel.source, kernel.options);
    if let Err(error) = std::fs::write(&path, text) {
        log::note(format_args!("cannot write {path}: {error}"));
    }
}

//! Gets a kernel's program: from memory, else from the disk cache, else from the compiler.

use std::io;
use std::sync::Arc;
use std::time::Instant;

use super::contexts::ProgramKey;
use super::disk::{self, CacheFile};
use super::objects::Executable;
use super::outside::{ambient_options, has_outside_inputs, made_unique};
use super::rehearsal::rehearse;
use super::settings;
use super::target::Target;
use crate::codegen::{ENTRY, Kernel};
use crate::error::Result;
use crate::log;

fn key(target: &Target, kernel: &Kernel) -> ProgramKey {
    let (options, source) = (kernel.options.clone(), kernel.source.clone());
    ProgramKey { device: target.device.clone(), options, source }
}

pub(super) fn is_ready(target: &Target, kernel: &Kernel) -> bool {
    target.shared.programs.peek(&key(target, kernel)).is_some()
}

pub(super) fn get(target: &Target, kernel: &Kernel, transforms: u64) -> Result<Arc<Executable>> {
    if kernel.has_callback && has_outside_inputs(&kernel.source) {
        return compile(target, kernel, &made_unique(&kernel.source)).map(Arc::new);
    }
    target.shared.programs.get(&key(target, kernel), 1, || through_disk(target, kernel, transforms))
}

fn through_disk(target: &Target, kernel: &Kernel, transforms: u64) -> Result<Executable> {
    let Kernel { source, options, .. } = kernel;
    let Some(file) = cache_file(target, kernel) else { return compile(target, kernel, source) };
    if let Some(binary) = file.read() {
        let (name, start) = (announce(kernel), Instant::now());
        let loaded = Executable::load(&target.context, &target.device, &binary, options);
        match loaded.and_then(|program| program.kernel(ENTRY).map(|_| program)) {
            Ok(program) => {
                log::note(format_args!("loaded program {name} in {:.1?}", start.elapsed()));
                return Ok(program);
            }
            Err(error) => log::note(format_args!("ignoring the cached program {name}: {error}")),
        }
    }
    let program = compile(target, kernel, source)?;
    file.write(|| {
        // SAFETY: the program is this kernel's.
        unsafe { rehearse(target, kernel, &program, transforms) }.map_err(io::Error::other)?;
        let binary = program.binary().map_err(io::Error::other)?;
        binary.ok_or_else(|| io::Error::other("the driver gives no binary"))
    });
    Ok(program)
}

/// `None` if there is no disk cache, or if the environment has the compiler read a file.
fn cache_file(target: &Target, kernel: &Kernel) -> Option<CacheFile> {
    let ambient = ambient_options();
    if ambient.contains("-include") || ambient.contains("-imacros") {
        return None;
    }
    CacheFile::new("bin", &[&target.facts.identity(), &ambient, &kernel.options, &kernel.source])
}

/// `source` is the kernel's own, or a form of it that computes the same.
fn compile(target: &Target, kernel: &Kernel, source: &str) -> Result<Executable> {
    let (name, options, start) = (announce(kernel), &kernel.options, Instant::now());
    let program = Executable::compile(&target.context, &target.device, source, options)?;
    if log::enabled() {
        let (time, remarks) = (start.elapsed(), program.log());
        let report = format!("compiled program {name} with {options:?} in {time:.1?}\n{remarks}");
        log::note(format_args!("{}", report.trim_end()));
    }
    Ok(program)
}

/// The program's name, under which it is dumped if that was asked for.
fn announce(kernel: &Kernel) -> String {
    let name = disk::digest(&format!("{}\0{}", kernel.options, kernel.source));
    if settings::current().dump_programs {
        dump(&name, kernel);
    }
    name
}

fn dump(name: &str, kernel: &Kernel) {
    let path = format!("clfft.kernel.{name}.cl");
    // The options go last, so that line numbers agree with the compiler's log.
    let text = format!("{}\n// Build options: {}\n", kernel.source, kernel.options);
    if let Err(error) = std::fs::write(&path, text) {
        log::note(format_args!("cannot write {path}: {error}"));
    }
}

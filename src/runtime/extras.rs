//! Finds out which of an envelope's extras really work, by running a kernel that needs them.

use std::time::Instant;

use opencl_sys::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_MEM_READ_WRITE, CL_OUT_OF_HOST_MEMORY};

use super::objects::{Executable, PrivateQueue, Range, Value};
use super::shared::Shared;
use super::{Buffer, Context, Device, Target, disk};
use crate::codegen::fused_helpers;
use crate::envelope::{Envelope, Extras};
use crate::error::{Error, ErrorKind, Result};
use crate::log;
use crate::problem::Precision;

const SOURCE: &str = include_str!("../../kernels/probe.cl");
/// The cap is taken at its word. What is tried is a larger group than the driver admits, which
/// with this cap just fits in NVIDIA's 64 Ki registers.
const CAPPED_REGISTERS: u32 = 64;
const LARGEST_GROUP: u32 = 1024;

/// Keyed on the device's identity and the candidates.
static FINDINGS: Shared<(String, Extras), Extras> = Shared::new(64);

/// The device's envelope with only the extras that work.
pub fn probed_envelope(context: &Context, device: &Device) -> Result<Envelope> {
    let target = Target::new(context, device)?;
    let envelope = target.facts.envelope()?;
    Ok(Envelope { extras: confirm(&target, envelope.extras)?, ..envelope })
}

/// Those of `candidates` that work, if that is known without a probe.
pub(super) fn known(target: &Target, candidates: Extras) -> Option<Extras> {
    if candidates == Extras::default() {
        return Some(candidates);
    }
    let key = (target.facts.identity(), candidates);
    let stored = || {
        let found = decode(&entry(&key)?.read()?)?;
        FINDINGS.get(&key, 1, || Ok(found)).ok()
    };
    FINDINGS.peek(&key).or_else(stored).map(|found| candidates.common(*found))
}

/// Those of `candidates` that work.
pub(super) fn confirm(target: &Target, candidates: Extras) -> Result<Extras> {
    if let Some(found) = known(target, candidates) {
        return Ok(found);
    }
    let key = (target.facts.identity(), candidates);
    let probe = || {
        let found = search(candidates, |extras| works(target, extras))?;
        if let Some(entry) = entry(&key) {
            entry.write(|| Ok(encode(found)));
        }
        Ok(found)
    };
    FINDINGS.get(&key, 1, probe).map(|found| *found)
}

pub(super) fn clear() {
    FINDINGS.clear();
}

fn fused_source() -> String {
    fused_helpers(Precision::Single) + SOURCE
}

fn entry((identity, candidates): &(String, Extras)) -> Option<disk::Entry> {
    disk::Entry::new("probe", &[identity, &format!("{candidates:?}"), &fused_source()])
}

fn encode(extras: Extras) -> Vec<u8> {
    let flags = [extras.fused_passes.into(), extras.discards.into(), extras.register_cap.into()];
    [&flags[..], &extras.large_local_bytes.unwrap_or(0).to_le_bytes()].concat()
}

fn decode(payload: &[u8]) -> Option<Extras> {
    let (&[fused, discards, capped], local) = payload.split_first_chunk()?;
    let large_local_bytes = Some(u64::from_le_bytes(local.try_into().ok()?)).filter(|&n| n > 0);
    Some(Extras {
        large_local_bytes,
        fused_passes: fused == 1,
        discards: discards == 1,
        register_cap: capped == 1,
    })
}

/// One trial in the usual case that all work, and otherwise one for each.
fn search(candidates: Extras, mut works: impl FnMut(Extras) -> Result<bool>) -> Result<Extras> {
    if works(candidates)? {
        return Ok(candidates);
    }
    let none = Extras::default();
    let mut found = Extras {
        fused_passes: candidates.fused_passes && works(Extras { fused_passes: true, ..none })?,
        register_cap: candidates.register_cap && works(Extras { register_cap: true, ..none })?,
        ..none
    };
    found.discards = found.fused_passes
        && candidates.discards
        && works(Extras { fused_passes: true, discards: true, ..none })?;
    // A driver may keep some local memory for itself, and most of it is still worth having.
    for bytes in candidates.large_local_bytes.iter().flat_map(|&most| [most, most / 8 * 7]) {
        if works(Extras { large_local_bytes: Some(bytes), ..none })? {
            found.large_local_bytes = Some(bytes);
            break;
        }
    }
    Ok(found)
}

/// An error means that the trial could not be held, which says nothing about the extras.
fn works(target: &Target, extras: Extras) -> Result<bool> {
    let (trial, start) = (Trial::new(target, extras), Instant::now());
    let queue = PrivateQueue::new(&target.context, &target.device)?;
    let input: Vec<u8> = trial.input().iter().flat_map(|word| word.to_ne_bytes()).collect();
    let data = Buffer::holding(&target.context, CL_MEM_READ_WRITE, &input)?;
    let verdict = match trial.run(target, &queue, &data) {
        Ok(output) if output == trial.expected() => None,
        Ok(_) => Some("its results are wrong".to_owned()),
        Err(error) if is_shortage(&error) => return Err(error),
        Err(error) => Some(error.message),
    };
    let (options, time) = (&trial.options, start.elapsed());
    let outcome = verdict.as_ref().map_or("works".to_owned(), |why| format!("fails: {why}"));
    log::note(format_args!("the probe of {extras:?} ({options}; {time:.1?}) {outcome}"));
    Ok(verdict.is_none())
}

fn is_shortage(error: &Error) -> bool {
    matches!(
        error.kind,
        ErrorKind::OpenCl(CL_OUT_OF_HOST_MEMORY | CL_MEM_OBJECT_ALLOCATION_FAILURE)
    )
}

/// One build and launch of `kernels/probe.cl`.
struct Trial {
    items: u32,
    words: u32,
    source: String,
    options: String,
}

impl Trial {
    fn new(target: &Target, extras: Extras) -> Self {
        let (items, cap) = if extras.register_cap {
            let cap = format!(" -cl-nv-maxrregcount={CAPPED_REGISTERS}");
            (LARGEST_GROUP, cap)
        } else {
            (target.facts.max_group.min(64) as u32, String::new())
        };
        let words = extras.large_local_bytes.map_or(items, |bytes| (bytes / 4) as u32);
        let [fused, discards] = [extras.fused_passes, extras.discards].map(u8::from);
        let options =
            format!("-DITEMS={items} -DWORDS={words} -DFUSED={fused} -DDISCARDS={discards}{cap}");
        let source =
            if extras.fused_passes || extras.discards { fused_source() } else { SOURCE.into() };
        Self { items, words, source, options }
    }

    /// Odd words, so that products lose nothing, then the counter, then room for a cache line to discard.
    fn input(&self) -> Vec<u32> {
        (0..self.items).map(|i| i.wrapping_mul(0x9e37_79b9) | 1).chain([0; 64]).collect()
    }

    fn expected(&self) -> Vec<u32> {
        let input = self.input();
        let tile = |word: u32| word.wrapping_mul(input[(word % self.items) as usize]);
        let result = |item: u32| {
            let words = (self.items - 1 - item..self.words).step_by(self.items as usize);
            words.map(|word| tile(self.words - 1 - word)).fold(0, u32::wrapping_add) ^ self.items
        };
        (0..self.items).map(result).collect()
    }

    fn run(&self, target: &Target, queue: &PrivateQueue, data: &Buffer) -> Result<Vec<u32>> {
        let program =
            Executable::compile(&target.context, &target.device, &self.source, &self.options)?;
        let mut kernel = program.kernel("clfft_probe")?;
        let items = self.items as usize;
        // SAFETY: the buffer is live and holds `input`, which is all that the kernel addresses.
        unsafe {
            kernel.set(0, Value::Buffer(data.raw()))?;
            kernel.launch(queue.info().raw, Range::line(items, items), &[], false)?;
        }
        let mut output = vec![0; items];
        queue.read(data, &mut output)?;
        Ok(output)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALL: Extras = Extras {
        large_local_bytes: Some(16384),
        fused_passes: true,
        discards: true,
        register_cap: true,
    };

    #[test]
    fn one_trial_is_enough_when_all_work() {
        let mut trials = 0;
        let found = search(ALL, |_| {
            trials += 1;
            Ok(true)
        });
        assert_eq!((found, trials), (Ok(ALL), 1));
    }

    #[test]
    fn what_works_is_kept_when_something_else_fails() {
        let found = search(ALL, |e| Ok(!e.fused_passes && e.large_local_bytes < Some(16000)));
        let expected =
            Extras { large_local_bytes: Some(14336), fused_passes: false, discards: false, ..ALL };
        assert_eq!(found, Ok(expected));
        for extras in [ALL, expected, Extras::default()] {
            assert_eq!(decode(&encode(extras)), Some(extras));
        }
    }

    /// Otherwise only an NVIDIA device would show that the two files have drifted apart.
    #[test]
    fn the_fused_probe_builds_but_for_its_ptx() {
        let target = Target::first();
        let trial = Trial::new(&target, Extras { fused_passes: true, ..Extras::default() });
        let source = format!("#define asm\n#define volatile(...)\n{}", trial.source);
        let options = trial.options + " -w";
        Executable::compile(&target.context, &target.device, &source, &options).unwrap();
    }

    #[test]
    fn the_probe_agrees_with_the_host_and_finds_ptx_only_on_nvidia() {
        let target = Target::first();
        let found = confirm(&target, Extras { register_cap: false, ..ALL }).unwrap();
        assert_eq!(found.large_local_bytes, ALL.large_local_bytes);
        assert_eq!(found.fused_passes, target.facts.capability >= Some((7, 0)));
    }
}

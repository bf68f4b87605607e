//! Finds out which of an envelope's extras really work, by running a kernel that needs them.

use std::time::Instant;

use once_cell::sync::Lazy;
use opencl3::error_codes::{
    CL_BUILD_PROGRAM_FAILURE, CL_INVALID_BUILD_OPTIONS, CL_INVALID_WORK_GROUP_SIZE,
    CL_INVALID_WORK_ITEM_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY,
};
use opencl3::memory::CL_MEM_READ_WRITE;

use super::cache::Cache;
use super::disk::CacheFile;
use super::objects::{ArgValue, Executable, NdRange, PrivateQueue, Tracking};
use super::outside::ambient_options;
use super::target::Target;
use crate::codegen::fused_helpers;
use crate::envelope::{Envelope, Extras};
use crate::error::{Error, ErrorKind, Result};
use crate::log;
use crate::opencl::{Buffer, Context, Device};
use crate::problem::Precision;

const SOURCE: &str = include_str!("../../kernels/probe.cl");
/// The cap is taken at its word. What is tried is a larger group than the driver admits, which
/// with this cap just fits in NVIDIA's 64 Ki registers.
const CAPPED_REGISTERS: u32 = 64;
const LARGEST_GROUP: u32 = 1024;

#[derive(Clone, PartialEq, Eq, Hash)]
struct ProbeKey {
    identity: String,
    candidates: Extras,
}

static FINDINGS: Lazy<Cache<ProbeKey, Extras>> = Lazy::new(|| Cache::new(64));

/// What a trial shows.
#[derive(Clone, Debug, PartialEq)]
enum ProbeResult {
    Works,
    Fails,
    /// The error may pass. NVIDIA gives `CL_OUT_OF_RESOURCES` for a group that can never launch,
    /// and also while another program fills the device.
    FailsForNow(Error),
}

/// The outcome of a probe.
#[derive(Debug, PartialEq)]
struct Finding {
    working: Extras,
    /// Why an extra that is left out might work next time, so that nothing may be remembered.
    doubt: Option<Error>,
}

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
    let key = ProbeKey { identity: target.facts.identity(), candidates };
    let stored = || {
        let found = decode(&cache_file(&key)?.read()?)?;
        FINDINGS.get(&key, 1, || Ok(found)).ok()
    };
    FINDINGS.peek(&key).or_else(stored).map(|found| candidates.common(*found))
}

/// Those of `candidates` that work.
pub(super) fn confirm(target: &Target, candidates: Extras) -> Result<Extras> {
    if let Some(found) = known(target, candidates) {
        return Ok(found);
    }
    let key = ProbeKey { identity: target.facts.identity(), candidates };
    let mut for_now = None;
    let probe = || {
        let Finding { working, doubt } = search(candidates, |extras| probe_result(target, extras))?;
        if let Some(error) = doubt {
            for_now = Some(working);
            return Err(error);
        }
        if let Some(file) = cache_file(&key) {
            file.write(|| Ok(encode(working)));
        }
        Ok(working)
    };
    let lasting = FINDINGS.get(&key, 1, probe).map(|found| *found);
    for_now.map_or(lasting, Ok)
}

pub(super) fn release_idle() {
    FINDINGS.release_idle();
}

fn fused_source() -> String {
    fused_helpers(Precision::Single) + SOURCE
}

fn cache_file(ProbeKey { identity, candidates }: &ProbeKey) -> Option<CacheFile> {
    let candidates = format!("{candidates:?}");
    CacheFile::new("probe", &[identity, &ambient_options(), &candidates, &fused_source()])
}

fn encode(extras: Extras) -> Vec<u8> {
    let flags = [extras.fused_passes.into(), extras.discards.into(), extras.register_cap.into()];
    let sizes = [extras.large_local_bytes, extras.large_group_items];
    flags.into_iter().chain(sizes.into_iter().flat_map(|n| n.unwrap_or(0).to_le_bytes())).collect()
}

fn decode(payload: &[u8]) -> Option<Extras> {
    let (&[fused, discards, capped], sizes) = payload.split_first_chunk()?;
    let (&[local, group], []) = sizes.as_chunks() else { return None };
    let size = |bytes| Some(u64::from_le_bytes(bytes)).filter(|&n| n > 0);
    Some(Extras {
        large_local_bytes: size(local),
        large_group_items: size(group),
        fused_passes: fused == 1,
        discards: discards == 1,
        register_cap: capped == 1,
    })
}

/// One trial in the usual case that all work, and otherwise one for each.
fn search(
    candidates: Extras,
    mut trial: impl FnMut(Extras) -> Result<ProbeResult>,
) -> Result<Finding> {
    if trial(candidates)? == ProbeResult::Works {
        return Ok(Finding { working: candidates, doubt: None });
    }
    let mut doubt = None;
    let mut works = |extras| -> Result<bool> {
        let result = trial(extras)?;
        if let ProbeResult::FailsForNow(error) = &result {
            doubt = Some(error.clone());
        }
        Ok(result == ProbeResult::Works)
    };
    let none = Extras::default();
    let mut found = Extras {
        fused_passes: candidates.fused_passes && works(Extras { fused_passes: true, ..none })?,
        register_cap: candidates.register_cap && works(Extras { register_cap: true, ..none })?,
        ..none
    };
    found.discards = found.fused_passes
        && candidates.discards
        && works(Extras { fused_passes: true, discards: true, ..none })?;
    let large_group_items = candidates.large_group_items;
    if large_group_items.is_some() && works(Extras { large_group_items, ..none })? {
        found.large_group_items = large_group_items;
    }
    // A driver may keep some local memory for itself, and most of it is still worth having.
    for bytes in candidates.large_local_bytes.iter().flat_map(|&most| [most, most / 8 * 7]) {
        if works(Extras { large_local_bytes: Some(bytes), ..none })? {
            found.large_local_bytes = Some(bytes);
            break;
        }
    }
    Ok(Finding { working: found, doubt })
}

/// An error means that the trial could not be held, which says nothing about the extras.
fn probe_result(target: &Target, extras: Extras) -> Result<ProbeResult> {
    let (trial, start) = (ProbeRun::new(target, extras), Instant::now());
    let queue = PrivateQueue::new(&target.context, &target.device)?;
    let data = Buffer::holding(&target.context, CL_MEM_READ_WRITE, &bytes_of(&trial.input()))?;
    let (result, outcome) = match trial.run(target, &queue, &data) {
        Ok(output) if output == bytes_of(&trial.expected()) => (ProbeResult::Works, "works".into()),
        Ok(_) => (ProbeResult::Fails, "fails: its results are wrong".into()),
        Err(error) => match error.kind {
            ErrorKind::OpenCl(CL_OUT_OF_HOST_MEMORY | CL_MEM_OBJECT_ALLOCATION_FAILURE) => {
                return Err(error);
            }
            ErrorKind::OpenCl(
                CL_BUILD_PROGRAM_FAILURE
                | CL_INVALID_BUILD_OPTIONS
                | CL_INVALID_WORK_GROUP_SIZE
                | CL_INVALID_WORK_ITEM_SIZE,
            ) => (ProbeResult::Fails, format!("fails: {error}")),
            _ => (ProbeResult::FailsForNow(error.clone()), format!("fails for now: {error}")),
        },
    };
    let (options, time) = (&trial.options, start.elapsed());
    log::note(format_args!("the probe of {extras:?} ({options}; {time:.1?}) {outcome}"));
    Ok(result)
}

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_ne_bytes()).collect()
}

/// A trial: one build and launch of `kernels/probe.cl`.
struct ProbeRun {
    items: u32,
    words: u32,
    source: String,
    options: String,
}

impl ProbeRun {
    fn new(target: &Target, extras: Extras) -> Self {
        let (items, cap) = if extras.register_cap {
            let cap = format!(" -cl-nv-maxrregcount={CAPPED_REGISTERS}");
            (LARGEST_GROUP, cap)
        } else {
            let items = extras.large_group_items.unwrap_or(target.facts.max_group.min(64));
            (items as u32, String::new())
        };
        let words = extras.large_local_bytes.map_or(items, |bytes| (bytes / 4) as u32);
        let [fused, discards] = [extras.fused_passes, extras.discards].map(u8::from);
        let large = u8::from(extras.large_group_items.is_some());
        let options = format!(
            "-DITEMS={items} -DWORDS={words} -DLARGE_GROUP={large} -DFUSED={fused} \
             -DDISCARDS={discards}{cap}"
        );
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

    fn run(&self, target: &Target, queue: &PrivateQueue, data: &Buffer) -> Result<Vec<u8>> {
        let program =
            Executable::compile(&target.context, &target.device, &self.source, &self.options)?;
        let mut kernel = program.kernel("clfft_probe")?;
        let items = self.items as usize;
        let range = NdRange { items, group: items, dimensions: 1 };
        // SAFETY: the buffer is live and holds `input`, which is all that the kernel addresses.
        unsafe {
            kernel.set(0, ArgValue::Buffer(data.raw()))?;
            kernel.launch(queue.info().raw, range, &[], Tracking::Untracked)?;
        }
        queue.read(data, items * size_of::<u32>())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALL: Extras = Extras {
        large_local_bytes: Some(16384),
        large_group_items: Some(128),
        fused_passes: true,
        discards: true,
        register_cap: true,
    };

    #[test]
    fn one_trial_is_enough_when_all_work() {
        let mut trials = 0;
        let found = search(ALL, |_| {
            trials += 1;
            Ok(ProbeResult::Works)
        });
        assert_eq!((found, trials), (Ok(Finding { working: ALL, doubt: None }), 1));
    }

    #[test]
    fn what_works_is_kept_when_something_else_fails() {
        let found = search(ALL, |e| {
            let works = !e.fused_passes && e.large_local_bytes < Some(16000);
            Ok(if works { ProbeResult::Works } else { ProbeResult::Fails })
        });
        let expected =
            Extras { large_local_bytes: Some(14336), fused_passes: false, discards: false, ..ALL };
        assert_eq!(found, Ok(Finding { working: expected, doubt: None }));
        for extras in [ALL, expected, Extras::default()] {
            assert_eq!(decode(&encode(extras)), Some(extras));
        }
    }

    /// Otherwise only an NVIDIA device would show that the two files have drifted apart.
    #[test]
    fn the_fused_probe_builds_but_for_its_ptx() {
        let target = Target::first();
        let trial = ProbeRun::new(&target, Extras { fused_passes: true, ..Extras::default() });
        let source = format!("#define asm\n#define volatile(...)\n{}", trial.source);
        let options = trial.options + " -w";
        Executable::compile(&target.context, &target.device, &source, &options).unwrap();
    }

    #[test]
    fn the_probe_agrees_with_the_host_and_finds_ptx_only_on_nvidia() {
        let target = Target::first();
        let found = confirm(&target, Extras { register_cap: false, ..ALL }).unwrap();
        assert_eq!(found.large_local_bytes, ALL.large_local_bytes);
        assert_eq!(found.large_group_items, ALL.large_group_items);
        assert_eq!(found.fused_passes, target.facts.capability >= Some((7, 0)));
    }
}

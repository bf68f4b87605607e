//! The verdicts of contests, in memory and under `CLFFT_CACHE_PATH`.
//!
//! A file's payload is one or two lines: the milliseconds that the contest had if they were too
//! few, or else `whole`; and for a winner other than the model's choice, a digest of its kernels,
//! its outlook and its recipe.

use std::sync::Arc;
use std::time::Duration;

use once_cell::sync::Lazy;

use super::outlook::{Rival, Subject};
use crate::codegen;
use crate::error::Result;
use crate::log;
use crate::runtime::cache::Cache;
use crate::runtime::disk::{self, CacheFile};
use crate::runtime::outside::ambient_options;

/// Those that a process remembers, with or without a folder.
const KEPT_VERDICTS: u64 = 256;

static VERDICTS: Lazy<Cache<(String, Duration), Verdict>> = Lazy::new(|| Cache::new(KEPT_VERDICTS));

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Verdict {
    /// `None` if it is the model's choice.
    pub winner: Option<Rival>,
    /// The time limit, if that cut the contest short.
    pub cut_short_at: Option<Duration>,
}

fn key(Subject { target, problem, outlooks }: &Subject) -> String {
    let (version, identity) = (env!("CARGO_PKG_VERSION"), target.facts.identity());
    format!("{version}\n{identity}\n{}\n{outlooks:?}\n{problem:?}", ambient_options())
}

fn file(subject: &Subject) -> Option<CacheFile> {
    CacheFile::new("plan", &[&key(subject)])
}

/// Tells the kernels that were timed and checked from what another build makes of the same recipe.
fn digest(subject: &Subject, rival: &Rival) -> Option<String> {
    let schedule = subject.schedule(rival, &subject.problem).ok()?;
    let kernels = codegen::generate(&schedule, &subject.problem).kernels;
    let texts = kernels.iter().flat_map(|kernel| [&*kernel.options, &*kernel.source]);
    Some(disk::digest(&Vec::from_iter(texts).join("\0")))
}

fn encode(subject: &Subject, verdict: &Verdict) -> String {
    let time = verdict.cut_short_at.map_or("whole".into(), |limit| limit.as_millis().to_string());
    let winner = verdict.winner.as_ref().map(|rival| {
        format!(
            "{} {} {}\n",
            digest(subject, rival).unwrap_or_default(),
            rival.outlook,
            rival.recipe
        )
    });
    format!("{time}\n{}", winner.unwrap_or_default())
}

fn decode(subject: &Subject, payload: &[u8]) -> Option<Verdict> {
    let (time, winner) = str::from_utf8(payload).ok()?.split_once('\n')?;
    let cut_short_at = match time {
        "whole" => None,
        millis => Some(Duration::from_millis(millis.parse().ok()?)),
    };
    if winner.is_empty() {
        return Some(Verdict { winner: None, cut_short_at });
    }
    let [kernels, outlook, recipe] = Vec::from_iter(winner.splitn(3, ' ')).try_into().ok()?;
    let rival = Rival { outlook: outlook.parse().ok()?, recipe: recipe.parse().ok()? };
    (digest(subject, &rival)? == kernels).then_some(Verdict { winner: Some(rival), cut_short_at })
}

pub(super) fn read(subject: &Subject) -> Option<Verdict> {
    let verdict = decode(subject, &file(subject)?.read()?);
    if verdict.is_none() {
        log::note(format_args!("ignoring a stored plan whose kernels have changed"));
    }
    verdict
}

pub(super) fn write(subject: &Subject, verdict: &Verdict) {
    file(subject).inspect(|file| file.write(|| Ok(encode(subject, verdict).into_bytes())));
}

/// A known verdict, unless it was reached in less time than `limit` and wanted more.
pub(super) fn get(
    subject: &Subject,
    limit: Duration,
    reach: impl FnOnce() -> Result<Verdict>,
) -> Result<Arc<Verdict>> {
    let serves =
        |known: &Verdict| known.cut_short_at.is_none_or(|had| had.as_millis() >= limit.as_millis());
    VERDICTS.get(&(key(subject), limit), 1, || match read(subject).filter(serves) {
        Some(stored) => {
            log::note(format_args!("using the stored plan of {}", subject.problem.summary()));
            Ok(stored)
        }
        None => reach().inspect(|verdict| write(subject, verdict)),
    })
}

pub(in crate::runtime) fn release_idle() {
    VERDICTS.release_idle();
}

//! The cases that a command line asks for.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::fresh;
use super::list::{self, GroupedCase, UNGROUPED};
use super::suite::{SUITES, Suite};
use crate::text;

#[derive(Debug, clap::Args)]
pub struct Selection {
    /// Cases, suites, groups (alone or as SUITE/GROUP) or case files [default: the suite gpu or
    /// cpu, by the device; for `check`, the suite check]
    #[arg(value_name = "CASES")]
    words: Vec<String>,
    /// Draw new cases for each group from SEED, such as a commit hash, in place of the listed ones
    #[arg(long, value_name = "SEED")]
    fresh: Option<String>,
    /// Cases for each group: so many fresh ones, or the first of the listed ones [default: all
    /// listed, or fresh 30 in wide, 10 in wide-extensions, and otherwise 5, or 4 on a CPU]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=200))]
    per_group: Option<u16>,
}

impl Selection {
    /// No words mean the suite `default`, whose groups also come before those of other suites.
    pub fn entries(&self, default: &'static Suite) -> Result<Vec<GroupedCase>> {
        let count = |suite: &Suite| self.per_group.map_or(suite.per_group, usize::from);
        let (mut listed, mut drawn) = (Vec::new(), Vec::new());
        if self.words.is_empty() {
            listed = default.entries();
        }
        for word in &self.words {
            match (built_in(word, default), &self.fresh) {
                (None, _) => listed.extend(users_own(word)?),
                (Some((suite, _)), _) if Path::new(word).is_file() => bail!(
                    "{word:?} is both a file and a name in the suite {0}. Write ./{word} for the \
                     file, and {0}/ or {0}/GROUP for the suite",
                    suite.name
                ),
                (Some((suite, entries)), Some(seed)) if !suite.mixes.is_empty() => {
                    let groups = list::groups(&entries);
                    for mix in suite.mixes.iter().filter(|mix| groups.contains(&mix.group)) {
                        drawn.extend(mix.draw(count(suite), seed));
                    }
                }
                (Some((_, entries)), _) => listed.extend(entries),
            }
        }
        if let Some(seed) = &self.fresh {
            listed = fresh::near(&listed, count(default), seed)?;
        }
        let most = self.per_group.map_or(usize::MAX, usize::from);
        let mut entries: Vec<GroupedCase> = Vec::new();
        for entry in listed.into_iter().chain(drawn) {
            let earlier = entries.iter().filter(|other| other.group == entry.group);
            if earlier.count() < most && !entries.contains(&entry) {
                entries.push(entry);
            }
        }
        Ok(entries)
    }
}

/// The suite that `word` names, or whose group it names, and the cases meant.
fn built_in(word: &str, default: &'static Suite) -> Option<(&'static Suite, Vec<GroupedCase>)> {
    let named = |name: &str| SUITES.iter().find(|suite| suite.name == name);
    let group_in = |suite: &'static Suite, group: &str| {
        let mut entries = suite.entries();
        entries.retain(|entry| entry.group == group);
        (!entries.is_empty()).then_some((suite, entries))
    };
    if let Some(suite) = named(word.trim_end_matches('/')) {
        return Some((suite, suite.entries()));
    }
    match word.split_once('/') {
        Some((suite, group)) => group_in(named(suite)?, group),
        None => [default].into_iter().chain(&SUITES).find_map(|suite| group_in(suite, word)),
    }
}

/// A case file, or a case.
fn users_own(word: &str) -> Result<Vec<GroupedCase>> {
    if Path::new(word).exists() {
        let read = || -> Result<_> {
            let text = text::read(Path::new(word))?;
            let entries = list::parse(&text)?;
            list::empty_groups(&text).for_each(|remark| eprintln!("clfft: {word}: {remark}"));
            Ok(entries)
        };
        return read().with_context(|| format!("cannot use the case file {word}"));
    }
    let describe = |suite: &Suite| {
        format!("\n  {}: {}", suite.name, list::groups(&suite.entries()).join(", "))
    };
    ensure!(
        // A path may start with a drive's colon.
        word.contains(':') && !word.contains(['/', '\\']),
        "{word:?} is not a case (such as c2c:f32:1024), a file, a suite or a group. The suites \
         and their groups are:{}",
        String::from_iter(SUITES.iter().map(describe))
    );
    Ok(vec![GroupedCase { group: UNGROUPED.into(), case: word.parse()? }])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::suite::{CPU, GPU};

    fn select(line: &str, default: &'static Suite) -> Result<Vec<GroupedCase>> {
        #[derive(clap::Parser)]
        struct CommandLine {
            #[command(flatten)]
            selection: Selection,
        }
        let words = ["clfft"].into_iter().chain(line.split_whitespace());
        <CommandLine as clap::Parser>::try_parse_from(words)?.selection.entries(default)
    }

    #[test]
    fn words_name_suites_groups_and_cases() {
        for (line, default, count) in [
            ("", &GPU, 52),
            ("", &CPU, 12),
            ("short", &GPU, 9),
            ("short", &CPU, 4),
            ("gpu/short", &CPU, 9),
            ("line c2c:f32:8 c2c:f32:8", &CPU, 2),
            ("inplace large", &GPU, 8),
            ("wide", &GPU, 208),
            ("wide/inplace wide/large awkward", &GPU, 89),
            ("wide --per-group 2", &GPU, 14),
            ("wide --fresh a", &CPU, 210),
            ("short awkward --fresh a", &CPU, 34),
            ("wide-extensions --fresh a --per-group 3", &GPU, 36),
        ] {
            assert_eq!(select(line, default).unwrap().len(), count, "{line}");
        }
        for unknown in ["shrot", "wide/short"] {
            let message = select(unknown, &GPU).unwrap_err().to_string();
            assert!(message.contains("gpu: short, medium"), "{message}");
        }
    }

    #[test]
    fn a_groups_draw_depends_only_on_the_seed() {
        let mut whole = select("wide --fresh a", &GPU).unwrap();
        whole.retain(|entry| entry.group == "awkward");
        assert_eq!(select("awkward --fresh a --per-group 7", &CPU).unwrap(), whole[..7]);
        assert_ne!(select("awkward --fresh b", &GPU).unwrap(), whole);
    }
}

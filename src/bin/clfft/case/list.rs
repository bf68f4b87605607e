//! Lists of cases: the built-in suites, case files, and what the command line picks from them.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::Case;

const SUITES: [(&str, &str); 6] = [
    ("gpu", include_str!("../../../../bench/cases-gpu.txt")),
    ("cpu", include_str!("../../../../bench/cases-cpu.txt")),
    ("twins", include_str!("../../../../bench/cases-twins.txt")),
    ("large", include_str!("../../../../bench/cases-large.txt")),
    ("extensions", include_str!("../../../../bench/cases-extensions.txt")),
    ("check", include_str!("../../../../bench/cases-check.txt")),
];

/// The group of a case that was given without one.
const UNGROUPED: &str = "named";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub group: String,
    pub case: Case,
}

/// Each line is a group's name and its cases, or only cases. `#` starts a comment.
pub fn parse(text: &str) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
        let mut words = line.split('#').next().unwrap_or_default().split_whitespace().peekable();
        let group = words.next_if(|word| !word.contains(':')).unwrap_or(UNGROUPED);
        // Anything else could be taken for a formula by a spreadsheet that opens the CSV.
        let plain = group.starts_with(char::is_alphanumeric);
        ensure!(plain, "line {}: a group's name starts with a letter or digit", index + 1);
        for word in words {
            let case = word.parse().with_context(|| format!("line {}", index + 1))?;
            entries.push(Entry { group: group.into(), case });
        }
    }
    ensure!(!entries.is_empty(), "it holds no case; a line looks like `short c2c:f32:256`");
    Ok(entries)
}

fn suite(name: &str) -> Option<Vec<Entry>> {
    let (_, text) = SUITES.iter().find(|(known, _)| *known == name)?;
    Some(parse(text).expect("the built-in suites are valid"))
}

/// Each word is a suite, a group, a case file or a case. No words mean the suite `default`, whose
/// groups also come before those of the same name in other suites.
pub fn select(words: &[String], default: &str) -> Result<Vec<Entry>> {
    let default_word = [default.to_owned()];
    let mut entries = Vec::new();
    for word in if words.is_empty() { &default_word } else { words } {
        for entry in resolve(word, default)? {
            if !entries.contains(&entry) {
                entries.push(entry);
            }
        }
    }
    Ok(entries)
}

fn resolve(word: &str, default: &str) -> Result<Vec<Entry>> {
    if let Some(entries) = suite(word) {
        return Ok(entries);
    }
    let names = SUITES.map(|(name, _)| name);
    let suites: Vec<Vec<Entry>> = [default].into_iter().chain(names).filter_map(suite).collect();
    let group_in = |suite: &Vec<Entry>| -> Vec<Entry> {
        suite.iter().filter(|entry| entry.group == word).cloned().collect()
    };
    if let Some(group) = suites.iter().map(group_in).find(|group| !group.is_empty()) {
        return Ok(group);
    }
    if Path::new(word).exists() {
        let read = || parse(&std::fs::read_to_string(word).context("expected UTF-8 text")?);
        return read().with_context(|| format!("cannot use the case file {word}"));
    }
    if word.contains(':') {
        return Ok(vec![Entry { group: UNGROUPED.into(), case: word.parse()? }]);
    }
    bail!(
        "{word:?} is not a case (such as c2c:f32:1024), a file, a suite ({}) or a group ({})",
        names.join(", "),
        groups(suites.iter().flatten().map(|entry| entry.group.as_str())).join(", ")
    )
}

/// Each name once, in the order of first appearance.
pub fn groups<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    names.filter(|name| seen.insert(*name)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(words: &[&str], default: &str) -> usize {
        let words: Vec<String> = words.iter().map(|word| word.to_string()).collect();
        select(&words, default).unwrap().len()
    }

    #[test]
    fn words_name_suites_groups_and_cases() {
        assert_eq!((count(&[], "gpu"), count(&[], "cpu")), (52, 12));
        assert_eq!((count(&["short"], "gpu"), count(&["short"], "cpu")), (9, 4));
        assert_eq!(count(&["line", "c2c:f32:8", "c2c:f32:8"], "cpu"), 2);
        let unknown = select(&["shrot".into()], "gpu").unwrap_err().to_string();
        assert!(unknown.contains("short, medium"), "{unknown}");
    }

    #[test]
    fn a_file_saved_on_windows_reads_like_a_clean_one() {
        let messy = "\u{feff}# note\r\n\r\n a\tc2c:f32:8  r2c:f64:9 # more\r\nc2c:f32:4\r\n";
        assert_eq!(parse(messy).unwrap(), parse("a c2c:f32:8 r2c:f64:9\nnamed c2c:f32:4").unwrap());
    }

    #[test]
    fn a_bad_file_names_the_line() {
        let message = format!("{:#}", parse("a c2c:f32:8\nb c2c:f32:x").unwrap_err());
        assert!(message.starts_with("line 2: bad case"), "{message}");
        assert!(parse("# nothing\n").is_err());
    }
}

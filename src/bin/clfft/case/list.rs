//! Lists of cases in groups, and the case files that hold them.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};

use super::{Case, KINDS, SCALARS, by_name};
use crate::text;

/// The group of a case that was given without one.
pub const UNGROUPED: &str = "named";

/// What a spreadsheet puts between and round its cells.
const CELL_MARKS: [char; 3] = [',', ';', '"'];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GroupedCase {
    pub group: String,
    pub case: Case,
}

/// Each line is a group's name and its cases, or only cases. `#` starts a comment.
pub fn parse(text: &str) -> Result<Vec<GroupedCase>> {
    let mut entries = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        entries.extend(parse_line(line).with_context(|| format!("line {number}"))?);
    }
    ensure!(!entries.is_empty(), "it holds no case; a line looks like `short c2c:f32:256`");
    Ok(entries)
}

/// Whether any line has a case, whatever is wrong with the others.
pub fn has_cases(text: &str) -> bool {
    text.lines().any(|line| parse_line(line).is_ok_and(|entries| !entries.is_empty()))
}

/// A remark on each line of a valid file that has a group's name and no case.
pub fn empty_groups(text: &str) -> impl Iterator<Item = String> {
    (1..).zip(text.lines()).filter_map(|(number, line)| {
        let name = words(line.split('#').next()?).next()?;
        let remark =
            format!("line {number}: the group {name:?} is empty; its cases go on its line");
        (!has_cases(line)).then_some(remark)
    })
}

fn parse_line(line: &str) -> Result<Vec<GroupedCase>> {
    let (line, comment) = line.split_once('#').unwrap_or((line, ""));
    text::ensure_legible(line)?;
    let mut words = words(line).peekable();
    let Some(name) = words.next_if(|word| !word.contains(':')) else {
        return words.map(|word| entry(UNGROUPED, word)).collect();
    };
    // A name alone is a heading, or a group whose cases are commented out. Every case has two
    // digits in its precision, so a heading with as many is more likely a mistyped case.
    let is_heading = words.peek().is_none() && !comment.contains(':');
    if spells_a_case(name) || (is_heading && name.matches(char::is_numeric).count() >= 2) {
        bail!("{name:?} is not a case; its fields are joined by colons, as in c2c:f32:512x512");
    }
    // Anything else could be taken for a formula by a spreadsheet that opens the CSV.
    let plain = name.starts_with(char::is_alphanumeric);
    ensure!(plain, "a group's name starts with a letter or digit, and a comment with #");
    words.map(|word| entry(name, word)).collect()
}

fn entry(group: &str, case: &str) -> Result<GroupedCase> {
    Ok(GroupedCase { group: group.into(), case: case.parse()? })
}

/// Spaces part words. So do the marks of cells, except inside a group's name.
fn words(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split_whitespace().flat_map(|word| {
        word.trim_matches(CELL_MARKS).split(move |c| CELL_MARKS.contains(&c) && word.contains(':'))
    });
    words.filter(|word| !word.is_empty())
}

/// Whether `word` has a kind, a precision and a length, with other marks than colons between them.
fn spells_a_case(word: &str) -> bool {
    let fields = word.split(|c: char| !c.is_ascii_alphanumeric()).filter(|f| !f.is_empty());
    let [kind, scalar, lengths, ..] = Vec::from_iter(fields)[..] else { return false };
    by_name(&KINDS, "kind", kind).is_ok()
        && by_name(&SCALARS, "precision", scalar).is_ok()
        && lengths.split(['x', 'X']).all(|length| length.parse::<u64>().is_ok())
}

/// Each name once, in the order of first appearance.
pub fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = HashSet::new();
    names.filter(|name| seen.insert(*name)).collect()
}

pub fn groups(entries: &[GroupedCase]) -> Vec<&str> {
    distinct(entries.iter().map(|entry| entry.group.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<Vec<GroupedCase>> {
        parse(&text::decode(bytes)?)
    }

    #[test]
    fn a_file_reads_alike_however_it_was_saved() {
        let clean = "# café\nété c2c:f32:8x4 r2c:f64:9\nc2c:f32:4\n";
        let wanted = [("été", "c2c:f32:8x4"), ("été", "r2c:f64:9"), (UNGROUPED, "c2c:f32:4")];
        let wanted = wanted.map(|(group, case)| entry(group, case).unwrap());
        let utf16 = |order: fn(u16) -> [u8; 2]| -> Vec<u8> {
            format!("\u{feff}{clean}").encode_utf16().flat_map(order).collect()
        };
        for bytes in [
            clean.into(),
            format!("\u{feff}{}\r\n", clean.replace('\n', "\r\n")).into(),
            clean.replace('\n', "\r").into(),
            clean.replace(' ', "\u{a0}\t").replace('x', "×").into(),
            clean.replace("\nc2c", "\n\u{feff}C2C").into(),
            clean.replace(' ', ";").replace('\n', ";;\n;;;\n").into(),
            "\"# a, b\",,\n\"été\",\"c2c:f32:8x4\", \"r2c:f64:9\"\n,c2c:f32:4,\n".into(),
            [b"# caf\xe9\n", clean.as_bytes()].concat(),
            format!("Heading\ncubes64 # c2c:f32:4x4x4\n{clean}").into(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
        ] {
            assert_eq!(read(&bytes).unwrap(), wanted, "{}", String::from_utf8_lossy(&bytes));
        }
    }

    #[test]
    fn a_name_alone_is_remarked_on() {
        let remarks = Vec::from_iter(empty_groups("# note\nimages\nc2c:f32:8\n\na c2c:f32:8"));
        assert_eq!(remarks, ["line 2: the group \"images\" is empty; its cases go on its line"]);
    }

    #[test]
    fn a_group_may_be_named_after_its_cases() {
        for name in ["c2c-f32", "r2c-f32-2d", "1024", "a,b"] {
            assert_eq!(parse(&format!("{name} c2c:f32:8")).unwrap()[0].group, name);
        }
    }

    #[test]
    fn a_bad_line_is_named_with_its_fault() {
        for (line, cause) in [
            (&b"b c2c:f32:x"[..], "bad case"),
            (b"c2c-f32-128", "joined by colons"),
            (b"c2c_f32_8x8 c2c:f32:8", "joined by colons"),
            (b"c2c,f32,128", "joined by colons"),
            (b"512x512", "joined by colons"),
            (b"c2c f32 128", "bad case \"f32\""),
            (b"c2c:f32:1,024", "bad case \"024\""),
            (b"c2c:f32:1 024", "bad case \"024\""),
            (b"// note", "a comment with #"),
            (b"\xe9t\xe9 c2c:f32:8", "not UTF-8"),
        ] {
            let message = format!("{:#}", read(&[b"a c2c:f32:8\n", line].concat()).unwrap_err());
            assert!(message.starts_with("line 2: ") && message.contains(cause), "{message}");
        }
        assert!(parse("# nothing\n").unwrap_err().to_string().contains("holds no case"));
        assert!(read(b"a\0 \0").unwrap_err().to_string().contains("not plain text"));
    }
}

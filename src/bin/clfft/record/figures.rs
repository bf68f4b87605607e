//! Numbers as spreadsheets save them, with a decimal point or a decimal comma.

use anyhow::{Context, Result, bail, ensure};

/// What the figures of one file have before their fractions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DecimalMark(char);

const MARKS: [char; 2] = ['.', ','];
const REMEDY: &str = "save the file with no separator of thousands";

impl DecimalMark {
    /// The mark of the first figure that can be read in only one way. In a file whose cells are
    /// parted by commas, the point needs no such proof.
    pub fn of<'a>(figures: impl Iterator<Item = &'a str>, delimiter: u8) -> Option<Self> {
        let mut clear = figures.filter(|text| !could_be_thousands(text));
        let shown = clear.find_map(|text| text.chars().rev().find(|c| MARKS.contains(c)));
        shown.or((delimiter == b',').then_some('.')).map(Self)
    }
}

/// Whether `text` is like 1,234 or 12.345.678.
fn could_be_thousands(text: &str) -> bool {
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let grouped = |mark: char| {
        text.split_once(mark).is_some_and(|(first, rest)| {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && digits(first)
                && rest.split(mark).all(|part| part.len() == 3 && digits(part))
        })
    };
    MARKS.into_iter().any(grouped)
}

/// A measurement, which is never negative. An error may be infinite.
pub fn parse(text: &str, mark: Option<DecimalMark>) -> Result<f64> {
    let mut marks = text.chars().filter(|c| MARKS.contains(c));
    match (marks.next(), mark) {
        (Some(_), None) => bail!("{text:?} could be a fraction or thousands; {REMEDY}"),
        (Some(first), Some(DecimalMark(mark))) if first != mark || marks.next().is_some() => {
            bail!("{text:?} does not fit the file's decimal mark {mark:?}; {REMEDY}")
        }
        _ => {}
    }
    let value = text.replace(',', ".").parse().ok().filter(|&value: &f64| value >= 0.0);
    value.with_context(|| format!("{text:?} is not a plain number from 0 up"))
}

/// A count, which a spreadsheet may show as 64.00 or 1.5E+08.
pub fn parse_whole(text: &str, mark: Option<DecimalMark>) -> Result<u64> {
    ensure!(!could_be_thousands(text), "{text:?} could be a fraction or thousands; {REMEDY}");
    let value = parse(text, mark)?;
    ensure!(value.fract() == 0.0, "{text:?} is not a whole number");
    Ok(value as u64)
}

//! Numbers as spreadsheets save them, with a decimal point or a decimal comma.

use anyhow::{Context, Result, ensure};

/// What the figures of one file have before their fractions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DecimalMark(char);

const MARKS: [char; 2] = ['.', ','];
const REMEDY: &str = "save the file with no separator of thousands";

impl DecimalMark {
    /// The mark of the figures that can be read in only one way, if they agree. With no such
    /// figure, a file whose cells are parted by commas has points.
    pub fn of<'a>(figures: impl Iterator<Item = &'a str>, delimiter: u8) -> Option<Self> {
        // A spreadsheet may have kept the figures with exponents as text.
        let clear = figures.filter(|text| !could_be_thousands(text) && !text.contains(['e', 'E']));
        let mut shown = clear.filter_map(|text| text.chars().rfind(|c| MARKS.contains(c)));
        let first = shown.next().or((delimiter == b',').then_some('.'))?;
        shown.all(|mark| mark == first).then_some(Self(first))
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

/// A measurement, which is never negative.
///
/// Thousands are read only before a fraction, since a spreadsheet that expects decimal commas turns
/// 12.345678 into 12.345.678.
pub fn parse(text: &str, mark: Option<DecimalMark>) -> Result<f64> {
    for mark in MARKS {
        let grouped = |whole: &str| could_be_thousands(whole) && !whole.contains(mark);
        if let Some((whole, fraction)) = text.rsplit_once(mark).filter(|(whole, _)| grouped(whole))
        {
            return parse(&format!("{}.{fraction}", whole.replace(MARKS, "")), None);
        }
    }
    ensure!(text.matches(MARKS).count() <= 1, "{text:?} has several points or commas; {REMEDY}");
    let is_fraction = mark.is_some_and(|DecimalMark(mark)| text.contains(mark));
    ensure!(is_fraction || !could_be_thousands(text), "{text:?} could be thousands; {REMEDY}");
    let value = text.replace(',', ".").parse().ok().filter(|&value: &f64| value >= 0.0);
    value.with_context(|| format!("{text:?} is not a plain number from 0 up"))
}

/// Unlike an error, a time is finite.
pub fn parse_time(text: &str, mark: Option<DecimalMark>) -> Result<f64> {
    let value = parse(text, mark)?;
    ensure!(value.is_finite(), "{text:?} is not a time");
    Ok(value)
}

/// A count, which a spreadsheet may show as 2048.00, 2,048 or 1.5E+08.
pub fn parse_whole(text: &str, mark: Option<DecimalMark>) -> Result<u64> {
    let value = match mark {
        Some(DecimalMark(mark)) if could_be_thousands(text) && !text.contains(mark) => {
            parse(&text.replace(MARKS, ""), None)?
        }
        _ => parse(text, None)?,
    };
    ensure!(value.fract() == 0.0, "{text:?} is not a whole number");
    Ok(value as u64)
}

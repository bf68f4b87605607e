//! A run's records as CSV. What a spreadsheet makes of the file reads back too.

use anyhow::{Result, anyhow, ensure};
use csv::StringRecord;
use serde::de::DeserializeOwned;
use serde::de::value::{Error, StrDeserializer};

use super::{Record, Status};
use crate::contender::Contender;
use crate::sheet::Sheet;
use crate::sheet::figures::{self, DecimalMark};
use crate::text;

const COLUMNS: [&str; 14] = [
    "group",
    "case",
    "batch",
    "contender",
    "status",
    "time_us",
    "host_us",
    "error",
    "scratch_bytes",
    "cold_ms",
    "warm_ms",
    "note",
    "library",
    "device",
];
const FRACTIONAL: [&str; 5] = ["time_us", "host_us", "error", "cold_ms", "warm_ms"];

pub fn read(text: &str) -> Result<Vec<Record>> {
    let sheet = Sheet::read(text, &COLUMNS)?;
    let mark = sheet.decimal_mark(&FRACTIONAL);
    sheet.parse_rows(|row| record(&sheet, row, mark))
}

/// Whether `text` is meant as a run's CSV, be it damaged or whole.
pub fn has_header(text: &str) -> bool {
    Sheet::find(text, &COLUMNS).is_some()
}

fn record(sheet: &Sheet, row: &StringRecord, mark: Option<DecimalMark>) -> Result<Record> {
    // The other text is from drivers, and may have been illegible when it was written.
    text::ensure_legible(sheet.cell(row, "group"))?;
    let time = |column| sheet.optional(row, column, |cell| figures::parse_time(cell, mark));
    let whole = |cell: &str| figures::parse_whole(cell, mark);
    let record = Record {
        group: sheet.required(row, "group", |cell| Ok(cell.into()))?,
        case: sheet.required(row, "case", str::parse)?,
        batch: sheet.required(row, "batch", whole)?,
        contender: sheet.required(row, "contender", named)?,
        status: sheet.required(row, "status", named)?,
        time_us: time("time_us")?,
        host_us: time("host_us")?,
        error: sheet.optional(row, "error", |cell| figures::parse(cell, mark))?,
        scratch_bytes: sheet.optional(row, "scratch_bytes", whole)?,
        cold_ms: time("cold_ms")?,
        warm_ms: time("warm_ms")?,
        note: sheet.cell(row, "note").into(),
        library: sheet.cell(row, "library").into(),
        device: sheet.required(row, "device", |cell| Ok(cell.into()))?,
    };
    let ran = record.contender == Contender::Ours && record.status == Status::Ok;
    let timed = record.time_us.or(record.cold_ms).or(record.warm_ms).is_some();
    ensure!(timed || !ran, "its status is ok, but time_us, cold_ms and warm_ms are all empty");
    Ok(record)
}

/// The variant of an enumeration that `cell` names, in any letter case.
fn named<T: DeserializeOwned>(cell: &str) -> Result<T> {
    T::deserialize(StrDeserializer::<Error>::new(&cell.to_lowercase())).map_err(|e| anyhow!(e))
}

#[cfg(test)]
mod tests;

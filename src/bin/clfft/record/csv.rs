//! A run's records as CSV. What a spreadsheet makes of the file reads back too.

use anyhow::{Context, Result, anyhow, bail, ensure};
use csv::{ReaderBuilder, StringRecord, Trim};
use serde::de::DeserializeOwned;
use serde::de::value::{Error, StrDeserializer};

use super::figures::{self, DecimalMark};
use super::{Record, Status};
use crate::contender::Contender;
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
const DELIMITERS: [u8; 4] = *b",;\t|";

pub fn write(records: &[Record]) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    records.iter().try_for_each(|record| writer.serialize(record))?;
    Ok(writer.into_inner()?)
}

pub fn read(text: &str) -> Result<Vec<Record>> {
    let sheet = Sheet::find(text)
        .with_context(|| format!("no line names its columns, which are {}", COLUMNS.join(", ")))?;
    sheet.check_columns()?;
    let figures = sheet.rows.iter().flat_map(|row| FRACTIONAL.map(|name| sheet.cell(row, name)));
    let mark = DecimalMark::of(figures, sheet.delimiter);
    let record = |row: &StringRecord| {
        let line = row.position().map_or(0, |position| position.line());
        sheet.record(row, mark).with_context(|| format!("line {line}"))
    };
    ensure!(!sheet.rows.is_empty(), "it holds no results");
    sheet.rows.iter().map(record).collect()
}

/// Whether `text` is meant as a run's CSV, be it damaged or whole.
pub fn has_header(text: &str) -> bool {
    Sheet::find(text).is_some()
}

struct Sheet {
    delimiter: u8,
    header: Vec<String>,
    rows: Vec<StringRecord>,
}

/// The row's cells, spelt as the names of columns are.
fn as_names(row: &StringRecord) -> Vec<String> {
    row.iter().map(|cell| unquoted(cell).to_lowercase().replace([' ', '-'], "_")).collect()
}

/// A quoted cell keeps its quotes if a space came before them.
fn unquoted(cell: &str) -> &str {
    cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell)
}

impl Sheet {
    /// The header is the first row that names most of the columns, and titles may come before it.
    /// Files that were joined repeat it.
    fn find(text: &str) -> Option<Self> {
        DELIMITERS.into_iter().find_map(|delimiter| {
            let mut builder = ReaderBuilder::new();
            builder.has_headers(false).flexible(true).trim(Trim::All).delimiter(delimiter);
            // Text in memory cannot fail to read.
            let rows = builder.from_reader(text.as_bytes()).into_records().flatten();
            let mut rows = rows.filter(|row| row.iter().any(|cell| !cell.is_empty()));
            let header = rows.by_ref().map(|row| as_names(&row)).find(|names| {
                2 * names.iter().filter(|name| COLUMNS.contains(&name.as_str())).count()
                    > COLUMNS.len()
            })?;
            let rows = rows.filter(|row| as_names(row) != header).collect();
            Some(Self { delimiter, header, rows })
        })
    }

    fn check_columns(&self) -> Result<()> {
        for column in COLUMNS {
            match self.header.iter().filter(|name| *name == column).count() {
                0 => bail!("it has no column {column}; its columns are {:?}", self.header),
                1 => {}
                _ => bail!("it has the column {column} more than once"),
            }
        }
        Ok(())
    }

    fn cell<'a>(&self, row: &'a StringRecord, column: &str) -> &'a str {
        let index = self.header.iter().position(|name| name == column);
        index.and_then(|index| row.get(index)).unwrap_or_default()
    }

    /// The value in `column`, unless the cell is empty.
    fn optional<T>(
        &self,
        row: &StringRecord,
        column: &str,
        parse: impl Fn(&str) -> Result<T>,
    ) -> Result<Option<T>> {
        let cell = unquoted(self.cell(row, column));
        let value = (!cell.is_empty()).then(|| parse(cell));
        value.transpose().with_context(|| format!("column {column}"))
    }

    fn required<T>(
        &self,
        row: &StringRecord,
        column: &str,
        parse: impl Fn(&str) -> Result<T>,
    ) -> Result<T> {
        self.optional(row, column, parse)?.with_context(|| format!("column {column} is empty"))
    }

    fn record(&self, row: &StringRecord, mark: Option<DecimalMark>) -> Result<Record> {
        // The other text is from drivers, and may have been illegible when it was written.
        text::ensure_legible(self.cell(row, "group"))?;
        let (cells, columns) = (row.len(), self.header.len());
        ensure!(
            row.iter().skip(columns).all(str::is_empty),
            "it has {cells} cells for {columns} columns; a cell with {:?} in it needs quotes",
            char::from(self.delimiter)
        );
        let time = |column| self.optional(row, column, |cell| figures::parse_time(cell, mark));
        let whole = |cell: &str| figures::parse_whole(cell, mark);
        let record = Record {
            group: self.required(row, "group", |cell| Ok(cell.into()))?,
            case: self.required(row, "case", str::parse)?,
            batch: self.required(row, "batch", whole)?,
            contender: self.required(row, "contender", named)?,
            status: self.required(row, "status", named)?,
            time_us: time("time_us")?,
            host_us: time("host_us")?,
            error: self.optional(row, "error", |cell| figures::parse(cell, mark))?,
            scratch_bytes: self.optional(row, "scratch_bytes", whole)?,
            cold_ms: time("cold_ms")?,
            warm_ms: time("warm_ms")?,
            note: self.cell(row, "note").into(),
            library: self.cell(row, "library").into(),
            device: self.required(row, "device", |cell| Ok(cell.into()))?,
        };
        let ran = record.contender == Contender::Ours && record.status == Status::Ok;
        let timed = record.time_us.or(record.cold_ms).or(record.warm_ms).is_some();
        ensure!(timed || !ran, "its status is ok, but time_us, cold_ms and warm_ms are all empty");
        Ok(record)
    }
}

/// The variant of an enumeration that `cell` names, in any letter case.
fn named<T: DeserializeOwned>(cell: &str) -> Result<T> {
    T::deserialize(StrDeserializer::<Error>::new(&cell.to_lowercase())).map_err(|e| anyhow!(e))
}

#[cfg(test)]
mod tests;

//! A table in CSV, as the tool writes it or as a spreadsheet saves it.

pub mod figures;

use anyhow::{Context, Result, bail, ensure};
use csv::{ReaderBuilder, StringRecord, Trim};
use serde::Serialize;

use figures::DecimalMark;

const DELIMITERS: [u8; 4] = *b",;\t|";

pub struct Sheet {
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
    pub fn find(text: &str, columns: &[&str]) -> Option<Self> {
        DELIMITERS.into_iter().find_map(|delimiter| {
            let mut builder = ReaderBuilder::new();
            builder.has_headers(false).flexible(true).trim(Trim::All).delimiter(delimiter);
            // Text in memory cannot fail to read.
            let rows = builder.from_reader(text.as_bytes()).into_records().flatten();
            let mut rows = rows.filter(|row| row.iter().any(|cell| !cell.is_empty()));
            let header = rows.by_ref().map(|row| as_names(&row)).find(|names| {
                2 * names.iter().filter(|name| columns.contains(&name.as_str())).count()
                    > columns.len()
            })?;
            let rows = rows.filter(|row| as_names(row) != header).collect();
            Some(Self { delimiter, header, rows })
        })
    }

    /// The table in `text`, which must have each of `columns` once, and may have others.
    pub fn read(text: &str, columns: &[&str]) -> Result<Self> {
        let sheet = Self::find(text, columns).with_context(|| {
            format!("no line names its columns, which are {}", columns.join(", "))
        })?;
        sheet.check_columns(columns)?;
        ensure!(!sheet.rows.is_empty(), "it holds no results");
        Ok(sheet)
    }

    fn check_columns(&self, columns: &[&str]) -> Result<()> {
        for &column in columns {
            match self.header.iter().filter(|name| *name == column).count() {
                0 => bail!("it has no column {column}; its columns are {:?}", self.header),
                1 => {}
                _ => bail!("it has the column {column} more than once"),
            }
        }
        Ok(())
    }

    pub fn cell<'a>(&self, row: &'a StringRecord, column: &str) -> &'a str {
        let index = self.header.iter().position(|name| name == column);
        index.and_then(|index| row.get(index)).unwrap_or_default()
    }

    /// The value in `column`, unless the cell is empty.
    pub fn optional<T>(
        &self,
        row: &StringRecord,
        column: &str,
        parse: impl Fn(&str) -> Result<T>,
    ) -> Result<Option<T>> {
        let cell = unquoted(self.cell(row, column));
        let value = (!cell.is_empty()).then(|| parse(cell));
        value.transpose().with_context(|| format!("column {column}"))
    }

    pub fn required<T>(
        &self,
        row: &StringRecord,
        column: &str,
        parse: impl Fn(&str) -> Result<T>,
    ) -> Result<T> {
        self.optional(row, column, parse)?.with_context(|| format!("column {column} is empty"))
    }

    /// That of the figures in `columns`.
    pub fn decimal_mark(&self, columns: &[&str]) -> Option<DecimalMark> {
        let cells =
            self.rows.iter().flat_map(|row| columns.iter().map(|name| self.cell(row, name)));
        DecimalMark::of(cells, self.delimiter)
    }

    /// A failure names its line.
    pub fn parse_rows<T>(&self, parse: impl Fn(&StringRecord) -> Result<T>) -> Result<Vec<T>> {
        let checked = |row: &StringRecord| {
            let (cells, columns) = (row.len(), self.header.len());
            ensure!(
                row.iter().skip(columns).all(str::is_empty),
                "it has {cells} cells for {columns} columns; a cell with {:?} in it needs quotes",
                char::from(self.delimiter)
            );
            parse(row)
        };
        self.rows
            .iter()
            .map(|row| checked(row).with_context(|| format!("line {}", line(row))))
            .collect()
    }
}

pub fn line(row: &StringRecord) -> u64 {
    row.position().map_or(0, |position| position.line())
}

/// A header, and a line for each of `rows`.
pub fn write<T: Serialize>(rows: &[T]) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.iter().try_for_each(|row| writer.serialize(row))?;
    Ok(writer.into_inner()?)
}

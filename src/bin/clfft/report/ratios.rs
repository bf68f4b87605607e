//! Records regrouped by case, and geometric means over them.

use super::{Record, Status};
use crate::bench::contender::Contender;
use crate::case::list;

/// Picks one figure from a record.
pub type Figure = fn(&Record) -> Option<f64>;

pub const TIME: Figure = |record| record.time_us;

/// The records of one case.
pub struct Row<'a>(Vec<&'a Record>);

impl<'a> Row<'a> {
    pub fn first(&self) -> &'a Record {
        self.0[0]
    }

    pub fn record(&self, contender: Contender) -> Option<&'a Record> {
        self.0.iter().copied().find(|record| record.contender == contender)
    }

    /// A figure that came with a wrong result does not count.
    pub fn get(&self, contender: Contender, figure: Figure) -> Option<f64> {
        let valid = self.record(contender).filter(|record| record.status == Status::Ok);
        valid.and_then(figure).filter(|value| value.is_finite() && *value > 0.0)
    }

    pub fn ratio(&self, over: Contender, under: Contender, figure: Figure) -> Option<f64> {
        Some(self.get(over, figure)? / self.get(under, figure)?)
    }
}

pub struct Results<'a> {
    pub rows: Vec<Row<'a>>,
    /// Those that could be loaded, in the order of columns.
    pub contenders: Vec<Contender>,
}

/// A geometric mean over `count` of a group's `of` cases.
pub struct Mean {
    pub value: f64,
    pub count: usize,
    pub of: usize,
}

impl Mean {
    /// Says so if some cases are left out.
    pub fn coverage(&self) -> String {
        if self.count == self.of {
            String::new()
        } else {
            format!(" ({} of {})", self.count, self.of)
        }
    }
}

impl<'a> Results<'a> {
    pub fn new(records: &'a [Record]) -> Self {
        let mut rows: Vec<Row> = Vec::new();
        for record in records {
            match rows.iter_mut().find(|row| row.first().is_same_case(record)) {
                Some(row) => row.0.push(record),
                None => rows.push(Row(vec![record])),
            }
        }
        let ran = records
            .iter()
            .filter(|record| !matches!(record.status, Status::Missing | Status::Unsupported));
        let mut contenders: Vec<Contender> = ran.map(|record| record.contender).collect();
        contenders.sort();
        contenders.dedup();
        Self { rows, contenders }
    }

    /// Each group, and then, if there are several, `None` for all of them together.
    pub fn groups(&self) -> Vec<Option<&'a str>> {
        let names = list::distinct(self.rows.iter().map(|row| row.first().group.as_str()));
        let all = (names.len() > 1).then_some(None);
        names.into_iter().map(Some).chain(all).collect()
    }

    pub fn mean(&self, group: Option<&str>, value: impl Fn(&Row) -> Option<f64>) -> Option<Mean> {
        let rows =
            self.rows.iter().filter(|row| group.is_none_or(|name| row.first().group == name));
        let logs: Vec<f64> = rows.clone().filter_map(value).map(f64::ln).collect();
        let value = (logs.iter().sum::<f64>() / logs.len() as f64).exp();
        (!logs.is_empty()).then(|| Mean { value, count: logs.len(), of: rows.count() })
    }

    /// The contenders that have `figure` for some case.
    pub fn having(&self, figure: Figure) -> Vec<Contender> {
        let has = |&contender: &Contender| {
            self.rows.iter().any(|row| row.get(contender, figure).is_some())
        };
        self.contenders.iter().copied().filter(has).collect()
    }
}

//! Records regrouped by case, and geometric means over them.

use std::cmp::Reverse;

use crate::case::list::distinct;
use crate::contender::Contender;
use crate::record::{Record, Status};

/// Picks one figure from a record.
pub type Metric = fn(&Record) -> Option<f64>;

pub const TIME: Metric = |record| record.time_us;

/// The records of one case. A contender has several if the case was run several times.
pub struct CaseRecords<'a>(Vec<&'a Record>);

impl<'a> CaseRecords<'a> {
    pub fn first(&self) -> &'a Record {
        self.0[0]
    }

    fn of(&self, contender: Contender) -> impl Iterator<Item = &'a Record> {
        self.0.iter().copied().filter(move |record| record.contender == contender)
    }

    /// The contender's first record of a failure, or else its first record.
    pub fn record(&self, contender: Contender) -> Option<&'a Record> {
        self.of(contender).min_by_key(|record| record.status == Status::Ok)
    }

    /// The median of the contender's figures. None counts if it has ever failed on this case.
    pub fn get(&self, contender: Contender, metric: Metric) -> Option<f64> {
        self.record(contender).filter(|record| record.status == Status::Ok)?;
        let mut figures: Vec<f64> = self.of(contender).filter_map(metric).collect();
        figures.retain(|figure| figure.is_finite() && *figure > 0.0);
        figures.sort_by(f64::total_cmp);
        let upper = figures.get(figures.len() / 2)?;
        Some(upper.midpoint(figures[(figures.len() - 1) / 2]))
    }

    pub fn ratio(&self, over: Contender, under: Contender, metric: Metric) -> Option<f64> {
        Some(self.get(over, metric)? / self.get(under, metric)?)
    }
}

pub struct Results<'a> {
    pub cases: Vec<CaseRecords<'a>>,
    /// Those that could be loaded, in the order of columns.
    pub contenders: Vec<Contender>,
}

/// Cases of one group, over which means can be set side by side.
pub struct Cohort<'a> {
    /// `None` stands for all groups together.
    pub group: Option<&'a str>,
    cases: Vec<&'a CaseRecords<'a>>,
    group_size: usize,
}

impl Cohort<'_> {
    pub fn name(&self) -> &str {
        self.group.unwrap_or("all")
    }

    pub fn count(&self) -> String {
        match self.cases.len() {
            count if count == self.group_size => count.to_string(),
            count => format!("{count} of {}", self.group_size),
        }
    }

    /// The geometric mean, if every case has a value.
    pub fn mean(&self, value: impl Fn(&CaseRecords) -> Option<f64>) -> Option<f64> {
        let logs: Option<f64> = self.cases.iter().map(|case| value(case).map(f64::ln)).sum();
        Some((logs? / self.cases.len() as f64).exp())
    }
}

impl<'a> Results<'a> {
    pub fn new(records: &'a [Record]) -> Self {
        let mut cases: Vec<CaseRecords> = Vec::new();
        for record in records {
            match cases.iter_mut().find(|case| case.first().is_same_case(record)) {
                Some(case) => case.0.push(record),
                None => cases.push(CaseRecords(vec![record])),
            }
        }
        let ran = records
            .iter()
            .filter(|record| !matches!(record.status, Status::Missing | Status::Unsupported));
        let mut contenders: Vec<Contender> = ran.map(|record| record.contender).collect();
        contenders.sort();
        contenders.dedup();
        Self { cases, contenders }
    }

    /// The most records that one contender has of one case.
    pub fn runs(&self) -> usize {
        let counts =
            self.cases.iter().flat_map(|case| case.0.iter().map(|r| case.of(r.contender).count()));
        counts.max().unwrap_or(0)
    }

    /// For each group, and then for all of several groups: the cases that have each of `values`.
    /// Values that the same cases have share a cohort, and larger cohorts come first.
    pub fn cohorts(&self, values: &[impl Fn(&CaseRecords) -> Option<f64>]) -> Vec<Cohort<'_>> {
        let names = distinct(self.cases.iter().map(|case| case.first().group.as_str()));
        let all = (names.len() > 1).then_some(None);
        let mut cohorts = Vec::new();
        for group in names.into_iter().map(Some).chain(all) {
            let belongs = |case: &&CaseRecords| group.is_none_or(|name| case.first().group == name);
            let members: Vec<&CaseRecords> = self.cases.iter().filter(belongs).collect();
            let mut subsets: Vec<Vec<usize>> = values
                .iter()
                .map(|value| (0..members.len()).filter(|&i| value(members[i]).is_some()).collect())
                .collect();
            subsets.retain(|subset| !subset.is_empty());
            subsets.sort_by_key(|subset| (Reverse(subset.len()), subset.clone()));
            subsets.dedup();
            cohorts.extend(subsets.into_iter().map(|subset| Cohort {
                group,
                cases: subset.into_iter().map(|i| members[i]).collect(),
                group_size: members.len(),
            }));
        }
        cohorts
    }

    /// The contenders that have `metric` for some case.
    pub fn having(&self, metric: Metric) -> Vec<Contender> {
        let has = |&contender: &Contender| {
            self.cases.iter().any(|case| case.get(contender, metric).is_some())
        };
        self.contenders.iter().copied().filter(has).collect()
    }
}

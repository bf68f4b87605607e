//! What a run finds out about one contender on one case.

pub mod csv;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::case::Case;
use crate::case::list::GroupedCase;
use crate::contender::Contender;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// It was not asked, since it or the device lacks what the case needs.
    Unsupported,
    /// It could not be loaded.
    Missing,
    /// It returned an error.
    Refused,
    Wrong,
    Crashed,
    Hung,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub status: Status,
    pub why: String,
}

impl Failure {
    pub fn new(status: Status, why: impl fmt::Display) -> Self {
        Self { status, why: why.to_string() }
    }
}

/// One contender on one case: a line of the CSV.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub group: String,
    pub case: Case,
    pub batch: u64,
    pub contender: Contender,
    pub status: Status,
    pub time_us: Option<f64>,
    pub host_us: Option<f64>,
    pub error: Option<f64>,
    pub scratch_bytes: Option<u64>,
    pub cold_ms: Option<f64>,
    pub warm_ms: Option<f64>,
    pub note: String,
    pub library: String,
    pub device: String,
}

impl Record {
    pub fn new(device: String, entry: &GroupedCase, batch: u64, contender: Contender) -> Self {
        Self {
            group: entry.group.clone(),
            case: entry.case.clone(),
            batch,
            contender,
            status: Status::Ok,
            time_us: None,
            host_us: None,
            error: None,
            scratch_bytes: None,
            cold_ms: None,
            warm_ms: None,
            note: String::new(),
            library: String::new(),
            device,
        }
    }

    pub fn fail(&mut self, failure: Failure) {
        (self.status, self.note) = (failure.status, failure.why);
    }

    /// Whether this library was asked, and did not give a right result.
    pub fn is_our_failure(&self) -> bool {
        self.contender.library() == Contender::Ours
            && !matches!(self.status, Status::Ok | Status::Unsupported)
    }

    pub fn is_same_case(&self, other: &Self) -> bool {
        (&self.group, &self.case, self.batch) == (&other.group, &other.case, other.batch)
    }
}

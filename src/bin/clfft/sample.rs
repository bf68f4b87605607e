//! Samples: the times of single kernels, which `tune` writes and `fit` reads.
//!
//! A sample holds nothing that the model derives: only a case, a recipe and what the device said of
//! itself. So it stays good when the model, or what we believe of that device, changes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clFFT::envelope::{Envelope, Extras, Facts};
use csv::StringRecord;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::case::{Batch, Case};
use crate::device::ListedDevice;
use crate::sheet::figures::{self, DecimalMark};
use crate::sheet::{self, Sheet};
use crate::text;

const COLUMNS: [&str; 6] = ["case", "recipe", "kernel", "us", "device", "answers"];

/// All that a device's envelope is made from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answers {
    facts: Facts,
    /// Those that were found to work.
    extras: Extras,
    /// `CLFFT_LIMITS`.
    limits: String,
    /// 0 if the driver does not say.
    pub clock_mhz: u32,
}

impl Answers {
    pub fn of(device: &ListedDevice) -> Result<Self> {
        Ok(Self {
            facts: device.facts.clone(),
            extras: device.envelope()?.extras,
            limits: std::env::var("CLFFT_LIMITS").unwrap_or_default(),
            clock_mhz: opencl3::device::Device::new(device.id).max_clock_frequency()?,
        })
    }

    pub fn envelope(&self) -> Result<Envelope> {
        Ok(Envelope { extras: self.extras, ..self.facts.envelope_within(&self.limits)? })
    }

    pub fn text(&self) -> String {
        serde_json::to_string(self).expect("answers are plain data")
    }

    /// The device's name, and digits that tell these answers from others under that name.
    pub fn label(&self) -> String {
        format!("{} #{:06x}", self.facts.name, xxh3_64(self.text().as_bytes()) >> 40)
    }
}

/// A line of the CSV.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KernelSample {
    /// With the batch that was timed.
    pub case: Case,
    /// As text, since a later release may not know all of its words.
    pub recipe: String,
    /// Which of the recipe's kernels it is, from 1.
    pub kernel: usize,
    /// `None` if it did not run.
    pub us: Option<f64>,
    pub device: String,
    /// The text of `Answers`, which only one of a device's lines needs.
    pub answers: String,
    /// The file and the line that it was read from.
    #[serde(skip)]
    pub origin: String,
}

pub struct Samples {
    pub samples: Vec<KernelSample>,
    /// By their labels.
    pub devices: BTreeMap<String, Answers>,
}

/// Whether `text` is meant as samples, be it damaged or whole.
pub fn has_header(text: &str) -> bool {
    Sheet::find(text, &COLUMNS).is_some()
}

fn sample(sheet: &Sheet, row: &StringRecord, mark: Option<DecimalMark>) -> Result<KernelSample> {
    let whole = |cell: &str| Ok(figures::parse_whole(cell, mark)? as usize);
    let text = |cell: &str| Ok(cell.to_owned());
    let sample = KernelSample {
        case: sheet.required(row, "case", str::parse)?,
        recipe: sheet.required(row, "recipe", text)?,
        kernel: sheet.required(row, "kernel", whole)?,
        us: sheet.optional(row, "us", |cell| figures::parse_time(cell, mark))?,
        device: sheet.required(row, "device", text)?,
        answers: sheet.optional(row, "answers", text)?.unwrap_or_default(),
        origin: format!("line {}", sheet::line(row)),
    };
    ensure!(sample.case.batch != Batch::Default, "the case {} names no batch", sample.case);
    ensure!(sample.us != Some(0.0), "column us is 0; save the file with all of its digits");
    Ok(sample)
}

impl Samples {
    pub fn read(files: &[PathBuf]) -> Result<Self> {
        let mut all = Self { samples: Vec::new(), devices: BTreeMap::new() };
        for file in files {
            let name = file.display().to_string();
            let added = text::read(file).and_then(|text| all.add(&name, &text));
            added.with_context(|| format!("cannot use the samples in {name}"))?;
        }
        if let Some(KernelSample { origin, device, .. }) =
            all.samples.iter().find(|sample| !all.devices.contains_key(&sample.device))
        {
            anyhow::bail!(
                "{origin}: no line has the answers of {device:?}; `clfft tune` wrote them on its first"
            );
        }
        Ok(all)
    }

    fn add(&mut self, name: &str, text: &str) -> Result<()> {
        let sheet = Sheet::read(text, &COLUMNS)?;
        let mark = sheet.decimal_mark(&["us"]);
        for mut sample in sheet.parse_rows(|row| sample(&sheet, row, mark))? {
            let KernelSample { origin, device, answers, .. } = &sample;
            if !answers.is_empty() {
                let answers: Answers = serde_json::from_str(answers).with_context(|| {
                    format!("{origin}: column answers is not as it was written")
                })?;
                let known = self.devices.entry(device.clone()).or_insert(answers.clone());
                ensure!(
                    *known == answers,
                    "{origin}: {device:?} has other answers on an earlier line"
                );
            }
            sample.origin = format!("{name}, {origin}");
            self.samples.push(sample);
        }
        Ok(())
    }

    /// The CSV of those that ran, with only the columns that are read.
    pub fn compact(&self) -> Result<Vec<u8>> {
        let mut untold = self.devices.clone();
        let line = |sample: &KernelSample| {
            let answers = untold.remove(&sample.device).map(|answers| answers.text());
            KernelSample { answers: answers.unwrap_or_default(), ..sample.clone() }
        };
        sheet::write(&Vec::from_iter(self.samples.iter().filter(|s| s.us.is_some()).map(line)))
    }
}

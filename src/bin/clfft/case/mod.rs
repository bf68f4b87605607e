//! A transform as people name it: `KIND:PRECISION:LENGTHS[:BATCH][+VARIANT...]`.

mod fresh;
pub mod job;
pub mod list;
mod mix;
mod problem;
pub mod selection;
pub mod suite;
pub mod trig;
pub mod workload;

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};

use job::Job;
use trig::{TrigKind, TrigType, Wave};

/// Keeps every size and index that follows from a case far inside 64 bits.
const MOST_POINTS: u64 = 1 << 40;

const SIZE_UNITS: [(&str, u64); 3] = [("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CaseKind {
    C2c,
    R2c,
    C2r,
    Convolution,
    RealConvolution,
    Trig(TrigKind),
    Job(Job),
}

const KINDS: [(&str, CaseKind); 18] = [
    ("c2c", CaseKind::C2c),
    ("r2c", CaseKind::R2c),
    ("c2r", CaseKind::C2r),
    ("conv", CaseKind::Convolution),
    ("rconv", CaseKind::RealConvolution),
    ("dct1", CaseKind::trig(Wave::Cosine, TrigType::I)),
    ("dct2", CaseKind::trig(Wave::Cosine, TrigType::II)),
    ("dct3", CaseKind::trig(Wave::Cosine, TrigType::III)),
    ("dct4", CaseKind::trig(Wave::Cosine, TrigType::IV)),
    ("dst1", CaseKind::trig(Wave::Sine, TrigType::I)),
    ("dst2", CaseKind::trig(Wave::Sine, TrigType::II)),
    ("dst3", CaseKind::trig(Wave::Sine, TrigType::III)),
    ("dst4", CaseKind::trig(Wave::Sine, TrigType::IV)),
    ("stft", CaseKind::Job(Job::Spectrogram)),
    ("bank", CaseKind::Job(Job::Bank)),
    ("ols257", CaseKind::Job(Job::OverlapSave(257))),
    ("ols1025", CaseKind::Job(Job::OverlapSave(1025))),
    ("poisson", CaseKind::Job(Job::Poisson)),
];

impl CaseKind {
    const fn trig(wave: Wave, number: TrigType) -> Self {
        Self::Trig(TrigKind { wave, number })
    }

    pub fn convolves(self) -> bool {
        matches!(self, Self::Convolution | Self::RealConvolution)
            || self.job().is_some_and(|job| job != Job::Spectrogram)
    }

    pub fn job(self) -> Option<Job> {
        if let Self::Job(job) = self { Some(job) } else { None }
    }

    /// As `Job::separate_transforms`.
    pub fn separate_transforms(self) -> Option<u8> {
        self.job()?.separate_transforms()
    }
}

/// How numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    F16,
    F32,
    F64,
    /// A spectrogram's input, in units of 2^-15. No case has it as its precision.
    I16,
}

const SCALARS: [(&str, Scalar); 3] =
    [("f16", Scalar::F16), ("f32", Scalar::F32), ("f64", Scalar::F64)];

impl Scalar {
    pub fn bytes(self) -> u64 {
        match self {
            Self::F16 | Self::I16 => 2,
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    pub fn fraction_bits(self) -> u32 {
        match self {
            Self::F16 => 10,
            Self::F32 => 23,
            Self::F64 => 52,
            Self::I16 => 15,
        }
    }

    pub fn opencl_name(self) -> &'static str {
        match self {
            Self::F16 => "half",
            Self::F32 => "float",
            Self::F64 => "double",
            Self::I16 => "short",
        }
    }
}

/// A departure from packed, interleaved data in the kind's usual placement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CaseVariant {
    Planar,
    Pitched,
    Apart,
    InPlace,
    Columns,
    Callbacks,
    Offset,
    ZeroPad,
    Walls,
}

const VARIANTS: [(&str, CaseVariant); 9] = [
    ("planar", CaseVariant::Planar),
    ("pitched", CaseVariant::Pitched),
    ("apart", CaseVariant::Apart),
    ("inplace", CaseVariant::InPlace),
    ("columns", CaseVariant::Columns),
    ("callbacks", CaseVariant::Callbacks),
    ("offset", CaseVariant::Offset),
    ("zeropad", CaseVariant::ZeroPad),
    ("walls", CaseVariant::Walls),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Batch {
    /// As many transforms as fill the run's default size.
    Default,
    Count(u64),
    Fill(Size),
}

/// Bytes, written with a binary unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size(pub u64);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Case {
    pub kind: CaseKind,
    pub scalar: Scalar,
    /// Fastest axis first.
    pub lengths: Vec<u64>,
    pub batch: Batch,
    /// Sorted, without repeats.
    pub variants: Vec<CaseVariant>,
}

impl Case {
    pub fn has(&self, variant: CaseVariant) -> bool {
        self.variants.contains(&variant)
    }

    pub fn points(&self) -> u64 {
        self.lengths.iter().product()
    }

    pub fn is_in_place(&self) -> bool {
        match self.kind {
            CaseKind::C2c => !self.has(CaseVariant::Apart) && !self.has(CaseVariant::ZeroPad),
            _ => self.has(CaseVariant::InPlace),
        }
    }

    /// The same transform without its variants.
    pub fn twin(&self) -> Self {
        Self { variants: Vec::new(), ..self.clone() }
    }

    /// The complex transform of the same size.
    pub fn plain(&self) -> Self {
        Self { kind: CaseKind::C2c, ..self.twin() }
    }

    /// Whether it takes more than `clFFT.h`.
    pub fn needs_extensions(&self) -> bool {
        !matches!(self.kind, CaseKind::C2c | CaseKind::R2c | CaseKind::C2r)
            || self.scalar == Scalar::F16
            || self.has(CaseVariant::Offset)
            || self.has(CaseVariant::ZeroPad)
    }

    fn parse(text: &str) -> Result<Self> {
        let mut parts = text.split('+');
        let fields: Vec<&str> = parts.next().unwrap_or_default().split(':').collect();
        let (kind, scalar, lengths, batch) = match fields[..] {
            [kind, scalar, lengths] => (kind, scalar, lengths, Batch::Default),
            [kind, scalar, lengths, batch] => (kind, scalar, lengths, parse_batch(batch)?),
            _ => bail!("write KIND:PRECISION:LENGTHS[:BATCH][+VARIANT], as in c2c:f32:512x512"),
        };
        let mut variants =
            parts.map(|name| by_name(&VARIANTS, "variant", name)).collect::<Result<Vec<_>>>()?;
        variants.sort();
        variants.dedup();
        let case = Self {
            kind: by_name(&KINDS, "kind", kind)?,
            scalar: by_name(&SCALARS, "precision", scalar)?,
            lengths: lengths.split(['x', 'X', '×']).map(parse_count).collect::<Result<_>>()?,
            batch,
            variants,
        };
        case.check_size()?;
        case.variants.iter().try_for_each(|&variant| case.check_variant(variant))?;
        Ok(case)
    }

    fn check_size(&self) -> Result<()> {
        ensure!(self.lengths.len() <= 3, "a case has at most three lengths");
        let batch = if let Batch::Count(count) = self.batch { count } else { 1 };
        let points = self.lengths.iter().fold(batch, |product, &n| product.saturating_mul(n));
        ensure!(points <= MOST_POINTS, "a case has at most 2^40 points, its batch included");
        let is_dct1 = self.kind == CaseKind::trig(Wave::Cosine, TrigType::I);
        ensure!(!is_dct1 || !self.lengths.contains(&1), "dct1 needs lengths from 2 up");
        let Some(job) = self.kind.job() else { return Ok(()) };
        let name = name_of(&KINDS, self.kind);
        ensure!(self.scalar != Scalar::F16, "{name} needs f32 or f64");
        ensure!(job == Job::Poisson || self.lengths.len() == 1, "{name} needs one length");
        ensure!(
            job != Job::Poisson || self.lengths.iter().all(|&n| n > 2),
            "{name} needs lengths from 3 up"
        );
        if let Job::OverlapSave(taps) = job {
            ensure!(self.lengths[0] >= taps, "{name} needs a length from {taps} up");
        }
        Ok(())
    }

    fn check_variant(&self, variant: CaseVariant) -> Result<()> {
        use {CaseKind::*, CaseVariant::*};
        let (fits, needs) = match variant {
            Walls => (self.kind == Job(self::Job::Poisson), "poisson"),
            _ if self.kind.job().is_some() => (false, "a kind that is no whole job"),
            Planar => (!matches!(self.kind, RealConvolution | Trig(_)), "a complex side"),
            Apart => (self.kind == C2c, "c2c; the other kinds are out of place already"),
            InPlace => (
                matches!(self.kind, R2c | C2r) && !self.has(Planar) && !self.has(Columns),
                "r2c or c2r, and neither +planar nor +columns",
            ),
            Columns => (self.lengths.len() == 1 && !self.has(Pitched), "one length, no +pitched"),
            Callbacks => (self.scalar != Scalar::F16, "f32 or f64"),
            ZeroPad => (self.kind == C2c || self.kind.convolves(), "c2c, conv or rconv"),
            Pitched | Offset => return Ok(()),
        };
        ensure!(fits, "+{} needs {needs}", name_of(&VARIANTS, variant));
        Ok(())
    }
}

/// Random numbers that are the same whenever `seed` is.
pub fn seeded(seed: &str) -> fastrand::Rng {
    fastrand::Rng::with_seed(xxhash_rust::xxh3::xxh3_64(seed.as_bytes()))
}

/// Whether `n` has no prime factor above `largest`.
fn is_smooth(n: u64, largest: u64) -> bool {
    let strip = |mut rest: u64, factor| {
        while rest.is_multiple_of(factor) {
            rest /= factor;
        }
        rest
    };
    (2..=largest).fold(n, strip) == 1
}

fn by_name<T: Copy>(table: &[(&str, T)], what: &str, name: &str) -> Result<T> {
    let found = table.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|&(_, value)| value).ok_or_else(|| {
        let known: Vec<&str> = table.iter().map(|&(known, _)| known).collect();
        anyhow!("unknown {what} {name:?}; use one of {}", known.join(", "))
    })
}

fn name_of<T: PartialEq>(table: &[(&'static str, T)], value: T) -> &'static str {
    table.iter().find(|(_, known)| *known == value).expect("every value has a name").0
}

fn parse_count(text: &str) -> Result<u64> {
    let count = text.parse().ok().filter(|&count| count > 0);
    count.with_context(|| format!("{text:?} is not a whole number from 1 up"))
}

fn parse_batch(text: &str) -> Result<Batch> {
    if text.ends_with(|c: char| c.is_ascii_alphabetic()) {
        text.parse().map(Batch::Fill)
    } else {
        parse_count(text).map(Batch::Count)
    }
}

impl FromStr for Size {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (count, unit) = text.split_at(text.find(|c: char| c.is_alphabetic()).unwrap_or(0));
        let bytes = by_name(&SIZE_UNITS, "unit", unit)?.saturating_mul(parse_count(count)?);
        ensure!(bytes <= MOST_POINTS, "a size is at most 1024GiB");
        Ok(Self(bytes))
    }
}

/// Exact where a unit divides the size, and otherwise to three figures or so.
impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut units = SIZE_UNITS.iter().filter(|(_, unit)| self.0 >= *unit);
        let exact =
            |(_, unit): &&(&str, u64)| self.0.is_multiple_of(*unit) && self.0 / unit < 10_000;
        match (units.clone().find(exact), units.next()) {
            (Some((name, unit)), _) => write!(f, "{}{name}", self.0 / unit),
            (None, Some((name, unit))) => write!(f, "{:.1}{name}", self.0 as f64 / *unit as f64),
            (None, None) => write!(f, "{}", self.0),
        }
    }
}

impl FromStr for Case {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text).map_err(|error| anyhow!("bad case {text:?}: {error}"))
    }
}

impl TryFrom<String> for Case {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Case> for String {
    fn from(case: Case) -> Self {
        case.to_string()
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lengths: Vec<String> = self.lengths.iter().map(u64::to_string).collect();
        let (kind, scalar) = (name_of(&KINDS, self.kind), name_of(&SCALARS, self.scalar));
        write!(f, "{kind}:{scalar}:{}", lengths.join("x"))?;
        match self.batch {
            Batch::Default => {}
            Batch::Count(count) => write!(f, ":{count}")?,
            Batch::Fill(Size(bytes)) => {
                // Unlike `Size`'s own text, this must read back as the same number.
                let unit = SIZE_UNITS.iter().find(|(_, unit)| bytes.is_multiple_of(*unit));
                let (name, unit) = unit.expect("sizes are parsed in whole units");
                write!(f, ":{}{name}", bytes / unit)?;
            }
        }
        self.variants.iter().try_for_each(|&v| write!(f, "+{}", name_of(&VARIANTS, v)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cases_read_back_as_written() {
        for text in [
            "c2c:f32:16",
            "r2c:f64:1920x1080:3+pitched+inplace",
            "c2c:f16:4x5x6:5GiB",
            "dst4:f64:7x9",
            "conv:f32:64:123457KiB+zeropad",
        ] {
            assert_eq!(text.parse::<Case>().unwrap().to_string(), text);
        }
        let sloppy: Case = "C2C:F32:8X4:1024mib+apart+planar+apart".parse().unwrap();
        assert_eq!(sloppy.to_string(), "c2c:f32:8x4:1GiB+planar+apart");
    }

    #[test]
    fn bad_cases_name_their_fault() {
        for (text, cause) in [
            ("c2c:f32", "KIND:PRECISION"),
            ("fft:f32:8", "unknown kind"),
            ("c2c:f8:8", "f16, f32, f64"),
            ("c2c:f32:0", "from 1 up"),
            ("c2c:f32:8x", "from 1 up"),
            ("c2c:f32:8:5GB", "GiB, MiB, KiB"),
            ("c2c:f32:8:99999999999GiB", "at most 1024GiB"),
            ("c2c:f32:2x2x2x2", "three lengths"),
            ("c2c:f32:4294967296x4294967296", "2^40"),
            ("c2c:f32:8+inplace", "needs r2c or c2r"),
            ("c2c:f32:8x8+columns", "needs one length"),
            ("dct1:f32:8x1", "from 2 up"),
            ("ols257:f32:256", "from 257 up"),
            ("stft:f32:8x8", "needs one length"),
            ("bank:f32:8+planar", "no whole job"),
            ("rconv:f32:8+walls", "needs poisson"),
            ("c2c:f32:8+fast", "unknown variant"),
        ] {
            let message = text.parse::<Case>().unwrap_err().to_string();
            assert!(message.contains(cause), "{text}: {message}");
        }
    }
}

//! The environment variables that steer a run; the crate's comment lists them.

use std::env;
use std::str::FromStr;

use clFFT::envelope::families;

pub fn variable<T: FromStr>(name: &str) -> Option<T> {
    let text = env::var(name).ok()?;
    Some(text.trim().parse().unwrap_or_else(|_| panic!("{name} cannot be {text:?}")))
}

const MAX_POINTS: usize = 1 << 20;

const FEATURES: [&str; 28] = [
    "complex",
    "real",
    "convolution",
    "trig",
    "primes",
    "double",
    "planar",
    "strides",
    "inplace",
    "overlap",
    "transposed",
    "scale",
    "tmp",
    "callbacks",
    "guards",
    "offsets",
    "padding",
    "axes",
    "widescale",
    "cap",
    "half",
    "kinds",
    "integers",
    "origins",
    "weights",
    "detectors",
    "spectra",
    "reversed",
];
const EXTENSIONS: &str = "convolution,trig,offsets,padding,axes,widescale,cap,half,\
                          kinds,integers,origins,weights,detectors,spectra,reversed";

/// All that decides which plan an index stands for.
#[derive(Clone)]
pub struct Options {
    pub seed: u64,
    pub max_points: usize,
    features: String,
}

impl Options {
    pub fn from_environment() -> Self {
        let features: String = variable("PLANS_FEATURES").unwrap_or_default();
        let without_extensions = format!("-{}", EXTENSIONS.replace(',', ",-"));
        let options = Self {
            seed: variable("PLANS_SEED").unwrap_or(1),
            max_points: variable("PLANS_MAX_POINTS").unwrap_or(MAX_POINTS),
            features: features.replace("-ext", &without_extensions).replace("ext", EXTENSIONS),
        };
        for name in options.listed().map(|name| name.trim_start_matches('-')) {
            assert!(FEATURES.contains(&name), "PLANS_FEATURES: {name} is none of {FEATURES:?}");
        }
        options
    }

    /// Whether some kinds of plan or schedule may be out of reach.
    pub fn is_narrowed(&self) -> bool {
        self.max_points < MAX_POINTS || !self.features.is_empty()
    }

    fn listed(&self) -> impl Iterator<Item = &str> {
        self.features.split(',').map(str::trim).filter(|name| !name.is_empty())
    }

    pub fn allows(&self, feature: &str) -> bool {
        assert!(FEATURES.contains(&feature));
        let wanted = self.listed().any(|name| name == feature)
            || self.listed().all(|name| name.starts_with('-'));
        wanted && self.listed().all(|name| name.strip_prefix('-') != Some(feature))
    }
}

/// The circumstances in which the library runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    pub limits: String,
    pub no_scratch: bool,
    /// Oclgrind poses as an NVIDIA GPU, and runs this many groups at once.
    pub impostor: Option<usize>,
}

pub const LIMITS: &str = "CLFFT_LIMITS";
pub const NO_SCRATCH: &str = "CLFFT_REQUEST_LIB_NOMEMALLOC";
pub const IMPOSTOR: &str = "PLANS_IMPOSTOR";

impl Profile {
    pub fn from_environment() -> Self {
        let limits = variable(LIMITS).unwrap_or_default();
        Self { limits, no_scratch: env::var_os(NO_SCRATCH).is_some(), impostor: variable(IMPOSTOR) }
    }

    pub fn narrowed(limits: &str, no_scratch: bool) -> Self {
        Self { limits: limits.into(), no_scratch, impostor: None }
    }

    /// The device as it is, and as smaller and different ones.
    pub fn all() -> Vec<Self> {
        let profile = Self::narrowed;
        vec![
            profile("", false),
            profile("", true),
            profile("fp64=0", false),
            profile("mapping=cpu,group=1,vector=16,private=16384,cache=262144", false),
            profile("mapping=gpu", false),
            profile("mapping=gpu,group=1,local=16384", false),
            profile("mapping=gpu,group=32,local=32768", false),
            profile("mapping=gpu,group=64,local=16384", true),
            profile("mapping=gpu,group=256,local=16384", false),
        ]
    }

    /// The device as each family's part.
    pub fn parts() -> Vec<Self> {
        families().map(|family| Self::narrowed(&format!("as={}", family.name), false)).collect()
    }

    /// GPUs so small that short transforms take several passes, and a short batch fills a ring.
    pub fn impostors(groups: usize) -> [Self; 3] {
        let profile = |limits| Self {
            limits: format!("units=1,local=4096,{limits}"),
            no_scratch: false,
            impostor: Some(groups),
        };
        ["group=16,cache=65536", "group=32,cache=131072", "group=64,cache=262144"].map(profile)
    }

    pub fn variables(&self) -> Vec<(&'static str, String)> {
        let mut variables = vec![(LIMITS, self.limits.clone())];
        variables.extend(self.no_scratch.then(|| (NO_SCRATCH, "1".into())));
        if let Some(groups) = self.impostor {
            variables
                .extend([IMPOSTOR, "OCLGRIND_NUM_THREADS"].map(|name| (name, groups.to_string())));
            // Oclgrind knows no order between groups. One at a time, the first takes every ticket.
            variables.push(("OCLGRIND_DATA_RACES", u8::from(groups == 1).to_string()));
        }
        variables
    }
}

//! How an axis's length is cut into factors, and a rough outline of the passes that this makes.

use crate::numbers::{divisors, largest_prime_factor, prime_factors};

/// Past this a butterfly needs many registers, and Rader or Bluestein is offered too.
pub const LARGEST_PRIME_RADIX: u64 = 31;
/// Past this it needs more than any device has.
pub const LARGEST_BUTTERFLY: u64 = 61;
pub const LARGEST_RADIX: u64 = 32;
/// Factorisations of one length kept for each number of factors.
const FACTORISATIONS: usize = 48;

/// How one factor is transformed inside a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Method {
    Butterflies,
    Rader,
    /// Through a convolution of this length.
    Bluestein(u64),
}

/// How an axis's factors are spread over passes. Each has a file in `algorithm`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Algorithm {
    /// A pass for each factor, but with `joined` the first two share one.
    CooleyTukey { joined: bool },
    /// The factors read the same both ways, so that passes can swap digits in place.
    JohnsonBurrus,
    /// The factors are those of a convolution, which runs through them and back.
    Bluestein,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Factoring {
    pub algorithm: Algorithm,
    pub factors: Vec<u64>,
    /// For each factor. Only Cooley-Tukey takes any but butterflies.
    pub methods: Vec<Method>,
    /// Its first pass is the last pass of the axis before.
    pub shares_pass: bool,
}

impl Factoring {
    pub fn new(algorithm: Algorithm, factors: Vec<u64>) -> Self {
        Self {
            algorithm,
            methods: vec![Method::Butterflies; factors.len()],
            factors,
            shares_pass: false,
        }
    }

    pub fn has_only_butterflies(&self) -> bool {
        self.methods.iter().all(|&method| method == Method::Butterflies)
    }

    pub fn product(&self) -> u64 {
        self.factors.iter().copied().fold(1, u64::saturating_mul)
    }
}

/// When the frequencies of a complex axis that takes several passes are put in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sorting {
    /// By its first pass.
    Early,
    /// By the schedule's last pass, which changes buffers anyway.
    Late,
}

/// What the choice of factors needs to know of the device and the data.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    /// The most points in a tile.
    pub tile_points: u64,
    /// The most in a butterfly that an item has registers for.
    pub most_legs: u64,
    /// Neighbouring points that make an access fully efficient.
    pub wide: u64,
    /// The largest prime whose butterfly an item has the registers for.
    pub largest_butterfly: u64,
    /// The first axis runs along memory.
    pub contiguous: bool,
    /// Scratch is short, so slower algorithms that need none are wanted too.
    pub scarce_scratch: bool,
}

impl Room {
    pub fn largest_prime_radix(&self) -> u64 {
        LARGEST_PRIME_RADIX.min(self.tile_points / 2).min(self.most_legs)
    }

    /// Whether butterflies can transform `n` points, even if they are large ones.
    pub fn has_butterflies_for(&self, n: u64) -> bool {
        largest_prime_factor(n) <= self.largest_prime_radix().max(self.largest_butterfly)
    }

    /// The product of the prime factors of `n` that are too large for an ordinary butterfly.
    pub fn rough_part(&self, n: u64) -> u64 {
        prime_factors(n).into_iter().filter(|&p| p > self.largest_prime_radix()).product()
    }
}

/// The rough shape of a pass.
#[derive(Clone, Copy, Debug)]
pub struct Outline {
    pub points: u64,
    /// Its points are not neighbours along the axis, so wide accesses need neighbouring lines.
    pub strided: bool,
    /// Memory moved, in plain passes.
    pub traffic: f64,
    /// Instructions for each point, beyond those of a plain pass.
    pub work: f64,
}

impl Outline {
    pub fn plain(points: u64, strided: bool) -> Self {
        Self { points, strided, traffic: 1.0, work: 0.0 }
    }
}

/// Ordered factorisations of `n` into `count` factors of at most `most`, the evenest first.
fn factorisations(n: u64, count: u32, most: u64) -> Vec<Vec<u64>> {
    if count == 1 {
        return if n <= most { vec![vec![n]] } else { Vec::new() };
    }
    let even = (n as f64).powf(1.0 / f64::from(count));
    let skew = |factor: u64| (factor as f64 / even).ln().abs();
    let mut firsts = divisors(n);
    firsts.retain(|&d| d > 1 && d < n && d <= most && n / d <= most.saturating_pow(count - 1));
    firsts.sort_by(|a, b| skew(*a).total_cmp(&skew(*b)));
    let rests = firsts.into_iter().filter_map(|first| {
        let rests = factorisations(n / first, count - 1, most);
        (!rests.is_empty()).then_some((first, rests))
    });
    let breadth = [FACTORISATIONS, 6, 2, 1][(count as usize - 2).min(3)];
    let prefixed = |(first, rests): (u64, Vec<Vec<u64>>)| {
        rests.into_iter().take(FACTORISATIONS / 12).map(move |rest| [vec![first], rest].concat())
    };
    rests.take(breadth).flat_map(prefixed).collect()
}

/// Factorisations with the fewest factors, but at least `least`, and with one more.
pub fn short_factorisations(n: u64, least: u32, most: u64) -> Vec<Vec<u64>> {
    let counts = least..=(prime_factors(n).len() as u32).max(1);
    let found = counts.map(|count| factorisations(n, count, most));
    found.skip_while(Vec::is_empty).take(2).flatten().collect()
}

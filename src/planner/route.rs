//! Which factors of which axes each pass transforms: a short list, by a rough estimate.

use std::collections::BTreeMap;

use super::line::{Line, Signal};
use super::numbers::{divisors, largest_prime_factor, prime_factors, smooth_numbers};
use super::radices::{LARGEST_PRIME_RADIX, OPERATIONS_PER_MOVE, work_per_point};

/// Routes kept for each number of passes, to be shaped and costed in full.
const SHORT_LIST: usize = 6;
/// Convolution lengths tried for each use of Bluestein's algorithm.
const BLUESTEIN_LENGTHS: usize = 4;
/// Factorisations of one length kept for each number of factors.
const SPLITS: usize = 48;

/// How the first factor of a line is transformed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum First {
    Butterflies,
    Rader,
    /// Through a convolution of this length.
    Bluestein(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    /// A pass for each factor, but with `joined` the first two share one.
    Factors { first: First, joined: bool },
    /// The factors read the same both ways, so that passes can swap digits in place.
    Palindrome,
    /// The factors are those of a convolution, which runs through them and back.
    Bluestein,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Split {
    pub scheme: Scheme,
    pub factors: Vec<u64>,
    /// Its first pass is the last pass of the line before.
    pub shares_pass: bool,
}

/// One split for each line.
pub type Route = Vec<Split>;

/// What the search needs to know of the device and the data.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    /// The most points in a tile.
    pub tile_points: u64,
    /// Neighbouring points that make an access fully efficient.
    pub wide: u64,
    /// The first line runs along memory.
    pub contiguous: bool,
    /// Offer the routes that need no scratch in place.
    pub palindromes: bool,
}

/// The rough shape of a pass.
#[derive(Clone, Copy, Debug)]
struct Outline {
    points: u64,
    /// It needs neighbouring lines for wide accesses.
    strided: bool,
    /// Memory moved and arithmetic done, in plain passes.
    traffic: f64,
    work: f64,
}

impl Outline {
    fn estimate(&self, room: &Room) -> f64 {
        let wanted = if self.strided { room.wide } else { 1 };
        let lines = (room.tile_points / self.points).clamp(1, wanted);
        let fullness = (self.points * lines) as f64 / room.tile_points as f64;
        self.traffic * ((wanted as f64 / lines as f64).powf(0.3) + 0.1 * fullness) + self.work
    }
}

impl Split {
    /// The factors that each pass transforms, as ranges of `factors`.
    pub fn passes(&self) -> Vec<std::ops::Range<usize>> {
        let count = self.factors.len();
        let single = |i| i..i + 1;
        match self.scheme {
            Scheme::Factors { joined: true, .. } => {
                std::iter::once(0..2).chain((2..count).map(single)).collect()
            }
            Scheme::Bluestein => (0..count).chain((0..count - 1).rev()).map(single).collect(),
            _ => (0..count).map(single).collect(),
        }
    }

    /// Whether the last pass pairs lines with their mirror images.
    pub fn mirrors(&self, line: &Line) -> bool {
        line.signal == Signal::Paired && self.factors.len() > 1
    }

    /// Whether an odd real line keeps only the lower half of its first factor's frequencies. The
    /// rest of the spectrum follows by symmetry.
    pub fn halves(&self, line: &Line) -> bool {
        let crops = matches!(self.scheme, Scheme::Factors { first, .. } if first != First::Rader);
        line.signal == Signal::Unpaired && crops && (self.factors.len() == 1 || !line.is_trig())
    }

    /// Whether the first pass of `next`, which is the following line's, can be its last.
    fn admits(&self, line: &Line, next: &Self) -> bool {
        if line.is_trig() {
            return self.factors.len() == 1 && next.factors.len() == 1;
        }
        // Another axis would spoil the symmetry that these rely on.
        self.factors.len() == 1 || !self.mirrors(line) && !self.halves(line)
    }

    fn outlines(&self, line: &Line, along_memory: bool) -> Vec<Outline> {
        let count = self.factors.len();
        let traffic = self.factors.iter().product::<u64>() as f64 / line.n as f64;
        let outline = |range: std::ops::Range<usize>| {
            let mut points: u64 = self.factors[range.clone()].iter().product();
            let (mut strided, mut work) = (!along_memory || range.len() < count, 0.0);
            match self.scheme {
                Scheme::Factors { first, .. }
                    if range.start == 0 && first != First::Butterflies =>
                {
                    let rough = self.factors[0];
                    let length = if let First::Bluestein(m) = first { m } else { rough - 1 };
                    points = points / rough * length.max(rough);
                    work = 2.0 * work_per_point(length) * length as f64 / rough as f64;
                }
                Scheme::Palindrome if 2 * range.end <= count => points *= points,
                Scheme::Bluestein => {
                    strided &= !along_memory || range.end < count;
                    work = traffic * work_per_point(points);
                }
                _ => {}
            }
            Outline { points, strided, traffic, work: work / OPERATIONS_PER_MOVE }
        };
        let mut outlines: Vec<Outline> = self.passes().into_iter().map(outline).collect();
        if self.mirrors(line) && self.scheme == Scheme::Bluestein {
            outlines.push(Outline { points: 1, strided: true, traffic: 1.0, work: 0.0 });
        }
        if let Some(last) = outlines.last_mut().filter(|_| self.mirrors(line)) {
            last.points *= 2;
        }
        outlines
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
    let breadth = [SPLITS, 6, 2, 1][(count as usize - 2).min(3)];
    let prefixed = |(first, rests): (u64, Vec<Vec<u64>>)| {
        rests.into_iter().take(SPLITS / 12).map(move |rest| [vec![first], rest].concat())
    };
    rests.take(breadth).flat_map(prefixed).collect()
}

/// Factorisations with the fewest factors, but at least `least`, and with one more.
fn short_factorisations(n: u64, least: u32, most: u64) -> Vec<Vec<u64>> {
    let counts = least..=(prime_factors(n).len() as u32).max(1);
    let found = counts.map(|count| factorisations(n, count, most));
    found.skip_while(Vec::is_empty).take(2).flatten().collect()
}

/// The most promising lengths for the convolution that transforms `n` points.
fn bluestein_lengths(n: u64, most: u64) -> Vec<u64> {
    // The filter is even, so its two ends may share an entry.
    let primes = [2, 3, 5, 7, 11, 13];
    let mut lengths = smooth_numbers(2 * n - 2, &primes[..if n < 1 << 14 { 6 } else { 3 }]);
    let power_of_two = lengths.last().copied().filter(|&m| m <= most);
    lengths.retain(|&m| m <= most);
    lengths.sort_by_cached_key(|&m| (m as f64 * work_per_point(m)) as u64);
    lengths.truncate(BLUESTEIN_LENGTHS - 1);
    lengths.extend(power_of_two.filter(|m| !lengths.contains(m)));
    lengths
}

fn palindromes(n: u64, most: u64) -> Vec<Vec<u64>> {
    let around = |root: u64| {
        let halves = short_factorisations(root, 1, most.isqrt()).into_iter().take(2);
        halves.map(move |half| {
            let middle = Some(n / root / root).filter(|&middle| middle > 1);
            half.iter().copied().chain(middle).chain(half.iter().rev().copied()).collect()
        })
    };
    let fits = |&root: &u64| root > 1 && n.is_multiple_of(root.saturating_mul(root));
    let roots = divisors(n).into_iter().filter(fits).filter(|root| n / root / root <= most);
    roots.take(6).flat_map(around).collect()
}

fn splits(line: &Line, room: &Room) -> Vec<Split> {
    let (n, most) = (line.n, room.tile_points);
    let mut found = Vec::new();
    let mut add = |scheme, factors| found.push(Split { scheme, factors, shares_pass: false });
    let largest = LARGEST_PRIME_RADIX.min(most / 2);
    let rough: u64 = prime_factors(n).into_iter().filter(|&p| p > largest).product();
    if rough == 1 {
        for factors in short_factorisations(n, 1, most) {
            add(Scheme::Factors { first: First::Butterflies, joined: false }, factors);
        }
        if room.palindromes && line.signal == Signal::Complex {
            palindromes(n, most).into_iter().for_each(|factors| add(Scheme::Palindrome, factors));
        }
        return found;
    }
    let mut firsts: Vec<_> =
        bluestein_lengths(rough, most).into_iter().map(First::Bluestein).collect();
    let prime = largest_prime_factor(rough) == rough && rough <= u64::from(u16::MAX);
    firsts.extend((prime && largest_prime_factor(rough - 1) <= largest).then_some(First::Rader));
    let rests = if rough == n { vec![vec![]] } else { short_factorisations(n / rough, 1, most) };
    for (first, rest) in firsts.iter().flat_map(|f| rests.iter().map(move |rest| (*f, rest))) {
        let factors = [&[rough], &rest[..]].concat();
        // Unpacking needs the pass's frequencies in one dim.
        if rest.len() > usize::from(line.signal == Signal::Paired) {
            add(Scheme::Factors { first, joined: true }, factors.clone());
        }
        add(Scheme::Factors { first, joined: false }, factors);
    }
    for length in bluestein_lengths(n, u64::MAX) {
        if rough < n {
            add(Scheme::Factors { first: First::Bluestein(length), joined: false }, vec![n]);
        }
        for factors in short_factorisations(length, 2, most) {
            add(Scheme::Bluestein, factors);
        }
    }
    found
}

#[derive(Clone)]
struct Partial {
    route: Route,
    outlines: Vec<Outline>,
    estimate: f64,
}

impl Partial {
    fn extended(&self, split: &Split, added: &[Outline], share: bool, room: &Room) -> Option<Self> {
        let mut outlines = self.outlines.clone();
        if share {
            let last = outlines.last_mut()?;
            last.points = last.points.saturating_mul(added[0].points);
            last.work += added[0].work;
        }
        outlines.extend(&added[usize::from(share)..]);
        outlines.iter().all(|outline| outline.points <= room.tile_points).then(|| {
            let estimate = outlines.iter().map(|outline| outline.estimate(room)).sum();
            let split = Split { shares_pass: share, ..split.clone() };
            Self { route: [&self.route[..], &[split]].concat(), outlines, estimate }
        })
    }
}

/// The best `count` of each class.
fn best_of<K: Ord>(all: Vec<Partial>, count: usize, class: impl Fn(&Partial) -> K) -> Vec<Partial> {
    let mut classes = BTreeMap::<K, Vec<Partial>>::new();
    all.into_iter().for_each(|partial| classes.entry(class(&partial)).or_default().push(partial));
    let best = |mut members: Vec<Partial>| {
        members.sort_by(|a, b| a.estimate.total_cmp(&b.estimate));
        members.into_iter().take(count)
    };
    classes.into_values().flat_map(best).collect()
}

/// A beam search, line by line.
pub fn routes(lines: &[Line], room: &Room) -> Vec<Route> {
    let mut beam = vec![Partial { route: Vec::new(), outlines: Vec::new(), estimate: 0.0 }];
    for (index, line) in lines.iter().enumerate() {
        let mut grown = Vec::new();
        for split in splits(line, room) {
            let added = split.outlines(line, room.contiguous && index == 0);
            for partial in &beam {
                let open =
                    partial.route.last().is_some_and(|s| s.admits(&lines[index - 1], &split));
                grown.extend(partial.extended(&split, &added, false, room));
                if open {
                    grown.extend(partial.extended(&split, &added, true, room));
                }
            }
        }
        // Routes that move no data across a line need no scratch, so they always stay in the race.
        let class = |partial: &Partial| {
            let stays = |s: &Split| s.passes().len() == 1 || s.scheme == Scheme::Palindrome;
            (partial.route.iter().all(stays), partial.outlines.len())
        };
        let fewest = |stays| {
            grown.iter().map(class).filter(|c| c.0 == stays).map(|c| c.1).min().unwrap_or(0)
        };
        let fewest = [fewest(false), fewest(true)];
        grown.retain(|partial| {
            let (stays, passes) = class(partial);
            passes <= fewest[usize::from(stays)] + 2
        });
        let fullness = |p: &Partial| p.outlines.last().map(|last| (last.points.pow(2)).ilog2());
        beam = match index + 1 == lines.len() {
            true => best_of(grown, SHORT_LIST, class),
            false => best_of(grown, 2, |partial| (class(partial), fullness(partial))),
        };
    }
    beam.sort_by(|a, b| a.estimate.total_cmp(&b.estimate));
    beam.into_iter().map(|partial| partial.route).collect()
}

//! Groups a transform's axes so that its data makes the fewest trips through a device.
//!
//! Every order of the axes is tried, and each is cut into groups as late as it can be. An axis is
//! factored only if one line along it is too large, and the cut then falls between its digits.

use super::digits::{FactoredAxis, proper_divisors};
use super::outline::{Grouping, Rounds, TransformOutline};

/// A box that cuts across the rows of memory is copied slowly unless it is this many points wide.
pub const WIDE: u64 = 128;

/// Sizes in points, counted as by [`Rounds::points`].
#[derive(Clone, Copy, Debug)]
pub struct SizeLimits {
    /// No transform of any round may be larger.
    pub most: u64,
    /// A box up to this size is as good as a smaller one.
    pub ample: u64,
}

/// No line along this axis fits, whole or as two digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLong {
    pub axis: usize,
}

/// `order` lists the axes from the narrowest stride to the widest.
pub fn plan(
    outline: &TransformOutline,
    order: &[usize],
    room: SizeLimits,
) -> Result<Rounds, TooLong> {
    let first_digits = |axis: usize| {
        let n = outline.axes[axis].n;
        if outline.frequencies(axis, n) <= room.most {
            return Ok(Vec::new());
        }
        let mut lengths = proper_divisors(n);
        lengths.retain(|&first| outline.frequencies(axis, first).max(n / first) <= room.most);
        let can_factor = !lengths.is_empty() && outline.axes[axis].may_be_factored;
        if can_factor { Ok(lengths) } else { Err(TooLong { axis }) }
    };
    let first_digits = (0..outline.axes.len()).map(first_digits).collect::<Result<_, _>>()?;
    let mut search = GroupingSearch { outline, order, room, first_digits, best: None };
    let grouping = Grouping { groups: vec![Vec::new()], factored: Vec::new() };
    search.extend(&PartialGrouping { grouping, points: vec![1] });
    Ok(Rounds::new(outline, search.best.expect("every axis fits a group of its own").1))
}

/// A grouping of some of the axes.
#[derive(Clone)]
struct PartialGrouping {
    grouping: Grouping,
    /// Of each group.
    points: Vec<u64>,
}

impl PartialGrouping {
    /// Adds a dim to the last group if it fits there, and otherwise to a new one.
    fn add(&mut self, dim: usize, points: u64, most: u64) {
        let last = self.points.len() - 1;
        if self.points[last] * points > most {
            return self.open(dim, points);
        }
        self.grouping.groups[last].push(dim);
        self.points[last] *= points;
    }

    fn open(&mut self, dim: usize, points: u64) {
        self.grouping.groups.push(vec![dim]);
        self.points.push(points);
    }
}

/// Less is better. Neither field falls when a grouping is extended.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    groups: usize,
    /// The largest box that some round needs in order to be copied quickly.
    box_points: u64,
}

struct GroupingSearch<'a> {
    outline: &'a TransformOutline,
    order: &'a [usize],
    room: SizeLimits,
    /// For each axis, the lengths that its first digit may have. None if it is not factored.
    first_digits: Vec<Vec<u64>>,
    /// Of equals, the first that was found, which is the nearest to the order of memory.
    best: Option<(Score, Grouping)>,
}

impl GroupingSearch<'_> {
    fn extend(&mut self, partial: &PartialGrouping) {
        let score = self.score(partial);
        if self.best.as_ref().is_some_and(|(best, _)| *best <= score) {
            return;
        }
        let is_placed = |axis: &usize| partial.grouping.groups.iter().any(|g| g.contains(axis));
        let mut left: Vec<_> = self.order.iter().copied().filter(|a| !is_placed(a)).collect();
        if left.is_empty() {
            self.best = Some((score, partial.grouping.clone()));
        } else if let Some(halved) = self.outline.halved.filter(|axis| !is_placed(axis)) {
            left = vec![halved];
        }
        for axis in left {
            for longer in self.with_axis(partial, axis) {
                self.extend(&longer);
            }
        }
    }

    /// Every way to place `axis` next.
    fn with_axis(&self, partial: &PartialGrouping, axis: usize) -> Vec<PartialGrouping> {
        let n = self.outline.axes[axis].n;
        let with_dim = |length| {
            let mut longer = partial.clone();
            longer.add(axis, self.outline.frequencies(axis, length), self.room.most);
            longer
        };
        if self.first_digits[axis].is_empty() {
            return vec![with_dim(n)];
        }
        let second_dim = self.outline.axes.len() + partial.grouping.factored.len();
        let with_digits = |&first: &u64| {
            let (mut longer, second) = (with_dim(first), n / first);
            longer.open(second_dim, second);
            longer.grouping.factored.push(FactoredAxis { axis, second_dim, first, second });
            longer
        };
        self.first_digits[axis].iter().map(with_digits).collect()
    }

    fn score(&self, partial: &PartialGrouping) -> Score {
        let rows = self.order.first().filter(|&&axis| self.first_digits[axis].is_empty());
        let box_points = |(group, &points): (&Vec<usize>, &u64)| {
            let holds_rows = rows.is_some_and(|axis| group.contains(axis));
            if holds_rows { points } else { points * WIDE }
        };
        let boxes = partial.grouping.groups.iter().zip(&partial.points).map(box_points);
        Score { groups: partial.points.len(), box_points: boxes.fold(self.room.ample, u64::max) }
    }
}

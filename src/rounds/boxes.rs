//! Boxes of indices, and whether a set of them holds each point of an array once.

use std::collections::BTreeMap;
use std::ops::Range;

/// A range of indices along each dim.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IndexBox(pub Vec<Range<u64>>);

impl IndexBox {
    pub fn whole(extents: &[u64]) -> Self {
        Self(extents.iter().map(|&extent| 0..extent).collect())
    }

    pub fn extents(&self) -> Vec<u64> {
        self.0.iter().map(length).collect()
    }

    pub fn points(&self) -> u64 {
        self.0.iter().map(length).product()
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().any(Range::is_empty)
    }

    pub fn intersection(&self, other: &Self) -> Self {
        let common = |(a, b): (&Range<u64>, &Range<u64>)| a.start.max(b.start)..a.end.min(b.end);
        Self(self.0.iter().zip(&other.0).map(common).collect())
    }

    /// A box that counts its indices from the first corner of `outer`, as one that counts from 0.
    pub fn moved_to(&self, outer: &Self) -> Self {
        let moved = |(a, b): (&Range<u64>, &Range<u64>)| b.start + a.start..b.start + a.end;
        Self(self.0.iter().zip(&outer.0).map(moved).collect())
    }

    /// The same box with all `extents[dim]` indices along each of `dims`. An empty box stays empty.
    pub fn spanning(&self, dims: &[usize], extents: &[u64]) -> Self {
        let mut spanning = self.clone();
        for &dim in dims.iter().filter(|_| !self.is_empty()) {
            spanning.0[dim] = 0..extents[dim];
        }
        spanning
    }

    fn contains(&self, point: &[u64]) -> bool {
        self.0.iter().zip(point).all(|(range, index)| range.contains(index))
    }

    /// Each corner, and whether an odd number of its coordinates are the ends of ranges.
    fn corners(&self) -> impl Iterator<Item = (Vec<u64>, bool)> {
        (0..1u32 << self.0.len()).map(|ends| {
            let coordinate = |(dim, range): (usize, &Range<u64>)| {
                if ends >> dim & 1 == 1 { range.end } else { range.start }
            };
            (self.0.iter().enumerate().map(coordinate).collect(), ends.count_ones() % 2 == 1)
        })
    }
}

fn length(range: &Range<u64>) -> u64 {
    range.end.saturating_sub(range.start)
}

/// Why a set of boxes does not hold each point once. Boxes are named by their place in the set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    Outside { holder: usize },
    Hole { point: Vec<u64> },
    Overlap { point: Vec<u64>, holders: [usize; 2] },
}

/// Takes a time that is nearly linear in the number of boxes.
///
/// Mark each box's corners with +1 and -1 in turn. Summing the marks up to a point, along every
/// dim, gives the number of boxes that hold the point. So the boxes hold each point once exactly if
/// their marks add up to those of the whole array, and the first corner at which they do not is a
/// point that is held too often or too seldom.
pub fn check_cover(boxes: &[IndexBox], extents: &[u64]) -> Result<(), Flaw> {
    let whole = IndexBox::whole(extents);
    let mut marks = BTreeMap::new();
    let mut mark = |marked: &IndexBox, sign: i64| {
        for (corner, odd) in marked.corners() {
            *marks.entry(corner).or_insert(0) += if odd { -sign } else { sign };
        }
    };
    mark(&whole, -1);
    for (holder, held) in boxes.iter().enumerate().filter(|(_, held)| !held.is_empty()) {
        if held.intersection(&whole) != *held {
            return Err(Flaw::Outside { holder });
        }
        mark(held, 1);
    }
    let Some((point, _)) = marks.into_iter().find(|(_, sum)| *sum != 0) else { return Ok(()) };
    let holders: Vec<_> = (0..boxes.len()).filter(|&b| boxes[b].contains(&point)).collect();
    Err(match holders[..] {
        [first, second, ..] => Flaw::Overlap { point, holders: [first, second] },
        _ => Flaw::Hole { point },
    })
}

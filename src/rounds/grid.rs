//! Regular ways to share an array among ranks, and the choice between them.

use super::boxes::IndexBox;

/// A guess at the points that could move while a message starts: 64 KiB, or 6 us at 10 GB/s.
const MESSAGE_POINTS: u64 = 8192;

/// Each listed dim is cut into that many nearly equal parts. Ranks count along the first fastest.
/// Extents and parts are below 2^32, so their products cannot overflow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RankGrid {
    pub extents: Vec<u64>,
    pub cuts: Vec<GridCut>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GridCut {
    pub dim: usize,
    pub parts: u64,
}

impl RankGrid {
    pub fn box_of(&self, mut rank: u64) -> IndexBox {
        let mut held = IndexBox::whole(&self.extents);
        for &GridCut { dim, parts } in &self.cuts {
            let start = |part: u64| (part * self.extents[dim]).div_ceil(parts);
            held.0[dim] = start(rank % parts)..start(rank % parts + 1);
            rank /= parts;
        }
        held
    }

    /// The grid that cuts only `free`, which is one or two dims, and is the cheapest to reach from
    /// the `neighbours`: the ranks' boxes before it and, if they are known, after it.
    pub fn cheapest(extents: &[u64], free: &[usize], neighbours: &[&[IndexBox]]) -> Self {
        let ranks = neighbours[0].len() as u64;
        let choices: Vec<Vec<GridCut>> = match *free {
            // Of equals the first is taken, which has the longest rows.
            [inner, outer] => (1..=ranks)
                .filter(|&parts| ranks.is_multiple_of(parts))
                .map(|parts| {
                    [GridCut { dim: inner, parts }, GridCut { dim: outer, parts: ranks / parts }]
                })
                .flat_map(|[inner, outer]| [vec![inner, outer], vec![outer, inner]])
                .collect(),
            _ => vec![vec![GridCut { dim: free[0], parts: ranks }]],
        };
        let grids = choices.into_iter().map(|cuts| Self { extents: extents.to_vec(), cuts });
        grids.min_by_key(|grid| grid.cost(neighbours)).expect("1 divides every number")
    }

    /// What the busiest rank does, in points: it reads and writes its box, and exchanges with the
    /// others what it does not keep.
    fn cost(&self, neighbours: &[&[IndexBox]]) -> u64 {
        let of_rank = |rank: usize| {
            let own = self.box_of(rank as u64);
            let exchange = |boxes: &&[IndexBox]| {
                let other = &boxes[rank];
                let moved = own.points().max(other.points()) - own.intersection(other).points();
                moved + MESSAGE_POINTS * self.boxes_met(other)
            };
            2 * own.points() + neighbours.iter().map(exchange).sum::<u64>()
        };
        (0..neighbours[0].len()).map(of_rank).max().unwrap_or(0)
    }

    /// How many of the grid's boxes share points with `other`, if none of them is empty.
    fn boxes_met(&self, other: &IndexBox) -> u64 {
        let along = |&GridCut { dim, parts }: &GridCut| {
            let part_of = |index: u64| index * parts / self.extents[dim];
            part_of(other.0[dim].end - 1) - part_of(other.0[dim].start) + 1
        };
        if other.is_empty() { 0 } else { self.cuts.iter().map(along).product() }
    }
}

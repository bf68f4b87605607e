//! The layout of an exchange in local memory, chosen by a simulation of its banks.

use crate::codegen::memory::{Exchange, Swizzle};
use crate::schedule::{Banks, Loop, Spreading, Stage};

impl Exchange {
    /// The layout within `most` scalars in which the items of two stages meet the fewest bank
    /// conflicts. A point is one scalar if its parts go in turn, and otherwise two.
    pub fn for_items(
        stages: [&Stage; 2],
        point: u64,
        scalar_bytes: u64,
        most: u64,
        Banks { bytes, spreading }: Banks,
    ) -> Self {
        let extents = &stages[0].extents;
        let banks = (bytes / (point * scalar_bytes)).max(1);
        let conflicts = |exchange: &Self| {
            stages.iter().map(|stage| exchange.conflicts(stage, point, banks)).sum::<u64>()
        };
        let rank = |exchange: &Self| (conflicts(exchange), exchange.size);
        let padded = |stage: &Stage, most: u64| {
            let mut left = stages[0].points();
            let order = Self::order(extents, stage.loops.iter().map(|l| l.coord));
            order.into_iter().fold(Self::empty(extents, point, point - 1), |inner, coord| {
                left /= extents[coord.dim][coord.level];
                let choices =
                    (1..banks).map(|padding| inner.clone().nested(coord, padding * point));
                let fitting =
                    choices.take_while(|choice| choice.size * left <= most && inner.size > point);
                fitting.chain([inner.clone().nested(coord, 0)]).min_by_key(rank).unwrap_or(inner)
            })
        };
        let [writing, reading] = stages.map(|stage| padded(stage, most));
        let best = std::cmp::min_by_key(writing, reading, rank);
        let points = stages[0].points();
        if spreading == Spreading::Padding || !points.is_multiple_of(banks) {
            return best;
        }
        let swizzled = |dense: Self| {
            let swizzle = move |shift| Some(Swizzle { point, banks, shift });
            (1..points.ilog2()).map(move |shift| Self { swizzle: swizzle(shift), ..dense.clone() })
        };
        let all = stages.into_iter().flat_map(|stage| swizzled(padded(stage, 0)));
        // A swizzle takes instructions and registers, so it must save a third of the cycles.
        all.min_by_key(conflicts)
            .filter(|swizzled| 3 * conflicts(swizzled) <= 2 * conflicts(&best))
            .unwrap_or(best)
    }

    /// The cycles that the first few accesses by `banks` neighbouring items take.
    fn conflicts(&self, stage: &Stage, point: u64, banks: u64) -> u64 {
        let address = |item: u64| {
            let add = |(rest, sum), l: &Loop| {
                let coord = l.coord.within(&self.extents);
                (rest / l.extent, sum + rest % l.extent * self.strides[coord.dim][coord.level])
            };
            let place = stage.loops.iter().fold((item, 0), add).1 / point;
            self.swizzle.map_or(place, |swizzle| swizzle.of(place))
        };
        let cycles = |first: u64| {
            let mut addresses: Vec<u64> =
                (first..stage.butterflies().min(first + banks)).map(address).collect();
            addresses.sort_unstable_by_key(|&address| (address % banks, address));
            addresses.dedup();
            addresses.chunk_by(|a, b| a % banks == b % banks).map(<[_]>::len).fold(0, usize::max)
                as u64
        };
        (0..8).map(|access| cycles(access * banks)).sum()
    }
}

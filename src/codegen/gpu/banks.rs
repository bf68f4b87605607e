//! The layout of an exchange in local memory, padded by a simulation of its banks.

use crate::codegen::memory::Exchange;
use crate::schedule::{Loop, Stage};

/// Local memory serves this many bytes at once, if they lie in different banks.
const BANK_BYTES: u64 = 128;

impl Exchange {
    /// The layout within `most` scalars in which the items of two stages meet the fewest bank
    /// conflicts. A point is one scalar if its parts go in turn, and otherwise two.
    pub fn for_items(stages: [&Stage; 2], point: u64, scalar_bytes: u64, most: u64) -> Self {
        let extents = &stages[0].extents;
        let banks = BANK_BYTES / (point * scalar_bytes);
        let rank = |exchange: &Self| {
            (
                stages.iter().map(|stage| exchange.conflicts(stage, point, banks)).sum::<u64>(),
                exchange.size,
            )
        };
        let padded = |stage: &Stage| {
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
        let [writing, reading] = stages.map(padded);
        std::cmp::min_by_key(writing, reading, rank)
    }

    /// The cycles that the first few accesses by `banks` neighbouring items take.
    fn conflicts(&self, stage: &Stage, point: u64, banks: u64) -> u64 {
        let address = |item: u64| {
            let add = |(rest, sum), l: &Loop| {
                let coord = l.coord.within(&self.extents);
                (rest / l.extent, sum + rest % l.extent * self.strides[coord.dim][coord.level])
            };
            stage.loops.iter().fold((item, 0), add).1 / point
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

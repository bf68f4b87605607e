//! How a stage's butterflies are dealt to a GPU's items, one to each in every *iteration*.
//!
//! The butterflies form rows along the stage's fastest loop. If an item keeps its place in the row
//! in all iterations, its addresses differ only by constants, and cost next to nothing.

use std::ops::Range;

use super::stage::Stage;
use super::step::Step;

/// Some columns of all the rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub columns: Range<u64>,
    pub butterflies: u64,
    /// That work in each iteration but the last.
    pub items: u64,
}

impl Block {
    pub fn iterations(&self) -> u64 {
        self.butterflies.div_ceil(self.items)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Deal {
    /// The second may be empty.
    pub blocks: [Block; 2],
    /// No iteration starts in the middle of a row, unless all rows have one that starts there.
    pub regular: bool,
}

/// What matters of a stage.
#[derive(Clone, Copy)]
pub struct Rows {
    pub row: u64,
    pub butterflies: u64,
    /// The most iterations that keeping to rows may take, in quarters of the fewest.
    pub quarters: u64,
}

impl Stage {
    pub fn rows(&self) -> Rows {
        let quarters = match &self.steps[..] {
            // A copy is there to touch memory without gaps.
            [] => 0,
            // In these, the addresses are most of the work.
            _ if self.maps_reals() => 6,
            steps if steps.iter().any(Step::permutes) => 5,
            _ => 4,
        };
        Rows {
            row: self.loops.first().map_or(1, |l| l.extent),
            butterflies: self.butterflies(),
            quarters,
        }
    }
}

impl Deal {
    pub fn new(Rows { row, butterflies, quarters }: Rows, items: u64) -> Self {
        let cut_at = |cut: u64, regular: bool| {
            let block = |columns: Range<u64>| {
                let width = columns.end - columns.start;
                let whole_rows = regular && (1..items).contains(&width);
                let items = if whole_rows { items / width * width } else { items };
                Block { columns, butterflies: butterflies / row * width, items }
            };
            Self { blocks: [block(0..cut), block(cut..row)], regular }
        };
        let plain = cut_at(row, false);
        if row == butterflies
            || butterflies <= items
            || row.max(items).is_multiple_of(row.min(items))
        {
            return Self { regular: true, ..plain };
        }
        // Unpacking has one more pair than a round number.
        let cuts = if row > items { [row / items * items; 2] } else { [row, row - 1] };
        let waste = |deal: &Self| (deal.iterations(), items - deal.blocks[0].items);
        let best = cuts.map(|cut| cut_at(cut, true)).into_iter().min_by_key(waste);
        best.filter(|best| 4 * best.iterations() <= quarters * plain.iterations()).unwrap_or(plain)
    }

    pub fn iterations(&self) -> u64 {
        self.blocks.iter().map(Block::iterations).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn iterations_keep_to_rows_only_if_that_takes_few_more() {
        let deal = |row, lines, quarters, items| {
            Deal::new(Rows { row, butterflies: row * lines, quarters }, items)
        };
        let widths = |deal: Deal| deal.blocks.map(|b| (b.columns.end, b.items, b.iterations()));
        assert_eq!(widths(deal(257, 8, 4, 128)), [(256, 128, 16), (257, 128, 1)]);
        assert_eq!(widths(deal(61, 16, 5, 160))[0], (61, 122, 8));
        assert!(!deal(61, 16, 4, 160).regular);
    }
}

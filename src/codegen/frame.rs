//! What a stage's values are read from and written to: global memory at a pass's two ends, and
//! exchanges in between.

use super::code::Code;
use super::exchange::{Exchange, inside};
use super::global;
use super::index::{Guard, Index};
use super::program::Arg;
use super::tile::{Position, Tile};
use super::transfer::{Array, Hint, Target, Transfer, Way};
use super::value::Complex;
use crate::envelope::Mapping;
use crate::planner::access::{Place, Tap, Term};
use crate::planner::pass::{Pass, Permutation, Reals, Step, tile_extents};
use crate::tables::Table;

const EXCHANGES: &str = "cf_exchanges";

/// Where a work-group's tile lies.
pub struct Site<'a> {
    pub tile: Tile<'a>,
    /// The tile as the scratch buffer has it.
    pub in_scratch: Tile<'a>,
    /// For the load and for the store.
    pub hints: [Option<Hint>; 2],
    /// Whether the tile loads whole cache lines that nothing will read again.
    pub discards: bool,
}

impl<'a> Site<'a> {
    pub fn new(tile: Tile<'a>) -> Self {
        Self { in_scratch: tile.clone(), tile, hints: [None; 2], discards: false }
    }
}

pub struct Frame<'a> {
    pub pass: &'a Pass,
    pub site: Site<'a>,
    array: Array,
    /// After each stage but the last.
    exchanges: Vec<Exchange>,
    /// For each stage that ends in a `Step::Scatter`: entry 0 before and after the transform.
    beside: Vec<Option<Exchange>>,
}

impl<'a> Frame<'a> {
    pub fn new(
        code: &mut Code,
        pass: &'a Pass,
        site: Site<'a>,
        space: &'static str,
        exchanges: Vec<Exchange>,
    ) -> Self {
        let mut end =
            exchanges.iter().map(|e| e.start + e.size).fold(0, u64::max).next_multiple_of(2);
        let beside = pass.stages.iter().map(|stage| {
            let mut exchange = Exchange::dense(&stage.beside_extents()?);
            exchange.start = end;
            end += exchange.size;
            Some(exchange)
        });
        let beside = beside.collect();
        code.reserve(EXCHANGES, space, end);
        Self { pass, site, array: Array::new(EXCHANGES, space), exchanges, beside }
    }

    /// What moves `z` into stage `number` or out of it.
    pub fn transfers(
        &self,
        code: &mut Code,
        number: usize,
        way: Way,
        (position, guard): (&Position, Guard),
        z: &Complex,
    ) -> Vec<Transfer> {
        let steps = &self.pass.stages[number].steps;
        let (gap, step) = match way {
            Way::Load => (number.checked_sub(1), steps.first()),
            Way::Store => (Some(number).filter(|&n| n < self.exchanges.len()), steps.last()),
        };
        match (gap, way, step) {
            _ if guard.never() => Vec::new(),
            (None, ..) => self.global(code, number, way, position, guard, z),
            (Some(gap), Way::Load, Some(Step::Gather(permutation)))
            | (Some(gap), Way::Store, Some(Step::Scatter(permutation))) => {
                let entry = u64::from(way == Way::Load);
                let mut transfers =
                    self.beside(gap, permutation.dim, entry, position, guard.clone(), z);
                let (position, guard) = permuted(code, permutation, position, guard);
                transfers.extend(self.exchanges[gap].transfers(&self.array, &position, guard, z));
                transfers
            }
            (Some(gap), Way::Load, Some(Step::Collect(reals)))
            | (Some(gap), Way::Store, Some(Step::Spread(reals))) => {
                let (Reals { dim, term, .. }, index) = (reals, &position[reals.dim][0]);
                let of_tap = |tap: &Tap| {
                    let (mut position, element) = (position.clone(), index * tap.step + tap.first);
                    let guard = guard.clone().below(index, term.len).and(element.clone());
                    position[*dim][0] = element;
                    let re = z.parts()[tap.part].times(tap.sign());
                    let alone = Complex { re, ..Complex::default() };
                    self.exchanges[gap]
                        .transfers(&self.array, &position, guard, &alone)
                        .into_iter()
                        .next()
                };
                term.taps.iter().filter_map(of_tap).collect()
            }
            (Some(gap), ..) => self.exchanges[gap].transfers(&self.array, position, guard, z),
        }
    }

    /// Where `position` has 0 along `dim`, moves `z` from or to an entry of the latest
    /// permutation up to stage `number`.
    pub fn beside(
        &self,
        number: usize,
        dim: usize,
        entry: u64,
        position: &Position,
        guard: Guard,
        z: &Complex,
    ) -> Vec<Transfer> {
        let exchange =
            self.beside[..=number].iter().flatten().last().expect("a scatter comes first");
        let (guard, mut position) = (guard.below(&position[dim][0], 1), position.clone());
        position[dim][0] = entry.into();
        exchange.transfers(&self.array, &position, guard, z)
    }

    fn global(
        &self,
        code: &mut Code,
        number: usize,
        way: Way,
        position: &Position,
        guard: Guard,
        z: &Complex,
    ) -> Vec<Transfer> {
        let (pass, stage) = (self.pass, &self.pass.stages[number]);
        let (access, extents) = match way {
            Way::Load => (&pass.load, tile_extents(&pass.dims)),
            Way::Store => (&pass.store, stage.extents.clone()),
        };
        let tile = if matches!(access.place, Place::Scratch(_)) {
            &self.site.in_scratch
        } else {
            &self.site.tile
        };
        let mut guard = tile.holds(inside(guard, position, &extents), position);
        if stage.steps.iter().all(|step| step.unpack().is_none()) {
            guard = tile.owns(code, guard, position);
        }
        let mut transfers = global::transfers(code, tile, access, position, guard, z);
        // Other tiles fill the gaps that such a store leaves, and must find its lines in the cache.
        let has_gaps = |term: &Term| way == Way::Store && term.is_shuffled() && term.tap_step() > 1;
        let hint = self.site.hints[usize::from(way == Way::Store)];
        // In place, a compiler would keep each leg's address in registers from load to store.
        let again = number > 0 && pass.load.shares_memory(access, code.problem.placement);
        for transfer in &mut transfers {
            if let Target::Array(array) = &mut transfer.target {
                array.hint = hint.filter(|_| !access.terms.iter().any(has_gaps));
                if again && code.mapping == Mapping::Gpu {
                    transfer.offset = &transfer.offset + code.unknown_zero() * 2;
                }
            }
        }
        transfers
    }
}

fn permuted(
    code: &mut Code,
    permutation: &Permutation,
    position: &Position,
    guard: Guard,
) -> (Position, Guard) {
    let &Permutation { dim, prime, inverse } = permutation;
    let (index, mut position): (&Index, _) = (&position[dim][0], position.clone());
    let logs = code.param(Arg::Table(Table::RaderLog { prime, inverse }));
    // The table is read even where the guard fails.
    let safe = guard.always() && index.max() < prime as i64;
    let entry =
        if safe { index.to_string() } else { format!("min((uint)({index}), {}u)", prime - 1) };
    position[dim][0] = code.integer(&format!("{logs}[{entry}]"), [0, prime as i64 - 2], false);
    (position, guard.and(index - 1).below(index, prime))
}

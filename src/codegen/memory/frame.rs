//! What a stage's values are read from and written to: global memory at a pass's two ends, and
//! exchanges in between.

use super::array::{Array, Hint};
use super::exchange::{Exchange, inside};
use super::tile::{Position, Tile};
use super::transfer::{Medium, Transfer};
use super::{band, global};
use crate::codegen::emit::{Code, Complex, Guard, Index, Space};
use crate::codegen::program::Arg;
use crate::envelope::Mapping;
use crate::schedule::{Ends, ExchangeForm, Pass, Permutation, RealLine, StepKind, Term, Way};
use crate::tables::Table;

const EXCHANGES: &str = "cf_exchanges";

/// Where a work-group's tile lies.
pub struct Site<'a> {
    pub tile: Tile<'a>,
    /// The tile as the scratch buffer has it.
    pub in_scratch: Tile<'a>,
    pub hints: Ends<Option<Hint>>,
}

impl<'a> Site<'a> {
    pub fn new(tile: Tile<'a>) -> Self {
        Self { in_scratch: tile.clone(), tile, hints: Ends::default() }
    }
}

/// Entry 0 of a line that Rader's algorithm transforms: of its input, or of its output.
#[derive(Clone, Copy)]
pub enum DcSlot {
    Input,
    Output,
}

pub struct Frame<'a> {
    pub pass: &'a Pass,
    pub site: Site<'a>,
    array: Array,
    /// After each stage but the last.
    exchanges: Vec<Exchange>,
    /// For each stage that ends in Rader's permutation.
    dc_slots: Vec<Option<Exchange>>,
}

impl<'a> Frame<'a> {
    pub fn new(
        code: &mut Code,
        pass: &'a Pass,
        site: Site<'a>,
        space: Space,
        mut exchanges: Vec<Exchange>,
    ) -> Self {
        exchanges
            .iter_mut()
            .zip(&pass.stages)
            .for_each(|(own, stage)| own.real = stage.writes_reals);
        let mut end =
            exchanges.iter().map(|e| e.start + e.size).fold(0, u64::max).next_multiple_of(2);
        let dc_slots = pass.stages.iter().map(|stage| {
            let mut exchange = Exchange::dense(&stage.dc_slots()?);
            exchange.start = end;
            end += exchange.size;
            Some(exchange)
        });
        let dc_slots = dc_slots.collect();
        code.reserve(EXCHANGES, space, end);
        Self { pass, site, array: Array::new(EXCHANGES, space), exchanges, dc_slots }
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
        let form = match (way, step.map(|step| step.kind())) {
            (Way::Load, Some(StepKind::Reads(form)))
            | (Way::Store, Some(StepKind::Writes(form))) => Some(form),
            _ => None,
        };
        match (gap, form) {
            _ if guard.never() => Vec::new(),
            (None, _) => self.global(code, number, way, position, guard, z),
            (Some(gap), None) => {
                self.exchanges[gap].transfers(code, &self.array, position, guard, z)
            }
            (Some(gap), Some(ExchangeForm::Permuted(permutation))) => {
                let slot = if way == Way::Load { DcSlot::Output } else { DcSlot::Input };
                let mut transfers =
                    self.dc_slot(code, gap, permutation.dim, slot, (position, guard.clone()), z);
                let (position, guard) = permuted(code, permutation, position, guard);
                transfers.extend(self.exchanges[gap].transfers(
                    code,
                    &self.array,
                    &position,
                    guard,
                    z,
                ));
                transfers
            }
            (Some(gap), Some(ExchangeForm::Reals(RealLine { dim, term, .. }))) => {
                let index = &position[*dim].main;
                let mut transfers = Vec::new();
                for map in term.encoding.maps() {
                    let element = index * map.step + map.first;
                    let guard = guard.clone().below(index, term.len).and(element.clone());
                    let alone =
                        Complex { re: z.part(map.part).times(map.sign()), ..Complex::default() };
                    for (entry, guard) in band::entries(code, term, element, guard) {
                        let mut position = position.clone();
                        position[*dim].main = entry;
                        let mut own = self.exchanges[gap].transfers(
                            code,
                            &self.array,
                            &position,
                            guard,
                            &alone,
                        );
                        transfers.extend(own.pop());
                    }
                }
                transfers
            }
        }
    }

    /// Where `position` has 0 along `dim`, moves `z` from or to a DC slot of the latest
    /// permutation up to stage `number`.
    pub fn dc_slot(
        &self,
        code: &mut Code,
        number: usize,
        dim: usize,
        slot: DcSlot,
        (position, guard): (&Position, Guard),
        z: &Complex,
    ) -> Vec<Transfer> {
        let exchange =
            self.dc_slots[..=number].iter().flatten().last().expect("a permutation comes first");
        let (guard, mut position) = (guard.below(&position[dim].main, 1), position.clone());
        position[dim].main = (slot as u64).into();
        exchange.transfers(code, &self.array, &position, guard, z)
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
        let (access, extents) = (&pass.ends[way], pass.end_extents(way));
        let tile = if access.is_scratch() { &self.site.in_scratch } else { &self.site.tile };
        let mut guard = tile.holds(inside(guard, position, &extents), position);
        if stage.steps.iter().all(|step| step.unpack().is_none()) {
            guard = tile.owns(code, guard, position);
        }
        let mut transfers = global::transfers(code, tile, access, position, guard, z);
        // Other tiles fill the gaps that such a store leaves, and must find its cache lines in the cache.
        let has_gaps =
            |term: &Term| way == Way::Store && term.is_shuffled() && term.encoding.step() > 1;
        let hint = self.site.hints[way];
        // In place, a compiler would keep each leg's address in registers from load to store.
        let again = number > 0 && pass.ends.load.shares_memory(access, code.problem.placement);
        for transfer in &mut transfers {
            if let Medium::Array(array) = &mut transfer.medium {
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
    let (index, mut position): (&Index, _) = (&position[dim].main, position.clone());
    let logs = code.param(Arg::Table(Table::RaderLog { prime, inverse }));
    // The table is read even where the guard fails.
    let safe = guard.always() && index.max() < prime as i64;
    let entry =
        if safe { index.to_string() } else { format!("min((uint)({index}), {}u)", prime - 1) };
    position[dim].main = code.varying(&format!("{logs}[{entry}]"), 0..=prime as i64 - 2);
    (position, guard.and(index - 1).below(index, prime))
}

//! One butterfly of a stage: the points that it reads, and where its results go.

mod reals;
mod steps;

use super::emit::{Code, Complex, Guard, Index};
use super::math::{ExponentDigit, MirrorPair, Twiddles};
use super::memory::{Frame, Loads, Position, Transfer};
use crate::schedule::{Coordinates, RadixStep, Stage, Step, Way, leg_steps};

pub struct Butterfly<'a> {
    frame: &'a Frame<'a>,
    number: usize,
    stage: &'a Stage,
    /// The indices of the stage's loops.
    at: Position,
    pub active: Guard,
    /// The index of its fastest loop before wrapping, if `Alignment::stores` can make that wrap.
    pub ahead: Option<Index>,
    pair: Option<MirrorPair<'a>>,
    /// Of each leg, as far as the steps have got.
    positions: Vec<Position>,
    pub values: Vec<Complex>,
    /// For the first radix step, if they were asked for beforehand.
    early: Option<(Vec<ExponentDigit>, Option<Twiddles>)>,
}

/// The coordinates of a leg of the butterfly `at`, before the step or after it.
fn leg_coordinates(
    radix: &RadixStep,
    at: &Coordinates<Index>,
    leg: u64,
    way: Way,
) -> Coordinates<Index> {
    let Coordinates { main: made, pending: left } = at;
    let time_side = (way == Way::Store) == radix.dft.is_backward();
    let (main, pending) = match time_side {
        true if radix.done == 1 => (left + leg * radix.todo, 0.into()),
        true => (made.clone(), left + leg * radix.todo),
        false if radix.mirrors(leg) => (made * -1 + (radix.radix - leg) * radix.done, left.clone()),
        false => (made + leg * radix.done, left.clone()),
    };
    Coordinates { main, pending }
}

impl<'a> Butterfly<'a> {
    /// `indices` are those of the stage's loops. Its values are there once the transfers are done.
    pub fn fetch(
        code: &mut Code,
        frame: &'a Frame,
        number: usize,
        indices: &[Index],
        active: Guard,
    ) -> (Self, Vec<Transfer>) {
        let stage = &frame.pass.stages[number];
        let mut at: Position = vec![Default::default(); frame.pass.dims.len()];
        for (l, index) in stage.loops.iter().zip(indices) {
            at[l.coord.dim][l.coord.level] = index.clone();
        }
        let mut positions = vec![at.clone()];
        for radix in leg_steps(&stage.steps) {
            let legs =
                (0..radix.radix).flat_map(|leg| positions.iter().cloned().map(move |p| (leg, p)));
            let placed = legs.map(|(leg, mut position)| {
                position[radix.dft.dim] =
                    leg_coordinates(radix, &at[radix.dft.dim], leg, Way::Load);
                position
            });
            positions = placed.collect();
        }
        let unpack = stage.steps.iter().find_map(Step::unpack);
        let pair =
            unpack.map(|unpack| MirrorPair::new(code, &frame.site.tile, unpack, &at, &active));
        if let Some(pair) = &pair {
            positions.extend(positions.clone().iter().map(|own| pair.partner(own)));
        }
        let mut butterfly = Self {
            frame,
            number,
            stage,
            at,
            active,
            ahead: None,
            pair,
            positions,
            values: Vec::new(),
            early: None,
        };
        let mut loads = Loads::default();
        for leg in 0..butterfly.positions.len() {
            loads.push(code, |code, z| butterfly.transfers(code, leg, Way::Load, z));
        }
        butterfly.values = loads.values;
        (butterfly, loads.transfers)
    }

    /// If it has wrapped round, moves its legs up one place, so that each is stored together with
    /// its neighbours in memory.
    pub fn shift_legs(&mut self, code: &mut Code) {
        let (Some(ahead), Some(dim)) = (&self.ahead, self.fastest_dim()) else { return };
        let legs = leg_steps(&self.stage.steps);
        let Some(radix) = legs.iter().find(|radix| radix.dft.dim == dim) else { return };
        let (spacing, count) = (self.spacing(dim), radix.radix as usize);
        let row = radix.done * radix.todo;
        let before = |leg: usize| match leg / spacing % count {
            0 => leg + (count - 1) * spacing,
            _ => leg - spacing,
        };
        let moved: Vec<Complex> =
            (0..self.values.len()).map(|leg| self.values[before(leg)].clone()).collect();
        self.values = code.variables(&self.values);
        code.when(&Guard::default().below(ahead, 0), |code| code.assign(&self.values, &moved));
        for (leg, position) in self.positions.iter_mut().enumerate() {
            let place = ahead + (leg / spacing % count) as u64 * row;
            position[dim].main = code.wrapped(place, &(row * radix.radix).into());
        }
    }

    /// Legs from one to the next along `dim`.
    fn spacing(&self, dim: usize) -> usize {
        let earlier = leg_steps(&self.stage.steps).into_iter().take_while(|r| r.dft.dim != dim);
        earlier.map(|r| r.radix as usize).product()
    }

    pub fn deliver(&self, code: &mut Code) -> Vec<Transfer> {
        let legs = self.values.iter().enumerate();
        legs.flat_map(|(leg, z)| self.transfers(code, leg, Way::Store, z)).collect()
    }

    /// Whether the stage's pairs are on the packed side as it reads or writes them.
    fn packed(&self, way: Way) -> bool {
        let mut unpacks = self.stage.steps.iter().filter_map(Step::unpack);
        match way {
            Way::Load => unpacks.next().is_some_and(|unpack| !unpack.is_backward()),
            Way::Store => unpacks.next_back().is_some_and(|unpack| unpack.is_backward()),
        }
    }

    /// Where the leg has a place of its own. The butterfly of frequency 0 is its own mirror image,
    /// so its upper legs would repeat the lower ones.
    fn unless_repeated(&self, leg: usize, way: Way) -> Guard {
        let mut pruned =
            self.stage.steps.iter().filter_map(Step::radix).filter(|r| r.dft.conjugate_pruned);
        let facing = match way {
            Way::Load => pruned.next().filter(|radix| radix.dft.is_backward()),
            Way::Store => pruned.next_back().filter(|radix| !radix.dft.is_backward()),
        };
        match facing.filter(|r| r.mirrors((leg / self.spacing(r.dft.dim)) as u64 % r.radix)) {
            Some(radix) => self.active.clone().and(&self.at[radix.dft.dim].main - 1),
            None => self.active.clone(),
        }
    }

    /// Where a leg is read from or written to, case by case.
    fn places(&self, leg: usize, way: Way) -> Vec<(Position, Guard)> {
        let only = |guard: &Guard| vec![(self.positions[leg].clone(), guard.clone())];
        let half = self.positions.len().div_ceil(2);
        let own = &self.positions[leg % half];
        match (&self.pair, leg / half, self.packed(way), way) {
            (None, ..) => only(&self.unless_repeated(leg, way)),
            (Some(pair), 0, ..) => only(&pair.wanted),
            (Some(pair), _, false, _) => only(&pair.distinct),
            (Some(pair), _, true, Way::Load) => pair.packed_partners(own, &pair.wanted),
            (Some(pair), _, true, Way::Store) => pair.packed_partners(own, &pair.distinct),
        }
    }

    fn transfers(&self, code: &mut Code, leg: usize, way: Way, z: &Complex) -> Vec<Transfer> {
        let transfers =
            |(position, guard)| self.frame.transfers(code, self.number, way, (&position, guard), z);
        self.places(leg, way).into_iter().flat_map(transfers).collect()
    }
}

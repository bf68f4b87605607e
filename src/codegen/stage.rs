//! One butterfly of a stage: the points that it reads, the steps it applies, and where they go.

use super::butterfly;
use super::code::Code;
use super::frame::Frame;
use super::global;
use super::index::{Guard, Index};
use super::program::Number;
use super::tile::Position;
use super::transfer::{Loads, Transfer, Way, perform};
use super::twiddle::{Digit, Twiddles};
use super::unpack::Pair;
use super::value::{Complex, Real};
use crate::envelope::Mapping;
use crate::planner::access::Access;
use crate::planner::pass::{Radix, Stage, Step};
use crate::planner::stages::leg_steps;
use crate::problem::Kind;

pub struct Butterfly<'a> {
    frame: &'a Frame<'a>,
    number: usize,
    stage: &'a Stage,
    /// The indices of the stage's loops.
    at: Position,
    pub active: Guard,
    pair: Option<Pair<'a>>,
    /// Of each leg, as far as the steps have got.
    positions: Vec<Position>,
    pub values: Vec<Complex>,
}

/// The coordinates of leg `leg` on one side of a step.
fn leg_coordinates(
    radix: &Radix,
    [made, left]: &[Index; 2],
    leg: u64,
    time_side: bool,
) -> [Index; 2] {
    match time_side {
        true if radix.done == 1 => [left + leg * radix.todo, 0.into()],
        true => [made.clone(), left + leg * radix.todo],
        false => [made + leg * radix.done, left.clone()],
    }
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
            at[l.coord.dim][l.coord.part] = index.clone();
        }
        let mut positions = vec![at.clone()];
        for radix in leg_steps(&stage.steps) {
            let legs =
                (0..radix.radix).flat_map(|leg| positions.iter().cloned().map(move |p| (leg, p)));
            let placed = legs.map(|(leg, mut position)| {
                position[radix.dim] = leg_coordinates(radix, &at[radix.dim], leg, !radix.backward);
                position
            });
            positions = placed.collect();
        }
        let unpack = stage.steps.iter().find_map(Step::unpack);
        let pair = unpack.map(|unpack| Pair::new(code, &frame.site.tile, unpack, &at, &active));
        if let Some(pair) = &pair {
            positions.extend(positions.clone().iter().map(|own| pair.partner(own)));
        }
        let mut butterfly =
            Self { frame, number, stage, at, active, pair, positions, values: Vec::new() };
        let mut loads = Loads::default();
        for leg in 0..butterfly.positions.len() {
            loads.push(code, |code, z| butterfly.transfers(code, leg, Way::Load, z));
        }
        butterfly.values = loads.values;
        (butterfly, loads.transfers)
    }

    pub fn deliver(&self, code: &mut Code) -> Vec<Transfer> {
        let legs = self.values.iter().enumerate();
        legs.flat_map(|(leg, z)| self.transfers(code, leg, Way::Store, z)).collect()
    }

    /// Whether the stage's pairs are on the packed side as it reads or writes them.
    fn packed(&self, way: Way) -> bool {
        let mut unpacks = self.stage.steps.iter().filter_map(Step::unpack);
        match way {
            Way::Load => unpacks.next().is_some_and(|unpack| !unpack.backward),
            Way::Store => unpacks.next_back().is_some_and(|unpack| unpack.backward),
        }
    }

    fn transfers(&self, code: &mut Code, leg: usize, way: Way, z: &Complex) -> Vec<Transfer> {
        let only = |guard: &Guard| vec![(self.positions[leg].clone(), guard.clone())];
        let half = self.positions.len().div_ceil(2);
        let own = &self.positions[leg % half];
        let cases = match (&self.pair, leg / half, self.packed(way), way) {
            (None, ..) => only(&self.active),
            (Some(pair), 0, ..) => only(&pair.wanted),
            (Some(pair), _, false, _) => only(&pair.distinct),
            (Some(pair), _, true, Way::Load) => pair.packed_partners(own, &pair.wanted),
            (Some(pair), _, true, Way::Store) => pair.packed_partners(own, &pair.distinct),
        };
        let transfers =
            |(position, guard)| self.frame.transfers(code, self.number, way, (&position, guard), z);
        cases.into_iter().flat_map(transfers).collect()
    }

    pub fn compute(&mut self, code: &mut Code) {
        let pass = self.frame.pass;
        // Conjugating both ends turns the forward transform into the backward one.
        let turns = code.problem.kind == Kind::Complex;
        if self.number == 0 && pass.load.edge && turns {
            let sign = Real::from(code.number(Number::Sign));
            self.values.iter_mut().for_each(|z| z.im = code.product(&z.im, &sign));
        }
        if let Some(pair) = &self.pair {
            let (packed, half) = (self.packed(Way::Load), self.values.len() / 2);
            let (owns, partners) = self.values.split_at_mut(half);
            for (own, partner) in owns.iter().zip(partners) {
                *partner = match packed {
                    true => code.select(&pair.constant(), own, partner),
                    false => code.select(&pair.distinct, partner, own),
                };
            }
        }
        self.stage.steps.iter().for_each(|step| self.apply(code, step));
        let scales = (self.number + 1 == pass.stages.len() && pass.store.edge).then(|| {
            let scale = Real::from(code.number(Number::Scale));
            let sign = turns.then(|| Real::from(code.number(Number::Sign)));
            [scale.clone(), sign.map_or(scale.clone(), |sign| code.product(&scale, &sign))]
        });
        for z in &mut self.values {
            for (part, x) in [&mut z.re, &mut z.im].into_iter().enumerate() {
                if let Some(scales) = &scales {
                    let scale = code.settled(&scales[part].times(x.factor));
                    *x = code.product(&x.name.clone().into(), &scale);
                }
                *x = code.settled(x);
            }
        }
    }

    fn apply(&mut self, code: &mut Code, step: &Step) {
        match step {
            Step::Radix(radix) => self.radix(code, radix),
            Step::Unpack(unpack) => {
                let pair = self.pair.as_ref().expect("a stage that unpacks has pairs");
                let fastest = self.fastest_dim();
                pair.apply(code, unpack.backward, &mut self.values, fastest);
            }
            Step::Multiply { by, conjugate } => self.multiply(code, by, *conjugate),
            Step::Weigh { frequency, .. } => {
                for (z, position) in self.values.iter_mut().zip(&self.positions) {
                    let zero = |guard: Guard, &(dim, _): &(usize, u64)| {
                        guard.below(&self.frame.site.tile.coordinate(code, dim, position), 1)
                    };
                    let constant = frequency.0.iter().fold(Guard::default(), zero);
                    let halved = Complex { re: z.re.times(0.5), ..Complex::default() };
                    *z = code.select(&constant, &halved, z).times(2.0);
                }
            }
            Step::Double => self.values.iter_mut().for_each(|z| *z = z.times(2.0)),
            Step::RaderProduct { dim, by, conjugate } => {
                let (frame, number, position) =
                    (self.frame, self.number - 1, self.positions[0].clone());
                let active = self.active.clone();
                let beside = |entry, z: &Complex| {
                    frame.beside(number, *dim, entry, &position, active.clone(), z)
                };
                let mut loads = Loads::default();
                loads.push(code, |_, z| beside(0, z));
                let first = loads.perform(code).remove(0);
                let total = code.add(&first, &self.values[0]);
                perform(code, beside(1, &total), Way::Store);
                self.multiply(code, by, *conjugate);
                // A constant term here adds entry 0 to every output of the convolution.
                self.values[0] = code.add(&self.values[0], &first);
            }
            Step::Scatter(_) | Step::Gather(_) => {}
        }
    }

    fn fastest_dim(&self) -> Option<usize> {
        self.stage.loops.first().map(|l| l.coord.dim)
    }

    fn multiply(&mut self, code: &mut Code, by: &Access, conjugate: bool) {
        // All the factors at once would need as many registers again as the values.
        const AT_ONCE: usize = 8;
        let tile = &self.frame.site.tile;
        for (values, positions) in
            self.values.chunks_mut(AT_ONCE).zip(self.positions.chunks(AT_ONCE))
        {
            let mut loads = Loads::default();
            for (z, position) in values.iter().zip(positions) {
                loads.push(code, |code, factor| match z.is_zero() {
                    true => Vec::new(),
                    false => global::transfers(code, tile, by, position, Guard::default(), factor),
                });
            }
            for (z, factor) in values.iter_mut().zip(loads.perform(code)) {
                *z = code.multiply(z, &factor.conjugate_if(conjugate));
            }
        }
    }

    fn radix(&mut self, code: &mut Code, radix: &Radix) {
        let earlier = leg_steps(&self.stage.steps).into_iter().take_while(|r| r.dim != radix.dim);
        let (spacing, count) =
            (earlier.map(|r| r.radix as usize).product::<usize>(), radix.radix as usize);
        // The way back of a convolution needs the same twiddles, but has no room to keep them.
        code.readers += u64::from(radix.backward && code.mapping == Mapping::Gpu);
        let order = radix.outer_len * radix.done * radix.radix;
        let mut latest: Option<(Vec<Digit>, Option<Twiddles>)> = None;
        for first in (0..self.values.len()).filter(|leg| leg / spacing % count == 0) {
            let legs = || (first..).step_by(spacing).take(count);
            let digits = self.frequency_digits(code, radix, &self.positions[first]);
            latest.take_if(|latest| latest.0 != digits);
            let load = || (digits.clone(), Twiddles::load(code, order, digits, radix.radix));
            let twiddles = &mut latest.get_or_insert_with(load).1;

            let mut values: Vec<Complex> =
                legs().map(|leg| self.values[leg].conjugate_if(radix.backward)).collect();
            if let Some(twiddles) = twiddles.as_mut().filter(|_| !radix.backward) {
                twiddles.apply(code, &mut values);
            }
            values = butterfly::transform(code, &values);
            if let Some(twiddles) = twiddles.as_mut().filter(|_| radix.backward) {
                twiddles.apply(code, &mut values);
            }
            for ((leg, z), digit) in legs().zip(values).zip(0..) {
                self.values[leg] = z.conjugate_if(radix.backward);
                self.positions[leg][radix.dim] =
                    leg_coordinates(radix, &self.at[radix.dim], digit, radix.backward);
            }
        }
    }

    /// The frequency that earlier steps and passes have made.
    fn frequency_digits(&self, code: &mut Code, radix: &Radix, position: &Position) -> Vec<Digit> {
        let digit =
            |dim, index, weight| Digit { index, weight, fastest: self.fastest_dim() == Some(dim) };
        let outer = radix.outer.0.iter();
        let outer = outer.map(|&(dim, weight)| {
            digit(dim, self.frame.site.tile.coordinate(code, dim, position), weight)
        });
        outer.chain([digit(radix.dim, self.at[radix.dim][0].clone(), radix.outer_len)]).collect()
    }
}

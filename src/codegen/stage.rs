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
use crate::planner::access::{Access, Place};
use crate::planner::pass::{Radix, Stage, Step};
use crate::planner::stages::leg_steps;
use crate::problem::Kind;
use crate::tables::Table;

pub struct Butterfly<'a> {
    frame: &'a Frame<'a>,
    number: usize,
    stage: &'a Stage,
    /// The indices of the stage's loops.
    at: Position,
    pub active: Guard,
    /// The index of its fastest loop before wrapping, if `Alignment::stores` can make that wrap.
    pub ahead: Option<Index>,
    pair: Option<Pair<'a>>,
    /// Of each leg, as far as the steps have got.
    positions: Vec<Position>,
    pub values: Vec<Complex>,
    /// For the first radix step, if they were asked for beforehand.
    early: Option<(Vec<Digit>, Option<Twiddles>)>,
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
        false if radix.mirrors(leg) => [made * -1 + (radix.radix - leg) * radix.done, left.clone()],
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
        let Some(radix) = legs.iter().find(|radix| radix.dim == dim) else { return };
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
            position[dim][0] = code.wrapped(place, &(row * radix.radix).into());
        }
    }

    /// Legs from one to the next along `dim`.
    fn spacing(&self, dim: usize) -> usize {
        let earlier = leg_steps(&self.stage.steps).into_iter().take_while(|r| r.dim != dim);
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
            Way::Load => unpacks.next().is_some_and(|unpack| !unpack.backward),
            Way::Store => unpacks.next_back().is_some_and(|unpack| unpack.backward),
        }
    }

    /// Where the leg has a place of its own. The butterfly of frequency 0 is its own mirror image,
    /// so its upper legs would repeat the lower ones.
    fn unless_repeated(&self, leg: usize, way: Way) -> Guard {
        let mut halved = self.stage.steps.iter().filter_map(Step::radix).filter(|r| r.halved);
        let facing = match way {
            Way::Load => halved.next().filter(|radix| radix.backward),
            Way::Store => halved.next_back().filter(|radix| !radix.backward),
        };
        match facing.filter(|r| r.mirrors((leg / self.spacing(r.dim)) as u64 % r.radix)) {
            Some(radix) => self.active.clone().and(&self.at[radix.dim][0] - 1),
            None => self.active.clone(),
        }
    }

    fn transfers(&self, code: &mut Code, leg: usize, way: Way, z: &Complex) -> Vec<Transfer> {
        let only = |guard: &Guard| vec![(self.positions[leg].clone(), guard.clone())];
        let half = self.positions.len().div_ceil(2);
        let own = &self.positions[leg % half];
        let cases = match (&self.pair, leg / half, self.packed(way), way) {
            (None, ..) => only(&self.unless_repeated(leg, way)),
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
                pair.apply(
                    code,
                    unpack.backward,
                    &mut self.values,
                    fastest,
                    self.frame.site.tile.pairs.is_some(),
                );
            }
            Step::Multiply { by, conjugate } => self.multiply(code, by, *conjugate),
            Step::Weigh { frequency, nyquist, .. } => {
                for (z, position) in self.values.iter_mut().zip(&self.positions) {
                    let zero = |guard: Guard, &(dim, _): &(usize, u64)| {
                        guard.below(&self.frame.site.tile.coordinate(code, dim, position), 1)
                    };
                    let constant = frequency.0.iter().fold(Guard::default(), zero);
                    let halved = Complex { re: z.re.times(0.5), ..Complex::default() };
                    *z = code.select(&constant, &halved, z);
                    if let Some(nyquist) = *nyquist {
                        let past = self.frame.site.tile.index(code, frequency, position) - nyquist;
                        *z = code.select(&Guard::default().within(&past, 1), &halved, z);
                    }
                    *z = z.times(2.0);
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
            Step::Scatter(_) | Step::Gather(_) | Step::Spread(_) | Step::Collect(_) => {}
        }
    }

    fn fastest_dim(&self) -> Option<usize> {
        self.stage.loops.first().map(|l| l.coord.dim)
    }

    fn multiply(&mut self, code: &mut Code, by: &Access, conjugate: bool) {
        // All the factors at once would need as many registers again as the values.
        const AT_ONCE: usize = 8;
        let tile = &self.frame.site.tile;
        if let Place::Table(Table::Ramp { order, first, step, .. }) = by.place {
            let power = |position| tile.index(code, &by.terms[0].index, position) * step + first;
            let powers: Vec<Index> = self.positions.iter().map(power).collect();
            if code.computes_roots || powers.iter().all(Index::is_constant) {
                for (z, power) in self.values.iter_mut().zip(powers) {
                    *z = code
                        .turn(&z.conjugate_if(conjugate), &power, order)
                        .conjugate_if(conjugate);
                }
                return;
            }
        }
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

    /// Starts loading the twiddles that the stage needs first, so that they come while it waits.
    pub fn load_twiddles(&mut self, code: &mut Code) {
        let first = self.stage.steps.iter().find_map(Step::radix);
        let Some(radix) = first.filter(|radix| !radix.backward) else { return };
        let digits = self.frequency_digits(code, radix, &self.positions[0]);
        let order = radix.outer_len * radix.done * radix.radix;
        let twiddles = Twiddles::load(code, order, digits.clone(), radix.radix, &self.active);
        self.early = Some((digits, twiddles));
    }

    fn radix(&mut self, code: &mut Code, radix: &Radix) {
        let (spacing, count) = (self.spacing(radix.dim), radix.radix as usize);
        // The way back of a convolution needs the same twiddles, but has no room to keep them.
        code.readers += u64::from(radix.backward && code.mapping == Mapping::Gpu);
        let order = radix.outer_len * radix.done * radix.radix;
        // Repeated legs that no load has left out must be dropped here.
        let turns_back =
            leg_steps(&self.stage.steps).iter().any(|r| r.dim == radix.dim && !r.backward);
        let own = Guard::default().and(&self.at[radix.dim][0] - 1);
        let mut latest = self.early.take();
        for first in (0..self.values.len()).filter(|leg| leg / spacing % count == 0) {
            let legs = || (first..).step_by(spacing).take(count);
            let digits = self.frequency_digits(code, radix, &self.positions[first]);
            latest.take_if(|latest| latest.0 != digits);
            let load = || {
                (
                    digits.clone(),
                    Twiddles::load(code, order, digits, radix.radix, &Guard::default()),
                )
            };
            let twiddles = &mut latest.get_or_insert_with(load).1;

            let incoming = |(leg, digit): (usize, u64)| match radix.backward && radix.mirrors(digit)
            {
                true if turns_back => code.select(&own, &self.values[leg], &Complex::default()),
                true => self.values[leg].clone(),
                false => self.values[leg].conjugate_if(radix.backward),
            };
            let mut values: Vec<Complex> = legs().zip(0..).map(incoming).collect();
            if let Some(twiddles) = twiddles.as_mut().filter(|_| !radix.backward) {
                twiddles.apply(code, &mut values);
            }
            values = butterfly::transform(code, &values);
            if let Some(twiddles) = twiddles.as_mut().filter(|_| radix.backward) {
                twiddles.apply(code, &mut values);
            }
            for ((leg, z), digit) in legs().zip(values).zip(0..) {
                self.values[leg] = z.conjugate_if(radix.backward || radix.mirrors(digit));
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

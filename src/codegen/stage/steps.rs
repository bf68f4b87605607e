//! The steps that a butterfly applies to its values.

use super::{Butterfly, leg_coordinates};
use crate::codegen::emit::{Code, Complex, Guard, Index, Real};
use crate::codegen::math::{ExponentDigit, Twiddles, butterfly};
use crate::codegen::memory::{DcSlot, Loads, Position, global, perform};
use crate::codegen::program::Number;
use crate::envelope::Mapping;
use crate::problem::{Kind, Layout};
use crate::schedule::{Access, Linear, Place, RadixStep, RootSource, Step, Way, leg_steps};
use crate::tables::Table;

/// A radix step's twiddles, with the digits that they are for.
fn twiddles(
    code: &mut Code,
    radix: &RadixStep,
    digits: Vec<ExponentDigit>,
    guard: &Guard,
) -> (Vec<ExponentDigit>, Option<Twiddles>) {
    let order = radix.dft.outer_len * radix.done * radix.radix;
    (digits.clone(), Twiddles::load(code, order, digits, radix.radix, guard))
}

impl Butterfly<'_> {
    pub fn compute(&mut self, code: &mut Code) {
        let pass = self.frame.pass;
        if self.number == 0 {
            self.weigh(code, Way::Load);
        }
        // Conjugating both ends turns the forward transform into the backward one.
        let either_way = code.problem.kind == Kind::Complex;
        if self.number == 0 && pass.ends.load.outermost && either_way {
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
        if self.number + 1 == pass.stages.len() {
            self.weigh(code, Way::Store);
        }
        let scales =
            (self.number + 1 == pass.stages.len() && pass.ends.store.outermost).then(|| {
                let scale = Real::from(code.number(Number::Scale));
                let sign = either_way.then(|| Real::from(code.number(Number::Sign)));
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
                pair.apply(code, unpack, &mut self.values, fastest, &self.frame.site.tile);
            }
            Step::Multiply { by, .. } if by.layout == Layout::Real => {
                let place = |position: &Position| vec![(position.clone(), Guard::default())];
                self.times_reals(code, by, self.positions.iter().map(place).collect());
            }
            Step::Multiply { by, conjugate } => self.multiply(code, by, *conjugate),
            Step::HermitianWeights { frequency, nyquist, .. } => {
                self.hermitian_weights(code, frequency, *nyquist);
            }
            Step::Double => self.values.iter_mut().for_each(|z| *z = z.times(2.0)),
            Step::RaderProduct { dim, by, conjugate } => {
                self.rader_product(code, *dim, by, *conjugate)
            }
            // These only say where the values are read or written, which is the frame's concern.
            Step::RaderPermute(_)
            | Step::RaderUnpermute(_)
            | Step::WriteReals(_)
            | Step::ReadReals(_) => {}
        }
    }

    /// A frequency and its conjugate add up to twice the real part of either, so the backward
    /// transform of the doubled half spectrum has the result as its real part.
    fn hermitian_weights(&mut self, code: &mut Code, frequency: &Linear, nyquist: Option<u64>) {
        let tile = &self.frame.site.tile;
        for (z, position) in self.values.iter_mut().zip(&self.positions) {
            let zero = |guard: Guard, dim| guard.below(&tile.coordinate(code, dim, position), 1);
            let constant = frequency.dims().fold(Guard::default(), zero);
            let halved = Complex { re: z.re.times(0.5), ..Complex::default() };
            *z = code.select(&constant, &halved, z);
            if let Some(nyquist) = nyquist {
                let past = tile.index(code, frequency, position) - nyquist;
                *z = code.select(&Guard::default().within(&past, 1), &halved, z);
            }
            *z = z.times(2.0);
        }
    }

    fn rader_product(&mut self, code: &mut Code, dim: usize, by: &Access, conjugate: bool) {
        let (frame, number, position) = (self.frame, self.number - 1, self.positions[0].clone());
        let active = self.active.clone();
        let dc_slot = |code: &mut Code, slot, z: &Complex| {
            frame.dc_slot(code, number, dim, slot, (&position, active.clone()), z)
        };
        let mut loads = Loads::default();
        loads.push(code, |code, z| dc_slot(code, DcSlot::Input, z));
        let first = loads.perform(code).remove(0);
        let total = code.add(&first, &self.values[0]);
        let stores = dc_slot(code, DcSlot::Output, &total);
        perform(code, stores, Way::Store);
        self.multiply(code, by, conjugate);
        // A constant term here adds entry 0 to every output of the convolution.
        self.values[0] = code.add(&self.values[0], &first);
    }

    pub(super) fn fastest_dim(&self) -> Option<usize> {
        self.stage.loops.first().map(|l| l.coord.dim)
    }

    fn multiply(&mut self, code: &mut Code, by: &Access, conjugate: bool) {
        // All the factors at once would need as many registers again as the values.
        const AT_ONCE: usize = 8;
        let tile = &self.frame.site.tile;
        if let Place::Table(Table::PhaseFactors { order, first, step, .. }) = by.place {
            let power = |position| tile.index(code, &by.terms[0].index, position) * step + first;
            let powers: Vec<Index> = self.positions.iter().map(power).collect();
            if code.roots == RootSource::Computed || powers.iter().all(Index::is_constant) {
                for (z, power) in self.values.iter_mut().zip(powers) {
                    *z = code
                        .times_root(&z.conjugate_if(conjugate), &power, order)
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
        let Some(radix) = first.filter(|radix| !radix.dft.is_backward()) else { return };
        let digits = self.frequency_digits(code, radix, &self.positions[0]);
        self.early = Some(twiddles(code, radix, digits, &self.active));
    }

    fn radix(&mut self, code: &mut Code, radix: &RadixStep) {
        let (spacing, count) = (self.spacing(radix.dft.dim), radix.radix as usize);
        // The way back of a convolution needs the same twiddles, but has no room to keep them.
        code.readers += u64::from(radix.dft.is_backward() && code.mapping == Mapping::Gpu);
        // Repeated legs that no load has left out must be dropped here.
        let comes_back = leg_steps(&self.stage.steps)
            .iter()
            .any(|r| r.dft.dim == radix.dft.dim && !r.dft.is_backward());
        let own = Guard::default().and(&self.at[radix.dft.dim].main - 1);
        let mut latest = self.early.take();
        for first in (0..self.values.len()).filter(|leg| leg / spacing % count == 0) {
            let legs = || (first..).step_by(spacing).take(count);
            let digits = self.frequency_digits(code, radix, &self.positions[first]);
            latest.take_if(|latest| latest.0 != digits);
            let load = || twiddles(code, radix, digits, &Guard::default());
            let twiddles = &mut latest.get_or_insert_with(load).1;

            let incoming = |(leg, digit): (usize, u64)| match radix.dft.is_backward()
                && radix.mirrors(digit)
            {
                true if comes_back => code.select(&own, &self.values[leg], &Complex::default()),
                true => self.values[leg].clone(),
                false => self.values[leg].conjugate_if(radix.dft.is_backward()),
            };
            let mut values: Vec<Complex> = legs().zip(0..).map(incoming).collect();
            if let Some(twiddles) = twiddles.as_mut().filter(|_| !radix.dft.is_backward()) {
                twiddles.apply(code, &mut values);
            }
            values = butterfly::transform(code, &values);
            if let Some(twiddles) = twiddles.as_mut().filter(|_| radix.dft.is_backward()) {
                twiddles.apply(code, &mut values);
            }
            for ((leg, z), digit) in legs().zip(values).zip(0..) {
                self.values[leg] = z.conjugate_if(radix.dft.is_backward() || radix.mirrors(digit));
                self.positions[leg][radix.dft.dim] =
                    leg_coordinates(radix, &self.at[radix.dft.dim], digit, Way::Store);
            }
        }
    }

    /// The frequency that earlier steps and passes have made.
    fn frequency_digits(
        &self,
        code: &mut Code,
        radix: &RadixStep,
        position: &Position,
    ) -> Vec<ExponentDigit> {
        let digit = |dim, index, weight| ExponentDigit {
            index,
            weight,
            fastest: self.fastest_dim() == Some(dim),
        };
        let outer = radix.dft.outer.0.iter();
        let outer = outer.map(|&(dim, weight)| {
            digit(dim, self.frame.site.tile.coordinate(code, dim, position), weight)
        });
        outer
            .chain([digit(radix.dft.dim, self.at[radix.dft.dim].main.clone(), radix.dft.outer_len)])
            .collect()
    }
}

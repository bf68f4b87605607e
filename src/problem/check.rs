//! From a draft to its transform: the checks of a bake that need no device.

use std::iter::once;

use super::canonical::{Marked, merged, without_marks};
use super::draft::{Draft, DraftSide, Format, Operation};
use super::overlap::{Run, collides, reach};
use super::transform::{Footprint, SIZE_LIMIT, Transform};
use super::{
    Along, Axis, AxisName, CallbackScope, Kind, Layout, Operand, Placement, Problem, Repeat, Side,
    Sides, Spectrum,
};
use crate::error::{Error, ErrorKind, Result};

impl Draft {
    /// The checks come in the order in which clFFT reports their failures.
    pub fn check(&self, avoid_scratch: bool) -> Result<Transform> {
        self.check_axis_names()?;
        let axes = (0..self.lengths.len()).map(|axis| self.axis(axis));
        let mut axes = axes.collect::<Result<Vec<_>>>()?;
        let mut repeats = self.repeats()?;
        self.check_size(&axes, &repeats)?;
        if self.in_place {
            self.check_in_place(&axes, &repeats)?;
        }
        if self.transposed {
            self.transpose(&mut axes)?;
        }
        self.check_kinds()?;

        let is_complex = matches!(self.input.format, Format::Complex { .. });
        let halved = self.first_fourier_axis().filter(|_| !is_complex);
        let matters = |(index, own): &(usize, Marked<Axis>)| {
            own.axis.n > 1 || own.axis.trig.is_some() || halved == Some(*index) || own.has_weights()
        };
        let axes: Vec<_> =
            axes.into_iter().enumerate().filter(matters).map(|(_, own)| own).collect();
        repeats.retain(|repeat| repeat.axis.n > 1 || repeat.has_weights());
        self.transform(self.problem(&axes, &merged(repeats), avoid_scratch))
    }

    fn problem(
        &self,
        axes: &[Marked<Axis>],
        repeats: &[Marked<Repeat>],
        avoid_scratch: bool,
    ) -> Problem {
        let along = axes.iter().map(|own| own.along).chain(repeats.iter().map(|own| own.along));
        let mut output = side(&self.output, along.clone().map(|both| both.output));
        if self.detector.is_some() {
            (output.layout, output.detector) = (Layout::Real, self.detector);
        }
        let kind = self.kind(repeats);
        let (repeats, batch) = without_marks(repeats);
        Problem {
            precision: self.precision,
            kind,
            axes: axes.iter().map(|own| own.axis).collect(),
            repeats,
            batch,
            input: side(&self.input, along.map(|both| both.input)),
            output,
            placement: Placement::Apart,
            callback_scope: CallbackScope::Shared,
            scratch_cap: self.scratch_cap,
            avoid_scratch,
        }
    }

    fn transform(&self, mut problem: Problem) -> Result<Transform> {
        let coinciding = problem.coinciding_placement();
        if self.in_place {
            problem.placement = coinciding;
        }
        let (input, output) = (problem.input_runs(), problem.output_runs());
        Ok(Transform {
            input: Footprint::new(&problem.input, self.precision, &input, "input")?,
            output: Footprint::new(&problem.output, self.precision, &output, "output")?,
            operands: problem.operands(),
            coinciding,
            // A callback may want that: it is told the index, and decides what to do.
            output_collides: problem.output.callback.is_none() && collides(output, 1) == Some(true),
            depends_on_direction: problem.depends_on_direction(),
            problem,
        })
    }

    fn check_axis_names(&self) -> Result<()> {
        let is_missing = |axis: &AxisName| match *axis {
            AxisName::Transformed(axis) => axis >= self.lengths.len(),
            AxisName::Batch(axis) => axis > self.more_batches.len(),
        };
        for (side, name) in [(&self.input, "input"), (&self.output, "output")] {
            let weights = side.weighted.iter().map(|&axis| (axis, "weights"));
            let origins =
                side.origins.keys().map(|&axis| (AxisName::Transformed(axis), "an origin"));
            if let Some((axis, what)) = weights.chain(origins).find(|(axis, _)| is_missing(axis)) {
                let message = format!("the {name} has {what} along {axis}, which the plan lacks");
                return Err(Error::invalid_plan(message));
            }
        }
        Ok(())
    }

    /// The signs and weights of an axis that has several entries on both sides.
    fn along(&self, axis: AxisName) -> Sides<Along> {
        let along = |side: &DraftSide, weights: Operand| Along {
            reversed: side.reversed.contains(&axis),
            band: None,
            weights: side.weighted.contains(&axis).then_some(weights),
        };
        Sides {
            input: along(&self.input, Operand::InputWeights(axis)),
            output: along(&self.output, Operand::OutputWeights(axis)),
        }
    }

    fn axis(&self, index: usize) -> Result<Marked<Axis>> {
        let n = self.lengths[index];
        if n == 0 {
            return Err(Error::bad_value(format!("the length of axis {index} was never set")));
        }
        let (in_len, in_stride) = self.held(&self.input, index, "input")?;
        let (out_len, out_stride) = self.held(&self.output, index, "output")?;
        let Sides { mut input, mut output } = self.along(AxisName::Transformed(index));
        let band = |side: &DraftSide, held| {
            side.origins.get(&index)?.band(held, self.whole_length(side.format, index))
        };
        (input.band, output.band) = (band(&self.input, in_len), band(&self.output, out_len));
        // A stride that cannot matter may be anything, so it gets a harmless value.
        let from = in_stride.map(|stride| (stride, input.reversed));
        let to = out_stride.map(|stride| (stride, output.reversed));
        let either = from.or(to).unwrap_or((1, false));
        let (in_stride, out_stride);
        ((in_stride, input.reversed), (out_stride, output.reversed)) =
            (either, to.unwrap_or(either));
        let axis = Axis { n, in_stride, out_stride, in_len, out_len, trig: self.trig(index) };
        Ok(Marked { axis, along: Sides { input, output }, spectrum_stride: 0 })
    }

    fn whole_length(&self, format: Format, axis: usize) -> u64 {
        let is_hermitian = matches!(format, Format::Hermitian { .. });
        match self.lengths[axis] {
            n if is_hermitian && self.first_fourier_axis() == Some(axis) => n / 2 + 1,
            n => n,
        }
    }

    /// How many entries a side holds along an axis, and their stride if there are several.
    fn held(&self, side: &DraftSide, axis: usize, name: &str) -> Result<(u64, Option<u64>)> {
        let whole = self.whole_length(side.format, axis);
        let held = match &side.stored {
            Some(stored) => {
                self.one_for_each_axis(stored.len(), &format!("{name} lengths"))?;
                stored[axis]
            }
            None => whole,
        };
        if held > whole {
            return Err(Error::invalid_plan(format!(
                "the {name} is to hold {held} entries along axis {axis}, which has only {whole}"
            )));
        }
        match side.strides.get(axis) {
            _ if held == 1 => Ok((held, None)),
            None => {
                Err(Error::bad_value(format!("the {name} stride of axis {axis} was never set")))
            }
            stride => Ok((held, stride)),
        }
    }

    fn one_for_each_axis(&self, listed: usize, what: &str) -> Result<()> {
        match self.lengths.len() {
            axes if axes == listed => Ok(()),
            axes => {
                Err(Error::invalid_plan(format!("the plan has {axes} axes but {listed} {what}")))
            }
        }
    }

    /// One for each batch axis.
    fn repeats(&self) -> Result<Vec<Marked<Repeat>>> {
        let convolves = matches!(self.operation, Operation::Convolution { .. });
        let strides = if convolves { &self.spectrum.strides[..] } else { &[] };
        let (axes, listed) = (1 + self.more_batches.len(), strides.len());
        if listed != 0 && listed != axes {
            return Err(Error::invalid_plan(format!(
                "the plan has {axes} batch axes but {listed} strides for its spectrum"
            )));
        }
        let repeat = |(index, &axis): (usize, &Repeat)| {
            let mut along = self.along(AxisName::Batch(index));
            if axis.n > 1 {
                return Marked {
                    axis,
                    along,
                    spectrum_stride: strides.get(index).map_or(0, |&s| s),
                };
            }
            (along.input.reversed, along.output.reversed) = (false, false);
            Marked { along, ..Marked::plain(Repeat::ONCE) }
        };
        Ok(once(&self.batch).chain(&self.more_batches).enumerate().map(repeat).collect())
    }

    /// Padding is counted as if it were stored, so that no later product can overflow.
    fn check_size(&self, axes: &[Marked<Axis>], repeats: &[Marked<Repeat>]) -> Result<()> {
        let mut lengths = self.lengths.iter().copied().chain(repeats.iter().map(|r| r.axis.n));
        if lengths.try_fold(1, u64::checked_mul).is_none_or(|points| points >= SIZE_LIMIT) {
            return Err(Error::not_implemented(
                "the lengths and the batch size must multiply to less than 2^40",
            ));
        }
        let runs = |format, stride: fn(&Repeat) -> u64| -> Vec<Run> {
            let axes = axes.iter().enumerate().map(|(index, Marked { axis, .. })| Repeat {
                n: self.whole_length(format, index),
                in_stride: axis.in_stride,
                out_stride: axis.out_stride,
            });
            let all = axes.chain(repeats.iter().map(|repeat| repeat.axis));
            all.map(|r| Run { n: r.n, pitch: stride(&r) }).collect()
        };
        let arrays = [
            runs(self.input.format, |r| r.in_stride),
            runs(self.output.format, |r| r.out_stride),
            repeats.iter().map(|r| Run { n: r.axis.n, pitch: r.spectrum_stride }).collect(),
        ];
        if arrays.into_iter().any(|runs| reach(runs).is_none_or(|last| last >= SIZE_LIMIT)) {
            return Err(Error::not_implemented(
                "the strides and distances must keep every index below 2^40",
            ));
        }
        Ok(())
    }

    fn check_in_place(&self, axes: &[Marked<Axis>], repeats: &[Marked<Repeat>]) -> Result<()> {
        let formats = [self.input.format, self.output.format];
        let differ = |from: u64, to: u64, Sides { input, output }: Sides<Along>| {
            input.signed(from) != output.signed(to)
        };
        let axis = axes.iter().position(|a| differ(a.axis.in_stride, a.axis.out_stride, a.along));
        let batch =
            repeats.iter().position(|r| differ(r.axis.in_stride, r.axis.out_stride, r.along));
        let conflict = match axis.map(AxisName::Transformed).or(batch.map(AxisName::Batch)) {
            _ if formats.contains(&Format::Hermitian { planar: true }) => {
                "a Hermitian planar transform cannot be in place".into()
            }
            _ if formats.contains(&Format::Hermitian { planar: false }) => return Ok(()),
            None => return Ok(()),
            Some(AxisName::Batch(0)) => {
                "in place, the input and output distances must be equal".into()
            }
            Some(axis) => format!("in place, the input and output strides of {axis} must be equal"),
        };
        Err(Error::invalid_plan(conflict))
    }

    /// A transposed result is only another pair of output strides.
    fn transpose(&self, axes: &mut [Marked<Axis>]) -> Result<()> {
        let refusal = |why| Err(Error::new(ErrorKind::TransposedNotImplemented, why));
        let complex = matches!(
            (self.input.format, &self.operation),
            (Format::Complex { .. }, Operation::Fourier | Operation::Trig(_))
        );
        if !complex || self.output.stored.is_some() {
            return refusal("only the whole result of a complex transform can be transposed");
        }
        let reverses = axes.iter().any(|axis| axis.along.output.reversed);
        let is_2d = axes.len() == 2;
        let mut kept: Vec<_> =
            axes.iter_mut().map(|own| &mut own.axis).filter(|axis| is_2d || axis.n > 1).collect();
        let [x, y] = &mut kept[..] else {
            return refusal("only a 2D result can be transposed");
        };
        if reverses || x.n > 1 && x.out_stride != 1 || y.n > 1 && y.out_stride != x.n {
            return refusal("a transposed result needs the packed output strides, (1, N0)");
        }
        (x.out_stride, y.out_stride) = (y.n, 1);
        Ok(())
    }

    fn check_kinds(&self) -> Result<()> {
        if self.kind_count() > 0 {
            self.one_for_each_axis(self.kind_count(), "kinds")?;
        }
        let is_void = |&axis: &usize| {
            self.trig(axis).is_some_and(|kind| kind.period(self.lengths[axis]) == 0)
        };
        match (0..self.lengths.len()).find(is_void) {
            Some(axis) => Err(Error::invalid_plan(format!(
                "the DCT-I of axis {axis} needs a length of at least 2"
            ))),
            None => Ok(()),
        }
    }

    fn kind(&self, repeats: &[Marked<Repeat>]) -> Kind {
        let stays_real = self.input.format == Format::Real && self.first_fourier_axis().is_none();
        match (&self.operation, self.input.format) {
            (&Operation::Convolution { correlate }, _) => {
                let strides: Vec<u64> = repeats.iter().map(|own| own.spectrum_stride).collect();
                let moves = self.spectrum.offset > 0 || strides.iter().any(|&stride| stride > 0);
                let layout = if stays_real { Layout::Real } else { self.spectrum.layout };
                let spectrum = Spectrum { layout, strides: moves.then_some(strides) };
                Kind::Convolution { correlate, spectrum }
            }
            _ if stays_real => Kind::RealToReal,
            (_, Format::Complex { .. }) => Kind::Complex,
            (_, Format::Real) => Kind::RealToHermitian,
            (_, Format::Hermitian { .. }) => Kind::HermitianToReal,
        }
    }
}

fn side(draft: &DraftSide, along: impl Iterator<Item = Along>) -> Side {
    let mut along: Vec<Along> = along.collect();
    while along.pop_if(|last| *last == Along::default()).is_some() {}
    let (storage, callback) = (draft.storage, draft.callback.clone());
    Side { storage, callback, along, ..Side::plain(draft.format.layout()) }
}

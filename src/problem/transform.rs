//! A draft that has passed every check that needs no device.

use super::canonical::{canonical_axes, canonical_repeats};
use super::draft::{Direction, Draft, DraftSide, Format, Operation};
use super::overlap::{Run, collides, reach};
use super::{Axis, CallbackScope, Kind, Layout, Placement, Precision, Problem, Repeat, Side};
use crate::error::{Error, ErrorKind, Result};

/// The points of a whole batch, and each element's index, must be less than this.
pub const SIZE_LIMIT: u64 = 1 << 40;
/// The same for an index that a callback is given, as a `uint`.
pub const CALLBACK_LIMIT: u64 = 1 << 32;

/// What one side addresses in each of its buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Footprint {
    pub buffers: usize,
    pub element_bytes: u64,
    /// One more than the highest index.
    pub elements: u64,
    /// If so, the buffers' real contents are unknown, and they may even be missing.
    pub has_callback: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transform {
    /// Forward, with the placement that the plan's own result location implies.
    pub problem: Problem,
    pub input: Footprint,
    pub output: Footprint,
    /// The placement when the two sides start at the same byte of the same buffers.
    pub coinciding: Placement,
    /// Several results would be stored in one place.
    pub output_collides: bool,
}

impl Transform {
    /// The problem for one enqueue. Only a cosine or sine transform depends on the direction.
    pub fn variant(&self, placement: Placement, direction: Direction) -> Problem {
        let mut problem = Problem { placement, ..self.problem.clone() };
        if let (Kind::Trig(kinds), Direction::Backward) = (&mut problem.kind, direction) {
            kinds.iter_mut().for_each(|kind| *kind = kind.inverse());
        }
        problem
    }

    pub fn depends_on_direction(&self) -> bool {
        matches!(&self.problem.kind, Kind::Trig(kinds) if kinds.iter().any(|k| k.inverse() != *k))
    }

    /// The points of one transform.
    pub fn points(&self) -> u64 {
        self.problem.axes.iter().map(|axis| axis.n).product()
    }

    /// The size of a convolution's spectrum.
    pub fn spectrum_bytes(&self) -> Option<u64> {
        let Problem { kind: Kind::Convolution { .. }, axes, input, precision, .. } = &self.problem
        else {
            return None;
        };
        let entries = match input.layout {
            Layout::Real => self.points() / axes[0].n * (axes[0].n / 2 + 1),
            _ => self.points(),
        };
        Some(entries * precision.complex_bytes())
    }
}

impl Draft {
    /// The checks come in the order in which clFFT reports their failures.
    pub fn check(&self, avoid_scratch: bool) -> Result<Transform> {
        let mut axes = self.axes()?;
        let batch = Repeat { n: self.batch.n.max(1), ..self.batch };
        let repeats = self.more_batches.iter().copied().chain([batch]).filter(|r| r.n > 1);
        let repeats: Vec<_> = repeats.collect();
        self.check_size(&axes, &repeats)?;
        if self.in_place {
            self.check_in_place(&axes)?;
        }
        if self.transposed {
            self.transpose(&mut axes)?;
        }
        let kind = self.kind()?;
        let (repeats, batch) = canonical_repeats(repeats);
        let mut problem = Problem {
            precision: self.precision,
            axes: canonical_axes(axes, &kind, self.input.format),
            kind,
            repeats,
            batch,
            input: side(&self.input),
            output: side(&self.output),
            placement: Placement::Apart,
            callback_scope: CallbackScope::Shared,
            scratch_cap: self.scratch_cap,
            avoid_scratch,
        };
        let coinciding = problem.coinciding_placement();
        if self.in_place {
            problem.placement = coinciding;
        }
        // A callback may want that: it is told the index, and decides what to do.
        let output_collides =
            problem.output.callback.is_none() && collides(problem.output_runs(), 1) == Some(true);
        Ok(Transform {
            input: footprint(&problem.input, self.precision, problem.input_runs(), "input")?,
            output: footprint(&problem.output, self.precision, problem.output_runs(), "output")?,
            coinciding,
            output_collides,
            problem,
        })
    }

    fn axes(&self) -> Result<Vec<Axis>> {
        let axis = |(index, &n): (usize, &u64)| {
            if n == 0 {
                return Err(Error::bad_value(format!("the length of axis {index} was never set")));
            }
            let (in_len, in_stride) = self.along(&self.input, index, "input")?;
            let (out_len, out_stride) = self.along(&self.output, index, "output")?;
            // A stride that cannot matter may be anything, so it gets a harmless value.
            let either = in_stride.or(out_stride).unwrap_or(1);
            let (in_stride, out_stride) = (either, out_stride.unwrap_or(either));
            Ok(Axis { n, in_stride, out_stride, in_len, out_len })
        };
        self.lengths.iter().enumerate().map(axis).collect()
    }

    /// How many entries a side holds along an axis, and their stride if there are several.
    fn along(&self, side: &DraftSide, axis: usize, name: &str) -> Result<(u64, Option<u64>)> {
        let whole = whole_length(side.format, axis, self.lengths[axis]);
        let held = match &side.stored {
            Some(stored) => self.one_for_each_axis(stored, &format!("{name} lengths"))?[axis],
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

    fn one_for_each_axis<'a, T>(&self, list: &'a [T], what: &str) -> Result<&'a [T]> {
        let (axes, listed) = (self.lengths.len(), list.len());
        if axes != listed {
            return Err(Error::invalid_plan(format!(
                "the plan has {axes} axes but {listed} {what}"
            )));
        }
        Ok(list)
    }

    /// Padding is counted as if it were stored, so that no later product can overflow.
    fn check_size(&self, axes: &[Axis], repeats: &[Repeat]) -> Result<()> {
        let mut lengths = axes.iter().map(|axis| axis.n).chain(repeats.iter().map(|r| r.n));
        if lengths.try_fold(1, u64::checked_mul).is_none_or(|points| points >= SIZE_LIMIT) {
            return Err(Error::not_implemented(
                "the lengths and the batch size must multiply to less than 2^40",
            ));
        }
        let fits = |format, stride: fn(&Repeat) -> u64| {
            let axes = axes.iter().enumerate().map(|(index, axis)| Repeat {
                n: whole_length(format, index, axis.n),
                in_stride: axis.in_stride,
                out_stride: axis.out_stride,
            });
            let runs =
                axes.chain(repeats.iter().copied()).map(|r| Run { n: r.n, pitch: stride(&r) });
            reach(runs).is_some_and(|last| last < SIZE_LIMIT)
        };
        if !fits(self.input.format, |r| r.in_stride) || !fits(self.output.format, |r| r.out_stride)
        {
            return Err(Error::not_implemented(
                "the strides and distances must keep every index below 2^40",
            ));
        }
        Ok(())
    }

    fn check_in_place(&self, axes: &[Axis]) -> Result<()> {
        let formats = [self.input.format, self.output.format];
        let mut batches = [&self.batch].into_iter().chain(&self.more_batches);
        let conflict = if formats.contains(&Format::Hermitian { planar: true }) {
            "a Hermitian planar transform cannot be in place".into()
        } else if formats.contains(&Format::Hermitian { planar: false }) {
            return Ok(());
        } else if let Some(axis) = axes.iter().position(|axis| axis.in_stride != axis.out_stride) {
            format!("in place, the input and output strides of axis {axis} must be equal")
        } else {
            match batches.position(|batch| batch.n > 1 && batch.in_stride != batch.out_stride) {
                None => return Ok(()),
                Some(0) => "in place, the input and output distances must be equal".into(),
                Some(axis) => {
                    format!(
                        "in place, the input and output strides of batch axis {axis} must be equal"
                    )
                }
            }
        };
        Err(Error::invalid_plan(conflict))
    }

    /// A transposed result is only another pair of output strides.
    fn transpose(&self, axes: &mut [Axis]) -> Result<()> {
        let refusal = |why| Err(Error::new(ErrorKind::TransposedNotImplemented, why));
        let complex = matches!(
            (self.input.format, &self.operation),
            (Format::Complex { .. }, Operation::Fourier)
        );
        if !complex || self.output.stored.is_some() {
            return refusal(
                "only the whole result of a complex Fourier transform can be transposed",
            );
        }
        let is_2d = axes.len() == 2;
        let mut kept: Vec<_> = axes.iter_mut().filter(|axis| is_2d || axis.n > 1).collect();
        let [x, y] = &mut kept[..] else {
            return refusal("only a 2D result can be transposed");
        };
        if x.n > 1 && x.out_stride != 1 || y.n > 1 && y.out_stride != x.n {
            return refusal("a transposed result needs the packed output strides, (1, N0)");
        }
        (x.out_stride, y.out_stride) = (y.n, 1);
        Ok(())
    }

    fn kind(&self) -> Result<Kind> {
        Ok(match (&self.operation, self.input.format) {
            (Operation::Fourier, Format::Complex { .. }) => Kind::Complex,
            (Operation::Fourier, Format::Real) => Kind::RealToHermitian,
            (Operation::Fourier, Format::Hermitian { .. }) => Kind::HermitianToReal,
            (&Operation::Convolution { correlate }, _) => Kind::Convolution { correlate },
            (Operation::Trig(kinds), _) => {
                let kinds = self.one_for_each_axis(kinds, "cosine or sine kinds")?;
                let mut periods = kinds.iter().zip(&self.lengths).map(|(kind, &n)| kind.period(n));
                if let Some(axis) = periods.position(|period| period == 0) {
                    let message = format!("the DCT-I of axis {axis} needs a length of at least 2");
                    return Err(Error::invalid_plan(message));
                }
                Kind::Trig(kinds.to_vec())
            }
        })
    }
}

fn whole_length(format: Format, axis: usize, n: u64) -> u64 {
    if axis == 0 && matches!(format, Format::Hermitian { .. }) { n / 2 + 1 } else { n }
}

fn side(draft: &DraftSide) -> Side {
    Side { layout: draft.format.layout(), storage: draft.storage, callback: draft.callback.clone() }
}

fn footprint(side: &Side, precision: Precision, runs: Vec<Run>, name: &str) -> Result<Footprint> {
    let elements = reach(runs).expect("the size has been checked") + 1;
    let has_callback = side.callback.is_some();
    if has_callback && elements > CALLBACK_LIMIT {
        let message = format!("the {name} has a callback, so its indices must be below 2^32");
        return Err(Error::not_implemented(message));
    }
    let buffers = if side.layout == Layout::Planar { 2 } else { 1 };
    Ok(Footprint {
        buffers,
        element_bytes: side.bytes_per_element(precision),
        elements,
        has_callback,
    })
}

//! Runs one case through the C API and checks all that a caller can see of it.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::case::{Case, Kind, Placement, Scratch, Side};
use crate::expected::{self, Answer, Operands};
use crate::fixtures::Fixtures;
use crate::gpu::{Gpu, Guarded};
use crate::plan::{Buffers, Plan};
use crate::reference::{Real, Wide};
use crate::storage::{Format, Planes, junk};

/// The relative error, or what went wrong.
pub fn run(gpu: &Gpu, plan: &Plan, case: &Case, fixtures: &Fixtures) -> Result<f64, String> {
    let round = |case: &Case, poisoned| {
        let round = Round::new(case, poisoned);
        let output = round.execute(gpu, plan, fixtures)?;
        if case.double {
            round.error::<Wide>(&output, &fixtures.operands)
        } else {
            round.error::<f64>(&output, &fixtures.operands)
        }
    };
    let first = round(case, false)?;
    let second = round(&case.called_again(), case.transforms() > 1)
        .map_err(|why| format!("second call (reversed, moved, one NaN): {why}"))?;
    Ok(first.max(second))
}

/// One side of one call.
struct View<'a> {
    side: &'a Side,
    batches: &'a [usize],
    format: Format,
    elements: Vec<isize>,
}

impl<'a> View<'a> {
    fn new(case: &'a Case, side: &'a Side) -> Self {
        Self {
            side,
            batches: &case.batches,
            format: Format::of(case, side),
            elements: side.elements(),
        }
    }

    fn of(&self, transform: usize) -> impl Iterator<Item = usize> {
        let start = self.side.start(transform, self.batches);
        self.elements.iter().map(move |&element| start.checked_add_signed(element).unwrap())
    }

    fn all(&self) -> impl Iterator<Item = usize> {
        (0..self.batches.iter().product()).flat_map(|transform| self.of(transform))
    }

    fn plane_bytes(&self, plane: usize) -> usize {
        let elements =
            if plane < self.format.planes() { self.side.extent(self.batches) } else { 0 };
        elements * self.format.element_bytes()
    }
}

/// The data of one call.
struct Round<'a> {
    case: &'a Case,
    input: View<'a>,
    output: View<'a>,
    before: Planes,
    /// The first transforms have data of their own, and the others repeat theirs.
    distinct: usize,
    /// The input element that is a NaN.
    poison: Option<usize>,
}

impl<'a> Round<'a> {
    fn new(case: &'a Case, poisoned: bool) -> Self {
        let (input, output) = (View::new(case, &case.input), View::new(case, &case.output));
        let shared = case.placement != Placement::OutOfPlace;
        let views = if shared { vec![&input, &output] } else { vec![&input] };
        let before = blank_planes(&views, 0);
        let affordable = if case.windows || case.varies_along_batch() {
            usize::MAX
        } else {
            ((1 << 17) / case.points()).max(2)
        };
        let distinct = case.transforms().min(affordable);
        let mut round = Self { case, input, output, before, distinct, poison: None };
        let mut rng = Rng::with_seed(case.seed);
        round.fill(&mut rng);
        if poisoned && !case.input.storage.is_integer() {
            round.poison(&mut rng);
        }
        round
    }

    fn signal_of(&self, transform: usize) -> usize {
        if transform < self.distinct {
            transform
        } else {
            Rng::with_seed(transform as u64).usize(..self.distinct)
        }
    }

    fn fill(&mut self, rng: &mut Rng) {
        let (case, format) = (self.case, self.input.format);
        // In more dimensions these parts mix with others first, and random values are junk enough.
        let ignores = case.kind == Kind::HermitianToReal
            && case.lengths.len() == 1
            && !case.windows
            && case.input.origins.is_empty()
            && !case.input.storage.is_integer();
        for transform in 0..self.distinct {
            for (k, element) in self.input.of(transform).enumerate() {
                let mut value = expected::uniform(rng).map(|part| format.spread(part));
                if ignores && (k == 0 || 2 * k == case.lengths[0]) {
                    value[1] = if rng.bool() { 6e4 } else { f64::NAN };
                }
                format.set(&mut self.before, element, value);
            }
        }
        for transform in self.distinct..case.transforms() {
            let original = self.input.of(self.signal_of(transform));
            for (from, to) in original.zip(self.input.of(transform)) {
                let value = format.get(&self.before, from);
                format.set(&mut self.before, to, value);
            }
        }
    }

    fn poison(&mut self, rng: &mut Rng) {
        let transform = rng.usize(..self.case.transforms());
        let element = self.input.of(transform).nth(rng.usize(..self.input.elements.len())).unwrap();
        self.input.format.set(&mut self.before, element, [f64::NAN; 2]);
        self.poison = Some(element);
    }

    fn execute(&self, gpu: &Gpu, plan: &Plan, fixtures: &Fixtures) -> Result<Planes, String> {
        let case = self.case;
        let upload = |name: &str, planes: &[Vec<u8>]| -> Vec<Guarded> {
            let filled = planes.iter().filter(|plane| !plane.is_empty());
            filled.map(|plane| Guarded::new(gpu, name.into(), plane, case.guarded)).collect()
        };
        let apart = case.placement == Placement::OutOfPlace;
        let blank = if apart { blank_planes(&[&self.output], 100) } else { Vec::new() };
        let scratch_bytes = match case.scratch {
            Scratch::None => 0,
            Scratch::Exact => plan.scratch_bytes()?,
            Scratch::TooSmall => plan.scratch_bytes()?.saturating_sub(1),
        };
        let (inputs, outputs) = (upload("input", &self.before), upload("output", &blank));
        let scratch = upload("scratch buffer", &[junk(scratch_bytes, case.scalar_bytes(), 7)]);
        let results = if apart { &outputs } else { &inputs };
        let raw = |buffers: &[Guarded]| {
            [0, 1].map(|i| buffers.get(i).map_or(std::ptr::null_mut(), Guarded::raw))
        };
        let buffers =
            Buffers { input: raw(&inputs), output: raw(results), scratch: raw(&scratch)[0] };
        plan.enqueue(&gpu.queue, case, &buffers)?;
        gpu.queue.finish().map_err(|error| format!("clFinish gave {error}"))?;

        let download = |buffers: &[Guarded]| -> Result<Planes, String> {
            buffers.iter().map(|buffer| buffer.contents(gpu)).collect()
        };
        download(&scratch)?;
        fixtures.check_operands(gpu)?;
        if apart {
            unchanged("the input", &self.before, &download(&inputs)?)?;
        }
        let after = download(results)?;
        self.check_gaps(if apart { &blank } else { &self.before }, after.clone())?;
        fixtures.check_calls(gpu, 0, self.input.all())?;
        fixtures.check_calls(gpu, 1, self.output.all())?;
        Ok(after)
    }

    /// Input that shares the output's buffers is the library's to overwrite, unless it crops.
    fn check_gaps(&self, before: &Planes, mut after: Planes) -> Result<(), String> {
        let [_, whole_output] = self.case.whole_shapes();
        let shared =
            self.case.placement != Placement::OutOfPlace && self.case.output.shape == whole_output;
        for view in std::iter::once(&self.output).chain(shared.then_some(&self.input)) {
            view.all().for_each(|element| view.format.copy(before, &mut after, element));
        }
        unchanged("a gap in the output", before, &after)
    }

    fn error<T: Real>(&self, output: &Planes, operands: &Operands) -> Result<f64, String> {
        let mut answers = BTreeMap::<usize, Answer<T>>::new();
        let (mut missed, mut energy, mut faults) = (0.0, 0.0, Faults::default());
        for transform in 0..self.case.transforms() {
            if self.poison.is_some_and(|poison| self.input.of(transform).any(|at| at == poison)) {
                continue;
            }
            let answer = answers.entry(self.signal_of(transform)).or_insert_with(|| {
                let input =
                    self.input.of(transform).map(|at| self.input.format.get(&self.before, at));
                expected::answer(self.case, input.collect(), operands, transform)
            });
            energy += answer.energy;
            let gross = 1e3 * expected::bound(self.case).powi(2) * answer.energy
                / self.case.points() as f64;
            for (index, (at, &right)) in self.output.of(transform).zip(&answer.values).enumerate() {
                let got = self.output.format.get(output, at);
                let miss = expected::miss(self.case, got, right);
                missed += miss;
                if miss.is_nan() || miss > gross {
                    faults.note(transform, index, got, right.rounded());
                }
            }
        }
        let error = if missed == 0.0 { 0.0 } else { (missed / energy).sqrt() };
        let bound = expected::bound(self.case);
        if error <= bound {
            Ok(error)
        } else {
            Err(format!(
                "error {error:.2e} exceeds {bound:.1e}; {} values are far off{}",
                faults.count, faults.first
            ))
        }
    }
}

#[derive(Default)]
struct Faults {
    count: usize,
    first: String,
}

impl Faults {
    fn note(&mut self, transform: usize, index: usize, got: [f64; 2], right: [f64; 2]) {
        self.count += 1;
        if self.count <= 4 {
            self.first +=
                &format!("\n  transform {transform}, value {index}: {got:?} for {right:?}");
        }
    }
}

/// Buffers just large enough for these sides.
fn blank_planes(views: &[&View], salt: u8) -> Planes {
    let sizes = [0, 1].map(|plane| views.iter().map(|view| view.plane_bytes(plane)).max().unwrap());
    let scalar_bytes = views[0].format.scalar_bytes;
    let used = sizes.into_iter().zip(salt..).filter(|&(bytes, _)| bytes > 0);
    used.map(|(bytes, salt)| junk(bytes, scalar_bytes, salt)).collect()
}

fn unchanged(what: &str, before: &Planes, after: &Planes) -> Result<(), String> {
    for (plane, (before, after)) in before.iter().zip(after).enumerate() {
        if before != after {
            let byte = before.iter().zip(after).position(|(a, b)| a != b).unwrap();
            return Err(format!("{what} was written, first at byte {byte} of buffer {plane}"));
        }
    }
    Ok(())
}

//! Loads and stores of a CPU's vectors, whose lanes may lie anywhere in memory.

use super::array::Array;
use super::callbacks::CallRun;
use super::transfer::{Medium, Transfer, assign, runs, single};
use crate::codegen::emit::{Code, Index, LANE, Real, Space};
use crate::problem::Precision;
use crate::schedule::Way;

const STAGING: &str = "cf_staging";

/// `transfers` share their guard.
pub fn perform(code: &mut Code, transfers: &[Transfer], way: Way) {
    let [some, all] = transfers[0].guard.across(code.lanes);
    // Each lane needs a call of its own, even for the same element.
    let repeats_a_call = transfers.iter().any(|transfer| {
        matches!(transfer.medium, Medium::Callback(_)) && transfer.offset.lane_stride() == 0
    });
    if repeats_a_call || all.never() {
        return code.when(&some, |code| lane_by_lane(code, transfers, way));
    }
    code.when(&all, |code| runs(transfers).iter().for_each(|run| whole_vectors(code, run, way)));
    if some != all {
        code.block("else", |code| code.when(&some, |code| lane_by_lane(code, transfers, way)));
    }
}

fn lane_by_lane(code: &mut Code, transfers: &[Transfer], way: Way) {
    let (lanes, staging) = (code.lanes, Array::new(STAGING, Space::Private));
    let mut staged = transfers.to_vec();
    let mut vectors = Vec::new();
    for value in staged.iter_mut().flat_map(|transfer| &mut transfer.values) {
        let start = Index::from(vectors.len() as u64 * lanes);
        let vector = if way == Way::Load { value.name.clone().into() } else { value.clone() };
        staging.write(code, &start, lanes, true, &code.expression(&vector));
        let name = staging.read(code, &(&start + Index::lane(lanes)), 1, true).into();
        *value = Real { factor: if way == Way::Load { value.factor } else { 1.0 }, name };
        vectors.push((vector, start));
    }
    code.reserve(STAGING, Space::Private, vectors.len() as u64 * lanes);
    if transfers.iter().all(|transfer| matches!(transfer.medium, Medium::Array(_))) {
        // It would become gathers, which are slower still.
        code.statement("#pragma clang loop vectorize(disable)");
    }
    code.repeat(LANE, lanes, |code, _| {
        code.when(&transfers[0].guard, |code| staged.iter().for_each(|t| single(code, t, way)));
    });
    for (vector, start) in vectors.iter().filter(|_| way == Way::Load) {
        let read = staging.read(code, start, lanes, true);
        assign(code, vector, &read);
    }
}

/// Each lane has a row of neighbouring scalars in memory, and each vector is a column.
fn whole_vectors(code: &mut Code, mut run: &[&Transfer], way: Way) {
    // A callback's transfer may have both parts of an element.
    let (medium, parts) = (&run[0].medium, run[0].values.len() as u64);
    let stride = run[0].offset.lane_stride();
    while !run.is_empty() {
        let most = (run.len() as u64).min(code.lanes / parts).min(stride.unsigned_abs());
        let columns;
        (columns, run) = run.split_at(1 << most.max(1).ilog2());
        let (offset, width) = (&(&columns[0].offset * parts), columns.len() as u64 * parts);
        let rows = LaneRows { medium, parts, offset, width, lanes: code.lanes };
        let values = columns.iter().flat_map(|column| &column.values);
        match way {
            Way::Load => values.zip(rows.load(code)).for_each(|(to, from)| assign(code, to, &from)),
            Way::Store => rows.store(code, &values.collect::<Vec<_>>()),
        }
    }
}

struct LaneRows<'a> {
    medium: &'a Medium,
    /// The scalars that one index of the medium stands for.
    parts: u64,
    /// In scalars, like the width.
    offset: &'a Index,
    width: u64,
    lanes: u64,
}

impl LaneRows<'_> {
    fn read(&self, code: &mut Code, start: &Index, count: u64) -> String {
        match self.medium {
            Medium::Array(array) => array.read(code, start, count, false),
            Medium::Callback(call) => {
                let run = CallRun::new(code, start, count, self.parts);
                run.each(code, call, Way::Load);
                run.vector()
            }
        }
    }

    fn write(&self, code: &mut Code, start: &Index, count: u64, value: &str) {
        match self.medium {
            Medium::Array(array) => array.write(code, start, count, false, value),
            Medium::Callback(call) => {
                let run = CallRun::new(code, start, count, self.parts);
                code.statement(format_args!("{} = {value};", run.vector()));
                run.each(code, call, Way::Store);
            }
        }
    }

    /// The swizzle that puts the lanes in the order of their rows, if those run backward.
    fn lane_order(&self) -> String {
        if self.offset.lane_stride() < 0 { swizzle((0..self.lanes).rev()) } else { String::new() }
    }

    /// The scalars that one access moves, and where those of each vector's worth start.
    fn accesses(&self) -> (u64, Vec<Vec<Index>>) {
        let stride = self.offset.lane_stride();
        let count = if stride.unsigned_abs() == self.width { self.lanes } else { self.width };
        let lowest = self.offset.at_lane(if stride < 0 { self.lanes as i64 - 1 } else { 0 });
        let rows = (0..self.lanes as i64).step_by((count / self.width) as usize);
        let starts: Vec<Index> = rows.map(|row| &lowest + row * stride.abs()).collect();
        (count, starts.chunks((self.lanes / count) as usize).map(<[_]>::to_vec).collect())
    }

    fn load(&self, code: &mut Code) -> Vec<String> {
        if self.offset.lane_stride() == 0 {
            return vec![self.read(code, self.offset, 1)];
        }
        let ((count, starts), kind) = (self.accesses(), code.value_type());
        let vector = |starts: &Vec<Index>| {
            let reads: Vec<String> = starts.iter().map(|s| self.read(code, s, count)).collect();
            let name = code.fresh_name();
            code.statement(format_args!("{kind} {name} = ({kind})({});", reads.join(", ")));
            name.to_string()
        };
        let vectors: Vec<String> = starts.iter().map(vector).collect();
        unzip(code, vectors).into_iter().map(|column| column + &self.lane_order()).collect()
    }

    fn store(&self, code: &mut Code, columns: &[&Real]) {
        let ordered =
            |column: &&Real| format!("({}){}", code.expression(column), self.lane_order());
        let vectors = columns.iter().map(ordered).collect();
        let (count, starts) = self.accesses();
        for (vector, starts) in zip(code, vectors).into_iter().zip(starts) {
            for (access, start) in (0..).zip(&starts) {
                let lanes = access * count..(access + 1) * count;
                let part = if count < self.lanes { swizzle(lanes) } else { String::new() };
                self.write(code, start, count, &format!("{vector}{part}"));
            }
        }
    }
}

fn swizzle(lanes: impl Iterator<Item = u64>) -> String {
    lanes.fold(".s".into(), |text, lane| format!("{text}{lane:x}"))
}

/// The definitions that a kernel with lanes starts with.
pub fn helpers(code: &Code) -> String {
    let lanes = code.lanes;
    let list = |lane: &dyn Fn(u64) -> u64| {
        (0..lanes).map(|l| lane(l).to_string()).collect::<Vec<_>>().join(", ")
    };
    let mut text = format!("#define CF_VECTOR(n) {}##n\n", code.vector(1));
    let integer = if code.problem.precision == Precision::Double { "ulong" } else { "uint" };
    text += &format!("#define CF_MASK {integer}{lanes}\n");
    for half in 0..2 {
        text += &format!("#define CF_UNZIP{half} {}\n", list(&|l| 2 * l + half));
        text += &format!(
            "#define CF_ZIP{half} {}\n",
            list(&|l| l / 2 + l % 2 * lanes + half * lanes / 2)
        );
    }
    text += include_str!("../../../kernels/vectors.cl");
    let storage = code.problem.input.storage;
    if storage.is_integer() {
        text +=
            &format!("#define CF_INTEGER(n) {}##n\n", storage.scalar_name(code.problem.precision));
        text += include_str!("../../../kernels/integers.cl");
    }
    text
}

fn pick(code: &mut Code, a: &str, b: &str, list: &str, half: usize) -> String {
    code.value(&format!("CF_PICK({a}, {b}, CF_{list}{half})")).name.to_string()
}

/// Deals the scalars of `vectors` out in turn to as many new vectors.
fn unzip(code: &mut Code, vectors: Vec<String>) -> Vec<String> {
    if vectors.len() == 1 {
        return vectors;
    }
    let (even, odd): (Vec<_>, Vec<_>) = vectors
        .chunks(2)
        .map(|two| [0, 1].map(|half| pick(code, &two[0], &two[1], "UNZIP", half)).into())
        .unzip();
    unzip(code, even).into_iter().zip(unzip(code, odd)).flat_map(<[String; 2]>::from).collect()
}

/// The inverse of `unzip`.
fn zip(code: &mut Code, vectors: Vec<String>) -> Vec<String> {
    if vectors.len() == 1 {
        return vectors;
    }
    let [even, odd] =
        [0, 1].map(|first| zip(code, vectors[first..].iter().step_by(2).cloned().collect()));
    even.iter()
        .zip(&odd)
        .flat_map(|(a, b)| [0, 1].map(|half| pick(code, a, b, "ZIP", half)))
        .collect()
}

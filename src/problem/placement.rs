//! Decides how an input and an output that start at the same byte share memory.

use num_integer::gcd;

use super::overlap::{Run, collides};
use super::{Kind, Layout, Placement, Precision, Problem, Side, Storage};

impl Layout {
    /// In one buffer.
    pub fn element_bytes(self, storage: Storage, precision: Precision) -> u64 {
        let scalar = storage.scalar_bytes(precision);
        if self == Self::Interleaved { 2 * scalar } else { scalar }
    }
}

impl Side {
    pub fn bytes_per_element(&self, precision: Precision) -> u64 {
        self.layout.element_bytes(self.storage, precision)
    }
}

impl Problem {
    /// The transformed axes in order, then all repeats, in elements.
    pub fn input_runs(&self) -> Vec<Run> {
        let axes = self.axes.iter().map(|axis| Run { n: axis.in_len, pitch: axis.in_stride });
        let repeats = self.repeats.iter().chain([&self.batch]);
        axes.chain(repeats.map(|repeat| Run { n: repeat.n, pitch: repeat.in_stride })).collect()
    }

    pub fn output_runs(&self) -> Vec<Run> {
        let axes = self.axes.iter().map(|axis| Run { n: axis.out_len, pitch: axis.out_stride });
        let repeats = self.repeats.iter().chain([&self.batch]);
        axes.chain(repeats.map(|repeat| Run { n: repeat.n, pitch: repeat.out_stride })).collect()
    }

    /// The placement of sides that start at the same byte. `InPlace` is given only with proof.
    pub fn coinciding_placement(&self) -> Placement {
        let (input, output) = (self.input_runs(), self.output_runs());
        let distinct = |runs: &[Run]| collides(runs.iter().copied(), 1) == Some(false);
        let (sides, halved) = ([&self.input, &self.output], self.halved_axis());
        let signs_agree = (0..input.len())
            .all(|axis| self.input.along(axis).reversed == self.output.along(axis).reversed);
        let in_place = match (&self.kind, halved) {
            _ if !signs_agree => false,
            (Kind::RealToHermitian | Kind::HermitianToReal, Some(halved)) => {
                let [mut input, mut output] = [input, output];
                input.swap(0, halved);
                output.swap(0, halved);
                !self.input.along(halved).reversed
                    && distinct(&input)
                    && distinct(&output)
                    && self.lines_keep_apart(&input, &output)
            }
            // Each element then has one address, on both sides and in every pass.
            _ => {
                let [from, to] = sides.map(|side| (side.layout, side.storage));
                from == to && union(&input, &output, [1, 1]).is_some_and(|runs| distinct(&runs))
            }
        };
        if in_place { Placement::InPlace } else { Placement::Overlapping }
    }

    /// Whether each line of a real transform starts at one byte on both sides, and stays clear of
    /// all other lines. The first runs are those along the lines.
    fn lines_keep_apart(&self, input: &[Run], output: &[Run]) -> bool {
        let sides = [&self.input, &self.output];
        let bytes = sides.map(|side| side.bytes_per_element(self.precision));
        let Some(mut runs) = union(&input[1..], &output[1..], bytes) else { return false };
        // Both forms of a line lie within one finer run.
        let pitch = gcd(input[0].pitch * bytes[0], output[0].pitch * bytes[1]);
        let last = |run: Run, bytes| (run.n - 1) * run.pitch * bytes;
        let lasts = [last(input[0], bytes[0]), last(output[0], bytes[1])];
        let mut width = bytes[0].max(bytes[1]);
        if pitch > width {
            runs.push(Run { n: lasts[0].max(lasts[1]) / pitch + 1, pitch });
        } else {
            width = (lasts[0] + bytes[0]).max(lasts[1] + bytes[1]);
        }
        sides.iter().all(|side| side.layout != Layout::Planar)
            && collides(runs, width) == Some(false)
    }
}

/// Runs that cover both sides, if those step alike when their elements are `bytes` long.
fn union(input: &[Run], output: &[Run], bytes: [u64; 2]) -> Option<Vec<Run>> {
    let both = |(a, b): (&Run, &Run)| {
        let (from, to) = (a.pitch * bytes[0], b.pitch * bytes[1]);
        let pitch = if a.n > 1 { from } else { to };
        (from == to || a.n == 1 || b.n == 1).then_some(Run { n: a.n.max(b.n), pitch })
    };
    input.iter().zip(output).map(both).collect()
}

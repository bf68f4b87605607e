//! The indices that `planner::alignment` makes depend on the offsets of an enqueue.

use super::code::{Code, Name};
use super::index::Index;
use super::program::{Arg, Number};
use crate::planner::access::{Access, Place};
use crate::planner::alignment::{Phase, Rotation};

impl Code<'_> {
    pub fn phase(&mut self, Phase { of_output, width, period }: Phase) -> Index {
        let offset =
            self.number(if of_output { Number::OutputOffset } else { Number::InputOffset });
        self.integer(&format!("(uint){offset} / {width} % {period}"), [0, period as i64 - 1], true)
    }

    /// Where the real output starts, or the element before if that starts an aligned pair; and by
    /// how many elements that is early. A buffer in host memory may itself start at an odd one.
    pub fn paired_output(&mut self) -> (Name, Index) {
        let (buffer, offset) = (self.buffer(&Place::Output, 0), self.number(Number::OutputOffset));
        // In place, the buffer has the input's type.
        let kind = Arg::Output(0).kind(self);
        let start = format!("({kind}){buffer} + {offset}");
        let bytes = self
            .problem
            .output
            .layout
            .element_bytes(self.problem.output.half, self.problem.precision);
        let parity = self.integer(&format!("(size_t)({start}) / {bytes} % 2"), [0, 1], true);
        (self.define(&kind, &format!("{start} - {parity}")), parity)
    }

    /// `index`, counted back from `end` where it is negative.
    pub fn wrapped(&mut self, index: Index, end: &Index) -> Index {
        if index.min() >= 0 {
            return index;
        }
        let most = index.max().max(end.max() - 1);
        self.integer(&format!("{index} < 0 ? {} : {index}", &index + end), [0, most], false)
    }

    /// Where the point lies that would be at `offset` in its transform, but for a rotation.
    pub fn rotated(&mut self, access: &Access, offset: Index) -> Index {
        let (Some(Rotation { points, phase }), Place::Scratch(start)) =
            (access.rotation, &access.place)
        else {
            return offset;
        };
        let (offset, end) = (offset + self.phase(phase), (points - start / 2) as i64);
        if offset.max() < end {
            return offset;
        }
        let wrapped = format!("{offset} < {end} ? {offset} : {}", &offset - points);
        self.integer(&wrapped, [end - points as i64, offset.max()], false)
    }
}

//! The indices that depend on the offsets of an enqueue, as `schedule::Alignment` asks.

use crate::codegen::emit::{Code, Index, Name};
use crate::codegen::program::Number;
use crate::schedule::{Access, CyclicShift, Misalignment, Part, Place};

impl Code<'_> {
    pub fn misalignment(&mut self, of: Misalignment) -> Index {
        let Misalignment { of_output, width, period } = of;
        let offset =
            self.number(if of_output { Number::OutputOffset } else { Number::InputOffset });
        self.uniform(&format!("(uint){offset} / {width} % {period}"), 0..=period as i64 - 1)
    }

    /// Where the real output starts, or the element before if that starts an aligned pair; and by
    /// how many elements that is early. A buffer in host memory may itself start at an odd one.
    pub fn paired_output(&mut self) -> (Name, Index) {
        let (buffer, offset) =
            (self.buffer(&Place::Output, Part::Real), self.number(Number::OutputOffset));
        // In place, the buffer has the input's type.
        let (output, precision) = (&self.problem.output, self.problem.precision);
        let kind = format!("global {} *", output.storage.scalar_name(precision));
        let start = format!("({kind}){buffer} + {offset}");
        let bytes = output.bytes_per_element(precision);
        let parity = self.uniform(&format!("(size_t)({start}) / {bytes} % 2"), 0..=1);
        (self.define(&kind, &format!("{start} - {parity}")), parity)
    }

    /// `index`, counted back from `end` where it is negative.
    pub fn wrapped(&mut self, index: Index, end: &Index) -> Index {
        if index.min() >= 0 {
            return index;
        }
        let most = index.max().max(end.max() - 1);
        self.varying(&format!("{index} < 0 ? {} : {index}", &index + end), 0..=most)
    }

    /// Where the point lies that would be at `offset` in its transform, but for a cyclic shift.
    pub fn cyclically_shifted(&mut self, access: &Access, offset: Index) -> Index {
        let (Some(CyclicShift { points, by }), Place::Scratch(start)) =
            (access.cyclic_shift, &access.place)
        else {
            return offset;
        };
        let (offset, end) = (offset + self.misalignment(by), (points - start / 2) as i64);
        if offset.max() < end {
            return offset;
        }
        let wrapped = format!("{offset} < {end} ? {offset} : {}", &offset - points);
        self.varying(&wrapped, end - points as i64..=offset.max())
    }
}

//! What the generator hands to the runtime: sources, their arguments and their launch sizes.

use crate::problem::{Operand, Precision, Problem, Repeat, Side, Sides};
use crate::schedule::{Blocking, Part};
use crate::tables::Table;

/// Every program's one kernel has this name.
pub const ENTRY: &str = "clfft_pass";

#[derive(Clone, Debug, PartialEq)]
pub enum Arg {
    /// The caller's input buffer for this part of planar data; any other has only the first. May
    /// be null when the side has a callback.
    Input(Part),
    /// The caller's output buffer. A kernel that works in place writes to `Input` instead.
    Output(Part),
    /// `Program::scratch_bytes` of memory with any contents.
    Scratch,
    Operand(Operand),
    /// A `long`: the entry of an operand that belongs to the slice's first transform.
    Offset(Operand),
    /// Read-only, in the problem's precision.
    Table(Table),
    /// The pre callback's user buffer, or null.
    PreData,
    /// The post callback's user buffer, or null.
    PostData,
    /// A buffer of this many `uint`s for this kernel alone, zeroed before its first launch and
    /// never used by two launches at once.
    Counters(u64),
    /// A `long4` that holds `Numbers::words`. Each argument costs the driver time at every launch.
    Numbers,
}

impl Arg {
    /// What its name in a kernel starts with.
    pub(super) fn word(&self) -> &'static str {
        match self {
            Self::Input(_) => "in",
            Self::Output(_) => "out",
            Self::Scratch => "scratch",
            Self::Operand(Operand::Spectrum) => "spectrum",
            Self::Operand(_) => "weights",
            Self::Offset(_) => "offset",
            Self::Table(_) => "table",
            Self::PreData | Self::PostData => "data",
            Self::Counters(_) => "counters",
            Self::Numbers => "numbers",
        }
    }
}

/// What changes from launch to launch, besides the buffers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Numbers {
    /// Of the slice's first element.
    pub offsets: Sides<u64>,
    /// Transforms in the slice.
    pub count: u64,
    pub backward: bool,
    pub scale: f64,
}

/// One of `Numbers`, as a kernel reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    InputOffset,
    OutputOffset,
    Count,
    /// 1 forward, -1 backward. Like the scale, it is in the problem's precision.
    Sign,
    Scale,
}

impl Numbers {
    pub fn words(&self, precision: Precision) -> [u64; 4] {
        let scale = match precision {
            Precision::Single => (self.scale as f32).to_bits().into(),
            Precision::Double => self.scale.to_bits(),
        };
        [self.offsets.input, self.offsets.output, 2 * self.count + u64::from(self.backward), scale]
    }
}

impl Number {
    /// An expression for it, given the name of the argument.
    pub fn within(self, words: &str, precision: Precision) -> String {
        match (self, precision) {
            (Self::InputOffset, _) => format!("{words}.s0"),
            (Self::OutputOffset, _) => format!("{words}.s1"),
            (Self::Count, _) => format!("({words}.s2 >> 1)"),
            (Self::Sign, _) => format!("(1 - 2 * (int)({words}.s2 & 1))"),
            (Self::Scale, Precision::Single) => format!("as_float((uint){words}.s3)"),
            (Self::Scale, Precision::Double) => format!("as_double({words}.s3)"),
        }
    }
}

/// How many work-groups a launch needs, given the transforms in its slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// Transforms that share one block of groups.
    pub batch_per_block: u64,
    pub groups_per_block: u64,
    pub extra_groups: u64,
    /// A fused kernel's groups go on until the work is done, so it needs only those that fit.
    pub most_groups: u64,
}

impl Grid {
    /// A group for each tile.
    pub(super) fn of_tiles(Blocking { transforms, parts }: Blocking) -> Self {
        Self {
            batch_per_block: transforms,
            groups_per_block: parts,
            extra_groups: 0,
            most_groups: u64::MAX,
        }
    }

    pub fn groups(&self, count: u64) -> u64 {
        let blocks = count.div_ceil(self.batch_per_block);
        (blocks * self.groups_per_block + self.extra_groups).min(self.most_groups)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Kernel {
    pub source: String,
    pub options: String,
    pub args: Vec<Arg>,
    /// The local size of its one-dimensional launch.
    pub group_size: u64,
    pub grid: Grid,
    /// Whether the source holds a callback, so that a failed build may be the caller's doing.
    pub has_callback: bool,
    /// It does nothing in a launch of two dimensions, so it can be launched with no buffers.
    pub rehearses: bool,
}

/// Each slice of the batch runs all kernels, strictly one after another, as do the slices.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub kernels: Vec<Kernel>,
    /// Most transforms in a slice.
    pub slice: u64,
    /// As `Schedule::sliced_axis`.
    pub sliced_axis: usize,
    pub scratch_bytes: u64,
    /// Whether the output buffer is also read, as working space.
    pub reads_output: bool,
}

/// Transforms that go through the kernels together.
#[derive(Clone, Copy, Debug)]
pub struct Slice {
    /// Of the first, from the offsets of the enqueue.
    pub offsets: Sides<i64>,
    pub count: u64,
    /// Its first entry of the sliced axis, and its number among the entries of those outside that.
    first: u64,
    outer: u64,
}

impl Program {
    /// The first is as large as any.
    #[inline]
    pub fn slices(&self, problem: &Problem) -> impl Iterator<Item = Slice> {
        let batch = problem.batch_axes().nth(self.sliced_axis).expect("the planner chose it");
        let outers: u64 = problem.batch_axes().take(self.sliced_axis).map(|axis| axis.n).product();
        let (mut first, mut outer) = (0, 0);
        std::iter::from_fn(move || {
            if first >= batch.n {
                (first, outer) = (0, outer + 1);
            }
            if outer >= outers {
                return None;
            }
            let count = self.slice.min(batch.n - first);
            let mut slice = Slice { offsets: Sides::default(), count, first, outer };
            first += count;
            if (slice.first, outer) != (0, 0) {
                slice.offsets = self.slice_offsets(problem, slice);
            }
            Some(slice)
        })
    }

    /// Most enqueues have one slice, and should not pay for this.
    #[cold]
    fn slice_offsets(&self, problem: &Problem, slice: Slice) -> Sides<i64> {
        let mut offsets = Sides::<i64>::default();
        for (axis, repeat, entry) in self.first_entries(problem, slice) {
            let step = |side: &Side, stride| side.along(axis).signed(entry * stride);
            offsets.input += step(&problem.input, repeat.in_stride);
            offsets.output += step(&problem.output, repeat.out_stride);
        }
        offsets
    }

    /// The same as `Slice::offsets`, in an operand.
    pub fn operand_offset(&self, problem: &Problem, slice: Slice, operand: Operand) -> u64 {
        let entries = self.first_entries(problem, slice);
        entries.map(|(axis, _, entry)| entry * problem.operand_stride(operand, axis)).sum()
    }

    /// The axes along which slices differ, numbered as for `Side::along`, and where one starts.
    fn first_entries<'a>(
        &self,
        problem: &'a Problem,
        Slice { first, mut outer, .. }: Slice,
    ) -> impl Iterator<Item = (usize, &'a Repeat, u64)> {
        let (batch, sliced) = (problem.axes.len() + problem.repeats.len(), self.sliced_axis);
        problem.batch_axes().take(sliced + 1).enumerate().map(move |(depth, repeat)| {
            let entry = if depth == sliced { first } else { outer % repeat.n };
            outer /= repeat.n;
            (batch - depth, repeat, entry)
        })
    }
}

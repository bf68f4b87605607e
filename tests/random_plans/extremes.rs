//! Sizes and numbers of repeats that need a large device. `PLANS_SHRINK` divides them all.

use std::array::from_fn;
use std::ptr::null_mut;
use std::thread;
use std::time::Instant;

use clFFT::problem::Layout;
use opencl3::command_queue::CommandQueue;
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, ClMem};
use opencl3::program::Program;
use opencl3::types::cl_mem;

use crate::case::{Case, Kind, Placement, Side};
use crate::expected::{Operands, answer, bound, miss, square};
use crate::gpu::Gpu;
use crate::options::variable;
use crate::plan::{Attached, Buffers, Plan};
use crate::reference::{Complex, Roots};
use crate::storage::Format;
use crate::suite::say;

fn shrunk(size: usize) -> usize {
    size.div_ceil(variable("PLANS_SHRINK").unwrap_or(1))
}

fn salt(plane: usize) -> u64 {
    (1 + plane as u64) << 40
}

/// The float that the `fill` kernel leaves at `index`.
fn noise(plane: usize, index: usize) -> f64 {
    let mixed = (index as u64 + salt(plane)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (mixed >> 40) as f64 / f64::from(1 << 23) - 1.0
}

fn input_value(layout: Layout, element: usize) -> [f64; 2] {
    match layout {
        Layout::Interleaved => [noise(0, 2 * element), noise(0, 2 * element + 1)],
        Layout::Planar => [noise(0, element), noise(1, element)],
        Layout::Real => [noise(0, element), 0.0],
    }
}

fn raw(planes: &[Buffer<u8>]) -> [cl_mem; 2] {
    [0, 1].map(|i| planes.get(i).map_or(null_mut(), ClMem::get))
}

/// What the kernels that `work` enqueues count in the buffer that it is given.
fn counted(gpu: &Gpu, work: impl FnOnce(&Buffer<u8>)) -> u32 {
    let counter = gpu.buffer(4);
    gpu.write(&counter, 0, &[0; 4]);
    work(&counter);
    u32::from_ne_bytes(gpu.read(&counter, 0, 4).try_into().unwrap())
}

/// A baked single-precision plan with its input filled in.
struct Rig<'a> {
    gpu: &'a Gpu,
    case: &'a Case,
    plan: Plan,
    helpers: Program,
    input: Vec<Buffer<u8>>,
    output: Vec<Buffer<u8>>,
}

impl<'a> Rig<'a> {
    fn new(gpu: &'a Gpu, case: &'a Case) -> Self {
        let started = Instant::now();
        let plan = Plan::new(gpu, case, &Attached::default()).unwrap();
        plan.bake(&gpu.queue).unwrap();
        say(&format!("\n{case}{}\nbaked in {:.2?}", plan.description(), started.elapsed()));

        let source = include_str!("extremes.cl");
        let helpers = Program::create_and_build_from_source(&gpu.context, source, "").unwrap();
        let planes = |side: &Side| -> Vec<_> {
            let format = Format::of(case, side);
            let bytes = side.extent(&case.batches) * format.element_bytes();
            (0..format.planes()).map(|_| gpu.buffer(bytes)).collect()
        };
        let in_place = case.placement == Placement::InPlace;
        let output = if in_place { Vec::new() } else { planes(&case.output) };
        let rig = Self { gpu, case, plan, helpers, input: planes(&case.input), output };
        rig.input.iter().enumerate().for_each(|(plane, buffer)| rig.fill(buffer, salt(plane)));
        gpu.queue.finish().unwrap();
        rig
    }

    fn fill(&self, buffer: &Buffer<u8>, salt: u64) {
        let fill = Kernel::create(&self.helpers, "fill").unwrap();
        // SAFETY: the argument has the kernel's type.
        self.sweep(&fill, buffer, |launch| unsafe {
            launch.set_arg(&salt);
        });
    }

    /// Runs a helper whose first arguments are a buffer and its number of words.
    fn sweep(&self, kernel: &Kernel, buffer: &Buffer<u8>, rest: impl FnOnce(&mut ExecuteKernel)) {
        let mut launch = ExecuteKernel::new(kernel);
        let words = buffer.size().unwrap() as u64 / 4;
        // SAFETY: the arguments have the kernel's types, and it stays within `words`.
        unsafe {
            rest(launch.set_arg(buffer).set_arg(&words));
            launch.set_global_work_size(1 << 18).enqueue_nd_range(&self.gpu.queue).unwrap();
        }
    }

    fn results(&self) -> &[Buffer<u8>] {
        if self.output.is_empty() { &self.input } else { &self.output }
    }

    fn transform_into(&self, queue: &CommandQueue, output: &[Buffer<u8>]) {
        let buffers = Buffers { input: raw(&self.input), output: raw(output), scratch: null_mut() };
        self.plan.enqueue(queue, self.case, &buffers).unwrap();
    }

    fn transform(&self) {
        self.transform_into(&self.gpu.queue, self.results());
    }

    /// Reads a run of neighbouring output elements.
    fn read(&self, first: usize, count: usize) -> Vec<[f64; 2]> {
        let format = Format::of(self.case, &self.case.output);
        let (at, len) = (first * format.element_bytes(), count * format.element_bytes());
        let planes = self.results().iter().map(|plane| self.gpu.read(plane, at, len)).collect();
        (0..count).map(|element| format.get(&planes, element)).collect()
    }

    fn check(&self, transform: usize) {
        let Case { input, output, batches, .. } = self.case;
        let start = input.start(transform, batches);
        let values =
            input.elements().into_iter().map(|at| input_value(input.layout, start + at as usize));
        let right = answer::<f64>(self.case, values.collect(), &Operands::default(), transform);
        let (start, row) = (output.start(transform, batches), output.shape[0]);
        let rows = output.elements().into_iter().step_by(row);
        let got = rows.flat_map(|at| self.read(start + at as usize, row));
        let missed: f64 =
            got.zip(&right.values).map(|(got, &right)| miss(self.case, got, right)).sum();
        let error = (missed / right.energy).sqrt();
        assert!(error <= bound(self.case), "transform {transform} has error {error:.2e}");
    }
}

#[test]
#[ignore = "needs a large device"]
fn repeats_are_bit_identical() {
    let gpu = Gpu::open();
    let complex: [&[usize]; 6] =
        [&[512, 512], &[32768], &[1 << 20], &[64, 64, 64], &[1000, 1000], &[65537]];
    let real: [&[usize]; 2] = [&[1024, 1024], &[1 << 20]];
    let shapes = complex.map(|lengths| (Kind::Complex, lengths));
    let mut fused = 0;
    for (kind, lengths) in shapes.into_iter().chain(real.map(|l| (Kind::RealToHermitian, l))) {
        let batch = shrunk(1 << 24).div_ceil(lengths.iter().product());
        let case = Case::plain(kind, lengths, batch);
        let rig = Rig::new(&gpu, &case);
        rig.transform();
        rig.check(batch - 1);
        fused += usize::from(rig.plan.description().contains("fused-passes"));
        assert_eq!(differences_over_repeats(&rig, false), 0, "on an idle device");
        assert_eq!(differences_over_repeats(&rig, true), 0, "on a busy device");
    }
    say(&format!("{} repeats gave the same bits on {}, idle and busy", shrunk(1000), gpu.name()));
    say(&format!("{fused} of the plans had fused passes"));
    assert!(fused > 0 || !gpu.envelope().extras.fused_passes);
}

/// Against `rig`'s output. A `busy` device is running the same plan on a second queue.
fn differences_over_repeats(rig: &Rig, busy: bool) -> u32 {
    let (gpu, first) = (rig.gpu, &rig.output[0]);
    let [result, other] = [(); 2].map(|()| [gpu.buffer(first.size().unwrap())]);
    let compare = Kernel::create(&rig.helpers, "compare").unwrap();
    let second_queue = CommandQueue::create_default(&gpu.context, 0).unwrap();
    let repeat = |differences: &Buffer<u8>| {
        if busy {
            // Twice, so that it always has work waiting.
            (0..2).for_each(|_| rig.transform_into(&second_queue, &other));
            second_queue.flush().unwrap();
        }
        rig.transform_into(&gpu.queue, &result);
        // SAFETY: the arguments have the kernel's types, and `first` is as long.
        rig.sweep(&compare, &result[0], |launch| unsafe {
            launch.set_arg(first).set_arg(differences);
        });
        gpu.queue.flush().unwrap();
    };
    let differences = counted(gpu, |counter| (0..shrunk(1000)).for_each(|_| repeat(counter)));
    second_queue.finish().unwrap();
    differences
}

/// Planar and real data reach these indices in buffers of 16 GiB, which devices allow.
#[test]
#[ignore = "needs 35 GiB of device memory"]
fn indices_past_32_bits() {
    let far = shrunk(1 << 32);
    let planar = |lengths: &[usize], batch, edit: &dyn Fn(&mut Side)| {
        let mut side = Side::packed(Layout::Planar, lengths);
        edit(&mut side);
        let (input, output) = (side.clone(), side);
        Case {
            input,
            output,
            placement: Placement::InPlace,
            ..Case::plain(Kind::Complex, lengths, batch)
        }
    };
    let cases = [
        planar(&[1024], 2, &|side| side.distances[0] = far + 16),
        planar(&[1 << 16], 2, &|side| side.distances[0] = far + 16),
        planar(&[64, 3], 1, &|side| side.strides[1] = far / 2 + 8),
        planar(&[1024], far / 1024 + 3, &|_| ()),
        planar(&[1009], far / 1009 + 3, &|_| ()),
        planar(&[512, 512], far / (512 * 512) + 3, &|_| ()),
        Case::plain(Kind::RealToHermitian, &[1000], far / 1000 + 3),
    ];
    let gpu = Gpu::open();
    for case in &cases {
        let rig = Rig::new(&gpu, case);
        rig.transform();
        let batch = case.transforms();
        let around = |middle: usize| middle.saturating_sub(4)..(middle + 2).min(batch);
        let spread = (0..batch).step_by(batch.div_ceil(7));
        around(batch / 2)
            .chain(around(batch))
            .chain(spread)
            .for_each(|transform| rig.check(transform));
    }
    say(&format!("indices past {far} are right on {}", gpu.name()));
}

#[test]
#[ignore = "needs a large device"]
fn prime_near_a_hundred_million() {
    check_long_line(crate::lengths::prime_up_to(shrunk(100_000_000)));
}

#[test]
#[ignore = "needs a large device"]
fn line_of_2_to_the_28() {
    check_long_line(shrunk(1 << 28));
}

/// Some bins against direct sums, and then every point of the way back.
fn check_long_line(n: usize) {
    const BINS: usize = 64;
    let (gpu, case) = (Gpu::open(), Case::plain(Kind::Complex, &[n], 1));
    let rig = Rig::new(&gpu, &case);
    let started = Instant::now();
    rig.transform();
    gpu.queue.finish().unwrap();
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown");
    say(&format!(
        "first result after {:.2?} more; peak host memory {}",
        started.elapsed(),
        peak.trim()
    ));

    let mut rng = fastrand::Rng::with_seed(1);
    let bins: Vec<_> =
        [0, 1, n / 2, n - 1].into_iter().chain((4..BINS).map(|_| rng.usize(..n))).collect();
    let roots = &Roots::new(n);
    let sums: Vec<_> = thread::scope(|scope| {
        let spawn = |bins| scope.spawn(move || direct_sums(roots, n, bins));
        let threads: Vec<_> = bins.as_chunks().0.iter().map(spawn).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    let missed: f64 =
        bins.iter().zip(&sums).map(|(&bin, &sum)| miss(&case, rig.read(bin, 1)[0], sum)).sum();
    let error = (missed / sums.iter().map(|sum| square(sum.rounded())).sum::<f64>()).sqrt();
    say(&format!("length {n}: error {error:.2e} over {BINS} bins on {}", gpu.name()));
    assert!(error <= bound(&case));
    assert_eq!(strays_on_the_way_back(&rig), 0, "values that did not come back");
}

/// Several bins at once, since making the input costs more than using it.
fn direct_sums(roots: &Roots, n: usize, bins: &[usize; 4]) -> [Complex<f64>; 4] {
    const BLOCK: usize = 4096;
    let within: Vec<_> = (0..BLOCK).map(|j| bins.map(|bin| roots.at(j * bin))).collect();
    let zeros = [Complex::zero(); 4];
    (0..n).step_by(BLOCK).fold(zeros, |sums, first| {
        let block = (first..n).zip(&within).fold(zeros, |block, (j, roots)| {
            let value = Complex::of(input_value(Layout::Interleaved, j));
            from_fn(|i| block[i] + value * roots[i])
        });
        from_fn(|i| sums[i] + block[i] * roots.at(first * bins[i]))
    })
}

fn strays_on_the_way_back(rig: &Rig) -> u32 {
    let (input, backward) = (&rig.input[0], Case { backward: true, ..rig.case.clone() });
    rig.fill(input, salt(1));
    let buffers = Buffers { input: raw(&rig.output), output: raw(&rig.input), scratch: null_mut() };
    rig.plan.enqueue(&rig.gpu.queue, &backward, &buffers).unwrap();
    let count_strays = Kernel::create(&rig.helpers, "count_strays").unwrap();
    counted(rig.gpu, |strays| {
        // SAFETY: the arguments have the kernel's types.
        rig.sweep(&count_strays, input, |launch| unsafe {
            launch.set_arg(&salt(0)).set_arg(strays);
        });
    })
}

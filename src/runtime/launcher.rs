//! Enqueues a program's kernels, slice by slice.

use std::ptr::null_mut;
use std::sync::Arc;

use opencl_sys::clEnqueueBarrierWithWaitList;
use opencl3::memory::CL_MEM_READ_WRITE;
use opencl3::types::cl_event;

use super::arguments::{ArgSources, Stamp, Stamped};
use super::objects::{ArgValue, Executable, KernelObject, NdRange, Tracking, host_size};
use super::request::{Events, Request};
use super::target::Target;
use super::workspace::{Loan, Pool, Workspace, callers_scratch_serves};
use crate::codegen::{Arg, Kernel, Numbers, Program, Slice};
use crate::error::Result;
use crate::log;
use crate::opencl::{Buffer, Event};
use crate::problem::{Direction, Operand, Problem, Sides};

/// One kernel of a program, with what it needs and the arguments that it holds.
pub(super) struct LoadedKernel {
    object: KernelObject,
    _executable: Arc<Executable>,
    /// One for each `Arg::Table`, in order.
    tables: Vec<Arc<Buffer>>,
    /// Of the buffer that each argument holds. One that has not changed is not set again.
    stamps: Vec<Option<Stamp>>,
    /// What `Arg::Numbers` holds.
    words: Option<[u64; 4]>,
}

impl LoadedKernel {
    pub fn new(
        kernel: &Kernel,
        object: KernelObject,
        executable: Arc<Executable>,
        tables: Vec<Arc<Buffer>>,
    ) -> Self {
        Self {
            object,
            _executable: executable,
            tables,
            stamps: vec![None; kernel.args.len()],
            words: None,
        }
    }

    pub fn object(&self) -> &KernelObject {
        &self.object
    }

    /// # Safety
    /// The buffers of `sources` are null or live.
    unsafe fn bind<'a>(
        &mut self,
        kernel: &Kernel,
        sources: &ArgSources,
        counters: &mut impl Iterator<Item = &'a Buffer>,
        offset_in: impl Fn(Operand) -> u64,
    ) -> Result<()> {
        let mut tables = self.tables.iter().map(Arc::as_ref);
        for (index, (arg, held)) in kernel.args.iter().zip(&mut self.stamps).enumerate() {
            let buffer = sources.buffer(arg, || {
                let own = if let Arg::Table(_) = arg { tables.next() } else { counters.next() };
                own.expect("each table and counter has a buffer").raw()
            });
            // After a refusal, what the kernel holds is unknown.
            match buffer {
                Some(Stamped { buffer, stamp }) if *held != Some(stamp) => {
                    *held = None;
                    // SAFETY: by this function's contract, and our own buffers are live.
                    unsafe { self.object.set(index, ArgValue::Buffer(buffer)) }?;
                    *held = Some(stamp);
                }
                None if matches!(arg, Arg::Offset(_)) => {
                    let &Arg::Offset(operand) = arg else { unreachable!("all others are buffers") };
                    let offset = sources.request.operand(operand).offset + offset_in(operand);
                    // SAFETY: this is no buffer.
                    unsafe { self.object.set(index, ArgValue::Word(offset)) }?;
                }
                None if self.words != Some(sources.words) => {
                    self.words = None;
                    // SAFETY: this is no buffer.
                    unsafe { self.object.set(index, ArgValue::Words(sources.words)) }?;
                    self.words = Some(sources.words);
                }
                _ => {}
            }
        }
        Ok(())
    }
}

pub(super) struct Launcher {
    kernels: Vec<LoadedKernel>,
    pool: Pool,
    /// The words of each `Arg::Counters` of the program, in order.
    counter_words: Vec<u64>,
    enqueues: Stamp,
    /// Dropped last, so that the context outlives its objects.
    target: Target,
}

/// How far one transform has been enqueued.
#[derive(Default)]
struct Progress {
    begun: bool,
    events: Events,
}

impl Launcher {
    pub fn new(target: &Target, program: &Program, kernels: Vec<LoadedKernel>) -> Self {
        let args = program.kernels.iter().flat_map(|kernel| &kernel.args);
        let words = |arg: &Arg| if let Arg::Counters(words) = arg { Some(*words) } else { None };
        let (pool, counter_words) = (Pool::new(program.scratch_bytes), args.filter_map(words));
        let counter_words = counter_words.collect();
        Self { target: target.clone(), kernels, pool, counter_words, enqueues: 0 }
    }

    /// # Safety
    /// As for `Baked::enqueue`, and `program` is the one that the kernels were made from.
    pub unsafe fn enqueue(
        &mut self,
        problem: &Problem,
        program: &Program,
        request: &Request,
    ) -> Result<Events> {
        self.enqueues += 1;
        let (bytes, queue) = (program.scratch_bytes, request.queue);
        // SAFETY: by this function's contract.
        let needs_own = bytes > 0 && !unsafe { callers_scratch_serves(request, bytes) }?;
        // SAFETY: by this function's contract.
        unsafe { self.target.shared.gates.find_in(request.wait) }?;
        let (mut workspace, mut after) = (None, None);
        if needs_own || !self.counter_words.is_empty() {
            // When memory is short, give back ours, so that a second try has a better chance.
            let loan = self.borrow(request, needs_own.then_some(bytes));
            let loan = loan.inspect_err(|_| self.pool.clear())?;
            (workspace, after) = (Some(loan.workspace), loan.after);
        }
        let wait = after.as_ref().map(|event| [request.wait, &[event.raw()]].concat());
        let tracked = workspace.is_some() && self.pool.needs_event(queue);
        let launch = Request {
            wait: wait.as_deref().unwrap_or(request.wait),
            scratch: if needs_own { null_mut() } else { request.scratch },
            wants_last_event: request.wants_last_event || tracked,
            ..*request
        };
        let mut progress = Progress::default();
        // SAFETY: by this function's contract.
        let outcome =
            unsafe { self.run(problem, program, &launch, workspace.as_ref(), &mut progress) };
        let mut events = progress.events;
        if !request.wait.is_empty() || events.first.is_some() || events.last.is_some() {
            self.target.shared.gates.record(request, &events);
        }
        if let Err(error) = outcome {
            if let Some(event) = events.last.filter(|_| !queue.in_order) {
                // The caller gets no event, so what they enqueue next could overtake our kernels.
                // SAFETY: the queue and the event are live. Nothing can be done about a refusal.
                unsafe { clEnqueueBarrierWithWaitList(queue.raw, 1, &event.raw(), null_mut()) };
            }
            return Err(error);
        }
        let event = match (tracked, request.wants_last_event) {
            (false, _) => None,
            (true, false) => events.last.take(),
            // Without a second reference, the workspace is merely not used again.
            (true, true) => events.last.as_ref().and_then(|event| event.share().ok()),
        };
        if let Some(workspace) = workspace.filter(|_| event.is_some() == tracked) {
            self.pool.put(workspace, queue, event);
        }
        Ok(Events { last: events.last.filter(|_| request.wants_last_event), ..events })
    }

    /// A workspace from the pool or a new one, with so much scratch unless the caller brought it.
    fn borrow(&mut self, request: &Request, scratch_bytes: Option<u64>) -> Result<Loan> {
        let (Target { context, facts, shared, .. }, stamp) = (&self.target, self.enqueues);
        let zeros = |&words: &u64| {
            Buffer::holding(context, CL_MEM_READ_WRITE, &vec![0; host_size(4 * words.max(1))?])
        };
        let mut pooled = self.pool.take_free(request);
        // Counters alone are a few bytes, and no reason to make a transform wait.
        if pooled.is_none() && scratch_bytes.is_some() {
            pooled = self.pool.take_busy(request.queue, &shared.gates);
        }
        let mut loan = match pooled {
            Some(loan) => loan,
            None => {
                let counters = self.counter_words.iter().map(zeros).collect::<Result<_>>()?;
                Loan { workspace: Workspace { stamp, scratch: None, counters }, after: None }
            }
        };
        if let (Some(bytes), scratch @ None) = (scratch_bytes, &mut loan.workspace.scratch) {
            *scratch = Some(Stamped { buffer: Buffer::new(context, facts, bytes)?, stamp });
        }
        Ok(loan)
    }

    /// Here `request.scratch` is null if our own is to be used.
    unsafe fn run(
        &mut self,
        problem: &Problem,
        program: &Program,
        request: &Request,
        own: Option<&Workspace>,
        progress: &mut Progress,
    ) -> Result<()> {
        let counters = own.map_or(&[][..], |own| &own.counters);
        let scratch =
            own.and_then(|own| own.scratch.as_ref()).filter(|_| request.scratch.is_null());
        let mut sources = ArgSources {
            request,
            serial: self.enqueues,
            scratch: match scratch {
                Some(own) => Stamped { buffer: own.buffer.raw(), stamp: own.stamp },
                None => Stamped { buffer: request.scratch, stamp: self.enqueues },
            },
            counters_stamp: own.map_or(0, |own| own.stamp),
            words: [0; 4],
        };
        let mut slices = program.slices(problem).peekable();
        while let Some(slice @ Slice { offsets, count, .. }) = slices.next() {
            let numbers = Numbers {
                offsets: Sides {
                    input: request.input_offset.wrapping_add_signed(offsets.input),
                    output: request.output_offset.wrapping_add_signed(offsets.output),
                },
                count,
                backward: request.direction == Direction::Backward,
                scale: request.scale,
            };
            sources.words = numbers.words(problem.precision);
            let offset_in = |operand| program.operand_offset(problem, slice, operand);
            // All are bound first, so that a refused argument finds the caller's data untouched.
            progress.insist(|_| {
                let mut counters = counters.iter();
                let mut kernels = self.kernels.iter_mut().zip(&program.kernels);
                // SAFETY: by the contract of `enqueue`.
                kernels.try_for_each(|(loaded, k)| unsafe {
                    loaded.bind(k, &sources, &mut counters, offset_in)
                })
            })?;
            for (index, (loaded, kernel)) in
                self.kernels.iter_mut().zip(&program.kernels).enumerate()
            {
                let items = host_size(kernel.grid.groups(count) * kernel.group_size)?;
                let range = NdRange { items, group: kernel.group_size as usize, dimensions: 1 };
                let is_last = slices.peek().is_none() && index + 1 == program.kernels.len();
                // Out of order, each kernel waits for the event of the one before.
                let wanted =
                    if is_last { request.wants_last_event } else { !request.queue.in_order };
                let tracking = if wanted { Tracking::WithEvent } else { Tracking::Untracked };
                // SAFETY: by the contract of `enqueue`.
                unsafe { progress.launch(&mut loaded.object, range, request, tracking) }?;
            }
        }
        Ok(())
    }
}

impl Progress {
    /// Once a kernel is enqueued, a transform in place has changed its input, and the caller cannot
    /// repeat the call. So from then on we repeat a refused call ourselves.
    fn insist<T>(&self, mut call: impl FnMut(&Self) -> Result<T>) -> Result<T> {
        call(self).or_else(|error| {
            if !self.begun {
                return Err(error);
            }
            log::note(format_args!("in the middle of a transform, {error}; trying again"));
            call(self)
        })
    }

    unsafe fn launch(
        &mut self,
        kernel: &mut KernelObject,
        range: NdRange,
        request: &Request,
        tracking: Tracking,
    ) -> Result<()> {
        let in_order = request.queue.in_order;
        let is_first = !self.begun && request.wants_first_event;
        let tracking = if is_first { Tracking::WithEvent } else { tracking };
        let event = self.insist(|Self { begun, events }| {
            let before = events.last.as_ref().filter(|_| !in_order);
            let before: Option<cl_event> = before.map(Event::raw);
            let wait = if *begun { before.as_slice() } else { request.wait };
            // SAFETY: by the contract of `Launcher::enqueue`.
            unsafe { kernel.launch(request.queue.raw, range, wait, tracking) }
        })?;
        self.begun = true;
        self.events.last = event;
        if is_first {
            self.events.first =
                self.insist(|own| own.events.last.as_ref().map(Event::share).transpose())?;
        }
        Ok(())
    }
}

//! Enqueues a program's kernels, slice by slice.

use std::ptr::null_mut;
use std::sync::Arc;

use opencl_sys::{CL_MEM_READ_WRITE, cl_event};

use super::arguments::{Sources, Stamp, Version};
use super::objects::{Executable, KernelObject, Range, host_size};
use super::uploads::Upload;
use super::workspace::{Pool, Workspace, tmp_serves};
use super::{Buffer, Event, Events, Request, Target};
use crate::codegen::{Arg, Kernel, Numbers, Program, Slice};
use crate::error::Result;
use crate::log;
use crate::problem::Problem;

/// One kernel of a program, with what it needs and the arguments that it holds.
pub(super) struct Step {
    object: KernelObject,
    _executable: Arc<Executable>,
    /// One for each `Arg::Table`, in order.
    tables: Vec<Arc<Upload>>,
    versions: Vec<Option<Version>>,
}

impl Step {
    pub fn new(
        kernel: &Kernel,
        object: KernelObject,
        executable: Arc<Executable>,
        tables: Vec<Arc<Upload>>,
    ) -> Self {
        Self { object, _executable: executable, tables, versions: vec![None; kernel.args.len()] }
    }

    pub fn object(&self) -> &KernelObject {
        &self.object
    }

    /// # Safety
    /// The buffers of `sources` are null or live.
    unsafe fn bind<'a>(
        &mut self,
        kernel: &Kernel,
        sources: &Sources,
        counters: &mut impl Iterator<Item = &'a Buffer>,
    ) -> Result<()> {
        let mut tables = self.tables.iter().map(|table| &table.buffer);
        for (index, (arg, held)) in kernel.args.iter().zip(&mut self.versions).enumerate() {
            let (value, version) = sources.get(arg, || {
                let own = if let Arg::Table(_) = arg { tables.next() } else { counters.next() };
                own.expect("each table and counter has a buffer").raw()
            });
            if held.take() != Some(version) {
                // SAFETY: by this function's contract, and our own buffers are live.
                unsafe { self.object.set(index, value) }?;
            }
            *held = Some(version);
        }
        Ok(())
    }
}

pub(super) struct Launcher {
    target: Target,
    steps: Vec<Step>,
    pool: Pool,
    /// The words of each `Arg::Counters` of the program, in order.
    counter_words: Vec<u64>,
    enqueues: Stamp,
}

/// How far one transform has been enqueued.
#[derive(Default)]
struct Progress {
    begun: bool,
    events: Events,
}

impl Launcher {
    pub fn new(target: &Target, program: &Program, steps: Vec<Step>) -> Self {
        let args = program.kernels.iter().flat_map(|kernel| &kernel.args);
        let words = |arg: &Arg| if let Arg::Counters(words) = arg { Some(*words) } else { None };
        let (pool, counter_words) = (Pool::new(program.scratch_bytes), args.filter_map(words));
        let counter_words = counter_words.collect();
        Self { target: target.clone(), steps, pool, counter_words, enqueues: 0 }
    }

    /// # Safety
    /// As for `Baked::enqueue`, and `program` is the one that the steps were made from.
    pub unsafe fn enqueue(
        &mut self,
        problem: &Problem,
        program: &Program,
        request: &Request,
    ) -> Result<Events> {
        self.enqueues += 1;
        let bytes = program.scratch_bytes;
        // SAFETY: by this function's contract.
        let own_bytes = if bytes == 0 || unsafe { tmp_serves(request, bytes) } { 0 } else { bytes };
        let (mut workspace, mut finished) = (None, None);
        if own_bytes > 0 || !self.counter_words.is_empty() {
            let pooled;
            (pooled, finished) = self.pool.take(request).unzip();
            let whole = self.completed(pooled, own_bytes);
            // When memory is short, give back ours, so that a second try has a better chance.
            workspace = Some(whole.inspect_err(|_| self.pool.clear())?);
        }
        let finished = finished.flatten();
        let wait = finished.as_ref().map(|event| [request.wait, &[event.raw()]].concat());
        // An event costs some drivers microseconds, and an in-order queue needs none.
        let tracked = workspace.is_some() && !request.queue.in_order;
        let launch = Request {
            wait: wait.as_deref().unwrap_or(request.wait),
            tmp: if own_bytes == 0 && bytes > 0 { request.tmp } else { null_mut() },
            wants_last_event: request.wants_last_event || tracked,
            ..*request
        };
        let mut progress = Progress::default();
        // SAFETY: by this function's contract.
        let outcome =
            unsafe { self.run(problem, program, &launch, workspace.as_ref(), &mut progress) };
        let mut events = progress.events;
        if let Err(error) = outcome {
            if let Some(event) = events.last.filter(|_| !request.queue.in_order) {
                // The caller gets no event, so what they enqueue next could overtake our kernels.
                // SAFETY: the queue is live.
                unsafe { event.hold_back(request.queue.raw) };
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
            self.pool.put(workspace, request, event);
        }
        Ok(Events { last: events.last.filter(|_| request.wants_last_event), ..events })
    }

    /// `pooled` or a new workspace, with all that it lacks.
    fn completed(&self, pooled: Option<Workspace>, scratch_bytes: u64) -> Result<Workspace> {
        let zeros = |&words: &u64| {
            let bytes = vec![0; host_size(4 * words.max(1))?];
            Buffer::holding(&self.target.context, CL_MEM_READ_WRITE, &bytes)
        };
        let mut workspace = match pooled {
            Some(workspace) => workspace,
            None => Workspace {
                stamp: self.enqueues,
                scratch: None,
                counters: self.counter_words.iter().map(zeros).collect::<Result<_>>()?,
            },
        };
        if scratch_bytes > 0 && workspace.scratch.is_none() {
            workspace.scratch = Some((Buffer::new(&self.target, scratch_bytes)?, self.enqueues));
        }
        Ok(workspace)
    }

    /// Here `request.tmp` is null unless it is to be used.
    unsafe fn run(
        &mut self,
        problem: &Problem,
        program: &Program,
        request: &Request,
        own: Option<&Workspace>,
        progress: &mut Progress,
    ) -> Result<()> {
        let counters = own.map_or(&[][..], |own| &own.counters);
        let scratch = own.and_then(|own| own.scratch.as_ref()).filter(|_| request.tmp.is_null());
        let mut sources = Sources {
            request,
            serial: self.enqueues,
            precision: problem.precision,
            scratch: scratch.map_or((request.tmp, self.enqueues), |own| (own.0.raw(), own.1)),
            counters_stamp: own.map_or(0, |own| own.stamp),
            numbers: Numbers {
                backward: !request.forward,
                scale: request.scale,
                ..Numbers::default()
            },
        };
        let mut slices = program.slices(problem).peekable();
        while let Some(Slice { offsets, count }) = slices.next() {
            sources.numbers.count = count;
            sources.numbers.offsets =
                [request.input_offset + offsets[0], request.output_offset + offsets[1]];
            // All are bound first, so that a refused argument finds the caller's data untouched.
            progress.insist(|_| {
                let mut counters = counters.iter();
                let mut steps = self.steps.iter_mut().zip(&program.kernels);
                // SAFETY: by the contract of `enqueue`.
                steps.try_for_each(|(step, k)| unsafe { step.bind(k, &sources, &mut counters) })
            })?;
            for (index, (step, kernel)) in self.steps.iter_mut().zip(&program.kernels).enumerate() {
                let items = host_size(kernel.grid.groups(count) * kernel.group_size)?;
                let range = Range::line(items, kernel.group_size as usize);
                let is_last = slices.peek().is_none() && index + 1 == program.kernels.len();
                // SAFETY: by the contract of `enqueue`.
                unsafe { progress.launch(&mut step.object, range, request, is_last) }?;
            }
        }
        Ok(())
    }
}

impl Progress {
    /// Once a kernel is enqueued, a transform in place has changed its input, and the caller cannot
    /// repeat the call. So from then on we repeat a refused step ourselves.
    fn insist<T>(&self, mut step: impl FnMut(&Self) -> Result<T>) -> Result<T> {
        step(self).or_else(|error| {
            if !self.begun {
                return Err(error);
            }
            log::note(format_args!("in the middle of a transform, {error}; trying again"));
            step(self)
        })
    }

    unsafe fn launch(
        &mut self,
        kernel: &mut KernelObject,
        range: Range,
        request: &Request,
        is_last: bool,
    ) -> Result<()> {
        let in_order = request.queue.in_order;
        let is_first = !self.begun && request.wants_first_event;
        let as_last = if is_last { request.wants_last_event } else { !in_order };
        let event = self.insist(|Self { begun, events }| {
            let before = events.last.as_ref().filter(|_| !in_order);
            let before: Option<cl_event> = before.map(Event::raw);
            let wait = if *begun { before.as_slice() } else { request.wait };
            // SAFETY: by the contract of `Launcher::enqueue`.
            unsafe { kernel.launch(request.queue.raw, range, wait, is_first || as_last) }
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

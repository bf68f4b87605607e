//! Complex single-precision transforms whose results are known.

use std::ptr::{null, null_mut};

use clFFT::capi::*;
use num_complex::{Complex32, Complex64};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::event::Event;
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, ClMem};
use rustfft::FftPlanner;

pub type Data = Buffer<Complex32>;
pub type Status = Result<(), clfftStatus>;

pub fn status(status: clfftStatus) -> Status {
    if status == CLFFT_SUCCESS { Ok(()) } else { Err(status) }
}

/// With these, `Job::long` takes several kernels, and scratch when in place, on any device.
/// All tests share these few small kernels, since compiling is what takes their time.
pub const SMALL_DEVICE: &str = "mapping=cpu,vector=16,private=4096";

pub struct Job {
    pub length: usize,
    pub batch: usize,
    input: Vec<Complex32>,
    spectrum: Vec<Complex64>,
}

impl Job {
    pub fn new(length: usize, batch: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(length as u64);
        let mut noise = || 2.0 * random.f32() - 1.0;
        let input: Vec<_> = (0..length * batch).map(|_| Complex32::new(noise(), noise())).collect();
        let mut spectrum: Vec<_> =
            input.iter().map(|z| Complex64::new(z.re.into(), z.im.into())).collect();
        FftPlanner::new().plan_fft_forward(length).process(&mut spectrum);
        Self { length, batch, input, spectrum }
    }

    pub fn short() -> Self {
        Self::new(4, 4)
    }

    pub fn long() -> Self {
        Self::new(1024, 1)
    }

    pub fn try_plan(&self, context: &Context, in_place: bool) -> Result<Plan, clfftStatus> {
        let mut handle = 0;
        // SAFETY: the pointers lead to one entry each.
        status(unsafe {
            clfftCreateDefaultPlan(&mut handle, context.get(), CLFFT_1D, &self.length)
        })?;
        let plan = Plan(handle);
        status(clfftSetPlanBatchSize(handle, self.batch))?;
        let location = if in_place { CLFFT_INPLACE } else { CLFFT_OUTOFPLACE };
        status(clfftSetResultLocation(handle, location)).map(|()| plan)
    }

    pub fn plan(&self, context: &Context, in_place: bool) -> Plan {
        self.try_plan(context, in_place).unwrap()
    }

    /// The input times `gain`, which tells one run's data from another's.
    pub fn data(&self, context: &Context, gain: f32) -> Data {
        let mut values: Vec<_> = self.input.iter().map(|z| z * gain).collect();
        let flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
        // SAFETY: the vector has as many entries as the buffer.
        unsafe { Buffer::create(context, flags, values.len(), values.as_mut_ptr().cast()) }.unwrap()
    }

    /// Asserts that `data`, once `after` is complete, holds the transform of the input times `gain`.
    #[track_caller]
    pub fn check(&self, queue: &CommandQueue, data: &Data, after: &[cl_event], gain: f32) {
        let mut result = vec![Complex32::ZERO; self.input.len()];
        // SAFETY: the read blocks.
        unsafe { queue.enqueue_read_buffer(data, 1, 0, &mut result, after) }.unwrap();
        let (mut error, mut total) = (0.0, 0.0);
        for (z, expected) in result.iter().zip(&self.spectrum) {
            let expected = expected * f64::from(gain);
            error += (Complex64::new(z.re.into(), z.im.into()) - expected).norm_sqr();
            total += expected.norm_sqr();
        }
        let error = (error / total).sqrt();
        assert!(error < 5e-7, "length {} has an error of {error:e}", self.length);
    }

    /// Runs a plan in place on new data, and checks the result.
    #[track_caller]
    pub fn run(&self, plan: &Plan, context: &Context, queue: &CommandQueue, gain: f32) {
        let data = self.data(context, gain);
        let done = plan.start(&Call::new(queue, &data)).unwrap();
        self.check(queue, &data, &[done.get()], gain);
    }
}

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub queue: &'a CommandQueue,
    pub input: &'a Data,
    pub output: &'a Data,
    pub tmp: Option<&'a Data>,
    pub wait: &'a [cl_event],
}

impl<'a> Call<'a> {
    pub fn new(queue: &'a CommandQueue, data: &'a Data) -> Self {
        Self { queue, input: data, output: data, tmp: None, wait: &[] }
    }
}

pub struct Plan(pub clfftPlanHandle);

impl Plan {
    pub fn bake(&self, queue: &CommandQueue) -> Status {
        // SAFETY: there is one live queue.
        status(unsafe { clfftBakePlan(self.0, 1, &mut queue.get(), None, null_mut()) })
    }

    pub fn scratch_bytes(&self) -> usize {
        let mut bytes = 0;
        // SAFETY: the pointer leads to one entry.
        status(unsafe { clfftGetTmpBufSize(self.0, &mut bytes) }).unwrap();
        bytes
    }

    /// Asks for no event.
    pub fn enqueue(&self, call: &Call) -> Status {
        self.transform(call, None)
    }

    pub fn start(&self, call: &Call) -> Result<Event, clfftStatus> {
        let mut event = null_mut();
        self.transform(call, Some(&mut event)).map(|()| Event::new(event))
    }

    /// In place at an offset, with the first kernel's event and the last's. It waits for nothing.
    pub fn start_at(&self, call: &Call, offset: usize) -> Result<[Event; 2], clfftStatus> {
        let mut events = [null_mut(); 2];
        let ([first, last], queue, data) = (&mut events, call.queue.get(), &call.input.get());
        let (plan, wait, tmp) = (self.0, null(), null_mut());
        // SAFETY: the objects are live.
        let outcome = unsafe {
            clfftExtEnqueueTransform(
                plan,
                CLFFT_FORWARD,
                queue,
                0,
                wait,
                first,
                last,
                data,
                offset,
                data,
                offset,
                tmp,
            )
        };
        status(outcome).map(|()| events.map(Event::new))
    }

    fn transform(&self, call: &Call, event: Option<&mut cl_event>) -> Status {
        // SAFETY: the objects are live, and the wait list has the length given.
        status(unsafe {
            clfftEnqueueTransform(
                self.0,
                CLFFT_FORWARD,
                1,
                &mut call.queue.get(),
                call.wait.len() as u32,
                if call.wait.is_empty() { null() } else { call.wait.as_ptr() },
                event.map_or(null_mut(), std::ptr::from_mut),
                &mut call.input.get(),
                &mut call.output.get(),
                call.tmp.map_or(null_mut(), ClMem::get),
            )
        })
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        // SAFETY: the pointer leads to one entry.
        unsafe { clfftDestroyPlan(&mut self.0) };
    }
}

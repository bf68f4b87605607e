//! The method, the same for every contender: how a transform is timed and its result sampled.

use std::time::{Duration, Instant};

use anyhow::Result;
use num_complex::Complex64;
use serde::{Deserialize, Serialize};

use crate::case::CaseKind;
use crate::case::job::Job;
use crate::case::workload::{ScalarPlace, Workload};
use crate::engine::{Memory, Runnable, TransformDirection, WorkloadBuffers};
use crate::reference::{self, Sample};
use crate::signal::{TestSignal, decode};

const TIMINGS: usize = 5;

/// Host time is taken over the first enqueues only, before a full queue can make them wait.
const HOST_TIMED_STEPS: u64 = 16;

/// Bits by which single-precision data may grow before it is replaced.
const HEADROOM_BITS: f64 = 110.0;
const HALF_HEADROOM_BITS: f64 = 12.0;

/// Microseconds for one transform of the whole batch.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    pub time_us: f64,
    /// The part that the calling thread spends in the enqueue.
    pub host_us: f64,
}

/// A complex number as bits, since JSON has no NaN.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Reading {
    re: u64,
    im: u64,
}

/// What a transform gave at its samples.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Readings {
    forward: Vec<Reading>,
    /// After the transform back, for a workload that alternates.
    restored: Vec<Reading>,
}

/// What `Readings` should be. It depends on the workload alone, so it serves all contenders.
pub struct Expected {
    forward: Vec<Complex64>,
    restored: Option<Vec<Complex64>>,
}

impl Expected {
    pub fn new(workload: &Workload, samples: &[Sample]) -> Self {
        let restored = workload.alternates().then(|| reference::input_at(workload, samples));
        Self { forward: reference::expected(workload, samples), restored }
    }

    /// The relative error of one transform: the forward one's, or half the round trip's if more.
    pub fn error(&self, readings: &Readings) -> f64 {
        let error = |found: &[Reading], expected: &[Complex64]| {
            let complex = |&Reading { re, im }: &Reading| {
                Complex64::new(f64::from_bits(re), f64::from_bits(im))
            };
            reference::relative_error(&found.iter().map(complex).collect::<Vec<_>>(), expected)
        };
        let round_trip =
            self.restored.as_ref().map_or(0.0, |input| error(&readings.restored, input));
        error(&readings.forward, &self.forward).max(round_trip / 2.0)
    }
}

/// A transform with buffers to run on.
pub struct Runner<'a> {
    workload: &'a Workload,
    memory: &'a dyn Memory,
    transform: &'a mut dyn Runnable,
    buffers: WorkloadBuffers,
}

impl<'a> Runner<'a> {
    pub fn new(
        workload: &'a Workload,
        memory: &'a dyn Memory,
        transform: &'a mut dyn Runnable,
    ) -> Result<Self> {
        Ok(Self {
            workload,
            memory,
            transform,
            buffers: WorkloadBuffers::reserve(workload, memory)?,
        })
    }

    /// Warms up, then takes the median of five timings that each last at least `least`.
    pub fn time(&mut self, least: Duration) -> Result<Timing> {
        // The first steps may compile kernels and allocate scratch.
        let mut steps = 1 + u64::from(self.workload.alternates());
        let pair = steps;
        self.time_steps(steps)?;
        loop {
            let step_us = self.time_steps(steps)?.time_us.max(0.1);
            let needed = least.as_secs_f64() * 1e6 / step_us;
            if steps as f64 >= needed {
                break;
            }
            steps = ((needed * 1.05).ceil() as u64).next_multiple_of(pair);
        }
        let timings = (0..TIMINGS).map(|_| self.time_steps(steps)).collect::<Result<Vec<_>>>()?;
        let median = |figure: fn(&Timing) -> f64| {
            let mut figures: Vec<f64> = timings.iter().map(figure).collect();
            figures.sort_by(f64::total_cmp);
            figures[TIMINGS / 2]
        };
        Ok(Timing { time_us: median(|t| t.time_us), host_us: median(|t| t.host_us) })
    }

    /// Transforms fresh input, and reads the result at `samples`.
    pub fn read(&mut self, samples: &[Sample]) -> Result<Readings> {
        if !self.workload.in_place {
            // What an earlier run left there must not pass for this one's result.
            for plane in 0..self.workload.output.values.planes() {
                let noise = TestSignal::noise(&self.workload.output, plane);
                self.memory.fill(self.buffers.output[plane], &noise)?;
            }
        }
        self.fill_input()?;
        self.transform.enqueue(&self.buffers, TransformDirection::Forward)?;
        let mut readings = Readings { forward: self.sample(samples, 1.0)?, restored: Vec::new() };
        if self.workload.alternates() {
            self.transform.enqueue(&self.buffers, TransformDirection::Backward)?;
            let gain =
                if self.transform.scales_backward() { 1 } else { self.workload.case.points() };
            readings.restored = self.sample(samples, gain as f64)?;
        }
        Ok(readings)
    }

    fn sample(&self, samples: &[Sample], gain: f64) -> Result<Vec<Reading>> {
        let (side, size) = (&self.workload.output, self.workload.case.scalar.bytes());
        let scalar = |ScalarPlace { plane, index }| -> Result<u64> {
            let bytes = &mut [0; 8][..size as usize];
            self.memory.read(self.buffers.output[plane], index * size, bytes)?;
            let value = decode(bytes) / gain;
            let is_level = self.workload.case.kind == CaseKind::Job(Job::Spectrogram);
            Ok(if is_level { 10f64.powf(value / 20.0) } else { value }.to_bits())
        };
        let element = |sample: &Sample| {
            let element = side.element(sample.transform, &sample.position);
            let im = side.imaginary_part(element).map_or(Ok(0), scalar)?;
            Ok(Reading { re: scalar(side.real_part(element))?, im })
        };
        samples.iter().map(element).collect()
    }

    fn fill_input(&self) -> Result<()> {
        let fill = |plane| {
            self.memory.fill(self.buffers.input[plane], &TestSignal::input(self.workload, plane))
        };
        (0..self.workload.input.values.planes()).try_for_each(fill)
    }

    /// Steps after which the input must be replaced, if repeating the transform makes it grow.
    fn steps_per_fill(&self) -> u64 {
        let steady = if self.workload.alternates() {
            self.transform.scales_backward()
        } else {
            !self.workload.in_place && self.transform.keeps_input()
        };
        if steady {
            return u64::MAX;
        }
        let half = self.workload.case.scalar.bytes() == 2;
        let headroom = if half { HALF_HEADROOM_BITS } else { HEADROOM_BITS };
        let bits_per_pair = (2.0 * self.workload.case.points() as f64).log2();
        (2 * (headroom / bits_per_pair) as u64).max(1)
    }

    fn time_steps(&mut self, steps: u64) -> Result<Timing> {
        let steps_per_fill = self.steps_per_fill();
        let host_steps = steps.min(steps_per_fill).min(HOST_TIMED_STEPS);
        self.fill_input()?;
        self.memory.finish()?;

        let start = Instant::now();
        let mut host = Duration::ZERO;
        for step in 0..steps {
            if step > 0 && step % steps_per_fill == 0 {
                self.fill_input()?;
            }
            let back = self.workload.alternates() && step % 2 == 1;
            let direction =
                if back { TransformDirection::Backward } else { TransformDirection::Forward };
            self.transform.enqueue(&self.buffers, direction)?;
            if step + 1 == host_steps {
                host = start.elapsed();
            }
        }
        self.memory.finish()?;
        let total = start.elapsed();

        // The refills are no part of the transform: time them alone, and take that off.
        let start = Instant::now();
        (0..(steps - 1) / steps_per_fill).try_for_each(|_| self.fill_input())?;
        self.memory.finish()?;
        let refills = if steps > steps_per_fill { start.elapsed() } else { Duration::ZERO };

        let micros = |time: Duration, steps: u64| time.as_secs_f64() * 1e6 / steps as f64;
        let time_us = micros(total.saturating_sub(refills), steps);
        Ok(Timing { time_us, host_us: micros(host, host_steps) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::host::Host;

    /// Grows its first scalar as an unscaled transform of 2^20 points grows them all.
    struct Unscaled {
        steps: u64,
    }

    impl Runnable for Unscaled {
        fn enqueue(&mut self, buffers: &WorkloadBuffers, _: TransformDirection) -> Result<()> {
            // SAFETY: the buffer is host memory that holds floats, and nothing else is using it.
            let first = unsafe { &mut *buffers.input[0].cast::<f32>() };
            *first *= 1024.0;
            assert!(first.is_normal(), "step {} gave {first}", self.steps);
            self.steps += 1;
            Ok(())
        }

        fn scales_backward(&self) -> bool {
            false
        }
    }

    #[test]
    fn data_that_grows_is_renewed_before_it_overflows() {
        let workload = Workload::with_batch(&"c2c:f32:1048576".parse().unwrap(), 1);
        let (memory, mut transform) = (Host::default(), Unscaled { steps: 0 });
        Runner::new(&workload, &memory, &mut transform).unwrap().time_steps(40).unwrap();
        assert_eq!(transform.steps, 40);
    }
}

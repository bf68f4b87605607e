//! The buffers that belong to a plan rather than to one call.

use clFFT::problem::Layout;
use fastrand::Rng;

use crate::case::{Case, Side};
use crate::expected::{self, Operands};
use crate::gpu::{Gpu, Guarded};
use crate::plan::Attached;
use crate::storage::Format;

pub struct Fixtures {
    /// The user data of the pre and post callbacks.
    counters: [Option<Guarded>; 2],
    /// The spectrum, the input's weights and the output's, each with its bytes.
    buffers: [Option<(Guarded, Vec<u8>)>; 3],
    /// As they are stored.
    pub operands: Operands,
}

impl Fixtures {
    pub fn new(gpu: &Gpu, case: &Case) -> Self {
        let counter = |(name, side): (&str, &Side)| {
            side.callback.filter(|callback| callback.counts)?;
            let mut words = vec![0; 4 * (1 + side.extent(&case.batches))];
            words[..4].copy_from_slice(&side.gain().to_ne_bytes());
            Some(Guarded::new(gpu, format!("{name} callback's counts"), &words, case.guarded))
        };
        let widest = case.called_again();
        let counters = [("pre", &widest.input), ("post", &widest.output)].map(counter);

        let upload = |name: &str, layout, values: &mut [[f64; 2]]| {
            let format = Format::native(case, layout);
            let mut planes = vec![vec![0; values.len() * format.element_bytes()]];
            for (element, value) in values.iter_mut().enumerate() {
                format.set(&mut planes, element, *value);
                *value = format.get(&planes, element);
            }
            let bytes = planes.pop().filter(|bytes| !bytes.is_empty())?;
            Some((Guarded::new(gpu, name.into(), &bytes, case.guarded), bytes))
        };
        let rng = &mut Rng::with_seed(!case.seed);
        let mut spectrum = expected::spectrum(case, rng);
        let [mut input, mut output] =
            [&case.input, &case.output].map(|side| expected::weights(case, side, rng));
        let is_real = case.spectrum.as_ref().is_some_and(|layout| layout.real)
            || case.has_real_signal() && case.halved_axis().is_none();
        let buffers = [
            upload(
                "spectrum",
                if is_real { Layout::Real } else { Layout::Interleaved },
                &mut spectrum,
            ),
            upload("input's weights", Layout::Real, &mut input),
            upload("output's weights", Layout::Real, &mut output),
        ];
        let weights = [input, output].map(|values| values.into_iter().map(|[re, _]| re).collect());
        Self { counters, buffers, operands: Operands { spectrum, weights } }
    }

    pub fn attached(&self) -> Attached<'_> {
        let [spectrum, weights @ ..] =
            self.buffers.each_ref().map(|own| own.as_ref().map(|(buffer, _)| buffer));
        Attached { user_data: self.counters.each_ref().map(Option::as_ref), spectrum, weights }
    }

    pub fn check_operands(&self, gpu: &Gpu) -> Result<(), String> {
        for (buffer, bytes) in self.buffers.iter().flatten() {
            if buffer.contents(gpu)? != *bytes {
                return Err(format!("the buffer of the {} was written", buffer.name));
            }
        }
        Ok(())
    }

    /// Checks that a side's callback was called for just these offsets, and clears its counts.
    pub fn check_calls(
        &self,
        gpu: &Gpu,
        side: usize,
        offsets: impl Iterator<Item = usize>,
    ) -> Result<(), String> {
        let Some(counter) = &self.counters[side] else { return Ok(()) };
        let mut bytes = counter.contents(gpu)?;
        let counts = &mut bytes[4..];
        let mut due = vec![0; counts.len() / 4];
        offsets.for_each(|offset| due[offset] += 1);
        for (offset, (count, due)) in counts.as_chunks().0.iter().zip(due).enumerate() {
            let count = u32::from_ne_bytes(*count);
            if count != due {
                return Err(format!("the {}: {count} at offset {offset}, for {due}", counter.name));
            }
        }
        counts.fill(0);
        counter.replace(gpu, &bytes);
        Ok(())
    }
}

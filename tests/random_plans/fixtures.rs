//! The buffers that belong to a plan rather than to one call.

use fastrand::Rng;

use crate::case::{Case, Side};
use crate::expected;
use crate::gpu::{Gpu, Guarded};
use crate::plan::Attached;
use crate::storage::Format;

pub struct Fixtures {
    /// The user data of the pre and post callbacks.
    counters: [Option<Guarded>; 2],
    spectrum_buffer: Option<(Guarded, Vec<u8>)>,
    /// As it is stored.
    pub spectrum: Vec<[f64; 2]>,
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

        let mut spectrum = expected::spectrum(case, &mut Rng::with_seed(!case.seed));
        let format = Format::spectrum(case);
        let mut planes = vec![vec![0; spectrum.len() * format.element_bytes()]];
        for (element, value) in spectrum.iter_mut().enumerate() {
            format.set(&mut planes, element, *value);
            *value = format.get(&planes, element);
        }
        let upload =
            |bytes: Vec<u8>| (Guarded::new(gpu, "spectrum".into(), &bytes, case.guarded), bytes);
        let spectrum_buffer = planes.pop().filter(|bytes| !bytes.is_empty()).map(upload);
        Self { counters, spectrum_buffer, spectrum }
    }

    pub fn attached(&self) -> Attached<'_> {
        Attached {
            user_data: self.counters.each_ref().map(Option::as_ref),
            spectrum: self.spectrum_buffer.as_ref().map(|(buffer, _)| buffer),
        }
    }

    pub fn check_spectrum(&self, gpu: &Gpu) -> Result<(), String> {
        match &self.spectrum_buffer {
            Some((buffer, bytes)) if buffer.contents(gpu)? != *bytes => {
                Err("the spectrum was written".into())
            }
            _ => Ok(()),
        }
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

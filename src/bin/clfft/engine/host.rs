//! Buffers in the process's own memory.

use std::cell::RefCell;

use anyhow::Result;

use super::{Memory, RawBuffer, SLOTS};
use crate::signal::TestSignal;

/// Aligned for any vector instruction.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct AlignedBytes([u8; 64]);

#[derive(Default)]
pub struct Host {
    slots: RefCell<[Vec<AlignedBytes>; SLOTS]>,
    /// The latest signal and its bytes. Copying them disturbs a timing less than making them.
    master: RefCell<Option<(TestSignal, Vec<u8>)>>,
}

impl Memory for Host {
    fn reserve(&self, slot: usize, bytes: u64) -> Result<RawBuffer> {
        let (slot, count) = (&mut self.slots.borrow_mut()[slot], (bytes as usize).div_ceil(64));
        if slot.len() < count {
            slot.try_reserve_exact(count - slot.len())?;
            slot.resize(count, AlignedBytes([0; 64]));
        }
        Ok(slot.as_mut_ptr().cast())
    }

    fn fill(&self, buffer: RawBuffer, signal: &TestSignal) -> Result<()> {
        let mut master = self.master.borrow_mut();
        master.take_if(|(held, _)| held != signal);
        let (_, bytes) = master.get_or_insert_with(|| {
            let mut bytes = vec![0; (signal.count * signal.scalar.bytes()) as usize];
            signal.write(0, &mut bytes);
            (*signal, bytes)
        });
        // SAFETY: the buffer was reserved for the side that the signal describes.
        unsafe { buffer.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    fn read(&self, buffer: RawBuffer, offset: u64, to: &mut [u8]) -> Result<()> {
        // SAFETY: samples lie inside the side that the buffer was reserved for.
        unsafe { buffer.cast::<u8>().add(offset as usize).copy_to(to.as_mut_ptr(), to.len()) };
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }

    fn release(&self) {
        self.slots.take();
        self.master.take();
    }
}

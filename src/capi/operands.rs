//! The buffers of a plan's spectrum and weights.

use super::buffers::{retain_in, unusable};
use super::types::*;
use crate::error::{Error, Result};
use crate::problem::{Operand, OperandSize, Region, Regions};
use crate::runtime::{BufferRef, OperandBuffer};

/// A caller's buffer that a plan can take.
pub struct Offered {
    buffer: OperandBuffer,
    whole: Region,
}

impl Offered {
    /// # Safety
    /// `raw` is null or live.
    pub unsafe fn new(
        context: cl_context,
        operand: Operand,
        raw: cl_mem,
        offset: u64,
    ) -> Result<Self> {
        let name = if operand == Operand::Spectrum { "spectrum" } else { "weights'" };
        // SAFETY: the caller's promise.
        let (buffer, borrowed) = unsafe { (retain_in(context, raw, name)?, BufferRef::new(raw)) };
        let (allocation, start) = borrowed.origin()?;
        let bytes = start..start + borrowed.bytes()?;
        let whole = Region { allocation: allocation as usize, start, bytes };
        Ok(Self { buffer: OperandBuffer { operand, buffer, offset }, whole })
    }
}

#[derive(Clone, Default)]
pub struct Operands {
    buffers: Vec<OperandBuffer>,
    /// All of each of those.
    wholes: Vec<Region>,
}

impl Operands {
    pub fn buffers(&self) -> &[OperandBuffer] {
        &self.buffers
    }

    fn find(&self, operand: Operand) -> Option<usize> {
        self.buffers.iter().position(|own| own.operand == operand)
    }

    /// With no `successor`, the operand is left without a buffer.
    pub fn replace(&mut self, operand: Operand, successor: Option<Offered>) {
        if let Some(index) = self.find(operand) {
            self.buffers.swap_remove(index);
            self.wholes.swap_remove(index);
        }
        if let Some(Offered { buffer, whole }) = successor {
            self.buffers.push(buffer);
            self.wholes.push(whole);
        }
    }

    pub fn set_offset(&mut self, operand: Operand, offset: u64) {
        if let Some(index) = self.find(operand) {
            self.buffers[index].offset = offset;
        }
    }

    /// That its buffer holds so much, and that the transform will not overwrite it.
    pub fn check(&self, size: &OperandSize, output: &Regions) -> Result<()> {
        let &OperandSize { operand, entries, entry_bytes } = size;
        let index = self.find(operand).ok_or_else(|| {
            unusable(format!(
                "the plan needs a buffer for {operand}: it was copied to another context, or set \
                 for host arrays"
            ))
        })?;
        let (offset, whole) = (self.buffers[index].offset, &self.wholes[index]);
        let needed = offset.saturating_add(entries).saturating_mul(entry_bytes);
        let (start, bytes) = (whole.start, whole.bytes.end - whole.start);
        if bytes < needed {
            let message = format!("the buffer of {operand} has {bytes} bytes, and needs {needed}");
            return Err(Error::opencl(CLFFT_INVALID_BUFFER_SIZE, message));
        }
        let read = Region { bytes: start + offset * entry_bytes..start + needed, ..*whole };
        if output.iter().flatten().any(|written| written.meets(&read)) {
            return Err(unusable(format!("the output would overwrite {operand}")));
        }
        Ok(())
    }
}

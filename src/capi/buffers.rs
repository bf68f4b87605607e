//! Checks the caller's buffers against what a transform addresses.
//!
//! Nothing is remembered about a buffer that the plan does not retain, because a released
//! buffer's handle can come back as another's.

use std::ptr::null_mut;

use opencl3::memory::CL_MEM_READ_ONLY;

use super::*;
use crate::error::{Error, Result};
use crate::problem::{CALLBACK_LIMIT, Footprint, Region, Regions};
use crate::runtime::{Buffer, BufferRef};

pub fn unusable(message: String) -> Error {
    Error::opencl(CLFFT_INVALID_MEM_OBJECT, message)
}

/// # Safety
/// `raw` is null or live.
unsafe fn borrow_in(context: cl_context, raw: cl_mem, name: &str) -> Result<BufferRef> {
    if raw.is_null() {
        return Err(unusable(format!("the {name} buffer is NULL")));
    }
    // SAFETY: the caller's promise.
    let buffer = unsafe { BufferRef::new(raw) };
    buffer.refuse_image(name)?;
    if buffer.context()? != context {
        let message = format!("the {name} buffer is not of the plan's context");
        return Err(Error::opencl(CLFFT_INVALID_CONTEXT, message));
    }
    Ok(buffer)
}

/// # Safety
/// `raw` is null or live.
pub unsafe fn retain_in(context: cl_context, raw: cl_mem, name: &str) -> Result<Buffer> {
    // SAFETY: the caller's promise.
    unsafe { borrow_in(context, raw, name).and_then(|_| Buffer::retain(raw)) }
}

/// The spectrum of a convolution.
#[derive(Clone)]
pub struct Spectrum {
    buffer: Buffer,
    whole: Region,
}

impl Spectrum {
    /// # Safety
    /// `raw` is null or live.
    pub unsafe fn new(context: cl_context, raw: cl_mem) -> Result<Self> {
        // SAFETY: the caller's promise.
        let (buffer, borrowed) =
            unsafe { (retain_in(context, raw, "spectrum")?, BufferRef::new(raw)) };
        let (allocation, start) = borrowed.origin()?;
        let bytes = start..start + borrowed.bytes()?;
        Ok(Self { buffer, whole: Region { allocation: allocation as usize, start, bytes } })
    }

    /// The buffer, if it holds `needed` bytes that the transform will not overwrite.
    pub fn checked(&self, needed: u64, output: &Regions) -> Result<cl_mem> {
        let Region { start, ref bytes, .. } = self.whole;
        if bytes.end - start < needed {
            let message =
                format!("the spectrum has {} bytes, and needs {needed}", bytes.end - start);
            return Err(Error::opencl(CLFFT_INVALID_BUFFER_SIZE, message));
        }
        let read = Region { bytes: start..start + needed, ..self.whole };
        if output.iter().flatten().any(|written| written.meets(&read)) {
            return Err(unusable("the output would overwrite the spectrum".into()));
        }
        Ok(self.buffer.raw())
    }
}

/// The buffers of one side, during one enqueue.
pub struct SideBuffers {
    /// Null where the side has no buffer.
    pub raw: [cl_mem; 2],
    bytes: [u64; 2],
    footprint: Footprint,
    offset: u64,
    name: &'static str,
}

impl SideBuffers {
    /// Reads the caller's array. What `known` has found out is not asked again.
    ///
    /// # Safety
    /// `array` is null, or holds the side's buffers, which are null or outlive the result.
    pub unsafe fn new(
        context: cl_context,
        array: *const cl_mem,
        (footprint, offset, name): (Footprint, u64, &'static str),
        known: Option<&Self>,
    ) -> Result<Self> {
        let mut side = Self { raw: [null_mut(); 2], bytes: [0; 2], footprint, offset, name };
        for part in 0..footprint.buffers {
            // SAFETY: the caller's promise.
            let raw = if array.is_null() { null_mut() } else { unsafe { *array.add(part) } };
            side.raw[part] = raw;
            side.bytes[part] = match known {
                _ if raw.is_null() && footprint.has_callback => continue,
                Some(known) if !raw.is_null() && known.raw[part] == raw => known.bytes[part],
                // SAFETY: the caller's promise.
                _ => unsafe { borrow_in(context, raw, name) }?.bytes()?,
            };
        }
        side.check_extent().map(|()| side)
    }

    fn check_extent(&self) -> Result<()> {
        let Self { footprint, name, .. } = self;
        let elements = footprint.elements.saturating_add(self.offset);
        if footprint.has_callback {
            if elements > CALLBACK_LIMIT {
                let message = format!("the {name} offset takes a callback's indices past 2^32");
                return Err(Error::not_implemented(message));
            }
            return Ok(());
        }
        let needed = elements.saturating_mul(footprint.element_bytes);
        match self.bytes[..footprint.buffers].iter().find(|&&bytes| bytes < needed) {
            Some(bytes) => Err(Error::opencl(
                CLFFT_INVALID_BUFFER_SIZE,
                format!("the {name} buffer has {bytes} bytes, and the plan addresses {needed}"),
            )),
            None => Ok(()),
        }
    }

    fn present(&self) -> impl Iterator<Item = (usize, BufferRef)> {
        let present = self.raw.into_iter().enumerate().filter(|(_, raw)| !raw.is_null());
        // SAFETY: `new` was promised that the buffers outlive `self`.
        present.map(|(part, raw)| (part, unsafe { BufferRef::new(raw) }))
    }

    /// A callback may leave its buffers alone, so it can be given any.
    pub fn check_writable(&self) -> Result<()> {
        if self.footprint.has_callback {
            return Ok(());
        }
        if self.raw[0] == self.raw[1] {
            return Err(unusable("the real and imaginary outputs are the same buffer".into()));
        }
        for (_, buffer) in self.present() {
            if buffer.flags()? & CL_MEM_READ_ONLY != 0 {
                return Err(unusable("the result would go to a CL_MEM_READ_ONLY buffer".into()));
            }
        }
        Ok(())
    }

    /// The byte of each buffer at which the side starts.
    pub fn start(&self) -> u64 {
        self.offset * self.footprint.element_bytes
    }

    pub fn regions(&self) -> Result<Regions> {
        let mut regions = [None, None];
        for (part, buffer) in self.present() {
            let (allocation, start) = buffer.origin()?;
            let whole = start..start + self.bytes[part];
            regions[part] = Some(self.footprint.region(allocation as usize, whole, self.offset));
        }
        Ok(regions)
    }
}

//! Checks the caller's buffers against what a transform addresses.
//!
//! Nothing is remembered about a buffer that the plan does not retain, because a released
//! buffer's handle can come back as another's.

use std::ptr::null_mut;

use opencl3::memory::CL_MEM_READ_ONLY;

use super::types::*;
use crate::error::{Error, Result};
use crate::problem::{CALLBACK_LIMIT, Footprint, Region, Regions};
use crate::runtime::{Buffer, BufferRef};

pub fn unusable(message: String) -> Error {
    Error::opencl(CLFFT_INVALID_MEM_OBJECT, message)
}

/// # Safety
/// `raw` is null or live.
#[inline(always)]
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

/// What one side of an enqueue addresses.
#[derive(Clone, Copy)]
pub struct SideOfCall<'a> {
    pub footprint: &'a Footprint,
    pub offset: u64,
    pub name: &'static str,
}

#[cold]
fn starts_too_early(SideOfCall { footprint, offset, name }: SideOfCall) -> Error {
    let message = format!(
        "the {name} offset is {offset}, and negative strides reach {} elements below it",
        footprint.before
    );
    Error::opencl(CLFFT_INVALID_BUFFER_SIZE, message)
}

/// The buffers of one side, during one enqueue.
pub struct SideBuffers<'a> {
    /// Null where the side has no buffer.
    pub raw: [cl_mem; 2],
    bytes: [u64; 2],
    side: SideOfCall<'a>,
}

impl<'a> SideBuffers<'a> {
    /// Reads the caller's array. What `known` has found out is not asked again.
    ///
    /// # Safety
    /// `array` is null, or holds the side's buffers, which are null or outlive the result.
    #[inline(always)]
    pub unsafe fn new(
        context: cl_context,
        array: *const cl_mem,
        side: SideOfCall<'a>,
        known: Option<&Self>,
    ) -> Result<Self> {
        let SideOfCall { footprint, name, .. } = side;
        let mut this = Self { raw: [null_mut(); 2], bytes: [0; 2], side };
        for part in 0..footprint.buffers {
            // SAFETY: the caller's promise.
            let raw = if array.is_null() { null_mut() } else { unsafe { *array.add(part) } };
            this.raw[part] = raw;
            this.bytes[part] = match known {
                _ if raw.is_null() && footprint.has_callback => continue,
                Some(known) if !raw.is_null() && known.raw[part] == raw => known.bytes[part],
                // SAFETY: the caller's promise.
                _ => unsafe { borrow_in(context, raw, name) }?.bytes()?,
            };
        }
        this.check_extent()?;
        Ok(this)
    }

    #[inline(always)]
    fn check_extent(&self) -> Result<()> {
        let SideOfCall { footprint, offset, name } = self.side;
        let elements = footprint.elements.saturating_add(offset);
        if offset < footprint.before {
            return Err(starts_too_early(self.side));
        }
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

    fn plane(&self, part: usize) -> Option<BufferRef> {
        // SAFETY: `new` was promised that the buffers outlive `self`.
        (!self.raw[part].is_null()).then(|| unsafe { BufferRef::new(self.raw[part]) })
    }

    /// A callback may leave its buffers alone, so it can be given any.
    pub fn check_writable(&self) -> Result<()> {
        if self.side.footprint.has_callback {
            return Ok(());
        }
        for part in 0..2 {
            let Some(buffer) = self.plane(part) else { continue };
            if buffer.flags()? & CL_MEM_READ_ONLY != 0 {
                return Err(unusable("the result would go to a CL_MEM_READ_ONLY buffer".into()));
            }
        }
        Ok(())
    }

    /// The byte of each buffer at which the side starts.
    pub fn start(&self) -> u64 {
        self.side.offset * self.side.footprint.element_bytes
    }

    #[inline(always)]
    pub fn regions(&self) -> Result<Regions> {
        Ok([self.region(0)?, self.region(1)?])
    }

    #[inline(always)]
    fn region(&self, part: usize) -> Result<Option<Region>> {
        let Some(buffer) = self.plane(part) else { return Ok(None) };
        let (allocation, start) = buffer.origin()?;
        let whole = start..start + self.bytes[part];
        Ok(Some(self.side.footprint.region(allocation as usize, whole, self.side.offset)))
    }
}

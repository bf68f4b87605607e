//! Moves a box between a host array and a device's buffer, a chunk at a time on several threads.

use std::ptr::null;

use opencl3::command_queue::{enqueue_read_buffer, enqueue_write_buffer};
use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE_INVALIDATE_REGION};
use opencl3::types::CL_NON_BLOCKING;

use super::copy::{CopyWay, Plane, copy};
use super::queue::{MappedMemory, Queue, enqueued, wait_for};
use super::view::{View, packed_strides};
use crate::error::Result;
use crate::opencl::{Buffer, Context, Event};
use crate::rounds::{BoxPieces, IndexBox};
use crate::threads::share;

/// Large enough to hide the cost of a command, and small enough to stay in a cache.
const CHUNK_BYTES: u64 = 4 << 20;

/// One thread's pinned memory. A driver would copy ordinary memory through its own, on one thread.
#[derive(Default)]
pub struct Copier {
    /// The upload that may still be reading the memory.
    pending: Option<Event>,
    pinned: Option<(MappedMemory, u64)>,
}

impl Copier {
    /// Room for a chunk, which no command is using.
    fn room(&mut self, context: &Context, queue: &Queue, bytes: u64) -> Result<*mut u8> {
        self.pending.take().as_ref().map_or(Ok(()), wait_for)?;
        let (mapping, _) = match self.pinned.take().filter(|pinned| pinned.1 >= bytes) {
            Some(pinned) => self.pinned.insert(pinned),
            None => {
                let size = bytes.next_power_of_two();
                self.pinned.insert((MappedMemory::pinned(context, queue, size)?, size))
            }
        };
        Ok(mapping.address())
    }
}

/// A box of one plane, which is packed from the start of `buffer`.
pub struct BoxCopy<'a> {
    pub way: CopyWay,
    pub view: &'a View,
    pub plane: Plane,
    pub region: &'a IndexBox,
    /// Of the dims in the buffer.
    pub order: &'a [usize],
    pub buffer: &'a Buffer,
    pub context: &'a Context,
    pub queue: &'a Queue,
}

/// A part of the box that is contiguous in the buffer.
struct Chunk<'a> {
    strides: &'a [i64],
    region: IndexBox,
    offset: usize,
    bytes: usize,
}

impl BoxCopy<'_> {
    /// Through pinned memory. An upload may still be under way when this returns.
    ///
    /// # Safety
    /// As for `copy`, and the buffer has room for the region.
    pub unsafe fn staged(&self, copiers: &mut [Copier]) -> Result<()> {
        let Self { way, view, plane, context, queue, .. } = *self;
        self.by_chunks(copiers, |copier, Chunk { region, strides, offset, bytes }| {
            let (pinned, mem) = (copier.room(context, queue, bytes as u64)?, self.buffer.raw());
            let (raw, data, blocks) = (queue.raw(), pinned.cast(), CL_NON_BLOCKING);
            // SAFETY: by this function's contract. The pinned memory holds the chunk, and is left
            // alone until the command is complete.
            unsafe {
                if way == CopyWay::Gather {
                    copy(way, view, plane, &region, pinned, strides);
                    let write =
                        enqueue_write_buffer(raw, mem, blocks, offset, bytes, data, 0, null());
                    copier.pending = Some(enqueued("clEnqueueWriteBuffer", write)?);
                    queue.flush()
                } else {
                    let read =
                        enqueue_read_buffer(raw, mem, blocks, offset, bytes, data, 0, null());
                    wait_for(&enqueued("clEnqueueReadBuffer", read)?)?;
                    copy(way, view, plane, &region, pinned, strides);
                    Ok(())
                }
            }
        })
    }

    /// Straight to or from a buffer that is in the host's memory.
    ///
    /// # Safety
    /// As for `staged`.
    pub unsafe fn mapped(&self, copiers: &mut [Copier]) -> Result<()> {
        let Self { way, view, plane, .. } = *self;
        let access =
            if way == CopyWay::Gather { CL_MAP_WRITE_INVALIDATE_REGION } else { CL_MAP_READ };
        let bytes = self.region.points() * view.element_bytes;
        let mapping = MappedMemory::new(self.queue, self.buffer, access, 0..bytes)?;
        self.by_chunks(copiers, |_, Chunk { region, strides, offset, .. }| {
            // SAFETY: by this function's contract, and chunks are disjoint.
            unsafe { copy(way, view, plane, &region, mapping.address().add(offset), strides) };
            Ok(())
        })?;
        mapping.unmap()
    }

    fn by_chunks(
        &self,
        copiers: &mut [Copier],
        work: impl Fn(&mut Copier, Chunk) -> Result<()> + Sync,
    ) -> Result<()> {
        let (extents, element_bytes) = (self.region.extents(), self.view.element_bytes);
        let chunks = BoxPieces::new(&extents, self.order, CHUNK_BYTES / element_bytes);
        let strides = packed_strides(self.order, &extents);
        let workers = copiers.iter_mut().take(chunks.count() as usize).collect();
        share(workers, 0..chunks.count(), |copier, index| {
            let within = chunks.get(index);
            let first: i64 = within.0.iter().zip(&strides).map(|(r, s)| r.start as i64 * s).sum();
            let offset = first as usize * element_bytes as usize;
            let bytes = (within.points() * element_bytes) as usize;
            work(
                copier,
                Chunk { region: within.moved_to(self.region), strides: &strides, offset, bytes },
            )
        })
    }
}

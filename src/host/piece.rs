//! Takes a piece through a lane: in, through its problem, and out.

use std::ops::Range;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering};

use opencl3::command_queue::{enqueue_map_buffer, enqueue_unmap_mem_object};
use opencl3::memory::{CL_MAP_READ, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR};
use opencl3::types::{CL_NON_BLOCKING, cl_mem, cl_mem_flags};

use super::copier::{BoxCopy, Copier};
use super::copy::{CopyWay, Plane};
use super::lane::Lane;
use super::queue::{Queue, create_buffer, enqueued};
use super::trip::{BufferNeed, BufferRole, Carried, Transport, Trip, WINDOW_ALIGNMENT};
use super::twiddles::FourStepTwiddles;
use super::view::Store;
use crate::error::Result;
use crate::opencl::Buffer;
use crate::problem::{Operand, Sides};
use crate::rounds::IndexBox;
use crate::runtime::{Baked, OperandBuffer, Request};

/// What all pieces of a call have in common.
pub struct Common<'a> {
    /// The address of a plane's element 0.
    pub address: &'a dyn Fn(Store, usize) -> *mut u8,
    /// Its queue, data and scratch are replaced for each piece.
    pub request: Request<'a>,
    pub shares_memory: bool,
    /// Set before anything is written to the caller's arrays.
    pub has_written: &'a AtomicBool,
}

// SAFETY: it holds only addresses and OpenCL handles, which belong to no thread.
unsafe impl Sync for Common<'_> {}

/// A lane during one trip.
pub struct LaneTrip<'a> {
    pub lane: &'a mut Lane,
    pub copiers: &'a mut [Copier],
    pub common: &'a Common<'a>,
    pub trip: &'a Trip,
    pub needs: &'a [BufferNeed],
    pub twiddle_tables: &'a [u8],
    pub scale: f64,
    /// The last piece that it took.
    pub previous: Option<IndexBox>,
}

/// A piece's part of an array, on the device.
#[derive(Clone, Default)]
struct OnDevice {
    planes: Vec<Buffer>,
    /// Of the piece's first corner, in bytes.
    corner: u64,
}

impl OnDevice {
    fn raw(&self) -> [cl_mem; 2] {
        [0, 1].map(|plane| self.planes.get(plane).map_or(null_mut(), Buffer::raw))
    }
}

impl LaneTrip<'_> {
    /// # Safety
    /// `baked` is the problem of this piece's shape. The call's arrays hold all that their views
    /// address, and no other thread touches the piece's part of them. After a failure, the queue is
    /// finished before they are let go.
    pub unsafe fn take(&mut self, piece: IndexBox, baked: &Baked) -> Result<()> {
        let Trip { source, target, operands, twiddles, direction, .. } = self.trip;
        if let Some(twiddles) = twiddles {
            if self.previous.is_none() {
                self.lane.write(
                    BufferRole::Twiddles,
                    FourStepTwiddles::CORNER_BYTES,
                    self.twiddle_tables,
                )?;
            }
            self.lane.write(BufferRole::Twiddles, 0, &twiddles.corner(&piece))?;
        }
        // SAFETY: by this function's contract, and the buffers were made for the largest piece.
        unsafe {
            let Sides { input, output } = self.place_data(&piece)?;
            self.carry(CopyWay::Gather, source, &piece, &input)?;
            let bring = |(operand, carried): &_| self.bring(*operand, carried, &piece);
            let operands = operands.iter().map(bring).collect::<Result<Vec<_>>>()?;
            if target.transport == Transport::Window {
                self.note_writing();
            }
            baked.enqueue(&Request {
                input: input.raw(),
                output: output.raw(),
                input_offset: input.corner / source.view.element_bytes,
                output_offset: output.corner / target.view.element_bytes,
                scratch: self.own(BufferRole::Scratch),
                operands: &operands,
                post_data: self.own(BufferRole::Twiddles),
                direction: *direction,
                scale: self.scale,
                queue: self.lane.queue_info(),
                ..self.common.request
            })?;
            self.note_writing();
            self.carry(CopyWay::Scatter, target, &piece, &output)?;
        }
        self.previous = Some(piece);
        // Otherwise the download has been waited for, and nothing follows it.
        if self.common.shares_memory { self.lane.queue.finish() } else { Ok(()) }
    }

    fn note_writing(&self) {
        if self.trip.target.view.store != Store::Intermediate {
            self.common.has_written.store(true, Ordering::Relaxed);
        }
    }

    /// Null unless the trip needs it.
    fn own(&self, role: BufferRole) -> cl_mem {
        let is_needed = self.needs.iter().any(|need| need.role == role);
        if is_needed { self.lane.buffer(role).raw() } else { null_mut() }
    }

    unsafe fn place_data(&self, piece: &IndexBox) -> Result<Sides<OnDevice>> {
        let Trip { source, target, in_place, .. } = self.trip;
        let (read, written) = (source.bytes_spanned(piece), target.bytes_spanned(piece));
        let (input, output) =
            (|plane| BufferRole::Input { plane }, |plane| BufferRole::Output { plane });
        // SAFETY: by the contract of `take`.
        unsafe {
            if *in_place {
                let both = read.start.min(written.start)..read.end.max(written.end);
                let both = self.place(source, piece, input, both, CL_MEM_READ_WRITE)?;
                return Ok(Sides { input: both.clone(), output: both });
            }
            Ok(Sides {
                input: self.place(source, piece, input, read, CL_MEM_READ_ONLY)?,
                output: self.place(target, piece, output, written, CL_MEM_READ_WRITE)?,
            })
        }
    }

    /// Puts the piece's part of an operand on the device, unless it is there.
    unsafe fn bring(
        &mut self,
        operand: Operand,
        carried: &Carried,
        piece: &IndexBox,
    ) -> Result<OperandBuffer> {
        let (bytes, entry_bytes) = (carried.bytes_spanned(piece), carried.view.element_bytes);
        if carried.transport == Transport::Resident {
            let mut own = self.common.request.operand(operand).clone();
            own.offset += carried.corner(piece) as u64 / entry_bytes;
            return Ok(own);
        }
        let role = |_| BufferRole::Operand(operand);
        // SAFETY: by the contract of `take`.
        let mut placed = unsafe { self.place(carried, piece, role, bytes, CL_MEM_READ_ONLY) }?;
        if self.previous.as_ref().is_none_or(|old| carried.region(old) != carried.region(piece)) {
            // SAFETY: by the contract of `take`.
            unsafe { self.carry(CopyWay::Gather, carried, piece, &placed) }?;
        }
        let offset = placed.corner / entry_bytes;
        Ok(OperandBuffer { operand, buffer: placed.planes.remove(0), offset })
    }

    /// The lane's buffers of that role, or else windows onto `bytes` with that `access`.
    unsafe fn place(
        &self,
        carried: &Carried,
        piece: &IndexBox,
        role: impl Fn(usize) -> BufferRole,
        bytes: Range<i64>,
        access: cl_mem_flags,
    ) -> Result<OnDevice> {
        let (view, corner) = (&carried.view, carried.corner(piece));
        if carried.transport != Transport::Window {
            let planes = (0..view.planes()).map(|plane| self.lane.buffer(role(plane)).clone());
            let corner =
                if carried.transport == Transport::Span { corner - bytes.start } else { 0 };
            return Ok(OnDevice { planes: planes.collect(), corner: corner as u64 });
        }
        let array = |plane| (self.common.address)(view.store, plane);
        let start =
            bytes.start - (array(0) as i64 + bytes.start).rem_euclid(WINDOW_ALIGNMENT as i64);
        let window = |plane| {
            let (host, size) = (array(plane).wrapping_offset(start as isize), bytes.end - start);
            let flags = access | CL_MEM_USE_HOST_PTR;
            // SAFETY: by the contract of `take`. Any bytes before the array are in the same aligned
            // block as its first, so they can be read, and nothing writes them.
            unsafe { create_buffer(&self.lane.context, flags, size as u64, host.cast()) }
        };
        let planes = (0..view.planes()).map(window).collect::<Result<_>>()?;
        Ok(OnDevice { planes, corner: (corner - start) as u64 })
    }

    /// Brings the device's copy of the piece up to date, or the host's.
    unsafe fn carry(
        &mut self,
        way: CopyWay,
        carried: &Carried,
        piece: &IndexBox,
        on_device: &OnDevice,
    ) -> Result<()> {
        let Lane { context, queue, .. } = &*self.lane;
        let flattened;
        let (view, region, order) = match (carried.transport, way) {
            (Transport::Window, CopyWay::Gather) | (Transport::Resident, _) => return Ok(()),
            (Transport::Window, CopyWay::Scatter) => {
                let (bytes, corner) = (carried.bytes_spanned(piece), carried.corner(piece));
                let within = |byte: i64| (on_device.corner as i64 + byte - corner) as u64;
                let reveal = |window| reveal(queue, window, within(bytes.start)..within(bytes.end));
                return on_device.planes.iter().try_for_each(reveal);
            }
            (Transport::Span, _) => {
                flattened = carried.view.flattened(&carried.region(piece));
                (&flattened, flattened.patches[0].region.clone(), &flattened.order)
            }
            (Transport::Packed, _) => (&carried.view, carried.region(piece), &carried.order),
        };
        for (index, buffer) in on_device.planes.iter().enumerate() {
            let plane = Plane { address: (self.common.address)(view.store, index), index };
            let copy = BoxCopy { way, view, plane, region: &region, order, buffer, context, queue };
            // SAFETY: by the contract of `take`.
            unsafe {
                match self.common.shares_memory {
                    true => copy.mapped(self.copiers)?,
                    false => copy.staged(self.copiers)?,
                }
            }
        }
        Ok(())
    }
}

/// OpenCL promises that the host sees what a device wrote in a window only once it is mapped.
fn reveal(queue: &Queue, window: &Buffer, bytes: Range<u64>) -> Result<()> {
    let (queue, window, mut address) = (queue.raw(), window.raw(), null_mut());
    let (offset, size) = (bytes.start as usize, (bytes.end - bytes.start) as usize);
    // SAFETY: both objects are live, the driver checks the range, and the address is not used.
    unsafe {
        let (to, blocks) = (&mut address, CL_NON_BLOCKING);
        let map =
            enqueue_map_buffer(queue, window, blocks, CL_MAP_READ, offset, size, to, 0, null());
        enqueued("clEnqueueMapBuffer", map)?;
        let unmap = enqueue_unmap_mem_object(queue, window, address, 0, null());
        enqueued("clEnqueueUnmapMemObject", unmap).map(drop)
    }
}

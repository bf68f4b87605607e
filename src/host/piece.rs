//! Takes a piece through a lane: in, through its problems, and out.

use std::ops::Range;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering};

use opencl3::command_queue::{enqueue_map_buffer, enqueue_unmap_mem_object};
use opencl3::memory::{CL_MAP_READ, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR};
use opencl3::types::{CL_NON_BLOCKING, cl_mem, cl_mem_flags};

use super::copier::{BoxCopy, Copier};
use super::copy::{Plane, Way};
use super::factors::Twiddles;
use super::lane::Lane;
use super::queue::{Queue, create_buffer, enqueued};
use super::trip::{Need, Operand, Role, Step, Transport, Trip, WINDOW_ALIGNMENT};
use super::view::Store;
use crate::error::Result;
use crate::opencl::Buffer;
use crate::problem::{self, Direction};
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
    pub needs: &'a [Need],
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

struct Placed {
    input: OnDevice,
    output: OnDevice,
    spectrum: OnDevice,
}

impl LaneTrip<'_> {
    /// `baked` has the plan of each step, for this piece's shape.
    ///
    /// # Safety
    /// The call's arrays hold all that their views address, and no other thread touches the
    /// piece's part of them. After a failure, the queue is finished before they are let go.
    pub unsafe fn take(&mut self, piece: IndexBox, baked: &[Baked]) -> Result<()> {
        let Trip { source, target, spectrum, twiddles, steps, .. } = self.trip;
        if let Some(twiddles) = twiddles {
            if self.previous.is_none() {
                self.lane.write(Role::Twiddles, Twiddles::CORNER_BYTES, self.twiddle_tables)?;
            }
            self.lane.write(Role::Twiddles, 0, &twiddles.corner(&piece))?;
        }
        let is_new = |spectrum: &&Operand| {
            self.previous.as_ref().is_none_or(|old| spectrum.region(old) != spectrum.region(&piece))
        };
        let new_spectrum = spectrum.as_ref().filter(is_new);
        // SAFETY: by this function's contract, and the buffers were made for the largest piece.
        unsafe {
            let placed = self.place(&piece)?;
            self.carry(Way::Gather, source, &piece, &placed.input)?;
            if let Some(spectrum) = new_spectrum {
                self.carry(Way::Gather, spectrum, &piece, &placed.spectrum)?;
            }
            if target.transport == Transport::Window {
                self.note_writing();
            }
            let own = placed.spectrum.planes.first().map(|buffer| OperandBuffer {
                operand: problem::Operand::Spectrum,
                buffer: buffer.clone(),
                offset: 0,
            });
            for (&step, baked) in steps.iter().zip(baked) {
                baked.enqueue(&self.request(step, &placed, own.as_slice()))?;
            }
            self.note_writing();
            self.carry(Way::Scatter, target, &piece, &placed.output)?;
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

    fn request<'a>(
        &'a self,
        step: Step,
        Placed { input, output, .. }: &Placed,
        spectrum: &'a [OperandBuffer],
    ) -> Request<'a> {
        let own = |role| match self.needs.iter().any(|need| need.role == role) {
            true => self.lane.buffer(role).raw(),
            false => null_mut(),
        };
        let whole = Request {
            queue: self.lane.queue_info(),
            input: input.raw(),
            output: output.raw(),
            input_offset: input.corner / self.trip.source.view.element_bytes,
            output_offset: output.corner / self.trip.target.view.element_bytes,
            scratch: own(Role::Scratch),
            operands: if spectrum.is_empty() { self.common.request.operands } else { spectrum },
            post_data: own(Role::Twiddles),
            direction: self.trip.direction,
            scale: self.scale,
            ..self.common.request
        };
        let product = [own(Role::Product), null_mut()];
        match step {
            Step::Whole => whole,
            Step::ToProduct => Request {
                output: product,
                output_offset: 0,
                post_data: whole.operands[0].buffer.raw(),
                ..whole
            },
            Step::FromProduct => {
                Request { input: product, input_offset: 0, direction: Direction::Backward, ..whole }
            }
        }
    }

    unsafe fn place(&self, piece: &IndexBox) -> Result<Placed> {
        let Trip { source, target, spectrum, in_place, .. } = self.trip;
        let on_device = |operand, role: fn(usize) -> Role, bytes, access| {
            // SAFETY: by the contract of `take`.
            unsafe { self.on_device(operand, piece, role, bytes, access) }
        };
        let (read, written) = (source.bytes_spanned(piece), target.bytes_spanned(piece));
        let (input, output) = (|plane| Role::Input { plane }, |plane| Role::Output { plane });
        let (input, output) = if *in_place {
            let both = read.start.min(written.start)..read.end.max(written.end);
            let both = on_device(source, input, both, CL_MEM_READ_WRITE)?;
            (both.clone(), both)
        } else {
            let input = on_device(source, input, read, CL_MEM_READ_ONLY)?;
            (input, on_device(target, output, written, CL_MEM_READ_WRITE)?)
        };
        let spectrum = spectrum.as_ref().map(|spectrum| {
            on_device(spectrum, |_| Role::Spectrum, spectrum.bytes_spanned(piece), CL_MEM_READ_ONLY)
        });
        Ok(Placed { input, output, spectrum: spectrum.transpose()?.unwrap_or_default() })
    }

    /// The lane's buffers of that role, or else windows onto `bytes` with that `access`.
    unsafe fn on_device(
        &self,
        operand: &Operand,
        piece: &IndexBox,
        role: fn(usize) -> Role,
        bytes: Range<i64>,
        access: cl_mem_flags,
    ) -> Result<OnDevice> {
        let view = &operand.view;
        let array = |plane| (self.common.address)(view.store, plane);
        // The byte of the array with which the buffers start, were they not packed.
        let start = match operand.transport {
            Transport::Packed => operand.corner(piece),
            Transport::Span => bytes.start,
            Transport::Window => {
                bytes.start - (array(0) as i64 + bytes.start).rem_euclid(WINDOW_ALIGNMENT as i64)
            }
        };
        let buffer = |plane| match operand.transport {
            Transport::Packed | Transport::Span => Ok(self.lane.buffer(role(plane)).clone()),
            // SAFETY: by the contract of `take`. Any bytes before the array are in the same aligned
            // block as its first, so they can be read, and nothing writes them.
            Transport::Window => unsafe {
                let (host, size) =
                    (array(plane).wrapping_offset(start as isize), bytes.end - start);
                let flags = access | CL_MEM_USE_HOST_PTR;
                create_buffer(&self.lane.context, flags, size as u64, host.cast())
            },
        };
        let planes = (0..view.planes()).map(buffer).collect::<Result<_>>()?;
        Ok(OnDevice { planes, corner: (operand.corner(piece) - start) as u64 })
    }

    /// Brings the device's copy of the piece up to date, or the host's.
    unsafe fn carry(
        &mut self,
        way: Way,
        operand: &Operand,
        piece: &IndexBox,
        on_device: &OnDevice,
    ) -> Result<()> {
        let Lane { context, queue, .. } = &*self.lane;
        let flattened;
        let (view, region) = match (operand.transport, way) {
            (Transport::Window, Way::Gather) => return Ok(()),
            (Transport::Window, Way::Scatter) => {
                let (bytes, corner) = (operand.bytes_spanned(piece), operand.corner(piece));
                let within = |byte: i64| (on_device.corner as i64 + byte - corner) as u64;
                let reveal = |window| reveal(queue, window, within(bytes.start)..within(bytes.end));
                return on_device.planes.iter().try_for_each(reveal);
            }
            (Transport::Span, _) => {
                flattened = operand.view.flattened(&operand.region(piece));
                (&flattened, flattened.patches[0].region.clone())
            }
            (Transport::Packed, _) => (&operand.view, operand.region(piece)),
        };
        for (index, buffer) in on_device.planes.iter().enumerate() {
            let plane = Plane { address: (self.common.address)(view.store, index), index };
            let copy = BoxCopy { way, view, plane, region: &region, buffer, context, queue };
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

//! Moves a rank's data from one box to another.
//!
//! The device packs each parcel as it copies it to pinned host memory, and unpacks it on the way
//! back, so MPI only sees plain bytes of host memory. What the rank keeps never leaves the device.

use std::ptr::null;

use mpi::ffi;
use opencl3::command_queue::{
    enqueue_copy_buffer_rect, enqueue_read_buffer_rect, enqueue_write_buffer_rect,
};
use opencl3::types::{CL_NON_BLOCKING, cl_mem};

use crate::error::{Result, contain};
use crate::itinerary::{MOST_MESSAGE_BYTES, Task};
use crate::queue::{MappedMemory, Queue, enqueued, wait_for};
use crate::rounds::IndexBox;
use crate::rounds::ranks::{Holding, Parcel, RankStep};
use crate::team::Team;

/// The host memory that all of a plan's exchanges use in turn.
pub struct Staging {
    pub outgoing: MappedMemory,
    pub incoming: MappedMemory,
}

/// A part of a packed box, in the terms of OpenCL's rectangular copies.
struct Rectangles {
    /// One for each array of a 3D batch. In 2D the batch is the third axis.
    origins: Vec<[usize; 3]>,
    size: [usize; 3],
    row_pitch: usize,
    slice_pitch: usize,
}

impl Rectangles {
    fn new(task: &Task, holding: &Holding, part: &IndexBox) -> Self {
        let three = |mut list: Vec<u64>, for_2d: u64| {
            list[0] *= task.element_bytes(holding);
            list.push(for_2d);
            [list[0], list[1], list[2]].map(|value| value as usize)
        };
        let starts = part.0.iter().zip(&holding.region.0).map(|(a, b)| a.start - b.start);
        let [x, y, z] = three(starts.collect(), 0);
        let [row_pitch, rows, slices] = three(holding.region.extents(), task.batch);
        let arrays = if part.0.len() == 3 { task.batch as usize } else { 1 };
        Self {
            origins: (0..arrays).map(|array| [x, y, z + array * slices]).collect(),
            size: three(part.extents(), task.batch),
            row_pitch,
            slice_pitch: row_pitch * rows,
        }
    }

    /// Each origin, with the address of its bytes if they are all packed from `host` on.
    fn packed_at(&self, host: *mut u8) -> impl Iterator<Item = (&[usize; 3], *mut u8)> {
        let bytes: usize = self.size.iter().product();
        self.origins
            .iter()
            .enumerate()
            .map(move |(i, origin)| (origin, host.wrapping_add(i * bytes)))
    }
}

/// A parcel, where it waits in host memory, and its persistent requests.
struct Shipment {
    rectangles: Rectangles,
    host: *mut u8,
    requests: Vec<ffi::MPI_Request>,
}

#[derive(Clone, Copy)]
enum Way {
    Send,
    Receive,
}

impl Shipment {
    /// Lays the parcels end to end in `staging`, which has room for them.
    fn all(
        team: &Team,
        task: &Task,
        holding: &Holding,
        parcels: &[Parcel],
        staging: Option<&MappedMemory>,
        way: Way,
    ) -> Vec<Self> {
        let mut used = 0;
        let shipment = |Parcel { peer, region }: &Parcel| {
            let bytes = task.bytes_within(holding, region);
            let start = staging.expect("a parcel is never empty").address();
            let host = start.wrapping_add(used as usize);
            used += bytes;
            let request = |first: u64| {
                let data = host.wrapping_add(first as usize).cast();
                let count = (bytes - first).min(MOST_MESSAGE_BYTES) as i32;
                let (peer, comm) = (*peer as i32, team.raw());
                // SAFETY: the plan frees the request before the staging memory and communicator.
                // Messages between two ranks match in the order of their starts, so need no tags.
                unsafe {
                    let (byte, mut made) = (ffi::RSMPI_UINT8_T, ffi::RSMPI_REQUEST_NULL);
                    match way {
                        Way::Send => {
                            ffi::MPI_Send_init(data, count, byte, peer, 0, comm, &mut made)
                        }
                        Way::Receive => {
                            ffi::MPI_Recv_init(data, count, byte, peer, 0, comm, &mut made)
                        }
                    };
                    made
                }
            };
            let requests = (0..bytes).step_by(MOST_MESSAGE_BYTES as usize).map(request).collect();
            Self { rectangles: Rectangles::new(task, holding, region), host, requests }
        };
        parcels.iter().map(shipment).collect()
    }

    /// One by one, since `MPI_Startall` may take them in any order.
    fn start(&mut self) {
        for request in &mut self.requests {
            // SAFETY: the request is live and inactive, and the device is not using its memory.
            unsafe { ffi::MPI_Start(request) };
        }
    }

    fn complete(&mut self) {
        for request in &mut self.requests {
            // SAFETY: the request is live.
            unsafe { ffi::MPI_Wait(request, ffi::RSMPI_STATUS_IGNORE) };
        }
    }

    /// Returns when the parcel is in host memory.
    unsafe fn download(&self, queue: &Queue, buffer: cl_mem) -> Result<()> {
        let Rectangles { size, row_pitch, slice_pitch, .. } = self.rectangles;
        let mut last = None;
        for (origin, host) in self.rectangles.packed_at(self.host) {
            // SAFETY: the buffer holds its box, and the staging memory holds the parcel.
            last = Some(enqueued("clEnqueueReadBufferRect", unsafe {
                enqueue_read_buffer_rect(
                    queue.raw(),
                    buffer,
                    CL_NON_BLOCKING,
                    origin.as_ptr(),
                    [0; 3].as_ptr(),
                    size.as_ptr(),
                    row_pitch,
                    slice_pitch,
                    0,
                    0,
                    host.cast(),
                    0,
                    null(),
                )
            })?);
        }
        last.as_ref().map_or(Ok(()), wait_for)
    }

    unsafe fn upload(&self, queue: &Queue, buffer: cl_mem) -> Result<()> {
        let Rectangles { size, row_pitch, slice_pitch, .. } = self.rectangles;
        for (origin, host) in self.rectangles.packed_at(self.host) {
            // SAFETY: as for `download`. The queue is finished before that memory is used again.
            enqueued("clEnqueueWriteBufferRect", unsafe {
                enqueue_write_buffer_rect(
                    queue.raw(),
                    buffer,
                    CL_NON_BLOCKING,
                    origin.as_ptr(),
                    [0; 3].as_ptr(),
                    size.as_ptr(),
                    row_pitch,
                    slice_pitch,
                    0,
                    0,
                    host.cast(),
                    0,
                    null(),
                )
            })?;
        }
        queue.flush()
    }
}

impl Drop for Shipment {
    fn drop(&mut self) {
        for request in &mut self.requests {
            // SAFETY: the request is live and inactive, and is not used again.
            unsafe { ffi::MPI_Request_free(request) };
        }
    }
}

/// What the rank keeps, in its old box and in its new one.
struct Kept {
    from: Rectangles,
    to: Rectangles,
}

impl Kept {
    unsafe fn copy(&self, queue: &Queue, source: cl_mem, target: cl_mem) -> Result<()> {
        let Self { from, to } = self;
        for (source_origin, target_origin) in from.origins.iter().zip(&to.origins) {
            // SAFETY: each buffer holds its box.
            enqueued("clEnqueueCopyBufferRect", unsafe {
                enqueue_copy_buffer_rect(
                    queue.raw(),
                    source,
                    target,
                    source_origin.as_ptr(),
                    target_origin.as_ptr(),
                    from.size.as_ptr(),
                    from.row_pitch,
                    from.slice_pitch,
                    to.row_pitch,
                    to.slice_pitch,
                    0,
                    null(),
                )
            })?;
        }
        Ok(())
    }
}

pub struct Exchange {
    kept: Option<Kept>,
    sends: Vec<Shipment>,
    receives: Vec<Shipment>,
}

impl Exchange {
    /// `staging` has room for the parcels, and it and the team outlive the result.
    pub fn new(
        team: &Team,
        task: &Task,
        RankStep { from, to, .. }: &RankStep,
        sends: &[Parcel],
        receives: &[Parcel],
        staging: Option<&Staging>,
    ) -> Self {
        let common = from.region.intersection(&to.region);
        let within = |holding| Rectangles::new(task, holding, &common);
        let outgoing = staging.map(|staging| &staging.outgoing);
        let incoming = staging.map(|staging| &staging.incoming);
        Self {
            kept: (!common.is_empty()).then(|| Kept { from: within(from), to: within(to) }),
            sends: Shipment::all(team, task, from, sends, outgoing, Way::Send),
            receives: Shipment::all(team, task, to, receives, incoming, Way::Receive),
        }
    }

    /// Sends and receives every message even if `progress` has failed, so that no peer hangs.
    ///
    /// # Safety
    /// The buffers are live and apart, and each holds its box.
    pub unsafe fn run(
        &mut self,
        queue: &Queue,
        source: cl_mem,
        target: cl_mem,
        progress: &mut Progress,
    ) {
        // The last exchange's uploads must have left the staging memory.
        progress.attempt(|| queue.finish());
        self.receives.iter_mut().for_each(Shipment::start);
        if let Some(kept) = &self.kept {
            // SAFETY: by this function's contract.
            progress.attempt(|| unsafe { kept.copy(queue, source, target) });
        }
        for send in &mut self.sends {
            // SAFETY: by this function's contract.
            progress.attempt(|| unsafe { send.download(queue, source) });
            send.start();
        }
        // Ranks send to their successors first, so parcels come first from our predecessors.
        for receive in self.receives.iter_mut().rev() {
            receive.complete();
            // SAFETY: by this function's contract.
            progress.attempt(|| unsafe { receive.upload(queue, target) });
        }
        self.sends.iter_mut().for_each(Shipment::complete);
    }
}

/// The outcome of a rank's work on its device. After the first failure, that work is skipped.
pub struct Progress(pub Result<()>);

impl Progress {
    pub fn attempt(&mut self, work: impl FnOnce() -> Result<()>) {
        if self.0.is_ok() {
            self.0 = contain(work);
        }
    }
}

//! One call on host arrays: finds its route, and makes the trips.

use std::sync::atomic::AtomicBool;

use opencl3::error_codes::{
    CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES,
};
use opencl3::memory::CL_MAP_READ;

use super::copier::Copier;
use super::piece::{Common, LaneTrip};
use super::queue::{MappedMemory, Queue};
use super::resources::Resources;
use super::route::{BakedTrip, Route, RouteKey};
use super::trip::{Transport, WINDOW_ALIGNMENT};
use super::view::Store;
use crate::error::{Error, ErrorKind, Result};
use crate::log;
use crate::opencl::{Context, Device};
use crate::problem::{Direction, Footprint, Operand, Placement, Problem, Transform};
use crate::rounds::IndexBox;
use crate::runtime::Request;
use crate::threads::share;

/// A plan keeps this many, which is both directions in place and out of place.
const KEPT_ROUTES: usize = 4;
/// A device that cannot spare this much is not asked again for less.
const LEAST_RETRIED_BYTES: u64 = 16 << 20;

/// The address of element 0 of each plane. The second is null unless the data is planar.
pub type PlaneAddresses = [*mut u8; 2];

#[derive(Clone, Copy)]
pub struct HostOperand {
    pub operand: Operand,
    /// Of the entry at its offset.
    pub address: *const u8,
}

pub struct Call<'a> {
    /// It has no callbacks.
    pub transform: &'a Transform,
    /// Of the arrays.
    pub placement: Placement,
    pub direction: Direction,
    /// No two are the same.
    pub devices: Vec<Device>,
    /// On the memory of each device. `None` is half of it, or less if that cannot be had.
    pub cap: Option<u64>,
    pub input: PlaneAddresses,
    pub output: PlaneAddresses,
    /// The request has buffers for the others.
    pub operands: Vec<HostOperand>,
    /// As for an enqueue, apart from its queue, data and scratch.
    pub request: Request<'a>,
}

/// The routes that a plan has taken, the latest first.
#[derive(Default)]
pub struct Routes(Vec<(RouteKey, Route)>);

impl Routes {
    fn get(&mut self, context: &Context, key: RouteKey) -> Result<&Route> {
        match self.0.iter().position(|known| known.0 == key) {
            Some(index) => self.0[..=index].rotate_right(1),
            None => {
                let route = Route::new(context, &key)?;
                self.0.truncate(KEPT_ROUTES - 1);
                self.0.insert(0, (key, route));
            }
        }
        Ok(&self.0[0].1)
    }
}

/// Uninitialised host memory that is aligned for a window.
struct HostMemory(Vec<AlignedBlock>);

#[repr(align(16))]
struct AlignedBlock(#[expect(dead_code)] u128);

impl HostMemory {
    fn new(bytes: u64) -> Result<Self> {
        let mut blocks = Vec::new();
        let count = usize::try_from(bytes.div_ceil(size_of::<AlignedBlock>() as u64));
        blocks.try_reserve_exact(count.unwrap_or(usize::MAX)).map_err(|_| {
            let message = format!("the host cannot spare {bytes} bytes beyond the arrays");
            Error::opencl(CL_OUT_OF_HOST_MEMORY, message)
        })?;
        Ok(Self(blocks))
    }

    fn address(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }
}

impl Call<'_> {
    /// Returns when the output is complete, and no command or thread of ours is left.
    ///
    /// # Safety
    /// Each array holds all that the problem addresses, and nothing else touches them meanwhile.
    /// The devices and the request's buffers are live, and of this context.
    pub unsafe fn run(mut self, context: &Context, routes: &mut Routes) -> Result<()> {
        let is_default = self.cap.is_none();
        let mut copies = Vec::new();
        loop {
            let route = routes.get(context, self.key())?;
            if self.placement == Placement::Overlapping && !route.reads_all_before_writing() {
                // SAFETY: by this function's contract.
                copies = unsafe { self.set_input_apart() }?;
                continue;
            }
            let mut has_written = AtomicBool::new(false);
            // SAFETY: by this function's contract.
            let Err(error) = (unsafe { self.travel(route, &has_written) }) else {
                drop(copies);
                return Ok(());
            };
            let is_shortage = matches!(
                error.kind,
                ErrorKind::OpenCl(CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_RESOURCES)
            );
            let has_input = self.placement == Placement::Apart || !*has_written.get_mut();
            let less = route.device_bytes() / 2;
            if !(is_default && is_shortage && has_input && less >= LEAST_RETRIED_BYTES) {
                return Err(error);
            }
            log::note(format_args!("{error}; trying again within {less} bytes"));
            self.cap = Some(less);
        }
    }

    fn key(&self) -> RouteKey {
        let Problem { input, output, precision, .. } = &self.transform.problem;
        // Planes share their offset, so they must be equally far from an aligned address.
        let is_aligned = |[first, second]: PlaneAddresses, element_bytes: u64| {
            let phase = |plane: *mut u8| plane as u64 % WINDOW_ALIGNMENT;
            phase(first) % element_bytes == 0 && (second.is_null() || phase(first) == phase(second))
        };
        let stores = [
            (Store::Input, is_aligned(self.input, input.bytes_per_element(*precision))),
            (Store::Output, is_aligned(self.output, output.bytes_per_element(*precision))),
            (Store::Intermediate, true),
        ];
        let operands = self.operands.iter().map(|&HostOperand { operand, address }| {
            (Store::Operand(operand), (address as u64).is_multiple_of(WINDOW_ALIGNMENT))
        });
        let stores = stores.into_iter().chain(operands);
        RouteKey {
            problem: self.transform.variant(self.placement, self.direction),
            direction: self.request.direction,
            devices: self.devices.clone(),
            cap: self.cap,
            aligned: stores.filter_map(|(store, is)| is.then_some(store)).collect(),
            resident: self.request.operands.iter().map(|own| own.operand).collect(),
        }
    }

    /// Makes the input a copy of itself, which lasts as long as the result.
    unsafe fn set_input_apart(&mut self) -> Result<Vec<HostMemory>> {
        let Footprint { buffers, before, elements, element_bytes, .. } = self.transform.input;
        let (below, bytes) =
            ((before * element_bytes) as usize, (before + elements) * element_bytes);
        self.placement = Placement::Apart;
        let copy = |plane: &mut *mut u8| {
            let mut copy = HostMemory::new(bytes)?;
            // SAFETY: by the contract of `run`, and the copy is as large.
            unsafe { copy.address().copy_from_nonoverlapping(plane.sub(below), bytes as usize) };
            *plane = copy.address().wrapping_add(below);
            Ok(copy)
        };
        self.input[..buffers].iter_mut().map(copy).collect()
    }

    unsafe fn travel(&self, route: &Route, has_written: &AtomicBool) -> Result<()> {
        let mut intermediate = HostMemory::new(route.intermediate_bytes)?;
        let intermediate = intermediate.address();
        let mapped = self.map_spectrum(route)?;
        let address = |store, plane| match store {
            Store::Input => self.input[plane],
            Store::Output => self.output[plane],
            Store::Operand(operand) => {
                match self.operands.iter().find(|own| own.operand == operand) {
                    Some(own) => own.address.cast_mut(),
                    None => mapped.as_ref().expect("only a spectrum leaves its buffer").address(),
                }
            }
            Store::Intermediate => intermediate,
        };
        let (request, shares_memory) = (self.request, route.shares_memory);
        let common = Common { address: &address, request, shares_memory, has_written };
        let mut all_resources: Vec<_> =
            route.devices.iter().map(|device| device.pool.take()).collect();
        let outcome = (0..route.parts.count()).try_for_each(|part| {
            let part = route.parts.get(part);
            // SAFETY: by the contract of `run`.
            (0..route.trips.len()).try_for_each(|index| unsafe {
                make_trip(route, index, &part, &common, &mut all_resources)
            })
        });
        for (device, resources) in route.devices.iter().zip(all_resources) {
            if outcome.is_ok() {
                device.pool.put_back(resources);
            } else {
                // Commands may still be using the arrays. Then all the memory is given back.
                resources.lanes.iter().for_each(|lane| drop(lane.queue.finish()));
            }
        }
        outcome
    }

    /// A spectrum in a buffer is cut into pieces like any other, if it takes several trips.
    fn map_spectrum(&self, route: &Route) -> Result<Option<MappedMemory>> {
        let operands = route.trips.iter().flat_map(|baked| &baked.trip.operands);
        let mut carried = operands.filter(|(_, carried)| carried.transport != Transport::Resident);
        let in_buffer = |operand| self.request.operands.iter().find(|own| own.operand == operand);
        let Some(own) = carried.find_map(|(operand, _)| in_buffer(*operand)) else {
            return Ok(None);
        };
        let size = self.transform.operands.iter().find(|size| size.operand == own.operand);
        let size = size.expect("the problem has this operand");
        let bytes = own.offset * size.entry_bytes..(own.offset + size.entries) * size.entry_bytes;
        let pool = &route.devices[0].pool;
        let queue = Queue::new(&pool.context, &pool.device)?;
        MappedMemory::new(&queue, &own.buffer, CL_MAP_READ, bytes).map(Some)
    }
}

/// # Safety
/// As for `Call::run`.
unsafe fn make_trip(
    route: &Route,
    index: usize,
    part: &IndexBox,
    common: &Common,
    all_resources: &mut [Resources],
) -> Result<()> {
    let BakedTrip { trip, shapes, baked, twiddle_tables, needs, lanes } = &route.trips[index];
    let scale = if index + 1 == route.trips.len() { common.request.scale } else { 1.0 };
    let mut workers = Vec::new();
    let most_workers = if route.is_thread_safe { trip.pieces.count() as usize } else { 1 };
    let devices = route.devices.iter().zip(all_resources).zip(baked);
    for ((device, resources), baked) in devices.take(most_workers) {
        resources.prepare(
            &device.pool,
            *lanes,
            device.facts.allocation_flags(),
            needs,
            route.room,
        )?;
        resources.copiers.resize_with(route.threads.max(resources.copiers.len()), Copier::default);
        let crews = resources.copiers[..route.threads].chunks_exact_mut(route.threads / lanes);
        for (lane, copiers) in resources.lanes[..*lanes].iter_mut().zip(crews) {
            let lane = LaneTrip {
                lane,
                copiers,
                common,
                trip,
                needs,
                twiddle_tables,
                scale,
                previous: None,
            };
            workers.push((lane, baked));
        }
    }
    workers.truncate(most_workers);
    share(workers, 0..trip.pieces.count(), |(lane, baked), index| {
        let piece = trip.pieces.get(index);
        let shape = usize::from(piece.extents() != shapes[0].extents());
        // SAFETY: by this function's contract, and pieces are disjoint.
        unsafe { lane.take(piece.moved_to(part), &baked[shape]) }
    })
}

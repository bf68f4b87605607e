//! All the trips of a problem, baked for some devices.

use std::sync::Arc;

use super::fitting::{FittedRoute, FittedTrip, fit};
use super::resources::ResourcePool;
use super::trip::{BufferNeed, BufferRole, Trip};
use super::trip_planner::{Budget, HostTask};
use super::view::Store;
use crate::envelope::Facts;
use crate::error::Result;
use crate::opencl::{Context, Device};
use crate::problem::{Direction, Operand, Problem};
use crate::rounds::{BoxPieces, IndexBox};
use crate::runtime::Baked;
use crate::{log, threads};

/// For an upload, a transform and a download at once.
const LEAST_LANES: usize = 3;

/// All that a route depends on.
#[derive(Clone, PartialEq)]
pub struct RouteKey {
    pub problem: Problem,
    pub direction: Direction,
    pub devices: Vec<Device>,
    /// `None` for the default.
    pub cap: Option<u64>,
    /// The arrays whose addresses allow a window.
    pub aligned: Vec<Store>,
    /// The operands that are in buffers.
    pub resident: Vec<Operand>,
}

pub struct RouteDevice {
    pub pool: Arc<ResourcePool>,
    pub facts: Facts,
}

/// A trip, with what each device needs to make it.
pub struct BakedTrip {
    pub trip: Trip,
    pub shapes: Vec<IndexBox>,
    /// By device, then by shape.
    pub baked: Vec<Vec<Baked>>,
    pub twiddle_tables: Vec<u8>,
    /// Of each lane.
    pub needs: Vec<BufferNeed>,
    /// Of each device.
    pub lanes: usize,
}

impl BakedTrip {
    fn new(
        context: &Context,
        devices: &[Device],
        FittedTrip { trip, problems, .. }: FittedTrip,
        room: u64,
        most_lanes: u64,
    ) -> Result<Self> {
        let on_device = |device| {
            let bake = |problem| Baked::new(context, device, problem);
            problems.iter().map(bake).collect()
        };
        let baked: Vec<Vec<Baked>> = devices.iter().map(on_device).collect::<Result<_>>()?;
        let bytes = baked.iter().flatten().map(Baked::scratch_bytes).max().unwrap_or(0);
        let mut needs = trip.needs();
        needs.extend((bytes > 0).then_some(BufferNeed {
            role: BufferRole::Scratch,
            bytes,
            is_window: false,
        }));
        let pieces = trip.pieces.count().div_ceil(devices.len() as u64);
        let lanes = (room / (trip.bytes() + bytes)).clamp(1, most_lanes.min(pieces));
        let twiddle_tables = trip.twiddles.map(|twiddles| twiddles.tables()).unwrap_or_default();
        Ok(Self {
            shapes: trip.shapes(),
            trip,
            baked,
            twiddle_tables,
            needs,
            lanes: lanes as usize,
        })
    }

    pub fn lane_bytes(&self) -> u64 {
        self.needs.iter().map(|need| need.bytes).sum()
    }
}

pub struct Route {
    pub devices: Vec<RouteDevice>,
    pub shares_memory: bool,
    /// Otherwise the first device does all the work, on the caller's thread.
    pub is_thread_safe: bool,
    /// Of each device.
    pub threads: usize,
    /// The bytes of each device that its lanes may hold.
    pub room: u64,
    /// The parts of the batch that make all their trips together.
    pub parts: BoxPieces,
    pub trips: Vec<BakedTrip>,
    pub intermediate_bytes: u64,
}

impl Route {
    pub fn new(context: &Context, key: &RouteKey) -> Result<Self> {
        let device = |device| {
            Ok(RouteDevice { pool: ResourcePool::of(context, device), facts: device.facts()? })
        };
        let devices = key.devices.iter().map(device).collect::<Result<Vec<_>>>()?;
        let mut shares_memory = true;
        for device in &key.devices {
            shares_memory &= device.ask(|device| device.host_unified_memory())?;
        }
        let is_thread_safe = devices.iter().all(|device| device.facts.is_thread_safe());
        let threads = match threads::useful_count() / devices.len() {
            _ if !is_thread_safe => 1,
            share if shares_memory => share.max(1),
            share => share.max(LEAST_LANES),
        };
        let least = |of: fn(&Facts) -> u64| devices.iter().map(|device| of(&device.facts)).min();
        let memory = least(|facts| facts.memory_bytes).unwrap_or(0);
        let budget = Budget {
            cap: key.cap.map_or(memory / 2, |cap| cap.min(memory)),
            max_buffer_bytes: least(|facts| facts.max_buffer_bytes).unwrap_or(0),
            devices: devices.len() as u64,
            // Where kernels and copies compete for the same cores, overlap gains nothing.
            lanes: if shares_memory { 1 } else { threads as u64 },
            visible: key.aligned.iter().copied().filter(|_| shares_memory).collect(),
        };
        let envelopes = devices.iter().map(|device| device.facts.envelope());
        let RouteKey { ref problem, direction, ref resident, .. } = *key;
        let task = HostTask { problem, direction, resident };
        let FittedRoute { trips, parts, intermediate_bytes, room } =
            fit(task, &budget, &envelopes.collect::<Result<Vec<_>>>()?)?;
        let bake = |fitted| BakedTrip::new(context, &key.devices, fitted, room, budget.lanes);
        let trips = trips.into_iter().map(bake).collect::<Result<_>>()?;
        let route = Self {
            devices,
            shares_memory,
            is_thread_safe,
            threads,
            room,
            parts,
            trips,
            intermediate_bytes,
        };
        log::note(format_args!("on host arrays, {}:{route}", problem.summary()));
        Ok(route)
    }

    pub fn reads_all_before_writing(&self) -> bool {
        self.parts.count() == 1 && (self.trips.len() > 1 || self.trips[0].trip.pieces.count() == 1)
    }

    /// The most that its lanes hold of a device at once.
    pub fn device_bytes(&self) -> u64 {
        self.trips.iter().map(|trip| trip.lanes as u64 * trip.lane_bytes()).max().unwrap_or(0)
    }
}

impl std::fmt::Display for Route {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        for (index, baked) in self.trips.iter().enumerate() {
            let Trip { pieces, source, target, .. } = &baked.trip;
            let (count, shape) = (pieces.count(), baked.shapes[0].extents());
            write!(f, "\ntrip {}: {count} pieces of {shape:?}, ", index + 1)?;
            write!(f, "from {:?} ({:?}) ", source.view.store, source.transport)?;
            write!(f, "to {:?} ({:?}), ", target.view.store, target.transport)?;
            write!(f, "on {} lanes of {} bytes", baked.lanes, baked.lane_bytes())?;
        }
        write!(f, "\nintermediate array: {} bytes", self.intermediate_bytes)
    }
}

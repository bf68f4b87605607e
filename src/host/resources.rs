//! The queues and memory with which a device makes trips, and how long they are kept.
//!
//! Pinned memory and queues are slow to make. So all plans of a context share one idle set for
//! each device, which lasts until the last of the plans that used it is gone.

use std::sync::{Arc, Mutex, Weak};

use opencl3::types::cl_mem_flags;

use super::copier::Copier;
use super::lane::Lane;
use super::trip::BufferNeed;
use crate::error::{Result, lock};
use crate::opencl::{Context, Device};

/// An idle set keeps its device buffers only if they are this small in all.
const IDLE_DEVICE_BYTES: u64 = 64 << 20;

/// The copiers are dropped first, since they use the lanes' queues.
#[derive(Default)]
pub struct Resources {
    pub copiers: Vec<Copier>,
    pub lanes: Vec<Lane>,
}

impl Resources {
    /// Readies `count` lanes, which hold at most `room` together with any others.
    pub fn prepare(
        &mut self,
        pool: &ResourcePool,
        count: usize,
        flags: cl_mem_flags,
        needs: &[BufferNeed],
        room: u64,
    ) -> Result<()> {
        while self.lanes.len() < count {
            self.lanes.push(Lane::new(&pool.context, &pool.device)?);
        }
        let (working, resting) = self.lanes.split_at(count);
        let bytes = working.iter().map(|lane| lane.bytes_with(needs));
        if bytes.chain(resting.iter().map(|lane| lane.bytes_with(&[]))).sum::<u64>() > room {
            self.lanes.iter_mut().for_each(Lane::free_buffers);
        }
        self.lanes[..count].iter_mut().try_for_each(|lane| lane.provide(needs, flags))
    }
}

pub struct ResourcePool {
    pub context: Context,
    pub device: Device,
    idle: Mutex<Option<Resources>>,
}

/// Under the addresses of their context and device.
static POOLS: Mutex<Vec<([usize; 2], Weak<ResourcePool>)>> = Mutex::new(Vec::new());

impl ResourcePool {
    pub fn of(context: &Context, device: &Device) -> Arc<Self> {
        let (key, mut pools) = ([context.raw() as usize, device.raw() as usize], lock(&POOLS));
        let known = pools.iter().filter(|entry| entry.0 == key).find_map(|entry| entry.1.upgrade());
        known.unwrap_or_else(|| {
            let (context, device) = (context.clone(), device.clone());
            let pool = Arc::new(Self { context, device, idle: Mutex::default() });
            pools.push((key, Arc::downgrade(&pool)));
            pool
        })
    }

    /// The idle set, or a new one if another thread has it.
    pub fn take(&self) -> Resources {
        lock(&self.idle).take().unwrap_or_default()
    }

    pub fn put_back(&self, mut resources: Resources) {
        if resources.lanes.iter().map(|lane| lane.bytes_with(&[])).sum::<u64>() > IDLE_DEVICE_BYTES
        {
            resources.lanes.iter_mut().for_each(Lane::free_buffers);
        }
        let _released_outside_the_lock = lock(&self.idle).replace(resources);
    }
}

impl Drop for ResourcePool {
    fn drop(&mut self) {
        let mut pools = lock(&POOLS);
        pools.retain(|entry| entry.1.strong_count() > 0);
        // So that nothing of ours is left on the heap.
        pools.shrink_to_fit();
    }
}

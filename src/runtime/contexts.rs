//! What the plans of one context share, and how long it outlives them.
//!
//! Programs and tables keep their context alive, and a GPU's context is costly. OpenCL 1.2 does not
//! tell us when the caller has released one, so few contexts are held once their plans are gone.

use std::ops::Deref;
use std::sync::{Arc, Mutex};

use once_cell::sync::Lazy;

use super::cache::Cache;
use super::gates::Gates;
use super::objects::Executable;
use crate::error::{Result, lock};
use crate::opencl::{Buffer, Context, Device};
use crate::problem::Precision;
use crate::tables::Table;

/// The contexts of a device that are held although they have no plan.
const IDLE_CONTEXTS: usize = 2;
/// A context's programs that are kept although no plan uses them.
const IDLE_PROGRAMS: u64 = 128;
/// The same for the bytes of its tables.
const IDLE_TABLE_BYTES: u64 = 64 << 20;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct ProgramKey {
    pub device: Device,
    pub options: String,
    pub source: String,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct TableKey {
    pub device: Device,
    pub precision: Precision,
    pub table: Table,
}

pub(super) struct Holdings {
    pub programs: Cache<ProgramKey, Executable>,
    pub tables: Cache<TableKey, Buffer>,
    pub gates: Gates,
    /// The addresses of the context's devices, with sub-devices counted as their parents.
    root_devices: Vec<usize>,
    context: Context,
}

struct HeldContext {
    holdings: Arc<Holdings>,
    leases: usize,
}

/// In the order in which they last lost a lease. What leaves the list is dropped outside the lock,
/// since releasing a context can be slow.
static HELD: Lazy<Mutex<Vec<HeldContext>>> = Lazy::new(Mutex::default);

/// The use of a context's holdings by one bake and its result.
pub(super) struct Lease(Arc<Holdings>);

impl Lease {
    pub fn new(context: &Context) -> Result<Self> {
        let mut all = lock(&HELD);
        if let Some(held) = all.iter_mut().find(|h| h.holdings.context.raw() == context.raw()) {
            held.leases += 1;
            return Ok(Self(held.holdings.clone()));
        }
        let root = |device: &Device| Ok(device.root()? as usize);
        let holdings = Arc::new(Holdings {
            programs: Cache::new(IDLE_PROGRAMS),
            tables: Cache::new(IDLE_TABLE_BYTES),
            gates: Gates::default(),
            root_devices: context.devices()?.iter().map(root).collect::<Result<_>>()?,
            context: context.clone(),
        });
        all.push(HeldContext { holdings: holdings.clone(), leases: 1 });
        Ok(Self(holdings))
    }
}

impl Deref for Lease {
    type Target = Holdings;
    fn deref(&self) -> &Holdings {
        &self.0
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut all = lock(&HELD);
        if let Some(index) = all.iter().position(|held| Arc::ptr_eq(&held.holdings, &self.0)) {
            all[index].leases -= 1;
            all[index..].rotate_left(1);
        }
        let mut surplus = Vec::new();
        for index in (0..all.len()).rev() {
            if is_surplus(&all[index], &all[index + 1..]) {
                surplus.push(all.remove(index));
            }
        }
        drop(all);
    }
}

/// Whether a context is idle, and either keeps nothing or has too many idle ones after it.
fn is_surplus(held: &HeldContext, later: &[HeldContext]) -> bool {
    let Holdings { programs, tables, root_devices, .. } = &*held.holdings;
    let is_crowded = |device| {
        let idle = later.iter().filter(|other| other.leases == 0);
        idle.filter(|other| other.holdings.root_devices.contains(device)).count() >= IDLE_CONTEXTS
    };
    held.leases == 0
        && (programs.keeps_nothing() && tables.keeps_nothing()
            || root_devices.iter().any(is_crowded))
}

pub(super) fn release_idle() {
    let everything: Vec<_> = {
        let mut all = lock(&HELD);
        let everything = all.iter().map(|held| held.holdings.clone()).collect();
        all.retain(|held| held.leases > 0);
        // So that nothing of ours is left on the heap.
        all.shrink_to_fit();
        everything
    };
    for holdings in everything {
        holdings.programs.release_idle();
        holdings.tables.release_idle();
        holdings.gates.forget_opened();
    }
}

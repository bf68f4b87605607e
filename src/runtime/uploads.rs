//! Puts tables on the device, and shares them between plans.

use std::sync::Arc;

use opencl3::memory::CL_MEM_READ_ONLY;

use super::contexts::TableKey;
use super::objects::PrivateQueue;
use super::parallel;
use super::request::{Events, Request};
use super::target::Target;
use crate::error::Result;
use crate::opencl::{Buffer, failed};
use crate::problem::{
    Axis, Callback, CallbackScope, Kind, Layout, Placement, Precision, Problem, Repeat, Side,
};
use crate::tables::{DeviceRecipe, Table};

/// What the smallest table counts as, which bounds their number.
const LEAST_WEIGHT: u64 = 128 << 10;
/// `Table::bytes` makes a part of any longer table at the cost of that part.
const LONGEST_WHOLE_TABLE: u64 = 1 << 22;
const PIECE_ENTRIES: u64 = 1 << 18;
/// Below this, making a table takes less time than starting a thread.
const LEAST_SLOW_ENTRIES: u64 = 1 << 12;

const FILTER: &str = include_str!("../../kernels/filter.cl");

/// Bakes a problem and enqueues it once, under the contract of `Baked::enqueue`. Some tables are
/// themselves transforms, so baking passes itself down to here.
pub(super) type RunOnce = unsafe fn(&Target, &Problem, &Request) -> Result<Events>;

fn key(target: &Target, table: &Table, precision: Precision) -> TableKey {
    TableKey { device: target.device.clone(), precision, table: table.clone() }
}

pub(super) fn is_slow(target: &Target, table: &Table, precision: Precision) -> bool {
    table.entries() >= LEAST_SLOW_ENTRIES
        && target.shared.tables.peek(&key(target, table, precision)).is_none()
}

pub(super) fn get(
    target: &Target,
    table: &Table,
    precision: Precision,
    run_once: RunOnce,
) -> Result<Arc<Buffer>> {
    let weight = bytes(table, precision).max(LEAST_WEIGHT);
    let make = || match table.device_recipe() {
        Some(recipe) => from_recipe(target, &recipe, precision, run_once),
        None if table.entries() > LONGEST_WHOLE_TABLE => in_pieces(target, table, precision),
        None => whole(target, table, precision),
    };
    target.shared.tables.get(&key(target, table, precision), weight, make)
}

fn bytes(table: &Table, precision: Precision) -> u64 {
    table.entries().saturating_mul(table.entry_bytes(precision))
}

fn whole(target: &Target, table: &Table, precision: Precision) -> Result<Buffer> {
    let mut bytes = table.bytes(0..table.entries(), precision);
    // OpenCL has no empty buffers.
    bytes.resize(bytes.len().max(1), 0);
    Buffer::holding(&target.context, CL_MEM_READ_ONLY, &bytes)
}

fn in_pieces(target: &Target, table: &Table, precision: Precision) -> Result<Buffer> {
    let buffer = Buffer::new(&target.context, &target.facts, bytes(table, precision))?;
    let queue = PrivateQueue::new(&target.context, &target.device)?;
    let entries = table.entries();
    let starts = (0..entries).step_by(PIECE_ENTRIES as usize);
    parallel::for_each(&target.facts, starts, usize::MAX, |start| {
        let piece = table.bytes(start..entries.min(start + PIECE_ENTRIES), precision);
        queue.write(&buffer, start * table.entry_bytes(precision), &piece)
    })?;
    queue.finish()?;
    Ok(buffer)
}

/// Errors in a filter's spectrum go straight into every result, so it is made in double precision
/// where the device can, and each entry is averaged with its equal at the opposite frequency.
fn from_recipe(
    target: &Target,
    recipe: &DeviceRecipe,
    precision: Precision,
    run_once: RunOnce,
) -> Result<Buffer> {
    let (Target { context, device, facts, .. }, n) = (target, recipe.seed.entries());
    let envelope = facts.envelope()?;
    let fits = envelope.fp64
        && bytes(&recipe.seed, Precision::Double) <= envelope.max_buffer_bytes / 2
        && n <= u32::MAX.into();
    let working = if fits { Precision::Double } else { precision };
    let line = Axis { n, in_stride: 1, out_stride: 1, in_len: n, out_len: n, trig: None };
    let digits = recipe.reorder.iter().copied().filter(|digit| digit.n > 1).collect();
    let mut reorder = complex_problem(working, Vec::new(), digits);
    if n <= u32::MAX.into() {
        let pair = format!("{}2", precision.scalar_name());
        let source = format!(
            "#define LENGTH {n}u\n#define ENTRY {pair}\n#define CONVERT convert_{pair}\n{FILTER}"
        );
        let callback = |name: &str| Callback {
            name: name.into(),
            source: source.as_str().into(),
            local_bytes: 0,
        };
        (reorder.input.callback, reorder.output.callback) =
            (Some(callback("averaged")), Some(callback("rounded")));
    }
    let spectrum = Buffer::new(context, facts, bytes(&recipe.seed, working))?;
    let seed = in_pieces(target, &recipe.seed, working)?;
    let queue = PrivateQueue::new(context, device)?;
    let run = |problem: Problem, input: &Buffer, output: &Buffer, scale| {
        let plain = Request::new(queue.info(), input.raw(), output.raw());
        let request = Request { scale, wants_last_event: true, ..plain };
        // SAFETY: both buffers hold the `n` entries that both problems address.
        let events = unsafe { run_once(target, &problem, &request) }?;
        events.last.map_or(Ok(()), |event| event.wait().map_err(failed("clWaitForEvents")))
    };
    run(complex_problem(working, vec![line], Vec::new()), &seed, &spectrum, recipe.scale)?;
    drop(seed);
    let table = Buffer::new(context, facts, bytes(&recipe.seed, precision))?;
    run(reorder, &spectrum, &table, 1.0)?;
    Ok(table)
}

pub(super) fn complex_problem(
    precision: Precision,
    axes: Vec<Axis>,
    repeats: Vec<Repeat>,
) -> Problem {
    let side = Side::plain(Layout::Interleaved);
    Problem {
        precision,
        kind: Kind::Complex,
        axes,
        repeats,
        batch: Repeat { n: 1, in_stride: 0, out_stride: 0 },
        input: side.clone(),
        output: side,
        placement: Placement::Apart,
        callback_scope: CallbackScope::Shared,
        scratch_cap: None,
        avoid_scratch: false,
    }
}

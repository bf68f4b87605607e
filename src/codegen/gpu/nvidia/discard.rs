//! Tells a GPU's cache to drop the cache lines of scratch that a tile has loaded.

use crate::codegen::emit::{Code, Complex, Guard, Index};
use crate::codegen::memory::{Frame, Medium, Position, Transfer};
use crate::schedule::{GPU_CACHE_LINE_BYTES, Way};

/// If offsets can move the tile or the scratch, moves `position` along `dim` to where a cache line
/// starts, and adds to `guard` that all of that line is the tile's.
fn next_whole_line(
    code: &mut Code,
    frame: &Frame,
    dim: usize,
    position: &mut Position,
    guard: Guard,
) -> Guard {
    let (tile, load) = (&frame.site.tile, &frame.pass.ends.load);
    let late = load.cyclic_shift.map(|shift| code.misalignment(shift.by)).unwrap_or_default();
    let early = tile.early(dim).cloned().unwrap_or_default();
    if (&late + &early).is_constant() {
        return guard;
    }
    let in_line = (GPU_CACHE_LINE_BYTES / load.unit_bytes(code.problem.precision)) as i64;
    let gap = format!("(uint)({}) % {in_line}", &early - &late);
    position[dim].main = &position[dim].main + code.uniform(&gap, 0..=in_line - 1);
    // With no offset, a line that runs on along the next dim is still the tile's.
    let reach = code.uniform(&format!("{} ? {in_line} : 0", early + late), 0..=in_line);
    let ends = [&position[dim].main + &reach, tile.coordinate(code, dim, position) + reach];
    guard.below(&ends[0], &tile.rooms[dim] + 1).below(&ends[1], tile.dims[dim].extent + 1)
}

pub fn discard(code: &mut Code, frame: &Frame, item: &Index, items: u64) {
    let (dims, load, precision) = (&frame.pass.dims, &frame.pass.ends.load, code.problem.precision);
    let mut order: Vec<usize> = (0..dims.len()).filter(|&dim| dims[dim].tile > 1).collect();
    order.sort_by_key(|&dim| load.byte_stride(dim, precision));
    let in_line = GPU_CACHE_LINE_BYTES / load.unit_bytes(precision);
    let mut counts: Vec<u64> = order.iter().map(|&dim| dims[dim].tile).collect();
    // Padded rows end in part of a line, which stays.
    if order
        .get(1)
        .is_none_or(|&dim| load.byte_stride(dim, precision).is_multiple_of(GPU_CACHE_LINE_BYTES))
    {
        counts[0] -= counts[0] % in_line;
    }
    let lines = counts.iter().product::<u64>() / in_line;
    for first in (0..lines).step_by(items as usize) {
        let busy = items.min(lines - first);
        let point = (item.up_to(busy - 1) + first) * in_line;
        let digits = code.digits(&point, counts.iter().copied());
        let mut position: Position = vec![Default::default(); dims.len()];
        order.iter().zip(digits).for_each(|(&dim, digit)| position[dim].main = digit);
        let guard = Guard::default().below(item, busy);
        let guard = next_whole_line(code, frame, order[0], &mut position, guard);
        let loads = frame.transfers(code, 0, Way::Load, (&position, guard), &Complex::default());
        if let Some(Transfer { medium: Medium::Array(array), offset, guard, .. }) = loads.first() {
            code.when(guard, |code| {
                let pointer = array.pointer(code, offset);
                code.statement(format_args!("CF_DISCARD({pointer});"));
            });
        }
    }
}

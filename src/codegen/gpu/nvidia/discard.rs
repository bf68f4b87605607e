//! Tells a GPU's cache to drop the cache lines of scratch that a tile has loaded.

use crate::codegen::emit::{Code, Complex, Guard, Index};
use crate::codegen::memory::{CacheLines, Frame, Medium, PartLines, Position, Transfer};
use crate::schedule::{GPU_CACHE_LINE_BYTES, Way};

/// If offsets can move the tile or the scratch, moves `position` along `dim` to where a cache line
/// starts, and adds to `guard` that all of it is the tile's.
fn next_whole_cache_line(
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
    let points_each = (GPU_CACHE_LINE_BYTES / load.unit_bytes(code.problem.precision)) as i64;
    let gap = format!("(uint)({}) % {points_each}", &early - &late);
    position[dim].main = &position[dim].main + code.uniform(&gap, 0..=points_each - 1);
    // With no offset, a cache line that runs on along the next dim is still the tile's.
    let reach = code.uniform(&format!("{} ? {points_each} : 0", early + late), 0..=points_each);
    let ends = [&position[dim].main + &reach, tile.coordinate(code, dim, position) + reach];
    guard.below(&ends[0], &tile.rooms[dim] + 1).below(&ends[1], tile.dims[dim].extent + 1)
}

pub fn discard(code: &mut Code, frame: &Frame, item: &Index, items: u64) {
    let (load, extents) = (&frame.pass.ends.load, frame.pass.end_extents(Way::Load));
    let cache_lines = CacheLines::new(
        load,
        &extents,
        GPU_CACHE_LINE_BYTES,
        PartLines::Omit,
        code.problem.precision,
    );
    let Some(along) = cache_lines.along() else { return };
    for first in (0..cache_lines.count()).step_by(items as usize) {
        let busy = items.min(cache_lines.count() - first);
        let mut position = cache_lines.position(code, &(item.up_to(busy - 1) + first));
        let guard = Guard::default().below(item, busy);
        let guard = next_whole_cache_line(code, frame, along, &mut position, guard);
        let loads = frame.transfers(code, 0, Way::Load, (&position, guard), &Complex::default());
        if let Some(Transfer { medium: Medium::Array(array), offset, guard, .. }) = loads.first() {
            code.when(guard, |code| {
                let pointer = array.pointer(code, offset);
                code.statement(format_args!("CF_DISCARD({pointer});"));
            });
        }
    }
}

//! Copies a box between a host array and packed memory.

use std::ops::BitXor;

use super::view::View;
use crate::problem::Layout;
use crate::rounds::IndexBox;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CopyWay {
    Gather,
    Scatter,
}

/// The address of element 0 of an array's plane.
#[derive(Clone, Copy)]
pub struct Plane {
    pub address: *mut u8,
    pub index: usize,
}

// SAFETY: a call's threads write disjoint boxes, and read none that another is writing.
unsafe impl Sync for Plane {}

/// `n` positions, with their strides in bytes.
#[derive(Clone, Copy)]
struct CopyRun {
    n: usize,
    from: isize,
    to: isize,
}

/// `packed` has no gaps, and these `strides`. Points that the array does not hold are gathered as
/// zeros, and are not scattered.
///
/// # Safety
/// The plane holds the view's elements, and `packed` has room for the region. No other thread
/// writes what this reads, or touches what it writes.
pub unsafe fn copy(
    way: CopyWay,
    view: &View,
    plane: Plane,
    region: &IndexBox,
    packed: *mut u8,
    strides: &[i64],
) {
    let bytes = view.element_bytes as isize;
    let parts = view.patches.iter().map(|patch| (patch, patch.region.intersection(region)));
    let parts: Vec<_> = parts.filter(|(_, part)| !part.is_empty()).collect();
    let held: u64 = parts.iter().map(|(_, part)| part.points()).sum();
    if way == CopyWay::Gather && held < region.points() {
        // SAFETY: by this function's contract.
        unsafe { packed.write_bytes(0, (region.points() * view.element_bytes) as usize) };
    }
    for (patch, part) in parts {
        let mut in_packed = packed;
        let mut runs = vec![CopyRun { n: 1, from: bytes, to: bytes }];
        for &dim in &view.order {
            let (array, packed) = (patch.strides[dim] as isize, strides[dim] as isize);
            let skipped = (part.0[dim].start - region.0[dim].start) as isize;
            in_packed = in_packed.wrapping_offset(skipped * packed * bytes);
            let (from, to) = if way == CopyWay::Gather { (array, packed) } else { (packed, array) };
            let n = (part.0[dim].end - part.0[dim].start) as usize;
            append(&mut runs, CopyRun { n, from: from * bytes, to: to * bytes });
        }
        let in_array = plane.address.wrapping_offset(patch.start_of(&part) as isize * bytes);
        let (from, to) =
            if way == CopyWay::Gather { (in_array, in_packed) } else { (in_packed, in_array) };
        // The sign of an imaginary part is the highest bit of its element.
        let negate =
            patch.conjugate && (view.side.layout == Layout::Interleaved || plane.index == 1);
        // SAFETY: by this function's contract, and the runs stay within the region.
        unsafe {
            match bytes {
                1 => strided(from, to, &runs, u8::from(negate) << 7),
                2 => strided(from, to, &runs, u16::from(negate) << 15),
                4 => strided(from, to, &runs, u32::from(negate) << 31),
                8 => strided(from, to, &runs, u64::from(negate) << 63),
                16 => strided(from, to, &runs, u128::from(negate) << 127),
                _ => unreachable!("an element has {bytes} bytes"),
            }
        }
    }
}

/// Adds an outer run, merged into the last if it continues that on both sides.
fn append(runs: &mut Vec<CopyRun>, outer: CopyRun) {
    let last = runs.last_mut().expect("the list starts with one element");
    let reach = last.n as isize;
    if outer.n == 1 || outer.from == reach * last.from && outer.to == reach * last.to {
        last.n *= outer.n;
    } else if last.n == 1 {
        *last = outer;
    } else {
        runs.push(outer);
    }
}

/// Copies elements of the size of `T`, and inverts the bits of `flip` in each.
///
/// # Safety
/// Every position of the runs, of which the first is the innermost, is valid on both sides.
unsafe fn strided<T>(from: *const u8, to: *mut u8, runs: &[CopyRun], flip: T)
where
    T: Copy + Default + PartialEq + BitXor<Output = T>,
{
    let (run, inner) = runs.split_last().expect("there is a run");
    let size = size_of::<T>() as isize;
    let places = (0..run.n as isize)
        .map(|i| (from.wrapping_offset(i * run.from), to.wrapping_offset(i * run.to)));
    // SAFETY: by this function's contract.
    unsafe {
        if !inner.is_empty() {
            places.for_each(|(from, to)| strided(from, to, inner, flip));
        } else if run.from == size && run.to == size && flip == T::default() {
            to.copy_from_nonoverlapping(from, run.n * size_of::<T>());
        } else {
            places.for_each(|(from, to)| {
                to.cast::<T>().write_unaligned(from.cast::<T>().read_unaligned() ^ flip)
            });
        }
    }
}

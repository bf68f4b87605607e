//! Points in global memory: layouts, strides, offsets, padding, real packing and callbacks.

use super::code::Code;
use super::index::{Guard, Index};
use super::program::{Arg, Number};
use super::tile::{Position, Tile};
use super::transfer::{Array, Call, Target, Transfer};
use super::value::{Complex, Real};
use crate::planner::access::{Access, Fold, Folded, Place, Tap};
use crate::planner::pass::Role;
use crate::problem::{Layout, SIZE_LIMIT};

/// One element of a buffer, and the parts of a point that it holds.
struct Element {
    offset: Index,
    guard: Guard,
    parts: Vec<(usize, Real)>,
}

/// As `Alignment::pairs`, if that concerns this access.
fn pairs(tile: &Tile, access: &Access) -> Option<u64> {
    tile.pairs.filter(|_| access.edge && access.place == Place::Output)
}

/// The caller's offset, unless the pointer holds it.
fn start(code: &mut Code, tile: &Tile, access: &Access) -> Index {
    let offset = match access.place {
        Place::Input => code.number(Number::InputOffset),
        Place::Output if pairs(tile, access).is_none() => code.number(Number::OutputOffset),
        _ => return Index::default(),
    };
    code.integer(&offset, [0, SIZE_LIMIT as i64], true)
}

fn elements(
    code: &mut Code,
    tile: &Tile,
    access: &Access,
    position: &Position,
    mut guard: Guard,
    z: &Complex,
) -> Vec<Element> {
    let (mut offset, mut transform) = (Index::default(), Index::default());
    let mut tapped = None;
    for term in &access.terms {
        let index = tile.index(code, &term.index, position);
        // The batch's own bound is a kernel argument.
        let batch = term.index.0.iter().any(|part| tile.dims[part.0].role == Role::Batch);
        if term.len < u64::MAX && term.fold.is_none() && !batch {
            guard = guard.within(&index, term.len);
        }
        match (&term.taps[..], &term.fold) {
            ([], None) if batch => transform = index * term.stride,
            ([], None) => offset = offset + index * term.stride,
            _ => tapped = Some((term, index)),
        }
    }
    let offset = transform + code.rotated(access, offset) + start(code, tile, access);
    let part = |part: usize, sign: f64| (part, z.parts()[part].times(sign));
    let Some((term, index)) = tapped else {
        let count = if access.layout == Layout::Real { 1 } else { 2 };
        return vec![Element { offset, guard, parts: (0..count).map(|p| part(p, 1.0)).collect() }];
    };
    let element = |index: Index, guard: Guard, parts| Element {
        guard: guard.within(&index, term.elements),
        offset: &offset + index * term.stride,
        parts,
    };
    if let Some(Fold { digits, form }) = &term.fold {
        // Each digit in turn is the lowest that is not 0. The last also stands for all being 0.
        let mut found = Vec::new();
        for (place, &(dim, radix)) in (1..).zip(digits) {
            let digit = tile.coordinate(code, dim, position);
            let kept = guard.clone().below(&digit, radix / 2 + 1);
            let paired = kept.clone().and(&digit - 1);
            let own = if place == digits.len() { kept } else { paired.clone() };
            let weight = term.index.weight(dim).unwrap_or(0);
            let (parts, image, image_parts) = match *form {
                Folded::Hermitian(n) => (
                    vec![part(0, 1.0), part(1, 1.0)],
                    &index * -1 + n,
                    vec![part(0, 1.0), part(1, -1.0)],
                ),
                Folded::Reals => (
                    vec![part(0, 1.0)],
                    &index + (&digit * -2 + radix) * weight,
                    vec![part(1, 1.0)],
                ),
            };
            found.extend([element(index.clone(), own, parts), element(image, paired, image_parts)]);
            guard = guard.below(&digit, 1);
        }
        return found;
    }
    let tap = |tap: &Tap, guard: &Guard| {
        let parts = vec![part(tap.part, tap.sign())];
        element(&index * tap.step + tap.first, guard.clone(), parts)
    };
    let Some(n) = pairs(tile, access) else {
        return term.taps.iter().map(|each| tap(each, &guard)).collect();
    };
    let delayed = [Tap::real(0, 2), Tap::imaginary(-1, 2), Tap::imaginary(n as i64 - 1, 2)];
    let parity = code.paired_output().1;
    let of_parity = |(taps, odd): (&[Tap], u64)| {
        let guard = guard.clone().within(&(&parity - odd), 1);
        let elements = taps.iter().map(|each| tap(each, &guard));
        elements.map(|each| Element { offset: each.offset + odd, ..each }).collect::<Vec<_>>()
    };
    [(&term.taps[..], 0), (&delayed[..], 1)].into_iter().flat_map(of_parity).collect()
}

fn callback(code: &mut Code, access: &Access) -> Option<Call> {
    let (side, data, memory) = match access.place {
        Place::Input if access.edge => (&code.problem.input, Arg::PreData, "cf_pre_memory"),
        Place::Output if access.edge => (&code.problem.output, Arg::PostData, "cf_post_memory"),
        _ => return None,
    };
    let callback = side.callback.as_ref()?;
    let parts = 0..if access.layout == Layout::Planar { 2 } else { 1 };
    let buffers: Vec<String> =
        parts.map(|p| format!("(global void *){}", code.buffer(&access.place, p))).collect();
    let closing = match callback.local_bytes.div_ceil(code.problem.precision.scalar_bytes()) {
        0 => ")".into(),
        scalars => {
            code.reserve(memory, "local", scalars);
            format!(", (local void *){memory})")
        }
    };
    let opening = format!("{}({}", callback.name, buffers.join(", "));
    Some(Call {
        opening,
        data: code.param(data),
        closing,
        takes_pair: access.layout == Layout::Interleaved,
    })
}

fn scalars(code: &mut Code, tile: &Tile, access: &Access, element: Element) -> Vec<Transfer> {
    let Element { offset, guard, parts } = element;
    if let Some(call) = callback(code, access) {
        let (part, values) = (parts[0].0, parts.into_iter().map(|part| part.1).collect());
        return vec![Transfer { target: Target::Callback(call), offset, guard, values, part }];
    }
    let start = if let Place::Scratch(start) = access.place { start } else { 0 };
    let scalar = |(part, value): (usize, Real)| {
        let (plane, offset) = match access.layout {
            Layout::Interleaved => (0, &offset * 2 + part as u64),
            Layout::Planar => (part, offset.clone()),
            Layout::Real => (0, offset.clone()),
        };
        let name = match pairs(tile, access) {
            Some(_) => code.paired_output().0,
            None => code.buffer(&access.place, plane),
        };
        let array = Array { half: access.half, ..Array::new(name, "global") };
        Transfer {
            target: Target::Array(array),
            offset: offset + start,
            guard: guard.clone(),
            values: vec![value],
            part,
        }
    };
    parts.into_iter().map(scalar).collect()
}

/// What moves `z` from or to the point at `position`, as far as that exists.
pub fn transfers(
    code: &mut Code,
    tile: &Tile,
    access: &Access,
    position: &Position,
    guard: Guard,
    z: &Complex,
) -> Vec<Transfer> {
    let mut elements = elements(code, tile, access, position, guard, z);
    elements.retain(|element| !element.guard.never());
    elements.into_iter().flat_map(|element| scalars(code, tile, access, element)).collect()
}

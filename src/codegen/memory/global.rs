//! Points in global memory: layouts, strides, offsets, padding, real packing and callbacks.

use super::array::Array;
use super::callbacks;
use super::tile::{Position, Tile};
use super::transfer::{Medium, Transfer};
use crate::codegen::emit::{Code, Complex, Guard, Index, Real, Space};
use crate::codegen::program::Number;
use crate::problem::{Layout, SIZE_LIMIT};
use crate::schedule::{Access, Encoding, HalfForm, HalfSpectrum, Part, Place, RealMap, Role, Term};

/// One element of a buffer, and the parts of a point that it holds.
struct Element {
    offset: Index,
    guard: Guard,
    parts: Vec<(Part, Real)>,
}

/// As `Alignment::pairs`, if that concerns this access.
fn pairs(tile: &Tile, access: &Access) -> Option<u64> {
    tile.pairs.filter(|_| access.outermost && access.place == Place::Output)
}

/// The caller's offset, unless the pointer holds it.
fn start(code: &mut Code, tile: &Tile, access: &Access) -> Index {
    let offset = match access.place {
        Place::Input => code.number(Number::InputOffset),
        Place::Output if pairs(tile, access).is_none() => code.number(Number::OutputOffset),
        _ => return Index::default(),
    };
    code.uniform(&offset, 0..=SIZE_LIMIT as i64)
}

/// A point whose address is known but for the term that makes it of several elements.
struct Encoded<'a> {
    term: &'a Term,
    /// Along that term's axis.
    index: Index,
    /// What the other terms add up to.
    offset: Index,
    guard: Guard,
    z: &'a Complex,
}

impl Encoded<'_> {
    /// Element `index` along the axis, which holds these parts of the point with these signs.
    fn element(&self, index: Index, guard: Guard, parts: &[(Part, f64)]) -> Element {
        Element {
            guard: guard.within(&index, self.term.elements),
            offset: &self.offset + index * self.term.stride,
            parts: parts
                .iter()
                .map(|&(part, sign)| (part, self.z.part(part).times(sign)))
                .collect(),
        }
    }

    fn mapped(&self, map: &RealMap, guard: &Guard) -> Element {
        self.element(&self.index * map.step + map.first, guard.clone(), &[(map.part, map.sign())])
    }

    /// At an odd offset, the real line of `n` samples is paired from its last sample on.
    fn paired_by_parity(&self, code: &mut Code, maps: &[RealMap], n: u64) -> Vec<Element> {
        let delayed =
            [RealMap::real(0, 2), RealMap::imaginary(-1, 2), RealMap::imaginary(n as i64 - 1, 2)];
        let parity = code.paired_output().1;
        let of_parity = |(maps, odd): (&[RealMap], u64)| {
            let guard = self.guard.clone().within(&(&parity - odd), 1);
            let elements = maps.iter().map(|map| self.mapped(map, &guard));
            elements.map(|each| Element { offset: each.offset + odd, ..each }).collect::<Vec<_>>()
        };
        [(maps, 0), (&delayed[..], 1)].into_iter().flat_map(of_parity).collect()
    }

    /// Each digit in turn is the lowest that is not 0. The last also stands for all being 0.
    fn in_half_spectrum(
        &self,
        HalfSpectrum { digits, form }: &HalfSpectrum,
        mut coordinate: impl FnMut(usize) -> Index,
    ) -> Vec<Element> {
        let (re, im, conjugate) =
            ((Part::Real, 1.0), (Part::Imaginary, 1.0), (Part::Imaginary, -1.0));
        let (mut found, mut guard, index) = (Vec::new(), self.guard.clone(), &self.index);
        for (place, &(dim, radix)) in (1..).zip(digits) {
            let digit = coordinate(dim);
            let kept = guard.clone().below(&digit, radix / 2 + 1);
            let has_image = kept.clone().and(&digit - 1);
            let own = if place == digits.len() { kept } else { has_image.clone() };
            found.extend(match *form {
                HalfForm::Hermitian(n) => [
                    self.element(index.clone(), own, &[re, im]),
                    self.element(index * -1 + n, has_image, &[re, conjugate]),
                ],
                HalfForm::Halfcomplex => {
                    let image =
                        index + (&digit * -2 + radix) * self.term.index.weight(dim).unwrap_or(0);
                    [self.element(index.clone(), own, &[re]), self.element(image, has_image, &[im])]
                }
            });
            guard = guard.below(&digit, 1);
        }
        found
    }
}

fn elements(
    code: &mut Code,
    tile: &Tile,
    access: &Access,
    position: &Position,
    mut guard: Guard,
    z: &Complex,
) -> Vec<Element> {
    let (mut offset, mut transform, mut encoded) = (Index::default(), Index::default(), None);
    for term in &access.terms {
        let index = tile.index(code, &term.index, position);
        // The batch's own bound is a kernel argument.
        let batch = term.index.dims().any(|dim| tile.dims[dim].role == Role::Batch);
        if term.len < u64::MAX && !term.is_half_spectrum() && !batch {
            guard = guard.within(&index, term.len);
        }
        match term.encoding {
            Encoding::Points if batch => transform = index * term.stride,
            Encoding::Points => offset = offset + index * term.stride,
            Encoding::Reals(_) | Encoding::HalfSpectrum(_) => encoded = Some((term, index)),
        }
    }
    let offset = transform + code.cyclically_shifted(access, offset) + start(code, tile, access);
    let Some((term, index)) = encoded else {
        let parts = Part::BOTH.into_iter().take(if access.layout == Layout::Real { 1 } else { 2 });
        let parts = parts.map(|part| (part, z.part(part).clone())).collect();
        return vec![Element { offset, guard, parts }];
    };
    let (point, maps) = (Encoded { term, index, offset, guard, z }, term.encoding.maps());
    match (term.encoding.half_spectrum(), pairs(tile, access)) {
        (Some(half), _) => point.in_half_spectrum(half, |dim| tile.coordinate(code, dim, position)),
        (None, Some(n)) => point.paired_by_parity(code, maps, n),
        (None, None) => maps.iter().map(|map| point.mapped(map, &point.guard)).collect(),
    }
}

fn scalars(code: &mut Code, tile: &Tile, access: &Access, element: Element) -> Vec<Transfer> {
    let Element { offset, guard, parts } = element;
    if let Some(call) = callbacks::call(code, access) {
        let (part, values) = (parts[0].0, parts.into_iter().map(|part| part.1).collect());
        return vec![Transfer { medium: Medium::Callback(call), offset, guard, values, part }];
    }
    let start = if let Place::Scratch(start) = access.place { start } else { 0 };
    let scalar = |(part, value): (Part, Real)| {
        let (plane, offset) = match access.layout {
            Layout::Interleaved => (Part::Real, &offset * 2 + part as u64),
            Layout::Planar => (part, offset.clone()),
            Layout::Real => (Part::Real, offset.clone()),
        };
        let name = match pairs(tile, access) {
            Some(_) => code.paired_output().0,
            None => code.buffer(&access.place, plane),
        };
        let array = Array { storage: access.storage, ..Array::new(name, Space::Global) };
        Transfer {
            medium: Medium::Array(array),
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

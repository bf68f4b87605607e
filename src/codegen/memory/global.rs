//! Points in global memory: layouts, strides, offsets, padding, bands, real packing, detectors and
//! callbacks.

use super::array::Array;
use super::tile::{Position, Tile, batch_count};
use super::transfer::{Medium, Transfer};
use super::{band, callbacks, detector};
use crate::codegen::emit::{Code, Complex, Guard, Index, Real, Space};
use crate::codegen::program::{Arg, Number};
use crate::problem::{Layout, Operand, SIZE_LIMIT};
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
    let is_shared = code.problem.spectrum().is_some_and(|spectrum| spectrum.strides.is_none());
    let offset = match access.place {
        Place::Operand(Operand::Spectrum) if is_shared => return Index::default(),
        Place::Operand(operand) => code.param(Arg::Offset(operand)),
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

/// An element that is known by its position along an encoded axis, and the parts of the point that
/// it holds, with their signs.
struct Source {
    position: Index,
    guard: Guard,
    parts: Vec<(Part, f64)>,
    /// Added to its offset.
    late: u64,
}

impl Source {
    fn new(position: Index, guard: Guard, parts: &[(Part, f64)]) -> Self {
        Self { position, guard, parts: parts.to_vec(), late: 0 }
    }
}

impl Encoded<'_> {
    fn elements(&self, code: &mut Code, source: Source) -> Vec<Element> {
        let (Source { position, guard, parts, late }, term) = (source, self.term);
        let guard =
            guard.within(&position, term.along.band.map_or(term.elements, |band| band.whole));
        let element = |(entry, guard): (Index, Guard)| Element {
            guard,
            offset: &self.offset + entry * term.along.signed(term.stride) + late,
            parts: parts
                .iter()
                .map(|&(part, sign)| (part, self.z.part(part).times(sign)))
                .collect(),
        };
        band::entries(code, term, position, guard).into_iter().map(element).collect()
    }

    fn mapped(&self, map: &RealMap, guard: &Guard) -> Source {
        Source::new(&self.index * map.step + map.first, guard.clone(), &[(map.part, map.sign())])
    }

    /// At an odd offset, the real line of `n` samples is paired from its last sample on.
    fn paired_by_parity(&self, code: &mut Code, maps: &[RealMap], n: u64) -> Vec<Source> {
        let delayed =
            [RealMap::real(0, 2), RealMap::imaginary(-1, 2), RealMap::imaginary(n as i64 - 1, 2)];
        let parity = code.paired_output().1;
        let of_parity = |(maps, odd): (&[RealMap], u64)| {
            let guard = self.guard.clone().within(&(&parity - odd), 1);
            maps.iter()
                .map(|map| Source { late: odd, ..self.mapped(map, &guard) })
                .collect::<Vec<_>>()
        };
        [(maps, 0), (&delayed[..], 1)].into_iter().flat_map(of_parity).collect()
    }

    /// Each digit in turn is the lowest that is not 0. The last also stands for all being 0.
    fn in_half_spectrum(
        &self,
        HalfSpectrum { digits, form }: &HalfSpectrum,
        mut coordinate: impl FnMut(usize) -> Index,
    ) -> Vec<Source> {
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
                    Source::new(index.clone(), own, &[re, im]),
                    Source::new(index * -1 + n, has_image, &[re, conjugate]),
                ],
                HalfForm::Halfcomplex => {
                    let image =
                        index + (&digit * -2 + radix) * self.term.index.weight(dim).unwrap_or(0);
                    [Source::new(index.clone(), own, &[re]), Source::new(image, has_image, &[im])]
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
    guard: Guard,
    z: &Complex,
) -> Vec<Element> {
    let (mut transform, mut encoded) = (Index::default(), None);
    // What the plain terms add up to, in each of the cases that their bands make.
    let mut cases = vec![(Index::default(), guard)];
    for term in &access.terms {
        let (index, stride) =
            (tile.index(code, &term.index, position), term.along.signed(term.stride));
        let batch = term.index.dims().any(|dim| tile.dims[dim].role == Role::Batch);
        for (_, guard) in &mut cases {
            // The batch's own bound is a kernel argument, which a tile applies to its data.
            if batch && matches!(access.place, Place::Operand(_)) {
                *guard = guard.clone().below(&index, batch_count(code));
            } else if !batch && term.len < u64::MAX && !term.is_half_spectrum() {
                *guard = guard.clone().within(&index, term.len);
            }
        }
        match term.encoding {
            Encoding::Points if batch => transform = index * stride,
            Encoding::Points => {
                let extended = |(offset, guard): (Index, Guard)| {
                    let entries = band::entries(code, term, index.clone(), guard).into_iter();
                    entries.map(move |(entry, guard)| (&offset + entry * stride, guard))
                };
                cases = cases.into_iter().flat_map(extended).collect();
            }
            Encoding::Reals(_) | Encoding::HalfSpectrum(_) => encoded = Some((term, index)),
        }
    }
    let has_both_parts = access.layout != Layout::Real || access.detector.is_some();
    let of_case = |(offset, guard)| {
        let offset =
            &transform + code.cyclically_shifted(access, offset) + start(code, tile, access);
        let Some((term, index)) = encoded.clone() else {
            let parts = Part::BOTH.into_iter().take(1 + usize::from(has_both_parts));
            let parts = parts.map(|part| (part, z.part(part).clone())).collect();
            return vec![Element { offset, guard, parts }];
        };
        let (point, maps) = (Encoded { term, index, offset, guard, z }, term.encoding.maps());
        let sources = match (term.encoding.half_spectrum(), pairs(tile, access)) {
            (Some(half), _) => {
                point.in_half_spectrum(half, |dim| tile.coordinate(code, dim, position))
            }
            (None, Some(n)) => point.paired_by_parity(code, maps, n),
            (None, None) => maps.iter().map(|map| point.mapped(map, &point.guard)).collect(),
        };
        sources.into_iter().flat_map(|source| point.elements(code, source)).collect()
    };
    cases.into_iter().flat_map(of_case).collect()
}

fn scalars(code: &mut Code, tile: &Tile, access: &Access, element: Element) -> Vec<Transfer> {
    let Element { offset, guard, mut parts } = element;
    if let Some(detector) = access.detector {
        let [re, im] = [0, 1].map(|i| parts.get(i).map(|(_, x)| x.clone()).unwrap_or_default());
        parts = vec![(Part::Real, detector::detect(code, detector, &Complex { re, im }))];
    }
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

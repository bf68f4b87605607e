//! Products with a caller's reals: the weights at the two ends of a transform, and a real spectrum.

use super::Butterfly;
use crate::codegen::emit::{Code, Complex, Guard};
use crate::codegen::memory::{Loads, Position, global};
use crate::schedule::{Access, Part, Way};

impl Butterfly<'_> {
    /// Applies the weights of the elements that the legs are loaded from, or will be stored to.
    pub(super) fn weigh(&mut self, code: &mut Code, way: Way) {
        for weights in self.frame.pass.ends[way].weights() {
            let places = (0..self.values.len()).map(|leg| self.places(leg, way)).collect();
            self.times_reals(code, &weights, places);
        }
    }

    /// `places` has for each leg where its factor may lie. Where a point is made of real elements,
    /// each of its parts has a factor of its own.
    pub(super) fn times_reals(
        &mut self,
        code: &mut Code,
        by: &Access,
        places: Vec<Vec<(Position, Guard)>>,
    ) {
        // All the factors at once would need half as many registers again as the values.
        const AT_ONCE: usize = 8;
        let tile = &self.frame.site.tile;
        let partwise = by.terms.iter().any(|term| term.encoding.has_real_elements());
        for (values, places) in self.values.chunks_mut(AT_ONCE).zip(places.chunks(AT_ONCE)) {
            let mut loads = Loads::default();
            for (z, places) in values.iter().zip(places) {
                loads.push(code, |code, factor: &Complex| {
                    let places = places.iter().filter(|_| !z.is_zero());
                    let transfers = places.flat_map(|(position, guard)| {
                        global::transfers(code, tile, by, position, guard.clone(), factor)
                    });
                    transfers.filter(|transfer| partwise || transfer.part == Part::Real).collect()
                });
            }
            for (z, factor) in values.iter_mut().zip(loads.perform(code)) {
                let second = if partwise { &factor.im } else { &factor.re };
                *z = Complex {
                    re: code.product(&z.re, &factor.re),
                    im: code.product(&z.im, second),
                };
            }
        }
    }
}

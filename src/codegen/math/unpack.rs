//! Between the transform of reals packed in pairs and their half spectrum, by the identity in
//! `planner::algorithm::real_even`.
//!
//! With `m` packed points, a butterfly has frequencies `k` and `m - k`. Frequency `k` is entry `j`
//! of line `p`, where `k = p + lines * j`; a transform that takes one pass has a single line.

use super::twiddle::{ExponentDigit, Twiddles};
use crate::codegen::emit::{Code, Complex, Guard, Index};
use crate::codegen::memory::{Position, Tile};
use crate::schedule::{Role, Unpack};

pub struct MirrorPair<'a> {
    unpack: &'a Unpack,
    lines: u64,
    line: Index,
    entry: Index,
    own: Position,
    partner: Position,
    /// The pair is not some other butterfly's; and besides, it is two different frequencies.
    pub wanted: Guard,
    pub distinct: Guard,
}

impl<'a> MirrorPair<'a> {
    pub fn new(
        code: &mut Code,
        tile: &Tile,
        unpack: &'a Unpack,
        own: &Position,
        active: &Guard,
    ) -> Self {
        let (n, entry) = (unpack.n, own[unpack.dim].main.clone());
        let (mut lines, mut line, mut partner) = (1, Index::default(), own.clone());
        partner[unpack.dim].main = &entry * -1 + n;
        if let Some(dim) = unpack.mirrored
            && let Role::Mirrored { lines: count, side } = tile.dims[dim].role
        {
            (lines, line) = (count, tile.coordinate(code, dim, own));
            partner[unpack.dim].main.constant -= 1;
            partner[dim].main = &own[dim].main * -1 + (tile.dims[dim].tile - 1);
            partner[side].main = 1.into();
        }
        // Line 0 and the middle line are their own mirror images, so half of each is enough.
        let first = &line * n + n - &entry * 2;
        let middle = (&line * -2 + lines) * (2 * n) + (n - 1) - &entry * 2;
        let [wanted, distinct] =
            [0, 1].map(|gap| active.clone().and(&first - gap).and(&middle - gap));
        Self { unpack, lines, line, entry, own: own.clone(), partner, wanted, distinct }
    }

    /// Where `m - k` lies in the half spectrum, if `k` lies at `position`.
    pub fn partner(&self, position: &Position) -> Position {
        let dims = self.own.iter().zip(&self.partner).zip(position);
        dims.map(|((own, partner), other)| if own == partner { other } else { partner }.clone())
            .collect()
    }

    /// `k` is 0.
    pub fn constant(&self) -> Guard {
        Guard::default().below(&self.line, 1).below(&self.entry, 1)
    }

    /// Where `m - k` lies in the packed transform, case by case. For `k = 0` it is nowhere.
    pub fn packed_partners(&self, own: &Position, guard: &Guard) -> Vec<(Position, Guard)> {
        let in_own_line = |last: u64| {
            let mut position = own.clone();
            position[self.unpack.dim].main = &self.entry * -1 + last;
            position
        };
        let (line, guard, twice) = (&self.line, || guard.clone(), &self.line * 2);
        let mut cases = vec![
            (self.partner(own), guard().and(line - 1).below(&twice, self.lines)),
            (in_own_line(self.unpack.n), guard().below(line, 1).and(&self.entry - 1)),
        ];
        if self.lines.is_multiple_of(2) {
            cases.push((in_own_line(self.unpack.n - 1), guard().and(twice - self.lines)));
        }
        cases
    }

    /// The second half of `values` are the partners of the first.
    pub fn apply(
        &self,
        code: &mut Code,
        step: &Unpack,
        values: &mut [Complex],
        fastest: Option<usize>,
        tile: &Tile,
    ) {
        let backward = step.is_backward();
        let digits = vec![
            ExponentDigit {
                index: self.line.clone(),
                weight: 1,
                fastest: fastest == self.unpack.mirrored,
            },
            ExponentDigit {
                index: self.entry.clone(),
                weight: self.lines,
                fastest: fastest == Some(self.unpack.dim),
            },
        ];
        let twiddles =
            Twiddles::load(code, 2 * self.lines * self.unpack.n, digits, 2, &Guard::default());
        let w = twiddles.map(|mut twiddles| twiddles.power(code, 1).conjugate_if(backward));
        // The conjugate root delays the odd samples by one place.
        let w = w.map(|w| match tile.pairs.is_some() && backward {
            true => {
                let parity = code.paired_output().1;
                let sign = code.define(&code.vector(1), &format!("1 - 2 * {parity}"));
                Complex { im: code.product(&w.im, &sign.into()), re: w.re }
            }
            false => w,
        });
        let (sign, scale) = if backward { (1.0, 1.0) } else { (-1.0, 0.5) };
        let (owns, partners) = values.split_at_mut(values.len() / 2);
        for (own, partner) in owns.iter_mut().zip(partners) {
            let [a, b] = [&*own, &*partner].map(|z| {
                let real = Complex { re: z.re.clone(), ..Complex::default() };
                if backward { code.select(&self.constant(), &real, z) } else { z.clone() }
            });
            let [even, odd] = code.add_sub(&a, &b.conjugate_if(true));
            let twiddled = w.as_ref().map_or(odd.clone(), |w| code.multiply(&odd, w));
            let [sum, difference] = code.add_sub(&even, &twiddled.times_i().times(sign));
            (*own, *partner) = (sum.times(scale), difference.conjugate_if(true).times(scale));
        }
    }
}

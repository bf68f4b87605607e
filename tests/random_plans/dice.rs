//! The random choices that make a case.

use clFFT::problem::Trig;
use fastrand::Rng;

use crate::case::TRIG_KINDS;
use crate::options::Options;

pub struct Dice<'a> {
    pub rng: Rng,
    /// The plan may use `clFFT_ext.h`.
    pub extended: bool,
    /// It may also have the settings of `jobs`, and combine all of them.
    pub whole_job: bool,
    /// Its data need not be packed.
    pub strided: bool,
    /// It has offsets, and but for those its rows would start on cache lines.
    pub off_line: bool,
    pub options: &'a Options,
    pub tags: Vec<String>,
}

impl Dice<'_> {
    pub fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    pub fn rolls(&mut self, feature: &str, percent: u8) -> bool {
        self.chance(percent) && self.options.allows(feature)
    }

    pub fn tag(&mut self, tag: &str) {
        if !self.tags.iter().any(|known| known == tag) {
            self.tags.push(tag.into());
        }
    }
}

pub fn trig_kind(dice: &mut Dice, n: &mut usize) -> Trig {
    let kind = dice.rng.choice(TRIG_KINDS).unwrap();
    // The first types are quickest one point away from a quick length.
    match kind {
        Trig::Dct1 if *n == 1 || dice.rng.bool() => *n += 1,
        Trig::Dst1 if *n > 1 && dice.rng.bool() => *n -= 1,
        _ => {}
    }
    kind
}

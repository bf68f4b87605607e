//! The wide mix: cases drawn at random, in the shapes that users bring.

use std::ops::RangeInclusive;

use fastrand::Rng;

use super::list::GroupedCase;
use super::trig::{TrigKind, TrigType, Wave};
use super::workload::Workload;
use super::{Batch, Case, CaseKind, CaseVariant, Scalar, Size, is_smooth, seeded};

/// How one group's cases are drawn. The entries of each list are equally likely.
pub struct Mix {
    pub group: &'static str,
    kinds: &'static [CaseKind],
    scalars: &'static [Scalar],
    classes: &'static [LengthClass],
    /// The longest axis of a case with one, two and three of them.
    longest: [u64; 3],
    batches: &'static [Batch],
    variants: &'static [CaseVariant],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum LengthClass {
    PowerOfTwo,
    /// Any other product of 2, 3, 5 and 7.
    Smooth,
    Any,
}
use LengthClass::{Any, PowerOfTwo, Smooth};

const RANKS: [usize; 4] = [1, 1, 2, 3];
/// The shortest axis of a case with one, two and three of them.
const SHORTEST: [u64; 3] = [16, 16, 8];

const fn mebibytes(count: u64) -> Batch {
    Batch::Fill(Size(count << 20))
}

const BULK: Mix = Mix {
    group: "",
    kinds: &[CaseKind::C2c, CaseKind::C2c, CaseKind::R2c, CaseKind::C2r],
    scalars: &[Scalar::F32, Scalar::F32, Scalar::F64],
    classes: &[PowerOfTwo, Smooth, Smooth],
    longest: [2_000_000, 2000, 160],
    batches: &[mebibytes(128)],
    variants: &[],
};
const SINGLE: Mix = Mix { longest: [200_000, 2000, 160], batches: &[Batch::Count(1)], ..BULK };

pub const WIDE: [Mix; 7] = [
    Mix { group: "one", ..SINGLE },
    Mix { group: "small", longest: [200_000, 500, 60], batches: &[mebibytes(4)], ..BULK },
    Mix { group: "middle", batches: &[mebibytes(16), mebibytes(32), mebibytes(64)], ..BULK },
    Mix { group: "large", batches: &[mebibytes(256)], ..BULK },
    Mix { group: "awkward", classes: &[Any], ..BULK },
    Mix { group: "awkward-one", classes: &[Any], ..SINGLE },
    Mix {
        group: "inplace",
        kinds: &[CaseKind::R2c, CaseKind::C2r],
        variants: &[CaseVariant::InPlace],
        ..BULK
    },
];

const EXTENDED: Mix =
    Mix { batches: &[Batch::Count(1), mebibytes(16), mebibytes(128), mebibytes(128)], ..BULK };

/// Users pad a convolution to a length of their choice, but take a grid or an image as it is.
macro_rules! trig {
    ($group:literal, $wave:ident, $number:ident) => {
        Mix {
            group: $group,
            kinds: &[CaseKind::Trig(TrigKind { wave: Wave::$wave, number: TrigType::$number })],
            classes: &[PowerOfTwo, Smooth, Any],
            ..EXTENDED
        }
    };
}

pub const EXTENSIONS: [Mix; 12] = [
    trig!("dct1", Cosine, I),
    trig!("dct2", Cosine, II),
    trig!("dct3", Cosine, III),
    trig!("dct4", Cosine, IV),
    trig!("dst1", Sine, I),
    trig!("dst2", Sine, II),
    trig!("dst3", Sine, III),
    trig!("dst4", Sine, IV),
    Mix { group: "conv", kinds: &[CaseKind::Convolution], ..EXTENDED },
    Mix { group: "rconv", kinds: &[CaseKind::RealConvolution], ..EXTENDED },
    Mix {
        group: "zeropad",
        kinds: &[CaseKind::C2c, CaseKind::C2c, CaseKind::Convolution, CaseKind::RealConvolution],
        variants: &[CaseVariant::ZeroPad],
        ..EXTENDED
    },
    Mix { group: "half", scalars: &[Scalar::F16], ..EXTENDED },
];

impl Mix {
    /// `count` different cases. A larger count gives the same ones first.
    pub fn draw(&self, count: usize, seed: &str) -> Vec<GroupedCase> {
        let mut random = seeded(&format!("{seed}/{}", self.group));
        let mut entries = Vec::new();
        while entries.len() < count {
            let entry = GroupedCase { group: self.group.into(), case: self.case(&mut random) };
            if fits_its_input(&entry.case) && !entries.contains(&entry) {
                entries.push(entry);
            }
        }
        entries
    }

    fn case(&self, random: &mut Rng) -> Case {
        let (kind, scalar) = (pick(self.kinds, random), pick(self.scalars, random));
        let (rank, class) = (pick(&RANKS, random), pick(self.classes, random));
        let range = SHORTEST[rank - 1]..=self.longest[rank - 1];
        let mut length = || {
            let drawn = class.draw(&range, random);
            // The convenient lengths of a DCT or DST are those with a convenient period.
            match kind {
                CaseKind::Trig(trig) if class != Any => 2 * drawn - trig.period(drawn) / 2,
                _ => drawn,
            }
        };
        let lengths = (0..rank).map(|_| length()).collect();
        let batch = pick(self.batches, random);
        Case { kind, scalar, lengths, batch, variants: self.variants.into() }
    }
}

impl LengthClass {
    /// A length of the class in `range`, with its logarithm about uniform.
    fn draw(self, range: &RangeInclusive<u64>, random: &mut Rng) -> u64 {
        let (least, most) = (*range.start(), *range.end());
        let target = (least as f64 * (most as f64 / least as f64).powf(random.f64())) as u64;
        match self {
            Any => target,
            PowerOfTwo => 1 << random.u32(least.ilog2()..=most.ilog2()),
            Smooth => {
                let mut near = (target..=most).chain((least..target).rev());
                near.find(|&n| !n.is_power_of_two() && is_smooth(n, 7)).expect("each range has one")
            }
        }
    }
}

fn pick<T: Copy>(list: &[T], random: &mut Rng) -> T {
    *random.choice(list).expect("no list is empty")
}

fn fits_its_input(case: &Case) -> bool {
    let Batch::Fill(Size(bytes)) = case.batch else { return true };
    let one = Workload::with_batch(case, 1);
    one.buffer_bytes(&one.input) <= bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cases(wanted: impl Fn(&str) -> bool) -> Vec<Case> {
        let drawn = WIDE.iter().filter(|mix| wanted(mix.group)).flat_map(|m| m.draw(200, "seed"));
        drawn.map(|entry| entry.case).collect()
    }

    fn assert_share(cases: &[Case], wanted: f64, has: impl Fn(&Case) -> bool) {
        let share = cases.iter().filter(|case| has(case)).count() as f64 / cases.len() as f64;
        assert!((share - wanted).abs() < 0.07, "{share} is not near {wanted}");
    }

    #[test]
    fn the_wide_mix_has_its_stated_shares() {
        let all = cases(|group| group != "inplace");
        assert_share(&all, 0.5, |case| case.kind == CaseKind::C2c);
        assert_share(&all, 0.25, |case| case.kind == CaseKind::C2r);
        assert_share(&all, 1.0 / 3.0, |case| case.scalar == Scalar::F64);
        assert_share(&all, 0.5, |case| case.lengths.len() == 1);
        assert_share(&all, 0.25, |case| case.lengths.len() == 3);

        let smooth = cases(|group| !group.starts_with("awkward"));
        assert!(smooth.iter().all(|case| is_smooth(case.points(), 7)));
        assert_share(&smooth, 1.0 / 3.0, |case| case.points().is_power_of_two());

        let mut awkward = cases(|group| group == "awkward");
        assert_share(&awkward, 0.07, |case| is_smooth(case.points(), 7));
        awkward.retain(|case| case.lengths.len() == 1);
        // That is the geometric mean of 16 and 2,000,000.
        assert_share(&awkward, 0.5, |case| case.lengths[0] < 5657);
    }

    #[test]
    fn lengths_stay_in_their_groups_range() {
        for (group, longest) in [("small", [200_000, 500, 60]), ("awkward", [2_000_000, 2000, 160])]
        {
            for case in cases(|name| name == group) {
                let rank = case.lengths.len();
                let range = if rank == 3 { 8 } else { 16 }..=longest[rank - 1];
                assert!(case.lengths.iter().all(|n| range.contains(n)), "{case} in {group}");
            }
        }
    }
}

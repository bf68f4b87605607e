//! Which factors of which axes each pass transforms: a short list, by a rough estimate.

use std::collections::BTreeMap;

use super::algorithm::one_axis;
use super::axis::AxisTransform;
use super::factoring::{Factoring, Outline, Room};
use super::staging::OPERATIONS_PER_MOVE;

/// Decompositions kept for each number of passes, to be costed in full.
const SHORT_LIST: usize = 6;

/// One factoring for each axis.
pub type Decomposition = Vec<Factoring>;

/// In plain passes.
fn estimate(outline: &Outline, room: &Room) -> f64 {
    let wanted = if outline.strided { room.wide } else { 1 };
    let lines = (room.tile_points / outline.points).clamp(1, wanted);
    let fullness = (outline.points * lines) as f64 / room.tile_points as f64;
    outline.traffic * ((wanted as f64 / lines as f64).powf(0.3) + 0.1 * fullness)
        + outline.work / OPERATIONS_PER_MOVE
}

/// The factorings of the first few axes.
#[derive(Clone, Default)]
struct Partial {
    factorings: Decomposition,
    outlines: Vec<Outline>,
    estimate: f64,
}

impl Partial {
    fn extended(&self, factoring: Factoring, added: &[Outline], room: &Room) -> Option<Self> {
        let mut outlines = self.outlines.clone();
        if factoring.shares_pass {
            let last = outlines.last_mut()?;
            last.points = last.points.saturating_mul(added[0].points);
            last.work += added[0].work;
        }
        outlines.extend(&added[usize::from(factoring.shares_pass)..]);
        outlines.iter().all(|outline| outline.points <= room.tile_points).then(|| {
            let estimate = outlines.iter().map(|outline| estimate(outline, room)).sum();
            Self { factorings: [&self.factorings[..], &[factoring]].concat(), outlines, estimate }
        })
    }

    fn class(&self) -> Class {
        let in_place = self.factorings.iter().all(one_axis::stays_in_place);
        Class { in_place, passes: self.outlines.len() }
    }
}

/// Decompositions compete only within their class, so those that need no scratch stay in the race.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Class {
    in_place: bool,
    passes: usize,
}

/// The best `count` of each class.
fn best_of<K: Ord>(all: Vec<Partial>, count: usize, class: impl Fn(&Partial) -> K) -> Vec<Partial> {
    let mut classes = BTreeMap::<K, Vec<Partial>>::new();
    all.into_iter().for_each(|partial| classes.entry(class(&partial)).or_default().push(partial));
    let best = |mut members: Vec<Partial>| {
        members.sort_by(|a, b| a.estimate.total_cmp(&b.estimate));
        members.into_iter().take(count)
    };
    classes.into_values().flat_map(best).collect()
}

/// A beam search, axis by axis. The likeliest comes first.
pub fn short_list(axes: &[AxisTransform], room: &Room) -> Vec<Decomposition> {
    let mut beam = vec![Partial::default()];
    for (index, axis) in axes.iter().enumerate() {
        let mut grown = Vec::new();
        for factoring in one_axis::factorings(axis, room) {
            let mut added = one_axis::outlines(axis, &factoring);
            added.iter_mut().for_each(|outline| outline.strided |= !room.contiguous || index > 0);
            for partial in &beam {
                grown.extend(partial.extended(factoring.clone(), &added, room));
                let admits = |before| one_axis::admits(&axes[index - 1], before, &factoring);
                if partial.factorings.last().is_some_and(admits) {
                    let sharing = Factoring { shares_pass: true, ..factoring.clone() };
                    grown.extend(partial.extended(sharing, &added, room));
                }
            }
        }
        let fewest = [false, true].map(|in_place| {
            let classes = grown.iter().map(Partial::class).filter(|c| c.in_place == in_place);
            classes.map(|class| class.passes).min().unwrap_or(0)
        });
        grown.retain(|partial| {
            let Class { in_place, passes } = partial.class();
            passes <= fewest[usize::from(in_place)] + 2
        });
        // The fuller its last pass, the less of the next axis can share that.
        let fullness = |p: &Partial| p.outlines.last().map(|last| (last.points.pow(2)).ilog2());
        beam = match index + 1 == axes.len() {
            true => best_of(grown, SHORT_LIST, Partial::class),
            false => best_of(grown, 2, |partial| (partial.class(), fullness(partial))),
        };
    }
    beam.sort_by(|a, b| a.estimate.total_cmp(&b.estimate));
    beam.into_iter().map(|partial| partial.factorings).collect()
}

/// Whether it would give the right result.
pub fn applies(axes: &[AxisTransform], factorings: &[Factoring]) -> bool {
    let may_share = |index: usize| {
        index > 0 && one_axis::admits(&axes[index - 1], &factorings[index - 1], &factorings[index])
    };
    let fits = |index: usize| {
        one_axis::applies(&axes[index], &factorings[index])
            && (!factorings[index].shares_pass || may_share(index))
    };
    axes.len() == factorings.len() && (0..axes.len()).all(fits)
}

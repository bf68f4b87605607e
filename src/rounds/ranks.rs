//! Groups the axes of a 2D or 3D transform whose boxes belong to ranks, with the fewest exchanges.
//!
//! The axes that all the signal's boxes hold whole are transformed there, and likewise for the
//! spectrum's boxes. Each group of the remaining axes gets a round on a grid of its own.

use super::boxes::{Flaw, IndexBox, check_cover};
use super::grid::{GridCut, RankGrid};
use super::outline::{Grouping, OutlineAxis, OutlineKind, Round, Rounds, TransformOutline};

/// A Fourier transform with no padding. Its forward direction leads from the *signal* to the
/// *spectrum*, of which a real signal has half along axis 0. Each length is below 2^32.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    pub lengths: Vec<u64>,
    pub real: bool,
}

/// One thing for each end of a transform.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Domains<T> {
    pub signal: T,
    pub spectrum: T,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BoxStyle {
    /// One axis is cut: the last in the signal, and the one before it in the spectrum.
    Slabs,
    /// Two axes are cut: the signal holds axis 0 whole, and the spectrum axis 2. In 2D, slabs.
    Pencils,
}

/// The boxes of one end do not hold each point once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BadBoxes {
    Signal(Flaw),
    Spectrum(Flaw),
}

/// A part of the array that passes between this rank and `peer`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parcel {
    pub peer: usize,
    pub region: IndexBox,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RankWork {
    /// The parcels are in the order in which to handle them. No rank is its own peer: it keeps what
    /// its two boxes have in common.
    Exchange {
        sends: Vec<Parcel>,
        receives: Vec<Parcel>,
    },
    Transform {
        axes: Vec<usize>,
    },
}

/// What a rank holds between two steps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Holding {
    pub region: IndexBox,
    pub real: bool,
}

/// All ranks take the same kinds of step in the same order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RankStep {
    pub work: RankWork,
    pub from: Holding,
    pub to: Holding,
}

impl RankStep {
    /// The step that undoes this one. A backward transform undoes each step, from the last.
    pub fn reversed(&self) -> Self {
        let work = match self.work.clone() {
            RankWork::Exchange { sends, receives } => {
                RankWork::Exchange { sends: receives, receives: sends }
            }
            transform @ RankWork::Transform { .. } => transform,
        };
        Self { work, from: self.to.clone(), to: self.from.clone() }
    }
}

impl Shape {
    pub fn spectrum_extents(&self) -> Vec<u64> {
        self.outline().axes.iter().map(|axis| axis.out_len).collect()
    }

    /// Boxes of nearly equal size, which need one exchange as slabs and two as pencils.
    pub fn suggest(&self, decomposition: BoxStyle, ranks: u64, rank: u64) -> Domains<IndexBox> {
        let last = self.lengths.len() - 1;
        let cuts = match decomposition {
            BoxStyle::Pencils if last == 2 => {
                let rows = (1..=ranks.isqrt()).rfind(|&rows| ranks.is_multiple_of(rows));
                let rows = rows.expect("1 divides every number");
                vec![GridCut { dim: 1, parts: rows }, GridCut { dim: 2, parts: ranks / rows }]
            }
            _ => vec![GridCut { dim: last, parts: ranks }],
        };
        let turned = cuts.iter().map(|cut| GridCut { dim: cut.dim - 1, ..*cut }).collect();
        Domains {
            signal: RankGrid { extents: self.lengths.clone(), cuts }.box_of(rank),
            spectrum: RankGrid { extents: self.spectrum_extents(), cuts: turned }.box_of(rank),
        }
    }

    /// The forward steps of `rank`, given every rank's boxes.
    pub fn steps(
        &self,
        boxes: &Domains<Vec<IndexBox>>,
        rank: usize,
    ) -> Result<Vec<RankStep>, BadBoxes> {
        check_cover(&boxes.signal, &self.lengths).map_err(BadBoxes::Signal)?;
        check_cover(&boxes.spectrum, &self.spectrum_extents()).map_err(BadBoxes::Spectrum)?;
        let (groups, places): (Vec<_>, Vec<_>) = self.groups(boxes).into_iter().unzip();
        let rounds = Rounds::new(&self.outline(), Grouping { groups, factored: Vec::new() }).rounds;
        let mut route =
            StepsSoFar { rank, held: boxes.signal.clone(), real: self.real, steps: vec![] };
        for (index, (round, place)) in rounds.iter().zip(&places).enumerate() {
            let wanted = spanning(&boxes.spectrum, round, &round.before);
            match place {
                RoundBoxes::Signal => {}
                RoundBoxes::Spectrum => route.exchange(wanted),
                RoundBoxes::Grid => {
                    let leads_to_spectrum = places.get(index + 1) != Some(&RoundBoxes::Grid);
                    let next = leads_to_spectrum.then_some(&boxes.spectrum[..]);
                    route.exchange(route.grid_for(round, next));
                }
            }
            route.transform(round);
        }
        route.exchange(boxes.spectrum.clone());
        Ok(route.steps)
    }

    fn outline(&self) -> TransformOutline {
        let axis = |(index, &n): (usize, &u64)| {
            let out_len = if self.real && index == 0 { n / 2 + 1 } else { n };
            OutlineAxis { n, in_len: n, out_len, may_be_factored: false }
        };
        let kind = if self.real { OutlineKind::RealToHermitian } else { OutlineKind::Plain };
        let axes = self.lengths.iter().enumerate().map(axis).collect();
        TransformOutline { kind, axes, halved: self.real.then_some(0) }
    }

    fn groups(&self, boxes: &Domains<Vec<IndexBox>>) -> Vec<(Vec<usize>, RoundBoxes)> {
        let axes = 0..self.lengths.len();
        let extents = self.spectrum_extents();
        let mut first = whole_axes(&boxes.signal, &self.lengths);
        let mut last = whole_axes(&boxes.spectrum, &extents);
        // A real signal must be transformed along axis 0 before any other.
        if self.real && !first.contains(&0) {
            first.clear();
            if last.len() < axes.len() {
                last.retain(|&axis| axis != 0);
            }
        }
        last.retain(|axis| !first.contains(axis));
        let middle: Vec<_> = axes.filter(|a| !first.contains(a) && !last.contains(a)).collect();
        let middle = busy_groups(&middle, &extents, boxes.signal.len() as u64);
        let middle = middle.into_iter().map(|group| (group, RoundBoxes::Grid));
        let groups = [(first, RoundBoxes::Signal)].into_iter().chain(middle);
        groups
            .chain([(last, RoundBoxes::Spectrum)])
            .filter(|(group, _)| !group.is_empty())
            .collect()
    }
}

/// Whose boxes a round works on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RoundBoxes {
    Signal,
    Grid,
    Spectrum,
}

fn whole_axes(boxes: &[IndexBox], extents: &[u64]) -> Vec<usize> {
    let is_whole = |&axis: &usize| {
        boxes.iter().all(|held| held.is_empty() || held.0[axis] == (0..extents[axis]))
    };
    (0..extents.len()).filter(is_whole).collect()
}

/// Pairs two of the `axes` if the third axis of the array is long enough to give each rank a slab.
/// The first axis stays in the first group.
fn busy_groups(axes: &[usize], extents: &[u64], ranks: u64) -> Vec<Vec<usize>> {
    let has_slabs = |pair: &[usize; 2]| {
        (0..extents.len()).any(|other| !pair.contains(&other) && extents[other] >= ranks)
    };
    let within = |pair: &[usize; 2]| pair.iter().all(|axis| axes.contains(axis));
    let pair = [[0, 1], [0, 2], [1, 2]].into_iter().filter(within).find(has_slabs);
    let single = axes.iter().filter(|axis| !pair.is_some_and(|pair| pair.contains(axis)));
    let mut groups: Vec<_> = single.map(|&axis| vec![axis]).chain(pair.map(Vec::from)).collect();
    groups.sort();
    groups
}

fn spanning(boxes: &[IndexBox], round: &Round, extents: &[u64]) -> Vec<IndexBox> {
    boxes.iter().map(|held| held.spanning(&round.dims, extents)).collect()
}

/// One rank's steps so far, and what every rank holds after them.
struct StepsSoFar {
    rank: usize,
    held: Vec<IndexBox>,
    real: bool,
    steps: Vec<RankStep>,
}

impl StepsSoFar {
    fn grid_for(&self, round: &Round, next: Option<&[IndexBox]>) -> Vec<IndexBox> {
        let free: Vec<_> = (0..round.before.len()).filter(|d| !round.dims.contains(d)).collect();
        let neighbours: Vec<_> = [&self.held[..]].into_iter().chain(next).collect();
        let grid = RankGrid::cheapest(&round.before, &free, &neighbours);
        (0..self.held.len() as u64).map(|rank| grid.box_of(rank)).collect()
    }

    fn exchange(&mut self, wanted: Vec<IndexBox>) {
        let (rank, ranks) = (self.rank, wanted.len());
        // Both sets hold each point once, so if no rank gains a point then none loses one.
        if self.held.iter().zip(&wanted).all(|(held, wanted)| wanted.is_empty() || held == wanted) {
            return;
        }
        // Each rank starts with its successor, so that they do not all turn to rank 0 first.
        let parcels = |own: &IndexBox, others: &[IndexBox]| {
            let peers = (1..ranks).map(|distance| (rank + distance) % ranks);
            let all = peers.map(|peer| Parcel { peer, region: own.intersection(&others[peer]) });
            all.filter(|parcel| !parcel.region.is_empty()).collect()
        };
        let sends = parcels(&self.held[rank], &wanted);
        let receives = parcels(&wanted[rank], &self.held);
        self.take(RankWork::Exchange { sends, receives }, wanted, self.real);
    }

    fn transform(&mut self, round: &Round) {
        let after = spanning(&self.held, round, &round.after);
        self.take(RankWork::Transform { axes: round.dims.clone() }, after, false);
    }

    fn take(&mut self, work: RankWork, held: Vec<IndexBox>, real: bool) {
        let from = Holding { region: self.held[self.rank].clone(), real: self.real };
        let to = Holding { region: held[self.rank].clone(), real };
        self.steps.push(RankStep { work, from, to });
        (self.held, self.real) = (held, real);
    }
}

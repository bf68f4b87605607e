//! Whether two elements of a strided array share memory.

/// Enough to settle any two axes within the size limits, in some tens of milliseconds at worst.
const SEARCH_STEPS: u64 = 1 << 21;

/// `n` positions, `pitch` apart.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub n: u64,
    pub pitch: u64,
}

/// The distance from the first element to the last, unless that overflows.
pub fn reach(runs: impl IntoIterator<Item = Run>) -> Option<u64> {
    runs.into_iter().try_fold(0u64, |sum, run| sum.checked_add((run.n - 1).checked_mul(run.pitch)?))
}

/// Whether any two elements, each `width` wide, meet. The question is a knapsack problem, so it can
/// stay open (`None`), but only for axes that are woven through each other.
pub fn collides(runs: impl IntoIterator<Item = Run>, width: u64) -> Option<bool> {
    let mut runs: Vec<_> = runs.into_iter().filter(|run| run.n > 1).collect();
    if runs.iter().any(|run| run.pitch < width) {
        return Some(true);
    }
    runs.sort_by_key(|run| std::cmp::Reverse(run.pitch));
    let slack = |axis: usize| Some((reach(runs[axis + 1..].iter().copied())? + width - 1) as i64);
    let slack = (0..runs.len()).map(slack).collect::<Option<_>>()?;
    CollisionSearch { runs, slack, steps_left: SEARCH_STEPS }.closes(0, None)
}

/// Looks for index differences, not all zero, whose offsets cancel.
struct CollisionSearch {
    /// Widest pitch first.
    runs: Vec<Run>,
    /// The largest gap that the runs after each one could close.
    slack: Vec<i64>,
    steps_left: u64,
}

impl CollisionSearch {
    /// `gap` is the offset so far, or `None` while every difference has been zero.
    fn closes(&mut self, axis: usize, gap: Option<i64>) -> Option<bool> {
        let Some(run) = self.runs.get(axis) else { return Some(gap.is_some()) };
        let (last, pitch, slack) = (run.n as i64 - 1, run.pitch as i64, self.slack[axis]);
        let highest = last.min((slack - gap.unwrap_or(0)).div_euclid(pitch));
        // By symmetry, the first difference that is not zero is positive.
        let lowest = gap.map_or(0, |gap| -last.min((slack + gap).div_euclid(pitch)));
        for difference in lowest..=highest {
            self.steps_left = self.steps_left.checked_sub(1)?;
            let next =
                (gap.is_some() || difference != 0).then(|| gap.unwrap_or(0) + difference * pitch);
            if self.closes(axis + 1, next)? {
                return Some(true);
            }
        }
        Some(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn by_listing(runs: &[Run], width: u64) -> bool {
        let mut starts = vec![0];
        for run in runs {
            starts =
                starts.iter().flat_map(|s| (0..run.n).map(move |i| s + i * run.pitch)).collect();
        }
        starts.sort_unstable();
        starts.windows(2).any(|pair| pair[1] - pair[0] < width)
    }

    #[test]
    fn agrees_with_listing_every_element() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut seen = [0, 0];
        for _ in 0..20_000 {
            let count = random.usize(0..5);
            let run = |_| Run { n: random.u64(1..6), pitch: random.u64(0..60) };
            let runs: Vec<_> = (0..count).map(run).collect();
            let width = random.u64(1..4);
            let expected = by_listing(&runs, width);
            assert_eq!(collides(runs.clone(), width), Some(expected), "{runs:?} {width}");
            seen[usize::from(expected)] += 1;
        }
        assert!(seen.iter().all(|&count| count > 2000));
    }

    #[test]
    fn settles_two_long_woven_axes() {
        let n = 700_000;
        let woven = |first| [Run { n: first, pitch: n + 1 }, Run { n: n + 2, pitch: n }];
        assert_eq!(collides(woven(n), 1), Some(false));
        assert_eq!(collides(woven(n + 1), 1), Some(true));
    }
}

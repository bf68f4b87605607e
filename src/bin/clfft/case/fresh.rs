//! Sizes that nobody tuned for, drawn near the listed ones.

use anyhow::{Context, Result};
use clFFT::numbers::largest_prime_factor;
use fastrand::Rng;

use super::list::{GroupedCase, groups};
use super::{Case, CaseKind, is_smooth, seeded};

/// Draws before a group is taken to have no unused size left.
const ATTEMPTS: usize = 1000;

/// `per_group` new cases for each group of `listed`. The same seed gives the same cases.
pub fn near(listed: &[GroupedCase], per_group: usize, seed: &str) -> Result<Vec<GroupedCase>> {
    let mut random = seeded(seed);
    let mut fresh: Vec<GroupedCase> = Vec::new();
    for group in groups(listed) {
        let models: Vec<&GroupedCase> =
            listed.iter().filter(|entry| entry.group == group).collect();
        for _ in 0..per_group {
            let unused = |case: &Case| listed.iter().chain(&fresh).all(|entry| entry.case != *case);
            let mut draws = (0..ATTEMPTS).map(|_| {
                let model = &models[random.usize(..models.len())].case;
                resembling(model, &mut random)
            });
            let case = draws.find(|case| case.check_size().is_ok() && unused(case)).with_context(
                || {
                    format!(
                        "the group {group} has too few sizes near its own; list more cases in it"
                    )
                },
            )?;
            fresh.push(GroupedCase { group: group.into(), case });
        }
    }
    Ok(fresh)
}

fn resembling(model: &Case, random: &mut Rng) -> Case {
    let halved = matches!(model.kind, CaseKind::R2c | CaseKind::C2r);
    let lengths = model.lengths.iter().enumerate();
    let lengths = lengths.map(|(axis, &n)| length_like(n, halved && axis == 0, random)).collect();
    Case { lengths, ..model.clone() }
}

/// A length within a factor of two of `n` and of its class: a power of two, a product of small
/// primes, or a prime.
fn length_like(n: u64, keep_parity: bool, random: &mut Rng) -> u64 {
    if n.is_power_of_two() {
        return (n << random.u32(..3) >> 1).max(1);
    }
    let start = (n as f64 * (2.0 * random.f64() - 1.0).exp2()) as u64;
    let largest = largest_prime_factor(n);
    let alike = |&m: &u64| match largest {
        _ if keep_parity && m % 2 != n % 2 => false,
        ..=13 => !m.is_power_of_two() && is_smooth(m, largest.max(7)),
        _ => {
            m > 13
                && largest_prime_factor(m) > 13
                && (largest_prime_factor(m) == m) == (largest == n)
        }
    };
    // `n` itself is alike, so the search towards it ends.
    let found = if start < n { (start..=n).find(alike) } else { (n..=start).rev().find(alike) };
    found.unwrap_or(n)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::{list, suite};

    #[test]
    fn fresh_cases_are_new_seeded_and_like_their_group() {
        let listed = suite::GPU.entries();
        let fresh = near(&listed, 5, "abc").unwrap();
        assert_eq!(fresh.len(), 40);
        assert_eq!(fresh, near(&listed, 5, "abc").unwrap());
        assert_ne!(fresh, near(&listed, 5, "abd").unwrap());
        for GroupedCase { group, case } in &fresh {
            assert!(listed.iter().all(|entry| entry.case != *case), "{case} is listed");
            let largest = largest_prime_factor(case.points());
            assert_eq!(group == "prime", largest > 13, "{case} in {group}");
            assert_eq!(group == "prime", largest == case.points(), "{case} in {group}");
            let model =
                |entry: &GroupedCase| Case { lengths: case.lengths.clone(), ..entry.case.clone() };
            assert!(listed.iter().any(|entry| entry.group == *group && model(entry) == *case));
        }
    }

    #[test]
    fn a_group_with_no_room_is_an_error() {
        assert!(near(&list::parse("c2c:f32:8").unwrap(), 3, "abc").is_err());
    }
}

//! What the GPU's model counts, against what the generator emits; and its preferences.

use std::collections::HashSet;

use clFFT::codegen::generate;
use clFFT::planner::{Expansion, Profile, expand, preferences, proposals};
use clFFT::problem::{Problem, Storage};

use crate::devices::{H100, PLAIN_H100};
use crate::limits::declared_bytes;
use crate::problems::{C2C, C2R, R2C, checked, usual};

/// One item's floating-point instructions, where a product and a sum can be one. Those whose
/// results are not used are left out, as a compiler does.
fn operations(source: &str) -> f64 {
    let (mut used, mut count) = (HashSet::new(), 0);
    for statement in source.lines().rev().map(str::trim) {
        let assigned = statement.trim_start_matches("float ").split_once(" = ");
        let assigned = assigned.filter(|(name, _)| name.starts_with("cf_") && !name.contains('['));
        if assigned.is_some_and(|(name, _)| !used.contains(name)) {
            continue;
        }
        used.extend(statement.split(|c: char| !c.is_alphanumeric() && c != '_'));
        if let Some((_, value)) = assigned.filter(|(_, value)| !value.contains(['(', '[', '?'])) {
            let sums = value.matches(" + ").count() + value.matches(" - ").count();
            count += sums.max(value.matches(" * ").count());
        }
    }
    count as f64
}

/// Likely schedules of one pass, with the source of each and its profile.
fn kernels(problem: &Problem) -> Vec<(Expansion, String, Profile, u64)> {
    let all = proposals(problem, &PLAIN_H100, 6).unwrap().into_iter();
    let all = all.map(|proposal| expand(problem, &PLAIN_H100, &proposal.recipe).unwrap());
    let with_source = |found: Expansion| {
        let kernel = generate(&found.schedule, problem).kernels.remove(0);
        let (profile, local) =
            (found.predictions[0].profiles[0], declared_bytes(&kernel, "local "));
        (found, kernel.source, profile, local)
    };
    let found: Vec<_> =
        all.filter(|found| found.costs.len() == 1).take(6).map(with_source).collect();
    assert!(!found.is_empty());
    found
}

#[test]
fn the_model_counts_the_operations_and_local_memory_that_kernels_have() {
    let lengths: [&[u64]; 11] = [
        &[8],
        &[31],
        &[60],
        &[64],
        &[243],
        &[1001],
        &[2048],
        &[127],
        &[1009],
        &[32, 32],
        &[6, 10, 14],
    ];
    let mut wrong = Vec::new();
    for (formats, lengths) in [C2C, R2C, C2R].into_iter().flat_map(|f| lengths.map(|l| (f, l))) {
        let problem = checked(&usual(formats, lengths, 1 << 16, false));
        for (found, source, profile, local_bytes) in kernels(&problem) {
            // The model counts only the warps that have work, and the source is the busiest item's.
            let warps = profile.items.next_multiple_of(PLAIN_H100.unit.lockstep_items) as f64;
            let counted = profile.operations / warps / operations(&source);
            if !(0.7 * (1.0 - profile.idle)..1.45).contains(&counted) {
                wrong.push(format!("{counted:.2} of the operations of\n{}", found.schedule));
            }
            let room = local_bytes as f64 / profile.local_bytes.max(1) as f64;
            if local_bytes + profile.local_bytes > 0 && !(0.96..=1.13).contains(&room) {
                wrong.push(format!("{room:.2} times the local memory in\n{}", found.schedule));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn the_model_counts_the_twiddles_that_kernels_load() {
    let mut compared = 0;
    for n in [64, 256, 625, 729, 1024, 2048] {
        for (found, source, profile, _) in kernels(&checked(&usual(C2C, &[n], 1 << 16, false))) {
            let pass = found.schedule.passes().next().unwrap();
            if pass.stages.iter().any(|stage| stage.butterflies() != profile.items) {
                continue;
            }
            let loads = source.matches("= *(global float2 *)").count() as u64 - pass.stages[0].legs;
            let warps = profile.items.next_multiple_of(PLAIN_H100.unit.lockstep_items) as f64;
            assert_eq!((profile.words.tables / 2.0 / warps).round(), loads as f64, "{source}");
            compared += 1;
        }
    }
    assert!(compared >= 6, "{compared}");
}

#[test]
fn of_two_kernels_that_are_about_as_fast_the_shorter_is_preferred() {
    let with_code = |instructions| Profile { items: 1, instructions, ..Profile::default() };
    let (short, long) = (with_code(1000.0), with_code(3400.0));
    let score = |cycles, profile| preferences::score(cycles, &[profile]);
    assert!(score(1.02, &short) < score(1.0, &long));
    assert!(score(1.04, &short) > score(1.0, &long));
}

#[test]
fn a_predicted_time_holds_no_preference() {
    let problem = checked(&usual(C2C, &[4096], 1 << 12, true));
    let found = expand(&problem, &H100, &proposals(&problem, &H100, 1).unwrap()[0].recipe).unwrap();
    assert_eq!(found.costs[0].cycles, found.predictions[0].cycles(&H100.rates));
    assert!(found.costs[0].score > found.costs[0].cycles);
}

#[test]
fn rows_of_scratch_are_padded_only_where_that_is_preferred() {
    let offers_padding = |formats| {
        let mut draft = usual(formats, &[1920, 1080], 1 << 10, false);
        // Neither side can then hold what lies between the passes.
        (draft.input.storage, draft.output.storage) = (Storage::Half, Storage::Half);
        let offered = proposals(&checked(&draft), &H100, 2).unwrap();
        offered.iter().any(|proposal| proposal.recipe.to_string().contains("padded"))
    };
    assert!(offers_padding(C2R) && !offers_padding(R2C));
}

//! Recipes as text, and what comes of those that the planner did not write.

use clFFT::codegen::generate;
use clFFT::planner::{Recipe, expand, proposals};
use clFFT::schedule::Step;
use fastrand::Rng;

use crate::devices::{self, PLAIN_H100};
use crate::problems::{self, C2C, R2C, checked, usual};
use crate::{for_seeded, limits};

#[test]
fn every_recipe_parses_back_and_expands_to_what_was_promised() {
    for_seeded(12, problems::random, |problem, device| {
        for proposal in proposals(problem, device, 3).unwrap_or_default().iter().take(6) {
            let parsed: Recipe = proposal.recipe.to_string().parse().unwrap();
            assert_eq!(parsed, proposal.recipe);
            let found = expand(problem, device, &parsed).map_err(|error| error.message)?;
            assert_eq!(found.costs.into_iter().sum::<clFFT::planner::Cost>(), proposal.cost);
            assert_eq!(found.schedule.scratch_bytes, proposal.scratch_bytes);
        }
        Ok(())
    });
}

#[test]
fn a_pinned_recipe_gives_its_schedule() {
    let recipe =
        "axis factors=15; kernel group=64 resident=1; pass tile=480 radices=3x5 legs=8 items=64";
    let problem = checked(&usual(R2C, &[15], 1000, false));
    let schedule = expand(&problem, &PLAIN_H100, &recipe.parse().unwrap()).unwrap().schedule;
    let [pass] = schedule.passes().collect::<Vec<_>>()[..] else { panic!("{schedule}") };
    let radices: Vec<u64> = pass.steps().filter_map(Step::radix).map(|step| step.radix).collect();
    assert_eq!(radices, [3, 5]);
    // Of each of 32 lines, five butterflies and then two, as `real_odd` explains.
    assert_eq!(pass.stages.iter().map(|stage| stage.butterflies()).collect::<Vec<_>>(), [160, 64]);
    let text = schedule.to_string();
    assert!(
        text.contains("tiles of 32 lines of 15 points")
            && text.contains("stage 2: radix 5 on axis 0"),
        "{text}"
    );
}

#[test]
fn a_recipe_for_something_else_is_refused() {
    let problem = checked(&usual(C2C, &[238], 1000, true));
    let good = "axis factors=17x14 methods=rader/radix joined; kernel group=128 resident=1; \
                pass tile=1904 radices=16/16/14 legs=16 items=128";
    let outcome = |text: &str| expand(&problem, &PLAIN_H100, &text.parse()?).map(drop);
    outcome(good).unwrap();
    for (from, to) in [
        ("17x14", "17x7"),
        ("17x14", "14x17"),
        ("rader/", "16/"),
        ("rader/radix", "rader"),
        (" joined", ""),
        ("joined", "joined shared"),
        ("joined", "joined quickly"),
        ("16/16/14", "16/16"),
        ("16/16/14", "16/8/14"),
        ("tile=1904", "tile=1905"),
        ("tile=1904", "tile=60928"),
        ("items=128", "items=256"),
        ("items=128", "items=0"),
        ("items=128", "items=128 in-turn"),
        ("group=128", "group=4096"),
        ("resident=1", "resident=99"),
        ("group=128 resident=1", "lanes=16"),
        ("; kernel", "; data sliced=1; kernel"),
    ] {
        assert!(outcome(&good.replace(from, to)).is_err(), "{to:?} for {from:?}");
    }
}

#[test]
fn a_recipe_of_another_device_is_refused_or_fits() {
    let mut rng = Rng::with_seed(1);
    let mut expanded = 0;
    for _ in 0..60 {
        let problem = problems::random(&mut rng);
        let (_, theirs) = rng.choice(&devices::ALL).unwrap();
        let Ok(found) = proposals(&problem, theirs, 1) else { continue };
        for (name, device) in devices::ALL.iter().filter(|(_, device)| device != theirs) {
            let Ok(own) = expand(&problem, device, &found[0].recipe) else { continue };
            let program = generate(&own.schedule, &problem);
            limits::check(&problem, device, &own.schedule, &program).expect(name);
            expanded += 1;
        }
    }
    assert!(expanded > 30, "{expanded}");
}

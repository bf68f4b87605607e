//! The recipes that measuring draws its rivals from.

use std::collections::HashSet;

use clFFT::envelope::parts::{GFX90A, SM_90};
use clFFT::planner::{expand, recipe, skeletons, variations};

use crate::problems::{C2C, R2C, checked, usual};

#[test]
fn rivals_expand_and_differ_from_the_choice_and_from_each_other() {
    for (device, formats, lengths, batch) in [
        (&SM_90, C2C, &[1000][..], 4096),
        (&SM_90, C2C, &[1200, 840], 16),
        (&SM_90, R2C, &[100_003], 64),
        (&GFX90A, R2C, &[120, 96, 100], 8),
    ] {
        let problem = checked(&usual(formats, lengths, batch, false));
        let choice = recipe(&problem, device).unwrap();
        let (others, varied) =
            (skeletons(&problem, device).unwrap(), variations(&problem, device, &choice));
        assert!(others[0] == choice && (others.len() > 3 || lengths == [1000]), "{others:?}");
        let first: Vec<_> = others.iter().take(8).chain(&varied[..12]).collect();
        assert_eq!(HashSet::<_>::from_iter(&first).len(), first.len());
        first.iter().for_each(|rival| drop(expand(&problem, device, rival).unwrap()));

        let mut group_sizes = HashSet::new();
        for rival in &varied[..12] {
            let pairs = rival.kernels.iter().zip(&choice.kernels).enumerate();
            let changed = Vec::from_iter(pairs.filter(|(_, (own, chosen))| own != chosen));
            let [(index, _)] = changed[..] else { panic!("{rival} is no variation of {choice}") };
            let launches = expand(&problem, device, rival).unwrap().schedule.launches;
            group_sizes.insert((index, launches[index].group_size()));
        }
        assert!(group_sizes.len() >= 4, "{choice}: {group_sizes:?}");
    }
}

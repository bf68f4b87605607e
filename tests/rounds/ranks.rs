//! Rounds for ranks.

use clFFT::rounds::ranks::{BadBoxes, BoxStyle, Domains, Parcel, RankStep, RankWork, Shape};
use clFFT::rounds::{Flaw, IndexBox};

use crate::sums::*;

/// Splits one box after another at a random place, which leaves some empty.
fn random_boxes(extents: &[u64], ranks: usize, random: &mut fastrand::Rng) -> Vec<IndexBox> {
    let mut boxes = vec![IndexBox::whole(extents)];
    while boxes.len() < ranks {
        let (index, dim) = (random.usize(..boxes.len()), random.usize(..extents.len()));
        let mut upper = boxes[index].clone();
        let at = random.u64(upper.0[dim].start..=upper.0[dim].end);
        (boxes[index].0[dim].end, upper.0[dim].start) = (at, at);
        boxes.push(upper);
    }
    random.shuffle(&mut boxes);
    boxes
}

fn suggested(shape: &Shape, decomposition: BoxStyle, ranks: u64) -> Domains<Vec<IndexBox>> {
    let both = (0..ranks).map(|rank| shape.suggest(decomposition, ranks, rank));
    let (signal, spectrum) = both.map(|ends| (ends.signal, ends.spectrum)).unzip();
    Domains { signal, spectrum }
}

fn part(points: &Points, region: &IndexBox) -> Points {
    indices(region).into_iter().map(|at| (at.clone(), points[&at])).collect()
}

/// What `rank` holds after its `steps[rank]`.
fn after(shape: &Shape, steps: &[&RankStep], held: &[Points], rank: usize) -> Points {
    let RankStep { work, from, to } = steps[rank];
    assert!(held[rank].keys().eq(&indices(&from.region)));
    match work {
        RankWork::Transform { axes } => {
            assert!(!from.real || axes[0] == 0);
            let along = |data, &axis: &usize| {
                dft(&data, axis, shape.lengths[axis], to.region.0[axis].end, -1.0)
            };
            axes.iter().fold(held[rank].clone(), along)
        }
        RankWork::Exchange { sends, receives } => {
            let mut points = part(&held[rank], &from.region.intersection(&to.region));
            let sent: u64 = sends.iter().map(|parcel| parcel.region.points()).sum();
            assert_eq!(sent + points.len() as u64, from.region.points());
            for Parcel { peer, region } in receives {
                let RankWork::Exchange { sends, .. } = &steps[*peer].work else {
                    panic!("no match")
                };
                assert!(sends.contains(&Parcel { peer: rank, region: region.clone() }));
                points.extend(part(&held[*peer], region));
            }
            points
        }
    }
}

/// The number of messages that rank 0 sends in each exchange.
fn messages(shape: &Shape, boxes: &Domains<Vec<IndexBox>>) -> Vec<usize> {
    let sent = |step: RankStep| match step.work {
        RankWork::Exchange { sends, .. } => Some(sends.len()),
        RankWork::Transform { .. } => None,
    };
    shape.steps(boxes, 0).unwrap().into_iter().filter_map(sent).collect()
}

#[test]
fn random_boxes_give_the_defining_sums() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut exchanges_seen = [false; 5];
    for _ in 0..600 {
        let lengths = (0..random.usize(2..4)).map(|_| random.u64(1..7)).collect();
        let (shape, ranks) = (Shape { lengths, real: random.bool() }, random.usize(1..9));
        let extents = shape.spectrum_extents();
        let boxes = match random.u8(..6) {
            0 => suggested(&shape, BoxStyle::Slabs, ranks as u64),
            1 => suggested(&shape, BoxStyle::Pencils, ranks as u64),
            _ => Domains {
                signal: random_boxes(&shape.lengths, ranks, &mut random),
                spectrum: random_boxes(&extents, ranks, &mut random),
            },
        };
        let signal = noise(&shape.lengths, shape.real, &mut random);
        let plans: Vec<_> = (0..ranks).map(|rank| shape.steps(&boxes, rank).unwrap()).collect();
        let mut held: Vec<_> = boxes.signal.iter().map(|region| part(&signal, region)).collect();
        for index in 0..plans[0].len() {
            let steps: Vec<_> = plans.iter().map(|plan| &plan[index]).collect();
            held = (0..ranks).map(|rank| after(&shape, &steps, &held, rank)).collect();
        }
        let along = |data, axis| dft(&data, axis, shape.lengths[axis], extents[axis], -1.0);
        let spectrum = (0..extents.len()).fold(signal, along);
        for (found, region) in held.iter().zip(&boxes.spectrum) {
            assert_close(found, &part(&spectrum, region), (&shape, &boxes));
        }
        exchanges_seen[messages(&shape, &boxes).len()] = true;
    }
    assert_eq!(exchanges_seen, [true; 5]);
}

#[test]
fn needless_exchanges_are_skipped() {
    let shape = Shape { lengths: vec![64, 64, 64], real: false };
    assert_eq!(messages(&shape, &suggested(&shape, BoxStyle::Slabs, 1)), []);
    let slabs = suggested(&shape, BoxStyle::Slabs, 16);
    assert_eq!(messages(&shape, &slabs), [15]);
    assert_eq!(messages(&shape, &suggested(&shape, BoxStyle::Pencils, 16)), [3, 3]);
    let there_and_back = Domains { spectrum: slabs.signal.clone(), signal: slabs.signal };
    assert_eq!(messages(&shape, &there_and_back), [15, 15]);
}

#[test]
fn thousands_of_ranks_exchange_within_rows_and_columns() {
    for real in [false, true] {
        let shape = Shape { lengths: vec![4096; 3], real };
        assert_eq!(messages(&shape, &suggested(&shape, BoxStyle::Pencils, 4096)), [63, 63]);
    }
}

#[test]
fn a_flaw_is_found_exactly_where_a_point_is_not_held_once() {
    let mut random = fastrand::Rng::with_seed(5);
    let shape = Shape { lengths: vec![5, 4, 6], real: false };
    let whole = IndexBox::whole(&shape.lengths);
    let mut seen = [0; 4];
    for _ in 0..2000 {
        let mut signal = random_boxes(&shape.lengths, 5, &mut random);
        let spectrum = signal.clone();
        let range = &mut signal[random.usize(..5)].0[random.usize(..3)];
        // Shifting a box keeps the number of points.
        *range = range.start + random.u64(..2)..range.end + random.u64(..2);
        let holders = |at: &Vec<u64>| signal.iter().filter(|b| indices(b).contains(at)).count();
        match shape.steps(&Domains { signal: signal.clone(), spectrum }, 0) {
            Ok(_) => {
                assert!(indices(&whole).iter().all(|point| holders(point) == 1));
                seen[0] += 1;
            }
            Err(BadBoxes::Signal(Flaw::Hole { point })) => {
                assert!(indices(&whole).contains(&point) && holders(&point) == 0);
                seen[1] += 1;
            }
            Err(BadBoxes::Signal(Flaw::Overlap { point, holders })) => {
                assert!(holders.iter().all(|&rank| indices(&signal[rank]).contains(&point)));
                seen[2] += 1;
            }
            Err(BadBoxes::Signal(Flaw::Outside { holder })) => {
                assert_ne!(signal[holder].intersection(&whole), signal[holder]);
                seen[3] += 1;
            }
            Err(other) => panic!("{other:?}"),
        }
    }
    assert!(seen.iter().all(|&count| count > 20), "{seen:?}");
}

//! Cases that random plans seldom reach.

use clFFT::problem::{Detector, Layout, Storage};

use crate::case::{Case, Kind, Placement};

fn at(offsets: [usize; 2], kind: Kind, lengths: &[usize], batch: usize) -> Case {
    // Without guard zones, Oclgrind sees a read past a buffer's end.
    let mut case = Case { guarded: false, ..Case::plain(kind, lengths, batch) };
    [case.input.offset, case.output.offset] = offsets;
    case
}

fn in_halves(mut case: Case, halves: [bool; 2]) -> Case {
    [case.input.storage, case.output.storage] =
        halves.map(|half| if half { Storage::Half } else { Storage::Native });
    Case { scale: Some(1.0 / 128.0), ..case }
}

/// Results whose squares would overflow or vanish, of lines so short that they are copied out.
fn detected(detector: Detector, scale: f32) -> Case {
    let mut case = at([0, 0], Kind::Complex, &[16], 29);
    case.output.layout = Layout::Real;
    Case { detector: Some(detector), scale: Some(scale.into()), ..case }
}

pub fn cases() -> Vec<Case> {
    let to_real_in_place = |offsets, halves| Case {
        placement: Placement::InPlace,
        ..in_halves(at(offsets, Kind::HermitianToReal, &[64], 1), halves)
    };
    let mut few_columns = at([13, 13], Kind::Complex, &[512], 5);
    for side in [&mut few_columns.input, &mut few_columns.output] {
        (side.strides, side.distances) = (vec![8], vec![1]);
    }
    let cropped_in_place = |kind, lengths: &[usize], shape: &[usize]| {
        let mut case = Case { placement: Placement::InPlace, ..Case::plain(kind, lengths, 1) };
        case.output.shape = shape.to_vec();
        case
    };
    vec![
        // What lies outside the output is not working space.
        cropped_in_place(Kind::Complex, &[256, 256], &[128, 128]),
        cropped_in_place(
            Kind::Convolution { real: false, correlate: false },
            &[128, 96],
            &[128, 5],
        ),
        // The last tile of columns reaches past the spectrum, or past a table of roots.
        at([3, 5], Kind::Convolution { real: false, correlate: false }, &[100, 100], 1),
        Case { double: true, ..at([0, 0], Kind::Complex, &[3600], 2) },
        at([3, 5], Kind::Complex, &[10000], 1),
        // In place, the two sides' elements differ in size.
        to_real_in_place([3, 12], [false, true]),
        to_real_in_place([3, 3], [true, false]),
        // The batch is shorter than its tiles' shift.
        few_columns,
        detected(Detector::Magnitude, 1e30),
        detected(Detector::Decibels, 1e-30),
        // A CPU's vectors of halves lie anywhere.
        in_halves(at([1, 3], Kind::RealToHermitian, &[183], 4), [true, true]),
        // In groups of one item, scratch has two regions.
        in_halves(at([7, 7], Kind::Complex, &[32, 256], 1), [true, true]),
    ]
}

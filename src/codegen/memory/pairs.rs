//! Loads and stores of a GPU's items, which move two neighbouring scalars at once where they can.

use super::array::Array;
use super::transfer::{Medium, Transfer, assign_pair, classes, runs, single};
use crate::codegen::emit::{Code, Space};
use crate::schedule::Way;

fn aligned_pair(code: &mut Code, array: &Array, pair: &[&Transfer], way: Way) {
    let (offset, values) = (&pair[0].offset, [0, 1].map(|i| &pair[i].values[0]));
    if way == Way::Load {
        let read = array.read(code, offset, 2, true);
        return assign_pair(code, values, &read);
    }
    let [a, b] = values.map(|value| code.expression(value));
    array.write(code, offset, 2, true, &format!("({})({a}, {b})", code.vector(2)));
}

/// Moves neighbouring scalars together where they are aligned, which may show only at run time.
pub fn perform(code: &mut Code, transfers: &[Transfer], way: Way) {
    let runs = runs(transfers);
    let alike = |a: &&[&Transfer], b: &&[&Transfer]| {
        let apart = &a[0].offset - &b[0].offset;
        a.len() == b.len()
            && a[0].medium == b[0].medium
            && apart.is_constant()
            && apart.constant % 2 == 0
    };
    for class in classes(runs.iter().flat_map(|run| run.chunks(2)), alike) {
        let singles =
            |code: &mut Code| class.concat().into_iter().for_each(|t| single(code, t, way));
        let [Transfer { medium: Medium::Array(array), offset, .. }, _] = class[0] else {
            singles(code);
            continue;
        };
        let pairs = |code: &mut Code| class.iter().for_each(|p| aligned_pair(code, array, p, way));
        match (offset.step() % 2, offset.constant % 2) {
            (0, 0) => pairs(code),
            (1, _) if array.space == Space::Global => {
                let bytes = 2 * array.storage.scalar_bytes(code.problem.precision);
                let pointer = array.pointer(code, offset);
                code.block(format_args!("if ((size_t)({pointer}) % {bytes} == 0)"), pairs);
                code.block("else", singles);
            }
            _ => singles(code),
        }
    }
}

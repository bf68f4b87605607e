//! Prints transfers as widely as the mapping allows.

use super::transfer::{Transfer, classes, single};
use super::{pairs, vectors};
use crate::codegen::emit::{Code, Complex, Real};
use crate::envelope::Mapping;
use crate::schedule::Way;

pub fn perform(code: &mut Code, transfers: impl IntoIterator<Item = Transfer>, way: Way) {
    for class in classes(transfers, |a, b| a.guard == b.guard) {
        let guard = &class[0].guard;
        match (code.mapping, code.lanes) {
            (Mapping::Gpu, _) => code.when(guard, |code| pairs::perform(code, &class, way)),
            (_, 1) => code.when(guard, |code| class.iter().for_each(|t| single(code, t, way))),
            _ => vectors::perform(code, &class, way),
        }
    }
}

/// Values that are zero until their transfers are performed.
#[derive(Default)]
pub struct Loads {
    pub values: Vec<Complex>,
    pub transfers: Vec<Transfer>,
}

impl Loads {
    /// Adds a value, given the transfers that would fill it.
    pub fn push(
        &mut self,
        code: &mut Code,
        filling: impl FnOnce(&mut Code, &Complex) -> Vec<Transfer>,
    ) {
        let z = Complex { re: code.fresh_name().into(), im: code.fresh_name().into() };
        let transfers = filling(code, &z);
        let [re, im] = z.parts().map(|part| {
            if transfers.iter().flat_map(|t| &t.values).all(|value| value.name != part.name) {
                return Real::default();
            }
            code.statement(format_args!("{} {} = 0;", code.value_type(), part.name));
            part.clone()
        });
        self.values.push(Complex { re, im });
        self.transfers.extend(transfers);
    }

    pub fn perform(self, code: &mut Code) -> Vec<Complex> {
        perform(code, self.transfers, Way::Load);
        self.values
    }
}

//! Loads and stores, described one scalar at a time.

use super::array::Array;
use crate::codegen::emit::{Code, Complex, Guard, Index, Name, Real};
use crate::schedule::{Part, Way};

/// A call of a callback, but for the element's index and the values.
#[derive(Clone, Debug, PartialEq)]
pub struct CallbackCall {
    pub opening: String,
    pub data: Name,
    pub closing: String,
    pub takes_pair: bool,
    /// Whether hundreds of copies of the callback would still compile quickly.
    pub is_light: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Medium {
    Array(Array),
    Callback(CallbackCall),
}

#[derive(Clone, Debug)]
pub struct Transfer {
    pub medium: Medium,
    /// In scalars, or in elements for a callback.
    pub offset: Index,
    pub guard: Guard,
    /// The value, or both parts for a callback on complex data. A load assigns to the variable
    /// and applies the factor.
    pub values: Vec<Real>,
    /// Which part of its point the first value is.
    pub part: Part,
}

impl Array {
    /// The transfers of a point whose real part is at `offset`.
    pub fn point(
        &self,
        offset: &Index,
        part_stride: u64,
        guard: &Guard,
        z: &Complex,
    ) -> Vec<Transfer> {
        let transfer = |part: Part| Transfer {
            medium: Medium::Array(self.clone()),
            offset: offset + part as u64 * part_stride,
            guard: guard.clone(),
            values: vec![z.part(part).clone()],
            part,
        };
        Part::BOTH.into_iter().filter(|_| !guard.never()).map(transfer).collect()
    }
}

/// Gathers the items that are `alike`, in the order in which they first appear.
pub fn classes<T>(
    items: impl IntoIterator<Item = T>,
    alike: impl Fn(&T, &T) -> bool,
) -> Vec<Vec<T>> {
    let mut classes: Vec<Vec<T>> = Vec::new();
    for item in items {
        match classes.iter_mut().rfind(|class| alike(&class[0], &item)) {
            Some(class) => class.push(item),
            None => classes.push(vec![item]),
        }
    }
    classes
}

/// Transfers to neighbouring scalars, in ascending order.
pub fn runs(transfers: &[Transfer]) -> Vec<Vec<&Transfer>> {
    let near =
        |a: &&Transfer, b: &&Transfer| a.medium == b.medium && a.offset.same_variable(&b.offset);
    let follows = |a: &&Transfer, b: &&Transfer| a.offset.constant + 1 == b.offset.constant;
    let mut found = Vec::new();
    for mut class in classes(transfers, near) {
        class.sort_by_key(|transfer| transfer.offset.constant);
        found.extend(class.chunk_by(follows).map(<[_]>::to_vec));
    }
    found
}

pub fn assign(code: &mut Code, to: &Real, expression: &str) {
    code.statement(format_args!(
        "{} = {}{expression};",
        to.name,
        if to.factor < 0.0 { "-" } else { "" }
    ));
}

pub fn assign_pair(code: &mut Code, to: [&Real; 2], expression: &str) {
    let pair = code.fresh_name();
    code.statement(format_args!("{} {pair} = {expression};", code.vector(2)));
    (0..2).for_each(|part| assign(code, to[part], &format!("{pair}.s{part}")));
}

/// One transfer of scalars, whatever its guard.
pub fn single(code: &mut Code, transfer: &Transfer, way: Way) {
    let Transfer { medium, offset, values, .. } = transfer;
    let stored = values.iter().map(|value| code.expression(value)).collect::<Vec<_>>().join(", ");
    match (medium, way) {
        (Medium::Array(array), Way::Load) => {
            let read = array.read(code, offset, 1, true);
            assign(code, &values[0], &read);
        }
        (Medium::Array(array), Way::Store) => array.write(code, offset, 1, true, &stored),
        (Medium::Callback(CallbackCall { opening, data, closing, takes_pair, .. }), _) => {
            let call = format!("{opening}, (uint)({offset}), {data}");
            match (way, &values[..]) {
                (Way::Load, [re, im]) => assign_pair(code, [re, im], &format!("{call}{closing}")),
                (Way::Load, _) => assign(code, &values[0], &format!("{call}{closing}")),
                _ if *takes_pair => {
                    code.statement(format!("{call}, ({})({stored}){closing};", code.vector(2)))
                }
                _ => code.statement(format!("{call}, {stored}{closing};")),
            }
        }
    }
}

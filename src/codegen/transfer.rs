//! Loads and stores, described one scalar at a time and printed as widely as the mapping allows.

use super::code::{Code, Name};
use super::index::{Guard, Index};
use super::lanes;
use super::value::{Complex, Real};
use crate::envelope::Mapping;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Load,
    Store,
}

/// What the cache should do with global memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    /// Forget it first.
    Stream,
    /// Forget it last. For stores only.
    Keep,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub name: Name,
    pub space: &'static str,
    pub half: bool,
    pub hint: Option<Hint>,
}

/// A call of a callback, but for the element's index and the values.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub opening: String,
    pub data: Name,
    pub closing: String,
    pub takes_pair: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Array(Array),
    Callback(Call),
}

#[derive(Clone, Debug)]
pub struct Transfer {
    pub target: Target,
    /// In scalars, or in elements for a callback.
    pub offset: Index,
    pub guard: Guard,
    /// The value, or both parts for a callback on complex data. A load assigns to the variable
    /// and applies the factor.
    pub values: Vec<Real>,
    /// Whether the value is a real or an imaginary part.
    pub part: usize,
}

impl Array {
    pub fn new(name: impl Into<Name>, space: &'static str) -> Self {
        Self { name: name.into(), space, half: false, hint: None }
    }

    /// The transfers of a point whose real part is at `offset`.
    pub fn point(
        &self,
        offset: &Index,
        part_stride: u64,
        guard: &Guard,
        z: &Complex,
    ) -> Vec<Transfer> {
        let transfer = |part: usize| Transfer {
            target: Target::Array(self.clone()),
            offset: offset + part as u64 * part_stride,
            guard: guard.clone(),
            values: vec![z.parts()[part].clone()],
            part,
        };
        (0..2).filter(|_| !guard.never()).map(transfer).collect()
    }

    /// An expression for scalar 0 of `offset`'s variable part, and the rest of `offset`.
    fn split(&self, code: &mut Code, offset: &Index) -> (Name, Index) {
        if self.space == "private" {
            return (self.name.clone(), offset.clone());
        }
        // One pointer for the tile and one for the item leave constants that cost no register.
        let kind =
            format!("{} {} *", self.space, if self.half { "half".into() } else { code.vector(1) });
        let parts = [true, false].map(|uniform| offset.terms(|atom, _| atom.uniform == uniform));
        let advance = |from, by: &Index| code.define(&kind, &format!("({kind}){from} + ({by})"));
        let pointer = parts.iter().filter(|by| !by.is_constant()).fold(self.name.clone(), advance);
        (pointer, offset.constant.into())
    }

    pub fn pointer(&self, code: &mut Code, offset: &Index) -> String {
        let (base, rest) = self.split(code, offset);
        format!("{base} + ({rest})")
    }

    /// An aligned pair of halves as one word, since NVIDIA's compiler would move each by itself.
    fn as_words(
        &self,
        code: &mut Code,
        offset: &Index,
        count: u64,
        aligned: bool,
    ) -> Option<(Self, Index)> {
        (self.half && count == 2 && aligned && code.mapping == Mapping::Gpu).then(|| {
            let name = format!("((global float *)({}))", self.pointer(code, offset)).into();
            (Self { name, half: false, ..self.clone() }, 0.into())
        })
    }

    /// An expression for `count` scalars from `offset` on, which may be `aligned` to their size.
    pub fn read(&self, code: &mut Code, offset: &Index, count: u64, aligned: bool) -> String {
        if let Some((words, offset)) = self.as_words(code, offset, count, aligned) {
            let (word, read) = (code.fresh_name(), words.read(code, &offset, 1, true));
            code.line(format_args!("ushort2 {word} = as_ushort2({read});"));
            return format!("vloada_half2(0, (half *)&{word})");
        }
        if self.hint.is_some() && !self.half {
            return format!("cf_stream_in{count}({})", self.pointer(code, offset));
        }
        match self.lvalue(code, offset, count, aligned) {
            Some(lvalue) => lvalue,
            None if !self.half => {
                format!("CF_LOAD({count}, {}, {})", self.space, self.pointer(code, offset))
            }
            None => {
                format!("vload{}(0, {})", Self::suffix(count, aligned), self.pointer(code, offset))
            }
        }
    }

    pub fn write(&self, code: &mut Code, offset: &Index, count: u64, aligned: bool, value: &str) {
        if let Some((words, offset)) = self.as_words(code, offset, count, aligned) {
            let word = code.fresh_name();
            code.line(format_args!("ushort2 {word}; vstorea_half2({value}, 0, (half *)&{word});"));
            return words.write(code, &offset, 1, true, &format!("as_float({word})"));
        }
        if let Some(hint) = self.hint.filter(|_| !self.half) {
            let word = if hint == Hint::Keep { "keep" } else { "stream_out" };
            let pointer = self.pointer(code, offset);
            return code.line(format_args!("cf_{word}{count}({pointer}, {value});"));
        }
        let line = match self.lvalue(code, offset, count, aligned) {
            Some(lvalue) => format!("{lvalue} = {value};"),
            None if !self.half => format!(
                "CF_STORE({count}, {}, {}, {value});",
                self.space,
                self.pointer(code, offset)
            ),
            None => {
                let pointer = self.pointer(code, offset);
                format!("vstore{}({value}, 0, {pointer});", Self::suffix(count, aligned))
            }
        };
        code.line(line);
    }

    fn lvalue(&self, code: &mut Code, offset: &Index, count: u64, aligned: bool) -> Option<String> {
        let (base, rest) = self.split(code, offset);
        match (self.half, count, aligned) {
            (false, 1, _) => Some(format!("{base}[{rest}]")),
            (false, _, true) => {
                Some(format!("*({} {} *)({base} + ({rest}))", self.space, code.vector(count)))
            }
            _ => None,
        }
    }

    /// Of the functions that load and store halves.
    fn suffix(count: u64, aligned: bool) -> String {
        match (count, aligned) {
            (1, _) => "_half".into(),
            (_, true) => format!("a_half{count}"),
            (_, false) => format!("_half{count}"),
        }
    }
}

/// Gathers the items that are `alike`, in the order in which they first appear.
fn classes<T>(items: impl IntoIterator<Item = T>, alike: impl Fn(&T, &T) -> bool) -> Vec<Vec<T>> {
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
        |a: &&Transfer, b: &&Transfer| a.target == b.target && a.offset.same_variable(&b.offset);
    let follows = |a: &&Transfer, b: &&Transfer| a.offset.constant + 1 == b.offset.constant;
    let mut found = Vec::new();
    for mut class in classes(transfers, near) {
        class.sort_by_key(|transfer| transfer.offset.constant);
        found.extend(class.chunk_by(follows).map(<[_]>::to_vec));
    }
    found
}

pub fn assign(code: &mut Code, to: &Real, expression: &str) {
    code.line(format_args!(
        "{} = {}{expression};",
        to.name,
        if to.factor < 0.0 { "-" } else { "" }
    ));
}

fn assign_pair(code: &mut Code, to: [&Real; 2], expression: &str) {
    let pair = code.fresh_name();
    code.line(format_args!("{} {pair} = {expression};", code.vector(2)));
    (0..2).for_each(|part| assign(code, to[part], &format!("{pair}.s{part}")));
}

/// One transfer of scalars, whatever its guard.
pub fn single(code: &mut Code, transfer: &Transfer, way: Way) {
    let Transfer { target, offset, values, .. } = transfer;
    let stored = values.iter().map(|value| code.expression(value)).collect::<Vec<_>>().join(", ");
    match (target, way) {
        (Target::Array(array), Way::Load) => {
            let read = array.read(code, offset, 1, true);
            assign(code, &values[0], &read);
        }
        (Target::Array(array), Way::Store) => array.write(code, offset, 1, true, &stored),
        (Target::Callback(Call { opening, data, closing, takes_pair }), _) => {
            let call = format!("{opening}, (uint)({offset}), {data}");
            match (way, &values[..]) {
                (Way::Load, [re, im]) => assign_pair(code, [re, im], &format!("{call}{closing}")),
                (Way::Load, _) => assign(code, &values[0], &format!("{call}{closing}")),
                _ if *takes_pair => {
                    code.line(format!("{call}, ({})({stored}){closing};", code.vector(2)))
                }
                _ => code.line(format!("{call}, {stored}{closing};")),
            }
        }
    }
}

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
fn in_pairs(code: &mut Code, transfers: &[Transfer], way: Way) {
    let runs = runs(transfers);
    let alike = |a: &&[&Transfer], b: &&[&Transfer]| {
        let apart = &a[0].offset - &b[0].offset;
        a.len() == b.len()
            && a[0].target == b[0].target
            && apart.is_constant()
            && apart.constant % 2 == 0
    };
    for class in classes(runs.iter().flat_map(|run| run.chunks(2)), alike) {
        let singles =
            |code: &mut Code| class.concat().into_iter().for_each(|t| single(code, t, way));
        let [Transfer { target: Target::Array(array), offset, .. }, _] = class[0] else {
            singles(code);
            continue;
        };
        let pairs = |code: &mut Code| class.iter().for_each(|p| aligned_pair(code, array, p, way));
        match (offset.step() % 2, offset.constant % 2) {
            (0, 0) => pairs(code),
            (1, _) if array.space == "global" => {
                let bytes = if array.half { 4 } else { code.problem.precision.complex_bytes() };
                let pointer = array.pointer(code, offset);
                code.block(format_args!("if ((size_t)({pointer}) % {bytes} == 0)"), pairs);
                code.block("else", singles);
            }
            _ => singles(code),
        }
    }
}

pub fn perform(code: &mut Code, transfers: impl IntoIterator<Item = Transfer>, way: Way) {
    for class in classes(transfers, |a, b| a.guard == b.guard) {
        let guard = &class[0].guard;
        match (code.mapping, code.lanes) {
            (Mapping::Gpu, _) => code.when(guard, |code| in_pairs(code, &class, way)),
            (_, 1) => code.when(guard, |code| class.iter().for_each(|t| single(code, t, way))),
            _ => lanes::perform(code, &class, way),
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
            code.line(format_args!("{} {} = 0;", code.value_type(), part.name));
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

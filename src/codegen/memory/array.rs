//! Reads and writes of scalars and vectors in one array.

use crate::codegen::emit::{Code, Index, Name, Space};
use crate::envelope::Mapping;
use crate::problem::{Precision, Storage};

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
    pub space: Space,
    pub storage: Storage,
    pub hint: Option<Hint>,
}

impl Array {
    pub fn new(name: impl Into<Name>, space: Space) -> Self {
        Self { name: name.into(), space, storage: Storage::Native, hint: None }
    }

    fn is_half(&self) -> bool {
        self.storage == Storage::Half
    }

    /// An expression for scalar 0 of `offset`'s variable part, and the rest of `offset`.
    fn base_and_rest(&self, code: &mut Code, offset: &Index) -> (Name, Index) {
        if self.space == Space::Private {
            return (self.name.clone(), offset.clone());
        }
        // One pointer for the tile and one for the item leave constants that cost no register.
        let kind = format!("{} {} *", self.space, self.storage.scalar_name(code.problem.precision));
        let parts = [true, false].map(|uniform| offset.terms(|atom, _| atom.uniform == uniform));
        let advance = |from, by: &Index| code.define(&kind, &format!("({kind}){from} + ({by})"));
        let pointer = parts.iter().filter(|by| !by.is_constant()).fold(self.name.clone(), advance);
        (pointer, offset.constant.into())
    }

    pub fn pointer(&self, code: &mut Code, offset: &Index) -> String {
        let (base, rest) = self.base_and_rest(code, offset);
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
        let is_single = code.problem.precision == Precision::Single;
        (self.is_half() && is_single && count == 2 && aligned && code.mapping == Mapping::Gpu).then(
            || {
                let name = format!("((global float *)({}))", self.pointer(code, offset)).into();
                (Self { name, storage: Storage::Native, ..self.clone() }, 0.into())
            },
        )
    }

    /// An expression for `count` scalars from `offset` on, which may be `aligned` to their size.
    pub fn read(&self, code: &mut Code, offset: &Index, count: u64, aligned: bool) -> String {
        if let Some((words, offset)) = self.as_words(code, offset, count, aligned) {
            let (word, read) = (code.fresh_name(), words.read(code, &offset, 1, true));
            code.statement(format_args!("ushort2 {word} = as_ushort2({read});"));
            return format!("vloada_half2(0, (half *)&{word})");
        }
        if self.hint.is_some() && self.storage == Storage::Native {
            return format!("cf_stream_in{count}({})", self.pointer(code, offset));
        }
        let stored = self.lvalue(code, offset, count, aligned).unwrap_or_else(|| {
            let pointer = self.pointer(code, offset);
            match self.storage {
                Storage::Native => format!("CF_LOAD({count}, {}, {pointer})", self.space),
                // PoCL's `vload_halfN` crashes unless it is aligned, so the bits go through a variable.
                Storage::Half if count > 1 && !aligned => {
                    let (bits, space) = (code.fresh_name(), self.space);
                    code.statement(format_args!(
                        "ushort{count} {bits} = vload{count}(0, ({space} ushort *)({pointer}));"
                    ));
                    format!("vload{}(0, (half *)&{bits})", Self::suffix(count))
                }
                Storage::Half => format!("vload{}(0, {pointer})", Self::suffix(count)),
                _ => format!("CF_LOAD_INTEGERS({count}, {pointer})"),
            }
        });
        match (self.storage, code.problem.precision) {
            (Storage::Native, _) | (Storage::Half, Precision::Single) => stored,
            _ if count > 1 && !aligned && !self.is_half() => stored,
            _ => format!("convert_{}({stored})", code.vector(count)),
        }
    }

    pub fn write(&self, code: &mut Code, offset: &Index, count: u64, aligned: bool, value: &str) {
        if let Some((words, offset)) = self.as_words(code, offset, count, aligned) {
            let word = code.fresh_name();
            code.statement(format_args!(
                "ushort2 {word}; vstorea_half2({value}, 0, (half *)&{word});"
            ));
            return words.write(code, &offset, 1, true, &format!("as_float({word})"));
        }
        if let Some(hint) = self.hint.filter(|_| !self.is_half()) {
            let word = if hint == Hint::Keep { "keep" } else { "stream_out" };
            let pointer = self.pointer(code, offset);
            return code.statement(format_args!("cf_{word}{count}({pointer}, {value});"));
        }
        let line = match self.lvalue(code, offset, count, aligned) {
            Some(lvalue) => format!("{lvalue} = {value};"),
            None if !self.is_half() => format!(
                "CF_STORE({count}, {}, {}, {value});",
                self.space,
                self.pointer(code, offset)
            ),
            None if count > 1 && !aligned => {
                let (pointer, bits, space) =
                    (self.pointer(code, offset), code.fresh_name(), self.space);
                format!(
                    "ushort{count} {bits}; vstore{}({value}, 0, (half *)&{bits}); \
                     vstore{count}({bits}, 0, ({space} ushort *)({pointer}));",
                    Self::suffix(count)
                )
            }
            None => {
                let pointer = self.pointer(code, offset);
                format!("vstore{}({value}, 0, {pointer});", Self::suffix(count))
            }
        };
        code.statement(line);
    }

    fn lvalue(&self, code: &mut Code, offset: &Index, count: u64, aligned: bool) -> Option<String> {
        let (base, rest) = self.base_and_rest(code, offset);
        match (self.is_half(), count, aligned) {
            (false, 1, _) => Some(format!("{base}[{rest}]")),
            (false, _, true) => {
                let scalar = self.storage.scalar_name(code.problem.precision);
                Some(format!("*({} {scalar}{count} *)({base} + ({rest}))", self.space))
            }
            _ => None,
        }
    }

    /// Of the functions that load and store aligned halves.
    fn suffix(count: u64) -> String {
        if count == 1 { "_half".into() } else { format!("a_half{count}") }
    }
}

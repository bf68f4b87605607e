//! The text of one kernel as it grows: statements, names, scopes and parameters.

use std::collections::HashMap;
use std::fmt::{self, Display, Formatter};
use std::ops::RangeInclusive;
use std::rc::Rc;

use super::index::{Atom, Guard, Index};
use crate::codegen::program::{Arg, Number};
use crate::envelope::Mapping;
use crate::problem::{Placement, Precision, Problem};
use crate::schedule::{Launch, Part, Place, RootSource};
use crate::tables::Table;

pub type Name = Rc<str>;

/// The number of a work-group, and how many there are.
pub const GROUP: &str = "cf_group";
pub const GROUPS: &str = "cf_groups";
/// The parameter that holds `Code::packed`.
pub const PACK: &str = "cf_tables";
const LARGEST_PACKED: u64 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Local,
    Private,
}

impl Display for Space {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Global => "global",
            Self::Local => "local",
            Self::Private => "private",
        })
    }
}

/// An array at kernel scope.
pub struct Declared {
    pub name: &'static str,
    pub space: Space,
    pub scalars: u64,
}

pub struct Code<'a> {
    pub problem: &'a Problem,
    pub mapping: Mapping,
    /// In each value.
    pub lanes: u64,
    pub text: String,
    pub params: Vec<(Arg, Name)>,
    pub arrays: Vec<Declared>,
    /// Small tables, which share one argument since drivers spend time on each buffer of a launch.
    pub packed: Vec<Table>,
    /// Counts the stages that should not share what they read from tables.
    pub readers: u64,
    pub roots: RootSource,
    /// The id of each expression that has a variable, for each open block.
    scopes: Vec<HashMap<String, usize>>,
    last_id: usize,
}

impl<'a> Code<'a> {
    pub fn new(problem: &'a Problem, launch: &Launch) -> Self {
        let (mapping, lanes, roots) = match launch {
            Launch::Gpu(launch) => (Mapping::Gpu, 1, launch.roots),
            Launch::Cpu(launch) => (Mapping::Cpu, launch.lanes, RootSource::Tables),
        };
        Self {
            problem,
            mapping,
            lanes,
            text: String::new(),
            params: Vec::new(),
            arrays: Vec::new(),
            packed: Vec::new(),
            readers: 0,
            roots,
            scopes: vec![HashMap::new()],
            last_id: 0,
        }
    }

    /// The type of `count` scalars.
    pub fn vector(&self, count: u64) -> String {
        let scalar = self.problem.precision.scalar_name();
        if count == 1 { scalar.into() } else { format!("{scalar}{count}") }
    }

    pub fn value_type(&self) -> String {
        self.vector(self.lanes)
    }

    pub fn literal(&self, x: f64) -> String {
        match self.problem.precision {
            Precision::Single => format!("{:?}f", x as f32),
            Precision::Double => format!("{x:?}"),
        }
    }

    pub fn statement(&mut self, text: impl Display) {
        self.text += &format!("{}{text}\n", " ".repeat(self.scopes.len()));
    }

    pub fn block<T>(&mut self, head: impl Display, body: impl FnOnce(&mut Self) -> T) -> T {
        self.statement(format_args!("{head} {{"));
        self.scopes.push(HashMap::new());
        let result = body(self);
        self.scopes.pop();
        self.statement("}");
        result
    }

    pub fn when(&mut self, guard: &Guard, body: impl FnOnce(&mut Self)) {
        if guard.always() {
            body(self);
        } else if !guard.never() {
            self.block(format_args!("if ({guard})"), body);
        }
    }

    /// A loop of `count` iterations, which the compiler is asked to leave rolled up.
    pub fn repeat(&mut self, id: usize, count: u64, body: impl FnOnce(&mut Self, Index)) {
        if count == 1 {
            return body(self, 0.into());
        }
        let iteration = Atom { id, min: 0, max: count as i64 - 1, uniform: false };
        self.statement("#pragma unroll 1");
        let head = format!("for (int cf_{id} = 0; cf_{id} < {count}; cf_{id}++)");
        self.block(head, |code| body(code, iteration.into()));
    }

    pub fn fresh_id(&mut self) -> usize {
        self.last_id += 1;
        self.last_id
    }

    pub fn fresh_name(&mut self) -> Name {
        format!("cf_{}", self.fresh_id()).into()
    }

    fn define_id(&mut self, kind: &str, expression: &str) -> usize {
        let key = format!("{kind} {expression}");
        if let Some(&id) = self.scopes.iter().find_map(|scope| scope.get(&key)) {
            return id;
        }
        let id = self.fresh_id();
        self.statement(format_args!("{kind} cf_{id} = {expression};"));
        self.scopes.last_mut().expect("the kernel's scope stays open").insert(key, id);
        id
    }

    /// A variable that holds `expression`, whose value must never change.
    pub fn define(&mut self, kind: &str, expression: &str) -> Name {
        format!("cf_{}", self.define_id(kind, expression)).into()
    }

    /// An integer that is the same throughout a tile.
    pub fn uniform(&mut self, expression: &str, range: RangeInclusive<i64>) -> Index {
        self.integer(expression, range, true)
    }

    /// An integer that may differ from one item or iteration to the next.
    pub fn varying(&mut self, expression: &str, range: RangeInclusive<i64>) -> Index {
        self.integer(expression, range, false)
    }

    fn integer(&mut self, expression: &str, range: RangeInclusive<i64>, uniform: bool) -> Index {
        let (min, max) = range.into_inner();
        if min == max {
            return min.into();
        }
        let kind = if max.max(-min) > i32::MAX.into() { "long" } else { "int" };
        Atom { id: self.define_id(kind, expression), min, max, uniform }.into()
    }

    pub fn minimum(&mut self, index: &Index, most: u64) -> Index {
        let most = most as i64;
        if index.max() <= most {
            return index.clone();
        }
        let kind = if index.is_wide() { "long" } else { "int" };
        let expression = format!("min(({kind})({index}), ({kind}){most})");
        self.integer(&expression, index.min().min(most)..=most, index.is_uniform())
    }

    /// The quotient, rounded down, and the remainder.
    pub fn div_rem(&mut self, index: &Index, divisor: u64) -> (Index, Index) {
        let by = divisor as i64;
        let multiples = index.terms(|_, factor| factor % by == 0);
        let whole = &multiples + (index - &multiples).min().div_euclid(by) * by;
        let rest = index - &whole;
        if rest.max() < by {
            return (whole.divided(by), rest);
        }
        let (kind, uniform) = (if rest.is_wide() { "ulong" } else { "uint" }, rest.is_uniform());
        let quotient =
            self.integer(&format!("({kind})({rest}) / {by}"), 0..=rest.max() / by, uniform);
        let remainder = self.integer(&format!("({kind})({rest}) % {by}"), 0..=by - 1, uniform);
        (whole.divided(by) + quotient, remainder)
    }

    /// The digits of `index`, lowest first, then what is left of it.
    pub fn digits(&mut self, index: &Index, bases: impl Iterator<Item = u64>) -> Vec<Index> {
        let mut digits = vec![index.clone()];
        for base in bases {
            let (rest, digit) = self.div_rem(&digits[digits.len() - 1].clone(), base);
            digits.pop();
            digits.extend([digit, rest]);
        }
        digits
    }

    pub fn param(&mut self, arg: Arg) -> Name {
        if let Some((_, name)) = self.params.iter().find(|param| param.0 == arg) {
            return name.clone();
        }
        let name: Name = format!("cf_{}{}", arg.word(), self.params.len()).into();
        self.params.push((arg, name.clone()));
        name
    }

    /// The buffer that holds this part of planar data, or all of any other.
    pub fn buffer(&mut self, place: &Place, part: Part) -> Name {
        let arg = match place {
            Place::Input => Arg::Input(part),
            // Each buffer argument costs the driver time at every launch.
            Place::Output if self.problem.placement == Placement::InPlace => Arg::Input(part),
            Place::Output => Arg::Output(part),
            Place::Scratch(_) => Arg::Scratch,
            &Place::Operand(operand) => Arg::Operand(operand),
            Place::Table(table) => return self.table(table),
        };
        self.param(arg)
    }

    pub fn number(&mut self, number: Number) -> Name {
        let expression = number.within(&self.param(Arg::Numbers), self.problem.precision);
        let real = matches!(number, Number::Sign | Number::Scale);
        self.define(&if real { self.vector(1) } else { "long".into() }, &expression)
    }

    /// A pointer to the first scalar of a table of complex entries.
    pub fn table(&mut self, table: &Table) -> Name {
        let start = if table.entries() > LARGEST_PACKED {
            self.param(Arg::Table(table.clone())).to_string()
        } else {
            let place =
                self.packed.iter().position(|packed| packed == table).unwrap_or_else(|| {
                    self.packed.push(table.clone());
                    self.packed.len() - 1
                });
            format!(
                "{PACK} + {}",
                2 * self.packed[..place].iter().map(Table::packed_entries).sum::<u64>()
            )
        };
        // A compiler that sees two stages read the same entries keeps them in registers in
        // between, and spills.
        let zero = self.unknown_zero();
        self.define(&format!("global const {} *", self.vector(1)), &format!("{start} + {zero}"))
    }

    /// A zero that a compiler cannot know, nor that it equals another reader's.
    pub fn unknown_zero(&mut self) -> Index {
        if self.readers == 0 {
            return 0.into();
        }
        let high_bits = format!("{} >> {}", self.number(Number::Count), 62 - self.readers % 16);
        self.uniform(&high_bits, 0..=1)
    }

    /// Makes sure that the array `name` holds `scalars`.
    pub fn reserve(&mut self, name: &'static str, space: Space, scalars: u64) {
        match self.arrays.iter_mut().find(|array| array.name == name) {
            Some(array) => array.scalars = array.scalars.max(scalars),
            None => self.arrays.push(Declared { name, space, scalars }),
        }
    }
}

//! Puts the caller's callbacks into a kernel's source, where nothing in them can reach our code.
//!
//! Their text comes after ours, so its macros and pragmas do not apply to it. Our code calls two
//! adapters, which are declared before it and defined last, from words that we made up.

use super::emit::Code;
use super::memory::adapter_name;
use super::program::{Arg, ENTRY};
use crate::problem::{Callback, CallbackScope, Layout, Problem};
use crate::schedule::{Ends, Way};

fn side_of(problem: &Problem, way: Way) -> Option<(Layout, &Callback)> {
    let side = Ends { load: &problem.input, store: &problem.output }[way];
    Some((side.layout, side.callback.as_ref()?))
}

/// The adapter of one callback.
struct Adapter<'a> {
    way: Way,
    layout: Layout,
    callback: &'a Callback,
}

impl Adapter<'_> {
    fn parameter_types(&self) -> Vec<&'static str> {
        let planes = if self.layout == Layout::Planar { 2 } else { 1 };
        let mut types = [vec!["cf_buffer"; planes], vec!["cf_index", "cf_buffer"]].concat();
        if self.way == Way::Store {
            let value = if self.layout == Layout::Interleaved { "cf_complex" } else { "cf_real" };
            types.extend(vec![value; planes]);
        }
        types.extend((self.callback.local_bytes > 0).then_some("cf_room"));
        types
    }

    fn head(&self) -> String {
        let result = match (self.way, self.layout) {
            (Way::Store, _) => "cf_nothing",
            (Way::Load, Layout::Real) => "cf_real",
            (Way::Load, _) => "cf_complex",
        };
        let types = self.parameter_types().into_iter().enumerate();
        let parameters: Vec<String> = types.map(|(i, kind)| format!("{kind} cf_{i}")).collect();
        format!("{result} {}({})", adapter_name(self.way), parameters.join(", "))
    }

    fn definition(&self, renamed: impl Fn(&str) -> String) -> String {
        let values: Vec<_> = (0..self.parameter_types().len()).map(|i| format!("cf_{i}")).collect();
        let (head, values) = (renamed(&self.head()), renamed(&values.join(", ")));
        let verb = if self.way == Way::Load { "return " } else { "" };
        format!("{head} {{ {verb}{}({values}); }}\n", self.callback.name)
    }
}

/// The callbacks that one kernel calls.
pub struct Callbacks<'a> {
    adapters: Vec<Adapter<'a>>,
    /// Each with the name that a compiler's log gives it.
    texts: Vec<(&'static str, &'a str)>,
    scalar: &'static str,
}

impl<'a> Callbacks<'a> {
    /// `None` if it calls none.
    pub fn of(code: &Code<'a>) -> Option<Self> {
        let problem = code.problem;
        let has = |arg: Arg| code.params.iter().any(|(own, _)| *own == arg);
        let called = Ends { load: has(Arg::PreData), store: has(Arg::PostData) };
        let adapter =
            |way| side_of(problem, way).map(|(layout, callback)| Adapter { way, layout, callback });
        let adapters: Vec<_> =
            Way::BOTH.into_iter().filter(|&way| called[way]).flat_map(adapter).collect();
        let shared = called.store && problem.callback_scope == CallbackScope::Shared;
        let text = |way: Way| {
            let (_, callback) = side_of(problem, way).filter(|_| called[way] || shared)?;
            Some((Ends { load: "pre callback", store: "post callback" }[way], &*callback.source))
        };
        let mut texts: Vec<_> = Way::BOTH.into_iter().flat_map(text).collect();
        texts.dedup_by_key(|(_, text)| *text);
        (!adapters.is_empty()).then(|| Self {
            adapters,
            texts,
            scalar: problem.precision.scalar_name(),
        })
    }

    /// What our names begin with: `cf_`, unless the caller may have such names too.
    fn prefix(&self) -> String {
        let names = self.adapters.iter().map(|adapter| &*adapter.callback.name);
        let theirs = names.chain(self.texts.iter().map(|&(_, text)| text));
        let theirs = theirs.collect::<Vec<_>>().join("\n").to_lowercase();
        // The names in an included file cannot be seen, so ours then begin as nobody's would.
        let mut prefix = String::from(if theirs.contains("include") { "cfq7z_" } else { "cf_" });
        while theirs.contains(&prefix) {
            prefix.insert(2, 'f');
        }
        prefix
    }

    /// The whole source, given what we `generated`.
    pub fn around(&self, generated: &str) -> String {
        let (scalar, prefix) = (self.scalar, self.prefix());
        let renamed =
            |ours: &str| ours.replace("cf_", &prefix).replace("CF_", &prefix.to_uppercase());
        let mut ours = format!(
            "typedef void cf_nothing;\ntypedef global void *cf_buffer;\ntypedef local void *cf_room;\n\
             typedef uint cf_index;\ntypedef {scalar} cf_real;\ntypedef {scalar}2 cf_complex;\n"
        );
        ours.extend(self.adapters.iter().map(|adapter| format!("static {};\n", adapter.head())));
        let mut source = renamed(&format!(
            "{ours}{generated}\n#define {ENTRY} cf_not_ours\n\
             #define fptype {scalar}\n#define fvect2 {scalar}2\n"
        ));
        for (name, text) in &self.texts {
            source += &format!("#line 1 \"{name}\"\n{text}\n\n");
        }
        source += "#line 1 \"the call of a callback\"\n#undef return\n";
        source.extend(self.adapters.iter().map(|adapter| adapter.definition(renamed)));
        source
    }
}

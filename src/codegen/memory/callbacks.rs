//! Calls of the caller's callbacks, which stand in for the first load and the last store.

use super::transfer::CallbackCall;
use crate::codegen::emit::{Code, Index, Name, Space};
use crate::codegen::program::Arg;
use crate::problem::{CALLBACK_LIMIT, Callback, Layout};
use crate::schedule::{Access, Part, Place, Way};

/// What generated code calls in the place of a callback. `codegen::callbacks` defines it.
pub fn adapter_name(way: Way) -> &'static str {
    if way == Way::Load { "cf_pre" } else { "cf_post" }
}

/// `None` if `access` has no callback.
pub fn call(code: &mut Code, access: &Access) -> Option<CallbackCall> {
    let (side, data, memory) = match access.place {
        Place::Input if access.outermost => (&code.problem.input, Arg::PreData, "cf_pre_memory"),
        Place::Output if access.outermost => {
            (&code.problem.output, Arg::PostData, "cf_post_memory")
        }
        _ => return None,
    };
    let callback = side.callback.as_ref()?;
    let way = if access.place == Place::Input { Way::Load } else { Way::Store };
    let parts = Part::BOTH.into_iter().take(1 + usize::from(access.layout == Layout::Planar));
    let buffers: Vec<String> =
        parts.map(|p| format!("(global void *){}", code.buffer(&access.place, p))).collect();
    let closing = match callback.local_bytes.div_ceil(code.problem.precision.scalar_bytes()) {
        0 => ")".into(),
        scalars => {
            code.reserve(memory, Space::Local, scalars);
            format!(", (local void *){memory})")
        }
    };
    let opening = format!("{}({}", adapter_name(way), buffers.join(", "));
    Some(CallbackCall {
        opening,
        data: code.param(data),
        closing,
        takes_pair: access.layout == Layout::Interleaved,
        is_light: is_light(callback),
    })
}

/// Whether it is short, and has neither a loop nor a call that is more than an instruction or two.
/// A wrong answer costs only time.
fn is_light(callback: &Callback) -> bool {
    const MOST_BYTES: usize = 1000;
    const LIGHT: [&str; 7] = ["if", "return", "as_", "convert_", "vload", "vstore", "dot"];
    let mut before_brackets = callback.source.rsplit('(').skip(1).filter_map(|text| {
        text.trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_').next()
    });
    callback.source.len() <= MOST_BYTES
        && before_brackets.all(|word| {
            word.is_empty()
                || word == &*callback.name
                || LIGHT.iter().any(|light| word.starts_with(light))
        })
}

/// Calls for neighbouring elements, which on a CPU stand in for one access to a vector.
///
/// They are a short loop. Unrolled round a callback that only loads or stores, it comes down to the
/// access that it stands for. Round one that takes a logarithm, unrolling gains little and makes
/// compiling six times as slow.
pub struct CallRun {
    /// A union of the elements and the vector.
    name: Name,
    first: Name,
    elements: u64,
    parts: u64,
}

impl CallRun {
    /// For `count` scalars from scalar `start` on, where an element has so many `parts`.
    pub fn new(code: &mut Code, start: &Index, count: u64, parts: u64) -> Self {
        let (name, elements) = (code.fresh_name(), count / parts);
        let (element, vector) = (code.vector(parts), code.vector(count));
        code.statement(format_args!(
            "union {{ {element} cf_each[{elements}]; {vector} cf_all; }} {name};"
        ));
        // The bound changes no index, but shows the compiler that none wraps round.
        let (first, most) = (start.divided(parts as i64), CALLBACK_LIMIT - elements);
        let first = code.define("uint", &format!("(uint)({first})"));
        let first = code.define("uint", &format!("{first} < {most}u ? {first} : {most}u"));
        Self { name, first, elements, parts }
    }

    pub fn vector(&self) -> String {
        format!("{}.cf_all", self.name)
    }

    pub fn each(&self, code: &mut Code, call: &CallbackCall, way: Way) {
        let Self { name, first, elements, parts } = self;
        let CallbackCall { opening, data, closing, takes_pair, is_light } = call;
        let (call, own) =
            (format!("{opening}, {first} + cf_k, {data}"), format!("{name}.cf_each[cf_k]"));
        let body = match way {
            Way::Load => format!("{own} = {call}{closing}"),
            Way::Store if *parts == 1 || *takes_pair => format!("{call}, {own}{closing}"),
            Way::Store => format!("{call}, {own}.s0, {own}.s1{closing}"),
        };
        if *is_light {
            code.statement("#pragma unroll");
        }
        code.statement(format_args!("for (uint cf_k = 0; cf_k < {elements}; cf_k++) {body};"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_callbacks_with_no_loop_or_costly_call_are_light() {
        let light = |body: &str| {
            let source =
                format!("float2 get(global void *in, uint at, global void *d) {{ {body} }}");
            is_light(&Callback { name: "get".into(), source: source.into(), local_bytes: 0 })
        };
        assert!(light("return ((global float2 *)in)[at];"));
        assert!(light("return (convert_float2 (vload2(at, (global short *)in)));"));
        assert!(!light("return cos (at * 0.1f);"));
        assert!(!light("float2 z = 0; for (int i = 0; i < 9; i++) z += i; return z;"));
    }
}

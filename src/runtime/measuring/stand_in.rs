//! The problem that is timed in place of the caller's. A callback may count its calls or write
//! anywhere, so the caller's are replaced by ones that only load and store.

use crate::problem::{Callback, Layout, Problem};

/// A callback's source, in three parts.
struct CallbackText {
    result: &'static str,
    parameters: &'static str,
    body: &'static str,
}

fn load(layout: Layout) -> CallbackText {
    let (result, body) = match layout {
        Layout::Real => ("fptype", "return ((global fptype *)a)[at];"),
        Layout::Interleaved => ("fvect2", "return vload2(at, (global fptype *)a);"),
        Layout::Planar => {
            ("fvect2", "return (fvect2)(((global fptype *)a)[at], ((global fptype *)b)[at]);")
        }
    };
    CallbackText { result, parameters: "", body }
}

fn store(layout: Layout) -> CallbackText {
    let (parameters, body) = match layout {
        Layout::Real => (", fptype x", "((global fptype *)a)[at] = x;"),
        Layout::Interleaved => (", fvect2 z", "vstore2(z, at, (global fptype *)a);"),
        Layout::Planar => {
            (", fptype x, fptype y", "((global fptype *)a)[at] = x; ((global fptype *)b)[at] = y;")
        }
    };
    CallbackText { result: "void", parameters, body }
}

/// It has the same recipes as `problem`, since its callbacks reserve as much local memory.
pub(super) fn of(problem: &Problem) -> Problem {
    let mut stand_in = problem.clone();
    let Problem { input, output, .. } = &mut stand_in;
    let forms = [
        (load(input.layout), "stand_in_load", input),
        (store(output.layout), "stand_in_store", output),
    ];
    for (CallbackText { result, parameters, body }, own_name, side) in forms {
        let Some(Callback { name, source, local_bytes }) = &mut side.callback else { continue };
        let second = if side.layout == Layout::Planar { " global void *b," } else { "" };
        let memory = if *local_bytes > 0 { ", local void *memory" } else { "" };
        let text = format!(
            "{result} {own_name}(global void *a,{second} uint at, global void *data{parameters}{memory})\n\
             {{ {body} }}"
        );
        (*name, *source) = (own_name.into(), text.into());
    }
    stand_in
}

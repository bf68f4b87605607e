//! Calls of the caller's callbacks, which stand in for the first load and the last store.

use super::transfer::CallbackCall;
use crate::codegen::emit::{Code, Space};
use crate::codegen::program::Arg;
use crate::problem::Layout;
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
    })
}

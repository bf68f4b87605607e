//! The OpenCL C of the callbacks that plans are given.

use clFFT::problem::Layout;

use crate::case::{Callback, Side};

/// Room for one value for each of the 64 items that a group may then have.
pub const LOCAL_BYTES: usize = 64 * 16;

/// Each callback loads or stores `re` and `im`. Entry 0 of its user data is a gain, and entry
/// `1 + offset` counts the calls for that offset.
pub fn source(name: &str, side: &Side, callback: Callback, post: bool) -> String {
    let (buffers, places): (_, &[_]) = match side.layout {
        Layout::Interleaved => ("__global void* a", &[("a", "2 * at"), ("a", "2 * at + 1")]),
        Layout::Planar => ("__global void* a, __global void* b", &[("a", "at"), ("b", "at")]),
        Layout::Real => ("__global void* a", &[("a", "at")]),
    };
    let access = |(part, (buffer, index)): (&str, &(&str, &str))| match (post, side.is_half()) {
        (false, false) => format!("{part} = ((__global fptype*){buffer})[{index}];\n"),
        (false, true) => format!("{part} = vload_half({index}, (__global half*){buffer});\n"),
        (true, false) => format!("((__global fptype*){buffer})[{index}] = {part};\n"),
        (true, true) => format!("vstore_half((float){part}, {index}, (__global half*){buffer});\n"),
    };
    let accesses: String = ["re", "im"].into_iter().zip(places).map(access).collect();
    let local = if callback.local { ", __local void* room" } else { "" };
    let work = work(callback);
    let head = format!("{name}({buffers}, uint at, __global void* user");
    if post {
        let (values, unpack) = match side.layout {
            Layout::Interleaved => ("fvect2 value", "fptype re = value.x, im = value.y;"),
            Layout::Planar => ("fptype re, fptype im", ""),
            Layout::Real => ("fptype re", "fptype im = 0;"),
        };
        format!("void {head}, {values}{local}) {{\n{unpack}\n{work}{accesses}}}\n")
    } else {
        let real = side.layout == Layout::Real;
        let (ty, result) = if real { ("fptype", "re") } else { ("fvect2", "(fvect2)(re, im)") };
        format!(
            "{ty} {head}{local}) {{\nfptype re, im = 0;\n{accesses}{work}return {result};\n}}\n"
        )
    }
}

fn work(callback: Callback) -> String {
    let count = "__global uint* counts = (__global uint*)user;
atomic_inc(counts + 1 + at);
re *= (fptype)counts[0];
im *= (fptype)counts[0];
";
    let through_local = "volatile __local fptype* own = (volatile __local fptype*)room;
own += 2 * (get_local_id(0) % 64);
own[0] = re;
own[1] = im;
re = get_local_size(0) <= 64 ? own[0] : (fptype)NAN;
im = own[1];
";
    let parts = [(callback.counts, count), (callback.local, through_local)];
    parts.into_iter().filter_map(|(wanted, text)| wanted.then_some(text)).collect()
}

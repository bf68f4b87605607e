//! What each kind of kernel argument is at a launch.

use std::ptr::null_mut;

use opencl3::types::cl_mem;

use super::objects::ArgValue;
use super::request::Request;
use crate::codegen::Arg;

/// The number of the enqueue that brought a buffer. Its address would not tell it from others,
/// since a new buffer can get that of a released one.
pub(super) type Stamp = u64;

#[derive(Clone, Copy)]
pub(super) struct Stamped<B> {
    pub buffer: B,
    pub stamp: Stamp,
}

/// All that the arguments of one slice's launches depend on.
pub(super) struct ArgSources<'a> {
    pub request: &'a Request<'a>,
    pub serial: Stamp,
    pub scratch: Stamped<cl_mem>,
    pub counters_stamp: Stamp,
    /// The value of `Arg::Numbers`.
    pub words: [u64; 4],
}

impl ArgSources<'_> {
    /// The buffer for an argument, if it takes one. `own` gives that of a table or of counters.
    pub fn buffer(&self, arg: &Arg, own: impl FnOnce() -> cl_mem) -> Option<Stamped<cl_mem>> {
        let (request, serial) = (self.request, self.serial);
        let (buffer, stamp) = match arg {
            Arg::Input(part) => (request.input[*part as usize], serial),
            Arg::Output(part) => (request.output[*part as usize], serial),
            &Arg::Operand(operand) => (request.operand(operand).buffer.raw(), serial),
            Arg::PreData => (request.pre_data, serial),
            Arg::PostData => (request.post_data, serial),
            Arg::Scratch => (self.scratch.buffer, self.scratch.stamp),
            Arg::Table(_) => (own(), 0),
            Arg::Counters(_) => (own(), self.counters_stamp),
            Arg::Numbers | Arg::Offset(_) => return None,
        };
        Some(Stamped { buffer, stamp })
    }
}

/// Some value of the right type, for a launch that runs nothing.
pub(super) fn zero(arg: &Arg) -> ArgValue {
    match arg {
        Arg::Numbers => ArgValue::Words([0; 4]),
        Arg::Offset(_) => ArgValue::Word(0),
        _ => ArgValue::Buffer(null_mut()),
    }
}

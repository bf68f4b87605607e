//! What each kind of kernel argument is at a launch.

use std::ptr::null_mut;

use opencl_sys::cl_mem;

use super::Request;
use super::objects::Value;
use crate::codegen::{Arg, Numbers};
use crate::problem::Precision;

/// The number of the enqueue that brought a buffer. Its address would not tell it from others,
/// since a new buffer can get that of a released one.
pub(super) type Stamp = u64;

/// An argument need not be set again while this stays the same.
pub(super) type Version = [u64; 4];

/// All that the arguments of one slice's launches depend on.
pub(super) struct Sources<'a> {
    pub request: &'a Request<'a>,
    pub serial: Stamp,
    pub precision: Precision,
    pub scratch: (cl_mem, Stamp),
    pub counters_stamp: Stamp,
    pub numbers: Numbers,
}

impl Sources<'_> {
    /// `own` gives the buffer behind a table or counters.
    pub fn get(&self, arg: &Arg, own: impl FnOnce() -> cl_mem) -> (Value, Version) {
        let (request, serial) = (self.request, self.serial);
        let (buffer, stamp) = match arg {
            Arg::Input(part) => (request.input[*part], serial),
            Arg::Output(part) => (request.output[*part], serial),
            Arg::Spectrum => (request.spectrum, serial),
            Arg::PreData => (request.pre_data, serial),
            Arg::PostData => (request.post_data, serial),
            Arg::Scratch => self.scratch,
            Arg::Table(_) => (own(), 0),
            Arg::Counters(_) => (own(), self.counters_stamp),
            Arg::Numbers => {
                let words = self.numbers.words(self.precision);
                return (Value::Words(words), words);
            }
        };
        (Value::Buffer(buffer), [stamp, 0, 0, 0])
    }
}

/// Some value of the right type, for a launch that runs nothing.
pub(super) fn zero(arg: &Arg) -> Value {
    if *arg == Arg::Numbers { Value::Words([0; 4]) } else { Value::Buffer(null_mut()) }
}

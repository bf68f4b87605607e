//! What each kind of kernel argument is at a launch.

use std::ptr::null_mut;

use opencl_sys::cl_mem;

use super::Request;
use super::objects::Value;
use crate::codegen::Arg;
use crate::problem::Precision;

/// Equal stamps mean that an argument need not be set again. A scalar's stamp is its bits. A
/// buffer's address will not do, since a new buffer can get that of a released one: its stamp is
/// the number of the enqueue that brought it.
pub(super) type Stamp = u64;

/// All that the arguments of one slice's launches depend on.
pub(super) struct Sources<'a> {
    pub request: &'a Request<'a>,
    pub serial: Stamp,
    pub precision: Precision,
    pub scratch: (cl_mem, Stamp),
    pub counters_stamp: Stamp,
    pub input_offset: u64,
    pub output_offset: u64,
    pub count: u64,
}

impl Sources<'_> {
    /// `own` gives the buffer behind a table or counters.
    pub fn get(&self, arg: &Arg, own: impl FnOnce() -> cl_mem) -> (Value, Stamp) {
        let request = self.request;
        let callers = |buffer| (Value::Buffer(buffer), self.serial);
        let long = |bits| (Value::Bits64(bits), bits);
        let real = |x: f64| (scalar(x, self.precision), x.to_bits());
        match arg {
            Arg::Input(part) => callers(request.input[*part]),
            Arg::Output(part) => callers(request.output[*part]),
            Arg::Spectrum => callers(request.spectrum),
            Arg::PreData => callers(request.pre_data),
            Arg::PostData => callers(request.post_data),
            Arg::Scratch => (Value::Buffer(self.scratch.0), self.scratch.1),
            Arg::Table(_) => (Value::Buffer(own()), 0),
            Arg::Counters(_) => (Value::Buffer(own()), self.counters_stamp),
            Arg::InputOffset => long(self.input_offset),
            Arg::OutputOffset => long(self.output_offset),
            Arg::Count => long(self.count),
            Arg::Scale => real(request.scale),
            Arg::Sign => real(if request.forward { 1.0 } else { -1.0 }),
        }
    }
}

/// Some value of the right type, for a launch that runs nothing.
pub(super) fn zero(arg: &Arg, precision: Precision) -> Value {
    match arg {
        Arg::InputOffset | Arg::OutputOffset | Arg::Count => Value::Bits64(0),
        Arg::Scale | Arg::Sign => scalar(0.0, precision),
        _ => Value::Buffer(null_mut()),
    }
}

fn scalar(x: f64, precision: Precision) -> Value {
    match precision {
        Precision::Single => Value::Bits32((x as f32).to_bits()),
        Precision::Double => Value::Bits64(x.to_bits()),
    }
}

//! What a device can do: its own answers, and the envelope that we make of them.

mod data;
mod drivers;
mod facts;
mod families;
mod limits;
mod rates;
mod unit;

pub use data::{Envelope, Extras, Mapping};
pub use drivers::SpillReport;
pub use facts::Facts;
pub use families::{Family, families, parts};
pub use limits::part;
pub use rates::Rates;
pub use unit::{CacheLine, Compiler, ComputeUnit, LocalMemory, Registers, Sharing, Steps};

use crate::error::{Error, Result};
pub use crate::opencl::Device;

impl Facts {
    /// The device's envelope, narrowed by `CLFFT_LIMITS` and `CLFFT_NO_EXTRAS`.
    ///
    /// Its extras are only candidates: the runtime probes them when a schedule relies on them.
    pub fn envelope(&self) -> Result<Envelope> {
        self.usable_envelope()?.narrowed_by_environment()
    }

    /// The same, narrowed by `limits` in place of any variable.
    pub fn envelope_within(&self, limits: &str) -> Result<Envelope> {
        limits::narrow(self.usable_envelope()?, limits)
    }

    /// The candidates that the device itself has, whatever it is planned as.
    pub fn extras(&self) -> Extras {
        if limits::forbids_extras() { Extras::NONE } else { self.own_envelope().extras }
    }

    fn usable_envelope(&self) -> Result<Envelope> {
        if self.lacks_long {
            let text = "the device has no 64-bit integers (cles_khr_int64), which all kernels need";
            return Err(Error::not_implemented(text));
        }
        Ok(self.own_envelope())
    }
}

impl Device {
    /// As `Facts::envelope`.
    pub fn envelope(&self) -> Result<Envelope> {
        self.facts()?.envelope()
    }
}

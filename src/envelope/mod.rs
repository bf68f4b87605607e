//! What a device can do: its own answers, and the envelope that we make of them.

mod data;
mod facts;
mod limits;
mod rates;
mod vendors;

pub use data::{Envelope, Extras, Mapping};
pub use facts::Facts;
pub use rates::Rates;

use crate::error::Result;
pub use crate::opencl::Device;

impl Facts {
    /// The device's envelope, narrowed by `CLFFT_LIMITS` and `CLFFT_NO_EXTRAS`.
    ///
    /// Its extras are only candidates: the runtime probes them when a schedule relies on them.
    pub fn envelope(&self) -> Result<Envelope> {
        limits::from_environment(vendors::envelope(self))
    }

    /// The same, narrowed by `limits` in place of any variable.
    pub fn envelope_within(&self, limits: &str) -> Result<Envelope> {
        limits::narrow(vendors::envelope(self), limits)
    }
}

impl Device {
    /// As `Facts::envelope`.
    pub fn envelope(&self) -> Result<Envelope> {
        self.facts()?.envelope()
    }
}

//! The functions of `clFFT_ext.h`.

mod diagnosis;
mod execute;
mod host;
mod settings;
mod types;

pub use diagnosis::*;
pub use execute::*;
pub use host::*;
pub use settings::*;
pub use types::*;

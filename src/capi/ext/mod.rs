//! The functions of `clFFT_ext.h`.

mod diagnosis;
mod enums;
mod execute;
mod settings;

pub use diagnosis::*;
pub use enums::*;
pub use execute::*;
pub use settings::*;

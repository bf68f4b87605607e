//! The functions of `clFFT_ext.h`.

mod diagnosis;
mod execute;
mod geometry;
mod host;
mod kinds;
mod settings;
mod sides;
mod types;

pub use diagnosis::*;
pub use execute::*;
pub use geometry::*;
pub use host::*;
pub use kinds::*;
pub use settings::*;
pub use sides::*;
pub use types::*;

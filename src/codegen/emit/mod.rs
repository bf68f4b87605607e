//! The three things that all generated code is made of: its text, its indices and its values.

mod code;
mod index;
mod value;

pub use code::{Code, Declared, GROUP, GROUPS, Name, PACK, Space};
pub use index::{Guard, Index, LANE};
pub use value::{Complex, Real};

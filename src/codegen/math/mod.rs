//! The arithmetic, as straight-line code on values in registers.

pub mod butterfly;
mod roots;
mod twiddle;
mod unpack;

pub use twiddle::{ExponentDigit, Twiddles};
pub use unpack::MirrorPair;

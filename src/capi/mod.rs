//! The exported C functions. Their doc comments become the headers in `include/`.
//!
//! Rust code calls them after `use clFFT::capi::*`. Every C enumeration is an `i32` here.
//!
//! # Safety
//!
//! All the `unsafe` functions share one contract, called "the C contract" below: each pointer is
//! null or valid for as many entries as the function's description says, each string ends in NUL,
//! and each OpenCL handle is null or alive.

#![allow(non_camel_case_types, clippy::missing_safety_doc)]

/// Declares C enumerations as integers with constants, since a caller can pass any value.
///
/// The body is what cbindgen reads; `tests/headers.rs` takes the macro's name off it.
macro_rules! c_enums {
    ($(
        $(#[doc = $doc:literal])*
        #[repr(C)]
        pub enum $tag:ident { $($(#[doc = $meaning:literal])* $name:ident = $value:literal,)* }
        pub type $alias:ident = $same_tag:ident;
    )*) => {$(
        $(#[doc = $doc])*
        pub type $alias = i32;
        $($(#[doc = $meaning])* pub const $name: $alias = $value;)*

        #[doc(hidden)]
        pub mod $tag {
            /// Each value with its name, which ends in NUL.
            pub const NAMES: &[(i32, &str)] = &[$(($value, concat!(stringify!($name), "\0")),)*];
        }
    )*};
}

mod arguments;
mod boundary;
mod buffers;
mod call;
mod execute;
mod ext;
mod geometry;
mod library;
mod lifetime;
mod operands;
mod plan;
mod registry;
mod settings;
mod types;

pub use execute::*;
pub use ext::*;
pub use geometry::*;
pub use library::*;
pub use lifetime::*;
pub use registry::problem_of;
pub use settings::*;
pub use types::*;

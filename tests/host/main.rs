//! `clfftExtTransformHost`, through the C API, against transforms in double precision by RustFFT.
//!
//! `HOST_CASES` and `HOST_SEED` set the number of random cases and their seed.

mod case;
mod failures;
mod memory;
mod random;
mod reference;
mod rig;
mod spy;

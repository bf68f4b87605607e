//! `clfftExtTransformHost`, through the C API, against transforms in double precision by RustFFT.
//!
//! `HOST_CASES` and `HOST_FIRST` set how many random cases run, and from which number.

mod case;
mod failures;
mod memory;
mod random;
mod reference;
mod rig;
mod spy;
mod storage;
mod trial;

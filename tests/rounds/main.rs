//! The planner of rounds, with no device and no MPI. Its plans are carried out point by point, and
//! compared with the defining sums.

mod ranks;
mod sums;
mod trips;

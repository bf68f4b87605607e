//! Runs a problem on host arrays of any size, within a cap on device memory.
//!
//! Each of the problem's [rounds](crate::rounds) is one *trip* of the data through the devices. A
//! trip is cut into *pieces*, each of which is an ordinary problem. A batch of transforms that fit
//! takes one trip. A larger transform takes several, and rests in host memory between them.
//!
//! A device has several *lanes*, each with a thread, a queue and buffers. A lane uploads,
//! transforms and downloads one piece after another, so one lane's copies overlap another's
//! kernels. If there are fewer lanes than threads, several threads copy the *chunks* of a piece.
//! A device that shares the host's memory works on a *window* onto the array instead, if it can.

#[forbid(unsafe_code)]
mod arrays;
mod call;
mod copier;
mod copy;
#[forbid(unsafe_code)]
mod fitting;
mod lane;
mod piece;
#[forbid(unsafe_code)]
mod piece_problem;
mod queue;
#[forbid(unsafe_code)]
mod resources;
#[forbid(unsafe_code)]
mod route;
#[forbid(unsafe_code)]
mod trip;
#[forbid(unsafe_code)]
mod trip_planner;
#[forbid(unsafe_code)]
mod twiddles;
#[forbid(unsafe_code)]
mod view;

pub use call::{Call, HostOperand, PlaneAddresses, Routes};

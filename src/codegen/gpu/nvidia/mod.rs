//! What only NVIDIA's driver gets, since it needs PTX.

mod discard;
pub mod fused;

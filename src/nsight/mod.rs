//! Working with NVIDIA's profilers.

pub mod capture;
pub mod ncu;

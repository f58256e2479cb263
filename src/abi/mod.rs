//! The boundary between Rust and the kernels: each kernel and its arguments, declared once.
//!
//! The build script and `tools/ptxgen` compile this folder too, to write the C++ headers, so it
//! uses nothing else of the crate.

#[macro_use]
mod declare;
mod types;

pub mod boids;
pub mod common;
pub mod fleet;
pub mod grid;
pub mod nbody;
pub mod render;
pub mod swarm;

pub use declare::{Arguments, Kernel, Module};
pub use types::{CType, Float2, Float4, In, Out};

#[rustfmt::skip]
pub const MODULES: &[&Module] = &[
    &common::MODULE,
    &grid::MODULE,
    &render::MODULE,
    &boids::MODULE,
    &swarm::MODULE,
    &nbody::MODULE,
    &fleet::MODULE,
];

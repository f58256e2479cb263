//! The boundary between Rust and the kernels: each kernel and its arguments, declared once.
//!
//! The build script and `tools/ptxgen` compile this folder too, to write the C++ headers, so it
//! uses nothing else of the crate.

#[macro_use]
mod declare;
mod types;
mod work;

pub mod boids;
pub mod common;
pub mod fleet;
pub mod fleet_lifts;
pub mod fleet_lns;
pub mod fleet_pool;
pub mod fleet_rollout;
pub mod fleet_timed;
pub mod fleet_work;
pub mod grid;
pub mod lab_blur;
pub mod lab_common;
pub mod lab_gemm;
pub mod lab_hopper;
pub mod lab_preview;
pub mod lab_tensor;
pub mod lab_vector;
pub mod nbody;
pub mod nbody_tree;
pub mod render;
pub mod state;
pub mod swarm;

pub use declare::{Arguments, Kernel, Module};
pub use types::{CType, Float4, In, Out};
pub use work::Work;

/// Every module that is built.
#[rustfmt::skip]
pub const MODULES: &[&Module] = &[
    &common::MODULE,
    &lab_blur::MODULE,
    &lab_common::MODULE,
    &lab_gemm::MODULE,
    &lab_hopper::MODULE,
    &lab_preview::MODULE,
    &lab_tensor::MODULE,
    &lab_vector::MODULE,
    &grid::MODULE,
    &render::MODULE,
    &state::MODULE,
    &boids::MODULE,
    &swarm::MODULE,
    &nbody::MODULE,
    &nbody_tree::MODULE,
    &fleet::MODULE,
    &fleet_lns::MODULE,
    &fleet_pool::MODULE,
    &fleet_rollout::MODULE,
    &fleet_timed::MODULE,
    &fleet_work::MODULE,
    &fleet_lifts::MODULE,
];

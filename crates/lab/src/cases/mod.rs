//! The ladders.

mod blur;
mod gemm;
mod reduce;
mod saxpy;
mod transfer;

use super::ladder::{Case, Size};

/// Every ladder.
pub const CASES: &[&Case] = &[
    &blur::BLUR3,
    &blur::GAUSSIAN,
    &saxpy::CASE,
    &reduce::CASE,
    &gemm::SGEMM,
    &gemm::HGEMM,
    &transfer::CASE,
];

/// The bytes of this many arrays of `f32`, each as large as a size's first two sides.
fn arrays<const COUNT: u64>([width, height, _]: Size) -> u64 {
    COUNT * 4 * u64::from(width) * u64::from(height)
}

//! Operations on row-major masks, each linear in the number of pixels.

mod bounds;
mod distance;
pub(crate) mod morphology;
mod regions;
mod shrink;
pub mod spare;

pub(crate) use bounds::Bounds;
pub(crate) use distance::{dilate, unpadded};
pub use distance::{padded, squared_distances};
pub use regions::{Regions, RunRegions, regions};
pub use shrink::shrunk;

/// Random masks, as `(mask, width, height)`, from nearly empty to nearly full.
#[cfg(any(test, feature = "testing"))]
pub fn masks() -> impl proptest::strategy::Strategy<Value = (Vec<bool>, u32, u32)> {
    use proptest::prelude::*;
    (1..24u32, 1..24u32, 0.0..0.9).prop_flat_map(|(width, height, share)| {
        let pixels = prop::collection::vec(prop::bool::weighted(share), (width * height) as usize);
        (pixels, Just(width), Just(height))
    })
}

/// Property tests that try the same cases on every run.
#[cfg(any(test, feature = "testing"))]
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

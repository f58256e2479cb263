//! Robots on a grid that never collide: lifelong multi-agent pathfinding, planned in kernels.
//!
//! A `Site` is a floor with its grid and goals. A `World` puts that on a device with its routing
//! tables, and an `Engine` steps runs in it.
#![allow(unsafe_code, reason = "it launches kernels")]

pub mod checks;
mod dijkstra;
pub mod engine;
pub mod grid;
mod guidance;
pub mod inspect;
mod lanes;
pub mod params;
pub mod site;
pub mod tallies;
#[cfg(test)]
mod tests;
pub mod throughput_bound;
mod topology;
mod trouble;
pub mod warehouse;
pub mod world;
mod zones;

pub use engine::hash_of;
pub use trouble::troubles;

/// A hash of the planner's kernels and its Rust. Builds with the same one plan the same moves.
pub fn fingerprint() -> String {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    hasher.update(env!("RUST_FINGERPRINT").as_bytes());
    for (_, text) in swarmfloor_kernels::sources(&swarmfloor_kernels::abi::fleet::MODULE) {
        hasher.update(text.as_bytes());
    }
    format!("{:016x}", hasher.digest())
}

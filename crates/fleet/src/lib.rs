//! Robots on a grid that never collide: lifelong multi-agent pathfinding, planned in kernels.
//!
//! A `Site` is a floor with its grid and goals. A `World` puts that on a device with its routing
//! tables, and an `Engine` steps runs in it.
#![allow(unsafe_code, reason = "it launches kernels")]

pub mod checks;
mod dijkstra;
mod districts;
mod effort;
pub mod engine;
pub mod grid;
mod guidance;
pub mod inspect;
mod lanes;
pub mod lifts;
mod listed_tasks;
mod lns;
mod load;
pub mod motion;
pub mod operations;
pub mod params;
mod pibt;
mod planning;
mod pool;
mod rearranging;
pub mod robots;
mod rollout;
pub mod site;
mod state;
pub mod steered;
mod streets;
pub mod tallies;
#[cfg(test)]
mod tests;
pub mod throughput_bound;
pub mod timed;
mod topology;
mod traffic;
mod trouble;
pub mod warehouse;
pub mod world;
mod zones;

use swarmfloor_kernels::abi::{
    fleet, fleet_lifts, fleet_lns, fleet_pool, fleet_rollout, fleet_timed, fleet_work,
};

/// By the kernels' numbers for activities: as the window labels each, and as files name it.
pub const ACTIVITY_NAMES: [(&str, &str); fleet::ACTIVITIES as usize] = [
    ("Driving empty", "driving_empty"),
    ("Driving loaded", "driving_loaded"),
    ("Waiting", "waiting"),
    ("Dwelling", "dwelling"),
    ("Parked", "parked"),
    ("Charging", "charging"),
    ("Broken down", "broken"),
];

pub use effort::{Approach, LnsBudget, RolloutBudget, Search};
pub use state::{Snapshot, hash_of};
pub use trouble::{is_locked_in, is_lost, is_stuck, troubles};

/// A hash of the planner's kernels and its Rust. Builds with the same one plan the same moves.
pub fn fingerprint() -> String {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    hasher.update(env!("RUST_FINGERPRINT").as_bytes());
    let modules = [
        &fleet::MODULE,
        &fleet_lifts::MODULE,
        &fleet_lns::MODULE,
        &fleet_pool::MODULE,
        &fleet_rollout::MODULE,
        &fleet_timed::MODULE,
        &fleet_work::MODULE,
    ];
    for (_, text) in modules.into_iter().flat_map(swarmfloor_kernels::sources) {
        hasher.update(text.as_bytes());
    }
    format!("{:016x}", hasher.digest())
}

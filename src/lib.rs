//! Swarms and robot fleets on floor plans, simulated on the GPU and drawn from its memory.
//!
//! The interface is the `swarmfloor` command line; this library is its implementation.

mod abi;
mod app;
mod bench;
mod compute;
mod crosscheck;
mod files;
#[cfg(any(fuzzing, test))]
pub mod fuzzing;
mod input;
mod job;
mod lab;
mod map;
mod mapf;
mod nsight;
mod params;
mod progress;
mod random;
mod render;
mod scenario;
mod scene;
mod study;
mod ui;

pub use app::main;

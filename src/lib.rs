//! Swarms and robot fleets on floor plans, simulated on the GPU and drawn from its memory.
//!
//! The interface is the `swarmfloor` command line; this library is its implementation.
#![allow(
    unreachable_pub,
    reason = "every module is private, so dead code is still found"
)]

mod app;
mod bench;
mod crosscheck;
#[cfg(any(fuzzing, test))]
pub mod fuzzing;
#[cfg(feature = "window")]
mod job;
mod nsight;
#[cfg(feature = "window")]
mod render;
#[cfg(feature = "window")]
mod ui;

pub use app::main;

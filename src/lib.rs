//! Swarms and robot fleets on floor plans, simulated on the GPU and drawn from its memory.
//!
//! | To | Use |
//! |---|---|
//! | Say what to simulate: a floor plan or a scenario, a scene and its parameters | [`Config`] |
//! | Step it, tune it, and read its state and results | [`Simulation`] |
//! | Find how many robots a floor needs | [`Study`] |
//! | Plan moves for robots of your own | [`Planner`] |
//!
//! ```
//! use swarmfloor::{Config, SceneName, Simulation};
//!
//! let mut config = Config::new(SceneName::Swarm).with("cohesion", 0.3);
//! config.agents = Some(500);
//! let mut swarm = Simulation::start(&config)?;
//! swarm.step(100)?;
//! for row in swarm.state()?.rows().take(3) {
//!     println!("x {:.2} m, y {:.2} m", row[0], row[1]);
//! }
//! println!("{}", swarm.report()?);
//! # Ok::<(), swarmfloor::Error>(())
//! ```
//!
//! None of this needs the default `window` feature, without which no GUI or GL crate is built.
#![allow(
    unreachable_pub,
    reason = "every module is private, so dead code is still found"
)]

mod api;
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

pub use api::{
    Backend, Cell, Config, Curve, DeviceState, DlpackTensor, Error, ErrorKind, Heading, Length,
    Picture, Planner, PlannerConfig, Point, Progress, Report, Result, SceneName, Simulation, State,
    Station, Study, StudyConfig, Value, parse_duration,
};
pub use app::main;

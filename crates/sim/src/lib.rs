//! The simulations. A scene knows devices and floors, and nothing of windows or command lines.
#![allow(unsafe_code, reason = "scenes launch kernels")]

pub mod boids;
mod caveats;
pub mod density;
mod device_state;
mod drawing;
pub mod fleet;
pub mod journal;
pub mod lab;
pub mod nbody;
mod particles;
mod prefix_sum;
mod rate;
mod setup;
mod simulation;
pub mod state;
pub mod swarm;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
mod variants;
pub mod view;

use std::any::Any;
use std::sync::Arc;

use anyhow::{Result, bail};

pub use device_state::DeviceState;
pub use drawing::Appearance;
pub use setup::{Setup, Source};
pub use simulation::{Report, Simulation};

use swarmfloor_base::params::{Param, Params};
use swarmfloor_base::progress::Progress;
use swarmfloor_compute::Device;
use swarmfloor_kernels::abi::common::Drawing;
use swarmfloor_map::Floor;

use state::State;
use view::{Colouring, Overlay, OverlayKind, Pointer, Readout, Stage};

/// In the order of the scene picker.
#[rustfmt::skip]
pub const SCENES: &[&SceneKind] = &[
    &swarm::KIND,
    &fleet::KIND,
    &boids::KIND,
    &nbody::KIND,
    &lab::KIND,
];

/// What is known of a scene before one runs.
#[derive(Debug)]
pub struct SceneKind {
    /// The value of `--scene`.
    pub name: &'static str,
    /// As the window shows it.
    pub title: &'static str,
    /// One sentence for the scene picker.
    pub summary: &'static str,
    /// Its own, without the import settings.
    pub params: &'static [Param],
    /// It runs on a floor plan, and so takes the plan's import parameters too.
    pub uses_floor: bool,
    /// The largest count that it takes.
    pub max_agents: u32,
    /// The columns of `--state-in` and `--state-out`; none where it has no such state.
    pub state_columns: &'static [&'static str],
    /// Runs off the window's thread, on a stream that the scene has to itself.
    pub build: fn(&Device, &Setup, &Progress) -> Result<Box<dyn Scene>>,
}

/// Slow work that prepares a change for `Scene::adopt_floor`, off the window's thread.
pub type FloorJob = Box<dyn FnOnce(&Progress) -> Result<Box<dyn Any + Send>> + Send>;

/// What a `FloorJob` fails with if the scene can have that floor only by starting again.
#[derive(Debug)]
pub struct MustRestart;

impl std::fmt::Display for MustRestart {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("that floor needs timed motion, so the fleet must start again")
    }
}

/// A running simulation. Only `adopt_floor` and the methods from `finish` on may wait for the device.
pub trait Scene: Any + Send {
    /// How many there are now.
    fn agents(&self) -> u32;

    /// The simulated time that one step covers.
    fn step_seconds(&self) -> f64;

    /// Queues one step.
    fn step(&mut self) -> Result<()>;

    /// Whether there is nothing left to simulate.
    fn is_finished(&self) -> bool {
        false
    }

    /// Takes in the live parameters.
    fn tune(&mut self, params: &Params) -> Result<()>;

    /// The pointer, while the user holds it on a scene whose stage is `pointable`.
    fn point(&mut self, _pointer: Option<Pointer>) {}

    /// The work of moving to an edited floor; None for a scene without one.
    fn floor_job(&self, _floor: Arc<Floor>) -> Option<FloorJob> {
        None
    }

    /// Carries on with what `floor_job` made. After an error the old floor is still in use.
    fn adopt_floor(&mut self, _prepared: Box<dyn Any + Send>) -> Result<()> {
        Ok(())
    }

    /// What the window needs to draw it.
    fn stage(&self) -> Stage;

    /// The first is the default.
    fn colourings(&self) -> Vec<Colouring>;

    /// Queues the kernel that writes agents as instances. Callers use `Simulation::draw_agents`.
    ///
    /// # Safety
    /// The drawing's agents must exist, and its `out` must hold them on the scene's device.
    unsafe fn draw(&self, drawing: Drawing<'_>) -> Result<()>;

    /// The pictures that it can lay over its agents.
    fn overlays(&self) -> &'static [OverlayKind] {
        &[]
    }

    /// The latest picture of one of `overlays`, asked for in each frame that shows it.
    fn overlay(&mut self, _index: usize) -> Result<Option<Arc<Overlay>>> {
        Ok(None)
    }

    /// The latest figures to show, asked for once a frame.
    fn readouts(&mut self) -> Result<Vec<Readout>> {
        Ok(Vec::new())
    }

    /// Completes the files that it has been writing as it ran.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }

    /// Every agent in id order, under the kind's `state_columns`.
    fn state(&self) -> Result<State> {
        bail!("a scene with no particle state needs a `state_hash` of its own")
    }

    /// The names of the values in a row of `device_state`.
    fn columns(&self) -> &'static [&'static str] {
        &[]
    }

    /// Queues a copy of every agent in id order, in the ROS map frame.
    fn device_state(&self) -> Result<DeviceState> {
        bail!("this scene has no agents whose state could be read")
    }

    /// Equal for runs that have come to the same state.
    fn state_hash(&self) -> Result<u64> {
        Ok(self.state()?.hash())
    }

    /// The scene's own keys of the JSON report.
    fn results(&self) -> Result<serde_json::Map<String, serde_json::Value>> {
        Ok(serde_json::Map::new())
    }
}

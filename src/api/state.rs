//! Copies of the agents' state, on the host and on the device.

use std::fmt;
use std::slice::ChunksExact;
use std::sync::Arc;

use super::config::Backend;
use super::dlpack::DlpackTensor;
use super::error::{Result, public};

/// A row for each agent, in the same order at every step. Positions are metres in the ROS map
/// frame, where there is a floor.
///
/// | Scene | Columns |
/// |---|---|
/// | Swarm, boids | `x`, `y`, `vx`, `vy` |
/// | N-body | `x`, `y`, `z`, `vx`, `vy`, `vz`, `mass` |
/// | Fleet | `x`, `y`, `heading` in radians, `state` as an index into [`State::activities`], and `battery` in percent if robots have one |
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    columns: &'static [&'static str],
    values: Vec<f64>,
}

impl State {
    /// What a robot can have spent its last step on, as the tracks name it.
    pub fn activities() -> impl Iterator<Item = &'static str> {
        swarmfloor_fleet::ACTIVITY_NAMES
            .iter()
            .map(|(_, name)| *name)
    }

    /// The names of a row's values. Later releases may add some at the end.
    pub fn columns(&self) -> &[&str] {
        self.columns
    }

    /// One for each agent.
    pub fn rows(&self) -> ChunksExact<'_, f64> {
        self.values.chunks_exact(self.columns.len())
    }

    /// Row after row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }
}

/// A [`State`] that is still on the device. It is complete when it is returned, so any stream can
/// read it. Later steps do not change it, and it outlives its simulation.
#[derive(Clone)]
pub struct DeviceState(pub(super) Arc<swarmfloor_sim::DeviceState>);

impl DeviceState {
    /// Its rows and its columns.
    pub fn shape(&self) -> [usize; 2] {
        let columns = self.0.columns.len();
        [self.0.values.len() / columns, columns]
    }

    /// Where it is. A GPU is the first that the process can see.
    pub fn backend(&self) -> Backend {
        Backend::of(self.0.values.device().info().backend)
    }

    /// Copies it to the host.
    pub fn to_host(&self) -> Result<State> {
        Ok(State {
            columns: self.0.columns,
            values: public(|| self.0.values.to_vec())?,
        })
    }

    /// Shares its memory with a tensor library, as doubles.
    pub fn to_dlpack(&self) -> DlpackTensor {
        DlpackTensor::new(self.clone())
    }

    /// DLPack's numbers for its kind of device, and for which one of those.
    pub fn dlpack_device(&self) -> [i32; 2] {
        DlpackTensor::device_of(self)
    }
}

impl fmt::Debug for DeviceState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DeviceState({:?} on {:?})", self.shape(), self.backend())
    }
}

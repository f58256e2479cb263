//! A copy of a scene's state that stays on its device.

use anyhow::Result;
use swarmfloor_compute::{Buffer, Device};

/// One row per agent, in id order. Later steps leave it as it is.
pub struct DeviceState {
    /// The names of a row's values.
    pub columns: &'static [&'static str],
    /// Row after row.
    pub values: Buffer<f64>,
}

impl DeviceState {
    pub(crate) fn blank(
        device: &Device,
        agents: u32,
        columns: &'static [&'static str],
    ) -> Result<Self> {
        Ok(Self {
            columns,
            values: device.zeros(agents as usize * columns.len(), "a copy of the state")?,
        })
    }
}

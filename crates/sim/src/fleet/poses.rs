//! The fleet's state as a table, taken from its draw kernels so that it is what the window shows.

use anyhow::Result;
use swarmfloor_compute::Buffer;
use swarmfloor_kernels::abi::common::{Drawing, Instance};
use swarmfloor_kernels::abi::fleet::{FLEET_BY_ACTIVITY, FLEET_BY_BATTERY};
use swarmfloor_kernels::abi::state::{MapFrame, StateOfRobots};

use super::Fleet;
use crate::{DeviceState, Scene};

impl Fleet {
    pub(super) fn pose_columns(&self) -> &'static [&'static str] {
        match (self.site().has_batteries(), self.site().floor.has_levels()) {
            (false, false) => &["x", "y", "heading", "state"],
            (true, false) => &["x", "y", "heading", "state", "battery"],
            (false, true) => &["x", "y", "heading", "state", "level"],
            (true, true) => &["x", "y", "heading", "state", "battery", "level"],
        }
    }

    pub(super) fn poses(&self) -> Result<DeviceState> {
        let (count, columns) = (self.agents(), self.pose_columns());
        let state = DeviceState::blank(&self.device, count, columns)?;
        let by_activity = self.drawn(FLEET_BY_ACTIVITY)?;
        let by_battery = self
            .site()
            .has_batteries()
            .then(|| self.drawn(FLEET_BY_BATTERY));
        let by_battery = by_battery.transpose()?;
        let levels = self.site().floor.levels();
        let frames = levels.iter().map(|level| MapFrame {
            left: level.left,
            ..MapFrame::at(level.origin)
        });
        let frames = self
            .device
            .upload(&Vec::from_iter(frames), "the levels' frames")?;
        let arguments = StateOfRobots {
            by_activity: by_activity.input(),
            by_battery: by_battery.as_ref().unwrap_or(&by_activity).input(),
            count,
            columns: columns.len() as u32,
            has_batteries: by_battery.is_some().into(),
            level_count: levels.len() as u32,
            levels: frames.input(),
            rows: state.values.output(),
        };
        // SAFETY: each buffer was made for `count` robots, or for the levels, of which there is one at least.
        unsafe { self.device.launch(count, arguments) }?;
        Ok(state)
    }

    fn drawn(&self, colouring: u32) -> Result<Buffer<Instance>> {
        let count = self.agents();
        let instances = self.device.zeros(count as usize, "a copy of the state")?;
        let drawing = Drawing {
            out: instances.output(),
            first: 0,
            count,
            colouring,
            blend: 1.0,
        };
        // SAFETY: the buffer holds every robot.
        unsafe { self.draw(drawing) }?;
        Ok(instances)
    }
}

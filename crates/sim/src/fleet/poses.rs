//! The fleet's state as a table, taken from its draw kernels so that it is what the window shows.

use anyhow::Result;
use swarmfloor_compute::Buffer;
use swarmfloor_kernels::abi::common::{Drawing, Instance};
use swarmfloor_kernels::abi::fleet::{FLEET_BY_ACTIVITY, FLEET_BY_BATTERY};
use swarmfloor_kernels::abi::state::{MapFrame, StateOfRobots};

use super::Fleet;
use crate::{DeviceState, Scene};

const COLUMNS: &[&str] = &["x", "y", "heading", "state", "battery"];

impl Fleet {
    pub(super) fn pose_columns(&self) -> &'static [&'static str] {
        &COLUMNS[..COLUMNS.len() - usize::from(!self.site().has_batteries())]
    }

    pub(super) fn poses(&self) -> Result<DeviceState> {
        let (count, columns) = (self.agents(), self.pose_columns());
        let state = DeviceState::blank(&self.device, count, columns)?;
        let by_activity = self.drawn(FLEET_BY_ACTIVITY)?;
        let by_battery = (columns == COLUMNS).then(|| self.drawn(FLEET_BY_BATTERY));
        let by_battery = by_battery.transpose()?;
        let arguments = StateOfRobots {
            by_activity: by_activity.input(),
            by_battery: by_battery.as_ref().unwrap_or(&by_activity).input(),
            count,
            columns: columns.len() as u32,
            frame: MapFrame::at(self.site().floor.origin),
            rows: state.values.output(),
        };
        // SAFETY: each buffer was made for `count` robots.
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

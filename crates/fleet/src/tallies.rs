//! What an engine counts as it goes.

use anyhow::Result;
use swarmfloor_compute::{Buffer, Device};
use swarmfloor_kernels::abi::fleet::{ACTIVITIES, EXACT_TASK_BINS, FleetTallies};
use swarmfloor_kernels::abi::fleet_lifts::LiftTally;
use swarmfloor_kernels::abi::fleet_timed::LEAD_BINS;

use super::site::Site;

/// Counters for a batch of runs.
pub struct Tallies {
    /// For each activity, the steps that each robot of the batch has spent on it.
    pub activity: Buffer<u32>,
    /// For each cell of each run: entries, and steps spent waiting.
    pub cells: Buffer<u32>,
    /// For each of the floor's stations in each run: visits, and steps spent dwelling.
    pub stations: Buffer<u32>,
    /// For each run, `2 * EXACT_TASK_BINS` counts of finished tasks by the steps that they took.
    pub task_times: Buffer<u32>,
    /// Under timed motion, `LEAD_BINS` counts of finished orders for each run.
    pub lead_times: Buffer<u32>,
    /// For each lift of each run.
    pub lifts: Buffer<LiftTally>,
    station_count: u32,
}

impl Tallies {
    /// All zero.
    pub(crate) fn new(device: &Device, site: &Site, runs: usize, robots: usize) -> Result<Self> {
        let zeros = |words| device.zeros(words, "the fleet's counters");
        Ok(Self {
            activity: zeros(robots * ACTIVITIES as usize)?,
            cells: zeros(runs * site.grid.cells() as usize * 2)?,
            stations: zeros(runs * site.stations.len() * 2)?,
            task_times: zeros(runs * 2 * EXACT_TASK_BINS as usize)?,
            lead_times: zeros(runs * LEAD_BINS as usize * usize::from(site.is_timed()))?,
            lifts: device.zeros(runs * site.lifts.hoistways.len(), "the fleet's counters")?,
            station_count: site.stations.len() as u32,
        })
    }

    /// For each activity, the steps that all robots have spent on it. Waits for the device.
    pub fn activity_sums(&self) -> Result<[u64; ACTIVITIES as usize]> {
        let steps = self.activity.to_vec()?;
        let robots = steps.len() / ACTIVITIES as usize;
        Ok(std::array::from_fn(|kind| {
            steps[kind * robots..][..robots]
                .iter()
                .copied()
                .map(u64::from)
                .sum()
        }))
    }

    /// Queues a fresh start of all counts.
    pub fn clear(&self) -> Result<()> {
        self.lifts.fill(0)?;
        [
            &self.activity,
            &self.cells,
            &self.stations,
            &self.task_times,
            &self.lead_times,
        ]
        .into_iter()
        .try_for_each(|counts| counts.fill(0))
    }

    pub(crate) fn arguments(&self) -> FleetTallies<'_> {
        FleetTallies {
            activity: self.activity.output(),
            cells: self.cells.output(),
            stations: self.stations.output(),
            station_count: self.station_count,
            task_times: self.task_times.output(),
        }
    }
}

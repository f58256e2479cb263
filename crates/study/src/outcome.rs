//! What one run counted. All are integers, so every back end saves the same file.

use serde::{Deserialize, Serialize};
use swarmfloor_kernels::abi::fleet::{ACTIVITIES, CHARGING, EXACT_TASK_BINS, WIDE_TASK_BIN};

use super::ground::Ground;
use super::manifest::RunKey;

/// What one run came to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    /// Which run.
    pub key: RunKey,
    /// These six cover every step, and the rest leave out the warm-up.
    pub tasks_finished: u64,
    pub(crate) oldest_task: u32,
    /// Robots that were stuck at the end.
    pub stuck: u32,
    /// Robots for which the planner found that the others leave no way.
    #[serde(default)]
    pub(crate) locked_in: u32,
    pub(crate) unreachable: u32,
    /// As `run` reports it.
    pub state_hash: String,
    /// In the first and in the second half of the measured steps.
    pub(crate) steady_tasks: [u64; 2],
    /// The median and the 95th percentile; None if no task finished.
    pub(crate) task_steps: Option<[u32; 2]>,
    /// Robot-steps, for each activity of lockstep.
    pub activity: [u64; CHARGING as usize],
    /// The same for charging and for being broken down.
    #[serde(default)]
    pub(crate) downtime: [u64; 2],
    /// Under timed motion.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) orders: Option<Orders>,
    /// For each station, the bay-steps in which a robot was arriving or dwelling.
    pub(crate) station_steps: Vec<u64>,
    /// For each lift, the steps in which it was not idle, and the robots that it carried.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) lifts: Vec<[u64; 2]>,
    /// The robot-steps of waiting that were on or beside a station.
    pub(crate) station_waiting: u64,
}

/// What became of a run's orders after its warm-up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Orders {
    pub(crate) released: u64,
    pub(crate) late: u64,
    pub(crate) flat_batteries: u64,
    #[serde(default)]
    pub(crate) is_beyond_range: bool,
    /// In milliseconds: the sum of the lead times, and their 95th percentile if any finished.
    pub(crate) lead_time_sum: u64,
    pub(crate) lead_time_p95: Option<u64>,
    /// The orders that were open at even times, from the end of the warm-up to that of the run.
    pub(crate) backlog: Vec<u64>,
}

impl Orders {
    /// Whether the backlog rose over the run and in its second half, by more than chance would give.
    pub(crate) fn pile_up(&self, robots: u32) -> bool {
        let at = |index: usize| self.backlog.get(index).copied().unwrap_or(0) as f64;
        let [first, middle, last] = [
            0,
            self.backlog.len() / 2,
            self.backlog.len().saturating_sub(1),
        ]
        .map(at);
        middle < last && last - first > f64::from(robots) + 2.0 * (self.released as f64).sqrt()
    }
}

/// For each tile of a `Ground`: entries, and robot-steps spent waiting.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Maps {
    pub traffic: Vec<u64>,
    pub waiting: Vec<u64>,
}

impl Outcome {
    /// Tasks per step.
    pub fn steady_throughput(&self, steady_steps: u32) -> f64 {
        (self.steady_tasks[0] as f64 + self.steady_tasks[1] as f64) / f64::from(steady_steps)
    }

    /// Of robot time, for each activity.
    pub fn shares(&self) -> [f64; ACTIVITIES as usize] {
        let steps = [&self.activity[..], &self.downtime].concat();
        let all: f64 = steps.iter().map(|&steps| steps as f64).sum();
        std::array::from_fn(|kind| steps[kind] as f64 / all.max(1.0))
    }
}

impl Maps {
    pub fn empty(ground: &Ground) -> Self {
        let zeros = vec![0; ground.tiles.len()];
        Self {
            traffic: zeros.clone(),
            waiting: zeros,
        }
    }

    /// From one run's part of `Tallies::cells`.
    pub fn of(cells: &[u32], grid_width: u32, ground: &Ground) -> Self {
        let mut maps = Self::empty(ground);
        for (cell, pair) in (0..).zip(cells.chunks(2)) {
            let tile = ground.tile_of(cell, grid_width);
            maps.traffic[tile] += u64::from(pair[0]);
            maps.waiting[tile] += u64::from(pair[1]);
        }
        maps
    }

    pub fn add(&mut self, other: &Self) {
        let sums = self
            .traffic
            .iter_mut()
            .zip(&other.traffic)
            .chain(self.waiting.iter_mut().zip(&other.waiting));
        sums.for_each(|(sum, &count)| *sum = sum.saturating_add(count));
    }
}

/// The steps within which `percent` of tasks finished, from one run's `Tallies::task_times`.
pub(crate) fn percentile(bins: &[u32], percent: u64) -> Option<u32> {
    let tasks: u64 = bins.iter().copied().map(u64::from).sum();
    let (rank, mut passed) = ((tasks * percent).div_ceil(100).max(1), 0);
    let bin = bins.iter().position(|&count| {
        passed += u64::from(count);
        passed >= rank
    })? as u32;
    Some(match bin.checked_sub(EXACT_TASK_BINS) {
        None => bin,
        Some(wide) => EXACT_TASK_BINS + wide * WIDE_TASK_BIN + WIDE_TASK_BIN / 2,
    })
}

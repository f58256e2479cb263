//! Demand and dispatch for a problem whose tasks wait in a pool.

use anyhow::Result;
use bytemuck::Zeroable;
use swarmfloor_compute::{Buffer, Device};
use swarmfloor_kernels::abi::fleet::{FleetStats, NO_GOAL, Run};
use swarmfloor_kernels::abi::fleet_pool::{
    Award, BidForTasks, Choose, CountPool, DISPATCH_ROUNDS, Holding, MODULE, NO_SLOT, Pool,
    PoolRule, PoolTask, RetireTasks, RevealTasks, Review,
};

use super::state::State;
use super::world::World;

/// The threads that look through the pool for one robot on a GPU, and for all at most.
const LANES: u32 = 128;
const MAX_THREADS: u32 = 1 << 24;

/// A pool's state, on the host.
#[derive(Default)]
pub(crate) struct PoolContents {
    pub(crate) tasks: Vec<PoolTask>,
    pub(crate) holdings: Vec<Holding>,
}

impl PoolContents {
    /// Adds the first tasks of a run, and its robots, which have none of them yet.
    pub(crate) fn add_run(&mut self, index: u16, run: &mut Run, slots: u32) {
        (run.first_slot, run.slots, run.revealed) = (self.tasks.len() as u32, slots, slots);
        self.tasks.extend((0..slots).map(|number| PoolTask {
            goal: NO_GOAL,
            number,
            run: index.into(),
            ..PoolTask::zeroed()
        }));
        self.resize(self.holdings.len() + run.robots as usize, 0);
    }

    fn resize(&mut self, robots: usize, step: u32) {
        let empty = Holding {
            slot: NO_SLOT,
            empty_since: step,
        };
        self.holdings.resize(robots, empty);
    }

    /// Keeps the first run, for another floor or another number of robots. The tasks of robots
    /// that leave go back into the pool.
    pub(crate) fn rearrange(&mut self, old: &Run, robots: u32, step: u32) {
        self.tasks.truncate(old.slots as usize);
        for task in &mut self.tasks {
            task.goal = NO_GOAL;
            if task.holder > robots {
                task.holder = 0;
            }
        }
        self.holdings.truncate(old.robots as usize);
        self.resize(robots as usize, step);
    }
}

/// Working memory, none of which outlives a step. `Pool` describes it.
pub(crate) struct Dispatcher {
    finished_counts: Buffer<u32>,
    finished: Buffer<u32>,
    choices: Buffer<u64>,
    bids: Buffer<u64>,
}

impl Dispatcher {
    pub(crate) fn new(device: &Device, state: &State) -> Result<Self> {
        device.load(&[&MODULE])?;
        let what = "the pool of tasks";
        Ok(Self {
            finished_counts: device.zeros(state.runs.len(), what)?,
            finished: device.zeros(state.pool.len(), what)?,
            choices: device.zeros(state.holdings.len(), what)?,
            bids: device.zeros(state.pool.len(), what)?,
        })
    }

    pub(crate) fn arguments<'a>(
        &'a self,
        world: &'a World,
        state: &'a State,
        rule: PoolRule,
    ) -> Pool<'a> {
        Pool {
            state: state.arguments(),
            grid: world.grid(),
            heuristic: world.heuristic(),
            lists: world.tasks([0; 2]),
            rule,
            slots: state.pool.len() as u32,
            tasks: state.pool.output(),
            holdings: state.holdings.output(),
            finished_counts: self.finished_counts.output(),
            finished: self.finished.output(),
            choices: self.choices.output(),
            bids: self.bids.output(),
        }
    }

    /// Queues the filling of the pool, and the sharing out of its tasks for the next step.
    ///
    /// # Safety
    /// `pool` must be this one's `arguments`, for the state that it was made for and its world.
    pub(crate) unsafe fn dispatch(&self, pool: Pool<'_>) -> Result<()> {
        let (device, count) = (self.bids.device(), pool.state.count);
        let lanes = match device.is_gpu() {
            true => (MAX_THREADS / count).clamp(1, LANES),
            false => 1,
        };
        // SAFETY: passed on from the caller.
        unsafe {
            device.launch(count, RetireTasks { pool })?;
            device.launch(pool.slots, RevealTasks { pool })?;
            for round in 0..DISPATCH_ROUNDS {
                device.launch(count, Review { pool, round })?;
                device.launch(count * lanes, Choose { pool, lanes, round })?;
                device.launch(count, BidForTasks { pool })?;
                device.launch(count, Award { pool })?;
            }
            let round = DISPATCH_ROUNDS;
            device.launch(count, Review { pool, round })
        }
    }

    /// Queues the adding of the waiting tasks' ages to `stats`.
    ///
    /// # Safety
    /// As for `dispatch`.
    pub(crate) unsafe fn count(&self, pool: Pool<'_>, stats: &Buffer<FleetStats>) -> Result<()> {
        let stats = stats.output();
        // SAFETY: passed on from the caller.
        unsafe {
            self.bids
                .device()
                .launch(pool.slots, CountPool { pool, stats })
        }
    }
}

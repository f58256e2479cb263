//! The large-neighbourhood search: its working memory and its rounds.

use anyhow::{Context, Result};
use swarmfloor_compute::{Buffer, Device};
use swarmfloor_kernels::abi::fleet::{FleetTasks, Planner, Trip};
use swarmfloor_kernels::abi::fleet_lns::{
    CommitGroups, ExtendTrips, LAST_MOVES, Lns, LnsRule, MODULE, PrepareTrips, Proposal, Replan,
    SearchGroups,
};

use super::effort::LnsBudget;
use super::pibt;

/// `Lns` describes it.
pub(crate) struct LnsSearch {
    budget: LnsBudget,
    trips: Buffer<Trip>,
    proposals: Buffer<Proposal>,
    replans: Buffer<Replan>,
    robot_claims: Buffer<u64>,
    step_claims: Buffer<u64>,
}

/// What `LnsSearch::new` takes for one run, with the longer reservations that it needs.
pub(crate) fn bytes(budget: LnsBudget, cells: u64, robots: u64) -> u64 {
    let attempt = size_of::<Proposal>() + budget.group as usize * size_of::<Replan>();
    let robot = size_of::<Trip>() + size_of::<u64>() + budget.attempts as usize * attempt;
    let reservation = size_of::<u32>() + 2 * size_of::<u64>();
    robots * robot as u64 + cells * u64::from(budget.window + 1) * reservation as u64
}

impl LnsSearch {
    pub(crate) fn new(
        device: &Device,
        budget: LnsBudget,
        robots: u32,
        reservations: usize,
    ) -> Result<Self> {
        device.load(&[&MODULE])?;
        let attempts = robots.checked_mul(budget.attempts);
        let attempts = attempts.context("the batch has too many robots")? as usize;
        let what = "the search of effort=best";
        Ok(Self {
            budget,
            trips: device.zeros(robots as usize, what)?,
            proposals: device.zeros(attempts, what)?,
            replans: device.zeros(attempts * budget.group as usize, what)?,
            robot_claims: device.zeros(robots as usize, what)?,
            step_claims: device.zeros(2 * reservations, what)?,
        })
    }

    pub(crate) fn forget_claims(&self) -> Result<()> {
        self.robot_claims.fill(0)?;
        self.step_claims.fill(0)
    }

    /// Queues the search, which leaves each robot's plan in its course.
    ///
    /// # Safety
    /// `planner` must have the robots and the reservations that this was made for, and its jobs
    /// must be of `tasks`.
    pub(crate) unsafe fn search(
        &self,
        planner: Planner<'_>,
        tasks: FleetTasks<'_>,
        pushing_rounds: u32,
    ) -> Result<()> {
        let LnsBudget {
            rounds,
            attempts,
            group,
            keenness,
            wait_surcharge,
            is_crowded,
            ..
        } = self.budget;
        let sides = planner.grid.width + planner.grid.count / planner.grid.width;
        let favours_near = is_crowded && planner.rule.is_fair == 0;
        let lns = Lns {
            planner,
            rule: LnsRule {
                attempts,
                group,
                keenness,
                wait_surcharge,
                nearness: if favours_near { sides / 2 } else { 0 },
            },
            trips: self.trips.output(),
            proposals: self.proposals.output(),
            replans: self.replans.output(),
            robot_claims: self.robot_claims.output(),
            step_claims: self.step_claims.output(),
        };
        let (device, count) = (self.trips.device(), planner.state.count);
        let mut window_end = planner;
        window_end.rule.first_step = planner.rule.horizon - 1;
        (window_end.rule.horizon, window_end.rule.options) = (1, LAST_MOVES);
        // SAFETY: passed on from the caller.
        unsafe {
            device.launch(count, PrepareTrips { lns, tasks })?;
            pibt::settle(device, window_end, pushing_rounds)?;
            device.launch(count, ExtendTrips { lns })?;
            for round in 0..rounds {
                device.launch(count * attempts, SearchGroups { lns, round })?;
                device.launch(count * attempts, CommitGroups { lns, round })?;
            }
        }
        Ok(())
    }
}

//! The planning layer: from the robots' goals to an action for each.

use anyhow::Result;
use swarmfloor_compute::{Buffer, Device};
use swarmfloor_kernels::abi::fleet::{
    Action, Bearing, Book, CLAIM_STEP_BITS, Decide, Escort, FleetRule, FleetTasks, Intent,
    MAX_CHAIN, MAX_ESCORTS, Planner,
};

use super::effort::Search;
use super::lns::LnsSearch;
use super::pibt;
use super::rollout::RolloutSearch;
use super::state::State;
use super::world::World;

/// A search, with the memory that only it needs.
enum Searcher {
    Pibt,
    Lns(Box<LnsSearch>),
    Rollouts(Box<RolloutSearch>),
}

/// Working memory, none of which outlives a step. `Planner` describes it.
pub(crate) struct Planning {
    searcher: Searcher,
    intents: Buffer<Intent>,
    bearings: Buffer<Bearing>,
    options: Buffer<u32>,
    reservations: Buffer<u32>,
    claims: Buffer<u64>,
    chains: Buffer<u32>,
    proposals: Buffer<u8>,
    nominees: Buffer<u64>,
    marks: Buffer<u8>,
    lists: Buffer<u32>,
    /// What a step's planning comes to.
    pub(crate) actions: Buffer<Action>,
}

impl Planning {
    pub(crate) fn bytes_per_robot(rule: &FleetRule) -> u64 {
        u64::from(rule.options + MAX_CHAIN) * 4 + 32
    }

    pub(crate) fn new(
        device: &Device,
        world: &World,
        state: &State,
        rule: &FleetRule,
        search: Search,
    ) -> Result<Self> {
        let (count, runs) = (state.count() as usize, state.runs.len());
        let cells = world.site().grid.cells() as usize;
        let (plans, floor) = ("the robots' plans", "the cells' reservations");
        let reservations = runs * cells * rule.reservation_steps as usize;
        Ok(Self {
            searcher: match search {
                Search::Pibt => Searcher::Pibt,
                Search::Lns(budget) => Searcher::Lns(Box::new(LnsSearch::new(
                    device,
                    budget,
                    state.count(),
                    reservations,
                )?)),
                Search::Rollouts(budget) => Searcher::Rollouts(Box::new(RolloutSearch::new(
                    device,
                    budget,
                    &world.site().grid,
                    &state.runs.to_vec()?,
                )?)),
            },
            intents: device.zeros(count, plans)?,
            bearings: device.zeros(count, plans)?,
            options: device.zeros(count * rule.options as usize, plans)?,
            reservations: device.zeros(reservations, floor)?,
            claims: device.zeros(runs * cells, floor)?,
            chains: device.zeros(count * MAX_CHAIN as usize, plans)?,
            proposals: device.zeros(count, plans)?,
            nominees: device.zeros(runs * MAX_ESCORTS as usize, plans)?,
            marks: device.zeros(runs * (cells + 1), floor)?,
            lists: device.zeros(runs * (cells + 1) * 2, floor)?,
            actions: device.zeros(count, plans)?,
        })
    }

    pub(crate) fn arguments<'a>(
        &'a self,
        world: &'a World,
        state: &'a State,
        rule: FleetRule,
    ) -> Planner<'a> {
        Planner {
            state: state.arguments(),
            rule,
            grid: world.grid(),
            heuristic: world.heuristic(),
            intents: self.intents.output(),
            bearings: self.bearings.output(),
            options: self.options.output(),
            reservations: self.reservations.output(),
            claims: self.claims.output(),
            chains: self.chains.output(),
            proposals: self.proposals.output(),
            nominees: self.nominees.output(),
        }
    }

    /// For a clock that has been set back.
    pub(crate) fn forget_claims(&self) -> Result<()> {
        if let Searcher::Lns(lns) = &self.searcher {
            lns.forget_claims()?;
        }
        self.claims.fill(0)
    }

    /// Queues what comes before any search: the reservations, and the escorts.
    ///
    /// # Safety
    /// As for `plan`.
    pub(crate) unsafe fn begin(&self, planner: Planner<'_>, steps: u32) -> Result<()> {
        let device = self.intents.device();
        if steps > 0 && steps.is_multiple_of(1 << CLAIM_STEP_BITS) {
            self.forget_claims()?;
        }
        let escort = Escort {
            planner,
            marks: self.marks.output(),
            lists: self.lists.output(),
        };
        // SAFETY: `new` sized the buffers for these robots, runs and cells.
        unsafe {
            device.launch(planner.state.count, Book { planner })?;
            device.launch(self.nominees.len() as u32 / MAX_ESCORTS, escort)
        }
    }

    /// Queues the planning of the step that follows `steps` others.
    ///
    /// # Safety
    /// `planner` must be this one's `arguments`, for the world, state and rule that it was made for.
    pub(crate) unsafe fn plan(
        &self,
        planner: Planner<'_>,
        tasks: FleetTasks<'_>,
        steps: u32,
        rounds: u32,
    ) -> Result<()> {
        let (device, count) = (self.intents.device(), planner.state.count);
        let decide = Decide {
            planner,
            is_in_course: (!matches!(self.searcher, Searcher::Pibt)).into(),
            actions: self.actions.output(),
        };
        // SAFETY: `new` sized the buffers for these robots, runs and cells.
        unsafe {
            self.begin(planner, steps)?;
            match &self.searcher {
                Searcher::Pibt => pibt::search(device, planner, rounds)?,
                Searcher::Lns(lns) => lns.search(planner, tasks, rounds)?,
                Searcher::Rollouts(rollouts) => rollouts.search(planner, tasks)?,
            }
            device.launch(count, decide)
        }
    }
}

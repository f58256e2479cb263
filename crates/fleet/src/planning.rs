//! The planning layer: from the robots' goals to an action for each.

use anyhow::Result;
use swarmfloor_compute::{Buffer, Device};
use swarmfloor_kernels::abi::fleet::{
    Action, Bearing, Book, CLAIM_STEP_BITS, Commit, Decide, Escort, Extend, FleetRule, Follow,
    Intent, MAX_CHAIN, MAX_ESCORTS, Planner, Propose, ProposeByWarp, Rank,
};

use super::state::State;
use super::world::World;

const WARPS_PER_PROCESSOR: u32 = 64;

/// Working memory, none of which outlives a step. `Planner` describes it.
pub(crate) struct Planning {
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
    ) -> Result<Self> {
        let (count, runs) = (state.count() as usize, state.runs.len());
        let cells = world.site().grid.cells() as usize;
        let (plans, floor) = ("the robots' plans", "the cells' reservations");
        Ok(Self {
            intents: device.zeros(count, plans)?,
            bearings: device.zeros(count, plans)?,
            options: device.zeros(count * rule.options as usize, plans)?,
            reservations: device.zeros(runs * cells * 4, floor)?,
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
        self.claims.fill(0)
    }

    /// Queues the planning of the step that follows `steps` others.
    ///
    /// # Safety
    /// `planner` must be this one's `arguments`, for the world, state and rule that it was made for.
    pub(crate) unsafe fn plan(&self, planner: Planner<'_>, steps: u32, rounds: u32) -> Result<()> {
        let (device, count) = (self.intents.device(), planner.state.count);
        if steps > 0 && steps.is_multiple_of(1 << CLAIM_STEP_BITS) {
            self.claims.fill(0)?;
        }
        let warp_size = device.info().warp_size;
        // As few robots to a warp as leave the device no more warps than it can hold a few times over.
        let robots_per_warp =
            (count / (device.info().processors * WARPS_PER_PROCESSOR)).clamp(1, 32);
        let escort = Escort {
            planner,
            marks: self.marks.output(),
            lists: self.lists.output(),
        };
        let (lists_all, actions) = (warp_size.is_some().into(), self.actions.output());
        // SAFETY: `new` sized the buffers for these robots, runs and cells.
        unsafe {
            device.launch(count, Book { planner })?;
            device.launch(self.nominees.len() as u32 / MAX_ESCORTS, escort)?;
            device.launch(count, Rank { planner, lists_all })?;
            device.launch(count, Follow { planner })?;
            device.launch(count, Extend { planner })?;
            for round in 1..=rounds {
                match warp_size {
                    None => device.launch(count, Propose { planner, round })?,
                    Some(lanes) => device.launch(
                        count.div_ceil(robots_per_warp) * lanes,
                        ProposeByWarp {
                            planner,
                            round,
                            robots_per_warp,
                        },
                    )?,
                }
                device.launch(count, Commit { planner, round })?;
            }
            device.launch(count, Decide { planner, actions })
        }
    }
}

//! Which search plans a fleet, and with what budget. Nothing here depends on the device.

use anyhow::Result;
use swarmfloor_base::params::{Param, Params};
use swarmfloor_base::progress::Progress;
use swarmfloor_kernels::abi::fleet::{STEP_COST, TASKS_FROM_POOL, TASKS_ONE_SHOT};

use super::load::Load;
use super::params::{BEST_ROUNDS, DISPATCH, EFFORT, FAIR, LOOKAHEAD, ROUNDS, SEARCH, WAIT_COST};
use super::rollout::MAX_CELLS;
use super::site::Site;

/// On auto, the most robots whose search takes a few milliseconds a step on two cores.
const INTERACTIVE_WINDOWS: u32 = 256;
const INTERACTIVE_ROLLOUTS: u32 = 1024;
/// One thread pushes all robots of a rollout, so its time grows with their number.
const MAX_ROLLOUT_ROBOTS: u32 = 4096;
/// A fleet up to this size leaves a GPU room for more and deeper searches.
const SMALL_FLEET: u32 = 1024;

/// What the user asked for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Effort {
    choice: &'static str,
    rounds: Option<u32>,
}

/// The search that plans each step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Search {
    /// Robots push each other aside by priority, over a few steps.
    Pibt,
    /// Groups of robots are planned again, to lower a sum over a window.
    Lns(LnsBudget),
    /// A crowd's next steps are played out many times, and the best is followed.
    Rollouts(RolloutBudget),
}

/// How far and for how long the large-neighbourhood search looks. `LnsRule` describes most of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LnsBudget {
    pub(crate) window: u32,
    pub(crate) rounds: u32,
    pub(crate) attempts: u32,
    pub(crate) group: u32,
    pub(crate) keenness: u32,
    pub(crate) wait_surcharge: u32,
    /// If it need not be fair, it favours robots that are near their goals.
    pub(crate) is_crowded: bool,
}

/// How many rollouts there are in a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RolloutBudget {
    pub(crate) generations: u32,
    pub(crate) width: u32,
}

/// How a fleet is planned. Fleets that agree in this can share a `World` and a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Approach {
    pub(crate) load: Load,
    /// One timed robot, which has no use for lanes.
    pub(crate) is_alone: bool,
    /// It follows from the floor, the count and the parameters.
    pub search: Search,
}

impl Effort {
    pub(crate) fn new(params: &Params) -> Self {
        Self {
            choice: params.choice(&EFFORT),
            rounds: Some(params.integer(&BEST_ROUNDS) as u32).filter(|&rounds| rounds > 0),
        }
    }

    pub(crate) fn approach(
        self,
        site: &Site,
        robots: u32,
        progress: &Progress,
    ) -> Result<Approach> {
        let load = Load::of(site, robots, progress)?;
        let suits_rollouts = load >= Load::Thronged
            && robots <= MAX_ROLLOUT_ROBOTS
            && site.grid.cells() <= MAX_CELLS;
        let is_interactive = robots
            <= if suits_rollouts {
                INTERACTIVE_ROLLOUTS
            } else {
                INTERACTIVE_WINDOWS
            };
        let is_wanted = self.choice == "best" || (self.choice == "auto" && is_interactive);
        let search = if !is_wanted || site.is_timed() || site.task_source() == TASKS_ONE_SHOT {
            Search::Pibt
        } else if suits_rollouts {
            Search::Rollouts(self.rollouts(robots))
        } else {
            Search::Lns(self.windows(load, robots))
        };
        Ok(Approach {
            load,
            is_alone: site.is_timed() && robots == 1,
            search,
        })
    }

    fn rollouts(self, robots: u32) -> RolloutBudget {
        let (generations, width) = match self.choice {
            "auto" => (3, 4),
            _ if robots <= SMALL_FLEET => (12, 32),
            _ => (3, 32),
        };
        RolloutBudget {
            generations: self.rounds.unwrap_or(generations),
            width,
        }
    }

    /// The heavier the load, the less the far future holds, and the more it pays to keep moving.
    fn windows(self, load: Load, robots: u32) -> LnsBudget {
        let (max_window, wait_surcharge) = match load {
            Load::Sparse | Load::Light => (20, STEP_COST / 8),
            Load::Busy => (16, STEP_COST / 4),
            Load::Dense => (12, STEP_COST),
            Load::Congested | Load::Crowded => (10, 2 * STEP_COST),
            Load::Thronged | Load::Packed => (8, 4 * STEP_COST),
        };
        let is_crowded = load >= Load::Congested;
        let (window, rounds, attempts, keenness) = match self.choice {
            "auto" => (12, 8, 1, 160),
            _ if robots <= SMALL_FLEET / 4 => (20, 48, 2, 256),
            _ if robots <= SMALL_FLEET => (20, 48, 1, 160),
            _ if load == Load::Sparse => (16, 16, 1, 128),
            _ => (12, 16, 1, 96),
        };
        LnsBudget {
            window: window.min(max_window),
            rounds: self.rounds.unwrap_or(rounds),
            attempts,
            group: if rounds > 16 || is_crowded { 6 } else { 4 },
            keenness,
            wait_surcharge,
            is_crowded,
        }
    }
}

impl Approach {
    /// That of a fleet on a site.
    pub fn of(site: &Site, robots: u32, params: &Params, progress: &Progress) -> Result<Self> {
        Effort::new(params).approach(site, robots, progress)
    }

    /// A warning for each parameter that is not at its default, and that its search has no use for.
    pub fn ignored_settings(self, site: &Site, params: &Params) -> Vec<String> {
        let (source, is_fast) = (site.task_source(), self.search == Search::Pibt);
        let has_choice = source == TASKS_FROM_POOL || site.has_orders();
        let can_give_up =
            has_choice || self.load >= Load::Crowded || (self.load == Load::Congested && !is_fast);
        let only_fast = "only the fast planner uses it; set effort=fast";
        let rules: [(bool, &[Param], _); 8] = [
            (
                !can_give_up,
                &[FAIR],
                "there is neither a pool nor a crowd to give up on",
            ),
            (
                source == TASKS_ONE_SHOT && params.choice(&EFFORT) == "best",
                &[EFFORT],
                "a one-shot problem always gets the fast planner",
            ),
            (is_fast, &[BEST_ROUNDS], "this fleet has the fast planner"),
            (!is_fast, &[WAIT_COST, LOOKAHEAD], only_fast),
            (
                matches!(self.search, Search::Rollouts(_)),
                &[ROUNDS, SEARCH],
                only_fast,
            ),
            (
                !has_choice,
                &[DISPATCH],
                "there are no orders and no pool, and each robot has its own tasks",
            ),
            (
                site.is_timed() && params.choice(&EFFORT) == "best",
                &[EFFORT],
                "timed motion has a planner of its own",
            ),
            (
                site.is_timed(),
                &[WAIT_COST, LOOKAHEAD],
                "timed motion has a planner of its own",
            ),
        ];
        params.without_effect(&rules)
    }
}

impl Search {
    /// `fast` or `best`.
    pub fn effort(self) -> &'static str {
        match self {
            Self::Pibt => "fast",
            Self::Lns(_) | Self::Rollouts(_) => "best",
        }
    }

    /// Its budget in words.
    pub fn describe(self) -> String {
        match self {
            Self::Pibt => "fast".to_owned(),
            Self::Lns(budget) => format!("best: {} rounds, {} steps", budget.rounds, budget.window),
            Self::Rollouts(budget) => {
                format!("best: {} × {} rollouts", budget.generations, budget.width)
            }
        }
    }

    /// An upper estimate of the memory that it takes for a run, beyond that of the fast one.
    pub fn extra_bytes(self, cells: u64, robots: u64) -> u64 {
        match self {
            Self::Pibt => 0,
            Self::Lns(budget) => crate::lns::bytes(budget, cells, robots),
            Self::Rollouts(budget) => crate::rollout::bytes(budget, cells, robots),
        }
    }
}

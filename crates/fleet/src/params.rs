//! What can be tuned in the fleet.

use swarmfloor_base::params::{Param, Params};
use swarmfloor_kernels::abi::fleet::{FleetRule, ROBOT_BITS, TASKS_FROM_STATIONS, TASKS_ONE_SHOT};
use swarmfloor_kernels::abi::fleet_lns::ROUND_BITS;
use swarmfloor_kernels::abi::fleet_pool::{
    DISPATCH_MATCHING, DISPATCH_NEAREST, DISPATCH_RANDOM, DISPATCH_ROUND_ROBIN, PoolRule,
};

use super::effort::{Effort, Search};
use super::site::Site;
use super::timed::pace::Pace;
use super::timed::tables::service_times;
use super::world::World;
pub use swarmfloor_map::mapf::MAX_ROBOTS;

const _: () = assert!(MAX_ROBOTS <= 1 << ROBOT_BITS);

/// A task of a pool is overdue after the time to drive the floor's width and height this often.
const OVERDUE_CROSSINGS: u32 = 4;

/// The live size of the fleet.
pub const FLEET_SIZE: Param = Param::integer("fleet_size", 0, 1..=MAX_ROBOTS as i64)
    .automatic()
    .logarithmic()
    .help("Adds or removes robots while the fleet runs. On auto, as many as it started with.");
/// How moves are carried out.
pub const MOTION: Param = Param::choice("motion", &["auto", "lockstep", "timed"]).restarts().help(
    "In lockstep every move takes one step on a square grid. Timed robots accelerate, brake and turn \
     at their own rates, on lanes fitted to the walls. On auto, lockstep where that is true to the floor.",
);
/// A type of robot, for a scenario that describes none.
pub const ROBOT: Param = Param::choice("robot", &["none", "tote", "shelf", "pallet"]).restarts().help(
    "A class of robot: a tote AMR, a shelf carrier or a pallet mover. With none, robots are discs of \
     robot_width that start and stop at once.",
);
/// Poisson arrivals.
pub const ORDER_RATE: Param = Param::number("order_rate", 0.0, 0.0..=1e6).unit("per hour").logarithmic().restarts().help(
    "How many orders arrive, at random times. At 0, and with no file of orders, robots always have work.",
);
/// The time that an order may take.
pub const SERVICE_LEVEL: Param = Param::number("due_after", 0.0, 0.0..=1e7)
    .unit("s")
    .logarithmic()
    .restarts()
    .help("How long after its release an order is due, unless its file says. At 0 it never is.");
/// Goods to person.
pub const LOADS_RETURN: Param = Param::flag("loads_return", false)
    .restarts()
    .help("Goods to person: after each drop-off, the load goes back to where it came from.");
/// How many chargers are in use.
pub const CHARGERS: Param = Param::integer("chargers", 0, 1..=1024).automatic().logarithmic().restarts().help(
    "How many robots can charge at once. Any beyond the plan's own chargers are placed where little traffic passes. On auto, the plan's.",
);
/// The mean time between one robot's failures.
pub const BREAKDOWN_EVERY: Param = Param::number("breakdown_every", 0.0, 0.0..=1e5)
    .unit("h")
    .logarithmic()
    .restarts()
    .help(
        "The mean time for which a robot works before it breaks down where it is. At 0 none does.",
    );
/// The mean time to repair.
pub const REPAIR_TIME: Param = Param::number("repair_time", 900.0, 1.0..=1e6)
    .unit("s")
    .logarithmic()
    .restarts()
    .help("The mean time for which a robot stays broken down.");
/// Whether a scenario's closures happen.
pub const CLOSURES: Param = Param::flag("closures", true)
    .restarts()
    .help("The scenario's closures of aisles and stations take place.");
/// Moves all closures in time.
pub const CLOSURE_DELAY: Param = Param::number("closure_delay", 0.0, 0.0..=1e7)
    .unit("s")
    .logarithmic()
    .restarts()
    .help("How much later than the scenario says its closures begin and end.");
/// Whether a turn takes time.
pub const TURNS: Param = Param::flag("turns", true)
    .restarts()
    .help("Robots drive only forward, and a quarter turn takes a step.");
/// How fast robots drive.
pub const SPEED: Param = Param::number("speed", 1.0, 0.05..=10.0)
    .unit("m/s")
    .help("How fast a robot drives. A step lasts as long as it takes to cross a cell.");
/// How long a quarter turn takes.
pub const TURN_TIME: Param = Param::number("turn_time", 0.5, 0.0..=30.0)
    .unit("s")
    .help("How long a quarter turn takes. In lockstep, no step is shorter.");
/// The dwell at a pick-up.
pub const PICK_UP_TIME: Param = Param::number("pick_up_time", 4.0, 0.0..=600.0)
    .unit("s")
    .help("How long a robot dwells at a pick-up.");
/// The dwell at a drop-off.
pub const DROP_OFF_TIME: Param = Param::number("drop_off_time", 4.0, 0.0..=600.0)
    .unit("s")
    .help("How long a robot dwells at a drop-off.");
/// Which search plans the fleet.
pub const EFFORT: Param = Param::choice("effort", &["auto", "fast", "best"]).help(
    "How hard the planner works. Fast settles conflicts by priority. Best lowers the delay of the \
     whole fleet over many steps ahead. On auto, a small fleet gets a lighter form of best.",
);
/// The budget of the best effort.
pub const BEST_ROUNDS: Param = Param::integer("best_rounds", 0, 1..=1 << ROUND_BITS)
    .automatic()
    .logarithmic()
    .help("Rounds of improvement in each step, with the best effort. On auto, by the floor and the count.");
/// Whether every robot and task gets its turn.
pub const FAIR: Param = Param::flag("fair", true).help(
    "No robot or task waits for ever. Without it the planner may give up on some, and leave robots \
     idle, to finish more of the others.",
);
/// Who gets which task of a pool.
pub const DISPATCH: Param = Param::choice("dispatch", &["auto", "round_robin", "random", "nearest", "matching"]).help(
    "Who gets which order, or task of a pool: robots in turn, any, the nearest to the oldest order, or the nearest pairs, which auto stands for.",
);
/// The fast search's budget.
pub const ROUNDS: Param = Param::integer("rounds", 8, 1..=32).help(
    "Rounds of fast planning in each step. More settle more conflicts in a crowd, and take longer.",
);
/// The most that one of its searches visits.
pub const SEARCH: Param = Param::integer("search", 48, 1..=4096)
    .logarithmic()
    .help("How many robots one robot may try to push in a round.");
/// How it weighs waits against detours.
pub const WAIT_COST: Param = Param::integer("wait_cost", 0, 1..=32).automatic().help(
    "How much a robot in a crowd minds waiting for a step, where a step's drive costs 4. It \
     minds more the longer it is held up. On auto, it follows from how crowded the floor is.",
);
/// The horizon without turns.
pub const LOOKAHEAD: Param = Param::integer("lookahead", 2, 1..=2)
    .restarts()
    .unit("steps")
    .help("How far ahead the fast planner looks for robots without turns. With turns it looks three steps ahead.");
/// The strength of the automatic lanes.
pub const LANE_COST: Param = Param::number("lane_cost", 0.0, 1.0..=15.0)
    .automatic()
    .restarts()
    .help(
        "How many times more it costs to drive against an automatic lane. At 1 there are none, \
     and routes are shortest paths. On auto, from 1.1 to 12, by how crowded the floor \
     is at the start.",
    );
/// The budget for routing tables.
pub const TABLE_MEMORY: Param = Param::integer("table_memory", 2048, 1..=65_536)
    .logarithmic()
    .restarts()
    .unit("MiB")
    .help("The budget for routing tables. Past it, far goals share the field of their zone.");
/// The floor when no file is open.
pub const WAREHOUSE: Param = Param::choice("warehouse", &["auto", "built_in", "generated"])
    .restarts()
    .help(
        "The floor when no file is open. On auto, one is generated if the fleet is too large \
     for the built-in one.",
    );
/// Of a generated warehouse.
pub const RACK_LENGTH: Param = Param::integer("rack_length", 8, 1..=100)
    .restarts()
    .unit("cells")
    .help("The length of a generated rack, between cross aisles.");
/// Of a generated warehouse.
pub const AISLE_WIDTH: Param = Param::integer("aisle_width", 2, 1..=10)
    .restarts()
    .unit("cells")
    .help("The width of a generated aisle.");
/// What sizes a generated warehouse.
pub const FLOOR_FILL: Param = Param::number("floor_fill", 20.0, 1.0..=90.0)
    .restarts()
    .unit("%")
    .help("The share of a generated floor's free cells that the fleet fills, which sets its size.");

/// All of the fleet's parameters.
pub const PARAMS: &[Param] = &[
    FLEET_SIZE,
    ROBOT,
    MOTION,
    TURNS,
    SPEED,
    TURN_TIME,
    PICK_UP_TIME,
    DROP_OFF_TIME,
    ORDER_RATE,
    SERVICE_LEVEL,
    LOADS_RETURN,
    CHARGERS,
    BREAKDOWN_EVERY,
    REPAIR_TIME,
    CLOSURES,
    CLOSURE_DELAY,
    EFFORT,
    FAIR,
    DISPATCH,
    BEST_ROUNDS,
    ROUNDS,
    SEARCH,
    WAIT_COST,
    LOOKAHEAD,
    LANE_COST,
    TABLE_MEMORY,
    WAREHOUSE,
    RACK_LENGTH,
    AISLE_WIDTH,
    FLOOR_FILL,
];

/// The parameters that can change between steps, in the kernels' terms.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The fast one, until an engine has chosen.
    pub search: Search,
    pub(crate) effort: Effort,
    /// The fast search's horizon.
    pub(crate) lookahead: u32,
    pub(crate) rounds: u32,
    pub(crate) visits: u32,
    pub(crate) is_fair: bool,
    pub(crate) dispatch: u32,
    pub(crate) wait_cost: u32,
    /// The least steps that the first escort gets before all other robots are stopped for it.
    pub(crate) escort_patience: Option<u32>,
    /// Steps at a pick-up and at a drop-off. Under timed motion, both are the longest service.
    pub dwell: [u32; 2],
    /// The simulated time of a step.
    pub step_seconds: f64,
    /// As it was set, in metres a second.
    pub speed: f64,
}

impl Tuning {
    /// In lockstep, rounds times to whole steps.
    pub fn new(params: &Params, site: &Site, turns: bool) -> Self {
        let in_lockstep = Self::in_lockstep(params, turns, site.grid.cell_size);
        let Some(workplace) = &site.workplace else {
            return in_lockstep;
        };
        let step_seconds =
            f64::from(Pace::new(&workplace.types, params, site.grid.cell_size).step_time) / 1000.0;
        let services = site
            .floor
            .stations
            .iter()
            .flat_map(|station| service_times(station.service, params));
        let longest = (services.fold(0.0, f64::max) / step_seconds).ceil() as u32;
        Self {
            lookahead: 1,
            dwell: [longest; 2],
            step_seconds,
            ..in_lockstep
        }
    }

    fn in_lockstep(params: &Params, turns: bool, cell_size: f64) -> Self {
        let turn_time = if turns {
            params.number(&TURN_TIME)
        } else {
            0.0
        };
        let speed = params.number(&SPEED);
        let step_seconds = (cell_size / speed).max(turn_time);
        let steps =
            |time| ((params.number(time) / step_seconds).round() as u32).min(u16::MAX.into());
        Self {
            search: Search::Pibt,
            effort: Effort::new(params),
            is_fair: params.flag(&FAIR),
            dispatch: match params.choice(&DISPATCH) {
                "round_robin" => DISPATCH_ROUND_ROBIN,
                "random" => DISPATCH_RANDOM,
                "nearest" => DISPATCH_NEAREST,
                _ => DISPATCH_MATCHING,
            },
            lookahead: if turns {
                3
            } else {
                params.integer(&LOOKAHEAD).clamp(1, 2) as u32
            },
            rounds: params.integer(&ROUNDS) as u32,
            visits: params.integer(&SEARCH) as u32,
            wait_cost: params.integer(&WAIT_COST) as u32,
            escort_patience: None,
            dwell: [steps(&PICK_UP_TIME), steps(&DROP_OFF_TIME)],
            step_seconds,
            speed,
        }
    }

    /// The steps that a plan covers.
    pub(crate) fn horizon(&self) -> u32 {
        match self.search {
            Search::Pibt => self.lookahead,
            Search::Lns(budget) => budget.window,
            // For the escorts' shifts.
            Search::Rollouts(_) => 3,
        }
    }

    /// Those that are left of it between steps.
    pub(crate) fn steps_planned(&self) -> u32 {
        match self.search {
            Search::Rollouts(_) => 1,
            _ => self.horizon() - 1,
        }
    }

    pub(crate) fn pool_rule(&self, world: &World) -> PoolRule {
        let grid = &world.site().grid;
        PoolRule {
            dispatch: self.dispatch,
            is_fair: self.is_fair.into(),
            overdue: OVERDUE_CROSSINGS * (grid.width + grid.height),
        }
    }

    pub(crate) fn rule(&self, world: &World) -> FleetRule {
        let (site, turns) = (world.site(), world.turns());
        let dwell = match site.task_source() {
            TASKS_FROM_STATIONS => self.dwell,
            _ => [0; 2],
        };
        // Time to empty the longest passage, and to wait out some dwells.
        let patience = 256 + 8 * site.topology().max_holes_needed() + 4 * dwell[0].max(dwell[1]);
        FleetRule {
            horizon: self.horizon(),
            first_step: 0,
            reservation_steps: self.horizon().max(3) + 1,
            is_fair: self.is_fair.into(),
            turns: turns.into(),
            // One more than a robot can have, for the mark at their end.
            options: match (site.is_timed(), turns) {
                (true, _) => 6,
                (_, true) => 18,
                (_, false) => 22,
            },
            wait_cost: self.wait_cost,
            search: self.visits,
            escort_patience: self.escort_patience.unwrap_or(patience),
            one_shot: (site.task_source() == TASKS_ONE_SHOT).into(),
            dwell,
        }
    }
}

/// Says so if turns make robots slower than `speed`, which otherwise seems to do nothing.
pub fn held_back(speed: f64, cell_size: f64, step_seconds: f64) -> Option<String> {
    let reached = cell_size / step_seconds;
    (reached < 0.99 * speed).then(|| {
        format!(
            "Robots drive at {reached:.2} m/s, not {speed:.2}, because no step is shorter than a turn. \
             Lower turn_time to {:.3} s, or start again with motion=timed.",
            cell_size / speed
        )
    })
}

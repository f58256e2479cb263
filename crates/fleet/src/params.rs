//! What can be tuned in the fleet.

use swarmfloor_base::params::{Param, Params};
use swarmfloor_kernels::abi::fleet::{FleetRule, ROBOT_BITS, TASKS_FROM_STATIONS, TASKS_ONE_SHOT};

use super::world::World;
pub use swarmfloor_map::mapf::MAX_ROBOTS;

const _: () = assert!(MAX_ROBOTS <= 1 << ROBOT_BITS);

/// The live size of the fleet.
pub const FLEET_SIZE: Param = Param::integer("fleet_size", 0, 1..=MAX_ROBOTS as i64)
    .automatic()
    .logarithmic()
    .help("Adds or removes robots while the fleet runs. On auto, as many as it started with.");
/// Whether a turn takes time.
pub const TURNS: Param = Param::flag("turns", true)
    .restarts()
    .help("Robots drive only forward, and a quarter turn takes a step.");
/// How fast robots drive.
pub const SPEED: Param = Param::number("speed", 1.0, 0.05..=10.0)
    .unit("m/s")
    .help("How fast a robot drives. A step lasts as long as it takes to cross a cell.");
/// How long a quarter turn takes.
pub const TURN_TIME: Param = Param::number("turn_time", 0.5, 0.0..=30.0).unit("s").help(
    "How long a quarter turn takes. If that is longer than crossing a cell, so is every step.",
);
/// The dwell at a pick-up.
pub const PICK_UP_TIME: Param = Param::number("pick_up_time", 4.0, 0.0..=600.0)
    .unit("s")
    .help("How long a robot dwells at a pick-up.");
/// The dwell at a drop-off.
pub const DROP_OFF_TIME: Param = Param::number("drop_off_time", 4.0, 0.0..=600.0)
    .unit("s")
    .help("How long a robot dwells at a drop-off.");
const ROUNDS: Param = Param::integer("rounds", 8, 1..=32).help(
    "Rounds of planning in each step. More settle more conflicts in a crowd, and take longer.",
);
const SEARCH: Param = Param::integer("search", 48, 1..=4096)
    .logarithmic()
    .help("How many robots one robot may try to push in a round.");
const WAIT_COST: Param = Param::integer("wait_cost", 0, 1..=32).automatic().help(
    "How much a robot in a crowd minds waiting for a step, where a step's drive costs 4. It \
     minds more the longer it is held up. On auto, it follows from how crowded the floor is.",
);
/// The horizon without turns.
pub const LOOKAHEAD: Param = Param::integer("lookahead", 2, 1..=2)
    .restarts()
    .unit("steps")
    .help("How far ahead robots without turns plan. With turns they plan three steps ahead.");
/// The strength of the automatic lanes.
pub const LANE_COST: Param = Param::number("lane_cost", 0.0, 1.0..=15.0)
    .automatic()
    .restarts()
    .help(
        "How many times more it costs to drive against an automatic lane. At 1 there are none, \
     and routes are shortest paths. On auto, from 1.5 to 8, by how crowded the floor \
     is at the start.",
    );
pub(crate) const TABLE_MEMORY: Param = Param::integer("table_memory", 2048, 1..=65_536)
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
    TURNS,
    SPEED,
    TURN_TIME,
    PICK_UP_TIME,
    DROP_OFF_TIME,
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
    pub(crate) horizon: u32,
    pub(crate) rounds: u32,
    pub(crate) search: u32,
    pub(crate) wait_cost: u32,
    /// The least steps that the first escort gets before all other robots are stopped for it.
    pub(crate) escort_patience: Option<u32>,
    /// Steps at a pick-up and at a drop-off.
    pub dwell: [u32; 2],
    /// The simulated time of a step.
    pub step_seconds: f64,
    /// As it was set, in metres a second.
    pub speed: f64,
}

impl Tuning {
    /// Rounds times to whole steps.
    pub fn new(params: &Params, turns: bool, cell_size: f64) -> Self {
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
            horizon: if turns {
                3
            } else {
                params.integer(&LOOKAHEAD).clamp(1, 2) as u32
            },
            rounds: params.integer(&ROUNDS) as u32,
            search: params.integer(&SEARCH) as u32,
            wait_cost: params.integer(&WAIT_COST) as u32,
            escort_patience: None,
            dwell: [steps(&PICK_UP_TIME), steps(&DROP_OFF_TIME)],
            step_seconds,
            speed,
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
            horizon: self.horizon,
            turns: turns.into(),
            // One more than a robot can have, for the mark at their end.
            options: if turns { 18 } else { 22 },
            wait_cost: self.wait_cost,
            search: self.search,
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
             Lower turn_time to {:.3} s.",
            cell_size / speed
        )
    })
}

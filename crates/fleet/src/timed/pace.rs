//! The robots' limits in the kernels' terms, and the step and the cost of a turn that suit them.

use bytemuck::Zeroable;
use swarmfloor_base::params::Params;
use swarmfloor_kernels::abi::fleet::STEP_COST;
use swarmfloor_kernels::abi::fleet_timed::{Limits, MAX_LEGS, SPARE_LEGS};

use crate::params::{SPEED, TURN_TIME, TURNS};
use crate::robots::{RobotType, types_in_turn};

/// In m/s². A robot of no type starts and stops at once, as it does in lockstep.
const INSTANT: f64 = 1e4;
const MS_PER_MINUTE: u32 = 60_000;
/// The steps that a robot's queue is kept ahead of its braking distance.
const LEAD_STEPS: f64 = 2.0;
/// In cells: the run whose loss to starting and stopping a turn is charged.
const USUAL_RUN: f64 = 8.0;
/// In steps, so that a move with two turns fits the searches' buckets.
const MAX_TURN_COST: f64 = 32.0;
/// The robots that are taken to be a fair sample of a fleet's types.
const SAMPLE: usize = 64;

/// How fast a fleet moves.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Pace {
    /// For each type.
    pub(crate) limits: Vec<Limits>,
    /// In milliseconds: no longer than the fastest robot takes for a cell, and a whole part of a minute.
    pub(crate) step_time: u32,
    /// Means over the fleet, in seconds: a cell at speed, a stop and a start, and a quarter turn.
    pub(crate) cell_time: f64,
    pub(crate) stop_time: f64,
    pub(crate) turn_time: f64,
}

/// From rest to rest.
pub(crate) fn run_time(limits: &Limits, speed: f64, metres: f64) -> f64 {
    match metres >= speed * speed / limits.acceleration {
        true => metres / speed + speed / limits.acceleration,
        false => 2.0 * (metres / limits.acceleration).sqrt(),
    }
}

impl Pace {
    pub(crate) fn new(types: &[RobotType], params: &Params, pitch: f64) -> Self {
        let untyped = Limits {
            speeds: [params.number(&SPEED); 2],
            acceleration: INSTANT,
            quarter_turn: if params.flag(&TURNS) {
                params.number(&TURN_TIME)
            } else {
                0.0
            },
            ..Limits::zeroed()
        };
        let mut limits: Vec<_> = types
            .iter()
            .map(limits_of)
            .chain(types.is_empty().then_some(untyped))
            .collect();
        let top_speed = |limits: &Limits| limits.speeds[0].max(limits.speeds[1]);
        let longest = 1000.0 * pitch / limits.iter().map(top_speed).fold(0.0, f64::max) + 1e-6;
        let divides = |time: &u32| MS_PER_MINUTE.is_multiple_of(*time);
        let step_time = (1..=(longest as u32).min(MS_PER_MINUTE))
            .rfind(divides)
            .unwrap_or(1);
        for limits in &mut limits {
            limits.lead = top_speed(limits) / limits.acceleration / 2.0
                + LEAD_STEPS * f64::from(step_time) / 1000.0;
        }
        let mean = |of: &dyn Fn(&Limits) -> f64| {
            types_in_turn(types)
                .take(SAMPLE)
                .map(|kind| of(&limits[kind]))
                .sum::<f64>()
                / SAMPLE as f64
        };
        let speed = |limits: &Limits| 2.0 / (limits.speeds[0].recip() + limits.speeds[1].recip());
        let run = USUAL_RUN * pitch;
        Self {
            step_time,
            cell_time: mean(&|limits| pitch / speed(limits)),
            stop_time: mean(&|limits| run_time(limits, speed(limits), run) - run / speed(limits)),
            turn_time: mean(&|limits| limits.quarter_turn),
            limits,
        }
    }

    /// What routes count for a quarter turn with its stop.
    pub(crate) fn turn_cost(&self) -> u32 {
        let steps = (self.stop_time + self.turn_time) / self.cell_time;
        (steps.min(MAX_TURN_COST) * f64::from(STEP_COST)).round() as u32
    }

    /// Says so if a type needs more cells to brake in than it can have reserved.
    pub(crate) fn note(&self, types: &[RobotType], pitch: f64) -> Option<String> {
        let reserved = f64::from(MAX_LEGS - 2 * SPARE_LEGS) * pitch;
        let top_speed = |robot: &RobotType| (2.0 * robot.acceleration * reserved).sqrt();
        let robot = types.iter().find(|robot| robot.speed > top_speed(robot))?;
        Some(format!(
            "robot {:?} is cleared for about {reserved:.0} m at a time, so it reaches only about {:.1} m/s",
            robot.name,
            top_speed(robot)
        ))
    }
}

fn limits_of(robot: &RobotType) -> Limits {
    let [charge_at, charge_to] = robot.charge_between().map(|percent| percent / 100.0);
    Limits {
        speeds: [robot.speed, robot.loaded_speed.unwrap_or(robot.speed)],
        acceleration: robot.acceleration,
        quarter_turn: 90.0 / robot.turn_rate,
        lead: 0.0,
        drain: robot.run_time.map_or(0.0, f64::recip),
        gain: robot.charge_time.map_or(0.0, f64::recip),
        charge_at,
        charge_to,
    }
}

//! Choosing between lockstep and timed motion for a floor.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use swarmfloor_base::params::Params;
use swarmfloor_map::settings::ROBOT_WIDTH;
use swarmfloor_map::{FULL_SPEED, Floor, Service, StationKind};

use crate::operations::Operations;
use crate::params::{BREAKDOWN_EVERY, EFFORT, LOADS_RETURN, MOTION, SPEED, TURN_TIME, TURNS};
use crate::site::Site;

/// Lockstep may round a turn or a slow zone by this share of its time.
const ROUNDING: f64 = 0.02;
/// Its grid may make the ways between stations this many times as long as a roadmap does.
const DETOUR: f64 = 1.1;

/// What a run's input or outputs make of `motion=auto`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wish {
    /// The floor decides.
    Either,
    /// Lockstep, unless something needs timed motion.
    Lockstep,
    /// Timed motion.
    Timed,
}

/// What only timed motion can model, if the fleet has any of it.
fn needs_timed_motion(
    floor: &Floor,
    operations: &Operations,
    params: &Params,
) -> Option<&'static str> {
    let has_service = |service: Service| {
        service
            != Service {
                capacity: service.capacity,
                ..Service::default()
            }
    };
    let needs = [
        (
            !operations.types(params).is_empty(),
            "all of a type of robot but its size",
        ),
        (operations.has_orders(params), "orders"),
        (!floor.lifts.is_empty(), "lifts"),
        (!operations.closures.is_empty(), "closures"),
        (params.number(&BREAKDOWN_EVERY) > 0.0, "breakdowns"),
        (params.flag(&LOADS_RETURN), "loads that return"),
        (
            floor
                .empty_only
                .as_ref()
                .is_some_and(|zone| zone.contains(&true)),
            "zones for empty robots",
        ),
        (
            floor
                .stations
                .iter()
                .any(|station| has_service(station.service)),
            "stations' own service times and weights",
        ),
    ];
    needs
        .into_iter()
        .find_map(|(is_needed, what)| is_needed.then_some(what))
}

/// Whether lockstep would round a turn's time by more than a little. A turn that is quicker than a
/// step counts only on a drawn plan: a map of whole cells is a model of steps itself.
fn rounds_turns(floor: &Floor, params: &Params) -> bool {
    let width = params.number(&ROBOT_WIDTH);
    let (turn, step) = (
        params.number(&TURN_TIME),
        width.max(floor.resolution) / params.number(&SPEED),
    );
    let is_drawn = floor.resolution < width && params.choice(&EFFORT) != "best";
    params.flag(&TURNS)
        && (turn > step * (1.0 + ROUNDING) || (is_drawn && turn < step * (1.0 - ROUNDING)))
}

fn rounded_slow_zone(floor: &Floor) -> Option<String> {
    let mut is_used = [false; 256];
    floor
        .speed
        .iter()
        .flatten()
        .for_each(|&percent| is_used[usize::from(percent)] = true);
    let steps = |percent: u8| f64::from(FULL_SPEED) / f64::from(percent);
    let is_rounded = |&percent: &u8| {
        is_used[usize::from(percent)]
            && (steps(percent).round() / steps(percent) - 1.0).abs() > ROUNDING
    };
    let percent = (1..FULL_SPEED).find(is_rounded)?;
    Some(format!(
        "a slow zone of {percent}% is driven at {:.0}%",
        100.0 / steps(percent).round()
    ))
}

impl Site {
    /// With the motion that `motion` asks for. On auto that is lockstep where it is true to the floor.
    pub fn suited(
        floor: Arc<Floor>,
        operations: &Operations,
        params: &Params,
        wish: Wish,
    ) -> Result<Self> {
        let choice = params.choice(&MOTION);
        let timed = || Self::timed(floor.clone(), operations, params);
        if choice == "timed"
            || (choice == "auto"
                && (wish == Wish::Timed
                    || needs_timed_motion(&floor, operations, params).is_some()))
            || operations.has_orders(params)
        {
            return timed();
        }
        let mut of_lockstep = params.clone();
        of_lockstep.set(
            ROBOT_WIDTH.name,
            ROBOT_WIDTH.closest(operations.body(params).diameter),
        )?;
        let lockstep = || Self::new(floor.clone(), None, &of_lockstep);
        if choice == "lockstep" || wish == Wish::Lockstep {
            return lockstep();
        }
        if rounds_turns(&floor, params) || rounded_slow_zone(&floor).is_some() {
            return timed();
        }
        if floor.resolution >= params.number(&ROBOT_WIDTH) {
            return lockstep();
        }
        match rayon::join(lockstep, timed) {
            (Ok(grid), Ok(roadmap)) if grid.closes_ways_of(&roadmap) => Ok(roadmap),
            (Ok(grid), _) => Ok(grid),
            (Err(_), roadmap) => roadmap,
        }
    }

    /// What lockstep leaves out of a fleet, or rounds; nothing under timed motion.
    pub fn lockstep_caveats(&self, operations: &Operations, params: &Params) -> Vec<String> {
        if self.is_timed() {
            let is_overruled = params.choice(&MOTION) == "lockstep";
            return Vec::from_iter(is_overruled.then(|| {
                "motion=lockstep has no effect, since orders need timed motion".to_owned()
            }));
        }
        let cure = if self.problem.is_some() {
            "a problem has rules of its own"
        } else {
            "set motion=timed"
        };
        let left_out = needs_timed_motion(&self.floor, operations, params)
            .map(|what| format!("lockstep leaves out {what}; {cure}"));
        // A turn that holds robots back has a warning of its own, which follows the live speed.
        let rounded =
            rounded_slow_zone(&self.floor).map(|what| format!("in lockstep {what}; {cure}"));
        left_out.into_iter().chain(rounded).collect()
    }

    /// Whether this grid misses a station, or a door on the way to one, that a roadmap has.
    fn closes_ways_of(&self, roadmap: &Self) -> bool {
        let is_task_station =
            |&station: &usize| StationKind::ALL.contains(&self.floor.stations[station].kind);
        let served = (0..self.stations.len())
            .filter(is_task_station)
            .filter(|&station| roadmap.stations[station].count > 0);
        let served: Vec<_> = served.collect();
        if served
            .iter()
            .any(|&station| self.stations[station].count == 0)
        {
            return true;
        }
        let [own, least] = [self, roadmap].map(|site| site.metres_from_first(&served));
        // Bays lie a cell or so apart on the two.
        let slack = 4.0 * self.grid.cell_size;
        own.iter()
            .zip(least)
            .any(|(own, least)| *own > DETOUR * least + slack)
    }

    /// By the fewest cells, from the first of some stations to each.
    fn metres_from_first(&self, stations: &[usize]) -> Vec<f64> {
        let bays = |station: usize| {
            self.bays(station)
                .iter()
                .map(|goal| self.grid.cell(goal.place))
        };
        let mut metres = vec![f64::INFINITY; self.grid.free.len()];
        let mut queue: VecDeque<_> = stations
            .iter()
            .take(1)
            .flat_map(|&first| bays(first))
            .collect();
        queue.iter().for_each(|&cell| metres[cell as usize] = 0.0);
        while let Some(cell) = queue.pop_front() {
            for next in (0..4).filter_map(|way| self.grid.drive(cell, way)) {
                if metres[next as usize].is_infinite() {
                    let [from, to] = [cell, next].map(|cell| self.grid.centre(cell));
                    metres[next as usize] = metres[cell as usize]
                        + f64::from((to[0] - from[0]).abs() + (to[1] - from[1]).abs());
                    queue.push_back(next);
                }
            }
        }
        let nearest = |&station: &usize| {
            bays(station)
                .map(|cell| metres[cell as usize])
                .fold(f64::INFINITY, f64::min)
        };
        stations.iter().map(nearest).collect()
    }
}

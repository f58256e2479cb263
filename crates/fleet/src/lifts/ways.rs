//! The ways from each landing to the goals on other levels: by the fewest rides, and of those the
//! quickest. Each ride then brings a robot nearer, however long the lines are.

use rayon::prelude::*;
use swarmfloor_kernels::abi::fleet::{Goal, PARTS_OF_A_STEP, STEP_COST};
use swarmfloor_kernels::abi::fleet_work::{NO_LANDING, Onward};

use super::Hoistway;
use crate::dijkstra::{UNREACHED, costs_by_heading};
use crate::site::SiteParts;
use crate::timed::pace::Pace;

/// A way's rides above its parts of a step, so that sums compare as pairs do.
const RIDE: u64 = 1 << 40;
const NO_WAY: u64 = u64::MAX / 4;
/// In steps: the most that one move counts, so that it fits the search's buckets.
const MAX_MOVE: f64 = 256.0;

impl Hoistway {
    /// The seconds from its doors' opening for a robot to their being open some levels away.
    pub(crate) fn ride_time(&self, levels: u32) -> f64 {
        3.0 * self.lift.door_time() + f64::from(levels) * self.lift.travel_time()
    }
}

impl Pace {
    pub(crate) fn parts_in(&self, seconds: f64) -> u32 {
        (seconds / self.cell_time * f64::from(PARTS_OF_A_STEP)).round() as u32
    }
}

impl SiteParts {
    /// For each landing, the way on to each goal.
    pub(crate) fn ways_by_lift(&self, goals: &[Goal], pace: &Pace) -> Vec<Onward> {
        let (grid, landings) = (&self.grid, &self.lifts.landings);
        let cabin = |landing: usize| grid.cell(self.bays(landings[landing].desk as usize)[0].place);
        let edge = |cell, way| {
            let steps = grid.steps_to_leave(cell, way)?.min(MAX_MOVE);
            Some((
                grid.drive(cell, way)?,
                (steps * f64::from(STEP_COST)) as u32,
            ))
        };
        let count = landings.len();
        let ends = (0..count)
            .map(cabin)
            .chain(goals.iter().map(|goal| grid.cell(goal.place)));
        let ends: Vec<u32> = ends.collect();
        let drives_from = |landing: usize| {
            let costs = costs_by_heading(
                grid.free.len(),
                cabin(landing),
                [STEP_COST, pace.turn_cost()],
                edge,
            );
            let drive =
                |&cell: &u32| match costs[cell as usize].into_iter().fold(UNREACHED, u32::min) {
                    UNREACHED => NO_WAY,
                    cost => u64::from(cost / (STEP_COST / PARTS_OF_A_STEP)),
                };
            ends.iter().map(drive).collect::<Vec<_>>()
        };
        let drives: Vec<_> = (0..count).into_par_iter().map(drives_from).collect();
        let ride = |from: usize, to: usize| {
            let (own, other) = (landings[from], landings[to]);
            let seconds =
                self.lifts.hoistways[own.lift as usize].ride_time(own.level.abs_diff(other.level));
            (own.lift == other.lift && own.wing != other.wing)
                .then(|| RIDE + u64::from(pace.parts_in(seconds)))
        };

        // Between any two landings (Floyd 1962).
        let direct = |from: usize| {
            (0..count)
                .map(|to| ride(from, to).unwrap_or(drives[from][to]))
                .collect()
        };
        let mut between: Vec<Vec<u64>> = (0..count).map(direct).collect();
        for by in 0..count {
            let onward = between[by].clone();
            for ways in &mut between {
                let first = ways[by];
                (ways.iter_mut().zip(&onward))
                    .for_each(|(way, rest)| *way = (*way).min(first + rest));
            }
        }

        let to_goals = |from: usize| {
            let exits: Vec<_> = (0..count)
                .filter_map(|exit| Some((exit, ride(from, exit)?)))
                .collect();
            let mut ways = vec![(NO_WAY, NO_LANDING); goals.len()];
            for last in 0..count {
                let by_exits = exits
                    .iter()
                    .map(|&(exit, ride)| (ride + between[exit][last], exit as u32));
                let fewest = between[from][last] / RIDE;
                let Some((way, exit)) = by_exits
                    .min()
                    .filter(|&(way, _)| way < NO_WAY && way / RIDE == fewest)
                else {
                    continue;
                };
                for (best, drive) in ways.iter_mut().zip(&drives[last][count..]) {
                    *best = (*best).min((way + drive, exit));
                }
            }
            ways.into_iter().map(|(way, exit)| Onward {
                distance: (way % RIDE).min(u32::MAX.into()) as u32,
                exit,
            })
        };
        (0..count).into_par_iter().flat_map_iter(to_goals).collect()
    }
}

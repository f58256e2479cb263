//! What no planner can beat: every robot on its quickest path in an empty building, and every
//! station with a robot always ready. Paths are found here, not read from the routing tables,
//! whose lanes make detours.

use std::collections::HashMap;

use rayon::prelude::*;
use swarmfloor_base::params::Params;
use swarmfloor_base::random::Random;
use swarmfloor_kernels::abi::fleet::{PARTS_OF_A_STEP, STEP_COST, Span32};
use swarmfloor_kernels::abi::fleet_work::{NO_LANDING, STOP_BITS};

use crate::dijkstra::{UNREACHED, costs_by_heading};
use crate::grid::Grid;
use crate::site::Site;
use crate::timed::pace::Pace;
use crate::timed::tables::service_times;

/// Paths are found from at most this many bays of a kind, spread evenly, to every other.
const MAX_SOURCES: usize = 64;
/// The same for the tasks of a problem's list.
const LISTED_SOURCES: usize = 256;
/// Under timed motion: the orders that stand for all, and the legs of theirs that are routed.
const SAMPLED_TOURS: usize = 1 << 14;
const TIMED_SOURCES: usize = 384;
/// Smaller districts are taken to be like these.
const MAX_DISTRICTS: usize = 16;

/// Tasks per step of one robot, in the long run. `robots` deals out a problem's list.
pub fn rate(site: &Site, turns: bool, dwell: [u32; 2], robots: u32) -> f64 {
    if site.problem.is_some() {
        return listed_task_steps(site, turns, robots as usize)
            .max(1.0)
            .recip();
    }
    // Robots stay in the district where they start.
    let mut cells = vec![0.0; MAX_DISTRICTS.min(site.lists.len() / 2)];
    for &district in &site.districts {
        if let Some(count) = cells.get_mut(district as usize) {
            *count += 1.0;
        }
    }
    let rates = site.lists.chunks(2).zip(&cells).map(|(kinds, cells)| {
        let [pick_ups, drop_offs] = [0, 1].map(|kind| bays(site, kinds[kind]));
        let leg = |from, to, dwell| mean_leg(&site.grid, turns, from, to, dwell);
        cells / (leg(&drop_offs, &pick_ups, dwell[0]) + leg(&pick_ups, &drop_offs, dwell[1]))
    });
    rates.sum::<f64>() / cells.iter().sum::<f64>()
}

/// Tasks per step. Stations of a kind get equal shares, and a visit holds a bay for its dwell and
/// the step on which the robot drives in.
pub fn station_limit(site: &Site, dwell: [u32; 2]) -> Option<f64> {
    let limit = |(&list, dwell): (&Span32, u32)| {
        let bays = items(site, list)
            .iter()
            .map(|&station| site.stations[station as usize].count);
        f64::from(bays.min().unwrap_or(0)) * f64::from(list.count) / f64::from(dwell + 1)
    };
    let districts = site.lists.chunks(2).map(|kinds| {
        kinds
            .iter()
            .zip(dwell)
            .map(limit)
            .fold(f64::INFINITY, f64::min)
    });
    site.problem.is_none().then(|| districts.sum())
}

fn items(site: &Site, list: Span32) -> &[u32] {
    &site.items[list.first as usize..][..list.count as usize]
}

/// The cells of some stations, each with the chance that a task goes there.
fn bays(site: &Site, stations: Span32) -> Vec<(u32, f64)> {
    let bays = items(site, stations).iter().flat_map(|&station| {
        let Span32 { first, count } = site.stations[station as usize];
        let chance = 1.0 / (f64::from(count) * f64::from(stations.count));
        site.goals[first as usize..][..count as usize]
            .iter()
            .map(move |goal| (site.grid.cell(goal.place), chance))
    });
    bays.collect()
}

fn mean_leg(grid: &Grid, turns: bool, from: &[(u32, f64)], to: &[(u32, f64)], dwell: u32) -> f64 {
    let from_one = |&(source, chance): &(u32, f64)| {
        let steps = steps_from(grid, turns, source);
        // A robot dwells while it would be crossing a slow cell anyway.
        let leg = |cell: usize| {
            f64::from(steps[cell].max(1))
                + f64::from(dwell.saturating_sub(grid.delays[cell].into()))
        };
        chance
            * to.iter()
                .map(|&(cell, chance)| chance * leg(cell as usize))
                .sum::<f64>()
    };
    // Added up in order, so that every shard gets the same bits.
    spread(from)
        .par_iter()
        .map(from_one)
        .collect::<Vec<_>>()
        .iter()
        .sum()
}

/// All of the bays, or as many as are allowed at even quantiles of their chances.
fn spread(bays: &[(u32, f64)]) -> Vec<(u32, f64)> {
    if bays.len() <= MAX_SOURCES {
        return bays.to_vec();
    }
    let (mut chosen, mut passed) = (Vec::new(), 0.0);
    for &(cell, chance) in bays {
        passed += chance * MAX_SOURCES as f64;
        while chosen.len() as f64 + 0.5 <= passed {
            chosen.push((cell, 1.0 / MAX_SOURCES as f64));
        }
    }
    chosen
}

/// From a sample of tasks: the way to any task of the next round, and the task's own errands.
fn listed_task_steps(site: &Site, turns: bool, robots: usize) -> f64 {
    let (grid, tasks) = (&site.grid, site.lists.len());
    let errands = |task: usize| {
        items(site, site.lists[task % tasks])
            .iter()
            .map(|&goal| grid.cell(site.goals[goal as usize].place))
    };
    let sources = tasks.min(LISTED_SOURCES);
    let sample = (0..sources).into_par_iter().filter_map(|index| {
        // The added index keeps the sample from falling in step with a list that alternates.
        let task = index * tasks / sources + index % (tasks / sources);
        let from_end = steps_from(grid, turns, errands(task).next_back()?);
        let next_round = (task / robots + 1) * robots;
        let starts = (next_round..next_round + robots).filter_map(|next| errands(next).next());
        let approaches: Vec<_> = starts
            .map(|cell| from_end[cell as usize].max(1))
            .filter(|&steps| steps != UNREACHED)
            .collect();
        let approach = approaches
            .iter()
            .map(|&steps| f64::from(steps))
            .sum::<f64>()
            / approaches.len() as f64;
        let legs = errands(task)
            .zip(errands(task).skip(1))
            .map(|(from, to)| steps_from(grid, turns, from)[to as usize].max(1));
        let steps = approach + legs.map(f64::from).sum::<f64>();
        (steps < f64::from(UNREACHED)).then_some(steps)
    });
    let sample: Vec<f64> = sample.collect();
    sample.iter().sum::<f64>() / sample.len().max(1) as f64
}

/// The fewest steps to each cell, for a robot that starts facing whichever way suits it.
fn steps_from(grid: &Grid, turns: bool, source: u32) -> Vec<u32> {
    let edge = |cell, way| {
        let next = grid.drive(cell, way)?;
        Some((next, 1 + u32::from(grid.delays[next as usize])))
    };
    let steps = costs_by_heading(grid.free.len(), source, [1, turns.into()], edge);
    let fewest = |steps: [u32; 4]| steps.into_iter().fold(UNREACHED, u32::min);
    steps.into_iter().map(fewest).collect()
}

/// Under timed motion: the tasks a second of a robot that meets no other, and the most that the
/// stations can serve. The first is an estimate, since it charges every turn the same stop.
pub fn timed_rates(site: &Site, params: &Params) -> Option<[f64; 2]> {
    const UNIT: f64 = 16.0;
    let (workplace, grid) = (site.workplace.as_ref()?, &site.grid);
    let pace = Pace::new(&workplace.types, params, grid.cell_size);
    let edge = |cell, way| {
        Some((
            grid.drive(cell, way)?,
            (grid.steps_to_leave(cell, way)?.min(256.0) * UNIT) as u32,
        ))
    };
    let turn_cost = pace.turn_cost() * UNIT as u32 / STEP_COST;
    let service = |stop: u32| {
        let station = site.floor.stations.get((stop >> STOP_BITS) as usize);
        service_times(
            station.map(|station| station.service).unwrap_or_default(),
            params,
        )[(stop & 3) as usize]
    };
    let tours = workplace.sample_tours(site, params, SAMPLED_TOURS);
    let stops = tours.concat();
    let bays = |stop: u32| workplace.bays_of(site, stop >> STOP_BITS);
    let goal = |index: usize| {
        let bays = bays(stops[index % stops.len()]);
        (bays.first + Random::new(index as u64).below(bays.count)) as usize
    };
    let cell = |index: usize| grid.cell(site.goals[goal(index)].place);
    let onward = site.ways_by_lift(&site.goals, &pace);
    let leg = |index: usize| {
        let costs = costs_by_heading(grid.free.len(), cell(index), [UNIT as u32, turn_cost], edge);
        let drive = |cell: u32| {
            costs[cell as usize]
                .into_iter()
                .min()
                .filter(|&cost| cost != UNREACHED)
        };
        let landings = site
            .lifts
            .landings
            .iter()
            .zip(onward.chunks(site.goals.len()));
        let by_lift = landings.filter_map(|(landing, onward)| {
            let way = Some(onward[goal(index + 1)]).filter(|way| way.exit != NO_LANDING)?;
            let there = drive(grid.cell(site.bays(landing.desk as usize)[0].place))?;
            Some(there.saturating_add(way.distance.saturating_mul(UNIT as u32 / PARTS_OF_A_STEP)))
        });
        let cost = drive(cell(index + 1)).or(by_lift.min())?;
        Some(
            f64::from(cost) / UNIT * pace.cell_time
                + if cost > 0 {
                    pace.stop_time + pace.turn_time
                } else {
                    0.0
                },
        )
    };
    // A stride that no tour's length divides, so that every kind of leg has its share.
    let stride = (stops.len() / TIMED_SOURCES / 6) * 6 + 1;
    let legs: Vec<f64> = (0..stops.len())
        .into_par_iter()
        .step_by(stride)
        .filter_map(leg)
        .collect();
    let driving = legs.iter().sum::<f64>() / legs.len().max(1) as f64 * stops.len() as f64;
    let cycle = (driving + stops.iter().copied().map(service).sum::<f64>()) / tours.len() as f64;
    let mut loads = HashMap::<u32, f64>::new();
    for &stop in &stops {
        *loads.entry(stop >> STOP_BITS).or_default() +=
            (service(stop) + pace.cell_time) / f64::from(bays(stop).count);
    }
    Some([
        cycle.max(1e-3).recip(),
        tours.len() as f64 / loads.into_values().fold(0.0, f64::max),
    ])
}

//! Guidance for cluttered floors: edge costs (a guidance graph, Zhang et al. 2024), found by
//! assigning sample traffic (Chen et al. 2024).
//!
//! Trips are routed a few at a time, each avoiding the edges that earlier ones drove the other way
//! and the cells that they crowded. Only exactly rounded arithmetic is used, so every machine finds
//! the same lanes.

use anyhow::Result;
use rayon::prelude::*;
use swarmfloor_base::progress::Progress;
use swarmfloor_base::random::Random;
use swarmfloor_kernels::abi::fleet::STEP_COST;

use super::dijkstra::{UNREACHED, costs_by_heading, quarter_turns};
use super::lanes::Lanes;
use super::site::Site;

const GOALS_PER_ROUND: usize = 8;
const MAX_TRIPS_PER_GOAL: usize = 128;
const CELLS_PER_TRIP: usize = 6;
/// Rounds are fewer on a larger floor, so that this many cells are searched in all.
const CELLS_TO_SEARCH: usize = 3_300_000;
const ROUNDS: std::ops::RangeInclusive<usize> = 40..=400;
/// How many times over the rounds the earlier trips fade by a factor of e.
const FORGETTING: f64 = 20.0;
/// In steps, for a cell with the mean flow.
const CROWDING_COST: f64 = 0.5;
/// A share of the mean flow, below which oncoming trips say little.
const FAINT_FLOW: f64 = 0.05;

/// Changes the costs of the edges that no long, straight lane has settled.
pub(crate) fn optimise_guidance(
    site: &Site,
    lanes: &Lanes,
    costs: &mut [[u8; 4]],
    turn_cost: u32,
    against: f64,
    progress: &Progress,
) -> Result<()> {
    let grid = &site.grid;
    let rounds = (CELLS_TO_SEARCH / GOALS_PER_ROUND / grid.free.len()).min(*ROUNDS.end());
    if rounds < *ROUNDS.start() {
        return Ok(());
    }
    let edges = site
        .start_cells
        .iter()
        .flat_map(|&cell| (0..4).filter_map(move |way| Some((cell, way, grid.drive(cell, way)?))));
    let is_open = |&(cell, way, next): &(u32, u8, u32)| {
        !lanes.is_long(cell, way) && grid.drive(next, way ^ 2).is_some()
    };
    let open: Vec<_> = edges.clone().filter(is_open).collect();
    if 3 * open.len() < edges.count() {
        return Ok(());
    }
    progress.stage("Assigning traffic")?;
    let mut flows = vec![[0.0f64; 4]; costs.len()];
    let memory = 1.0 - (FORGETTING / rounds as f64).min(0.5);

    for round in 0..rounds {
        progress.advance(round as u64, rounds as u64)?;
        let route = |goal| {
            trips(
                site,
                costs,
                turn_cost,
                Random::new((round * GOALS_PER_ROUND + goal) as u64),
            )
        };
        let moves: Vec<_> = (0..GOALS_PER_ROUND).into_par_iter().map(route).collect();
        flows.iter_mut().flatten().for_each(|flow| *flow *= memory);
        moves
            .into_iter()
            .flatten()
            .for_each(|(cell, way)| flows[cell as usize][usize::from(way)] += 1.0);
        let mean = (flows.iter().flatten().sum::<f64>() / site.start_cells.len() as f64).max(1e-9);
        for &(cell, way, next) in &open {
            let (with, beyond) = (flows[cell as usize][usize::from(way)], flows[next as usize]);
            let oncoming = beyond[usize::from(way ^ 2)];
            let steps = 1.0
                + f64::from(grid.delays[next as usize])
                + (against - 1.0) * oncoming / (with + oncoming + FAINT_FLOW * mean)
                + CROWDING_COST * beyond.iter().sum::<f64>() / mean;
            costs[cell as usize][usize::from(way)] = (steps * f64::from(STEP_COST)).round() as u8;
        }
    }
    Ok(())
}

/// The moves of trips to one goal from others.
fn trips(site: &Site, costs: &[[u8; 4]], turn_cost: u32, mut random: Random) -> Vec<(u32, u8)> {
    let grid = &site.grid;
    let errand = random.below(2) as usize;
    let goal = site.sample_goal(&mut random, errand);
    let exits = costs_by_heading(costs.len(), goal, [STEP_COST, turn_cost], |cell, way| {
        let from = grid.come_from(cell, way ^ 2)?;
        Some((from, costs[from as usize][usize::from(way)].into()))
    });
    let mut moves = Vec::new();
    for _ in 0..(site.start_cells.len() / CELLS_PER_TRIP).clamp(4, MAX_TRIPS_PER_GOAL) {
        let (mut cell, mut heading) = (
            site.sample_goal(&mut random, errand + 1),
            random.below(4) as u8,
        );

        while cell != goal && exits[cell as usize] != [UNREACHED; 4] {
            let ties = random.bits().to_le_bytes();
            let cost = |&way: &u8| {
                (
                    exits[cell as usize][usize::from(way)]
                        + turn_cost * quarter_turns(heading, way),
                    ties[usize::from(way)],
                )
            };
            heading = (0..4).min_by_key(cost).unwrap_or(0);
            moves.push((cell, heading));
            cell = grid.drive(cell, heading).unwrap_or(goal);
        }
    }
    moves
}

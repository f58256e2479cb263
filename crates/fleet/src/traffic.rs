//! Traffic assignment by successive averages (Sheffi 1985), as a guide for robots (Chen et al. 2024).
//!
//! Sample trips are routed a few at a time, on costs that follow from the trips before them. Only
//! exactly rounded arithmetic is used, so every machine finds the same flows.

use anyhow::Result;
use rayon::prelude::*;
use swarmfloor_base::progress::Progress;
use swarmfloor_base::random::Random;
use swarmfloor_kernels::abi::fleet::STEP_COST;

use super::dijkstra::{UNREACHED, costs_by_heading, quarter_turns};
use super::site::Site;

pub(crate) const GOALS_PER_ROUND: usize = 8;
const MAX_TRIPS_PER_GOAL: usize = 128;
const CELLS_PER_TRIP: usize = 6;
/// The traffic of a larger floor is found on blocks of cells.
const MAX_CELLS: u32 = 1 << 17;
/// Few enough for many more trips: over long routes, even slight noise in the costs draws traffic.
const MAX_BLOCKS: u32 = 1 << 12;
/// In steps. With a slow zone and a lane, a move then still fits the searches' buckets.
pub(crate) const MAX_LOAD_COST: f64 = 32.0;

/// For each node, the trips that leave it in each direction.
pub(crate) type Flows = [[f64; 4]];

/// A site's grid, in square blocks of cells that may be single ones.
pub(crate) struct Network<'a> {
    site: &'a Site,
    /// A block's side, as a power of two.
    shift: u32,
    width: u32,
    /// For each node and direction, at least `STEP_COST`; zero where there is no way.
    pub(crate) costs: Vec<[u16; 4]>,
    turn_cost: u32,
}

pub(crate) fn mean_flow(site: &Site, flows: &Flows) -> f64 {
    (flows.iter().flatten().sum::<f64>() / site.start_cells.len() as f64).max(1e-9)
}

impl<'a> Network<'a> {
    pub(crate) fn of_cells(site: &'a Site, costs: Vec<[u16; 4]>, turn_cost: u32) -> Self {
        Self {
            site,
            shift: 0,
            width: site.grid.width,
            costs,
            turn_cost,
        }
    }

    /// With the smallest blocks that are few enough. If those are cells, they have `cell_costs`.
    pub(crate) fn in_blocks(
        site: &'a Site,
        cell_costs: Option<Vec<[u16; 4]>>,
        turn_cost: u32,
    ) -> Self {
        let grid = &site.grid;
        let nodes = |shift: u32| [grid.width, grid.height].map(|side| side.div_ceil(1 << shift));
        let most = if grid.cells() <= MAX_CELLS {
            MAX_CELLS
        } else {
            MAX_BLOCKS
        };
        let is_few = |&shift: &u32| nodes(shift).iter().product::<u32>() <= most;
        let shift = (0..16).find(is_few).unwrap_or(16);
        if let Some(costs) = cell_costs.filter(|_| shift == 0) {
            return Self::of_cells(site, costs, turn_cost);
        }
        let [width, height] = nodes(shift);
        let mut network = Self {
            site,
            shift,
            width,
            costs: vec![[0; 4]; (width * height) as usize],
            turn_cost: turn_cost >> shift,
        };
        for &cell in &site.start_cells {
            let node = network.node_of(cell);
            for way in 0..4 {
                if grid
                    .drive(cell, way)
                    .is_some_and(|next| network.node_of(next) == network.beside(node, way))
                {
                    network.costs[node as usize][usize::from(way)] = STEP_COST as u16;
                }
            }
        }
        network
    }

    /// For each node, the traffic of its cells over that of the mean cell, where `price` gives the
    /// steps that such a density adds to entering it.
    pub(crate) fn densities(
        &mut self,
        rounds: usize,
        price: impl Fn(f64) -> f64,
        progress: &Progress,
    ) -> Result<Vec<f64>> {
        let (site, plain) = (self.site, self.costs.clone());
        let mut room = vec![0.0; plain.len()];
        for &cell in &site.start_cells {
            room[self.node_of(cell) as usize] += 1.0;
        }
        let densities = |flows: &Flows| -> Vec<f64> {
            let mean = mean_flow(site, flows);
            let through = flows.iter().map(|ways| ways.iter().sum::<f64>());
            let per_cell = through
                .zip(&room)
                .map(|(flow, room)| flow / f64::max(*room, 1.0));
            per_cell.map(|flow| flow / mean).collect()
        };
        let flows = self.assign(rounds, 1.0, progress, |network, flows| {
            let densities = densities(flows);
            for (node, plain) in (0..).zip(&plain) {
                for way in (0..4).filter(|&way| plain[way] != 0) {
                    let steps = price(densities[network.beside(node, way as u8) as usize]);
                    let cost = (steps.min(MAX_LOAD_COST) * f64::from(STEP_COST)).round();
                    network.costs[node as usize][way] = plain[way] + cost as u16;
                }
            }
        })?;
        Ok(densities(&flows))
    }

    /// A cell's value between those of the blocks' centres. Steps at their edges would draw traffic.
    pub(crate) fn blend(&self, values: &[f64], cell: u32) -> f64 {
        let between = |at: u32, nodes: u32| {
            let position = ((f64::from(at) + 0.5) / f64::from(1 << self.shift) - 0.5).max(0.0);
            let (first, share) = (position as u32, position.fract());
            [(first, 1.0 - share), ((first + 1).min(nodes - 1), share)]
        };
        let [x, y] = self.site.grid.column_and_row(cell);
        let columns = between(x, self.width);
        let corners = between(y, values.len() as u32 / self.width).map(|(row, down)| {
            columns.map(|(x, across)| values[(row * self.width + x) as usize] * down * across)
        });
        corners.as_flattened().iter().sum()
    }

    pub(crate) fn node_of(&self, cell: u32) -> u32 {
        let across = self.site.grid.width;
        ((cell / across) >> self.shift) * self.width + ((cell % across) >> self.shift)
    }

    /// It may be off the network, or in another row, where there is no way.
    fn beside(&self, node: u32, way: u8) -> u32 {
        if let Some(streets) = self.site.grid.streets.as_ref().filter(|_| self.shift == 0) {
            return streets.links[node as usize][usize::from(way)];
        }
        let stride = if way & 1 == 0 { 1 } else { self.width };
        if way < 2 {
            node + stride
        } else {
            node.wrapping_sub(stride)
        }
    }

    /// Returns the flows. After each round they fade by `memory`, and `reprice` sets the costs.
    pub(crate) fn assign(
        &mut self,
        rounds: usize,
        memory: f64,
        progress: &Progress,
        reprice: impl Fn(&mut Self, &Flows),
    ) -> Result<Vec<[f64; 4]>> {
        progress.stage("Assigning traffic")?;
        let mut flows = vec![[0.0; 4]; self.costs.len()];
        let per_round = if self.shift == 0 {
            GOALS_PER_ROUND
        } else {
            GOALS_PER_ROUND * 16
        };
        for round in 0..rounds {
            progress.advance(round as u64, rounds as u64)?;
            let route = |goal| self.trips(Random::new((round * per_round + goal) as u64));
            let moves: Vec<_> = (0..per_round).into_par_iter().map(route).collect();
            flows.iter_mut().flatten().for_each(|flow| *flow *= memory);
            for (node, way) in moves.into_iter().flatten() {
                flows[node as usize][usize::from(way)] += 1.0;
            }
            reprice(self, &flows);
        }
        Ok(flows)
    }

    /// The moves of trips to one goal from others.
    fn trips(&self, mut random: Random) -> Vec<(u32, u8)> {
        let (site, errand) = (self.site, random.below(2) as usize);
        let goal = self.node_of(site.sample_goal(&mut random, errand));
        let prices = [STEP_COST, self.turn_cost];
        let exits = costs_by_heading(self.costs.len(), goal, prices, |node, way| {
            let from = self.beside(node, way ^ 2);
            let cost = self.costs.get(from as usize)?[usize::from(way)];
            (cost != 0).then_some((from, cost.into()))
        });
        let mut moves = Vec::new();
        for _ in 0..(site.start_cells.len() / CELLS_PER_TRIP).clamp(4, MAX_TRIPS_PER_GOAL) {
            let mut node = self.node_of(site.sample_goal(&mut random, errand + 1));
            let mut heading = random.below(4) as u8;
            while node != goal && exits[node as usize] != [UNREACHED; 4] {
                let ties = random.bits().to_le_bytes();
                let cost = |&way: &u8| {
                    let (turning, way) = (quarter_turns(heading, way), usize::from(way));
                    let cost = exits[node as usize][way] + self.turn_cost * turning;
                    (cost, ties[way])
                };
                heading = (0..4).min_by_key(cost).unwrap_or(0);
                moves.push((node, heading));
                node = self.beside(node, heading);
            }
        }
        moves
    }
}

//! What routes count for each move: a guidance graph (Zhang et al. 2024) of lanes and load.

use anyhow::Result;
use rayon::prelude::*;
use swarmfloor_base::progress::Progress;
use swarmfloor_kernels::abi::fleet::STEP_COST;

use super::effort::{Approach, Search};
use super::lanes::{self, Lanes};
use super::load::Load;
use super::site::Site;
use super::traffic::{Flows, GOALS_PER_ROUND, MAX_LOAD_COST, Network, mean_flow};

/// Rounds are fewer on a larger cluttered floor, so that this many cells are searched in all.
const CELLS_TO_SEARCH: usize = 3_300_000;
const CLUTTER_ROUNDS: std::ops::RangeInclusive<usize> = 40..=400;
/// How many times over those rounds the earlier trips fade by a factor of e.
const FORGETTING: f64 = 20.0;
/// A share of the mean flow, below which oncoming trips say little.
const FAINT_FLOW: f64 = 0.05;

/// Times the mean traffic. Below it, differences are mostly the sample's noise.
const BUSY_DENSITY: f64 = 1.75;
/// On other floors the lanes stay, and a busier cell costs up to this many steps more. That is enough
/// to move long routes; more would send them all down the same few cheap aisles.
const LOAD_COST: f64 = 0.02;
/// At the mean traffic. Where turns are dear, routes would else all take the same few straight lanes.
const TIMED_LOAD_COST: f64 = 0.4;
const LOAD_ROUNDS: usize = 20;

/// In steps, so that a move with all that is added to it fits the searches' buckets.
const MAX_MOVE_COST: f64 = 256.0;

/// Width and height together, in cells. On routes so long, going round a block costs next to nothing.
const VAST_SIDES: u32 = 2000;

pub(crate) struct Guidance {
    pub(crate) lane_cost: f64,
    /// For each cell and direction, the cost of leaving that way, or zero where no robot may.
    /// With a `lane_cost` of 1 that is the time that it takes.
    pub(crate) costs: Vec<[u16; 4]>,
}

/// A detour to keep to the lanes pays only where robots often meet, and a search that looks far
/// ahead needs them less.
fn suited_lane_cost(site: &Site, approach: Approach, is_cluttered: bool) -> f64 {
    let is_vast = site.grid.width + site.grid.height >= VAST_SIDES;
    let looks_ahead = approach.search != Search::Pibt;
    match approach.load {
        _ if approach.is_alone => 1.0,
        // To meet another head on costs four stops and turns.
        Load::Sparse if site.is_timed() => 2.0,
        Load::Light if site.is_timed() => 3.0,
        _ if site.is_timed() => 4.0,
        Load::Sparse if looks_ahead => 1.1,
        Load::Light if looks_ahead && is_cluttered => 1.2,
        Load::Busy if looks_ahead && is_cluttered => 1.4,
        Load::Sparse => 1.5,
        Load::Light => 2.0,
        Load::Dense if is_cluttered => 6.0,
        Load::Busy | Load::Dense if !is_vast => 3.0,
        load if load >= Load::Crowded && is_cluttered => 12.0,
        _ => 8.0,
    }
}

pub(crate) fn optimise_guidance(
    site: &Site,
    approach: Approach,
    asked_lane_cost: Option<f64>,
    turn_cost: u32,
    progress: &Progress,
) -> Result<Guidance> {
    let mut guide = Guide {
        site,
        lanes: lanes::alternating(&site.grid),
        lane_cost: 1.0,
        turn_steps: f64::from(turn_cost) / f64::from(STEP_COST),
    };
    let rounds = CELLS_TO_SEARCH / GOALS_PER_ROUND / site.grid.cells() as usize;
    let is_cluttered = rounds >= *CLUTTER_ROUNDS.start() && guide.is_cluttered();
    let lane_cost = asked_lane_cost.unwrap_or(suited_lane_cost(site, approach, is_cluttered));
    guide.lane_cost = lane_cost;
    let plain = guide.costs(|_, _, _| None, |_| 0.0);
    let costs = if lane_cost > 1.0 && is_cluttered {
        let load_cost = match approach.load {
            _ if site.is_timed() && approach.load != Load::Sparse => TIMED_LOAD_COST,
            Load::Sparse | Load::Light | Load::Busy => 0.1,
            Load::Dense | Load::Congested => 0.5,
            Load::Crowded | Load::Thronged | Load::Packed => 1.0,
        };
        let rounds = rounds.min(*CLUTTER_ROUNDS.end());
        let memory = 1.0 - (FORGETTING / rounds as f64).min(0.5);
        let mut network = Network::of_cells(site, plain, turn_cost);
        network.assign(rounds, memory, progress, |network, flows| {
            network.costs = guide.costs_in_clutter(flows, load_cost);
        })?;
        network.costs
    } else if lane_cost > 1.0 && approach.load != Load::Sparse {
        let mut network = Network::in_blocks(site, Some(plain), turn_cost);
        let price = |density: f64| match site.is_timed() {
            true => TIMED_LOAD_COST * density,
            false => LOAD_COST * (density - BUSY_DENSITY).clamp(0.0, 1.0),
        };
        let densities = network.densities(LOAD_ROUNDS, price, progress)?;
        guide.costs(
            |_, _, _| None,
            |cell| price(network.blend(&densities, cell)),
        )
    } else {
        plain
    };
    Ok(Guidance { lane_cost, costs })
}

struct Guide<'a> {
    site: &'a Site,
    lanes: Lanes,
    lane_cost: f64,
    /// What a cell with a jog costs more, since some ways through it take two turns.
    turn_steps: f64,
}

impl Guide<'_> {
    /// A lane is of use only where there is another way round.
    fn can_be_lane(&self, cell: u32, way: u8) -> bool {
        self.site.grid.come_from(cell, way).is_some() && !self.site.topology().is_bridge(cell, way)
    }

    /// Whether a third of the edges are on stretches too short to settle their direction.
    fn is_cluttered(&self) -> bool {
        let edges = self.site.start_cells.iter().flat_map(|&cell| {
            let ways = (0..4).filter(move |&way| self.site.grid.drive(cell, way).is_some());
            ways.map(move |way| (cell, way))
        });
        let is_open = |&(cell, way): &(u32, u8)| {
            !self.lanes.is_long(cell, way) && self.can_be_lane(cell, way)
        };
        3 * edges.clone().filter(is_open).count() >= edges.count()
    }

    /// `against` may overrule how far a move is against its lane, from 0 to 1. `load` gives the
    /// steps that traffic adds to entering a cell.
    fn costs(
        &self,
        against: impl Fn(u32, u8, u32) -> Option<f64> + Sync,
        load: impl Fn(u32) -> f64 + Sync,
    ) -> Vec<[u16; 4]> {
        let grid = &self.site.grid;
        let cost = |cell: u32, way: u8| {
            grid.drive(cell, way).map_or(0, |next| {
                let share = match self.can_be_lane(cell, way) {
                    true => against(cell, way, next)
                        .unwrap_or_else(|| f64::from(u8::from(!self.lanes.is_along(cell, way)))),
                    false => 0.0,
                };
                let has_jog = grid
                    .streets
                    .as_ref()
                    .is_some_and(|streets| streets.has_jog(next));
                let steps = grid
                    .steps_to_leave(cell, way)
                    .unwrap_or(1.0)
                    .min(MAX_MOVE_COST)
                    + f64::from(u8::from(has_jog)) * self.turn_steps
                    + (self.lane_cost - 1.0) * share
                    + load(next).min(MAX_LOAD_COST);
                (steps * f64::from(STEP_COST)).round() as u16
            })
        };
        let cells = (0..grid.cells()).into_par_iter().with_min_len(1 << 12);
        cells
            .map(|cell| [0, 1, 2, 3].map(|way| cost(cell, way)))
            .collect()
    }

    /// Trips avoid the short stretches that others drove the other way, and the cells they crowded.
    fn costs_in_clutter(&self, flows: &Flows, load_cost: f64) -> Vec<[u16; 4]> {
        let mean = mean_flow(self.site, flows);
        let against = |cell: u32, way: u8, next: u32| {
            let with = flows[cell as usize][usize::from(way)];
            let oncoming = flows[next as usize][usize::from(way ^ 2)];
            (!self.lanes.is_long(cell, way))
                .then(|| oncoming / (with + oncoming + FAINT_FLOW * mean))
        };
        let load = |cell: u32| load_cost * flows[cell as usize].iter().sum::<f64>() / mean;
        self.costs(against, load)
    }
}

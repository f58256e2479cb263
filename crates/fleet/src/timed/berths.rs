//! Choosing where robots queue, park and charge: cells that few routes cross, and whose loss
//! leaves every way as wide as it was, up to two lanes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use anyhow::{Result, ensure};
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;
use swarmfloor_kernels::abi::fleet::{Goal, STEP_COST, Span32};
use swarmfloor_kernels::abi::fleet_timed::NO_STATION;
use swarmfloor_kernels::abi::fleet_work::Onward;
use swarmfloor_map::StationKind;

use super::pace::Pace;
use super::workplace::Workplace;
use crate::site::Site;
use crate::traffic::Network;

/// The most places in one queue, and in all. Each costs a routing table.
const QUEUE_LENGTH: usize = 24;
const MAX_QUEUE_SPOTS: usize = 768;
const MAX_PARKING: usize = 1024;
/// These places of each queue are chosen before any parking place.
const FRONT_OF_QUEUE: usize = 4;
/// In cells: the farthest that a queue reaches, and what the mean traffic counts as.
const QUEUE_REACH: u32 = 24;
const TRAFFIC_PENALTY: f64 = 3.0;
/// Times the mean traffic. Robots park only where there is less, while there are such places.
const QUIET: f64 = 0.25;
const MIN_PARKING: usize = 32;
const TRAFFIC_ROUNDS: usize = 16;
/// The cells that may be searched for another way round a place.
const WAY_ROUND: usize = 48;
/// What routes count for driving through a bay or a place to wait, in steps.
const BAY_COST: f64 = 0.5;
/// A drop-off with no more bays than this is likely to have a robot in each, which a route cannot pass.
const FEW_BAYS: u32 = 8;
const BUSY_BAY_COST: f64 = 6.0;
const SPOT_COST: f64 = 0.125;

/// Every goal of a world under timed motion.
#[derive(Clone)]
pub(crate) struct Berths {
    /// The site's own come first.
    pub(crate) goals: Vec<Goal>,
    /// For each station, location and district's chargers: its bays, and its queue.
    pub(crate) desks: Vec<[Span32; 2]>,
    /// For each district, or `NO_STATION`.
    pub(crate) charger_desks: Vec<u32>,
    pub(crate) parking: Span32,
    /// The first of those, which the plan marks.
    pub(crate) marked_parking: u32,
    /// For each landing of a lift, one outside its door.
    pub(crate) ways_out: Span32,
    /// For each of those, the way on to each goal.
    pub(crate) onward: Vec<Onward>,
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Road,
    Bay,
    BusyBay,
    Spot,
}

struct Chooser<'a> {
    site: &'a Site,
    uses: Vec<Use>,
    /// For each cell, times the mean.
    traffic: Vec<f64>,
}

impl Berths {
    /// Adds to `costs`, so that routes keep off the berths where that is no detour.
    pub(crate) fn choose(
        site: &Site,
        workplace: &Workplace,
        params: &Params,
        costs: &mut [[u16; 4]],
        turn_cost: u32,
        progress: &Progress,
    ) -> Result<Self> {
        let (grid, none) = (&site.grid, Span32 { first: 0, count: 0 });
        let mut network = Network::in_blocks(site, Some(costs.to_vec()), turn_cost);
        let densities = network.densities(TRAFFIC_ROUNDS, |_| 0.0, progress)?;
        let mut chooser = Chooser {
            site,
            uses: vec![Use::Road; grid.free.len()],
            traffic: (0..grid.cells())
                .map(|cell| densities[network.node_of(cell) as usize])
                .collect(),
        };
        for goal in &site.goals {
            let station = site
                .floor
                .stations
                .iter()
                .zip(&site.stations)
                .nth(goal.station as usize);
            let is_busy = station.is_some_and(|(station, bays)| {
                station.kind == StationKind::DropOff && bays.count <= FEW_BAYS
            });
            chooser.uses[grid.cell(goal.place) as usize] =
                if is_busy { Use::BusyBay } else { Use::Bay };
        }
        site.lifts
            .cabin_cells()
            .for_each(|cell| chooser.uses[cell as usize] = Use::Bay);
        let mut berths = Self {
            goals: site.goals.clone(),
            desks: site
                .stations
                .iter()
                .chain(&workplace.locations)
                .map(|&bays| [bays, none])
                .collect(),
            charger_desks: vec![NO_STATION; site.lists.len() / 2],
            parking: none,
            marked_parking: 0,
            ways_out: none,
            onward: Vec::new(),
        };
        let of_kind = |kind| {
            (0..site.stations.len())
                .filter(move |&station| site.floor.stations[station].kind == kind)
        };
        let bays_of = |kind| of_kind(kind).flat_map(|station| site.bays(station).iter().copied());
        let mut pick_ups: Vec<u32> = match &site.likely_goals {
            Some([picks, _]) => picks.clone(),
            None => bays_of(StationKind::PickUp)
                .map(|goal| grid.cell(goal.place))
                .collect(),
        };
        let mut queues: Vec<usize> = StationKind::ALL.into_iter().flat_map(of_kind).collect();
        // Robots park on a level that has no pick-up too.
        for landing in &site.lifts.landings {
            queues.push(landing.desk as usize);
            if pick_ups
                .iter()
                .all(|&cell| u32::from(site.wing_of(cell)) != landing.wing)
            {
                pick_ups.push(grid.cell(site.bays(landing.desk as usize)[0].place));
            }
        }
        if site.has_batteries() {
            berths.add_chargers(
                &mut chooser,
                bays_of(StationKind::Charger).collect(),
                &pick_ups,
                params,
            )?;
            queues.extend(
                berths
                    .charger_desks
                    .iter()
                    .filter(|&&desk| desk != NO_STATION)
                    .map(|&desk| desk as usize),
            );
        }

        queues.truncate(MAX_QUEUE_SPOTS);
        let length = QUEUE_LENGTH.min(MAX_QUEUE_SPOTS / queues.len());
        let candidates = |&desk: &usize| {
            chooser
                .nearest_quiet(&berths.cells(site, berths.desks[desk][0]), QUEUE_REACH)
                .into_iter()
        };
        let mut candidates: Vec<_> = queues.iter().map(candidates).collect();
        let (mut spots, mut parking) = (vec![Vec::new(); queues.len()], Vec::new());
        for rank in 0..length {
            for (candidates, spots) in candidates.iter_mut().zip(&mut spots) {
                spots.extend(candidates.find(|&cell| chooser.take(cell, Use::Spot)));
            }
            if workplace.has_orders && rank + 1 == FRONT_OF_QUEUE.min(length) {
                parking = chooser.parking(&pick_ups, MIN_PARKING, f64::INFINITY);
            }
        }
        for (desk, spots) in queues.into_iter().zip(spots) {
            berths.desks[desk][1] = berths.add(spots.iter().map(|&cell| unnamed(site, cell)));
        }
        if workplace.has_orders {
            parking.extend(chooser.parking(&pick_ups, MAX_PARKING - parking.len(), QUIET));
            berths.marked_parking = bays_of(StationKind::Parking).count() as u32;
            berths.parking = berths.add(
                bays_of(StationKind::Parking)
                    .chain(parking.iter().map(|&cell| unnamed(site, cell))),
            );
        }
        chooser.price(costs);
        site.lifts.price(grid, costs);
        berths.ways_out = berths.add(site.ways_out().map(|cell| unnamed(site, cell)));
        berths.onward = site.ways_by_lift(
            &berths.goals,
            &Pace::new(&workplace.types, params, grid.cell_size),
        );
        Ok(berths)
    }

    fn cells(&self, site: &Site, span: Span32) -> Vec<u32> {
        let goals = &self.goals[span.first as usize..][..span.count as usize];
        goals
            .iter()
            .map(|goal| site.grid.cell(goal.place))
            .collect()
    }

    fn add(&mut self, goals: impl Iterator<Item = Goal>) -> Span32 {
        let first = self.goals.len() as u32;
        self.goals.extend(goals);
        Span32 {
            first,
            count: self.goals.len() as u32 - first,
        }
    }

    /// As many as `chargers` asks for: the plan's own, and then others at quiet places.
    fn add_chargers(
        &mut self,
        chooser: &mut Chooser,
        mut chargers: Vec<Goal>,
        pick_ups: &[u32],
        params: &Params,
    ) -> Result<()> {
        let (site, marked) = (chooser.site, chargers.len());
        let wanted = site.chargers(params) as usize;
        chargers.truncate(wanted);
        if wanted > marked {
            let near: Vec<u32> = chargers
                .iter()
                .map(|goal| site.grid.cell(goal.place))
                .collect();
            let places = chooser
                .nearest_quiet(if marked > 0 { &near } else { pick_ups }, u32::MAX)
                .into_iter();
            let mut places: Vec<_> = places.collect();
            places.sort_by_key(|&cell| chooser.traffic[cell as usize] > QUIET);
            let taken = places
                .into_iter()
                .filter(|&cell| chooser.take(cell, Use::Spot));
            chargers.extend(taken.take(wanted - marked).map(|cell| unnamed(site, cell)));
            ensure!(
                chargers.len() == wanted,
                "the floor has room for {} chargers, not {wanted}",
                chargers.len()
            );
        }
        for district in 0..self.charger_desks.len() {
            let is_own = |goal: &Goal| {
                site.districts[site.grid.cell(goal.place) as usize] as usize == district
            };
            let bays = self.add(chargers.iter().copied().filter(is_own));
            if bays.count > 0 {
                self.charger_desks[district] = self.desks.len() as u32;
                self.desks.push([bays, Span32 { first: 0, count: 0 }]);
            }
        }
        Ok(())
    }
}

fn unnamed(site: &Site, cell: u32) -> Goal {
    Goal {
        place: site.grid.place(cell),
        station: NO_STATION,
    }
}

impl Chooser<'_> {
    /// The cells within `reach` of some others, by their distance and their traffic.
    fn nearest_quiet(&self, from: &[u32], reach: u32) -> Vec<u32> {
        let mut seen: std::collections::HashSet<u32> = from.iter().copied().collect();
        let mut queue: Vec<_> = from.iter().map(|&cell| (cell, 0)).collect();
        let (mut found, mut done) = (BinaryHeap::new(), 0);
        while let Some(&(cell, depth)) = queue.get(done) {
            let price = f64::from(depth) + TRAFFIC_PENALTY * self.traffic[cell as usize].min(4.0);
            found.push(Reverse(((price * 16.0) as u64, done, cell)));
            let around = (0..4).filter_map(|way| self.site.grid.come_from(cell, way));
            queue.extend(
                around
                    .filter(|&next| depth < reach && seen.insert(next))
                    .map(|next| (next, depth + 1)),
            );
            done += 1;
        }
        std::iter::from_fn(|| found.pop())
            .map(|Reverse((.., cell))| cell)
            .collect()
    }

    fn parking(&mut self, near: &[u32], count: usize, max_traffic: f64) -> Vec<u32> {
        let mut cells = self.nearest_quiet(near, u32::MAX);
        cells.retain(|&cell| self.traffic[cell as usize] <= max_traffic);
        cells.sort_by_key(|&cell| self.traffic[cell as usize] > QUIET);
        cells
            .into_iter()
            .filter(|&cell| self.take(cell, Use::Spot))
            .take(count)
            .collect()
    }

    fn around(&self, cell: u32) -> impl Iterator<Item = u32> + use<'_> {
        (0..4).filter_map(move |way| self.site.grid.joined(cell, way))
    }

    /// Loaded robots could not use a way that leads under shelves.
    fn is_road(&self, cell: u32) -> bool {
        self.uses[cell as usize] == Use::Road && !self.site.grid.is_shelved(cell)
    }

    /// Whether a cell is part of a square of four that can be driven through.
    fn is_wide(&self, cell: u32) -> bool {
        let step = |cell: u32, way: u8| {
            self.site
                .grid
                .joined(cell, way % 4)
                .filter(|&next| self.is_road(next))
        };
        (0..4).any(|way| (0..4).try_fold(cell, |at, turn| step(at, way + turn)) == Some(cell))
    }

    /// Gives a cell over, unless that would narrow a way or shut a berth in.
    fn take(&mut self, cell: u32, used_as: Use) -> bool {
        let grid = &self.site.grid;
        let is_two_way =
            (0..4).any(|way| grid.drive(cell, way).is_some_and(|next| self.is_road(next)));
        if !self.is_road(cell) || !is_two_way {
            return false;
        }
        let roads: Vec<_> = self
            .around(cell)
            .filter(|&next| self.is_road(next))
            .map(|next| (next, self.is_wide(next)))
            .collect();
        self.uses[cell as usize] = used_as;
        let has_access = |berth: u32| self.around(berth).any(|next| self.is_road(next));
        let is_spare = roads
            .iter()
            .all(|&(road, was_wide)| !was_wide || self.is_wide(road))
            && self
                .around(cell)
                .all(|next| self.is_road(next) || has_access(next))
            && roads.iter().all(|&(from, _)| self.reaches(from, &roads));
        if !is_spare {
            self.uses[cell as usize] = Use::Road;
        }
        is_spare
    }

    /// Whether a short drive leads from a cell to each of some others.
    fn reaches(&self, from: u32, others: &[(u32, bool)]) -> bool {
        let (mut found, mut done) = (vec![from], 0);
        while !others.iter().all(|(other, _)| found.contains(other)) {
            let Some(&cell) = found.get(done).filter(|_| done < WAY_ROUND) else {
                return false;
            };
            for next in (0..4).filter_map(|way| self.site.grid.drive(cell, way)) {
                if self.is_road(next) && !found.contains(&next) {
                    found.push(next);
                }
            }
            done += 1;
        }
        true
    }

    fn price(&self, costs: &mut [[u16; 4]]) {
        for (cell, costs) in (0..).zip(costs) {
            for (way, cost) in (0..).zip(costs) {
                let steps = match self
                    .site
                    .grid
                    .drive(cell, way)
                    .map(|next| self.uses[next as usize])
                {
                    Some(Use::Bay) => BAY_COST,
                    Some(Use::BusyBay) => BUSY_BAY_COST,
                    Some(Use::Spot) => SPOT_COST,
                    Some(Use::Road) | None => 0.0,
                };
                *cost += (steps * f64::from(STEP_COST)) as u16;
            }
        }
    }
}

//! What a site has under timed motion: its robots, and its orders and closures in its own terms.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use swarmfloor_base::params::Params;
use swarmfloor_base::random::Random;
use swarmfloor_kernels::abi::fleet::Span32;
use swarmfloor_kernels::abi::fleet_work::{
    STOP_BITS, STOP_DROP, STOP_FINISHES, STOP_PICK, STOP_RETURN,
};
use swarmfloor_map::StationKind;
use swarmfloor_orders::OrderList;
use xxhash_rust::xxh3::Xxh3Default;

use super::shutdown::Shutdown;
use super::tours::stop;
use crate::operations::Operations;
use crate::params::{CHARGERS, LOADS_RETURN};
use crate::robots::RobotType;
use crate::site::SiteParts;

/// A site's robots and work, under timed motion.
pub struct Workplace {
    /// Empty where the parameters describe the one type.
    pub types: Vec<RobotType>,
    /// With None, orders are generated or never run out.
    pub orders: Option<Arc<OrderList>>,
    /// What a user must know beside its results.
    pub notes: Vec<String>,
    /// Whether robots can run out of orders.
    pub has_orders: bool,
    pub(crate) profile: Vec<f64>,
    pub(crate) closures: Vec<Shutdown>,
    /// The bay of each location that orders name. Their desks follow the stations'.
    pub(crate) locations: Vec<Span32>,
    /// As `Works` has them, with one more of `first_stops` for the end.
    pub(crate) first_stops: Vec<u32>,
    pub(crate) stops: Vec<u32>,
}

impl Workplace {
    /// Says so if a run of some seconds ends before all listed orders are released. It goes after "only".
    pub fn unreleased_note(&self, seconds: f64) -> Option<String> {
        let orders = &self.orders.as_ref()?.orders;
        let released =
            orders.partition_point(|order| order.released as f64 <= seconds * 1000.0 + 0.5);
        let last = swarmfloor_base::duration::in_words(orders.last()?.released as f64 / 1000.0);
        (released < orders.len()).then(|| format!("{released} of the {} orders are released before the run ends; the last comes after {last}", orders.len()))
    }

    /// The desk at which a listed order is finished.
    pub fn last_drop_off(&self, number: usize) -> u32 {
        let stops = &self.stops[self.first_stops[number] as usize..];
        stops
            .iter()
            .find(|&stop| stop & STOP_FINISHES != 0)
            .map_or(0, |stop| stop >> STOP_BITS)
    }

    /// Adds all that decides a run, beyond the grid and the parameters.
    pub fn hash_into(&self, site: &SiteParts, hasher: &mut Xxh3Default) {
        let services: Vec<_> = site
            .floor
            .stations
            .iter()
            .map(|station| (station.kind, station.service))
            .collect();
        hasher.update(
            format!(
                "{:?}",
                (&self.types, &self.profile, &self.closures, services)
            )
            .as_bytes(),
        );
        hasher.update(bytemuck::cast_slice(&self.stops));
        for hoistway in &site.lifts.hoistways {
            hasher.update(format!("{hoistway:?}").as_bytes());
        }
        for order in self.orders.iter().flat_map(|list| &list.orders) {
            hasher.update(bytemuck::cast_slice(&[
                order.released,
                order.due().unwrap_or(0),
                order.rank() as u64,
            ]));
        }
        if let Some(streets) = &site.grid.streets {
            hasher.update(bytemuck::cast_slice(&streets.roads()));
            hasher.update(bytemuck::cast_slice(&streets.is_shelved));
        }
    }

    /// Of a station or a location.
    pub(crate) fn bays_of(&self, site: &SiteParts, desk: u32) -> Span32 {
        let location = |index: usize| self.locations[index];
        (desk as usize)
            .checked_sub(site.stations.len())
            .map_or_else(|| site.stations[desk as usize], location)
    }

    /// The stops of up to `count` orders, spread over a list or generated as the kernels would.
    pub(crate) fn sample_tours(
        &self,
        site: &SiteParts,
        params: &Params,
        count: usize,
    ) -> Vec<Vec<u32>> {
        if let Some(list) = &self.orders {
            let ends = self
                .first_stops
                .windows(2)
                .step_by(list.len().div_ceil(count));
            return ends
                .map(|ends| self.stops[ends[0] as usize..ends[1] as usize].to_vec())
                .collect();
        }
        let ([pick_ups, drop_offs], mut random) =
            ([0, 1].map(|list| site.lottery(list)), Random::new(0));
        let tour = |_| {
            let [from, to] = [pick_ups(random.bits()), drop_offs(random.bits())];
            let stops = [(from, STOP_PICK), (to, STOP_DROP), (from, STOP_RETURN)].map(stop);
            stops[..2 + usize::from(params.flag(&LOADS_RETURN))].to_vec()
        };
        (0..count).map(tour).collect()
    }
}

impl SiteParts {
    /// For each station of one of `lists`, the draws of 31 bits below which it or an earlier one is
    /// chosen, by their weights.
    pub(crate) fn thresholds(&self, list: usize) -> Vec<u32> {
        let stations =
            &self.items[self.lists[list].first as usize..][..self.lists[list].count as usize];
        let weights = stations.iter().map(|&station| {
            self.floor.stations[station as usize]
                .service
                .weight
                .unwrap_or(1.0)
        });
        let (total, mut sum) = (weights.clone().sum::<f64>(), 0.0);
        let threshold = |weight| {
            sum += weight;
            (sum / total * f64::from(1u32 << 31)) as u32
        };
        weights.map(threshold).collect()
    }

    /// From random bits to a station of that list.
    pub(super) fn lottery(&self, list: usize) -> impl Fn(u64) -> u32 + use<'_> {
        let thresholds = self.thresholds(list);
        move |bits| {
            let index = thresholds.partition_point(|&threshold| threshold <= (bits >> 33) as u32);
            self.items[self.lists[list].first as usize + index.min(thresholds.len() - 1)]
        }
    }

    pub(crate) fn furnish(
        &mut self,
        operations: &Operations,
        params: &Params,
        notes: Vec<String>,
    ) -> Result<()> {
        let closures = (1..).zip(&operations.closures).map(|(number, closure)| {
            self.shutdown(closure)
                .with_context(|| format!("closure {number}"))
        });
        let mut workplace = Workplace {
            types: operations.types(params),
            orders: operations.orders.clone(),
            has_orders: operations.has_orders(params),
            profile: operations.profile.clone(),
            closures: closures.collect::<Result<_>>()?,
            notes,
            locations: Vec::new(),
            first_stops: Vec::new(),
            stops: Vec::new(),
        };
        let chargers = self
            .floor
            .stations
            .iter()
            .zip(&self.stations)
            .filter(|(station, _)| station.kind == StationKind::Charger);
        let (marked, asked) = (
            chargers.map(|(_, bays)| i64::from(bays.count)).sum::<i64>(),
            params.integer(&CHARGERS),
        );
        if let Some(robot) = workplace
            .types
            .iter()
            .find(|robot| robot.run_time.is_some())
        {
            ensure!(
                marked + asked > 0,
                "robot {:?} has a battery, but can reach no charger; add a station of kind \"charger\", or set chargers to have some placed",
                robot.name
            );
            if asked > marked {
                workplace.notes.push(format!("the plan has room for {marked} of the {asked} chargers, so the others were placed where little traffic passes"));
            }
        }
        if let Some(list) = &operations.orders {
            self.list_stops(list, params, &mut workplace)
                .with_context(|| list.source.clone())?;
        }
        if workplace.has_orders && self.lists.len() > 2 && operations.orders.is_none() {
            workplace.notes.push(
                "the floor has separate areas, and orders are generated only in the largest"
                    .to_owned(),
            );
        }
        self.ensure_ways_for_loads()?;
        self.workplace = Some(workplace);
        Ok(())
    }

    /// Fails if zones for empty robots keep a load from getting between two bays of one area.
    fn ensure_ways_for_loads(&self) -> Result<()> {
        let grid = &self.grid;
        if !self.start_cells.iter().any(|&cell| grid.is_shelved(cell)) {
            return Ok(());
        }
        let around = |cell: u32| (0..4).filter_map(move |way| grid.joined(cell, way));
        let bays = |kind: StationKind| {
            let stations = (0..self.stations.len())
                .filter(move |&station| self.floor.stations[station].kind == kind);
            stations
                .flat_map(|station| self.bays(station))
                .map(|bay| (bay.station as usize, grid.cell(bay.place)))
        };
        let all = || bays(StationKind::DropOff).chain(bays(StationKind::PickUp));
        // For each cell, the first bay that it is joined to: by any way, and by a way for loads.
        let [any, open] = [false, true].map(|minds_shelves| {
            let mut firsts = vec![None; grid.free.len()];
            for (_, first) in all() {
                let mut reached = vec![first];
                if firsts[first as usize].is_some() {
                    continue;
                }
                firsts[first as usize] = Some(first);
                while let Some(cell) = reached.pop() {
                    for next in around(cell) {
                        if firsts[next as usize].is_none() {
                            firsts[next as usize] = Some(first);
                            reached
                                .extend((!minds_shelves || !grid.is_shelved(next)).then_some(next));
                        }
                    }
                }
            }
            firsts
        });
        match all().find(|&(_, cell)| any[cell as usize] != open[cell as usize]) {
            Some((station, cell)) => bail!(
                "no loaded robot can get to or from {:?} at {}, since a zone for empty robots is in the way",
                self.floor.stations[station].name,
                self.floor.describe(grid.centre(cell).map(f64::from))
            ),
            None => Ok(()),
        }
    }
}

//! What a site has under timed motion: its robots, and its orders and closures in its own terms.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use swarmfloor_base::params::{Params, nearest};
use swarmfloor_base::random::Random;
use swarmfloor_kernels::abi::fleet::{Goal, Span32};
use swarmfloor_kernels::abi::fleet_work::{
    STOP_BITS, STOP_DROP, STOP_FINISHES, STOP_PICK, STOP_RETURN,
};
use swarmfloor_map::StationKind;
use swarmfloor_orders::{OrderList, Place};
use xxhash_rust::xxh3::Xxh3Default;

use crate::operations::{Closure, Operations};
use crate::params::{CHARGERS, LOADS_RETURN};
use crate::robots::RobotType;
use crate::site::SiteParts;

/// In cells: how far from its coordinates a location may be served.
const LOCATION_REACH: i64 = 6;
/// Enough of a list's stops to show where its traffic goes.
const SAMPLED_STOPS: usize = 1 << 14;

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

/// A closure, in cells.
#[derive(Debug)]
pub(crate) struct Shutdown {
    pub(crate) cells: Vec<u32>,
    /// Robots may not enter them, and not just not be served there.
    pub(crate) bars_entry: bool,
    /// In seconds.
    pub(crate) times: [f64; 2],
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
    fn lottery(&self, list: usize) -> impl Fn(u64) -> u32 + use<'_> {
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

    fn shutdown(&self, closure: &Closure) -> Result<Shutdown> {
        let cells: Vec<u32> = match &closure.station {
            Some(name) => {
                let station = self
                    .floor
                    .stations
                    .iter()
                    .position(|station| station.name == *name);
                let station =
                    station.with_context(|| format!("there is no station named {name:?}"))?;
                self.bays(station)
                    .iter()
                    .map(|goal| self.grid.cell(goal.place))
                    .collect()
            }
            None => {
                // No part of a robot may be in the area, nor cross it between two cells.
                let touches = |&cell: &u32| {
                    closure
                        .area
                        .iter()
                        .any(|corners| self.touches(cell, corners))
                };
                self.start_cells.iter().copied().filter(touches).collect()
            }
        };
        ensure!(!cells.is_empty(), "it covers no floor that robots use");
        Ok(Shutdown {
            cells,
            bars_entry: closure.station.is_none(),
            times: [closure.from, closure.to.unwrap_or(f64::INFINITY)],
        })
    }

    /// Whether a rectangle meets a cell's share of its lanes: halfway to each neighbour.
    fn touches(&self, cell: u32, [a, b]: &[[f64; 2]; 2]) -> bool {
        let here = self.grid.centre(cell).map(f64::from);
        (0..4)
            .filter_map(|way| self.grid.joined(cell, way))
            .any(|next| {
                let there = self.grid.centre(next).map(f64::from);
                (0..2).all(|axis| {
                    let middle = here[axis].midpoint(there[axis]);
                    let margin = if here[axis] == there[axis] {
                        self.grid.cell_size / 4.0
                    } else {
                        0.0
                    };
                    here[axis].min(middle) - margin < a[axis].max(b[axis])
                        && a[axis].min(b[axis]) < here[axis].max(middle) + margin
                })
            })
    }

    fn list_stops(
        &mut self,
        list: &OrderList,
        params: &Params,
        workplace: &mut Workplace,
    ) -> Result<()> {
        let desks = self.desks_of(list, workplace)?;
        let returns = params.flag(&LOADS_RETURN);
        let any_drop_off = self.lottery(1);
        let bay = |desk: u32| {
            self.grid
                .cell(self.goals[workplace.bays_of(self, desk).first as usize].place)
        };
        let (mut stops, mut first_stops, mut invented) =
            (Vec::new(), Vec::with_capacity(list.len() + 1), 0);
        let mut likely = [Vec::new(), Vec::new()];
        for number in 0..list.len() {
            first_stops.push(u32::try_from(stops.len()).context("the orders have too many stops")?);
            let lines = list.lines(number);
            let named = lines.iter().find_map(|line| line.to()).map(|to| desks[to]);
            invented += usize::from(named.is_none());
            let usual = named.unwrap_or_else(|| any_drop_off(Random::new(number as u64).bits()));
            let ends = lines
                .iter()
                .map(|line| [desks[line.from()], line.to().map_or(usual, |to| desks[to])]);
            let first = stops.len();
            if returns {
                stops.extend(
                    ends.flat_map(|[from, to]| {
                        [(from, STOP_PICK), (to, STOP_DROP), (from, STOP_RETURN)]
                    })
                    .map(stop),
                );
            } else {
                stops.extend(ends.clone().map(|[from, _]| stop((from, STOP_PICK))));
                // Lines from one place, such as a row for each unit, are one stop.
                let mut tour = stops.split_off(first);
                tour.dedup();
                let picks = tour.len();
                for drop in ends.map(|[_, to]| stop((to, STOP_DROP))) {
                    if !tour[picks..].contains(&drop) {
                        tour.push(drop);
                    }
                }
                stops.extend(tour);
            }
            let last_drop = stops.len() - 1 - usize::from(returns);
            stops[last_drop] |= STOP_FINISHES;
            if number.is_multiple_of(list.len().div_ceil(SAMPLED_STOPS)) {
                let pick = first + number % (last_drop - first);
                likely[0].push(bay(stops[pick] >> STOP_BITS));
                likely[1].push(bay(stops[last_drop] >> STOP_BITS));
            }
        }
        first_stops.push(stops.len() as u32);
        drop(any_drop_off);
        if invented > 0 {
            workplace.notes.push(format!(
                "{invented} orders name no drop-off, so each was given one at random"
            ));
        }
        (workplace.stops, workplace.first_stops, self.likely_goals) =
            (stops, first_stops, Some(likely));
        Ok(())
    }

    /// The desk of each place that a list names: a station's, or a new one at a location.
    fn desks_of(&mut self, list: &OrderList, workplace: &mut Workplace) -> Result<Vec<u32>> {
        let floor = self.floor.clone();
        let key = |name: &str| {
            Vec::from_iter(name.split_whitespace())
                .join(" ")
                .to_lowercase()
        };
        let mut stations: HashMap<_, _> = (0u32..)
            .zip(&floor.stations)
            .map(|(index, station)| (key(&station.name), index))
            .collect();
        stations.extend(
            (0u32..)
                .zip(&floor.stations)
                .map(|(index, station)| (station.name.clone(), index)),
        );
        let (mut at_cells, mut farthest) = (HashMap::new(), 0f64);
        let mut desk = |Place { name, at, .. }: &Place| {
            if let Some(&station) = stations.get(name).or_else(|| stations.get(&key(name))) {
                let bay = self.bays(station as usize).first();
                let is_served =
                    bay.is_some_and(|bay| self.districts[self.grid.cell(bay.place) as usize] == 0);
                ensure!(
                    is_served,
                    "robots cannot reach station {name:?} from the others{}",
                    self.gap_to(station as usize)
                );
                return Ok(station);
            }
            let Some(at) = *at else {
                let names = floor.stations.iter().map(|station| station.name.as_str());
                let hint = nearest(name, names)
                    .map_or(String::new(), |name| format!("; did you mean {name:?}?"));
                bail!("{name:?} is neither a station nor a location{hint}");
            };
            let (cell, metres) = self.cell_beside(at).with_context(|| {
                format!("location {name:?}, at {}, is not near any floor that robots can reach; check the locations' scale and origin", floor.describe(at))
            })?;
            farthest = farthest.max(metres);
            Ok(*at_cells.entry(cell).or_insert_with(|| {
                let station = (self.stations.len() + workplace.locations.len()) as u32;
                workplace.locations.push(Span32 {
                    first: self.goals.len() as u32,
                    count: 1,
                });
                self.goals.push(Goal {
                    place: self.grid.place(cell),
                    station,
                });
                station
            }))
        };
        let desks = list
            .places
            .iter()
            .map(|place| desk(place).with_context(|| format!("row {}", place.row)))
            .collect();
        if farthest > 2.0 * self.grid.cell_size {
            workplace.notes.push(format!(
                "locations are served from the nearest lane, which for one is {farthest:.1} m away"
            ));
        }
        desks
    }

    /// The nearest cell of the largest district, and how far that is.
    fn cell_beside(&self, at: [f64; 2]) -> Option<(u32, f64)> {
        let grid = &self.grid;
        let [column, row] = [at[0], grid.top - at[1]]
            .map(|metres| (metres / grid.cell_size).clamp(-1e9, 1e9) as i64);
        let span = |at: i64, side: u32| {
            (at - LOCATION_REACH).max(0)..(at + LOCATION_REACH + 1).min(side.into())
        };
        let cells = span(row, grid.height)
            .flat_map(|y| span(column, grid.width).map(move |x| y as u32 * grid.width + x as u32));
        let metres = |cell: u32| {
            glam::Vec2::from(grid.centre(cell))
                .as_dvec2()
                .distance(at.into())
        };
        let usable =
            cells.filter(|&cell| self.districts[cell as usize] == 0 && !self.lifts.is_cabin(cell));
        usable
            .map(|cell| (cell, metres(cell)))
            .min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

fn stop((desk, action): (u32, u32)) -> u32 {
    desk << STOP_BITS | action
}

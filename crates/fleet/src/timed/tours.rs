//! Listed orders as tours: the stations and locations at which each one stops.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use swarmfloor_base::params::{Params, nearest};
use swarmfloor_base::random::Random;
use swarmfloor_kernels::abi::fleet::{Goal, Span32};
use swarmfloor_kernels::abi::fleet_work::{
    STOP_BITS, STOP_DROP, STOP_FINISHES, STOP_PICK, STOP_RETURN,
};
use swarmfloor_orders::{OrderList, Place};

use super::Workplace;
use crate::params::LOADS_RETURN;
use crate::site::SiteParts;

/// In cells: how far from its coordinates a location may be served.
const LOCATION_REACH: i64 = 6;
/// Enough of a list's stops to show where its traffic goes.
const SAMPLED_STOPS: usize = 1 << 14;

impl SiteParts {
    pub(super) fn list_stops(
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
        let mut desk = |Place {
                            name, at, level, ..
                        }: &Place| {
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
            let level = floor
                .level_or_first(level.as_deref())
                .with_context(|| format!("location {name:?}"))?;
            let at = [at[0] + floor.levels()[level].left, at[1]];
            let (cell, metres) = self.cell_beside(at, level).with_context(|| {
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
        let is_unplaced = |place: &Place| place.at.is_some() && place.level.is_none();
        if floor.has_levels() && list.places.iter().any(is_unplaced) {
            workplace.notes.push(
                "the locations have no column for their level, so all are on the first".to_owned(),
            );
        }
        if farthest > 2.0 * self.grid.cell_size {
            workplace.notes.push(format!(
                "locations are served from the nearest lane, which for one is {farthest:.1} m away"
            ));
        }
        desks
    }

    /// The nearest cell of the largest district on a level, and how far that is.
    fn cell_beside(&self, at: [f64; 2], level: usize) -> Option<(u32, f64)> {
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
        let usable = cells.filter(|&cell| {
            self.districts[cell as usize] == 0
                && !self.lifts.is_cabin(cell)
                && self.floor.level_at(grid.centre(cell).map(f64::from)) == level
        });
        usable
            .map(|cell| (cell, metres(cell)))
            .min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

pub(super) fn stop((desk, action): (u32, u32)) -> u32 {
    desk << STOP_BITS | action
}

//! Lifts. Each has a cabin on every level that it serves, which the floor lists after its stations.

use std::collections::{HashMap, HashSet};
use std::f64::consts::FRAC_PI_2;

use anyhow::{Context, Result, ensure};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::Level;
use crate::edit::{Point, check_name, shapes};
use crate::{Cell, Floor, Station, StationKind};

const MAX_LIFTS: usize = 64;
/// Of all lifts on all levels. Dispatch keeps the way from each to each.
const MAX_CABINS: usize = 512;

/// A scenario's `[[lift]]`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lift {
    /// Unique in its building.
    pub name: String,
    /// The level that `area` is measured on; the first by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub level: Option<String>,
    /// Opposite corners of its cabin, from that level's lower left corner. With None, it changes
    /// only the figures of a lift that the plan has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub area: Option<[Point; 2]>,
    /// Those that it stops at; by default, all that have floor there.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub levels: Vec<String>,
    /// The robots that it takes at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capacity: Option<u32>,
    /// The seconds that its doors take to open, and again to close.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub door_time: Option<f64>,
    /// The seconds from one level to the next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub travel_time: Option<f64>,
}

impl Lift {
    /// The most robots that one takes.
    pub const MAX_CAPACITY: u32 = 64;
    /// The longest of its times, in seconds.
    pub const MAX_TIME: f64 = 3600.0;

    /// Its own, or the usual one.
    pub fn capacity(&self) -> u32 {
        self.capacity.unwrap_or(1)
    }

    /// Its own, or the usual one.
    pub fn door_time(&self) -> f64 {
        self.door_time.unwrap_or(3.0)
    }

    /// Its own, or the usual one.
    pub fn travel_time(&self) -> f64 {
        self.travel_time.unwrap_or(10.0)
    }

    /// Fails if a value makes no sense in any building.
    pub(crate) fn check(&self) -> Result<()> {
        check_name("lift", &self.name)?;
        ensure!(
            (1..=Self::MAX_CAPACITY).contains(&self.capacity()),
            "a lift's capacity must be from 1 to {}, not {}",
            Self::MAX_CAPACITY,
            self.capacity()
        );
        for seconds in [self.door_time(), self.travel_time()] {
            ensure!(
                (0.0..=Self::MAX_TIME).contains(&seconds),
                "a lift's times must be from 0 to {} s, not {seconds}",
                Self::MAX_TIME
            );
        }
        Ok(())
    }

    fn cabin_name(&self, level: &str) -> String {
        format!("{} on {level}", self.name)
    }
}

impl Floor {
    /// Its cabins from the lowest up, as indices into the stations.
    pub fn cabins_of(&self, lift: &Lift) -> Vec<usize> {
        let (levels, first) = (self.levels(), self.first_cabin());
        let names: Vec<_> = (levels.iter().map(|level| lift.cabin_name(&level.name))).collect();
        (first..self.stations.len())
            .filter(|&index| names.contains(&self.stations[index].name))
            .collect()
    }

    /// `part_of` gives the part of the floor that a cabin opens on. For each such part, returns the
    /// least of all that lifts join it to.
    pub fn joined_by_lifts(&self, part_of: impl Fn(usize) -> Option<u32>) -> HashMap<u32, u32> {
        let mut firsts = HashMap::new();
        for lift in &self.lifts {
            let parts = self.cabins_of(lift).into_iter().filter_map(&part_of);
            let joined: Vec<u32> = parts
                .map(|part| *firsts.entry(part).or_insert(part))
                .collect();
            let least = joined.iter().copied().min().unwrap_or(0);
            let merged = firsts.values_mut().filter(|first| joined.contains(first));
            merged.for_each(|first| *first = least);
        }
        firsts
    }

    /// The lift whose cabin a station is.
    pub fn lift_of(&self, station: &Station) -> Option<&Lift> {
        let level = &self.levels()[self.level_of(station.pixels[0])];
        let mut lifts = (self.lifts.iter()).filter(|_| station.kind == StationKind::Lift);
        lifts.find(|lift| lift.cabin_name(&level.name) == station.name)
    }

    /// Those that are no lift's cabin.
    pub fn own_stations(&self) -> &[Station] {
        &self.stations[..self.first_cabin()]
    }

    fn first_cabin(&self) -> usize {
        (self.stations).partition_point(|station| station.kind != StationKind::Lift)
    }

    /// The first of "lift 1", "lift 2", … that no lift has.
    pub fn unused_lift_name(&self) -> String {
        (1..)
            .map(|number| format!("lift {number}"))
            .find(|name| self.lifts.iter().all(|lift| lift.name != *name))
            .expect("there are more numbers than lifts")
    }

    /// Adds a lift, or replaces the one of its name.
    pub(crate) fn set_lift(&mut self, given: &Lift) -> Result<()> {
        let mut lift = given.clone();
        let place = self.lifts.binary_search_by(|it| it.name.cmp(&given.name));
        if lift.area.is_none() {
            let known = &self.lifts[place.ok().context("it needs an area")?];
            (lift.level, lift.area) = (known.level.clone(), known.area);
            if lift.levels.is_empty() {
                lift.levels.clone_from(&known.levels);
            }
        }
        ensure!(
            self.has_levels(),
            "the building has only one level; add another first"
        );
        let cabins = self.cabins_for(&lift)?;
        let others = self.lifts.iter().filter(|other| other.name != lift.name);
        for other in others {
            let own = self.cabins_of(other).into_iter();
            let taken =
                |pixel: &u32| (cabins.iter()).any(|it| it.pixels.binary_search(pixel).is_ok());
            ensure!(
                !own.flat_map(|cabin| &self.stations[cabin].pixels)
                    .any(taken),
                "it overlaps {}",
                other.name
            );
        }
        match place {
            Ok(index) => self.lifts[index] = lift,
            Err(index) => self.lifts.insert(index, lift),
        }
        ensure!(
            self.lifts.len() <= MAX_LIFTS,
            "a building has at most {MAX_LIFTS} lifts"
        );
        Ok(())
    }

    /// Fails if a lift has lost a cabin that it needs.
    pub(crate) fn check_lifts(&self) -> Result<()> {
        let check = |lift: &Lift| {
            let cabins = self.cabins_for(lift)?;
            for name in &lift.levels {
                let level = self.level_named(name)?;
                ensure!(
                    cabins
                        .iter()
                        .any(|cabin| self.level_of(cabin.pixels[0]) == level),
                    "level {name} has no free floor there; erase what is in the way, or shift its plan \
                 into line"
                );
            }
            ensure!(
                cabins.len() > 1,
                "it needs free floor at the same spot on two levels; erase what is in the way, or shift \
             a plan into line"
            );
            Ok(())
        };
        (self.lifts.iter())
            .try_for_each(|it| check(it).with_context(|| format!("lift {:?}", it.name)))
    }

    /// Makes the cabins afresh from the lifts and the free floor. Stations give way to them.
    pub(crate) fn place_cabins(&mut self) -> Result<()> {
        self.stations.retain(|it| it.kind != StationKind::Lift);
        let mut cabins = Vec::new();
        for lift in &self.lifts {
            cabins.extend(self.cabins_for(lift)?);
        }
        ensure!(
            cabins.len() <= MAX_CABINS,
            "the lifts have more than the limit of {MAX_CABINS} stops in all"
        );
        let mut taken = HashSet::new();
        for cabin in &mut cabins {
            cabin.pixels.retain(|&pixel| taken.insert(pixel));
        }
        cabins.retain(|cabin| !cabin.pixels.is_empty());
        for station in self.stations.iter_mut().filter(|_| !cabins.is_empty()) {
            station.pixels.retain(|pixel| !taken.contains(pixel));
            ensure!(
                !station.pixels.is_empty(),
                "a lift would cover all of {}; move that first",
                station.name
            );
            ensure!(
                cabins.iter().all(|cabin| cabin.name != station.name),
                "a station and a lift's cabin are both named {:?}",
                station.name
            );
        }
        self.stations.extend(cabins);
        Ok(())
    }

    /// For each level, opposite corners of the same spot of the map frame, in floor metres.
    pub fn areas_of(&self, lift: &Lift) -> Result<Vec<[Point; 2]>> {
        let levels = self.levels();
        let home = &levels[self.level_or_first(lift.level.as_deref())?];
        let [from, to] = lift.area.unwrap_or_default().map(DVec2::from);
        let centre = home.to_world((from.midpoint(to) + DVec2::X * home.left).into());
        let area = |level: &Level| {
            let reach = (to - from).abs() / 2.0;
            let quarter_turns = ((level.origin[2] - home.origin[2]) / FRAC_PI_2).round();
            let reach = match quarter_turns % 2.0 == 0.0 {
                true => reach,
                false => DVec2::new(reach.y, reach.x),
            };
            // To micrometres, so that rounding gives levels that are in line the same pixels.
            let corner = |side: f64| {
                let at = DVec2::from(level.from_world(centre)) + side * reach;
                ((at * 1e6).round() / 1e6).into()
            };
            [corner(-1.0), corner(1.0)]
        };
        Ok(levels.iter().map(area).collect())
    }

    /// The free floor there, on each level that it stops at.
    fn cabins_for(&self, lift: &Lift) -> Result<Vec<Station>> {
        let (levels, areas) = (self.levels(), self.areas_of(lift)?);
        let served = lift.levels.iter().map(|name| self.level_named(name));
        let served = served.collect::<Result<Vec<_>>>()?;
        let cabin = |index: usize| {
            let covered = shapes::rectangle(self, areas[index]);
            let free = (covered.into_iter().flatten()).filter(|&at| self.cells[at] == Cell::Free);
            let own = (free.map(|pixel| pixel as u32)).filter(|&at| self.level_of(at) == index);
            let name = lift.cabin_name(&levels[index].name);
            Station::new(name, StationKind::Lift, own.collect())
        };
        let stops = (0..levels.len()).filter(|index| served.is_empty() || served.contains(index));
        Ok(stops
            .map(cabin)
            .filter(|it| !it.pixels.is_empty())
            .collect())
    }
}

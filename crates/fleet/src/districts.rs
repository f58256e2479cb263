//! Sorting a floor's stations into districts: areas in which robots can go from any to any other,
//! by lift if need be.

use std::cmp::Reverse;
use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use swarmfloor_kernels::abi::fleet::{Goal, Span32};
use swarmfloor_map::roadmap::explain_gap;
use swarmfloor_map::{Station, StationKind};

use super::site::SiteParts;
use super::topology::{self, NONE};

/// In the order of their numbers.
const KINDS: [StationKind; 5] = {
    let [a, b, c, d] = StationKind::EVERY;
    [a, b, c, d, StationKind::Lift]
};

impl SiteParts {
    /// `bays` are each station's cells.
    pub(crate) fn serve_stations(&mut self, bays: Vec<Vec<u32>>) -> Result<()> {
        let (floor, grid) = (&*self.floor, &self.grid);
        let wings = topology::strong_components(grid, bays.iter().flatten().copied());
        let wing_of = |cabin: usize| {
            Some(wings[*bays[cabin].first().filter(|_| grid.streets.is_some())? as usize])
        };
        let lifted = floor.joined_by_lifts(wing_of);
        let components: Vec<u32> = wings
            .iter()
            .map(|wing| *lifted.get(wing).unwrap_or(wing))
            .collect();
        let mut sizes = vec![
            0u32;
            components
                .iter()
                .map(|label| label.wrapping_add(1))
                .max()
                .unwrap_or(0) as usize
        ];
        components
            .iter()
            .filter(|&&label| label != NONE)
            .for_each(|&label| sizes[label as usize] += 1);

        // A station that straddles components belongs to the largest.
        let mut members = vec![KINDS.map(|_| Vec::new()); sizes.len()];
        for (index, (station, bays)) in (0u32..).zip(floor.stations.iter().zip(&bays)) {
            let labels = bays.iter().map(|&bay| components[bay as usize] as usize);
            if let Some(label) = labels.max_by_key(|&label| sizes[label]) {
                members[label][station.kind as usize].push(index);
            }
        }
        let has_both = |&label: &usize| members[label][..2].iter().all(|kind| !kind.is_empty());
        let mut served: Vec<_> = (0..sizes.len()).filter(has_both).collect();
        served.sort_by_key(|&label| Reverse(sizes[label]));
        served.truncate(1 << u16::BITS);
        if served.is_empty() {
            let of_kind = |kind| {
                let stations = floor.stations.iter().zip(&bays);
                let own = stations.filter(|(station, _)| station.kind == kind);
                own.flat_map(|(_, bays)| bays.iter().copied()).collect()
            };
            let [pick_ups, drop_offs]: [HashSet<u32>; 2] = StationKind::ALL.map(of_kind);
            let is_drop_off = |cell| drop_offs.contains(&cell);
            match topology::lane_between(grid, &components, pick_ups, is_drop_off) {
                Some(lane) => bail!(
                    "the one-way lane at {} leaves no way back between the pick-ups and the drop-offs",
                    self.describe(lane)
                ),
                None => {
                    let first = |kind| floor.stations.iter().find(|station| station.kind == kind);
                    let ends = first(StationKind::PickUp).zip(first(StationKind::DropOff));
                    let gap = ends.map_or(String::new(), |ends| self.gap_between(ends.into()));
                    bail!(
                        "no robot {} m wide can drive from a pick-up to a drop-off and back{gap}. Check the robot's size or robot_width, the scale and the stations",
                        self.body.width
                    )
                }
            }
        }

        let mut district_of = vec![NONE; sizes.len()];
        self.stations = vec![Span32 { first: 0, count: 0 }; bays.len()];
        for (district, &label) in (0..).zip(&served) {
            district_of[label] = district;
            for (stations, kind) in members[label].iter().zip(KINDS) {
                if StationKind::ALL.contains(&kind) {
                    let has_weight = |&station: &u32| {
                        floor.stations[station as usize].service.weight != Some(0.0)
                    };
                    ensure!(
                        stations.iter().any(has_weight),
                        "every {} that robots can reach has a weight of 0",
                        kind.label()
                    );
                    self.lists.push(Span32 {
                        first: self.items.len() as u32,
                        count: stations.len() as u32,
                    });
                    self.items.extend(stations);
                }
                for &station in stations {
                    let first = self.goals.len() as u32;
                    let own = bays[station as usize]
                        .iter()
                        .filter(|&&bay| components[bay as usize] as usize == label);
                    self.goals.extend(own.map(|&bay| Goal {
                        place: grid.place(bay),
                        station,
                    }));
                    self.stations[station as usize] = Span32 {
                        first,
                        count: self.goals.len() as u32 - first,
                    };
                }
            }
        }
        self.districts = components
            .iter()
            .map(|&label| *district_of.get(label as usize).unwrap_or(&NONE))
            .collect();

        let unserved = self.stations.iter().position(|goals| goals.count == 0);
        self.cutting_lane = unserved.and_then(|station| {
            let is_served = |cell: u32| self.districts[cell as usize] != NONE;
            topology::lane_between(grid, &components, bays[station].clone(), is_served)
        });

        // A robot that left by a one-way lane could never come back.
        for (cell, &wing) in (0..)
            .zip(&wings)
            .filter(|&(cell, _)| self.districts[cell as usize] != NONE)
        {
            for way in 0..4 {
                if self
                    .grid
                    .drive(cell, way)
                    .is_some_and(|next| wings[next as usize] != wing)
                {
                    self.grid.ways[cell as usize] &= !(1 << way);
                }
            }
        }
        if !lifted.is_empty() {
            let served = wings.iter().zip(&self.districts);
            self.components = served
                .map(|(&wing, &district)| if district == NONE { NONE } else { wing })
                .collect();
        }
        Ok(())
    }

    /// What keeps robots from a station, as a clause that follows another.
    pub(crate) fn gap_to(&self, station: usize) -> String {
        let ends = [self.items[0] as usize, station].map(|station| &self.floor.stations[station]);
        self.gap_between(ends)
    }

    fn gap_between(&self, ends: [&Station; 2]) -> String {
        let [from, to] = ends.map(|station| self.floor.level_of(station.pixels[0]));
        match from != to && self.grid.streets.is_none() {
            true => ": robots in lockstep take no lifts, which need motion=timed".to_owned(),
            false => format!(": {}", explain_gap(&self.floor, self.body, ends)),
        }
    }

    /// What to say about stations that get no tasks, and where the first is.
    pub fn unserved_stations(&self) -> Option<(String, [f32; 2])> {
        let mut unserved = self
            .floor
            .stations
            .iter()
            .enumerate()
            .filter(|&(index, _)| {
                self.stations
                    .get(index)
                    .is_some_and(|goals| goals.count == 0)
            });
        let (index, first) = unserved.next()?;
        let others = match unserved.count() {
            0 => String::new(),
            1 => " and 1 other station".to_owned(),
            others => format!(" and {others} other stations"),
        };
        let text = match self.cutting_lane {
            Some(lane) => format!(
                "the one-way lane at {} leaves no way to {}{others} and back, so no task goes there",
                self.describe(lane),
                first.name
            ),
            None => format!(
                "robots {} m wide cannot reach {}{others}, so no task goes there{}",
                self.body.width,
                first.name,
                self.gap_to(index)
            ),
        };
        Some((
            text,
            self.floor.station_centre(first).map(|metres| metres as f32),
        ))
    }
}

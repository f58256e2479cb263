//! A site's lifts, in its cells. A wing is a part of a district that robots can get round without one.

mod running;
mod ways;

use std::collections::{HashMap, HashSet, VecDeque};

use swarmfloor_kernels::abi::fleet::{STEP_COST, Span32};
use swarmfloor_kernels::abi::fleet_timed::Road;
use swarmfloor_kernels::abi::fleet_work::Landing;
use swarmfloor_map::Floor;
use swarmfloor_map::building::Lift;
use swarmfloor_map::roadmap::Roadmap;

use crate::grid::Grid;
use crate::site::SiteParts;
pub use running::LiftFigures;
pub(crate) use running::LiftTables;

/// What routes count for driving out of a cabin or on from a place in it, in steps.
const CROSSING_COST: u32 = 24;

/// A lift that robots can use.
#[derive(Debug)]
pub struct Hoistway {
    /// As the floor has it.
    pub lift: Lift,
    /// The robots that it takes, and has room for.
    pub capacity: u32,
    pub(crate) landings: Span32,
}

/// Empty on a site that has none, and in lockstep.
#[derive(Default)]
pub struct Lifts {
    /// In the floor's order.
    pub hoistways: Vec<Hoistway>,
    /// `Works` and `Lifts` of the kernels describe these two.
    pub(crate) landings: Vec<Landing>,
    pub(crate) cabin_places: Vec<u32>,
    /// The cells of all cabins.
    inside: HashSet<u32>,
    /// Each strong component that has a landing is numbered, from 1.
    wings: HashMap<u32, u16>,
    /// The cells of each cabin by its station, the deepest first.
    cabins: HashMap<usize, Vec<u32>>,
}

impl Lifts {
    /// Finds the cabins' cells, and makes the deepest their stations' only `bays`. `cells` are those
    /// of the roadmap's nodes.
    pub(crate) fn fit(
        floor: &Floor,
        roadmap: &Roadmap,
        (grid, cells): (&Grid, &[u32]),
        bays: &mut [Vec<u32>],
    ) -> Self {
        let mut lifts = Self::default();
        for lift in &floor.lifts {
            for station in floor.cabins_of(lift) {
                let near = roadmap.bays[station].iter().map(|&node| node as usize);
                let is_on = |&node: &usize| {
                    floor.is_on(&floor.stations[station], roadmap.nodes[node].ports[0])
                };
                // One that is too small for a node has the robot stand against it.
                let inside = near.clone().take_while(is_on).count().max(1);
                let own = near.take(inside).map(|node| cells[node]);
                let mut own: Vec<_> = own.filter(|cell| !lifts.inside.contains(cell)).collect();
                let depths = depths_of(grid, &own);
                own.retain(|cell| depths.contains_key(cell));
                own.sort_by_key(|cell| std::cmp::Reverse(depths[cell]));
                bays[station] = own.iter().copied().take(lift.capacity() as usize).collect();
                lifts.inside.extend(&own);
                lifts.cabins.insert(station, own);
            }
        }
        for bays in &mut bays[..floor.own_stations().len()] {
            bays.retain(|&cell| !lifts.is_cabin(cell));
        }
        lifts
    }

    pub(crate) fn is_cabin(&self, cell: u32) -> bool {
        self.inside.contains(&cell)
    }

    pub(crate) fn cabin_cells(&self) -> impl Iterator<Item = u32> {
        self.inside.iter().copied()
    }

    /// Keeps routes out of the cabins, and within one off the places that fill before their own.
    pub(crate) fn price(&self, grid: &Grid, costs: &mut [[u16; 4]]) {
        for landing in &self.landings {
            let cells = &self.cabins[&(landing.desk as usize)];
            let capacity = self.hoistways[landing.lift as usize].capacity as usize;
            for (rank, &cell) in cells.iter().enumerate() {
                let open = if rank < capacity {
                    &cells[..rank]
                } else {
                    cells
                };
                for (way, cost) in (0..).zip(&mut costs[cell as usize]) {
                    *cost = match grid.drive(cell, way) {
                        Some(next) if open.contains(&next) => (*cost).min(2 * STEP_COST as u16),
                        Some(_) => (*cost).max((CROSSING_COST * STEP_COST) as u16),
                        None => 0,
                    };
                }
            }
        }
    }
}

impl SiteParts {
    /// Puts each lift to work that robots can reach on two levels, and says what differs from its file.
    pub(crate) fn open_lifts(&mut self, notes: &mut Vec<String>) {
        let floor = self.floor.clone();
        for lift in &floor.lifts {
            let mut cabins = floor.cabins_of(lift);
            cabins.retain(|&station| self.stations[station].count > 0);
            let room = cabins
                .iter()
                .map(|&station| self.stations[station].count)
                .min();
            let Some(capacity) = room.filter(|_| cabins.len() > 1) else {
                notes.push(format!(
                    "{} is not used, since robots cannot get into it on two levels",
                    lift.name
                ));
                continue;
            };
            if capacity < lift.capacity() {
                notes.push(format!(
                    "{} has a capacity of {}, but room for only {capacity} of these robots",
                    lift.name,
                    lift.capacity()
                ));
            }
            let landings = Span32 {
                first: self.lifts.landings.len() as u32,
                count: cabins.len() as u32,
            };
            for station in cabins {
                let component =
                    self.components[self.grid.cell(self.bays(station)[0].place) as usize];
                let lifts = &mut self.lifts;
                let next = lifts.wings.len() as u16 + 1;
                let (first, own) = (lifts.cabin_places.len() as u32, &lifts.cabins[&station]);
                (lifts.cabin_places).extend(own.iter().map(|&cell| self.grid.place(cell)));
                lifts.landings.push(Landing {
                    lift: lifts.hoistways.len() as u32,
                    level: floor.level_of(floor.stations[station].pixels[0]) as u32,
                    wing: (*lifts.wings.entry(component).or_insert(next)).into(),
                    desk: station as u32,
                    cells: Span32 {
                        first,
                        count: own.len() as u32,
                    },
                });
            }
            self.lifts.hoistways.push(Hoistway {
                lift: lift.clone(),
                capacity,
                landings,
            });
        }
        notes.extend(assumed_times(&self.lifts.hoistways));
    }

    /// For each landing, a cell outside its door.
    pub(crate) fn ways_out(&self) -> impl Iterator<Item = u32> {
        self.lifts.landings.iter().map(move |landing| {
            let cells = &self.lifts.cabins[&(landing.desk as usize)];
            let mut around = (cells.iter())
                .flat_map(move |&cell| (0..4).filter_map(move |way| self.grid.drive(cell, way)));
            around
                .find(|&cell| !self.lifts.is_cabin(cell))
                .unwrap_or(cells[0])
        })
    }

    /// Zero where no lift stops.
    pub(crate) fn wing_of(&self, cell: u32) -> u16 {
        let component = self.components.get(cell as usize);
        *component
            .and_then(|it| self.lifts.wings.get(it))
            .unwrap_or(&0)
    }

    /// Each cell's part of the roadmap, with what the lifts add.
    pub(crate) fn roads(&self) -> Vec<Road> {
        let mut roads = self
            .grid
            .streets
            .as_ref()
            .map(|it| it.roads())
            .unwrap_or_default();
        if !self.lifts.hoistways.is_empty() {
            for (cell, road) in (0..).zip(&mut roads) {
                road.wing = self.wing_of(cell);
            }
            for (number, landing) in (1..).zip(&self.lifts.landings) {
                let cells = &self.lifts.cabins[&(landing.desk as usize)];
                cells
                    .iter()
                    .for_each(|&cell| roads[cell as usize].cabin = number);
            }
        }
        roads
    }
}

fn assumed_times(hoistways: &[Hoistway]) -> Option<String> {
    let lifts = hoistways.iter().map(|it| &it.lift);
    let untimed = lifts.filter(|lift| lift.door_time.is_none() || lift.travel_time.is_none());
    let (names, usual): (Vec<_>, _) = (
        untimed.map(|lift| lift.name.as_str()).collect(),
        Lift::default(),
    );
    (!names.is_empty()).then(|| {
        format!(
            "where {} gives no time, doors are taken to open or close in {} s, and the cabin to pass a level in {} s",
            names.join(" or "),
            usual.door_time(),
            usual.travel_time()
        )
    })
}

/// For those of a cabin's cells that can be driven into, by how many moves.
fn depths_of(grid: &Grid, cabin: &[u32]) -> HashMap<u32, u16> {
    let inside: HashSet<u32> = cabin.iter().copied().collect();
    let is_at_the_door = |&cell: &u32| {
        (0..4).any(|way| {
            grid.come_from(cell, way)
                .is_some_and(|from| !inside.contains(&from))
        })
    };
    let doors = cabin.iter().copied().filter(is_at_the_door);
    let mut queue: VecDeque<_> = doors.map(|cell| (cell, 1u16)).collect();
    let mut depths: HashMap<_, _> = queue.iter().copied().collect();
    while let Some((cell, depth)) = queue.pop_front() {
        for next in (0..4).filter_map(|way| grid.drive(cell, way)) {
            if inside.contains(&next) && !depths.contains_key(&next) {
                depths.insert(next, depth.saturating_add(1));
                queue.push_back((next, depth.saturating_add(1)));
            }
        }
    }
    depths
}

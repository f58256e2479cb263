//! A roadmap fitted to a floor's walls: straight lanes, and nodes on them where robots can stand.
//!
//! Everything on it that does not meet at a node is at least a robot's turning diameter apart, so
//! robots that keep off each other's nodes cannot touch. The lanes follow from the walls and the
//! stations, not from the image's corner, so a shifted plan gets the same roadmap.

mod bays;
mod clearance;
mod gap;
mod lanes;
mod network;
mod shortcuts;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use anyhow::Result;

use crate::{Cell, Floor};
use clearance::{Clearance, Dock};
pub use gap::explain_gap;
use lanes::Lane;
use network::Network;

/// Of a link where there is none.
pub const NO_NODE: u32 = u32::MAX;
/// Each round adds lanes through the openings that the last one missed.
const REPAIR_ROUNDS: usize = 3;
/// Three ways to aim lanes, with three lengths of repair.
const ATTEMPTS: usize = 9;

/// A robot's outline, in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Body {
    /// Across its direction of travel.
    pub width: f64,
    /// Along it; None for a disc.
    pub length: Option<f64>,
    /// What it sweeps when it turns on the spot.
    pub diameter: f64,
}

impl Body {
    /// A round robot.
    pub fn disc(width: f64) -> Self {
        Self {
            width,
            length: None,
            diameter: width,
        }
    }

    /// One that turns about its centre.
    pub fn rectangle(width: f64, length: f64) -> Self {
        Self {
            width,
            length: Some(length),
            diameter: (width * width + length * length).sqrt(),
        }
    }

    /// One that fits only where both do.
    pub fn union(self, other: Self) -> Self {
        let length = |body: Self| body.length.unwrap_or(body.width);
        Self {
            width: self.width.max(other.width),
            length: Some(length(self).max(length(other))),
            diameter: self.diameter.max(other.diameter),
        }
    }
}

/// Where one robot can stand. Directions count clockwise from east, as seen in the image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    /// Where its lane in each direction begins, in floor metres. They differ only where two lanes
    /// are less than a pitch out of line: a robot then jogs from one to the other.
    pub ports: [[f64; 2]; 4],
    /// The node at the other end of each, or `NO_NODE`.
    pub links: [u32; 4],
    /// A robot's corners clear the walls here. If not, its lanes are in line.
    pub can_turn: bool,
}

/// A floor's lanes for one body.
#[derive(Clone, Debug, PartialEq)]
pub struct Roadmap {
    /// The least distance between nodes along x or y, in metres.
    pub pitch: f64,
    /// In no particular order.
    pub nodes: Vec<Node>,
    /// For each station, the nodes on it from its centre outward, and then those next to it. They
    /// are all in one connected part of the roadmap.
    pub bays: Vec<Vec<u32>>,
    /// For each station, how many of those put a robot on it, or against it.
    pub snug_bays: Vec<usize>,
    /// For each node, its connected part, whatever the one-way lanes.
    pub parts: Vec<u32>,
    /// For each part that a lift stops in, the first of all that lifts join it to.
    lifted: HashMap<u32, u32>,
}

impl Roadmap {
    /// A floor whose pixels are as large as the robot is its own roadmap.
    pub fn new(floor: &Floor, body: Body) -> Result<Self> {
        if floor.resolution >= body.diameter {
            return Ok(Self::of(floor, floor.resolution, pixel_nodes(floor)));
        }
        let clearance = Clearance::new(floor, body)?;
        let docks = clearance.docks(floor);
        let (mut best, has_doors) = Self::fit(floor, &clearance, &docks, 0);
        // Repairs can get in each other's way, which another choice of lanes nearly always avoids.
        for attempt in (1..ATTEMPTS).take_while(|_| has_doors) {
            if best.cut_off().is_empty() {
                break;
            }
            let (other, _) = Self::fit(floor, &clearance, &docks, attempt);
            best = std::cmp::min_by_key(best, other, |roadmap| roadmap.cut_off().len());
        }
        Ok(best)
    }

    /// Also whether it met a door with no way round.
    fn fit(floor: &Floor, clearance: &Clearance, docks: &[Dock], attempt: usize) -> (Self, bool) {
        let (depth, aiming) = (attempt / 3, attempt % 3);
        let join = |lanes: &[Lane]| {
            let network = Network::new(clearance, lanes, docks);
            let roadmap = Self::of(floor, clearance.pitch_metres(), network.nodes());
            (
                shortcuts::find(clearance, &network, &roadmap, docks, depth),
                roadmap,
            )
        };
        let mut aims = lanes::aims_of(clearance, if aiming == 0 { docks } else { &[] });
        let mut lanes = lanes::lay(clearance, &aims);
        let (mut missed, mut best) = join(&lanes);

        // Where they can, whole lanes line up with the doors that traffic must pass.
        let has_doors = missed.iter().any(|shortcut| shortcut.is_vital);
        if has_doors && aiming < 2 {
            aims.extend(
                missed
                    .iter()
                    .filter(|shortcut| shortcut.is_vital)
                    .map(|shortcut| shortcut.aim),
            );
            lanes = lanes::lay(clearance, &aims);
            (missed, best) = join(&lanes);
        }

        let mut repairs = 0;
        for _ in 0..REPAIR_ROUNDS {
            missed.retain(|shortcut| !lanes[..repairs].contains(&shortcut.lane));
            if missed.is_empty() {
                break;
            }
            lanes.splice(
                repairs..repairs,
                missed.iter().map(|shortcut| shortcut.lane),
            );
            repairs += missed.len();
            let mut joined = lanes.clone();
            shortcuts::join_up(clearance, &mut joined[..repairs]);
            let (still_missed, mended) = join(&joined);
            missed = still_missed;
            best = std::cmp::min_by_key(mended, best, |roadmap| roadmap.cut_off().len());
        }
        (best, has_doors)
    }

    fn of(floor: &Floor, pitch: f64, nodes: Vec<Node>) -> Self {
        let parts = connected_parts(&nodes);
        let (bays, snug_bays) = bays::of_stations(floor, pitch, &nodes, &parts);
        let part = |cabin: usize| Some(parts[*bays[cabin].first()? as usize]);
        Self {
            lifted: floor.joined_by_lifts(part),
            bays,
            snug_bays,
            pitch,
            nodes,
            parts,
        }
    }

    /// The part that a station is served from.
    pub fn part_of(&self, station: usize) -> Option<u32> {
        Some(self.parts[*self.bays[station].first()? as usize])
    }

    /// One number for a part and all that lifts join it to.
    pub fn with_lifts(&self, part: u32) -> u32 {
        *self.lifted.get(&part).unwrap_or(&part)
    }

    /// Of those, the one that serves the most stations; of equals, the largest.
    pub fn main_part(&self) -> Option<u32> {
        let mut counts = vec![[0; 2]; self.nodes.len()];
        let served = (0..self.bays.len()).filter_map(|station| self.part_of(station));
        let served = served.map(|part| self.with_lifts(part));
        served
            .clone()
            .for_each(|part| counts[part as usize][0] += 1);
        self.parts
            .iter()
            .for_each(|&part| counts[self.with_lifts(part) as usize][1] += 1);
        served.max_by_key(|&part| counts[part as usize])
    }

    /// The stations that the main part does not serve.
    pub fn cut_off(&self) -> Vec<usize> {
        let main = self.main_part();
        let is_cut_off = |&station: &usize| {
            main.is_none() || self.part_of(station).map(|part| self.with_lifts(part)) != main
        };
        (0..self.bays.len()).filter(is_cut_off).collect()
    }
}

fn pixel_nodes(floor: &Floor) -> Vec<Node> {
    let free = || (0..floor.cells.len()).filter(|&pixel| floor.cells[pixel] == Cell::Free);
    let mut numbers = vec![NO_NODE; floor.cells.len()];
    (0..)
        .zip(free())
        .for_each(|(number, pixel)| numbers[pixel] = number);
    let node = |pixel: usize| {
        let [x, y] = [
            pixel as i64 % i64::from(floor.width),
            pixel as i64 / i64::from(floor.width),
        ];
        let beside = [[x + 1, y], [x, y + 1], [x - 1, y], [x, y - 1]];
        Node {
            ports: [floor.pixel_centre(pixel as u32); 4],
            links: beside.map(|[x, y]| floor.index(x, y).map_or(NO_NODE, |pixel| numbers[pixel])),
            can_turn: true,
        }
    };
    free().map(node).collect()
}

/// Each part is numbered by its first node.
fn connected_parts(nodes: &[Node]) -> Vec<u32> {
    let mut parts = vec![NO_NODE; nodes.len()];
    for first in 0..nodes.len() as u32 {
        let mut stack = vec![first];
        while let Some(node) = stack.pop() {
            if node != NO_NODE && parts[node as usize] == NO_NODE {
                parts[node as usize] = first;
                stack.extend(nodes[node as usize].links);
            }
        }
    }
    parts
}

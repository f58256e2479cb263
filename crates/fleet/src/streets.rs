//! A roadmap laid into a grid: each node takes the cell that it lies in, and keeps its links.

use anyhow::Result;
use bytemuck::Zeroable;
use glam::DVec2;
use swarmfloor_kernels::abi::fleet_timed::Road;
use swarmfloor_map::roadmap::{NO_NODE, Roadmap};
use swarmfloor_map::{FULL_SPEED, Floor, Lane};

use crate::grid::{AGAINST, Grid, ensure_within_limits};
use crate::topology::NONE;

/// In pitches: more than rounding moves a node that lies on the edge of a cell.
const NUDGE: f64 = 1e-6;

/// What a grid has besides its cells when they hold a roadmap.
#[derive(Debug, PartialEq)]
pub struct Streets {
    /// For each cell, the cell at the other end of its lane in each direction, or `NONE`.
    pub(crate) links: Vec<[u32; 4]>,
    pub(crate) ports: Vec<[[f64; 2]; 4]>,
    pub(crate) can_turn: Vec<bool>,
    /// For each cell, whether loaded robots must keep off it.
    pub(crate) is_shelved: Vec<bool>,
    /// For each cell and direction: where the speed limit changes, and its percent before and after.
    limits: Vec<[(f32, [u8; 2]); 4]>,
}

impl Grid {
    /// With the cell of each of the roadmap's nodes.
    pub(crate) fn on_roadmap(floor: &Floor, roadmap: &Roadmap) -> Result<(Self, Vec<u32>)> {
        let (pitch, top) = (roadmap.pitch, floor.size()[1]);
        let [width, height] = floor
            .size()
            .map(|side| ((side / pitch - NUDGE).ceil() as u32).max(1));
        ensure_within_limits([width, height], pitch)?;
        let cell_at = |[x, y]: [f64; 2]| {
            let [column, row] = [x, top - y].map(|metres| (metres / pitch + NUDGE) as u32);
            row * width + column
        };
        let cells: Vec<u32> = roadmap
            .nodes
            .iter()
            .map(|node| cell_at(node.ports[0]))
            .collect();
        let count = (width * height) as usize;
        let mut streets = Streets {
            links: vec![[NONE; 4]; count],
            ports: vec![[[0.0; 2]; 4]; count],
            can_turn: vec![false; count],
            is_shelved: vec![false; count],
            limits: vec![[(0.0, [FULL_SPEED; 2]); 4]; count],
        };
        let (mut free, mut ways) = (vec![false; count], vec![0; count]);
        for (node, &cell) in roadmap.nodes.iter().zip(&cells) {
            let cell = cell as usize;
            (free[cell], streets.ports[cell], streets.can_turn[cell]) =
                (true, node.ports, node.can_turn);
            streets.is_shelved[cell] =
                layer_at(floor, &floor.empty_only, node.ports[0]).unwrap_or(false);
            for way in (0..4).filter(|&way| node.links[way] != NO_NODE) {
                let ends = [
                    node.ports[way],
                    roadmap.nodes[node.links[way] as usize].ports[way ^ 2],
                ];
                let lanes = along(floor, ends)
                    .map(|(_, at)| layer_at(floor, &floor.lanes, at).unwrap_or(Lane::Any));
                let is_open = floor.lanes.is_none() || !{ lanes }.any(|lane| lane == AGAINST[way]);
                ways[cell] |= u8::from(is_open) << way;
                streets.links[cell][way] = cells[node.links[way] as usize];
                if floor.speed.is_some() {
                    streets.limits[cell][way] = speed_limits(floor, ends);
                }
            }
        }
        let grid = Self {
            width,
            height,
            cell_size: pitch,
            pixels_per_cell: pitch / floor.resolution,
            first_pixel: [0; 2],
            left: 0.0,
            top,
            free,
            ways,
            delays: vec![0; count],
            streets: Some(streets.into()),
        };
        Ok((grid, cells))
    }

    /// The time that leaving a cell in a direction takes, in steps: cells at full speed.
    pub fn steps_to_leave(&self, cell: u32, way: u8) -> Option<f64> {
        let next = self.drive(cell, way)? as usize;
        let Some(streets) = &self.streets else {
            return Some(1.0 + f64::from(self.delays[next]));
        };
        let (own, way) = (&streets.ports[cell as usize], usize::from(way));
        let length = DVec2::from(own[way]).distance(streets.ports[next][way ^ 2].into());
        let (split, percents) = streets.limits[cell as usize][way];
        let [before, after] = percents.map(|percent| f64::from(FULL_SPEED) / f64::from(percent));
        Some(
            ((f64::from(split) * before + (length - f64::from(split)) * after) / self.cell_size)
                .max(1.0),
        )
    }
}

impl Streets {
    /// Whether some of a cell's lanes are out of line, so that a robot may have to stop and jog.
    pub(crate) fn has_jog(&self, cell: u32) -> bool {
        let ports = self.ports[cell as usize];
        ports != [ports[0]; 4]
    }

    pub(crate) fn roads(&self) -> Vec<Road> {
        let road = |cell: usize| Road {
            ports: self.ports[cell],
            splits: self.limits[cell].map(|(split, _)| split),
            percents: self.limits[cell].map(|(_, percents)| percents),
            can_turn: self.can_turn[cell].into(),
            ..Road::zeroed()
        };
        (0..self.links.len()).map(road).collect()
    }
}

fn layer_at<T: Copy>(floor: &Floor, layer: &Option<Vec<T>>, at: [f64; 2]) -> Option<T> {
    Some(layer.as_ref()?[floor.pixel_at(at)?])
}

/// A lane in pieces of at most half a pixel: where each begins along it, and its middle.
fn along(floor: &Floor, ends: [[f64; 2]; 2]) -> impl Iterator<Item = (f64, [f64; 2])> {
    let [from, to] = ends.map(DVec2::from);
    let pieces = (2.0 * from.distance(to) / floor.resolution - NUDGE)
        .ceil()
        .max(1.0);
    (0..pieces as u32).map(f64::from).map(move |piece| {
        (
            from.distance(to) * piece / pieces,
            from.lerp(to, (piece + 0.5) / pieces).into(),
        )
    })
}

/// A lane's limit changes at most once, so past its first change it has the lowest that follows.
fn speed_limits(floor: &Floor, ends: [[f64; 2]; 2]) -> (f32, [u8; 2]) {
    let mut pieces = along(floor, ends).map(|(start, at)| {
        (
            start,
            layer_at(floor, &floor.speed, at).unwrap_or(FULL_SPEED),
        )
    });
    let first = pieces.next().map_or(FULL_SPEED, |(_, percent)| percent);
    match pieces.find(|&(_, percent)| percent != first) {
        Some((split, second)) => (
            split as f32,
            [
                first,
                pieces.fold(second, |least, (_, percent)| least.min(percent)),
            ],
        ),
        None => (0.0, [first; 2]),
    }
}

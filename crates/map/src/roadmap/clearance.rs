//! Where a robot's centre can be, on a lattice of points much finer than the robot.

use anyhow::Result;
use rayon::prelude::*;
use swarmfloor_base::host_room;

use super::Body;
use crate::raster::{Regions, regions, squared_distances};
use crate::{Cell, Floor, Station};

/// Rounding then takes at most two tenths of a robot's width from a door.
const POINTS_PER_WIDTH: f64 = 10.0;
/// A larger floor is not divided more finely than its pixels.
const MAX_POINTS: f64 = (1 << 25) as f64;
const BYTES_PER_POINT: u64 = 16;
/// So that a length of exactly so many points is not rounded up.
const ROUNDING: f64 = 1e-6;

/// A column and a row of the lattice, whose points are the corners of its squares.
pub(super) type Point = [i32; 2];

const CAN_TURN: u8 = 4;

pub(super) struct Clearance {
    /// Points in a row and in a column.
    pub(super) size: [i32; 2],
    /// The turning diameter, rounded up to points.
    pub(super) pitch: i32,
    /// Metres from one point to the next.
    pub(super) spacing: f64,
    top: f64,
    /// A bit for each axis along which a robot fits, and `CAN_TURN`.
    fits: Vec<u8>,
    /// To the nearest wall, in points.
    squared_distances: Vec<u32>,
}

/// Where a robot would best stand at a station.
#[derive(Clone, Copy)]
pub(super) struct Dock {
    pub(super) station: usize,
    pub(super) at: Point,
    /// Along each axis, whether the station is too small to be sure of a node.
    pub(super) is_narrow: [bool; 2],
}

impl Clearance {
    pub(super) fn new(floor: &Floor, body: Body) -> Result<Self> {
        let wanted = floor.resolution * POINTS_PER_WIDTH / body.width;
        let affordable = (MAX_POINTS / floor.cells.len() as f64)
            .sqrt()
            .floor()
            .max(1.0);
        let divided = (wanted - ROUNDING).ceil().min(affordable) as usize;
        let pooled = (0.5 / wanted).floor().max(1.0) as usize;
        let spacing = floor.resolution * pooled as f64 / divided as f64;
        let [width, height] =
            [floor.width, floor.height].map(|side| side as usize * divided / pooled + 1);
        host_room::ensure(
            (width * height) as u64 * BYTES_PER_POINT,
            format_args!("a roadmap of this floor"),
        )?;

        let pixels =
            |point: usize| (point - 1) * pooled / divided..((point + 1) * pooled).div_ceil(divided);
        let touches_wall = |index: usize| {
            let (x, y) = (index % width, index / width);
            x == 0
                || y == 0
                || x + 1 == width
                || y + 1 == height
                || pixels(y).any(|row| {
                    floor.cells[row * floor.width as usize..][pixels(x)]
                        .iter()
                        .any(|&cell| cell != Cell::Free)
                })
        };
        let walls: Vec<bool> = (0..width * height)
            .into_par_iter()
            .map(touches_wall)
            .collect();
        let squared_distances = squared_distances(&walls, width as u32, height as u32);
        let radius = body.diameter / 2.0 / spacing - ROUNDING;
        let turning = |&squared: &u32| {
            if f64::from(squared) >= radius * radius {
                CAN_TURN | 3
            } else {
                0
            }
        };
        let mut fits: Vec<u8> = squared_distances.par_iter().map(turning).collect();
        if let Some(length) = body.length {
            let [along, across] = [length, body.width]
                .map(|side| (side / 2.0 / spacing - ROUNDING).ceil() as usize - 1);
            for (axis, reach) in [[along, across], [across, along]].into_iter().enumerate() {
                for (fits, is_near) in fits.iter_mut().zip(near_walls(&walls, width, reach)) {
                    *fits |= u8::from(!is_near) << axis;
                }
            }
        }
        let mut clearance = Self {
            size: [width as i32, height as i32],
            pitch: (body.diameter / spacing - ROUNDING).ceil() as i32,
            spacing,
            top: floor.size()[1],
            fits,
            squared_distances,
        };
        clearance.keep_near_stations(floor);
        Ok(clearance)
    }

    /// The insides of racks and the yard must not draw lanes out of line.
    fn keep_near_stations(&mut self, floor: &Floor) {
        let open: Vec<bool> = self.fits.iter().map(|&fits| fits != 0).collect();
        let Regions { labels, sizes } = regions(&open, self.size[0] as u32, self.size[1] as u32);
        let mut is_kept = vec![false; sizes.len()];
        for point in floor
            .stations
            .iter()
            .flat_map(|station| self.round(floor, station))
        {
            if let Some(is_kept) = is_kept.get_mut(labels[self.index(point)] as usize) {
                *is_kept = true;
            }
        }
        for (fits, label) in self.fits.iter_mut().zip(labels) {
            *fits *= u8::from(is_kept.get(label as usize) == Some(&true));
        }
    }

    /// The points within a pitch of a station's bounds.
    pub(super) fn round(
        &self,
        floor: &Floor,
        station: &Station,
    ) -> impl Iterator<Item = Point> + use<> {
        let [[left, bottom], [right, top]] = floor
            .station_bounds(station)
            .map(|corner| self.point_at(corner));
        let span = |low: i32, high: i32, size: i32| {
            (low - self.pitch).max(0)..(high + self.pitch + 1).min(size)
        };
        let columns = span(left, right, self.size[0]);
        span(top, bottom, self.size[1]).flat_map(move |y| columns.clone().map(move |x| [x, y]))
    }

    /// For each station that has one, the nearest point to its centre where a robot fits.
    pub(super) fn docks(&self, floor: &Floor) -> Vec<Dock> {
        let dock = |(index, station): (usize, &Station)| {
            let centre = floor.station_centre(station);
            let off_centre = |&point: &Point| {
                let [x, y] = self.metres(point);
                // In whole micrometres, so that ties fall the same way wherever the plan lies.
                let [x, y] = [x - centre[0], y - centre[1]].map(|off| (off * 1e6).round() as i128);
                x * x + y * y
            };
            let mut points: Vec<_> = self
                .round(floor, station)
                .filter(|&point| self.fits[self.index(point)] != 0)
                .collect();
            points.sort_by_cached_key(off_centre);
            let inner = floor.innermost_point(station);
            let is_served = |&point: &Point| {
                let at = self.metres(point);
                floor.is_on(station, at) || floor.is_in_sight(at, inner)
            };
            let [low, high] = floor.station_bounds(station);
            Some(Dock {
                station: index,
                at: points.into_iter().find(is_served)?,
                is_narrow: [0, 1].map(|axis| high[axis] - low[axis] < 2.0 * self.pitch_metres()),
            })
        };
        floor
            .stations
            .par_iter()
            .enumerate()
            .filter_map(dock)
            .collect()
    }

    pub(super) fn index(&self, [x, y]: Point) -> usize {
        y as usize * self.size[0] as usize + x as usize
    }

    pub(super) fn can_drive(&self, axis: usize, point: Point) -> bool {
        self.fits[self.index(point)] >> axis & 1 == 1
    }

    pub(super) fn can_turn(&self, point: Point) -> bool {
        self.fits[self.index(point)] & CAN_TURN != 0
    }

    pub(super) fn squared_distance(&self, point: Point) -> u32 {
        self.squared_distances[self.index(point)]
    }

    pub(super) fn pitch_metres(&self) -> f64 {
        f64::from(self.pitch) * self.spacing
    }

    /// In floor metres.
    pub(super) fn metres(&self, [x, y]: Point) -> [f64; 2] {
        [
            f64::from(x) * self.spacing,
            self.top - f64::from(y) * self.spacing,
        ]
    }

    fn point_at(&self, [x, y]: [f64; 2]) -> Point {
        [x, self.top - y].map(|metres| (metres / self.spacing).round() as i32)
    }
}

/// Whether each point has a wall within so many columns and rows. The border is all wall.
fn near_walls(walls: &[bool], width: usize, [columns, rows]: [usize; 2]) -> Vec<bool> {
    let mut near = walls.to_vec();
    near.par_chunks_mut(width)
        .zip(walls.par_chunks(width))
        .for_each(|(near, walls)| {
            let mut last = 0;
            for x in 0..width + columns {
                last = if walls[x.min(width - 1)] { x } else { last };
                if x >= columns {
                    near[x - columns] = x - last <= 2 * columns;
                }
            }
        });
    let (height, mut last) = (walls.len() / width, vec![0; width]);
    for y in 0..height + rows {
        for (x, last) in last.iter_mut().enumerate() {
            *last = if y >= height || near[y * width + x] {
                y
            } else {
                *last
            };
            if y >= rows {
                near[(y - rows) * width + x] = y - *last <= 2 * rows;
            }
        }
    }
    near
}

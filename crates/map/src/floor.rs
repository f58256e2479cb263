//! The floor model: what every plan is read into, and what scenes run on.
//!
//! Pixels are numbered row by row from the top left. "Floor metres" have x to the right and y up,
//! with 0,0 at the image's lower left corner; the ROS map frame is those moved and turned by
//! `origin`. Where a floor holds several levels, each has an origin of its own.

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::building::{Level, Lift};
use super::{Provenance, Service};

/// What covers one pixel. Only `Free` can be entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Cell {
    /// Open floor.
    Free,
    /// An obstacle.
    Wall,
    /// Not seen by a scan, or outside the building.
    Unknown,
    /// Floor that a mask or an edit forbids.
    KeepOut,
}

/// The one direction in which a pixel may be crossed, as seen in the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[repr(u8)]
pub enum Lane {
    /// No lane.
    Any,
    /// To the right.
    East,
    /// Down.
    South,
    /// To the left.
    West,
    /// Up.
    North,
}

impl Lane {
    /// The nearest to a direction with y up; None for no direction.
    pub fn along([x, y]: [f64; 2]) -> Option<Self> {
        let (along, forward, back) = if x.abs() >= y.abs() {
            (x, Self::East, Self::West)
        } else {
            (y, Self::North, Self::South)
        };
        (along != 0.0).then_some(if along > 0.0 { forward } else { back })
    }
}

/// What happens at a station.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StationKind {
    /// A load is taken on.
    PickUp,
    /// A load is delivered.
    DropOff,
    /// A robot of the fleet charges its battery.
    Charger,
    /// A robot of the fleet waits for work.
    Parking,
    /// A lift's cabin on one level. It follows from the lift, and is not edited as a station.
    Lift,
}

impl StationKind {
    /// Those that every floor has, in the order of a task.
    pub const ALL: [Self; 2] = [Self::PickUp, Self::DropOff];
    /// Those, and the others that a user places.
    pub const EVERY: [Self; 4] = [Self::PickUp, Self::DropOff, Self::Charger, Self::Parking];

    /// As users read it.
    pub fn label(self) -> &'static str {
        match self {
            Self::PickUp => "pick-up",
            Self::DropOff => "drop-off",
            Self::Charger => "charger",
            Self::Parking => "parking",
            Self::Lift => "lift",
        }
    }
}

/// An area where agents take or leave loads.
#[derive(Clone, Debug, PartialEq)]
pub struct Station {
    /// Unique on its floor.
    pub name: String,
    /// What happens there.
    pub kind: StationKind,
    /// The indices of its area, ascending; never empty, and all `Free`.
    pub pixels: Vec<u32>,
    /// How it serves the fleet.
    pub service: Service,
}

impl Station {
    /// With the usual service.
    pub fn new(name: String, kind: StationKind, pixels: Vec<u32>) -> Self {
        Self {
            name,
            kind,
            pixels,
            service: Service::default(),
        }
    }
}

/// In metres: more than rounding moves a point that lies on the edge of a pixel.
const NUDGE: f64 = 1e-6;

/// The `speed` of a pixel outside every slow zone.
pub const FULL_SPEED: u8 = 100;

/// A raster of the building, with its zones and stations.
#[derive(Clone, Debug, PartialEq)]
pub struct Floor {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// Metres per pixel.
    pub resolution: f64,
    /// The lower left corner in the ROS map frame: x, y and yaw in radians.
    pub origin: [f64; 3],
    /// Row-major from the top left.
    pub cells: Vec<Cell>,
    /// Percent of full speed per pixel, 1..=100.
    pub speed: Option<Vec<u8>>,
    /// For each pixel; None if no lane is painted.
    pub lanes: Option<Vec<Lane>>,
    /// For each pixel, whether loaded robots must keep off it, as under stored shelves.
    pub empty_only: Option<Vec<bool>>,
    /// Of every kind, with the lifts' cabins last.
    pub stations: Vec<Station>,
    /// Empty for a plan of one level that has no name.
    pub(crate) named_levels: Vec<Level>,
    /// In the order of their names.
    pub lifts: Vec<Lift>,
    /// What to say of it beside any result.
    pub provenance: Provenance,
}

/// Floor metres to the ROS map frame, for a floor whose corner is at x, y and a yaw.
pub fn to_world([origin_x, origin_y, yaw]: [f64; 3], [x, y]: [f64; 2]) -> [f64; 2] {
    let (sin, cos) = yaw.sin_cos();
    [origin_x + cos * x - sin * y, origin_y + sin * x + cos * y]
}

pub(crate) fn from_world([origin_x, origin_y, yaw]: [f64; 3], [x, y]: [f64; 2]) -> [f64; 2] {
    let (sin, cos) = yaw.sin_cos();
    let (x, y) = (x - origin_x, y - origin_y);
    [cos * x + sin * y, cos * y - sin * x]
}

impl Floor {
    /// A floor at the origin, with no layers and no stations.
    pub fn new(width: u32, height: u32, resolution: f64, cells: Vec<Cell>) -> Self {
        assert_eq!(cells.len(), width as usize * height as usize);
        Self {
            width,
            height,
            resolution,
            origin: [0.0; 3],
            cells,
            speed: None,
            lanes: None,
            empty_only: None,
            stations: Vec::new(),
            named_levels: Vec::new(),
            lifts: Vec::new(),
            provenance: Provenance::default(),
        }
    }

    /// Whether the pixel in column `x` and row `y` (from the top) can be entered. None outside can.
    pub fn is_free(&self, x: impl Into<i64>, y: impl Into<i64>) -> bool {
        self.index(x.into(), y.into())
            .is_some_and(|index| self.cells[index] == Cell::Free)
    }

    /// The index of a column and a row, if they are on the floor.
    pub fn index(&self, x: i64, y: i64) -> Option<usize> {
        let (width, height) = (i64::from(self.width), i64::from(self.height));
        ((0..width).contains(&x) && (0..height).contains(&y)).then(|| (y * width + x) as usize)
    }

    /// Width and height in metres.
    pub fn size(&self) -> [f64; 2] {
        [self.width, self.height].map(|pixels| f64::from(pixels) * self.resolution)
    }

    /// The area that can be entered, reachable or not, in m².
    pub fn free_area(&self) -> f64 {
        let free = self.cells.iter().filter(|&&cell| cell == Cell::Free);
        free.count() as f64 * self.resolution * self.resolution
    }

    /// Which pixels can be entered.
    pub fn free_mask(&self) -> Vec<bool> {
        self.cells.iter().map(|&cell| cell == Cell::Free).collect()
    }

    /// Floor metres to the ROS map frame, as if all of the floor were its first level.
    pub fn to_world(&self, point: [f64; 2]) -> [f64; 2] {
        to_world(self.origin, point)
    }

    /// A point in floor metres as a message names it: in the ROS map frame, as all outputs are.
    pub fn describe(&self, point: [f64; 2]) -> String {
        let level = &self.levels()[self.level_at(point)];
        let [x, y] = level.to_world(point);
        match self.has_levels() {
            true => format!("x {x:.1} m, y {y:.1} m on level {}", level.name),
            false => format!("x {x:.1} m, y {y:.1} m"),
        }
    }

    /// The ROS map frame to floor metres.
    pub fn from_world(&self, point: [f64; 2]) -> [f64; 2] {
        from_world(self.origin, point)
    }

    /// Floor metres to fractional columns and rows from the top left corner.
    pub fn to_pixels(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [
            x / self.resolution,
            f64::from(self.height) - y / self.resolution,
        ]
    }

    /// Fractional columns and rows from the top left corner to floor metres.
    pub fn to_metres(&self, [column, row]: [f64; 2]) -> [f64; 2] {
        [
            column * self.resolution,
            (f64::from(self.height) - row) * self.resolution,
        ]
    }

    /// The index of the pixel under a point in floor metres.
    pub fn pixel_at(&self, point: [f64; 2]) -> Option<usize> {
        let [column, row] = self.to_pixels(point);
        self.index(column.floor() as i64, row.floor() as i64)
    }

    /// The centre of a pixel in floor metres.
    pub fn pixel_centre(&self, index: u32) -> [f64; 2] {
        self.to_metres([index % self.width, index / self.width].map(|at| f64::from(at) + 0.5))
    }

    /// The station under a point in floor metres.
    pub fn station_at(&self, point: [f64; 2]) -> Option<&Station> {
        let pixel = self.pixel_at(point)? as u32;
        self.stations
            .iter()
            .find(|station| station.pixels.binary_search(&pixel).is_ok())
    }

    /// Whether a point in floor metres is on a station. One on an edge counts as below it and to its right.
    pub fn is_on(&self, station: &Station, [x, y]: [f64; 2]) -> bool {
        let pixel = self.pixel_at([x + NUDGE, y - NUDGE]);
        pixel.is_some_and(|pixel| station.pixels.binary_search(&(pixel as u32)).is_ok())
    }

    /// Whether all pixels on the line between two points in floor metres can be entered.
    pub fn is_in_sight(&self, from: [f64; 2], to: [f64; 2]) -> bool {
        let [from, to] =
            [from, to].map(|[x, y]| DVec2::from(self.to_pixels([x + NUDGE, y - NUDGE])));
        let samples = (2.0 * from.distance(to)) as u32 + 1;
        (0..=samples).all(|sample| {
            let at = from
                .lerp(to, f64::from(sample) / f64::from(samples))
                .floor();
            self.is_free(at.x as i64, at.y as i64)
        })
    }

    /// The centre of the station's pixel that is nearest to its own, in floor metres.
    pub fn innermost_point(&self, station: &Station) -> [f64; 2] {
        let centre = DVec2::from(self.station_centre(station));
        let points = station.pixels.iter().map(|&pixel| self.pixel_centre(pixel));
        let nearest =
            points.min_by_key(|&point| (centre.distance(point.into()) / NUDGE).round() as u64);
        nearest.unwrap_or(centre.into())
    }

    /// The lower left and upper right corners of a station's area, in floor metres.
    pub fn station_bounds(&self, station: &Station) -> [[f64; 2]; 2] {
        let (mut low, mut high) = ([u32::MAX; 2], [0; 2]);
        for pixel in &station.pixels {
            let (column, row) = (pixel % self.width, pixel / self.width);
            low = [low[0].min(column), low[1].min(row)];
            high = [high[0].max(column + 1), high[1].max(row + 1)];
        }
        [[low[0], high[1]], [high[0], low[1]]].map(|corner| self.to_metres(corner.map(f64::from)))
    }

    /// How many robots of a diameter a station serves at once: its capacity, or as many as fit.
    pub fn capacity_of(&self, station: &Station, diameter: f64) -> usize {
        let [low, high] = self.station_bounds(station);
        // Drawn edges are a pixel out at most, which must not cost a row of robots.
        let slack = self.resolution.min(diameter / 4.0) + NUDGE;
        let fitting = |axis: usize| (((high[axis] - low[axis] + slack) / diameter) as usize).max(1);
        station
            .service
            .capacity
            .map_or(fitting(0) * fitting(1), |capacity| capacity as usize)
    }

    /// The middle of a station's bounds, in floor metres.
    pub fn station_centre(&self, station: &Station) -> [f64; 2] {
        let [low, high] = self.station_bounds(station);
        [low[0].midpoint(high[0]), low[1].midpoint(high[1])]
    }

    /// The first of "pick-up 1", "pick-up 2", … that no station has.
    pub fn unused_station_name(&self, kind: StationKind) -> String {
        (1..)
            .map(|number| format!("{} {number}", kind.label()))
            .find(|name| self.stations.iter().all(|station| station.name != *name))
            .expect("there are more numbers than stations")
    }

    /// A floor drawn in text: `#` wall, `?` unknown, `x` keep-out, `P` and `D` free pixels of one
    /// pick-up and one drop-off, anything else free.
    #[cfg(any(test, feature = "testing"))]
    pub fn from_text(rows: &[&str], resolution: f64) -> Self {
        let marks = rows.concat().into_bytes();
        let cells = marks.iter().map(|mark| match mark {
            b'#' => Cell::Wall,
            b'?' => Cell::Unknown,
            b'x' => Cell::KeepOut,
            _ => Cell::Free,
        });
        let (width, height) = (rows[0].len() as u32, rows.len() as u32);
        let mut floor = Self::new(width, height, resolution, cells.collect());
        for (kind, mark) in StationKind::ALL.into_iter().zip(*b"PD") {
            let pixels: Vec<u32> = (0..width * height)
                .filter(|&pixel| marks[pixel as usize] == mark)
                .collect();
            if !pixels.is_empty() {
                let name = floor.unused_station_name(kind);
                floor.stations.push(Station::new(name, kind, pixels));
            }
        }
        floor
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn metres_start_at_the_lower_left_and_rows_at_the_top() {
        let floor = Floor::from_text(&["#PP", "..?"], 0.5);
        assert!(!floor.is_free(0, 0) && floor.is_free(0, 1) && !floor.is_free(-1, 1));
        assert_eq!(floor.pixel_at([0.1, 0.1]), Some(3));
        assert_eq!(floor.pixel_centre(2), [1.25, 0.75]);
        assert_eq!(floor.free_area(), 1.0);
        let bounds = floor.station_bounds(&floor.stations[0]);
        assert_eq!(bounds, [[0.5, 0.5], [1.5, 1.0]]);
    }

    #[test]
    fn the_map_frame_is_moved_and_turned_by_the_origin() {
        let mut floor = Floor::from_text(&["."], 1.0);
        floor.origin = [10.0, 20.0, std::f64::consts::FRAC_PI_2];
        let [x, y] = floor.to_world([2.0, 1.0]);
        assert!((x - 9.0).abs() < 1e-12 && (y - 22.0).abs() < 1e-12);
        let [x, y] = floor.from_world([9.0, 22.0]);
        assert!((x - 2.0).abs() < 1e-12 && (y - 1.0).abs() < 1e-12);
    }
}

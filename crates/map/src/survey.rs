//! Where a robot of some width can get to, and a picture of that.

use std::collections::BTreeMap;

use image::RgbImage;
use rayon::prelude::*;

use super::raster::{Regions, dilate, morphology, regions, shrunk, squared_distances};
use super::{Cell, Floor, Station, StationKind};

/// What a pixel is to a robot. Where a picture is too small to show all, the later class wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// Open floor.
    Free,
    /// Not seen by a scan, or outside the building.
    Unknown,
    /// Free, but cut off from the rest.
    Unreachable,
    /// Forbidden by a mask or an edit.
    KeepOut,
    /// Part of a pick-up.
    PickUp,
    /// Part of a drop-off.
    DropOff,
    /// Free, but a robot does not fit.
    TooNarrow,
    /// An obstacle.
    Wall,
}

impl Class {
    /// Each with its label, in the order of a legend.
    pub const LEGEND: [(Self, &str); 8] = [
        (Self::Free, "Free"),
        (Self::Wall, "Wall"),
        (Self::Unknown, "Unknown"),
        (Self::Unreachable, "Unreachable"),
        (Self::TooNarrow, "Too narrow"),
        (Self::KeepOut, "Keep-out"),
        (Self::PickUp, "Pick-up"),
        (Self::DropOff, "Drop-off"),
    ];

    /// Stations are blue and orange as in the window, and no two classes differ only in red and green.
    pub fn colour(self) -> [u8; 3] {
        match self {
            Self::Free => [250, 250, 248],
            Self::Unknown => [150, 150, 150],
            Self::Unreachable => [182, 210, 242],
            Self::KeepOut => [160, 50, 70],
            Self::PickUp => [30, 120, 220],
            Self::DropOff => [224, 120, 10],
            Self::TooNarrow => [250, 222, 60],
            Self::Wall => [28, 32, 40],
        }
    }
}

/// Where on a floor a robot of some width can go.
pub struct Survey {
    width: u32,
    classes: Vec<Class>,
    /// The stations that the robot cannot reach from most of the others.
    pub cut_off: Vec<String>,
    robot_width: f64,
}

impl Survey {
    /// The robot is a disc, `robot_width` metres across, and ignores one-way lanes.
    pub fn new(floor: &Floor, robot_width: f64) -> Self {
        let (width, height) = (floor.width, floor.height);
        let radius = (robot_width / floor.resolution / 2.0).min(f64::from(width.min(height)));
        let free = floor.free_mask();
        let mut blocked: Vec<bool> = free.iter().map(|free| !free).collect();
        let fits = (radius * radius).ceil().max(1.0) as u32;
        let centres: Vec<bool> = squared_distances(&blocked, width, height)
            .into_iter()
            .map(|squared| squared >= fits)
            .collect();
        let rooms = regions(&free, width, height);
        let (driven, cut_off) =
            driven_area(floor, &regions(&centres, width, height), &rooms, radius);
        // The diagonal, so that the corners of a room do not count as narrow passages.
        let swept = dilate(&driven, width, radius * 2f64.sqrt() + 1.0);
        if radius >= 1.5 {
            morphology::bridge_gaps(&mut blocked, width, 2 * (radius as u32 - 1));
        }
        let bridged = blocked;

        let mut served = vec![false; rooms.sizes.len()];
        for station in &floor.stations {
            served[rooms.labels[station.pixels[0] as usize] as usize] = true;
        }
        let mut classes: Vec<Class> = (floor.cells.par_iter().enumerate())
            .map(|(pixel, cell)| match cell {
                Cell::Wall => Class::Wall,
                Cell::Unknown => Class::Unknown,
                Cell::KeepOut => Class::KeepOut,
                Cell::Free if !served[rooms.labels[pixel] as usize] => Class::Unreachable,
                Cell::Free if bridged[pixel] || !swept[pixel] => Class::TooNarrow,
                Cell::Free => Class::Free,
            })
            .collect();
        for station in &floor.stations {
            for &pixel in &station.pixels {
                classes[pixel as usize] = match station.kind {
                    StationKind::PickUp => Class::PickUp,
                    StationKind::DropOff => Class::DropOff,
                };
            }
        }
        Self {
            width,
            classes,
            cut_off,
            robot_width,
        }
    }

    /// The pixels of any of these classes.
    pub fn count(&self, classes: &[Class]) -> u64 {
        let matching = self
            .classes
            .par_iter()
            .filter(|class| classes.contains(class));
        matching.count() as u64
    }

    /// The free pixels that are joined to a station, however narrowly.
    pub fn reachable(&self) -> u64 {
        self.count(&[Class::Free, Class::TooNarrow, Class::PickUp, Class::DropOff])
    }

    /// A sentence on the stations that are cut off, if any are.
    pub fn warning(&self) -> Option<String> {
        const NAMED: usize = 5;
        let named = self.cut_off[..self.cut_off.len().min(NAMED)].join(", ");
        let others = match self.cut_off.len() {
            0 => return None,
            1..=NAMED => String::new(),
            count => format!(" and {} more", count - NAMED),
        };
        Some(format!(
            "a robot {} m wide cannot reach {named}{others} from the other stations",
            self.robot_width
        ))
    }

    /// The classes in their colours, shrunk by a whole factor to at most `max_side` pixels.
    pub fn picture(&self, max_side: u32) -> RgbImage {
        shrunk(
            &self.classes,
            self.width,
            max_side,
            Class::max,
            Class::colour,
        )
    }
}

/// Where the robot's centre can be among the most stations, and the names of the other stations.
fn driven_area(
    floor: &Floor,
    drivable: &Regions,
    rooms: &Regions,
    radius: f64,
) -> (Vec<bool>, Vec<String>) {
    let serving = |station: &Station| {
        // A robot serves a station that it touches, which may be a strip along a wall.
        let room = rooms.labels[station.pixels[0] as usize];
        let [[left, bottom], [right, top]] = (floor.station_bounds(station))
            .map(|corner| floor.to_pixels(corner).map(|at| at.round() as i64));
        let reach = radius as i64;
        let mut labels: Vec<u32> = (top - reach..bottom + reach)
            .flat_map(|y| (left - reach..right + reach).filter_map(move |x| floor.index(x, y)))
            .filter(|&pixel| rooms.labels[pixel] == room)
            .map(|pixel| drivable.labels[pixel])
            .filter(|&label| label != Regions::NONE)
            .collect();
        labels.sort_unstable();
        labels.dedup();
        labels
    };
    let served: Vec<Vec<u32>> = floor.stations.par_iter().map(serving).collect();
    let mut stations_of = BTreeMap::<u32, usize>::new();
    for &label in served.iter().flatten() {
        *stations_of.entry(label).or_default() += 1;
    }
    let main = (stations_of.into_iter())
        .max_by_key(|&(label, stations)| (stations, drivable.sizes[label as usize]))
        .map(|(label, _)| label);
    let cut_off = (floor.stations.iter().zip(served))
        .filter(|(_, labels)| main.is_none_or(|main| !labels.contains(&main)))
        .map(|(station, _)| station.name.clone());
    let driven = drivable.labels.iter().map(|&label| Some(label) == main);
    (driven.collect(), cut_off.collect())
}

//! Where a robot of some width can get to, and a picture of that.

use anyhow::Result;
use image::RgbImage;
use rayon::prelude::*;

use super::raster::{Regions, dilate, morphology, regions, shrunk, squared_distances};
use super::roadmap::{Body, Roadmap, explain_gap};
use super::{Cell, Crop, Floor, StationKind};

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
    /// Part of a charger or a parking place.
    Standby,
    /// Part of a lift's cabin.
    Lift,
    /// Free, but a robot does not fit.
    TooNarrow,
    /// An obstacle.
    Wall,
}

impl Class {
    /// Each with its label, in the order of a legend.
    pub const LEGEND: [(Self, &str); 10] = [
        (Self::Free, "Free"),
        (Self::Wall, "Wall"),
        (Self::Unknown, "Unknown"),
        (Self::Unreachable, "Unreachable"),
        (Self::TooNarrow, "Too narrow"),
        (Self::KeepOut, "Keep-out"),
        (Self::PickUp, "Pick-up"),
        (Self::DropOff, "Drop-off"),
        (Self::Standby, "Charger, parking"),
        (Self::Lift, "Lift"),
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
            Self::Standby => [70, 70, 150],
            Self::Lift => [0, 20, 240],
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
    /// What keeps it from the first of those.
    gap: Option<String>,
    robot_width: f64,
}

impl Survey {
    /// It goes by the fleet's roadmap, and ignores one-way lanes.
    pub fn new(floor: &Floor, body: Body) -> Result<Self> {
        let (roadmap, robot_width) = (Roadmap::new(floor, body)?, body.width);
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
        let driven = driven_area(floor, &regions(&centres, width, height), &roadmap);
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
                    StationKind::Charger | StationKind::Parking => Class::Standby,
                    StationKind::Lift => Class::Lift,
                };
            }
        }
        let cut_off = roadmap.cut_off();
        let reached = (0..floor.stations.len()).find(|station| !cut_off.contains(station));
        let ends = reached
            .or(cut_off.get(1).copied())
            .zip(cut_off.first().copied());
        Ok(Self {
            width,
            classes,
            gap: ends.map(|(from, to)| {
                explain_gap(floor, body, [&floor.stations[from], &floor.stations[to]])
            }),
            cut_off: cut_off
                .iter()
                .map(|&station| floor.stations[station].name.clone())
                .collect(),
            robot_width,
        })
    }

    /// Keeps the classes of one part of the floor, such as a level.
    pub fn crop(&mut self, window: Crop) {
        (self.classes, self.width) = (window.cut(&self.classes, self.width), window.width);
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
        self.count(&[
            Class::Free,
            Class::TooNarrow,
            Class::PickUp,
            Class::DropOff,
            Class::Standby,
            Class::Lift,
        ])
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
        let gap = self
            .gap
            .as_ref()
            .map_or(String::new(), |gap| format!(": {gap}"));
        Some(format!(
            "a robot {} m wide cannot reach {named}{others} from the other stations{gap}",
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

/// Where the robot's centre can be: the regions that hold the roadmap's main part.
fn driven_area(floor: &Floor, drivable: &Regions, roadmap: &Roadmap) -> Vec<bool> {
    let (main, mut is_driven) = (roadmap.main_part(), vec![false; drivable.sizes.len()]);
    let nodes = roadmap
        .nodes
        .iter()
        .zip(&roadmap.parts)
        .filter(|&(_, &part)| Some(roadmap.with_lifts(part)) == main);
    for pixel in nodes.filter_map(|(node, _)| floor.pixel_at(node.ports[0])) {
        if let Some(is_driven) = is_driven.get_mut(drivable.labels[pixel] as usize) {
            *is_driven = true;
        }
    }
    let is_driven = |&label: &u32| is_driven.get(label as usize) == Some(&true);
    drivable.labels.iter().map(is_driven).collect()
}

//! Telling a building from the blank page round it, even where its doors are drawn open.
//!
//! The outside is all that a disc can sweep when it comes from beyond the image's edge. The disc
//! must be too large for the doors, and is chosen to leave the largest room that it cannot enter.

mod disc;
mod frame;

use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;

use super::raster::{Bounds, regions};
use super::settings::{OUTSIDE, ROBOT_WIDTH};
use super::{Cell, Floor, Plan, StationKind};
use disc::Disc;
use frame::within_a_frame;

/// The disc's radii, as shares of the side of a square of the image's area.
const RADII: [f64; 4] = [0.0, 0.015, 0.03, 0.06];
/// The same for the area of what is drawn, of which the building may be a small part.
const DRAWING_RADII: [f64; 6] = [0.0, 0.006, 0.015, 0.03, 0.06, 0.1];
/// The least shares of the image, or of the drawing, that a building and the open middle of its
/// largest room cover. Less than that is more likely a rack or a pen on an open floor.
const BUILDING_SHARE: f64 = 0.25;
const ROOM_SHARE: f64 = 0.06;
/// A building is at least this many robots wide, which no rack is.
const MIN_BUILDING_WIDTH: f64 = 8.0;
/// The shares of the image's edge that are free round a blank page, where a dimension line may
/// touch it here and there, and round a closely cropped building that is not a rectangle.
const BLANK_EDGE: f64 = 0.95;
const OPEN_EDGE: f64 = 0.1;

/// What is known of the space round a plan's building.
pub(crate) enum Page {
    /// There is none, or it is to stay floor.
    Unneeded,
    /// The user has asked for it to be blocked.
    Blocked(Vec<bool>),
    Found(Vec<bool>),
    /// Why the building cannot be told from it, and what to set.
    Unclear(String),
}

impl Page {
    pub(crate) fn of(floor: &Floor, plan: &Plan, params: &Params) -> Self {
        let whole = Bounds {
            low: [0; 2],
            high: [floor.width, floor.height],
        };
        let min_width = MIN_BUILDING_WIDTH * params.number(&ROBOT_WIDTH) / floor.resolution;
        match params.choice(&OUTSIDE) {
            "free" => return Self::Unneeded,
            "blocked" => {
                let disc = Disc::best(floor, &RADII, whole);
                let small = (f64::from(disc.room) < ROOM_SHARE * whole.area())
                    .then(|| in_drawing(floor, &DRAWING_RADII, 0.0))
                    .flatten();
                return Self::Blocked(
                    small.map_or_else(|| disc.outside(floor), |building| building.outside),
                );
            }
            _ => {}
        }
        let edge = free_share_of_edge(floor);
        if plan.is_grid {
            // A benchmark's map is often open all round, so only a closed wall counts.
            let closed = (edge >= BLANK_EDGE && floor.stations.is_empty())
                .then(|| in_drawing(floor, &[0.0], min_width));
            return closed
                .flatten()
                .filter(|building| building.share > 0.9)
                .map_or(Self::Unneeded, |building| Self::Found(building.outside));
        }
        // What a scan shows as free up to its edge, a robot has seen.
        let is_scan = plan.ros.is_some() && floor.cells.contains(&Cell::Unknown);
        if is_scan && edge < BLANK_EDGE {
            return Self::Unneeded;
        }
        let outside = if edge >= BLANK_EDGE {
            filling_the_image(floor, whole)
                .or_else(|| Some(in_drawing(floor, &DRAWING_RADII, min_width)?.outside))
        } else if edge >= OPEN_EDGE {
            let building = in_drawing(floor, &DRAWING_RADII, min_width);
            building
                .filter(|it| it.share > 0.9 && it.area >= BUILDING_SHARE * whole.area())
                .map(|it| it.outside)
        } else {
            None
        };
        let is_closed = outside.is_some() || edge < OPEN_EDGE;
        match (
            outside,
            (is_closed && !has_both_kinds(floor))
                .then(|| within_a_frame(floor, min_width))
                .flatten(),
        ) {
            (_, Some(page)) => page,
            (Some(outside), None) => Self::Found(outside),
            (None, None) if is_closed || floor.cells.iter().all(|&cell| cell == Cell::Free) => {
                Self::Unneeded
            }
            (None, None) => Self::Unclear(
                "no outer wall was found, so the whole picture is floor and generated stations \
                 may be outside the building. If it has one, close its openings with close_gaps or \
                 set outside=blocked; outside=free says that all of it is floor"
                    .to_owned(),
            ),
        }
    }

    /// For each pixel, whether it is outside.
    pub(crate) fn outside(&self) -> Option<&[bool]> {
        match self {
            Self::Blocked(outside) | Self::Found(outside) => Some(outside),
            Self::Unneeded | Self::Unclear(_) => None,
        }
    }

    /// Makes the outside unknown, unless the plan's own stations say where the work is.
    pub(crate) fn block(self, floor: &mut Floor, progress: &Progress) {
        let is_asked_for = matches!(self, Self::Blocked(_));
        let outside = match self {
            Self::Blocked(outside) => outside,
            _ if has_both_kinds(floor) => return,
            Self::Found(outside)
                if floor
                    .stations
                    .iter()
                    .all(|station| !outside[station.pixels[0] as usize]) =>
            {
                outside
            }
            Self::Unclear(warning) => return progress.warn(warning),
            _ => return,
        };
        let mut runs: Vec<std::ops::Range<u32>> = Vec::new();
        for ((pixel, cell), outside) in (0..).zip(&mut floor.cells).zip(outside) {
            if outside && *cell == Cell::Free {
                *cell = Cell::Unknown;
                match runs.last_mut().filter(|run| run.end == pixel) {
                    Some(run) => run.end += 1,
                    None => runs.push(pixel..pixel + 1),
                }
            }
        }
        floor.trim_stations();
        if !is_asked_for && !runs.is_empty() {
            floor.provenance.outside = runs.into();
            progress.warn(TAKEN_FOR_OUTSIDE);
        }
    }
}

pub(crate) const TAKEN_FOR_OUTSIDE: &str = "the blank page round the drawing is taken to be \
 outside the building; outside=free makes it floor";

fn has_both_kinds(floor: &Floor) -> bool {
    StationKind::ALL
        .into_iter()
        .all(|kind| floor.has_station(kind))
}

fn free_share_of_edge(floor: &Floor) -> f64 {
    let (right, bottom) = (floor.width - 1, floor.height - 1);
    let rows = (0..=right).flat_map(|x| [(x, 0), (x, bottom)]);
    let edge = rows.chain((0..=bottom).flat_map(|y| [(0, y), (right, y)]));
    edge.clone().filter(|&(x, y)| floor.is_free(x, y)).count() as f64 / edge.count() as f64
}

/// The outside of a building that covers much of its image.
fn filling_the_image(floor: &Floor, whole: Bounds) -> Option<Vec<bool>> {
    let disc = Disc::best(floor, &RADII, whole);
    let outside =
        (f64::from(disc.room) >= ROOM_SHARE * whole.area()).then(|| disc.outside(floor))?;
    let inside = outside.iter().filter(|&&outside| !outside).count();
    (inside as f64 >= BUILDING_SHARE * whole.area()).then_some(outside)
}

/// The largest thing on a page that has a room.
struct Building {
    outside: Vec<bool>,
    bounds: Bounds,
    /// In pixels, and as a share of all that is drawn or enclosed.
    area: f64,
    share: f64,
}

/// Judges a building against what is drawn, and so whatever the size of the margin.
fn in_drawing(floor: &Floor, radii: &[f64], min_width: f64) -> Option<Building> {
    let ink = (0..)
        .zip(&floor.cells)
        .filter(|(_, cell)| **cell != Cell::Free);
    let drawing = Bounds::of(ink.map(|(pixel, _)| pixel), floor.width);
    let disc = (drawing.area() > 0.0)
        .then(|| Disc::best(floor, radii, drawing))
        .filter(|disc| disc.room > 0)?;
    let outside = disc.outside(floor);
    let inside: Vec<bool> = outside
        .iter()
        .zip(&floor.cells)
        .map(|(outside, cell)| !outside || *cell != Cell::Free)
        .collect();
    let parts = regions(&inside, floor.width, floor.height);
    let largest = parts.largest()?;
    let own = (0..)
        .zip(&parts.labels)
        .filter(|(_, label)| **label == largest);
    let bounds = Bounds::of(own.map(|(pixel, _)| pixel), floor.width);
    let (area, all) = (
        f64::from(parts.sizes[largest as usize]),
        parts.sizes.iter().copied().map(f64::from).sum::<f64>(),
    );
    let room = f64::from(disc.room);
    let is_the_main_thing = area >= all / 2.0 && room >= ROOM_SHARE * area;
    let is_one_of_several =
        all >= BUILDING_SHARE * drawing.area() && room >= ROOM_SHARE * drawing.area();
    (f64::from(bounds.short_side()) >= min_width && (is_the_main_thing || is_one_of_several))
        .then_some(Building {
            outside,
            bounds,
            area,
            share: area / all,
        })
}

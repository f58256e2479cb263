//! Telling a building from the blank page round it, even where its doors are drawn open.
//!
//! The outside is all that a disc can sweep when it comes from beyond the image's edge. The disc
//! must be too large for the doors, and is chosen to leave the largest room that it cannot enter.

mod disc;
mod frame;

use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;

use super::raster::{Bounds, Regions, regions};
use super::settings::{OUTSIDE, ROBOT_WIDTH};
use super::{Cell, Floor, Plan, StationKind};
use disc::Disc;
use frame::{Framed, within_a_border, within_a_frame};

/// The disc's radii, as shares of the side of a square of the image's area.
const RADII: [f64; 4] = [0.0, 0.015, 0.03, 0.06];
/// The same for the area of what is drawn, of which the building may be a small part.
const DRAWING_RADII: [f64; 7] = [0.0, 0.006, 0.015, 0.03, 0.06, 0.12, 0.22];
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
/// Rack-sized things that stand round a room on an open floor, where a page has a title at most.
const MIN_RACKS: usize = 3;

const NO_OUTER_WALL: &str = "no outer wall was found, so the whole picture is floor and generated \
    stations may be outside the building. outside=blocked keeps them within what is drawn, and \
    outside=free says that all of it is floor";
const FRAME_PASSED_OVER: &str = "the outermost line is taken for the frame of the sheet, and the \
    building for what is drawn more boldly in it; outside=free makes the space between them floor";

/// What is known of the space round a plan's building.
#[derive(Default)]
pub(crate) struct Page {
    /// For each pixel, whether it is outside; None if there is no page, or it is to stay floor.
    pub(crate) outside: Option<Vec<bool>>,
    is_asked_for: bool,
    /// What may have been judged wrongly, and what to set.
    doubt: Option<String>,
}

impl Page {
    pub(crate) fn of(floor: &Floor, plan: &Plan, params: &Params) -> Self {
        let whole = Bounds {
            low: [0; 2],
            high: [floor.width, floor.height],
        };
        let min_width = MIN_BUILDING_WIDTH * params.number(&ROBOT_WIDTH) / floor.resolution;
        let found = |outside| Self {
            outside,
            ..Self::default()
        };
        match params.choice(&OUTSIDE) {
            "free" => return Self::default(),
            "blocked" => {
                return Self {
                    is_asked_for: true,
                    ..found(Some(at_any_rate(floor, whole)))
                };
            }
            _ => {}
        }
        let edge = free_share_of_edge(floor);
        let building = || in_drawing(floor, &DRAWING_RADII, min_width);
        if plan.is_grid {
            // A benchmark's map is often open all round, so only a building that is all of it counts.
            let building = (edge >= BLANK_EDGE && floor.stations.is_empty())
                .then(building)
                .flatten();
            return found(building.filter(|it| it.share > 0.9).map(|it| it.outside));
        }
        // What a scan shows as free up to its edge, a robot has seen.
        if plan.ros.is_some() && edge < BLANK_EDGE && floor.cells.contains(&Cell::Unknown) {
            return found(within_a_border(floor, min_width));
        }
        let framed = (!plan.has_named_walls()).then(|| within_a_frame(floor, min_width));
        let doubt = match framed.flatten() {
            Some(Framed::Surely(building)) => {
                return Self {
                    doubt: Some(FRAME_PASSED_OVER.to_owned()),
                    ..found(Some(building.outside))
                };
            }
            Some(Framed::Perhaps(building)) => Some(may_be_a_frame(floor, building.bounds)),
            None => None,
        };
        let outside = if edge >= BLANK_EDGE {
            filling_the_image(floor, whole).or_else(|| Some(building()?.outside))
        } else if edge >= OPEN_EDGE {
            let fills = |it: &Building| it.share > 0.9 && it.area >= BUILDING_SHARE * whole.area();
            building().filter(fills).map(|it| it.outside)
        } else {
            None
        };
        let is_open = outside.is_none() && edge >= OPEN_EDGE && Bounds::of_ink(floor).area() > 0.0;
        Self {
            doubt: doubt.or(is_open.then(|| NO_OUTER_WALL.to_owned())),
            ..found(outside)
        }
    }

    /// Makes the outside unknown, unless the plan's own stations say where the work is.
    pub(crate) fn block(self, floor: &mut Floor, progress: &Progress) {
        let is_out = |pixel: u32| {
            self.outside
                .as_ref()
                .is_some_and(|outside| outside[pixel as usize])
        };
        let has_station_outside = floor
            .stations
            .iter()
            .any(|station| is_out(station.pixels[0]));
        if !self.is_asked_for && (has_both_kinds(floor) || has_station_outside) {
            return;
        }
        let mut runs: Vec<std::ops::Range<u32>> = Vec::new();
        for (pixel, cell) in (0..).zip(&mut floor.cells) {
            if *cell == Cell::Free && is_out(pixel) {
                *cell = Cell::Unknown;
                match runs.last_mut().filter(|run| run.end == pixel) {
                    Some(run) => run.end += 1,
                    None => runs.push(pixel..pixel + 1),
                }
            }
        }
        floor.trim_stations();
        if !self.is_asked_for && !runs.is_empty() {
            floor.provenance.outside = runs.into();
            progress.warn(TAKEN_FOR_OUTSIDE);
        }
        self.doubt
            .into_iter()
            .for_each(|doubt| progress.warn(doubt));
    }
}

fn may_be_a_frame(
    floor: &Floor,
    Bounds {
        low: [left, top],
        high,
    }: Bounds,
) -> String {
    let [right, bottom] = [floor.width - high[0], floor.height - high[1]];
    format!(
        "the outermost line is taken for the building's wall, but may be the frame of the sheet, \
         with the building inside it. If so, crop {left}, {top}, {right} and {bottom} more pixels \
         with crop_left, crop_top, crop_right and crop_bottom; outside=free says that it is a wall"
    )
}

/// The best guess at the outside, and where there is no room at all, what is beyond the drawing.
fn at_any_rate(floor: &Floor, whole: Bounds) -> Vec<bool> {
    let disc = Disc::best(floor, &RADII, whole);
    if f64::from(disc.room) >= ROOM_SHARE * whole.area() {
        return disc.outside(floor);
    }
    in_drawing(floor, &DRAWING_RADII, 0.0).map_or_else(
        || {
            let drawing = Bounds::of_ink(floor);
            (0..floor.cells.len() as u32)
                .map(|pixel| !drawing.overlaps(Bounds::of([pixel], floor.width)))
                .collect()
        },
        |building| building.outside,
    )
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
    let drawing = Bounds::of_ink(floor);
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
    let mut each = vec![Bounds::EMPTY; parts.sizes.len()];
    for (pixel, &label) in (0..)
        .zip(&parts.labels)
        .filter(|(_, label)| **label != Regions::NONE)
    {
        each[label as usize] = each[label as usize].with(pixel, floor.width);
    }
    let is_a_rack = |(bounds, &size): (&Bounds, &u32)| {
        let [length, depth] = [bounds.long_side(), size / bounds.long_side()].map(f64::from);
        length >= min_width && (min_width / MIN_BUILDING_WIDTH..min_width).contains(&depth)
    };
    (each
        .iter()
        .zip(&parts.sizes)
        .filter(|&part| is_a_rack(part))
        .count()
        < MIN_RACKS)
        .then_some(())?;
    let bounds = each[largest as usize];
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

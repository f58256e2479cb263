//! Telling the green and red that mark stations from those that are only ink.

use swarmfloor_base::progress::Progress;

use super::raster::{Bounds, regions};
use super::{Cell, Floor, Station, StationKind};

/// A shape that bends or points fills less of its bounding box than this, and a blob more.
const MIN_FILL: f64 = 0.7;
/// A straight stroke is this many times longer than it is thick.
const MIN_LINE_ASPECT: f64 = 40.0;
/// A smaller room than this, as a share of the largest, is a box in a legend.
const MAX_BOX_SHARE: f64 = 0.1;
/// An area that covers more of the floor than this is a zone, not a station.
const MAX_FLOOR_SHARE: f64 = 0.15;
/// A picture with fewer pixels on a side is a grid, in which a pixel can be a station.
const MIN_DRAWING_SIDE: u32 = 100;

/// What a coloured area looks like.
#[derive(Clone, Copy, PartialEq)]
enum Look {
    /// A rectangle or a disc of a station's size.
    Plain,
    /// The same, but thinner than half a robot.
    Slight,
    /// A line, or a letter.
    Stroke,
    /// An arrow, a dot or a whole zone, which is a station only on a plan that marks both kinds.
    Doubtful,
}

fn look_of(station: &Station, floor: &Floor, robot_pixels: f64, free_pixels: f64) -> Look {
    let bounds = Bounds::of(station.pixels.iter().copied(), floor.width);
    let (area, outline) = (station.pixels.len() as f64, perimeter(station, floor.width));
    let (thickness, is_sparse) = (2.0 * area / outline, area < MIN_FILL * bounds.area());
    let is_thin = thickness < robot_pixels / 2.0;
    let is_line = area > MIN_LINE_ASPECT * thickness.powi(2) && thickness < robot_pixels / 4.0;
    // The outline of a convex shape is as long as that of its bounding box.
    let is_letter = outline > 2.4 * f64::from(bounds.size().iter().sum::<u32>())
        && thickness < 2.0 * robot_pixels;
    let is_drawing = floor.width.max(floor.height) >= MIN_DRAWING_SIDE;
    let is_dot = f64::from(bounds.long_side()) <= robot_pixels;
    if is_line || (is_sparse && (is_thin || is_letter)) {
        Look::Stroke
    } else if is_drawing && (is_sparse || is_dot || area > MAX_FLOOR_SHARE * free_pixels) {
        Look::Doubtful
    } else if is_thin {
        Look::Slight
    } else {
        Look::Plain
    }
}

/// Drops lines, lettering, arrows and fills.
pub(crate) fn drop_artwork(floor: &mut Floor, robot_pixels: f64, progress: &Progress) {
    if floor.stations.is_empty() {
        return;
    }
    let free_pixels = floor.free_area() / floor.resolution.powi(2);
    let looks: Vec<_> = (floor.stations.iter())
        .map(|station| {
            (
                station.kind,
                look_of(station, floor, robot_pixels, free_pixels),
            )
        })
        .collect();
    let count = |kind, look| looks.iter().filter(|&&other| other == (kind, look)).count();
    let has_both = StationKind::ALL.into_iter().all(|kind| {
        looks
            .iter()
            .any(|&(other, look)| other == kind && look != Look::Stroke)
    });
    // Among lettering, a dot or an I is a letter too.
    let has_lettering = StationKind::ALL.map(|kind| {
        2 * count(kind, Look::Stroke) > count(kind, Look::Slight) + count(kind, Look::Doubtful)
    });
    let is_artwork = |&(kind, look): &(StationKind, Look)| match look {
        Look::Plain => false,
        Look::Stroke => true,
        Look::Doubtful if !has_both => true,
        Look::Slight | Look::Doubtful => has_lettering[usize::from(kind == StationKind::DropOff)],
    };
    let dropped: Vec<bool> = looks.iter().map(is_artwork).collect();
    drop_areas(
        floor,
        &dropped,
        "lines, lettering or other artwork",
        progress,
    );
}

/// One colour alone is as likely to be a drawing's own, such as that of its racks.
pub(crate) fn warn_of_one_colour(floor: &Floor, progress: &Progress) {
    let Some(first) = floor.stations.first() else {
        return;
    };
    if floor
        .stations
        .iter()
        .all(|station| station.kind == first.kind)
    {
        let colour = if first.kind == StationKind::PickUp {
            "green"
        } else {
            "red"
        };
        progress.warn(format!(
            "each {colour} area is taken for a {}, though the plan marks no station of the other \
             kind; if they are only part of the drawing, set station_colours=off",
            first.kind.label()
        ));
    }
}

/// Where a coloured area is.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// In a room of some size.
    Inside,
    /// Shut in a small box.
    Boxed,
    /// On the page round the building.
    Beside,
}

/// Drops the swatches of a legend: those beside the building, or all areas if none is in a room.
pub(crate) fn drop_legend(floor: &mut Floor, outside: Option<&[bool]>, progress: &Progress) {
    if floor.stations.is_empty() {
        return;
    }
    let is_outside = |pixel: usize| outside.is_some_and(|outside| outside[pixel]);
    let free: Vec<bool> = (floor.cells.iter().enumerate())
        .map(|(pixel, &cell)| cell == Cell::Free && !is_outside(pixel))
        .collect();
    let rooms = regions(&free, floor.width, floor.height);
    let Some(largest) = rooms.largest() else {
        return;
    };
    let hall = (0..)
        .zip(&rooms.labels)
        .filter(|&(_, &label)| label == largest);
    let hall = Bounds::of(hall.map(|(pixel, _)| pixel), floor.width);
    let place_of = |station: &Station| {
        let size = |pixel: &u32| {
            rooms
                .sizes
                .get(rooms.labels[*pixel as usize] as usize)
                .copied()
        };
        let is_apart = || {
            outside.is_some()
                && !Bounds::of(station.pixels.iter().copied(), floor.width).overlaps(hall)
        };
        match station.pixels.iter().filter_map(size).max() {
            None => Place::Beside,
            Some(room)
                if f64::from(room) >= MAX_BOX_SHARE * f64::from(rooms.sizes[largest as usize]) =>
            {
                Place::Inside
            }
            // A swatch fills its box, and a station in a small room does not.
            Some(room) if 2 * station.pixels.len() > room as usize && is_apart() => Place::Beside,
            Some(_) => Place::Boxed,
        }
    };
    let places: Vec<Place> = floor.stations.iter().map(place_of).collect();
    let at = |wanted: Place| {
        (floor.stations.iter().zip(&places))
            .filter(move |(_, place)| **place == wanted)
            .map(|(station, _)| station)
    };
    let beside = Bounds::of(
        at(Place::Beside).flat_map(|station| station.pixels.iter().copied()),
        floor.width,
    );
    // Stations on both sides of a pen are those of an open floor.
    if beside.overlaps(hall) && beside.long_side() > hall.short_side() {
        return;
    }
    let joined = regions(&floor.free_mask(), floor.width, floor.height);
    let in_hall = rooms
        .labels
        .iter()
        .position(|&label| label == largest)
        .map(|pixel| joined.labels[pixel]);
    // A yard's docks can be driven to, and a legend has one swatch of each kind.
    let is_a_key = StationKind::ALL.map(|kind| {
        at(Place::Beside)
            .filter(|station| station.kind == kind)
            .count()
    }) == [1; 2];
    let is_all_legend = !places.contains(&Place::Inside);
    let is_swatch = |(station, &place): (&Station, &Place)| {
        let is_cut_off = Some(joined.labels[station.pixels[0] as usize]) != in_hall;
        is_all_legend || (place == Place::Beside && (is_a_key || is_cut_off))
    };
    let dropped: Vec<bool> = floor.stations.iter().zip(&places).map(is_swatch).collect();
    drop_areas(floor, &dropped, "a legend", progress);
}

/// In sides of pixels.
fn perimeter(station: &Station, width: u32) -> f64 {
    let has = |pixel: u32| station.pixels.binary_search(&pixel).is_ok();
    let joins = |&pixel: &u32| {
        usize::from(!(pixel + 1).is_multiple_of(width) && has(pixel + 1))
            + usize::from(has(pixel + width))
    };
    (4 * station.pixels.len() - 2 * station.pixels.iter().map(joins).sum::<usize>()) as f64
}

fn drop_areas(floor: &mut Floor, dropped: &[bool], what: &str, progress: &Progress) {
    let count = dropped.iter().filter(|&&dropped| dropped).count();
    if count == 0 {
        return;
    }
    let mut dropped = dropped.iter();
    floor.stations.retain(|_| dropped.next() == Some(&false));
    for kind in StationKind::ALL {
        let own = floor
            .stations
            .iter_mut()
            .filter(|station| station.kind == kind);
        (1..)
            .zip(own)
            .for_each(|(number, station)| station.name = format!("{} {number}", kind.label()));
    }
    let areas = if count == 1 {
        "1 green or red area is".to_owned()
    } else {
        format!("{count} green or red areas are")
    };
    progress.warn(format!(
        "{areas} ignored as {what}, and read as floor; station_colours=on makes every such area a \
         station, and station_colours=off reads colours by their brightness"
    ));
}

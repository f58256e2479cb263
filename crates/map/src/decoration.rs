//! Telling the green and red that mark stations from those that are only ink.

use swarmfloor_base::progress::Progress;

use super::raster::{Bounds, regions};
use super::{Cell, Floor, Station, StationKind};

/// A stroke that bends fills less of its bounding box than this, and a blob more.
const MIN_FILL: f64 = 0.6;
/// A straight stroke is this many times longer than it is thick.
const MIN_LINE_ASPECT: f64 = 40.0;
/// A smaller room than this, as a share of the largest, is a box in a legend.
const MAX_BOX_SHARE: f64 = 0.1;

/// Drops lines, arrows and lettering.
pub(crate) fn drop_line_art(floor: &mut Floor, robot_pixels: f64, progress: &Progress) {
    // Whether each is thinner than a robot, and whether it is a stroke too.
    let shape = |station: &Station| {
        let (area, bounds) = (
            station.pixels.len() as f64,
            Bounds::of(station.pixels.iter().copied(), floor.width),
        );
        let thickness = 2.0 * area / perimeter(station, floor.width);
        let is_line =
            area / thickness > MIN_LINE_ASPECT * thickness && thickness < robot_pixels / 2.0;
        let is_thin = thickness < robot_pixels / 2.0;
        (
            is_thin,
            is_line || (is_thin && area < MIN_FILL * bounds.area()),
        )
    };
    let shapes: Vec<_> = floor.stations.iter().map(shape).collect();
    // Among lettering, a dot or an I is a letter too.
    let has_lettering = StationKind::ALL.map(|kind| {
        let own = || {
            (floor.stations.iter().zip(&shapes)).filter(move |(station, _)| station.kind == kind)
        };
        let strokes = own().filter(|(_, (_, is_stroke))| *is_stroke).count();
        3 * strokes > own().filter(|(_, (is_thin, _))| *is_thin).count()
    });
    let is_art = |(station, &(is_thin, is_stroke)): (&Station, _)| {
        is_stroke || (is_thin && has_lettering[usize::from(station.kind == StationKind::DropOff)])
    };
    let dropped: Vec<bool> = floor.stations.iter().zip(&shapes).map(is_art).collect();
    drop_areas(floor, &dropped, "lines or lettering", progress);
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
    // Stations on every side of a pen are those of an open floor.
    if beside.overlaps(hall) && beside.area() > hall.area() / 2.0 {
        return;
    }
    // A yard's docks are the only ones of their kind, and a legend repeats a kind that is inside.
    let is_repeated = |kind| {
        [Place::Inside, Place::Beside].map(|place| at(place).any(|station| station.kind == kind))
            == [true; 2]
    };
    let has_legend = StationKind::ALL.into_iter().any(is_repeated);
    let is_all_legend = !places.contains(&Place::Inside);
    let dropped: Vec<bool> = places
        .iter()
        .map(|&place| is_all_legend || (has_legend && place == Place::Beside))
        .collect();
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

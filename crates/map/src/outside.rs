//! Telling a building from the blank page round it, even where its doors are drawn open.
//!
//! The outside is all that a disc can sweep when it comes from beyond the image's edge. The disc
//! must be too large for the doors, and is chosen to leave the largest room that it cannot enter.

use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;

use super::raster::{Regions, dilate, padded, regions, squared_distances, unpadded};
use super::settings::OUTSIDE;
use super::{Cell, Floor};

/// The disc's radii, as shares of the side of a square of the image's area.
const RADII: [f64; 4] = [0.0, 0.015, 0.03, 0.06];
/// The least shares of the image that a building, and the open middle of its largest room, cover.
/// Less than that is more likely a rack or a pen on an open floor.
const BUILDING_SHARE: f64 = 0.25;
const ROOM_SHARE: f64 = 0.06;

/// Makes the outside unknown, if the `outside` setting calls for it.
pub(crate) fn block(floor: &mut Floor, params: &Params, is_drawing: bool, progress: &Progress) {
    let forced = match params.choice(&OUTSIDE) {
        "blocked" => true,
        "auto" if is_drawing && floor.stations.is_empty() && has_free_edge(floor) => false,
        _ => return,
    };
    let pixels = floor.cells.len() as f64;
    let disc = Disc::best(floor);
    if !forced && f64::from(disc.room) < ROOM_SHARE * pixels {
        return;
    }
    let outside = disc.outside(floor);
    if !forced {
        let inside = outside.iter().filter(|&&outside| !outside).count();
        if (inside as f64) < BUILDING_SHARE * pixels {
            return;
        }
        progress.warn(
            "the blank page round the drawing is taken to be outside the building; outside=free \
             makes it floor",
        );
    }
    for (cell, outside) in floor.cells.iter_mut().zip(outside) {
        if outside && *cell == Cell::Free {
            *cell = Cell::Unknown;
        }
    }
    floor.trim_stations();
}

/// A close crop, or a dimension line, may touch the edge here and there.
fn has_free_edge(floor: &Floor) -> bool {
    let (right, bottom) = (floor.width - 1, floor.height - 1);
    let rows = (0..=right).flat_map(|x| [(x, 0), (x, bottom)]);
    let edge = rows.chain((0..=bottom).flat_map(|y| [(0, y), (right, y)]));
    let blocked = edge.clone().filter(|&(x, y)| !floor.is_free(x, y)).count();
    blocked * 20 <= edge.count()
}

/// Where a disc's centre can be, on the image with a margin round it.
struct Disc {
    radius: u32,
    places: Regions,
    margin: u32,
    /// The size of the largest region of places that is not the outer one.
    room: u32,
}

impl Disc {
    /// The margin's region, which comes first.
    const OUTER: u32 = 0;

    fn best(floor: &Floor) -> Self {
        let side = (floor.cells.len() as f64).sqrt();
        let narrowest = floor.width.min(floor.height);
        let radii = RADII.map(|share| ((share * side) as u32).min(narrowest / 4));
        let margin = 2 * radii[RADII.len() - 1] + 1;
        let blocked: Vec<bool> = floor.cells.iter().map(|&cell| cell != Cell::Free).collect();
        let (blocked, wide, tall) = padded(&blocked, floor.width, margin);
        let distances = squared_distances(&blocked, wide, tall);
        let discs = radii.into_iter().map(|radius| {
            let fits: Vec<bool> = distances
                .iter()
                .map(|&squared| squared > radius * radius)
                .collect();
            let places = regions(&fits, wide, tall);
            let room = places.sizes[1..].iter().max().copied().unwrap_or(0);
            Self {
                radius,
                places,
                margin,
                room,
            }
        });
        let better = |best: Self, next: Self| if next.room > best.room { next } else { best };
        discs.reduce(better).expect("there is a radius")
    }

    fn outside(&self, floor: &Floor) -> Vec<bool> {
        let (wide, labels) = (floor.width + 2 * self.margin, &self.places.labels);
        let outer: Vec<bool> = labels.iter().map(|&label| label == Self::OUTER).collect();
        let swept = dilate(&outer, wide, self.radius.into());
        let mut outside: Vec<bool> = unpadded(&swept, wide, self.margin).copied().collect();

        // Corners too tight for the disc are outside too: they adjoin it, and hold no room.
        let rest: Vec<bool> = (floor.cells.iter().zip(&outside))
            .map(|(&cell, &outside)| cell == Cell::Free && !outside)
            .collect();
        let rest = regions(&rest, floor.width, floor.height);
        let (mut adjoins, mut has_room) =
            (vec![false; rest.sizes.len()], vec![false; rest.sizes.len()]);
        let places = unpadded(labels, wide, self.margin);
        for (pixel, (&part, &place)) in (0..).zip(rest.labels.iter().zip(places)) {
            if part != Regions::NONE {
                let (x, y) = (
                    i64::from(pixel % floor.width),
                    i64::from(pixel / floor.width),
                );
                let mut beside = [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)].into_iter();
                adjoins[part as usize] |=
                    beside.any(|(x, y)| floor.index(x, y).is_none_or(|at| outside[at]));
                has_room[part as usize] |= place != Regions::NONE;
            }
        }
        for (outside, &part) in outside.iter_mut().zip(&rest.labels) {
            *outside |= part != Regions::NONE && adjoins[part as usize] && !has_room[part as usize];
        }
        outside
    }
}

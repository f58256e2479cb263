//! The disc that sweeps the page, and cannot pass the building's doors.

use crate::raster::{Bounds, Regions, dilate, padded, regions, squared_distances, unpadded};
use crate::{Cell, Floor};

/// Where a disc's centre can be, on the image with a margin round it.
pub(super) struct Disc {
    radius: u32,
    places: Regions,
    margin: u32,
    /// The size of the largest region of places that is not the outer one.
    pub(super) room: u32,
}

impl Disc {
    /// The margin's region, which comes first.
    const OUTER: u32 = 0;

    /// `shares` are of the size of `extent`, and ascend.
    pub(super) fn best(floor: &Floor, shares: &[f64], extent: Bounds) -> Self {
        let radius =
            |share: &f64| ((share * extent.area().sqrt()) as u32).min(extent.short_side() / 4);
        let mut radii: Vec<u32> = shares.iter().map(radius).collect();
        radii.dedup();
        let margin = 2 * radii[radii.len() - 1] + 1;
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

    pub(super) fn outside(&self, floor: &Floor) -> Vec<bool> {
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

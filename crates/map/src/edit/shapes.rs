//! The pixels whose centres a shape covers.

use std::ops::Range;

use anyhow::{Result, ensure};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::Point;
use crate::Floor;

/// Pixels next to each other in one row.
pub(crate) type Span = Range<usize>;

const MAX_RACKS: f64 = 100_000.0;

/// Rows of racks that fill a rectangle.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Racks {
    /// One corner of the block.
    pub from: Point,
    /// The opposite one.
    pub to: Point,
    /// Rows run up the plan, rather than across it.
    #[serde(default)]
    pub vertical: bool,
    /// Of a rack, in metres.
    pub depth: f64,
    /// The gap between rows, and between the racks of a row.
    pub aisle: f64,
    /// A row longer than this is broken by cross aisles.
    pub length: f64,
}

impl Racks {
    /// Opposite corners of each rack, counted from the corner `from`.
    pub fn rectangles(&self) -> Result<Vec<[Point; 2]>> {
        let (along, across) = if self.vertical { (1, 0) } else { (0, 1) };
        let extent = DVec2::from(self.to) - DVec2::from(self.from);
        let size = extent.abs();
        // The slack keeps a row that fits exactly, whatever the rounding.
        let rows = ((size[across] + self.aisle) / (self.depth + self.aisle) + 1e-9).floor();
        let racks = (size[along] / (self.length + self.aisle) - 1e-9).ceil();
        ensure!(
            rows.max(1.0) * racks.max(1.0) <= MAX_RACKS,
            "that is more than the limit of {MAX_RACKS} racks in one edit"
        );
        let corner = |distance_along: f64, distance_across: f64| {
            let mut offset = DVec2::ZERO;
            (offset[along], offset[across]) = (distance_along, distance_across);
            (DVec2::from(self.from) + offset.min(size) * extent.signum()).to_array()
        };
        let mut rectangles = Vec::new();
        for row in 0..rows as u32 {
            let side = f64::from(row) * (self.depth + self.aisle);
            rectangles.extend((0..racks as u32).map(|rack| {
                let start = f64::from(rack) * (self.length + self.aisle);
                [
                    corner(start, side),
                    corner(start + self.length, side + self.depth),
                ]
            }));
        }
        Ok(rectangles)
    }
}

/// The columns or rows, of `count`, whose centres lie between two positions.
fn centres_between(low: f64, high: f64, count: u32) -> Range<usize> {
    let [low, high] = [low, high].map(|at| (at.round() as usize).min(count as usize));
    low..high.max(low)
}

fn span(floor: &Floor, row: usize, columns: Range<usize>) -> Span {
    let start = row * floor.width as usize;
    start + columns.start..start + columns.end
}

pub(crate) fn rectangle(floor: &Floor, corners: [Point; 2]) -> Vec<Span> {
    let [from, to] = corners.map(|corner| DVec2::from(floor.to_pixels(corner)));
    let low = from.min(to);
    let high = from.max(to).max(low + 1.0);
    let columns = centres_between(low.x, high.x, floor.width);
    let rows = centres_between(low.y, high.y, floor.height);
    rows.map(|row| span(floor, row, columns.clone())).collect()
}

pub(crate) fn segment(floor: &Floor, ends: [Point; 2], width: f64) -> Vec<Span> {
    // Half a pixel's diagonal: nothing slips between the corners of a slanted line.
    let radius = (width / floor.resolution / 2.0).max(0.71);
    let [start, end] = ends.map(|at| DVec2::from(floor.to_pixels(at)));
    let (top, bottom) = (start.y.min(end.y) - radius, start.y.max(end.y) + radius);
    let spans = centres_between(top, bottom, floor.height).map(|row| {
        let (left, right) = cut_capsule(start, end, radius, row as f64 + 0.5);
        span(floor, row, centres_between(left, right, floor.width))
    });
    spans.collect()
}

/// By the even-odd rule.
pub(crate) fn polygon(floor: &Floor, corners: &[Point]) -> Vec<Span> {
    let corners: Vec<_> = corners.iter().map(|&at| floor.to_pixels(at)).collect();
    let mut crossings = Vec::new();
    for (from, to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
        let rows = centres_between(from[1].min(to[1]), from[1].max(to[1]), floor.height);
        let slope = (to[0] - from[0]) / (to[1] - from[1]);
        crossings.extend(rows.map(|row| (row, from[0] + (row as f64 + 0.5 - from[1]) * slope)));
    }
    crossings.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let between = |&[(row, left), (_, right)]: &[(usize, f64); 2]| {
        span(floor, row, centres_between(left, right, floor.width))
    };
    crossings.as_chunks().0.iter().map(between).collect()
}

/// Where a row at height `y` enters and leaves all that is within `radius` of a segment.
fn cut_capsule(start: DVec2, end: DVec2, radius: f64, y: f64) -> (f64, f64) {
    let round_ends = [start, end].into_iter().flat_map(|centre| {
        let half_chord = (radius * radius - (y - centre.y) * (y - centre.y)).sqrt();
        [centre.x - half_chord, centre.x + half_chord]
    });
    let normal = (end - start).perp().normalize_or_zero() * radius;
    let sides = [start + normal, start - normal]
        .into_iter()
        .filter_map(|side| {
            let part = (y - side.y) / (end.y - start.y);
            (0.0..=1.0)
                .contains(&part)
                .then_some(side.x + part * (end.x - start.x))
        });
    // An end that the row misses gives NaN, which `min` and `max` pass over.
    (round_ends.chain(sides)).fold((f64::MAX, f64::MIN), |(left, right), x| {
        (left.min(x), right.max(x))
    })
}

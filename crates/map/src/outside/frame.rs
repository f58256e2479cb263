//! The frame round a drawing's sheet.

use super::{DRAWING_RADII, Page, in_drawing};
use crate::raster::{Bounds, Regions, regions};
use crate::{Cell, Floor};

/// A sheet's frame spans this much of the image, and what is drawn in it covers this much of it.
const FRAME_SPAN: f64 = 0.8;
const FRAMED_SHARE: f64 = 0.1;

/// A sheet's frame looks like an outer wall, but is drawn more thinly than the building in it.
pub(super) fn within_a_frame(floor: &Floor, min_width: f64) -> Option<Page> {
    let blocked: Vec<bool> = floor.cells.iter().map(|&cell| cell != Cell::Free).collect();
    let marks = regions(&blocked, floor.width, floor.height);
    let mut bounds = vec![Bounds::EMPTY; marks.sizes.len()];
    for (pixel, &label) in (0..)
        .zip(&marks.labels)
        .filter(|(_, label)| **label != Regions::NONE)
    {
        bounds[label as usize] = bounds[label as usize].with(pixel, floor.width);
    }
    let spans = |it: &Bounds| {
        (it.size().into_iter().zip([floor.width, floor.height]))
            .all(|(own, side)| f64::from(own) >= FRAME_SPAN * f64::from(side))
    };
    let (frame, &sheet) = bounds
        .iter()
        .enumerate()
        .filter(|(_, it)| spans(it))
        .max_by(|a, b| a.1.area().total_cmp(&b.1.area()))?;
    // Doors can cut a building's outline in two.
    let is_large = |(label, it): (usize, &Bounds)| {
        label != frame && it.area() >= FRAMED_SHARE / 2.0 * sheet.area()
    };
    bounds.iter().enumerate().any(is_large).then_some(())?;

    let cells = (floor.cells.iter().zip(&marks.labels)).map(|(&cell, &label)| {
        if label == frame as u32 {
            Cell::Free
        } else {
            cell
        }
    });
    let unframed = Floor::new(floor.width, floor.height, floor.resolution, cells.collect());
    let building = in_drawing(&unframed, &DRAWING_RADII, min_width)
        .filter(|it| it.share > 0.7 && it.area >= FRAMED_SHARE * sheet.area())?;
    if outline_thickness(&unframed, building.bounds) > outline_thickness(floor, sheet) {
        return Some(Page::Found(building.outside));
    }
    let Bounds {
        low: [left, top],
        high,
    } = building.bounds;
    let [right, bottom] = [floor.width - high[0], floor.height - high[1]];
    Some(Page::Unclear(format!(
        "the outermost line is taken for the building's wall, but may be the frame of the sheet, \
         with the building inside it. If so, crop {left}, {top}, {right} and {bottom} more pixels \
         with crop_left, crop_top, crop_right and crop_bottom; outside=free says that it is a wall"
    )))
}

/// The median width of the first wall in each row, from the left of `bounds`.
fn outline_thickness(floor: &Floor, bounds: Bounds) -> usize {
    let of_row = |y: u32| {
        let row = (bounds.low[0]..bounds.high[0]).map(|x| floor.is_free(x, y));
        row.skip_while(|&free| free)
            .take_while(|&free| !free)
            .count()
    };
    let mut widths: Vec<usize> = (bounds.low[1]..bounds.high[1]).map(of_row).collect();
    let middle = widths.len() / 2;
    *widths.select_nth_unstable(middle).1
}

//! The frame round a drawing's sheet, which looks like an outer wall.

use super::{Building, DRAWING_RADII, in_drawing};
use crate::raster::Bounds;
use crate::{Cell, Floor};

/// The least shares of a sheet that a building in it covers, if its walls are bolder than the frame
/// and if they are not.
const MIN_BOLD_SHARE: f64 = 0.04;
const MIN_PLAIN_SHARE: f64 = 0.1;
/// The most that a frame's line, and the gap to a second one, take of the sheet's short side.
const MAX_LINE: f64 = 0.015;
const MAX_GAP: f64 = 0.05;

pub(super) enum Framed {
    /// The walls are at least twice as thick as the frame.
    Surely(Building),
    Perhaps(Building),
}

/// The building that is left when the outermost rectangle is rubbed out.
pub(super) fn within_a_frame(floor: &Floor, min_width: f64) -> Option<Framed> {
    let sheet = Bounds::of_ink(floor);
    let side = f64::from(sheet.short_side());
    let line = line_round(floor, sheet).filter(|&line| f64::from(line) <= MAX_LINE * side)?;
    let mut unframed = Floor::new(
        floor.width,
        floor.height,
        floor.resolution,
        floor.cells.clone(),
    );
    rub_out(&mut unframed, sheet, line);
    let inner = Bounds::of_ink(&unframed);
    let is_close = f64::from(inner.short_side()) >= (1.0 - 2.0 * MAX_GAP) * side;
    // A building that nearly fills its sheet is no second frame.
    let second = line_round(&unframed, inner).filter(|&second| is_close && second <= 2 * line);
    let mut building = None;
    if let Some(second) = second {
        let mut bare = unframed.clone();
        rub_out(&mut bare, inner, second);
        building = in_drawing(&bare, &DRAWING_RADII, min_width).filter(|it| {
            it.area >= MIN_PLAIN_SHARE * sheet.area() && wall_thickness(&bare, it) >= 2 * second
        });
    }
    let building = building.or_else(|| in_drawing(&unframed, &DRAWING_RADII, min_width))?;
    let (wall, share) = (
        wall_thickness(&unframed, &building),
        building.area / sheet.area(),
    );
    if wall >= 2 * line && share >= MIN_BOLD_SHARE {
        Some(Framed::Surely(building))
    } else {
        (wall >= line && share >= MIN_PLAIN_SHARE).then_some(Framed::Perhaps(building))
    }
}

/// The outside of a building that stands free within a scan's border of unknown space.
pub(super) fn within_a_border(floor: &Floor, min_width: f64) -> Option<Vec<bool>> {
    let known = (0..)
        .zip(&floor.cells)
        .filter(|(_, cell)| **cell != Cell::Unknown);
    let known = Bounds::of(known.map(|(pixel, _)| pixel), floor.width);
    let free = edge_of(known, 0)
        .filter(|&[x, y]| floor.is_free(x, y))
        .count();
    (free as f64 >= super::BLANK_EDGE * edge_of(known, 0).count().max(1) as f64).then_some(())?;
    let cell = |(pixel, &cell): (u32, &Cell)| {
        if known.overlaps(Bounds::of([pixel], floor.width)) {
            cell
        } else {
            Cell::Free
        }
    };
    let cells = (0..).zip(&floor.cells).map(cell).collect();
    let unframed = Floor::new(floor.width, floor.height, floor.resolution, cells);
    Some(in_drawing(&unframed, &DRAWING_RADII, min_width)?.outside)
}

/// The columns and rows of the rectangle that is `inset` within the bounds.
fn edge_of(bounds: Bounds, inset: u32) -> impl Iterator<Item = [u32; 2]> {
    let [left, top] = bounds.low.map(|low| low.saturating_add(inset));
    let [right, bottom] = bounds.high.map(|high| high.saturating_sub(inset + 1));
    let rows = (left..=right).flat_map(move |x| [[x, top], [x, bottom]]);
    rows.chain((top..=bottom).flat_map(move |y| [[left, y], [right, y]]))
}

/// The thickness of an unbroken line along all four sides, if there is one.
fn line_round(floor: &Floor, bounds: Bounds) -> Option<u32> {
    let is_drawn = |&inset: &u32| edge_of(bounds, inset).all(|[x, y]| !floor.is_free(x, y));
    Some((0..bounds.short_side() / 8).take_while(is_drawn).count() as u32).filter(|&line| line > 0)
}

fn rub_out(floor: &mut Floor, bounds: Bounds, line: u32) {
    // One more, since smoothing leaves some sides thicker than others.
    for [x, y] in (0..=line).flat_map(|inset| edge_of(bounds, inset)) {
        floor.cells[(y * floor.width + x) as usize] = Cell::Free;
    }
}

/// The median, over the building's rows, of the wall that is just before its floor.
fn wall_thickness(floor: &Floor, building: &Building) -> u32 {
    let Bounds { low, high } = building.bounds;
    let of_row = |y: u32| {
        let is_inside =
            |&x: &u32| floor.is_free(x, y) && !building.outside[(y * floor.width + x) as usize];
        let first = (low[0]..high[0]).find(is_inside)?;
        Some(
            (0..first)
                .rev()
                .take_while(|&x| !floor.is_free(x, y))
                .count() as u32,
        )
    };
    let mut widths: Vec<u32> = (low[1]..high[1]).filter_map(of_row).collect();
    widths.sort_unstable();
    widths.get(widths.len() / 2).copied().unwrap_or(0)
}

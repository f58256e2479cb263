//! Turning a scan or a drawing into walls and floor alone.

use anyhow::Result;

use super::raster::{Regions, morphology, regions};
use super::settings::{CLOSE_GAPS, DROP_LINES, OUTSIDE, REMOVE_SPECKS};
use super::{Cell, Floor};
use crate::params::Params;
use crate::progress::Progress;

/// The least size of a building's largest room, beside the blank page round it.
const ROOM_SHARE: f64 = 0.25;

pub fn clean(floor: &mut Floor, params: &Params, progress: &Progress) -> Result<()> {
    let [specks, gaps, lines] =
        [REMOVE_SPECKS, CLOSE_GAPS, DROP_LINES].map(|param| params.integer(&param) as u32);
    if specks + gaps + lines == 0 {
        return Ok(());
    }
    type Step = fn(&mut [bool], u32, u32);
    let steps: [(Step, u32); 5] = [
        // Specks go first, or filling would join them to the walls.
        (morphology::remove_specks, specks),
        // A wall drawn as two thin lines must be solid before thin lines go.
        (morphology::fill_gaps, gaps),
        (morphology::drop_lines, lines),
        // Dropping lines leaves crumbs where they crossed.
        (
            morphology::remove_specks,
            if lines > 0 { specks } else { 0 },
        ),
        (morphology::bridge_gaps, gaps),
    ];
    progress.stage("Cleaning up")?;
    let mut marks: Vec<bool> = floor.cells.iter().map(|&cell| cell != Cell::Free).collect();
    for (done, (step, size)) in (0..).zip(steps) {
        progress.advance(done, steps.len() as u64)?;
        if size > 0 {
            step(&mut marks, floor.width, size);
        }
    }
    for (cell, mark) in floor.cells.iter_mut().zip(marks) {
        *cell = match (*cell, mark) {
            (_, false) => Cell::Free,
            (Cell::Free, true) => Cell::Wall,
            (kept, true) => kept,
        };
    }
    Ok(())
}

/// Makes the free space round the building unknown, if the `outside` setting calls for it.
pub fn block_outside(floor: &mut Floor, params: &Params, is_drawing: bool, progress: &Progress) {
    let (width, height) = (floor.width as usize, floor.height as usize);
    let edge = || {
        let rows = (0..width).flat_map(|x| [x, (height - 1) * width + x]);
        rows.chain((0..height).flat_map(|y| [y * width, y * width + width - 1]))
    };
    let forced = match params.choice(&OUTSIDE) {
        "blocked" => true,
        "auto" if is_drawing && floor.stations.is_empty() => false,
        _ => return,
    };
    if !forced && edge().any(|pixel| floor.cells[pixel] != Cell::Free) {
        return;
    }
    let found = regions(&floor.free_mask(), floor.width, floor.height);
    let mut outside = vec![false; found.sizes.len()];
    for pixel in edge().filter(|&pixel| found.labels[pixel] != Regions::NONE) {
        outside[found.labels[pixel] as usize] = true;
    }
    if !forced {
        // The whole edge is free, so the page is one region, and the first.
        let room = found.sizes[1..].iter().max().copied().unwrap_or(0);
        if f64::from(room) < ROOM_SHARE * f64::from(found.sizes[0]) {
            return;
        }
        progress.warn(
            "the blank page round the drawing is taken to be outside the building; outside=free \
             makes it floor",
        );
    }
    for (cell, label) in floor.cells.iter_mut().zip(found.labels) {
        if label != Regions::NONE && outside[label as usize] {
            *cell = Cell::Unknown;
        }
    }
    floor.trim_stations();
}

//! Turning a scan or a drawing into walls and floor alone.

use anyhow::Result;
use swarmfloor_base::params::Params;
use swarmfloor_base::progress::Progress;

use super::raster::morphology;
use super::settings::{CLOSE_GAPS, DROP_LINES, REMOVE_SPECKS};
use super::{Cell, Floor};

pub(crate) fn clean(floor: &mut Floor, params: &Params, progress: &Progress) -> Result<()> {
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

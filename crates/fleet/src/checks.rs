//! Checking a fleet's moves against its grid, with nothing taken from the planner.

use anyhow::{Result, ensure};

use super::engine::Engine;
use super::grid::column_and_row;

/// Takes steps of an engine that has one run, and fails at the first that is illegal.
pub fn checked_steps(engine: &mut Engine, steps: u32) -> Result<()> {
    if engine.world().site().is_timed() {
        return crate::timed::checks::checked_driving(engine, steps, |_, _| Ok(()));
    }
    let world = engine.world().clone();
    let grid = &world.site().grid;
    let mut before = engine.state.motions.to_vec()?;
    // For each cell, the last step after which a robot was on it, and the cell that it came from.
    let mut arrivals = vec![(0, 0); grid.free.len()];
    for step in 1..=steps {
        engine.step()?;
        let after = engine.state.motions.to_vec()?;
        for (id, (was, now)) in before.iter().zip(&after).enumerate() {
            let fault = |what| format!("step {}: robot {id} {what}", engine.steps());
            let [from, to] = [was.place, now.place].map(|place| grid.cell(place));
            let [[x0, y0], [x1, y1]] = [was.place, now.place].map(column_and_row);
            ensure!(
                grid.place(to) == now.place && grid.free[to as usize],
                fault("is in a wall")
            );
            ensure!(x0.abs_diff(x1) + y0.abs_diff(y1) <= 1, fault("jumps"));
            ensure!(arrivals[to as usize].0 != step, fault("shares a cell"));
            let turned = now.heading.wrapping_sub(was.heading) % 4;
            if from == to {
                ensure!(turned != 2, fault("turns twice in a step"));
            } else {
                ensure!(arrivals[from as usize] != (step, to), fault("swaps"));
                ensure!(
                    grid.drive(from, now.heading) == Some(to),
                    fault("drives a closed way")
                );
                ensure!(!world.turns() || turned == 0, fault("turns as it drives"));
                ensure!(was.hold == 0, fault("leaves too early"));
            }
            arrivals[to as usize] = (step, from);
        }
        before = after;
    }
    Ok(())
}

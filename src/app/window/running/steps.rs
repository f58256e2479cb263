//! A frame's steps, and what the scene says of itself after them.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Running, view};
use crate::ui::{Command, Severity};

/// After a step that holds up the window for longer than this, the user gets it back.
const MAX_STEP: Duration = Duration::from_secs(5);

impl Running {
    pub(super) fn step(&mut self, seconds: f64) -> Result<()> {
        let held = self.interface.holds_steps(&view!(self));
        let simulation = &mut self.session.simulation;
        self.shown.stage = simulation.scene.stage();
        self.shown.colourings = simulation.scene.colourings();
        simulation.collect()?;
        let steps = if self.measuring && !self.clock.paused {
            1
        } else if held {
            0
        } else {
            let recent = simulation.step_ms().values();
            let step_ms = recent
                .skip(simulation.step_ms().values().len().saturating_sub(4))
                .reduce(f32::max);
            self.clock
                .steps(seconds, simulation.scene.step_seconds(), step_ms)
        };
        let steps = self
            .travel
            .steps(simulation, self.session.run, steps, seconds)?;
        let (before, begun) = (simulation.steps(), Instant::now());
        if steps > 0 {
            if self.meter.sample_is_due() {
                simulation.sample_next_step();
            }
        } else if self.clock.paused {
            self.remote.rest();
        }
        self.clock.paused |= self.remote.advance(simulation, steps)?;
        if steps > 0 && !self.measuring && begun.elapsed() > MAX_STEP {
            self.clock.paused = true;
            let text = format!(
                "Paused, since a step took {:.0} s and the window cannot answer during one. \
                 Try fewer agents, or swarmfloor run.",
                begun.elapsed().as_secs_f32()
            );
            let _ = self.commands.send(Command::notify(Severity::Warning, text));
        }
        self.meter.count_steps(simulation.steps() - before);

        self.shown.readouts = simulation.readouts()?;
        let overlay = self
            .interface
            .look
            .overlay
            .filter(|&index| index < simulation.overlays().len());
        self.shown.overlay = overlay.map_or(Ok(None), |index| simulation.overlay(index))?;
        Ok(())
    }
}

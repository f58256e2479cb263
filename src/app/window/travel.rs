//! Going to another step: back through the fleet's history, or ahead as fast as frames allow.

use std::ops::RangeInclusive;

use anyhow::Result;
use swarmfloor_sim::Simulation;
use swarmfloor_sim::fleet::rewind::Rewind;

use super::clock::Clock;
use crate::ui::Speed;

#[derive(Default)]
pub struct Travel {
    rewind: Rewind,
    /// The step that is wanted, and the count of scenes when it was asked for.
    goal: Option<(u64, u64)>,
    clock: Clock,
}

impl Travel {
    pub fn past(&self, simulation: &Simulation) -> Option<RangeInclusive<u64>> {
        self.rewind.span(simulation)
    }

    pub fn goal(&self) -> Option<u64> {
        self.goal.map(|(step, _)| step)
    }

    pub fn go_to(&mut self, step: u64, run: u64) {
        self.goal = Some((step, run));
    }

    pub fn stop(&mut self) {
        self.goal = None;
    }

    /// The steps for this frame, which are the clock's `usual` unless there is a step to reach.
    pub fn steps(
        &mut self,
        simulation: &mut Simulation,
        run: u64,
        usual: u64,
        seconds: f64,
    ) -> Result<u64> {
        let mut steps = usual;
        if let Some((goal, _)) = self.goal.take().filter(|&(_, asked_in)| asked_in == run) {
            let known = self.past(simulation).map(|past| goal.min(*past.end()));
            if let Some(known) = known.filter(|&known| known != simulation.steps()) {
                self.rewind.seek(simulation, known)?;
            }
            self.clock.speed = Speed::FlatOut;
            let most = self
                .clock
                .steps(seconds, 1.0, simulation.step_ms().values().last());
            let left = goal.saturating_sub(simulation.steps());
            steps = left.min(most);
            self.goal = (steps < left && !simulation.scene.is_finished()).then_some((goal, run));
        }
        if steps > 0 {
            self.rewind.observe(simulation)?;
        }
        Ok(steps)
    }
}

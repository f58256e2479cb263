//! A fleet's recent past. Runs repeat, so a snapshot now and then gives every step.

use std::any::Any;
use std::collections::VecDeque;
use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use swarmfloor_base::files::MIB;
use swarmfloor_base::params::Params;
use swarmfloor_fleet::Snapshot;

use super::Fleet;
use super::watch::Watch;
use crate::Simulation;

const STEPS_APART: u64 = 20;
const MAX_CHECKPOINTS: usize = 500;
/// Two checkpoints are kept even where they take more.
const MAX_BYTES: u64 = 128 * MIB;

/// The checkpoints of one fleet's run.
#[derive(Default)]
pub struct Rewind {
    /// Oldest first.
    checkpoints: VecDeque<Checkpoint>,
    /// The latest step that has been reached from them.
    end: u64,
}

/// The state after a step, and the parameters that the next steps were taken with.
struct Checkpoint {
    step: u64,
    seconds: f64,
    params: Params,
    snapshot: Snapshot,
}

impl Rewind {
    /// The steps that `seek` can go to.
    pub fn span(&self, simulation: &Simulation) -> Option<RangeInclusive<u64>> {
        let first = self
            .checkpoints
            .front()
            .filter(|_| Fleet::of(simulation).is_some_and(|fleet| self.is_of(fleet)))?;
        Some(first.step..=self.end.max(simulation.steps()))
    }

    /// Another floor, search or number of robots starts a new history.
    fn is_of(&self, fleet: &Fleet) -> bool {
        let first = self.checkpoints.front();
        first.is_some_and(|checkpoint| fleet.engine.can_restore(&checkpoint.snapshot))
    }

    /// Call it before the simulation advances. It does not wait for the device.
    pub fn observe(&mut self, simulation: &Simulation) -> Result<()> {
        // A replay changes parameters between calls.
        let is_free = |fleet: &&Fleet| !fleet.is_writing() && simulation.journal.replay.is_none();
        let Some(fleet) = Fleet::of(simulation).filter(is_free) else {
            self.checkpoints.clear();
            return Ok(());
        };
        let (engine, step, params) = (
            &fleet.engine,
            simulation.steps(),
            &simulation.setup().params,
        );
        if !self.is_of(fleet) {
            *self = Self::default();
        }
        let current = self
            .checkpoints
            .partition_point(|checkpoint| checkpoint.step <= step)
            .saturating_sub(1);
        if self
            .checkpoints
            .range(current..)
            .any(|checkpoint| checkpoint.params != *params)
        {
            // What came after this step will not happen again.
            self.checkpoints.retain(|checkpoint| checkpoint.step < step);
            self.end = step;
        } else if self
            .checkpoints
            .back()
            .is_some_and(|last| step < last.step + STEPS_APART)
        {
            self.end = self.end.max(step);
            return Ok(());
        }
        let bytes = self
            .checkpoints
            .front()
            .map_or(1, |first| first.snapshot.bytes());
        let room = (MAX_BYTES as usize / bytes).clamp(2, MAX_CHECKPOINTS);
        let is_full = self.checkpoints.len() >= room;
        let oldest = is_full.then(|| self.checkpoints.pop_front()).flatten();
        self.checkpoints.push_back(Checkpoint {
            step,
            seconds: fleet.seconds,
            params: params.clone(),
            snapshot: engine.snapshot(oldest.map(|oldest| oldest.snapshot))?,
        });
        self.end = self.end.max(step);
        Ok(())
    }

    /// Goes to a step of the `span`, or to its nearer end. Heat maps count afresh from near there.
    pub fn seek(&mut self, simulation: &mut Simulation, step: u64) -> Result<()> {
        const NO_PAST: &str = "there is no history to go back in";
        let span = self.span(simulation).context(NO_PAST)?;
        let (step, params) = (
            step.clamp(*span.start(), *span.end()),
            simulation.setup().params.clone(),
        );
        self.end = *span.end();
        let checkpoint = &self.checkpoints[self
            .checkpoints
            .partition_point(|checkpoint| checkpoint.step <= step)
            - 1];
        let fleet: &mut Fleet = (&mut *simulation.scene as &mut dyn Any)
            .downcast_mut()
            .context(NO_PAST)?;
        let engine = &mut fleet.engine;
        engine.restore(&checkpoint.snapshot)?;
        fleet.watch = Watch::new(&fleet.device, engine)?;
        engine.tune(&checkpoint.params)?;
        (checkpoint.step..step).try_for_each(|_| engine.step())?;
        fleet.seconds = (checkpoint.step..step).fold(checkpoint.seconds, |sum, _| {
            sum + engine.tuning().step_seconds
        });
        fleet.seconds = engine.seconds().unwrap_or(fleet.seconds);
        engine.tune(&params)?;
        fleet.look_at_robots()?;
        simulation.set_steps(step);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use swarmfloor_base::params::Value;
    use swarmfloor_compute::Device;
    use swarmfloor_compute::testing::on_cpu_and_gpu;

    use super::*;
    use crate::fleet::KIND;
    use crate::testing::{setup, start};

    /// The hash after each step.
    fn watch(rewind: &mut Rewind, simulation: &mut Simulation, steps: u64) -> Vec<u64> {
        let step = |_| {
            rewind.observe(simulation).unwrap();
            simulation.advance(1).unwrap();
            simulation.scene.state_hash().unwrap()
        };
        (0..steps).map(step).collect()
    }

    fn going_back_shows_what_happened_even_across_a_change(device: &Device) {
        let mut simulation = start(device, setup(&KIND, 60, &[("warehouse", "generated")]));
        let mut rewind = Rewind::default();
        let mut hashes = watch(&mut rewind, &mut simulation, 53);
        simulation.set("pick_up_time", Value::Number(20.0)).unwrap();
        hashes.extend(watch(&mut rewind, &mut simulation, 70));
        for step in [100, 1, 53, 54, 39, 123, 72, 30] {
            rewind.seek(&mut simulation, step).unwrap();
            assert_eq!(simulation.steps(), step);
            assert_eq!(
                simulation.scene.state_hash().unwrap(),
                hashes[step as usize - 1]
            );
            assert_eq!(rewind.span(&simulation), Some(0..=123));
        }

        // From step 30 it runs on with the longer dwell, which makes another future.
        let other = watch(&mut rewind, &mut simulation, 40);
        assert_ne!(other[39], hashes[69]);
        assert_eq!(rewind.span(&simulation), Some(0..=70));
        rewind.seek(&mut simulation, 45).unwrap();
        assert_eq!(simulation.scene.state_hash().unwrap(), other[14]);

        simulation.set("fleet_size", Value::Integer(30)).unwrap();
        assert_eq!(rewind.span(&simulation), None);
    }

    on_cpu_and_gpu!(going_back_shows_what_happened_even_across_a_change);

    #[test]
    fn the_oldest_checkpoints_make_room_for_new_ones() {
        let mut simulation = start(
            &swarmfloor_compute::testing::cpu(),
            setup(&KIND, 2, &[("warehouse", "generated"), ("rounds", "1")]),
        );
        let mut rewind = Rewind::default();
        for _ in 0..MAX_CHECKPOINTS + 3 {
            rewind.observe(&simulation).unwrap();
            simulation.advance(STEPS_APART).unwrap();
        }
        assert_eq!(rewind.checkpoints.len(), MAX_CHECKPOINTS);
        rewind.seek(&mut simulation, 0).unwrap();
        assert_eq!(simulation.steps(), 3 * STEPS_APART);
    }
}

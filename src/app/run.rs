//! `swarmfloor run`: a simulation with no window.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::options::RunOptions;
use super::outputs::Outputs;
use super::terminal;
use crate::progress::Progress;
use crate::scene::Simulation;

/// Long enough to keep a GPU's queue full, and short enough for progress to move.
const SLICE_MS: f32 = 50.0;
const MOST_STEPS_PER_SLICE: u64 = 1000;

pub fn run(options: &RunOptions) -> Result<()> {
    let setup = options.simulation.setup()?;
    let outputs = Outputs::open(&options.simulation)?;
    let chosen = options.simulation.backend.open()?;
    let mut simulation =
        terminal::with_progress(|progress| Simulation::start(&chosen.device, setup, progress))?;
    terminal::say(&chosen);
    terminal::with_progress(|progress| step_to_the_end(&mut simulation, options, progress))?;
    outputs.finish(&mut simulation, serde_json::Map::new())
}

fn step_to_the_end(
    simulation: &mut Simulation,
    options: &RunOptions,
    progress: &Progress,
) -> Result<()> {
    progress.stage("Running")?;
    let mut due = Instant::now();
    while simulation.steps() < options.steps && !simulation.scene.is_finished() {
        let steps = if options.realtime {
            1
        } else {
            steps_per_slice(simulation)
        };
        simulation.advance(steps.min(options.steps - simulation.steps()))?;
        progress.advance(simulation.steps(), options.steps)?;
        if options.realtime {
            due += Duration::from_secs_f64(simulation.scene.step_seconds());
            thread::sleep(due.saturating_duration_since(Instant::now()));
        }
    }
    Ok(())
}

fn steps_per_slice(simulation: &Simulation) -> u64 {
    let steps = simulation
        .step_ms()
        .values()
        .last()
        .map_or(1, |step_ms| (SLICE_MS / step_ms) as u64);
    if simulation.device().is_gpu() {
        // Whole batches recur, and so run as graphs.
        steps
            .clamp(1, MOST_STEPS_PER_SLICE)
            .next_multiple_of(Simulation::STEPS_PER_BATCH)
    } else {
        steps.clamp(1, MOST_STEPS_PER_SLICE)
    }
}

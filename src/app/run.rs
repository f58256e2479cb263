//! `swarmfloor run`: a simulation with no window.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;
use swarmfloor_base::duration;
use swarmfloor_base::progress::Progress;
use swarmfloor_control::{Action, Remote};
use swarmfloor_sim::Simulation;

use super::control::say_notes;
use super::outputs::Outputs;
use super::record::Film;
use super::simulation_options::SimulationOptions;
use super::{interrupt, terminal};
use crate::nsight::capture::Capture;

/// Long enough to keep a GPU's queue full, and short enough for progress to move.
const SLICE: Duration = Duration::from_millis(50);
/// While input can arrive, which is read between slices.
const LIVE_SLICE: Duration = Duration::from_millis(4);
const MAX_STEPS_PER_SLICE: u64 = 1000;

#[derive(Args)]
pub struct RunOptions {
    #[command(flatten)]
    pub simulation: SimulationOptions,
    /// How many steps to run; a replay runs to its end unless told
    #[arg(long, value_name = "N", required_unless_present_any = ["replay", "duration"])]
    pub steps: Option<u64>,
    /// How much time to simulate, such as 90s, 30m, 8h or 14d
    #[arg(long, value_name = "TIME", conflicts_with = "steps", value_parser = duration::parse)]
    pub duration: Option<f64>,
    /// Pace the steps to the wall clock
    #[arg(long)]
    pub realtime: bool,
}

pub fn run(options: &RunOptions) -> Result<()> {
    let setup = options.simulation.setup()?;
    let mut guard = setup.guard();
    let outputs = Outputs::open(&options.simulation, &mut guard)?;
    let mut film = options.simulation.film.open(&mut guard)?;
    let mut remote = options.simulation.control.open()?;
    let recorded = setup.replay.as_ref().map(|recording| recording.steps);
    let chosen = options.simulation.backend.open()?;
    let mut simulation =
        terminal::with_progress(|progress| Simulation::start(&chosen.device, setup, progress))?;
    let step_seconds = simulation.scene.step_seconds();
    ensure!(
        options.duration.is_none() || step_seconds > 0.0,
        "this scene's steps take no time; give --steps"
    );
    let timed = options
        .duration
        .map(|seconds| duration::steps(seconds, step_seconds));
    let last_step = options.steps.or(timed).or(recorded).unwrap_or_default();
    terminal::say(&chosen);
    simulation
        .setup()
        .invented()
        .into_iter()
        .for_each(terminal::say);
    say_notes(&mut remote);
    let ran = terminal::with_progress(|progress| {
        step_to_the_end(
            &mut simulation,
            &mut remote,
            &mut film,
            last_step,
            options.realtime,
            options.simulation.capture.plan(),
            progress,
        )
    });
    ensure!(
        !interrupt::has_come(),
        "interrupted at step {} of {last_step}; unfinished files were not saved",
        simulation.steps()
    );
    ran?;
    let filmed = film.map_or(Ok(()), |mut film| {
        film.observe(&simulation)?;
        film.finish().map(terminal::say)
    });
    outputs
        .finish(&mut simulation, remote.results())
        .and(filmed)
}

fn step_to_the_end(
    simulation: &mut Simulation,
    remote: &mut Remote,
    film: &mut Option<Film>,
    last_step: u64,
    realtime: bool,
    mut capture: Capture,
    progress: &Progress,
) -> Result<()> {
    progress.stage("Running")?;
    let slice = if remote.is_listening() {
        LIVE_SLICE
    } else {
        SLICE
    };
    let (mut due, mut paused) = (Instant::now(), false);
    loop {
        let replaying = simulation.journal.replay.is_some();
        for action in remote.poll(simulation.setup(), replaying) {
            match action {
                Action::Set(name, value) => {
                    if let Err(error) = simulation.set(name, value) {
                        remote.refuse(name, &error);
                    }
                }
                Action::Pause(pause) => {
                    paused = pause;
                    progress.stage(if paused { "Paused" } else { "Running" })?;
                }
                Action::Reset => {
                    let (device, setup) = (simulation.device(), simulation.setup().clone());
                    *simulation = Simulation::start(device, setup, &Progress::default())?;
                    due = Instant::now();
                }
            }
        }
        let steps = match (paused, realtime) {
            (true, _) => 0,
            (_, true) => 1,
            _ => steps_per_slice(simulation, slice),
        };
        let steps = steps.min(capture.reach(simulation.device(), simulation.steps())?);
        let steps = match film {
            Some(film) => steps.min(film.observe(simulation)?),
            None => steps,
        };
        remote.advance(simulation, steps.min(last_step - simulation.steps()))?;
        say_notes(remote);
        progress.advance(simulation.steps(), last_step)?;
        if paused {
            remote.rest();
            thread::sleep(LIVE_SLICE);
            due = Instant::now();
            continue;
        }
        if realtime && last_step > 0 {
            due += Duration::from_secs_f64(simulation.scene.step_seconds());
            thread::sleep(due.saturating_duration_since(Instant::now()));
        }
        if simulation.steps() == last_step || simulation.scene.is_finished() {
            return capture.stop(simulation.device());
        }
    }
}

fn steps_per_slice(simulation: &Simulation, slice: Duration) -> u64 {
    let steps = simulation
        .step_ms()
        .values()
        .last()
        .map_or(1, |step_ms| (slice.as_secs_f32() * 1e3 / step_ms) as u64);
    if simulation.device().is_gpu() {
        // Whole batches recur, and so run as graphs.
        steps
            .clamp(1, MAX_STEPS_PER_SLICE)
            .next_multiple_of(Simulation::STEPS_PER_BATCH)
    } else {
        steps.clamp(1, MAX_STEPS_PER_SLICE)
    }
}
